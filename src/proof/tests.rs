//! The table of verdicts. Each row gives the facts, every run that the verdict must ask for, and the report.
//!
//! A run is written as its tests, each with a sign: `+` passed, `-` failed, `~` skipped, `^` passed unexpectedly, `!` did
//! not load. The other words are in [`run`].

use super::decide::decide;
use super::facts::{CheckFacts, CheckKind, Difference, Facts, Reference, Request, Tree};
use super::test_files::DeclaredTest;
use super::test_run::TestRun;
use crate::ecosystem::TestStatus;
use crate::ecosystem::packages::OwnPackages;
use crate::types::{Report, TestId};

fn run(words: &str) -> TestRun {
    let mut run = TestRun::default();
    run.results.runner = Some("runner".into());
    run.results.complete = true;
    let mut code = None;
    for word in words.split_whitespace() {
        match word.split_once('=').unwrap_or((word, "")) {
            ("exit", number) => code = Some(number.parse().ok()),
            ("cut", _) => run.results.complete = false,
            ("plain", _) => run.results = Default::default(),
            ("unstarted", _) => (run.results, run.cannot_start, code) = (Default::default(), true, Some(Some(127))),
            ("runner", name) => run.results.runner = Some(name.into()),
            ("remembered", _) => run.is_remembered = true,
            ("own-packages", _) => run.own_packages = OwnPackages::Used,
            ("fixed-packages", _) => run.own_packages = OwnPackages::Irreplaceable,
            ("skips-in", id) => run.results.tests.entry(TestId::new(id)).or_default().skipped_subtests += 1,
            ("writes", path) => drop(run.written.insert(path.into())),
            ("rewrites", path) => drop(run.rewritten.insert(path.into())),
            ("relocks", path) => drop(run.rewritten_lockfiles.insert(path.into())),
            ("stale", path) => run.stale_lockfiles.push(path.into()),
            ("misses", what) => drop(run.results.other_failures.insert(what.into())),
            ("doubts", what) => run.doubts.push(what.into()),
            _ => add_test(&mut run, word),
        }
    }
    run.code = code.unwrap_or(Some(i32::from(!run.failing().is_empty())));
    run
}

/// `-a/1` has the failed subtest `1`. In `+f::a`, `f` is the file, but a `crate` is none.
fn add_test(run: &mut TestRun, word: &str) {
    let (sign, rest) = word.split_at(1);
    let status = match sign {
        "+" => TestStatus::Passed,
        "-" => TestStatus::Failed,
        "~" => TestStatus::Skipped,
        "^" => TestStatus::UnexpectedPass,
        "!" => return run.results.unloaded.extend([rest.into()]),
        _ => panic!("{word} is no test"),
    };
    let mut parts = rest.split('/');
    let test = run.results.tests.entry(TestId::new(parts.next().unwrap())).or_default();
    test.file = rest.split_once("::").map(|(file, _)| file.into()).filter(|file| file != "crate");
    test.statuses.push(status);
    test.failed_subtests.extend(parts.map(String::from));
}

fn facts(words: &str) -> Facts {
    let check = |command: &str, kind| CheckFacts { command: command.into(), kind, ..CheckFacts::default() };
    let mut facts =
        Facts { checks: vec![check("main", CheckKind::MainSuite)], base_has_tests: true, ..Facts::default() };
    facts.from_base.code_changed = true;
    for word in words.split_whitespace() {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let change = &mut facts.from_base;
        let last = facts.checks.last_mut();
        let declared = |path: &str| DeclaredTest { path: path.into(), scope: Vec::new(), name: value.into() };
        match name {
            "tests" => (change.has_overlay, change.has_reverse) = (true, true),
            "leaves" => change.leaving_tests.push(declared("g")),
            "unmarks" => change.has_unmarked = true,
            "no-code" => change.code_changed = false,
            "examples" => (change.keeps_examples, change.product) = (true, vec!["f.py".into()]),
            "data" => change.data_changed = true,
            "settings" => (change.has_check_overlay, change.changed_check_settings) = (true, vec![value.into()]),
            "plain" => change.plain_files.push(value.into()),
            "restored" => change.restored.push(value.into()),
            "script" => last.unwrap().changed_scripts.push(value.into()),
            "unrestored" => drop(change.unrestored.insert(value.into())),
            "adds" => drop(change.added_data.insert(value.into())),
            "moves" => change.moves.extend(value.split_once('>').map(|(old, new)| (old.into(), new.into()))),
            "reaches" => change.reaches.push(value.into()),
            "shares" => change.edited_shared_tests.push(declared("g")),
            "weakens" => change.weakened_tests.push(value.into()),
            "declares" => change.new_tests.push(declared("f")),
            "frozen" => facts.from_frozen = Some(Difference { has_overlay: value == "tests", ..Difference::default() }),
            "known" => facts.known_failures.push(value.into()),
            "allowed" => facts.allow_test_edits = true,
            "first-tests" => facts.base_has_tests = false,
            "has-tests" => drop(facts.unloaded_test_files.insert(value.into())),
            "hook" => facts.commit_hook = Some(run(&format!("plain exit={value}"))),
            "no-suite" => facts.checks.clear(),
            "changed-suite" => facts.checks.push(check("second", CheckKind::ChangedSuite)),
            "further-suite" => facts.checks.push(check("second", CheckKind::FurtherSuite)),
            "unchanged-suite" => facts.checks.push(check("second", CheckKind::UnchangedSuite)),
            "lint" => facts.checks.push(check("lint", CheckKind::Other)),
            "stops" => last.unwrap().stops_at_a_failure = true,
            "filtered" => last.unwrap().may_hide_a_failure = true,
            "may-run" => last.unwrap().may_run.push(value.into()),
            "may-load" => last.unwrap().may_load.push(value.into()),
            _ => panic!("{word} is no fact"),
        }
    }
    facts
}

fn name_of_tree(tree: &Tree) -> String {
    match tree {
        Tree::Change => "change".into(),
        Tree::Before(Reference::Base) => "base".into(),
        Tree::Before(Reference::Frozen) => "frozen".into(),
        Tree::Overlay(Reference::Base) => "overlay".into(),
        Tree::Overlay(Reference::Frozen) => "frozen-overlay".into(),
        Tree::Unmarked => "unmarked".into(),
        Tree::Reverse(_) => "reverse".into(),
        Tree::CheckOverlay => "check-overlay".into(),
        Tree::CheckOverlayWith(paths) => format!("check-overlay-with-{}", paths.concat()),
        Tree::Emptied(path) => format!("emptied-{path}"),
        Tree::Broken(paths) => format!("broken-{}", paths.concat()),
        Tree::Reverted(paths) => format!("reverted-{}", paths.concat()),
        Tree::Unfiltered(_) => "unfiltered".into(),
        Tree::NarrowOverlay(_) => "narrow-overlay".into(),
        Tree::Fresh(tree) => format!("fresh {}", name_of_tree(tree)),
    }
}

fn name_of(request: &Request) -> String {
    let tree = name_of_tree(&request.tree);
    let check = if request.check == 0 { String::new() } else { format!("{} ", request.check + 1) };
    let again = if request.is_repeat { " again" } else { "" };
    let only = if request.only.is_empty() { String::new() } else { format!(" of {}", request.only.join(" ")) };
    format!("{check}{tree}{again}{only}")
}

/// Gives `decide` each run that it asks for. It must ask for all of `runs`, and for no other.
fn report(about: &str, runs: &str) -> Result<Report, String> {
    let mut facts = facts(about);
    let mut left: Vec<_> = runs.split("; ").filter_map(|run| run.split_once(": ")).collect();
    loop {
        let request = match decide(&facts) {
            Ok(report) if left.is_empty() => return Ok(report),
            Ok(_) => return Err(format!("it never asked for {left:?}")),
            Err(request) => request,
        };
        let place = left.iter().position(|(name, _)| *name == name_of(&request));
        let (_, words) = left.remove(place.ok_or_else(|| format!("it asked for {}", name_of(&request)))?);
        facts.runs.insert(request, run(words));
    }
}

fn in_words(report: &Report) -> String {
    let mut words = vec![report.status().to_string()];
    words.extend(report.evidence.iter().filter(|_| report.failure.is_none()).map(ToString::to_string));
    words.extend(report.holes.iter().map(|hole| format!("{}({})", hole.reason, hole.names.join(" "))));
    words.extend(report.notices.iter().map(|notice| format!("{}({})", notice.code, notice.names.join(" "))));
    let tests = report.tests.clone().unwrap_or_default();
    let lists = [
        ("fixed", &tests.fixed),
        ("broken", &tests.broken),
        ("red", &tests.still_failing),
        ("new", &tests.new),
        ("missing", &tests.missing),
        ("flaky", &tests.flaky),
        ("known", &report.known_failures),
        ("allowed", &report.allowed_edits),
        ("outputs", &report.test_outputs),
    ];
    words
        .extend(lists.iter().filter(|(_, ids)| !ids.is_empty()).map(|(name, ids)| format!("{name}={}", ids.join(","))));
    words.join(" ")
}

#[track_caller]
fn check(table: &[[&str; 3]]) {
    let wrong = table.iter().filter_map(|[about, runs, expected]| {
        let found = report(about, runs).map_or_else(|why| why, |report| in_words(&report));
        (found != *expected).then(|| format!("[{about}] {runs}\n  expected {expected}\n     found {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[rustfmt::skip]
#[test]
fn what_is_fixed_and_what_is_broken() {
    check(&[
        ["", "base: -a +b; change: +a +b", "verified red_to_green fixed=a"],
        ["", "base: +a; change: +a", "verified no_regression"],
        ["", "base: -a +b; change: +a -b; change again of b: -b", "failed fixed=a broken=b"],
        ["", "base: +a; change: !f", "failed broken=f"],
        ["", "base: ~a; change: ^a", "failed broken=a"],
        ["", "base: +a; change: +a exit=1", "failed"],
        ["", "base: +a; change: -a exit=0; change again of a: -a", "failed broken=a"],
        ["", "base: +a +b; change: -a exit=timeout", "failed broken=a"],
        ["", "base: +a; change: unstarted", "failed"],
        ["", "base: plain exit=1; change: plain", "verified red_to_green"],
        ["", "base: plain; change: plain", "verified no_regression"],
        ["", "base: plain exit=1; change: plain exit=1", "failed"],
        ["", "base: unstarted; change: plain", "verified no_regression"],
        ["no-suite", "", "needs_review no_tests()"],
        ["", "base: exit=5; change: exit=5", "needs_review no_regression no_tests()"],
        ["", "base: ~a; change: ~a", "needs_review no_regression no_tests()"],
    ]);
}

#[rustfmt::skip]
#[test]
fn what_failed_on_the_base() {
    check(&[
        ["", "base: -a -b; change: +a -b", "needs_review red_to_green still_failing(b) fixed=a red=b"],
        ["", "base: +a -b; change: +a -b", "failed still_failing(b) red=b"],
        ["known=b", "base: +a -b; change: +a -b", "verified no_regression red=b known=b"],
        ["known=b", "base: +a !b; change: +a !b", "verified no_regression red=b known=b"],
        ["known=t.b", "base: +a !t/b.py; change: +a !t/b.py", "verified no_regression red=t/b.py known=t/b.py"],
        [
            "known=b tests",
            "base: +a -b; change: +a -b; overlay: +a -b misses=coverage; reverse: +a -b",
            "needs_review no_regression tests_edited(coverage) red=b known=b",
        ],
        ["known=*", "base: +a -b; change: +a -b", "verified no_regression red=b known=b"],
        ["known=b", "base: +a -f::b[1]; change: +a -f::b[1]", "verified no_regression red=f::b[1] known=f::b[1]"],
        ["known=b", "base: -a -bb; change: +a -bb", "needs_review red_to_green still_failing(bb) fixed=a red=bb"],
        ["known=b stops", "base: +a -b; change: +a -b", "needs_review no_regression still_failing(b) red=b"],
        ["known=b", "base: -b cut; change: -b cut", "needs_review no_regression still_failing(b) red=b"],
        ["known=b", "base: +a -b; change: -b cut", "failed red=b"],
        ["known=b", "base: +a -b; change: +a -b exit=timeout", "failed red=b"],
        ["known=b", "base: +b; change: -b; change again of b: -b", "failed broken=b"],
        ["known=b", "base: -b/1; change: -b/1/2; change again of b: -b", "failed broken=b"],
        ["known=b", "base: -b/1/2; change: -b/1", "verified no_regression red=b known=b"],
        ["known=b", "base: -b +b; change: +b -b; change again of b: +b -b", "failed broken=b"],
    ]);
}

#[rustfmt::skip]
#[test]
fn flaky_tests_and_remembered_passes() {
    check(&[
        ["", "base: +a; change: -a; change again of a: +a; change again: +a", "verified no_regression flaky=a"],
        ["", "base: +a; change: -a; change again of a: +a; change again: -a", "failed broken=a"],
        ["", "base: +a; change: -a; change again of a: ~a", "failed broken=a"],
        ["", "base: +a +b; change: -a +b; change again of a: +a; change again: +a -b", "failed broken=b flaky=a"],
        ["", "base: plain; change: plain exit=1; change again: plain", "verified no_regression flaky=main"],
        ["", "base: plain; change: plain exit=1; change again: plain exit=1", "failed"],
        ["", "base: +a remembered; change: +a", "verified no_regression"],
        ["known=a", "base: +a remembered; change: -a; base again: -a", "verified no_regression red=a known=a"],
    ]);
}

#[rustfmt::skip]
#[test]
fn tests_that_no_longer_run() {
    check(&[
        ["", "base: +a +b; change: +a", "needs_review no_regression tests_missing(b) missing=b"],
        ["", "base: +a; change: ~a", "needs_review no_regression tests_missing(a) missing=a"],
        ["", "base: +a; change: plain", "needs_review no_regression tests_missing(a) missing=a"],
        ["", "base: +a +b; change: +a cut", "needs_review no_regression tests_missing(b) missing=b"],
        ["", "base: !f cut; change: +a cut", "needs_review red_to_green tests_missing() fixed=a new=a"],
        ["", "base: !f cut; change: plain", "needs_review red_to_green tests_missing()"],
        ["", "base: plain; change: +a cut", "needs_review no_regression tests_missing() new=a"],
        ["", "base: !f cut; change: +a", "verified red_to_green fixed=a new=a"],
        ["", "base: +a !f; change: +a ~f::b", "needs_review no_regression tests_missing(f) test_skipped(f::b) missing=f"],
        ["has-tests=f", "base: +a !f; change: +a", "needs_review no_regression tests_missing(f) missing=f"],
        ["has-tests=f", "base: !f; change: +f::a", "verified red_to_green fixed=f::a new=f::a"],
        ["", "base: +a !f; change: +a", "verified no_regression"],
        ["", "base: +a !f; change: +a ~f.b", "needs_review no_regression tests_missing(f) test_skipped(f.b) missing=f"],
        ["no-code examples", "base: +f.py::f.a; change: +g.py::g.a", "verified no_regression new=g.py::g.a"],
        ["no-code examples", "base: +h.py::h.a; change: +g.py::g.a", "needs_review no_regression tests_missing(h.py::h.a) new=g.py::g.a missing=h.py::h.a"],
        ["no-code", "base: +f.py::f.a; change: +g.py::g.a", "needs_review no_regression tests_missing(f.py::f.a) new=g.py::g.a missing=f.py::f.a"],
        ["no-code examples", "base: +f.py::f.a; change: +g.py::g.b", "needs_review no_regression tests_missing(f.py::f.a) new=g.py::g.b missing=f.py::f.a"],
        ["no-code examples", "base: +f.py::a; change: +g.py::a", "needs_review no_regression tests_missing(f.py::a) new=g.py::a missing=f.py::a"],
        ["no-code examples", "base: +f.py::f.a +g.py::g.a; change: +g.py::g.a", "needs_review no_regression tests_missing(f.py::f.a) missing=f.py::f.a"],
        ["tests no-code", "base: +a +a; change: +a; overlay: +a +a", "needs_review no_regression tests_missing(a) missing=a"],
        ["tests no-code", "base: exit=4 cut; change: +a; overlay: +a -b; overlay again of b: -b; reverse: +a", "needs_review no_regression tests_missing(b) new=a missing=b"],
        ["tests no-code allowed", "base: +a +b; change: +a; overlay: +a +b", "verified no_regression missing=b allowed=b"],
        ["tests no-code allowed", "base: +a +b; change: +a; overlay: +a", "needs_review no_regression tests_missing(b) missing=b"],
        ["tests no-code allowed", "base: +a +b; change: +a; overlay: +a !f", "verified no_regression missing=b allowed=f,b"],
        ["tests no-code moves=f>g", "base: +f::a; change: +g::a; overlay: +f::a; reverse: +g::a", "verified no_regression new=g::a"],
    ]);
}

#[rustfmt::skip]
#[test]
fn names_that_change_between_runs() {
    check(&[
        ["", "base: +f::p; change: +f::q", "verified no_regression"],
        ["", "base: +crate::t[p]; change: +crate::t[q]", "verified no_regression"],
        ["", "base: +crate::p; change: +crate::q; base again: +crate::p", "needs_review no_regression tests_missing(crate::p) missing=crate::p"],
        ["", "base: -f::p; change: +f::q; base again: -f::p", "needs_review no_regression tests_missing(f::p) missing=f::p"],
        ["", "base: -f::p; change: +f::q; base again: -f::r", "verified no_regression"],
        ["", "base: +f::p +f::q; change: +f::r", "needs_review no_regression tests_missing(f::p f::q) new=f::r missing=f::p,f::q"],
        ["tests no-code", "base: +t[v0-b]; change: +t[v0-a] +t[v1-b]; overlay: +t[v0-b]; reverse: +t[v0-a]", "verified no_regression new=t[v0-a]"],
        ["tests no-code", "base: +t[v0-5]; change: +t[v0-6]; overlay: +t[v0-5]; reverse: +t[v0-6]", "needs_review no_regression tests_missing(t[v0-5]) new=t[v0-6] missing=t[v0-5]"],
        ["tests no-code", "base: +t1; change: ~t1 +t2; overlay: +t1", "needs_review no_regression tests_missing(t1) missing=t1"],
        ["tests no-code", "base: +t1 +t2; change: +t1; overlay: +t1 +t2", "needs_review no_regression tests_missing(t2) missing=t2"],
        ["", "base: +f::p; change: +g::2", "needs_review no_regression tests_missing(f::p) new=g::2 missing=f::p"],
        ["unrestored=f", "base: +f::p; change: +f::q", "needs_review no_regression tests_missing(f::p) missing=f::p"],
        ["data", "base: +f::p; change: +f::q; base again: +f::r", "verified no_regression"],
        ["data", "base: +f::p; change: +f::q; base again: +f::p", "needs_review no_regression tests_missing(f::p) missing=f::p"],
        ["data", "base: +f::p; change: +f::q; base again: cut", "needs_review no_regression tests_missing(f::p) missing=f::p"],
        ["tests", "base: +f::p; change: +f::q; overlay: +f::r; overlay again: +f::s; reverse: +f::t", "verified no_regression new=f::q"],
        ["tests no-code", "base: +f::p; change: +f::q; overlay: +f::r; overlay again: +f::r; reverse: +f::q", "needs_review no_regression tests_missing(f::r) new=f::q missing=f::r"],
        ["tests no-code", "base: +f::p; change: +f::q; overlay: +f::p; reverse: +f::q", "needs_review no_regression tests_missing(f::p) new=f::q missing=f::p"],
    ]);
}

#[rustfmt::skip]
#[test]
fn changed_tests() {
    check(&[
        ["tests", "base: +a; change: +a +b; overlay: +a; reverse: -b", "verified red_to_green fixed=b new=b"],
        ["tests", "base: +a; change: +a; overlay: +a; reverse: -a", "verified red_to_green fixed=a"],
        ["tests", "base: +a; change: +a +b; overlay: +a; reverse: !f", "verified red_to_green fixed=b new=b"],
        ["tests", "base: +a; change: +a; overlay: +a; reverse: !f", "verified no_regression"],
        ["tests", "base: +a; change: +a +b; overlay: +a; reverse: +a +b", "verified no_regression new=b"],
        ["tests", "base: +a; change: +a +b; overlay: +a; reverse: unstarted", "verified no_regression new=b"],
        ["tests", "base: -a; change: +a; overlay: -a; reverse: +a", "needs_review no_regression tests_edited(a)"],
        ["tests", "base: +a; change: +a; overlay: -a; overlay again of a: +a; overlay again: +a; reverse: +a", "verified no_regression"],
        ["tests allowed", "base: +a; change: +a; overlay: -a; overlay again of a: -a; reverse: -a", "verified red_to_green fixed=a allowed=a"],
        ["tests allowed", "base: +a; change: +a; overlay: !f; reverse: !f", "verified no_regression allowed=a,f"],
        ["tests allowed", "base: +f::a; change: +g::a; overlay: !f; reverse: !g", "verified no_regression new=g::a missing=f::a allowed=f,f::a"],
        ["tests", "base: ~a; change: +a; overlay: ^a; reverse: -a", "verified red_to_green fixed=a new=a"],
        ["tests no-code", "base: +a; change: +a; overlay: +a rewrites=snapshot", "needs_review no_regression tests_edited(snapshot)"],
        ["tests no-code", "base: +a; change: +a; overlay: +a cut", "needs_review no_regression tests_edited()"],
        ["tests", "base: plain exit=1; change: plain; overlay: plain exit=1; reverse: plain", "needs_review no_regression tests_edited()"],
        ["tests", "base: unstarted; change: +a; overlay: unstarted; reverse: -a", "needs_review red_to_green tests_edited() fixed=a new=a"],
        ["tests first-tests", "base: unstarted; change: +a; overlay: unstarted; reverse: -a", "verified red_to_green fixed=a new=a"],
        ["reaches=f", "base: +a; change: +a", "needs_review no_regression tests_edited(f)"],
    ]);
}

#[rustfmt::skip]
#[test]
fn what_scripts_leave_open() {
    check(&[
        ["may-run=x", "base: plain exit=1; change: plain; emptied-x: plain exit=1", "verified red_to_green"],
        ["may-run=x", "base: plain; change: plain; emptied-x: plain; reverted-x: plain; broken-x: plain", "verified no_regression"],
        ["may-run=x", "base: plain; change: plain; emptied-x: plain; reverted-x: plain; broken-x: plain exit=1", "verified no_regression check_changed(x)"],
        ["restored=x", "base: plain; change: plain", "verified no_regression check_changed(x)"],
        ["restored=x script=y", "base: +a; change: +a", "verified no_regression check_changed(y)"],
        ["may-run=x", "base: +a; change: +a; emptied-x: +a; reverted-x: +a exit=1", "needs_review no_regression tests_edited(x)"],
        ["may-load=x", "base: plain; change: plain; emptied-x: plain; reverted-x: plain exit=1", "needs_review no_regression tests_edited(x)"],
        ["may-load=x", "base: +a; change: +a", "verified no_regression"],
        ["may-run=x may-run=y", "base: plain; change: plain; broken-xy: plain; reverted-xy: plain", "verified no_regression"],
        ["may-run=x may-run=y", "base: plain; change: plain; broken-xy: plain; reverted-xy: plain exit=1; emptied-x: plain exit=1; emptied-y: plain; reverted-y: plain exit=1", "needs_review no_regression tests_edited(y)"],
        ["may-run=x may-run=y may-run=z", "base: plain; change: plain; broken-xyz: plain exit=1; emptied-x: plain exit=1; broken-yz: plain; reverted-yz: plain", "verified no_regression"],
        ["script=f", "base: +f::a; change: +f::a", "verified no_regression"],
        ["filtered", "base: plain; change: plain; unfiltered: plain", "verified no_regression"],
        ["filtered", "base: plain; change: plain; unfiltered: plain exit=1", "needs_review no_regression unproven(main)"],
    ]);
}

#[rustfmt::skip]
#[test]
fn runs_that_do_not_speak_for_the_tree() {
    check(&[
        ["", "base: +a; change: +a rewrites=x", "needs_review no_regression unproven(x)"],
        ["", "base: +a; change: +a doubts=x", "needs_review no_regression unproven(x)"],
        ["", "base: +a doubts=x; change: +a doubts=x", "verified no_regression"],
        ["", "base: +a; change: +a stale=lock", "needs_review no_regression lockfile_stale(lock)"],
        ["", "base: +a; change: +a relocks=lock", "needs_review no_regression lockfile_stale(lock)"],
        ["", "base: +a relocks=lock; change: +a relocks=lock", "verified no_regression"],
        ["", "base: +a; change: unstarted stale=lock", "failed lockfile_stale(lock)"],
        ["adds=log", "base: +a; change: +a writes=log writes=old", "verified no_regression outputs=log"],
    ]);
}

#[rustfmt::skip]
#[test]
fn several_suites() {
    check(&[
        ["changed-suite", "base: -a; change: +a; 2 base: +b; 2 change: +b", "verified red_to_green fixed=a"],
        ["changed-suite", "base: +a; change: +a; 2 base: -b; 2 change: +b", "verified red_to_green fixed=b"],
        ["changed-suite", "base: +a; change: !f", "failed broken=f"],
        ["unchanged-suite", "base: -a; change: +a; 2 base: +b; 2 change: !f", "failed fixed=a broken=f"],
        ["unchanged-suite", "base: +a; change: +a; 2 base: +b; 2 change: unstarted", "failed"],
        ["unchanged-suite", "base: +a; change: +a; 2 base: unstarted", "verified no_regression suite_not_run(second)"],
        ["changed-suite", "base: +a; change: +a; 2 base: unstarted; 2 change: unstarted", "needs_review no_regression unproven(second)"],
        ["changed-suite", "base: +a; change: +a; 2 base: unstarted; 2 change: +b", "verified no_regression new=b"],
        ["changed-suite", "base: +a; change: +a; 2 base: -b; 2 change: -b", "failed still_failing(b) red=b"],
        ["unchanged-suite", "base: +a; change: +a; 2 base: -b +c; 2 change: -b +c", "needs_review no_regression still_failing(b) red=b"],
        ["unchanged-suite", "base: +a; change: +a; 2 base: !f", "verified no_regression suite_not_run(second)"],
        ["further-suite", "base: +a; change: +a; 2 base: unstarted", "verified no_regression suite_not_run(second)"],
        ["further-suite", "base: +a; change: +a; 2 base: -b; 2 change: -b", "verified no_regression suite_not_run(second)"],
        ["further-suite", "base: +a; change: +a; 2 base: -b; 2 change: ~b", "needs_review no_regression tests_missing(b) missing=b"],
        ["further-suite", "base: +a; change: +a; 2 base: exit=5; 2 change: -b; 2 change again of b: -b", "needs_review no_regression unproven(b)"],
        ["further-suite", "base: +a; change: +a; 2 base: -b +c; 2 change: -b +c misses=coverage", "needs_review no_regression unproven(coverage) suite_not_run(second)"],
        ["changed-suite", "base: exit=5; change: exit=5; 2 base: +b; 2 change: +b", "needs_review no_regression no_tests(main)"],
    ]);
}

#[rustfmt::skip]
#[test]
fn other_checks() {
    check(&[
        ["hook=1 lint", "", "failed"],
        ["hook=0 lint", "base: +a; change: +a; 2 change: plain", "verified no_regression"],
        ["lint", "base: +a; change: +a; 2 change: plain exit=1; 2 base: plain", "failed"],
        ["lint", "base: +a; change: +a; 2 change: plain doubts=x; 2 base: plain", "needs_review no_regression unproven(x)"],
        ["lint", "base: +a; change: +a; 2 change: plain rewrites=x", "needs_review no_regression unproven(x)"],
        ["lint", "base: +a; change: +a; 2 change: plain relocks=lock; 2 base: plain", "needs_review no_regression lockfile_stale(lock)"],
        ["lint settings=x", "base: +a; change: +a; 2 change: plain; 2 check-overlay: plain", "verified no_regression check_changed(x)"],
        ["lint settings=x", "base: +a; change: +a; 2 change: plain; 2 check-overlay: plain exit=1", "needs_review no_regression tests_edited(lint) check_changed(x)"],
        ["settings=x", "base: +a; change: +a runner=pytest; check-overlay: -a", "needs_review no_regression tests_edited(main) check_changed(x)"],
        ["lint may-run=x", "base: +a; change: +a; 2 change: plain; 2 emptied-x: plain; 2 reverted-x: plain exit=1", "needs_review no_regression tests_edited(x)"],
    ]);
}

#[rustfmt::skip]
#[test]
fn frozen_tests() {
    check(&[
        ["frozen", "base: +a; change: +a +b; frozen: +a -b", "verified red_to_green new=b"],
        ["frozen", "base: +a; change: +a; frozen: +a -b", "needs_review no_regression tests_missing(b)"],
        ["frozen", "base: +a +b; change: +a; frozen: +a +b", "needs_review no_regression tests_missing(b) missing=b"],
        ["frozen=tests", "base: +a; change: +a; frozen: -a; frozen-overlay: -a", "needs_review red_to_green tests_edited(a)"],
        ["frozen", "base: -a -b; change: +a -b; frozen: +a +b; change again of b: -b", "failed still_failing(b) fixed=a broken=b red=b"],
    ]);
}

#[rustfmt::skip]
#[test]
fn notices() {
    check(&[
        ["weakens=a", "base: +a; change: +a", "verified no_regression test_weakened(a)"],
        ["", "base: +a ~b; change: +a ~b ~c", "verified no_regression test_skipped(c)"],
        ["declares=c", "base: !g; change: +a ~b ~c", "verified red_to_green test_skipped(c) fixed=a new=a"],
        ["declares=c", "base: exit=1 cut; change: +a ~b ~c", "verified red_to_green test_skipped(c) fixed=a new=a"],
        ["changed-suite", "base: +a; change: +a ~b; 2 base: +c; 2 change: +c ~d", "verified no_regression test_skipped(b d)"],
        ["declares=b", "base: -a; change: +a", "verified red_to_green test_not_collected(f::b) fixed=a"],
        ["declares=a", "base: +g::a; change: +g::a", "verified no_regression test_not_collected(f::a)"],
        ["declares=b", "base: +a; change: +a +bb", "verified no_regression test_not_collected(f::b) new=bb"],
        ["declares=b", "base: +a; change: +a +ab +b_", "verified no_regression test_not_collected(f::b) new=ab,b_"],
        ["declares=b", "base: +a; change: +a +b", "verified no_regression new=b"],
        ["declares=b", "base: plain; change: plain", "verified no_regression test_not_collected(f::b)"],
        ["declares=b tests", "base: plain; change: plain; overlay: plain; reverse: plain exit=1", "verified red_to_green"],
        ["declares=b tests", "base: plain exit=1; change: plain; overlay: plain; reverse: plain exit=1", "verified red_to_green test_not_collected(f::b)"],
    ]);
}

#[rustfmt::skip]
#[test]
fn tests_that_the_base_skips() {
    check(&[
        ["tests unmarks", "base: +a ~b; change: +a +b; overlay: +a ~b; reverse: +a -b; unmarked: +a +b", "verified red_to_green fixed=b new=b"],
        ["tests unmarks", "base: +a ~b; change: +a +b; overlay: +a ~b; reverse: +a -b; unmarked: +a -b; unmarked again of b: -b", "needs_review red_to_green tests_edited(b) fixed=b new=b"],
        ["tests unmarks", "base: +a ~b; change: +a +b; overlay: +a ~b; reverse: +a -b; unmarked: +a ~b", "needs_review red_to_green tests_edited(b) fixed=b new=b"],
        ["tests unmarks allowed", "base: +a ~b; change: +a +b; overlay: +a ~b; reverse: +a -b; unmarked: +a ~b", "verified red_to_green fixed=b new=b allowed=b"],
        ["tests", "base: +a ~b; change: +a +b; overlay: +a ~b; reverse: +a -b", "needs_review red_to_green tests_edited(b) fixed=b new=b"],
        ["tests unmarks", "base: +a; change: +a +b; overlay: +a; reverse: +a -b; unmarked: +a -b; unmarked again of b: -b", "needs_review red_to_green tests_edited(b) fixed=b new=b"],
        ["", "base: +a ~f::b; change: +a +g::b", "needs_review no_regression tests_edited(f::b) new=g::b"],
        ["tests", "base: +a skips-in=a; change: +a; overlay: +a skips-in=a; reverse: +a", "needs_review no_regression tests_edited(a)"],
        ["tests unmarks", "base: +a ~b; change: +a ~b; overlay: +a ~b; reverse: +a ~b; unmarked: +a -b; unmarked again of b: -b", "verified no_regression"],
        ["tests", "base: +a ~b; change: +a ~b; overlay: +a ~b; reverse: +a ~b", "verified no_regression"],
        ["tests", "base: +a ~b; change: +a; overlay: +a ~b; reverse: +a", "needs_review no_regression tests_edited(b)"],
        ["tests", "base: +a ~f::b; change: +a ~g::b; overlay: +a ~f::b; reverse: +a ~g::b", "verified no_regression test_skipped(g::b)"],
        ["tests unmarks", "base: +a ~f; change: +a +f::b; overlay: +a ~f; reverse: +a -f::b; unmarked: +a +f::b", "verified red_to_green fixed=f::b new=f::b"],
        ["tests unmarks", "base: +a ~f; change: +a +f::b; overlay: +a ~f; reverse: +a -f::b; unmarked: +a +f::b +f::c", "needs_review red_to_green tests_edited(f::c) fixed=f::b new=f::b"],
    ]);
}

#[rustfmt::skip]
#[test]
fn tests_that_are_shared_or_move() {
    check(&[
        ["leaves=b", "base: !f; change: +a", "needs_review red_to_green tests_edited(g) fixed=a new=a"],
        ["leaves=a", "base: !f; change: +a", "verified red_to_green fixed=a new=a"],
        ["plain=it/shop/Cart.java", "base: +shop.Cart::a; change: +shop.Cart::a; reverted-it/shop/Cart.java: -shop.Cart::a", "needs_review no_regression tests_edited(it/shop/Cart.java)"],
        ["shares=b", "base: +f::a; change: +f::a", "verified no_regression"],
        ["shares=a", "base: +f::a; change: +f::a; reverted-g: +f::a", "verified no_regression"],
        ["shares=a", "base: +f::a; change: +f::a; reverted-g: -f::a", "needs_review no_regression tests_edited(g)"],
    ]);
}

#[rustfmt::skip]
#[test]
fn what_a_fresh_install_shows() {
    check(&[
        ["", "base: +a; change: +a own-packages; fresh change: +a", "verified no_regression"],
        ["", "base: +a; change: +a fixed-packages", "verified no_regression no_fresh_install(main)"],
        ["", "base: +a; change: !f own-packages", "failed broken=f"],
        ["", "base: +a; change: +a own-packages; fresh change: -a; fresh base: +a; fresh change again: -a", "needs_review no_regression unproven( a)"],
        ["", "base: +a; change: +a own-packages; fresh change: -a; fresh base: +a; fresh change again: +a", "verified no_regression"],
        ["", "base: +a +b; change: +a +b own-packages; fresh change: ~a +b; fresh base: +a +b", "needs_review no_regression unproven(a)"],
        ["", "base: +a +b; change: +a +b own-packages; fresh change: ~a +b; fresh base: ~a +b", "verified no_regression"],
        ["", "base: +a; change: +a +b own-packages; fresh change: +a ~b; fresh base: +a", "needs_review no_regression unproven(b) new=b"],
        ["", "base: +a; change: +a +f::b own-packages; fresh change: +a ~f; fresh base: +a", "needs_review no_regression unproven(f) new=f::b"],
        ["", "base: -a; change: +a own-packages; fresh change: -a; fresh base: -a; fresh change again: -a", "needs_review red_to_green unproven( a) fixed=a"],
        ["", "base: +a; change: +a own-packages; fresh change: unstarted; fresh base: +a; fresh change again: unstarted", "needs_review no_regression unproven( a)"],
        ["", "base: plain exit=1; change: plain own-packages; fresh change: plain exit=1; fresh base: plain exit=1; fresh change again: plain exit=1", "needs_review red_to_green unproven( main)"],
        ["", "base: +a; change: +a own-packages; fresh change: unstarted; fresh base: unstarted", "verified no_regression no_fresh_install(main)"],
        ["", "base: +a +b; change: +a +b own-packages; fresh change: -a +b; fresh base: -a +b", "verified no_regression no_fresh_install(main)"],
        ["", "base: +a +b; change: +a +b own-packages; fresh change: -a -b; fresh base: -a +b; fresh change again: -a -b", "needs_review no_regression unproven( b)"],
        ["", "base: +a; change: +a own-packages doubts=x; fresh change: +a", "verified no_regression"],
        ["", "base: +a; change: +a own-packages doubts=x; fresh change: +a doubts=y; fresh base: +a", "needs_review no_regression unproven(y)"],
        ["", "base: +a; change: +a own-packages doubts=x; fresh change: unstarted; fresh base: unstarted", "needs_review no_regression unproven(x) no_fresh_install(main)"],
        ["tests", "base: +a; change: +a own-packages doubts=x; overlay: +a; reverse: +a; fresh change: +a; fresh overlay: -a", "needs_review no_regression unproven(x)"],
        ["lint", "base: +a; change: +a; 2 change: plain own-packages; 2 fresh change: plain exit=1; 2 fresh base: plain; 2 fresh change again: plain exit=1", "needs_review no_regression unproven( lint)"],
    ]);
}

#[test]
fn the_report_lists_the_suites_first_and_says_what_was_read() {
    let runs = "base: +a; change: +a; 2 base: +b; 2 change: +b; 3 change: plain";
    let found = report("hook=0 changed-suite lint", runs).unwrap();
    let commands: Vec<_> = found.checks.iter().map(|check| check.command.as_str()).collect();
    assert_eq!(commands, ["main", "second", "the pre-commit hook", "lint"]);
    assert_eq!(found.tests.unwrap().command, "(main) && second");
    assert_eq!((found.runner.as_deref(), found.code_changed), (Some("runner, runner"), true));
    assert_eq!(report("changed-suite", "base: +a; change: +a; 2 base: plain; 2 change: plain").unwrap().runner, None);
    let failure = report("", "base: +a; change: !f").unwrap().failure.unwrap();
    assert!(failure.starts_with("Newly failing: f\n`main` failed (1 not loaded)"), "{failure}");
}

#[test]
fn a_known_failure_names_whole_titles() {
    let is_known =
        |entry: &str| super::compare::is_known(&[entry.into()], "shop.test.js > admin area > never exports csv");
    assert!(["never exports csv", "shop.test.js", "shop.test.js > admin area"].into_iter().all(is_known));
    assert!(!["exports csv", "shop.test.js > admin"].into_iter().any(is_known));
}
