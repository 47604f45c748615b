//! A worker's side of the loop. Each start is one step, and remembers nothing of the one before.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Map;

use super::steps::check_limits;
use super::{Ending, Harness, briefing};
use crate::gate::Stop;
use crate::journal::{Nudge, Record};
use crate::prompts::{self, fill};
use crate::types::text::{fenced, pattern};
use crate::types::{Message, Reply, Result, ToolCall, TreeId};

/// What holds for every later start.
const STANDING: [Nudge; 4] = [Nudge::Rejected, Nudge::CarryOutPlan, Nudge::TestsFrozen, Nudge::BaseMoved];

pub(crate) enum Next {
    Start,
    Prove,
}

impl Harness<'_, '_> {
    /// The base's tests end first, since the worker could get at their checkout.
    pub fn brief_worker(&mut self) -> Result<()> {
        let baseline = self.baseline_news(Duration::MAX)?;
        let state = self.journal.state();
        if state.conversation.messages.is_empty() {
            self.journal.record(briefing::compose_for_worker(state, &self.copy.store, baseline.as_deref())?)?;
        }
        self.keep_tests_frozen()
    }

    /// Deals with what the last start left. What it repeated in its first `steps_before` steps is forgiven.
    pub fn next_for_worker(&mut self, steps_before: u32) -> Result<Next, Ending> {
        self.copy.load()?;
        loop {
            self.cancel.check()?;
            let state = self.journal.state();
            let Some(Message::Assistant(reply)) = state.conversation.messages.last() else {
                self.require_disk_space()?;
                return check_limits(state, steps_before).map(|()| Next::Start);
            };
            if let Some(tree) = state.candidate.left.clone() {
                self.admit_what_was_left(&tree)?;
            } else if let Some(question) = reply.calls.first().cloned() {
                if let Some(refusal) = self.ask_user(&question)? {
                    self.send_back(Nudge::Refused, refusal.into_words()?)?;
                }
            } else if self.is_done()? {
                return Ok(Next::Prove);
            }
        }
    }

    fn admit_what_was_left(&mut self, tree: &TreeId) -> Result<(), Ending> {
        let admitted = if tree == self.copy.tree() { Ok(()) } else { self.gate.admit_tree(self.copy, tree).map(drop) };
        let rejected = matches!(admitted, Err(Stop::Rejected(_)));
        let Some(why) = self.record_admission(admitted)? else { return Ok(()) };
        Ok(self.undo_start(tree, &why, rejected)?)
    }

    pub fn undo_start(&mut self, tree: &TreeId, why: &str, rejected: bool) -> Result<()> {
        let nudge = if rejected { Nudge::Rejected } else { Nudge::Refused };
        // In this order, a crash between the two cannot have the undone start pass for a finished one.
        self.send_back(nudge, fill(prompts::WORKER_REFUSED, &[("why", why.trim())]))?;
        self.journal.record(Record::WorkerUndone { tree: tree.clone(), rejected })
    }

    /// The task, and why it is started again. The files that this names are put in the scratch folder.
    pub fn prompt_for_worker(&mut self, project_env: &str) -> Result<String> {
        self.store_attachments()?;
        self.copy.write_scratch("project-env.sh", project_env.as_bytes());
        let state = self.journal.state();
        let messages = &state.conversation.messages;
        let mut paragraphs = vec![state.conversation.system.clone()];
        let last_reply = messages.iter().rposition(|message| matches!(message, Message::Assistant(_)));
        let nudge_at = |index| state.conversation.nudges.iter().find(|it| it.index == index).map(|it| it.why);
        for (index, message) in messages.iter().enumerate() {
            // What is no nudge, a person has said.
            let stands = nudge_at(index).is_none_or(|why| STANDING.contains(&why));
            let is_the_plan = nudge_at(index + 1) == Some(Nudge::CarryOutPlan);
            let is_latest = last_reply.is_none_or(|last| index >= last);
            match message {
                Message::User { text, .. } if index == 0 || is_latest || stands => paragraphs.push(text.clone()),
                Message::Assistant(reply) if is_latest || is_the_plan || !reply.calls.is_empty() => {
                    paragraphs.push(fill(prompts::WORKER_AGAIN, &[("reply", &fenced("", &reply.text))]));
                }
                // An answer to a question holds for good.
                Message::Tool { text, .. } => paragraphs.push(text.clone()),
                _ => {}
            }
        }
        // Its first paragraphs still ask for what is over.
        for (why, prompt) in [
            (Nudge::CarryOutPlan, prompts::WORKER_PLAN),
            (Nudge::CarryOutPlan, prompts::REVISE_PLAN),
            (Nudge::TestsFrozen, prompts::TESTS_FIRST),
        ] {
            if state.conversation.tree_when(why).is_some() {
                paragraphs.iter_mut().for_each(|text| *text = text.replace(prompt.trim(), ""));
            }
        }
        for (index, picture) in state.start.pictures().iter().enumerate() {
            let name = format!("picture-{}.{}", index + 1, picture.media_type.trim_start_matches("image/"));
            let path = self.copy.write_scratch(&name, &BASE64_STANDARD.decode(&picture.base64).unwrap_or_default());
            paragraphs.extend(path.map(|path| format!("Look at this picture, which belongs to the task: {path}")));
        }
        if let Some(undone) = &state.candidate.undone {
            let patch = self.copy.store.patch(&state.candidate.tree, undone)?;
            paragraphs
                .extend(self.copy.write_scratch("undone.patch", &patch).map(|_| fill(prompts::WORKER_PATCH, &[])));
        }
        paragraphs.extend(state.candidate.left.as_ref().map(|_| fill(prompts::WORKER_CUT_SHORT, &[])));
        // The worker has the user's own TMPDIR.
        let ours = pattern!(r"\$TMPDIR/((project-env|undone|output|attachment|picture)[-.])");
        let scratch = self.copy.checkout.scratch.display();
        let prompt = paragraphs.join("\n\n") + "\n";
        Ok(ours.replace_all(&prompt, |found: &regex::Captures<'_>| format!("{scratch}/{}", &found[1])).into_owned())
    }

    /// A question in `text` becomes a call of `ask_user`, and is dealt with as a model's is.
    pub fn record_worker_reply(&mut self, name: &str, text: String) -> Result<()> {
        // Beside a commit message, the tag in the middle of a line is only talked of.
        let start = if text.contains("<commit>") { r"^[ \t]*" } else { "" };
        let tags = pattern(&format!("(?ms){start}<question>(.*?)</question>"));
        let mut asked = tags.captures_iter(&text).map(|found| found[1].trim().to_owned());
        // Some print their prompt, which has "between <question> and </question>".
        let call = asked.find(|question| !["", "and"].contains(&question.as_str())).map(|question| ToolCall {
            id: format!("question{}", self.journal.state().spent.steps),
            name: "ask_user".into(),
            arguments: Map::from_iter([("question".into(), question.into())]),
            malformed: None,
        });
        self.journal.record(Record::Reply(Reply {
            text,
            calls: Vec::from_iter(call),
            model: name.into(),
            ..Reply::default()
        }))
    }
}
