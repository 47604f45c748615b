//! Where a name is defined and used. The index narrows it down to files, and those are parsed again for the lines.

use std::collections::HashSet;

use super::fault::Fault;
use super::files::File;
use super::terms;
use super::view::View;
use crate::git::Store;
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

pub(super) struct Symbol<'a> {
    name: &'a str,
    /// Its class, if one was named.
    owner: Option<&'a str>,
}

impl<'a> Symbol<'a> {
    pub fn parse(symbol: &'a str) -> Self {
        let mut parts = symbol.rsplit(['.', ':', '#']).filter(|part| !part.is_empty());
        Self { name: parts.next().unwrap_or_default(), owner: parts.next() }
    }

    /// The files that have the name, the likeliest to define it first.
    pub fn holders(&self, view: &View<'_>) -> Result<Vec<File>, Fault> {
        let having = |term| view.postings(term).map(|all| all.iter().map(|one| one.document).collect::<HashSet<_>>());
        let defining = having(terms::definition(self.name))?;
        let using = having(terms::usage(self.name))?;
        let owning = having(terms::definition(self.owner.unwrap_or(self.name)))?;
        let mut holders: Vec<_> =
            view.indexed().filter(|(_, place)| defining.contains(place) || using.contains(place)).collect();
        holders.sort_by_key(|(file, place)| (!defining.contains(place), !owning.contains(place), file.purpose()));
        Ok(holders.into_iter().map(|(file, _)| file.clone()).collect())
    }

    pub fn occurrences(&self, store: &Store, holders: &[File], cancel: &Cancel) -> Result<Occurrences> {
        let Self { name, owner } = *self;
        let unread = holders.iter().skip(MOST_FILES).map(|file| file.path().into()).collect();
        let mut found = Occurrences { unread, ..Occurrences::default() };
        for file in holders.iter().take(MOST_FILES) {
            cancel.check()?;
            let text = file.text(store)?.unwrap_or_default();
            let outline = Outline::of(file.path(), &text);
            let clean = redact(&text);
            let lines: Vec<&str> = clean.lines().collect();
            let at = |line: usize, scope: &str| Occurrence {
                path: file.path().into(),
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
