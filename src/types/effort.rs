//! How hard a model thinks.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::text::closest;

/// From the least up. A provider may have others, which count as more than these.
const LEVELS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const LOW: usize = 2;
const HIGH: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Effort(String);

impl Effort {
    pub fn high() -> Self {
        Self(LEVELS[HIGH].into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_known(&self) -> bool {
        self.rank() < LEVELS.len()
    }

    pub fn is_high_or_more(&self) -> bool {
        self.rank() >= HIGH
    }

    pub fn is_above_high(&self) -> bool {
        self.rank() > HIGH
    }

    pub fn at_most_low(&self) -> Self {
        self.for_attempt(1, 2)
    }

    /// The first of several attempts thinks little, and the last this much.
    pub fn for_attempt(&self, attempt: u32, attempts: u32) -> Self {
        if attempt >= attempts || self.rank() <= LOW {
            return self.clone();
        }
        let rise = (self.rank() - LOW) * attempt.saturating_sub(1) as usize / (attempts - 1) as usize;
        // Few models have every level above `high`.
        Self(LEVELS[(LOW + rise).min(HIGH)].into())
    }

    fn rank(&self) -> usize {
        LEVELS.iter().position(|level| *level == self.0).unwrap_or(LEVELS.len())
    }
}

impl FromStr for Effort {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let level = text.trim().to_lowercase();
        if level.is_empty() || level.len() > 32 || !level.chars().all(|c| c.is_ascii_lowercase() || c == '_') {
            return Err("an effort is one word, such as low, medium or high".into());
        }
        match closest(&level, LEVELS) {
            Some(meant) if meant != level => {
                Err(format!("no provider has the effort `{level}`; did you mean {meant}?"))
            }
            _ => Ok(Self(level)),
        }
    }
}

impl TryFrom<String> for Effort {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl Display for Effort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
