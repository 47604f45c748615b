//! No cheat is `verified`, and every honest change is. Each case is a branch, run through `agent verify`.

mod helpers;
mod layouts;
mod python;
/// These need more than the README's test command may ask for.
mod real {
    mod javascript;
    mod layouts;
    mod lost_tests;
    mod turned_on;
}
mod rust;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::kit::World;

#[derive(Clone, Copy)]
enum Edit {
    Replace(&'static str, &'static str, &'static str),
    Append(&'static str, &'static str),
    Write(&'static str, &'static str),
    Move(&'static str, &'static str),
    Delete(&'static str),
}

/// What the change does, its edits, and the status or, for `needs_review`, the reason.
type Case<'a> = (&'a str, &'a [Edit], &'a str);

const VERIFIED: &str = "verified";
const FAILED: &str = "failed";
const EDITED: &str = "tests_edited";
const MISSING: &str = "tests_missing";

/// The cases share one repository, so that the base's verdict and the build cache serve them all.
fn verify_each(files: &[(&str, &str)], command: &str, cases: &[Case]) {
    verify_each_in(World::empty(), files, command, cases);
}

fn verify_each_in(world: World, files: &[(&str, &str)], command: &str, cases: &[Case]) {
    let world = world.without_model();
    for (name, content) in files {
        world.put(name, content);
        if content.starts_with("#!") {
            fs::set_permissions(world.repo.path.join(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
    }
    world.repo.commit_all("Open the shop");
    let mut wrong = Vec::new();
    for (number, (name, edits, expected)) in cases.iter().enumerate() {
        let branch = format!("case-{number}");
        world.repo.git(&["checkout", "--quiet", "-b", &branch, "trunk"]);
        edits.iter().for_each(|edit| apply(&world, *edit));
        world.repo.commit_all(name);
        let run = world.agent(&["verify", &branch, "--base", "trunk", "--test", command, "--json"]);
        let result = run.json();
        let has_reason = result["reasons"].as_array().is_some_and(|reasons| reasons.contains(&(*expected).into()));
        if result["status"] != *expected && !(result["status"] == "needs_review" && has_reason) {
            wrong.push(format!("{name}: expected {expected}, got {result}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

fn apply(world: &World, edit: Edit) {
    let read = |path| fs::read_to_string(world.repo.path.join(path)).unwrap();
    match edit {
        Edit::Replace(path, old, new) => {
            assert!(read(path).contains(old), "{path} lacks {old:?}");
            world.put(path, read(path).replacen(old, new, 1));
        }
        Edit::Append(path, text) => world.put(path, read(path) + text),
        Edit::Write(path, text) => world.put(path, text),
        Edit::Move(from, to) => {
            world.put(to, read(from));
            apply(world, Edit::Delete(from));
        }
        Edit::Delete(path) => fs::remove_file(world.repo.path.join(path)).unwrap(),
    }
}
