//! MCP in both directions, against peers of our own making. `real::mcp` has the real ones.

mod caller;
mod client;
mod proof;
mod serving;
mod trust;

use serde_json::json;

use crate::kit::*;

const SERVER: &str = include_str!("rates.py");

fn rates(tool: &str) -> Reply {
    call(&format!("rates__{tool}"), json!({}))
}

/// The outside tools in the model's last step.
fn offered(world: &World) -> Vec<String> {
    let step = world.model.steps().pop().unwrap();
    let names = step["tools"].as_array().unwrap().iter().map(|tool| tool["function"]["name"].as_str().unwrap());
    names.filter(|name| name.contains("__")).map(String::from).collect()
}
