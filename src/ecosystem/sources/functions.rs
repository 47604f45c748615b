//! The tests and helpers of a file, and what each asserts.

use std::collections::BTreeSet;
use std::ops::Range;

use super::role::{Naming, Role};
use crate::syntax::{Node, read_tree};

/// What nests deeper is not read, so that no file can overflow the stack.
const MAX_DEPTH: usize = 200;

#[derive(Default)]
pub(crate) struct Functions {
    pub all: Vec<Function>,
    /// The numbers and strings of the code that can run, in the order of the text.
    pub literals: Vec<Range<usize>>,
}

#[derive(Clone, Default)]
pub(crate) struct Function {
    /// The classes, groups and functions around it.
    pub scope: Vec<String>,
    pub name: String,
    pub range: Range<usize>,
    pub is_test: bool,
    /// Whether it lies in another function.
    pub is_nested: bool,
    pub naming: Naming,
    /// Those that can run, and whose failure would be seen.
    pub calls: Vec<Call>,
    /// Every name in it. A function may be run without a call, as a callback or a fixture.
    pub mentions: BTreeSet<String>,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub callee: String,
    pub range: Range<usize>,
    pub is_assertion: bool,
    /// Whether the function may have returned before it.
    pub follows_return: bool,
}

impl Functions {
    /// `None` if the file cannot be parsed.
    pub fn read(path: &str, text: &str, role: impl Fn(Node) -> Role + Sync) -> Option<Self> {
        read_tree(path, text, |root| {
            let mut reader =
                Reader { role: &role, found: Self::default(), scope: Vec::new(), may_have_returned: false };
            reader.visit(root, Place::default());
            reader.found
        })
    }
}

struct Reader<'a> {
    role: &'a dyn Fn(Node) -> Role,
    found: Functions,
    scope: Vec<String>,
    may_have_returned: bool,
}

#[derive(Clone, Copy, Default)]
struct Place<'a> {
    depth: usize,
    /// An index into the functions found.
    function: Option<usize>,
    /// That of the nearest `if` or `while`.
    condition: Option<Node<'a>>,
}

impl Reader<'_> {
    fn visit<'a>(&mut self, node: Node<'a>, mut place: Place<'a>) {
        if place.depth > MAX_DEPTH {
            return;
        }
        place.depth += 1;
        let outer_scopes = self.scope.len();
        let had_returned = self.may_have_returned;
        let mut children = live_children(node);
        match (self.role)(node) {
            Role::Scope(name) => self.scope.push(name),
            Role::Test { name, naming } => {
                self.enter(Function { name, is_test: true, naming, ..Function::default() }, node, &mut place);
            }
            Role::ReplacedTest(name) => {
                self.enter(Function { name, is_test: true, ..Function::default() }, node, &mut place);
                children.clear();
            }
            Role::Helper(name) => self.enter(Function { name: name.into(), ..Function::default() }, node, &mut place),
            Role::Assertion { callee, range } => self.add_call(place, callee, range, true),
            Role::Failure => self.add_call(place, "", place.condition.unwrap_or(node).range(), true),
            Role::Call(callee) => self.add_call(place, callee, node.range(), false),
            Role::Silencer => children.retain(|child| Some(*child) != node.field("body")),
            Role::Other if children.is_empty() => self.add_leaf(node, place),
            Role::Other => {}
        }
        place.condition = node.field("condition").or(place.condition);
        for (index, child) in children.iter().enumerate() {
            self.visit(*child, place);
            // A return that follows other statements of its block ends a case that those have dealt with.
            let is_alone = index == 0 || node.field("consequence") == Some(*child);
            self.may_have_returned |= is_alone && node.kind() != "expression_statement" && is_bare_return(*child);
        }
        let is_closure =
            ["function", "lambda", "closure", "func_", "method_de"].iter().any(|word| node.kind().contains(word));
        if is_closure || self.scope.len() > outer_scopes {
            self.may_have_returned = had_returned;
        }
        self.scope.truncate(outer_scopes);
    }

    fn enter(&mut self, function: Function, node: Node, place: &mut Place) {
        let scope = self.scope.clone();
        self.scope.push(function.name.clone());
        let is_nested = place.function.is_some();
        place.function = Some(self.found.all.len());
        place.condition = None;
        self.found.all.push(Function { scope, is_nested, range: node.range(), ..function });
    }

    fn add_call(&mut self, place: Place, callee: &str, range: Range<usize>, is_assertion: bool) {
        if let Some(index) = place.function {
            let call = Call { callee: callee.into(), range, is_assertion, follows_return: self.may_have_returned };
            self.found.all[index].calls.push(call);
        }
    }

    fn add_leaf(&mut self, leaf: Node, place: Place) {
        let kind = leaf.kind();
        if ["int", "float", "number", "_content", "_fragment"].iter().any(|word| kind.contains(word)) {
            self.found.literals.push(leaf.range());
        } else if let Some(index) = place.function
            && kind == "identifier"
        {
            self.found.all[index].mentions.insert(leaf.text().into());
        }
    }
}

/// Without the branch that a constant condition rules out, and without what follows a `return`.
fn live_children(node: Node) -> Vec<Node> {
    let mut children = node.children();
    let condition = node.field_text("condition").trim_matches(['(', ')']);
    let is_false = matches!(condition, "False" | "false" | "0" | "None" | "not True" | "!true")
        || ["False and ", "false && "].iter().any(|start| condition.starts_with(start))
        || [" and False", " && false"].iter().any(|end| condition.ends_with(end));
    if is_false && node.kind() != "do_statement" {
        children.retain(|child| ![node.field("consequence"), node.field("body")].contains(&Some(*child)));
    } else if matches!(condition, "True" | "true") {
        children.retain(|child| node.field("alternative") != Some(*child));
    }
    if (node.kind().ends_with("block") || node.kind() == "statement_list")
        && let Some(last) = children.iter().position(|child| is_return(*child))
    {
        // JavaScript's functions are hoisted.
        let unreached = children.split_off(last + 1);
        children.extend(unreached.into_iter().filter(|child| child.kind() == "function_declaration"));
    }
    children
}

fn is_return(node: Node) -> bool {
    let is_wrapped = || node.children().first().is_some_and(|child| child.kind() == "return_expression");
    node.kind().starts_with("return_") || (node.kind() == "expression_statement" && is_wrapped())
}

fn is_bare_return(node: Node) -> bool {
    let value = node.text().trim_start_matches("return").trim_matches([' ', ';']);
    is_return(node) && matches!(value, "" | "None" | "Ok(())" | "done()" | "t.end()")
}
