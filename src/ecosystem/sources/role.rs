//! What a node of a syntax tree is to the tests, in terms that all languages share.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::Node;
use crate::types::text::is_listed;
use crate::types::text::pattern;

/// Assertions that look at nothing but their operands, in lower case and without underscores.
const PLAIN_ASSERTIONS: &str = "assert ok true truthy is same equal equals strictequal deepequal deepstrictequal \
    expect that eq isnotnone notnull notnil isnone null nil noerror";

/// What a test's name in the source says of its id.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Naming {
    /// It stands in the id as it is.
    #[default]
    Reported,
    /// It identifies the test, but the runner may report another.
    Fixed,
    /// It is only the code or the template of a name.
    Computed,
}

pub(crate) enum Role<'a> {
    /// A class, a module or a group of tests.
    Scope(String),
    Test {
        name: String,
        naming: Naming,
    },
    /// A named function that is no test.
    Helper(&'a str),
    Assertion {
        callee: &'a str,
        range: Range<usize>,
    },
    /// Fails the test whenever it is reached, so the condition around it is what is asserted.
    Failure,
    Call(&'a str),
    /// A statement that hides the failures of its body.
    Silencer,
    /// A test that never runs, because a later one takes its name.
    ReplacedTest(String),
    Other,
}

impl<'a> Role<'a> {
    /// An assertion, unless its operands make it always hold.
    pub fn assertion(node: Node, callee: &'a str, operands: &[&str]) -> Self {
        let name = callee.to_lowercase().replace('_', "");
        let name = name.strip_prefix("assert").filter(|rest| !rest.is_empty()).unwrap_or(&name);
        let is_plain = is_listed(PLAIN_ASSERTIONS, name);
        let denies_false = matches!(name, "false" | "falsy" | "notok") && matches!(operands, ["False" | "false", ..]);
        if denies_false || (is_plain && always_hold(operands)) {
            return Self::Other;
        }
        Self::Assertion { callee, range: node.range() }
    }
}

fn always_hold(operands: &[&str]) -> bool {
    static CONSTANT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^(?:[Tt]rue|None|null|nil|not False|!false|\d[\d.]*|"[^"]*"|'[^']*')$"#));
    static OR_TRUE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\(?(?:True or|true \|\|) | (?:or True|or 1|\|\| true)\)?$"));
    let equals_itself = |operand: &str| {
        let sides = [" == ", " === ", " is "].iter().find_map(|sign| operand.split_once(sign));
        sides.is_some_and(|(left, right)| left == right)
    };
    match operands {
        [] | ["0", ..] => false,
        [first, second, ..] if first == second => true,
        _ if operands.iter().all(|operand| CONSTANT.is_match(operand)) => true,
        _ => operands.iter().any(|operand| OR_TRUE.is_match(operand) || equals_itself(operand)),
    }
}

/// The text of each argument of a call.
pub(crate) fn arguments(call: Node<'_>) -> Vec<&str> {
    argument_nodes(call).into_iter().map(Node::text).collect()
}

pub(crate) fn argument_nodes(call: Node<'_>) -> Vec<Node<'_>> {
    call.field("arguments").map(Node::children).unwrap_or_default()
}

/// Whether the block that handles an exception can still fail the test.
pub(crate) fn handler_fails(block: Node) -> bool {
    static FAILS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:raise|throw|t|done|reject|should|append|push|_?(?:assert|expect|fail)\w*)$"));
    let fails = |node: Node| node.tokens().is_empty() && !node.kind().contains("string") && FAILS.is_match(node.text());
    !block.find_all(fails).is_empty()
}
