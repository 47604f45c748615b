//! A build of the agent has no network, so the judge installs what its task needs.

use serde_json::json;

use super::super::toy::*;
use super::change_of_prompt;
use crate::kit::*;
use crate::real::{program, with_registries};

/// The first of `files` has a `0.05` where the test wants `0.25`. `lock` writes the lockfile.
#[track_caller]
fn both_solve(test: &str, lock: &str, files: &[(&'static str, &str)]) {
    let mut world = with_registries(change_of_prompt());
    world.set_env("GOFLAGS", "-modcacherw");
    world.put_outside("suite/rate/task.md", "The rate should be a quarter.");
    world.put_outside("suite/rate/task.toml", format!("test = {test:?}\n"));
    files.iter().for_each(|(name, content)| drop(world.put_outside(&format!("suite/rate/repo/{name}"), content)));
    Running::start(world.command("sh").args(["-c", lock]).current_dir(world.path("suite/rate/repo"))).finish().exits(0);
    let source = files[0].0;
    world.model.go_on_with(move |_, replies| match replies {
        0 => edit(source, "0.05", "0.25"),
        1 => call("run_tests", json!({})),
        _ => say("Raise the rate"),
    });

    let suite = world.path("suite").display().to_string();
    let run = evolve(&world, &["--suite", &suite, "--judge-pairs=1"]).ends("failed");
    assert_eq!(row(&run, "Held-out"), ["1 of 1", "1 of 1"]);
    let last = world.model.requests().pop().unwrap();
    let result = last["messages"].as_array().unwrap().iter().rfind(|message| message["role"] == "tool").unwrap();
    assert_mentions(&result.to_string(), &["1 passed"]);
}

#[test]
#[ignore = "needs the Python registry"]
fn of_python() {
    let manifest = "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n\n\
                    [project]\nname = 'shop'\nversion = '1.0'\ndependencies = ['inflection']\n";
    let test = "import unittest\n\nimport inflection\nimport shop\n\n\nclass Case(unittest.TestCase):\n    \
                def test_rate(self):\n        self.assertEqual(shop.RATE * 4, 1)\n";
    let files = [("src/shop/__init__.py", "RATE = 0.05\n"), ("pyproject.toml", manifest), ("test_shop.py", test)];
    both_solve(TEST, "true", &files);
}

#[test]
#[ignore = "needs node and the npm registry"]
fn of_npm() {
    let test = "require('node:test')('rate', () => require('node:assert')(require('is-number')(1) && require('./rate') * 4 === 1));\n";
    let files = [
        ("rate.js", "module.exports = 0.05;\n"),
        ("package.json", r#"{"name": "shop", "dependencies": {"is-number": "^7.0.0"}}"#),
        (".gitignore", "node_modules/\n"),
        ("rate.test.js", test),
    ];
    both_solve("node --test", "npm install --package-lock-only", &files);
}

#[test]
#[ignore = "needs the Rust registry"]
fn of_cargo() {
    let test =
        "#[test]\nfn rate() {\n    assert_eq!(itoa::Buffer::new().format((shop::RATE * 4.0) as u8), \"1\");\n}\n";
    let files = [
        ("src/lib.rs", "pub const RATE: f64 = 0.05;\n"),
        ("Cargo.toml", "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n\n[dependencies]\nitoa = '1'\n"),
        (".gitignore", "target/\n"),
        ("tests/rate.rs", test),
    ];
    both_solve("cargo test", "cargo generate-lockfile", &files);
}

#[test]
#[ignore = "needs go"]
fn of_go() {
    program("go");
    let test = "package shop\n\nimport (\n\t\"testing\"\n\n\t\"github.com/google/uuid\"\n)\n\n\
                func TestRate(t *testing.T) {\n\tif uuid.NewString() == \"\" || Rate*4 != 1 {\n\t\tt.Fail()\n\t}\n}\n";
    let files = [
        ("shop.go", "package shop\n\nconst Rate = 0.05\n"),
        ("go.mod", "module shop\n\ngo 1.21\n\nrequire github.com/google/uuid v1.6.0\n"),
        ("shop_test.go", test),
    ];
    both_solve("go test ./...", "go mod tidy", &files);
}
