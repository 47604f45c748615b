//! The words of a model's script.

use serde_json::{Value, json};

pub(crate) enum Reply {
    Text(String),
    Calls(Vec<(String, Value)>),
    Deltas { deltas: Vec<Value>, finish: Option<&'static str> },
    Error { status: u16, code: &'static str },
    Later(Box<dyn FnOnce() -> Reply + Send>),
}

pub(crate) fn say(text: &str) -> Reply {
    Reply::Text(text.to_owned())
}

pub(crate) fn call(tool: &str, arguments: Value) -> Reply {
    Reply::Calls(vec![(tool.to_owned(), arguments)])
}

pub(crate) fn read(path: &str) -> Reply {
    call("read_file", json!({"path": path}))
}

pub(crate) fn edit(path: &str, old: &str, new: &str) -> Reply {
    call("edit_file", json!({"path": path, "old_string": old, "new_string": new}))
}

pub(crate) fn write(path: &str, content: &str) -> Reply {
    call("write_file", json!({"path": path, "content": content}))
}

pub(crate) fn shell(command: &str) -> Reply {
    call("run_command", json!({"command": command}))
}

pub(crate) fn ask(question: &str) -> Reply {
    call("ask_user", json!({"question": question}))
}

/// Several calls in one reply.
pub(crate) fn together(replies: impl IntoIterator<Item = Reply>) -> Reply {
    let calls = replies.into_iter().flat_map(|reply| match reply {
        Reply::Calls(calls) => calls,
        _ => panic!("only calls can be sent together"),
    });
    Reply::Calls(calls.collect())
}

/// A stream exactly as given. Without a finish reason, it breaks off after the last delta.
pub(crate) fn deltas(deltas: impl Into<Vec<Value>>, finish: Option<&'static str>) -> Reply {
    Reply::Deltas { deltas: deltas.into(), finish }
}

pub(crate) fn http_error(status: u16, code: &'static str) -> Reply {
    Reply::Error { status, code }
}

/// Runs when the request arrives, while the agent waits for the answer.
pub(crate) fn later(reply: impl FnOnce() -> Reply + Send + 'static) -> Reply {
    Reply::Later(Box::new(reply))
}
