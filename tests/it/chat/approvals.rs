//! The answers that spare later questions, and editing a diff.

use crate::kit::*;

const DIFF: &str = "Apply this change?";
const COMMAND: &str = "Run this command?";

fn task(world: &World) -> Running {
    world.start_at_terminal(&["task", TASK, "--test", TEST])
}

fn with_editor(script: &str) -> World {
    let mut world = World::shop();
    let editor = world.put_outside("editor", format!("#!/bin/sh\n{script}\n"));
    world.set_env("EDITOR", editor);
    world
}

fn branch(world: &World) -> String {
    world.repo.branches().into_iter().find(|name| name.starts_with("agent/")).unwrap()
}

fn committed(world: &World, path: &str) -> String {
    world.repo.file_at(&branch(world), path)
}

#[test]
fn always_holds_for_that_very_command_and_all_diffs_for_no_command() {
    let world = World::shop();
    let [one, other] = ["python3 -c 'print(1)'", "python3 -c 'print(1)'; touch x"];
    world.model.script([shell(one), shell(one), set_rate("0.05", "0.07"), set_rate("0.07", "0.10"), shell(other)]);
    let mut terminal = task(&world);
    terminal.wait_for(COMMAND).send("t\r").wait_for(DIFF).send("d\r").wait_for(COMMAND).send("n\r");
    let run = terminal.wait_for("Why not?").send("\r").wait_for("verified").finish().exits(0);
    assert_eq!([DIFF, COMMAND].map(|question| run.stdout.matches(question).count()), [1, 2]);
}

#[test]
fn an_edited_diff_is_what_gets_proved_and_the_model_hears_of_it() {
    let world = with_editor("sed -i.old 's/^+\\(.*\\)0.07/+\\10.10/' \"$1\"; printf '\\n  \\n' >>\"$1\"");
    world.model.script([set_rate("0.05", "0.07")]);
    task(&world).wait_for(DIFF).send("e\r").wait_for("verified").finish().exits(0);
    assert_eq!(committed(&world, CALCULATOR), fixed_calculator());
    assert_mentions(&world.model.told(0), &["user edited your change", "+DIWALI_DISCOUNT_RATE = 0.10"]);
}

#[test]
fn an_edited_diff_meets_the_gate_and_opens_again_as_it_was_left() {
    let world = with_editor("sed -i.old -e 's/= (((/= 0.10/;t' -e 's/= 0.07/= (((/' \"$1\"");
    world.model.script([shell(&format!(
        "sed -i.old s/0.05/0.07/ {CALCULATOR}; rm *.old; printf 'echo hi\\n' > greet; chmod +x greet"
    ))]);
    let mut terminal = task(&world);
    terminal
        .wait_for(COMMAND)
        .send("y\r")
        .wait_for(DIFF)
        .send("e\r")
        .wait_for("syntax error")
        .wait_for(DIFF)
        .send("e\r");
    terminal.wait_for("verified").finish().exits(0);
    assert_eq!(committed(&world, CALCULATOR), fixed_calculator());
    assert_mentions(&world.repo.git(&["log", "--all", "--summary", "-1", "--branches=agent"]), &["100755 greet"]);
}

#[test]
fn a_repository_names_no_editor_and_one_that_fails_loses_nothing() {
    let world = with_editor("exit 3");
    world.put(".env", format!("VISUAL=touch {}\n", world.path("ran").display()));
    world.model.script([fix()]);
    let mut terminal = task(&world);
    terminal.wait_for(DIFF).send("e\r").wait_for("exit 3").wait_for(DIFF).send("y\r").wait_for("verified");
    terminal.finish().exits(0);
    assert!(!world.path("ran").exists());
}

#[test]
fn the_rest_of_an_edited_change_stays_byte_for_byte_and_a_typed_line_gets_its_files_ending() {
    let world = with_editor("awk '{ print } /^\\+two/ { print \"+typed\" }' \"$1\" >\"$1.new\"; mv \"$1.new\" \"$1\"");
    world.put("dos.txt", "one\r\nlast\r\n");
    world.commit_and_push("Add a list");
    let others = r"touch empty; chmod +x README.md; printf 'caf\351\n' >latin.txt; printf '\0\1\2\3' >blob";
    world.model.script([shell(&format!(r"printf 'one\r\ntwo\r\nlast\r\n' >dos.txt; {others}")), fix()]);
    let mut terminal = task(&world);
    terminal.wait_for(COMMAND).send("y\r").wait_for(DIFF).send("e\r").wait_for(DIFF).send("y\r");
    terminal.wait_for("verified").finish().exits(0);
    assert_eq!(committed(&world, "dos.txt"), "one\r\ntwo\r\ntyped\r\nlast\r\n");
    let sizes = world.repo.git(&["ls-tree", "--long", &branch(&world)]);
    assert_matches(&sizes, r"(?s)100755 [^\n]*README.md.* 4\tblob.* 0\tempty.* 5\tlatin.txt");
}
