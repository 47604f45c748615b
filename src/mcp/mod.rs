//! The Model Context Protocol, in both directions and both generations.

mod catalogue;
mod connection;
mod content;
mod identity;
mod serving;

use std::collections::BTreeMap;

use serde_json::Value;

pub(crate) use connection::Launch;
pub(crate) use content::Content;
pub(crate) use serving::{ProgressSender, Request, Response, serve};

use crate::types::text::{count, headline};
use crate::types::{Cancel, Event, Observer, Result, ToolCall, ToolSpec};
use catalogue::Adapted;
use connection::Connection;

/// The outside servers of a run. They end when this is dropped.
#[derive(Default)]
pub(crate) struct Servers {
    connections: Vec<Connection>,
    /// By the name that the model uses, which gives them an order that no server decides.
    tools: BTreeMap<String, Offered>,
}

struct Offered {
    spec: ToolSpec,
    connection: usize,
    /// What the server calls it.
    name: String,
}

impl Servers {
    /// Starts them side by side. One that fails is reported and left out.
    pub fn start(launches: &[Launch], observer: &dyn Observer, cancel: &Cancel) -> Result<Self> {
        let mut servers = Self::default();
        for (launch, opened) in launches.iter().zip(connection::open_all(launches, cancel)?) {
            let server = headline(&launch.name, 80);
            match opened {
                Ok((connection, listed)) => {
                    let before = servers.tools.len();
                    for why in servers.add(&launch.name, connection, listed) {
                        observer.see(Event::Warning(&format!("A tool of the MCP server {server} is left out: {why}")));
                    }
                    let offered = count(servers.tools.len() - before, "tool");
                    observer.see(Event::Note(&format!("The MCP server {server} offers {offered}")));
                }
                Err(why) => observer.see(Event::Warning(&format!("Going on without the MCP server {server}: {why}"))),
            }
        }
        Ok(servers)
    }

    /// Returns why each tool that cannot be offered is left out.
    fn add(&mut self, server: &str, connection: Connection, mut listed: Vec<Value>) -> Vec<String> {
        listed.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
        let mut faults = Vec::new();
        for tool in &listed {
            match catalogue::adapt(server, tool, |name| self.tools.contains_key(name)) {
                Ok(_) if self.tools.len() >= catalogue::MOST_TOOLS => {
                    faults.push(format!("it and those after it are past the limit of {}", catalogue::MOST_TOOLS));
                    break;
                }
                Ok(Adapted { name, spec }) => {
                    self.tools.insert(spec.name.clone(), Offered { spec, connection: self.connections.len(), name });
                }
                Err(why) => faults.push(why),
            }
        }
        self.connections.push(connection);
        faults
    }

    pub fn specs(&self) -> impl Iterator<Item = ToolSpec> {
        self.tools.values().map(|tool| tool.spec.clone())
    }

    pub fn offers(&self, name: &str) -> bool {
        self.tools.contains_key(name)
    }

    /// Whatever goes wrong with the server is in the content. Only an interrupt is an error.
    pub fn call(&self, call: &ToolCall, cancel: &Cancel) -> Result<Content> {
        let Some(tool) = self.tools.get(&call.name) else { return Ok(Content::error("No server has this tool.")) };
        Ok(match self.connections[tool.connection].call(&tool.name, &call.arguments, cancel)? {
            Ok(result) => Content::of_result(&result),
            Err(why) => Content::error(format!("The MCP server failed: {why}")),
        })
    }
}
