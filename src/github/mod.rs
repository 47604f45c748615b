//! GitHub's REST API, as github.com, Enterprise and Gitea serve it, and text that is safe to send there.

mod api;
mod attachments;
mod client;
mod comments;
mod feedback;
mod forge;
mod fork;
mod hidden_line;
mod issue;
mod jobs;
mod links;
pub(crate) mod markdown;
mod new_pull;
#[cfg(test)]
mod properties;
mod pull;
mod remote;
mod review;
mod template;
#[cfg(test)]
mod tests;
mod visible;

pub(crate) use client::GitHub;
pub(crate) use comments::{Comment, QUESTION, User};
pub(crate) use feedback::{Feedback, FeedbackKind, FeedbackReader};
pub(crate) use forge::{token, token_may_go_to};
pub(crate) use hidden_line::HiddenLine;
pub(crate) use issue::IssueText;
pub(crate) use links::FileLinks;
pub(crate) use markdown::MARK;
pub(crate) use new_pull::NewPull;
pub(crate) use pull::{Branch, NEEDS_REVIEW, Pull};
pub(crate) use remote::RepoName;
pub(crate) use template::Template;
pub(crate) use visible::characters as visible_characters;
