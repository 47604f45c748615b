//! What users stored with an earlier release opens whole. The fixtures are never rewritten.

use crate::kit::*;

#[test]
fn a_version_1_journal_is_listed_shown_and_replayed() {
    let world = World::shop();
    let journal = include_str!("../fixtures/journal-v1.jsonl");
    let first: serde_json::Value = serde_json::from_str(journal.lines().next().unwrap()).unwrap();
    let run = first["run"].as_str().unwrap();
    let path = world.put_outside(&format!("agent/runs/{run}/journal.jsonl"), journal);

    assert_mentions(&world.agent(&["runs", "--everywhere"]).exits(0).stdout, &[run, "verified"]);
    assert_mentions(&world.agent(&["runs", "show", run]).exits(0).stdout, &["Diwali", "edit_file", "verified"]);
    let replayed = world.task(&["--model", &format!("replay:{path}")]).ends("verified");
    assert_eq!(world.committed(&replayed, CALCULATOR), fixed_calculator());
}

#[test]
fn version_1_settings_are_obeyed() {
    let world = World::shop();
    world.configure(include_str!("../fixtures/config-v1.toml"));
    world.model.script([fix()]);
    let run = world.agent(&["task", TASK, "--yes", "--json"]).ends("verified");
    assert_eq!(run.json()["tests"]["command"], "python3 -m unittest -v test_suite");
}

#[test]
fn a_reflection_keeps_every_header_field_and_section_of_version_1() {
    let outline = |text: &str| -> Vec<String> {
        let (header, story) = text.strip_prefix("+++\n").unwrap().split_once("\n+++\n").unwrap();
        let fields = header
            .parse::<toml::Table>()
            .unwrap()
            .into_iter()
            .map(|(key, value)| format!("{key}: {}", value.type_str()));
        fields.chain(story.lines().filter(|line| line.starts_with("## ")).map(String::from)).collect()
    };
    let world = World::shop();
    let run = world.task(&["--max-steps", "1"]).ends("failed");
    let now = outline(&std::fs::read_to_string(run.field("reflection")).unwrap());
    for part in outline(include_str!("../fixtures/reflection-v1.md")) {
        assert!(now.contains(&part), "{part} is gone");
    }
}
