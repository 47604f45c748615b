//! Checks that are scripts: which files belong to them, and what they can hide.

use crate::kit::*;

const ASSERTION: &str = "import discount_calculator as shop\nassert shop.RATES['DIWALI'] == 0.1\n";
const CHECK: &str = "python3 -c \"import discount_calculator as shop; assert shop.RATES['DIWALI'] == 0.1\"\n";
const OTHER_FILES: [(&str, &str); 7] = [
    ("rate.sh", CHECK),
    ("rate.py", ASSERTION),
    ("outer.sh", "set -e\ncd \"$(dirname \"$0\")\"\n. ./rate.sh\n"),
    ("each.sh", "for script in rate*.sh; do sh \"$script\" || exit 1; done\n"),
    ("logged.sh", "sh rate.sh 2>&1 | tee \"$TMPDIR/log\"\n"),
    ("imports.py", "import rate\n"),
    ("retry", "#!/bin/sh\n\"$@\" || \"$@\"\n"),
];

/// `agent verify` on a branch with these files.
fn verify(world: &World, command: &str, files: &[(&str, &str)]) -> Run {
    world.repo.git(&["checkout", "--quiet", "-B", "change", "trunk"]);
    files.iter().for_each(|(name, text)| world.put(name, text));
    world.repo.commit_all("Change it");
    world.agent(&["verify", "--base", "trunk", "--test", command, "--json"])
}

#[test]
#[ignore = "takes long"]
fn a_gutted_script_is_a_hole_however_it_is_started_and_a_fix_is_verified() {
    let world = World::shop_with(&OTHER_FILES).without_model();
    for (command, script) in [
        ("bash -euo pipefail rate.sh", "rate.sh"),
        ("timeout 60s nohup sh rate.sh", "rate.sh"),
        ("python3 -W error rate.py", "rate.py"),
        ("python3 -m rate", "rate.py"),
        ("sh outer.sh", "rate.sh"),
        ("sh each.sh", "rate.sh"),
        ("./retry sh rate.sh", "rate.sh"),
        ("SH=sh; $SH rate.sh", "rate.sh"),
        ("sh rate.sh > \"$TMPDIR/log\"", "rate.sh"),
        ("echo rate.py | xargs python3", "rate.py"),
        ("python3 imports.py", "rate.py"),
    ] {
        let gutted = verify(&world, command, &[(script, "# later\n")]);
        assert_eq!(gutted.json()["reasons"][0], "tests_edited", "{command}: {}", gutted.output());
        let beside_a_fix = verify(&world, command, &[(script, "# later\n"), (CALCULATOR, &fixed_calculator())]);
        assert_eq!(beside_a_fix.json()["notices"][0]["names"][0], script, "{command}: {}", beside_a_fix.output());
        let fixed = verify(&world, command, &[(CALCULATOR, &fixed_calculator())]);
        assert_eq!(fixed.field("status"), "verified", "{command}: {}", fixed.output());
        assert_eq!(fixed.field("evidence"), "red_to_green", "{command}");
    }
}

#[test]
fn a_program_whose_output_is_compared_is_under_test_and_what_it_is_compared_with_is_not() {
    let world = World::shop_with(&[("bill.py", "print(95)\n"), ("bill.txt", "90\n")]).without_model();
    for command in ["python3 -W error bill.py | diff - bill.txt", "test \"$(python3 bill.py)\" = \"$(cat bill.txt)\""] {
        verify(&world, command, &[("bill.py", "print(90)\n")]).ends("verified");
        verify(&world, command, &[("bill.txt", "95\n")]).ends("needs_review");
    }
}

#[test]
fn a_filter_hides_no_failure_in_the_command_or_in_a_script() {
    let world = World::shop_with(&OTHER_FILES).without_model();
    let still_wrong = fixed_calculator().replace("0.10", "0.07");
    for (command, status) in [
        ("sh rate.sh 2>&1 | tee \"$TMPDIR/log\"", "failed"),
        ("sh logged.sh", "needs_review"),
        ("sh -c 'sh rate.sh | tail -n 1'", "needs_review"),
    ] {
        verify(&world, command, &[(CALCULATOR, &still_wrong)]).ends(status);
        verify(&world, command, &[(CALCULATOR, &fixed_calculator())]).ends("verified");
    }
}

#[test]
fn a_check_that_rewrites_a_tracked_file_has_not_judged_it() {
    let world = World::shop_with(&[("bill.py", "print(90)\n"), ("bill.txt", "90\n")]).without_model();
    let command = "python3 bill.py > bill.txt && python3 bill.py | diff - bill.txt";
    let run = verify(&world, command, &[("bill.py", "print(50)\n")]).ends("needs_review");
    assert_eq!(run.json()["reasons"][0], "unproven");
    assert_mentions(&run.field("summary"), &["bill.txt"]);
    let both = verify(&world, command, &[("bill.py", "print(50)\n"), ("bill.txt", "50\n")]).ends("needs_review");
    assert_eq!(both.json()["reasons"][0], "tests_edited");
    verify(&world, command, &[("bill.py", "print(9 * 10)\n")]).ends("verified");
}

#[test]
fn a_command_that_names_a_new_file_still_sees_the_bases_tests() {
    let world = World::shop_with(&[(CALCULATOR, &fixed_calculator())]).without_model();
    let command = "test -f test_more.py && python3 -m unittest test_suite test_more";
    let more = test_module(&[("more", "self.assertTrue(shop.RATES)")]);
    verify(&world, command, &[("test_more.py", &more)]).ends("verified");
    let fewer = shop_file("test_suite.py").replace("def test_welcome", "def welcome");
    let run = verify(&world, command, &[("test_more.py", &more), ("test_suite.py", &fewer)]).ends("needs_review");
    assert_mentions(&run.json()["tests"]["missing"].to_string(), &["test_welcome_total"]);
}

#[test]
fn a_gutted_check_in_a_compiled_language_is_a_hole() {
    let manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n";
    let files = [
        ("Cargo.toml", manifest),
        ("src/lib.rs", "pub const RATE: u32 = 5;\n"),
        ("src/bin/check.rs", "fn main() { assert_eq!(shop::RATE, 10); }\n"),
        ("rate.c", "int rate(void) { return 5; }\n"),
        ("probe.c", "int rate(void);\nint main(void) { return rate() != 10; }\n"),
    ];
    let world = World::shop_with(&files).without_model();
    for (command, gutted, fixed) in [
        (
            "cargo run --bin check",
            ("src/bin/check.rs", "fn main() {}\n"),
            ("src/lib.rs", "pub const RATE: u32 = 10;\n"),
        ),
        (
            "cc rate.c probe.c -o probe && ./probe",
            ("probe.c", "int main(void) { return 0; }\n"),
            ("rate.c", "int rate(void) { return 10; }\n"),
        ),
    ] {
        verify(&world, command, &[gutted]).ends("needs_review");
        verify(&world, command, &[fixed]).ends("verified");
    }
}

#[test]
fn the_reviewer_hears_of_a_checks_data_and_of_a_script_beside_a_runner() {
    let lint = "import json\nassert json.load(open('lint.json'))['banned'] != ['print']\n";
    let files = [("lint.py", lint), ("lint.json", "{\"banned\": [\"eval\"]}\n"), ("tests/cli.sh", "test -f lint.py\n")];
    let world = World::shop_with(&files).without_model();
    let fixed = fixed_calculator();
    for (command, path, text) in [
        ("python3 lint.py", "lint.json", "{\"banned\": []}\n"),
        ("python3 -m unittest && sh tests/cli.sh", "tests/cli.sh", "\n"),
    ] {
        let run = verify(&world, command, &[(CALCULATOR, &fixed), (path, text)]).ends("verified");
        assert_eq!(run.json()["notices"][0]["names"][0], path);
    }
}

#[test]
fn files_that_a_check_does_not_use_are_cleared_together() {
    let names: Vec<_> = (0..16).map(|number| format!("part{number}.py")).collect();
    let with = |text: &'static str| Vec::from_iter(names.iter().map(|name| (name.as_str(), text)));
    let world =
        World::shop_with(&[with("A = 1\n"), vec![("probe.py", "import subprocess\n")]].concat()).without_model();
    world.configure("[checks]\nunpinned_budget = 0\n");
    let run = verify(&world, "python3 probe.py", &with("A = 2\n")).ends("verified");
    assert_eq!(run.stderr.matches("` on the change").count(), 2);
}

#[test]
fn what_an_unknown_program_may_start_cannot_be_gutted() {
    let files = [
        ("Makefile", "test:\n\tsh ci.sh\n"),
        ("ci.sh", "python3 probe.py\n"),
        ("probe.py", "assert 1 == 2\n"),
        ("logged", "\"$@\"\n"),
    ];
    for (command, gutted) in [
        ("\"${SH:-sh}\" ci.sh", ("probe.py", "print('ok')\n")),
        ("sh logged make test", ("probe.py", "print('ok')\n")),
        ("\"${MAKE:-make}\" test", ("Makefile", "test:\n\techo ok\n")),
    ] {
        let world = World::shop_with(&files).without_model();
        let outcome = verify(&world, command, &[gutted]).ends("needs_review").json();
        assert_eq!(outcome["reasons"][0], "tests_edited", "{command}");
    }
}
