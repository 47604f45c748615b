//! A change that breaks a fresh install is not `verified` on the strength of what the user has, or of a guess.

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

/// `tax` needs `rounding` in versions 1 and 3, and `till` needs the first `tax`.
fn shop_with_wheels(files: &[(&str, &str)]) -> World {
    let mut world = World::shop_with(&[&[(".gitignore", ".venv/\n")], files].concat()).without_model();
    let wheels = world.path("wheels");
    let releases = ["rounding-1", "tax-1:rounding", "tax-2", "tax-3:rounding", "till-1:tax<2"];
    let made = world.command("python3").args(["-c", MAKE_WHEELS]).arg(&wheels).args(releases).status();
    assert!(made.unwrap().success());
    world.set_env("PIP_NO_INDEX", "1");
    world.set_env("PIP_FIND_LINKS", &wheels);
    world.set_env("UV_FIND_LINKS", &wheels);
    world
}

/// Verifies what the shell line `change` does to the commit at hand, and goes back to that commit.
#[track_caller]
fn verify(world: &World, change: &str, test: &str, status: &str) -> String {
    sh(world, &format!("{change} && git add -A && git commit -qm Change"));
    let run = world.agent(&["verify", "--base", "HEAD^", "--test", test, "--json"]).ends(status);
    sh(world, "git reset -q --hard HEAD^");
    run.output()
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
    let world =
        shop_with_wheels(&[("requirements.txt", "tax==1\n"), ("requirements-dev.txt", "-r requirements.txt\ntill\n")]);
    sh(&world, "python3 -m venv .venv && .venv/bin/pip install -qr requirements-dev.txt");
    for (change, status, said) in [
        ("echo tax==2 >requirements.txt", "failed", "ResolutionImpossible"),
        ("echo 'tax==1; python_version < \"3\"' >requirements.txt", "needs_review", "changed Python dependencies"),
        ("git mv requirements.txt base-requirements.txt", "needs_review", "changed Python dependencies"),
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
