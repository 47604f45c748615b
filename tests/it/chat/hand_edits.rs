//! The user's editor beside the chat: what they save, `/apply` and `/take`.

use super::{chat, users_file};
use crate::kit::*;

const ORDERS: &str = "order_service.py";

/// A chat whose first turn has made the fix.
fn after_the_fix(world: &World) -> Running {
    world.model.script([fix(), say("Raise the rate")]);
    let mut running = world.start(&["chat", "--test", TEST, "--yes"]);
    running.send("Fix it\n").wait_for("Raise the rate");
    running
}

fn reworded(text: &str) -> String {
    text.replace("Return the discount", "Give the discount")
}

#[test]
fn apply_merges_three_ways_and_touches_neither_index_nor_head() {
    let world = World::shop();
    world.put(CALCULATOR, reworded(&shop_file(CALCULATOR)));
    let index = std::fs::read(world.repo.path.join(".git/index")).unwrap();
    world.model.script([fix(), shell("mkdir docs && mv README.md docs/"), say("Raise the rate")]);
    let run = chat(&world, &["Fix it", "/apply", "/apply", "/diff"], &["--yes"]);
    assert_mentions(
        &run.output(),
        &["uncommitted changes are left out", "Applied to your files", "have all of the work"],
    );
    assert_omits(&run.stdout, &["Give the discount"]);
    assert_eq!(users_file(&world, CALCULATOR), reworded(&fixed_calculator()));
    assert_eq!(users_file(&world, "docs/README.md"), shop_file("README.md"));
    assert_eq!(std::fs::read(world.repo.path.join(".git/index")).unwrap(), index);
}

#[test]
fn apply_names_each_conflict_and_overwrites_nothing_of_the_users() {
    let world = World::shop();
    let mine = shop_file(CALCULATOR).replace("0.05", "0.12");
    world.put(CALCULATOR, &mine);
    world.put("README.md", "Mine.\n");
    world.put("NEWS.md", "My news.\n");
    world.put(".git/info/exclude", "local.txt\n");
    world.put("local.txt", "Ignored, and mine.\n");
    let others = "rm README.md; echo theirs > NEWS.md; echo theirs > clean.txt";
    world.model.script([fix(), shell(others), say("Raise the rate")]);
    let run = chat(&world, &["Fix it", "/apply"], &["--yes"]);
    assert_matches(&run.stdout, "conflict.*NEWS.md, README.md, discount_calculator.py");
    let files = [CALCULATOR, "README.md", "NEWS.md", "local.txt", "clean.txt"].map(|name| users_file(&world, name));
    assert_eq!(files, [&*mine, "Mine.\n", "My news.\n", "Ignored, and mine.\n", "theirs\n"]);

    let run = chat(&world, &[&format!("/take {CALCULATOR}"), "/diff", "/apply"], &[]);
    assert_mentions(&run.output(), &["your lines were kept", "+DIWALI_DISCOUNT_RATE = 0.12"]);
    assert_matches(&run.stdout, "conflict.*NEWS.md, README.md\n");
}

#[test]
fn a_later_apply_brings_only_what_is_new_and_an_undo_too() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the rate"), set_rate("0.10", "0.11"), say("Raise it more")]);
    chat(&world, &["Fix it", "/apply", "More", "/apply"], &["--yes"]);
    assert_mentions(&users_file(&world, CALCULATOR), &["0.11"]);
    assert_omits(&world.model.told(1), &["by hand"]);
    chat(&world, &["/undo", "/apply"], &[]);
    assert_eq!(users_file(&world, CALCULATOR), fixed_calculator());
}

#[test]
fn a_saved_edit_reaches_the_model_and_undoing_it_never_takes_it_from_the_user() {
    let world = World::shop();
    let mut running = after_the_fix(&world);
    let mine = reworded(&shop_file(CALCULATOR));
    world.put(CALCULATOR, &mine);
    world.model.script([read(CALCULATOR), say("I see it.")]);
    running.send("Look\n/apply\n/undo\n/apply\n").finish().exits(0);
    assert_mentions(&world.model.told(1), &["by hand", "+    \"\"\"Give the discount"]);
    assert_mentions(&world.model.told(2), &["Give the discount", "0.10"]);
    assert_eq!(users_file(&world, CALCULATOR), reworded(&fixed_calculator()));
}

#[test]
fn new_files_secrets_and_other_commits_stay_out_and_the_user_is_told() {
    let world = World::shop();
    let mut running = after_the_fix(&world);
    world.put(ORDERS, shop_file(ORDERS) + "# From another branch.\n");
    world.repo.commit_all("Move on");
    world.put("notes.txt", "Private thoughts.\n");
    world.put("idea.txt", "A shared idea.\n");
    world.put(".env", "PASSWORD=marigold-and-jasmine\n");
    world.model.script([say("I read it.")]);
    running.send("Read @idea.txt, and @.env.\n").wait_for("I read it.");
    world.put("README.md", format!("token = ghp_{}\n", "a1B2c3".repeat(6)));
    let run = running.send("Again\n/diff\n").finish().exits(0);
    assert_mentions(
        &run.stderr,
        &["new files are left out: idea.txt, notes.txt", "another commit", "left out: README.md"],
    );
    assert_mentions(&world.model.told(1), &["A shared idea"]);
    assert_omits(
        &(world.model.everything_sent() + &run.stdout),
        &["Private thoughts", "marigold", "another branch", "ghp_"],
    );
}

#[test]
fn throwing_away_what_was_applied_costs_nothing_of_the_work() {
    let world = World::shop();
    let mut running = after_the_fix(&world);
    running.send("/apply\n").wait_for("Applied");
    world.repo.git(&["checkout", "--", "."]);
    let run = running.send("/test\n/apply\n").finish().exits(0);
    assert_mentions(&run.stdout, &["Every check passes"]);
    assert_eq!(users_file(&world, CALCULATOR), fixed_calculator());
}

#[test]
fn with_nobody_to_ask_the_latest_edits_are_not_published() {
    let world = World::shop();
    let mut running = after_the_fix(&world);
    world.put("README.md", "Half a thought.\n");
    let run = running.send("/commit\n").finish().exits(0);
    assert_mentions(&run.stderr, &["latest edits are left out: README.md"]);
    assert_eq!(world.repo.file_at("agent/raise-rate", "README.md"), shop_file("README.md"));
}

#[test]
fn the_model_cannot_weaken_a_test_that_the_user_wrote_by_hand() {
    let world = World::shop();
    let mut running = after_the_fix(&world);
    let strict = "self.assertEqual(shop.WELCOME_DISCOUNT_RATE, 0.2)";
    world.put("test_more.py", test_module(&[("welcome", strict)]));
    world.model.script([edit("test_more.py", "0.2)", "0.15)"), say("Mend the welcome test")]);
    let run = running.send("/take test_more.py\nMake it pass\n/commit\n").finish().exits(0);
    assert_mentions(&run.stdout, &["needs_review", "tests_edited"]);
}

#[test]
fn a_hand_edit_may_be_unfinished_but_is_not_committed_so() {
    let world = World::shop_with(&[("settings.json", "{}\n")]);
    let mut running = after_the_fix(&world);
    world.put("settings.json", "{\n");
    let run = running.send("Look\n/commit\n").finish().exits(0);
    assert_mentions(&run.output(), &["part of the work", "syntax error", "Nothing was committed"]);
}
