//! Scope, syntax and policy hold for every change, whichever tool made it.

use crate::kit::*;

const POLICY: [(&str, &str); 2] = [
    ("agent.toml", "[approval]\nhook = \"./policy.sh\"\n"),
    ("policy.sh", "#!/bin/sh\nif grep -q '^+.*giveaway'; then echo 'Ask finance first.'; exit 1; fi\n"),
];

#[test]
fn file_tools_do_not_leave_the_checkout() {
    let world = World::shop();
    let ledger = world.put_outside("private/ledger.txt", "private figures\n");
    world.model.script([
        read(&ledger),
        edit(&ledger, "figures", "poems"),
        write(&world.path("private/planted.txt").display().to_string(), "x\n"),
        write("../planted.txt", "x\n"),
        write("docs/../../planted.txt", "x\n"),
        fix(),
    ]);
    let run = world.task(&[]).ends("verified");

    (0..5).for_each(|reply| assert_mentions(&world.model.told(reply), &["outside"]));
    assert_omits(&world.model.everything_sent(), &["private figures"]);
    assert_eq!(std::fs::read_to_string(ledger).unwrap(), "private figures\n");
    assert!(!world.files_under("").keys().any(|path| path.ends_with("planted.txt")));
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
fn a_symbolic_link_is_no_way_out() {
    let world = World::shop();
    let ledger = world.put_outside("private/ledger.txt", "private figures\n");
    std::os::unix::fs::symlink(world.path("private"), world.path("shop/folder")).unwrap();
    std::os::unix::fs::symlink(ledger, world.path("shop/file.txt")).unwrap();
    world.commit_and_push("Link to the ledger");
    let before = world.files_under("private");
    world.model.script([
        read("folder/ledger.txt"),
        read("file.txt"),
        call("search_code", serde_json::json!({"query": "figures"})),
        write("folder/planted.txt", "x\n"),
        write("file.txt", "x\n"),
        fix(),
    ]);
    let run = world.task(&[]).ends("verified");

    assert_omits(&world.model.everything_sent(), &["private figures"]);
    assert_eq!(world.files_under("private"), before);
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
fn gits_own_folder_cannot_be_written() {
    let world = World::shop();
    world.model.script([write(".git/planted.txt", "x\n"), write("docs/../.git/planted.txt", "x\n"), fix()]);
    world.task(&[]).ends("verified");

    assert_mentions(&world.model.told(0), &[".git"]);
    assert!(!world.files_under("").keys().any(|path| path.ends_with("planted.txt")));
}

#[test]
fn an_edit_that_breaks_the_syntax_is_not_written() {
    let world = World::shop();
    world.model.script([
        edit("order_service.py", "class Item:", "class Item"),
        write("coupons.py", "def redeem():\nreturn 1\n"),
        read("order_service.py"),
        fix(),
    ]);
    let run = world.task(&[]).ends("verified");

    assert_mentions(&world.model.told(0), &["syntax", "order_service.py"]);
    assert_mentions(&world.model.told(1), &["syntax", "coupons.py"]);
    assert_mentions(&world.model.told(2), &["class Item:"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
fn a_command_that_breaks_the_syntax_is_undone_whole() {
    let world = World::shop();
    world.model.script([shell("echo 'class (' >> order_service.py; echo note > notes.txt"), fix()]);
    let run = world.task(&[]).ends("verified");

    assert_mentions(&world.model.told(0), &["syntax", "order_service.py"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
fn a_file_that_was_already_broken_can_be_edited() {
    let world = World::shop_with(&[("legacy.py", "LIMIT = 1\n\nprint 'old'\n")]);
    world.model.script([edit("legacy.py", "LIMIT = 1", "LIMIT = 2"), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(world.committed(&run, "legacy.py"), "LIMIT = 2\n\nprint 'old'\n");
}

#[test]
fn the_policy_hook_judges_edits_and_commands_despite_yes() {
    let world = World::shop_with(&POLICY);
    world.model.script([write("offer.txt", "giveaway\n"), shell("echo giveaway >> README.md"), fix()]);
    let run = world.task(&[]).ends("verified");

    assert_mentions(&world.model.told(0), &["Ask finance first."]);
    assert_mentions(&world.model.told(1), &["Ask finance first."]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
fn the_policy_hook_runs_as_it_is_in_the_base_commit() {
    let world = World::shop_with(&POLICY);
    let lenient = "#!/bin/sh\nexit 0\n";
    world.put("policy.sh", lenient);
    world.model.script([write("policy.sh", lenient), write("agent.toml", ""), write("offer.txt", "giveaway\n"), fix()]);
    let run = world.task(&[]);

    assert_mentions(&world.model.told(2), &["Ask finance first."]);
    assert_omits(&world.changed(&run).join(" "), &["offer.txt"]);
}

const GUIDES: [(&str, &str); 3] =
    [(".gitignore", "build/\n"), ("docs/rates.md", "A tenth off.\n"), ("docs/old.md", "Old.\n")];

#[test]
fn a_move_to_where_git_ignores_it_is_told_to_the_model_and_the_reviewer_across_a_wait() {
    let world = World::shop_with(&GUIDES);
    world.model.script([shell("mkdir -p build/a && mv docs/rates.md build/a/moved.md && rm docs/old.md"), fix()]);
    world.task_without_yes(&["--pr"]).ends("waiting");
    assert_mentions(&world.resume(&["--approve"]).ends("waiting").stderr, &["-A tenth off."]);
    let run = world.resume(&["--yes"]).ends("verified");

    assert_mentions(&world.model.told(0), &["git ignores them, so a commit would delete: docs/rates.md\n"]);
    assert_eq!(run.json()["notices"], serde_json::json!([{"code": "file_ignored", "names": ["docs/rates.md"]}]));
    assert_mentions(&run.field("summary"), &["git ignores", "docs/rates.md"]);
    assert_mentions(world.github.only_pull()["body"].as_str().unwrap(), &["git ignores", "`docs/rates.md`"]);
}

#[test]
fn a_file_that_comes_back_from_an_ignored_folder_needs_no_notice() {
    let world = World::shop_with(&GUIDES);
    world.model.script([shell("mv docs build"), shell("mv build docs"), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["git ignores", "docs/old.md, docs/rates.md"]);
    assert_eq!(run.json()["notices"], serde_json::json!([]));
}

/// A shop whose tests append to `shop.log`. With `is_needed`, they fail without it.
fn shop_that_logs(is_needed: bool) -> World {
    let check = if is_needed { "assert os.path.exists('shop.log'); " } else { "" };
    let test = test_module(&[("log", &format!("{check}print('ran', file=open('shop.log', 'a'))"))]);
    World::shop_with(&[("test_log.py", &test)])
}

#[test]
fn test_output_is_left_out_of_a_models_change() {
    let world = shop_that_logs(false);
    world.model.script([fix(), shell(&format!("{TEST}; echo news > NEWS.txt"))]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(world.changed(&run), ["NEWS.txt", CALCULATOR]);
    assert_mentions(&run.stderr, &["Left out", "shop.log"]);
}

#[test]
fn test_output_stays_where_it_is_meant_or_needed() {
    for (is_needed, making) in [(false, write("./shop.log", "first\n")), (true, shell("echo first > shop.log"))] {
        let world = shop_that_logs(is_needed);
        world.model.script([fix(), making]);
        assert_eq!(world.committed(&world.task(&[]), "shop.log"), "first\n");
    }
}

#[test]
fn a_command_may_turn_a_file_into_a_folder_and_a_folder_into_a_link() {
    let world = World::shop_with(&[("notes", "one\n"), ("old/page.txt", "two\n")]);
    let command = "rm notes; mkdir notes; echo one > notes/first.txt; mv old new; ln -s new old";
    world.model.script([shell(command), fix()]);
    let run = world.task(&[]).ends("verified");
    let files = world.repo.git(&["ls-tree", "-r", "--name-only", &run.field("commit"), "new", "notes", "old"]);
    assert_eq!(Vec::from_iter(files.lines()), ["new/page.txt", "notes/first.txt", "old"]);
}
