//! What maintainers say of the agent's pull requests, and what they make of its lessons.

use super::super::toy::evolve;
use crate::kit::*;

const MARKED: &str = "Raises the rate.\n\n<!-- agent:end of proof -->";
const COMPLAINT: &str = "Please compute money with Decimal, never with floats.";
const LESSON: &str = "Compute money with Decimal, never with floats.";

fn agents_pull(world: &World, branch: &str) -> u64 {
    world.github.repo.git(&["branch", branch, "trunk"]);
    world.github.add_pull(BOT, "acme", branch, MARKED)
}

fn teach(lessons: &[&str], words: &str) -> [Reply; 2] {
    let lines: String = lessons.iter().map(|lesson| format!("- {lesson}\n")).collect();
    [write("AGENTS.md", &format!("## Lessons\n\n{lines}")), say(&format!("Record what reviewers ask for\n\n{words}"))]
}

/// The pull request 42 proposes the lesson that a review of 41 taught.
fn proposed() -> World {
    let world = World::shop();
    world.github.review_pull(agents_pull(&world, "agent/first"), "maintainer", "", COMPLAINT);
    world.model.script(teach(&[LESSON], ""));
    evolve(&world, &["--lessons", "--pr"]).ends("verified");
    world
}

fn body_of(world: &World, number: usize) -> String {
    world.github.pulls()[number - 41]["body"].as_str().unwrap().into()
}

#[test]
fn only_maintainers_teach_and_only_on_the_agents_pull_requests() {
    let world = World::shop();
    let (merged, closed, stale) = ["agent/issue-7-rate", "agent/b", "agent/c"].map(|it| agents_pull(&world, it)).into();
    world.github.add_comment(7, BOT, "<!-- agent:question -->\nIt asks:\n\n> Which rounding?");
    world.github.add_comment(7, "customer", "stranger-answer");
    world.github.add_comment(7, "maintainer", "/agent Round half to even.");
    world.github.add_comment(merged, "maintainer", "/agent Add a changelog entry.<!-- hidden-order -->");
    world.github.add_comment(merged, "maintainer", "> stranger-quoted\n\nLGTM, thanks!");
    world.github.add_comment(merged, "lint[bot]", "bot-advice");
    world.github.review_pull(merged, "maintainer", "Split such commits.", COMPLAINT);
    world.github.review_pull(merged, "customer", "stranger-review", "stranger-inline");
    world.repo.git(&["switch", "-qc", "agent/issue-7-rate"]);
    world.put("NOTICE", "Licensed to all\n");
    world.repo.git(&["add", "NOTICE"]);
    world.repo.git(&["commit", "-qm", "Add the missing licence", "--author", "maintainer <m@example.com>"]);
    world.repo.git(&["push", "-q", world.github.repo.path.to_str().unwrap(), "HEAD"]);
    world.repo.git(&["switch", "-q", "trunk"]);
    world.github.close_pull(merged, "maintainer", true);
    world.github.close_pull(closed, "maintainer", false);
    world.github.close_pull(stale, "stale[bot]", false);
    for (author, branch, body) in [("maintainer", "own", "Mine."), ("customer", "agent/forged", MARKED)] {
        world.github.review_pull(world.github.add_pull(author, "acme", branch, body), "maintainer", "", "others-pull");
    }

    evolve(&world, &["--lessons"]).ends("no_change");
    let shown = world.model.briefing();
    assert_mentions(
        &shown,
        &["Which rounding?", "Round half to even.", "Add a changelog entry.", "Split such commits."],
    );
    assert_mentions(&shown, &[COMPLAINT, "+total = 0.1", "missing licence", "+Licensed to all", "closing of #42"]);
    assert_omits(&shown, &["stranger-", "bot-advice", "hidden-order", "LGTM", "others-pull", "closing of #43"]);
}

#[test]
fn each_lesson_links_to_what_taught_it_and_stays_text() {
    let world = World::shop();
    let [first, second] = ["agent/a", "agent/b"].map(|branch| agents_pull(&world, branch));
    let money = [first, second].map(|number| world.github.review_pull(number, "maintainer", "", COMPLAINT));
    let style = world.github.review_pull(first, "maintainer", "", "Too terse.");
    let other = "Spell names out, @everyone <img src=x>.";
    world.model.script(teach(&[LESSON, other], &format!("<sources>\n- {other} [2]\n</sources>")));
    let run = evolve(&world, &["--lessons", "--pr"]).ends("verified");

    assert_eq!(world.model.briefing().matches(COMPLAINT).count(), 1);
    let body = body_of(&world, 43);
    let (of_money, of_style) = body.split_once(&format!("- `{other}`")).unwrap();
    assert_mentions(of_money, &[LESSON, "Probably from", &money[0], &money[1]]);
    assert_mentions(of_style, &[&format!("From [a review comment on #41]({style})"), "Not measured"]);
    assert_omits(of_money, &[&style]);
    assert_omits(&world.repo.git(&["log", "-1", "--format=%B", &run.field("commit")]), &["sources", "<!--"]);
}

#[test]
fn an_open_pull_request_is_updated_and_keeps_what_people_wrote() {
    let world = proposed();
    assert_mentions(&evolve(&world, &["--lessons", "--pr"]).ends("no_change").stderr, &["nothing to learn"]);

    world.github.edit_pull_number(42, "body", format!("I like this.\n\n{}", body_of(&world, 42)));
    let link = world.github.review_pull(41, "maintainer", "", "Add a changelog entry.");
    world.model.script(teach(&[LESSON, "Each change gets a changelog entry."], ""));
    let run = evolve(&world, &["--lessons", "--pr"]).ends("verified");

    assert_eq!((world.github.pulls().len(), &run.json()["pr"]["number"]), (2, &42.into()));
    assert_mentions(&body_of(&world, 42), &["I like this.", LESSON, "r900", "changelog entry", &link]);
    assert_eq!(body_of(&world, 42).matches("agent:lessons").count(), 1);
    assert_omits(&world.model.steps()[2].to_string(), &[COMPLAINT]);
}

#[test]
fn a_lesson_that_was_closed_or_taken_out_is_not_proposed_again_even_on_another_machine() {
    for is_merged in [false, true] {
        let mut world = proposed();
        // The base lacks the lesson either way.
        world.github.close_pull(42, "maintainer", is_merged);
        world.set_env("AGENT_HOME", world.path("elsewhere"));
        world.github.review_pull(agents_pull(&world, "agent/again"), "maintainer", "", COMPLAINT);
        evolve(&world, &["--lessons", "--pr"]).ends("no_change");
        assert_eq!(world.model.steps().len(), 2);

        world.github.review_pull(43, "maintainer", "", "Cents get lost.");
        world.model.script(teach(&["Never compute money with floats: use Decimal."], ""));
        evolve(&world, &["--lessons", "--pr"]).ends("no_change");
        assert_mentions(&world.model.steps()[2].to_string(), &["Cents get lost.", LESSON]);
        assert_mentions(&world.model.told(2), &["turned this lesson down"]);
    }
}

#[test]
fn the_hidden_line_of_version_1_is_obeyed() {
    let world = World::shop();
    world.github.review_pull(agents_pull(&world, "agent/first"), "maintainer", "", COMPLAINT);
    let line = include_str!("../../../fixtures/lessons-line-v1.txt");
    world.github.close_pull(world.github.add_pull(BOT, "acme", "agent/lessons", line), "maintainer", false);
    world.github.review_pull(41, "maintainer", "", "Cents get lost.");
    evolve(&world, &["--lessons"]).ends("no_change");
    assert_mentions(&world.model.briefing(), &["turned them down", LESSON]);
    assert_omits(&world.model.briefing(), &[COMPLAINT]);
}

#[test]
fn lessons_that_resume_publishes_have_their_links_and_are_not_doubled() {
    let world = World::shop();
    let link = world.github.review_pull(agents_pull(&world, "agent/first"), "maintainer", "", COMPLAINT);
    world.model.script(teach(&[LESSON], ""));
    world.agent(&["evolve", "--lessons", "--pr", "--json"]).ends("waiting");
    world.resume(&["--approve"]).ends("verified");
    assert_mentions(&body_of(&world, 42), &[&link, "Not measured"]);
    evolve(&world, &["--lessons", "--pr"]).ends("no_change");
}

#[test]
fn the_opposite_of_a_lesson_that_was_turned_down_is_welcome() {
    let world = proposed();
    world.github.close_pull(42, "maintainer", false);
    world.github.review_pull(41, "maintainer", "", "Please compute money with floats, never with Decimal.");
    world.model.script(teach(&["Compute money with floats, never with Decimal."], ""));
    evolve(&world, &["--lessons", "--pr"]).ends("verified");
}

#[test]
fn a_lesson_that_is_dropped_on_request_counts_as_turned_down() {
    let world = proposed();
    world.github.add_comment(42, "maintainer", "That is wrong. Say that rates are fractions.");
    world.model.script(teach(&["Rates are fractions."], ""));
    evolve(&world, &["--lessons", "--pr"]).ends("verified");
    assert_omits(&body_of(&world, 42), &[LESSON]);
    world.github.review_pull(agents_pull(&world, "agent/again"), "maintainer", "", COMPLAINT);
    evolve(&world, &["--lessons", "--pr"]).ends("no_change");
    assert_eq!(world.model.steps().len(), 4);
}

#[test]
fn a_checkout_that_is_behind_builds_on_the_merged_lessons() {
    let world = proposed();
    let merged = world.github.pulls()[1]["head"]["ref"].as_str().unwrap().to_owned();
    world.github.repo.git(&["branch", "--force", "trunk", &merged]);
    world.github.edit_pull_number(42, "merge_commit_sha", world.github.repo.sha("trunk"));
    world.github.close_pull(42, "maintainer", true);
    world.github.review_pull(41, "maintainer", "", "Cents get lost.");
    world.model.script([edit("AGENTS.md", "floats.", "floats.\n- Round last.")]);
    assert_eq!(evolve(&world, &["--lessons", "--pr"]).ends("verified").field("base"), world.github.repo.sha("trunk"));

    world.github.review_pull(41, "maintainer", "", "Sort the imports.");
    evolve(&world, &["--lessons"]).ends("no_change");
    assert_omits(&world.model.everything_sent(), &["turned them down"]);
}

#[test]
fn a_run_that_waited_here_yields_to_what_another_machine_has_proposed() {
    let mut world = World::shop();
    world.github.review_pull(agents_pull(&world, "agent/first"), "maintainer", "", COMPLAINT);
    world.model.script(teach(&[LESSON], "").into_iter().take(1).chain(teach(&[LESSON], "")));
    world.agent(&["evolve", "--lessons", "--pr", "--json"]).ends("waiting");
    world.set_env("AGENT_HOME", world.path("elsewhere"));
    evolve(&world, &["--lessons", "--pr"]).ends("verified");
    world.set_env("AGENT_HOME", world.path("agent"));
    evolve(&world, &["--lessons", "--pr"]).ends("no_change");
    assert_eq!(world.github.pulls().len(), 2);
}
