//! The second tier: what Debian's git cannot do alone.

use super::*;

#[test]
#[ignore = "needs recent-git"]
fn reftable() {
    let mut world = World::shop();
    let git = |world: &World, args: &[&str]| Running::start(world.command("git").args(args)).finish().exits(0).stdout;
    let programs = Running::start(world.command("recent-git").arg("--exec-path")).finish().exits(0).stdout;
    world.put_first_on_path(programs.trim().as_ref());
    fs::remove_dir_all(world.repo.path.join(".git")).unwrap();
    git(&world, &["init", "--initial-branch=trunk", "--ref-format=reftable"]);
    git(&world, &["add", "--all"]);
    git(&world, &["commit", "--message", "Open the shop"]);
    let before = users_files(&world);
    world.model.script([fix()]);
    let run = world.task(&["--include-dirty", "--check", "git log -1"]).ends("verified");

    assert_eq!(users_files(&world), before);
    let branch = run.field("branch");
    assert_eq!(git(&world, &["rev-parse", &branch]).trim(), run.field("commit"));
    assert_eq!(git(&world, &["diff", "--name-only", "trunk", &branch]).trim(), CALCULATOR);
    assert_eq!(git(&world, &["show", &format!("{branch}:{CALCULATOR}")]), fixed_calculator());
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_stores_a_pointer_and_its_content_is_uploaded() {
    let world = World::shop();
    let url = format!("file://{}", world.github.repo.path.display());
    world.repo.git(&["remote", "set-url", "origin", &url]);
    world.repo.git(&["lfs", "install", "--local"]);
    world.repo.git(&["lfs", "track", "*.dat"]);
    world.put("prices.dat", "lamp 10\n");
    world.put("stock.dat", "lamp 3\n");
    world.commit_and_push("Keep the data in LFS");
    let before = users_files(&world);
    world.model.script([edit("prices.dat", "lamp 10", "lamp 12"), fix()]);
    let run = world.task(&["--push", "--check", "grep lamp stock.dat"]).ends("verified");

    assert_eq!(users_files(&world), before);
    assert_eq!(world.changed(&run), [CALCULATOR, "prices.dat"]);
    assert_matches(&world.committed(&run, "prices.dat"), "^version https://git-lfs");
    let uploaded = world.files_under("github/acme/shop.git/lfs/objects");
    assert!(uploaded.values().any(|content| content == "lamp 12\n"), "{uploaded:?}");
}
