//! Source that seems to serve the tests, and has no name or place that says so.

use super::languages;
use crate::ecosystem::sources::Reading;
use crate::ecosystem::tree::{file_name, folder_of};
use crate::proof::compare::has_name;
use crate::types::text::{is_listed, pattern};

pub(super) fn reads_as_a_helper(path: &str, text: &str) -> bool {
    languages::of(path).is_some_and(|language| language.reading(path, text) == Reading::Helper)
}

/// Whether `source` names the module at `path` in an import.
pub(super) fn imports(source: &str, path: &str) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let module = if is_listed("index __init__", stem) { file_name(folder_of(path)) } else { stem };
    let mut statements = pattern!(r#"(?m)^(import|from) [\w.]+|(from |require\()['"][^'"]+"#).find_iter(source);
    statements.any(|statement| has_name(statement.as_str(), module))
}
