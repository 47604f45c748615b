//! The stage that proves anyone's pull request.

use super::*;

const LABEL: &str = "allow-test-edits";

/// A visitor's pull request from a fork: its commit is on no branch of the repository.
pub(crate) fn opened(world: &World, files: &[(&str, &str)]) -> Event {
    world.repo.git(&["switch", "--detach"]);
    files.iter().for_each(|(name, content)| world.put(name, content));
    world.repo.commit_all("Make the discount ten percent");
    let sha = world.repo.sha("HEAD");
    world.repo.git(&["push", "--force", world.github.repo.path.to_str().unwrap(), "HEAD:refs/pull/41/head"]);
    world.repo.git(&["switch", "trunk"]);
    let pull = json!({
        "number": PULL, "state": "open", "labels": [], "head": {"ref": "patch-1", "sha": sha},
        "base": {"ref": "trunk", "sha": world.repo.sha("trunk")},
    });
    Event("pull_request", json!({"action": "opened", "label": null, "pull_request": pull, "sender": user("customer")}))
}

fn check(world: &World, event: &Event) -> Job {
    let job = job_with(world, event, &["--stage", "verify"], |agent| {
        agent.env_remove("AGENT_MODEL").env_remove("AGENT_API_KEY").env("GITHUB_TOKEN", READ_TOKEN);
        agent.env("GITHUB_WORKFLOW_REF", "acme/shop/.github/workflows/proof.yml@refs/pull/41/merge");
    });
    assert_eq!((job.writes.len(), world.model.requests().len()), (0, 0));
    job
}

/// The commands that the runner would obey.
fn annotations(job: &Job) -> Vec<String> {
    let mut resumed_by = None;
    let mut obeyed = Vec::new();
    for line in job.run.stderr.lines() {
        match (&resumed_by, line.strip_prefix("::stop-commands::")) {
            (Some(token), _) if line == token => resumed_by = None,
            (None, Some(token)) => resumed_by = Some(format!("::{token}::")),
            (None, None) if !line.is_empty() => obeyed.push(line.into()),
            _ => {}
        }
    }
    obeyed
}

fn on_trunk(world: &World, name: &str, content: &str) {
    world.put(name, content);
    world.commit_and_push("Go on meanwhile");
}

#[test]
fn the_merge_is_proved_and_lines_are_those_of_the_pull_request() {
    let world = World::shop();
    let event = opened(&world, &[(CALCULATOR, &(fixed_calculator() + "\n\nLIMIT = 3\n"))]);
    on_trunk(&world, CALCULATOR, &format!("# One.\n# Two.\n{}", shop_file(CALCULATOR)));
    let job = check(&world, &event);

    let line = fixed_calculator().lines().count() + 3;
    let told = "title=unpinned::Every test still passes with this hunk taken back.";
    assert_eq!(annotations(&job), [format!("::notice file={CALCULATOR},line={line},endLine={line},{told}")]);
    world.assert_snapshot("summary_verified", &job.summary);
    assert_eq!(job.outputs["status"], "verified");
    assert_eq!(job.run.ends("verified").field("base"), world.repo.sha("trunk"));
}

#[test]
fn a_file_that_the_base_has_renamed_keeps_its_name_in_the_pull_request() {
    let values: String = (0..20).map(|number| format!("VALUE_{number} = {number}\n")).collect();
    let world = World::shop_with(&[("old.py", &values)]);
    let event = opened(&world, &[(CALCULATOR, &fixed_calculator()), ("old.py", &values.replace("= 9", "= 8"))]);
    world.repo.git(&["rm", "old.py"]);
    on_trunk(&world, "new.py", &format!("# Values.\n{values}"));
    let unpinned = &check(&world, &event).run.ends("verified").json()["unpinned"];
    assert_eq!(*unpinned, json!([{"path": "old.py", "start_line": 10, "end_line": 10}]));
}

#[test]
fn what_passes_alone_and_fails_merged_fails() {
    let world = World::shop();
    let event = opened(&world, &[(CALCULATOR, &fixed_calculator())]);
    on_trunk(&world, "test_more.py", &test_module(&[("low", "self.assertLess(shop.DIWALI_DISCOUNT_RATE, 0.08)")]));
    let job = check(&world, &event);
    assert_mentions(&job.summary, &["❌ Failed", "test_more.More.test_low", "0.1 not less than 0.08"]);
    assert_matches(&annotations(&job).concat(), "^::error title=broken::.*test_low$");
    job.run.ends("failed");
}

#[test]
fn a_conflict_is_named() {
    let world = World::shop();
    let event = opened(&world, &[(CALCULATOR, &fixed_calculator())]);
    on_trunk(&world, CALCULATOR, &shop_file(CALCULATOR).replace("0.05", "0.06"));
    let job = check(&world, &event);
    assert_mentions(&job.summary, &["conflicts with trunk", CALCULATOR]);
    assert_matches(&annotations(&job).concat(), &format!("^::error file={CALCULATOR},line=\\d+,.*title=conflicts::"));
    let result = job.run.ends("failed").json();
    assert_eq!(json!([result["reasons"], result["files"]]), json!([["conflicts"], [CALCULATOR]]));
}

#[test]
#[ignore = "takes long"]
fn only_a_maintainers_label_accepts_test_edits_and_only_for_the_labelled_head() {
    let world = World::shop();
    let bent = shop_file("test_suite.py").replace("90_000", "95_000");
    let event = |action: &str, label: &str| {
        let there = json!([{"name": LABEL}]);
        let event = opened(&world, &[("test_suite.py", &bent), (CALCULATOR, &(shop_file(CALCULATOR) + "# Five.\n"))]);
        event.with("/action", action).with("/label", json!({"name": label})).with("/pull_request/labels", there)
    };
    for event in
        [event("synchronize", "").by("maintainer"), event("labeled", "bug").by("maintainer"), event("labeled", LABEL)]
    {
        let job = check(&world, &event);
        let line = bent.lines().position(|line| line.contains("def test_diwali_total")).unwrap() + 1;
        assert_mentions(&annotations(&job).concat(), &[&format!("::error file=test_suite.py,line={line},")]);
        assert_mentions(&job.summary, &["tests_edited", "puts back the label `allow-test-edits`"]);
        job.run.ends("needs_review");
    }
    let job = check(&world, &event("labeled", LABEL).by("maintainer"));
    assert_mentions(&job.summary, &["accepted as intended", "test_diwali_total"]);
    job.run.ends("verified");
}

#[test]
#[ignore = "takes long"]
fn its_own_settings_do_not_judge_it_and_are_pointed_out() {
    let world = World::shop();
    let lenient = ("agent.toml", "[checks]\ntest = 'true'\n");
    check(&world, &opened(&world, &[lenient])).run.ends("failed");

    let files = [lenient, (".github/workflows/proof.yml", "on: push\n"), (CALCULATOR, &fixed_calculator())];
    let job = check(&world, &opened(&world, &files));
    assert_mentions(&job.summary, &["settings of a check: `agent.toml`, `.github/workflows/proof.yml`"]);
    job.run.ends("verified");
}

#[test]
#[ignore = "takes long"]
fn its_tests_get_no_token_and_its_names_give_the_runner_no_order() {
    let world = World::shop();
    let test = test_module(&[("token", "print('::error::forged'); self.assertNotIn('GITHUB_TOKEN', os.environ)")]);
    let files =
        [(CALCULATOR, &*fixed_calculator()), ("test_more.py", &test), ("a,line=9::b%0A\n::error::c.py", "A = 1\n")];
    let job = check(&world, &opened(&world, &files));
    let [only] = &annotations(&job)[..] else { panic!("{}", job.run) };
    assert!(only.starts_with("::notice file=a%2Cline=9%3A%3Ab%250A%0A%3A%3Aerror%3A%3Ac.py,line=1,"), "{only}");
    job.run.ends("verified");
}

#[test]
fn pull_request_target_is_refused_and_other_events_do_nothing() {
    let world = World::shop();
    let event = || opened(&world, &[(CALCULATOR, &fixed_calculator())]);
    let job = check(&world, &Event("pull_request_target", event().1));
    assert_mentions(&job.summary, &["pull_request_target is refused"]);
    assert_eq!(job.run.exits(2).json()["status"], Value::Null);
    check(&world, &event().with("/pull_request/head/sha", "--upload-pack=x")).run.exits(2);
    job_with(&world, &event(), &["--stage", "verify", "--cross-check"], |_| {}).run.exits(2);
    for event in [labelled(), event().with("/pull_request/state", "closed")] {
        let job = check(&world, &event);
        assert_eq!(job.outputs["status"], "skipped");
        job.run.exits(0);
    }
}
