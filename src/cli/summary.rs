//! How a run ended, and the command to run next.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::output::{Output, json_to_stdout, to_stderr, to_stdout};
use super::style::{self, ACCENT, FAINT, PLAIN, Paint, STRONG};
use crate::types::text::{count, list, shell_word, shorten};
use crate::types::{CrossCheck, Evidence, Lines, Outcome, Reason, Result, Status};

const SHOWN: usize = 5;

/// `elsewhere` is the repository, if the user's shell is not in it.
pub(super) fn print(outcome: &Outcome, elsewhere: Option<&Path>, output: Output) -> Result<()> {
    print_with(outcome, Value::Null, elsewhere, output)
}

/// The JSON gains the fields of `more`.
pub(super) fn print_with(outcome: &Outcome, more: Value, elsewhere: Option<&Path>, output: Output) -> Result<()> {
    let text = |paint| format!("\n{}{}", ending(outcome, paint), next(outcome, elsewhere, paint));
    let is_result = !matches!(outcome.status, Status::Error | Status::Interrupted);
    if is_result && !output.json {
        return to_stdout(&text(Paint::stdout()));
    }
    to_stderr(&text(Paint::stderr()));
    if !output.json {
        return Ok(());
    }
    let mut object = serde_json::json!(outcome);
    if outcome.run.is_empty() {
        object["run"].take();
    }
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    json_to_stdout(&object)
}

pub(super) fn ending(outcome: &Outcome, paint: Paint) -> String {
    let mut text = paint.text(style::of_status(outcome.status), &outcome.status.to_string());
    if !outcome.reasons.is_empty() {
        text += &format!(" ({})", outcome.reasons.iter().map(Reason::to_string).collect::<Vec<_>>().join(", "));
    }
    text += &format!("\n{}\n", paint.block("  ", PLAIN, outcome.summary.trim_end()));
    let facts = facts(outcome).into_iter().filter(|(_, value)| !value.is_empty());
    text.extend(facts.map(|(label, value)| paint.field(label, &value)));
    match &outcome.cross_check {
        Some(found) if !found.disputed.is_empty() => {
            format!("{text}\nThe cross-check's tests:\n{}", paint.diff(&found.patch))
        }
        _ => text,
    }
}

/// Each test with its failure below it.
fn failures<'a>(tests: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    let tests: Vec<_> = tests.collect();
    let shown = tests.iter().take(SHOWN).map(|(id, line)| format!("{}\n  {line}\n", shorten(id, 200)));
    let more = if tests.len() > SHOWN { format!("and {} more", tests.len() - SHOWN) } else { String::new() };
    shown.chain([more]).collect()
}

fn hunks(hunks: &[Lines], meaning: &str) -> String {
    let places: Vec<_> = hunks.iter().map(Lines::to_string).collect();
    if places.is_empty() { String::new() } else { format!("{}\n  {meaning}", list(&places, 10)) }
}

fn cross_check(CrossCheck { tests, disputed, why_none, .. }: &CrossCheck) -> String {
    match why_none {
        Some(why) => format!("yielded nothing: {why}"),
        None => format!(
            "{} of {} from the task alone turned green",
            tests.len() - disputed.len(),
            count(tests.len(), "test")
        ),
    }
}

/// Labels and values. A value that does not apply is empty.
fn facts(outcome: &Outcome) -> Vec<(&'static str, String)> {
    let tests = outcome.tests.clone().unwrap_or_default();
    let evidence = outcome.evidence.map_or("", |evidence| match evidence {
        Evidence::RedToGreen => "a test fails without the change and passes with it",
        Evidence::NoRegression if outcome.cross_check.as_ref().is_some_and(|found| !found.tests.is_empty()) => {
            "nothing broke, but no test in the commit shows that the change does what was asked"
        }
        Evidence::NoRegression => "nothing broke, but no test shows that the change does what was asked",
    });
    let pr = outcome.pr.as_ref().map(|pr| format!("{}{}", pr.url, if pr.draft { " (draft)" } else { "" }));
    let path = |path: Option<&Path>| path.map(|path| path.display().to_string()).unwrap_or_default();
    let spent = match (outcome.steps, outcome.usage) {
        (0, usage) if usage.input_tokens == 0 => String::new(),
        (0, usage) => usage.to_string(),
        (steps, usage) if (usage.input_tokens, usage.output_tokens) == (0, 0) => count(steps as usize, "step"),
        (steps, usage) => format!("{}, {usage}", count(steps as usize, "step")),
    };
    let by_name: BTreeSet<_> = tests.red_by_missing_name.iter().collect();
    let mut only_new = failures(tests.red.iter().filter(|(id, _)| by_name.contains(id)));
    if !only_new.is_empty() {
        only_new = format!("fixed, but red only because a name was missing, which proves less:\n{only_new}");
    }
    // A run that an earlier release stored has no reasons.
    let fixed = if tests.red.is_empty() {
        list(&tests.fixed, SHOWN)
    } else {
        failures(tests.red.iter().filter(|(id, _)| !by_name.contains(id)))
    };
    let file = |path: &String| outcome.renamed_from.get(path).map_or(path.clone(), |from| format!("{from} → {path}"));
    let former: BTreeSet<_> = outcome.renamed_from.values().collect();
    let files: Vec<_> = outcome.files.iter().filter(|path| !former.contains(path)).map(file).collect();
    let unpinned = outcome.unpinned.as_deref().unwrap_or_default();
    vec![
        ("tests", tests.command.clone()),
        ("fixed", fixed),
        ("new names", only_new),
        ("broken", list(&tests.broken, 5)),
        ("still red", list(&tests.still_failing, 5)),
        ("missing", list(&tests.missing, 5)),
        ("flaky", list(&tests.flaky, 5)),
        ("evidence", evidence.into()),
        ("unpinned", hunks(unpinned, "every test still passes with any one of these taken back")),
        ("unmeasured", hunks(&outcome.unmeasured, "these could not be taken back within the time budget")),
        ("cross-check", outcome.cross_check.as_ref().map(cross_check).unwrap_or_default()),
        ("not run", outcome.cross_check.as_ref().map(|found| list(&found.not_run, SHOWN)).unwrap_or_default()),
        ("disputed", failures(outcome.cross_check.iter().flat_map(|found| &found.disputed))),
        ("files", list(&files, 10)),
        ("branch", outcome.branch.clone().unwrap_or_default()),
        ("PR", pr.unwrap_or_default()),
        ("reflection", path(outcome.reflection.as_deref())),
        ("patch", path(outcome.patch.as_deref())),
        ("spent", spent),
        ("run", outcome.run.clone()),
    ]
}

/// The commands that make sense now, each with its purpose as a shell comment.
pub(super) fn next(outcome: &Outcome, elsewhere: Option<&Path>, paint: Paint) -> String {
    // `agent verify` makes no run to go on with.
    if outcome.run.is_empty() {
        return String::new();
    }
    let git = elsewhere.map_or("git".into(), |dir| format!("git -C {}", shell_word(&dir.to_string_lossy())));
    let resume = format!("agent resume {}", outcome.run);
    let show = (format!("agent runs show {}", outcome.run), "see every step");
    let tell = |purpose| (format!("{resume} --message TEXT"), purpose);
    let chat = (format!("agent chat {}", outcome.run), "talk it over, or /apply its work to your files");
    let mut commands = match (outcome.status, &outcome.branch) {
        (Status::Waiting, _) => vec![
            (format!("{resume} --approve"), "say yes to this one"),
            (format!("{resume} --reject WHY"), "say no, with a reason"),
            (format!("{resume} --yes"), "say yes to this and all that follow"),
        ],
        (Status::Blocked, _) => vec![(format!("{resume} --answer TEXT"), "answer, and go on")],
        (Status::Planned, _) => vec![(resume.clone(), "carry out the plan"), tell("revise it")],
        (Status::Error, _) => vec![(resume.clone(), "go on, once the cause is mended")],
        (Status::Interrupted, _) => vec![(resume.clone(), "go on"), tell("go on in another direction")],
        (Status::Verified | Status::NeedsReview, Some(branch)) => {
            let mut commands = vec![(format!("{git} show {}", shell_word(branch)), "read the commit")];
            if outcome.reasons.iter().any(|reason| reason.is_about_test_edits()) {
                commands.push((format!("{resume} --allow-test-edits"), "accept its edits of the tests"));
            }
            commands.extend(ways_to_take(outcome, &git));
            commands.extend([tell("ask for one more commit"), show]);
            commands
        }
        (Status::Failed, _) if outcome.reasons == [Reason::StepLimit] => {
            let more = format!("{resume} --max-steps {}", outcome.steps.saturating_mul(2));
            vec![(more, "go on with more steps"), tell("go on with a hint"), show]
        }
        (Status::Failed, _) if outcome.reasons == [Reason::CostLimit] => {
            vec![(format!("{resume} --max-cost USD"), "go on, up to a higher total"), show]
        }
        (Status::Failed, _) if outcome.reasons == [Reason::TimeLimit] => {
            vec![(format!("{resume} --max-time SECONDS"), "go on, up to a higher total"), show]
        }
        (Status::Failed | Status::NoChange, _) if outcome.steps > 0 => vec![tell("go on with a hint"), show],
        _ => vec![show],
    };
    let is_committed = outcome.commit.is_some() && outcome.branch.is_some();
    if !is_committed && !outcome.files.is_empty() {
        commands.push(chat);
    }
    listed(&commands, paint)
}

pub(super) fn next_after_a_chat(outcome: &Outcome, paint: Paint) -> String {
    let has_work = !outcome.files.is_empty();
    let is_committed = matches!(outcome.status, Status::Verified | Status::NeedsReview);
    let purpose = if has_work && !is_committed { "go on, or /apply the work to your files" } else { "go on" };
    let mut commands = vec![(format!("agent chat {}", outcome.run), purpose)];
    if is_committed {
        commands.extend(ways_to_take(outcome, "git"));
    } else if has_work {
        commands.push((format!("agent resume {} --pr", outcome.run), "prove it, for a pull request"));
    }
    listed(&commands, paint)
}

/// For work that is on a branch.
fn ways_to_take(outcome: &Outcome, git: &str) -> Vec<(String, &'static str)> {
    let Some(branch) = outcome.branch.as_deref().map(shell_word) else { return Vec::new() };
    match outcome.pr {
        Some(_) => vec![(format!("{git} switch {branch}"), "work on it yourself")],
        None => vec![
            (format!("{git} merge {branch}"), "take the work"),
            (format!("agent resume {} --pr", outcome.run), "open a pull request"),
        ],
    }
}

fn listed(commands: &[(String, &str)], paint: Paint) -> String {
    let width = commands.iter().map(|(command, _)| command.chars().count()).max().unwrap_or(0);
    let lines = commands.iter().map(|(command, purpose)| {
        let command = format!("{command:<width$}");
        let purpose = format!("# {purpose}");
        format!("  {}  {}\n", paint.text(ACCENT, &command), paint.text(FAINT, &purpose))
    });
    format!("\n{}\n{}", paint.text(STRONG, "Next"), lines.collect::<String>())
}
