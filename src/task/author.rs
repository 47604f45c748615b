//! Who does the work. Whoever it is, the change meets the same gate and the same proof.

use super::workplace::Workplace;
use crate::agent::Ending;
use crate::model::Model;
use crate::types::{Report, Result};

pub(crate) trait Author {
    /// `None` for a ready-made change.
    fn name(&self) -> Option<&str> {
        None
    }

    /// Comes first in each workplace, and so in each attempt.
    fn begin(&mut self, place: &mut Workplace<'_>) -> Result<()>;

    /// Goes on until the accepted tree is ready to be proved.
    fn work(&mut self, place: &mut Workplace<'_>) -> Result<(), Ending>;

    /// Hears what the proof found, and says whether it will work on.
    fn goes_back(&mut self, place: &mut Workplace<'_>, report: &Report) -> Result<bool> {
        if self.is_ready_made() { Ok(false) } else { place.harness().goes_back(report) }
    }

    /// Those of the new files at `paths` that it may have left without meaning to.
    fn unintended(&self, place: &Workplace<'_>, paths: &[String]) -> Vec<String>;

    /// The model that writes a cross-check, and can be asked what went wrong.
    fn model(&mut self) -> Option<&mut dyn Model>;

    /// For `/model`. Only a model takes a chat's turns.
    fn replace_model(&mut self, _: Box<dyn Model>) {}

    /// A ready-made change is committed as it was given, or not at all: it is not sent back, and gains no lockfile.
    fn is_ready_made(&self) -> bool {
        self.name().is_none()
    }
}
