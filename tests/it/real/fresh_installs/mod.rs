//! A change that breaks a fresh install is not `verified` on the strength of what the user has, or of a guess.

mod caches;
mod monorepos;
mod second_run;
mod slow;

use super::{program, sh, with_registries};
use crate::kit::*;

/// Takes a folder, and for each wheel `name-version`, followed by `:` and a requirement if it has one.
const MAKE_WHEELS: &str = "
import os, sys, zipfile
os.makedirs(sys.argv[1])
for release, _, needed in (word.partition(':') for word in sys.argv[2:]):
    name, version = release.split('-')
    about = f'Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n' + (needed and f'Requires-Dist: {needed}\\n')
    files = {
        f'{name}.py': '',
        f'{release}.dist-info/METADATA': about,
        f'{release}.dist-info/WHEEL': 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n',
    }
    with zipfile.ZipFile(f'{sys.argv[1]}/{release}-py3-none-any.whl', 'w') as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
        wheel.writestr(f'{release}.dist-info/RECORD', ''.join(f'{path},,\\n' for path in files))
";

fn shop_with_wheels(files: &[(&str, &str)]) -> World {
    with_wheels(World::shop_with(&[&[(".gitignore", ".venv/\n")], files].concat()))
}

/// `tax` needs `rounding` in versions 1 and 3, and `till` needs the first `tax`.
fn with_wheels(world: World) -> World {
    let mut world = world.without_model();
    let wheels = world.path("wheels");
    let releases = ["rounding-1", "tax-1:rounding", "tax-2", "tax-3:rounding", "till-1:tax<2", "black-1:rounding"];
    let made = world.command("python3").args(["-c", MAKE_WHEELS]).arg(&wheels).args(releases).status();
    assert!(made.unwrap().success());
    world.set_env("PIP_NO_INDEX", "1");
    world.set_env("PIP_FIND_LINKS", &wheels);
    world.set_env("UV_FIND_LINKS", &wheels);
    world
}

/// Verifies what the shell line `change` does to the commit at hand, and goes back to that commit.
#[track_caller]
fn verify_with(world: &World, change: &str, flags: &[&str], status: &str) -> Run {
    sh(world, &format!("{change} && git add -A && git commit -qm Change"));
    let run = world.agent(&[&["verify", "--base", "HEAD^", "--json"], flags].concat()).ends(status);
    sh(world, "git reset -q --hard HEAD^");
    run
}

#[track_caller]
fn verify(world: &World, change: &str, test: &str, status: &str) -> String {
    verify_with(world, change, &["--test", test], status).output()
}

#[test]
#[ignore = "needs pip"]
fn what_only_the_old_version_of_a_requirement_needed_is_gone() {
    for folder in ["shop/.venv", "outside"] {
        let world = shop_with_wheels(&[("requirements.txt", "tax==1\n")]);
        let folder = world.path(folder).display().to_string();
        sh(&world, &format!("python3 -m venv {folder} && {folder}/bin/pip install -qr requirements.txt"));
        let test = format!("{folder}/bin/python -c 'import rounding'");
        assert_mentions(&verify(&world, "echo tax==2 >requirements.txt", &test, "failed"), &["No module named"]);
        verify(&world, "echo tax==3 >requirements.txt", &test, "verified");
    }
}

#[test]
#[ignore = "needs pip"]
fn only_the_arguments_of_pip_in_ci_are_installed() {
    let script = "if [ -f more.txt ]; then pip install -r more.txt; fi\n          pip install --extra-index-url https://own.invalid black | tee log\n          \
        pip install -e common\n          pip install -i https://own.invalid rates";
    let steps = format!("      - run: |\n          {script}\n      - run: python -m unittest\n");
    let workflow = format!("on: push\njobs:\n  test:\n    steps:\n{steps}");
    let world = shop_with_wheels(&[
        ("requirements.txt", "rounding\n"),
        ("more.txt", "till\n"),
        (".github/workflows/ci.yml", &workflow),
    ]);
    // No wheel is named `fi`, `tee`, `common` or `rates`, so asking for one would fail the install.
    verify(&world, "touch shop.py", "python3 -c 'import till, black'", "verified");
}

#[test]
#[ignore = "needs pip"]
fn the_pins_of_a_project_that_declares_its_own_dependencies_are_installed() {
    let world = with_registries(
        World::shop_with(&[
            (
                "pyproject.toml",
                "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['six']\n[tool.setuptools]\npy-modules = []\n",
            ),
            ("requirements.txt", "six==1.16.0\n"),
            ("requirements-dev.txt", "iniconfig\n"),
        ])
        .without_model(),
    );
    let test = "python3 -c 'import six; assert six.__version__ == \"1.16.0\"'";
    verify(&world, "touch shop.py", test, "verified");
    verify(&world, "echo six==1.15.0 >requirements.txt", test, "failed");
}

#[test]
#[ignore = "needs pip"]
fn a_folder_that_is_a_dependency_is_not_taken_from_the_index() {
    for settings in [
        ("Pipfile", "[packages]\nsix = {path = './six', editable = true}\n"),
        ("tox.ini", "[testenv]\ndeps = {toxinidir}/six\n"),
    ] {
        let setup = ("six/setup.py", "import setuptools\nsetuptools.setup(name='six', py_modules=['tax'])\n");
        let files = [settings, setup, ("six/tax.py", "RATE = 18\n"), (".gitignore", "*.egg-info\n__pycache__\n")];
        let world = with_registries(World::shop_with(&files).without_model());
        verify(&world, "touch shop.py", "python3 -c 'import tax'", "verified");
    }
}

#[test]
#[ignore = "needs uv"]
fn a_neighbour_is_installed_as_ci_or_the_manifest_says() {
    let setup = "import setuptools\nsetuptools.setup(name='six', version='1', py_modules=['tax'])\n";
    let standard = "[project]\nname = 'api'\nversion = '1'\ndependencies = ['six']\n";
    let by_uv = format!("{standard}[tool.uv.sources]\nsix = {{path = '../six', editable = true}}\n");
    let by_poetry = "[build-system]\nrequires = ['poetry-core']\nbuild-backend = 'poetry.core.masonry.api'\n\
        [tool.poetry]\nname = 'api'\nversion = '1'\n[tool.poetry.dependencies]\nsix = {path = '../six'}\n";
    let ci = "on: push\njobs: {test: {steps: [run: pip install -e six -e api, run: cd api && python -m unittest]}}\n";
    for (manifest, workflow) in [(standard, ci), (&by_uv, ""), (by_poetry, "")] {
        let files = [
            (".gitignore", "*.egg-info\n__pycache__\nbuild\n"),
            (".github/workflows/ci.yml", workflow),
            ("six/setup.py", setup),
            ("six/tax.py", ""),
            ("api/pyproject.toml", manifest),
            ("api/api.py", ""),
        ];
        let world = with_registries(World::shop_with(&files).without_model());
        verify(&world, "echo A=1 >api/api.py", "cd api && python3 -c 'import tax'", "verified");
    }
}

#[test]
#[ignore = "needs pip"]
fn pip_is_sent_where_a_list_of_requirements_says() {
    let world = shop_with_wheels(&[]);
    world.put("requirements.txt", "--find-links wheels\n");
    sh(&world, "mv ../wheels . && mkdir ../wheels && python3 -m venv .venv");
    world.repo.commit_all("Use our own wheels");
    verify(&world, "echo rounding >>requirements.txt", ".venv/bin/python -c 'import rounding'", "verified");
}

#[test]
#[ignore = "needs pip"]
fn what_a_pipfile_or_ci_takes_from_its_own_index_is_not_asked_of_another() {
    let pipfile = "[[source]]\nurl = 'file:///own'\n[packages]\nrounding = '*'\n";
    let ci =
        "on: push\njobs: {test: {steps: [run: PIP_INDEX_URL=file:///own pip install rates, run: python -m unittest]}}";
    let world = shop_with_wheels(&[("Pipfile", pipfile), (".github/workflows/ci.yml", ci)]);
    let said = verify(&world, "touch shop.py", "python3 -c 'import rounding'", "verified");
    assert_mentions(&said, &["pip install rounding --index-url file:///own"]);
}

#[test]
#[ignore = "needs uv"]
fn what_a_lockfile_no_longer_names_is_gone() {
    program("uv");
    let manifest = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['tax']\n\
                    [tool.uv]\nno-index = true\n";
    let world = shop_with_wheels(&[("pyproject.toml", manifest)]);
    sh(&world, "uv sync -q -P tax==1 && git add -A && git commit -qm Lock");
    let test = ".venv/bin/python -c 'import rounding'";
    assert_mentions(&verify(&world, "uv lock -q -P tax==2", test, "failed"), &["No module named"]);
    verify(&world, "uv lock -q -P tax==3", test, "verified");
}

#[test]
#[ignore = "needs pip"]
fn lists_of_requirements_must_still_install() {
    let world = shop_with_wheels(&[
        ("requirements.txt", "tax==1\n"),
        ("requirements-dev.txt", "-r requirements.txt\ntill\n"),
        ("requirements-docs.txt", "-r requirements.txt\ntill==2\n"),
    ]);
    sh(&world, "python3 -m venv .venv && .venv/bin/pip install -qr requirements-dev.txt");
    for (change, status, said) in [
        ("echo 'tax>=1' >requirements.txt", "verified", "verified"),
        ("echo tax==2 >requirements.txt", "failed", "ResolutionImpossible"),
        ("echo 'tax==1; python_version < \"3\"' >requirements.txt", "verified", "fresh install"),
        ("git mv requirements.txt base-requirements.txt", "needs_review", "No such file"),
    ] {
        assert_mentions(&verify(&world, change, ".venv/bin/python -c 'import tax'", status), &[said]);
    }
}

#[test]
#[ignore = "needs pip and its registry"]
fn a_plugin_that_the_change_calls_for_must_be_declared() {
    let world = World::shop_with(&[("requirements-dev.txt", "pytest\niniconfig\nsix\n")]).without_model();
    let world = with_registries(world);
    sh(&world, "sed -i s/0.05/0.10/ discount_calculator.py && git commit -qam Fix");
    let settings = r"printf '[pytest]\naddopts = --cov\n' >pytest.ini";
    let test = "python3 -m pytest";
    assert_mentions(&verify(&world, settings, test, "failed"), &["unrecognized arguments"]);
    verify(&world, &format!("{settings} && echo pytest-cov >>requirements-dev.txt"), test, "verified");
}

#[test]
#[ignore = "needs uv and its registry"]
fn a_project_must_still_build_when_files_come_and_go() {
    program("uv");
    let world = with_registries(World::empty().without_model());
    world.put(".gitignore", ".venv/\n*.egg-info\n");
    let backend = "[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n";
    world.put("pyproject.toml", format!("[project]\nname = 'shop'\nversion = '1'\n{backend}"));
    world.put("shop/__init__.py", "");
    world.repo.commit_all("Open the shop");
    sh(&world, "uv venv --quiet && uv pip install --quiet --editable .");
    let test = ".venv/bin/python -c 'import shop'";
    let said = verify(&world, "mkdir till && touch till/__init__.py", test, "needs_review");
    assert_mentions(&said, &["Multiple top-level packages"]);
    verify(&world, "mkdir shop/till && touch shop/till/__init__.py", test, "verified");
    sh(&world, "uv pip uninstall --quiet shop");
    let said = verify(&world, "mkdir till && touch till/__init__.py", test, "needs_review");
    assert_mentions(&said, &["not in a fresh install: `build_editable` failed (exit 1): error: Multiple top-level"]);
}

/// With the packages that the user has installed.
fn node_shop(scripts: &str, test: &str) -> World {
    program("npm");
    let manifest = format!(r#"{{"scripts": {{{scripts}, "test": "node shop.test.js"}}}}"#);
    let ignored = "node_modules\ndist\npackage-lock.json\n";
    let files = [(".gitignore", ignored), ("package.json", &manifest), ("rate.js", ""), ("shop.test.js", test)];
    let world = World::shop_with(&files).without_model();
    sh(&world, "npm install --offline --no-audit");
    world
}

const BUILD: &str = r#""build": "mkdir -p dist && cp rate.js dist""#;

#[test]
#[ignore = "needs node and npm"]
fn a_build_is_guessed_only_where_the_base_needs_that_too() {
    let world = node_shop(&format!(r#"{BUILD}, "prepare": "npm run build""#), "require('./dist/rate')");
    for change in ["npm pkg delete scripts.prepare", "echo ignore-scripts=true >.npmrc"] {
        assert_mentions(&verify(&world, change, "npm test", "failed"), &["Cannot find module"]);
    }
    for (first, second, status) in [("npm test", "npm run build", "failed"), ("npm run build", "npm test", "verified")]
    {
        let job = format!("{{runs-on: ubuntu-latest, steps: [{{run: {first}}}, {{run: {second}}}]}}");
        world.put(".github/workflows/ci.yml", format!("on: push\njobs: {{test: {job}}}\n"));
        world.repo.commit_all("Build in CI");
        verify(&world, "npm pkg delete scripts.prepare", "npm test", status);
    }
    verify(&node_shop(BUILD, "require('./dist/rate')"), "echo // >rate.js", "npm test", "verified");
}

#[test]
#[ignore = "needs node and npm"]
fn what_a_dropped_install_script_made_is_gone() {
    let world = node_shop(r#""postinstall": "mkdir -p node_modules && cp rate.js node_modules""#, "require('rate')");
    let said = verify(&world, "npm pkg delete scripts.postinstall", "npm test", "failed");
    assert_mentions(&said, &["Cannot find module"]);
}

#[test]
#[ignore = "needs node and npm"]
fn a_new_script_that_would_stop_an_install_is_run() {
    let world = node_shop(BUILD, "");
    for (script, said) in [("preinstall='node missing.js'", "npm run preinstall"), ("prepare=husky", "npm run prepare")]
    {
        assert_mentions(&verify(&world, &format!("npm pkg set scripts.{script}"), "npm test", "needs_review"), &[said]);
    }
}

#[test]
#[ignore = "needs pip"]
fn a_new_import_that_only_the_user_has_installed_is_a_doubt() {
    let in_doubt = "without `till`, which the change imports and no manifest declares";
    for (folder, why) in [("shop/.venv", "No module named 'till'"), ("outside", in_doubt)] {
        let world = shop_with_wheels(&[("requirements.txt", "tax==1\n"), ("shop.py", "")]);
        let folder = world.path(folder).display().to_string();
        sh(&world, &format!("python3 -m venv {folder} && {folder}/bin/pip install -qr requirements.txt till"));
        let test = format!("{folder}/bin/python -c 'import shop'");
        let said = verify(&world, "echo import os, till >shop.py", &test, "needs_review");
        assert_mentions(&said, &[why]);
        verify(&world, "echo import till >shop.py && echo till >>requirements.txt", &test, "verified");
        verify(&world, "echo import rounding, order_service >shop.py", &test, "verified");
    }
}

#[test]
#[ignore = "needs pip and uv"]
fn an_environment_that_is_older_than_the_base_is_brought_up_to_it() {
    program("uv");
    let manifest = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['tax']\n\
                    [tool.uv]\nno-index = true\n";
    let with_pip = "python3 -m venv .venv && .venv/bin/pip install -q tax==1";
    for (file, install) in [
        (("requirements.txt", "tax>=2\n"), with_pip),
        (("setup.py", "setup(install_requires=['tax>=2'], extras_require={'old': ['tax<2']})\n"), with_pip),
        (("setup.cfg", "[options]\ninstall_requires =\n  tax>=2\n"), with_pip),
        (
            ("pyproject.toml", manifest),
            "uv sync -q -P tax==1 && uv lock -q -P tax==3 && git add -A && git commit -qm Lock",
        ),
    ] {
        let world = shop_with_wheels(&[file]);
        sh(&world, install);
        let test = r#".venv/bin/python -c 'from importlib.metadata import version; assert version("tax") == "3"'"#;
        verify(&world, "touch shop.py", test, "verified");
    }
}

#[test]
#[ignore = "needs uv and its registry"]
fn a_changed_setup_script_must_still_run() {
    program("uv");
    let world = with_registries(World::empty().without_model());
    world.put(".gitignore", ".venv/\n*.egg-info\n");
    world.put("setup.py", "from setuptools import setup\nsetup(name='shop', package_dir={'': 'src'})\n");
    world.put("src/shop/__init__.py", "");
    world.repo.commit_all("Open the shop");
    sh(&world, "uv venv --quiet && uv pip install --quiet --editable .");
    let said = verify(&world, "echo import missing >>setup.py", ".venv/bin/python -c 'import shop'", "needs_review");
    assert_mentions(&said, &["No module named 'missing'"]);
}

#[test]
#[ignore = "needs npm and its registry"]
fn the_users_node_modules_count_only_as_far_as_an_install_would_make_them() {
    let world = with_registries(node_shop(BUILD, "require('./rate')"));
    world.put(".gitignore", "node_modules\n");
    sh(&world, "npm install -s uuid@9 && git add -A && git commit -qm Lock && npm install -s --no-save ms@2");
    let said = verify(&world, r#"echo "require('ms')" >rate.js"#, "npm test", "needs_review");
    assert_mentions(&said, &["fresh install", "Cannot find module 'ms'"]);
    verify(&world, r#"echo "require('uuid'); require('node:fs')" >rate.js"#, "npm test", "verified");

    let fixture = "test/app/node_modules/plugin";
    let change = format!(r#"mkdir -p {fixture} && touch {fixture}/index.js && echo "require('./{fixture}')" >rate.js"#);
    assert_mentions(&verify(&world, &change, "npm test", "failed"), &["Cannot find module"]);

    sh(&world, "npm install -s --no-save uuid@3");
    assert_mentions(&verify(&world, r#"echo "require('uuid/v4')" >rate.js"#, "npm test", "failed"), &["./v4"]);
}

#[test]
#[ignore = "needs node and pytest"]
fn a_suite_that_fails_for_want_of_tests_is_not_reported_as_passing() {
    program("pytest");
    let world = with_registries(World::empty().without_model());
    world.put("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    world.put("shop.test.js", "require('node:test')('opens', () => {});\n");
    world.put("gpu/pytest.ini", "[pytest]\n");
    world.put("gpu/requirements.txt", "pytest\n");
    world.put("gpu/tests/test_gpu.py", "import pytest\npytest.importorskip('no_gpu')\ndef test_gpu(): pass\n");
    world.repo.commit_all("Open the shop");
    sh(&world, "echo 1 >shop.js && git add -A && git commit -qm JavaScript");
    let run = world.agent(&["verify", "--base", "HEAD^", "--json"]).ends("verified");
    assert_eq!(run.json()["tests"]["command"], "npm test");
    assert_mentions(&run.json()["notices"].to_string(), &["suite_not_run"]);
    sh(&world, "echo x = 1 >gpu/kernel.py && git add -A && git commit -qm Python");
    let run = world.agent(&["verify", "--base", "HEAD^^", "--json"]).ends("needs_review");
    assert_mentions(&run.json()["reasons"].to_string(), &["no_tests"]);
}

#[test]
#[ignore = "needs node and npm"]
fn a_build_that_the_test_script_drops_is_not_guessed_in_its_place() {
    program("npm");
    let world = World::shop_with(&[
        (".gitignore", "node_modules\ndist\npackage-lock.json\n"),
        (
            "package.json",
            r#"{"workspaces": ["rates", "till"], "scripts": {"test": "npm run build -w rates && node till"}}"#,
        ),
        (
            "rates/package.json",
            &format!(r#"{{"name": "rates", "version": "1.0.0", "main": "dist/rate.js", "scripts": {{{BUILD}}}}}"#),
        ),
        ("rates/rate.js", ""),
        ("till/package.json", r#"{"name": "till", "version": "1.0.0", "dependencies": {"rates": "1.0.0"}}"#),
        ("till/index.js", "require('rates')"),
    ]);
    let said = verify(&world.without_model(), "npm pkg set scripts.test='node till'", "npm test", "failed");
    assert_mentions(&said, &["Cannot find module"]);
}

#[test]
#[ignore = "needs node and npm"]
fn a_preinstall_script_runs_unless_it_would_undo_the_install() {
    let world = node_shop(r#""preinstall": "mkdir -p dist && cp rate.js dist""#, "");
    verify(&world, "echo // >rate.js", "npm test && node dist/rate.js", "verified");
    assert_mentions(&verify(&world, "git mv rate.js tax.js", "npm test", "needs_review"), &["npm run preinstall"]);

    let world = node_shop(r#""preinstall": "rm -rf node_modules""#, "require('tax')");
    world.put("node_modules/tax.js", "");
    verify(&world, "echo // >rate.js", "npm test", "verified");
}

#[test]
#[ignore = "needs node and npm"]
fn a_package_that_is_left_over_in_a_member_is_a_doubt() {
    program("npm");
    let world = World::shop_with(&[
        (".gitignore", "node_modules\npackage-lock.json\n"),
        ("package.json", r#"{"workspaces": ["till"], "scripts": {"test": "node till"}}"#),
        ("till/package.json", r#"{"name": "till", "version": "1.0.0"}"#),
        ("till/index.js", ""),
    ]);
    let world = world.without_model();
    sh(&world, "npm install --offline --no-audit");
    world.put("till/node_modules/tax/package.json", "{}");
    world.put("till/node_modules/tax/index.js", "");
    let said = verify(&world, r#"echo "require('tax')" >till/index.js"#, "npm test", "needs_review");
    assert_mentions(&said, &["Cannot find module 'tax'"]);
    verify(&world, r#"echo "// Apart from 'tax'." >till/index.js"#, "npm test", "verified");
}

#[test]
#[ignore = "needs pip"]
fn a_package_is_declared_by_its_url_and_not_by_a_namesake_or_an_unused_tool() {
    let world = shop_with_wheels(&[("requirements.txt", "# none\n"), ("shop/__init__.py", "")]);
    sh(&world, "python3 -m venv .venv && .venv/bin/pip install -q black");
    let (change, test) =
        ("echo import rounding >shop/rounding.py", ".venv/bin/python -m shop.rounding || test ! -e shop/rounding.py");
    assert_mentions(&verify(&world, change, test, "needs_review"), &["No module named 'rounding'"]);

    world.put("requirements.txt", format!("file://{}\n", world.path("wheels/rounding-1-py3-none-any.whl").display()));
    sh(&world, ".venv/bin/pip install -q --force-reinstall -r requirements.txt && git commit -qam Declare");
    verify(&world, change, test, "verified");
}

#[test]
#[ignore = "takes long"]
fn a_changed_crate_with_a_namesake_is_a_doubt() {
    let world = World::empty().without_model();
    for folder in ["old", "new"] {
        world.put(&format!("{folder}/Cargo.toml"), "[package]\nname = 'shop'\nversion = '0.1.0'\n");
        world.put(&format!("{folder}/src/lib.rs"), "#[test]\nfn opens() {}\n");
    }
    world.put(".gitignore", "target\nCargo.lock\n");
    world.repo.commit_all("Open the shop");
    let test = "cargo test --lib --manifest-path old/Cargo.toml && cargo test --lib --manifest-path new/Cargo.toml";
    let said = verify(&world, "echo // >>new/src/lib.rs", test, "needs_review");
    assert_mentions(&said, &["crates that share a name"]);
    verify(&world, "echo Open >notes.txt", test, "verified");

    world.put("rates/Cargo.toml", "[package]\nname = 'rates'\nversion = '0.1.0'\n");
    world.put("rates/src/lib.rs", "");
    sh(&world, "echo \"[dependencies]\nrates.path = '../rates'\" | tee -a old/Cargo.toml new/Cargo.toml");
    world.repo.commit_all("Share the rates");
    assert_mentions(&verify(&world, "echo // >rates/src/lib.rs", test, "needs_review"), &["crates that share a name"]);
}

/// A project that setuptools builds, and that the user has not installed.
fn python_shop(project: &str, files: &[(&str, &str)]) -> World {
    let world = with_registries(World::empty().without_model());
    world.put(".gitignore", ".venv/\n*.egg-info\nbuild/\n");
    let backend = "[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n";
    world.put("pyproject.toml", format!("{backend}[project]\nname = 'shop'\nversion = '1'\n{project}"));
    world.put("src/shop/__init__.py", "");
    files.iter().for_each(|(path, text)| world.put(path, text));
    world.repo.commit_all("Open the shop");
    world
}

#[test]
#[ignore = "needs uv and its registry"]
fn a_project_with_other_metadata_is_built_again() {
    program("uv");
    let world = python_shop("", &[]);
    sh(&world, "uv venv --quiet && uv pip install --quiet --editable .");
    let test = r#".venv/bin/python -c 'from importlib.metadata import version; assert version("shop") == "1"'"#;
    assert_mentions(&verify(&world, "sed -i \"s/'1'/'2'/\" pyproject.toml", test, "failed"), &["AssertionError"]);
}

#[test]
#[ignore = "needs uv and its registry"]
fn other_metadata_is_a_doubt_where_an_outside_environment_has_the_old() {
    program("uv");
    let check = "from importlib.metadata import version\nassert version('shop') == '1'\n";
    for (code, status) in [(check, "needs_review"), ("", "verified")] {
        let world = python_shop("", &[("src/shop/__init__.py", code)]);
        let folder = world.path("outside").display().to_string();
        sh(&world, &format!("uv venv -q --seed {folder} && uv pip install -q --python {folder} --editable ."));
        verify(
            &world,
            "sed -i \"s/'1'/'2'/\" pyproject.toml",
            &format!("{folder}/bin/python -c 'import shop'"),
            status,
        );
    }
}

#[test]
#[ignore = "needs node and npm"]
fn what_the_old_install_script_wrote_is_gone() {
    program("npm");
    let scripts = r#"{"postinstall": "npm run generate", "generate": "node tools/generate", "test": "node till"}"#;
    let world = World::shop_with(&[
        (".gitignore", "node_modules\npackage-lock.json\n"),
        ("package.json", &format!(r#"{{"dependencies": {{"tax": "file:tax"}}, "scripts": {scripts}}}"#)),
        ("tax/package.json", r#"{"name": "tax", "version": "1.0.0"}"#),
        ("tools/generate.js", "require('fs').writeFileSync('node_modules/rates.js', '')"),
        ("till.js", "require('rates')"),
    ])
    .without_model();
    sh(&world, "npm install -s --offline");
    let said = verify(&world, "sed -i s/rates/prices/ tools/generate.js", "npm test", "failed");
    assert_mentions(&said, &["Cannot find module 'rates'"]);
    verify(&world, "echo '; // Rates.' >>tools/generate.js", "npm test", "verified");
}

#[test]
#[ignore = "needs node and npm"]
fn an_edit_of_what_prepare_builds_keeps_the_users_packages() {
    program("npm");
    let scripts = r#"{"prepare": "node --check till.js", "test": "node till"}"#;
    let world = World::shop_with(&[
        (".gitignore", "node_modules\n"),
        (".npmrc", "offline=true\n"),
        ("package.json", &format!(r#"{{"dependencies": {{"private-rates": "1"}}, "scripts": {scripts}}}"#)),
        ("till.js", "require('private-rates')\n"),
    ]);
    world.put("node_modules/private-rates/package.json", r#"{"name": "private-rates", "version": "1.0.0"}"#);
    world.put("node_modules/private-rates/index.js", "");
    verify(&world.without_model(), "echo '// Rates.' >>till.js", "npm test", "verified");
}

#[test]
#[ignore = "needs pip"]
fn a_new_requirement_is_held_to_its_lists_constraints() {
    let limits = ("constraints.txt", "tax==2 \\\n  --hash=sha256:1\n");
    let world = shop_with_wheels(&[("requirements.txt", "-c constraints.txt\n"), limits]);
    sh(&world, "python3 -m venv --without-pip .venv");
    let test = r#".venv/bin/python -c 'from importlib.metadata import version; assert version("tax") == "2"'"#;
    assert_mentions(&verify(&world, "echo tax >>requirements.txt", test, "needs_review"), &["--require-hashes"]);
    verify(&world, "echo tax >>requirements.txt && echo tax==2 >constraints.txt", test, "verified");
}

#[test]
#[ignore = "needs node and npm"]
fn a_local_package_that_npm_copies_follows_the_change() {
    program("npm");
    for install in ["true", "npm install -s --offline"] {
        let world = World::shop_with(&[
            (".gitignore", "node_modules\npackage-lock.json\n"),
            (".npmrc", "install-links=true\n"),
            ("package.json", r#"{"dependencies": {"rates": "file:rates"}, "scripts": {"test": "node till"}}"#),
            ("rates/package.json", r#"{"name": "rates", "version": "1.0.0"}"#),
            ("rates/index.js", ""),
            ("till.js", "require('rates')"),
        ]);
        sh(&world, install);
        let said = verify(&world.without_model(), "echo 'no_rate()' >rates/index.js", "npm test", "failed");
        assert_mentions(&said, &["no_rate is not defined"]);
    }
}

#[test]
#[ignore = "needs go"]
fn an_ignored_vendor_folder_follows_a_replaced_module() {
    program("go");
    let world = World::shop_with(&[
        (".gitignore", "vendor/\n"),
        ("go.mod", "module shop\ngo 1.21\nrequire rates v0.0.0\nreplace rates => ./rates\n"),
        ("rates/go.mod", "module rates\ngo 1.21\n"),
        ("rates/rates.go", "package rates\nconst Rate = 1\n"),
        (
            "shop_test.go",
            "package shop\nimport (\"rates\"; \"testing\")\nfunc TestRate(t *testing.T) { _ = rates.Rate }\n",
        ),
    ]);
    sh(&world, "go mod vendor");
    let said = verify(&world.without_model(), "sed -i s/Rate/Tax/ rates/rates.go", "go test ./...", "failed");
    assert_mentions(&said, &["rates.Rate"]);
}

#[test]
fn source_in_an_ignored_vendor_folder_is_not_taken_for_a_dependency() {
    let world = World::shop_with(&[(".gitignore", "vendor/\n"), ("shop/__init__.py", "")]).without_model();
    let change = "mkdir shop/vendor && touch shop/vendor/tax.py && echo 'from .vendor import tax' >shop/__init__.py";
    assert_mentions(&verify(&world, change, "python3 -c 'import shop'", "failed"), &["No module named"]);
}

#[test]
#[ignore = "needs pip"]
fn what_is_installed_lies_where_no_linter_of_the_tree_reads_it() {
    for is_active in [false, true] {
        let mut world = shop_with_wheels(&[("requirements.txt", "rounding\n")]);
        if is_active {
            let folder = world.path("outside").display().to_string();
            sh(&world, &format!("python3 -m venv {folder} && {folder}/bin/pip install -qr requirements.txt"));
            world.set_env("PATH", format!("{folder}/bin:{}", std::env::var("PATH").unwrap()));
            world.set_env("VIRTUAL_ENV", folder);
        }
        let test = "python3 -c 'import rounding' && ! find . -name tax.py -o -name rounding.py | grep .";
        verify(&world, "echo tax==2 >>requirements.txt", test, "verified");
    }
}

#[test]
#[ignore = "needs pip"]
fn a_new_environment_is_found_at_its_usual_place_and_used_again() {
    let script = "import subprocess\nsubprocess.check_call(['.venv/bin/python', '-c', 'import rounding'])\n";
    let world = shop_with_wheels(&[("requirements.txt", "rounding\n"), ("run.py", script)]);
    let test = "python3 run.py && test -z \"$(git status --porcelain)\"";
    assert_mentions(&verify(&world, "touch NOTES", test, "verified"), &["Installing"]);
    assert!(!verify(&world, "touch README", test, "verified").contains("Installing"));
}
