//! What the index keeps of one file.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::terms::{self, Term};
use crate::syntax::{Chunk, Outline};

/// A shorter name is too often a local one to say that one file refers to another.
const LEAST_LINKING_BYTES: usize = 4;

pub(super) struct Document {
    pub key: u64,
    pub bytes: usize,
    pub is_code: bool,
    /// For each chunk, its length in words and how often it has each term.
    pub bags: Vec<(u32, Vec<(Term, u32)>)>,
    pub details: Details,
}

/// What is read only of the few files that rank best.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Details {
    pub chunks: Vec<Chunk>,
    /// The names at the top level of the file, and those that it takes from elsewhere, as sorted short hashes.
    pub exports: Vec<u32>,
    pub imports: Vec<u32>,
}

impl Document {
    pub fn read(key: u64, path: &str, text: &str) -> Self {
        let outline = Outline::of(path, text);
        let lines = text.lines().collect::<Vec<_>>();
        let chunks = outline.chunks(&lines);
        let words_of = |chunk: &Chunk| {
            let mut found = Vec::new();
            let text = lines[chunk.lines.clone()].iter().copied().chain(chunk.symbol.as_deref());
            text.for_each(|line| terms::split(line, |term| found.push(term)));
            (found.len() as u32, found)
        };
        let mut bags: Vec<_> = chunks.iter().map(words_of).collect();
        for definition in &outline.definitions {
            if let Some((_, bag)) = bags.get_mut(chunks.partition_point(|chunk| chunk.lines.end <= definition.line)) {
                bag.push(terms::definition(&definition.name));
            }
        }
        let used: HashSet<&str> = outline.uses.iter().map(|(name, _)| name.as_str()).collect();
        if let Some((_, bag)) = bags.first_mut() {
            bag.extend(used.iter().map(|name| terms::usage(name)));
        }
        let defined: HashSet<&str> = outline.definitions.iter().map(|definition| definition.name.as_str()).collect();
        let top_level = outline.definitions.iter().filter(|definition| definition.scope.is_empty());
        let exports = links(top_level.map(|definition| definition.name.as_str()));
        let details = Details { chunks, exports, imports: links(used.difference(&defined).copied()) };
        let bags = bags.into_iter().map(|(length, bag)| (length, counted(bag))).collect();
        Self { key, bytes: text.len(), is_code: outline.is_code, bags, details }
    }
}

fn counted(mut bag: Vec<Term>) -> Vec<(Term, u32)> {
    bag.sort_unstable();
    bag.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u32)).collect()
}

fn links<'a>(names: impl Iterator<Item = &'a str>) -> Vec<u32> {
    let long = names.filter(|name| name.len() >= LEAST_LINKING_BYTES);
    let mut hashes: Vec<_> = long.map(|name| terms::usage(name) as u32).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}
