//! SWE-bench's instances, and the predictions for its harness.

use std::fs;

use serde_json::{Value, json};

use super::{BUG, answer, column, eval, test_of};
use crate::kit::{World, assert_mentions, assert_omits, shell};

const LOOK_AHEAD: &str =
    "git log --all --oneline | wc -l; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'";

/// A bug, then its fix with a test.
fn fixed_later() -> World {
    let world = World::empty();
    for (subject, source, test) in [
        ("Start", BUG, test_of("one", 1)),
        ("Make double double", &BUG.replace("+ 1", "* 2"), test_of("the_future", 5)),
    ] {
        world.put("calc.py", source);
        world.put("test_calc.py", test);
        world.repo.commit_all(subject);
    }
    world
}

#[test]
fn swe_bench_instances_become_predictions_from_their_base_commit() {
    let world = fixed_later();
    let instance = json!({
        "instance_id": "asha__calc-1", "repo": "asha/calc", "base_commit": world.repo.sha("HEAD~"),
        "problem_statement": "`double` does not double.", "test_patch": "the_future", "hints_text": "the_future",
    });
    let [clones, predictions] = ["clones", "predictions.jsonl"].map(|name| world.path(name).display().to_string());
    world.repo.git(&["clone", "--bare", ".", &format!("{clones}/asha/calc")]);
    let forms = [("lite.jsonl", instance.clone(), "--repos"), ("lite.json", json!([instance]), "--clone-from")];
    for (name, content, flag) in forms {
        let file = world.put_outside(name, content.to_string());
        world.model.script([shell(LOOK_AHEAD)].into_iter().chain(answer("2 * n")));
        let run = world.agent(&["eval", &file, flag, &clones, "--predictions", &predictions]).exits(0);
        assert_mentions(&run.stdout, &["1 prediction", "left to the SWE-bench harness"]);
        let line: Value = serde_json::from_slice(&fs::read(&predictions).unwrap()).unwrap();
        assert_eq!(
            json!([line["instance_id"], line["model_name_or_path"]]),
            json!(["asha__calc-1", "compat:scripted"])
        );
        assert_mentions(line["model_patch"].as_str().unwrap(), &["diff --git a/calc.py", "+    return 2 * n"]);
        eval(&world, &[&file]).is_refused(&["--predictions"]);
    }
    assert_mentions(&world.model.told(0), &["def double"]);
    assert_omits(&world.model.everything_sent(), &["the_future", "Make double double"]);

    let [file, empty] = ["lite.json", "home"].map(|name| world.path(name).display().to_string());
    let lost = eval(&world, &[&file, "--repos", &empty, "--predictions", &predictions]).exits(6).json();
    assert_eq!(column(&lost, "status"), json!(["error"]));
}
