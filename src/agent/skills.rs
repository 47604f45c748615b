//! How the model gets skills: their descriptions from the start, and the files of one once it names them.

use super::Agent;
use super::context::fair_share;
use crate::prompts::{self, fill};
use crate::skills::Skills;
use crate::types::text::{list, pattern, shorten};
use crate::types::{Error, ErrorKind, Event, Result, ToolCall};

/// For all the names and descriptions together.
const LIST_BYTES: usize = 3000;
const MOST_SKILLS: usize = 50;
const DESCRIPTION_CHARACTERS: usize = 1024;

impl Agent<'_, '_> {
    fn skills(&self) -> Skills<'_> {
        let base_tree = &self.journal.state().start.base_tree;
        Skills { store: &self.copy.store, base_tree, own: self.settings.home.skills() }
    }

    /// A paragraph for the system prompt.
    pub(super) fn skills_in_words(&self) -> Result<Option<String>> {
        let skills = self.skills();
        let mut described = Vec::new();
        for skill in skills.all()? {
            match skills.description(&skill) {
                Ok(description) => described.extend(description.map(|text| (skill.name, text))),
                Err(error) => self.go_on_without_skill(error)?,
            }
        }
        if let Some(rest @ [_, ..]) = described.get(MOST_SKILLS..) {
            let names = list(&rest.iter().map(|(name, _)| name).collect::<Vec<_>>(), 5);
            self.observer.see(Event::Warning(&format!("Only {MOST_SKILLS} skills are offered, and not {names}.")));
        }
        described.truncate(MOST_SKILLS);
        let names: usize = described.iter().map(|(name, _)| name.len() + "- : \n".len()).sum();
        let room = LIST_BYTES.saturating_sub(names).max(LIST_BYTES / 3);
        let share = fair_share(described.iter().map(|(_, text)| text.len()).collect(), room);
        let line =
            |(name, text): &(String, String)| format!("- {name}: {}", shorten(text, share.min(DESCRIPTION_CHARACTERS)));
        let lines: Vec<_> = described.iter().map(line).collect();
        Ok(if lines.is_empty() { None } else { Some(fill(prompts::SKILLS, &[("skills", &lines.join("\n"))])) })
    }

    /// Copies into the scratch folder each skill that `call` names there.
    pub(super) fn provide_named_skills(&self, call: &ToolCall) -> Result<()> {
        let argument = |name: &str| call.arguments.get(name).and_then(|text| text.as_str());
        let Some(words) = argument("path").or(argument("command")).filter(|words| words.contains("/skills")) else {
            return Ok(());
        };
        let names_all = pattern!(r#"TMPDIR\}?"?/skills/?($|[\s"';*])"#).is_match(words);
        let skills = self.skills();
        for skill in skills.all()? {
            let folder = format!("skills/{}", skill.name);
            let is_wanted =
                (names_all || words.contains(&folder)) && !self.copy.checkout.scratch.join(&folder).exists();
            if !is_wanted || !skills.description(&skill).is_ok_and(|offered| offered.is_some()) {
                continue;
            }
            let files = skills.files(&skill).or_else(|error| self.go_on_without_skill(error).map(|()| Vec::new()))?;
            for (path, bytes) in files.iter().filter(|(path, _)| !self.copy.secret_files.withholds(path)) {
                self.copy.write_scratch(&format!("{folder}/{path}"), bytes);
            }
        }
        Ok(())
    }

    fn go_on_without_skill(&self, error: Error) -> Result<()> {
        if error.kind() == ErrorKind::Interrupted {
            return Err(error);
        }
        self.observer.see(Event::Warning(&format!("Going on without a skill: {error}")));
        Ok(())
    }
}
