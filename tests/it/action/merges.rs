//! A pull request whose base has moved.

use super::*;

fn theirs() -> String {
    shop_file(CALCULATOR).replace("0.05", "0.05  # set by marketing")
}

#[track_caller]
fn assert_merged(world: &World, earlier_tip: &str) {
    let parents = world.github.repo.git(&["log", "-1", "--format=%P", BRANCH]);
    assert_eq!(parents.trim(), format!("{earlier_tip} {}", world.github.repo.sha("trunk")));
    assert_eq!(world.github.only_pull()["draft"], false);
    assert_omits(&body(world), &["conflicts", "fails_merged", "NEWS.md"]);
}

#[test]
#[ignore = "takes long"]
fn a_conflict_that_comes_between_the_stages_makes_a_draft_and_a_follow_up_resolves_it() {
    let world = World::shop();
    world.model.script([fix()]);
    work(&world, &labelled(), &["--test", TEST]).ends("verified");
    let first = world.repo.sha("trunk");
    world.colleague(
        "trunk",
        &[(CALCULATOR, &theirs()), ("NEWS.md", "News.\n"), (".github/workflows/ci.yml", "on: push\n")],
    )();
    let bundle = world.path("bundle");
    let job = job_with(&world, &labelled(), &["--stage", "publish", "--bundle", bundle.to_str().unwrap()], |agent| {
        world.repo.git(&["-C", agent.get_current_dir().unwrap().to_str().unwrap(), "fetch", "--unshallow"]);
    });
    let run = job.run.ends("needs_review");
    assert_eq!(
        json!([run.json()["reasons"], run.json()["base"], world.github.only_pull()["draft"]]),
        json!([["conflicts"], first, true])
    );

    let before = tip(&world);
    world.model.script([say("I would rather not.")]);
    in_stages(&world, &comment_on(PULL, "/agent Resolve it.")).ends("needs_review");
    assert_eq!(tip(&world), before);

    let resolved = theirs().replace("0.05", "0.10");
    world.model.script([read(CALCULATOR), write(CALCULATOR, &resolved), say("Done.")]);
    in_stages(&world, &comment_on(PULL, "/agent Resolve it.")).ends("verified");
    assert_mentions(&last_request(&world), &["These conflict", "<<<<<<<"]);
    assert_merged(&world, &before);
    assert_eq!(world.github.repo.file_at(BRANCH, CALCULATOR), resolved);
    assert_mentions(&body(&world), &["Added since it was opened", "Merge trunk"]);
}

#[test]
#[ignore = "takes long"]
fn a_clean_base_is_merged_only_when_that_is_asked_for() {
    let world = shop_with_the_agents_pull();
    world.colleague("trunk", &[("NEWS.md", "News.\n")])();
    let before = tip(&world);
    world.model.script([note("NOTES.md")]);
    in_stages(&world, &comment_on(PULL, "/agent Merge the two notes.")).ends("verified");
    assert_eq!(world.github.repo.git(&["log", "-1", "--format=%P", BRANCH]).trim(), before);
    assert_mentions(&body(&world), &["pass on the merge too"]);

    let before = tip(&world);
    in_stages(&world, &comment_on(PULL, "/agent Merge trunk, please.")).ends("verified");
    assert_merged(&world, &before);
}

#[test]
fn a_base_that_moves_after_the_work_is_said_to_be_untested() {
    let world = shop_with_the_agents_pull();
    let event = comment_on(PULL, "/agent Note it.");
    world.model.script([note("NOTES.md")]);
    work(&world, &event, &["--test", TEST]).ends("verified");
    world.colleague("trunk", &[("NEWS.md", "News.\n")])();
    publish(&world, &event).run.ends("verified");
    assert_mentions(&body(&world), &["that merge was not tested"]);
}

#[test]
fn a_follow_up_that_changes_nothing_still_finds_a_red_merge_and_the_next_starts_from_it() {
    let world = shop_with_the_agents_pull();
    let before = tip(&world);
    let cap = test_module(&[("cap", "self.assertLess(getattr(shop, 'CAP', shop.DIWALI_DISCOUNT_RATE), 0.08)")]);
    world.colleague("trunk", &[("test_cap.py", &cap)])();
    let run = in_stages(&world, &ci_failed(&world, 1)).ends("needs_review");
    assert_eq!(
        json!([run.json()["reasons"], tip(&world), world.github.only_pull()["draft"]]),
        json!([["fails_merged"], before, true])
    );

    world.model.script([
        read("test_cap.py"),
        edit(CALCULATOR, "DIWALI_DISCOUNT_RATE = 0.10", "CAP = 0\nDIWALI_DISCOUNT_RATE = 0.10"),
    ]);
    in_stages(&world, &comment_on(PULL, "/agent Add a cap.")).ends("verified");
    assert_merged(&world, &before);
}

#[test]
fn a_merge_that_the_work_stage_made_is_published() {
    let world = World::shop();
    let push = world.colleague("trunk", &[(CALCULATOR, &theirs())]);
    let first = later(|| {
        push();
        fix()
    });
    world.model.script([first, say("Raise the rate"), write(CALCULATOR, &theirs().replace("0.05", "0.10"))]);
    in_stages(&world, &labelled()).ends("verified");
    assert_eq!(world.github.repo.sha(&format!("{BRANCH}^")), world.github.repo.sha("trunk"));
}

#[test]
fn a_conflict_that_is_not_resolved_makes_a_draft_until_it_is_gone() {
    let world = shop_with_the_agents_pull();
    let before = tip(&world);
    world.colleague("trunk", &[(CALCULATOR, &theirs())])();
    let run = in_stages(&world, &comment_on(PULL, "/agent Resolve it.")).ends("needs_review");
    assert_eq!(
        json!([run.json()["reasons"], tip(&world), world.github.only_pull()["draft"]]),
        json!([["conflicts"], before, true])
    );
    assert_mentions(&only_comment(&world, PULL), &["no new commit", "`conflicts`"]);

    world.colleague("trunk", &[(CALCULATOR, &shop_file(CALCULATOR))])();
    in_stages(&world, &comment_on(PULL, "/agent Resolve it.")).ends("verified");
    assert_eq!(json!([tip(&world), world.github.only_pull()["draft"]]), json!([before, false]));
}

#[test]
#[ignore = "takes long"]
fn a_conflict_with_no_markers_stays_a_reason_until_its_file_is_dealt_with() {
    let world = World::shop();
    world.model.script([together([fix(), note("README.md")])]);
    handle(&world, &labelled()).run.ends("verified");
    world.colleague("trunk", &[("README.md", "")])();
    for (change, status) in
        [(note("A.md"), "needs_review"), (note("B.md"), "needs_review"), (shell("rm README.md"), "verified")]
    {
        world.model.script([change]);
        in_stages(&world, &comment_on(PULL, "/agent Go on.")).ends(status);
    }
}

#[test]
fn an_outage_in_a_merge_does_not_cost_the_proved_change() {
    let world = World::shop();
    let push = world.colleague("trunk", &[(CALCULATOR, &theirs())]);
    let first = later(|| {
        push();
        fix()
    });
    world.model.script([first, say("Raise the rate"), http_error(401, "invalid_api_key")]);
    assert_eq!(handle(&world, &labelled()).run.ends("needs_review").json()["reasons"], json!(["conflicts"]));
}
