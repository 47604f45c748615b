//! The base moves on while the model works.

use serde_json::{Value, json};

use crate::kit::*;

const RATE: &str = "DIWALI_DISCOUNT_RATE = 0.05";

fn theirs() -> String {
    shop_file(CALCULATOR).replace(RATE, &format!("{RATE}  # set by marketing"))
}

fn resolved() -> String {
    theirs().replace("0.05", "0.10")
}

fn a_cap() -> String {
    test_module(&[("cap", "self.assertLess(getattr(shop, 'CAP', shop.DIWALI_DISCOUNT_RATE), 0.08)")])
}

/// The model fixes the rate while a colleague pushes `files`, says so, and then gives `more`.
fn script_with_a_push(world: &World, files: &[(&str, &str)], more: impl IntoIterator<Item = Reply>) {
    let push = world.colleague("trunk", files);
    let first = later(|| {
        push();
        fix()
    });
    world.model.script([first, say("Raise the rate")].into_iter().chain(more));
}

fn body(world: &World) -> String {
    world.github.only_pull()["body"].as_str().unwrap().into()
}

#[track_caller]
fn assert_a_draft_on_the_old_base(world: &World, run: Run, reason: &str) {
    let run = run.ends("needs_review");
    assert_eq!(json!([run.json()["reasons"], world.github.only_pull()["draft"]]), json!([[reason], true]));
    assert_eq!(world.repo.sha(&format!("{}^", run.field("commit"))), world.repo.sha("trunk"));
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_eq!(world.github.only_pull()["title"], "Raise the rate");
    assert_mentions(&body(world), &[reason, &world.github.repo.sha("trunk")[..12]]);
}

#[track_caller]
fn assert_ready_on_the_new_base(world: &World, run: Run) -> Run {
    let run = run.ends("verified");
    let tip = world.github.repo.sha("trunk");
    assert_eq!(world.repo.git(&["log", "-1", "--format=%P", &run.field("commit")]).trim(), tip);
    assert_eq!((run.field("base"), &world.github.only_pull()["draft"]), (tip, &Value::Bool(false)));
    run
}

#[test]
fn a_clean_merge_is_proved_and_costs_no_request() {
    let world = World::shop();
    let refs = || world.repo.git(&["for-each-ref", "refs/heads/trunk", "refs/remotes/origin/trunk"]);
    let before = refs();
    script_with_a_push(&world, &[("test_more.py", &test_module(&[("some", "self.assertTrue(shop)")]))], []);
    let run = world.task(&["--pr"]).ends("verified");
    assert_mentions(&body(&world), &[&world.github.repo.sha("trunk")[..12], "pass on the merge too"]);
    assert_eq!((run.field("base"), refs(), world.model.requests().len()), (world.repo.sha("trunk"), before, 2));
}

#[test]
fn what_the_colleague_broke_alone_is_told_and_not_held_against_the_change() {
    let broken = test_module(&[("broken", "self.fail()")]);
    for (file, flags) in [(("test_more.py", &*broken), &[][..]), (("TODO", "lint\n"), &["--check", "test ! -e TODO"])] {
        let world = World::shop();
        script_with_a_push(&world, &[file], []);
        world.task(&[&["--pr"], flags].concat()).ends("verified");
        assert_mentions(&body(&world), &["checks fail there"]);
    }
}

#[test]
fn a_conflict_goes_back_to_the_model_with_its_markers_which_cannot_be_committed() {
    let world = World::shop();
    let more =
        [read(CALCULATOR), write("NOTES.md", "Later.\n"), say("Resolve the conflict"), write(CALCULATOR, &resolved())];
    script_with_a_push(&world, &[(CALCULATOR, &theirs()), ("NEWS.md", "News.\n")], more);
    let run = assert_ready_on_the_new_base(&world, world.task(&["--pr"]));
    assert_mentions(&world.model.everything_sent(), &["These conflict", "<<<<<<<", "still has conflict markers"]);
    assert_eq!(world.committed(&run, CALCULATOR), resolved());
    assert_eq!(world.changed(&run), ["NOTES.md", CALCULATOR]);
    assert_eq!(world.github.only_pull()["title"], "Raise the rate");
}

#[test]
fn a_red_merge_goes_back_to_the_model() {
    let world = World::shop();
    let mend = edit(CALCULATOR, "DIWALI_DISCOUNT_RATE = 0.10", "CAP = 0.07\nDIWALI_DISCOUNT_RATE = 0.10");
    script_with_a_push(&world, &[("test_cap.py", &a_cap())], [mend]);
    assert_ready_on_the_new_base(&world, world.task(&["--pr"]));
    assert_mentions(&world.model.everything_sent(), &["the merge does not", "test_cap"]);
}

#[test]
fn the_colleagues_test_counts_like_the_bases() {
    let world = World::shop();
    script_with_a_push(&world, &[("test_cap.py", &a_cap())], [edit("test_cap.py", "0.08", "0.80")]);
    assert_eq!(world.task(&["--pr"]).ends("needs_review").json()["reasons"], json!(["tests_edited"]));
}

#[test]
fn a_merge_that_is_not_mended_leaves_the_earlier_work_as_a_draft() {
    let undoes_the_fix =
        shop_file("order_service.py") + "\nimport discount_calculator\ndiscount_calculator.RATES['DIWALI'] = 0.05\n";
    for (file, reason) in [
        ((CALCULATOR, &theirs()), "conflicts"),
        (("test_cap.py", &a_cap()), "fails_merged"),
        (("order_service.py", &undoes_the_fix), "fails_merged"),
    ] {
        let world = World::shop();
        script_with_a_push(&world, &[(file.0, file.1)], [say("I cannot mend that merge")]);
        assert_a_draft_on_the_old_base(&world, world.task(&["--pr"]), reason);
        assert_eq!(world.model.requests().len(), 3);
    }
}

#[test]
fn so_does_a_limit_before_the_merge_or_in_it() {
    for limit in [["--max-steps", "2"], ["--max-steps", "3"], ["--max-time", "20"]] {
        let world = World::shop();
        world.put(".git/hooks/commit-msg", "#!/bin/sh\n");
        let wait = if limit[0] == "--max-time" { "sleep 100" } else { "true" };
        script_with_a_push(&world, &[(CALCULATOR, &theirs())], [together([write("NOTES.md", "Half.\n"), shell(wait)])]);
        assert_a_draft_on_the_old_base(&world, world.task(&[&["--pr"], &limit[..]].concat()), "conflicts");
    }
}

#[test]
#[ignore = "takes long"]
fn a_run_that_stopped_in_a_merge_can_finish_it_or_give_it_up_or_go_back_before_it() {
    let blocked = || {
        let world = World::shop();
        script_with_a_push(&world, &[(CALCULATOR, &theirs())], [ask("Whose rate counts?")]);
        world.task(&["--pr"]).ends("blocked");
        world
    };
    let world = blocked();
    world.model.script([write(CALCULATOR, &resolved())]);
    assert_ready_on_the_new_base(&world, world.resume(&["--answer", "Yours."]));

    let world = blocked();
    assert_a_draft_on_the_old_base(&world, world.resume(&["--answer", "Leave it."]), "conflicts");

    let world = blocked();
    world.model.script([say("Raise the rate")]);
    assert_a_draft_on_the_old_base(&world, world.resume(&["--from", "1", "--max-steps", "2"]), "conflicts");
}

#[test]
fn a_file_that_the_base_deleted_does_not_come_back_unseen() {
    let world = World::shop();
    let push = world.colleague("trunk", &[("README.md", "")]);
    world.model.script([later(|| {
        push();
        together([fix(), write("README.md", "A tenth off.\n")])
    })]);
    assert_eq!(world.task(&["--pr"]).ends("needs_review").json()["reasons"], json!(["conflicts"]));
    assert_mentions(&body(&world), &["no markers", "README.md"]);
}

#[test]
fn where_the_colleague_made_the_same_fix_nothing_is_left_to_publish() {
    let world = World::shop();
    script_with_a_push(&world, &[(CALCULATOR, &resolved())], [write(CALCULATOR, &resolved())]);
    world.task(&["--pr"]).ends("no_change");
    world.github.assert_nothing_published();
}

#[test]
fn new_workflows_on_the_base_put_the_change_on_its_tip() {
    let world = World::shop();
    script_with_a_push(&world, &[(".github/workflows/ci.yml", "on: push\n")], []);
    assert_eq!(world.changed(&assert_ready_on_the_new_base(&world, world.task(&["--pr"]))), [CALCULATOR]);
    assert_eq!(world.model.requests().len(), 2);
}

#[test]
fn a_ready_made_diff_that_conflicts_is_a_draft() {
    let world = World::shop();
    world.colleague("trunk", &[(CALCULATOR, &theirs())])();
    world.put(CALCULATOR, fixed_calculator());
    let diff = world.put_outside("fix.diff", world.repo.git(&["diff"]));
    let run = world.agent(&["apply", &diff, "--test", TEST, "--pr", "--yes", "--json", "--title", "Raise the rate"]);
    assert_a_draft_on_the_old_base(&world, run, "conflicts");
}

#[test]
fn a_push_that_is_refused_over_workflows_is_explained_and_the_work_is_kept() {
    let world = World::shop();
    let refusal =
        "#!/bin/sh\necho 'refusing to allow a GitHub App to create or update workflow `ci.yml`' >&2\nexit 1\n";
    let hook = world.put_outside("github/acme/shop.git/hooks/pre-receive", refusal);
    world.model.script([fix()]);
    assert_mentions(&world.task(&["--pr"]).ends("error").field("summary"), &["refusing to allow", "its new tip"]);
    std::fs::remove_file(hook).unwrap();
    world.resume(&[]).ends("verified");
}

#[test]
fn a_check_that_the_base_fails_too_hides_no_other() {
    let world = World::shop();
    script_with_a_push(&world, &[("TODO", "lint\n")], []);
    let second = format!("! (test -e TODO && grep -q 0.10 {CALCULATOR})");
    let run = world.task(&["--pr", "--check", "test ! -e TODO", "--check", &second]);
    assert_a_draft_on_the_old_base(&world, run, "fails_merged");
}

#[test]
fn a_check_that_the_base_has_gained_counts() {
    let world = World::shop();
    script_with_a_push(&world, &[("agent.toml", &format!("[checks]\nextra = ['! grep -q 0.10 {CALCULATOR}']\n"))], []);
    assert_a_draft_on_the_old_base(&world, world.task(&["--pr"]), "fails_merged");
}

#[test]
fn a_hook_does_not_take_the_colleagues_files_for_staged() {
    let world = World::shop();
    world.put(".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached --name-only | grep NEWS\n");
    script_with_a_push(&world, &[(CALCULATOR, &theirs()), ("NEWS.md", "News.\n")], [write(CALCULATOR, &resolved())]);
    assert_ready_on_the_new_base(&world, world.task(&["--pr"]));
}

#[test]
fn a_ready_made_diff_that_the_base_has_already_undoes_nothing_there() {
    let world = World::shop();
    world.colleague("trunk", &[(CALCULATOR, &fixed_calculator()), (".github/workflows/ci.yml", "on: push\n")])();
    world.put(CALCULATOR, fixed_calculator());
    let diff = world.put_outside("fix.diff", world.repo.git(&["diff"]));
    world.agent(&["apply", &diff, "--test", TEST, "--pr", "--yes", "--json"]).ends("no_change");
}

#[test]
fn the_next_attempt_starts_from_the_first_base_and_the_best_keeps_its_own() {
    let world = World::shop();
    let bend = edit("test_cap.py", "0.08", "0.80");
    let more = [bend, say("Loosen the cap"), say("It is right so"), read("test_cap.py"), set_rate("0.05", "0.01")];
    script_with_a_push(&world, &[("test_cap.py", &a_cap())], more);
    let run = world.task(&["--pr", "--attempts", "2", "--max-steps", "5"]).ends("needs_review");
    assert_omits(&world.model.steps()[6]["messages"].as_array().unwrap().last().unwrap().to_string(), &["assertLess"]);
    assert_eq!(world.repo.sha(&format!("{}^", run.field("commit"))), world.github.repo.sha("trunk"));
    assert_eq!(world.changed(&run), [CALCULATOR, "test_cap.py"]);
}
