//! Pipelines that end in a filter, whose exit status says nothing of the command before it.

use std::ops::Range;

use tree_sitter::Node;

use super::grammar::{children, field, source};
use crate::types::text::is_listed;

/// These show or save their input, and succeed whatever it is.
const FILTERS: &str = "tee cat head tail sed sort uniq cut tr ts wc nl fold column less more xcpretty go-junit-report";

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

/// How many of `stages` come before the filters at their end.
pub(super) fn before_filters(stages: &[Node<'_>], line: &str) -> usize {
    let is_filter = |stage: &Node<'_>| {
        let Some(&name) = field(*stage, "name").first() else { return false };
        let program = source(name, line).rsplit('/').next().unwrap_or_default();
        let leaves_lines_out = || field(*stage, "argument").iter().any(|word| source(*word, line).starts_with("-v"));
        is_listed(FILTERS, program) || (program == "grep" && leaves_lines_out())
    };
    stages.iter().rposition(|stage| !is_filter(stage)).map_or(1, |last| last + 1)
}

/// `None` for a pipeline whose status is that of a comparison, or is turned round with `!`.
pub(super) fn filtered(stages: &[Node<'_>], line: &str) -> Option<FilteredPipeline> {
    let (checked, filters) = stages.split_at_checked(before_filters(stages, line))?;
    let first = last_of_list(*checked.first()?);
    if source(first, line).starts_with('!') {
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
