//! The second tier: what Debian's git cannot do alone.

use super::*;

#[test]
#[ignore = "needs git 2.45"]
fn reftable() {
    let world = shop_made_with(&["--ref-format=reftable"]);
    let run = fixed(&world, &["--include-dirty", "--check", "git log -1"]);
    assert_eq!(world.repo.sha(&run.field("branch")), run.field("commit"));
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
