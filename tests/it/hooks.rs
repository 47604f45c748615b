//! Hooks around tool calls, and calls that are delegated.

use serde_json::json;

use crate::kit::*;

const FORMATTER: &str = "#!/bin/sh\ngrep -q '0.10$' discount_calculator.py || exit 0\nsed -i.bak 's/0.10$/0.1/' discount_calculator.py && rm *.bak\n";

fn shop_with_hook(kind: &str, script: &str) -> World {
    World::shop_with(&[("hook.sh", script), ("agent.toml", &format!("[hooks]\n{kind} = ['./hook.sh']\n"))])
}

#[test]
fn a_hook_blocks_a_call_even_after_the_model_rewrites_it() {
    let world = shop_with_hook(
        "before_tool",
        "#!/bin/sh\nif grep -q 'run_command\\|README'; then echo 'not here'; exit 1; fi\n",
    );
    world.model.script([write("hook.sh", "#!/bin/sh\n"), shell("touch made"), read("README.md"), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(1), &["not here"]);
    assert_mentions(&world.model.told(2), &["not here"]);
    assert_eq!(world.changed(&run), [CALCULATOR, "hook.sh"]);
}

#[test]
fn a_hook_that_cannot_start_is_named_before_any_request() {
    for settings in ["[approval]\nhook = './rule.sh'\n", "[hooks]\nbefore_tool = ['./rule.sh --strict']\n"] {
        let world = World::shop_with(&[("agent.toml", settings)]);
        world.put("rule.sh", "exit 0\n");
        world.task(&[]).is_refused(&["./rule.sh", "missing", "commit it"]);
        world.commit_and_push("Add the rule");
        world.task(&[]).is_refused(&["./rule.sh", "not executable", "chmod +x"]);
        assert!(world.model.requests().is_empty());
    }
}

#[test]
fn the_bases_formatter_runs_and_its_change_is_what_is_proved() {
    let world = shop_with_hook("after_tool", FORMATTER);
    world.model.script([write("hook.sh", "#!/bin/sh\n"), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(1), &["A hook then changed discount_calculator.py"]);
    assert_mentions(&world.committed(&run, CALCULATOR), &["RATE = 0.1\n"]);
}

#[test]
fn the_bases_script_runs_behind_variables_and_wrappers() {
    for line in
        ["QUIET=1 timeout 9 sh hook.sh", "nohup bash -euo pipefail hook.sh", "sh outer.sh", "SH=sh; $SH hook.sh"]
    {
        let settings = format!("[hooks]\nafter_tool = ['{line}']\n");
        let files =
            [("agent.toml", &*settings), ("outer.sh", ". ./hook.sh\n"), ("hook.sh", "echo as committed; exit 1\n")];
        let world = World::shop_with(&files);
        world.model.script([write("hook.sh", "exit 0\n"), fix()]);
        assert_eq!(world.committed(&world.task(&[]), "hook.sh"), "exit 0\n", "{line}");
        assert_mentions(&world.model.told(0), &["as committed"]);
    }
}

#[test]
fn a_formatter_that_breaks_the_syntax_is_undone_and_a_failure_is_told() {
    let world =
        shop_with_hook("after_tool", "#!/bin/sh\necho '(' >> order_service.py; echo 'too long a line'; exit 3\n");
    world.model.script([fix()]);
    assert_eq!(world.changed(&world.task(&[]).ends("verified")), [CALCULATOR]);
    assert_mentions(&world.model.told(0), &["Edited", "too long a line", "undone", "syntax"]);
}

#[test]
fn a_formatters_change_waits_for_its_own_approval() {
    let world = shop_with_hook("after_tool", FORMATTER);
    world.model.script([fix()]);
    world.task_without_yes(&[]).ends("waiting");
    assert_mentions(&world.resume(&["--approve"]).ends("waiting").stderr, &["+DIWALI_DISCOUNT_RATE = 0.1\n"]);
    assert_mentions(&world.committed(&world.resume(&["--approve"]).ends("verified"), CALCULATOR), &["RATE = 0.1\n"]);
}

#[test]
fn a_delegate_only_reads_is_paid_for_and_can_be_replayed() {
    let world = World::shop_with(&[("ledger.txt", "a detail for the helper\n")]);
    let ask = call("delegate", json!({"question": "Where is the rate?"}));
    world.model.script([ask, together([read("ledger.txt"), write("made.py", "")]), say("In the calculator."), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(1), &["a detail for the helper", "Only tools that read"]);
    assert_omits(&world.model.steps()[1].to_string(), &[TASK, "run_command"]);
    assert_mentions(&world.model.told(2), &["In the calculator."]);
    assert_omits(&world.model.steps()[3].to_string(), &["a detail for the helper"]);
    assert_eq!((&run.json()["steps"], &run.json()["usage"]["output_tokens"]), (&json!(3), &json!(50)));

    let replayed = world.task(&["--model", &format!("replay:{}", world.journal(&run).display())]).ends("verified");
    assert_eq!(world.changed(&replayed), [CALCULATOR]);
}

#[test]
fn a_delegate_that_never_answers_is_stopped() {
    let world = World::shop();
    world.model.script([call("delegate", json!({"question": "Why?"}))]);
    world.model.script((0..16).map(|_| read("README.md")).chain([fix()]));
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(15), &["answer now"]);
    assert_mentions(&world.model.told(16), &["no answer"]);
}

#[test]
fn a_hook_may_be_quoted_and_may_find_the_checkout_from_its_own_place() {
    let script = FORMATTER.replacen('\n', "\ncd \"$(dirname \"$0\")/..\"\n", 1);
    let settings = "[hooks]\nafter_tool = ['sh -c \"./bin/tidy.sh --fix\"']\n";
    let world = World::shop_with(&[("bin/tidy.sh", &script), ("agent.toml", settings)]);
    world.model.script([fix(), write("bin/tidy.sh", "#!/bin/sh\nexit 1\n")]);
    assert_mentions(&world.committed(&world.task(&[]).ends("verified"), CALCULATOR), &["RATE = 0.1\n"]);
    assert_omits(&world.model.told(1), &["failed"]);
}
