//! Where Markdown's code blocks and code spans begin and end.

/// The line that opens a fenced code block.
pub(super) struct Fence<'a> {
    pub indent: &'a str,
    pub info: &'a str,
    marker: &'a str,
}

impl<'a> Fence<'a> {
    pub fn opened_by(line: &'a str) -> Option<Self> {
        let (indent, rest) = split_run(line, ' ');
        let (marker, info) = split_run(rest, if rest.starts_with('~') { '~' } else { '`' });
        let is_span = marker.starts_with('`') && info.contains('`');
        (marker.len() >= 3 && !is_span).then_some(Self { indent, info: info.trim_matches([' ', '\t', '\n']), marker })
    }

    pub fn is_closed_by(&self, line: &str) -> bool {
        Fence::opened_by(line).is_some_and(|end| {
            end.marker.starts_with(self.marker) && end.info.is_empty() && end.indent.len() < self.indent.len() + 4
        })
    }
}

/// The run of `repeated` at the start of `text`, and the rest.
pub(super) fn split_run(text: &str, repeated: char) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches(repeated).len())
}

/// The code span at the start of `text`, with its backticks, if it ends on the same line.
pub(super) fn span(text: &str) -> Option<&str> {
    let (opening, mut rest) = split_run(text, '`');
    while !opening.is_empty() {
        let (run, after) = split_run(&rest[rest.find(['`', '\n'])?..], '`');
        match run.len() {
            0 => break,
            length if length == opening.len() => return Some(&text[..text.len() - after.len()]),
            _ => rest = after,
        }
    }
    None
}

/// Whether a backtick after `text` would become part of a bare URL instead of opening a code span.
pub(super) fn ends_in_url(text: &str) -> bool {
    text.rsplit([' ', '\n']).next().is_some_and(|word| word.contains("://") || word.contains("www."))
}
