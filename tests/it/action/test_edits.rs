//! A maintainer accepts the test edits of the agent's pull request.

use super::*;

const LEAVE: &str = "/agent allow-test-edits";

fn shop_with_a_draft() -> World {
    let world = World::shop();
    world.model.script([bend_a_test_at_once()]);
    in_stages(&world, &labelled()).ends("needs_review");
    assert_mentions(&body(&world), &[LEAVE]);
    world
}

#[test]
#[ignore = "takes long"]
fn a_comment_accepts_those_so_far_with_no_model_and_no_commit() {
    let world = shop_with_a_draft();
    let (before, asked) = (tip(&world), world.model.requests().len());
    assert_skipped(&world, &comment_on(PULL, LEAVE).by("customer"), "no write access");
    in_stages(&world, &comment_on(PULL, LEAVE)).ends("verified");
    assert_eq!((tip(&world), world.model.requests().len()), (before, asked));
    assert_eq!(world.github.only_pull()["draft"], false);
    assert_mentions(&body(&world), &["accepted as intended"]);
    assert_omits(&body(&world), &["tests_edited"]);
    assert_mentions(&only_comment(&world, PULL), &["no new commit", "Verified"]);

    world.model.script([note("NOTES.md")]);
    in_stages(&world, &comment_on(PULL, "/agent Note it.")).ends("verified");

    world.model.script([together([set_rate("0.05", "0.01"), edit("test_suite.py", "95_000", "99_000")])]);
    in_stages(&world, &comment_on(PULL, "/agent Make it less.")).ends("needs_review");
    world.model.script([note("MORE.md")]);
    let run = handle(&world, &comment_on(PULL, "/agent Note it.")).run.ends("needs_review");
    assert_eq!(json!([run.json()["reasons"], world.github.only_pull()["draft"]]), json!([["tests_edited"], true]));
}

#[test]
#[ignore = "takes long"]
fn other_words_accept_nothing_and_the_reason_stays() {
    let world = shop_with_a_draft();
    world.model.script([note("NOTES.md")]);
    in_stages(&world, &comment_on(PULL, "/agent allow test edits only if you must, and never allow-test-edits"))
        .ends("needs_review");
    assert_mentions(&body(&world), &["tests_edited"]);
}

#[test]
fn a_draft_that_a_person_made_stays_one() {
    let world = shop_with_the_agents_pull();
    world.github.edit_pull("draft", true);
    world.model.script([bend_a_test()]);
    handle(&world, &comment_on(PULL, "/agent Make it a fifth.")).run.ends("needs_review");
    handle(&world, &comment_on(PULL, LEAVE)).run.ends("verified");
    assert_eq!(world.github.only_pull()["draft"], true);
}

#[test]
#[ignore = "takes long"]
fn a_persons_weakened_test_stays_a_reason_until_it_is_restored() {
    let world = shop_with_the_agents_pull();
    let cap = test_module(&[("cap", "self.assertEqual(getattr(shop, 'CAP', 1), 2)")]);
    world.colleague(BRANCH, &[("test_cap.py", &cap)])();
    let restore = together([
        edit("test_cap.py", "1), 1", "1), 2"),
        edit(CALCULATOR, "DIWALI_DISCOUNT_RATE = 0.10", "CAP = 2\nDIWALI_DISCOUNT_RATE = 0.10"),
    ]);
    for (change, status) in [
        (edit("test_cap.py", "1), 2", "1), 1"), "needs_review"),
        (note("NOTES.md"), "needs_review"),
        (restore, "verified"),
    ] {
        world.model.script([change]);
        handle(&world, &comment_on(PULL, "/agent Go on.")).run.ends(status);
    }
    assert_eq!(world.github.only_pull()["draft"], false);
}

#[test]
#[ignore = "takes long"]
fn resume_accepts_them_too_unless_the_pull_request_has_moved_on() {
    for has_moved in [false, true] {
        let world = World::shop();
        world.model.script([bend_a_test_at_once()]);
        let draft = world.task(&["--pr"]).ends("needs_review");
        assert_mentions(&body(&world), &[&format!("agent resume {} --allow-test-edits", draft.field("run"))]);
        if has_moved {
            world.colleague(&draft.field("branch"), &[("NEWS.md", "News.\n")])();
        }
        world.resume(&["--allow-test-edits", "--pr"]).ends(if has_moved { "error" } else { "verified" });
        assert_eq!(
            (body(&world).contains("tests_edited"), world.github.only_pull()["draft"] == true),
            (has_moved, has_moved)
        );
    }
}

#[test]
fn an_acceptance_with_a_reason_counts_though_the_model_changes_nothing() {
    let world = shop_with_a_draft();
    in_stages(&world, &comment_on(PULL, "/agent allow-test-edits, the sale really is 5%")).ends("verified");
    assert_eq!(world.github.only_pull()["draft"], false);
}

#[test]
#[ignore = "takes long"]
fn an_acceptance_does_not_cover_a_commit_whose_proof_never_reached_the_text() {
    let world = shop_with_a_draft();
    handle(&world, &comment_on(PULL, LEAVE)).run.ends("verified");
    world.model.script([together([set_rate("0.05", "0.01"), edit("test_suite.py", "95_000", "99_000")])]);
    world.github.fail_next("PATCH", "/pulls/41", Fault::Refuse(403, "Forbidden"));
    handle(&world, &comment_on(PULL, "/agent Make it less.")).run.ends("error");
    world.model.script([note("NOTES.md")]);
    handle(&world, &comment_on(PULL, "/agent Note it.")).run.ends("needs_review");
}

#[test]
fn an_acceptance_does_not_cover_a_test_of_the_base_that_a_resolution_drops() {
    let world = shop_with_a_draft();
    handle(&world, &comment_on(PULL, LEAVE)).run.ends("verified");
    let theirs = shop_file("test_suite.py")
        .replace("90_000)", "90_000)  # a tenth\n\n    def test_from_trunk(self):\n        self.assertTrue(self)");
    world.colleague("trunk", &[("test_suite.py", &theirs)])();
    world.model.script([write("test_suite.py", &world.github.repo.file_at(BRANCH, "test_suite.py"))]);
    let run = in_stages(&world, &comment_on(PULL, "/agent Resolve it.")).ends("needs_review");
    assert_eq!(run.json()["reasons"], json!(["tests_missing"]));
}

#[test]
#[ignore = "takes long"]
fn an_accepted_edit_to_a_checks_script_lasts_until_it_is_edited_again() {
    let settings = "[checks]\nextra = ['sh lint.sh']\n";
    let world = World::shop_with(&[("agent.toml", settings), ("lint.sh", "test ! -e A.md && test ! -e B.md\n")]);
    world.model.script([together([fix(), note("A.md"), write("lint.sh", "test ! -e B.md\n")])]);
    handle(&world, &labelled()).run.ends("needs_review");
    handle(&world, &comment_on(PULL, LEAVE)).run.ends("verified");
    for (change, status) in
        [(note("C.md"), "verified"), (together([note("B.md"), write("lint.sh", "true\n")]), "needs_review")]
    {
        world.model.script([change]);
        handle(&world, &comment_on(PULL, "/agent Note it.")).run.ends(status);
    }
}
