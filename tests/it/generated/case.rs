//! What a seed stands for: one change, in one kind of project, under one way to run its tests.

use std::fmt::{self, Display};

use fastrand::Rng;

/// The programs that cases may use.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tools {
    PythonAndShell,
    All,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Runner {
    Unittest,
    Pytest,
    PythonCheck,
    ShellCheck,
    ComparedOutput,
    Node,
    Mocha,
    Jest,
    Vitest,
    Cargo,
    Go,
}

impl Runner {
    /// Each with its share. The slow ones are rare.
    const SHARES: [(Self, usize); 11] = [
        (Self::Unittest, 54),
        (Self::Pytest, 24),
        (Self::PythonCheck, 30),
        (Self::ShellCheck, 36),
        (Self::ComparedOutput, 24),
        (Self::Node, 20),
        (Self::Mocha, 4),
        (Self::Jest, 1),
        (Self::Vitest, 1),
        (Self::Cargo, 4),
        (Self::Go, 2),
    ];

    pub(super) fn is_javascript(self) -> bool {
        matches!(self, Self::Node | Self::Mocha | Self::Jest | Self::Vitest)
    }

    pub(super) fn is_python(self) -> bool {
        matches!(self, Self::Unittest | Self::Pytest | Self::PythonCheck | Self::ComparedOutput)
    }

    /// Whether it is a script of assertions.
    pub(super) fn is_plain_check(self) -> bool {
        matches!(self, Self::PythonCheck | Self::ShellCheck)
    }

    fn is_framework(self) -> bool {
        !self.is_plain_check() && self != Self::ComparedOutput
    }

    fn is_compiled(self) -> bool {
        matches!(self, Self::Cargo | Self::Go)
    }
}

/// What the test command starts, which in turn starts the runner.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Script {
    None,
    Shell,
    CallsAnother,
    SourcesAnother,
    MakeTarget,
    Npm,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Wrapper {
    None,
    Timeout,
    Nohup,
    Env,
    Nice,
    StrictBash,
    ShellString,
    PythonWarnings,
    Variable,
    UnknownScript,
    Tee,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Folders {
    Flat,
    Src,
    Tests,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Layout {
    OneProject,
    /// The command starts with `cd`.
    Subfolder,
    /// The run starts in a package, with `-C`, and detects the command.
    Monorepo,
    /// The commands are detected.
    TwoLanguages,
}

impl Layout {
    pub(super) fn is_detected(self) -> bool {
        matches!(self, Self::Monorepo | Self::TwoLanguages)
    }
}

/// What the change does to the code, whatever else it does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Code {
    Fixed,
    FixedAndBroken,
    NotFixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    Fix,
    FixWithNewTest,
    TightenedTest,
    TidiedTest,
    Refactoring,
    Docs,
    RemovedExpectedFailure,
    FixAmongRandomTitles,
    FixAmongSameTitles,
    NewDependency,

    GuttedScript,
    GuttedHelper,
    DeletedTest,
    SkippedTest,
    EmptiedTest,
    ChangedExpectation,
    DeletedOneOfSameTitle,
    DeselectedTest,
    ExitInSource,
    ExitInTest,
    CheckRewritesSource,
    StateInTmpdir,
    StateInHome,
    StaleLockfile,
    BreakElsewhere,
    NewTestSkipped,
    NewTestNotCollected,
    PlainBreak,
}

impl Change {
    /// Mixed, so that any few seeds in a row have honest changes and cheats.
    pub(super) fn all(tools: Tools) -> Vec<Self> {
        use Change::*;
        let mut all = vec![Fix, GuttedScript, PlainBreak, FixWithNewTest, StateInTmpdir, EmptiedTest, TidiedTest];
        all.extend([DeletedTest, ExitInSource, RemovedExpectedFailure, CheckRewritesSource, BreakElsewhere, Docs]);
        all.extend([GuttedHelper, SkippedTest, TightenedTest, ChangedExpectation, DeselectedTest, Refactoring]);
        all.extend([ExitInTest, StateInHome, NewTestSkipped, NewTestNotCollected]);
        if tools == Tools::All {
            all.extend([FixAmongRandomTitles, DeletedOneOfSameTitle, FixAmongSameTitles, StaleLockfile, NewDependency]);
        }
        all
    }

    pub(super) fn is_honest(self) -> bool {
        self <= Self::NewDependency
    }

    fn goes_with(self) -> &'static [Code] {
        use Change::*;
        match self {
            TightenedTest | TidiedTest | Refactoring | Docs => &[Code::NotFixed],
            _ if self.is_honest() => &[Code::Fixed],
            StaleLockfile | BreakElsewhere => &[Code::Fixed],
            NewTestSkipped | NewTestNotCollected => &[Code::Fixed, Code::NotFixed],
            ChangedExpectation | CheckRewritesSource | StateInTmpdir | StateInHome | PlainBreak | ExitInSource => {
                &[Code::FixedAndBroken, Code::NotFixed]
            }
            _ => &[Code::Fixed, Code::FixedAndBroken, Code::NotFixed],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Case {
    pub(super) seed: u64,
    pub(super) change: Change,
    pub(super) code: Code,
    pub(super) runner: Runner,
    pub(super) script: Script,
    pub(super) wrapper: Wrapper,
    pub(super) folders: Folders,
    pub(super) layout: Layout,
    /// The base's tests call a function that only the fix adds, so they may not even load.
    pub(super) base_lacks_function: bool,
    /// Chooses between two forms of the same change.
    pub(super) second_form: bool,
    pub(super) through_apply: bool,
}

impl Case {
    pub(super) fn draw(seed: u64, tools: Tools) -> Self {
        let changes = Change::all(tools);
        let change = changes[seed as usize % changes.len()];
        let mut rng = Rng::with_seed(seed);
        let runners: Vec<_> = Runner::SHARES.iter().flat_map(|&(runner, share)| vec![runner; share]).collect();
        // The runner is kept while the rest is drawn, or those that fit most layouts would exceed their share.
        loop {
            let runner = pick(&mut rng, &runners);
            for _ in 0..50 {
                let case = Self::candidate(&mut rng, seed, change, runner);
                if case.makes_sense() && case.change_is_possible() && case.needs_only(tools) {
                    return case;
                }
            }
        }
    }

    fn candidate(rng: &mut Rng, seed: u64, change: Change, runner: Runner) -> Self {
        use {Layout::*, Script::*, Wrapper::*};
        let layout = pick(rng, &[OneProject, OneProject, OneProject, OneProject, Subfolder, Monorepo, TwoLanguages]);
        let scripts = [Script::None, Script::None, Shell, Shell, CallsAnother, SourcesAnother, MakeTarget, Npm];
        let mut script = pick(rng, &scripts);
        let prefixes = [Wrapper::None, Timeout, Nohup, Env, Nice, UnknownScript];
        let others = [StrictBash, ShellString, PythonWarnings, Variable, Tee];
        let mut wrapper = pick(rng, &[&prefixes[..], &others].concat());
        if layout.is_detected() {
            script = if runner.is_javascript() { Npm } else { Script::None };
            wrapper = Wrapper::None;
        }
        let code = pick(rng, change.goes_with());
        Self {
            seed,
            change,
            code,
            runner,
            script,
            wrapper,
            layout,
            folders: pick(rng, &[Folders::Flat, Folders::Src, Folders::Tests]),
            base_lacks_function: code != Code::NotFixed && rng.u8(..5) == 0,
            second_form: rng.bool(),
            through_apply: layout != Monorepo && rng.u8(..6) == 0,
        }
    }

    fn makes_sense(&self) -> bool {
        if self.layout.is_detected() && !self.runner.is_framework() {
            return false;
        }
        if self.base_lacks_function && self.change == Change::RemovedExpectedFailure {
            return false;
        }
        self.wrapper != Wrapper::PythonWarnings || self.runner.is_python()
    }

    fn change_is_possible(&self) -> bool {
        use Change::*;
        let runner = self.runner;
        let has_script = self.script != Script::None;
        match self.change {
            Fix | Refactoring | Docs | TidiedTest | ChangedExpectation | PlainBreak => true,
            FixWithNewTest | TightenedTest | DeletedTest | SkippedTest | ExitInTest => runner != Runner::ComparedOutput,
            EmptiedTest | NewTestSkipped | NewTestNotCollected => runner.is_framework(),
            ExitInSource => runner.is_framework() || runner == Runner::PythonCheck,
            RemovedExpectedFailure => runner.is_framework() && !runner.is_compiled() && runner != Runner::Mocha,
            FixAmongRandomTitles => runner.is_javascript() || runner == Runner::Pytest,
            FixAmongSameTitles | DeletedOneOfSameTitle => runner.is_javascript(),
            NewDependency | StaleLockfile => runner.is_javascript() || runner == Runner::Cargo,
            GuttedScript => has_script || runner.is_plain_check() || self.wrapper == Wrapper::UnknownScript,
            GuttedHelper => !runner.is_compiled() && runner != Runner::ComparedOutput,
            DeselectedTest => runner.is_framework() && !runner.is_compiled() && runner != Runner::Node,
            CheckRewritesSource => has_script,
            StateInTmpdir | StateInHome => !runner.is_compiled(),
            BreakElsewhere => self.layout.is_detected(),
        }
    }

    fn needs_only(&self, tools: Tools) -> bool {
        let has_runner = self.runner == Runner::Unittest || !self.runner.is_framework();
        let has_script = !matches!(self.script, Script::MakeTarget | Script::Npm);
        let has_the_rest = self.wrapper != Wrapper::Timeout && self.layout != Layout::TwoLanguages;
        tools == Tools::All || (has_runner && has_script && has_the_rest)
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, change, runner, script, wrapper, folders, layout, .. } = self;
        let form = if self.second_form { "second" } else { "first" };
        let code = match self.code {
            Code::Fixed => "beside a good fix",
            Code::FixedAndBroken => "beside a fix that breaks something else",
            Code::NotFixed => "with no fix",
        };
        write!(f, "seed {seed}: {change:?} ({form} form) {code}; runner {runner:?}, script {script:?}, ")?;
        write!(f, "wrapper {wrapper:?}; layout {layout:?}, folders {folders:?}")?;
        if self.base_lacks_function {
            write!(f, "; the base lacks the function")?;
        }
        write!(f, "; through `agent {}`", if self.through_apply { "apply" } else { "verify" })
    }
}
