//! A GitHub that refuses or fails, and text that must not act on it.

use regex::Regex;

use crate::kit::*;

fn shop_about_to_be_fixed() -> World {
    let world = World::shop();
    world.model.script([fix()]);
    world
}

/// The part of a Markdown text that GitHub acts on: all but code blocks and code spans.
fn outside_code(markdown: &str) -> String {
    let (mut prose, mut open_fence) = (String::new(), None);
    for line in markdown.lines() {
        let ticks = line.trim_start().chars().take_while(|&character| character == '`').count();
        match open_fence {
            Some(length) if ticks >= length && ticks == line.trim().len() => open_fence = None,
            Some(_) => {}
            None if ticks >= 3 => open_fence = Some(ticks),
            None => prose.extend([line, "\n"]),
        }
    }
    Regex::new("`[^`\n]+`").unwrap().replace_all(&prose, "").into_owned()
}

#[test]
fn a_502_gives_one_pull_request_whether_or_not_it_was_opened() {
    for fault in [Fault::LoseAnswer, Fault::Refuse(502, "Bad Gateway")] {
        let world = shop_about_to_be_fixed();
        world.github.fail_next_pull(fault);
        let run = world.task(&["--pr"]).ends("verified");
        assert_eq!(run.json()["pr"]["number"], world.github.only_pull()["number"]);
    }
}

#[test]
fn a_refused_draft_becomes_a_normal_pull_request() {
    let world = shop_about_to_be_fixed();
    world.github.fail_next_pull(Fault::Refuse(422, "Draft pull requests are not supported in this repository."));
    let run = world.task(&["--pr", "--draft"]).ends("verified");

    assert_eq!(world.github.only_pull()["draft"], false);
    assert_eq!(run.json()["pr"]["draft"], false);
}

#[test]
fn a_refused_push_opens_nothing_and_resume_finishes_without_the_model() {
    let world = shop_about_to_be_fixed();
    let hook = world
        .put_outside("github/acme/shop.git/hooks/pre-receive", "#!/bin/sh\necho 'Closed for stocktaking'\nexit 1\n");
    assert_mentions(&world.task(&["--pr"]).ends("error").stderr, &["Closed for stocktaking", "agent resume"]);
    world.github.assert_nothing_published();

    std::fs::remove_file(hook).unwrap();
    let run = world.resume(&[]).ends("verified");
    assert_eq!(world.github.only_pull()["head"]["ref"], run.field("branch"));
    assert_eq!(world.repo.branches(), [run.field("branch").as_str(), "trunk"]);
    assert_eq!(world.model.requests().len(), 2);
}

#[test]
fn a_forbidden_pull_request_keeps_the_branch_and_can_be_resumed() {
    let world = shop_about_to_be_fixed();
    let refusal = "GitHub Actions is not permitted to create or approve pull requests.";
    world.github.fail_next_pull(Fault::Refuse(403, refusal));
    let stopped = world.task(&["--pr"]).ends("error");
    assert_mentions(&stopped.stderr, &["not permitted", "/compare/"]);

    let run = world.resume(&[]).ends("verified");
    assert_eq!(run.field("commit"), stopped.field("commit"));
    assert_eq!(world.github.repo.sha(&run.field("branch")), run.field("commit"));
    assert_eq!(world.github.pulls().len(), 1);
}

#[test]
fn the_models_text_cannot_mention_close_or_hide_anything() {
    let world = shop_about_to_be_fixed();
    world.model.script([say("Raise the rate\n\nThanks @everyone. Closes #12.\n\n<!--\n```\nnever closed")]);
    world.task(&["--pr"]).ends("verified");

    let pull = world.github.only_pull();
    let body = pull["body"].as_str().unwrap();
    assert_mentions(body, &["everyone", "never closed"]);
    let live = outside_code(body);
    assert_omits(&live, &["@everyone", "Closes #12"]);
    assert_eq!(live.matches("<!--").count(), live.matches("-->").count(), "{body}");
    assert_mentions(&live, &["verified", "tokens"]);
}

#[test]
fn a_huge_description_is_cut_to_fit_and_the_verdict_stays() {
    let world = shop_about_to_be_fixed();
    world.model.script([say(&format!("{}\n\n{}", "दीप".repeat(200), "दीपावली".repeat(15_000)))]);
    world.task(&["--pr"]).ends("verified");
    assert_mentions(world.github.only_pull()["body"].as_str().unwrap(), &["verified", TEST]);
}

#[test]
fn gh_token_and_a_trailing_slash_work() {
    let mut world = shop_about_to_be_fixed();
    world.unset_env("GITHUB_TOKEN");
    world.set_env("GH_TOKEN", TOKEN);
    world.set_env("GITHUB_API_URL", world.github.api_url() + "/");
    world.task(&["--pr"]).ends("verified");
    assert_eq!(world.github.pulls().len(), 1);
}

#[test]
fn a_short_answer_to_a_new_pull_request_is_a_success() {
    for answer in [r#"{"number": 41}"#, "{}", ""] {
        let world = World::shop();
        world.github.fail_next_pull(Fault::Terse(answer));
        world.model.script([fix()]);
        let run = world.task(&["--pr", "--draft"]).ends("verified");
        assert_eq!(
            run.json()["pr"],
            serde_json::json!({"number": 41, "url": world.github.only_pull()["html_url"], "draft": true})
        );
    }
}

#[test]
fn a_repository_that_takes_no_pull_request_is_refused_before_the_first_request() {
    let world = World::shop();
    world.github.set_features(serde_json::json!({"has_pull_requests": false}));
    world.task(&["--pr"]).is_refused(&["switched off"]);
    world.github.set_features(serde_json::json!({"pull_request_creation_policy": "collaborators_only"}));
    world.github.deny_pushes();
    world.task(&["--pr"]).is_refused(&["only from people with write access"]);
    assert!(world.model.requests().is_empty() && world.github.fork().is_none());
}
