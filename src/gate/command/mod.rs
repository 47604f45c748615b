//! The command policy: every part of a command line is judged, and the strictest part decides.
//!
//! It reads words and runs nothing, so it stops mistakes. A program that hides what it does is left to the sandbox.

mod dangers;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
mod reading;
mod rule;
#[cfg(test)]
mod tests;

use crate::config::Rules;
use crate::shell::{Command, Inner, Script};
use crate::types::Result;
use crate::types::secret_files::SecretFiles;
use crate::types::text::{shell_word, shorten};
use rule::Rule;

/// How many wrappers and shells may lie around a command.
const DEEPEST: usize = 16;
/// How many bytes of words are looked at, counting a word again in each command around it.
const MOST_BYTES: usize = 2_000_000;

/// From the mildest to the strictest.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Permission {
    Allow,
    Ask,
    /// With the reason, worded for the model.
    Deny(String),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Judgement {
    pub permission: Permission,
    pub only_reads: bool,
}

pub(crate) struct Policy {
    allow: Vec<Rule>,
    ask: Vec<Rule>,
    deny: Vec<Rule>,
    secret_files: SecretFiles,
}

impl Policy {
    pub fn new(rules: &Rules) -> Result<Self> {
        let parse = |list, texts: &[String]| texts.iter().map(|text| Rule::parse(list, text)).collect::<Result<_>>();
        Ok(Self {
            allow: parse("allow", &rules.commands.allow)?,
            ask: parse("ask", &rules.commands.ask)?,
            deny: parse("deny", &rules.commands.deny)?,
            secret_files: SecretFiles::allowing(&rules.allowed_secret_files)?,
        })
    }

    pub fn judge(&self, line: &str) -> Judgement {
        let so_far = Judgement { permission: Permission::Allow, only_reads: true };
        let mut review = LineReview { policy: self, so_far, bytes_left: MOST_BYTES };
        let permission = match review.line(line, 0) {
            Ok(()) => return review.so_far,
            Err(why) => Permission::Deny(format!("The command policy denies {why} No part of the command was run.")),
        };
        Judgement { permission, only_reads: false }
    }

    /// Why a part may not run. `bare` is its words without the program's folder and git's global options.
    fn objection(&self, written: &[&str], bare: &[&str]) -> Option<String> {
        let matches = |rule: &&Rule| rule.matches(written) || rule.matches(bare);
        let why = if let Some(rule) = self.deny.iter().find(matches) {
            format!(
                "it matches \"{}\" under `commands.deny`. Only the user can allow it, by taking that rule out of \
                 agent.toml or config.toml.",
                rule.text
            )
        } else {
            // A broad rule such as "git *" was not written with pushing in mind.
            let is_lifted = |word: &str| self.allow.iter().filter(matches).any(|rule| rule.spells(word));
            if let Some(danger) = dangers::of(bare).into_iter().find(|danger| !is_lifted(bare[danger.at])) {
                let rule: Vec<_> = bare[..=danger.at].iter().map(|word| shell_word(word)).collect();
                format!(
                    "{}. Only the user can allow it, with {:?} under `commands.allow` in config.toml.",
                    danger.why,
                    shorten(&rule.join(" "), 200)
                )
            } else {
                dangers::files_read(bare)
                    .into_iter()
                    .filter(|file| !is_lifted(file))
                    .find_map(|file| self.secret(file))?
            }
        };
        Some(format!("`{}`: {why}", shorten(&written.join(" "), 200)))
    }

    fn secret(&self, file: &str) -> Option<String> {
        self.secret_files.withholds(file.trim_start_matches("./")).then(|| {
            format!(
                "it reads {}, which may hold secrets. Only the user can allow it, under `secrets.allow_files` in \
                 config.toml.",
                shorten(file, 200)
            )
        })
    }
}

/// The judging of one line. An error is a denial, which nothing later can outweigh.
struct LineReview<'a> {
    policy: &'a Policy,
    so_far: Judgement,
    bytes_left: usize,
}

impl LineReview<'_> {
    fn line(&mut self, line: &str, depth: usize) -> Result<(), String> {
        self.spend(line.len(), depth)?;
        let script = Script::parse_within(line, self.bytes_left).ok_or_else(too_involved)?;
        if !script.is_plain {
            self.so_far = Judgement { permission: Permission::Ask, only_reads: false };
        }
        if let Some(why) = script.files_read.iter().find_map(|file| self.policy.secret(&file.text)) {
            return Err(format!("a `<` redirection: {why}"));
        }
        script.commands.iter().try_for_each(|part| self.part(part, depth, false))
    }

    /// A part `is_covered` when an allow rule names it together with its wrapper, as "python3 -m pytest" does.
    fn part(&mut self, part: &Command, depth: usize, is_covered: bool) -> Result<(), String> {
        self.spend(part.words.iter().map(|word| word.text.len() + 1).sum(), depth)?;
        let written = part.texts();
        let bare = reading::bare(&written);
        if let Some(why) = self.policy.objection(&written, &bare) {
            return Err(why);
        }
        let inner = part.inner();
        let adds_nothing = written == bare && reading::only_starts(part, &inner);
        let is_harmless = !part.expands && (adds_nothing || reading::only_reads(&written));
        let allowing = || self.policy.allow.iter().filter(|rule| rule.matches(&written));
        let is_allowed = !part.expands && !part.has_glob() && (is_covered || allowing().next().is_some());
        let is_asked = self.policy.ask.iter().any(|rule| rule.matches(&written) || rule.matches(&bare));
        self.so_far.only_reads &= is_harmless;
        if is_asked || !(is_harmless || is_allowed) {
            self.so_far.permission = Permission::Ask;
        }
        inner.iter().try_for_each(|inner| match inner {
            Inner::Line(line) => self.line(line, depth + 1),
            Inner::Command(inner) => {
                let is_named = |program: &&str| allowing().any(|rule| rule.spells(program));
                self.part(inner, depth + 1, inner.texts().first().is_some_and(is_named))
            }
        })
    }

    fn spend(&mut self, bytes: usize, depth: usize) -> Result<(), String> {
        if bytes > self.bytes_left || depth > DEEPEST {
            return Err(too_involved());
        }
        self.bytes_left -= bytes;
        Ok(())
    }
}

fn too_involved() -> String {
    "a command that is nested too deeply to judge. Split it into simpler ones.".into()
}
