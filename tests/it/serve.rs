//! The self-learning API, and the failed runs that post to it.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddrV4, TcpStream};

use rustix::net::{AddressFamily, SocketType};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::evolve::toy::{AGENT, CAUSE, assert_rejected, attempt, evolve, mend, reflection, test_that, toy};
use crate::kit::*;

const SECRET: &str = "not-a-real-serve-token";
const POST: &str = "POST /self-learning";

struct Server {
    process: Running,
    address: String,
}

impl Server {
    /// On a port of its own choice.
    fn start(world: &World, flags: &[&str]) -> Self {
        let log = world.put_outside("serve.log", "");
        let mut command = world.command("sh");
        command.args(["-c", "exec \"$@\" 2>\"$0\"", &log, AGENT, "serve", "--listen", "0"]).args(flags);
        let process = Running::start(command.env("AGENT_SERVE_TOKEN", SECRET));
        let address = eventually(|| {
            let said = std::fs::read_to_string(&log).ok()?;
            Some(said.split_once("Listening on http://")?.1.split_once('\n')?.0.to_owned())
        });
        Self { process, address: address.expect("it never listened") }
    }

    fn ask(&self, route: &str, token: Option<&str>, body: &str) -> (u16, Value) {
        let bearer = token.map(|token| format!("Authorization: Bearer {token}\r\n")).unwrap_or_default();
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), String::new());
        let request = format!("{route} HTTP/1.0\r\n{bearer}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap())
    }

    #[track_caller]
    fn post(&self, reflection: &str, diff: Option<&str>) -> String {
        let (status, answer) =
            self.ask(POST, Some(SECRET), &json!({"reflection": reflection, "diff": diff}).to_string());
        assert_eq!(status, 202, "{answer}");
        answer["id"].as_str().unwrap().into()
    }

    fn state(&self, id: &str) -> Value {
        self.ask(&format!("GET /self-learning/{id}"), Some(SECRET), "").1
    }
}

#[test]
fn it_needs_a_token_and_to_evolve_the_agents_repository() {
    let mut world = World::shop();
    world.agent(&["serve", "--listen", "0"]).is_refused(&["AGENT_SERVE_TOKEN"]);
    world.set_env("AGENT_SERVE_TOKEN", SECRET);
    world.agent(&["serve", "--listen", "0", "--evolve"]).is_refused(&["own repository"]);
}

#[test]
fn bad_requests_are_refused_and_store_nothing() {
    let world = World::shop();
    let server = Server::start(&world, &[]);
    assert!(server.address.starts_with("127.0.0.1:"));
    let (good, large) = (r#"{"reflection": "It failed."}"#, json!({"reflection": "x".repeat(4 << 20)}).to_string());
    for (route, token, body, status) in [
        ("GET /health", None, "", 200),
        (POST, None, good, 401),
        (POST, Some("wrong"), good, 401),
        ("GET /self-learning/abc", None, "", 401),
        (POST, Some(SECRET), "{", 400),
        (POST, Some(SECRET), r#"["It failed.", null]"#, 400),
        (POST, Some(SECRET), r#"{"reflection": " "}"#, 400),
        (POST, Some(SECRET), r#"{"reflection": "It failed.", "diff": 1}"#, 400),
        (POST, Some(SECRET), &large, 413),
        ("GET /self-learning/abc", Some(SECRET), "", 404),
        ("PUT /self-learning", Some(SECRET), good, 405),
    ] {
        assert_eq!(server.ask(route, token, body).0, status, "{route} {body:.50}");
    }
    assert!(world.files_under("agent/inbox").is_empty());
}

#[test]
fn the_queue_survives_a_kill_and_holds_each_reflection_once() {
    let world = toy();
    let id = Server::start(&world, &[]).post("It failed.", None);
    let mut server = Server::start(&world, &[]);
    assert_eq!(server.state(&id)["state"], "queued");
    assert_eq!(server.post("It failed.", None), id);
    assert_eq!(world.files_under("agent/inbox").len(), 1);
    assert!(world.model.requests().is_empty());

    world.model.script([mend()]);
    world.agent(&["evolve", "--json"]).ends("waiting");
    assert_eq!(server.state(&id)["state"], "pending");
    server.process.signal(Signal::TERM);
    server.process.finish().exits(0);
}

#[test]
fn a_reflection_that_no_cycle_will_take_is_not_shown_as_queued() {
    let world = toy();
    let server = Server::start(&world, &[]);
    let id = server.post(&reflection("posted", "", "task (not the agent)", "the request contradicts itself"), None);
    assert_eq!(server.state(&id)["state"], "passed_over");
    let stored = world.files_under("agent/inbox").into_values().next().unwrap();
    (0..10_000).for_each(|number| _ = world.put_outside(&format!("agent/inbox/{number}.json"), &stored));
    assert_eq!(server.state(&server.post("It failed.", None))["state"], "queued");
}

#[test]
fn with_evolve_a_posted_reflection_becomes_a_pull_request() {
    let world = toy();
    world.model.script([mend()]);
    let server = Server::start(&world, &["--evolve", "--pr"]);
    let id = server.post(&reflection("posted", "", "agent", CAUSE), None);
    let is_settled = |state: &Value| state["state"] != "queued" && state["state"] != "pending";
    let state = eventually(|| Some(server.state(&id)).filter(is_settled)).unwrap();
    let pull = world.github.only_pull();
    assert_eq!(state, json!({"id": id, "state": "accepted", "branch": pull["head"]["ref"], "pr": pull["html_url"]}));
}

#[test]
fn a_posted_diff_meets_every_gate() {
    let world = toy();
    let server = Server::start(&world, &[]);
    let widen = "--- a/src/limits.py\n+++ b/src/limits.py\n@@ -1,2 +1,2 @@\n-WIDTH = 8\n+WIDTH = 80\n DEPTH = 1\n";
    for (diff, why) in [
        ("no diff at all", "does not apply"),
        (&widen.replace("80", "("), "syntax"),
        (&widen.replace("80", "0"), "newly failing"),
        (widen, "no new test"),
    ] {
        let id = server.post("Lines are cut.", Some(diff));
        assert_rejected(&world, &[], &[why]);
        assert_eq!(server.state(&id)["state"], "rejected");
    }
    let test: Vec<_> = test_that("limits.WIDTH == 80").lines().map(|line| format!("+{line}\n")).collect();
    let whole =
        format!("{widen}--- /dev/null\n+++ b/tests/test_width.py\n@@ -0,0 +1,{} @@\n{}", test.len(), test.concat());
    server.post("Lines are cut.", Some(&whole));
    world.agent(&["evolve", "--json"]).ends("waiting");
    assert_eq!(attempt(&evolve(&world, &[]).ends("verified"))["proposer"], "poster");
    assert!(world.model.requests().is_empty());
}

#[test]
fn a_version_1_inbox_is_read_and_its_diff_cannot_open_the_gate() {
    let world = toy();
    world.put_outside("agent/inbox/old.json", include_str!("../fixtures/inbox-v1.json"));
    let run = assert_rejected(&world, &[], &["src/gate/mod.py cannot be changed"]);
    assert_eq!(attempt(&run)["cause"], "the gate asks too much");
}

#[test]
fn failed_runs_post_their_reflections_and_an_unreachable_server_loses_none() {
    // A port that is ours, and on which nothing listens.
    let deaf = rustix::net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    rustix::net::bind(&deaf, &SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0)).unwrap();
    let unreachable = SocketAddrV4::try_from(rustix::net::getsockname(&deaf).unwrap()).unwrap();
    let (mut world, host) = (World::shop(), World::shop());
    world.set_env("AGENT_SERVE_TOKEN", SECRET);
    let fail_and_report_to = |address: &str| {
        world.configure(&format!("[evolve]\nreport_to = \"http://{address}\"\n"));
        world.task(&["--max-steps=1"]).ends("failed")
    };

    let first = fail_and_report_to(&unreachable.to_string());
    assert_mentions(&first.stderr, &["post the reflection", "kept"]);
    assert_eq!(world.files_under("agent/outbox").len(), 1);

    world.put_outside("agent/outbox/refused.md", "");
    let server = Server::start(&host, &[]);
    let second = fail_and_report_to(&server.address);
    let inbox: String = host.files_under("agent/inbox").into_values().collect();
    assert_mentions(&inbox, &[&first.field("run"), &second.field("run")]);
    assert!(world.files_under("agent/outbox").is_empty());
}

#[test]
fn a_wrong_token_is_refused_before_its_body_and_endless_headers_are_given_up_on() {
    let server = Server::start(&World::shop(), &[]);
    let answer_to = |start: String| {
        let (mut stream, mut answer) = (TcpStream::connect(&server.address).unwrap(), String::new());
        stream.set_read_timeout(Some(std::time::Duration::from_secs(50))).unwrap();
        stream.write_all(start.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    };
    let head =
        |token: &str| format!("{POST} HTTP/1.1\r\nAuthorization: Bearer {token}\r\nContent-Length: 99000000\r\n\r\n");
    assert_mentions(&answer_to(head("wrong")), &["401"]);
    assert_mentions(&answer_to(head(SECRET)), &["413"]);
    assert_omits(&answer_to(format!("{POST} HTTP/1.1\r\nHost: here\r\n")), &["HTTP/1.1 2"]);
}
