//! `agent action`, given events as a runner gives them.

mod bundles;
mod carryover;
mod follow_ups;
mod issues;
mod merges;
mod questions;
mod repairs;
mod stages;
mod test_edits;
pub(crate) mod verify;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::kit::*;

pub(crate) const ISSUE: u64 = 7;
pub(crate) const PULL: u64 = 41;
const BRANCH: &str = "agent/issue-7-festival-orders-cost-too-much";
const TITLE: &str = "Festival orders cost too much";

/// Its name and its payload.
pub(crate) struct Event(&'static str, pub(crate) Value);

impl Event {
    fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        *self.1.pointer_mut(pointer).unwrap() = value.into();
        self
    }

    fn by(self, login: &str) -> Self {
        self.with("/sender", user(login))
    }
}

pub(crate) fn labelled() -> Event {
    let issue = json!({"number": ISSUE, "title": TITLE, "body": "I was promised a tenth off.", "state": "open"});
    Event(
        "issues",
        json!({"action": "labeled", "label": {"name": "agent"}, "issue": issue, "sender": user("maintainer")}),
    )
}

pub(crate) fn comment_on(pull: u64, body: &str) -> Event {
    let payload = json!({
        "action": "created", "issue": {"number": pull, "title": "A change", "state": "open", "pull_request": {}},
        "comment": {"id": 900, "body": body, "user": user("maintainer")}, "sender": user("maintainer"),
    });
    Event("issue_comment", payload)
}

pub(crate) fn review(state: &str, body: &str) -> Event {
    let payload = json!({
        "action": "submitted", "pull_request": {"number": PULL}, "sender": user("maintainer"),
        "review": {"id": 500, "state": state, "body": body, "user": user("maintainer")},
    });
    Event("pull_request_review", payload)
}

/// A failed run on the tip of the agent's branch.
pub(crate) fn ci_failed(world: &World, id: u64) -> Event {
    let run = json!({
        "id": id, "run_attempt": 1, "name": "CI", "conclusion": "failure", "head_branch": BRANCH,
        "head_sha": tip(world), "head_repository": {"full_name": "acme/shop"},
    });
    Event("workflow_run", json!({"action": "completed", "workflow_run": run, "sender": user(BOT)}))
}

pub(crate) struct Job {
    pub(crate) run: Run,
    outputs: BTreeMap<String, String>,
    summary: String,
    /// Its requests that would change something on GitHub.
    writes: Vec<Value>,
}

/// One job on a machine of its own, with a shallow checkout. `prepare` runs after the checkout.
fn job_with(world: &World, event: &Event, flags: &[&str], prepare: impl FnOnce(&mut Command)) -> Job {
    let machine = tempfile::tempdir_in(world.path("")).unwrap().keep();
    let (checkout, url) = (machine.join("shop"), world.github.web_url());
    world.repo.git(&["clone", "--depth=1", &format!("{url}.git"), checkout.to_str().unwrap()]);
    fs::write(machine.join("event.json"), event.1.to_string()).unwrap();
    let mut agent = world.command(env!("CARGO_BIN_EXE_agent"));
    agent.args(["action", "--json"]).args(flags).current_dir(checkout).envs([
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_EVENT_NAME", event.0),
        ("GITHUB_SERVER_URL", url.trim_end_matches("/acme/shop")),
        ("GITHUB_REPOSITORY", "acme/shop"),
        ("GITHUB_RUN_ID", "1234"),
        ("GITHUB_WORKFLOW", "Agent"),
    ]);
    for (name, file) in [
        ("AGENT_HOME", "agent"),
        ("GITHUB_EVENT_PATH", "event.json"),
        ("GITHUB_OUTPUT", "outputs"),
        ("GITHUB_STEP_SUMMARY", "summary"),
    ] {
        agent.env(name, machine.join(file));
    }
    prepare(&mut agent);
    let earlier = world.github.requests().len();
    let run = Running::start(&mut agent).finish();
    let text = |name| fs::read_to_string(machine.join(name)).unwrap_or_default();
    let pair = |line: &str| line.split_once('=').map(|(name, value)| (name.into(), value.into())).unwrap();
    let writes = world.github.requests().into_iter().skip(earlier).filter(|sent| sent["method"] != "GET").collect();
    Job { run, writes, outputs: text("outputs").lines().map(pair).collect(), summary: text("summary") }
}

/// The single-job form.
pub(crate) fn handle(world: &World, event: &Event) -> Job {
    job_with(world, event, &["--test", TEST], |_| {})
}

fn without_model(agent: &mut Command) {
    agent.env_remove("AGENT_MODEL").env_remove("AGENT_BASE_URL").env_remove("AGENT_API_KEY");
}

/// It has no checkout.
fn check(world: &World, event: &Event) {
    let job =
        job_with(world, event, &["--stage", "check"], |agent| without_model(agent.current_dir(world.path("tmp"))));
    job.run.exits(0);
    assert_eq!(job.outputs["proceed"], "true");
}

fn work(world: &World, event: &Event, flags: &[&str]) -> Run {
    let bundle = world.path("bundle");
    let flags = [&["--stage", "work", "--bundle", bundle.to_str().unwrap()], flags].concat();
    let job = job_with(world, event, &flags, |agent| _ = agent.env("GITHUB_TOKEN", READ_TOKEN));
    assert_eq!(job.writes, Vec::<Value>::new(), "the work stage tried to write");
    job.run
}

fn publish(world: &World, event: &Event) -> Job {
    publish_with(world, event, &[])
}

fn publish_with(world: &World, event: &Event, flags: &[&str]) -> Job {
    let bundle = world.path("bundle");
    job_with(
        world,
        event,
        &[&["--stage", "publish", "--bundle", bundle.to_str().unwrap()], flags].concat(),
        without_model,
    )
}

/// Gives the publish stage's run.
fn in_stages(world: &World, event: &Event) -> Run {
    check(world, event);
    work(world, event, &["--test", TEST]);
    publish(world, event).run
}

fn last_request(world: &World) -> String {
    world.model.steps().last().unwrap()["messages"].to_string()
}

/// Asserts that the event ends well, with no word to the model and no write to GitHub.
#[track_caller]
fn assert_skipped(world: &World, event: &Event, why: &str) {
    let asked = world.model.requests().len();
    let job = handle(world, event);
    assert_mentions(&job.run.exits(0).stderr, &[why]);
    assert_eq!([&job.outputs["proceed"], &job.outputs["status"]], ["false", "skipped"]);
    assert_eq!((world.model.requests().len(), job.writes), (asked, vec![]));
}

pub(crate) fn shop_with_the_agents_pull() -> World {
    let world = World::shop();
    world.model.script([fix()]);
    handle(&world, &labelled()).run.ends("verified");
    world
}

/// A harmless change for a follow-up to make.
pub(crate) fn note(name: &str) -> Reply {
    write(name, "The Diwali rate is a tenth.\n")
}

/// A change that passes only because it alters a test.
pub(crate) fn bend_a_test() -> Reply {
    together([set_rate("0.10", "0.20"), edit("test_suite.py", "90_000", "80_000")])
}

/// The same on the base, where the rate is still wrong.
fn bend_a_test_at_once() -> Reply {
    edit("test_suite.py", "90_000", "95_000")
}

fn tip(world: &World) -> String {
    world.github.repo.sha(BRANCH)
}

fn body(world: &World) -> String {
    world.github.only_pull()["body"].as_str().unwrap().into()
}

#[track_caller]
fn only_comment(world: &World, number: u64) -> String {
    let mut comments = world.github.comments(number);
    assert_eq!(comments.len(), 1, "expected one comment: {comments:#?}");
    comments.remove(0)
}

/// A person's commit on top of the agent's branch, and what pushes it.
fn persons_commit(world: &World) -> (String, impl FnOnce() + Send + 'static) {
    world.repo.git(&["fetch", "origin", BRANCH]);
    world.repo.git(&["checkout", "--detach", "FETCH_HEAD"]);
    world.put("BY_HAND.md", "Written by a person.\n");
    world.repo.commit_all("Add a word by hand");
    let mut push = world.command("git");
    push.args(["push", "--quiet"]).arg(&world.github.repo.path).arg(format!("HEAD:refs/heads/{BRANCH}"));
    (world.repo.sha("HEAD"), move || assert!(push.status().unwrap().success()))
}
