//! The checks that ask a server: the model and GitHub.

use std::path::Path;

use serde_json::json;

use super::check::{Check, Health, Listener};
use crate::config::{Env, Settings};
use crate::git::{Remote, Repo};
use crate::github::{GitHub, RepoName};
use crate::model::{self, ModelError, Request};
use crate::types::{Cancel, Error, Message, REPLAY, Result, ToolSpec};
use crate::workers::{WorkerCommand, anchored};

/// The request offers a tool, since a model that cannot call one is of no use.
pub(super) fn model(settings: &Settings, dir: &Path, cancel: &Cancel) -> Result<Check> {
    if let Some(spec) = &settings.worker {
        let name = WorkerCommand::find(&anchored(spec, dir), &settings.env)?.name;
        return Ok(Check::ok(format!("{name} is installed; it was not started, so its login is untried")));
    }
    let listener = Listener::default();
    let mut model = model::connect(settings.model.as_deref(), settings, &listener, cancel)?;
    let name = model.name().to_owned();
    if name.starts_with(REPLAY) {
        return Ok(Check::ok(format!("{name} can be read; it makes no requests")));
    }
    let tools = [ToolSpec {
        name: "ready".into(),
        description: "Say that you are ready.".into(),
        parameters: json!({"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}),
    }];
    let messages = [Message::user("Call the tool `ready` with the word `yes`.")];
    let request = Request { system: "This is a connection test.", messages: &messages, tools: &tools, step: None };
    let reply = model
        .complete(&request, cancel, &listener)
        .map_err(|(ModelError::Failed(error) | ModelError::Overflow(error) | ModelError::BadCalls(error))| error)?;
    let heard = listener.heard();
    let detail = |what: &str| [&[format!("{} {what}", reply.model)], &heard.notes[..]].concat().join("\n");
    let check = if reply.calls.is_empty() {
        Check::warning(detail("answers, but did not call the tool"), "use a model that supports tool calls")
    } else {
        Check::ok(detail("answers and calls tools"))
    };
    Ok(check.with_warnings(&heard.warnings))
}

pub(super) fn github(repo: &Repo, env: &Env, cancel: &Cancel) -> Result<Check> {
    let optional = |error: Error| {
        let check = Check::failure(&error);
        Check {
            status: Health::Warning,
            detail: format!("{}, so --pr and --issue will not work", check.detail),
            ..check
        }
    };
    let remote = match Remote::of(repo, repo.current_branch()?.as_deref()) {
        Ok(remote) => remote,
        Err(error) => return Ok(optional(error)),
    };
    let source = ["GITHUB_TOKEN", "GH_TOKEN"].into_iter().find_map(|name| env.source(name));
    let is_on_github = RepoName::from_remote(remote.repository_url())
        .is_some_and(|name| name.host == "github.com" || env.get("GITHUB_API_URL").is_some());
    let github = match GitHub::connect(remote.repository_url(), env, cancel) {
        Ok(github) => github,
        Err(error) if source.is_some() && is_on_github => return Err(error),
        Err(error) => return Ok(optional(error)),
    };
    let repository = github.repository()?;
    // An App's or a workflow's token belongs to no user.
    let owner = github.login().map_or("names no user".into(), |login| format!("is {login}'s"));
    let token = format!("the token from {} {owner}", source.unwrap_or("`gh auth token`"));
    let name = &github.repo;
    Ok(match (repository.can_push, repository.can_fork) {
        (true, _) => Check::ok(format!("{token}, and may push to {name}")),
        (false, true) => Check::warning(
            format!("{token}, and may not push to {name}, so --pr will use a fork"),
            "to do without a fork, ask for push access",
        ),
        (false, false) => Check::warning(
            format!("{token}, and may neither push to {name} nor fork it, so --pr will not work"),
            "ask for push access",
        ),
    })
}
