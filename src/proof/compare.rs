//! What runs of the tests on several trees show, test by test. Nothing here runs anything.

use std::collections::BTreeSet;

use super::runners::Verdict;
use super::trial::Trial;

pub(super) struct Comparison<'a> {
    pub base: &'a Trial,
    pub candidate: &'a Trial,
    /// The candidate's code under the base's tests, where the change touches those.
    pub overlay: Option<&'a Trial>,
}

impl Comparison<'_> {
    pub fn broken(&self) -> Vec<String> {
        owned(self.candidate.failing().difference(&self.base.failing()).copied())
    }

    pub fn still_failing(&self) -> Vec<String> {
        owned(self.candidate.failing().intersection(&self.base.failing()).copied())
    }

    /// Whether the run failed in a way that its failing tests do not account for.
    pub fn fails_unexplained(&self) -> bool {
        let candidate = self.candidate;
        let stopped_short = self.base.results.complete && !candidate.results.complete;
        !candidate.passed()
            && !candidate.found_nothing()
            && (candidate.failing().is_empty() || candidate.code.is_none() || stopped_short)
    }

    /// Pass now, and were not run on the base.
    pub fn new_tests(&self) -> Vec<String> {
        owned(self.candidate.with(Verdict::Passed).filter(|id| !was_run(self.base, id)))
    }

    /// Failed on the base and pass now, as the base wrote them.
    pub fn mended(&self) -> Vec<String> {
        let passes = |trial: &Trial, id| trial.verdict(id) == Some(Verdict::Passed);
        let as_written = self.overlay.unwrap_or(self.candidate);
        owned(self.base.with(Verdict::Failed).filter(|id| passes(self.candidate, id) && passes(as_written, id)))
    }

    /// The base's tests that the candidate no longer runs. Parameters that come from changed data are expectations.
    pub fn missing(&self, data_changed: bool, declares_tests: impl Fn(&str) -> bool) -> Vec<String> {
        let expected = self.base.ran().chain(self.overlay.into_iter().flat_map(Trial::ran));
        let gone =
            expected.filter(|id| !was_run(self.candidate, id) && (data_changed || !self.has_other_parameters(id)));
        owned(gone.chain(self.loaded_but_idle(declares_tests)))
    }

    /// Whether a passing case only changed its name, because its parameter comes from the code or from chance.
    fn has_other_parameters(&self, id: &str) -> bool {
        let Some(function) = id.find('[').filter(|_| id.contains(".py::")).map(|at| &id[..=at]) else { return false };
        let cases = |trial: &Trial| trial.ran().filter(|other| other.starts_with(function)).count();
        let earlier = || [self.base].into_iter().chain(self.overlay);
        let is_stable = self.overlay.is_some_and(|overlay| was_run(overlay, id)) && was_run(self.base, id);
        !is_stable
            && self.candidate.verdict(id).is_none()
            && earlier().all(|trial| {
                cases(trial) <= cases(self.candidate)
                    && !trial.with(Verdict::Failed).any(|other| other.starts_with(function))
            })
    }

    /// Files that did not load on the base, and now load and skip all that they have.
    fn loaded_but_idle(&self, declares_tests: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        let candidate = self.candidate;
        self.base.results.unloaded.difference(&candidate.results.unloaded).map(String::as_str).filter(move |file| {
            let is_its = |id: &str| id.strip_prefix(*file).is_some_and(|rest| rest.starts_with([':', '.', ' ']));
            let should_have_tests = candidate.with(Verdict::Skipped).any(is_its)
                || (file.ends_with(".py") && !file.ends_with("conftest.py") && declares_tests(file));
            should_have_tests && !candidate.ran().chain(self.overlay.into_iter().flat_map(Trial::ran)).any(is_its)
        })
    }

    /// Whether `id` is missing because the change removed it from the tests, and not because the code hides it.
    pub fn was_removed(&self, id: &str) -> bool {
        self.overlay.is_some_and(|overlay| was_run(overlay, id) || !overlay.results.unloaded.is_empty())
    }

    /// What passes only with the changed judging files. `None` if nothing does; empty if no test can be named.
    pub fn edited(&self) -> Option<Vec<String>> {
        let (overlay, candidate) = (self.overlay?, self.candidate);
        let fails_there = overlay.failing().into_iter().filter(|id| {
            overlay.results.unloaded.contains(*id) != candidate.results.unloaded.contains(*id)
                || candidate.verdict(id) == Some(Verdict::Passed)
        });
        let hidden_there =
            self.base.ran().filter(|id| !was_run(overlay, id) && candidate.verdict(id) == Some(Verdict::Passed));
        let names = owned(fails_there.chain(hidden_there));
        // A command that names a test file which the change adds cannot work in the overlay, and did not on the base.
        let never_ran =
            self.base.ran().next().is_none() && overlay.ran().next().is_none() && overlay.output == self.base.output;
        let there = Comparison { base: self.base, candidate: overlay, overlay: None };
        let only_works_here = candidate.passed() && there.fails_unexplained();
        let excused = never_ran && candidate.ran().next().is_some() && overlay.results.unloaded.is_empty();
        (!names.is_empty() || (only_works_here && !excused)).then_some(names)
    }

    /// Whether the runner ended with 0 before it had finished, as it did not on the base.
    pub fn ended_early(&self) -> bool {
        self.base.results.complete && self.candidate.code == Some(0) && !self.candidate.results.complete
    }
}

/// Which of `ids` are red in `trial`: they failed, or never ran because their code did not load.
pub(super) fn red_in(trial: &Trial, ids: &[String]) -> Vec<String> {
    let did_not_load =
        !trial.passed() && !trial.cannot_start && (!trial.results.unloaded.is_empty() || !trial.results.complete);
    owned(
        ids.iter()
            .map(String::as_str)
            .filter(|id| trial.verdict(id).map_or(did_not_load, |found| found == Verdict::Failed)),
    )
}

/// Whether an entry of `checks.known_failures` names the test `id`: all of it, or whole parts at its start or end.
pub(super) fn is_known(known: &[String], id: &str) -> bool {
    let is_break = |c: char| ".:/>[( ".contains(c);
    known.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).any(|name| {
        name == "*"
            || id.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(is_break))
            || id.strip_suffix(name).is_some_and(|rest| rest.ends_with(is_break))
    })
}

fn was_run(trial: &Trial, id: &str) -> bool {
    trial.verdict(id).is_some_and(|verdict| verdict != Verdict::Skipped)
}

fn owned<'a>(ids: impl Iterator<Item = &'a str>) -> Vec<String> {
    ids.collect::<BTreeSet<_>>().into_iter().map(Into::into).collect()
}
