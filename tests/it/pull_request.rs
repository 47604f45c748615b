//! The main job, from a task to a pull request, and the flags that shape it.

use serde_json::json;

use crate::kit::*;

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
    let body = pull["body"].as_str().unwrap();
    assert_mentions(body, &["verified", "promises ten percent", "Correct the constant", TEST, "scripted", "400"]);
}

#[test]
fn the_json_object_describes_the_run() {
    let world = World::shop();
    world.model.script([fix()]);
    let outcome = world.task(&[]).ends("verified").json();

    assert_matches(outcome["branch"].as_str().unwrap(), "^agent/.*diwali");
    assert_eq!(outcome["tests"]["command"], TEST);
    let expected = json!({
        "base": world.repo.sha("trunk"), "files": [CALCULATOR], "reasons": [], "evidence": "red_to_green", "steps": 2,
        "usage": {"input_tokens": 200, "cached_tokens": 0, "output_tokens": 20, "cost_usd": null},
        "pr": null, "reflection": null, "patch": null,
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(outcome.get(name), Some(value), "{name}");
    }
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

    assert_mentions(&run.stdout, &["verified", world.github.only_pull()["html_url"].as_str().unwrap()]);
    assert_mentions(&run.stderr, &["+DIWALI_DISCOUNT_RATE = 0.10"]);
    assert_omits(&run.output(), &["\u{1b}", "\r"]);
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
    assert_mentions(pull["body"].as_str().unwrap(), &["Agreed with sales.", TEST]);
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
        assert_matches(world.github.only_pull()["body"].as_str().unwrap(), r"(?i)(closes|fixes|resolves) #7\b");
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
