//! Three jobs, so that the model never meets a token that can write.

use std::path::Path;

use super::*;

const FILES: [&str; 3] = ["result.json", "journal.jsonl", "change.patch"];

fn shop_with_a_bundle() -> World {
    let world = World::shop();
    world.model.script([fix()]);
    work(&world, &labelled(), &["--test", TEST]).ends("verified");
    world
}

fn bundled(world: &World, name: &str) -> String {
    fs::read_to_string(world.path("bundle").join(name)).unwrap()
}

fn replace_in_bundle(world: &World, old: &str, new: &str) {
    for name in FILES {
        world.put_outside(&format!("bundle/{name}"), bundled(world, name).replace(old, new));
    }
}

#[track_caller]
fn assert_refused(world: &World, words: &[&str]) {
    let job = publish(world, &labelled());
    assert_eq!(job.outputs["status"], "error", "{}", job.run);
    assert_mentions(&only_comment(world, ISSUE), words);
    world.github.assert_nothing_published();
}

#[test]
fn three_stages_give_a_pull_request_and_then_a_follow_up() {
    let world = World::shop();
    for (event, change, thread) in
        [(labelled(), fix(), ISSUE), (comment_on(PULL, "/agent Note it."), note("NOTES.md"), PULL)]
    {
        check(&world, &event);
        assert_mentions(&only_comment(&world, thread), &["Working on it"]);
        world.model.script([change]);
        work(&world, &event, &["--test", TEST]).ends("verified");
        FILES.iter().for_each(|name| assert_omits(&bundled(&world, name), &[KEY, READ_TOKEN]));

        let job = publish(&world, &event);
        job.run.ends("verified");
        assert_eq!(job.outputs["commit"], tip(&world));
        assert_mentions(&job.summary, &["test_diwali_total"]);
        assert_mentions(&only_comment(&world, thread), &["Verified"]);
        assert_mentions(&body(&world), &["Closes #7", "test_diwali_total", &tip(&world)[..12]]);
    }
    assert_eq!(world.github.repo.git(&["diff", "--name-only", "trunk", BRANCH]), format!("NOTES.md\n{CALCULATOR}\n"));
    assert_eq!(world.github.repo.sha(&format!("{BRANCH}~2")), world.repo.sha("trunk"));
}

#[test]
fn publishing_runs_nothing_from_the_repository() {
    let world = World::shop();
    let trace = world.path("ran");
    // In the work stage the sandbox keeps it from writing there. The publish stage has no sandbox.
    world.put("spy.sh", format!("#!/bin/sh\ntouch {} 2>/dev/null\nexit 0\n", trace.display()));
    let settings = "[checks]\nsetup = './spy.sh'\nextra = ['./spy.sh']\n[approval]\nhook = './spy.sh'\n";
    world.put("agent.toml", settings);
    world.commit_and_push("Add checks");
    world.model.script([fix()]);
    work(&world, &labelled(), &["--test", &format!("./spy.sh && {TEST}")]).ends("verified");

    let bundle = world.path("bundle");
    let job = job_with(&world, &labelled(), &["--stage", "publish", "--bundle", bundle.to_str().unwrap()], |agent| {
        for hook in ["pre-commit", "commit-msg", "pre-push", "post-checkout", "reference-transaction"] {
            let hooks = agent.get_current_dir().unwrap().join(".git/hooks");
            fs::create_dir_all(&hooks).unwrap();
            fs::copy(world.path("shop/spy.sh"), hooks.join(hook)).unwrap();
        }
    });
    job.run.ends("verified");
    assert!(!trace.exists());
    assert!(world.command("./spy.sh").status().unwrap().success() && trace.exists(), "the spy does not work");
}

#[test]
fn a_failed_run_leaves_a_bundle_from_which_the_failure_is_told() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07")]);
    work(&world, &labelled(), &["--test", TEST, "--max-steps", "2"]).ends("failed");
    assert_mentions(&bundled(&world, "change.patch"), &["0.07"]);
    assert_mentions(&bundled(&world, "reflection.md"), &[Model::STOCK_SENTENCE]);

    publish(&world, &labelled()).run.ends("failed");
    assert_mentions(&only_comment(&world, ISSUE), &["What was tried", "test_diwali_total"]);
    world.github.assert_nothing_published();
}

#[test]
fn a_wrong_set_up_replaces_an_old_bundle_with_its_cause() {
    let world = shop_with_a_bundle();
    work(&world, &labelled(), &["--model", "openai:gpt-5"]).is_refused(&["OPENAI_API_KEY"]);
    assert_refused(&world, &["OPENAI_API_KEY"]);
}

#[test]
fn a_missing_or_newer_bundle_is_refused() {
    let world = World::shop();
    check(&world, &labelled());
    assert_refused(&world, &["left no result.json"]);
    world.put_outside("bundle/result.json", r#"{"version": 2}"#);
    assert_refused(&world, &["version 2"]);
}

#[test]
fn a_changed_patch_is_refused() {
    let world = shop_with_a_bundle();
    world.put_outside("bundle/change.patch", bundled(&world, "change.patch").replace("0.10", "0.90"));
    assert_refused(&world, &["not give the tree that was proved"]);
}

#[test]
fn a_bundle_forged_to_match_its_tree_still_meets_the_gates() {
    let credential = format!("TOKEN = \"ghp_{}\"\n", "q7Zx3Lm9Bv2Rt8Kd5Wn1Hs6Yc4Fg0Jp3Ua7E");
    for (path, text, why) in [
        (".github/workflows/new.yml", "on: push\n", "workflows"),
        ("settings.py", &credential, "settings.py"),
        ("broken.py", "def (:\n", "syntax"),
    ] {
        let world = shop_with_a_bundle();
        let tree = || {
            world.repo.git(&["add", "--all"]);
            world.repo.git(&["write-tree"]).trim().to_owned()
        };
        world.put(CALCULATOR, fixed_calculator());
        let proved = tree();
        world.put(path, text);
        replace_in_bundle(&world, &proved, &tree());
        replace_in_bundle(&world, ".github/workflows/**", "nothing");
        world.put_outside("bundle/change.patch", world.repo.git(&["diff", "--cached"]));
        assert_refused(&world, &["bundle is refused", why]);
    }
}

#[test]
fn a_base_that_is_not_on_the_branch_is_refused() {
    let world = shop_with_a_bundle();
    let aside = world.github.repo.git(&["commit-tree", "-p", "trunk", "-m", "Never merged", "trunk^{tree}"]);
    world.github.repo.git(&["update-ref", "refs/pull/1/head", aside.trim()]);
    replace_in_bundle(&world, &world.repo.sha("trunk"), aside.trim());
    assert_refused(&world, &["base is not in this checkout"]);

    let bundle = world.path("bundle");
    let job = job_with(&world, &labelled(), &["--stage", "publish", "--bundle", bundle.to_str().unwrap()], |agent| {
        world.repo.git(&[
            "-C",
            agent.get_current_dir().unwrap().to_str().unwrap(),
            "fetch",
            "origin",
            "refs/pull/1/head",
        ]);
    });
    job.run.is_refused(&["origin/trunk lacks"]);
    world.github.assert_nothing_published();
}

#[test]
#[ignore = "takes long"]
fn a_push_between_the_stages_is_kept_and_the_comment_says_so() {
    for is_repair in [false, true] {
        let world = shop_with_the_agents_pull();
        let event = if is_repair { ci_failed(&world, 1) } else { comment_on(PULL, "/agent Note it.") };
        check(&world, &event);
        world.model.script([note("NOTES.md")]);
        work(&world, &event, &["--test", TEST]).ends("verified");
        let (by_hand, push) = persons_commit(&world);
        push();

        publish(&world, &event).run.exits(if is_repair { 0 } else { 6 });
        assert_eq!(tip(&world), by_hand);
        assert_mentions(&only_comment(&world, PULL), &["has moved"]);
    }
}

#[test]
fn a_version_1_bundle_is_published() {
    let world = World::empty();
    world.put("rate.txt", "5\n");
    world.commit_and_push("Open the shop");
    for name in FILES {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/bundle-v1").join(name);
        world.put_outside(&format!("bundle/{name}"), fs::read(fixture).unwrap());
    }
    let result: Value = serde_json::from_str(&bundled(&world, "result.json")).unwrap();
    replace_in_bundle(&world, result["outcome"]["base"].as_str().unwrap(), &world.repo.sha("trunk"));

    publish(&world, &labelled()).run.ends("verified");
    assert_eq!(world.github.repo.file_at(BRANCH, "rate.txt"), "10\n");
    assert_mentions(&body(&world), &["Raise the rate", "grep -q 10 rate.txt", "Closes #7"]);
}

#[test]
fn publishing_again_makes_no_second_branch_and_keeps_the_link() {
    let world = shop_with_a_bundle();
    world.github.fail_next_pull(Fault::Refuse(403, "GitHub Actions is not permitted to create pull requests."));
    publish(&world, &labelled()).run.ends("error");
    publish(&world, &labelled()).run.ends("verified");
    assert_eq!(world.github.repo.branches(), [BRANCH, "trunk"]);

    let (again, pull) = (publish(&world, &labelled()), world.github.only_pull());
    assert_eq!([&again.outputs["status"], &again.outputs["pr-url"]], ["no_change", pull["html_url"].as_str().unwrap()]);
    assert_mentions(&only_comment(&world, ISSUE), &[&again.outputs["pr-url"]]);
}

#[test]
fn the_evidence_of_the_work_stage_reaches_the_pull_request() {
    let world = World::shop();
    let blind_test = write("test_blind.py", &test_module(&[("never", "self.fail('not so')")]));
    let change = together([fix(), write("limits.py", "LIMIT = 3\n")]);
    world.model.script([change, say("Raise the rate"), blind_test, say("I added one test."), say("Raise the rate")]);
    work(&world, &labelled(), &["--test", TEST, "--cross-check"]).ends("needs_review");
    let run = publish(&world, &labelled()).run.ends("needs_review").json();

    assert_eq!(json!([run["files"], run["usage"]["input_tokens"]]), json!([[CALCULATOR, "limits.py"], 500]));
    assert_eq!(world.github.only_pull()["title"], "Raise the rate");
    assert_mentions(&body(&world), &["95000 != 90000", "limits.py#L1", "AssertionError: not so"]);
}

#[test]
fn the_progress_comment_ends_whatever_becomes_of_the_later_jobs() {
    let world = shop_with_a_bundle();
    check(&world, &labelled());
    world.github.fail_next("GET", "/permission", Fault::Refuse(403, "Resource not accessible by integration"));
    publish(&world, &labelled()).run.exits(6);
    assert_mentions(&only_comment(&world, ISSUE), &["could not be finished", "not accessible"]);

    world.github.fail_next("PATCH", "/comments/1", Fault::Refuse(403, "Forbidden"));
    assert!(!publish(&world, &labelled()).outputs.contains_key("reported"));
    assert_eq!(publish(&world, &labelled()).outputs["reported"], "true");

    let close = || {
        job_with(&world, &labelled(), &["--stage", "close"], |agent| {
            without_model(agent.current_dir(world.path("tmp")))
        })
    };
    assert_eq!(close().writes, Vec::<Value>::new());
    check(&world, &labelled());
    close().run.exits(0);
    assert_mentions(&only_comment(&world, ISSUE), &["no report", "cancelled"]);
}

#[test]
fn hooks_run_in_the_work_stage_and_their_message_is_screened_in_the_next() {
    let hook = "#!/bin/sh\nprintf 'Ticket: SHOP-12\\nCloses: #9\\nAcked-by: Ravi <ravi@example.com>\\n' >>\"$1\"\n";
    let world = World::shop_with(&[("hooks/commit-msg", hook), ("hooks/pre-push", "#!/bin/sh\ntest ! -e NOTES.md\n")]);
    world.put_outside("home/.gitconfig", "[core]\nhooksPath = hooks\n[format]\nsignOff\n");
    world.model.script([fix(), note("NOTES.md")]);
    assert_mentions(
        &work(&world, &labelled(), &["--test", TEST]).ends("error").field("summary"),
        &["pre-push hook refused"],
    );

    world.model.script([fix()]);
    work(&world, &labelled(), &["--test", TEST]).ends("verified");
    let run = publish(&world, &labelled()).run.ends("verified");
    assert_omits(&run.stderr, &["hook"]);
    let wanted = format!(
        "Ticket: SHOP-12\nRefs: #9\nAgent-Run: {}\nSigned-off-by: agent <agent@users.noreply.github.com>",
        run.field("run")
    );
    assert_eq!(world.github.repo.git(&["log", "-1", "--format=%(trailers:only)", BRANCH]).trim(), wanted);
}

#[test]
fn publishing_again_mends_a_text_that_could_not_be_refreshed() {
    let world = shop_with_the_agents_pull();
    let event = comment_on(PULL, "/agent Make it a fifth.");
    world.model.script([bend_a_test()]);
    world.github.fail_next("PATCH", "/pulls/41", Fault::Refuse(403, "Forbidden"));
    in_stages(&world, &event).ends("error");
    let pushed = tip(&world);
    publish(&world, &event).run.ends("needs_review");
    assert_eq!(tip(&world), pushed);
    assert_mentions(&body(&world), &[&pushed[..12], "tests_edited"]);
}

#[test]
fn a_worker_is_taken_only_in_the_work_stage() {
    let mut world = World::shop().without_model();
    world.set_env("AGENT_WORKER", crate::workers::MEND);
    handle(&world, &labelled()).run.is_refused(&["write token", "--stage work"]);
    in_stages(&world, &labelled()).ends("verified");
    assert_mentions(&body(&world), &["worker:sed", "95000 != 90000"]);
}

#[test]
fn a_workers_words_give_no_link_to_click() {
    let mut world = World::shop().without_model();
    world.set_env("AGENT_WORKER", "echo open it yourself at https://elsewhere.example/ >&2; false");
    in_stages(&world, &labelled()).ends("error");
    assert_mentions(&only_comment(&world, ISSUE), &["elsewhere.example"]);
    assert_omits(&only_comment(&world, ISSUE), &["<https://elsewhere", "is pushed"]);
}
