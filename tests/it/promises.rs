//! What a release offered is still there. Taking something away or renaming it fails here; adding does not.

use std::path::PathBuf;

use agent::{Approval, Decision, Error, ErrorKind, Evidence, Outcome, PullRequest, Reason, Status, Task, Tests, Usage};
use serde_json::json;

use crate::formats::shop::{RATES_TASK, raise, shop, suite};
use crate::kit::*;

#[test]
fn every_command_takes_the_flags_that_it_took() {
    let world = World::empty();
    for release in Release::all() {
        for line in release.text("commands.txt").lines() {
            let (command, flags) = line.split_once(": ").unwrap();
            let words: Vec<_> = command.split(' ').skip(1).collect();
            let help = Help::of(&world, &words);
            let gone: Vec<_> = flags.split(' ').filter(|flag| !help.flags.iter().any(|kept| kept == flag)).collect();
            assert!(gone.is_empty(), "`{command}` no longer takes {gone:?}");
        }
    }
}

#[test]
fn json_has_the_fields_that_it_had() {
    let world = shop();
    let script = || world.model.script([raise("HOME"), raise("ABROAD"), say("Raise both")]);
    script();
    let task = world.agent(&["task", RATES_TASK, "--yes", "--pr", "--json"]).ends("verified");
    let verify = world.agent(&["verify", &task.field("branch"), "--base", "trunk", "--json"]).ends("verified");
    let search = world.agent(&["search", "test_home", "--limit", "1", "--json"]).exits(0);
    script();
    let eval = world.agent(&["eval", &suite(&world), "--json", "--max-steps", "3"]).exits(0);

    for release in Release::all() {
        for (name, run) in [("task", &task), ("verify", &verify), ("eval", &eval)] {
            assert_keeps_fields(&run.json(), &release.json(&format!("printed/{name}.json")), name);
        }
        assert_keeps_fields(&search.json()["results"][0], &release.json("printed/search.json")["results"][0], "search");
    }
}

#[test]
fn statuses_reasons_and_evidence_keep_their_names_and_exit_codes() {
    for (status, name, code) in [
        (Status::Verified, "verified", 0_u8),
        (Status::Planned, "planned", 0),
        (Status::Failed, "failed", 1),
        (Status::NeedsReview, "needs_review", 3),
        (Status::Waiting, "waiting", 4),
        (Status::NoChange, "no_change", 5),
        (Status::Error, "error", 6),
        (Status::Interrupted, "interrupted", 130),
    ] {
        assert_named(status, name);
        assert_eq!(status.exit_code(), code);
    }
    assert_named(Reason::TestsEdited, "tests_edited");
    assert_named(Reason::TestsMissing, "tests_missing");
    assert_named(Reason::StillFailing, "still_failing");
    assert_named(Reason::NoTests, "no_tests");
    assert_named(Reason::StepLimit, "step_limit");
    assert_named(Reason::CostLimit, "cost_limit");
    assert_named(Reason::TimeLimit, "time_limit");
    assert_named(Reason::Stuck, "stuck");
    assert_named(Reason::Rejected, "rejected");
    assert_named(Reason::Unmeasured, "unmeasured");
    assert_named(Evidence::RedToGreen, "red_to_green");
    assert_named(Evidence::NoRegression, "no_regression");
}

#[track_caller]
fn assert_named<T>(value: T, name: &str)
where
    T: Copy + Eq + std::fmt::Debug + std::fmt::Display + serde::Serialize + serde::de::DeserializeOwned,
{
    assert_eq!(value.to_string(), name);
    assert_eq!(json!(value), name);
    assert_eq!(serde_json::from_value::<T>(json!(name)).unwrap(), value);
}

#[test]
fn the_library_reads_an_outcome_into_fields_of_the_same_types() {
    for release in Release::all() {
        let printed = release.json("printed/task.json");
        let outcome: Outcome = serde_json::from_value(printed.clone()).unwrap();
        let tests: Option<Tests> = outcome.tests;
        let tests = tests.unwrap();
        let pr: Option<PullRequest> = outcome.pr;
        let pr = pr.unwrap();
        let usage: Usage = outcome.usage;
        let read = json!({
            "run": typed::<String>(outcome.run),
            "status": typed::<Status>(outcome.status),
            "reasons": typed::<Vec<Reason>>(outcome.reasons),
            "summary": typed::<String>(outcome.summary),
            "branch": typed::<Option<String>>(outcome.branch),
            "base": typed::<String>(outcome.base),
            "commit": typed::<Option<String>>(outcome.commit),
            "files": typed::<Vec<String>>(outcome.files),
            "evidence": typed::<Option<Evidence>>(outcome.evidence),
            "tests": {
                "command": typed::<String>(tests.command),
                "fixed": typed::<Vec<String>>(tests.fixed),
                "broken": typed::<Vec<String>>(tests.broken),
                "still_failing": typed::<Vec<String>>(tests.still_failing),
                "new": typed::<Vec<String>>(tests.new),
                "missing": typed::<Vec<String>>(tests.missing),
                "flaky": typed::<Vec<String>>(tests.flaky),
            },
            "pr": {"number": typed::<u64>(pr.number), "url": typed::<String>(pr.url), "draft": typed::<bool>(pr.draft)},
            "steps": typed::<u32>(outcome.steps),
            "usage": {
                "input_tokens": typed::<u64>(usage.input_tokens),
                "cached_tokens": typed::<u64>(usage.cached_tokens),
                "output_tokens": typed::<u64>(usage.output_tokens),
                "cost_usd": typed::<Option<f64>>(usage.cost_usd),
            },
            "reflection": typed::<Option<PathBuf>>(outcome.reflection),
            "patch": typed::<Option<PathBuf>>(outcome.patch),
        });
        assert_keeps_values(&printed, &read, "outcome");
    }
}

/// Compiles only while the value has this type.
fn typed<T>(value: T) -> T {
    value
}

/// The compiler does most of the checking. `examples.rs` takes the library through whole runs.
#[test]
fn a_task_is_built_as_the_docs_show_and_wrong_set_up_is_an_error() {
    let no_repository = tempfile::tempdir().unwrap();
    for task in [Task::new("Fix it"), Task::edit("rates.py", "5", "10"), Task::apply("--- a/rates.py\n")] {
        let result: Result<Outcome, Error> = task
            .repository(no_repository.path().join("missing"))
            .test("python3 -m unittest -v")
            .model("replay:replies.jsonl")
            .branch("fix/rates")
            .title("Raise the rates")
            .body("The accountants asked for it.")
            .pull_request()
            .approve_with(|approval: &Approval| match approval {
                Approval::Diff(diff) if diff.is_empty() => Decision::Wait,
                Approval::Diff(_) => Decision::Approve,
                Approval::Command(command) if command == "ls" => Decision::ApproveAll,
                _ => Decision::Reject("Run nothing but the tests.".into()),
            })
            .run();
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(![ErrorKind::Outside, ErrorKind::Interrupted].contains(&error.kind()));
        let error: Box<dyn std::error::Error + Send + Sync> = error.into();
        assert_mentions(&error.to_string(), &["missing"]);
    }
}

#[tokio::test]
async fn a_task_runs_inside_a_runtime_and_refuses_what_it_cannot_honour() {
    for (task, words) in [
        (Task::verify("HEAD").pull_request(), "only runs the checks"),
        (Task::new("Fix it").max_steps(0), "max_steps is 0"),
        (Task::new("Fix it").max_cost(f64::NAN), "max_cost is not valid"),
    ] {
        assert_mentions(&tokio::spawn(task.run_async()).await.unwrap().unwrap_err().to_string(), &[words]);
    }
    assert_eq!(Task::new("Fix it").max_cost(-1.0).run().unwrap_err().kind(), ErrorKind::Usage);
}
