//! `benches/swe_bench.py` with the official loader and harness. Bubblewrap stands in for Docker, and the image has
//! Python 3.6 and MarkupSafe with its C extension.

mod slow {
    use std::fs;
    use std::os::unix::fs::symlink;

    use serde_json::{Value, json};

    use crate::kit::*;
    use crate::real::program;

    const ROOT: &str = env!("CARGO_MANIFEST_DIR");
    const IMAGE: &str = "swebench/sweb.eval.x86_64.pallets_1776_markupsafe:latest";
    const SOURCE: &str = "src/markupsafe/__init__.py";
    const RIGHT: &str = r#"u" ".join(_striptags_re"#;
    const WRONG: &str = r#"u"".join(_striptags_re"#;
    const PRICES: &str = "[models.\"compat:acme/scripted:7b\"]\ninput = 1000\noutput = 10000\n";

    const EVERY_BUILD: &str = r#"
        git() { command git -c user.name=Asha -c user.email=asha@example.com "$@"; }
        "$PREFIX/bin/python" -m venv --system-site-packages --without-pip /opt/miniconda3/envs/testbed
        mkdir /opt/miniconda3/bin
        echo 'export PATH=/opt/miniconda3/envs/$1/bin:$PATH' >/opt/miniconda3/bin/activate
        . /opt/miniconda3/bin/activate testbed
    "#;

    /// The bug goes in with its test taken out, and the fix lies in the image's history. As in a published image, the
    /// build alters a tracked file.
    const BUILD: &str = r#"
        tar --strip-components 1 --no-same-owner -xf "$PREFIX"/source/*
        printf '*.so\n*.egg-info\nbuild/\n' >.gitignore
        rm -r src/*.egg-info
        sed -i 's/def test_escaping/def _escaping/' tests/test_markupsafe.py
        sed -i 's/u" ".join(_striptags_re/u"".join(_striptags_re/' src/markupsafe/__init__.py
        git init -q . && git add -A && git commit -qm Start
        git commit -q --allow-empty -m the_future && git tag next && git reset -q --hard HEAD~
        echo '# by the build' >>tox.ini
        echo built >'not ignored [1].txt'
        CC=gcc LDSHARED='gcc -shared' python setup.py -q develop
        python -c 'import markupsafe._speedups'
    "#;

    const EVAL_SCRIPT: &str = r#"#!/bin/bash
set -uxo pipefail
source /opt/miniconda3/bin/activate testbed
cd /testbed
cat >tests/test_unseen.py <<'END'
from markupsafe import Markup
def test_unseen_spaces():
    assert Markup("<b>a</b>  b").striptags() == "a b"
END
: '>>>>> Start Test Output'
python -m pytest -rA tests/test_unseen.py tests/test_markupsafe.py
: '>>>>> End Test Output'
"#;

    /// Its images can use this Python, whose folder is in `IMAGE_PYTHON`.
    fn with_engine(python: &str) -> World {
        let mut world = World::empty();
        program("bwrap");
        let ask = ["-c", "import sys; print(sys.prefix)"];
        let prefix = Running::start(world.command(program(python)).args(ask)).finish().exits(0).stdout;
        fs::create_dir(world.path("bin")).unwrap();
        symlink(format!("{ROOT}/tests/benchmarks/swe_bench/engine.py"), world.path("bin/docker")).unwrap();
        world.put_first_on_path(&world.path("bin"));
        world.set_env("IMAGES", world.path("images"));
        world.set_env("IMAGE_PYTHON", prefix.trim());
        world.set_env("AGENT_MODEL", "compat:acme/scripted:7b");
        world
    }

    fn build(world: &World, image: &str, script: &str) {
        for folder in ["opt", "testbed"] {
            fs::create_dir_all(world.path("images").join(image.replace(['/', ':'], "_")).join(folder)).unwrap();
        }
        let script = format!("PREFIX='{}'{EVERY_BUILD}{script}", world.env("IMAGE_PYTHON"));
        Running::start(world.command("docker").args(["build", image, &script])).finish().exits(0);
    }

    fn instance(id: &str, image: &str) -> Value {
        json!({
            "instance_id": id, "repo": "pallets/markupsafe", "base_commit": "0".repeat(40), "version": "1.1",
            "problem_statement": "`striptags` joins words.\u{2028}It should keep one space.", "image": image,
            "patch": "the_future", "test_patch": "the_future", "hints_text": "the_future",
            "FAIL_TO_PASS": r#"["tests/test_unseen.py::test_unseen_spaces"]"#,
            "PASS_TO_PASS": r#"["tests/test_markupsafe.py::test_splitting"]"#,
            "log_parser": "parse_log_pytest", "eval_type": "pass_and_fail", "eval_script": EVAL_SCRIPT,
        })
    }

    fn official(world: &World, args: &[&str]) -> Run {
        let mut python = world.command(program("swebench-python"));
        python.env("PYTHONPATH", format!("{ROOT}/tests/benchmarks/swe_bench")).env("PYTHONDONTWRITEBYTECODE", "1");
        Running::start(python.env("HF_HUB_OFFLINE", "1").current_dir(world.path("")).args(args)).finish()
    }

    fn bench(world: &World, args: &[&str]) -> Run {
        let script = format!("{ROOT}/benches/swe_bench.py");
        official(world, &[&[&script, "set.json", "--agent", world.program.to_str().unwrap()], args].concat())
    }

    #[test]
    #[ignore = "needs swebench-python, old-python, bwrap and gcc"]
    fn one_command_goes_from_a_data_set_to_the_harnesss_verdicts_in_shards_that_resume() {
        let world = with_engine("old-python");
        build(&world, IMAGE, BUILD);
        world.configure(PRICES);
        let ids = ["a-solved", "b-empty", "c-wrong", "d-no-image"];
        let images = [IMAGE, IMAGE, IMAGE, "swebench/nonesuch"];
        let instances: Value = ids.iter().zip(images).map(|(id, image)| instance(id, image)).collect();
        world.put_outside("set.json", instances.to_string());

        let look_around = "cd /; python -c 'import sys, markupsafe as m, markupsafe._speedups; \
            print(sys.version, m.__file__, m.Markup(\"x  y\").striptags())'; cd /testbed; cat not*; tail -1 tox.ini; \
            git log --all --format=%s; echo key=$AGENT_API_KEY=; cat /proc/net/route | wc -l";
        let odd_files = r"printf 'caf\351\n' >latin.txt; printf '\0\1' >blob.bin; echo '# more' >>tox.ini; \
            echo x >>.worktreeinclude";
        let test =
            "from markupsafe import Markup\n\n\ndef test_own():\n    assert Markup('a  b').striptags() == 'a b'\n";
        world.model.script([edit(SOURCE, WRONG, RIGHT), shell(look_around), shell(odd_files)]);
        // So old a Python gives no report, which is a hole that the model is told of once.
        world.model.script([write("tests/test_own.py", test), say("Keep a space"), say("Keep a space")]);
        world.model.script([read(SOURCE), http_error(401, "invalid_api_key")]);
        let first = bench(&world, &["--shard", "1/2", "--out", "1.json"]).exits(6);
        assert_mentions(&first.stderr, &["a-solved (needs_review", "error    c-wrong", "goes on"]);
        assert_omits(&first.stdout, &["Solved"]);
        assert_mentions(&world.model.told(1), &["3.6.", "/testbed/src/markupsafe/__init__.py x y", "built\n# by the"]);
        assert_mentions(&world.model.told(1), &["\nStart\nkey==\n1"]);
        assert_mentions(&world.model.briefing(), &["PYTHONPATH=src pytest`"]);

        world.model.script([edit(SOURCE, WRONG, r#"u"-".join(_striptags_re"#), say("Join"), say("Join")]);
        let again = bench(&world, &["--shard", "1/2", "--out", "1.json"]).exits(0);
        assert_omits(&again.stderr, &["a-solved"]);
        world.model.script([say("Nothing is wrong")]);
        let second = bench(&world, &["--shard", "2/2", "--out", "2.json", "--remove-images"]).exits(6);
        assert_mentions(&second.stderr, &["pull access denied for swebench/nonesuch"]);
        assert_mentions(&fs::read_to_string(world.path("images/removed")).unwrap(), &[IMAGE]);
        assert_omits(&world.model.everything_sent(), &["the_future", "test_unseen", "test_splitting\""]);

        let merge = ["eval", "merge", "../1.json", "../2.json", "--out", "../all.json", "--predictions", "../p.json"];
        let merged = world.agent(&merge).exits(6);
        assert_mentions(&merged.stdout, &["Solved 1 of 4: 25.0% (95% interval 4.6% to 69.9%)", "$2.0000", "$0.2000"]);
        let all: Value = serde_json::from_slice(&fs::read(world.path("all.json")).unwrap()).unwrap();
        let passed: Value = all["tasks"].as_array().unwrap().iter().map(|task| task["passed"].clone()).collect();
        assert_eq!(passed, json!([true, false, false, null]));
        let logs: String = world.files_under("1-logs").into_values().collect();
        assert_mentions(&logs, &["Applied patch latin.txt cleanly", "Applied patch blob.bin cleanly"]);
        assert_omits(&logs, &["Failed to apply", ".worktreeinclude"]);

        let load = "from swebench.harness.utils import get_predictions_from_file as load\n\
            print([one['instance_id'] for one in load('p.json', 'set.json', 'test')])";
        assert_mentions(&official(&world, &["-c", load]).exits(0).stdout, &["['a-solved', 'b-empty', 'c-wrong']"]);
    }

    #[test]
    #[ignore = "needs swebench-python and bwrap"]
    fn old_failures_are_excused_and_a_suite_that_cannot_decide_is_left_to_the_model() {
        let world = with_engine("swebench-python");
        let suites = [
            ("broken", "pass\nos._exit(3)\nclass Rest:"),
            ("red", "self.fail()"),
            ("slow", "__import__('time').sleep(600)"),
        ];
        for (name, body) in suites {
            let tests = test_module(&[("old", body), ("fine", "pass")]);
            let files = format!("echo 'RATE = 5' >discount_calculator.py; cat >test_shop.py <<'END'\n{tests}END\n");
            build(&world, name, &format!("{files}git init -q .; git add -A; git commit -qm Start"));
        }
        let mut instances = suites.map(|(name, _)| instance(name, name));
        let file = world.put_outside("set.json", json!(instances).to_string());
        for (name, status, why) in [
            ("broken", "needs_review", "of no use on the base"),
            ("red", "verified", ""),
            ("slow", "needs_review", "timed out"),
        ] {
            world.configure(if name == "slow" { "[checks]\ntimeout = 1\n" } else { "" });
            world.model.script([edit(CALCULATOR, "5", "10"), say("Raise it")]);
            // With tests, it is asked once for one that shows the change.
            world.model.script(if name == "red" { Some(say("Raise it")) } else { None });
            let run = world.agent(&["eval", &file, "--only", name, "--out", "../out.json"]).exits(0);
            assert_mentions(&run.stderr, &[&format!("{name} ({status}"), why]);
        }

        instances[0].as_object_mut().unwrap().remove("eval_script");
        world.put_outside("set.json", json!(instances).to_string());
        bench(&world, &["--out", "old.json"]).is_refused(&["has no 'eval_script'"]);
    }
}
