//! A repository's instructions for agents: those at its top from the start, and a folder's once work reaches it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Agent;
use crate::git::{Guide, Store};
use crate::journal::{Nudge, State};
use crate::prompts::{self, fill};
use crate::shell::Script;
use crate::types::text::clip;
use crate::types::{ErrorKind, Event, Message, Result, ToolCall};

const MOST_BYTES: usize = 32_000;
const SHARE_OF_WINDOW: usize = 6;
/// A command that changes a whole tree is no reason to read the rules of every folder in it.
const MOST_FOLDERS: usize = 50;

/// A paragraph for the system prompt.
pub(super) fn at_the_top(state: &State, store: &Store, context_budget: usize) -> Result<Option<String>> {
    let guide = store.instructions(&state.start.start_tree, Path::new(""))?;
    Ok(guide.map(|guide| in_words(prompts::HOUSE_RULES, &guide, context_budget / SHARE_OF_WINDOW)))
}

impl Agent<'_, '_> {
    /// Shows those of the folders that the last step reached, unless the context has them.
    pub(super) fn show_folder_rules(&mut self) -> Result<()> {
        let state = self.journal.state();
        let context = state.conversation.context();
        let mut room = self.context_budget() / SHARE_OF_WINDOW;
        let mut paragraphs = Vec::new();
        for folder in self.folders_reached()?.iter().take(MOST_FOLDERS) {
            let guide = match self.copy.store.instructions(&state.start.start_tree, folder) {
                Ok(Some(guide)) if !guide.path.starts_with(".claude/") => guide,
                Ok(_) => continue,
                // It is too large, which is no reason to end a run that is under way.
                Err(error) if error.kind() == ErrorKind::Usage => {
                    self.observer.see(Event::Warning(&error.to_string()));
                    continue;
                }
                Err(error) => return Err(error),
            };
            let heading = fill(prompts::FOLDER_RULES, &[("path", &guide.path), ("rules", "")]);
            let is_shown =
                context.iter().any(|said| matches!(said, Message::User { text, .. } if text.contains(&heading)));
            if !is_shown && room > heading.len() {
                let paragraph = in_words(prompts::FOLDER_RULES, &guide, room);
                room = room.saturating_sub(paragraph.len());
                paragraphs.push(paragraph);
            }
        }
        if paragraphs.is_empty() { Ok(()) } else { self.send_back(Nudge::FolderRules, paragraphs.join("\n\n")) }
    }

    /// The outer ones first, without the top.
    fn folders_reached(&self) -> Result<BTreeSet<PathBuf>> {
        let State { conversation, candidate, .. } = self.journal.state();
        let mut messages = conversation.messages.iter().rev().skip_while(|said| matches!(said, Message::Tool { .. }));
        let Some(Message::Assistant(reply)) = messages.next() else { return Ok(BTreeSet::new()) };
        let named = reply.calls.iter().flat_map(paths_in).filter_map(|path| self.copy.locate(&path).ok());
        let mut paths: Vec<_> = named.filter(|it| !it.is_scratch && it.file.exists()).map(|it| it.name).collect();
        if conversation.tree_at_reply != candidate.tree {
            let changes = self.copy.store.changes(&conversation.tree_at_reply, &candidate.tree)?;
            paths.extend(changes.into_iter().map(|change| change.path));
        }
        let root = &self.copy.checkout.worktree.dir;
        let is_withheld = |folder: &Path| self.copy.checkout.rules.withheld.iter().any(|name| folder.starts_with(name));
        let folders: BTreeSet<_> = paths.iter().flat_map(|path| Path::new(path).ancestors()).collect();
        let is_wanted = |folder: &&Path| *folder != Path::new("") && root.join(folder).is_dir() && !is_withheld(folder);
        Ok(folders.into_iter().filter(is_wanted).map(Into::into).collect())
    }
}

fn paths_in(call: &ToolCall) -> Vec<String> {
    let argument = |name: &str| call.arguments.get(name)?.as_str();
    let words = argument("command").map(|line| Script::parse(line).words).unwrap_or_default();
    argument("path").map(Into::into).into_iter().chain(words.into_iter().map(|word| word.text)).collect()
}

fn in_words(prompt: &str, Guide { path, text }: &Guide, room: usize) -> String {
    fill(prompt, &[("path", path), ("rules", &clip(text.trim(), MOST_BYTES.min(room)))])
}
