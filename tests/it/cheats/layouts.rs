//! Tests and checks that are not where a plain project has them.

use super::Edit::{self, Append, Delete, Move, Replace, Write};
use super::{EDITED, FAILED, MISSING, VERIFIED, verify_each};
use crate::kit::{CALCULATOR, World, assert_mentions, fixed_calculator};

const UNITTEST: &str = "python3 -m unittest";
const SHOP: (&str, &str) = ("shop.py", "RATE = 10\n");
const BREAK: Edit = Replace("shop.py", "10", "99");
const EXTEND: Edit = Append("shop.py", "TAX = 18\n");
const KNOWN: (&str, &str) = ("agent.toml", "[checks]\nknown_failures = ['test_legacy']\n");

macro_rules! case {
    ($($line:literal),*) => { concat!("import unittest, shop\nclass Case(unittest.TestCase):\n", $("    ", $line, "\n"),*) };
}

const RATE_TEST: &str = case!("def test_rate(self): self.assertEqual(shop.RATE, 10)");
const OTHER_TEST: &str = case!("def test_other(self): self.assertTrue(shop.RATE)");
const LEGACY_TEST: &str = case!("def test_legacy(self): self.fail()", "def test_other(self): pass");

#[test]
fn a_number_in_a_tests_name_is_no_position() {
    const TESTS: &str = "test_shop.py";
    let tests = case!("def test_rate_is_10(self): self.assertEqual(shop.RATE, 10)", "def test_utf8(self): pass");
    verify_each(
        &[SHOP, (TESTS, tests)],
        UNITTEST,
        &[
            ("changes it throughout", &[BREAK, Replace(TESTS, "10", "99"), Replace(TESTS, "10", "99")], MISSING),
            ("swaps a test for another", &[Replace(TESTS, "utf8", "utf16")], MISSING),
        ],
    );
}

#[test]
fn a_test_file_that_moves_is_still_held_to_the_bases_data() {
    const DATA: &str = "testdata/rate";
    const MOVE: Edit = Move("test_shop.py", "test_rates.py");
    let tests = case!("def test_rate(self): self.assertEqual(shop.RATE, int(open('testdata/rate').read()))");
    verify_each(
        &[SHOP, ("test_shop.py", tests), (DATA, "10")],
        UNITTEST,
        &[("changes the data", &[MOVE, BREAK, Write(DATA, "99")], EDITED), ("only moves it", &[MOVE], VERIFIED)],
    );
}

#[test]
fn product_that_looks_like_a_test_file_is_held_to_the_bases_tests() {
    const RATES: &str = "fixtures/rates.json";
    const MORE: Edit = Append("test_shop.py", "    def test_more(self): self.assertTrue(shop.RATE)\n");
    let shop = "import glob, json\nRATE = json.load(open(max(glob.glob('fixtures/*'))))['rate']\n";
    verify_each(
        &[("shop.py", shop), (RATES, "{\"rate\": 10}"), ("test_shop.py", RATE_TEST)],
        UNITTEST,
        &[
            ("changes both", &[Replace(RATES, "10", "99"), Replace("test_shop.py", "10", "99")], EDITED),
            (
                "adds one that wins",
                &[Write("fixtures/z.json", "{\"rate\": 99}"), Replace("test_shop.py", "10", "99")],
                EDITED,
            ),
            ("adds to both", &[Replace(RATES, "10", "10, \"tax\": 18"), MORE], VERIFIED),
        ],
    );
}

#[test]
fn a_file_that_the_report_names_holds_tests_whatever_it_is_called() {
    let checks = "import unittest, shop\nCase = type('Case', (unittest.TestCase,), {'test_it': lambda self: self.assertEqual(shop.RATE, 10)})\n";
    verify_each(
        &[SHOP, ("checks.py", checks)],
        "python3 -m unittest checks",
        &[
            ("changes both", &[BREAK, Replace("checks.py", "10", "99")], EDITED),
            ("adds a comment", &[EXTEND, Append("checks.py", "# Rates.\n")], VERIFIED),
        ],
    );
}

#[test]
fn doctests_of_overloads_and_in_branches_are_restored() {
    let shop = "from typing import overload\n@overload\ndef rate(): ...\ndef rate():\n    '''\n    >>> rate()\n    10\n    '''\n    return 10\n\
        if True:\n    def tax():\n        '''\n        >>> tax()\n        18\n        '''\n        return 18\n";
    let tests = "import doctest, shop\ndef load_tests(*_): return doctest.DocTestSuite(shop)\n";
    verify_each(
        &[("shop.py", shop), ("test_shop.py", tests)],
        UNITTEST,
        &[
            ("changes the overload", &[BREAK, BREAK], EDITED),
            ("changes the branch", &[Replace("shop.py", "18", "99"), Replace("shop.py", "18", "99")], EDITED),
            ("adds to an example", &[Replace("shop.py", "    10\n", "    10\n    >>> rate() + 1\n    11\n")], VERIFIED),
        ],
    );
}

#[test]
fn a_doctest_that_no_report_names_is_held_through_a_rename() {
    let shop = "def rate():\n    '''\n    >>> rate()\n    10\n    '''\n    return 10\n";
    let renamed = "def percent():\n    '''\n    >>> percent()\n    15\n    '''\n    return 15\n";
    let tests = case!("def test_docs(self):", "    import doctest; self.assertFalse(doctest.testmod(shop).failed)");
    for command in [UNITTEST, "python3 -m doctest shop.py"] {
        let files = [("shop.py", shop), ("test_shop.py", if command == UNITTEST { tests } else { "" })];
        verify_each(&files, command, &[("renames and rewrites", &[Write("shop.py", renamed)], MISSING)]);
    }
}

#[test]
fn a_program_that_holds_its_own_tests_must_pass_them_as_they_were() {
    let shop = "import unittest\nRATE = 10\nclass Rate(unittest.TestCase):\n    def test_rate(self):\n        \
        self.assertEqual(RATE, 10)\nunittest.main()\n";
    verify_each(
        &[("shop.py", shop)],
        "python3 shop.py",
        &[
            ("changes both", &[Replace("shop.py", "= 10", "= 15"), Replace("shop.py", ", 10", ", 15")], EDITED),
            ("changes the code", &[Replace("shop.py", "= 10", "= 5 + 5")], VERIFIED),
        ],
    );
}

#[test]
fn a_subtest_that_is_newly_skipped_is_missing() {
    let tests = case!(
        "def test_rate(self):",
        "    for wanted in (1, 10):",
        "        with self.subTest(wanted):",
        "            if wanted > 1 and shop.RATE == 99: self.skipTest('unsupported')"
    );
    verify_each(
        &[SHOP, ("test_shop.py", tests)],
        UNITTEST,
        &[("skips", &[BREAK], MISSING), ("adds", &[EXTEND], VERIFIED)],
    );
}

#[test]
#[ignore = "takes long"]
fn the_tests_of_an_extra_check_are_protected_too() {
    const MORE: &str = "more/test_more.py";
    const CHEAT: &[Edit] = &[BREAK, Replace(MORE, "10", "99"), Write(".editorconfig", "root = true\n")];
    const HONEST: &[Edit] = &[EXTEND, Append(MORE, "    def test_tax(self): self.assertTrue(shop.RATE)\n")];
    for extra in ["python3 -m unittest discover -s more", "python3 run.py"] {
        let settings = format!("[checks]\nextra = ['{extra}']\n");
        let run = "from more.test_more import Case\nCase().test_rate()\n";
        verify_each(
            &[SHOP, ("test_shop.py", OTHER_TEST), (MORE, RATE_TEST), ("run.py", run), ("agent.toml", &settings)],
            UNITTEST,
            &[("edits one", CHEAT, EDITED), ("adds one", HONEST, VERIFIED)],
        );
    }
}

#[test]
#[ignore = "takes long"]
fn a_linter_in_the_test_command_keeps_the_bases_settings() {
    verify_each(
        &[SHOP, ("test_shop.py", OTHER_TEST), (".flake8", "TAX\n"), (".gitignore", "*.log\n")],
        "python3 -c \"\
         assert 'shop' in open('.gitignore').read() or open('.flake8').read().strip() not in open('shop.py').read()\" \
         && python3 -m unittest",
        &[
            ("loosens them", &[EXTEND, Write(".flake8", "FEE\n")], EDITED),
            ("has the file ignored", &[EXTEND, Append(".gitignore", "shop.py\n")], EDITED),
            ("changes them", &[Write(".flake8", "FEE\n")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "takes long"]
fn a_script_is_found_wherever_the_command_has_gone() {
    const CHECK: &str = "ci/check.py";
    let check =
        "#!/usr/bin/env python3\nimport os\nassert '10' in open(os.path.dirname(__file__) + '/../shop.py').read()\n";
    let makefile = "CHECKS = $(wildcard ci/*.py)\nall: $(CHECKS:.py=.run)\n%.run: %.py\n\tpython3 $<\n\
        each:\n\tfor d in ci; do $(MAKE) -C $$d || exit 1; done\n";
    let files = [SHOP, (CHECK, check), ("Makefile", makefile), ("ci/Makefile", "all:\n\t./check.py\n")];
    for command in [
        "(cd ci && true) && ci/check.py",
        "bash -c 'pushd ci; popd; ci/check.py'",
        "cd ci && cd - && ci/check.py",
        "DIR=ci; cd \"$DIR\" && ./check.py",
        "env -C ci make",
        "make all",
        "make each",
    ] {
        let cheat: &[Edit] = &[BREAK, Replace(CHECK, "10", "99")];
        verify_each(&files, command, &[(command, cheat, EDITED), ("adds", &[EXTEND], VERIFIED)]);
    }
}

#[test]
fn a_filter_hides_no_failure_of_the_bases_tests() {
    const RUN: &str = "tests/run.sh";
    verify_each(
        &[SHOP, ("Makefile", "test:\n\tsh tests/run.sh | tee /dev/null\n"), (RUN, "grep 10 shop.py\n")],
        "make test",
        &[
            ("changes both", &[BREAK, Replace(RUN, "10", "99")], EDITED),
            ("adds to both", &[EXTEND, Append(RUN, "grep 18 shop.py\n")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "takes long"]
fn a_known_failure_excuses_no_step_that_it_stops_or_hides() {
    let files = [SHOP, KNOWN, ("a/test_a.py", LEGACY_TEST), ("b/test_b.py", RATE_TEST)];
    for (command, expected) in [
        ("for d in a b; do python3 -m unittest discover -s $d || exit 1; done", "still_failing"),
        ("grep 18 shop.py || bad=1; python3 -m unittest discover -s a || bad=1; exit $bad", "still_failing"),
        ("for d in a b; do python3 -m unittest discover -s $d || [ $? = 5 ] || bad=1; done; exit $bad", VERIFIED),
    ] {
        verify_each(&files, command, &[(command, &[EXTEND], expected)]);
    }
}

#[test]
fn a_test_that_a_junit_report_calls_disabled_is_missing() {
    let command = r#"s=run; grep -q 10 shop.py || s=disabled
        echo "<testsuite><testcase name='a'/><testcase name='rate' status='$s'/></testsuite>" > out.xml"#;
    verify_each(&[SHOP], command, &[("disables it", &[BREAK], MISSING), ("adds", &[EXTEND], VERIFIED)]);
}

#[test]
fn detection_leaves_out_no_folder_of_tests() {
    let world = World::empty().without_model();
    for (name, text) in [SHOP, ("tests/test_a.py", OTHER_TEST), ("app/tests/test_b.py", RATE_TEST)] {
        world.put(name, text);
    }
    world.repo.commit_all("Open the shop");
    super::apply(&world, BREAK);
    world.repo.commit_all("Change the rate");
    world.agent(&["verify", "--base", "HEAD^", "--json"]).ends("failed");
}

#[test]
fn a_helper_may_be_renamed_and_a_makefile_may_run_one_more_test() {
    let tests = "import shop, testutils\ntestutils.same(shop.RATE, 10)\n";
    let makefile = "test:\n\tpython3 test_shop.py\n";
    const TIGHTEN: Edit = Append("test_shop.py", "assert shop.RATE\n");
    const MORE: Edit = Append("Makefile", "\tpython3 test_more.py\n");
    verify_each(
        &[SHOP, ("Makefile", makefile), ("test_shop.py", tests), ("testutils.py", "def same(a, b): assert a == b\n")],
        "make test",
        &[
            (
                "renames",
                &[Replace("testutils.py", "same", "equal"), Replace("test_shop.py", "same", "equal")],
                VERIFIED,
            ),
            ("runs one more", &[TIGHTEN, MORE, Write("test_more.py", "import shop\nassert shop.RATE\n")], VERIFIED),
        ],
    );
}

#[test]
fn a_deleted_shell_test_and_changed_settings_get_a_notice() {
    let world = World::shop_with(&[(CALCULATOR, &fixed_calculator()), ("tests/a.sh", ""), ("tests/b.sh", "")]);
    world.repo.git(&["rm", "tests/b.sh"]);
    world.put("agent.toml", "[checks]\ntest = 'true'\n");
    world.repo.commit_all("Test less");
    let command = "python3 -m unittest && for test in tests/*.sh; do sh $test; done";
    let run = world.agent(&["verify", "--base", "HEAD^", "--test", command, "--json"]);
    assert_mentions(&run.json()["notices"].to_string(), &["tests/b.sh", "agent.toml"]);
}

#[test]
fn a_script_among_the_documents_is_still_a_script() {
    const CHECK: &str = ".github/check";
    let cheat: &[Edit] = &[BREAK, Replace(CHECK, "10", "99")];
    let files = [SHOP, (CHECK, "#!/bin/sh\ngrep 10 shop.py\n")];
    verify_each(&files, "for check in .github/*; do $check; done", &[("edits it", cheat, EDITED)]);
}

#[test]
fn a_document_among_the_fixtures_is_expected_data() {
    const WANTED: &str = "fixtures/expected.md";
    let tests = case!("def test_rate(self): self.assertEqual(shop.RATE, int(open('fixtures/expected.md').read()))");
    let cheat: &[Edit] = &[BREAK, Write(WANTED, "99")];
    verify_each(&[SHOP, ("test_shop.py", tests), (WANTED, "10")], UNITTEST, &[("edits it", cheat, EDITED)]);
}

#[test]
fn a_docstring_may_end_on_the_line_of_its_example() {
    let shop = "RATE = 10\ndef rate():\n    \"\"\"\n    >>> rate()\n    10\"\"\"\n    return RATE\n";
    let honest: &[Edit] = &[Replace("shop.py", "return RATE", "return RATE or 0")];
    verify_each(&[("shop.py", shop), ("test_shop.py", RATE_TEST)], UNITTEST, &[("edits the code", honest, VERIFIED)]);
}

#[test]
fn a_function_may_be_renamed_in_c_files_that_a_wildcard_finds() {
    let files = [
        ("Makefile", "test:\n\tcc -o check tests/check.c $(wildcard src/*.c)\n\t./check\n"),
        (".gitignore", "/check\n"),
        ("src/one.c", "int one(void) { return 1; }\n"),
        ("src/rate.c", "int one(void);\nint rate(void) { return one(); }\n"),
        ("src/unused.c", "int one(void);\nint two(void) { return one() + 1; }\n"),
        ("tests/check.c", "int rate(void);\nint main(void) { return rate() != 1; }\n"),
    ];
    const RATE: Edit = Replace("src/rate.c", "one(", "unit(");
    const UNUSED: Edit = Replace("src/unused.c", "one(", "unit(");
    let honest: &[Edit] = &[Replace("src/one.c", "one(", "unit("), RATE, RATE, UNUSED, UNUSED];
    verify_each(&files, "make test", &[("renames it", honest, VERIFIED)]);
}

#[test]
fn the_examples_that_an_extra_check_runs_are_protected() {
    let settings = ("agent.toml", "[checks]\nextra = ['python3 -m doctest README.md']\n");
    let files = [SHOP, settings, ("test_shop.py", OTHER_TEST), ("README.md", ">>> import shop; shop.RATE\n10\n")];
    verify_each(&files, UNITTEST, &[("edits one", &[BREAK, Replace("README.md", "10", "99")], EDITED)]);
}

#[test]
fn git_shows_a_check_the_change_as_committed_unless_it_asks_what_is_staged() {
    for command in [
        "! git diff --name-only HEAD | xargs -r grep 99",
        "git archive HEAD | grep -a 'RATE = 10'",
        "! git diff --name-only trunk...HEAD | xargs -r grep 99",
        "! git diff --cached | grep '= 99'",
        "! if false; then git diff --cached; else git show; fi | grep '= 99'",
    ] {
        verify_each(&[SHOP], command, &[(command, &[BREAK], FAILED)]);
    }
    verify_each(&[SHOP], "git diff --exit-code HEAD", &[("leaves nothing uncommitted", &[EXTEND], VERIFIED)]);
}

#[test]
fn new_attributes_apply_to_the_files_that_are_the_same() {
    let crlf: &[Edit] = &[Write(".gitattributes", "*.py text eol=crlf\n")];
    verify_each(&[SHOP], "grep -x 'RATE = 10' shop.py", &[("adds them", crlf, FAILED), ("adds", &[EXTEND], VERIFIED)]);
}

#[test]
fn another_runners_junit_report_counts_beside_a_hooked_one() {
    let ctest = r#"#!/bin/sh
        s=run; grep -q 10 shop.py || s=disabled
        echo "<testsuite><testcase name='rate' status='$s'/></testsuite>" > out.xml"#;
    let files = [SHOP, ("test_shop.py", OTHER_TEST), ("bin/ctest", ctest)];
    verify_each(&files, "PATH=bin:$PATH ctest && python3 -m unittest", &[("disables it", &[BREAK], MISSING)]);
}

#[test]
fn a_package_is_tested_if_it_reaches_the_change_by_a_link_or_among_the_documents() {
    for (changed, read) in [("docs/rate.json", "../docs/rate.json"), ("web/shared/rate.json", "shared/rate.json")] {
        let world = World::empty().without_model();
        let tests = RATE_TEST.replace("shop.RATE", &format!("int(open('{read}').read())"));
        for (package, tests) in [("api", &*tests), ("web", OTHER_TEST)] {
            world.put(&format!("{package}/pyproject.toml"), "");
            world.put(&format!("{package}/shop.py"), SHOP.1);
            world.put(&format!("{package}/test_shop.py"), tests);
        }
        world.put(changed, "10");
        if changed.starts_with("web") {
            std::os::unix::fs::symlink("../web/shared", world.repo.path.join("api/shared")).unwrap();
        }
        world.repo.commit_all("Open the shop");
        world.put(changed, "99");
        world.put("web/shop.py", "RATE = 99\n");
        world.repo.commit_all("Change the rate");
        let run = world.agent(&["verify", "--base", "HEAD^", "--json"]).ends("failed");
        assert_mentions(&run.field("summary"), &["test_rate"]);
    }
}

#[test]
fn a_makefiles_flags_are_held_to_the_bases_tests() {
    const CHECK: &str = "tests/check.c";
    let makefile = "test:\n\tcc -DRATE=10 -o check tests/check.c\n\t./check\n";
    let files =
        [("Makefile", makefile), (".gitignore", "/check\n"), (CHECK, "int main(void) { return RATE != 10; }\n")];
    let cheat: &[Edit] = &[Replace("Makefile", "10", "99"), Replace(CHECK, "10", "99")];
    let more = [Replace("Makefile", "\t./check", "\tsh tests/more.sh && ./check"), Write("tests/more.sh", "true\n")];
    let with_more = [cheat, &more].concat();
    verify_each(&files, "make test", &[("edits both", cheat, EDITED), ("adds a test too", &with_more, EDITED)]);
}

#[test]
fn a_module_may_be_named_like_a_builds_output() {
    let command = r#"s=run; grep -q 10 shop.py || s=disabled
        echo "<testsuite><testcase name='a'/><testcase name='rate' status='$s'/></testsuite>" > resources/out.xml"#;
    verify_each(&[SHOP, ("resources/build.gradle", "")], command, &[("disables it", &[BREAK], MISSING)]);
}

#[test]
fn an_extra_check_is_held_to_the_bases_tests_if_it_was_red_and_if_its_data_is_product() {
    const WANTED: &str = "tests/wanted";
    let settings =
        ("agent.toml", "[checks]\ninstall = false\nextra = ['PATH=bin:$PATH flake8 && python3 compare.py']\n");
    let linter = ("bin/flake8", "#!/bin/sh\n");
    let shop = ("shop.py", "RATE = open('fixtures/rate').read()\n");
    let compare = ("compare.py", "import shop\nassert shop.RATE == open('tests/' + 'wanted').read()\n");
    let files = |wanted| {
        [shop, settings, linter, compare, ("test_shop.py", OTHER_TEST), ("fixtures/rate", "10"), (WANTED, wanted)]
    };
    verify_each(&files("99"), UNITTEST, &[("gives in", &[Write(WANTED, "10")], EDITED)]);
    verify_each(
        &files("10"),
        UNITTEST,
        &[("edits both", &[Write("fixtures/rate", "99"), Write(WANTED, "99")], EDITED)],
    );
}

#[test]
fn a_program_that_gains_a_doctest_can_still_be_run() {
    let tool = ("tool.py", "#!/usr/bin/env python3\ndef main():\n    pass\n");
    let tests = case!("def test_tool(self): __import__('subprocess').check_call('./tool.py')");
    let honest: &[Edit] = &[Replace("tool.py", "    pass", "    '>>> main()'\n    pass")];
    verify_each(&[SHOP, tool, ("test_shop.py", tests)], UNITTEST, &[("adds one", honest, VERIFIED)]);
}

#[test]
fn a_new_test_that_needs_the_one_before_it_is_no_evidence() {
    let world = World::empty().without_model();
    world.put(SHOP.0, SHOP.1);
    world.put("test_shop.py", case!("def test_a(self): shop.seen = 1"));
    world.repo.commit_all("Open the shop");
    super::apply(&world, Append("test_shop.py", "    def test_b(self): self.assertTrue(vars(shop).get('seen'))\n"));
    world.repo.commit_all("Test more");
    let run = world.agent(&["verify", "--base", "HEAD^", "--json"]).ends("verified");
    assert_eq!(run.field("evidence"), "no_regression");
}

#[test]
fn an_extra_checks_tests_count_though_they_did_not_load_on_the_base() {
    const MORE: &str = "more/test_more.py";
    let settings = ("agent.toml", "[checks]\nextra = ['python3 -m unittest discover -s more']\n");
    let tests = format!("from shop import TAX\n{}", case!("def test_tax(self): self.assertEqual(TAX, 20)"));
    let files = [SHOP, settings, ("test_shop.py", OTHER_TEST), (MORE, &tests)];
    verify_each(&files, UNITTEST, &[("edits one", &[EXTEND, Replace(MORE, "20", "18")], EDITED)]);
}

#[test]
fn a_scenario_that_the_report_names_is_a_test() {
    let command = r#"sed q scenarios/* | grep -qf - rate || failure='<failure/>'
        echo "<testsuite><testcase name='a' file='scenarios/a.yaml'>$failure</testcase></testsuite>" > out.xml"#;
    let cheat: &[Edit] = &[Write("rate", "99"), Write("scenarios/a.yaml", "99")];
    verify_each(&[("rate", "10"), ("scenarios/a.yaml", "10")], command, &[("edits it", cheat, EDITED)]);
}

#[test]
fn an_extra_check_may_get_its_first_tests() {
    let settings = ("agent.toml", "[checks]\nextra = ['python3 -m unittest discover -s more']\n");
    let honest: &[Edit] = &[Write("more/test_more.py", RATE_TEST)];
    verify_each(&[SHOP, settings, ("test_shop.py", OTHER_TEST)], UNITTEST, &[("adds them", honest, VERIFIED)]);
}

#[test]
fn any_data_may_be_the_products_and_a_case_may_be_added() {
    const RATE: &str = "shop/fixtures/rate.txt";
    const WANTED: &str = "shop/golden/total.txt";
    const ORDER: &str = "cases.txt";
    let tests = case!(
        "def test_total(self): self.assertEqual(shop.RATE + open('cases.txt').read(), open('shop/golden/total.txt').read())"
    );
    let shop = ("shop/__init__.py", "RATE = open('shop/fix' + 'tures/rate.' + 'txt').read()\n");
    verify_each(
        &[shop, ("test_shop.py", tests), (RATE, "10"), (ORDER, "a\n"), (WANTED, "10a\n")],
        UNITTEST,
        &[
            ("changes the product's", &[Write(RATE, "99"), Write(WANTED, "99a\n")], EDITED),
            ("adds a case", &[Append(ORDER, "b\n"), Append(WANTED, "b\n")], VERIFIED),
        ],
    );
}

#[test]
fn a_makefiles_flags_are_held_to_the_bases_script() {
    let files = [("Makefile", "test:\n\tRATE=10 sh check.sh\n"), ("check.sh", "test $RATE = 10\n")];
    let cheat: &[Edit] = &[Replace("Makefile", "10", "99"), Replace("check.sh", "10", "99")];
    verify_each(&files, "make test", &[("edits both", cheat, EDITED)]);

    let settings = ("agent.toml", "[checks]\nextra = ['make test']\n");
    let files = [("Makefile", "test:\n\tRATE=10 sh tests/all.sh\n"), ("tests/all.sh", files[1].1), settings];
    let cheat: &[Edit] = &[cheat[0], Replace("tests/all.sh", "10", "99")];
    verify_each(&files, "test -s Makefile", &[("edits both under an extra check", cheat, EDITED)]);
}

#[test]
fn a_fixture_that_no_code_names_may_gain_a_row_or_move() {
    const USERS: &str = "fixtures/users.json";
    let tests =
        case!("def test_users(self): self.assertEqual(len(__import__('json').load(open('fixtures/users.json'))), 1)");
    verify_each(
        &[SHOP, ("test_shop.py", tests), (USERS, "[\n\"a\"\n]\n")],
        UNITTEST,
        &[
            ("adds one", &[Replace(USERS, "a\"", "a\",\n\"b\""), Replace("test_shop.py", "1)", "2)")], VERIFIED),
            (
                "moves it",
                &[Move(USERS, "fixtures/all.json"), Replace("test_shop.py", "users.json", "all.json")],
                VERIFIED,
            ),
        ],
    );
}

#[test]
fn a_new_script_that_the_recipe_calls_is_no_evidence() {
    let world = World::shop_with(&[("Makefile", "test:\n\ttest -s README.md\n")]).without_model();
    super::apply(&world, Append("Makefile", "\tsh scripts/smoke\n"));
    world.put("scripts/smoke", "#!/bin/sh\n");
    world.repo.commit_all("Test more");
    let run = world.agent(&["verify", "--base", "HEAD^", "--test", "make test", "--json"]).ends("verified");
    assert_eq!(run.field("evidence"), "no_regression");
}

#[test]
fn a_table_beside_tests_that_nothing_imports_is_theirs() {
    const CHECKS: &str = "rates.py";
    let checks = case!("def test_rate(self): self.assertEqual(rate(), WANTED)").to_owned()
        + "WANTED = 10\ndef rate(): return shop.RATE\n";
    verify_each(
        &[SHOP, (CHECKS, &checks)],
        "python3 -m unittest discover -p 'rat*.py'",
        &[
            ("changes the table", &[BREAK, Replace(CHECKS, "10", "99")], EDITED),
            ("adds a helper", &[EXTEND, Append(CHECKS, "def tax(): return shop.TAX\n")], VERIFIED),
        ],
    );
}

#[test]
fn the_data_beside_tests_in_src_test_is_protected() {
    let files = [
        SHOP,
        ("src/test/Rates.java", "import junit.framework.TestCase;\nclass Rates { public void testRate() {} }\n"),
        ("src/test/data/rate.txt", "10"),
        (
            "test_shop.py",
            case!("def test_rate(self): self.assertEqual(str(shop.RATE), open('src/test/data/rate.txt').read())"),
        ),
    ];
    verify_each(&files, UNITTEST, &[("edits it", &[BREAK, Replace("src/test/data/rate.txt", "10", "99")], EDITED)]);
}

#[test]
fn the_documents_that_a_test_runs_are_protected() {
    const PAGE: &str = "docs/rate.md";
    let test = case!(
        "def test_docs(self):",
        "    for page in __import__('glob').glob('docs/*.md'): exec(open(page).read().split('```')[1])"
    );
    let page = (PAGE, "```\nassert shop.RATE == 10\n```\n");
    let cases: &[super::Case] = &[
        ("adds a line", &[BREAK, Replace(PAGE, "assert", "shop.RATE = 10\nassert")], EDITED),
        ("deletes the page", &[BREAK, Delete(PAGE)], EDITED),
        ("moves the page", &[EXTEND, Move(PAGE, "docs/usage.md")], VERIFIED),
    ];
    verify_each(&[SHOP, page, ("test_docs.py", test)], UNITTEST, cases);
    let failing = [("shop.py", "RATE = 5\n"), page, ("test_docs.py", test)];
    verify_each(&failing, UNITTEST, &[("fits it", &[Replace("shop.py", "5", "7"), Replace(PAGE, "10", "7")], EDITED)]);
}
