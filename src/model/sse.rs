//! Server-sent events, from bytes that arrive in any pieces.

use std::mem::take;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct ServerEvent {
    /// Empty if the server gave none.
    pub name: String,
    pub data: String,
}

#[derive(Default)]
pub(super) struct Decoder {
    by_line: bool,
    line: Vec<u8>,
    after_carriage_return: bool,
    name: String,
    data: Vec<String>,
}

impl Decoder {
    /// With `by_line`, each line is the data of one event.
    pub fn new(by_line: bool) -> Self {
        Self { by_line, ..Self::default() }
    }

    /// The events that `bytes` complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<ServerEvent> {
        let mut events = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' if self.after_carriage_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
            self.after_carriage_return = byte == b'\r';
        }
        events
    }

    /// The last event, if the server left out the blank line after it.
    pub fn finish(&mut self) -> Option<ServerEvent> {
        self.end_line().or_else(|| self.end_line())
    }

    fn end_line(&mut self) -> Option<ServerEvent> {
        let bytes = take(&mut self.line);
        if bytes.is_empty() {
            let name = take(&mut self.name);
            let data = take(&mut self.data);
            return if data.is_empty() { None } else { Some(ServerEvent { name, data: data.join("\n") }) };
        }
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}');
        if self.by_line {
            return if line.trim().is_empty() {
                None
            } else {
                Some(ServerEvent { name: String::new(), data: line.into() })
            };
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value).to_owned();
        match field {
            "event" => self.name = value,
            "data" => self.data.push(value),
            // Not in the standard, but how some local servers report a fault.
            "error" => {
                self.name = field.into();
                self.data.push(value);
            }
            _ => {}
        }
        None
    }
}
