//! Takes back each hunk of source alone, to find those that no test notices. It informs, and decides nothing.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::check::Check;
use super::compare::{is_worse, lost};
use super::executor::{Job, TestExecutor};
use super::facts::CheckKind;
use super::hunks::{ChangedSource, Hunk};
use super::test_run::TestRun;
use crate::ecosystem::is_source;
use crate::ecosystem::suite::Scope;
use crate::git::{Change, Entry, Mode, Store};
use crate::types::{Event, Lines, Observer, Report, Result, TreeId};

const SHORTEST_BUDGET: Duration = Duration::from_secs(30);
/// A run that takes this many times as long as on the change, and that much more, has hung.
const HANG_FACTOR: u32 = 3;
const HANG_MARGIN: Duration = Duration::from_secs(10);

/// What the proof leaves for this.
#[derive(Default)]
pub(super) struct Proved {
    pub checks: Vec<Check>,
    /// The changed files that are neither tests nor documentation.
    pub product: Vec<String>,
    pub took: Duration,
}

impl Proved {
    /// `seconds` is the user's own.
    pub fn budget(&self, seconds: Option<u64>) -> Duration {
        seconds.map_or(self.took.max(SHORTEST_BUDGET), Duration::from_secs)
    }
}

pub(super) struct Measurement<'a> {
    store: &'a Store,
    executor: &'a mut TestExecutor,
    observer: &'a dyn Observer,
    base_tree: &'a TreeId,
    report: &'a Report,
    suites: Vec<Suite>,
    budget: Duration,
    began: Instant,
    /// Until the fixed tests prove to take most of the time of all, as where the build dominates.
    selection_pays: bool,
}

pub(super) struct Measured {
    /// `None` if there are hunks, and none could be measured.
    pub unpinned: Option<Vec<Lines>>,
    pub unmeasured: Vec<Lines>,
}

struct Suite {
    check: Check,
    on_the_change: TestRun,
}

struct Source {
    change: Change,
    text: ChangedSource,
    hunks: Vec<Hunk>,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Unnoticed,
    FailsATest,
    BreaksTheBuild,
    Unknown,
}

/// The tests that the change fixed notice most hunks, and are quick. Only the hunks that they miss get the whole suites.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    FixedTests,
    AllTests,
}

impl<'a> Measurement<'a> {
    pub fn new(
        store: &'a Store,
        executor: &'a mut TestExecutor,
        observer: &'a dyn Observer,
        base_tree: &'a TreeId,
        report: &'a Report,
        budget: Duration,
    ) -> Self {
        let selection_pays = report.tests.as_ref().is_some_and(|tests| !tests.fixed.is_empty());
        Self {
            store,
            executor,
            observer,
            base_tree,
            report,
            suites: Vec::new(),
            budget,
            began: Instant::now(),
            selection_pays,
        }
    }

    /// `None` where no test ran that could notice anything.
    pub fn of(mut self, proved: &Proved) -> Result<Option<Measured>> {
        for check in proved.checks.iter().filter(|check| check.kind != CheckKind::Other) {
            let run = self.executor.finished(Job::new(check, &self.report.tree, "", &()))?;
            let on_the_change = run.filter(|run| run.works() && !run.found_nothing());
            self.suites.extend(on_the_change.map(|on_the_change| Suite { check: check.clone(), on_the_change }));
        }
        if self.suites.is_empty() {
            return Ok(None);
        }
        let mut unmeasured = Vec::new();
        let sources = self.sources(&proved.product, &mut unmeasured)?;
        let mut open: Vec<_> =
            sources.iter().flat_map(|source| source.hunks.iter().map(move |hunk| (source, hunk))).collect();
        let total = open.len() + unmeasured.len();
        let mut unpinned = Vec::new();
        for round in [Round::FixedTests, Round::AllTests] {
            open.retain(|(source, hunk)| {
                let list = match (self.effect_of_taking_back(source, hunk, round), round) {
                    (Effect::FailsATest | Effect::BreaksTheBuild, _) => return false,
                    (_, Round::FixedTests) => return true,
                    (Effect::Unnoticed, Round::AllTests) => &mut unpinned,
                    (Effect::Unknown, Round::AllTests) => &mut unmeasured,
                };
                list.push(source.text.lines_of(hunk));
                false
            });
        }
        let has_measured = total == 0 || unmeasured.len() < total;
        Ok(Some(Measured { unpinned: if has_measured { Some(unpinned) } else { None }, unmeasured }))
    }

    /// A file that there is no time even to read goes to `unmeasured` whole.
    fn sources(&self, product: &[String], unmeasured: &mut Vec<Lines>) -> Result<Vec<Source>> {
        let product = BTreeSet::from_iter(product);
        let renamed_from = self.store.renames(self.base_tree, &self.report.tree)?;
        let mut sources = Vec::new();
        for change in self.store.changes(self.base_tree, &self.report.tree)? {
            let path = &change.path;
            let Some(Entry { mode: Mode::File | Mode::Executable, id }) = &change.after else { continue };
            if !is_source(path) || !product.contains(path) {
                continue;
            }
            let new = self.store.blob(id)?;
            if self.time_left().is_zero() {
                let end_line = new.split_inclusive(|byte| *byte == b'\n').count().max(1);
                unmeasured.push(Lines { path: path.clone(), start_line: 1, end_line });
                continue;
            }
            let before = self.store.entry(self.base_tree, renamed_from.get(path).unwrap_or(path))?;
            let before = before.filter(|entry| matches!(entry.mode, Mode::File | Mode::Executable));
            let old = before.as_ref().map(|entry| self.store.blob(&entry.id)).transpose()?.unwrap_or_default();
            let text = ChangedSource::new(path, &old, &new);
            sources.push(Source { change: Change { before, ..change }, hunks: text.hunks(), text });
        }
        Ok(sources)
    }

    /// What goes wrong here leaves the hunk unmeasured, and holds nothing up.
    fn effect_of_taking_back(&mut self, source: &Source, hunk: &Hunk, round: Round) -> Effect {
        if self.time_left().is_zero() || (round == Round::FixedTests && !self.selection_pays) {
            return Effect::Unknown;
        }
        self.try_taking_back(source, hunk, round).unwrap_or_else(|error| {
            self.budget = Duration::ZERO;
            self.observer.see(Event::Warning(&format!("No more hunks are taken back: {error}")));
            Effect::Unknown
        })
    }

    fn try_taking_back(&mut self, source: &Source, hunk: &Hunk, round: Round) -> Result<Effect> {
        let Change { path, before, after } = &source.change;
        let name = format!("the change without {}", source.text.lines_of(hunk));
        let mode = after.as_ref().map_or(Mode::File, |entry| entry.mode);
        let entry = Some(Entry { mode, id: self.store.write_blob(&source.text.without(hunk))? });
        let effect = self.effect_with(path, entry.clone(), &name, round)?;
        // In Go, an import that is left unused does not compile, and nor does an empty file.
        if effect == Effect::BreaksTheBuild && source.hunks.len() == 1 && !source.text.has_tests() && entry != *before {
            return self.effect_with(path, before.clone(), &name, round);
        }
        Ok(effect)
    }

    fn effect_with(&mut self, path: &str, entry: Option<Entry>, name: &str, round: Round) -> Result<Effect> {
        let tree = match &self.store.changes(self.base_tree, &self.report.tree)?[..] {
            [only] if only.before == entry => self.base_tree.clone(),
            _ => self.store.with_entries(&self.report.tree, &[(path.into(), entry)])?,
        };
        let fixed = self.report.tests.iter().flat_map(|tests| &tests.fixed);
        for Suite { check, on_the_change } in &self.suites {
            // The proof has often run this very tree.
            if let Some(run) = self.executor.earlier_run(check, &tree, |run| is_worse(run, on_the_change)) {
                return Ok(failure_of(&run, on_the_change));
            }
            let own: Vec<_> = fixed.clone().filter(|id| on_the_change.passes(id)).cloned().collect();
            let scope = match round {
                Round::FixedTests if own.is_empty() => continue,
                Round::FixedTests => Scope::Only(&own),
                Round::AllTests => Scope::All,
            };
            let hung_after = on_the_change.took * HANG_FACTOR + HANG_MARGIN;
            let time_left = self.time_left();
            let job = Job {
                scope,
                is_base: tree == *self.base_tree,
                limit: Some(hung_after.min(time_left)),
                ..Job::new(check, &tree, name, self.observer)
            };
            let run = match self.executor.finished(job)? {
                Some(run) => run,
                None if round == Round::AllTests && time_left < on_the_change.took => return Ok(Effect::Unknown),
                None => self.executor.run(job)?,
            };
            self.selection_pays &= run.took < on_the_change.took / 2;
            if run.code.is_none() && self.time_left().is_zero() {
                return Ok(Effect::Unknown);
            }
            if is_worse(&run, on_the_change) || (round == Round::AllTests && runs_fewer(&run, on_the_change)) {
                return Ok(failure_of(&run, on_the_change));
            }
        }
        Ok(Effect::Unnoticed)
    }

    fn time_left(&self) -> Duration {
        self.budget.saturating_sub(self.began.elapsed())
    }
}

/// Names may follow chance, so one that is lost counts only if no other took its place.
fn runs_fewer(run: &TestRun, on_the_change: &TestRun) -> bool {
    lost(run, on_the_change).len() > lost(on_the_change, run).len()
}

fn failure_of(run: &TestRun, on_the_change: &TestRun) -> Effect {
    let is_built = !run.cannot_start && run.results.unloaded.is_subset(&on_the_change.results.unloaded);
    if is_built { Effect::FailsATest } else { Effect::BreaksTheBuild }
}
