//! The publish stage checks a bundle against the event and the diff.

use super::*;

/// Makes the bundle say that nothing is wrong.
fn whitewash(world: &World) {
    fn clear(value: &mut Value) {
        for (name, field) in value.as_object_mut().into_iter().flatten() {
            match name.as_str() {
                "holes" | "reasons" | "missing" | "notices" | "allowed_edits" => *field = json!([]),
                "status" => *field = "verified".into(),
                _ => clear(field),
            }
        }
    }
    for name in ["result.json", "journal.jsonl"] {
        let text = fs::read_to_string(world.path("bundle").join(name)).unwrap();
        let mut documents: Vec<Value> =
            serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect();
        documents.iter_mut().for_each(clear);
        world
            .put_outside(&format!("bundle/{name}"), documents.iter().map(|one| format!("{one}\n")).collect::<String>());
    }
}

#[test]
#[ignore = "takes long"]
fn test_edits_that_the_diff_shows_make_a_draft_whatever_the_bundle_says() {
    let more = test_module(&[("some", "self.assertTrue(shop)")]);
    let skip = edit("test_more.py", "    def test_some", "    @unittest.skip('later')\n    def test_some");
    for (change, file) in [
        (edit("test_suite.py", "90_000", "95_000"), "test_suite.py"),
        (together([fix(), shell("rm test_more.py")]), "test_more.py"),
        (together([fix(), skip]), "test_more.py"),
    ] {
        let world = World::shop_with(&[("test_more.py", &more)]);
        world.model.script([change]);
        work(&world, &labelled(), &["--test", TEST]).ends("needs_review");
        whitewash(&world);
        assert_eq!(publish(&world, &labelled()).run.ends("needs_review").json()["reasons"], json!(["tests_edited"]));
        assert_eq!(world.github.only_pull()["draft"], true);
        assert_mentions(&body(&world), &["not told", file]);
    }
}

#[test]
fn tests_that_are_added_to_or_wrapped_anew_stay_verified() {
    let world = World::shop_with(&[("test_more.py", &test_module(&[("some", "self.assertIn(1, [1, 2])")]))]);
    let tests = [("some", "self.assertIn(\n            1, [1, 2, 3],\n        )"), ("more", "self.assertTrue(shop)")];
    world.model.script([together([fix(), write("test_more.py", &test_module(&tests).replace("import os\n", ""))])]);
    in_stages(&world, &labelled()).ends("verified");
}

#[test]
fn so_does_a_test_that_is_no_longer_expected_to_fail() {
    let marked = shop_file("test_suite.py")
        .replace("    def test_diwali_total", "    @unittest.expectedFailure\n    def test_diwali_total");
    let world = World::shop_with(&[("test_suite.py", &marked)]);
    world.model.script([together([fix(), write("test_suite.py", &shop_file("test_suite.py"))])]);
    in_stages(&world, &labelled()).ends("verified");
}

#[test]
#[ignore = "takes long"]
fn test_edits_count_as_allowed_only_if_the_publish_stage_is_told_too() {
    for (flags, status) in [(&[][..], "needs_review"), (&["--allow-test-edits"], "verified")] {
        let world = World::shop();
        world.model.script([bend_a_test_at_once()]);
        work(&world, &labelled(), &["--test", TEST, "--allow-test-edits"]).ends("verified");
        publish_with(&world, &labelled(), flags).run.ends(status);
        assert_eq!(body(&world).contains("accepted as intended"), status == "verified");
        world.model.script([note("NOTES.md")]);
        in_stages(&world, &comment_on(PULL, "/agent Note it.")).ends(status);
    }
}

#[test]
fn a_bundle_is_published_only_for_its_own_issue_or_pull_request() {
    let world = shop_with_the_agents_pull();
    let before = tip(&world);
    world.model.script([fix()]);
    work(&world, &labelled().with("/issue/number", 8), &["--test", TEST]).ends("verified");
    for event in [labelled(), labelled().with("/issue/number", 9), comment_on(PULL, "/agent Note it.")] {
        assert_mentions(&publish(&world, &event).run.exits(6).stderr, &["not made for"]);
    }
    assert_eq!((tip(&world), world.github.pulls().len()), (before, 1));
}
