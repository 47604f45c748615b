//! Patches as `git format-patch` writes them, taken apart as `git am` would.

use std::fs;

use crate::git::Store;
use crate::git::program::line;
use crate::types::text::{from_saved, pattern};
use crate::types::{Context, Error, Mail, Result};

type MailAndDiff = (Mail, Vec<u8>);

impl Store {
    /// `None` if `text` is no mail.
    pub(super) fn split_mails(&self, text: &[u8]) -> Result<Option<Vec<MailAndDiff>>> {
        let saved = from_saved(text);
        let header = saved.split("\n\n").next().unwrap_or_default();
        let has = |name: &str| header.lines().any(|line| line.starts_with(name));
        if !has("From: ") || !has("Subject: ") {
            return Ok(None);
        }
        // A CR that the first line lacks belongs to a file.
        let first_line = text.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let is_as_written = saved.lines().next().is_some_and(|line| line.as_bytes() == first_line);
        let mailbox = if is_as_written { text } else { saved.as_bytes() };

        let folder = tempfile::tempdir_in(&self.objects).context("create a temporary folder")?;
        let place = |name: &str| folder.path().join(name).display().to_string();
        let read = |name: &str| fs::read(folder.path().join(name)).context("read a part of the mail");
        let split = self.git.feed(&["mailsplit", "-b", "-d9", "--keep-cr", &format!("-o{}", place(""))], mailbox)?;
        let mut mails = Vec::new();
        for number in 1..=line(&split).parse().unwrap_or(0_usize) {
            let args = ["mailinfo", "-b", "--encoding=UTF-8", &place("message"), &place("diff")];
            let about = line(&self.git.feed(&args, read(&format!("{number:09}"))?)?);
            let field = |name: &str| about.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().into();
            let mail = Mail {
                author: field("Author: "),
                email: field("Email: "),
                date: field("Date: "),
                subject: field("Subject: "),
                body: from_saved(&read("message")?).trim().into(),
            };
            if mail.author.is_empty() {
                return Err(Error::usage(
                    format!("git finds no author in the header of mail {number}"),
                    "save it as `git format-patch` wrote it, with nothing before its first From",
                ));
            }
            mails.push((mail, read("diff")?));
        }
        Ok(Some(mails))
    }
}

/// What a person wrote in a cover letter, in the name of the `first` patch's author.
pub(super) fn introduction(letter: Mail, first: &Mail) -> Option<Mail> {
    let shortlog =
        pattern!(r"(?m)^.+ \([0-9]+\):$").find(&letter.body).map_or(letter.body.len(), |found| found.start());
    let body = letter.body[..shortlog].replace("*** BLURB HERE ***", "").trim().into();
    (letter.subject != "*** SUBJECT HERE ***").then(|| Mail { subject: letter.subject, body, ..first.clone() })
}
