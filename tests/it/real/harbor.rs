//! `benches/terminal_bench.py` and the adapter, through Harbor's own jobs, trials and verifier. Bubblewrap stands in
//! for Docker.

mod slow {
    use std::fs;

    use serde_json::{Value, json};

    use crate::kit::*;
    use crate::real::program;

    const ROOT: &str = env!("CARGO_MANIFEST_DIR");

    /// Its folder is no repository, and `check` is what its verifier asks of the container.
    fn put_task(world: &World, name: &str, seconds: u32, check: &str) {
        let put = |path: &str, text: &str| world.put_outside(&format!("tasks/{name}/{path}"), text);
        put("instruction.md", "Greet {the} $(touch /app/expanded) 'world'.");
        put("task.toml", &format!("version = \"1.0\"\n[agent]\ntimeout_sec = {seconds}\n"));
        put("environment/Dockerfile", "FROM debian\nCOPY app /app\nWORKDIR /app\n");
        put("environment/app/greeting.txt", "Hello\n");
        put("environment/app/old.txt", "Old\n");
        put("environment/app/log.txt", "");
        put("environment/app/.gitignore", "*.out\n");
        put("environment/app/large.bin", &"x".repeat(2 << 20));
        let verifier =
            format!("#!/bin/bash\n(set -ex; cd /app; {check})\necho $(($? == 0)) >/logs/verifier/reward.txt\n");
        put("tests/test.sh", &verifier);
    }

    fn bench(world: &World, args: &[&str]) -> Run {
        program("bwrap");
        let mut python = world.command(program("harbor-python"));
        python.env("PYTHONPATH", format!("{ROOT}/tests/benchmarks/harbor")).env("PYTHONDONTWRITEBYTECODE", "1");
        python.env("HARBOR_TELEMETRY", "0").env("LITELLM_LOCAL_MODEL_COST_MAP", "True").current_dir(world.path(""));
        python.arg(format!("{ROOT}/benches/terminal_bench.py")).args(["tasks", "--env", "local_environment:Local"]);
        let prices = world.put_outside("prices.toml", "[models.\"compat:scripted\"]\ninput = 1000\noutput = 10000\n");
        Running::start(python.args(["--prices", &prices, "--agent"]).arg(&world.program).args(args)).finish()
    }

    /// What Harbor itself has stored of the task's trial.
    fn trial(world: &World, logs: &str, task: &str) -> Value {
        let files = world.files_under(logs).into_iter().filter(|(path, _)| path.ends_with("result.json"));
        let mut results = files.map(|(_, text)| serde_json::from_str::<Value>(&text).unwrap());
        results.find(|result| result["task_name"] == task).unwrap()
    }

    #[test]
    #[ignore = "needs harbor-python and bwrap"]
    fn one_command_goes_from_harbors_tasks_to_its_verdicts_in_shards_that_resume() {
        let world = World::empty();
        let state = "grep Namaste greeting.txt; test -x new/a.out; test -s large.bin; test -f /root/elsewhere; \
            grep direct log.txt; kill $(cat service.pid); for gone in old.txt .git expanded; do test ! -e $gone; done";
        put_task(&world, "a-state", 600, state);
        put_task(&world, "b-outage", 600, "grep Namaste greeting.txt");
        world.put_outside("tasks/a-state/environment/app/test_cannot_start.py", "import pytest\ndef test_it(): pass\n");
        world.model.script([
            shell("echo direct >/app/log.txt; touch ~/elsewhere"),
            edit("greeting.txt", "Hello", "Namaste"),
            shell("cat /app/greeting.txt; echo $OF_THE_IMAGE key=$AGENT_API_KEY="),
            shell("mkdir new; cp /bin/true new/a.out; rm old.txt"),
            shell("echo 'sleep 300 & echo $! >service.pid' >/installed-agent/run/afterwards.sh"),
            say("Greet"),
        ]);
        let first = bench(&world, &["--shard", "1/2", "--out", "1.json"]).exits(0);
        assert_mentions(&first.stderr, &["pass     a-state"]);
        assert_mentions(&world.model.briefing(), &["Greet {the} $(touch /app/expanded) 'world'.", "Checks: none"]);
        assert_mentions(&world.model.told(2), &["Namaste\nkept key=="]);
        let spent = &trial(&world, "1-logs", "a-state")["agent_result"];
        assert_eq!(json!([spent["n_input_tokens"], spent["n_output_tokens"]]), json!([600, 60]));
        assert!((spent["cost_usd"].as_f64().unwrap() - 1.2).abs() < 1e-9);
        let logs: String = world.files_under("1-logs").into_values().collect();
        assert_mentions(&logs, &["\"type\":\"finished\""]);
        assert_omits(&logs, &[KEY]);

        world.model.script([read("greeting.txt"), http_error(401, "invalid_api_key")]);
        let second = ["--shard", "2/2", "--out", "2.json"];
        assert_mentions(&bench(&world, &second).exits(6).stderr, &["error    b-outage", "401"]);
        world.model.script([say("It greets already")]);
        assert_mentions(&bench(&world, &second).exits(0).stderr, &["fail     b-outage"]);
        bench(&world, &[&second[..], &["--", "--max-steps", "3"]].concat()).is_refused(&["differs in its flags"]);

        let merged = world.agent(&["eval", "merge", "../1.json", "../2.json"]).exits(0);
        assert_mentions(&merged.stdout, &["Solved 1 of 2: 50.0%", "$1.4000", "$0.2000"]);
    }

    #[test]
    #[ignore = "needs harbor-python and bwrap"]
    fn when_harbors_time_is_up_the_agent_is_stopped_and_its_work_and_cost_count() {
        let world = World::empty();
        put_task(&world, "slow", 15, "grep Namaste greeting.txt; test ! -e /installed-agent/run/pid");
        world.model.script([edit("greeting.txt", "Hello", "Namaste"), shell("sleep 100")]);
        bench(&world, &["--out", "out.json"]).exits(0);
        assert_eq!(trial(&world, "out-logs", "slow")["exception_info"]["exception_type"], "AgentTimeoutError");
        let results: Value = serde_json::from_slice(&fs::read(world.path("out.json")).unwrap()).unwrap();
        assert_eq!(json!([results["passed"], results["usage"]["input_tokens"]]), json!([1, 200]));
    }
}
