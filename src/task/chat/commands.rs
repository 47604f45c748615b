//! What each of a chat's commands does.

use super::applying::apply;
use super::partner::{Shown, Wish};
use super::turns::Chat;
use crate::agent::Ending;
use crate::config::Settings;
use crate::journal::Record;
use crate::model::{self, Model};
use crate::prompts::{self, fill};
use crate::proof::Proof;
use crate::task::prepare::anchor_replay_file;
use crate::task::{Session, outcome};
use crate::types::text::count;
use crate::types::{Cancel, Effort, Error, Observer, Options, Result};

impl Chat<'_> {
    /// Gives a proof once there is one to publish.
    pub fn grant(&mut self, wish: Wish) -> Result<Option<Proof>> {
        let state = self.place.journal.state();
        let note = match wish {
            Wish::Say { text, plan } => return self.say(&text, plan).map(|()| None),
            Wish::Run(line) => {
                self.interrupt()?;
                self.hand_edits.take_saved(&mut self.place)?;
                self.place.harness().run_for_the_user(&line)?
            }
            Wish::Diff => self.show_diff()?,
            Wish::Plan if state.conversation.plan.is_empty() => {
                "There is no plan yet. `/plan TEXT` makes one, and changes nothing.".into()
            }
            Wish::Plan => {
                self.partner.show(Shown::Plan(&state.conversation.plan));
                return Ok(None);
            }
            Wish::Cost => format!("{}, {}", count(state.spent.steps as usize, "step"), state.spent.usage),
            Wish::Undo => self.undo()?,
            Wish::Apply => apply(&mut self.place, &mut self.hand_edits.files)?,
            Wish::Take(paths) => {
                self.interrupt()?;
                self.hand_edits.take_named(&mut self.place, &paths)?
            }
            Wish::Compact => {
                self.interrupt()?;
                if self.agent()?.compact_now()? { "Compacted." } else { "There is nothing to compact." }.into()
            }
            Wish::Model(name) => self.change_model(name)?,
            Wish::Effort(effort) => self.change_effort(effort)?,
            Wish::Test => {
                self.interrupt()?;
                self.hand_edits.take_saved(&mut self.place)?;
                match self.prove() {
                    Ok(proof) => outcome::findings(proof.report()).join("\n"),
                    Err(ending) => in_words(ending)?,
                }
            }
            Wish::Commit { title, pr } => {
                self.interrupt()?;
                self.hand_edits.offer_saved(&mut self.place)?;
                match self.prove_for_a_commit(title, pr) {
                    Ok(proof) => return Ok(Some(proof)),
                    Err(ending) => format!("{}\nNothing was committed.", in_words(ending)?),
                }
            }
        };
        self.partner.show(Shown::Note(&note));
        Ok(None)
    }

    fn show_diff(&mut self) -> Result<String> {
        let state = self.place.journal.state();
        if state.is_unchanged() {
            return Ok("Nothing has been changed.".into());
        }
        let patch = self.place.copy.store.patch(&state.start.start_tree, &state.candidate.tree)?;
        self.partner.show(Shown::Diff(&String::from_utf8_lossy(&patch)));
        Ok(String::new())
    }

    fn undo(&mut self) -> Result<String> {
        let Some(tree) = self.place.journal.state().tree_before_last_change().cloned() else {
            return Ok("There is nothing to undo.".into());
        };
        self.interrupt()?;
        self.place.copy.return_to(&tree)?;
        let hand_edits = self.place.journal.state().candidate.hand_edits.clone();
        self.place.journal.record(Record::Undone { tree, text: fill(prompts::UNDONE, &[]) })?;
        let undone = &hand_edits[self.place.journal.state().candidate.hand_edits.len()..];
        let paths = undone.iter().flat_map(|edit| edit.paths.clone()).collect();
        self.hand_edits.leave_out(&self.place, paths, "Your own edits are out of the work again");
        Ok("The last turn's changes are undone.".into())
    }

    fn change_model(&mut self, mut name: Option<String>) -> Result<String> {
        anchor_replay_file(&mut name);
        if let Some(name) = name {
            let mut model = connect(&name, &self.place.project.settings, self.place.observer, self.place.cancel)?;
            model.set_effort(self.place.effort());
            self.place.journal.adjust(|options| options.models.model = Some(name))?;
            self.author.replace_model(model);
        }
        Ok(model_in_words(self.author.name().unwrap_or_default()))
    }

    fn change_effort(&mut self, effort: Option<Effort>) -> Result<String> {
        if effort.is_some() {
            self.place.journal.adjust(|options| options.models.effort = effort)?;
        }
        let effort = self.place.effort();
        self.agent()?.model.set_effort(effort.clone());
        Ok(effort_in_words(effort.as_ref()))
    }
}

/// What a command does before the first message. Gives the note to show.
pub(super) fn before_the_run(session: &Session, options: &mut Options, wish: Wish) -> Result<String> {
    let settings = session.settings_at(session.repo().ok().as_ref(), Some("HEAD"), options)?;
    match wish {
        Wish::Model(name) => {
            let spec = name.as_deref().or(settings.model.as_deref()).unwrap_or_default();
            let model = connect(spec, &settings, &*session.observer, &session.cancel)?;
            options.models.model = name.or(options.models.model.take());
            Ok(model_in_words(model.name()))
        }
        Wish::Effort(effort) => {
            options.models.effort = effort.or(options.models.effort.take());
            Ok(effort_in_words(options.models.effort.as_ref().or(settings.effort.as_ref())))
        }
        Wish::Take(paths) if paths.is_empty() => {
            options.include_dirty = true;
            Ok("The chat will start from your files as they are, new ones too, as with --include-dirty.".into())
        }
        _ => Ok("Nothing has happened yet. Say what you want.".into()),
    }
}

fn connect(name: &str, settings: &Settings, observer: &dyn Observer, cancel: &Cancel) -> Result<Box<dyn Model>> {
    if !name.is_empty() && !name.contains(':') {
        return Err(Error::usage(
            format!("`{name}` names no provider"),
            "write it as PROVIDER:NAME, as in `/model ollama:qwen3`",
        ));
    }
    model::connect(Some(name), settings, observer, cancel)
}

fn model_in_words(name: &str) -> String {
    format!("The model is {name}. `/model PROVIDER:NAME` changes it.")
}

fn effort_in_words(effort: Option<&Effort>) -> String {
    match effort {
        None => "The provider chooses the effort. `/effort LEVEL` sets it.".into(),
        Some(level) if level.is_known() => format!("The effort is {level}."),
        Some(level) => {
            format!("The effort is {level}, if the provider has such a level. Most have low, medium and high.")
        }
    }
}

/// Why there is no proof.
fn in_words(ending: Ending) -> Result<String> {
    match ending {
        Ending::Error(error) => Err(error),
        Ending::Failed { why, .. } => Ok(why),
        Ending::NoChange => Ok("Nothing has been changed.".into()),
        Ending::Planned | Ending::Waiting | Ending::Blocked => Ok("That was not approved.".into()),
    }
}
