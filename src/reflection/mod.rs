//! What a failed run leaves for people and for `agent evolve`: Markdown under a TOML header, made from the journal.

mod outbox;
mod stored;

use std::path::{Path, PathBuf};

use chrono::{SecondsFormat, Utc};
use serde::Serialize;

pub(crate) use outbox::send;
pub(crate) use stored::{LARGEST_BYTES, Reflection, gather, in_inbox};

use crate::journal::State;
use crate::types::secrets::redact;
use crate::types::text::{clip, fenced, headline};
use crate::types::{Context, Message, Reason, Result};

const ACTIONS_KEPT: usize = 60;
const COMMAND_ENDINGS: [&str; 3] = ["[exit ", "[timed out ", "[killed "];

#[derive(Serialize)]
struct Header<'a> {
    version: u32,
    run: &'a str,
    created: String,
    agent_version: &'a str,
    repository: String,
    base: &'a str,
    reasons: &'a [Reason],
    models: &'a [String],
    steps: u32,
    input_tokens: u64,
    output_tokens: u64,
}

/// The facts: the task, what was tried, the last failure and the last diff.
pub(crate) fn story(state: &State, ending: &str, patch: &[u8]) -> String {
    let failure = last_failure(state).map_or("No check had failed.".into(), |text| quoted("text", &text));
    let diff =
        if patch.is_empty() { "Nothing was changed.".into() } else { quoted("diff", &String::from_utf8_lossy(patch)) };
    let ending = redact(ending);
    let task = quoted("text", state.task());
    let tried = quoted("text", &actions(state));
    format!(
        "{ending}\n\n## Task\n\n{task}\n\n## What was tried\n\n{tried}\n\n## Last failure\n\n{failure}\n\n## Last diff\n\n{diff}\n"
    )
}

/// What the next attempt is told of this one.
pub(crate) fn lesson(state: &State, ending: &str, patch: &[u8]) -> String {
    let diff = fenced("diff", &clip(&String::from_utf8_lossy(patch), 2000));
    let failure = last_failure(state).map(|failure| format!("\n\nIts last failure:\n{failure}")).unwrap_or_default();
    format!("{ending}\n\nIts diff:\n{diff}{failure}")
}

pub(crate) fn save(
    folder: &Path,
    state: &State,
    reasons: &[Reason],
    story: &str,
    diagnosis: Option<&str>,
) -> Result<PathBuf> {
    let start = &state.start;
    let header = Header {
        version: stored::VERSION,
        run: &start.run,
        created: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
        agent_version: &start.agent_version,
        repository: start.repository.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        base: &start.base,
        reasons,
        models: &state.spent.models,
        steps: state.spent.steps,
        input_tokens: state.spent.usage.input_tokens,
        output_tokens: state.spent.usage.output_tokens,
    };
    let header = toml::to_string(&header).context("encode the reflection's header")?;
    let diagnosis = diagnosis.map_or("The model gave none.".into(), |text| quoted("text", text));
    let text = format!("+++\n{header}+++\n\n# Run {}\n\n{story}\n## The model's diagnosis\n\n{diagnosis}\n", start.run);
    let path = folder.join(format!("{}.md", start.run));
    std::fs::create_dir_all(folder)
        .and_then(|()| crate::files::write_private(&path, text))
        .context(format!("write {}", path.display()))?;
    Ok(path)
}

fn quoted(language: &str, text: &str) -> String {
    fenced(language, &clip(&redact(text), 12_000))
}

pub(crate) fn actions(state: &State) -> String {
    let mut lines = Vec::new();
    let mut step = 0;
    for (index, message) in state.conversation.messages.iter().enumerate() {
        let Message::Assistant(reply) = message else { continue };
        step += 1;
        if reply.calls.is_empty() {
            lines.push(format!("{step}. said: {}", headline(&reply.text, 120)));
        }
        for (call, answer) in reply.calls.iter().zip(&state.conversation.messages[index + 1..]) {
            let Message::Tool { text, .. } = answer else { break };
            let arguments = serde_json::Value::Object(call.arguments.clone()).to_string();
            lines.push(format!("{step}. {} {} -> {}", call.name, headline(&arguments, 120), gist(&call.name, text)));
        }
    }
    if lines.len() > ACTIONS_KEPT {
        let cut = lines.len() - ACTIONS_KEPT;
        lines.splice(10..10 + cut, [format!("[{cut} more]")]);
    }
    lines.join("\n")
}

/// A run's output starts with anything, and ends with its result in brackets.
fn gist(tool: &str, answer: &str) -> String {
    let result = match tool {
        "run_tests" => answer.lines().rfind(|line| line.starts_with('[')).filter(|line| !line.starts_with("[All ")),
        "run_command" => answer.lines().rfind(|line| COMMAND_ENDINGS.iter().any(|ending| line.starts_with(ending))),
        _ => None,
    };
    match result {
        Some(result) if tool == "run_command" && !answer.starts_with(result) => {
            format!("{result} {}", headline(answer, 100))
        }
        _ => headline(result.unwrap_or(answer), 100),
    }
}

pub(crate) fn last_failure(state: &State) -> Option<String> {
    let of_the_proof = state.candidate.report.as_ref().and_then(|report| report.failure.as_deref());
    let of_the_model = state.conversation.messages.iter().rev().find_map(|message| match message {
        Message::Tool { name, text, .. } if name == "run_tests" => Some(text.as_str()),
        _ => None,
    });
    of_the_proof.or(of_the_model).map(Into::into)
}
