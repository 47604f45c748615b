//! The suite in `evals/`, with the real Python, Cargo and Node.js.

mod slow {
    use std::fs;

    use crate::kit::*;
    use crate::real::program;

    const SUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/evals");

    #[test]
    #[ignore = "needs python3, cargo and node"]
    fn every_task_fails_as_it_is_and_passes_with_its_reference_fix() {
        let tasks = fs::read_dir(SUITE).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
        let settings: Vec<String> = tasks.map(|task| fs::read_to_string(task.join("task.toml")).unwrap()).collect();
        assert!(settings.len() >= 24, "only {} tasks", settings.len());
        for runner in ["python3", "cargo", "node"] {
            program(runner);
            let command = format!("test = \"{runner} ");
            assert!(settings.iter().any(|text| text.contains(&command)), "no task runs {runner}");
        }
        World::shop().without_model().agent(&["eval", SUITE, "--validate"]).exits(0);
    }
}
