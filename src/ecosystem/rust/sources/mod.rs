mod roles;

use crate::ecosystem::sources::{Role, Sources};
use crate::syntax::Node;

pub(super) struct RustSources;

impl Sources for RustSources {
    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        roles::of(node)
    }
}
