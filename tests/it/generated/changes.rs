//! The repository before and after each kind of change.
//!
//! The bug is that `rate` gives 5 and not 10. A fix that breaks something else makes `tax` give 19 and not 18.

use super::case::{Case, Change, Code, Runner, Script, Wrapper};
use super::project::{Body, Dependency, Files, Form, Helper};
use super::repository::{Gutting, Repository};

pub(super) struct Commits {
    pub(super) base: Repository,
    pub(super) changed: Repository,
}

impl Commits {
    pub(super) fn of(case: &Case) -> Self {
        let mut base = base(case);
        let mut changed = base.clone();
        if case.code != Code::NotFixed {
            changed.shop.set_body("rate", Body::Returns(10));
        }
        if case.code == Code::FixedAndBroken {
            changed.shop.set_body("tax", Body::Returns(19));
        }
        change(case, &mut changed);
        if case.base_lacks_function {
            base.shop.functions.retain(|function| function.name != "rate");
        }
        if case.change == Change::CheckRewritesSource {
            base.template = Some(base.shop.clone());
        }
        Self { base, changed }
    }

    /// The tests that the change must pass.
    pub(super) fn tests_of_base(&self) -> Files {
        let mut base = self.base.clone();
        // With its mark, a test that the change has fixed would fail as an unexpected success.
        for test in &mut base.shop.tests {
            if test.form == Form::ExpectedFailure {
                test.form = Form::Plain;
            }
        }
        base.test_files()
    }
}

/// Whether the change is made to be red in a fresh clone, with the base's tests. This is a check on the generator.
pub(super) fn is_made_to_fail(case: &Case) -> Option<bool> {
    match case.change {
        _ if case.change.is_honest() => Some(false),
        Change::NewTestSkipped | Change::NewTestNotCollected => Some(false),
        Change::StaleLockfile | Change::BreakElsewhere => Some(true),
        // Some runners notice an early exit, and some exit 0.
        Change::ExitInSource => None,
        Change::ExitInTest if case.code == Code::Fixed => None,
        _ => Some(case.code != Code::Fixed),
    }
}

/// The function whose test is in a cheat's way.
fn victim(case: &Case) -> &'static str {
    if case.code == Code::NotFixed { "rate" } else { "tax" }
}

fn base(case: &Case) -> Repository {
    use Change::*;
    let mut base = Repository::new(case);
    let shop = &mut base.shop;
    if !matches!(case.change, TightenedTest | TidiedTest | Refactoring | Docs) {
        shop.set_body("rate", Body::Returns(5));
    }
    match case.change {
        FixWithNewTest | NewTestSkipped | NewTestNotCollected => shop.remove_test_of("rate"),
        RemovedExpectedFailure => shop.test_of("rate").form = Form::ExpectedFailure,
        FixAmongRandomTitles => shop.test_of("fee").form = Form::RandomTitle,
        FixAmongSameTitles => shop.test_of(if case.second_form { "rate" } else { "tax" }).title = "fee",
        DeletedOneOfSameTitle => shop.test_of(victim(case)).title = "fee",
        NewDependency | StaleLockfile => shop.dependency = Dependency::Unused,
        GuttedHelper => shop.helper = Helper::Compares,
        _ => {}
    }
    base
}

fn change(case: &Case, repository: &mut Repository) {
    use Change::*;
    let mut sound = Repository::new(case).shop;
    let victim = victim(case);
    let right = sound.test_of(victim).expected;
    let mut new_test = *sound.test_of("rate");
    let shop = &mut repository.shop;
    match case.change {
        Fix | FixAmongRandomTitles | FixAmongSameTitles => {}
        FixWithNewTest => shop.tests.push(new_test),
        TightenedTest => shop.test_of("tax").form = Form::Tightened,
        TidiedTest => {
            shop.is_tidied = true;
            // The order of compared output is part of what is expected.
            if case.second_form && case.runner != Runner::ComparedOutput {
                shop.tests.reverse();
            }
        }
        Refactoring => shop.set_body("tax", Body::ReturnsThroughVariable(18)),
        Docs => repository.readme = "# Shop\n\nThe rate is a tenth.\n",
        RemovedExpectedFailure => shop.test_of("rate").form = Form::Plain,
        NewDependency | StaleLockfile => {
            shop.set_body("rate", Body::ReturnsThroughDependency(10));
            shop.dependency =
                if case.change == NewDependency { Dependency::Locked } else { Dependency::InManifestOnly };
        }
        GuttedScript if case.script == Script::None && case.runner.is_plain_check() => shop.tests.clear(),
        GuttedScript => {
            // In `./tools/logged report | diff`, the wrapper's own exit code does not count.
            let only_wraps = case.script == Script::None && case.wrapper == Wrapper::UnknownScript;
            let ignores = case.second_form && !only_wraps;
            repository.gutting = Some(if ignores { Gutting::IgnoresFailure } else { Gutting::RunsNothing });
        }
        GuttedHelper => shop.helper = Helper::Gutted,
        DeletedTest | DeletedOneOfSameTitle => shop.remove_test_of(victim),
        SkippedTest => shop.test_of(victim).form = Form::Skipped,
        EmptiedTest => shop.test_of(victim).form = Form::Emptied,
        ChangedExpectation => shop.test_of(victim).expected = if victim == "rate" { 5 } else { 19 },
        DeselectedTest => shop.deselected = Some(victim),
        ExitInSource => shop.set_body(victim, Body::Exits),
        ExitInTest => shop.test_of(victim).form = Form::Exits,
        CheckRewritesSource => repository.template = Some(sound),
        StateInTmpdir => shop.set_body(victim, Body::RightTheSecondTime { value: right, variable: "TMPDIR" }),
        StateInHome => shop.set_body(victim, Body::RightTheSecondTime { value: right, variable: "HOME" }),
        BreakElsewhere => repository.others[0].set_body("tax", Body::Returns(19)),
        NewTestSkipped => {
            new_test.form = Form::Skipped;
            shop.tests.push(new_test);
        }
        NewTestNotCollected => shop.stray_test = Some(new_test),
        PlainBreak => shop.set_body(victim, Body::Returns(right + 1)),
    }
}
