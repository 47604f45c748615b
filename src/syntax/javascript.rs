//! JavaScript and TypeScript, by Oxc.

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::limits;
use super::problem::{Problem, locate, of_best_reading};

const LEVEL_BYTES: usize = 8 << 10;

/// A file's name seldom settles whether it is a module or a script, so it may be either.
pub(super) fn problems(source_type: SourceType, text: &str) -> Option<Vec<Problem>> {
    let dialects = [source_type.with_module(true), source_type.with_commonjs(true), source_type.with_unambiguous(true)];
    limits::with_stack(limits::most_levels(text), LEVEL_BYTES, || of_best_reading(dialects, |it| read(it, text)))?
}

fn read(source_type: SourceType, text: &str) -> Option<Vec<Problem>> {
    let allocator = Allocator::default();
    let options = ParseOptions { allow_return_outside_function: source_type.is_javascript(), ..Default::default() };
    let parsed = Parser::new(&allocator, text, source_type).with_options(options).parse();
    let errors = parsed.diagnostics.errors().map(|error| {
        let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
        (label.map_or(0, |label| label.offset() as usize), error.message.to_string())
    });
    (!parsed.is_flow_language).then(|| locate(text, errors))
}
