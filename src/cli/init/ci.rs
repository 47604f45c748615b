//! The repository's own CI workflows.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use saphyr_parser::{Event, Parser};

use crate::types::text::from_saved;

/// The names of the workflows that a push or a pull request starts, leaving out the file `own`.
pub(super) fn names(root: &Path, own: &str) -> Vec<String> {
    let entries = fs::read_dir(root.join(".github/workflows")).into_iter().flatten().flatten();
    let names = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).filter_map(|entry| {
        let path = format!(".github/workflows/{}", entry.file_name().to_str()?);
        if path == own || !(path.ends_with(".yml") || path.ends_with(".yaml")) {
            return None;
        }
        let Head { name, events } = Head::of(&from_saved(&fs::read(entry.path()).ok()?))?;
        // GitHub calls a workflow that has no name by its path.
        let is_ci = events.iter().any(|event| event == "push" || event == "pull_request");
        if is_ci { Some(name.unwrap_or(path)) } else { None }
    });
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

#[derive(Default)]
struct Head {
    name: Option<String>,
    events: Vec<String>,
}

impl Head {
    /// `None` for what is not YAML, which GitHub would not run either.
    fn of(text: &str) -> Option<Self> {
        let mut head = Self::default();
        let mut depth = 0;
        // The top-level key whose value is being read.
        let mut key: Option<String> = None;
        for event in Parser::new_from_str(text) {
            match event.ok()?.0 {
                Event::MappingStart(..) | Event::SequenceStart(..) => {
                    depth += 1;
                    continue;
                }
                Event::MappingEnd | Event::SequenceEnd => depth -= 1,
                Event::Scalar(word, ..) => match (key.as_deref(), depth) {
                    (None, 1) => {
                        key = Some(word.into());
                        continue;
                    }
                    (Some("name"), 1) => head.name = Some(word.into()),
                    (Some("on"), 1 | 2) => head.events.push(word.into()),
                    _ => {}
                },
                _ => {}
            }
            if depth == 1 {
                key = None;
            }
        }
        Some(head)
    }
}
