//! What a language's files say about its tests.

mod functions;
mod role;

pub(crate) use functions::{Call, Function, Functions};
pub(crate) use role::Role;
pub(super) use role::{arguments, handler_fails};

use crate::syntax::Node;

pub(crate) trait Sources: Sync {
    /// What this node of a file with tests is to them.
    fn role<'a>(&self, node: Node<'a>) -> Role<'a>;
}
