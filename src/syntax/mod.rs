//! Syntax checks for an edit. Only the errors that it brings count. Also outlines for the index, and
//! syntax trees for reading tests.

mod asides;
mod code;
#[cfg(test)]
mod corpus;
mod data;
mod doubt;
mod front_matter;
mod grammar;
mod javascript;
mod language;
mod limits;
mod line_map;
mod node;
mod outline;
mod problem;
mod python;
mod rust;
mod scanners;
#[cfg(test)]
mod tests;

pub(crate) use asides::Asides;
pub(crate) use code::Code;
use language::Language;
use line_map::LineMap;
pub(crate) use node::{Node, read_tree};
pub(crate) use outline::{Chunk, Outline};
use problem::{Problem, report};
pub(crate) use scanners::masked_for_bash;

/// What a parser makes of an edit. The strings name the line and the error, and quote the source.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Validity {
    /// No new error.
    Valid,
    /// No parser for this file, or the file is past the [`limits`].
    Unchecked,
    /// A new error that may be the parser's mistake, or the echo of an old one.
    Warning(String),
    /// A new error.
    Invalid(String),
}

/// Checks the change of the file at `path` from `before` (`None` if it is new) to `after`.
pub(crate) fn check(path: &str, before: Option<&str>, after: &str) -> Validity {
    if after.len().max(before.map_or(0, str::len)) > limits::MAX_BYTES {
        return Validity::Unchecked;
    }
    let path = path.to_owned();
    let before = before.map(normalize);
    let after = normalize(after);
    limits::in_time(move || compare(&path, before.as_deref(), &after)).unwrap_or(Validity::Unchecked)
}

fn normalize(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.contains('\n') { text.replace("\r\n", "\n") } else { text.replace('\r', "\n") }
}

fn compare(path: &str, before: Option<&str>, after: &str) -> Option<Validity> {
    let language = Language::of(path, before, after)?;
    let before = before.map(|before| front_matter::blanked(language, before));
    let before = before.as_deref();
    let is_liquid = front_matter::is_liquid(language, after);
    let after = &*front_matter::blanked(language, after);
    let found = problems(language, after)?;
    if found.is_empty() {
        return Some(Validity::Valid);
    }
    let known = before.map_or(Some(Vec::new()), |before| problems(language, before))?;
    let (new, is_sure) = match before {
        Some(before) if !known.is_empty() => new_in_broken(language, (before, &known), (after, found)),
        _ => (found, true),
    };
    Some(match new.first() {
        None => Validity::Valid,
        Some(first) if is_sure && !is_liquid && !doubt::applies(language, path, after, first) => {
            Validity::Invalid(report(after, &new))
        }
        Some(_) => Validity::Warning(report(after, &new)),
    })
}

/// The new errors in a file that had some, and whether the edit surely caused them. An error may be an old one that
/// the first had hidden, or an echo. So it must lie at the edit, and where the parser was still reading sound text.
fn new_in_broken(
    language: Language,
    (before, known): (&str, &[Problem]),
    (after, found): (&str, Vec<Problem>),
) -> (Vec<Problem>, bool) {
    let lines = LineMap::between(before, after);
    let new = lines.without_known(found, known);
    let at_edit: Vec<_> = new.iter().filter(|problem| lines.is_at_edit(problem.line)).cloned().collect();
    let Some(first) = at_edit.first() else { return (new, false) };
    let in_sound_text = known.iter().all(|old| first.line < lines.now(old.line).start);
    let is_sure = match language {
        Language::Python => python::confirms(before, after, &lines, in_sound_text),
        _ => in_sound_text,
    };
    (at_edit, is_sure)
}

/// The errors in `text` from the top down, or `None` if its parser cannot tell.
fn problems(language: Language, text: &str) -> Option<Vec<Problem>> {
    let mut found = match language {
        Language::Python => python::problems(text),
        Language::Rust => rust::problems(text),
        Language::Script(source_type) => javascript::problems(source_type, text),
        Language::Json => data::json(text),
        Language::Jsonc => data::jsonc(text),
        Language::Toml => data::toml(text),
        Language::Yaml => data::yaml(text),
        Language::Go => grammar::problems(tree_sitter_go::LANGUAGE, text),
        Language::Java => grammar::problems(tree_sitter_java::LANGUAGE, text),
        Language::C => grammar::problems(tree_sitter_c::LANGUAGE, text),
        Language::Cpp => grammar::problems(tree_sitter_cpp::LANGUAGE, text),
        Language::Header => problem::of_best_reading([Language::Cpp, Language::C], |dialect| problems(dialect, text)),
        Language::Ruby if !scanners::ruby_can_read(text) => None,
        Language::Ruby => grammar::problems(tree_sitter_ruby::LANGUAGE, text),
        Language::Shell => grammar::problems(tree_sitter_bash::LANGUAGE, &masked_for_bash(text)),
    }?;
    // Parsers put the end of the file on a line that is not there.
    let last_line = text.trim_end().matches('\n').count();
    found.iter_mut().for_each(|problem| problem.line = problem.line.min(last_line));
    found.sort_by_key(|problem| problem.line);
    found.dedup_by_key(|problem| problem.line);
    Some(found)
}
