//! The journal's format. Users keep these files, so fields may be added but never renamed or removed.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::start::{Start, StartPoint};
use super::stored::StoredOptions;
use crate::types::{Approval, CommitId, Error, Image, Outcome, PlanStep, PullRequest, Reply, Report, TreeId, Usage};

pub(super) const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// On the first line only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    pub at: DateTime<Utc>,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Record {
    Started(Box<Start>),
    Resumed {
        options: Box<StoredOptions>,
    },
    /// Only the first `steps` steps count from here on.
    Rewound {
        steps: u32,
    },
    /// The system prompt and the first message.
    Briefed {
        system: String,
        text: String,
    },
    Reply(Reply),
    /// `tree` is the accepted tree after the call.
    ToolResult {
        call_id: String,
        name: String,
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        tree: TreeId,
        rejected: bool,
    },
    Plan {
        steps: Vec<PlanStep>,
    },
    /// The harness sent the model back to work.
    Nudged {
        why: Nudge,
        text: String,
    },
    /// `text` takes the place of the conversation so far. `window` is the size that an overflow has taught.
    Compacted {
        text: String,
        notes: String,
        usage: Option<Usage>,
        window: Option<u64>,
    },
    /// The attempt is put aside, and the next starts from the base.
    GaveUp {
        lesson: String,
        may_commit: bool,
    },
    /// The run goes back to an earlier attempt, and makes no more.
    Chose {
        attempt: usize,
    },
    /// A reply in the loop of `delegate`, and the result of one of its calls.
    Aside(Reply),
    AsideResult {
        call_id: String,
        name: String,
        text: String,
    },
    /// A person's turn in a chat, or `agent resume --message`. The model gets the harness's `note` with it.
    Said {
        text: String,
        plan: bool,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        note: String,
    },
    /// What a person typed while the turn went on.
    Interjected {
        text: String,
    },
    /// A run that began as a task is a chat from here on.
    Joined {
        text: String,
    },
    /// A person ran a command in the checkout, and it left `tree`.
    UserRan {
        text: String,
        tree: TreeId,
    },
    /// A person's own edits to `paths` were merged into the work, which gave `tree`.
    HandEdited {
        text: String,
        paths: Vec<String>,
        tree: TreeId,
        common: TreeId,
    },
    /// The work was merged into a person's files. `common` is what the two now share.
    Applied {
        common: TreeId,
    },
    Undone {
        tree: TreeId,
        text: String,
    },
    /// A command in a chat changed the flags.
    Adjusted {
        options: Box<StoredOptions>,
    },
    Waiting(Pending),
    /// A person answered `ask_user`. The call's result follows.
    Answered(Exchange),
    /// The base branch has moved on, and the work goes on from its merge with the change so far.
    BaseMoved(StartPoint),
    /// That came to nothing, and the run is back where it stood before.
    MergeAbandoned,
    /// The words in which another machine's run ended, whose change this run publishes.
    Adopted {
        last_words: Vec<String>,
    },
    /// The commit's message, as the repository's hooks left it.
    Worded {
        message: String,
    },
    /// A change that came from no tool call passed the gate.
    Accepted {
        tree: TreeId,
    },
    /// A worker's start ended with this tree, which has yet to meet the gate.
    WorkerLeft {
        tree: TreeId,
    },
    /// The gate turned that down. It was `rejected` if a person or the policy hook did.
    WorkerUndone {
        tree: TreeId,
        rejected: bool,
    },
    /// A command moved these files to where git ignores them.
    MovedToIgnored {
        paths: Vec<String>,
    },
    /// A command made these new paths, which git ignores.
    LeftOut {
        paths: Vec<String>,
    },
    /// The repository's folder has been renamed to this.
    Moved {
        repository: PathBuf,
    },
    Checked(Box<Report>),
    /// The last report, with what the cross-check or the taking back of hunks has added.
    Examined(Box<Report>),
    /// A record of the cross-check's own conversation and tree, which are never the run's.
    CrossCheck {
        record: Box<Record>,
    },
    CrossCheckEnded(Written),
    Diagnosis {
        text: String,
        usage: Usage,
    },
    Committed {
        commit: CommitId,
        tree: TreeId,
    },
    Branched {
        branch: String,
    },
    Pushed,
    PullRequest(PullRequest),
    Finished(Box<Outcome>),
}

impl Record {
    /// The cross-check's own record, if this holds one.
    pub fn without_nesting(&self) -> &Self {
        if let Self::CrossCheck { record } = self { record } else { self }
    }

    /// Whether the time before it was a person's, and not the run's.
    pub fn is_a_persons(&self) -> bool {
        matches!(
            self,
            Self::Resumed { .. }
                | Self::Rewound { .. }
                | Self::Said { .. }
                | Self::Answered(_)
                | Self::Joined { .. }
                | Self::UserRan { .. }
                | Self::HandEdited { .. }
                | Self::Applied { .. }
                | Self::Undone { .. }
                | Self::Adjusted { .. }
        )
    }

    /// The trees that a resumed or rewound run may go back to.
    pub fn trees(&self) -> Vec<&TreeId> {
        match self {
            Self::Started(start) => start.proposed_tree.iter().chain([&start.start_tree, start.first_tree()]).collect(),
            Self::BaseMoved(point) => point.merge.iter().map(|merge| &merge.tree).collect(),
            Self::ToolResult { tree, .. }
            | Self::Accepted { tree }
            | Self::UserRan { tree, .. }
            | Self::WorkerLeft { tree }
            | Self::WorkerUndone { tree, .. } => vec![tree],
            Self::HandEdited { tree, common, .. } => vec![tree, common],
            Self::Applied { common } => vec![common],
            Self::Waiting(Pending { held: Some(held), .. }) => vec![&held.tree],
            Self::CrossCheck { record } => record.trees(),
            _ => Vec::new(),
        }
    }

    /// What was spent, if a model was asked.
    pub fn usage(&self) -> Option<&Usage> {
        match self {
            Self::Reply(reply) | Self::Aside(reply) => Some(&reply.usage),
            Self::Diagnosis { usage, .. } => Some(usage),
            Self::Compacted { usage, .. } => usage.as_ref(),
            Self::CrossCheck { record } => record.usage(),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exchange {
    pub question: String,
    pub answer: String,
}

/// What a cross-check left.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Written {
    pub tree: TreeId,
    /// The limit that ended it, in a sentence, if one did.
    pub stopped: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Nudge {
    ChecksFailed,
    CutOff,
    Blank,
    CarryOutPlan,
    Baseline,
    Holes,
    NoEvidence,
    TestsFrozen,
    Disputed,
    BaseMoved,
    MessageRefused,
    FolderRules,
    Mentioned,
    Refused,
    Rejected,
}

impl Nudge {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::ChecksFailed => "The failure goes back to the model",
            Self::CutOff => "The reply was cut off, so the model is asked again",
            Self::Blank => "The reply was empty, so the model is asked again",
            Self::CarryOutPlan => "The model is told to carry out the plan",
            Self::Baseline => "The model is told what fails on the base",
            Self::Holes => "The proof has a hole, and the model gets one chance to mend it",
            Self::NoEvidence => "No test shows that the change works, so the model is asked for one",
            Self::TestsFrozen => "The new tests fail, and are now frozen",
            Self::Disputed => "A test of the cross-check fails, and the model hears of it once",
            Self::BaseMoved => "The base has moved, and the merge goes back to the model",
            Self::MessageRefused => "A hook refuses the commit message, and the model is asked for another",
            Self::FolderRules => "The model is shown the rules of a folder that it has reached",
            Self::Mentioned => "The model is shown the files that the message names",
            Self::Refused => "The change is refused, and the worker is told why",
            Self::Rejected => "The change is rejected, and the worker is told why",
        }
    }
}

/// The approval that a run waits for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pending {
    pub approval: Approval,
    pub held: Option<Held>,
}

/// What a command did, kept while its diff waits, so that the command need not run twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Held {
    pub tree: TreeId,
    pub output: String,
    /// Whether the change is that of a hook after the call.
    #[serde(default)]
    pub by_hook: bool,
}

#[derive(Debug)]
pub(super) enum Fault {
    Newer(u64),
    Damaged { line: usize, cause: String },
}

impl Fault {
    pub fn in_file(self, path: &Path) -> Error {
        match self {
            Self::Newer(version) => Error::newer_format(path.display(), version, VERSION),
            Self::Damaged { line, cause } => Error::usage(
                format!("line {line} of {} is damaged: {cause}", path.display()),
                "delete that line and those after it to go on from before it, or start a new run",
            ),
        }
    }
}

/// The entries, and how many bytes they take. A last line with no line end was torn by a crash, and is left out.
pub(super) fn parse(bytes: &[u8]) -> Result<(Vec<Entry>, usize), Fault> {
    let whole = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
    let lines = bytes[..whole].split_inclusive(|byte| *byte == b'\n');
    let first = lines.clone().next().and_then(|line| serde_json::from_slice::<serde_json::Value>(line).ok());
    if let Some(version) = first.and_then(|line| line["version"].as_u64()).filter(|found| *found > VERSION.into()) {
        return Err(Fault::Newer(version));
    }
    let entries = lines.enumerate().filter(|(_, line)| !line.trim_ascii().is_empty()).map(|(index, line)| {
        // serde counts lines within the one line that it was given.
        let cause = |error: serde_json::Error| error.to_string().replace(" at line 1 column", " at column");
        serde_json::from_slice(line.trim_ascii_end())
            .map_err(|error| Fault::Damaged { line: index + 1, cause: cause(error) })
    });
    let entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
    match entries.first() {
        Some(Entry { version: Some(_), record: Record::Started(_), .. }) => Ok((entries, whole)),
        _ => Err(Fault::Damaged { line: 1, cause: "it does not start a run".into() }),
    }
}
