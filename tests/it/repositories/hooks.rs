//! The pre-commit hook is obeyed, wherever it is kept.

use super::*;

const NO_MARKERS: &str =
    "#!/bin/sh\nif git diff --cached | grep -q '^+.*XX[X]'; then echo 'hook: no markers' >&2; exit 1; fi\n";

/// The model leaves a marker after `first`, hears from the hook, and takes the marker out.
#[track_caller]
fn assert_obeyed(world: &World, first: Reply, flags: &[&str]) {
    let before = users_files(world);
    let marked = together([first, set_rate("0.05", "0.10  # XXX")]);
    world.model.script([marked, say("Done."), edit(CALCULATOR, "  # XXX", "")]);
    let run = world.task(flags).ends("verified");
    assert_mentions(&world.model.everything_sent(), &["hook: no markers"]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_eq!(users_files(world), before);
}

#[test]
fn a_failing_hook_goes_to_the_model_also_in_a_linked_worktree() {
    let world = World::shop();
    world.put(".git/hooks/pre-commit", NO_MARKERS);
    let linked = world.path("linked").display().to_string();
    world.repo.git(&["worktree", "add", &linked]);
    assert_obeyed(&world, read(CALCULATOR), &["-C", &linked]);
}

#[test]
fn a_hook_in_the_home_folder_finds_its_neighbours() {
    let world = World::shop();
    world.put_outside("home/my hooks/pre-commit", "#!/bin/sh\n. \"$(dirname \"$0\")/lib/markers\"\n");
    world.put_outside("home/my hooks/lib/markers", NO_MARKERS);
    set(&world, &[("core.hooksPath", "~/my hooks")]);
    assert_obeyed(&world, read(CALCULATOR), &[]);
}

#[test]
fn a_tracked_hook_runs_as_the_base_has_it() {
    let world = World::shop_with(&[("checks/pre-commit", NO_MARKERS)]);
    set(&world, &[("core.hooksPath", "checks")]);
    assert_obeyed(&world, edit("checks/pre-commit", "#!/bin/sh\n", "#!/bin/sh\nexit 0\n"), &[]);
}

#[test]
fn a_link_to_a_tracked_script_runs_the_bases_script() {
    let world = World::shop_with(&[("scripts/markers", NO_MARKERS)]);
    fs::create_dir_all(world.repo.path.join(".git/hooks")).unwrap();
    std::os::unix::fs::symlink("../../scripts/markers", world.repo.path.join(".git/hooks/pre-commit")).unwrap();
    assert_obeyed(&world, shell("rm -r scripts"), &[]);
}

#[test]
fn an_ignored_folder_like_huskys_runs_the_tracked_script_above_it() {
    let world = World::shop_with(&[(".husky/pre-commit", NO_MARKERS)]);
    world.put(".husky/_/.gitignore", "*\n");
    world.put(".husky/_/pre-commit", "#!/bin/sh\n. \"$(dirname \"$0\")/h\"\n");
    world.put(".husky/_/h", "sh -e \"$(dirname \"$(dirname \"$0\")\")/pre-commit\"\n");
    set(&world, &[("core.hooksPath", ".husky/_")]);
    assert_obeyed(&world, read(CALCULATOR), &[]);
}

#[test]
fn a_hook_that_git_would_not_run_is_not_run() {
    let world = World::shop();
    world.put(".git/hooks/pre-commit", "exit 1\n");
    fixed(&world, &[]);
    world.put(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    set(&world, &[("core.hooksPath", "/dev/null")]);
    fixed(&world, &[]);
}

#[test]
fn what_a_hook_reformats_or_stages_is_committed_and_its_litter_is_not() {
    let world = World::shop();
    let tidy = format!("sed 's/= 0.100/= 0.10/' {CALCULATOR} > copy.txt; cat copy.txt > {CALCULATOR}");
    world.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{tidy}\necho 1 > stamp.txt; git add stamp.txt\n"));
    world.model.script([set_rate("0.05", "0.100")]);
    let run = world.task(&[]).ends("verified");

    assert_eq!(world.changed(&run), [CALCULATOR, "stamp.txt"]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
}

#[test]
fn a_hook_that_breaks_the_code_is_caught_by_the_tests() {
    let world = World::shop();
    let breaks = format!("#!/bin/sh\necho 'DIWALI_DISCOUNT_RATE = 0.2' >> {CALCULATOR}; git add {CALCULATOR}\n");
    world.put(".git/hooks/pre-commit", breaks);
    world.model.script([fix()]);
    world.task(&["--max-steps", "3"]).ends("failed");
    assert_eq!(world.repo.branches(), ["trunk"]);
}
