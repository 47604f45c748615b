//! A tool understands an argument or refuses it, and a filtered test run is quick.

use serde_json::json;

use crate::kit::*;

#[test]
fn an_argument_is_understood_or_refused_and_never_ignored() {
    let world = World::shop();
    let edit = json!({"path": CALCULATOR, "old_string": "0.05", "new_string": "0.07", "dry_run": true});
    world.model.script([
        call("read_file", json!({"path": CALCULATOR, "offset": 3, "limit": 2, "encoding": null})),
        call("read_file", json!({"path": CALCULATOR, "offset": 3, "start_line": 4})),
        call("edit_file", edit),
        call("find_symbol", json!({"query": "calculate_discount", "path": "order_service.py"})),
        call("update_plan", json!({"steps": [{"text": "Fix it", "status": "done"}]})),
        fix(),
    ]);
    world.task(&[]).ends("verified");
    assert_matches(&world.model.told(0), r"^\s*3.*DIWALI.*\n\s*4.*WELCOME.*\n$");
    assert_mentions(&world.model.told(1), &["`start_line` and `offset` differ"]);
    assert_mentions(
        &world.model.told(2),
        &["no argument `dry_run`", "edit_file(path, old_string, new_string, replace_all?)"],
    );
    assert_mentions(&world.model.told(3), &["Definitions: none", "order_service.py"]);
    assert_mentions(&world.model.told(4), &["no `status`"]);
}

#[test]
fn a_run_of_one_file_imports_no_other_and_does_not_wait_for_the_base() {
    let world = World::shop_with(&[("test_slow.py", "import time\ntime.sleep(3600)\n")]);
    let run_tests = |filter| call("run_tests", json!({"filter": filter}));
    world.model.script([run_tests("test_suite.py"), run_tests("test_suite.OrderTotalTest.test_diwali_total")]);
    let run = world.task(&["--max-steps", "2"]).ends("failed");
    assert_mentions(&world.model.told(0), &["AssertionError", "1 failed"]);
    assert_mentions(&run.stderr, &["FAILED (failures=1)"]);
    let reflection = std::fs::read_to_string(run.field("reflection")).unwrap();
    assert_matches(&reflection, r"1\. run_tests .* -> \[\d passed, 1 failed\]\n2\. run_tests .* -> \[1 failed\]");
}

#[test]
fn a_path_or_an_id_runs_those_tests_and_no_namesake() {
    let module = test_module(&[("a", "pass"), ("a_more", "pass")]);
    let names = ["tests/__init__.py", "tests/unit/__init__.py", "tests/test_shop.py", "tests/unit/test_shop.py"];
    let world = World::shop_with(&names.map(|name| (name, if name.contains("init") { "" } else { &*module })));
    let cases = [
        ("tests/unit/test_shop.py", "2 passed"),
        ("tests.test_shop.More.test_a", "1 passed"),
        ("unit/test_shop.py::test_a", "1 passed"),
        ("tests/", "4 passed"),
        ("test_gone.py", "Nothing ran: there is no file test_gone.py."),
    ];
    world.model.script(cases.iter().map(|(filter, _)| call("run_tests", json!({"filter": filter}))).chain([fix()]));
    world.task(&[]).ends("verified");
    for (index, (filter, result)) in cases.iter().enumerate() {
        assert_eq!(world.model.told(index).lines().next(), Some(*result), "{filter}");
    }
}
