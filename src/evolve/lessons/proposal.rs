//! What a pull request with lessons proposes, and why. Its hidden line is stored, so fields may be added but never renamed.

use serde::{Deserialize, Serialize};
use url::Url;

use super::super::archive::Row;
use super::super::words::table;
use crate::github::markdown::inline;
use crate::github::{HiddenLine, MARK, Pull};
use crate::types::text::{count, headline, pattern};
use crate::types::{Context, Result, secrets};

const LINE: HiddenLine = HiddenLine { name: "lessons", version: 1, holds: "what taught its lessons" };
/// The branch of a pull request whose text has lost that line, or never had it.
const BRANCH: &str = "agent/record-lessons-agents-md";
const MOST_LINKS: usize = 6;
/// A longer text would be cut, and its hidden line with it.
const TEXT_BYTES: usize = 20_000;

/// One for each commit that the agent has added.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Proposal {
    pub rounds: Vec<Round>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Round {
    pub lessons: Vec<Lesson>,
    /// The lessons that it takes out.
    pub dropped: Vec<Dropped>,
    /// How the new lessons did in the paired test, or why there was none.
    pub measure: String,
    pub table: Vec<Row>,
    /// The ids of the records that the model has seen.
    pub considered: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lesson {
    /// Empty for all the lessons of a run that `agent resume` has published.
    pub text: String,
    pub sources: Vec<Source>,
    /// Whether the model did not name them.
    pub is_guessed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub id: String,
    /// As in "a review of #7".
    pub name: String,
    pub url: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Dropped {
    pub text: String,
    /// The file or command that it names and that is gone.
    pub names: Option<String>,
    /// Whether it went after a maintainer had commented on the lessons.
    #[serde(default)]
    pub was_asked_for: bool,
}

impl Proposal {
    /// `None` if the pull request is about something else.
    pub fn of(pull: &Pull) -> Result<Option<Self>> {
        let found = LINE.find(pull.body.as_deref().unwrap_or_default(), pull.number)?;
        Ok(if pull.head.name.starts_with(BRANCH) { Some(found.unwrap_or_default()) } else { found })
    }

    pub fn lessons(&self) -> impl Iterator<Item = &Lesson> {
        self.rounds.iter().flat_map(|round| &round.lessons)
    }

    pub fn dropped(&self) -> impl Iterator<Item = &Dropped> {
        self.rounds.iter().flat_map(|round| &round.dropped)
    }

    pub fn text(&self) -> Result<String> {
        let mut shown = secrets::redacted(self.clone()).context("redact the lessons")?;
        loop {
            let rounds: Vec<_> = shown.rounds.iter().map(|round| shown.in_words(round)).collect();
            let text = format!(
                "{MARK}start of lessons -->\n\n`agent evolve --lessons` proposes this. A lesson that you take out, or \
                 close without merging, is not proposed again.\n\n{}\n\n{}\n{MARK}end of lessons -->",
                rounds.join("\n\n").trim(),
                LINE.with(&shown)?,
            );
            if text.len() <= TEXT_BYTES || !shown.shorten() {
                return Ok(text);
            }
        }
    }

    /// Says whether there was anything to leave out. The oldest goes first.
    fn shorten(&mut self) -> bool {
        if let Some(round) = self.rounds.iter_mut().find(|round| !round.considered.is_empty()) {
            round.considered.truncate(round.considered.len() / 2);
            return true;
        }
        let lessons = self.rounds.iter_mut().flat_map(|round| &mut round.lessons);
        if let Some(lesson) = lessons.filter(|it| it.sources.len() > 2).max_by_key(|it| it.sources.len()) {
            lesson.sources.truncate(lesson.sources.len().div_ceil(2));
            return true;
        }
        let has_several = self.rounds.len() > 1;
        if has_several {
            self.rounds.remove(0);
        }
        has_several
    }

    /// `body`, with this in place of what it said of lessons. What people wrote around that stays.
    pub fn put_into(&self, body: &str) -> Result<String> {
        let text = self.text()?;
        Ok(match pattern(&format!("(?s){MARK}start of lessons -->.*{MARK}end of lessons -->")).find(body) {
            Some(old) => format!("{}{text}{}", &body[..old.start()], &body[old.end()..]),
            None => format!("{text}\n\n{body}"),
        })
    }

    fn in_words(&self, round: &Round) -> String {
        let stands = |lesson: &&Lesson| self.dropped().all(|dropped| dropped.text != lesson.text);
        let mut lines: Vec<_> = round.lessons.iter().filter(stands).map(Lesson::in_words).collect();
        let has_lessons = !lines.is_empty();
        for Dropped { text, names, .. } in &round.dropped {
            if let Some(name) = names {
                lines.push(format!("- Retired, since {} is not there: {}", inline(name), inline(&headline(text, 300))));
            } else if self.lessons().all(|lesson| lesson.text != *text) {
                lines.push(format!("- Merged or dropped: {}", inline(&headline(text, 300))));
            }
        }
        let figures = if round.table.is_empty() { String::new() } else { table("Without | With", &round.table) };
        let measure = if has_lessons { format!("\n\n{}\n\n{figures}", round.measure) } else { String::new() };
        (lines.join("\n") + &measure).trim_end().into()
    }
}

impl Lesson {
    fn in_words(&self) -> String {
        let mut links: Vec<_> = self.sources.iter().take(MOST_LINKS).map(Source::link).collect();
        if self.sources.len() > MOST_LINKS {
            links.push(count(self.sources.len() - MOST_LINKS, "other record"));
        }
        let text = if self.text.is_empty() { "The new lessons".into() } else { inline(&headline(&self.text, 300)) };
        format!("- {text}\n  - {} {}", if self.is_guessed { "Probably from" } else { "From" }, links.join(", "))
    }
}

impl Source {
    /// Both parts may have been read back from a text that people can edit.
    fn link(&self) -> String {
        let name: String = self.name.chars().filter(|c| c.is_ascii_alphanumeric() || " #-".contains(*c)).collect();
        let url = self.url.as_ref().and_then(|url| Url::parse(url).ok()).filter(|url| url.scheme().starts_with("http"));
        url.map_or(name.clone(), |url| format!("[{name}]({})", url.as_str().replace('(', "%28").replace(')', "%29")))
    }
}
