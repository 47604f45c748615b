//! Groups reflections by what went wrong, from the model's own diagnosis. It costs no request.

use std::cmp::Reverse;

use super::archive::{Attempt, Proposer, Verdict};
use crate::reflection::Reflection;
use crate::types::likeness::are_alike;
use crate::types::text::headline;

pub(super) struct Cause {
    pub words: String,
    /// The newest first.
    pub reflections: Vec<Reflection>,
}

#[derive(PartialEq)]
enum Fault {
    Agent,
    /// A better prompt or tool may still help.
    ModelOrUnknown,
    Elsewhere,
}

/// The commonest cause that may be the agent's fault and has not been tried. One whose proposer did not finish
/// waits its turn. A diff that was posted is tried on its own.
pub(super) fn choose(reflections: Vec<Reflection>, archive: &[Attempt]) -> Option<(Cause, Option<String>)> {
    let is_answered = |reflection: &Reflection| archive.iter().any(|attempt| attempt.answers(&reflection.id));
    if let Some(posted) = reflections.iter().find(|reflection| reflection.diff.is_some() && !is_answered(reflection)) {
        return Some((Cause { words: cause_of(posted), reflections: vec![posted.clone()] }, posted.diff.clone()));
    }
    let mut causes: Vec<Cause> = Vec::new();
    for reflection in reflections.into_iter().filter(|reflection| !is_passed_over(reflection, archive)) {
        let words = cause_of(&reflection);
        match causes.iter_mut().find(|cause| are_alike(&cause.words, &words)) {
            Some(cause) => cause.reflections.push(reflection),
            None => causes.push(Cause { words, reflections: vec![reflection] }),
        }
    }
    let weight = |cause: &Cause| {
        let unfinished = archive.iter().filter(|one| one.verdict == Verdict::Unfinished && is_for(one, cause)).count();
        let blamed = cause.reflections.iter().filter(|one| fault_in(one) == Fault::Agent).count();
        (Reverse(unfinished), blamed, cause.reflections.len())
    };
    causes.into_iter().rev().max_by_key(weight).map(|cause| (cause, None))
}

fn is_for(attempt: &Attempt, cause: &Cause) -> bool {
    cause.reflections.iter().any(|one| attempt.reflections.contains(&one.id))
}

/// Whether its cause has been tried, or is not the agent's to mend.
pub(crate) fn is_passed_over(reflection: &Reflection, archive: &[Attempt]) -> bool {
    let words = cause_of(reflection);
    // A posted diff that was rejected says nothing against its reflection.
    let mut tried = archive.iter().filter(|one| match one.verdict {
        Verdict::Unfinished => false,
        Verdict::Rejected => one.proposer != Proposer::Poster,
        _ => true,
    });
    let is_of_a_cycle = archive.iter().any(|one| one.run.as_deref() == Some(&*reflection.about.run));
    is_of_a_cycle
        || fault_in(reflection) == Fault::Elsewhere
        || tried.any(|one| one.reflections.contains(&reflection.id) || are_alike(&one.cause, &words))
}

fn diagnosis(reflection: &Reflection) -> &str {
    Some(reflection.section("The model's diagnosis")).filter(|text| !text.is_empty()).unwrap_or(reflection.story())
}

/// What follows `Name:` in the diagnosis.
fn stated<'a>(reflection: &'a Reflection, name: &str) -> Option<&'a str> {
    let plain = |text: &'a str| text.trim_matches(['*', '-', '`', ' ', '.']);
    let mut fields = diagnosis(reflection).lines().filter_map(|line| line.split_once(':'));
    let (_, value) = fields.rfind(|(key, value)| plain(key).eq_ignore_ascii_case(name) && !is_echo(value))?;
    Some(plain(value))
}

/// A small model repeats the form that it was asked to fill in.
fn is_echo(text: &str) -> bool {
    ["one of task", "the kind of fault in"].iter().any(|words| text.contains(words))
}

fn fault_in(reflection: &Reflection) -> Fault {
    let said = stated(reflection, "fault").unwrap_or_default().to_lowercase();
    // The first that is named counts, as in "task (not the agent)".
    let blamed =
        said.split(|c: char| !c.is_alphabetic()).find(|word| ["agent", "task", "repository", "model"].contains(word));
    if blamed == Some("agent") {
        Fault::Agent
    } else if matches!(blamed, Some("task" | "repository")) || reflection.about.reasons == ["rejected"] {
        Fault::Elsewhere
    } else {
        Fault::ModelOrUnknown
    }
}

pub(super) fn cause_of(reflection: &Reflection) -> String {
    let said = diagnosis(reflection)
        .lines()
        .find(|line| !line.trim().is_empty() && !line.starts_with(['`', '#']) && !is_echo(line));
    match stated(reflection, "cause").or(said.filter(|line| *line != "The model gave none.")) {
        Some(cause) => headline(cause, 200),
        None => {
            let last_step = reflection.section("What was tried").lines().rfind(|line| line.contains(" -> "));
            let answer = last_step.and_then(|line| line.rsplit_once(" -> ")).map_or("", |(_, answer)| answer);
            headline(&format!("{} {answer}", reflection.about.reasons.join(" ")), 200)
        }
    }
}
