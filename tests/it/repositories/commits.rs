//! The commit is the one that `git add` and `git commit` would make.

use super::*;

fn signing_shop(passphrase: &str) -> World {
    let world = World::shop();
    let key = world.path("key").display().to_string();
    let made = world.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", passphrase, "-f", &key]).status();
    assert!(made.expect("this test needs ssh-keygen").success());
    let public = fs::read_to_string(format!("{key}.pub")).unwrap();
    let signers = world.put_outside("signers", format!("asha@example.com {public}"));
    set(&world, &[("commit.gpgSign", "yes"), ("gpg.format", "ssh"), ("user.signingKey", &key)]);
    set(&world, &[("gpg.ssh.allowedSignersFile", &signers)]);
    world
}

#[test]
fn the_commit_is_signed() {
    let world = signing_shop("");
    let run = published(&world, &[]);
    assert_eq!(world.repo.git(&["show", "-s", "--format=%G?", &run.field("commit")]), "G\n");
}

#[test]
fn a_locked_key_makes_no_unsigned_commit_and_the_run_can_be_resumed() {
    let world = signing_shop("a passphrase");
    world.model.script([fix()]);
    assert_mentions(&world.task(&[]).ends("error").output(), &["sign", "agent resume"]);
    assert_eq!(world.repo.branches(), ["trunk"]);

    set(&world, &[("commit.gpgSign", "false")]);
    world.resume(&[]).ends("verified");
}

#[test]
fn the_identity_comes_from_the_environment_then_the_settings_then_the_bot() {
    let mut world = World::shop();
    let author =
        |world: &World| world.repo.git(&["show", "-s", "--format=%an %ae", &fixed(world, &[]).field("commit")]);
    world.set_env("GIT_AUTHOR_NAME", "Ravi");
    assert_eq!(author(&world), "Ravi asha@example.com\n");
    world.unset_env("GIT_AUTHOR_NAME");
    world.put_outside("home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    assert_eq!(author(&world), "agent agent@users.noreply.github.com\n");
}

#[test]
fn a_filtered_file_is_edited_smudged_and_stored_clean() {
    let world = World::shop_with(&[(".gitattributes", "*.secret filter=rot13\n")]);
    let rot13 = "tr a-z n-za-m";
    set(&world, &[("filter.rot13.clean", rot13), ("filter.rot13.smudge", rot13), ("filter.rot13.required", "true")]);
    world.put("word.secret", "lamp\n");
    world.put("other.secret", "wick\n");
    world.repo.commit_all("Keep secrets");
    world.model.script([edit("word.secret", "lamp", "candle"), fix()]);
    let run = world.task(&["--check", "grep wick other.secret"]).ends("verified");

    assert_eq!(world.changed(&run), [CALCULATOR, "word.secret"]);
    assert_eq!(world.committed(&run, "word.secret"), "pnaqyr\n");
}

#[test]
fn line_ends_are_converted_as_git_would() {
    for (autocrlf, attributes) in [("true", ""), ("false", "*.py text eol=crlf\n")] {
        let world = World::shop_with(&[("windows.txt", "stored\r\nso\r\n"), (".gitattributes", attributes)]);
        set(&world, &[("core.autocrlf", autocrlf), ("core.safecrlf", "true")]);
        fixed(&world, &["--check", &format!("grep -q \"$(printf '\\r')\" {CALCULATOR}")]);

        world.model.script([edit("windows.txt", "so", "thus"), fix()]);
        let run = world.task(&[]).ends("verified");
        assert_eq!(world.committed(&run, "windows.txt"), "stored\r\nthus\r\n");
    }
}

#[test]
fn line_ends_that_were_never_normalised_stay_out_of_the_commit() {
    let world = World::shop_with(&[("build.bat", "a\r\nb\r\n")]);
    world.put(".gitattributes", "*.bat text eol=crlf\n");
    world.repo.git(&["add", ".gitattributes"]);
    world.repo.git(&["commit", "--message", "Ask for CRLF"]);
    world.model.script([shell("sleep 1; touch build.bat"), fix()]);
    assert_eq!(world.changed(&world.task(&[]).ends("verified")), [CALCULATOR]);
}

#[test]
fn compiled_programs_and_coverage_reports_stay_out_of_the_commit() {
    let world = World::shop();
    world.model.script([shell("cp /bin/sh run && mkdir coverage && touch shop.o coverage/lcov.info"), fix()]);
    assert_eq!(world.changed(&world.task(&[]).ends("verified")), [CALCULATOR]);
}

#[test]
fn a_tracked_file_that_looks_like_build_output_survives_a_move() {
    let world = World::shop_with(&[("vendor/tool", "\x7fELF tool"), ("vendor/blob.o", "object")]);
    world.model.script([shell("mv vendor third_party"), write("made.o", "x"), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(world.committed(&run, "third_party/tool"), "\x7fELF tool");
    assert_eq!(world.committed(&run, "third_party/blob.o"), "object");
    assert_mentions(&world.model.told(1), &["build output"]);
}

#[test]
fn checks_see_the_tags_and_the_options_of_hooks() {
    let world = World::shop();
    world.repo.git(&["tag", "--annotate", "--message", "One", "v1.0"]);
    set(&world, &[("hooks.strict", "true"), ("hooks.authpass", "marigold")]);
    fixed(
        &world,
        &["--check", "git describe | grep ^v1.0-1- && git config hooks.strict && ! git config hooks.authpass"],
    );
}
