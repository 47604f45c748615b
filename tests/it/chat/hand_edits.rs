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
    running.send("/take test_more.py\nMake it pass\n").wait_for("Mend the welcome test");
    // A later edit elsewhere in the file does not make the model's version the user's.
    world.put("test_more.py", format!("# Mine.\n{}", test_module(&[("welcome", strict)])));
    let run = running.send("Look\n/commit\n").finish().exits(0);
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

#[test]
fn what_was_left_out_or_overlooked_stays_out_when_it_is_saved_again() {
    let world = World::shop();
    world.put("README.md", "Private thoughts.\n");
    world.repo.git(&["update-index", "--skip-worktree", ORDERS]);
    let mut running = after_the_fix(&world);
    world.repo.git(&["stash", "--quiet"]);
    running.send("/test\n").wait_for("Every check passes");
    world.put("README.md", "Private thoughts, and more.\n");
    world.put(ORDERS, shop_file(ORDERS) + "# Local setting.\n");
    let run = running.send("Look\n/diff\n").finish().exits(0);
    assert_mentions(&run.stderr, &["still left out: README.md", "overlook"]);
    assert_omits(&(world.model.everything_sent() + &run.stdout), &["Private thoughts", "Local setting"]);
}

#[test]
fn a_merge_under_way_is_no_hand_edit() {
    let world = World::shop();
    world.repo.git(&["switch", "--quiet", "--create", "private"]);
    world.put("README.md", "Unannounced.\n");
    world.repo.commit_all("Prepare");
    world.repo.git(&["switch", "--quiet", "trunk"]);
    let mut running = after_the_fix(&world);
    world.repo.git(&["merge", "--quiet", "--no-ff", "--no-commit", "private"]);
    assert_mentions(&running.send("Look\n").finish().exits(0).stderr, &["middle of a merge"]);
    assert_omits(&world.model.everything_sent(), &["Unannounced"]);
}

#[test]
fn an_edit_to_a_file_that_was_put_back_takes_nothing_out_of_the_work() {
    let world = World::shop();
    let mut running = after_the_fix(&world);
    running.send("/apply\n").wait_for("Applied");
    world.put(CALCULATOR, reworded(&shop_file(CALCULATOR)));
    running.send("Look\n/apply\n").finish().exits(0);
    assert_eq!(users_file(&world, CALCULATOR), reworded(&fixed_calculator()));
}

#[test]
fn apply_takes_back_no_line_of_the_users_whatever_becomes_of_it_in_the_work() {
    let world = World::shop();
    world.put(CALCULATOR, fixed_calculator());
    let mut running = after_the_fix(&world);
    world.put("README.md", "Mine.\n");
    world.model.script([write("README.md", "The model's.\n"), set_rate("0.10", "0.05"), say("Take it all back")]);
    let run = running.send("/apply\nBack\n/apply\n/undo\n/undo\n/take .\n").finish().exits(0);
    assert_matches(&run.stdout, "conflict with lines that you wrote by hand.*README.md");
    assert_matches(&run.stderr, "(?s)out of the work again: README.md.*part of the work: README.md");
    assert_eq!([CALCULATOR, "README.md"].map(|name| users_file(&world, name)), [fixed_calculator(), "Mine.\n".into()]);
}

#[test]
fn apply_passes_a_file_that_a_sparse_checkout_lacks_and_spares_a_folder_with_ignored_files() {
    let world = World::shop_with(&[("far/a.txt", "a\n"), ("near/b.txt", "b\n"), (".gitignore", "*.log\n")]);
    world.repo.git(&["sparse-checkout", "set", "--cone", "near"]);
    world.put("near/mine.log", "Mine.\n");
    world.model.script([shell("rm -r far near; echo file > near"), fix(), say("Raise the rate")]);
    assert_matches(&chat(&world, &["Fix it", "/apply"], &["--yes"]).stdout, "conflict.*: near\n");
    assert_eq!(
        [CALCULATOR, "near/mine.log"].map(|name| users_file(&world, name)),
        [fixed_calculator(), "Mine.\n".into()]
    );
}

#[test]
fn an_edit_that_is_saved_before_an_answer_reaches_the_model_with_it() {
    let world = World::shop();
    world.model.script([ask("Which rate?"), say("So be it")]);
    let mut running = world.start(&["chat", "--test", TEST, "--yes"]);
    running.send("Fix it\n").wait_for("The model asks");
    world.put("README.md", "The rate is a tenth.\n");
    running.send("See the README\n").finish().exits(0);
    assert_mentions(&world.model.told(0), &["See the README", "README.md", "The rate is a tenth."]);
}

#[test]
fn take_finds_a_file_above_the_folder_of_the_chat() {
    let world = World::shop_with(&[("docs/guide.md", "Guide\n")]);
    world.put("README.md", "Mine.\n");
    let run = chat(&world, &["Look", "/take ../README.md", "/diff"], &["--yes", "-C", "docs"]);
    assert_mentions(&run.stdout, &["+Mine."]);
}
