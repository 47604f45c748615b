mod roles;

use crate::ecosystem::sources::{Role, Sources};
use crate::syntax::Node;

pub(super) struct NodeSources;

impl Sources for NodeSources {
    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        roles::of(node)
    }
}
