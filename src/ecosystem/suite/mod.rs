//! A test command: how to make its runners name every test, and how to read what they reported.

mod digest;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
mod reasons;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::{fs, io};

pub(crate) use digest::{cannot_start, digest, prepare_digest};
pub(crate) use reasons::{first_error, is_missing_name, prepare_reasons};

pub(crate) use super::runners::Scope;
use super::runners::{FinishedRun, Hooks, events, junit};
use super::steps::{Step, Steps};
use super::tree::{TreeFiles, file_name, joined};
use super::{ALL, Ecosystem, Results};
use crate::types::text::{pattern, shell_word};

/// Beyond this many bytes of ids everything runs, because a command line has a limit.
const SELECTION_BYTES: usize = 30_000;
const CHECK_NOTHING: &str = ": . cd echo exit export head mkdir popd printf rm set source tail tee trap true";
/// What fails a run and belongs to no test, as jest, vitest, c8 and pytest-cov print it.
const OTHER_FAILURES: [(&str, &str); 2] = [
    ("an unhandled error", r"Vitest caught [0-9]+ unhandled error"),
    ("too little coverage", r"coverage threshold for .* not met|does not meet .*threshold|FAIL Required test coverage"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Invocation {
    pub command: String,
    pub env: Vec<(String, String)>,
    /// The scope, where it reaches the runner through a file and so shows in neither.
    pub unseen_scope: String,
}

/// A step that plainly starts a runner.
#[derive(Clone)]
struct Call {
    step: Step,
    runner: &'static str,
    ecosystem: Ecosystem,
}

#[derive(Clone)]
pub(crate) struct Suite {
    command: String,
    /// The programs that it comes down to, without those that check nothing.
    steps: Vec<Step>,
    calls: Vec<Call>,
    is_certain: bool,
    ends_with_its_runner: bool,
    tracked_xml: Vec<String>,
}

impl Suite {
    pub fn of(command: &str, files: TreeFiles<'_>) -> Self {
        let Steps { list: mut steps, is_certain, leaves_a_loop, outlives_failures, .. } = Steps::of(command, files);
        steps.retain(|step| !step.is_followed && !checks_nothing(step, files));
        let call_of = |step: &Step| {
            ALL.into_iter().find_map(|ecosystem| {
                Some(Call { runner: ecosystem.runners.runner_of(step, files)?, step: step.clone(), ecosystem })
            })
        };
        let calls: Vec<_> = steps.iter().map(call_of).collect();
        // Where none is named, any step may be the runner.
        let first_runner = calls.iter().position(Option::is_some).unwrap_or(0);
        Self {
            command: command.into(),
            ends_with_its_runner: is_certain
                && !leaves_a_loop
                && !calls.iter().flatten().any(|call| call.ecosystem.runners.goes_on_after_its_tests(&call.step))
                && first_runner + 1 >= steps.len()
                && (steps.len() <= 1 || !outlives_failures),
            steps,
            calls: calls.into_iter().flatten().collect(),
            is_certain,
            tracked_xml: files.paths.iter().filter(|path| path.ends_with(".xml")).cloned().collect(),
        }
    }

    /// Whether a failing test neither stops nor hides another step, here or in a script.
    pub fn ends_with_its_runner(&self) -> bool {
        self.ends_with_its_runner
    }

    pub fn has_a_runner(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn runs_other_programs(&self) -> bool {
        !self.is_certain || self.calls.is_empty() || self.calls.len() < self.steps.len()
    }

    /// `reports` is an empty folder outside the tree.
    pub fn invocation(&self, scope: Scope<'_>, reports: &Path) -> io::Result<Invocation> {
        let mut hooks = Hooks::new(workable(scope), reports)?;
        let may_hide_a_runner = self.runs_other_programs();
        for ecosystem in ALL {
            if may_hide_a_runner || self.calls.iter().any(|call| call.ecosystem.name == ecosystem.name) {
                ecosystem.runners.install(&mut hooks)?;
            }
        }
        let in_line = self.calls.iter().filter(|call| call.step.file.is_none());
        for call in in_line.clone() {
            call.ecosystem.runners.install_stand_in(&call.step, &mut hooks)?;
        }
        let mut additions: Vec<_> =
            in_line.filter_map(|call| call.ecosystem.runners.flags(&call.step, &hooks)).collect();
        additions.sort_by_key(|flags| flags.at);
        let mut command = self.command.clone();
        for flags in additions.iter().rev() {
            let text: String = flags.words.iter().map(|word| format!(" {}", shell_word(word))).collect();
            command.insert_str(flags.at, &text);
        }
        fs::write(FinishedRun::start_mark(reports), "")?;
        let unseen_scope = if hooks.setup.is_empty() { Scope::All } else { hooks.scope };
        Ok(Invocation {
            command: format!("{}{command}", hooks.setup),
            env: vec![("AGENT_REPORTS".into(), reports.to_string_lossy().into_owned())],
            unseen_scope: format!("{unseen_scope:?}"),
        })
    }

    /// `output` is stdout and stderr together, without ANSI codes.
    pub fn read(&self, output: &str, reports: &Path, checkout: &Path, untracked: Option<&[String]>) -> Results {
        let named: Vec<_> = self.calls.iter().map(|call| call.runner).collect();
        let tracked_xml = &self.tracked_xml;
        let run = FinishedRun { output, reports, checkout, steps: &self.steps, named: &named, untracked, tracked_xml };
        let mut found = events::read(&run);
        found.extend(ALL.iter().flat_map(|ecosystem| ecosystem.runners.read(&run)));
        if found.is_empty() {
            found.extend(ALL.iter().filter_map(|ecosystem| ecosystem.runners.read_console(output)));
        }
        if found.is_empty()
            && let Some(from_xml) = junit::read(&run, "")
        {
            return from_xml;
        }
        // Any other XML repeats what the hooks have reported.
        if self.steps.iter().any(Step::starts_other_runner) {
            found.extend(junit::read(&run, ""));
        }
        let nothing_reported = found.is_empty();
        for Call { step, runner, ecosystem } in &self.calls {
            // Any other script may well choose between runners.
            let had_to_start = match step.file.as_deref() {
                None => true,
                Some(file) => nothing_reported && ecosystem.runners.manifests().contains(&file_name(file)),
            };
            if !had_to_start || found.iter().any(|results| results.is_from(runner)) {
                continue;
            }
            // One that printed its ending was out of the hooks' reach, and is left to its exit code.
            if !pattern(&format!("(?m){}", ecosystem.runners.console().ending)).is_match(output) {
                found.push(Results { complete: false, ..Results::of(runner) });
            }
        }
        let mut results = found.into_iter().reduce(Results::merge).unwrap_or_default();
        let others = OTHER_FAILURES.iter().filter(|(_, sign)| results.has_failures() && pattern(sign).is_match(output));
        results.other_failures.extend(Vec::from_iter(others.map(|(what, _)| (*what).into())));
        results
    }
}

fn checks_nothing(step: &Step, files: TreeFiles<'_>) -> bool {
    let program = step.command.program();
    let sets_a_threshold = |name: &str| files.text(&joined(&step.folder, name)).contains("fail_under");
    match step.command.texts()[..] {
        [] | ["coverage", "combine"] => true,
        ["coverage", "report" | "xml" | "html"] => {
            ![".coveragerc", "pyproject.toml", "setup.cfg", "tox.ini"].into_iter().any(sets_a_threshold)
        }
        _ => CHECK_NOTHING.split(' ').any(|known| known == program),
    }
}

fn workable(scope: Scope<'_>) -> Scope<'_> {
    match scope {
        Scope::Only(ids) if ids.is_empty() || ids.iter().map(|id| id.len() + 8).sum::<usize>() > SELECTION_BYTES => {
            Scope::All
        }
        Scope::Filter(text) => match text.trim().trim_start_matches('-') {
            text if text.is_empty() || text.contains('\0') => Scope::All,
            text => Scope::Filter(text),
        },
        scope => scope,
    }
}
