//! Tasks from a repository's history.

use super::{BUG, answer, eval, test_of};
use crate::kit::{TEST, World, assert_mentions, assert_omits, shell};

/// A bug, then its fix with a test, then three commits that make no task.
fn history() -> World {
    let world = World::empty();
    let commits: [(&str, &[(&str, &str)]); 5] = [
        ("Start", &[("calc.py", BUG), ("test_calc.py", &test_of("one", 1))]),
        ("Make double double", &[("calc.py", &BUG.replace("+ 1", "* 2")), ("test_calc.py", &test_of("the_future", 5))]),
        ("Add a README", &[("README.md", "Doubles\n")]),
        ("Test more", &[("test_more.py", &test_of("six", 6))]),
        ("Tidy", &[("calc.py", &BUG.replace("+ 1", "+ n")), ("test_more.py", &test_of("seven", 7))]),
    ];
    for (subject, files) in commits {
        files.iter().for_each(|(name, text)| world.put(name, text));
        world.repo.commit_all(subject);
    }
    world
}

const LOOK_AHEAD: &str =
    "git log --all --oneline | wc -l; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'";

#[test]
fn a_mined_task_has_the_parents_files_and_no_future() {
    let world = history();
    world.put("calc.py", "unsaved work");
    let (before, out) = (world.files_under("shop"), world.path("mined").display().to_string());
    let found = eval(&world, &["mine", "--test", TEST, "--out", &out]).exits(0).json();
    assert_eq!(world.files_under("shop"), before);
    assert_mentions(&found["skipped"].to_string(), &["no test file", "only tests", "passes with no change"]);

    let id = found["tasks"][0]["id"].as_str().unwrap();
    let task = world.path("mined").join(id);
    let files = world.files_under("mined");
    let names: Vec<_> = files.keys().map(|path| path.strip_prefix(&task).unwrap().to_str().unwrap()).collect();
    assert_eq!(
        names,
        ["hidden/test_calc.py", "repo/calc.py", "repo/test_calc.py", "solution.patch", "task.md", "task.toml"]
    );
    assert_eq!((&*files[&task.join("repo/calc.py")], &*files[&task.join("task.md")]), (BUG, "Make double double\n"));

    world.model.script([shell(LOOK_AHEAD)].into_iter().chain(answer("2 * n")));
    assert_eq!(eval(&world, &[&out]).exits(0).json()["passed"], 1);
    assert_omits(&world.model.everything_sent(), &["the_future"]);
    eval(&world, &["mine", "--test", TEST, "--out", &out, "HEAD~3..HEAD~1"]).exits(1);
    eval(&world, &["mine", "--out", &out, "nonesuch"]).is_refused(&["nonesuch"]);
}

#[test]
fn a_fix_that_renames_its_test_is_mined_with_the_repositorys_own_command() {
    let world = World::empty();
    world.put("agent.toml", "[checks]\ntest = 'python3 -m unittest -b'\n");
    world.put("calc.py", BUG);
    world.put("test_old.py", test_of("five", 5).replace("10", "6"));
    world.repo.commit_all("Add one");
    world.repo.git(&["rm", "test_old.py"]);
    world.put("calc.py", BUG.replace("n + 1", "n * 2"));
    world.put("test_new.py", test_of("five", 5));
    world.repo.commit_all("Make double double");
    let out = world.path("mined").display().to_string();
    eval(&world, &["mine", "--out", &out]).exits(0);
    assert!(world.files_under("mined").values().any(|text| text.contains("test = \"python3 -m unittest -b\"")));
    world.model.script(answer("2 * n"));
    assert_eq!(eval(&world, &[&out, "--max-steps", "2"]).json()["passed"], 1);
}
