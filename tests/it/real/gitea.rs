//! A push with the token, issues and pull requests, against a server that we did not write.

use serde_json::{Value, json};

use super::gitea_server::Gitea;
use crate::kit::*;

pub(super) const SHOP: &str = "/repos/acme/shop";

/// The repository is private, so reading needs the token too.
pub(super) fn move_to_gitea(world: World) -> (World, Gitea) {
    host_on_gitea(world, true)
}

fn host_on_gitea(mut world: World, private: bool) -> (World, Gitea) {
    let gitea = Gitea::start();
    gitea.post("/user/repos", json!({"name": "shop", "default_branch": "trunk", "private": private}));
    world.repo.git(&["remote", "set-url", "origin", &format!("{}/acme/shop.git", gitea.origin)]);
    world.repo.git(&[
        "-c",
        &format!("http.extraHeader=Authorization: Bearer {}", gitea.token),
        "push",
        "origin",
        "trunk",
    ]);
    // Gitea takes note of a first push in the background.
    eventually(|| (gitea.get(SHOP)["empty"] == false).then_some(())).expect("the repository stays empty");
    world.set_env("GITHUB_API_URL", gitea.api_url());
    world.set_env("GITHUB_TOKEN", &gitea.token);
    (world, gitea)
}

/// Signs up a second user, who has no rights to `acme`'s repositories, and returns their token.
fn sign_up_asha(gitea: &Gitea) -> String {
    const PASSWORD: &str = "not-a-real-password";
    let form = format!("user_name=asha&email=asha%40example.com&password={PASSWORD}&retype={PASSWORD}");
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let sign_up = client.post(format!("{}/user/sign_up", gitea.origin)).body(form);
        sign_up.header("Content-Type", "application/x-www-form-urlencoded").send().await.unwrap();
        let ask = client.post(gitea.api_url() + "/users/asha/tokens").basic_auth("asha", Some(PASSWORD));
        let wanted = json!({"name": "agent", "scopes": ["write:repository", "read:user"]});
        let made = ask.json(&wanted).send().await.unwrap().error_for_status().unwrap();
        made.json::<Value>().await.unwrap()["sha1"].as_str().unwrap().to_owned()
    })
}

#[track_caller]
pub(super) fn only_pull(gitea: &Gitea) -> Value {
    let mut pulls = gitea.get(&format!("{SHOP}/pulls?state=all"));
    assert_eq!(pulls.as_array().unwrap().len(), 1, "expected one pull request: {pulls:#}");
    pulls[0].take()
}

#[test]
#[ignore = "needs gitea"]
fn a_task_becomes_a_pull_request() {
    let (world, gitea) = move_to_gitea(World::shop());
    world.model.script([fix(), say("Raise the Diwali rate\n\nThanks @acme. <img src=\"pixel.png\">\n\n<!-- unseen")]);
    let run = world.task(&["--pr"]).ends("verified");

    let pull = only_pull(&gitea);
    assert_eq!(run.json()["pr"], json!({"number": pull["number"], "url": pull["html_url"], "draft": false}));
    assert_eq!(
        json!([pull["title"], pull["base"]["ref"], pull["head"]["ref"], pull["head"]["sha"]]),
        json!(["Raise the Diwali rate", "trunk", run.field("branch"), run.field("commit")])
    );
    let files = gitea.get(&format!("{SHOP}/pulls/{}/files", pull["number"]));
    assert_eq!(json!([files[0]["filename"], files[1]]), json!([CALCULATOR, null]));
    assert_omits(&run.output(), &[&gitea.token]);

    let page = gitea.render(pull["body"].as_str().unwrap());
    assert_mentions(&page, &["verified", "@acme</code>", "&lt;img", "unseen"]);
    assert_omits(&page, &["<img"]);
}

#[test]
#[ignore = "needs gitea"]
fn merging_the_pull_request_closes_its_issue_and_no_other() {
    let (world, gitea) = move_to_gitea(World::shop());
    let body = "I was promised a tenth off.<!-- unseen -->";
    gitea.post(&format!("{SHOP}/issues"), json!({"title": "Festival orders cost too much", "body": body}));
    gitea.post(&format!("{SHOP}/issues"), json!({"title": "Stock more lamps"}));
    world.model.script([fix(), say("Raise the Diwali rate\n\nCloses #2.")]);
    world.agent(&["task", "--issue", "1", "--pr", "--test", TEST, "--yes", "--json"]).ends("verified");
    assert_mentions(&world.model.briefing(), &["Festival orders cost too much", "a tenth off"]);
    assert_omits(&world.model.briefing(), &["unseen"]);

    gitea.merge(&format!("{SHOP}/pulls/{}", only_pull(&gitea)["number"]));
    let state = |number: u64| gitea.get(&format!("{SHOP}/issues/{number}"))["state"].take();
    eventually(|| (state(1) == "closed").then_some(())).expect("the issue stays open");
    assert_eq!(state(2), "open");
}

#[test]
#[ignore = "needs gitea"]
fn without_drafts_the_title_says_that_a_review_is_needed() {
    let untested = World::empty();
    untested.put(CALCULATOR, shop_file(CALCULATOR));
    untested.repo.commit_all("Open the shop");
    let (world, gitea) = move_to_gitea(untested);
    world.model.script([fix(), say("Raise the Diwali rate")]);
    let run = world.agent(&["task", TASK, "--pr", "--yes", "--json"]).ends("needs_review");

    assert_eq!(run.json()["pr"]["draft"], false);
    assert_mentions(only_pull(&gitea)["title"].as_str().unwrap(), &["review"]);
}

#[test]
#[ignore = "needs gitea"]
fn without_push_access_pull_requests_come_from_one_fork() {
    let (mut world, gitea) = host_on_gitea(World::shop(), false);
    world.set_env("GITHUB_TOKEN", sign_up_asha(&gitea));
    world.model.script([fix(), say("Raise the rate"), fix(), say("Raise the rate")]);
    for _ in 0..2 {
        let run = world.task(&["--pr"]).ends("verified");
        let head = gitea.get(&format!("{SHOP}/pulls/{}", run.json()["pr"]["number"]))["head"].take();
        assert_eq!(json!([head["repo"]["full_name"], head["sha"]]), json!(["asha/shop", run.field("commit")]));
        // Only the fork can now tell that the name is taken.
        world.repo.git(&["branch", "--delete", "--force", &run.field("branch")]);
    }
    assert_eq!(gitea.get(&format!("{SHOP}/branches")).as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs gitea"]
fn the_same_review_comment_on_two_pull_requests_becomes_one_lesson_that_the_next_task_gets() {
    const LESSON: &str = "Give each rate a name.";
    let (world, gitea) = move_to_gitea(World::shop());
    let as_maintainer = format!("http.extraHeader=Authorization: Bearer {}", gitea.token);
    let mut links = Vec::new();
    for number in [1, 2] {
        world.model.script([fix(), say("Raise the rate")]);
        world.task(&["--pr", "--branch", &format!("agent/rate-{number}")]).ends("verified");
        let inline = json!({"path": CALCULATOR, "new_position": 1, "body": "Please give this rate a name."});
        let review = json!({"event": "COMMENT", "comments": [inline]});
        let review: Value =
            serde_json::from_str(&gitea.post(&format!("{SHOP}/pulls/{number}/reviews"), review)).unwrap();
        let comments = gitea.get(&format!("{SHOP}/pulls/{number}/reviews/{}/comments", review["id"]));
        links.push(comments[0]["html_url"].as_str().unwrap().to_owned());
    }
    let merge = |number: u64| {
        gitea.merge(&format!("{SHOP}/pulls/{number}"));
        world.repo.git(&["-c", &as_maintainer, "pull", "--quiet", "origin", "trunk"]);
    };
    let file = json!({"branch": "agent/rate-1", "content": "TGljZW5zZWQK", "message": "Add the licence"});
    let added: Value = serde_json::from_str(&gitea.post(&format!("{SHOP}/contents/NOTICE"), file)).unwrap();
    // Gitea takes a push into its pull request in the background, and a merge must not overtake that. The timeline comes last.
    let has_the_commit = || {
        gitea.get(&format!("{SHOP}/issues/1/timeline")).to_string().contains(added["commit"]["sha"].as_str().unwrap())
    };
    eventually(|| has_the_commit().then_some(())).expect("the pull request lacks the commit");
    merge(1);
    gitea.patch(&format!("{SHOP}/pulls/2"), json!({"state": "closed"}));

    world.model.script([write("AGENTS.md", &format!("## Lessons\n\n- {LESSON}\n")), say("Record a lesson")]);
    let learn = || world.agent(&["evolve", "--lessons", "--yes", "--pr", "--json"]);
    learn().ends("verified");
    let shown = world.model.steps()[4].to_string();
    assert_mentions(&shown, &["[1] Seen 2 times", "+Licensed", "closing of #2"]);
    assert_eq!(shown.matches("Please give this rate a name.").count(), 1);
    let page = gitea.render(gitea.get(&format!("{SHOP}/pulls/3"))["body"].as_str().unwrap());
    assert_eq!(page.matches(LESSON).count(), 1);
    assert_mentions(&page, &[&format!("href=\"{}\"", links[0]), &format!("href=\"{}\"", links[1])]);
    learn().ends("no_change");

    merge(3);
    learn().ends("no_change");
    world.task(&[]).ends("no_change");
    assert_mentions(&world.model.steps()[6].to_string(), &[TASK, LESSON]);
}
