//! Past a stated limit comes a quick refusal, and below it none.

use std::fs::File;

use crate::kit::*;

fn sparse_file(path: &std::path::Path, bytes: u64) {
    File::create(path).unwrap().set_len(bytes).unwrap();
}

#[test]
fn endless_standard_input_is_refused() {
    let world = World::shop();
    for (command, limit) in [("task", "1 MiB"), ("apply", "64 MiB")] {
        let line = format!("exec \"$0\" {command} - --yes </dev/zero");
        let mut shell = world.command("sh");
        Running::start(shell.args(["-c", &line, env!("CARGO_BIN_EXE_agent")])).finish().is_refused(&[limit]);
    }
    assert!(world.model.requests().is_empty());
}

#[test]
fn a_diff_file_past_the_limit_is_refused() {
    let world = World::shop();
    sparse_file(&world.path("huge.diff"), 1 << 32);
    world.agent(&["apply", "../huge.diff", "--yes"]).is_refused(&["diff", "64 MiB"]);
}

#[test]
fn an_issue_past_the_limit_is_refused() {
    let world = World::shop();
    world.github.add_issue(7, "Long", &"word ".repeat(220_000));
    world.task(&["--issue", "7"]).is_refused(&["task", "1 MiB"]);
}

#[test]
fn what_a_command_makes_past_the_limits_is_undone() {
    let world = World::shop();
    let make = |count: u32, mib: u32| {
        shell(&format!("python3 -c \"[open(f'big{{n}}', 'w').truncate({mib} << 20) for n in range({count})]\""))
    };
    world.model.script([make(1, 33), make(9, 30), fix()]);
    let run = world.task(&[]).ends("verified");

    assert_mentions(&world.model.told(0), &["big0", "32 MiB", "undone"]);
    assert_mentions(&world.model.told(1), &["256 MiB", "undone"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
fn a_huge_uncommitted_file_is_refused_by_name() {
    let world = World::shop();
    sparse_file(&world.repo.path.join("dump.sql"), 1 << 32);
    world.task(&["--include-dirty"]).is_refused(&["dump.sql", "32 MiB", ".gitignore"]);
}

#[test]
fn each_file_that_is_read_whole_has_its_limit() {
    let mut world = World::shop();
    world.model.script([fix()]);
    let journal = world.journal(&world.task_without_yes(&[]).ends("waiting"));
    File::options().write(true).open(journal).unwrap().set_len(1 << 32).unwrap();
    world.resume(&["--yes"]).is_refused(&["journal.jsonl", "512 MiB"]);

    sparse_file(&world.path("huge"), 1 << 32);
    world.task(&["--model", "replay:../huge"]).is_refused(&["huge", "512 MiB"]);
    world.agent(&["eval", "compare", "../huge", "../huge"]).is_refused(&["huge", "256 MiB"]);
    world.set_env("GITHUB_EVENT_NAME", "issues");
    world.set_env("GITHUB_EVENT_PATH", world.path("huge"));
    world.agent(&["action"]).is_refused(&["huge", "32 MiB"]);

    world.put("agent.toml", "# A comment.\n".repeat(300_000));
    world.repo.commit_all("Comment at length");
    world.task(&[]).is_refused(&["agent.toml", "1 MiB"]);

    world.repo.git(&["mv", "agent.toml", "linked.toml"]);
    std::os::unix::fs::symlink("./linked.toml", world.repo.path.join("agent.toml")).unwrap();
    world.repo.commit_all("Link to the settings");
    world.task(&[]).is_refused(&["agent.toml", "1 MiB"]);
}

#[test]
fn an_endless_line_ends_a_chat() {
    let world = World::shop();
    let mut shell = world.command("sh");
    let chat = shell.args(["-c", "exec \"$0\" chat --yes </dev/zero", env!("CARGO_BIN_EXE_agent")]);
    Running::start(chat).finish().is_refused(&["message", "1 MiB"]);
}

#[test]
fn a_cost_limit_that_cannot_be_kept_stops_the_run_until_there_is_a_price() {
    let world = World::shop();
    world.model.script([read(CALCULATOR), fix()]);
    let run = world.task(&["--max-cost", "3"]).ends("failed");
    assert_eq!(run.json()["reasons"][0], "cost_limit");
    assert_mentions(&run.field("summary"), &["cannot be kept", "compat:scripted"]);
    assert_eq!(world.model.requests().len(), 1);

    world.configure("[models.'compat:scripted']\ninput = 1\noutput = 1\n");
    world.resume(&[]).ends("verified");
}
