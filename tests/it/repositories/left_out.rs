//! A commit holds all that it was given, or the user is told.

use serde_json::json;

use super::*;

#[test]
fn a_new_folder_with_a_repository_of_its_own_is_committed_without_that() {
    let world = World::shop();
    let scaffold = "mkdir -p apps/kiosk/theme && cd apps/kiosk && echo a > index.html && echo b > theme/site.css && \
                    git init -q theme && git init -q && git add index.html && git commit -qm Start";
    world.model.script([shell(scaffold), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(world.changed(&run), ["apps/kiosk/index.html", "apps/kiosk/theme/site.css", CALCULATOR]);
    assert_mentions(&world.model.told(0), &[".git was removed from: apps/kiosk"]);
}

#[test]
fn a_scratch_worktree_is_not_committed() {
    let world = World::shop();
    world.model.script([shell("git worktree add --detach before"), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert_mentions(&world.model.told(0), &["before is a worktree", "$TMPDIR"]);
}

#[test]
fn a_new_folder_under_an_ignored_name_is_named_and_a_builds_output_troubles_no_reviewer() {
    let build = "#!/bin/sh\nmkdir -p dist && touch dist/shop.zip\n";
    let world = World::shop_with(&[(".gitignore", "lib/\ndist/\ntmp/\n"), ("build.sh", build)]);
    world.model.script([
        shell("mkdir -p kiosk/lib tmp && echo a > kiosk/index.html && echo b > kiosk/lib/cart.js && touch tmp/a"),
        shell("./build.sh; rm -r tmp; mkdir __pycache__; touch __pycache__/a.pyc"),
        fix(),
    ]);
    let run = world.task(&["--pr"]).ends("verified");
    assert_mentions(&world.model.told(0), &["neither tested nor committed: kiosk/lib, tmp"]);
    assert_mentions(&world.model.told(1), &["neither tested nor committed: dist"]);
    assert_omits(&world.model.told(1), &["pycache"]);
    assert_mentions(&run.stderr, &["git ignores it: dist"]);
    assert_eq!(run.json()["notices"], json!([{"code": "left_out", "names": ["kiosk/lib"]}]));
    assert_mentions(world.github.only_pull()["body"].as_str().unwrap(), &["kiosk/lib"]);
}

#[test]
fn a_path_that_differs_only_in_case_is_a_notice() {
    let world = World::shop_with(&[("Docs/a.md", "A\n"), ("old.txt", "1\n")]);
    let writes = together([write("readme.md", "B\n"), write("docs/A.md", "C\n")]);
    world.model.script([fix(), shell("mv old.txt OLD.txt"), writes]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&world.model.everything_sent(), &["readme.md and README.md differ only in case"]);
    let notices = json!([{"code": "case_conflict", "names": ["docs and Docs", "readme.md and README.md"]}]);
    assert_eq!(run.json()["notices"], notices);
    assert_eq!(world.agent(&["verify", &run.field("branch"), "--test", TEST, "--json"]).json()["notices"], notices);
}

#[test]
fn publishing_later_refuses_a_branch_that_has_gained_a_commit() {
    let world = World::shop();
    let first = fixed(&world, &[]);
    world.repo.git(&["checkout", &first.field("branch")]);
    world.put("NEWS.md", "Ten percent.\n");
    world.repo.commit_all("Add news");
    world.resume(&["--pr"]).is_refused(&["has moved", "agent verify", "--branch"]);
    world.github.assert_nothing_published();

    world.resume(&["--pr", "--branch", "alone"]).ends("verified");
    assert_eq!(world.github.repo.sha("alone"), first.field("commit"));
}

#[test]
fn verify_asks_which_of_a_tag_and_a_branch_is_meant() {
    let world = World::shop();
    let run = fixed(&world, &[]);
    world.repo.git(&["branch", "v2", &run.field("commit")]);
    world.repo.git(&["tag", "v2", "trunk"]);
    let verify = |revision| world.agent(&["verify", revision, "--base", "trunk", "--test", TEST, "--json"]);
    verify("v2").is_refused(&["ambiguous", "heads/v2", "tags/v2"]);
    verify("v2~0").is_refused(&["ambiguous"]);
    assert_eq!(verify("heads/v2").ends("verified").field("commit"), run.field("commit"));
}
