//! Scoring files, and the chunks in them.

use std::collections::HashMap;

use super::document::Details;
use super::evidence::{Evidence, Places};
use super::fault::Fault;
use super::files::{File, Purpose};
use super::query::Query;
use super::view::View;

/// How many files the reference graph is drawn between.
const CANDIDATES: usize = 40;
const CHUNKS_PER_FILE: usize = 3;

// The weight of each signal.
const FILE_WORDS: f32 = 1.0; // BM25 of the file
const CHUNK_WORDS: f32 = 0.5; // BM25 of its best chunk
const PATH_WORDS: f32 = 0.4;
const DEFINED_NAMES: f32 = 0.15; // It defines a rare name in the query
const NAMED_PATH: f32 = 0.7;
const FRAME: f32 = 0.2; // It is in a stack trace
const GRAPH: f32 = 0.1; // Other high-ranking files use its names
// The factor for a file that is not the project's own source code.
const ASIDE: f32 = 0.4;
const ASIDE_BUT_ASKED_FOR: f32 = 0.9;

pub(crate) struct Hit {
    pub file: File,
    /// From 1, and inclusive.
    pub start_line: usize,
    pub end_line: usize,
    pub symbol: Option<String>,
    pub score: f32,
}

pub(crate) struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    /// Whether the best hit has more in common with the query than a common word or two.
    pub is_convincing: bool,
    /// The size of the indexed files, in words.
    pub words: usize,
    /// How many files have yet to be indexed.
    pub pending: usize,
}

struct Candidate<'f> {
    file: &'f File,
    document: usize,
    score: f32,
    /// Lower for what is seldom the place of a change, such as tests.
    weight: f32,
    is_named: bool,
}

pub(super) fn rank(view: &View<'_>, text: &str, limit: usize) -> Result<Found, Fault> {
    let query = Query::read(text);
    let evidence = Evidence::gather(view, &query)?;
    let mut candidates = candidates(view, &query, &evidence);
    let by_rank = |a: &Candidate, b: &Candidate| (b.score * b.weight).total_cmp(&(a.score * a.weight));
    candidates.sort_by(by_rank);
    candidates.truncate(CANDIDATES.max(limit));
    let details = candidates.iter().map(|candidate| view.details(candidate.document)).collect::<Result<Vec<_>, _>>()?;
    let referred = referred(&candidates[..candidates.len().min(CANDIDATES)], &details);
    candidates.iter_mut().zip(referred).for_each(|(candidate, share)| candidate.score += GRAPH * share);

    let mut hits = Vec::new();
    for (candidate, details) in candidates.iter().zip(details) {
        let scores = &evidence.chunks[view.documents[candidate.document].chunks.clone()];
        let mut chunks: Vec<_> = details.chunks.into_iter().zip(scores).collect();
        chunks.sort_by(|a, b| b.1.total_cmp(a.1));
        let best = chunks.first().map_or(0.0, |chunk| *chunk.1);
        // A file that only its path recommends is shown by its first chunk.
        let matching = chunks.iter().filter(|(_, score)| **score > 0.0).count().clamp(1, CHUNKS_PER_FILE);
        hits.extend(chunks.into_iter().take(matching).map(|(chunk, score)| Hit {
            file: candidate.file.clone(),
            start_line: chunk.lines.start + 1,
            end_line: chunk.lines.end,
            symbol: chunk.symbol,
            score: candidate.score * candidate.weight * if best > 0.0 { score / best } else { 1.0 },
        }));
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit);
    let is_convincing = candidates.first().is_some_and(|best| best.is_named || evidence.is_convincing(best.document));
    let words = view.documents.iter().map(|document| document.length).sum();
    Ok(Found { hits, is_convincing, words, pending: view.pending().count() })
}

fn candidates<'f>(view: &View<'f>, query: &Query, evidence: &Evidence) -> Vec<Candidate<'f>> {
    let places = Places::of(&Vec::from_iter(view.indexed().map(|(file, _)| file.path())), query);
    let mut asked_for = vec![Purpose::Source, Purpose::Test, Purpose::Documentation, Purpose::Vendored];
    asked_for.retain(|purpose| query.asks_for(*purpose));
    let mut all = Vec::new();
    for (number, (file, document)) in view.indexed().enumerate() {
        let stored = &view.documents[document];
        let best_chunk = evidence.chunks[stored.chunks.clone()].iter().copied().fold(0.0, f32::max);
        let signals = [evidence.files[document], best_chunk, places.words[number], evidence.names[document]];
        let path = places.paths[number];
        let frame = places.frames[number];
        if !stored.chunks.is_empty() && signals.iter().chain([&path, &frame]).any(|signal| *signal > 0.0) {
            let weight = match file.purpose() {
                Purpose::Source if stored.is_code => 1.0,
                purpose if asked_for.contains(&purpose) => ASIDE_BUT_ASKED_FOR,
                _ => ASIDE,
            };
            let candidate = Candidate {
                file,
                document,
                score: NAMED_PATH * path + FRAME * frame,
                weight,
                is_named: path + frame >= 0.5,
            };
            all.push((candidate, signals));
        }
    }
    // Each signal is measured against the best file's, so that the weights hold for any query and repository.
    for (signal, weight) in [FILE_WORDS, CHUNK_WORDS, PATH_WORDS, DEFINED_NAMES].into_iter().enumerate() {
        let best = all.iter().map(|(candidate, signals)| candidate.weight * signals[signal]).fold(1.0, f32::max);
        all.iter_mut().for_each(|(candidate, signals)| candidate.score += weight * signals[signal] / best);
    }
    all.into_iter().map(|(candidate, _)| candidate).collect()
}

/// One step along the reference graph: each candidate passes its score on to those whose names it uses. The result is
/// between 0 and 1.
fn referred(candidates: &[Candidate<'_>], details: &[Details]) -> Vec<f32> {
    let mut definers = HashMap::<u32, Vec<usize>>::new();
    for (number, details) in details.iter().enumerate().take(candidates.len()) {
        details.exports.iter().for_each(|name| definers.entry(*name).or_default().push(number));
    }
    let mut received = vec![0.0; candidates.len()];
    for (candidate, details) in candidates.iter().zip(details) {
        let mut links = vec![0.0f32; candidates.len()];
        for files in details.imports.iter().filter_map(|name| definers.get(name)) {
            files.iter().for_each(|file| links[*file] += 1.0 / files.len() as f32);
        }
        let total = links.iter().map(|link| link.sqrt()).sum::<f32>().max(1.0);
        received.iter_mut().zip(links).for_each(|(sum, link)| *sum += candidate.score.powi(2) * link.sqrt() / total);
    }
    let most = received.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    received.into_iter().map(|sum| (sum / most).sqrt()).collect()
}
