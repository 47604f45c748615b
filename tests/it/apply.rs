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
#[ignore = "takes long"]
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

const STEPS: &str = "Weigh it.\nLabel it.\nHand it over.\nFile the receipt.\n";

fn shop_with_steps() -> World {
    World::shop_with(&[(CALCULATOR, &fixed_calculator()), ("steps.txt", STEPS)]).without_model()
}

#[test]
fn lines_past_a_hunks_count_are_applied_and_those_outside_any_hunk_are_refused() {
    let world = shop_with_steps();
    let short = "--- /dev/null\n+++ b/sales.md\n@@ -0,0 +1,2 @@\n+a\n+b\n+c\n\
                 --- a/steps.txt\n+++ b/steps.txt\n@@ -1,2 +1,2 @@\n-Weigh it.\n+Wrap it.\n Label it.\n+Seal it.\n Hand it over.\n";
    let run = apply(&world, short, &["--yes"]).ends("verified");
    assert_eq!(world.committed(&run, "sales.md"), "a\nb\nc\n");
    assert_eq!(world.committed(&run, "steps.txt"), "Wrap it.\nLabel it.\nSeal it.\nHand it over.\nFile the receipt.\n");

    let broken = "--- /dev/null\n+++ b/sales.md\n@@ -0,0 +1 @@\n+a\nwrapped\n+c\n";
    apply(&world, broken, &["--yes"]).is_refused(&["would be dropped"]);
}

#[test]
fn a_diff_without_context_lands_where_it_says_or_is_refused() {
    let world = shop_with_steps();
    let wanted = STEPS.replace("Hand", "Seal it.\nHand").replace("Weigh it.\n", "");
    world.put("steps.txt", &wanted);
    let diff = world.repo.git(&["diff", "-U0"]);
    world.repo.git(&["reset", "--hard"]);
    assert_eq!(world.committed(&apply(&world, &diff, &["--yes"]).ends("verified"), "steps.txt"), wanted);

    let miscounted = "--- a/steps.txt\n+++ b/steps.txt\n@@ -2,0 +2 @@\n+Seal it.\n";
    apply(&world, miscounted, &["--yes"]).is_refused(&["line numbers disagree"]);
    world.put("steps.txt", format!("Greet them.\n{STEPS}"));
    world.repo.commit_all("Be polite");
    apply(&world, &diff, &["--yes"]).is_refused(&["no context", "another version"]);

    world.put("steps.txt", "a\nend\nb\nend\n");
    world.repo.commit_all("Repeat a line");
    world.put("steps.txt", "a\nend\nb\nstop\n");
    let diff = world.repo.git(&["diff", "-U0"]);
    world.put("steps.txt", "x\ny\na\nend\nb\nend\n");
    world.repo.commit_all("Move the lines");
    apply(&world, &diff, &["--yes"]).is_refused(&["no context", "another version"]);
}

#[test]
fn a_binary_file_without_a_prefix_keeps_its_folder() {
    let world = World::shop().without_model();
    world.repo.git(&["config", "diff.noprefix", "true"]);
    world.put("art/logo.bin", "\0logo");
    world.repo.git(&["add", "--all"]);
    let diff = world.repo.git(&["diff", "--cached", "--binary"]);
    world.repo.git(&["reset", "--hard"]);
    let run = world.agent(&["apply", &world.put_outside("logo.diff", diff), "--test", "true", "--yes", "--json"]);
    assert_eq!(world.changed(&run), ["art/logo.bin"]);
}

#[test]
fn a_cover_letter_gives_its_words_and_never_the_author() {
    let world = shop_with_steps();
    world.repo.git(&["checkout", "-b", "series"]);
    world.put("steps.txt", "Smile.\n");
    world.repo.git(&["commit", "--all", "--author", "Zoë <zoe@example.org>", "--message", "Smile"]);
    world.repo.git(&["checkout", "trunk"]);
    let mails = world.repo.git(&["format-patch", "--stdout", "--cover-letter", "trunk..series"]);
    let written = mails.replace("*** SUBJECT HERE ***", "Be kind");
    for (mails, expected) in [(mails, "Zoë|Smile|"), (written, "Zoë|Be kind|")] {
        let made = apply(&world, &mails, &["--yes"]).ends("verified").field("commit");
        let about = world.repo.git(&["log", "-1", "--format=%an|%s|%b", &made]);
        assert_mentions(&about, &[expected]);
        assert_omits(&about, &["BLURB", "file changed"]);
    }
}

#[test]
fn a_series_of_mails_gives_its_last_tree_and_keeps_its_words_and_authors() {
    let world = shop_with_steps();
    let commit = |author: &str, message: &str| {
        world.repo.git(&["add", "--all"]);
        world.repo.git(&["commit", "--author", author, "--date", "2001-02-03T04:05:06Z", "--message", message]);
    };
    world.repo.git(&["checkout", "-b", "series"]);
    world.put("steps.txt", format!("{STEPS}- \nSmile.\n"));
    world.put("dos.txt", "a\r\nb\r\n");
    commit("Zoë Sender <zoe@example.org>", "Smile at the end\n\nFixes #12, as the poster says.");
    world.repo.git(&["mv", "steps.txt", "guide.txt"]);
    commit("Pat Second <pat@example.org>", "Call it a guide\n\nSigned-off-by: Pat Second <pat@example.org>");
    world.repo.git(&["checkout", "trunk"]);

    let mails = world.repo.git(&["format-patch", "--stdout", "trunk..series"]);
    let made = apply(&world, &mails, &["--yes"]).ends("verified").field("commit");
    assert_eq!(world.repo.git(&["diff", "series", &made]), "");
    let about = world.repo.git(&["log", "-1", "--format=%an <%ae> %at|%s|%b|%(trailers:only)", &made]);
    assert_matches(
        &about,
        r"^Zoë Sender <zoe@example.org> 981173106\|Smile at the end\|Fixes #12, as the poster says\.",
    );
    assert_matches(
        &about,
        r"Call it a guide[^|]*\|Signed-off-by: Pat.*\nCo-authored-by: Pat Second <pat@example.org>\nAgent-Run: ",
    );

    let log = world.repo.git(&["log", "--patch", "trunk..series"]);
    apply(&world, &log, &["--yes"]).is_refused(&["several commits", "format-patch"]);
    let joined = world.repo.git(&["diff", "trunk", "series~"]) + &world.repo.git(&["diff", "series~", "series"]);
    apply(&world, &joined, &["--yes"]).is_refused(&["rename from steps.txt", "format-patch"]);
}

#[test]
fn a_mail_saved_with_crlf_keeps_its_author() {
    let (world, diff) = shop_and_fix();
    let mail = format!("From: Pat <pat@example.org>\nSubject: [PATCH] Ten percent\n\n---\n{diff}-- \n2.39.5\n\n");
    let run = apply(&world, &format!("\u{feff}{}", mail.replace('\n', "\r\n")), &["--yes"]).ends("verified");
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_eq!(
        world.repo.git(&["log", "-1", "--format=%ae %s", &run.field("commit")]),
        "pat@example.org Ten percent\n"
    );
    apply(&world, &format!("Please apply this\n{mail}"), &["--yes"]).is_refused(&["no author", "first From"]);
}

#[test]
fn a_difference_that_is_only_mentioned_is_refused_by_name() {
    let (world, diff) = shop_and_fix();
    let plain = format!("diff -ru a/x b/x\n{}", &diff[diff.find("--- ").unwrap()..]);
    for mention in [
        "Binary files a/logo.png and b/logo.png differ",
        "Only in b: logo.png",
        "File a/logo.png is a directory while file b/logo.png is a regular file",
        "Binärdateien a/logo.png und b/logo.png sind verschieden.",
    ] {
        apply(&world, &format!("{mention}\n{plain}"), &["--yes"]).is_refused(&["logo.png", "does not hold"]);
        apply(&world, &format!("{plain}{mention}\n"), &["--yes"]).is_refused(&["logo.png", "does not hold"]);
    }
    apply(&world, &plain, &["--yes"]).ends("verified");
}

#[test]
#[ignore = "takes long"]
fn a_binary_patch_is_applied_or_refused_by_the_size_that_it_states() {
    let world = shop_with_steps();
    let patch_for = |content: Vec<u8>| {
        world.put("data.bin", content);
        world.repo.git(&["add", "--all"]);
        let diff = world.repo.git(&["diff", "--cached", "--binary"]);
        world.repo.git(&["reset", "--hard"]);
        diff
    };
    let mut random = fastrand::Rng::with_seed(1);
    let block: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(1 << 16).collect();
    let literal = patch_for(block.clone());
    apply(&world, &literal.replace("literal 65536", "literal 300000000"), &["--yes"])
        .is_refused(&["data.bin", "32 MiB"]);
    let run = apply(&world, &literal, &["--yes"]).ends("verified");

    world.repo.git(&["merge", &run.field("commit")]);
    let delta = patch_for(block.repeat(520));
    assert_mentions(&delta, &["\ndelta "]);
    apply(&world, &delta, &["--yes"]).is_refused(&["data.bin", "32 MiB"]);
    apply(&world, &patch_for(block.repeat(2)), &["--yes"]).ends("verified");
}

#[test]
fn a_huge_diff_is_shown_in_part_and_applied_whole() {
    let world = shop_with_steps();
    let rows = "a row of the table\n".repeat(100_000);
    let diff = diff_for(&world, &[("rows.txt", &rows), ("zones.txt", "north\n")]);
    let run = apply(&world, &diff, &["--yes"]).ends("verified");
    assert!(run.stderr.len() < 300_000);
    assert_mentions(&run.stderr, &["more bytes of this diff are not shown", "all of zones.txt"]);
    assert_eq!(world.committed(&run, "rows.txt"), rows);
}
