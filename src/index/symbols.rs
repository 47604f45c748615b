//! Where a name is defined and used. The index narrows it down to files, and those are parsed again for the lines.

use std::collections::HashSet;

use super::{File, Index, terms};
use crate::syntax::Outline;
use crate::types::secrets::redact;
use crate::types::{Cancel, Result};

const MOST_FILES: usize = 40;

#[derive(Default)]
pub(crate) struct Occurrences {
    pub definitions: Vec<Occurrence>,
    pub uses: Vec<Occurrence>,
    /// The files that have the name too, and were not read.
    pub unread: Vec<String>,
}

pub(crate) struct Occurrence {
    pub path: String,
    /// From 1.
    pub line: usize,
    /// The line, redacted.
    pub text: String,
    /// The class that a definition lies in, if any.
    pub scope: String,
}

impl Index {
    /// `symbol` is a name, or one with its class, as in `Cart.total` and `Cart::total`. Source comes before tests.
    pub fn occurrences(&self, files: &[File], symbol: &str, cancel: &Cancel) -> Result<Occurrences> {
        let mut parts = symbol.rsplit(['.', ':', '#']).filter(|part| !part.is_empty());
        let (name, owner) = (parts.next().unwrap_or_default(), parts.next());
        let holders = self.when_complete(files, cancel, &|_, _| (), |view| {
            let having =
                |term| view.postings(term).map(|all| all.iter().map(|one| one.document).collect::<HashSet<_>>());
            let (defining, using) = (having(terms::definition(name))?, having(terms::usage(name))?);
            let owning = having(terms::definition(owner.unwrap_or(name)))?;
            let mut holders: Vec<_> =
                view.indexed().filter(|(_, place)| defining.contains(place) || using.contains(place)).collect();
            holders.sort_by_key(|(file, place)| (!defining.contains(place), !owning.contains(place), file.purpose()));
            Ok(holders.into_iter().map(|(file, _)| file.clone()).collect::<Vec<_>>())
        })?;
        let unread = holders.iter().skip(MOST_FILES).map(|file| file.path.clone()).collect();
        let mut found = Occurrences { unread, ..Occurrences::default() };
        for file in holders.iter().take(MOST_FILES) {
            cancel.check()?;
            let text = self.text(file)?.unwrap_or_default();
            let (outline, clean) = (Outline::of(&file.path, &text), redact(&text));
            let lines: Vec<&str> = clean.lines().collect();
            let at = |line: usize, scope: &str| Occurrence {
                path: file.path.clone(),
                line: line + 1,
                text: lines.get(line).map_or("", |text| text.trim()).into(),
                scope: scope.into(),
            };
            let definitions = outline.definitions.iter().filter(|definition| definition.name == name);
            found.definitions.extend(definitions.map(|definition| at(definition.line, &definition.scope)));
            let mut uses: Vec<_> = outline.uses.iter().filter(|(used, _)| used == name).map(|used| used.1).collect();
            uses.dedup();
            found.uses.extend(uses.into_iter().map(|line| at(line, "")));
        }
        let is_owned = |definition: &Occurrence| definition.scope.rsplit('.').next() == owner;
        if found.definitions.iter().any(is_owned) {
            found.definitions.retain(is_owned);
        }
        Ok(found)
    }
}
