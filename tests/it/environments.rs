//! The private checkouts build as the user's does, run the candidate's code, and harm nothing.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::kit::*;

const IN_TESTS: &str = "-m unittest discover -s tests -v";

#[track_caller]
fn task(world: &World, test: &str) -> Run {
    world.agent(&["task", TASK, "--test", test, "--json", "--yes"])
}

/// The shop's tests, once `condition` holds.
fn provided(condition: &str) -> String {
    format!("{condition} && {TEST}")
}

/// The shop with its code in `src/`, where only an installation finds it.
fn packaged_shop() -> World {
    let world = World::empty();
    for name in [CALCULATOR, "order_service.py"] {
        world.put(&format!("src/{name}"), shop_file(name));
    }
    world.put("tests/test_suite.py", shop_file("test_suite.py"));
    world.put(".gitignore", ".venv\n");
    world.commit_and_push("Open the shop");
    world.model.script([edit(&format!("src/{CALCULATOR}"), "= 0.05", "= 0.10")]);
    world
}

/// Makes a virtual environment and returns its `site-packages`.
fn venv(world: &World, folder: &Path) -> PathBuf {
    assert!(world.command("python3").args(["-m", "venv", "--without-pip"]).arg(folder).status().unwrap().success());
    fs::read_dir(folder.join("lib")).unwrap().next().unwrap().unwrap().path().join("site-packages")
}

fn shop_with_setup(setup: &str) -> World {
    let settings = format!("[checks]\nsetup = '''{setup}'''\n");
    World::shop_with(&[("agent.toml", &settings), (".gitignore", "made/\n"), ("requirements.txt", "old\n")])
}

#[test]
fn an_activated_environment_and_its_scripts_lead_to_the_candidate() {
    let mut world = packaged_shop();
    let (root, folder) = (world.path("shop"), world.path("shop/.venv"));
    fs::write(venv(&world, &folder).join("shop.pth"), format!("{}/src\n", root.display())).unwrap();
    let script = "import os, sys, unittest\nassert sys.prefix == os.environ['VIRTUAL_ENV'] == os.getcwd() + '/.venv'\n\
                  unittest.main(None, argv=['', 'discover', '-s', 'tests', '-v'])\n";
    world.put(".venv/bin/check", format!("#!{}/bin/python\n{script}", folder.display()));
    world.set_env("PATH", format!("{}/bin:{}", folder.display(), std::env::var("PATH").unwrap()));
    world.set_env("VIRTUAL_ENV", &folder);
    world.set_env("AGENT_HOME", world.path("a home with spaces"));
    task(&world, &format!("check && python -I {IN_TESTS}")).ends("verified");
}

#[test]
fn an_editable_install_outside_the_repository_leads_to_the_candidate() {
    let finder = "import importlib.util as u, sys\nMAPPING = {n: 'SRC/' + n for n in ['discount_calculator', 'order_service']}\n\
                  class Finder:\n    def find_spec(name, *_):\n        \
                  return u.spec_from_file_location(name, MAPPING[name] + '.py') if name in MAPPING else None\n\
                  sys.meta_path.append(Finder)\n";
    for line in ["SRC\n", "import __editable___shop_finder\n"] {
        let world = packaged_shop();
        let (packages, src) = (venv(&world, &world.path("outside")), world.path("shop/src").display().to_string());
        fs::write(packages.join("shop.pth"), line.replace("SRC", &src)).unwrap();
        fs::write(packages.join("__editable___shop_finder.py"), finder.replace("SRC", &src)).unwrap();
        task(&world, &format!("{} {IN_TESTS}", world.path("outside/bin/python").display())).ends("verified");
    }
}

#[test]
fn pythonpath_leads_to_the_candidate() {
    let mut world = packaged_shop();
    world.set_env("PYTHONPATH", world.path("shop/src"));
    task(&world, &format!("python3 {IN_TESTS}")).ends("verified");
}

#[test]
fn dependencies_are_there_and_no_change_to_them_lasts() {
    let world = World::shop_with(&[(".gitignore", "node_modules/\nvendor/\n"), ("web/index.js", "")]);
    world.put("web/node_modules/a/index.js", "one\n");
    world.put("vendor/b", "one\n");
    let before = world.files_under("shop/web");
    let spoil = "echo two > web/node_modules/a/index.js && rm vendor/b && touch vendor/stray";
    let test = provided(&format!(
        "test ! -e vendor/stray && grep -q one web/node_modules/a/index.js && test -e vendor/b && {spoil}"
    ));
    world.model.script([shell(spoil), fix()]);
    let run = task(&world, &test).ends("verified");

    assert_mentions(&world.model.told(0), &["exit 0"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert_eq!(world.files_under("shop/web"), before);
    assert_eq!(world.files_under("shop/vendor").len(), 1);

    world.put("vendor/b", "newer\n");
    world.model.script([fix()]);
    task(&world, &provided("grep -q newer vendor/b")).ends("verified");
}

#[test]
fn workspace_links_lead_into_the_candidate() {
    let world = World::shop_with(&[(".gitignore", "node_modules/\n")]);
    fs::create_dir(world.path("shop/node_modules")).unwrap();
    symlink(world.path("shop"), world.path("shop/node_modules/absolute")).unwrap();
    symlink("..", world.path("shop/node_modules/relative")).unwrap();
    world.model.script([fix()]);
    task(&world, &provided("cd node_modules/absolute/node_modules/relative")).ends("verified");
}

#[test]
fn worktreeinclude_brings_the_ignored_files_that_it_names() {
    let world = World::shop_with(&[(".gitignore", "gen/\n*.key\n"), (".worktreeinclude", "gen/*.txt\ndraft.txt\n")]);
    ["gen/a.txt", "gen/b.bin", "secret.key", "draft.txt"].iter().for_each(|name| world.put(name, "x"));
    world.model.script([fix()]);
    let test = provided("test -e gen/a.txt -a ! -e gen/b.bin -a ! -e secret.key -a ! -e draft.txt && touch gen/b.bin");
    assert_eq!(world.changed(&task(&world, &test).ends("verified")), [CALCULATOR]);
}

#[test]
fn a_submodule_is_there_at_its_recorded_commit() {
    let (world, library) = (World::shop(), World::shop_with(&[("version", "recorded\n")]));
    let from = library.path("shop").display().to_string();
    world.repo.git(&["-c", "protocol.file.allow=always", "submodule", "add", &from, "lib"]);
    world.repo.commit_all("Add the library");
    world.put("lib/version", "uncommitted\n");
    world.model.script([shell("cat lib/version; git status --short"), write("lib/new.txt", "x\n"), fix()]);
    let test = "grep -q recorded lib/version && test ! -e lib/stray && echo x | tee lib/version lib/stray";
    let run = task(&world, &provided(test)).ends("verified");

    assert_eq!(world.model.told(0).split_whitespace().collect::<Vec<_>>(), ["recorded", "[exit", "0]"]);
    assert_mentions(&world.model.told(1), &["neither tested nor committed"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert_eq!(fs::read_to_string(world.path("shop/lib/version")).unwrap(), "uncommitted\n");
}

#[test]
fn setup_runs_once_and_only_its_untracked_files_stay() {
    let world = shop_with_setup("mkdir made && touch made/it loose && echo spoilt > README.md");
    let test = provided("test -e made/it -a -e loose && ! grep -q spoilt README.md");
    for is_first in [true, false] {
        world.model.script([shell("test -e made/it"), fix()]);
        let run = task(&world, &test).ends("verified");
        assert_eq!(world.changed(&run), [CALCULATOR]);
        assert_eq!(run.stderr.contains("Setting up"), is_first, "{}", run.stderr);
    }
}

#[test]
fn setup_follows_the_manifest_and_is_redone_when_its_work_is_spoilt() {
    let world = shop_with_setup("mkdir made && cp requirements.txt made/");
    world.model.script([shell("sh -c true"), write("requirements.txt", "new\n"), shell("sort made/*"), fix()]);
    task(&world, &provided("cmp requirements.txt made/requirements.txt && echo x > made/requirements.txt"))
        .ends("verified");
    assert_mentions(&world.model.told(2), &["new"]);
}

#[test]
fn a_setup_that_installs_a_copy_of_the_project_follows_every_change() {
    let origin = r#"printf '{"url": "file://%s", "dir_info": {}}' "$PWD" > made/direct_url.json"#;
    let world = shop_with_setup(&format!("mkdir made && cp *.py made/ && {origin}"));
    world.model.script([shell("sh -c true"), fix(), shell(&provided("cd made"))]);
    task(&world, &provided("cd made")).ends("verified");
    assert_mentions(&world.model.told(2), &["exit 0"]);
}

#[test]
fn a_setup_that_builds_the_project_follows_every_change() {
    let world = World::shop_with(&[(".gitignore", "build/\n"), (CALCULATOR, &fixed_calculator())]);
    world.configure("[checks]\nsetup = \"mkdir -p build && cp discount_calculator.py build/\"\n");
    world.model.script([set_rate("0.10", "0.20")]);
    task(&world, "grep -q 'RATE = 0.10' build/discount_calculator.py").ends("failed");
}

#[test]
fn setup_alone_learns_of_the_proxy_and_never_of_a_credential() {
    let mut world = shop_with_setup("mkdir made && env > made/env");
    world.set_env("PIP_INDEX_URL", "https://asha:hunter2@index.invalid/simple");
    world.set_env("NPM_TOKEN", "hunter2");
    world.model.script([shell("sort made/env"), shell("env"), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["PIP_INDEX_URL=https://index.invalid/simple"]);
    assert_omits(&world.model.told(0), &["hunter2", KEY, TOKEN]);
    assert_omits(&world.model.told(1), &["PIP_INDEX_URL"]);
}

#[test]
fn a_failed_setup_is_shown_and_verifies_nothing() {
    let world = shop_with_setup("echo no such package; exit 3");
    world.model.script([fix()]);
    let run = world.task(&[]);
    assert_omits(&run.stdout, &["\"verified\""]);
    assert_mentions(&(run.output() + &world.model.everything_sent()), &["no such package"]);
}

#[test]
fn bytecode_from_setup_or_another_tree_decides_nothing() {
    let compile = "python3 -m compileall -q --invalidation-mode unchecked-hash .";
    let world = shop_with_setup(compile);
    world.model.script([fix()]);
    task(&world, &format!("{TEST}; code=$?; {compile}; exit $code")).ends("verified");
}

#[test]
fn cargo_builds_in_the_checkout_stays_warm_and_commits_no_lockfile() {
    let mut world = World::empty();
    world.put("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    world.put(
        "src/main.rs",
        "const RATE: u8 = 15;\nfn main() {}\n\n#[test]\nfn rate() {\n    assert_eq!(RATE, 10);\n}\n",
    );
    world.put(".cargo/config.toml", format!("[build]\ntarget-dir = {:?}\n", world.path("shared")));
    world.commit_and_push("Open the shop");
    world.set_env("CARGO_TARGET_DIR", world.path("shared"));
    let (build, mend) = ("cargo build && target/debug/shop", || edit("src/main.rs", "= 15", "= 10"));
    world.model.script([shell(build), mend()]);
    assert_eq!(world.changed(&task(&world, "cargo test").ends("verified")), ["src/main.rs"]);
    assert_mentions(&world.model.told(0), &["exit 0"]);
    assert!(!world.path("shared").exists());

    world.model.script([
        shell("test -d target/debug/deps -a ! -e target/debug/shop && echo only-the-cache | tr a-z A-Z"),
        mend(),
    ]);
    task(&world, "cargo test").ends("verified");
    assert!(world.model.everything_sent().contains("ONLY-THE-CACHE"));
}

#[test]
fn a_command_that_names_the_users_checkout_still_tests_the_candidate() {
    for (mode, place) in [("none", "shop"), ("auto", "shop"), ("auto", "link")] {
        let mut world = packaged_shop();
        std::os::unix::fs::symlink(world.path("shop"), world.path("link")).unwrap();
        world.set_env("AGENT_SANDBOX", mode);
        let root = world.path(place).display().to_string();
        task(&world, &format!("cd {root} && PYTHONPATH=\"{root}/src\" python3 {IN_TESTS}")).ends("verified");
    }
}

#[test]
fn an_environment_under_the_home_works_with_a_pythonpath_of_the_commands_own() {
    for home in ["~", "$HOME"] {
        let world = packaged_shop();
        let packages = venv(&world, &world.path("home/venvs/shop"));
        fs::write(packages.join("shop.pth"), format!("{}\n", world.path("shop/src").display())).unwrap();
        task(&world, &format!("PYTHONPATH=tests {home}/venvs/shop/bin/python {IN_TESTS}")).ends("verified");
    }
}

#[test]
fn an_installed_copy_in_an_unignored_environment_is_not_tested_in_place_of_the_change() {
    let world = World::empty();
    world.put("pyproject.toml", "[project]\nname = 'shop'\n");
    world.put("src/shop/__init__.py", "RATE = 5\n");
    world.put(
        "tests/test_rate.py",
        "import shop, unittest\nclass Rate(unittest.TestCase):\n    def test_it(self): assert shop.RATE == 10\n",
    );
    world.commit_and_push("Open the shop");
    let copy = venv(&world, &world.path("shop/venv")).join("shop");
    fs::create_dir(&copy).unwrap();
    fs::write(copy.join("__init__.py"), "RATE = 5\n").unwrap();
    world.model.script([edit("src/shop/__init__.py", "5", "10")]);
    let run = world.agent(&["task", TASK, "--json", "--yes"]).ends("verified");
    assert_eq!(world.changed(&run), ["src/shop/__init__.py"]);
}
