//! Only Linux has a sandbox in which a watcher's word can be taken.

use std::io;
use std::path::Path;

pub(super) enum Watcher {}

impl Watcher {
    pub fn start(_: &Path, _: &[&str], _: &[String]) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn changes(&mut self) -> io::Result<Option<Vec<String>>> {
        match *self {}
    }
}
