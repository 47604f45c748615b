//! What a run leaves undone in a tree of many files, and what it must see there all the same.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::json;

use crate::kit::*;

fn large_shop() -> World {
    let world = World::shop();
    (0..1000).for_each(|n| world.put(&format!("stock/{}/item_{n}.txt", n % 20), format!("item {n}\n")));
    world.commit_and_push("Add the stock");
    world
}

/// From now on, the arguments of each git command go to `git.log`.
fn log_git(world: &mut World) {
    let log = world.put_outside("git.log", "");
    let shim = world
        .put_outside("shim/git", format!("#!/bin/sh\necho \"$*\" >> '{log}'\nPATH=${{PATH#*:}} exec git \"$@\"\n"));
    fs::set_permissions(shim, fs::Permissions::from_mode(0o755)).unwrap();
    world.put_first_on_path(&world.path("shim"));
}

#[test]
fn a_second_run_has_git_look_only_at_what_changed() {
    let mut world = large_shop();
    world.model.script([fix(), say("Fix the rate")]);
    world.task(&[]).ends("verified");
    world.put("stock/3/item_3.txt", "sold\n");
    world.commit_and_push("Sell one");

    log_git(&mut world);
    world.model.script([shell("cat stock/3/item_3.txt; echo new > stock/4/new.txt; rm stock/5/item_5.txt"), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&world.model.everything_sent(), &["sold"]);
    assert_eq!(world.changed(&run), [CALCULATOR, "stock/4/new.txt", "stock/5/item_5.txt"]);
    let log = fs::read_to_string(world.path("git.log")).unwrap();
    assert_mentions(&log, &["checkout-index", "--others"]);
    assert_omits(&log, &["read-tree", "ls-tree", "write-tree"]);
    for line in log.lines().filter(|line| line.contains("--others") || line.contains(" clean ")) {
        assert_mentions(line, &[":(literal)"]);
    }
}

#[test]
fn the_first_request_waits_for_no_checkout() {
    let world = large_shop();
    world.put(".gitattributes", "stock/0/item_0.txt filter=held\n");
    world.put("agent.toml", "[hooks]\nbefore_tool = [\"true\"]\n[checks]\nextra = [\"true\"]\n");
    world.commit_and_push("Add a filter and hooks");
    let asked = world.path("asked");
    let hold = format!("until test -e '{}'; do sleep 0.05; done; cat", asked.display());
    world.repo.git(&["config", "filter.held.smudge", &hold]);
    world.model.script([later(move || fs::write(asked, "").map(|()| fix()).unwrap())]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.briefing(), &["stock/0/ (50 files)"]);
}

#[test]
fn tests_that_cannot_start_still_end_the_run() {
    let world = large_shop();
    world.model.go_on_with(|_, _| call("run_tests", json!({})));
    let run = world.agent(&["task", TASK, "--yes", "--test", "no-such-runner"]);
    assert_mentions(&run.output(), &["`no-such-runner` cannot start on the base"]);
    assert!(world.model.steps().len() <= 3);
}

#[test]
fn writes_that_hide_from_times_or_from_a_watcher_reach_the_gate() {
    let world = large_shop();
    let mapped = "import mmap; file = open('stock/3/item_3.txt', 'r+b'); mmap.mmap(file.fileno(), 0)[0] = 73";
    let burst = "files = [open(name, 'wb', 0) for name in 'ab']; [files[n % 2].write(b'.') for n in range(70000)]";
    let commands = [
        "f=stock/1/item_1.txt; cp -p $f $TMPDIR/old; echo 'ITEM 1' > $f; touch -r $TMPDIR/old $f".into(),
        "ln stock/2/item_2.txt other; echo more >> other; rm other".into(),
        format!("python3 -c \"{mapped}\""),
        format!("python3 -c \"{burst}\"; rm a b; echo more >> stock/4/item_4.txt"),
        "ln stock/5/item_5.txt $TMPDIR/link && f=$TMPDIR/link || f=stock/5/item_5.txt; echo more >> $f".into(),
        "chmod +x stock/6/item_6.txt".to_owned(),
    ];
    world.model.script(commands.iter().map(|command| shell(command)).chain([fix()]));
    let run = world.task(&[]).ends("verified");
    for n in 1..=commands.len() {
        assert_mentions(&world.model.told(n - 1), &[&format!("Changed: stock/{n}/item_{n}.txt\n")]);
    }
    assert_eq!(world.changed(&run).len(), commands.len() + 1);
}

#[test]
fn what_was_done_to_an_idle_checkout_is_undone() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07"), say("Try seven")]);
    world.task(&["--max-steps", "2"]).ends("failed");
    let checkouts = world.files_under("agent/cache/checkouts").into_keys();
    let suites: Vec<_> = checkouts.filter(|path| path.ends_with("test_suite.py")).collect();
    assert_eq!(suites.len(), 2);
    for suite in suites.iter().map(|path| world.path("agent/cache/checkouts").join(path)) {
        let time = suite.metadata().unwrap().modified().unwrap();
        fs::write(&suite, fs::read_to_string(&suite).unwrap().replace("assertEqual", "assertTrue ")).unwrap();
        File::open(&suite).unwrap().set_modified(time).unwrap();
    }
    let steps = world.model.steps().len();
    world.model.script([read("test_suite.py"), fix()]);
    assert_eq!(world.task(&[]).ends("verified").field("evidence"), "red_to_green");
    assert_omits(&world.model.steps()[steps + 1].to_string(), &["assertTrue "]);
}

#[test]
fn a_secret_file_that_came_since_the_last_run_is_known_before_the_first_request() {
    let world = large_shop();
    // A folder that is younger than this is read again in any case.
    std::thread::sleep(Duration::from_millis(2100));
    world.model.script([say("Nothing to do")]);
    world.task(&["--plan"]);
    assert!(world.files_under("agent/cache/checkouts").keys().any(|path| path.ends_with("folders-1")));

    let secret = "marigold-7Hq2Lw9Xc4";
    world.put("stock/7/.env", format!("TILL_PASSWORD={secret}\n"));
    world.model.script([say("Nothing to do")]);
    world.agent(&["task", &format!("Why does the till refuse {secret}?"), "--plan"]);
    assert_mentions(&world.model.everything_sent(), &["Why does the till refuse"]);
    assert_omits(&world.model.everything_sent(), &[secret]);
}

#[test]
fn uncommitted_work_is_found_without_reading_every_file() {
    let world = large_shop();
    world.put(".gitattributes", "stock/0/item_0.txt filter=noted\n");
    world.commit_and_push("Add a filter");
    // Git reads a file again while it is as young as the index.
    File::open(world.path("shop/stock/0/item_0.txt"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH + Duration::from_secs(9))
        .unwrap();
    world.repo.git(&["rm", "--quiet", "--cached", "stock/1/item_1.txt"]);
    world.repo.git(&["update-index", "--refresh"]);
    let read = world.path("read");
    world.repo.git(&[
        "config",
        "filter.noted.clean",
        &format!("test -z \"${{GIT_INDEX_FILE##*/index}}\" && touch '{}'; cat", read.display()),
    ]);
    world.put("stock/2/item_2.txt", "sold\n");
    world.model.script([fix()]);
    let run = world.task(&["--include-dirty"]).ends("verified");
    assert_eq!(world.changed(&run), [CALCULATOR, "stock/2/item_2.txt"]);
    assert!(!read.exists());
}

#[test]
fn a_listing_that_a_worker_could_have_written_is_not_believed() {
    let secret = "marigold-7Hq2Lw9Xc4";
    let world = large_shop();
    world.put("stock/7/.env", format!("TILL_PASSWORD={secret}\n"));
    world.commit_and_push("Add the till's settings");
    world.put("stock/7/.env", "");
    world.model.script([say("Nothing to do")]);
    world.task(&["--plan"]);
    let caches = fs::read_dir(world.path("agent/cache/checkouts")).unwrap();
    let listing = caches.map(|cache| cache.unwrap().path().join("listing-1")).find(|file| file.exists()).unwrap();
    fs::write(&listing, fs::read_to_string(&listing).unwrap().replace("7/.env", "7/.eno")).unwrap();

    crate::workers::employ(&world, "echo Nothing to do");
    world.agent(&["task", &format!("Why does the till refuse {secret}?"), "--test", TEST, "--yes"]);
    let told = fs::read_to_string(world.path("told1")).unwrap();
    assert_mentions(&told, &["Why does the till refuse"]);
    assert_omits(&told, &[secret]);
}
