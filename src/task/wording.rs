//! The stage in which the repository's hooks see the commit message.

use super::author::Author;
use super::workplace::Workplace;
use crate::agent::Ending;
use crate::journal::{Nudge, Record};
use crate::prompts::{self, fill};
use crate::proof::{Proof, Wording};
use crate::publish::{draft_message, existing_commit};
use crate::types::text::fenced;
use crate::types::{Reason, Result};

const MOST_REFUSALS: usize = 3;

/// Says whether the message stands. If not, the author has been asked for another.
pub(super) fn settle_message(
    place: &mut Workplace<'_>,
    author: &mut dyn Author,
    proof: &Proof,
) -> Result<bool, Ending> {
    let Some(refusal) = refusal(place, proof)? else { return Ok(true) };
    let state = place.journal.state();
    let refusals = state.conversation.nudges.iter().filter(|nudged| nudged.why == Nudge::MessageRefused).count();
    // With --title the model can mend only the body.
    let most = if state.options.publishing.title.is_some() { 1 } else { MOST_REFUSALS };
    let may_ask = refusals < most && state.may_go_back() && state.restrictions.subject.is_none();
    if author.is_ready_made() || !may_ask {
        let advice =
            format!("The change is kept: `agent resume {} --title TEXT` gives it another subject.", state.start.run);
        let why = format!("The commit message was refused.\n{refusal}\n{advice}");
        return Err(Ending::Failed { reason: Some(Reason::Rejected), why });
    }
    place.harness().send_back(Nudge::MessageRefused, fill(prompts::MESSAGE_REFUSED, &[("refusal", &refusal)]))?;
    Ok(false)
}

/// Journals the message that the hooks take, or gives their refusal.
pub(super) fn refusal(place: &mut Workplace<'_>, proof: &Proof) -> Result<Option<String>> {
    let state = place.journal.state();
    let store = &place.project.store;
    let tree = &proof.report().tree;
    let Some(hooks) = &place.message_hooks else { return Ok(None) };
    if state.is_unchanged() || existing_commit(state, store, tree)?.is_some() {
        return Ok(None);
    }
    let draft = draft_message(state, store, place.project.settings.sign_off)?;
    match place.prover.word(hooks, tree, &draft)? {
        Wording::Taken(message) => place.journal.record(Record::Worded { message }).map(|()| None),
        Wording::Refused(why) => Ok(Some(format!("{}\n{why}", fenced("", &draft)))),
    }
}
