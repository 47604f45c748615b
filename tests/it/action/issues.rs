//! From a labelled issue to a pull request.

use super::*;

const PERMISSION: &str = "/maintainer/permission";

#[test]
fn a_label_gives_one_pull_request_one_comment_a_summary_and_outputs() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the rate\n\n::error::not a command")]);
    let Job { run, outputs, summary, writes } = handle(&world, &labelled());
    let (run, pull) = (run.ends("verified"), world.github.only_pull());
    let url = pull["html_url"].as_str().unwrap();

    assert_eq!([&pull["base"]["ref"], &pull["head"]["ref"]], ["trunk", BRANCH]);
    assert_eq!(world.github.repo.file_at(BRANCH, CALCULATOR), fixed_calculator());
    assert_mentions(&body(&world), &["Closes #7", "test_diwali_total"]);
    assert_mentions(&only_comment(&world, ISSUE), &[url, "Verified", "/actions/runs/1234"]);
    assert_mentions(writes[0]["body"]["body"].as_str().unwrap(), &["Working on it"]);
    assert_eq!(writes.last().unwrap()["method"], "PATCH");

    let expected = json!({"proceed": "true", "reported": "true", "status": "verified", "branch": BRANCH, "commit": tip(&world), "pr-url": url});
    assert_eq!(json!(outputs), expected);
    assert_mentions(&summary, &[url, "test_diwali_total", "CI waiting", "GitHub App"]);
    assert!(run.stderr.starts_with("::stop-commands::"), "{run}");
}

#[test]
fn with_a_token_that_starts_ci_the_summary_has_no_warning() {
    let mut world = World::shop();
    world.set_env("AGENT_TOKEN_STARTS_CI", "true");
    world.model.script([fix()]);
    let summary = handle(&world, &labelled()).summary;
    assert_mentions(&summary, &["Opened"]);
    assert_omits(&summary, &["GitHub App"]);
}

#[test]
fn a_502_on_the_comment_gives_one_comment_whether_or_not_it_was_posted() {
    for fault in [Fault::LoseAnswer, Fault::Refuse(502, "Bad Gateway")] {
        let world = World::shop();
        world.github.fail_next("POST", "/comments", fault);
        job_with(&world, &labelled(), &["--stage", "check"], |_| {}).run.exits(0);
        assert_mentions(&only_comment(&world, ISSUE), &["Working on it"]);
    }
}

#[test]
fn the_comment_is_found_behind_a_forged_one_and_a_hundred_others() {
    let world = World::shop();
    let forged = "Mine.\n\n<!-- agent:progress issue -->";
    world.github.add_comment(ISSUE, "customer", forged);
    (0..120).for_each(|_| world.github.add_comment(ISSUE, "customer", "Me too"));
    world.github.add_comment(ISSUE, "maintainer", "Leave the welcome rate alone.");
    world.model.script([fix()]);
    handle(&world, &labelled()).run.ends("verified");

    let comments = world.github.comments(ISSUE);
    assert_eq!((comments.len(), comments[0].as_str()), (123, forged));
    assert_mentions(&comments[122], &["/pull/41"]);
    assert_mentions(&world.model.briefing(), &["Leave the welcome rate alone."]);
}

#[test]
fn other_labels_events_and_bots_start_nothing() {
    let world = World::shop();
    for event in [
        labelled().with("/label/name", "bug"),
        labelled().with("/action", "unlabeled"),
        labelled().with("/issue/state", "closed"),
        Event("push", json!({})),
        comment_on(PULL, "Ask /agent about it"),
        comment_on(PULL, "/agents are odd"),
        comment_on(PULL, "<!-- /agent go -->"),
        comment_on(PULL, "/agent go").with("/action", "edited"),
        comment_on(PULL, "/agent go").by(BOT),
        review("approved", "Good"),
        review("changes_requested", "No").by("linter[bot]"),
    ] {
        assert_skipped(&world, &event, "not one for the agent");
    }
}

#[test]
fn only_write_access_starts_work() {
    let world = World::shop();
    for login in ["customer", "stranger", "triage[bot]"] {
        assert_skipped(&world, &labelled().by(login), "no write access");
    }
    assert_skipped(&world, &comment_on(PULL, "/agent go").by("customer"), "no write access");
    assert_skipped(&world, &review("changes_requested", "No").by("customer"), "no write access");
}

#[test]
fn a_permission_that_cannot_be_checked_starts_nothing() {
    for (fault, times, words) in [
        (Fault::Refuse(403, "Forbidden"), 1, "write access"),
        (Fault::Refuse(500, "Broken"), 4, "write access"),
        (Fault::Limit(1800), 1, "30 minutes"),
    ] {
        let world = World::shop();
        (0..times).for_each(|_| world.github.fail_next("GET", PERMISSION, fault));
        let job = handle(&world, &labelled());
        assert_mentions(&job.run.exits(6).stderr, &[words]);
        assert_eq!(json!(job.outputs), json!({"status": "error"}));
        assert_eq!((world.model.requests(), job.writes), (vec![], vec![]));
    }
}

#[test]
fn short_rate_limits_are_waited_out() {
    let world = World::shop();
    for (method, path) in [("GET", PERMISSION), ("POST", "/comments"), ("POST", "/pulls"), ("PATCH", "/comments/1")] {
        world.github.fail_next(method, path, Fault::Limit(0));
    }
    world.model.script([fix()]);
    handle(&world, &labelled()).run.ends("verified");
    assert_mentions(&only_comment(&world, ISSUE), &[world.github.only_pull()["html_url"].as_str().unwrap()]);
}

#[test]
fn the_task_is_what_the_labeller_saw_and_what_maintainers_said() {
    let world = World::shop();
    world.github.add_issue(ISSUE, TITLE, "SMUGGLED after the label");
    world.github.add_comment(ISSUE, "customer", "SMUGGLED by a reader");
    world.github.add_comment(ISSUE, "helper[bot]", "SMUGGLED by a bot");
    world.github.add_comment(ISSUE, "maintainer", "It is the rate.<!-- SMUGGLED -->");
    world.model.script([fix()]);
    let text = "A te\u{200b}nth off.<!-- SMUGGLED --> ![SMUGGLED](a.png)";
    handle(&world, &labelled().with("/issue/body", text)).run.ends("verified");

    assert_mentions(&world.model.briefing(), &[TITLE, "A tenth off.", "It is the rate."]);
    assert_omits(&world.model.everything_sent(), &["SMUGGLED", "Working on it"]);
}

#[test]
fn labelling_again_adds_to_the_same_pull_request_and_keeps_a_persons_commit() {
    let world = shop_with_the_agents_pull();
    let first = tip(&world);
    handle(&world, &labelled()).run.ends("no_change");
    assert_eq!(tip(&world), first);

    let (by_hand, push) = persons_commit(&world);
    push();
    world.model.script([note("NOTES.md")]);
    handle(&world, &labelled()).run.ends("verified");
    assert_eq!(world.github.repo.sha(&format!("{BRANCH}^")), by_hand);
    assert_eq!(world.github.repo.branches(), [BRANCH, "trunk"]);
    assert_eq!(body(&world).matches("Closes #7").count(), 1);
    assert_mentions(&only_comment(&world, ISSUE), &[&tip(&world), "#41"]);
}

#[test]
fn the_same_issue_twice_from_a_terminal_gives_one_pull_request() {
    let world = World::shop();
    world.github.add_issue(ISSUE, TITLE, "I was promised a tenth off.");
    let [first, second] = [fix(), note("NOTES.md")].map(|change| {
        world.model.script([change]);
        world.agent(&["task", "--issue", "7", "--pr", "--test", TEST, "--yes", "--json"]).ends("verified")
    });
    assert_eq!(second.json()["pr"]["number"], world.github.only_pull()["number"]);
    assert_eq!(world.github.repo.sha(&format!("{}^", first.field("branch"))), first.field("commit"));
}

#[test]
fn a_failure_says_what_was_tried_and_what_still_fails() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07")]);
    let job = job_with(&world, &labelled(), &["--test", TEST, "--max-steps", "2"], |_| {});
    job.run.ends("failed");
    world.github.assert_nothing_published();
    assert_eq!([&job.outputs["status"], &job.outputs["pr-url"]], ["failed", ""]);
    assert_mentions(&only_comment(&world, ISSUE), &["What was tried", CALCULATOR, "test_diwali_total"]);
}

#[test]
fn a_forbidden_pull_request_leaves_the_branch_the_setting_and_a_link() {
    let world = World::shop();
    world.github.fail_next_pull(Fault::Refuse(403, "GitHub Actions is not permitted to create pull requests."));
    world.model.script([fix()]);
    handle(&world, &labelled()).run.ends("error");
    let link = format!("<{}/compare/trunk...{BRANCH}?expand=1>", world.github.web_url());
    assert_mentions(&only_comment(&world, ISSUE), &["Settings > Actions", &link]);
    assert_eq!(world.github.repo.branches(), [BRANCH, "trunk"]);
}

#[test]
fn workflows_cannot_be_changed_by_an_edit_or_a_command() {
    let world = World::shop_with(&[(".github/workflows/ci.yml", "on: push\n")]);
    world.model.script([
        edit(".github/workflows/ci.yml", "push", "issues"),
        shell("echo 'on: push' > .github/workflows/new.yml"),
        shell("mv .github/workflows/ci.yml ci.yml"),
        fix(),
    ]);
    let run = handle(&world, &labelled()).run.ends("verified");
    (0..3).for_each(|reply| assert_mentions(&world.model.told(reply), &["cannot be changed", "maintainer"]));
    assert_eq!(run.json()["files"], json!([CALCULATOR]));
}

#[test]
fn a_colleagues_pull_request_on_a_branch_of_the_agents_name_is_left_alone() {
    let world = World::shop();
    world.github.repo.git(&["branch", BRANCH, "trunk"]);
    let theirs = world.github.add_pull("maintainer", "acme", BRANCH, "My own try.");
    world.model.script([fix()]);
    let run = handle(&world, &labelled()).run.ends("verified");
    assert_ne!(run.json()["pr"]["number"], theirs);
    assert_eq!(world.github.repo.sha(BRANCH), world.repo.sha("trunk"));
    assert_eq!(world.github.pulls()[0]["body"], "My own try.");
}
