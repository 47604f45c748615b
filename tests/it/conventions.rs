//! Commits and pull requests are worded as the project words them.

use serde_json::json;

use crate::kit::*;

const TEMPLATE: &str = "<!-- Say why. -->\r\n## Motivation\r\n\r\nFixes #123\r\n\r\nRollback\r\n--------\r\n\r\n**Checklist**\r\n\r\n\
    - [x] I signed the [CLA](https://example.org/cla)\r\n  - [ ] Tried `@cache`,\r\n    and told @all\r\n-\u{a0}[ ] Tried on Windows\r\n";
const WANTS_A_TYPE: &str =
    "#!/bin/sh\nhead -1 \"$1\" | grep -q '^fix: ' || { echo 'hook: name a type' >&2; exit 1; }\n";

fn logged(world: &World, run: &Run, format: &str) -> String {
    world.repo.git(&["log", "-1", &format!("--format={format}"), &run.field("commit")]).trim().into()
}

fn body(world: &World) -> String {
    world.github.only_pull()["body"].as_str().unwrap().into()
}

#[test]
fn the_model_sees_recent_subjects_and_what_a_long_guide_says_of_commits() {
    let filler = "Be kind to each other, and answer questions on the forum.\n\n".repeat(200);
    let guide = format!(
        "# Conduct\n\n{filler}## Commits\n\nStart with the area.\n\n## Forum\n\n{filler}Add a changelog entry.\n\n\
         ## Release process\n\n    # Update the changelog\n\nBe kind, and tag it.\n"
    );
    let world = World::shop_with(&[("docs/Contributing.md", &guide), (".github/PULL_REQUEST_TEMPLATE.md", TEMPLATE)]);
    for subject in ["cart: round down (#4)", "By the agent\n\nAgent-Run: 1", "docs: name the sale"] {
        world.repo.git(&["commit", "--allow-empty", "-m", subject]);
    }
    world.model.script([fix()]);
    world.task(&["--no-retrieval"]).ends("verified");
    assert_mentions(&world.model.briefing(), &["Start with the area.", "Add a changelog entry.", "- cart: round down"]);
    assert_omits(&world.model.briefing(), &["Be kind", "(#4)", "By the agent", "Rollback", "<pull_request>"]);
}

#[test]
fn each_reader_gets_their_own_text_and_no_talk() {
    let world = World::shop();
    let words = "Great, that works!\n\n<commit>\nRaise the rate\n\nFor the log.\n</commit>\n<pull_request>\nFor the reviewer: \
                 the `<title>` stays.\n</pull_request>\n\nAnything else?";
    world.model.script([fix(), say(words)]);
    let run = world.task(&["--pr"]).ends("verified");
    assert_eq!(
        logged(&world, &run, "%B"),
        format!("Raise the rate\n\nFor the log.\n\nAgent-Run: {}", run.field("run"))
    );
    assert!(body(&world).starts_with("For the reviewer: the `<title>` stays.\n"), "{}", body(&world));
    assert_omits(&body(&world), &["For the log", "Great", "Anything"]);
    assert_eq!(world.model.requests().len(), 2);
}

#[test]
fn talk_around_a_message_with_no_tags_is_left_out() {
    let world = World::shop();
    let words = "Perfect! All tests pass now.\n\nHere is the commit message:\n\nRaise the rate\n\nIt was half.\n\nLet me know if you need more.";
    world.model.script([fix(), say(words)]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(
        logged(&world, &run, "%B"),
        format!("Raise the rate\n\nIt was half.\n\nAgent-Run: {}", run.field("run"))
    );
}

#[test]
fn the_body_follows_the_template_and_ticks_no_box() {
    let answers = "## Rollback\nRevert it.\n\n## ✅ Verified\n\n## Checklist\n- [x] Tried on Windows\n- [x] Asked @all";
    for words in [
        format!(
            "<commit>Raise the rate</commit>\n<pull_request>\n## Motivation\nIt was half.\n\n{answers}</pull_request>"
        ),
        format!("Raise the rate\n\nIt was half.\n\n{answers}"),
    ] {
        let world = World::shop_with(&[(".github/pull_request_template.md", TEMPLATE)]);
        world.model.script([fix(), say(&words)]);
        let run = world.task(&["--pr"]).ends("verified");
        assert_mentions(&world.model.briefing(), &["Say why.", "Tried on Windows"]);
        let wanted = "## Motivation\n\nIt was half.\n\n## Rollback\n\nRevert it.\n\n✅ Verified\n\n**Checklist**\n\n\
                      - [ ] I signed the [CLA](https://example.org/cla)\n  - [ ] Tried `@cache`,\n    and told @ all\n- [ ] Tried on Windows\n";
        assert!(body(&world).starts_with(wanted), "{}", body(&world));
        assert_omits(&logged(&world, &run, "%B"), &["Rollback"]);
    }
}

#[test]
fn trailers_stay_but_close_no_other_issue_and_speak_for_nobody() {
    let world = World::shop();
    world.github.add_issue(7, "Festival orders cost too much", "");
    let words = "Raise the rate\n\nReviewed-by: Ravi <ravi@example.com>\nIt was half.\n\nFixes #7\nCloses: #8\nResolves: #7, fixes #9\n\
                 Changelog: fixed\nSigned-off-by: Ravi <ravi@example.com>\nco-authored\u{200d}-by: Ravi <ravi@example.com>\nAgent-Run: 1";
    world.model.script([fix(), say(words)]);
    let run = world.agent(&["task", "--issue", "7", "--pr", "--test", TEST, "--yes", "--json"]).ends("verified");
    let trailers = format!(
        "Fixes: #7\nRefs: #8\nRefs: Resolves issue #7, fixes issue #9\nChangelog: fixed\nAgent-Run: {}",
        run.field("run")
    );
    assert_eq!(logged(&world, &run, "%(trailers:only)"), trailers);
    assert_omits(&(logged(&world, &run, "%B") + &body(&world)), &["Ravi"]);
    assert_omits(&body(&world), &["Changelog"]);
}

#[test]
fn the_sign_off_follows_the_users_setting_and_then_git_but_never_the_repository() {
    for (git, setting, is_signed) in [
        ("true", "", true),
        ("false", "sign_off = true", true),
        ("true", "sign_off = false", false),
        ("false", "", false),
    ] {
        let world = World::shop_with(&[("agent.toml", "sign_off = true\n")]);
        world.repo.git(&["config", "format.signOff", git]);
        world.configure(setting);
        world.model.script([fix()]);
        let trailers = logged(&world, &world.task(&[]).ends("verified"), "%(trailers:only)");
        assert_eq!(trailers.ends_with("Signed-off-by: Asha Rao <asha@example.com>"), is_signed, "{git} {setting}");
    }
}

#[test]
fn the_message_hooks_run_as_for_git_commit_and_a_refusal_goes_to_the_model() {
    let world = World::shop();
    let prepare =
        "#!/bin/sh\ngit interpret-trailers --in-place --trailer \"Seen: $2 $(git diff --cached --name-only)\" \"$1\"\n";
    world.put(".git/hooks/prepare-commit-msg", prepare);
    world.put(".git/hooks/commit-msg", WANTS_A_TYPE);
    let first = "<commit>Raise the rate</commit>\n<pull_request>For the reviewer.</pull_request>";
    world.model.script([fix(), say(first), say("fix: raise the rate")]);
    let run = world.task(&["--pr"]).ends("verified");
    assert_mentions(&world.model.everything_sent(), &["hook: name a type"]);
    assert_matches(&logged(&world, &run, "%B"), &format!(r"(?s)^fix: raise the rate\n.*\nSeen: message {CALCULATOR}$"));
    assert_eq!(world.github.only_pull()["title"], "fix: raise the rate");
    assert_mentions(&body(&world), &["For the reviewer."]);
}

#[test]
fn a_message_that_stays_refused_commits_nothing_and_keeps_the_change() {
    let world = World::shop();
    world.put(".git/hooks/commit-msg", WANTS_A_TYPE);
    world.model.script([fix()]);
    let failed = world.task(&[]).ends("failed");
    assert_eq!(json!([failed.json()["reasons"], failed.json()["steps"]]), json!([["rejected"], 5]));
    assert_mentions(&failed.field("summary"), &["hook: name a type", "--title"]);
    let run = world.resume(&["--title", "fix: the rate"]).ends("verified");
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
}

#[test]
fn a_hook_that_cannot_start_is_never_blamed_on_the_model() {
    let world = World::shop();
    world.put(".git/hooks/commit-msg", "#!/bin/sh\nno-such-linter \"$1\"\n");
    world.task(&[]).is_refused(&["commit-msg hook cannot start", "no-such-linter"]);
    assert!(world.model.requests().is_empty());

    world.put(".git/hooks/commit-msg", "#!/bin/sh\ngit diff --cached --quiet || no-such-linter \"$1\"\n");
    world.model.script([fix()]);
    assert_mentions(&world.task(&[]).ends("error").field("summary"), &["cannot start", "no-such-linter"]);
    world.put(".git/hooks/commit-msg", "#!/bin/sh\n");
    assert_eq!(world.committed(&world.resume(&[]).ends("verified"), CALCULATOR), fixed_calculator());
    assert_eq!(world.model.requests().len(), 2);
}

#[test]
fn a_link_in_place_of_the_message_reads_nothing_outside_the_sandbox() {
    let world = World::shop();
    let private = world.put_outside("home/diary.txt", "Dear diary\n");
    let (start, end) = private.split_at(5);
    world.put(
        ".git/hooks/commit-msg",
        format!("#!/bin/sh\nln -sf '{start}''{}'\"ry.txt\" \"$1\"\n", end.trim_end_matches("ry.txt")),
    );
    world.model.script([fix()]);
    assert_mentions(&world.task(&[]).ends("failed").field("summary"), &["left it empty"]);
}

#[test]
fn what_a_template_asks_for_keeps_its_meaning_and_a_follow_up_sees_no_escapes() {
    let world = World::shop_with(&[(".github/pull_request_template.md", "## Issue\n\n## Notes\n")]);
    world.github.add_issue(7, "Festival orders cost too much", "");
    let text = "## Issue\nFixes #7\nFixes #8\n## Notes\nrates[0] < 1\n\n```release-notes\nA tenth off\n```";
    world.model.script([fix(), say(&format!("<commit>Raise the rate</commit>\n<pull_request>{text}</pull_request>"))]);
    world.task(&["--issue", "7", "--pr"]).ends("verified");
    assert_mentions(&body(&world), &["Fixes #7\nFixes `#8`", "```release-notes\n"]);
    world.task(&["--issue", "7", "--pr"]).ends("no_change");
    assert_mentions(&world.model.steps()[2]["messages"].to_string(), &["request #41", "rates[0] < 1"]);
}
