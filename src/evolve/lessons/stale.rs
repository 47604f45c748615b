//! Lessons that name a file or a command which is gone. It costs no request.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::proposal::Dropped;
use crate::ecosystem::is_source;
use crate::ecosystem::steps::Steps;
use crate::ecosystem::tree::{TreeFiles, folders};
use crate::git::Store;
use crate::types::lessons::{Point, points};
use crate::types::text::pattern;
use crate::types::{CommitId, Result, TreeId};
use crate::workspace::StoredTree;

/// A lesson may well name what never existed, as a warning or an example.
const HEDGE: &str =
    r"(?i)\b(no|not|never|without|instead|avoid|like|such as|example|create|creates|new|generated)\b|n['’]t\b|\be\.g\.";

/// The file with the lessons, and the repository that they should describe.
pub(super) struct Inspection<'a> {
    pub store: &'a Store,
    pub path: &'a str,
    /// The commit that has the file.
    pub tip: &'a CommitId,
    pub now: &'a TreeId,
}

/// The repository at one time.
struct Snapshot<'a> {
    tree: &'a TreeId,
    files: TreeFiles<'a>,
}

impl Inspection<'_> {
    /// The file without its stale lessons, and those. People have chosen to keep the ones in `kept`.
    pub fn retire(&self, bytes: &[u8], kept: &[String]) -> Result<(Vec<u8>, Vec<Dropped>)> {
        let (text, encoding, _) = UTF_8.decode(bytes);
        let lines: Vec<_> = text.lines().collect();
        let stored = StoredTree::open(self.store, self.now)?;
        let now = Snapshot { tree: self.now, files: stored.files() };
        let mut gone = Vec::new();
        let mut dropped = Vec::new();
        for Point { text, lines: numbers } in points(&text).into_iter().filter(|point| !kept.contains(&point.text)) {
            if let Some(name) = self.missing_name(&text, &lines[numbers.clone()].join(" "), &now)? {
                gone.extend(numbers);
                dropped.push(Dropped { text, names: Some(name), was_asked_for: false });
            }
        }
        let rest = lines_of(bytes, encoding).enumerate().filter(|(number, _)| !gone.contains(number));
        Ok((rest.flat_map(|(_, line)| line).collect(), dropped))
    }

    fn missing_name(&self, first_line: &str, lesson: &str, now: &Snapshot<'_>) -> Result<Option<String>> {
        let repo = &self.store.repo;
        let written = repo.commit_that_added(first_line, self.path, self.tip)?.unwrap_or(self.tip.clone());
        let tree = &self.store.tree_of(&written)?;
        let stored = StoredTree::open(self.store, tree)?;
        let then = Snapshot { tree, files: stored.files() };
        let is_plain_claim = !pattern(HEDGE).is_match(lesson);
        let spans = pattern!("`([^`]+)`");
        let spans: Vec<_> = spans.captures_iter(lesson).filter_map(|found| Some(found.get(1)?.as_str())).collect();

        let words = lesson.split(|c: char| c.is_whitespace() || "`'\"(),;=".contains(c)).filter_map(as_path);
        for path in words.filter(|path| !now.has_path(path)) {
            // Capitals and digits mostly mark a pattern or a product, as in `db/NNNN_name.py` and Vue.js/Node.js.
            let is_a_file =
                pattern!(r"\A([a-z_-]+/)+[a-z_-]+\.\w+\z").is_match(path) && (is_source(path) || path.ends_with(".sh"));
            let is_made_up = is_plain_claim && is_a_file && !self.mentions(now, path)?;
            if (then.has_path(path) || is_made_up) && !repo.ignores(path)? {
                return Ok(Some(path.into()));
            }
        }
        let script = pattern!(r"\A(?:make|(?:npm|pnpm|yarn) run) ([\w:-]+)\z");
        for line in spans.iter().filter(|line| !now.has_script(line)) {
            let is_made_up = match script.captures(line) {
                Some(name) => is_plain_claim && !self.mentions(now, &name[1])?,
                None => false,
            };
            if then.has_script(line) || is_made_up {
                return Ok(Some((*line).into()));
            }
        }
        // Any other program, recipe or name is gone once no file speaks of it any more.
        let name = pattern!(r"\A[A-Za-z_][\w:-]{2,}\z");
        for word in spans.iter().flat_map(|line| line.split([' ', '(', ')'])).filter(|word| name.is_match(word)) {
            if then.tree != now.tree
                && !now.has_path(word)
                && !self.mentions(now, word)?
                && self.mentions(&then, word)?
            {
                return Ok(Some(word.into()));
            }
        }
        Ok(None)
    }

    fn mentions(&self, at: &Snapshot<'_>, word: &str) -> Result<bool> {
        self.store.has_word(at.tree, word, &[self.path])
    }
}

impl Snapshot<'_> {
    /// As a file or a folder, at any depth. A submodule may have anything.
    fn has_path(&self, path: &str) -> bool {
        let wanted = format!("/{path}/");
        folders(path).any(|folder| self.files.has(folder))
            || self.files.paths.iter().any(|known| format!("/{known}/").contains(&wanted))
    }

    /// Whether `line` runs a make target, a package's script or a shell script that is there.
    fn has_script(&self, line: &str) -> bool {
        Steps::of(line, self.files).list.iter().any(|step| step.is_followed)
    }
}

/// Without a line number or a test's name after it. `None` for a plain word, a pattern or an address.
fn as_path(word: &str) -> Option<&str> {
    let path = word.split(':').next()?.trim_start_matches("./").trim_end_matches(['.', '!', '?']);
    let is_literal = path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) && !path.starts_with(['/', '-']);
    if is_literal && path.contains(['/', '.']) && !path.contains("..") {
        Some(path.trim_end_matches('/'))
    } else {
        None
    }
}

/// Byte for byte, each with its end.
fn lines_of(bytes: &[u8], encoding: &'static Encoding) -> impl Iterator<Item = Vec<u8>> {
    let end: &[u8] = match encoding {
        _ if encoding == UTF_16LE => b"\n\0",
        _ if encoding == UTF_16BE => b"\0\n",
        _ => b"\n",
    };
    let units: Vec<_> = bytes.chunks(end.len()).collect();
    units.split_inclusive(|unit| *unit == end).map(<[_]>::concat).collect::<Vec<_>>().into_iter()
}
