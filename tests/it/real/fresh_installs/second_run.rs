//! A check that passes with the user's own packages is run again without them, if the change gives cause.

use super::super::sh;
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
fn a_plain_edit_costs_no_install_and_the_bases_install_lasts() {
    let world = shop_installed_in("shop/.venv");
    assert_omits(
        &verify(&world, "echo 'import os, tax' >>order_service.py", TEST, "verified"),
        &["fresh", "Installing"],
    );
    assert_mentions(&verify(&world, "echo 1 >rates.txt", TEST, "verified"), &[TRIED, "Installing"]);
    assert_omits(&verify(&world, "echo 2 >rates.txt", TEST, "verified"), &["Installing"]);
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
