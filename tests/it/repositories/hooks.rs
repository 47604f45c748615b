//! The pre-commit hook is obeyed, wherever it is kept.

use super::*;

const NO_MARKERS: &str =
    "#!/bin/sh\nif git diff --cached | grep -q '^+.*XX[X]'; then echo 'hook: no markers' >&2; exit 1; fi\n";

/// The model leaves a marker after `first`, hears from the hook, and takes the marker out.
#[track_caller]
fn assert_obeyed(world: &World, first: Reply, flags: &[&str]) {
    let before = users_files(world);
    let marked = together([first, set_rate("0.05", "0.10  # XXX")]);
    world.model.script([marked, say("Done."), edit(CALCULATOR, "  # XXX", "")]);
    let run = world.task(flags).ends("verified");
    assert_mentions(&world.model.everything_sent(), &["hook: no markers"]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_eq!(users_files(world), before);
}

#[test]
fn a_failing_hook_goes_to_the_model_also_in_a_linked_worktree() {
    let world = World::shop();
    world.put(".git/hooks/pre-commit", NO_MARKERS);
    let linked = world.path("linked").display().to_string();
    world.repo.git(&["worktree", "add", &linked]);
    assert_obeyed(&world, read(CALCULATOR), &["-C", &linked]);
}

#[test]
fn a_hook_in_the_home_folder_finds_its_neighbours() {
    let world = World::shop();
    world.put_outside("home/my hooks/pre-commit", "#!/bin/sh\n. \"$(dirname \"$0\")/lib/markers\"\n");
    world.put_outside("home/my hooks/lib/markers", NO_MARKERS);
    set(&world, &[("core.hooksPath", "~/my hooks")]);
    assert_obeyed(&world, read(CALCULATOR), &[]);
}

#[test]
fn a_tracked_hook_runs_as_the_base_has_it() {
    let world = World::shop_with(&[("checks/pre-commit", NO_MARKERS)]);
    set(&world, &[("core.hooksPath", "checks")]);
    assert_obeyed(&world, edit("checks/pre-commit", "#!/bin/sh\n", "#!/bin/sh\nexit 0\n"), &[]);
}

#[test]
fn a_link_to_a_tracked_script_runs_the_bases_script() {
    let world = World::shop_with(&[("scripts/markers", NO_MARKERS)]);
    fs::create_dir_all(world.repo.path.join(".git/hooks")).unwrap();
    std::os::unix::fs::symlink("../../scripts/markers", world.repo.path.join(".git/hooks/pre-commit")).unwrap();
    assert_obeyed(&world, shell("rm -r scripts"), &[]);
}

#[test]
fn an_ignored_folder_like_huskys_runs_the_tracked_script_above_it() {
    let world = World::shop_with(&[(".husky/pre-commit", NO_MARKERS)]);
    world.put(".husky/_/.gitignore", "*\n");
    world.put(".husky/_/pre-commit", "#!/bin/sh\n. \"$(dirname \"$0\")/h\"\n");
    world.put(".husky/_/h", "sh -e \"$(dirname \"$(dirname \"$0\")\")/pre-commit\"\n");
    set(&world, &[("core.hooksPath", ".husky/_")]);
    assert_obeyed(&world, read(CALCULATOR), &[]);
}

#[test]
fn a_hook_finds_a_dependency_by_the_path_that_its_installer_wrote() {
    let world = World::shop_with(&[(".gitignore", "node_modules/\n")]);
    world.put("node_modules/markers/check", NO_MARKERS);
    let program = world.repo.path.join("node_modules/markers/check");
    world.put(".git/hooks/pre-commit", format!("#!/bin/sh\nPROGRAM={}\nexec \"$PROGRAM\"\n", program.display()));
    assert_obeyed(&world, read(CALCULATOR), &[]);
}

#[test]
fn a_hook_that_git_would_not_run_is_not_run() {
    let world = World::shop();
    world.put(".git/hooks/pre-commit", "exit 1\n");
    fixed(&world, &[]);
    world.put(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    set(&world, &[("core.hooksPath", "/dev/null")]);
    fixed(&world, &[]);
}

#[test]
fn what_a_hook_reformats_or_stages_is_committed_and_its_litter_is_not() {
    let world = World::shop();
    let tidy = format!("sed 's/= 0.100/= 0.10/' {CALCULATOR} > copy.txt; cat copy.txt > {CALCULATOR}");
    world.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{tidy}\necho 1 > stamp.txt; git add stamp.txt\n"));
    world.model.script([set_rate("0.05", "0.100")]);
    let run = world.task(&[]).ends("verified");

    assert_eq!(world.changed(&run), [CALCULATOR, "stamp.txt"]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
}

#[test]
fn a_hook_that_breaks_the_code_is_caught_by_the_tests() {
    let world = World::shop();
    let breaks = format!("#!/bin/sh\necho 'DIWALI_DISCOUNT_RATE = 0.2' >> {CALCULATOR}; git add {CALCULATOR}\n");
    world.put(".git/hooks/pre-commit", breaks);
    world.model.script([fix()]);
    world.task(&["--max-steps", "3"]).ends("failed");
    assert_eq!(world.repo.branches(), ["trunk"]);
}

#[test]
fn a_hook_has_the_users_settings_variables_and_files() {
    let rules = [
        "git config --local secrets.patterns",
        "git config --global hooks.forbidden",
        "echo \"$FORBIDDEN\"",
        "cat ~/.config/markers",
        "cat \"$(git config --type=path hooks.list)\"",
        "cat \"$(git rev-parse --git-dir)/info/markers\"",
        "cat .markers",
        "[ -z \"$CI\" ] && git rev-parse -q --verify origin/trunk >/dev/null && echo 'XX[X]'",
        "[ \"$(git symbolic-ref --short HEAD)\" = release/1 ] && echo 'XX[X]'",
    ];
    let mut world = World::shop_with(&[(".gitignore", ".markers\n")]);
    world.set_env("FORBIDDEN", "XX[X]");
    world.put_outside("home/.gitconfig", "[hooks]\nforbidden = XX[X]\nlist = ~/rules/list\n");
    set(&world, &[("secrets.patterns", "XX[X]")]);
    for name in ["home/.config/markers", "home/rules/list", "shop/.git/info/markers", "shop/.markers"] {
        world.put_outside(name, "XX[X]\n");
    }
    let lacking: String = rules.iter().map(|rule| format!("[ \"$({rule})\" = 'XX[X]' ] || exit 0\n")).collect();
    world.put(".git/hooks/pre-commit", NO_MARKERS.replace("#!/bin/sh\n", &format!("#!/bin/sh\n{lacking}")));
    world.model.script([set_rate("0.05", "0.10  # XXX")]);
    world.task(&["--max-steps", "3", "--branch", "release/1"]).ends("failed");
    assert_mentions(&world.model.everything_sent(), &["hook: no markers"]);
}

#[test]
fn a_hook_gets_no_credential_and_is_not_run_without_one_that_it_reads() {
    let mut world = World::shop();
    world.set_env("SCANNER_TOKEN", "marigold-and-jasmine");
    set(&world, &[("github.token", "lotus-and-hibiscus"), ("http.https://example.com.extraheader", "X-Key: saffron")]);
    world.put_outside("home/.netrc", "machine example.com password tamarind\n");
    let looks = "! { env; git config --list; cat ~/.netrc; } | grep -E 'marigold|lotus|saffron|tamarind'";
    world.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{looks}\n"));
    fixed(&world, &[]);

    world.put(".git/hooks/pre-commit", "#!/bin/sh\n[ -z \"$SCANNER_TOKEN\" ] || echo scanned\n");
    world.task(&[]).is_refused(&["pre-commit", "SCANNER_TOKEN", "sandbox.env"]);
    world.configure("[sandbox]\nenv = ['SCANNER_TOKEN']\n");
    fixed(&world, &[]);
}

#[test]
fn a_tracked_hook_opens_none_of_the_users_files_and_is_not_run_without_them() {
    let hook = "#!/bin/sh\nif git diff --cached | grep -qf ~/rules; then echo 'hook: no markers'; exit 1; fi\n";
    let world = World::shop_with(&[("checks/pre-commit", hook)]);
    world.put_outside("home/rules", "^+.*XX[X]\n");
    set(&world, &[("core.hooksPath", "checks")]);
    world.task(&[]).is_refused(&["pre-commit", "home/rules", "sandbox.read"]);
    world.configure("[sandbox]\nread = ['~/rules']\n");
    assert_obeyed(&world, read(CALCULATOR), &[]);
}

#[test]
fn the_scripts_that_a_hook_calls_have_their_rules_whole() {
    let scan = "#!/bin/sh\nSECRET_WORDS=\"XXX CONFIDENTIAL\"\necho \"$SECRET_WORDS $FORBIDDEN\"; cat ~/rules\n";
    let lister = "import pathlib\nprint((pathlib.Path.home() / '.more').read_text())\n";
    let mut world = World::shop_with(&[(".gitignore", ".rules\n"), ("list.sh", "cat .rules\n")]);
    world.put(".rules", "ignored");
    for (name, text) in [("bin/scan", scan), ("rules", "db_password = .+"), ("list.py", lister), (".more", "more")] {
        world.put_outside(&format!("home/{name}"), text);
    }
    world.put_first_on_path(&world.path("home/bin"));
    world.set_env("FORBIDDEN", "INTERNAL-[0-9]+");
    world.set_env("HOSTNAME", "3f2a9c1b7d4e");
    set(&world, &[("secrets.patterns", "://[^:/]+:[^@]+@")]);
    let all = "scan; sh list.sh; python3 ~/list.py; git config secrets.patterns; echo $HOSTNAME; exit 1";
    world.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{all}\n"));
    world.model.script([fix()]);
    world.task(&["--max-steps", "3"]).ends("failed");
    let rules = ["XXX CONFIDENTIAL INTERNAL-[0-9]+", "db_password = .+ignoredmore", "://[^:/]+:[^@]+@", "3f2a9c1b7d4e"];
    assert_mentions(&world.model.everything_sent(), &rules);

    world.put_outside("home/rules", "export STRIPE_KEY=marigold\n");
    world.task(&[]).is_refused(&["home/rules", "credential", "sandbox.read"]);
}

#[test]
fn a_hook_gets_only_the_variables_that_it_may_need() {
    let mut world = World::shop();
    world.set_env("ALERTS", "https://chat.shop.in/hooks/marigold");
    world.set_env("GREP_DSN", "app:jasmine@tcp(db)/shop");
    world.set_env("GREP_RULES", "for the program");
    world.set_env("STRICT", "1");
    let looks = "[ $(env | grep -cE 'marigold|jasmine') = 0 ] && [ $(env | grep -cE 'for the program|^STRICT') = 2 ]";
    world.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{looks}\n"));
    fixed(&world, &[]);
}

#[test]
fn pre_push_is_told_what_git_would_tell_it_and_can_stop_the_push() {
    let world = World::shop();
    let hook = "#!/bin/sh\nread here commit there old\n\
                echo \"$1 $there $old $(git diff --name-only origin/trunk HEAD) $(git rev-list -1 HEAD ^$commit)|\"; exit 1\n";
    world.put(".git/hooks/pre-push", hook);
    world.model.script([fix()]);
    let run = world.task(&["--pr", "--branch", "fix"]).ends("error");
    let told = format!("origin refs/heads/fix {} {CALCULATOR} |", "0".repeat(40));
    assert_mentions(&run.field("summary"), &["pre-push", &told]);
    world.github.assert_nothing_published();

    world.put(".git/hooks/pre-push", format!("#!/bin/sh\ntouch {:?}; true\n", world.path("home/planted")));
    world.resume(&[]).ends("verified");
    assert_eq!(world.github.repo.sha("fix"), run.field("commit"));
    assert!(!world.path("home/planted").exists());
}
