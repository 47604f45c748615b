//! Who says yes: a person at a terminal, or `agent resume` when there is none.

use crate::kit::*;

#[test]
fn without_a_terminal_the_run_waits_and_approve_goes_on() {
    let world = World::shop();
    world.model.script([fix()]);
    let waiting = world.task_without_yes(&["--pr"]).ends("waiting");
    assert_mentions(&waiting.stderr, &["+DIWALI_DISCOUNT_RATE = 0.10", "agent resume", "--approve"]);
    assert_eq!(world.repo.branches(), ["trunk"]);
    world.github.assert_nothing_published();

    let run = world.resume(&[&waiting.field("run"), "--approve"]).ends("verified");
    assert_eq!(run.field("run"), waiting.field("run"));
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_eq!(world.github.only_pull()["head"]["ref"], run.field("branch"));
    assert_eq!(world.model.requests().len(), 2);
}

#[test]
fn reject_drops_the_diff_and_tells_the_model_why() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.90"), fix()]);
    world.task_without_yes(&[]).ends("waiting");
    world.resume(&["--reject", "That would ruin us"]).ends("waiting");
    let run = world.resume(&["--approve"]).ends("verified");

    assert_mentions(&world.model.told(0), &["That would ruin us"]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
}

#[test]
fn approve_decides_one_diff_and_yes_decides_the_rest() {
    let world = World::shop();
    world.model.script([together([write("a.txt", "first\n"), write("b.txt", "second\n")]), fix()]);
    world.task_without_yes(&[]).ends("waiting");
    assert_mentions(&world.resume(&["--approve"]).ends("waiting").stderr, &["+second"]);
    let run = world.resume(&["--yes"]).ends("verified");
    assert_eq!(world.changed(&run), ["a.txt", "b.txt", CALCULATOR]);
}

#[test]
fn resume_without_a_decision_keeps_waiting() {
    let world = World::shop();
    world.model.script([fix()]);
    world.task_without_yes(&[]).ends("waiting");

    assert_mentions(&world.resume(&[]).ends("waiting").stderr, &["+DIWALI_DISCOUNT_RATE = 0.10"]);
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn a_waiting_command_runs_exactly_once() {
    let world = World::shop();
    // The ignored file would keep the trace of a first run even if the tree were restored in between.
    world.put(".gitignore", "*.log\n");
    world.commit_and_push("Ignore logs");
    world.model.script([shell("echo ran >> count.log; cp count.log count.txt"), shell("cat count.log"), fix()]);

    assert_mentions(&world.task_without_yes(&[]).ends("waiting").stderr, &["echo ran >> count.log"]);
    assert_mentions(&world.resume(&["--approve"]).ends("waiting").stderr, &["count.txt", "+ran"]);
    let run = world.resume(&["--yes"]).ends("verified");

    assert_eq!(world.committed(&run, "count.txt"), "ran\n");
    assert_omits(&world.model.told(1), &["ran\nran"]);
}

#[test]
fn read_only_commands_need_no_approval() {
    let world = World::shop();
    world.model.script(["cat order_service.py", "git log --oneline", "grep -n DIWALI *.py | head -5"].map(shell));
    world.model.script([fix()]);
    world.task_without_yes(&[]).ends("waiting");

    assert_mentions(&world.model.told(0), &["def order_total"]);
    assert_mentions(&world.model.told(1), &["Open the shop"]);
    assert_mentions(&world.model.told(2), &["DIWALI_DISCOUNT_RATE"]);
}

#[test]
fn other_commands_wait_before_they_run() {
    let world = World::shop();
    for command in
        ["touch made", "cat README.md > made", "ls && touch made", "echo $(touch made)", "sort -o made README.md"]
    {
        world.model.script([shell(command)]);
        assert_mentions(&world.task_without_yes(&[]).ends("waiting").stderr, &[command]);
        assert!(!world.files_under("").keys().any(|path| path.ends_with("made")), "`{command}` ran");
    }
}

#[test]
fn at_a_terminal_y_approves_the_diff_on_the_screen() {
    let world = World::shop();
    world.model.script([fix()]);
    let mut terminal = world.start_at_terminal(&["task", TASK, "--test", TEST, "--branch", "diwali"]);
    terminal.wait_for("+DIWALI_DISCOUNT_RATE = 0.10").wait_for(PROMPT);
    assert_eq!(world.model.requests().len(), 1, "it went on without an answer");
    let run = terminal.send("y\n").finish().exits(0);

    assert_eq!(world.repo.file_at("diwali", CALCULATOR), fixed_calculator());
    assert_omits(&run.stdout, &["\u{1b}"]);
}

#[test]
fn at_a_terminal_n_takes_a_reason_for_the_model() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.90"), fix()]);
    let mut terminal = world.start_at_terminal(&["task", TASK, "--test", TEST]);
    terminal.wait_for("= 0.90").wait_for(PROMPT).send("n\nThat would ruin us\n");
    terminal.wait_for("= 0.10").wait_for(PROMPT).send("y\n").finish().exits(0);
    assert_mentions(&world.model.told(0), &["That would ruin us"]);
}

#[test]
fn at_a_terminal_a_approves_all_that_follows() {
    let mut world = World::shop();
    world.unset_env("NO_COLOR");
    world.model.script([write("notes.txt", "Ten percent.\n"), shell("cp notes.txt copy.txt"), fix()]);
    let mut terminal = world.start_at_terminal(&["task", TASK, "--test", TEST, "--branch", "diwali"]);
    let run = terminal.wait_for("Ten percent.").wait_for(PROMPT).send("a\n").finish().exits(0);

    assert_eq!(world.repo.file_at("diwali", "copy.txt"), "Ten percent.\n");
    assert_matches(&run.stdout, r"\x1b\[[0-9;]*32m\+");
}

#[test]
#[ignore = "takes long"]
fn the_users_guards_and_the_repositorys_both_apply() {
    let guards = |hook: &str, check: &str| format!("[approval]\nhook = {hook:?}\n[checks]\nextra = [{check:?}]\n");
    for (users, repositorys) in [
        (guards("false", "true"), guards("true", "true")),
        (guards("true", "true"), guards("false", "true")),
        (guards("true", "! grep 0.10 discount*.py"), guards("true", "true")),
    ] {
        let world = World::shop_with(&[("agent.toml", &repositorys)]);
        world.configure(&users);
        world.model.script([fix()]);
        world.task(&["--max-steps", "3"]).ends("failed");
        assert_mentions(&world.agent(&["config", "get", "approval.hook"]).output(), &["config.toml and agent.toml"]);
    }
}
