//! Examples that run as tests, in documents and in the comments of source files.

use super::paths::extension;

/// The examples of a file, each without its indentation and comment marks.
pub(super) fn of(path: &str, text: &str) -> Vec<String> {
    let (mut examples, mut open) = (Vec::<String>::new(), false);
    for line in text.lines().map(str::trim) {
        let was_open = open;
        let line = if extension(path) == "rs" {
            let Some(doc) = line.strip_prefix("///").or(line.strip_prefix("//!")).map(str::trim) else { continue };
            open ^= doc.starts_with("```");
            doc
        } else {
            open = line.starts_with(">>>") || (open && !matches!(line, "" | "\"\"\"" | "'''" | "```"));
            line
        };
        examples.extend((open && !was_open).then(String::new));
        if let Some(example) = examples.last_mut().filter(|_| open) {
            example.extend([line, "\n"]);
        }
    }
    examples
}

/// A document has no code to keep, so it is exchanged whole where its doctests differ.
pub(super) fn graft_document(path: &str, own: &str, wanted: &str) -> Option<String> {
    (of(path, own) != of(path, wanted)).then(|| wanted.into())
}
