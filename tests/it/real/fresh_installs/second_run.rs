//! A check that passes with the user's own packages is run again without them.

use super::super::{program, sh};
use super::{node_shop, shop_with_wheels, verify};
use crate::kit::*;

const TEST: &str = "python3 -c 'import shop'";
const TRIED: &str = "on the change in a fresh install";

/// The user has `rounding` for the docs alone.
fn shop_installed_in(folder: &str) -> World {
    let lists =
        [("requirements.txt", "tax==2\n"), ("docs/requirements.txt", "rounding\n"), ("shop.py", "import tax\n")];
    let mut world = shop_with_wheels(&lists);
    let folder = world.path(folder);
    sh(&world, &format!("python3 -m venv {0} && {0}/bin/pip install -q tax==2 rounding", folder.display()));
    world.put_first_on_path(&folder.join("bin"));
    world.set_env("VIRTUAL_ENV", folder);
    world
}

#[test]
#[ignore = "needs pip"]
fn what_only_the_user_has_installed_does_not_make_a_change_pass() {
    for folder in ["shop/.venv", "outside"] {
        let world = shop_installed_in(folder);
        for (change, missing) in [
            ("echo import rounding >>shop.py", "rounding"),
            ("echo \"__import__('rounding')\" >>shop.py", "rounding"),
            ("echo tax==2 >>docs/requirements.txt && echo '# none' >requirements.txt", "tax"),
        ] {
            let said = verify(&world, change, TEST, "needs_review");
            assert_mentions(&said, &["not in a fresh install", &format!("No module named '{missing}'")]);
        }
        let declared = "echo import rounding >>shop.py && echo rounding >>requirements.txt";
        assert_mentions(&verify(&world, declared, TEST, "verified"), &[TRIED]);
    }
}

#[test]
#[ignore = "needs pip"]
fn the_bases_install_lasts() {
    for folder in ["shop/.venv", "outside"] {
        let world = shop_installed_in(folder);
        assert_mentions(&verify(&world, "echo 1 >rates.txt", TEST, "verified"), &[TRIED, "Installing"]);
        assert_omits(&verify(&world, "echo 2 >rates.txt", TEST, "verified"), &["Installing", "no_fresh_install"]);
    }
}

#[test]
#[ignore = "needs pip"]
fn an_outside_environment_stays_out_of_the_tree_unless_a_check_names_it() {
    let world = shop_installed_in("outside");
    let test = format!("test -z \"$(find . -name pyvenv.cfg)\" && {TEST}");
    assert_omits(&verify(&world, "echo 1 >rates.txt", &test, "verified"), &["no_fresh_install"]);
    let bin = world.path("outside/bin").display().to_string();
    for test in [format!("{bin}/{TEST}"), format!(". {bin}/activate && {TEST}")] {
        assert_mentions(&verify(&world, "echo 1 >rates.txt", &test, "verified"), &["no_fresh_install"]);
    }
}

#[test]
#[ignore = "needs pip"]
fn pipenvs_lockfile_says_which_versions_are_installed() {
    let lockfile = r#"{"default": {"tax": {"version": "==2"}}}"#;
    let world = shop_with_wheels(&[("Pipfile", "[packages]\ntax = '*'\n"), ("Pipfile.lock", lockfile)]);
    let test = r#"python3 -c 'from importlib.metadata import version; assert version("tax") == "2"'"#;
    verify(&world, "echo 1 >rates.txt", test, "verified");
}

#[test]
#[ignore = "needs uv"]
fn the_environment_of_uv_has_nothing_but_what_is_locked() {
    program("uv");
    let manifest = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n[tool.uv]\nno-index = true\n";
    let world = shop_with_wheels(&[("pyproject.toml", manifest), ("shop.py", "")]);
    sh(&world, "python3 -m venv .venv && uv lock -q && git add -A && git commit -qm Lock");
    let said = verify(&world, "echo \"__import__('pip')\" >shop.py", ".venv/bin/python shop.py", "needs_review");
    assert_mentions(&said, &["No module named 'pip'"]);
}

#[test]
#[ignore = "needs pip"]
fn a_base_that_cannot_be_installed_afresh_gets_a_notice() {
    let mut world = shop_installed_in("shop/.venv");
    world.unset_env("PIP_FIND_LINKS");
    assert_mentions(&verify(&world, "echo 1 >rates.txt", TEST, "verified"), &["no_fresh_install", "No matching"]);
    let said = verify(&world, "echo \"tax==2; python_version < '3'\" >requirements.txt", TEST, "needs_review");
    assert_mentions(&said, &["changed Python dependencies"]);

    world.put("agent.toml", "[checks]\ninstall = false\n");
    world.repo.commit_all("Install nothing");
    assert_omits(&verify(&world, "echo 1 >rates.txt", TEST, "verified"), &["fresh"]);
}

#[test]
#[ignore = "needs node and npm"]
fn what_an_install_script_once_wrote_through_other_code_is_gone() {
    let world = node_shop(r#""postinstall": "test ! -e link.js || node link.js""#, "require('tax')");
    world.put("link.js", "require('./write')");
    world.put("write.js", "fs = require('fs'); fs.mkdirSync('node_modules', {recursive: true}); fs.writeFileSync('node_modules/tax.js', '')");
    sh(&world, "git add -A && git commit -qm Link && npm install --offline --no-audit");
    assert_mentions(&verify(&world, "echo // >write.js", "npm test", "needs_review"), &["Cannot find module 'tax'"]);
    verify(&world, "echo // >rate.js", "npm test", "verified");
}

#[test]
#[ignore = "needs pip"]
fn an_empty_environment_takes_the_place_of_the_users() {
    for (place, project, test) in [
        ("env", ".", "env/bin/python -c 'import shop'"),
        (".venv", "backend", "cd backend && ../.venv/bin/python -c 'import shop'"),
    ] {
        let [list, source] = ["requirements.txt", "shop.py"].map(|name| format!("{project}/{name}"));
        let world = shop_with_wheels(&[(".gitignore", place), (&list, "tax==2\n"), (&source, "import tax\n")]);
        sh(&world, &format!("python3 -m venv {place} && {place}/bin/pip install -q tax==2 rounding"));
        assert_omits(&verify(&world, "echo 1 >rates.txt", test, "verified"), &["no_fresh_install"]);
        let said = verify(&world, &format!("echo import rounding >>{source}"), test, "needs_review");
        assert_mentions(&said, &["No module named 'rounding'"]);
    }
}

#[test]
#[ignore = "needs pip"]
fn the_users_own_set_up_installs_into_the_empty_environment() {
    for folder in ["shop/.venv", "outside"] {
        let world = shop_installed_in(folder);
        let setup = "python3 -c 'import sys; assert sys.prefix != sys.base_prefix' && pip install -r requirements.txt";
        world.put("agent.toml", format!("[checks]\nsetup = \"{setup}\"\n"));
        world.repo.commit_all("Set up");
        let said = verify(&world, "echo import rounding >>shop.py", TEST, "needs_review");
        assert_mentions(&said, &["No module named 'rounding'"]);
    }
}

#[test]
#[ignore = "needs pip"]
fn an_old_import_or_another_version_does_not_get_through() {
    let world = shop_installed_in("outside");
    world.put("shop.py", "def later():\n    import rounding\n");
    world.put("examples/demo.py", "");
    world.repo.commit_all("Import it later");
    verify(&world, "echo import rounding >shop.py", TEST, "needs_review");
    verify(&world, "echo import rounding >examples/demo.py", "python3 -c 'import examples.demo'", "needs_review");

    sh(&world, "pip install -q tax==3");
    let change = "echo 'import importlib.metadata as m; assert m.version(\"tax\") == \"3\"' >order_service.py";
    assert_mentions(&verify(&world, change, "python3 -c 'import order_service'", "needs_review"), &["AssertionError"]);
}

#[test]
#[ignore = "needs pip"]
fn what_only_the_bases_install_asked_for_is_gone() {
    let job = "on: push\njobs:\n  test:\n    steps:\n      - run: pip install -r requirements.txt rounding\n      - run: python -m unittest\n";
    let world = shop_with_wheels(&[
        (".github/workflows/ci.yml", job),
        ("requirements.txt", "tax==2\n"),
        ("shop.py", "import rounding\n"),
    ]);
    let said = verify(&world, "sed -i 's/ rounding//' .github/workflows/ci.yml", TEST, "failed");
    assert_mentions(&said, &["No module named 'rounding'"]);
}

#[test]
#[ignore = "needs node and npm"]
fn a_base_that_fails_there_for_want_of_a_package_holds_nothing_up() {
    let world = node_shop(r#""start": "true""#, "require('tax'); require('assert')(require('./rate') === 10)");
    world.put("node_modules/tax.js", "");
    assert_mentions(
        &verify(&world, "echo module.exports = 10 >rate.js", "npm test", "verified"),
        &["no_fresh_install"],
    );
}

#[test]
#[ignore = "needs pip and make"]
fn the_environment_that_a_check_names_is_made_as_set_up_makes_it() {
    let mut world = shop_installed_in("shop/.venv");
    world.set_env("VIRTUAL_ENV", world.path("unrelated"));
    world.put(
        "Makefile",
        ".venv: requirements.txt\n\tpython3 -m venv .venv && .venv/bin/pip install -r requirements.txt\n",
    );
    world.put("agent.toml", "[checks]\nsetup = 'make .venv'\n");
    world.repo.commit_all("Set up");
    let said = verify(&world, "echo import rounding >>shop.py", &format!(".venv/bin/{TEST}"), "needs_review");
    assert_mentions(&said, &["No module named 'rounding'"]);
}

#[test]
#[ignore = "needs pip"]
fn neither_a_search_path_nor_a_path_in_an_error_lets_a_package_through() {
    let mut world = shop_installed_in("outside");
    sh(&world, &format!("pip install -q --target {} rounding", world.path("more").display()));
    world.set_env("PYTHONPATH", world.path("more"));
    world.put("shop.py", "from tax import gone\n");
    world.repo.commit_all("Break the import");
    assert_mentions(&verify(&world, "echo import rounding >shop.py", TEST, "needs_review"), &["No module named"]);
}

#[test]
#[ignore = "needs pip"]
fn an_extra_or_a_group_is_enough_of_a_list() {
    for manifest in [
        "[project]\nname = 'shop'\noptional-dependencies = {more = ['rounding']}\n",
        "[dependency-groups]\nmore = ['tax']\n",
    ] {
        let mut world = shop_with_wheels(&[("pyproject.toml", manifest), ("shop.py", "")]);
        let folder = world.path("outside");
        sh(&world, &format!("python3 -m venv {0} && {0}/bin/pip install -q rounding", folder.display()));
        world.put_first_on_path(&folder.join("bin"));
        if manifest.contains("groups") {
            world.set_env("VIRTUAL_ENV", folder);
        }
        assert_mentions(&verify(&world, "echo import rounding >shop.py", TEST, "needs_review"), &["No module named"]);
    }
}
