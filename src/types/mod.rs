//! The vocabulary that every other module shares. Nothing here does I/O.

mod approval;
mod attachment;
mod bounds;
mod cancel;
mod carryover;
mod effort;
mod error;
mod event;
#[cfg(test)]
pub(crate) mod fuzz;
mod ids;
mod image;
pub(crate) mod lessons;
pub(crate) mod likeness;
pub(crate) mod limits;
mod mail;
mod merge;
mod message;
mod options;
mod outcome;
mod report;
pub(crate) mod secret_files;
pub(crate) mod secrets;
pub(crate) mod text;
pub(crate) mod threads;

pub(crate) use approval::{Answerer, Approver};
pub use approval::{Approval, Decision};
pub(crate) use attachment::{Attached, Attachment};
pub(crate) use bounds::{Bounds, Restrictions};
pub(crate) use cancel::Cancel;
pub(crate) use carryover::{Carryover, IssueSnapshot, digest};
pub(crate) use effort::Effort;
pub(crate) use error::{Context, Result};
pub use error::{Error, ErrorKind};
pub(crate) use event::{Event, Observer};
pub(crate) use ids::{CommitId, RUN_TRAILER, RunId, TestId, TreeId, is_by_a_run};
pub(crate) use image::Image;
pub(crate) use mail::Mail;
pub(crate) use merge::Merge;
pub(crate) use message::{Message, Native, PlanStep, REPLAY, Reply, ToolCall, ToolSpec};
pub(crate) use options::{
    CheckOptions, Limits, ModelOptions, Options, PreparedImage, Publishing, SandboxMode, SandboxOptions, Work, dollars,
};
pub use outcome::{
    CrossCheck, Evidence, Lines, Notice, NoticeCode, Outcome, PullRequest, Reason, Status, Tests, Usage,
};
pub(crate) use report::{CheckResult, Dispute, Hole, MergeResult, MovedBase, Report};

/// Whether changing the file at a path from one content to another would alter a frozen test.
pub(crate) type AltersTests = dyn Fn(&str, Option<&[u8]>, Option<&[u8]>) -> bool + Send + Sync;
