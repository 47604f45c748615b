//! What the harness says to the model. The words are in the Markdown files beside this one.

pub(crate) const SYSTEM: &str = include_str!("system.md");
pub(crate) const HOUSE_RULES: &str = include_str!("house_rules.md");
pub(crate) const FOLDER_RULES: &str = include_str!("folder_rules.md");
pub(crate) const SKILLS: &str = include_str!("skills.md");
pub(crate) const TASK: &str = include_str!("task.md");
pub(crate) const RETRIEVED: &str = include_str!("retrieved.md");
pub(crate) const PLAN_ONLY: &str = include_str!("plan_only.md");
pub(crate) const BAD_CALL: &str = include_str!("bad_call.md");
pub(crate) const BLANK: &str = include_str!("blank.md");
pub(crate) const CARRY_OUT_PLAN: &str = include_str!("carry_out_plan.md");
pub(crate) const CHECKS_FAILED: &str = include_str!("checks_failed.md");
pub(crate) const HOLES: &str = include_str!("holes.md");
pub(crate) const NO_EVIDENCE: &str = include_str!("no_evidence.md");
pub(crate) const CROSS_CHECK: &str = include_str!("cross_check.md");
pub(crate) const DISPUTED: &str = include_str!("disputed.md");
pub(crate) const TESTS_FIRST: &str = include_str!("tests_first.md");
pub(crate) const TESTS_MUST_FAIL: &str = include_str!("tests_must_fail.md");
pub(crate) const TESTS_FROZEN: &str = include_str!("tests_frozen.md");
pub(crate) const BASELINE: &str = include_str!("baseline.md");
pub(crate) const MAKE_IT_PASS: &str = include_str!("make_it_pass.md");
pub(crate) const CUT_OFF: &str = include_str!("cut_off.md");
pub(crate) const REPEATED: &str = include_str!("repeated.md");
pub(crate) const SUMMARISE: &str = include_str!("summarise.md");
pub(crate) const COMPACTED: &str = include_str!("compacted.md");
pub(crate) const LONG_TASK: &str = include_str!("long_task.md");
pub(crate) const EARLIER_ATTEMPT: &str = include_str!("earlier_attempt.md");
pub(crate) const FOLLOW_UP: &str = include_str!("follow_up.md");
pub(crate) const REVIEW: &str = include_str!("review.md");
pub(crate) const REPAIR: &str = include_str!("repair.md");
pub(crate) const SUBJECTS: &str = include_str!("subjects.md");
pub(crate) const CONTRIBUTING: &str = include_str!("contributing.md");
pub(crate) const DESCRIBE_PULL: &str = include_str!("describe_pull.md");
pub(crate) const DESCRIBE_AGAIN: &str = include_str!("describe_again.md");
pub(crate) const TEMPLATE: &str = include_str!("template.md");
pub(crate) const WRITE_REPLY: &str = include_str!("write_reply.md");
pub(crate) const ANSWERS: &str = include_str!("answers.md");
pub(crate) const CONFLICTS: &str = include_str!("conflicts.md");
pub(crate) const FAILS_MERGED: &str = include_str!("fails_merged.md");
pub(crate) const MERGED: &str = include_str!("merged.md");
pub(crate) const MESSAGE_REFUSED: &str = include_str!("message_refused.md");
pub(crate) const MESSAGE_STANDS: &str = include_str!("message_stands.md");
pub(crate) const EVOLVE: &str = include_str!("evolve.md");
pub(crate) const LESSONS: &str = include_str!("lessons.md");
pub(crate) const DELEGATE: &str = include_str!("delegate.md");
pub(crate) const ANSWER_NOW: &str = include_str!("answer_now.md");
pub(crate) const CHAT: &str = include_str!("chat.md");
pub(crate) const JOINED: &str = include_str!("joined.md");
pub(crate) const REVISE_PLAN: &str = include_str!("revise_plan.md");
pub(crate) const MAY_CHANGE: &str = include_str!("may_change.md");
pub(crate) const ONE_MORE_COMMIT: &str = include_str!("one_more_commit.md");
pub(crate) const TAKE_OVER: &str = include_str!("take_over.md");
pub(crate) const WISH: &str = include_str!("wish.md");
pub(crate) const USER_RAN: &str = include_str!("user_ran.md");
pub(crate) const HAND_EDITED: &str = include_str!("hand_edited.md");
pub(crate) const UNDONE: &str = include_str!("undone.md");
pub(crate) const WORKER: &str = include_str!("worker.md");
pub(crate) const WORKER_RULES: &str = include_str!("worker_rules.md");
pub(crate) const WORKER_PLAN: &str = include_str!("worker_plan.md");
pub(crate) const WORKER_AGAIN: &str = include_str!("worker_again.md");
pub(crate) const WORKER_CUT_SHORT: &str = include_str!("worker_cut_short.md");
pub(crate) const WORKER_REFUSED: &str = include_str!("worker_refused.md");
pub(crate) const WORKER_PATCH: &str = include_str!("worker_patch.md");
pub(crate) const DIAGNOSE: &str = include_str!("diagnose.md");

/// `template` with each `{name}` replaced. Values are not searched for further names.
pub(crate) fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut pieces = template.trim_end().split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece
            .split_once('}')
            .and_then(|(name, rest)| values.iter().find(|(known, _)| *known == name).map(|(_, value)| [*value, rest]));
        text.extend(known.unwrap_or(["{", piece]));
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_is_never_read_as_a_template() {
        assert_eq!(super::fill("{a} {b} {c}\n", &[("a", "{b}"), ("b", "2")]), "{b} 2 {c}");
    }
}
