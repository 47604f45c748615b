//! Comments and reviews on the agent's pull request.

use super::*;

#[test]
fn a_command_adds_a_commit_and_refreshes_the_proof_around_peoples_words() {
    let world = shop_with_the_agents_pull();
    let first = tip(&world);
    let edited = format!("Ship by Friday.\n\n{}\n\nChecked by Ravi.", body(&world).replace("#7", "#7\nFixes #9"));
    world.github.edit_pull("body", edited.replace('\n', "\r\n"));
    // The shallow checkout of the base branch then lacks the commit that the pull request starts from.
    world.put("LATER.md", "The shop moves on.\n");
    world.commit_and_push("Move on");
    let test = test_module(&[("a_tenth", "self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.10)")]);
    world.model.script([write("test_more.py", &test), say("Test the rate itself")]);
    handle(&world, &comment_on(PULL, "/agent Test the rate too.<!-- SMUGGLED -->")).run.ends("verified");

    assert_mentions(&last_request(&world), &["Test the rate too."]);
    assert_omits(&last_request(&world), &["SMUGGLED"]);
    assert_eq!(world.github.repo.sha(&format!("{BRANCH}^")), first);
    assert_eq!(world.github.repo.git(&["diff", "--name-only", &first, BRANCH]), "test_more.py\n");
    let text = body(&world);
    assert_mentions(
        &text,
        &["2 tests went from red to green", "test_diwali_total", "test_a_tenth", &tip(&world)[..12]],
    );
    for once in ["Ship by Friday.", "Checked by Ravi.", "Closes #7", "Fixes #9", "### ✅ Verified", "<sub>Run"] {
        assert_eq!(text.matches(once).count(), 1, "{once} in {text}");
    }
    assert_omits(&text, &[&first[..12]]);
    assert_mentions(&only_comment(&world, PULL), &[&tip(&world), "Verified"]);
}

#[test]
fn the_proof_that_an_earlier_release_wrote_is_replaced_too() {
    let world = shop_with_the_agents_pull();
    let earlier = "Ship by Friday.\n\n**Verified.** Every check passes.\n\nCloses #7\nFixes #8 and #9\n\n## Proof\n\n- old\n\n\
                   <!-- agent:end of proof -->\n\n## Change\n\nRaise the rate";
    world.github.edit_pull("body", earlier);
    world.model.script([note("NOTES.md")]);
    handle(&world, &comment_on(PULL, "/agent Add a note.")).run.ends("verified");
    assert_matches(&body(&world), r"(?s)^Ship by Friday.\s+Closes #7\s.*### ✅ Verified.*## Change\s+Raise the rate$");
    assert_mentions(&body(&world), &["Fixes #8 and #9"]);
    assert_omits(&body(&world), &["**Verified.**", "- old"]);
}

#[test]
fn a_command_on_an_issue_works_like_the_label() {
    let world = World::shop();
    world.model.script([fix()]);
    let event = comment_on(ISSUE, "/agent Look at the rate.").with("/issue", labelled().1["issue"].take());
    handle(&world, &event).run.ends("verified");
    assert_mentions(&world.model.briefing(), &[TITLE, "Look at the rate."]);
    assert_mentions(&body(&world), &["Closes #7"]);
}

#[test]
fn a_review_brings_its_own_inline_comments_with_their_places() {
    let world = shop_with_the_agents_pull();
    let inline = |review: u64, body: &str| {
        json!({
            "id": 1, "pull_request_review_id": review, "body": body, "path": CALCULATOR, "start_line": 3, "line": 4,
            "diff_hunk": "@@ -3 +3 @@\n+THE_LINE = 1",
        })
    };
    (0..100).for_each(|_| world.github.add_review_comment(inline(499, "SMUGGLED in another review")));
    world.github.add_review_comment(inline(500, "Say why.<!-- SMUGGLED -->"));
    world.model.script([note("NOTES.md")]);
    handle(&world, &review("changes_requested", "Nearly there.")).run.ends("verified");

    assert_mentions(&last_request(&world), &["Nearly there.", "discount_calculator.py:3-4", "THE_LINE", "Say why."]);
    assert_omits(&last_request(&world), &["SMUGGLED"]);
    assert_mentions(&only_comment(&world, PULL), &[&tip(&world)]);
}

#[test]
fn pull_requests_of_people_and_forks_and_closed_ones_are_left_alone() {
    let world = shop_with_the_agents_pull();
    let marked = body(&world);
    for (author, owner, branch, text, why) in [
        ("maintainer", "acme", "feature", "Mine", "not an open pull request of the agent's"),
        ("customer", "acme", "release", &marked, "not an open pull request of the agent's"),
        ("customer", "acme", BRANCH, &marked, "not an open pull request of the agent's"),
        ("maintainer", "asha", BRANCH, &marked, "fork"),
    ] {
        assert_skipped(&world, &comment_on(world.github.add_pull(author, owner, branch, text), "/agent go"), why);
    }
    assert_skipped(&world, &comment_on(PULL, "/agent"), "not followed by a request");
    world.github.edit_pull("state", "closed");
    assert_skipped(&world, &review("changes_requested", "No"), "not an open pull request");
}

#[test]
fn a_hole_makes_the_pull_request_a_draft() {
    let world = shop_with_the_agents_pull();
    world.model.script([bend_a_test()]);
    let run = handle(&world, &comment_on(PULL, "/agent Make it a fifth.")).run.ends("needs_review");
    assert_eq!([&world.github.only_pull()["draft"], &run.json()["pr"]["draft"]], [true, true]);
    assert_mentions(&body(&world), &["Needs review", "tests_edited", "Closes #7"]);
    assert_omits(&body(&world), &["**Verified.**"]);
}

#[test]
fn without_drafts_the_title_shows_a_hole_until_it_is_mended() {
    let world = shop_with_the_agents_pull();
    let title = world.github.only_pull()["title"].as_str().unwrap().to_owned();
    world.github.fail_next("POST", "/graphql", Fault::Refuse(403, "Forbidden"));
    world.model.script([bend_a_test()]);
    handle(&world, &comment_on(PULL, "/agent Make it a fifth.")).run.ends("needs_review");
    assert_eq!(world.github.only_pull()["title"], format!("[needs review] {title}"));

    world.model.script([together([set_rate("0.20", "0.10"), edit("test_suite.py", "80_000", "90_000")])]);
    handle(&world, &review("changes_requested", "Go back.")).run.ends("verified");
    assert_eq!(world.github.only_pull()["title"], title);
    assert_omits(&body(&world), &["tests_edited"]);
}

#[test]
fn a_commit_that_a_person_pushes_meanwhile_is_never_overwritten() {
    let world = shop_with_the_agents_pull();
    let (before, (by_hand, push)) = (body(&world), persons_commit(&world));
    world.model.script([later(|| {
        push();
        note("NOTES.md")
    })]);
    handle(&world, &comment_on(PULL, "/agent Add a note.")).run.ends("error");
    assert_eq!((tip(&world), body(&world)), (by_hand, before));
    assert_mentions(&only_comment(&world, PULL), &["could not be finished", "someone else"]);
}

#[test]
fn a_test_that_a_person_pushed_cannot_be_weakened() {
    let world = shop_with_the_agents_pull();
    world.put("test_cap.py", test_module(&[("cap", "self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.2)")]));
    persons_commit(&world).1();
    world.repo.git(&["checkout", "trunk"]);
    world.model.script([edit("test_cap.py", "0.2", "0.1")]);
    let run = handle(&world, &comment_on(PULL, "/agent Make my test pass.")).run.ends("needs_review");
    assert_eq!(run.json()["reasons"], json!(["tests_edited"]));
}
