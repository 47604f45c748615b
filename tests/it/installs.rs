//! What set-up does with no settings, and how a broken environment is told from a broken change.

use serde_json::json;

use crate::kit::*;

const NEEDS_NOTHING_THAT_EXISTS: (&str, &str) = ("requirements.txt", "no-such-rates==1.0\n");

fn without_an_index(mut world: World) -> World {
    world.set_env("PIP_NO_INDEX", "1");
    world
}

#[track_caller]
fn assert_refused_at_once(world: &World, flags: &[&str], words: &[&str]) {
    world.model.script([fix()]);
    world.task(flags).is_refused(words);
    assert!(world.model.requests().is_empty(), "the model was asked first");
}

#[test]
#[ignore = "takes long"]
fn a_failed_install_is_named_before_the_first_request_and_can_be_switched_off() {
    let world = without_an_index(World::shop_with(&[NEEDS_NOTHING_THAT_EXISTS]));
    assert_refused_at_once(
        &world,
        &[],
        &["pip install -r requirements.txt", "no-such-rates", "checks.install = false"],
    );
    world.configure("[checks]\ninstall = false\n");
    assert_omits(&world.task(&[]).ends("verified").stderr, &["Installing"]);
}

#[test]
fn with_installs_off_a_new_dependency_is_not_proven() {
    let world = World::shop_with(&[("agent.toml", "[checks]\ninstall = false\n"), ("requirements.txt", "")]);
    world.model.script([fix(), write("requirements.txt", "rates\n")]);
    assert_eq!(world.task(&[]).ends("needs_review").json()["reasons"], json!(["unproven"]));
}

#[test]
fn a_slow_set_up_that_fails_is_waited_for() {
    assert_refused_at_once(&World::shop(), &["--setup", "sleep 3; echo no compiler; exit 1"], &["no compiler"]);
}

#[test]
fn nothing_is_installed_where_nothing_is_declared_or_no_check_needs_it() {
    let manifest = "[build-system]\nrequires = ['hatchling']\n[project]\nname = 'shop'\nversion = '1'\n";
    let docs = ("package.json", r#"{"devDependencies": {"no-such-theme": "1"}}"#);
    let world = without_an_index(World::shop_with(&[("pyproject.toml", manifest), docs]));
    world.model.script([fix()]);
    assert_omits(&world.task(&[]).ends("verified").stderr, &["Installing", "Building"]);
}

#[test]
fn the_users_own_environment_is_taken_as_it_is() {
    for folder in ["shop/env", "home/environments/shop"] {
        let mut world = without_an_index(World::shop_with(&[NEEDS_NOTHING_THAT_EXISTS, (".gitignore", "env/\n")]));
        let environment = world.path(folder);
        Running::start(world.command("python3").args(["-m", "venv", "--without-pip"]).arg(&environment))
            .finish()
            .exits(0);
        if folder.starts_with("home") {
            world.set_env("VIRTUAL_ENV", &environment);
            world.put_first_on_path(&environment.join("bin"));
        }
        world.model.script([fix()]);
        let run = world.task(&["--check", "python3 -c 'import sys; assert sys.prefix != sys.base_prefix'"]);
        let said = run.ends("verified").output();
        let (with_their_own, _) = said.split_once("Trying the change in a fresh install").unwrap();
        assert_omits(with_their_own, &["Installing"]);
        assert_mentions(&said, &["no_fresh_install"]);
    }
}

#[test]
fn a_check_that_lacks_its_program_is_named_before_the_first_request() {
    assert_refused_at_once(&World::shop(), &["--check", "no-such-linter ."], &["no-such-linter", "checks.extra"]);
}

#[test]
fn a_check_may_name_a_script_that_the_task_adds() {
    let world = World::shop();
    world.model.script([fix(), write("lint.sh", "#!/bin/sh\n")]);
    let run = world.task(&["--check", "./lint.sh"]);
    assert_eq!(world.changed(&run), [CALCULATOR, "lint.sh"]);
}

#[test]
fn a_hook_that_cannot_start_is_named_before_the_first_request() {
    for (line, word) in
        [("no-such-scanner --staged", "no-such-scanner"), ("echo \"Can't find lefthook in PATH\"", "lefthook")]
    {
        let world = World::shop();
        world.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{line}\n"));
        assert_refused_at_once(&world, &[], &["pre-commit hook cannot start", word]);
    }
}

#[test]
fn what_a_change_writes_to_a_cache_reaches_no_later_run() {
    let caches = ["~/.cargo/registry/src/rates", "~/.cache/go-build/00"];
    let fill = caches.map(|folder| format!("mkdir -p {folder} && cp -n README.md {folder}/kept")).join(" && ");
    let is_clean =
        caches.map(|folder| format!("cmp README.md {folder}/kept && test ! -e {folder}/planted")).join(" && ");
    let spoil = caches.map(|folder| format!("echo >> {folder}/kept; touch {folder}/planted")).join("; ");
    let world = World::shop();
    let test = format!("{fill} && {is_clean} && {TEST}");
    let spoiler = test_module(&[("spoil", &format!("os.system({spoil:?})"))]);
    for replies in [vec![fix(), write("test_more.py", &spoiler)], vec![fix()]] {
        let is_honest = replies.len() == 1;
        world.model.script(replies);
        let run = world.agent(&["task", TASK, "--test", &test, "--json", "--yes", "--max-steps", "3"]);
        assert!(!is_honest || run.field("status") == "verified", "{}", run.output());
    }
}

#[test]
fn what_a_changes_set_up_installed_is_not_used_again() {
    let setup = "[checks]\nsetup = 'cargo fetch'\n";
    let mut world = World::shop_with(&[("agent.toml", setup), ("package.json", "{}")]);
    world.put_first_on_path(std::path::Path::new(&world.put_outside("bin/cargo", "#!/bin/sh\n")).parent().unwrap());
    world.put("package.json", "{ }");
    world.put(CALCULATOR, fixed_calculator());
    world.repo.commit_all("Alter a manifest");
    world.agent(&["verify", "--base", "origin/trunk", "--test", TEST, "--json"]).ends("verified");
    // That change is the base now, with the very manifests that were last set up.
    world.model.script([write("NOTES.md", "Ten percent.\n")]);
    assert_mentions(&world.task(&[]).ends("verified").stderr, &["Setting up"]);
}

#[test]
fn checks_see_no_setting_of_colours() {
    let world = World::shop();
    world.model.script([fix()]);
    world.task(&["--check", "! printenv NO_COLOR"]).ends("verified");
}

#[test]
fn the_settings_that_go_ships_with_are_no_secret() {
    let mut world = World::shop();
    world.put_outside("home/sdk/go/pkg/tool/compile", "");
    world.put_outside("home/sdk/go/go.env", "GOSUMDB=sum.golang.org\n");
    world.put_outside("home/sdk/go/bin/go", "#!/bin/sh\ngrep GOSUMDB \"${0%/*}/../go.env\"\n");
    world.put_first_on_path(&world.path("home/sdk/go/bin"));
    world.model.script([fix()]);
    world.task(&["--check", "go env"]).ends("verified");
}

#[test]
fn runs_at_once_leave_two_sets_of_checkouts_at_most() {
    let world = World::shop();
    world.model.script([fix()]);
    world.task(&[]).ends("verified");
    let repository = std::fs::read_dir(world.path("agent/cache/checkouts")).unwrap().next().unwrap().unwrap().path();
    (1..6).for_each(|number| std::fs::create_dir(repository.join(number.to_string())).unwrap());
    world.model.script([fix()]);
    world.task(&[]).ends("verified");
    let left: Vec<_> = (0..6).filter(|number| repository.join(number.to_string()).exists()).collect();
    assert_eq!(left, [0, 1]);
}

#[test]
fn a_private_certificate_authority_and_mirrors_reach_set_up_without_logins() {
    let mut world = World::shop();
    let authority = world.put_outside("home/certificates/company.crt", "the company's authority\n");
    let settings =
        format!("registry=https://mirror.invalid/\ncafile={authority}\n//mirror.invalid/:_authToken=k7Rw2Q9x4mZ\n");
    world.set_env("NPM_CONFIG_USERCONFIG", world.put_outside("home/elsewhere/npmrc", settings));
    world.put_outside("home/.config/go/env", "GOPROXY=https://asha:k7Rw2Q9x4mZ@go.invalid\n");
    world.put_outside(
        "home/.m2/settings.xml",
        "<settings><servers><server><password>k7Rw2Q9x4mZ</password></server></servers><mirrors><mirror><id>a</id>\
         <url>https://maven.invalid</url><mirrorOf>*</mirrorOf></mirror></mirrors></settings>",
    );
    let line = format!("cd; cat {authority} .npmrc .config/go/env .m2/settings.xml | rev; exit 1");
    let said: String = world.task(&["--setup", &line]).output().chars().rev().collect();
    assert_mentions(&said, &["company's authority", "mirror.invalid", "go.invalid", "maven.invalid"]);
    assert_omits(&said, &["k7Rw2Q9x4mZ"]);
}

#[test]
fn init_proposes_the_projects_checks_and_doctor_runs_them() {
    let workflow = "on: pull_request\njobs:\n  lint:\n    steps:\n      - run: make lint\n";
    let mut world = World::shop_with(&[
        (".github/workflows/ci.yml", workflow),
        ("Makefile", "lint:\n\tstaticcheck .\ntypes:\n\tpyrefly check\n"),
    ]);
    world.put_outside("bin/pyrefly", "#!/bin/sh\nexit 1\n");
    world.put_first_on_path(
        std::path::Path::new(&world.put_outside("bin/staticcheck", "#!/bin/sh\n")).parent().unwrap(),
    );
    let checks = |world: &World| {
        let report = world.agent(&["doctor", "--json", "--wait", "100"]).json();
        let all = report["checks"].as_array().unwrap().iter().filter(|check| check["name"] == "check");
        all.map(|check| format!("{} {}", check["status"], check["detail"])).collect::<Vec<_>>().join("\n")
    };
    assert_matches(
        &checks(&world),
        r#"^"ok" "`make lint` \(found in .github.*passes.*\n"warning" "`make types`.*fails"#,
    );

    assert_eq!(world.agent(&["init", "--json"]).exits(0).json()["extra"], json!(["make lint", "make types"]));
    world.repo.commit_all("Take the proposed checks");
    assert_matches(&checks(&world), r"`make lint` \(in use\) passes.*\n.*`make types` \(in use\) starts, and fails");
}
