//! `/test`, `/commit` and `/pr`: the proof, when a person asks for it.

use super::turns::Chat;
use super::watched_files::entries_of;
use crate::agent::Ending;
use crate::journal::{Nudge, Record, State};
use crate::prompts::{self, fill};
use crate::proof::Proof;
use crate::task::moved_base::{self, Standing};
use crate::task::prove::{Verdict, cross_check, measure_unpinned, prove};
use crate::task::{held_tree, wording};
use crate::types::{Reason, Result};

impl Chat<'_> {
    /// The model finds a failure in its history at its next turn.
    pub fn prove(&mut self) -> Result<Proof, Ending> {
        self.interrupt()?;
        self.place.gate.read_only = false;
        self.hold_to_hand_edits()?;
        match prove(&mut self.place, self.author)? {
            Verdict::Proved(proof) => Ok(proof),
            Verdict::Refuted(report) => {
                let why = report.failure.unwrap_or_default();
                let text = fill(prompts::CHECKS_FAILED, &[("failure", &why)]);
                self.place.journal.record(Record::Nudged { why: Nudge::ChecksFailed, text })?;
                Err(Ending::Failed { reason: None, why })
            }
        }
    }

    pub fn prove_for_a_commit(&mut self, title: Option<String>, pr: bool) -> Result<Proof, Ending> {
        if self.place.journal.state().is_unchanged() {
            return Err(Ending::NoChange);
        }
        let proof = self.prove()?;
        let had_pr = self.place.journal.state().options.publishing.pr;
        self.place.journal.adjust(|options| {
            options.publishing.title = title;
            options.publishing.pr |= pr;
        })?;
        let settled = self.settle(proof);
        // Otherwise a later `/commit` would push.
        if settled.is_err() {
            self.place.journal.adjust(|options| options.publishing.pr = had_pr)?;
        }
        settled
    }

    /// The stages between the proof and the commit.
    fn settle(&mut self, proof: Proof) -> Result<Proof, Ending> {
        let (Standing::Settled(proof) | Standing::Merging(proof)) =
            moved_base::keep_up(&mut self.place, self.author, proof)?;
        if let Some(why) = wording::refusal(&mut self.place, &proof)? {
            let why = format!("{why}\n`/commit SUBJECT` or --title gives another subject.");
            return Err(Ending::Failed { reason: Some(Reason::Rejected), why });
        }
        let proof = cross_check(&mut self.place, self.author, proof)?;
        Ok(measure_unpinned(&mut self.place, proof)?)
    }

    /// The model may no more weaken a test that the user wrote than one of the base's.
    fn hold_to_hand_edits(&mut self) -> Result<()> {
        let State { start, candidate, conversation, .. } = self.place.journal.state();
        let store = &self.place.copy.store;
        let mut held = match conversation.tree_when(Nudge::TestsFrozen) {
            Some(frozen) => frozen.clone(),
            None => held_tree(start, store)?.unwrap_or_else(|| {
                if start.has_uncommitted_work() { &start.start_tree } else { &start.base_tree }.clone()
            }),
        };
        // Only what the user changed: the rest of such a file may be the model's.
        for edit in &candidate.hand_edits {
            let mut merged = Vec::new();
            for change in store.changes(&edit.tree_before, &edit.tree)? {
                merged.push(store.merge_file(&held, &change)?.change);
            }
            held = store.with_entries(&held, &entries_of(&merged))?;
        }
        self.place.prover.hold_to(&held);
        Ok(())
    }
}
