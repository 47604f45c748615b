//! The main job, from a task to a pull request, and the flags that shape it.

use serde_json::json;

use crate::kit::*;

fn body(world: &World) -> String {
    world.github.only_pull()["body"].as_str().unwrap().into()
}

#[test]
fn a_task_becomes_a_verified_pull_request() {
    let world = World::shop();
    world.model.script([
        call("search_code", json!({"query": "DIWALI_DISCOUNT_RATE"})),
        call("update_plan", json!({"steps": [{"text": "Correct the constant", "files": [CALCULATOR]}]})),
        fix(),
        say("Raise the Diwali rate\n\nThe promotion promises ten percent."),
    ]);
    let run = world.task(&["--pr"]).ends("verified");

    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_eq!(world.github.repo.sha(&run.field("branch")), run.field("commit"));
    assert_eq!(world.model.requests().len(), 4, "a run that goes well makes no request beyond its steps");

    let pull = world.github.only_pull();
    assert_eq!(run.json()["pr"], json!({"number": pull["number"], "url": pull["html_url"], "draft": false}));
    assert_eq!(pull["head"]["ref"], run.field("branch"));
    assert_eq!(pull["base"]["ref"], "trunk");
    assert_eq!(pull["title"], "Raise the Diwali rate");
    world.assert_snapshot("body_verified", &body(&world));
}

#[test]
fn a_hole_opens_the_body_of_a_draft() {
    let world = World::shop();
    world.model.script([edit("test_suite.py", "90_000", "95_000"), say("Expect five"), say("Expect five")]);
    world.task(&["--pr"]).ends("needs_review");

    assert_eq!(world.github.only_pull()["draft"], true);
    world.assert_snapshot("body_needs_review", &body(&world));
}

#[test]
fn the_body_says_when_no_test_shows_the_change() {
    let world = World::shop_with(&[(CALCULATOR, &fixed_calculator())]);
    world.model.script([write("NOTES.md", "The Diwali rate is a tenth.\n"), say("Write the rate down")]);
    world.task(&["--pr"]).ends("verified");
    world.assert_snapshot("body_no_regression", &body(&world));
}

#[test]
fn the_json_object_describes_the_run() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = world.task(&[]).ends("verified");

    assert_eq!(run.field("base"), world.repo.sha("trunk"));
    world.assert_snapshot("task_json", &format!("{:#}", run.json()));
}

#[test]
fn the_commit_is_the_users_and_says_what_and_why() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the Diwali rate\n\nThe promotion promises ten percent.")]);
    let run = world.task(&[]).ends("verified");

    let show = |format: &str| world.repo.git(&["show", "-s", &format!("--format={format}"), &run.field("commit")]);
    assert_eq!(show("%an|%s|%P").trim(), format!("Asha Rao|Raise the Diwali rate|{}", run.field("base")));
    assert_mentions(&show("%b"), &["promises ten percent"]);
}

#[test]
fn without_json_the_output_is_plain_and_names_the_result() {
    let mut world = World::shop();
    world.unset_env("NO_COLOR");
    world.model.script([fix(), say("Raise the rate \u{1b}[2Jto ten percent")]);
    let run = world.agent(&["task", TASK, "--test", TEST, "--yes", "--pr"]).exits(0);

    assert_omits(&run.output(), &["\u{1b}", "\r"]);
    // Progress has no fixed order: the base is tested while the model takes its first steps.
    assert_mentions(&run.stderr, &["+DIWALI_DISCOUNT_RATE = 0.10"]);
    world.assert_snapshot("task_verified", &run.stdout);
}

#[test]
fn a_run_that_waits_says_how_to_go_on() {
    let world = World::shop();
    world.model.script([fix()]);
    world.assert_snapshot("task_waiting", &world.agent(&["task", TASK, "--test", TEST]).exits(4).stdout);
}

#[test]
fn verify_prints_the_proof_of_a_persons_branch() {
    let world = World::shop().without_model();
    let bent_test = shop_file("test_suite.py").replace("90_000", "95_000");
    for (status, file, content) in [
        ("verified", CALCULATOR, fixed_calculator()),
        ("needs_review", "test_suite.py", bent_test),
        ("failed", CALCULATOR, shop_file(CALCULATOR).replace("0.05", "0.07")),
    ] {
        world.repo.git(&["switch", "--create", status, "trunk"]);
        world.put(file, content);
        world.repo.commit_all("Change the shop");
        let run = world.agent(&["verify", "--base", "trunk", "--test", TEST]);
        world.assert_snapshot(&format!("verify_{status}"), &run.stdout);
    }
}

#[test]
fn nothing_is_published_unless_asked_and_each_run_has_its_own_branch() {
    let world = World::shop();
    world.model.script([fix(), say("Fix the rate"), fix(), say("Fix the rate")]);
    let runs = [world.task(&[]).ends("verified"), world.task(&[]).ends("verified")];

    assert_ne!(runs[0].field("branch"), runs[1].field("branch"));
    for run in runs {
        assert_eq!(world.repo.sha(&run.field("branch")), run.field("commit"));
    }
    world.github.assert_nothing_published();
}

#[test]
fn branch_title_body_and_draft_are_taken_as_given() {
    let world = World::shop();
    world.model.script([fix()]);
    let flags = ["--pr", "--draft", "--branch", "sale/diwali", "--title", "Lights on", "--body", "Agreed with sales."];
    let run = world.task(&flags).ends("verified");

    let pull = world.github.only_pull();
    assert_eq!(json!([pull["head"]["ref"], pull["title"], pull["draft"]]), json!(["sale/diwali", "Lights on", true]));
    world.assert_snapshot("body_given", &body(&world));
    assert_eq!(run.json()["pr"]["draft"], true);
}

#[test]
fn base_chooses_where_the_work_starts_and_lands() {
    let world = World::shop();
    world.repo.git(&["switch", "--create", "release"]);
    world.put("VERSION", "1.0\n");
    world.commit_and_push("Cut a release");
    world.repo.git(&["switch", "trunk"]);
    world.model.script([fix()]);
    let run = world.task(&["--pr", "--base", "release"]).ends("verified");

    assert_eq!(run.field("base"), world.repo.sha("release"));
    assert_eq!(world.committed(&run, "VERSION"), "1.0\n");
    assert_eq!(world.github.only_pull()["base"]["ref"], "release");
}

#[test]
fn push_publishes_the_branch_and_opens_nothing() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = world.task(&["--push"]).ends("verified");

    assert_eq!(world.github.repo.sha(&run.field("branch")), run.field("commit"));
    assert!(world.github.pulls().is_empty());
}

#[test]
fn an_issue_gives_the_task_and_is_closed_by_the_pull_request() {
    for by_url in [false, true] {
        let world = World::shop();
        world.github.add_issue(7, "Festival orders cost too much", "I was promised a tenth off.");
        world.model.script([fix()]);
        let issue = if by_url { format!("{}/issues/7", world.github.web_url()) } else { "7".to_owned() };
        world.agent(&["task", "--issue", &issue, "--pr", "--test", TEST, "--yes", "--json"]).ends("verified");

        assert_mentions(&world.model.briefing(), &["Festival orders cost too much", "a tenth off"]);
        insta::allow_duplicates!(world.assert_snapshot("body_issue", &body(&world)));
    }
}

#[test]
fn a_dash_reads_the_task_from_standard_input() {
    let world = World::shop();
    world.model.script([fix()]);
    let mut agent = world.start(&["task", "-", "--test", TEST, "--yes", "--json"]);
    agent.send("Mend the दिवाली rate.\nKeep the others.\n").finish().ends("verified");
    assert_mentions(&world.model.briefing(), &["Mend the दिवाली rate.\nKeep the others."]);
}

#[test]
fn credentials_are_never_stored_printed_or_passed_on() {
    let world = World::shop();
    world.model.script([shell("env"), fix()]);
    let run = world.task(&["--pr"]).ends("verified");

    assert_mentions(&world.model.told(0), &["PATH="]);
    assert_omits(&world.model.everything_sent(), &[KEY, TOKEN]);
    assert_omits(&run.output(), &[KEY, TOKEN]);
    for (path, text) in world.files_under("") {
        assert!(!text.contains(KEY) && !text.contains(TOKEN), "{} holds a credential", path.display());
    }
}
