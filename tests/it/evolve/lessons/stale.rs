//! Lessons that name what is gone.

use super::super::toy::{evolve, reflect};
use crate::kit::*;

const SOUND: &str = "# Rules\r\n\r\nSee `old/notes.md`.\r\n\r\n## Lessons\r\n\r\n\
    - Rates are in discount_calculator.py:3, and/or in `order_service.py`.\r\n\
    - Run `make test` or `git status`; the output goes to `build/out.js`.\r\n\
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
    let names = ["old/prices.py", "make lint", "tidy-up", "scripts/bootstrap.sh"].map(|it| format!("`{it}` is gone"));
    assert_mentions(world.github.only_pull()["body"].as_str().unwrap(), &names.each_ref().map(String::as_str));
    evolve(&world, &["--lessons", "--pr"]).ends("no_change");

    world.github.close_pull(41, "maintainer", false);
    evolve(&world, &["--lessons", "--pr"]).ends("no_change");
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
