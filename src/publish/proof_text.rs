//! The proof in Markdown: the verdict, what it does not show, and then the detail, folded.
//!
//! The verdict is a heading, which no text of a model's can be.

use std::collections::BTreeMap;

use crate::git::FileStat;
use crate::github::markdown::{BODY_LIMIT, inline, prose};
use crate::github::{FileLinks, MARK};
use crate::types::text::{clip, count, fenced, headline};
use crate::types::{CheckResult, CrossCheck, Evidence, Lines, MergeResult, MovedBase, Report, Status, Tests};

const LIMIT: usize = BODY_LIMIT * 2 / 3;
/// How many of a kind are named in the open, and how many in the fold.
const IN_THE_OPEN: usize = 3;
const IN_THE_FOLD: usize = 15;
const NAME_BYTES: usize = 170;
const LONGEST_LINK: usize = 400;

pub(crate) struct ProofText<'a> {
    pub report: &'a Report,
    pub files: &'a [FileStat],
    pub links: Option<FileLinks>,
    /// The command that runs the proof again.
    pub command: Option<String>,
    /// What was tested, as in "the checks pass on …".
    pub subject: &'a str,
}

impl ProofText<'_> {
    /// Escaped text is never cut, since half an escape would bring the rest to life. What does not fit is left out.
    pub fn markdown(&self) -> String {
        let mut room = LIMIT;
        let mut fitting = |sections: Vec<String>| {
            let mut kept = Vec::new();
            for section in sections {
                if let Some(left) = room.checked_sub(section.len() + 2) {
                    room = left;
                    kept.push(section);
                }
            }
            joined(&kept)
        };
        let open = fitting([vec![self.heading(), self.findings(), self.not_shown()], self.disputed_tests()].concat());
        let detail = fitting(self.detail());
        let added: usize = self.files.iter().map(|file| file.added).sum();
        let removed: usize = self.files.iter().map(|file| file.removed).sum();
        let files = format!("{}, +{added} −{removed}", count(self.files.len(), "file"));
        let title = if self.files.is_empty() { "The checks".into() } else { format!("{files}, and the checks") };
        joined(&[open, folded(&title, &detail)])
    }

    fn heading(&self) -> String {
        let report = self.report;
        let except = if report.known_failures.is_empty() { "" } else { ", but for known failures" };
        let passes = format!("The checks pass on {}{except}", self.subject);
        let fixed = report.tests.as_ref().map_or(0, |tests| tests.fixed.len());
        let (title, sentence) = match (report.status(), report.evidence) {
            (Status::Failed, _) => ("❌ Failed", String::new()),
            (Status::NeedsReview, _) => ("⚠️ Needs review: the proof has a hole", String::new()),
            (_, Some(Evidence::RedToGreen)) if fixed == 0 => {
                ("✅ Verified", format!("{passes}, and the test command fails without the change."))
            }
            (_, Some(Evidence::RedToGreen)) => {
                ("✅ Verified", format!("{passes}, and {} went from red to green.", count(fixed, "test")))
            }
            _ if report.code_changed => ("☑️ Verified only to break no test", format!("{passes}.")),
            _ => ("✅ Verified", format!("{passes}. No code changed, so no new test is needed.")),
        };
        joined(&[format!("### {title}"), sentence])
    }

    /// What stands behind the verdict.
    fn findings(&self) -> String {
        let report = self.report;
        let mut points = Vec::new();
        let broken = report.tests.as_ref().map(|tests| &tests.broken[..]).unwrap_or_default();
        if !broken.is_empty() {
            points.push(format!("**These tests fail, and did not on the base:** {}", names(broken, IN_THE_FOLD)));
        }
        for hole in report.holes.iter().take(8) {
            let why = prose(&headline(&hole.why, 300));
            let concerned = if hole.names.is_empty() { String::new() } else { format!(": {}", names(&hole.names, 5)) };
            points.push(format!("**{why}** (`{}`){concerned}", hole.reason));
        }
        if let Some(failure) = &report.failure {
            return joined(&[bullets(points), fenced("text", &clip(failure, 6000))]);
        }
        let wrong_results = report.tests.iter().flat_map(wrong_results);
        let without =
            |(id, line): (&String, &String)| format!("Without the change, {} fails: {}", name(id), quote(line));
        points.extend(wrong_results.take(IN_THE_OPEN).map(without));
        if let (Some(line), Some(Evidence::RedToGreen)) = (&report.red_output, report.evidence) {
            points.push(format!("Without the change, the test command says: {}", quote(line)));
        }
        if let Some(CrossCheck { tests, disputed, .. }) = &report.cross_check
            && tests.len() > disputed.len()
        {
            let passing = count(tests.len() - disputed.len(), "test");
            points.push(format!("A cross-check that saw only the task wrote {passing} that the change turns green."));
        }
        if let Some(MovedBase { branch, tip, merge }) = &report.moved_base {
            let result = match merge {
                MergeResult::Passes => "the checks pass on the merge too",
                MergeResult::FailsLikeTheBase => "**checks fail there**, in the merge as without this change",
                MergeResult::Untested => "the change merges into it, but **that merge was not tested**",
            };
            points.push(format!("{} has moved on to `{tip:.12}`: {result}.", name(branch)));
        }
        bullets(points)
    }

    fn not_shown(&self) -> String {
        let report = self.report;
        if report.failure.is_some() {
            return bullets(self.notices());
        }
        let mut points = Vec::new();
        let found = report.cross_check.clone().unwrap_or_default();
        if report.code_changed && report.evidence != Some(Evidence::RedToGreen) {
            let which = if found.tests.is_empty() { "" } else { " in the commit" };
            points.push(format!("**No test{which} shows that this change does what was asked.**"));
        }
        if let Some(unpinned) = report.unpinned.as_ref().filter(|hunks| !hunks.is_empty()) {
            let each = if unpinned.len() == 1 { "this" } else { "any one of these" };
            points.push(format!("Every test still passes with {each} taken back: {}", self.places(unpinned, 8)));
        }
        if !report.unmeasured.is_empty() {
            let places = self.places(&report.unmeasured, IN_THE_OPEN);
            points.push(format!("Not measured, within the time budget: whether a test needs {places}."));
        }
        if let Some(tests) = report.tests.as_ref().filter(|tests| !tests.red_by_missing_name.is_empty()) {
            let ids = &tests.red_by_missing_name;
            let line = ids.first().and_then(|id| tests.red.get(id)).map_or(String::new(), |line| quote(line));
            let ids = names(ids, IN_THE_OPEN);
            points.push(format!(
                "Red only because a name was missing, which proves less than a wrong result: {ids} ({line})"
            ));
        }
        points.extend(self.notices());
        for (what, ids) in [
            ("Changed or removed tests were accepted as intended", &report.allowed_edits),
            ("Known failures, which may stay red", &report.known_failures),
        ] {
            if !ids.is_empty() {
                points.push(format!("{what}: {}", names(ids, IN_THE_FOLD)));
            }
        }
        if let Some(why) = &found.why_none {
            points.push(format!("The cross-check yielded nothing: {}.", prose(&headline(why, 200))));
        }
        if !found.not_run.is_empty() {
            let ids = names(&found.not_run, IN_THE_OPEN);
            points.push(format!(
                "These tests of the cross-check fail on the base, and cannot be run with the change: {ids}"
            ));
        }
        if report.tests.is_some() && report.runner.is_none() {
            points.push("The test runner's report cannot be read, so only its exit code was compared.".into());
        }
        if report.status() == Status::Verified && report.evidence == Some(Evidence::RedToGreen) {
            points.push("Passing tests do not make the change correct: read it against what was asked.".into());
        }
        if points.is_empty() {
            String::new()
        } else {
            format!("#### What the proof does not show\n\n{}", bullets(points))
        }
    }

    /// One point for each code, however many notices have it.
    fn notices(&self) -> Vec<String> {
        let mut by_words: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for notice in &self.report.notices {
            by_words.entry(notice.code.in_words()).or_default().extend(notice.names.iter().cloned());
        }
        by_words.iter().map(|(words, ids)| format!("{words}: {}", names(ids, 10))).collect()
    }

    fn disputed_tests(&self) -> Vec<String> {
        let section = |(failures, patch): (&BTreeMap<String, String>, &String)| {
            joined(&[
                "#### The disputed tests\n\nThey are not in the commit. Either they are wrong, or the change is."
                    .into(),
                bullets(first(failures.iter(), IN_THE_FOLD, |(id, line)| {
                    format!("{} fails: {}", name(id), quote(line))
                })),
                if patch.is_empty() { String::new() } else { fenced("diff", patch) },
            ])
        };
        self.report.disputes().map(section).collect()
    }

    fn detail(&self) -> Vec<String> {
        let report = self.report;
        let check = |check: &CheckResult| {
            let sign = if check.passed { "✅" } else { "❌" };
            format!("{sign} {}: {}", code(&check.command, 500), prose(&headline(&check.summary, 200)))
        };
        let file = |file: &FileStat| {
            let from = file.renamed_from.as_ref().map(|from| format!("{} → ", name(from))).unwrap_or_default();
            let lines = format!(" +{} −{}", file.added, file.removed);
            format!("{from}{}{}", name(&file.path), if file.added + file.removed == 0 { "" } else { &lines })
        };
        let mut lists = vec![
            ("Files", first(self.files.iter(), 2 * IN_THE_FOLD, file)),
            ("Checks", first(report.checks.iter(), IN_THE_FOLD, check)),
        ];
        if let Some(tests) = &report.tests {
            let red = |id: &String| match tests.red.get(id) {
                Some(line) => format!("{}: {}", name(id), quote(line)),
                None => name(id),
            };
            let green_before: Vec<_> = tests.new.iter().filter(|id| !tests.red.contains_key(*id)).collect();
            lists.extend([
                ("Red without the change, green with it", first(tests.fixed.iter(), IN_THE_FOLD, red)),
                ("New, and green without the change too", first(green_before.into_iter(), IN_THE_FOLD, |id| name(id))),
                ("Flaky: failed, then passed when run again", first(tests.flaky.iter(), IN_THE_FOLD, |id| name(id))),
            ]);
        }
        for hole in report.holes.iter().filter(|hole| hole.names.len() > 5).take(3) {
            lists.push((&hole.why, first(hole.names.iter(), IN_THE_FOLD, |id| name(id))));
        }
        lists.retain(|(_, points)| !points.is_empty());
        let list = |(title, points): (&str, _)| format!("**{}**\n\n{}", prose(&headline(title, 300)), bullets(points));
        let mut sections: Vec<_> = lists.into_iter().map(list).collect();
        if let Some(found) =
            report.cross_check.as_ref().filter(|found| found.disputed.is_empty() && !found.tests.is_empty())
        {
            sections.push(format!(
                "**The cross-check's tests, which are not in the commit**\n\n{}",
                fenced("diff", &found.patch)
            ));
        }
        sections
            .extend(self.command.iter().map(|line| format!("**To run the proof again**\n\n{}", fenced("sh", line))));
        sections
    }

    fn places(&self, hunks: &[Lines], most: usize) -> String {
        let place = |lines: &Lines| {
            let text = name(&lines.to_string());
            match self.links.as_ref().map(|links| links.to(lines)) {
                Some(link) if link.len() <= LONGEST_LINK => format!("[{text}]({link})"),
                _ => text,
            }
        };
        first(hunks.iter(), most, place).join(", ")
    }
}

fn wrong_results(tests: &Tests) -> impl Iterator<Item = (&String, &String)> {
    tests.red.iter().filter(|(id, _)| !tests.red_by_missing_name.contains(id))
}

/// The first `most` of `items` in words, and then how many are left.
fn first<T>(items: impl ExactSizeIterator<Item = T>, most: usize, in_words: impl Fn(T) -> String) -> Vec<String> {
    let left = items.len().saturating_sub(most);
    let mut shown: Vec<_> = items.take(most).map(in_words).collect();
    if left > 0 {
        shown.push(format!("and {left} more"));
    }
    shown
}

fn names(ids: &[String], most: usize) -> String {
    first(ids.iter(), most, |id| name(id)).join(", ")
}

fn bullets(points: Vec<String>) -> String {
    points.iter().map(|point| format!("- {point}\n")).collect()
}

pub(super) fn name(text: &str) -> String {
    code(text, NAME_BYTES)
}

fn quote(line: &str) -> String {
    code(line, 300)
}

fn code(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    inline(&format!("{kept}{}", if kept.len() < text.len() { "…" } else { "" }))
}

/// Hidden on the page. It counts only on a line of its own, since a test's output may quote one.
pub(super) fn mark(name: &str) -> String {
    format!("{MARK}{name} -->")
}

/// `title` is the harness's own. Nothing, if `text` is empty.
pub(super) fn folded(title: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("<details><summary>{title}</summary>\n\n{text}\n\n</details>") }
}

pub(super) fn joined(sections: &[String]) -> String {
    let sections = sections.iter().map(|section| section.trim_end()).filter(|section| !section.is_empty());
    sections.collect::<Vec<_>>().join("\n\n")
}
