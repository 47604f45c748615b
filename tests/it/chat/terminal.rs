//! A chat through a pty, as a person has it.

use std::sync::mpsc;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::users_file;
use crate::kit::*;

trait AtThePrompt {
    /// Types a line once the line editor reads. The prompt of a turn that goes on is drawn otherwise.
    fn enter(&mut self, line: &str) -> &mut Self;
}

impl AtThePrompt for Running {
    fn enter(&mut self, line: &str) -> &mut Self {
        self.wait_for("\r\x1b[K> ").send(&format!("{line}\r"))
    }
}

/// A reply that waits until the test lets it go.
fn held(reply: Reply) -> (Reply, mpsc::Sender<()>) {
    let (release, released) = mpsc::channel();
    (later(move || released.recv().map_or(say("Never released."), |()| reply)), release)
}

#[test]
fn a_plan_is_corrected_a_turn_is_stopped_a_file_is_edited_and_the_work_is_applied_and_published() {
    let world = World::shop();
    let plan = |steps: &[&str]| call("update_plan", json!({"steps": steps}));
    world.model.script([
        plan(&["Raise the rate", "Rename the module"]),
        say("Two steps."),
        plan(&["Raise the rate"]),
        say("One step."),
        shell("echo nap-$((6 * 7)); sleep 600"),
        fix(),
        say("It is ten percent now.\n<commit>Give a tenth off</commit>"),
    ]);
    let mut terminal = world.start_at_terminal(&["chat", "--test", TEST]);
    terminal.enter("/plan Fix the rate").wait_for("Rename the module").wait_for("revises the plan");
    terminal.wait_for("plan> ").send("Drop the renaming\r").wait_for("One step.");
    terminal
        .wait_for("plan> ")
        .send("/go\r")
        .wait_for(PROMPT)
        .send("y\r")
        .wait_for("nap-42")
        .send("\x1b")
        .wait_for("Stopped.");
    let mine = shop_file(CALCULATOR).replace("Return the discount", "Give the discount");
    world.put(CALCULATOR, &mine);
    terminal.enter("Go on, with no nap").wait_for("part of the work").wait_for(PROMPT).send("y\r");
    terminal.wait_for("Commit message: Give a tenth off").wait_for("1 file changed");
    terminal.enter("/apply").wait_for("Applied to your files");
    terminal.enter("/pr").wait_for("verified").enter("/exit").wait_for("git switch agent/");
    terminal.finish().exits(0);

    assert_mentions(&world.model.told(1), &["Drop the renaming", "Revise the plan"]);
    assert_mentions(
        &world.model.told(4),
        &["nap-42", "stopped the turn", "by hand", "+    \"\"\"Give the discount", "no nap"],
    );
    let both = mine.replace("0.05", "0.10");
    assert_eq!(users_file(&world, CALCULATOR), both);
    let pull = world.github.only_pull();
    assert_eq!(world.github.repo.file_at(pull["head"]["ref"].as_str().unwrap(), CALCULATOR), both);
    assert_eq!(pull["title"], "Give a tenth off");
    assert_mentions(pull["body"].as_str().unwrap(), &["Verified", "by hand"]);
}

#[test]
fn what_is_typed_during_a_turn_reaches_the_next_step_and_a_command_waits_for_its_end() {
    let world = World::shop();
    let (first, release) = held(read(CALCULATOR));
    world.model.script([first, fix(), say("Raise the rate"), say("You are welcome.")]);
    let mut terminal = world.start_at_terminal(&["chat", "--test", TEST, "--yes"]);
    terminal.enter("Fix it").wait_for("thinking").send("Use ten percent\r/cost\rThank").wait_for("> Thank");
    release.send(()).unwrap();
    terminal.wait_for("3 steps").enter("s").wait_for("welcome").enter("/exit").finish().exits(0);
    assert_matches(&world.model.told(0), r"(?s)DIWALI.*Use ten percent$");
    assert_eq!(world.model.told(2).lines().last(), Some("Thanks"));
}

#[test]
fn ctrl_c_stops_only_the_turn_with_all_that_waited_and_the_history_is_kept() {
    let world = World::shop();
    world.model.script([shell("sleep 600"), say("I am still here."), say("As I said.")]);
    let mut terminal = world.start_at_terminal(&["chat", "--test", TEST, "--yes"]);
    terminal.enter("Take a nap").wait_for("sleep 600").send("/exit\r").wait_for("waits for its turn");
    terminal.send("\x03").wait_for("Stopped.").enter("Are you there?").wait_for("still here");
    terminal.enter("\x1b[A").wait_for("As I said").wait_for("\r\x1b[K> ").send("\x04").wait_for("agent chat 2");
    terminal.finish().exits(0);
    assert_mentions(&world.model.told(0), &["stopped the turn", "Are you there?"]);
    assert_eq!(world.model.steps()[2].to_string().matches("the tests were run").count(), 1);
    assert_mentions(&world.model.told(1), &["Are you there?"]);
    assert_mentions(&std::fs::read_to_string(world.path("agent/chat-history")).unwrap(), &["Take a nap"]);
}

#[test]
fn tab_completes_commands_and_paths_and_a_named_file_comes_with_the_message() {
    let world = World::shop_with(&[("docs/rates.md", "Diwali is generous.\n")]);
    world.model.script([say("So I see.")]);
    let mut terminal = world.start_at_terminal(&["chat", "--test", TEST]);
    terminal.enter("/eff\thi\t").wait_for("The effort is high");
    terminal.enter("Compare @do\t\twith @calcul\t").wait_for("So I see.").enter("/exit").finish().exits(0);
    let named = "Compare @docs/rates.md with @discount_calculator.py";
    assert_mentions(&world.model.briefing(), &[named, "docs/rates.md:\n1", "Diwali is generous"]);
}

#[test]
fn edits_that_are_saved_just_before_a_commit_are_asked_about() {
    for (answer, files) in [("y", vec!["README.md", CALCULATOR]), ("n", vec![CALCULATOR])] {
        let world = World::shop();
        world.model.script([fix(), say("Raise the rate")]);
        let mut terminal = world.start_at_terminal(&["chat", "--test", TEST, "--yes"]);
        terminal.enter("Fix it").wait_for("1 file changed");
        world.put("README.md", "Mine.\n");
        terminal.enter("/commit").wait_for("+Mine.").wait_for("Commit them too?").send(&format!("{answer}\r"));
        terminal.wait_for("verified").enter("/exit").finish().exits(0);
        let changed = world.repo.git(&["diff", "--name-only", "HEAD", "agent/raise-rate"]);
        assert_eq!(changed.lines().collect::<Vec<_>>(), files);
    }
}

#[test]
fn a_task_at_a_plain_terminal_shows_output_while_the_command_runs() {
    let world = World::shop();
    world.model.script([shell("echo nap-$((6 * 7)); sleep 600")]);
    let mut terminal = world.start_at_terminal(&["task", TASK, "--test", TEST, "--yes"]);
    assert_omits(&terminal.wait_for("nap-42").send("\x03").finish().exits(130).stdout, &["\x1b"]);
}

#[test]
fn escape_sends_what_waits_at_once() {
    let world = World::shop();
    world.model.script([shell("sleep 600"), say("No nap, then.")]);
    let mut terminal = world.start_at_terminal(&["chat", "--test", TEST, "--yes"]);
    terminal.enter("Take a nap").wait_for("sleep 600").send("Wake up\r").wait_for("sends that now").send("\x1b");
    terminal.wait_for("No nap, then.").enter("/exit").finish().exits(0);
    assert_mentions(&world.model.told(0), &["Wake up"]);
}

#[test]
fn ctrl_c_at_an_approval_leaves_every_later_key_to_the_prompt() {
    let world = World::shop();
    world.model.script([fix(), say("Very well.")]);
    let mut terminal = world.start_at_terminal(&["chat", "--test", TEST]);
    terminal.enter("Fix it").wait_for(PROMPT).send("\x03").wait_for("Stopped.").wait_for("\r\x1b[K> ");
    for key in ["Q", "W", "X", "Y", "Z"] {
        terminal.send(key).wait_for(key);
    }
    terminal.send("\r").wait_for("Very well.").enter("/exit").finish().exits(0);
    assert_mentions(&world.model.told(0), &["QWXYZ"]);
}

#[test]
fn a_chat_that_is_killed_during_a_turn_leaves_the_terminal_as_it_was() {
    let world = World::shop();
    world.model.script([shell("sleep 600")]);
    let id = world.path("id").display().to_string();
    let script = format!("sh -c 'echo $$ >{id}; exec \"$0\" chat --yes --test true' \"$0\"; stty -a; echo Shown");
    let mut terminal = world.start_program_at_terminal("sh", &["-c", &script, env!("CARGO_BIN_EXE_agent")]);
    terminal.enter("Take a nap").wait_for("sleep 600");
    let agent = Pid::from_raw(std::fs::read_to_string(&id).unwrap().trim().parse().unwrap()).unwrap();
    kill_process(agent, Signal::TERM).unwrap();
    assert_matches(&terminal.wait_for("Shown").finish().stdout, r"(?s)\sicanon\s.*\secho\s");
}

#[test]
fn a_commit_after_a_stopped_pr_stays_local() {
    let world = World::shop();
    let hook = world.repo.path.join(".git/hooks/commit-msg");
    world.put(
        ".git/hooks/commit-msg",
        "#!/bin/sh\nif grep -q Slow \"$1\"; then touch \"$SEEN\"; sleep 600; fi\n"
            .replace("$SEEN", &world.path("log/seen").to_string_lossy()),
    );
    std::fs::set_permissions(hook, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    world.put_outside("log/empty", "");
    world.configure(&format!("[sandbox]\nwrite = [{:?}]\n", world.path("log")));
    world.model.script([fix(), say("Raise the rate")]);
    let mut terminal = world.start_at_terminal(&["chat", "--test", TEST, "--yes"]);
    terminal.enter("Fix it").wait_for("Raise the rate").enter("/pr Slow");
    eventually(|| world.path("log/seen").exists().then_some(())).unwrap();
    terminal.send("\x03").enter("/commit Quick").wait_for("verified").enter("/exit").finish().exits(0);
    world.github.assert_nothing_published();
}
