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
    // A fresh install must not ask a registry for the names that these tests make up.
    world.put_outside("home/.config/pip/pip.conf", "[global]\nno-index = true\n");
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
fn only_the_untracked_files_of_setup_stay() {
    let world = shop_with_setup("mkdir made && touch made/it loose && echo spoilt > README.md");
    let test = provided("test -e made/it -a -e loose && ! grep -q spoilt README.md");
    world.model.script([shell("test -e made/it"), fix()]);
    assert_eq!(world.changed(&task(&world, &test).ends("verified")), [CALCULATOR]);
}

#[test]
fn a_setup_that_only_installs_runs_once() {
    let world = shop_with_setup("cd . && cargo fetch");
    world.put("Cargo.toml", "[workspace]\n");
    world.commit_and_push("Add a manifest");
    for is_first in [true, false] {
        world.model.script([fix()]);
        let run = task(&world, TEST).ends("verified");
        assert_eq!(run.stderr.matches("Setting up").count(), usize::from(is_first), "{}", run.stderr);
    }
}

#[test]
fn any_other_setup_follows_every_change() {
    for (rate, status) in [("0.10", "verified"), ("0.50", "failed")] {
        let world = shop_with_setup("python3 render.py");
        world.put("render.py", "import os, shutil\nos.mkdir('made')\nshutil.copy('rate.txt', 'made')\n");
        world.put("rate.txt", "0.1\n");
        world.put(CALCULATOR, shop_file(CALCULATOR).replace("= 0.05", "= float(open('made/rate.txt').read())"));
        world.commit_and_push("Render the rate");
        world.model.script([write("rate.txt", rate)]);
        task(&world, TEST).ends(status);
    }
}

#[test]
fn a_program_that_setup_built_with_cargo_is_there_for_every_check() {
    let world = shop_with_setup("cargo build");
    world.put("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n");
    world.put("src/main.rs", "fn main() {}\n");
    world.commit_and_push("Add a program");
    world.model.script([fix()]);
    world.task(&["--check", "target/debug/shop"]).ends("verified");
}

#[test]
fn no_test_run_sees_what_another_wrote() {
    let places = "$TMPDIR/left ~/left ~/.cache/left ~/.cargo/left ~/.tool/left made/left vendor/left target/left/it";
    let leaves = format!(
        "for file in {places}; do test ! -e $file || exit 9; mkdir -p $(dirname $file); touch $file; done; \
         for file in ~/.tool/made made/it; do test ! -s $file || exit 9; echo spoilt >> $file; done; \
         test ! -e $TMPDIR/of-setup && touch target/CACHEDIR.TAG"
    );
    for sandbox in ["auto", "none"] {
        let world = shop_with_setup("mkdir made ~/.tool && touch made/it ~/.tool/made $TMPDIR/of-setup");
        world.put(".gitignore", "made/\nvendor/\n");
        world.commit_and_push("Ignore the dependencies");
        world.put("vendor/library", "");
        world.model.script([fix()]);
        let flags = ["--test", &provided(&leaves), "--check", &leaves, "--sandbox", sandbox];
        world.agent(&[&["task", TASK, "--json", "--yes"], &flags[..]].concat()).ends("verified");
        assert!(!world.path("home/left").exists());
    }
}

#[test]
fn without_a_sandbox_tests_keep_the_users_logins_and_toolchains() {
    let world = World::shop();
    world.put_outside("home/.npmrc", "//registry.invalid/:_authToken=mine\n");
    world.put_outside("home/.nvm/nvm.sh", "");
    world.model.script([fix()]);
    let check = "grep -q mine ~/.npmrc && test -e ~/.nvm/nvm.sh && git config user.name | grep -q Asha";
    world.task(&["--sandbox", "none", "--check", check]).ends("verified");
}

#[test]
fn a_check_that_rewrites_a_file_at_once_and_keeps_its_size_has_not_judged_the_tree() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.50")]);
    let rewrite = format!(
        "touch -r {CALCULATOR} $TMPDIR/time && text=$(sed 's/= 0.50/= 0.10/' {CALCULATOR}) && \
         echo \"$text\" > {CALCULATOR} && touch -r $TMPDIR/time {CALCULATOR}"
    );
    let run = task(&world, &provided(&rewrite));
    assert_ne!(run.field("status"), "verified");
    assert_mentions(&run.field("summary"), &[CALCULATOR]);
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

/// What pip leaves of a distribution.
fn install(packages: &Path, name: &str, files: &[(&str, &str)], requires: &[&str]) -> PathBuf {
    let about = packages.join(format!("{name}-1.dist-info"));
    fs::create_dir_all(&about).unwrap();
    for (path, text) in files {
        fs::create_dir_all(packages.join(path).parent().unwrap()).unwrap();
        fs::write(packages.join(path), text).unwrap();
    }
    fs::write(about.join("RECORD"), files.iter().map(|(path, _)| format!("{path},,\n")).collect::<String>()).unwrap();
    let requires: String = requires.iter().map(|other| format!("Requires-Dist: {other}\n")).collect();
    fs::write(about.join("METADATA"), format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{requires}")).unwrap();
    about
}

#[test]
#[ignore = "takes long"]
fn a_copy_that_the_user_installed_is_not_tested_in_place_of_the_change() {
    for (folder, file, environment, python, setup) in [
        ("src/", "rates.py", "shop/.venv", "python -I", ""),
        ("", "rates.py", "outside", "python", "true"),
        ("lib/", "rates/__init__.py", "outside", "python", ""),
        ("src/", "acme/rates/__init__.py", "shop/.venv", "python", "mkdir -p logs"),
    ] {
        let world = World::empty();
        let source = format!("{folder}{file}");
        let module = file.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
        world.put(&source, "RATE = 5\n");
        let test = "class Rate(unittest.TestCase):\n    def test_it(self): assert RATE == 10\n";
        world.put("tests/test_rate.py", format!("import unittest\nfrom {module} import RATE\n{test}"));
        world.put(".gitignore", ".venv\n");
        if !setup.is_empty() {
            world.configure(&format!("[checks]\nsetup = '{setup}'\n"));
        }
        world.commit_and_push("Open the shop");
        let about = install(&venv(&world, &world.path(environment)), "shop", &[(file, "RATE = 5\n")], &[]);
        let origin = serde_json::json!({"url": format!("file://{}", world.path("shop").display()), "dir_info": {}});
        fs::write(about.join("direct_url.json"), origin.to_string()).unwrap();
        world
            .model
            .script([write(&format!("{folder}new.py"), "TEN = 10\n"), write(&source, "from new import TEN as RATE\n")]);
        let test = format!("cd tests && {}/bin/{python} -m unittest -v", world.path(environment).display());
        task(&world, &test).ends("verified");
    }
}

#[test]
fn a_requirements_file_that_is_no_longer_included_asks_for_nothing() {
    let code = format!("{}import tax\n", shop_file("order_service.py"));
    let world = World::shop_with(&[
        (".gitignore", ".venv\n"),
        ("requirements.txt", "-r requirements/base.txt\n"),
        ("requirements/base.txt", "tax\n"),
        ("order_service.py", &code),
    ]);
    install(&venv(&world, &world.path("shop/.venv")), "tax", &[("tax.py", "")], &[]);
    world.model.script([fix(), write("requirements.txt", "# none\n")]);
    assert_mentions(&task(&world, ".venv/bin/python -m unittest").ends("failed").stderr, &["3 passed, 1 failed"]);
}

#[test]
#[ignore = "takes long"]
fn a_dropped_requirement_is_gone_unless_another_needs_it() {
    for (environment, kept, imported, status) in [
        ("shop/.venv", "", "tax", "failed"),
        ("outside", "", "rounding", "failed"),
        ("outside", "till", "tax", "failed"),
        ("outside", "till[india]", "tax", "verified"),
        ("outside", "", "runner, tax", "verified"),
        ("outside", "", "linter", "verified"),
    ] {
        let code = format!("{}import {imported}\n", shop_file("order_service.py"));
        let requirements = format!("Tax==1\n{kept}\n");
        let world = World::shop_with(&[
            (".gitignore", ".venv\n"),
            ("requirements.txt", &requirements),
            ("order_service.py", &code),
        ]);
        let packages = venv(&world, &world.path(environment));
        let about = install(&packages, "tax", &[("tax/__init__.py", "")], &["rounding>=1", "linter"]);
        fs::write(install(&packages, "linter", &[("linter.py", "")], &[]).join("REQUESTED"), "").unwrap();
        fs::write(about.join("entry_points.txt"), "[plugins]\ntax = tax\n").unwrap();
        install(&packages, "rounding", &[("rounding.py", "")], &[]);
        install(&packages, "till", &[("till.py", "")], &["tax; extra == 'india'"]);
        install(&packages, "runner", &[("runner.py", "")], &["tax"]);
        world.model.script([fix(), write("requirements.txt", &format!("{kept}\n"))]);
        let python = world.path(environment).join("bin/python").display().to_string();
        let plugins = "import importlib.metadata as m; [plugin.load() for plugin in m.entry_points(group='plugins')]";
        let run = task(&world, &format!("{python} -c \"{plugins}\" && {python} -m unittest -v")).ends(status);
        assert_mentions(&run.stderr, &["3 passed, 1 failed"]);
    }
}

/// A crate that has yet to use the one beside it.
fn shop_with_crates(lockfile: &str) -> World {
    let manifest = |name: &str| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    World::shop_with(&[
        ("Cargo.toml", &manifest("shop")),
        ("src/lib.rs", ""),
        ("Cargo.lock", lockfile),
        ("percent/Cargo.toml", &manifest("percent")),
        ("percent/src/lib.rs", ""),
    ])
}

#[test]
#[ignore = "takes long"]
fn cargo_updates_its_lockfile_only_where_the_change_makes_it_stale() {
    let locked = "version = 4\n\n[[package]]\nname = \"shop\"\nversion = \"1.0.0\"\n";
    let updated =
        format!("{locked}dependencies = [\"percent\"]\n\n[[package]]\nname = \"percent\"\nversion = \"1.0.0\"\n");
    let append = |text: &str| edit("Cargo.toml", "'2021'\n", &format!("'2021'\n{text}\n"));
    let depend = || append("[dependencies]\npercent = { path = 'percent' }");
    for (lockfile, change, is_stale) in [
        (locked, vec![depend()], true),
        (locked, vec![edit("Cargo.toml", "1.0.0", "1.1.0")], true),
        (locked, vec![depend(), write("Cargo.lock", &updated)], false),
        ("version = 4\n", vec![append("description = 'A shop'")], false),
        ("version = 4\n", vec![edit("percent/Cargo.toml", "1.0.0", "1.1.0")], false),
    ] {
        let world = shop_with_crates(lockfile);
        world.model.script(change.into_iter().chain([fix()]));
        let run = world.task(&[]).ends("verified");
        assert_eq!(run.stderr.contains("Updating Cargo.lock"), is_stale, "{}", run.output());
        assert!(!is_stale || world.changed(&run).contains(&"Cargo.lock".into()));
    }
}

#[test]
#[ignore = "takes long"]
fn an_updated_lockfile_waits_for_approval_and_stays_stale_if_it_is_refused() {
    let world = shop_with_crates("version = 4\n\n[[package]]\nname = \"shop\"\nversion = \"1.0.0\"\n");
    for (decision, status) in [(&["--approve"][..], "verified"), (&["--reject", "Leave it"], "needs_review")] {
        world.model.script([edit("Cargo.toml", "1.0.0", "1.1.0"), fix()]);
        world.task_without_yes(&[]).ends("waiting");
        world.resume(&["--approve"]).ends("waiting");
        assert_mentions(&world.resume(&["--approve"]).ends("waiting").output(), &["+++ b/Cargo.lock"]);
        let run = world.resume(decision).ends(status);
        assert_eq!(world.changed(&run).contains(&"Cargo.lock".into()), status == "verified");
    }
}

#[test]
#[ignore = "takes long"]
fn a_lockfile_that_no_tool_answers_for_is_a_doubt() {
    let mut world = World::shop_with(&[("pyproject.toml", "[project]\nversion = '1'\n"), ("poetry.lock", "")]);
    world.put_outside("tools/poetry", "#!/bin/sh\n[ \"$1\" != check ] || { echo 'cannot tell'; exit 1; }\n");
    world.set_env("PATH", format!("{}:{}", world.path("tools").display(), std::env::var("PATH").unwrap()));
    world.model.script([edit("pyproject.toml", "'1'", "'2'"), fix()]);
    let run = world.task(&[]).ends("needs_review");
    assert_mentions(&run.stdout, &["unproven", "poetry.lock"]);
}
