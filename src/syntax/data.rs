//! JSON, TOML and YAML.

use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::de::IgnoredAny;

use super::limits;
use super::problem::{Problem, locate};

const LEVEL_BYTES: usize = 2 << 10;

/// An empty file passes, and so does a log with a record on each line: both are commonly named `.json`.
pub(super) fn json(text: &str) -> Option<Vec<Problem>> {
    let read = serde_json::from_str::<IgnoredAny>;
    let is_log = || text.trim().lines().all(|line| line.starts_with('{') && read(line).is_ok());
    match read(text) {
        Err(error) if !is_log() => {
            let message = error.to_string().replace(&format!(" at line {} column", error.line()), " at column");
            Some(vec![Problem { line: error.line().saturating_sub(1), message }])
        }
        _ => Some(Vec::new()),
    }
}

pub(super) fn jsonc(text: &str) -> Option<Vec<Problem>> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options) {
        Ok(_) => Some(Vec::new()),
        Err(error) if matches!(error.kind(), ParseErrorKind::NestingDepthExceeded) => None,
        Err(error) => Some(locate(text, [(error.range().start, error.kind().to_string())])),
    }
}

/// Whether `text` has comments or trailing commas, and is otherwise sound.
pub(super) fn is_only_jsonc(text: &str) -> bool {
    json(text).is_some_and(|found| !found.is_empty()) && jsonc(text).is_some_and(|found| found.is_empty())
}

pub(super) fn toml(text: &str) -> Option<Vec<Problem>> {
    limits::with_stack(limits::most_levels(text), LEVEL_BYTES, || {
        let (_, errors) = toml::de::DeTable::parse_recoverable(text);
        locate(text, errors.iter().map(|error| (error.span().map_or(0, |span| span.start), error.message().into())))
    })
}

pub(super) fn yaml(text: &str) -> Option<Vec<Problem>> {
    match saphyr_parser::Parser::new_from_str(text).find_map(Result::err) {
        None => Some(Vec::new()),
        Some(error) if error.info().contains("recursion limit") => None,
        Some(error) => {
            Some(vec![Problem { line: error.marker().line().saturating_sub(1), message: error.info().into() }])
        }
    }
}
