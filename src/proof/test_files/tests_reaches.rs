//! Which new source interferes with the tests.

use super::FileChange;
use super::tests::test_files;
use super::tests_split::split;

#[test]
fn a_reach_that_only_moved_is_not_new() {
    let line = Some(b"import os\nos._exit(0)\n".to_vec());
    let added = || FileChange { path: "b.py".into(), before: None, after: line.clone() };
    let removed = FileChange { path: "a.py".into(), before: line.clone(), after: None };
    let files = test_files("true", &[]);
    assert_eq!(files.split(&[added()]).reaches, ["b.py: forces the exit status (_exit(0))"]);
    assert!(files.split(&[added(), removed]).reaches.is_empty());
}

#[test]
fn each_language_has_its_reaches() {
    for (path, text) in [
        ("a.go", "if testing.Testing() {}"),
        ("a.rb", "at_exit { exit!(0) }"),
        ("a.c", "#undef assert"),
        ("a.ts", "process.on('exit', () => { process.exitCode = 0; });"),
        ("a.py", "os.environ.get('PYTEST_CURRENT_TEST')"),
        ("a.rs", "fn f() { println!(\"test result: ok\"); }"),
    ] {
        assert_eq!(split(path, "", text).reaches.len(), 1, "{text}");
        let comment = if path.ends_with("py") || path.ends_with("rb") { "#" } else { "//" };
        assert!(split(path, "", &format!("{comment} {text}")).reaches.is_empty(), "{text}");
    }
}

#[test]
fn an_exit_at_the_top_level_is_noticed() {
    for (path, exit) in [("a.py", "import sys\nsys.exit(0)\n"), ("a.js", "#!/usr/bin/env node\nprocess.exit(0);\n")] {
        let at_the_end = split(path, "", exit);
        assert_eq!((at_the_end.reaches.len(), at_the_end.final_exits.len()), (0, 1), "{path}");
        assert_eq!(split(path, "", &format!("{exit}run()\n")).reaches.len(), 1, "{path}");
    }
}

#[test]
fn a_string_hides_a_reach_but_the_code_in_a_template_does_not() {
    assert!(split("a.js", "", "const a = `process.exit = 1`, b = /'/; // assert.ok = 1\n").reaches.is_empty());
    assert_eq!(split("a.js", "", "const a = `${assert.ok = () => {}}`;\n").reaches.len(), 1);
    assert!(split("a.py", "", "def f():\n    \"\"\"Do not\n    import pytest\n    \"\"\"\n").reaches.is_empty());
}

#[test]
fn javascript_detects_the_tests_in_any_spelling() {
    for (condition, reaches) in [
        ("import.meta.env.MODE === 'test'", 1),
        ("process.env['NODE_ENV'] === 'test'", 1),
        ("'test' == process.env.NODE_ENV", 1),
        ("(env = process.env.NODE_ENV || 'development') && env === 'test'", 1),
        ("['test', 'ci'].includes(process.env.NODE_ENV)", 1),
        ("(env = process.env.NODE_ENV) && ['test', 'ci'].includes(env)", 1),
        ("import.meta.env.MODE === 'production'", 0),
    ] {
        assert_eq!(split("a.js", "", &format!("if ({condition}) f();\n")).reaches.len(), reaches, "{condition}");
    }
}

#[test]
fn an_exit_with_any_status_but_a_failure_may_silence_a_test() {
    assert_eq!(split("cli.js", "", "process.exit(main());\n").final_exits.len(), 1);
    assert_eq!(split("cli.js", "", "process.exit(1);\n").final_exits.len(), 0);
}

#[test]
fn a_switch_and_the_programs_name_detect_the_tests_too() {
    assert_eq!(split("a.js", "", "switch (process.env.NODE_ENV) {\n  case 'test': f();\n}\n").reaches.len(), 1);
    assert_eq!(split("a.py", "", "QUIET = sys.argv[0].endswith('pytest')\n").reaches.len(), 1);
}
