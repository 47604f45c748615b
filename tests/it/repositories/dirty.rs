//! `--include-dirty` starts from what `git add --all` would stage.

use super::*;

fn changed_with_dirty(world: &World) -> (Vec<String>, Run) {
    let before = users_files(world);
    world.model.script([fix()]);
    let run = world.task(&["--include-dirty"]).ends("verified");
    assert_eq!(users_files(world), before);
    (world.changed(&run), run)
}

#[test]
fn deleted_staged_and_untracked_files_are_taken_and_ignored_ones_are_not() {
    let world = World::shop_with(&[(".gitignore", "*.log\n"), ("gone.txt", "1\n"), ("old.txt", "2\n")]);
    fs::remove_file(world.repo.path.join("gone.txt")).unwrap();
    world.repo.git(&["mv", "old.txt", "moved.txt"]);
    for name in ["forced.log", "ignored.log", "staged.txt", "new folder/untracked.txt"] {
        world.put(name, format!("{name}\n"));
    }
    world.repo.git(&["add", "--force", "forced.log", "staged.txt"]);
    world.put("staged.txt", "Changed since.\n");
    let (changed, run) = changed_with_dirty(&world);

    assert_eq!(changed, [CALCULATOR, "forced.log", "gone.txt", "moved.txt", "new folder/untracked.txt", "staged.txt"]);
    assert_eq!(world.committed(&run, "staged.txt"), "Changed since.\n");
}

#[test]
fn untracked_files_are_mentioned_even_if_git_status_hides_them() {
    let world = World::shop();
    set(&world, &[("status.showUntrackedFiles", "no")]);
    world.put("notes.txt", "Mine.\n");
    assert_mentions(&fixed(&world, &[]).stderr, &["--include-dirty"]);
}

#[test]
fn the_agents_own_folder_is_no_part_of_the_dirty_work() {
    let mut world = World::shop();
    world.set_env("AGENT_HOME", world.path("shop/.agent"));
    for flags in [&[][..], &["--include-dirty"]] {
        world.model.script([fix(), say("Raise the rate")]);
        assert_eq!(world.changed(&world.task(flags).ends("verified")), [CALCULATOR]);
    }
}

#[test]
fn a_change_that_git_was_told_to_overlook_stays_private() {
    let world = World::shop_with(&[("local.ini", "shared\n")]);
    world.repo.git(&["update-index", "--assume-unchanged", "local.ini"]);
    world.put("local.ini", "mine\n");
    assert_eq!(changed_with_dirty(&world).0, [CALCULATOR]);
}

#[test]
fn an_unresolved_conflict_is_refused() {
    let world = World::shop_with(&[("notes.txt", "base\n")]);
    world.leave_conflict_in("notes.txt");
    world.task(&["--include-dirty"]).is_refused(&["conflicts"]);
}

#[test]
fn a_python_environment_that_nothing_ignores_is_left_out() {
    let world = World::shop();
    world.put("old-env/pyvenv.cfg", "home = /usr/bin\n");
    world.put("old-env/lib/six.py", "PY3 = True\n");
    assert_eq!(changed_with_dirty(&world).0, [CALCULATOR]);
}

#[test]
fn a_test_that_was_weakened_beforehand_is_a_hole() {
    let world = World::shop();
    world.put("test_suite.py", test_module(&[("nothing", "pass")]));
    world.model.script([fix()]);
    assert_eq!(world.task(&["--include-dirty"]).ends("needs_review").json()["reasons"][0], "tests_missing");
}

#[test]
fn the_users_own_new_test_counts_like_the_bases() {
    let world = World::shop();
    world.put("test_more.py", test_module(&[("holi", "self.assertTrue(shop.HOLI)")]));
    world.model.script([together([fix(), shell("rm test_more.py")])]);
    world.task(&["--include-dirty"]).ends("needs_review");
}

#[test]
fn the_approval_hook_judges_it_before_a_token_is_spent() {
    let world = World::shop_with(&[("agent.toml", "[approval]\nhook = \"! grep '^+.*CONFIDENTIAL'\"\n")]);
    world.put("customers.csv", "CONFIDENTIAL\n");
    world.task(&["--include-dirty"]).is_refused(&["uncommitted", "policy hook", "CONFIDENTIAL"]);
    assert!(world.model.requests().is_empty());
}

#[test]
fn broken_syntax_may_be_brought_in_and_must_be_mended() {
    let world = World::shop();
    world.put("draft.py", "def half(\n");
    world.model.script([fix(), say("Raise the rate"), edit("draft.py", "half(", "half(): pass")]);
    let run = world.task(&["--include-dirty"]).ends("verified");
    assert_mentions(&world.model.everything_sent(), &["draft.py would have a syntax error"]);
    assert_eq!(world.committed(&run, "draft.py"), "def half(): pass\n");
}

#[test]
fn a_nested_repository_is_left_out_by_name() {
    let world = World::shop();
    world.put("kiosk/index.html", "<h1>Sale</h1>\n");
    world.repo.git(&["init", "kiosk"]);
    let (changed, run) = changed_with_dirty(&world);
    assert_eq!(changed, [CALCULATOR]);
    assert_mentions(&run.stderr, &["of their own are left out: kiosk"]);
}
