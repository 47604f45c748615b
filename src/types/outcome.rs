//! How a run ended. [`Outcome`] is the object that `--json` prints.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Every check passes on the committed tree, and the base's tests were not weakened.
    Verified,
    /// A plan was made and nothing was changed.
    Planned,
    /// A limit was reached, or the change was refused. Nothing was committed.
    Failed,
    /// Committed, but the proof has a hole that [`Outcome::reasons`] names.
    NeedsReview,
    /// An approval is needed and nobody could give it.
    Waiting,
    /// The model asked [`Outcome::question`], and nobody could answer. The work is kept.
    Blocked,
    /// The checks pass and nothing was changed.
    NoChange,
    /// Something outside failed. The work is kept.
    Error,
    /// The run was told to stop. The work is kept.
    Interrupted,
}

impl Status {
    /// The exit code of the `agent` command for this status.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Verified | Self::Planned => 0,
            Self::Failed => 1,
            Self::NeedsReview => 3,
            Self::Waiting => 4,
            Self::NoChange => 5,
            Self::Error => 6,
            Self::Blocked => 7,
            Self::Interrupted => 130,
        }
    }
}

/// Why a run is not verified.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It passes only with changed tests or test configuration.
    TestsEdited,
    /// A test that ran on the base no longer runs.
    TestsMissing,
    /// What fails also failed on the base.
    StillFailing,
    /// No test ran.
    NoTests,
    /// A manifest and its lockfile disagree, so a fresh clone cannot install from the lockfile.
    LockfileStale,
    /// A fact that the verdict needs could not be found out.
    Unproven,
    /// A test that the cross-check wrote from the task alone fails with the change.
    Disputed,
    /// The change does not merge into its base as that now is.
    Conflicts,
    /// The checks fail once the change is merged into its base as that now is.
    FailsMerged,
    /// The step limit was reached.
    StepLimit,
    /// The cost limit was reached.
    CostLimit,
    /// The time limit was reached.
    TimeLimit,
    /// The model kept repeating itself.
    Stuck,
    /// The change was refused.
    Rejected,
    /// A change to the agent's prompts or strategy that nothing could measure.
    Unmeasured,
}

/// What the tests show about a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// Some test fails without the change and passes with it.
    RedToGreen,
    /// Nothing broke, but no test shows that the change does what was asked.
    NoRegression,
}

/// What kind of thing a [`Notice`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoticeCode {
    /// A test has fewer assertions than on the base.
    TestWeakened,
    /// A new test is skipped.
    TestSkipped,
    /// A new test is in no test report.
    TestNotCollected,
    /// A check's own script or settings changed.
    CheckChanged,
    /// A file was moved to where git ignores it, so the commit deletes it.
    FileIgnored,
    /// The tests of a language that the change does not touch do not work here.
    SuiteNotRun,
    /// A command made a new folder that git ignores, so the commit lacks it.
    LeftOut,
    /// A new path differs from another only in case.
    CaseConflict,
    /// A file that is attached to the issue could not be read, so the model has not seen it.
    AttachmentUnread,
    /// The user edited a file by hand during a chat.
    HandEdited,
    /// The proof of a folder leaves out an untracked repository or a very large file.
    NotProved,
    /// A check passes with the user's own packages, and no fresh install could be made to work, for the base either.
    NoFreshInstall,
}

/// What a reviewer should know, though it does not hold the change up.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Notice {
    /// What happened.
    pub code: NoticeCode,
    /// The tests, files or commands concerned.
    pub names: Vec<String>,
}

impl NoticeCode {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::TestWeakened => "These tests have fewer assertions than on the base",
            Self::TestSkipped => "These new tests are skipped",
            Self::TestNotCollected => "No test report names these new tests",
            Self::CheckChanged => "The change alters the scripts or settings of a check",
            Self::FileIgnored => "These files were moved to where git ignores them, so the commit deletes them",
            Self::LeftOut => "These new folders are ignored by git, so the commit lacks them",
            Self::CaseConflict => "These paths differ only in case, so macOS and Windows cannot check both out",
            Self::NoFreshInstall => {
                "These passed with the packages already installed, and no fresh install works for the base"
            }
            Self::NotProved => "These are in the folder, but the proof was made without them",
            Self::HandEdited => "These files hold edits that the user made by hand",
            Self::AttachmentUnread => "The model has not seen these attachments",
            Self::SuiteNotRun => "Some or all of the tests of these commands do not work here, on the base either",
        }
    }
}

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.in_words(), super::text::list(&self.names, 10))
    }
}

macro_rules! display_as_in_json {
    ($($name:ty),*) => {$(
        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_in_json!(Status, Reason, Evidence, NoticeCode);

/// The deciding tests, compared with the base.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tests {
    /// The deciding command.
    pub command: String,
    /// Pass now, and do not pass on the base's code. New tests count.
    pub fixed: Vec<String>,
    /// Fail now, and did not fail on the base.
    pub broken: Vec<String>,
    /// Fail now, and failed on the base.
    pub still_failing: Vec<String>,
    /// Pass now, and were not run on the base.
    pub new: Vec<String>,
    /// Ran on the base, and are now gone or skipped.
    pub missing: Vec<String>,
    /// Failed, then passed when run again.
    pub flaky: Vec<String>,
    /// For each fixed test, one line of its failure on the base's code.
    pub red: BTreeMap<String, String>,
    /// The fixed tests that failed there only for want of a name, which proves much less than a wrong result.
    pub red_by_missing_name: Vec<String>,
}

/// Where a hunk lies in the changed file. A hunk that only removes lines has the line that follows them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lines {
    /// From the repository's root.
    pub path: String,
    /// The first line, from 1.
    pub start_line: usize,
    /// The last line.
    pub end_line: usize,
}

impl Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.start_line)?;
        if self.end_line > self.start_line { write!(f, "-{}", self.end_line) } else { Ok(()) }
    }
}

/// What came of the tests that a fresh context wrote from the task alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CrossCheck {
    /// Those that count: they run, and fail on the base.
    pub tests: Vec<String>,
    /// Those of them that fail with the change too, each with one line of its failure.
    pub disputed: BTreeMap<String, String>,
    /// Those that fail on the base and have no say, since the change skips them, or outdates or removes their file.
    pub not_run: Vec<String>,
    /// What was written, as a diff from the base. A long one is cut.
    pub patch: String,
    /// Why no test counts, if none does.
    pub why_none: Option<String>,
}

impl Reason {
    /// Whether accepting the change's test edits may settle it.
    pub(crate) fn is_about_test_edits(self) -> bool {
        matches!(self, Self::TestsEdited | Self::TestsMissing)
    }

    pub(crate) fn is_about_the_merge(self) -> bool {
        matches!(self, Self::Conflicts | Self::FailsMerged)
    }
}

/// A pull request that a run opened.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PullRequest {
    /// Its number in the repository.
    pub number: u64,
    /// Its web page.
    pub url: String,
    /// Whether it is a draft.
    pub draft: bool,
}

/// Tokens and money spent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// All tokens sent, cached ones included.
    pub input_tokens: u64,
    /// The part of the input that the provider's cache served.
    pub cached_tokens: u64,
    /// All tokens received.
    pub output_tokens: u64,
    /// `None` where the price is unknown.
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub(crate) fn add(&mut self, more: &Self) {
        // One unknown price makes the total unknown.
        let so_far = if *self == Self::default() { Some(0.0) } else { self.cost_usd };
        self.cost_usd = so_far.zip(more.cost_usd).map(|(a, b)| a + b);
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }
}

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens in", self.input_tokens)?;
        if self.cached_tokens > 0 {
            write!(f, " ({} cached)", self.cached_tokens)?;
        }
        write!(f, ", {} out", self.output_tokens)?;
        match self.cost_usd {
            Some(cost) => write!(f, ", ${cost:.4}"),
            None => write!(f, ", cost unknown"),
        }
    }
}

/// The result of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The run's id, for `agent resume` and `agent runs show`.
    pub run: String,
    /// How it ended.
    pub status: Status,
    /// Why it is not verified.
    pub reasons: Vec<Reason>,
    /// What happened, for a person.
    pub summary: String,
    /// The branch that holds the commit.
    pub branch: Option<String>,
    /// The commit that the run started from.
    pub base: String,
    /// The commit that it made.
    pub commit: Option<String>,
    /// The files that it changed.
    pub files: Vec<String>,
    /// The former path of each of those files that was renamed, by its new one.
    #[serde(default)]
    pub renamed_from: BTreeMap<String, String>,
    /// What the tests show.
    pub evidence: Option<Evidence>,
    /// The last comparison of the tests with the base.
    pub tests: Option<Tests>,
    /// The hunks of source that can be taken back alone with every test still passing. `None` if none was measured.
    pub unpinned: Option<Vec<Lines>>,
    /// The hunks that the time budget left no room to take back.
    #[serde(default)]
    pub unmeasured: Vec<Lines>,
    /// `None` if none was made.
    pub cross_check: Option<CrossCheck>,
    /// What a reviewer should know, though it does not hold the change up.
    #[serde(default)]
    pub notices: Vec<Notice>,
    /// What the model asks, in a run that is [`Status::Blocked`].
    pub question: Option<String>,
    /// The pull request that it opened.
    pub pr: Option<PullRequest>,
    /// The number of model replies.
    pub steps: u32,
    /// Tokens and money spent.
    pub usage: Usage,
    /// The reflection that a failed run left.
    pub reflection: Option<PathBuf>,
    /// The last attempt of a failed run, as a patch.
    pub patch: Option<PathBuf>,
}
