//! Commands that wait, linger, flood or print what is not text.

use serde_json::json;

use crate::kit::*;

/// Runs each command in a step of its own, then fixes the shop. Returns what the model was told.
#[track_caller]
fn outputs<const N: usize>(commands: [Reply; N]) -> [String; N] {
    let world = World::shop();
    world.model.script(commands.into_iter().chain([fix()]));
    world.task(&[]).ends("verified");
    std::array::from_fn(|reply| world.model.told(reply))
}

#[test]
fn nothing_waits_for_a_person_and_a_timeout_keeps_the_output_so_far() {
    let [prompted, paged, watching] = outputs([
        shell("read -r answer; echo \"read=$? ci=$CI\""),
        shell("git --paginate show HEAD:discount_calculator.py"),
        call("run_command", json!({"command": "trap '' TERM; echo $((6 * 7))x; sleep 600", "timeout": 3})),
    ]);
    assert_mentions(&prompted, &["read=1 ci=true"]);
    assert_mentions(&paged, &["DIWALI_DISCOUNT_RATE"]);
    assert_matches(&watching, "(?is)42x.*(time(d )?out|time limit)");
}

#[test]
fn a_grandchild_that_holds_the_pipe_is_ended_with_its_command() {
    // The lock is free again only when its holder is gone.
    let lock = "import fcntl, os, time; f = open(os.environ['TMPDIR'] + '/lock', 'w'); fcntl.flock(f, fcntl.LOCK_EX)";
    let [started, after] = outputs([
        shell(&format!("python3 -c \"{lock}; time.sleep(600) if os.fork() == 0 else print(6 * 7)\"")),
        shell(&format!("python3 -c \"{lock}; print(8 * 9)\"")),
    ]);
    assert_mentions(&started, &["42"]);
    assert_omits(&started, &["time"]);
    assert_mentions(&after, &["72"]);
}

#[test]
fn a_flood_keeps_its_head_and_its_tail_and_marks_the_cut() {
    let flood =
        |unit| shell(&format!("python3 -c \"print('first', {unit} * 12_500_000, 'the real failure'); exit(3)\""));
    for told in outputs([flood("'abc\\n'"), flood("'éé'")]) {
        assert!(told.len() < 20_000, "{} bytes", told.len());
        assert_matches(&told, r"(?s)first.*\bcut\b.*the real failure");
        assert_omits(&told, &["\u{fffd}"]);
    }
}

#[test]
fn bytes_that_are_not_text_are_replaced_and_colours_are_dropped() {
    let [told] = outputs([shell(r"printf 'caf\351 \033[31mred\033[0m \033]0;title\007end'")]);
    assert_mentions(&told, &["caf\u{fffd} red end"]);
}

#[test]
fn no_escape_code_from_a_model_a_command_or_a_diff_reaches_the_terminal() {
    let (world, codes) = (World::shop(), "\x1b]0;title\x07\x1b[8m\u{9b}2J");
    world.model.script([
        shell(&format!("echo '{codes}'")),
        write("notes.txt", &format!("marigold{codes}\n")),
        fix(),
        say(&format!("Done{codes}")),
    ]);
    let screen = world.start_at_terminal(&["task", TASK, "--test", TEST, "--yes"]).finish().exits(0).output();
    assert_mentions(&screen, &["marigold"]);
    assert_omits(&screen, &["\x1b]0;title", "\x07", "\x1b[8m", "\u{9b}"]);
}
