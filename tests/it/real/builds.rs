//! Dependencies that a task adds are fetched with the real tools, from packages that the tests make.

use super::program;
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
fn npm_fetches_an_added_package_and_runs_no_script() {
    program("npm");
    let world = World::empty();
    world.put(".gitignore", "node_modules/\n");
    world.put("package.json", r#"{"name": "shop", "scripts": {"postinstall": "touch node_modules/ran"}}"#);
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
    let test = "test ! -e node_modules/ran && node --test";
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
