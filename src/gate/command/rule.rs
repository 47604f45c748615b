//! One rule of `[commands]`: the words that a command starts with.

use regex::Regex;

use crate::types::{Error, Result};

pub(super) struct Rule {
    pub text: String,
    words: Vec<String>,
    /// Over words that each end with NUL, which no command holds.
    pattern: Regex,
}

impl Rule {
    pub fn parse(list: &str, text: &str) -> Result<Self> {
        let malformed = |why: &str| {
            Error::usage(
                format!("the rule {text:?} under `commands.{list}` {why}"),
                "give the first words of one command, such as \"git push\" or \"npm run *\"",
            )
        };
        let words = shlex::split(text).ok_or_else(|| malformed("has an open quote"))?;
        if words.first().is_none_or(String::is_empty) {
            return Err(malformed("is empty"));
        }
        if text.contains(['|', '&', ';', '<', '>', '(', ')', '`', '\n']) {
            return Err(malformed("holds a shell operator, but each part of a command is judged alone"));
        }
        let source = words.iter().map(|word| match word.as_str() {
            "*" => r"(?:[^\x00]*\x00)*".into(),
            _ => word.split('*').map(regex::escape).collect::<Vec<_>>().join(r"[^\x00]*") + r"\x00",
        });
        let pattern =
            Regex::new(&format!(r"\A{}", source.collect::<String>())).map_err(|_| malformed("is too long"))?;
        Ok(Self { text: text.into(), words, pattern })
    }

    pub fn matches(&self, words: &[&str]) -> bool {
        self.pattern.is_match(&(words.join("\0") + "\0"))
    }

    /// Whether the rule has this very word, and not just a wildcard that covers it.
    pub fn spells(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }
}
