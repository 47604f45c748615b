//! Lessons that name what is gone.

use super::super::toy::{evolve, reflect};
use crate::kit::*;

const SOUND: &str = "# Rules\r\n\r\nSee `old/notes.md`.\r\n\r\n## Lessons\r\n\r\n\
    - Rates are in discount_calculator.py:3, and/or in `order_service.py`.\r\n\
    - Run `make test` or `git status`; the output goes to `build/out.js`.\r\n\
    - Name each migration db/NNNN_what.py, as Vue.js/Node.js do.\r\n\
    - Never add a `lib/setup.py`.\r\n";
const STALE: &str = "- Prices are in\r\n  `old/prices.py`.\r\n\
    - Never run `make lint`.\r\n\
    - Check with `just tidy-up`.\r\n\
    - Start with scripts/bootstrap.sh.\r\n";

fn moved_on() -> World {
    let world = World::shop_with(&[
        ("AGENTS.md", &format!("{SOUND}{STALE}")),
        (".gitignore", "build\n__pycache__\n"),
        ("old/prices.py", ""),
        ("old/notes.md", ""),
        ("justfile", "tidy-up:\n  true\n"),
        ("Makefile", "test:\n\tpython3 -m unittest\nlint:\n\ttrue\n"),
    ]);
    world.repo.git(&["rm", "-r", "old", "justfile"]);
    world.put("Makefile", "test:\n\tpython3 -m unittest\n");
    world.commit_and_push("Tidy");
    world
}

#[test]
fn they_are_retired_with_no_model_unless_people_want_to_keep_them() {
    let world = moved_on().without_model();
    let run = evolve(&world, &["--lessons", "--pr"]).ends("verified");
    assert_eq!(world.committed(&run, "AGENTS.md"), SOUND);
    let names =
        ["old/prices.py", "make lint", "tidy-up", "scripts/bootstrap.sh"].map(|it| format!("`{it}` is not there"));
    assert_mentions(world.github.only_pull()["body"].as_str().unwrap(), &names.each_ref().map(String::as_str));
    evolve(&world, &["--lessons", "--pr"]).ends("no_change");

    world.github.close_pull(41, "maintainer", false);
    evolve(&world, &["--lessons", "--pr"]).ends("no_change");
}

#[test]
fn any_kind_of_list_holds_lessons() {
    let stale = "1. See old/a.py.\n2) See old/a.py twice.\0\n+ Read old/a.py.\n-\u{a0}Mind\u{a0}old/a.py.\n";
    let sound = "## Lessons\n\n- Read first.\n";
    let world = World::shop_with(&[("AGENTS.md", &format!("{sound}{stale}")), ("old/a.py", "")]).without_model();
    world.repo.git(&["rm", "-r", "old"]);
    world.commit_and_push("Tidy");
    let run = evolve(&world, &["--lessons"]).ends("verified");
    assert_eq!(world.committed(&run, "AGENTS.md"), sound);
}

#[test]
fn new_lessons_go_on_top_of_that() {
    for flags in [&["--lessons"][..], &["--lessons", "--pr"]] {
        let world = moved_on();
        reflect(&world, "ours", "model", "it guessed");
        world.model.script([edit("AGENTS.md", "- Never add", "- Read first.\n- Never add")]);
        let run = evolve(&world, flags).ends("verified");
        assert_eq!(world.committed(&run, "AGENTS.md"), SOUND.replace("- Never", "- Read first.\r\n- Never"));
        assert_eq!(world.github.pulls().len(), flags.len() - 1);
    }
}

#[test]
fn an_older_branch_retires_nothing_from_the_open_pull_request() {
    let world = World::shop();
    world.repo.git(&["branch", "release"]);
    world.put("lib/money.py", "");
    world.commit_and_push("Add helpers");
    reflect(&world, "ours", "model", "it guessed");
    world.model.script([write("AGENTS.md", "## Lessons\n- Helpers live in lib/money.py.\n")]);
    evolve(&world, &["--lessons", "--pr"]).ends("verified");
    world.repo.git(&["switch", "-q", "release"]);
    evolve(&world, &["--lessons", "--pr"]).ends("no_change");
    evolve(&world, &["--lessons", "--pr", "--base", "release"]).is_refused(&["pull/41", "trunk", "--base"]);
}

#[test]
fn a_file_keeps_its_encoding_and_gets_one_branch() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for encode in [utf16, |text: &str| text.into()] {
        let world = World::shop().without_model();
        world.put("AGENTS.md", encode("\u{feff}## Lessons\n- Start with scripts/gone.sh.\n- Déjà vu.\n"));
        world.commit_and_push("Add lessons");
        let branch = evolve(&world, &["--lessons"]).ends("verified").field("branch");
        evolve(&world, &["--lessons"]).ends("no_change");
        world.repo.git(&["switch", "-q", &branch]);
        assert_eq!(
            std::fs::read(world.repo.path.join("AGENTS.md")).unwrap(),
            encode("\u{feff}## Lessons\n- Déjà vu.\n")
        );
    }
}
