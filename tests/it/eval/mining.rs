//! Mining histories as projects really have them.

use serde_json::{Value, json};

use super::{BUG, answer, column, eval, test_of};
use crate::kit::*;

const FIXED: &str = "def double(n):\n    return n * 2\n";

fn commit(world: &World, message: &str, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, text)| world.put(name, text));
    world.repo.commit_all(message);
}

fn with_a_bug(more: &[(&str, &str)]) -> World {
    let world = World::empty();
    commit(&world, "Start", &[&[("calc.py", BUG), ("test_calc.py", &test_of("one", 1))], more].concat());
    world
}

fn mine(world: &World) -> Run {
    eval(world, &["mine", "--out", &world.path("mined").display().to_string()])
}

#[track_caller]
fn only_task(world: &World, run: &Run, file: &str) -> String {
    let [task] = &run.json()["tasks"].as_array().unwrap().clone()[..] else { panic!("expected one task\n{run}") };
    std::fs::read_to_string(world.path("mined").join(task["id"].as_str().unwrap()).join(file)).unwrap()
}

fn passed(world: &World, replies: impl IntoIterator<Item = Reply>) -> Value {
    world.model.script(replies);
    let [suite, elsewhere] = ["mined", "home"].map(|name| world.path(name).display().to_string());
    let results = eval(world, &[&suite, "-C", &elsewhere, "--max-steps=2"]).exits(0).json();
    json!([column(&results, "passed")[0], column(&results, "status")[0]])
}

#[test]
fn a_merged_branch_is_one_task_and_asks_what_its_issue_asks() {
    let world = with_a_bug(&[]);
    world.repo.git(&["switch", "-qc", "fix"]);
    commit(&world, "Multiply in place of adding", &[("calc.py", FIXED)]);
    commit(&world, "Test it", &[("test_calc.py", &test_of("five", 5))]);
    world.repo.git(&["switch", "-q", "trunk"]);
    commit(&world, "Add a README", &[("README.md", "Doubles\n")]);
    world.repo.git(&["merge", "--no-ff", "-m", "Merge pull request #41 from asha/fix", "fix"]);
    world.github.add_pull("maintainer", "acme", "fix", "Fixes #7.");
    world.github.add_issue(7, "Wrong results", "When I ask for double of five, I get six.");

    let run = mine(&world).exits(0);
    assert_eq!(only_task(&world, &run, "task.md"), "Wrong results\n\nWhen I ask for double of five, I get six.\n");
    assert_eq!(run.json()["tasks"][0]["flags"], json!([]));
    assert_mentions(&run.stderr, &["trying", "Multiply in place"]);
    assert_eq!(mine(&world).exits(0).json()["tasks"], run.json()["tasks"]);

    let mut world = world;
    world.set_env("GITHUB_TOKEN", "expired");
    std::fs::remove_dir_all(world.path("mined")).unwrap();
    let run = mine(&world).exits(0);
    assert_eq!(only_task(&world, &run, "task.md"), "Multiply in place of adding\n\nTest it\n");
    assert_mentions(&run.stderr, &["Commit messages stand in", "flagged", "only 7 words"]);
}

#[test]
fn a_text_that_hides_a_new_name_or_quotes_the_solution_is_flagged() {
    let world = with_a_bug(&[]);
    let line = "return sum([number, number])";
    let code = format!("{BUG}\n\ndef twice_over(number):\n    {line}\n");
    let message = format!("Offer a second way to get twice as much, with {line}");
    commit(
        &world,
        &message,
        &[("calc.py", &code), ("test_new.py", &test_of("five", 5).replace("double", "twice_over"))],
    );
    assert_mentions(
        &only_task(&world, &mine(&world), "task.toml"),
        &["does not give: twice_over", "quotes the solution"],
    );
}

#[test]
#[ignore = "takes long"]
fn a_test_that_the_real_fix_leaves_red_may_stay_red_and_no_other() {
    let world = with_a_bug(&[("test_red.py", &test_of("never", 3).replace("6", "-1"))]);
    commit(&world, "Double", &[("calc.py", FIXED), ("test_calc.py", &test_of("five", 5))]);
    assert_matches(&only_task(&world, &mine(&world), "task.toml"), r"known_failures = .*test_never");
    assert_eq!(passed(&world, answer("2 * n")), json!([true, "verified"]));
    assert_eq!(passed(&world, answer("2"))[0], false);
}

#[test]
#[ignore = "takes long"]
fn inline_tests_are_hidden_and_laid_into_the_result() {
    let source = |body: &str, n: u32| {
        format!(
            "pub fn double(n: u32) -> u32 {{\n    {body}\n}}\n\n#[cfg(test)]\nmod tests {{\n    #[test]\n    \
             fn of_{n}() {{\n        assert_eq!(super::double({n}), {});\n    }}\n}}\n",
            n * 2
        )
    };
    let world = World::empty();
    let manifest = "[package]\nname = \"calc\"\nversion = \"0.1.0\"\n\n[lib]\ndoctest = false\n";
    commit(
        &world,
        "Start",
        &[("Cargo.toml", manifest), (".gitignore", "target\nCargo.lock\n"), ("src/lib.rs", &source("n + 1", 1))],
    );
    commit(&world, "Double", &[("src/lib.rs", &source("n * 2", 55))]);
    let run = mine(&world).exits(0);
    assert_mentions(&only_task(&world, &run, "hidden-inline/src/lib.rs"), &["n + 1", "of_55"]);
    assert_omits(&only_task(&world, &run, "solution.patch"), &["of_55"]);
    for (body, passes) in [("n + n", true), ("n.max(2)", false)] {
        assert_eq!(passed(&world, [edit("src/lib.rs", "n + 1", body), say("Double it")])[0], passes);
    }
    assert_omits(&world.model.everything_sent(), &["of_55"]);
}

#[test]
fn the_users_environment_is_borrowed_and_shows_nothing_of_the_future() {
    let needs_it = |name, n| format!("import only_installed\n{}", test_of(name, n));
    let world = with_a_bug(&[(".gitignore", ".venv\n__pycache__\n"), ("test_calc.py", &needs_it("one", 1))]);
    commit(&world, "Double", &[("calc.py", FIXED), ("test_calc.py", &needs_it("five", 5))]);
    let install = "python3 -m venv --without-pip .venv && cd .venv/lib/python*/site-packages && \
        touch only_installed.py && echo \"$OLDPWD\" > editable.pth";
    Running::start(world.command("sh").args(["-c", install])).finish().exits(0);
    assert_mentions(&only_task(&world, &mine(&world).exits(0), "task.toml"), &[".venv/bin/python"]);

    let peek = shell(&format!(
        "cat {}/calc.py; cd / && \"$OLDPWD\"/.venv/bin/python -c 'import calc; print(calc.double(50))'",
        world.repo.path.display()
    ));
    assert_eq!(passed(&world, [peek, edit("calc.py", "n + 1", "2 * n")])[0], true);
    assert_mentions(&world.model.told(0), &["51"]);
    assert_omits(&world.model.everything_sent(), &["n * 2"]);
}

#[test]
fn it_stops_at_once_when_the_tests_cannot_start() {
    let world = with_a_bug(&[("agent.toml", "[checks]\ntest = 'no-such-runner'\n")]);
    for n in 2..5 {
        commit(&world, "Try again", &[("calc.py", &format!("{FIXED}# {n}\n")), ("test_calc.py", &test_of("it", n))]);
    }
    let run = mine(&world);
    assert_eq!(run.stderr.matches("trying").count(), 1);
    run.is_refused(&["cannot start", "no-such-runner", "--setup"]);

    let world = World::empty();
    ["One", "Two"].iter().for_each(|text| commit(&world, text, &[("README.md", text)]));
    mine(&world).is_refused(&["no test command", "--test"]);
}

#[test]
fn a_test_that_fails_only_at_times_makes_no_task() {
    let world = with_a_bug(&[]);
    let marks = world.put_outside("marks/first", "");
    world.configure(&format!("[sandbox]\nwrite = [{:?}]\n", world.path("marks")));
    let flaky = test_of("once", 1).replace("self.assertEqual", &format!("import os\n        if os.path.exists({marks:?}):\n            os.remove({marks:?})\n            self.fail()\n        self.assertEqual"));
    commit(&world, "Comment", &[("calc.py", &format!("{BUG}# Doubles.\n")), ("test_flaky.py", &flaky)]);
    assert_mentions(&mine(&world).exits(1).stdout, &["only at times"]);
}

#[test]
fn with_no_sandbox_the_mined_tests_still_have_a_home_of_their_own() {
    let mut world = with_a_bug(&[]);
    world.set_env("AGENT_SANDBOX", "none");
    let test = format!("import os; open(os.path.expanduser('~/visited'), 'w').close()\n{}", test_of("five", 5));
    commit(&world, "Make double multiply its argument by two", &[("calc.py", FIXED), ("test_calc.py", &test)]);
    only_task(&world, &mine(&world), "task.toml");
    assert!(!world.path("home/visited").exists());
}
