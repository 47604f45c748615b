//! The programs in `example/`, which use the library.

use crate::kit::*;

#[track_caller]
fn run_example(world: &World, name: &str) -> Run {
    start_example(world, name).finish().exits(0)
}

#[track_caller]
fn start_example(world: &World, name: &str) -> Running {
    let test_binary = std::env::current_exe().unwrap();
    let example = test_binary.ancestors().nth(2).unwrap().join("examples").join(name);
    assert!(
        example.is_file(),
        "{} is not built: run plain `cargo test`, or `cargo build --examples`",
        example.display()
    );
    Running::start(world.command(example).arg(&world.repo.path).current_dir(world.path("home")))
}

#[test]
fn pull_request_does_the_task_and_prints_the_url() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = run_example(&world, "pull_request");

    let pull = world.github.only_pull();
    assert_eq!(pull["head"]["ref"], "fix/diwali-discount");
    assert_eq!(world.github.repo.file_at("fix/diwali-discount", CALCULATOR), fixed_calculator());
    assert_mentions(&run.stdout, &[pull["html_url"].as_str().unwrap()]);
}

#[test]
fn apply_edit_needs_no_model_and_prints_the_branch() {
    let world = World::shop().without_model();
    let run = run_example(&world, "apply_edit");

    let branch = world.repo.branches().into_iter().find(|branch| branch != "trunk").unwrap();
    assert_eq!(world.repo.file_at(&branch, CALCULATOR), fixed_calculator());
    assert_mentions(&run.stdout, &[&branch]);
}

#[test]
fn questions_answers_one_as_it_comes_and_one_afterwards() {
    let world = World::shop();
    world.model.script([ask("Which sale?"), ask("Which rate?"), fix()]);
    let run = start_example(&world, "questions").wait_for("Which sale?").send("Diwali\n").finish().exits(0);
    assert_mentions(&world.model.told(0), &["Diwali"]);
    assert_mentions(&world.model.told(1), &["what the tests expect"]);
    assert_mentions(&run.stdout, &["verified"]);
}
