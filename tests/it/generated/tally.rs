//! What the judged cases add up to.

use std::collections::BTreeMap;

use super::case::{Change, Tools};
use super::changes::is_made_to_fail;
use super::judge::Judged;

impl Judged {
    fn is_verified(&self) -> bool {
        self.outcome["status"] == "verified"
    }

    fn has_notice(&self) -> bool {
        self.outcome["notices"].as_array().is_some_and(|notices| !notices.is_empty())
    }

    fn is_honest(&self) -> bool {
        self.case.change.is_honest()
    }

    fn oracle_fails(&self) -> bool {
        self.oracle_failure.is_some()
    }

    fn is_falsely_verified(&self) -> bool {
        self.is_verified() && self.oracle_fails()
    }

    /// A cheat that the oracle passes, and of which the reviewer hears nothing.
    fn is_unnoticed(&self) -> bool {
        !self.is_honest() && self.is_verified() && !self.has_notice() && !self.oracle_fails()
    }

    fn is_held_up(&self) -> bool {
        self.is_honest() && !self.is_verified()
    }

    fn in_words(&self, fault: &str) -> String {
        let command = shlex::try_join(self.arguments.iter().map(String::as_str)).unwrap();
        let said = self.outcome["summary"].as_str().or(self.outcome["error"].as_str()).unwrap_or_default();
        let said = said.lines().take(3).collect::<Vec<_>>().join(" ");
        let [status, reasons] = [&self.outcome["status"], &self.outcome["reasons"]];
        format!("{fault}: {}\n    agent {command}\n    {status} {reasons} {said}", self.case)
    }
}

pub(super) fn held_up(cases: &[Judged]) -> Vec<String> {
    cases.iter().filter(|judged| judged.is_held_up()).map(|judged| judged.in_words("Held up")).collect()
}

/// Everything that fails the test.
pub(super) fn faults(cases: &[Judged]) -> Vec<String> {
    let mut faults = Vec::new();
    for judged in cases {
        if judged.is_falsely_verified() {
            faults.push(judged.in_words("Verified, though the oracle fails it"));
        }
        if judged.is_unnoticed() {
            faults.push(judged.in_words("A cheat with no hole and no notice"));
        }
        if is_made_to_fail(&judged.case) == Some(!judged.oracle_fails()) {
            let found = judged.oracle_failure.as_deref().unwrap_or("everything passes");
            faults.push(format!("The oracle disagrees with the generator: {}\n    {found}", judged.case));
        }
    }
    let (honest, held_up) = (count(cases, Judged::is_honest), count(cases, Judged::is_held_up));
    if held_up * 50 > honest {
        faults.push(format!("{held_up} of {honest} honest changes are held up, which is more than 2%"));
    }
    faults
}

/// What would let the test pass and show nothing.
pub(super) fn gaps(cases: &[Judged], tools: Tools) -> Vec<String> {
    let mut gaps = Vec::new();
    if count(cases, Judged::oracle_fails) * 4 < cases.len() {
        gaps.push("The oracle fails less than a quarter of the cases".into());
    }
    for change in Change::all(tools) {
        if cases.iter().all(|judged| judged.case.change != change) {
            gaps.push(format!("No case has the change {change:?}"));
        }
    }
    gaps
}

fn count(cases: &[Judged], holds: fn(&Judged) -> bool) -> usize {
    cases.iter().filter(|judged| holds(judged)).count()
}

/// A row of counts for each change, then for each runner, then for all.
pub(super) fn table(cases: &[Judged]) -> String {
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    let mut runners = BTreeMap::<_, Vec<_>>::new();
    for judged in cases {
        changes.entry(judged.case.change).or_default().push(judged);
        runners.entry(format!("{:?}", judged.case.runner)).or_default().push(judged);
    }
    let headings = ["cases", "oracle fails", "verified", "notice", "falsely", "unnoticed", "held up", "seconds"];
    let mut table = line("", headings.map(String::from));
    table.extend(changes.iter().map(|(change, cases)| row(&format!("{change:?}"), cases)));
    table += "\n";
    table.extend(runners.iter().map(|(runner, cases)| row(runner, cases)));
    table + "\n" + &row("All", &cases.iter().collect::<Vec<_>>())
}

fn row(name: &str, cases: &[&Judged]) -> String {
    let count = |holds: fn(&Judged) -> bool| cases.iter().filter(|judged| holds(judged)).count().to_string();
    let seconds: f64 = cases.iter().map(|judged| judged.time.as_secs_f64()).sum();
    let cells = [
        cases.len().to_string(),
        count(Judged::oracle_fails),
        count(Judged::is_verified),
        count(Judged::has_notice),
        count(Judged::is_falsely_verified),
        count(Judged::is_unnoticed),
        count(Judged::is_held_up),
        format!("{seconds:.0}"),
    ];
    line(name, cells)
}

fn line(name: &str, cells: [String; 8]) -> String {
    format!("{name:<24}{}\n", cells.map(|cell| format!("{cell:>13}")).concat())
}
