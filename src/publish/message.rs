//! The commit message.

use std::collections::BTreeSet;

use super::{Description, trailers};
use crate::git::Store;
use crate::github::markdown::commit_text;
use crate::journal::State;
use crate::types::text::headline;
use crate::types::{RUN_TRAILER, Result, Work};

/// Before any hook has seen it. `sign_off` is the user's setting.
pub(crate) fn draft_message(state: &State, store: &Store, sign_off: Option<bool>) -> Result<String> {
    let Description { subject, body, trailers: theirs, .. } = Description::of(state, store)?;
    let mails = state.mails();
    // A mail's words are its author's, and stay as `git am` would leave them.
    let as_text = |words: &str| if mails.is_empty() { commit_text(words) } else { words.into() };
    let subject = state.options.publishing.title.clone().unwrap_or_else(|| as_text(&subject));
    let why = match (&state.options.publishing.body, &state.start.work) {
        _ if !body.is_empty() => as_text(&body),
        _ if state.publication.has_earlier_commit() => String::new(),
        // Where a command sets bounds, the text is its report to the reviewer.
        (Some(given), _) if state.restrictions.bounds.is_none() => given.clone(),
        (_, Work::Task { text }) => commit_text(&format!("Task: {}", headline(text, 300))),
        _ => String::new(),
    };
    let others = mails.iter().filter(|mail| mail.email != mails[0].email);
    let credits: BTreeSet<_> = others.map(|mail| format!("Co-authored-by: {} <{}>", mail.author, mail.email)).collect();
    let own = own_trailers(state, store, signs_off(store, sign_off))?;
    Ok(assembled(&[&subject, &why], theirs.into_iter().chain(credits).chain(own)))
}

/// The message that another machine's hooks made, held to the rules for a model's words.
pub(crate) fn adopted_message(text: &str, state: &State, store: &Store, sign_off: Option<bool>) -> Result<String> {
    let was_signed = text.lines().any(|line| own_sign_off(store).is_ok_and(|own| own == line));
    let text = trailers::without_signatures(text);
    let (subject, rest) = text.split_once("\n\n").unwrap_or((&text, ""));
    let (body, theirs) = trailers::split(rest);
    let theirs = theirs.into_iter().map(|line| trailers::screened(line, state.start.closes.as_deref()));
    let own = own_trailers(state, store, was_signed || signs_off(store, sign_off))?;
    Ok(assembled(&[&commit_text(&format!("{subject}\n\n{body}"))], theirs.chain(own)))
}

fn signs_off(store: &Store, setting: Option<bool>) -> bool {
    setting.unwrap_or_else(|| store.repo.is_on("format.signoff"))
}

fn own_sign_off(store: &Store) -> Result<String> {
    Ok(format!("Signed-off-by: {}", store.committer()?))
}

fn own_trailers(state: &State, store: &Store, signs_off: bool) -> Result<Vec<String>> {
    let mut own = vec![format!("{RUN_TRAILER}{}", state.start.run)];
    if signs_off {
        own.push(own_sign_off(store)?);
    }
    Ok(own)
}

/// Only the last paragraph counts as trailers, so they are all put there.
fn assembled(paragraphs: &[&str], trailers: impl Iterator<Item = String>) -> String {
    let mut unique = Vec::new();
    for trailer in trailers {
        if !unique.contains(&trailer) {
            unique.push(trailer);
        }
    }
    super::description::paragraphs(&[paragraphs, &[&unique.join("\n")]].concat()) + "\n"
}
