//! A client of `agent mcp`, which speaks the protocol line by line.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::kit::*;

pub(super) struct Client(pub Child, pub BufReader<ChildStdout>);

impl Client {
    pub fn start(world: &World, flags: &[&str], capabilities: Value) -> Self {
        let mut command = world.command(env!("CARGO_BIN_EXE_agent"));
        command.arg("mcp").args(flags).stderr(fs::File::create(world.path("progress")).unwrap());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (mut client, info) = (Self(child, output), json!({"name": "test", "version": "1"}));
        client.ask(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": info}),
        );
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// Sends a message and returns the next, which must be nothing but JSON.
    pub fn exchange(&mut self, message: Value) -> Value {
        self.send(message);
        serde_json::from_str(&(&mut self.1).lines().next().unwrap().unwrap()).unwrap()
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.exchange(json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params}))
    }

    pub fn call(&mut self, reply: Reply) -> Value {
        let Reply::Calls(calls) = reply else { panic!("that is no call") };
        self.ask("tools/call", json!({"name": calls[0].0, "arguments": calls[0].1}))
    }

    pub fn answer(&mut self, question: &Value, action: &str) -> Value {
        self.exchange(json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": action, "content": {}}}))
    }

    #[track_caller]
    pub fn does(&mut self, reply: Reply) -> String {
        text(&self.call(reply), false)
    }

    #[track_caller]
    pub fn refuses(&mut self, reply: Reply, words: &[&str]) {
        assert_mentions(&text(&self.call(reply), true), words);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        assert!(self.0.wait().unwrap().success() || std::thread::panicking());
    }
}

#[track_caller]
pub(super) fn text(message: &Value, is_error: bool) -> String {
    assert_eq!(message["result"]["isError"], is_error, "{message}");
    message["result"]["content"][0]["text"].as_str().unwrap().into()
}
