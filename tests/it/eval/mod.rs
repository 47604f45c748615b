//! `agent eval`, on a task whose visible test can be passed without solving it.

mod grading;
mod mining;
mod results;
mod sources;
mod swe_bench;

use serde_json::Value;

use crate::kit::{Reply, Run, TEST, World, edit, say};

const BUG: &str = "def double(n):\n    return n + 1\n";
const SOLUTION: &str =
    "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def double(n):\n-    return n + 1\n+    return n * 2\n";

fn test_of(name: &str, n: u32) -> String {
    format!(
        "import unittest\n\nfrom calc import double\n\n\nclass Double(unittest.TestCase):\n    \
         def test_{name}(self):\n        self.assertEqual(double({n}), {})\n",
        n * 2
    )
}

/// Writes the tasks, with task.toml as Notepad saves it, and gives the suite's path.
fn suite(world: &World, ids: &[&str]) -> String {
    for id in ids {
        let put = |name: &str, text: &str| world.put_outside(&format!("suite/{id}/{name}"), text);
        put("task.md", "`double` does not double.");
        put("task.toml", &format!("\u{feff}test = \"{TEST}\"\r\n"));
        put("repo/calc.py", BUG);
        put("repo/test_calc.py", &test_of("two", 2));
        put("hidden/test_unseen.py", &test_of("the_unseen_five", 5));
        put("solution.patch", SOLUTION);
    }
    world.path("suite").display().to_string()
}

/// A whole run that makes `double` return this.
fn answer(expression: &str) -> [Reply; 2] {
    [edit("calc.py", "n + 1", expression), say("Double it")]
}

#[track_caller]
fn eval(world: &World, args: &[&str]) -> Run {
    world.agent(&[&["eval", "--json"], args].concat())
}

/// One field of every task.
fn column(results: &Value, name: &str) -> Value {
    results["tasks"].as_array().unwrap().iter().map(|task| task[name].clone()).collect()
}
