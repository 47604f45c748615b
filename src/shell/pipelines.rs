//! Pipelines that end in a filter, whose exit status says nothing of the command before it.

use std::ops::Range;

use tree_sitter::Node;

use super::command::{Command, Word};
use super::grammar::{children, field, source, unquoted};
use crate::types::text::is_listed;

/// These show or save their input, and succeed whatever it is.
const FILTERS: &str = "tee cat head tail sed sort uniq cut tr ts wc nl fold column less more xcpretty go-junit-report";

/// These check nothing when a filter follows them.
const REPORTERS: &str = "echo printf ls find grep rg env";

/// As in `./check.sh | tee log`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FilteredPipeline {
    pub span: Range<usize>,
    /// From the end of the last command that is no filter.
    pub filters: Range<usize>,
}

/// The stages of `a | b | c`. The grammar nests some, as in `a | b 2>&1 | c`.
pub(super) fn stages(pipeline: Node<'_>) -> Vec<Node<'_>> {
    let mut stages = Vec::new();
    let mut pending = vec![pipeline];
    while let Some(node) = pending.pop() {
        if node.kind() == "pipeline" {
            pending.extend(children(node).into_iter().rev());
        } else {
            stages.push(node);
        }
    }
    stages
}

/// How many of `stages` come before those at their end that only show or save their input.
pub(super) fn before_filters(stages: &[Node<'_>], line: &str) -> usize {
    stages.iter().rposition(|stage| !is_filter(&command_of(*stage, line))).map_or(1, |last| last + 1)
}

fn is_filter(command: &Command) -> bool {
    let leaves_lines_out = command.arguments().iter().any(|word| word.text.starts_with("-v"));
    is_listed(FILTERS, command.program()) || (command.program() == "grep" && leaves_lines_out)
}

fn command_of(stage: Node<'_>, line: &str) -> Command {
    let stage =
        if stage.kind() == "redirected_statement" { field(stage, "body").pop().unwrap_or(stage) } else { stage };
    let nodes = field(stage, "name").into_iter().chain(field(stage, "argument"));
    let words = nodes.map(|node| Word { text: unquoted(source(node, line)), ..Word::default() }).collect();
    Command { words, ..Command::default() }.unwrapped()
}

/// `None` for a pipeline whose status is that of a comparison, is turned round with `!`, or checks nothing.
pub(super) fn filtered(stages: &[Node<'_>], line: &str) -> Option<FilteredPipeline> {
    // awk may be either a filter or a comparison.
    let hides_failure = |stage: &Node<'_>| {
        let command = command_of(*stage, line);
        is_filter(&command) || command.program().ends_with("awk")
    };
    let (checked, filters) = stages.split_at_checked(stages.iter().rposition(|stage| !hides_failure(stage))? + 1)?;
    let first = last_of_list(*checked.first()?);
    if source(first, line).starts_with('!')
        || is_listed(REPORTERS, command_of(first, line).program()) && checked.len() == 1
    {
        return None;
    }
    let end = filters.last()?.end_byte();
    Some(FilteredPipeline { span: first.start_byte()..end, filters: checked.last()?.end_byte()..end })
}

/// In `a && b 2>&1 | c`, the grammar takes `a && b 2>&1` for the first stage.
fn last_of_list(stage: Node<'_>) -> Node<'_> {
    let list = field(stage, "body").into_iter().find(|body| body.kind() == "list");
    list.and_then(|list| children(list).pop()).unwrap_or(stage)
}
