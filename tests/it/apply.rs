//! `agent apply`: a ready-made diff meets the same gates, with no model.

use crate::kit::*;

/// The diff that git prints for these contents. The checkout is left clean.
fn diff_for(world: &World, files: &[(&str, &str)]) -> String {
    files.iter().for_each(|(name, content)| world.put(name, content));
    world.repo.git(&["add", "--all"]);
    let diff = world.repo.git(&["diff", "--cached"]);
    world.repo.git(&["reset", "--hard"]);
    diff
}

fn shop_and_fix() -> (World, String) {
    let world = World::shop().without_model();
    let diff = diff_for(&world, &[(CALCULATOR, &fixed_calculator())]);
    (world, diff)
}

#[track_caller]
fn apply(world: &World, diff: &str, flags: &[&str]) -> Run {
    world.agent(&[&["apply", &world.put_outside("change.diff", diff), "--test", TEST, "--json"], flags].concat())
}

#[test]
fn a_diff_file_becomes_a_pull_request() {
    let world = World::shop().without_model();
    let diff = diff_for(&world, &[(CALCULATOR, &fixed_calculator()), ("docs/offers.md", "# Offers\n")]);
    let run = apply(&world, &diff, &["--yes", "--pr", "--title", "Ten percent"]).ends("verified");

    assert_eq!(world.repo.git(&["diff", "trunk", &run.field("branch")]), diff);
    assert_eq!(world.github.only_pull()["title"], "Ten percent");
    assert_eq!(run.json()["steps"], 0);
}

#[test]
fn a_dash_reads_the_diff_from_standard_input() {
    let (world, diff) = shop_and_fix();
    let run = world.start(&["apply", "-", "--test", TEST, "--yes", "--json"]).send(&diff).finish().ends("verified");
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
}

#[test]
fn a_diff_saved_with_crlf_and_a_bom_leaves_neither_in_the_file() {
    let (world, diff) = shop_and_fix();
    let run = apply(&world, &format!("\u{feff}{}", diff.replace('\n', "\r\n")), &["--yes"]).ends("verified");
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
}

#[test]
fn a_diff_reaches_the_file_that_it_names_in_that_files_own_form() {
    let files = [("v.txt", "1\n"), ("sub/v.txt", "1\n"), ("dos.txt", "a \r\nb\r\n"), ("Makefile", "x:\n\ta\n")];
    let world = World::shop_with(&files).without_model();
    let apply =
        |diff: &str| world.agent(&["apply", &world.put_outside("d", diff), "--test", "true", "--yes", "--json"]);
    for (diff, path, content) in [
        ("--- sub/v.txt\n+++ sub/v.txt\n@@ -1 +1 @@\n-1\n+2\n", "sub/v.txt", "2\n"),
        ("--- sub/v.txt.orig\n+++ sub/v.txt\n@@ -1 +1 @@\n-1\n+2\n", "sub/v.txt", "2\n"),
        ("--- ./sub/v.txt\n+++ ./sub/v.txt\n@@ -1 +1 @@\n-1\n+2\n", "sub/v.txt", "2\n"),
        ("--- /dev/null\n+++ sub/new.txt\n@@ -0,0 +1 @@\n+x\n", "sub/new.txt", "x\n"),
        ("--- a/dos.txt\n+++ b/dos.txt\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n", "dos.txt", "a \r\nc\r\n"),
    ] {
        let run = apply(diff).ends("verified");
        assert_eq!((world.changed(&run), world.committed(&run, path)), (vec![path.into()], content.into()));
    }
    let several = "--- /dev/null\n+++ new/x.txt\n@@ -0,0 +1 @@\n+x\n--- old/v.txt\n+++ new/v.txt\n@@ -1 +1 @@\n-1\n+2\n\
                   --- old/dos.txt\n+++ new/dos.txt\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n";
    assert_eq!(world.changed(&apply(several).ends("verified")), ["dos.txt", "v.txt", "x.txt"]);
    apply("--- a/Makefile\n+++ b/Makefile\n@@ -1,2 +1,2 @@\n x:\n-    a\n+    b\n").is_refused(&["does not apply"]);
    apply("--- a/v.txt\n+++ b/v.txt\n@@ -1 +1,2 @@\n-1\n+2\n").is_refused(&["middle of a hunk"]);
}

#[test]
fn a_diff_waits_for_approval_like_any_change() {
    let (world, diff) = shop_and_fix();
    apply(&world, &diff, &[]).ends("waiting");
    assert_eq!(world.resume(&["--reject", "Not today"]).ends("failed").json()["reasons"][0], "rejected");

    apply(&world, &diff, &[]).ends("waiting");
    assert_eq!(world.committed(&world.resume(&["--approve"]).ends("verified"), CALCULATOR), fixed_calculator());
}

#[test]
fn a_diff_that_fails_the_tests_or_the_syntax_is_not_committed() {
    let world = World::shop().without_model();
    for (rate, complaint) in [("0.07", "test_diwali_total"), ("(0.10", "syntax")] {
        let diff = diff_for(&world, &[(CALCULATOR, &shop_file(CALCULATOR).replace("0.05", rate))]);
        assert_mentions(&apply(&world, &diff, &["--yes", "--pr"]).ends("failed").output(), &[complaint]);
    }
    assert_eq!(world.repo.branches(), ["trunk"]);
    world.github.assert_nothing_published();
}

#[test]
fn a_malformed_stale_or_missing_diff_is_wrong_usage() {
    let (world, diff) = shop_and_fix();
    apply(&world, "Please make it ten percent.\n", &["--yes"]).is_refused(&["diff"]);
    apply(&world, "", &["--yes"]).is_refused(&["diff"]);
    apply(&world, &diff.replace("0.05", "0.06"), &["--yes"]).is_refused(&[CALCULATOR]);
    world.agent(&["apply", "absent.diff", "--test", TEST]).is_refused(&["absent.diff"]);
}
