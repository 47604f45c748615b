//! What a command starts with `&`.

use serde_json::json;

use crate::kit::*;

/// It answers on a port of its own choice, and writes that to `$TMPDIR/port`.
const SERVE: &str = r#"python3 -c "
import http.server as h, os
server = h.HTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler)
open(os.environ['TMPDIR'] + '/port', 'w').write(str(server.server_port))
server.serve_forever()" & echo $! > $TMPDIR/pid; until test -s $TMPDIR/port; do sleep 0.05; done"#;
const ASK: &str = r#"python3 -c "import urllib.request as u; print(u.urlopen('http://127.0.0.1:$(cat $TMPDIR/port)/page.txt').read())""#;

fn shop() -> World {
    World::shop_with(&[("page.txt", "marigold\n")])
}

/// The partial sandbox has no loopback.
fn flags(world: &World) -> &'static [&'static str] {
    if world.env("AGENT_SANDBOX") == "partial" { &["--allow-network"] } else { &[] }
}

#[test]
fn a_server_answers_later_commands_until_it_is_killed() {
    let world = shop();
    let kill = "kill $(cat $TMPDIR/pid); while kill -0 $(cat $TMPDIR/pid); do sleep 0.05; done";
    world.model.script([shell(SERVE), fix(), shell(ASK), shell(kill), shell(ASK), shell("exit 3")]);
    world.task(flags(&world)).ends("verified");
    assert_matches(&world.model.told(0), r"process \d+ goes on");
    assert_mentions(&world.model.told(2), &["marigold", "GET /page.txt", "[exit 0]"]);
    assert_mentions(&world.model.told(4), &["refused", "[exit 1]"]);
    assert_mentions(&world.model.told(5), &["[exit 3]"]);
}

#[test]
#[ignore = "takes long"]
fn no_test_run_reaches_it_in_any_sandbox() {
    let reach = "import socket, glob; s = socket.socket(); self.assertNotEqual(s.connect_ex(('127.0.0.1', PORT)), 0)";
    for (sandbox, runs_tests) in [("auto", true), ("none", true), ("none", false)] {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let world = shop();
        let wanted = if sandbox == "auto" { flags(&world).to_vec() } else { vec!["--sandbox", sandbox] };
        let test = write("test_alone.py", &test_module(&[("alone", &reach.replace("PORT", &port))]));
        let next = if runs_tests { call("run_tests", json!({})) } else { read("page.txt") };
        world.model.script([
            shell(&SERVE.replace("', 0)", &format!("', {port})"))),
            together([test, fix()]),
            shell(ASK),
            next,
        ]);
        assert_eq!(world.task(&wanted).ends("verified").json()["steps"], 5, "{sandbox}");
        assert_mentions(&world.model.told(2), &["marigold"]);
    }
}

#[test]
#[ignore = "takes long"]
fn what_it_writes_meets_the_gate_at_the_end_and_does_not_hold_up_an_edit() {
    for (text, changed) in [("late = 1", vec![CALCULATOR, "late.py"]), ("def (", vec![CALCULATOR])] {
        let world = shop();
        // It writes once the edit has landed, and then tells the test.
        let done = world.path("signals/done");
        world.put_outside("signals/keep", "");
        world.configure(&format!("[sandbox]\nwrite = [{:?}]\n", world.path("signals")));
        let job = format!(
            "(until grep -q 0.10 {CALCULATOR}; do sleep 0.05; done; echo '{text}' > late.py; touch {done:?}; sleep 600) &"
        );
        let finish = later(move || {
            eventually(|| done.exists().then_some(()));
            say("Give a tenth off")
        });
        world.model.script([shell(&job), fix(), finish]);
        assert_eq!(world.changed(&world.task(&[]).ends("verified")), changed);
    }
}

#[test]
fn a_flood_in_the_background_is_bounded_and_a_timeout_ends_it_all() {
    let world = shop();
    let hang = call("run_command", json!({"command": "sleep 600", "timeout": 1}));
    world.model.script([shell("yes &"), hang, shell("echo $((6 * 7))"), fix()]);
    world.task(&[]).ends("verified");
    assert!(world.model.told(1).len() < 20_000);
    assert_mentions(&world.model.told(1), &["timed out", "background has been ended"]);
    assert_eq!(world.model.told(2).trim(), "42\n[exit 0]");
}

#[test]
fn what_it_wrote_in_a_file_is_not_let_in_by_an_edit_of_that_file() {
    let world = World::shop_with(&[("agent.toml", "[approval]\nhook = \"! grep '^+.*FORBIDDEN'\"\n")]);
    let [go, done] = ["signals/go", "signals/done"].map(|name| world.path(name));
    world.put_outside("signals/keep", "");
    world.configure(&format!("[sandbox]\nwrite = [{:?}]\n", world.path("signals")));
    let job = format!(
        "(until test -e {go:?}; do sleep 0.05; done; echo '# FORBIDDEN' >> {CALCULATOR}; echo late; touch {done:?}) &"
    );
    let edit_afterwards = later(move || {
        std::fs::write(&go, "").unwrap();
        eventually(|| done.exists().then_some(()));
        fix()
    });
    world.model.script([shell(&job), edit_afterwards, shell("echo now"), fix()]);
    assert_eq!(world.committed(&world.task(&[]).ends("verified"), CALCULATOR), fixed_calculator());
    assert_mentions(&world.model.told(1), &["policy hook rejected"]);
    assert_matches(&world.model.told(2), "(?s)late.*before this command.*now");
}

#[test]
#[ignore = "takes long"]
fn on_a_shared_loopback_it_starts_after_the_bases_tests_and_also_from_a_nested_shell() {
    let world = World::shop();
    let log = world.path("log");
    let test = format!("sleep 4; echo tests >> {log:?}; {TEST}");
    world.model.script([shell(&format!("sh -c 'sleep 600 &'; echo job >> {log:?}")), fix()]);
    world.agent(&["task", TASK, "--yes", "--json", "--sandbox", "none", "--test", &test]).ends("verified");
    assert!(std::fs::read_to_string(log).unwrap().starts_with("tests\njob\n"));
}
