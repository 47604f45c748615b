//! What users stored with an earlier release opens whole. The fixtures are never rewritten.

mod record;
pub(crate) mod shop;

use std::fs;

use serde_json::{Value, json};

use self::shop::*;
use crate::evolve::toy;
use crate::kit::*;

/// A stored text, as it would be if it had been written in this world.
fn moved_here(world: &World, text: &str) -> String {
    text.replace(&format!("{STORED_ROOT}/"), world.path("").to_str().unwrap())
}

fn restore_folder(world: &World, release: &Release, name: &str, to: &str) {
    let folder = release.folder.join(name);
    for entry in ignore::WalkBuilder::new(&folder).standard_filters(false).build() {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let inside = path.strip_prefix(&folder).unwrap().display();
            world.put_outside(&format!("{to}/{inside}"), fs::read(&path).unwrap());
        }
    }
}

struct Journal {
    run: String,
    path: String,
    records: Vec<Value>,
}

fn restore_journal(world: &World, release: &Release, name: &str) -> Journal {
    let text = moved_here(world, &release.text(&format!("journals/{name}.jsonl")));
    let records: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let run = records[0]["run"].as_str().unwrap().to_owned();
    let path = world.put_outside(&format!("agent/runs/{run}/journal.jsonl"), text);
    Journal { run, path, records }
}

#[test]
fn every_journal_is_listed_and_shown_with_every_field_of_every_record() {
    for release in Release::all() {
        let world = shop();
        for (name, status) in [
            ("verified", "verified"),
            ("needs_review", "needs_review"),
            ("failed", "failed"),
            ("waiting", "waiting"),
            ("planned", "planned"),
            ("chat", "verified"),
            ("attempts", "verified"),
            ("rewound", "verified"),
            ("applied", "verified"),
            ("evolve", "verified"),
        ] {
            let Journal { run, records, .. } = restore_journal(&world, &release, name);
            let shown = world.agent(&["runs", "show", &run, "--json"]).exits(0).json();
            assert_eq!(shown["status"], status, "{name}");
            assert_eq!(shown["journal"].as_array().unwrap().len(), records.len(), "{name}");
            assert_keeps_values(&shown["journal"], &json!(records), name);

            assert_matches(&world.agent(&["runs"]).exits(0).stdout, &format!("{run} +{status}"));
            assert_mentions(&world.agent(&["runs", "show", &run]).exits(0).stdout, &[status]);
            let page = world.path("page.html");
            world.agent(&["runs", "show", &run, "--html", page.to_str().unwrap()]).exits(0);
            assert_mentions(&fs::read_to_string(page).unwrap(), &[&run]);
        }
    }
}

#[test]
fn a_waiting_run_goes_on_with_its_uncommitted_work() {
    for release in Release::all() {
        let world = shop();
        let journal = restore_journal(&world, &release, "waiting");
        restore_folder(&world, &release, "objects", &objects_folder(&world));
        let run = world.resume(&["--approve"]).ends("verified");

        assert_eq!(run.field("run"), journal.run);
        assert_eq!(world.committed(&run, RATES), FIXED_RATES);
        assert_eq!(world.model.requests().len(), 1, "no recorded reply is asked for again");
    }
}

#[test]
fn a_planned_run_is_carried_out() {
    for release in Release::all() {
        let world = shop();
        let journal = restore_journal(&world, &release, "planned");
        world.model.script([raise("HOME"), raise("ABROAD")]);
        let run = world.resume(&[&journal.run, "--yes"]).ends("verified");

        assert_eq!(world.committed(&run, RATES), FIXED_RATES);
        assert_mentions(&world.model.briefing(), &[RATES_TASK, "Set both constants"]);
    }
}

#[test]
fn a_journal_is_replayed() {
    for release in Release::all() {
        let world = shop().without_model();
        let model = format!("replay:{}", restore_journal(&world, &release, "verified").path);
        let run = world.agent(&["task", RATES_TASK, "--model", &model, "--yes", "--json"]).ends("verified");
        assert_eq!(world.committed(&run, RATES), FIXED_RATES);
    }
}

#[test]
fn a_reflection_is_read_and_a_new_one_has_all_its_fields_and_sections() {
    let outline = |text: &str| -> Vec<String> {
        let (header, story) = text.strip_prefix("+++\n").unwrap().split_once("\n+++\n").unwrap();
        let header: toml::Table = header.parse().unwrap();
        let fields = header.iter().map(|(key, value)| format!("{key}: {}", value.type_str()));
        fields.chain(story.lines().filter(|line| line.starts_with("## ")).map(String::from)).collect()
    };
    for release in Release::all() {
        let world = shop();
        let stored = moved_here(&world, &release.text("reflection.md"));
        world.put_outside("agent/reflections/stored.md", &stored);
        world.model.script([write("AGENTS.md", "- Read the tests first.\n")]);
        world.agent(&["evolve", "--lessons", "--yes", "--json"]);
        assert_mentions(&world.model.briefing(), &[RATES_TASK, Model::STOCK_SENTENCE]);

        world.model.script([edit(RATES, "HOME = 5", "HOME = 7"), say("Try seven")]);
        let run = world.agent(&["task", RATES_TASK, "--yes", "--json", "--max-steps", "2"]).ends("failed");
        let now = outline(&fs::read_to_string(run.field("reflection")).unwrap());
        for part in outline(&stored) {
            assert!(now.contains(&part), "{part} is gone");
        }
    }
}

#[test]
fn a_bundle_is_published() {
    for release in Release::all() {
        let world = shop().without_model();
        restore_folder(&world, &release, "bundle", "bundle");
        let run = action_stage(&world, "publish").ends("verified");

        assert_eq!(world.github.repo.file_at(&run.field("branch"), RATES), FIXED_RATES);
        let pull = world.github.only_pull();
        assert_eq!(pull["title"], "Raise both rates");
        assert_eq!(pull["draft"], false);
        assert_mentions(
            pull["body"].as_str().unwrap(),
            &["accountants", TEST, "test_home", "test_abroad", "Closes #7"],
        );
    }
}

#[test]
fn evaluation_results_are_merged_whole_and_compared() {
    for release in Release::all() {
        let world = World::empty();
        for name in ["eval/passed.json", "eval/failed.json"] {
            let merged = world.agent(&["eval", "merge", &release.path(name), "--json"]).exits(0).json();
            assert_keeps_values(&merged, &release.json(name), name);
        }
        let (failed, passed) = (release.path("eval/failed.json"), release.path("eval/passed.json"));
        assert_mentions(&world.agent(&["eval", "compare", &failed, &passed]).exits(0).stdout, &["rates"]);
    }
}

#[test]
fn the_archive_is_listed_whole() {
    for release in Release::all() {
        let world = toy::toy();
        world.put_outside("agent/evolve/stored.json", release.text("attempt.json"));
        let listed = world.agent(&["evolve", "--archive", "--json"]).exits(0).json();
        assert_keeps_values(&listed["attempts"][0], &release.json("attempt.json"), "attempt");
    }
}

#[test]
fn a_posted_reflection_is_taken_up_with_its_diff() {
    for release in Release::all() {
        let world = toy::toy();
        world.put_outside("agent/inbox/stored.json", release.text("inbox.json"));
        let run = toy::assert_rejected(&world, &[], &["src/gate/mod.py"]);
        assert_eq!(toy::attempt(&run)["cause"], "the gate asks too much");
    }
}

#[test]
fn every_setting_keeps_its_value() {
    for release in Release::all() {
        let world = World::shop().without_model();
        world.configure(&release.text("config.toml"));
        let listed = world.agent(&["config", "list", "--json"]).exits(0).json();
        let printed: Value = serde_json::from_str(&moved_here(&world, &release.text("printed/config.json"))).unwrap();
        let stored = printed["settings"].as_array().unwrap().iter();
        let stored: Vec<_> = stored.filter(|setting| setting["source"].to_string().contains("config.toml")).collect();
        assert!(stored.len() > 20);
        for setting in stored {
            let now = listed["settings"].as_array().unwrap().iter().find(|now| now["key"] == setting["key"]);
            assert_keeps_values(now.unwrap_or(&Value::Null), setting, setting["key"].as_str().unwrap());
        }
    }
}

#[test]
fn the_settings_that_init_wrote_are_obeyed() {
    for release in Release::all() {
        let world = World::shop_with(&[("agent.toml", &release.text("agent.toml"))]);
        world.model.script([fix()]);
        let run = world.agent(&["task", TASK, "--yes", "--json"]).ends("verified");
        let stored: toml::Table = release.text("agent.toml").parse().unwrap();
        assert_eq!(run.json()["tests"]["command"].as_str(), stored["checks"]["test"].as_str());
    }
}

#[test]
fn a_trusted_server_stays_trusted() {
    for release in Release::all() {
        let world = shop();
        world.put_outside("agent/trust.json", moved_here(&world, &release.text("trust.json")));
        assert_eq!(world.agent(&["mcp", "list", "--json"]).exits(0).json()["servers"][0]["trusted"], true);
    }
}

/// No release wrote this file. It adds the table of prices, and is used in a run.
#[test]
fn version_1_settings_are_obeyed() {
    let world = World::shop();
    world.configure(include_str!("../fixtures/config-v1.toml"));
    world.model.script([fix()]);
    let run = world.agent(&["task", TASK, "--yes", "--json"]).ends("verified");
    assert_eq!(run.json()["tests"]["command"], "python3 -m unittest -v test_suite");
}
