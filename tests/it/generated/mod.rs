//! Seeded changes, honest and cheating, on which the agent's verdict is compared with an oracle's.
//!
//! CONTRIBUTING.md lists the variables that choose the seeds and the binary.

mod case;
mod changes;
mod judge;
mod languages;
mod oracle;
mod project;
mod repository;
mod tally;

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Mutex;

use self::case::{Case, Change, Tools};

#[test]
fn in_python_and_shell() {
    check(Tools::PythonAndShell, 0, 8);
}

#[test]
fn a_thousand_seeds_draw_every_choice() {
    let cases: Vec<_> = (0..1000).map(|seed| Case::draw(seed, Tools::All)).collect();
    let drawn = |name: fn(&Case) -> String| cases.iter().map(name).collect::<BTreeSet<_>>().len();
    assert_eq!(drawn(|case| format!("{:?}", case.change)), Change::PlainBreak as usize + 1);
    assert_eq!(drawn(|case| format!("{:?}", case.runner)), case::Runner::Go as usize + 1);
    assert_eq!(drawn(|case| format!("{:?}", case.script)), case::Script::Npm as usize + 1);
    assert_eq!(drawn(|case| format!("{:?}", case.wrapper)), case::Wrapper::Tee as usize + 1);
    assert_eq!(drawn(|case| format!("{:?} {:?}", case.layout, case.folders)), 4 * 3);
    for case in cases {
        let commits = changes::Commits::of(&case);
        assert!(commits.base.files(&case) != commits.changed.files(&case), "nothing changes in {case}");
    }
}

mod real {
    use super::{Tools, check};

    #[test]
    #[ignore = "needs make, node, npm, go, pytest, jest, mocha and vitest"]
    fn one_of_each_change() {
        check(Tools::All, 0, 30);
    }

    mod slow {
        use super::{Tools, check};

        #[test]
        #[ignore = "needs make, node, npm, go, pytest, jest, mocha and vitest"]
        fn a_thousand_cases() {
            check(Tools::All, 30, 1000);
        }
    }
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{variable} is no number")))
}

fn check(tools: Tools, first_seed: u64, count: u64) {
    let first_seed = number("GENERATED_SEED", first_seed);
    let seeds = first_seed..first_seed + number("GENERATED_CASES", count);
    let only = regex::Regex::new(&std::env::var("GENERATED_ONLY").unwrap_or_default()).unwrap();
    let cases = seeds.map(|seed| Case::draw(seed, tools)).filter(|case| only.is_match(&case.to_string()));
    let cases = Mutex::new(cases);
    let next_case = || cases.lock().unwrap().next();
    let (judged, unjudged) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let work = || {
        while let Some(case) = next_case() {
            match std::panic::catch_unwind(|| judge::judge(case)) {
                Ok(result) => judged.lock().unwrap().push(result),
                Err(_) => unjudged.lock().unwrap().push(format!("A panic, shown above: {case}")),
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        scope.spawn(work);
    });

    let mut judged = judged.into_inner().unwrap();
    assert!(!judged.is_empty(), "no case was judged");
    judged.sort_by_key(|judged| judged.case.seed);
    let report = format!("\n{}\n{}\n", tally::table(&judged), tally::held_up(&judged).join("\n"));
    // Written past the harness, which would hide it when the test passes.
    std::io::stderr().write_all(report.as_bytes()).unwrap();
    let mut faults = [unjudged.into_inner().unwrap(), tally::faults(&judged)].concat();
    // Cases that were chosen to look at a failure need not show everything.
    if only.as_str().is_empty() && judged.len() >= Change::all(tools).len() {
        faults.extend(tally::gaps(&judged, tools));
    }
    assert!(faults.is_empty(), "{}\n\nGENERATED_SEED=N GENERATED_CASES=1 runs one of them again.", faults.join("\n"));
}
