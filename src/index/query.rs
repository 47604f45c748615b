//! What a question in free text says about the code: its words, the names in it, and the paths.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::files::Purpose;
use super::terms::{self, Term};

/// A term that comes `n` times weighs `n` to this power, and so much more if it is in the first line.
const REPETITION: f32 = 0.6;
const IN_TITLE: f32 = 3.0;
const MOST_TERMS: usize = 400;
const MOST_NAMES: usize = 100;
const MOST_PATH_PARTS: usize = 12;
/// They are rare in code, so they would pass for telling words.
const FILLER: &str = "a about after all also am an and any are as at be because been being but by can could did do \
    does doesn don for from had has have here how however i if in into is isn it its just like me might more my no not \
    of on only or other our please seems should so some such than that the their them then there these they think this \
    to us very was we were what when where which while who why will with would you your";

pub(super) struct Query {
    /// Each with its weight.
    pub terms: Vec<(Term, f32)>,
    /// The words that may be the exact name of something, each with its weight.
    pub names: Vec<(String, f32)>,
    /// The ends of paths, without an extension, such as `models/query`. Each has a weight.
    pub paths: HashMap<String, f32>,
    /// The same for the frames of a stack trace. The nearer the failure, the heavier.
    pub frames: HashMap<String, f32>,
    title: String,
}

struct Mentions {
    paths: HashMap<String, f32>,
    frames: HashMap<String, f32>,
}

impl Query {
    pub fn read(text: &str) -> Self {
        let title = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let Mentions { paths, frames } = mentions(text);
        Self {
            terms: weighted_terms(text, title),
            names: names(text, title),
            paths,
            frames,
            title: title.to_lowercase(),
        }
    }

    pub fn asks_for(&self, purpose: Purpose) -> bool {
        let says = |signs: &[&str]| terms::words(&self.title).any(|word| signs.contains(&word));
        match purpose {
            Purpose::Source => true,
            // To make tests pass is to change the source.
            Purpose::Test => {
                says(&["test", "tests", "spec", "specs"]) && !says(&["pass", "passes", "fail", "fails", "failing"])
            }
            Purpose::Documentation => says(&["doc", "docs", "documentation", "readme", "changelog", "example"]),
            Purpose::Vendored => says(&["vendor", "vendored"]),
        }
    }
}

fn weighted_terms(text: &str, title: &str) -> Vec<(Term, f32)> {
    let filler: HashSet<&str> = FILLER.split(' ').collect();
    let is_telling = |word: &&str| !filler.contains(word.to_lowercase().as_str());
    let keeps_all = !terms::words(text).any(|word| is_telling(&word));
    let mut counts = BTreeMap::<Term, f32>::new();
    for word in terms::words(text).filter(|word| keeps_all || is_telling(word)) {
        terms::split(word, |term| *counts.entry(term).or_default() += 1.0);
    }
    counts.values_mut().for_each(|count| *count = count.powf(REPETITION));
    let mut in_title = HashSet::new();
    terms::split(title, |term| _ = in_title.insert(term));
    heaviest(
        counts.into_iter().map(|(term, n)| (term, if in_title.contains(&term) { n + IN_TITLE } else { n })),
        MOST_TERMS,
    )
}

/// A plain word counts for little, unless it is written as code: `word()`, `a.word` or in backticks.
fn names(text: &str, title: &str) -> Vec<(String, f32)> {
    let in_title: HashSet<&str> = terms::words(title).collect();
    let mut weights = BTreeMap::<&str, f32>::new();
    for word in terms::words(text).filter(|word| word.len() > 2) {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let is_compound = word.contains('_') || word.chars().skip(1).any(char::is_uppercase);
        let is_code =
            is_compound || text[..start].ends_with(['.', '`', ':']) || text[start + word.len()..].starts_with('(');
        let shape = if is_code {
            1.0
        } else if word.starts_with(char::is_uppercase) {
            0.5
        } else {
            0.1
        };
        let weight = weights.entry(word).or_default();
        *weight = weight.max(if in_title.contains(word) { 2.0 * shape } else { shape });
    }
    heaviest(weights.into_iter().map(|(name, weight)| (name.into(), weight)), MOST_NAMES)
}

fn heaviest<T>(all: impl Iterator<Item = (T, f32)>, most: usize) -> Vec<(T, f32)> {
    let mut all: Vec<_> = all.collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    all.truncate(most);
    all
}

/// The paths and dotted modules, and apart from them those that come with a line number.
fn mentions(text: &str) -> Mentions {
    let mut paths = HashMap::new();
    let mut frames = Vec::new();
    let text = text.replace("::", ".");
    for token in text.split(|c: char| !c.is_alphanumeric() && !"_-./\\".contains(c)) {
        let after = &text[token.as_ptr().addr() - text.as_ptr().addr() + token.len()..];
        let parts: Vec<&str> = token.split(['/', '\\', '.']).filter(|part| !part.is_empty()).collect();
        let parts = &parts[parts.len().saturating_sub(MOST_PATH_PARTS)..];
        let has_line = [":", "\", line ", "#L"]
            .iter()
            .any(|sign| after.strip_prefix(sign).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())));
        let [stems @ .., _] = parts else { continue };
        if has_line && !stems.is_empty() {
            frames.push((0..stems.len()).map(|start| stems[start..].join("/")).collect::<Vec<_>>());
            continue;
        }
        // In `a.b.C.d` the module may end anywhere. One part alone names a file only with its extension.
        for end in 2..=parts.len() {
            paths.extend((0..end - 1).map(|start| (parts[start..end].join("/"), 1.0)));
        }
    }
    // Python alone prints the failing frame last.
    if text.contains("\", line ") {
        frames.reverse();
    }
    let mut depths = HashMap::new();
    for (depth, ends) in frames.into_iter().enumerate() {
        ends.into_iter().for_each(|end| _ = depths.entry(end).or_insert(1.0 / (1.0 + depth as f32).sqrt()));
    }
    Mentions { paths, frames: depths }
}
