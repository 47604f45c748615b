//! An installed program, with no clone at hand.

use super::toy::*;
use crate::kit::*;

fn install(world: &mut World, source: &str) {
    world.program = world.path("cargo/bin/agent");
    if !world.program.exists() {
        std::fs::create_dir_all(world.path("cargo/bin")).unwrap();
        std::fs::hard_link(AGENT, &world.program).or_else(|_| std::fs::copy(AGENT, &world.program).map(drop)).unwrap();
    }
    let note = format!("[v1]\n\"agent {} ({source})\" = [\"agent\"]\n", env!("CARGO_PKG_VERSION"));
    world.put_outside("cargo/.crates.toml", note);
}

#[test]
fn it_fetches_its_source_at_its_own_commit_and_follows_an_upgrade() {
    let mut world = troubled_toy();
    let (other, url, own) = (other_repository(&world), world.github.web_url(), world.repo.sha("trunk"));
    world.put("NEWS", "Later work\n");
    world.commit_and_push("Move on");
    install(&mut world, &format!("git+{url}.git?branch=trunk#{own}"));
    world.model.script([mend()]);
    assert_eq!(evolve(&world, &["-C", &other, "--pr"]).ends("verified").field("base"), own);
    assert_eq!(world.github.only_pull()["base"]["ref"], "trunk");
    assert_eq!(world.repo.branches(), ["trunk"]);

    world.put("NEWS", "Still later work\n");
    world.commit_and_push("Move on again");
    let upgraded = world.repo.sha("trunk");
    install(&mut world, &format!("git+{url}.git#{upgraded}"));
    reflect(&world, "second", "agent", "search skips nested folders");
    assert_eq!(attempt(&evolve(&world, &["-C", &other]))["parent"], upgraded);
}

#[test]
fn it_finds_the_checkout_that_it_came_from_or_says_what_to_set() {
    let mut world = toy();
    let (other, own) = (other_repository(&world), world.repo.path.display().to_string());
    install(&mut world, &format!("path+file://{own}"));
    evolve(&world, &["-C", &other]).ends("no_change");

    install(&mut world, &format!("path+file://{own}-gone"));
    evolve(&world, &["-C", &other]).is_refused(&["shop-gone", "agent config set evolve.repository"]);
    world.set_env("AGENT_EVOLVE_REPOSITORY", format!("file://{own}-gone"));
    evolve(&world, &["-C", &other]).is_refused(&["cannot fetch", "evolve.repository"]);
    world.set_env("AGENT_EVOLVE_REPOSITORY", format!("file://{own}"));
    evolve(&world, &["-C", &other]).ends("no_change");
}
