//! `replay:FILE` plays recorded replies through the real pipeline.

use serde_json::json;

use crate::kit::*;

#[test]
fn a_file_of_replies_drives_a_run() {
    let world = World::shop().without_model();
    let arguments = json!({"path": CALCULATOR, "old_string": "0.05", "new_string": "0.10"});
    let edit = json!({"calls": [{"name": "edit_file", "arguments": arguments}]});
    let file = world.put_outside("replies.jsonl", format!("{edit}\n{}\n", json!({"text": "Raise the rate"})));
    let model = format!("replay:{file}");

    let run = world.task(&["--model", &model]).ends("verified");
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());

    world.task_without_yes(&["--model", &model]).ends("waiting");
    let resumed = world.resume(&["--approve"]).ends("verified");
    assert_eq!(resumed.json()["steps"], 2, "a resumed replay goes on where it stopped");
}

#[test]
fn a_journal_replays_to_the_same_tree() {
    let world = World::shop();
    world.model.script([write("notes.txt", "Ten percent.\n"), fix()]);
    let first = world.task(&[]).ends("verified");
    let second = world.task(&["--model", &format!("replay:{}", world.journal(&first).display())]).ends("verified");

    let tree = |run: &Run| world.repo.sha(&format!("{}^{{tree}}", run.field("commit")));
    assert_eq!(tree(&first), tree(&second));
    assert_eq!(world.model.requests().len(), 3, "the replay asked the live model");
}

#[test]
fn a_missing_or_malformed_file_is_wrong_set_up() {
    let world = World::shop();
    world.task(&["--model", "replay:absent.jsonl"]).is_refused(&["absent.jsonl"]);
    let file = world.put_outside("torn.jsonl", "{\"text\": \"Hello\"}\nnot JSON\n");
    world.task(&["--model", &format!("replay:{file}")]).is_refused(&["torn.jsonl", "line 2"]);
}

#[test]
fn a_pull_request_names_neither_the_recordings_path_nor_filler_words() {
    let world = World::shop();
    world.model.script([fix()]);
    let recording = format!("replay:{}", world.journal(&world.task(&[]).ends("verified")).display());
    let task = "I'd like the caf\u{e9}'s rate fixed";
    let run = world.agent(&["task", task, "--test", TEST, "--model", &recording, "--pr", "--yes", "--json"]);
    assert_eq!(run.ends("verified").field("branch"), "agent/cafes-rate-fixed");
    assert_omits(world.github.pulls()[0]["body"].as_str().unwrap(), &["journal.jsonl"]);
}
