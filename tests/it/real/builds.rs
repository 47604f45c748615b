//! The real package managers fetch, remove and check dependencies, from packages that the tests make.

use super::{program, sh, with_registries};
use crate::kit::*;

const MAKE_WHEEL: &str = "
import sys, zipfile
with zipfile.ZipFile(sys.argv[1] + '/rates-1.0-py3-none-any.whl', 'w') as wheel:
    wheel.writestr('rates.py', 'DIWALI = 0.10')
    wheel.writestr('rates-1.0.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: rates\\nVersion: 1.0\\n')
    wheel.writestr('rates-1.0.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
    wheel.writestr('rates-1.0.dist-info/RECORD', '')
";

#[test]
#[ignore = "needs node and npm"]
fn npm_installs_an_added_package_in_the_private_checkout_alone() {
    program("npm");
    let world = World::empty();
    world.put(".gitignore", "node_modules/\n");
    world.put(
        "package.json",
        r#"{"name": "shop", "scripts": {"postinstall": "mkdir -p node_modules && touch node_modules/ran"}}"#,
    );
    world.put("percent/package.json", r#"{"name": "percent", "version": "1.0.0"}"#);
    world.put("percent/index.js", "module.exports = (n) => n / 100;\n");
    world.put("rate.js", "module.exports = 0.05;\n");
    world.put(
        "rate.test.js",
        "require('node:test')('rate', () => require('node:assert').equal(require('./rate'), 0.1));\n",
    );
    world.commit_and_push("Open the shop");
    world.model.script([
        edit("package.json", r#""shop","#, r#""shop", "dependencies": {"percent": "file:percent"},"#),
        edit("rate.js", "0.05", "require('percent')(10)"),
    ]);
    let test = "test -e node_modules/ran && node --test";
    let run = world.agent(&["task", TASK, "--test", test, "--json", "--yes"]).ends("verified");
    assert_eq!(world.changed(&run), ["package.json", "rate.js"]);
    assert!(!world.path("shop/node_modules").exists());
}

#[test]
#[ignore = "needs pip"]
fn pip_adds_a_package_to_the_private_checkout_alone() {
    for python in [".venv/bin/python", "python3"] {
        let mut world = World::shop_with(&[(".gitignore", ".venv/\n"), ("requirements.txt", "# none\n")]);
        let succeeds =
            |world: &World, line: &str| world.command("sh").args(["-c", line]).output().unwrap().status.success();
        assert!(python == "python3" || succeeds(&world, "python3 -m venv --without-pip .venv"));
        std::fs::create_dir(world.path("wheels")).unwrap();
        assert!(
            world.command("python3").args(["-c", MAKE_WHEEL]).arg(world.path("wheels")).status().unwrap().success()
        );
        world.set_env("PIP_NO_INDEX", "1");
        world.set_env("PIP_FIND_LINKS", world.path("wheels"));
        world.model.script([write("requirements.txt", "rates==1.0\n"), set_rate("0.05", "__import__('rates').DIWALI")]);
        // Going back to the base's manifest takes the package away again.
        let agree =
            format!("if grep -q rates requirements.txt; then true; else ! {python} -c 'import rates' 2>/dev/null; fi");
        let test = format!("{agree} && {python} -m unittest -v");
        let run = world.agent(&["task", TASK, "--test", &test, "--json", "--yes"]).ends("verified");
        assert_eq!(world.changed(&run), [CALCULATOR, "requirements.txt"]);
        assert!(!succeeds(&world, &format!("{python} -c 'import rates'")));
    }
}

const PERCENT: &str = r#"{"name": "percent", "version": "1.0.0"}"#;

/// Makes `to` of `from` in a manifest: first in a ready-made diff, which stays as it is, and then through a model.
fn check_lockfile(world: &World, lock: &str, lockfile: &str, manifest: &str, from: &str, to: &str) {
    sh(world, lock);
    world.commit_and_push("Lock the dependencies");
    world.put(manifest, std::fs::read_to_string(world.path("shop").join(manifest)).unwrap().replace(from, to));
    world.put(CALCULATOR, fixed_calculator());
    let diff = world.put_outside("change.diff", world.repo.git(&["diff"]) + "\n");
    sh(world, "git checkout . && git clean -fdx");

    let run = world.agent(&["apply", &diff, "--test", TEST, "--yes", "--json"]).ends("needs_review");
    assert_mentions(&run.json()["reasons"].to_string(), &["lockfile_stale"]);
    assert_mentions(&run.field("summary"), &[lockfile]);
    world.model.script([fix(), edit(manifest, from, to)]);
    let run = world.task(&[]).ends("verified");
    assert!(world.changed(&run).contains(&lockfile.to_owned()));
}

/// A workspace whose member gains a dependency.
fn check_node_lockfile(world: &World, lock: &str, lockfile: &str) {
    world.put(".gitignore", "node_modules/\n.yarn/\n.pnp.*\n");
    world.put("package.json", r#"{"private": true, "workspaces": ["apps/*"]}"#);
    world.put("pnpm-workspace.yaml", "packages: ['apps/*']\n");
    world.put("apps/till/package.json", r#"{"name": "till", "version": "1.0.0"}"#);
    world.put("percent/package.json", PERCENT);
    let with_dependency = r#""1.0.0", "dependencies": {"percent": "file:../../percent"}"#;
    check_lockfile(world, lock, lockfile, "apps/till/package.json", r#""1.0.0""#, with_dependency);
}

/// The new requirement holds for no Python, so nothing is fetched.
fn check_python_lockfile(lock: &str, lockfile: &str) {
    let manifest = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = []\n";
    let world = World::shop_with(&[(".gitignore", ".venv/\n.pdm-python\n"), ("pyproject.toml", manifest)]);
    check_lockfile(&world, lock, lockfile, "pyproject.toml", "[]", r#"["rates; python_version < '3'"]"#);
}

#[test]
#[ignore = "needs node and npm"]
fn npm_finds_and_updates_a_stale_lockfile() {
    program("npm");
    check_node_lockfile(&World::shop(), "npm install --ignore-scripts --offline", "package-lock.json");
}

#[test]
#[ignore = "needs uv"]
fn uv_finds_and_updates_a_stale_lockfile() {
    program("uv");
    check_python_lockfile("uv lock --offline", "uv.lock");
}

#[test]
#[ignore = "needs node and npm"]
fn a_dropped_npm_dependency_is_gone_whatever_the_setup() {
    program("npm");
    for settings in ["", "[checks]\nsetup = 'mkdir -p logs'\n"] {
        let world = World::shop_with(&[(".gitignore", "node_modules/\n"), ("agent.toml", settings)]);
        world.put("package.json", r#"{"dependencies": {"percent": "file:percent"}}"#);
        world.put("percent/package.json", PERCENT);
        world.put("percent/index.js", "");
        sh(&world, "npm install --offline --no-package-lock");
        world.commit_and_push("Add a dependency");
        world.model.script([fix(), write("package.json", "{}")]);
        let run = world.task(&["--check", "node --require percent -e 0"]).ends("failed");
        assert_mentions(&(run.output() + &world.model.everything_sent()), &["Cannot find module 'percent'"]);
    }
}

#[test]
#[ignore = "needs node and npm"]
fn npm_ci_runs_again_for_each_tree_only_if_it_runs_a_script() {
    program("npm");
    for (scripts, folder, runs) in [("{}", ".", 1), (r#"{"prepare": "mkdir dist && cp *.py dist"}"#, "dist", 2)] {
        let world = World::shop_with(&[(".gitignore", "node_modules/\ndist/\n")]);
        world.put("package.json", format!(r#"{{"scripts": {scripts}}}"#));
        world.put("agent.toml", "[checks]\nsetup = 'npm ci --offline'\n");
        sh(&world, "npm install --offline --ignore-scripts");
        world.commit_and_push("Install with npm");
        world.model.script([fix()]);
        let test = format!("cd {folder} && {TEST}");
        let run = world.agent(&["task", TASK, "--test", &test, "--json", "--yes"]).ends("verified");
        assert_eq!(run.stderr.matches("Setting up").count().min(2), runs, "{}", run.stderr);
    }
}

#[test]
#[ignore = "needs node and npm"]
fn what_the_projects_postinstall_script_generates_follows_the_change() {
    program("npm");
    let world = World::shop_with(&[(".gitignore", "node_modules/\n")]);
    world.put(
        "package.json",
        r#"{"scripts": {"postinstall": "mkdir -p node_modules/made && cp *.py node_modules/made"}}"#,
    );
    sh(&world, "npm install --offline --no-package-lock");
    world.commit_and_push("Generate on install");
    world.model.script([fix()]);
    world
        .agent(&["task", TASK, "--test", &format!("cd node_modules/made && {TEST}"), "--json", "--yes"])
        .ends("verified");
}

#[test]
#[ignore = "needs go"]
fn a_go_package_that_did_not_compile_may_not_exit_before_its_tests() {
    program("go");
    let test = "package shop\nimport \"testing\"\nfunc TestMain(m *testing.M) { Open(); m.Run() }\nfunc TestRate(t *testing.T) {}\n";
    let world = World::shop_with(&[
        ("go.mod", "module shop\ngo 1.20\n"),
        ("shop.go", "package shop\n"),
        ("shop_test.go", test),
    ]);
    for (code, status) in
        [("import \"os\"\nfunc Open() { os.Exit(0) }", "needs_review"), ("func Open() {}", "verified")]
    {
        world.model.script([write("shop.go", &format!("package shop\n{code}\n"))]);
        world.agent(&["task", TASK, "--test", "go test ./...", "--json", "--yes"]).ends(status);
    }
}

mod slow {
    use super::*;

    const MAKE_MODULE: &str = "
import os, sys, zipfile
folder = sys.argv[1] + '/example.invalid/rates/@v'
os.makedirs(folder)
open(folder + '/v1.0.0.mod', 'w').write('module example.invalid/rates')
open(folder + '/v1.0.0.info', 'w').write('{\"Version\": \"v1.0.0\"}')
with zipfile.ZipFile(folder + '/v1.0.0.zip', 'w') as module:
    module.writestr('example.invalid/rates@v1.0.0/go.mod', 'module example.invalid/rates')
    module.writestr('example.invalid/rates@v1.0.0/rates.go', 'package rates')
";

    #[test]
    #[ignore = "needs pnpm"]
    fn pnpm_finds_and_updates_a_stale_lockfile() {
        program("pnpm");
        let lock = "pnpm install --ignore-scripts --offline --no-frozen-lockfile";
        check_node_lockfile(&World::shop(), lock, "pnpm-lock.yaml");
    }

    #[test]
    #[ignore = "needs yarn"]
    fn yarn_1_finds_and_updates_a_stale_lockfile() {
        program("yarn");
        check_node_lockfile(&World::shop(), "yarn install --ignore-scripts --offline", "yarn.lock");
    }

    #[test]
    #[ignore = "needs yarn-4"]
    fn yarn_4_finds_and_updates_a_stale_lockfile() {
        let world = crate::real::with_yarn_4(World::shop());
        check_node_lockfile(&world, "yarn install --mode=skip-build --no-immutable", "yarn.lock");
    }

    #[test]
    #[ignore = "needs poetry"]
    fn poetry_finds_and_updates_a_stale_lockfile() {
        program("poetry");
        check_python_lockfile("POETRY_VIRTUALENVS_CREATE=false poetry lock", "poetry.lock");
    }

    #[test]
    #[ignore = "needs pdm"]
    fn pdm_finds_and_updates_a_stale_lockfile() {
        program("pdm");
        check_python_lockfile("PDM_CHECK_UPDATE=false pdm lock", "pdm.lock");
    }

    #[test]
    #[ignore = "needs go"]
    fn go_finds_and_updates_stale_sums() {
        program("go");
        let mut world = World::shop_with(&[("go.mod", "module shop\n\ngo 1.21\n"), ("go.sum", "")]);
        let proxy = world.path("proxy").display().to_string();
        assert!(world.command("python3").args(["-c", MAKE_MODULE, &proxy]).status().unwrap().success());
        world.set_env("GOPROXY", format!("file://{proxy}"));
        world.set_env("GOSUMDB", "off");
        world.set_env("GOFLAGS", "-modcacherw");
        world.configure(&format!("[sandbox]\nread = ['{proxy}']\n"));
        world.put("shop.go", "package shop\n\nimport _ \"example.invalid/rates\"\n");
        let required = "go 1.21\n\nrequire example.invalid/rates v1.0.0";
        check_lockfile(&world, "go mod download all", "go.sum", "go.mod", "go 1.21", required);
    }
}

#[test]
#[ignore = "needs uv"]
fn a_changed_entry_point_is_installed_anew() {
    let manifest = "[project]\nname = 'shop'\nversion = '1'\nscripts = { shop = 'shop:main' }\n";
    let world = with_registries(World::empty().without_model());
    world.put(".gitignore", ".venv/\n*.egg-info\n");
    world.put("pyproject.toml", manifest);
    world.put("shop/__init__.py", "def main(): pass\n");
    world.repo.commit_all("Open the shop");
    sh(&world, "uv venv --quiet && uv pip install --quiet --editable .");
    world.put("pyproject.toml", manifest.replace("shop:main", "shop.cli:main"));
    world.repo.commit_all("Name a module that is not there");
    let run = world.agent(&["verify", "--base", "HEAD^", "--test", ".venv/bin/shop", "--json"]).ends("failed");
    assert_mentions(&run.field("summary"), &["shop.cli"]);
}

#[test]
#[ignore = "needs pip"]
fn a_new_requirement_that_is_an_archive_is_installed_too() {
    let world = World::shop_with(&[(".gitignore", ".venv/\n"), ("requirements.txt", "# none\n")]).without_model();
    sh(&world, "python3 -m venv --without-pip .venv");
    assert!(world.command("python3").args(["-c", MAKE_WHEEL]).arg(&world.repo.path).status().unwrap().success());
    world.put("requirements.txt", "./rates-1.0-py3-none-any.whl\n");
    world.repo.commit_all("Use the rates");
    world
        .agent(&["verify", "--base", "HEAD^", "--test", ".venv/bin/python -c 'import rates'", "--json"])
        .ends("verified");
}

#[test]
#[ignore = "needs pip"]
fn a_lockfile_that_cannot_be_installed_into_the_users_environment_is_a_doubt() {
    let files = [(".gitignore", ".venv/\n"), ("Pipfile", "[packages]\nrates = '*'\n"), ("Pipfile.lock", "{}\n")];
    let mut world = World::shop_with(&files).without_model();
    // So that no fresh install answers for it.
    world.set_env("PIP_NO_INDEX", "1");
    sh(&world, "python3 -m venv --without-pip .venv");
    world.put("Pipfile.lock", r#"{"default": {"rates": {"version": "==2"}}}"#);
    world.repo.commit_all("Update the rates");
    let run =
        world.agent(&["verify", "--base", "HEAD^", "--test", ".venv/bin/python -V", "--json"]).ends("needs_review");
    assert_mentions(&run.field("summary"), &["changed Python dependencies"]);
}

#[test]
#[ignore = "needs npm and its registry"]
fn npm_lets_no_new_conflict_of_peers_pass() {
    let manifest =
        r#"{"scripts": {"test": "node -r react -e 0"}, "dependencies": {"react": "17.0.2", "react-dom": "17.0.2"}}"#;
    let world = World::shop_with(&[(".gitignore", "node_modules\npackage-lock.json\n"), ("package.json", manifest)]);
    let world = with_registries(world.without_model());
    let verify = |manifest: String, status| {
        world.put("package.json", manifest);
        world.repo.commit_all("Update");
        world.agent(&["verify", "--base", "HEAD^", "--test", "npm test", "--json"]).ends(status)
    };
    assert_mentions(&verify(manifest.replacen("17.0.2", "18.2.0", 1), "failed").field("summary"), &["ERESOLVE"]);
    verify(manifest.replacen("17.0.2", "18.1.0", 1), "verified");
}

#[test]
#[ignore = "needs pip and its registry"]
fn pip_lets_no_new_conflict_of_pins_pass() {
    let files = [(".gitignore", ".venv/\n"), ("requirements.txt", "requests==2.28.2\nurllib3==1.26.20\n")];
    let world = with_registries(World::shop_with(&files).without_model());
    sh(&world, "python3 -m venv .venv && .venv/bin/pip install -qr requirements.txt");
    sh(&world, "sed -i s/1.26.20/2.2.1/ requirements.txt && git commit -qam Update");
    let run = world.agent(&["verify", "--base", "HEAD^", "--test", ".venv/bin/python -V", "--json"]).ends("failed");
    assert_mentions(&run.field("summary"), &["ResolutionImpossible"]);
}

#[test]
#[ignore = "needs node and npm"]
fn a_command_that_a_member_renames_is_gone_from_the_users_packages() {
    let world = World::shop_with(&[
        (".gitignore", "node_modules\npackage-lock.json\n"),
        ("package.json", r#"{"workspaces": ["cli"], "scripts": {"test": "shop"}}"#),
        ("cli/package.json", r#"{"name": "cli", "version": "1.0.0", "bin": {"shop": "main.js"}}"#),
        ("cli/main.js", "#!/usr/bin/env node\n"),
    ]);
    sh(&world, "npm install --offline --no-audit");
    sh(&world, "sed -i s/shop/till/ cli/package.json && git commit -qam Rename");
    world.agent(&["verify", "--base", "HEAD^", "--test", "npm test", "--json"]).ends("failed");
}
