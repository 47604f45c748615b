//! The raw signals: what the postings and the paths say about a query.

use std::collections::{BTreeMap, HashMap};

use super::fault::Fault;
use super::query::Query;
use super::terms::{self, Term};
use super::view::View;

// BM25's k1 and b.
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.5;

pub(super) struct Evidence {
    /// BM25 for each document as a whole.
    pub files: Vec<f32>,
    /// BM25 for each chunk, with more for one that defines a name in the query.
    pub chunks: Vec<f32>,
    /// For each document, how much of the query's names it defines.
    pub names: Vec<f32>,
    /// For each document, the rarity of the query's terms in it, summed. A term of one chunk alone counts 1.
    rarities: Vec<f32>,
    /// For each document, the share of the query's terms that it has.
    coverage: Vec<f32>,
    chunk_count: f32,
}

impl Evidence {
    pub fn gather(view: &View<'_>, query: &Query) -> Result<Self, Fault> {
        let documents = &view.documents;
        let file_count = documents.iter().filter(|document| document.length > 0).count() as f32;
        let chunk_count = documents.iter().map(|document| document.chunks.len()).sum::<usize>() as f32;
        let words = documents.iter().map(|document| document.length).sum::<usize>().max(1) as f32;
        let zeros = vec![0.0; documents.len()];
        let chunks = vec![0.0; view.lengths.len()];
        let mut found = Self {
            files: zeros.clone(),
            chunks,
            names: zeros.clone(),
            rarities: zeros.clone(),
            coverage: zeros,
            chunk_count,
        };
        for (term, weight) in &query.terms {
            let postings = view.postings(*term)?;
            let by_file = || postings.chunk_by(|a, b| a.document == b.document);
            let among_files = rarity(by_file().count(), file_count);
            let among_chunks = rarity(postings.len(), chunk_count);
            let share = among_chunks / rarity(1, chunk_count);
            for group in by_file() {
                let document = group[0].document;
                let mut count = 0.0;
                for posting in group {
                    let length = view.lengths[posting.chunk] as f32 * chunk_count / words;
                    found.chunks[posting.chunk] += weight * among_chunks * saturated(posting.count, length);
                    count += posting.count;
                }
                let length = documents[document].length as f32 * file_count / words;
                found.files[document] += weight * among_files * saturated(count, length);
                found.rarities[document] += share;
                found.coverage[document] += 1.0 / query.terms.len() as f32;
            }
        }
        for (name, weight) in &query.names {
            let postings = view.postings(terms::definition(name))?;
            let by_file = || postings.chunk_by(|a, b| a.document == b.document);
            let share = weight / by_file().count() as f32;
            by_file().for_each(|group| found.names[group[0].document] += share);
            postings.iter().for_each(|posting| found.chunks[posting.chunk] += share * rarity(1, chunk_count));
        }
        Ok(found)
    }

    /// The larger the repository, the more it takes to rule out chance.
    pub fn is_convincing(&self, document: usize) -> bool {
        self.names[document] >= 1.0
            || self.coverage[document] >= 0.5
            || self.rarities[document] >= 0.5 * self.chunk_count.log10()
    }
}

fn rarity(holders: usize, all: f32) -> f32 {
    (1.0 + (all - holders as f32 + 0.5) / (holders as f32 + 0.5)).ln()
}

/// `length` is relative to the mean.
fn saturated(count: f32, length: f32) -> f32 {
    count * (SATURATION + 1.0) / (count + SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length))
}

/// One number for each path, in their order.
pub(super) struct Places {
    /// The query's terms in its path.
    pub words: Vec<f32>,
    /// Whether the query names it, as a path or a module.
    pub paths: Vec<f32>,
    /// Whether it is in a stack trace.
    pub frames: Vec<f32>,
}

impl Places {
    pub fn of(paths: &[&str], query: &Query) -> Self {
        let words = path_words(paths, query);
        let frames = named(paths, &query.frames, true);
        Self { words, paths: named(paths, &query.paths, false), frames }
    }
}

fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(path, |(stem, _)| stem)
}

/// The path that other code imports: a folder's own file stands for the folder.
fn module(path: &str) -> &str {
    let stem = without_extension(path);
    ["/__init__", "/mod", "/index"].iter().find_map(|own| stem.strip_suffix(own)).unwrap_or(stem)
}

/// A word in the file's name counts double.
fn path_words(paths: &[&str], query: &Query) -> Vec<f32> {
    let mut holders: Vec<Vec<(usize, f32)>> = vec![Vec::new(); query.terms.len()];
    let numbers: BTreeMap<Term, usize> =
        query.terms.iter().zip(0..).map(|((term, _), number)| (*term, number)).collect();
    let asked_in = |text: &str| {
        let mut found = Vec::new();
        terms::split(text, |term| found.extend(numbers.get(&term)));
        found
    };
    // The files of a folder come together.
    let mut in_folders: (&str, Vec<usize>) = ("", Vec::new());
    for (file, path) in paths.iter().enumerate() {
        let (folders, name) = module(path).rsplit_once('/').unwrap_or(("", module(path)));
        if folders != in_folders.0 {
            in_folders = (folders, asked_in(folders));
        }
        for (asked, weight) in [(&asked_in(name), 1.0), (&in_folders.1, 0.5)] {
            for number in asked {
                if holders[*number].last().is_none_or(|last| last.0 != file) {
                    holders[*number].push((file, weight));
                }
            }
        }
    }
    let mut scores = vec![0.0; paths.len()];
    for ((_, asked), list) in query.terms.iter().zip(holders) {
        let rarity = rarity(list.len(), paths.len() as f32);
        list.into_iter().for_each(|(file, weight)| scores[file] += asked * weight * rarity);
    }
    scores
}

/// Each file takes the longest mention that its path ends with, and shares it with all others that end so.
fn named(paths: &[&str], mentions: &HashMap<String, f32>, are_frames: bool) -> Vec<f32> {
    let mut scores = vec![0.0; paths.len()];
    if mentions.is_empty() {
        return scores;
    }
    let mut sharers = HashMap::<&str, f32>::new();
    let mut longest = Vec::new();
    for (file, path) in paths.iter().enumerate() {
        let dotless = path.trim_start_matches('.').replace('.', "/");
        let spellings = if are_frames { vec![without_extension(path)] } else { vec![&dotless, module(path)] };
        for spelling in spellings {
            let ends = [spelling].into_iter().chain(spelling.match_indices('/').map(|(at, _)| &spelling[at + 1..]));
            for (nth, (mention, weight)) in ends.filter_map(|end| mentions.get_key_value(end)).enumerate() {
                *sharers.entry(mention).or_default() += 1.0;
                if nth == 0 {
                    longest.push((file, mention.as_str(), weight));
                }
            }
        }
    }
    for (file, mention, weight) in longest {
        scores[file] = f32::max(scores[file], weight / sharers[mention]);
    }
    scores
}
