//! What each language tells of its test runners, and the parts that they share.

pub(super) mod events;
mod finished_run;
mod hooks;
pub(super) mod junit;
mod project;

use std::io;

pub(super) use finished_run::{FinishedRun, Report};
pub(crate) use hooks::{Hooks, Scope};
pub(crate) use project::{Project, is_beside, is_sample};

use super::results::Results;
use super::steps::Step;
use super::tree::TreeFiles;

pub(crate) trait Runners: Sync {
    /// The files that make a folder a project.
    fn manifests(&self) -> &'static [&'static str];

    /// The command that runs the project's tests, from its own folder.
    fn detect(&self, project: Project<'_>) -> Option<Detected>;

    /// For an affected part of a build that no detected command reaches: a command that does, and its folder.
    fn detect_optional_part<'a>(&self, _part: Project<'a>, _is_changed: bool) -> Option<(&'a str, String)> {
        None
    }

    /// Whether `steps`, which start in another folder, run the project's tests too, as they would after this change.
    fn covers(&self, _steps: &[Step], _project: Project<'_>, _changed: &[String]) -> bool {
        false
    }

    /// What other packages of the repository call the project, beside the name of its folder.
    fn names_of(&self, _project: Project<'_>) -> Vec<String> {
        Vec::new()
    }

    /// The folders of the packages that a workspace lists, where their suites may run one by one.
    fn members<'a>(&self, _project: Project<'a>) -> Vec<&'a str> {
        Vec::new()
    }

    /// Whether the folder only gathers other packages, and has no code of its own to test.
    fn is_only_its_members(&self, _project: Project<'_>) -> bool {
        false
    }

    /// The lines that the language's own settings offer to run, each with its file.
    fn scripts(&self, _project: Project<'_>) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn linters(&self) -> Linters;

    /// The runner that `step` plainly starts, by the name that its results bear.
    fn runner_of(&self, step: &Step, files: TreeFiles<'_>) -> Option<&'static str>;

    /// Whether the runner that `step` starts has more to do, which a failing test keeps it from.
    fn goes_on_after_its_tests(&self, _step: &Step) -> bool {
        false
    }

    /// The main sources of a program that `step` compiles and runs, as `go run` does.
    fn main_sources(&self, _step: &Step, _files: TreeFiles<'_>) -> Vec<String> {
        Vec::new()
    }

    /// Sets up what makes a runner report and select, whichever command starts it.
    fn install(&self, _hooks: &mut Hooks<'_>) -> io::Result<()> {
        Ok(())
    }

    /// For a runner that stands in the command itself, and may be installed without its program.
    fn install_stand_in(&self, _step: &Step, _hooks: &mut Hooks<'_>) -> io::Result<()> {
        Ok(())
    }

    /// What hooks cannot do for a runner that stands in the command itself.
    fn flags(&self, _step: &Step, _hooks: &Hooks<'_>) -> Option<Flags> {
        None
    }

    /// The reports that are not [`events`].
    fn read(&self, _run: &FinishedRun<'_>) -> Vec<Results> {
        Vec::new()
    }

    /// For a run that left no report at all.
    fn read_console(&self, _output: &str) -> Option<Results> {
        None
    }

    fn console(&self) -> Console;

    /// Whether `output` says that a part of `command` is not installed, in a way that [`Console`] cannot tell.
    fn lacks_what_it_names(&self, _command: &str, _output: &str) -> bool {
        false
    }
}

pub(crate) struct Detected {
    pub command: String,
    /// The project's other calls, which may run more, or need what only their own job in CI has.
    pub further: Vec<String>,
    /// A manifest says more about what a project is than some test files in it do.
    pub has_manifest: bool,
}

/// Patterns for the start of a command, without its wrappers and `python -m`. An empty one matches nothing.
pub(crate) struct Linters {
    pub lint: &'static str,
    pub types: &'static str,
    /// These check only with an option such as `--check`.
    pub format: &'static str,
}

/// Words to add to a command.
pub(crate) struct Flags {
    /// The end of the word that they follow.
    pub at: usize,
    pub words: Vec<String>,
}

/// Patterns for the lines that runners print. An empty one matches nothing.
#[derive(Clone, Copy)]
pub(crate) struct Console {
    /// Passing tests and progress.
    pub noise: &'static str,
    /// The first line about one failure.
    pub failure: &'static str,
    /// The first line after the failures.
    pub summary: &'static str,
    /// Printed only by a runner that came to its end.
    pub ending: &'static str,
    /// The runner, or something that it needs, is not there.
    pub missing: &'static str,
    /// An error that keeps tests from being built or loaded.
    pub load_error: &'static str,
    /// Within a failure's one line: the test asked for something that is not there, and so compared no result.
    pub missing_name: &'static str,
}
