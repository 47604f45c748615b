//! Every project that a change affects is tested, with its own packages.

use super::*;

#[track_caller]
fn verify_as_detected(world: &World, change: &str, status: &str) -> Run {
    sh(world, &format!("{change} && git add -A && git commit -qm Change"));
    let run = world.agent(&["verify", "--base", "HEAD^", "--json"]).ends(status);
    sh(world, "git reset -q --hard HEAD^");
    run
}

/// Each member has a name, a script for its tests if it has any, and the text of `index.js`.
fn workspace(members: &[(&str, &str, &str)], others: &[(&str, &str)]) -> World {
    let world = World::empty().without_model();
    world.put(".gitignore", "node_modules\npackage-lock.json\n");
    world.put("package.json", r#"{"private": true, "workspaces": ["packages/*"]}"#);
    for (name, scripts, code) in members {
        let manifest = format!(r#"{{"name": "@shop/{name}", "version": "1.0.0", "scripts": {{{scripts}}}}}"#);
        world.put(&format!("packages/{name}/package.json"), manifest);
        world.put(&format!("packages/{name}/index.js"), code);
    }
    others.iter().for_each(|(path, text)| world.put(path, text));
    world.repo.commit_all("Open the shop");
    world
}

const RUNS_ITSELF: &str = r#""test": "node index.js""#;

#[test]
#[ignore = "needs pip"]
fn two_python_projects_in_one_check_have_an_environment_each() {
    let world = shop_with_wheels(&[("api/requirements.txt", "tax==1\n"), ("worker/requirements.txt", "tax==2\n")]);
    let test = "cd api && python3 -c 'import rounding' && cd ../worker && python3 -c 'import tax'";
    assert_mentions(&verify(&world, "echo tax==2 >api/requirements.txt", test, "failed"), &["No module named"]);
    verify(&world, "echo tax==3 >api/requirements.txt", test, "verified");
}

#[test]
#[ignore = "needs pip and its registry"]
fn the_outer_pytest_does_not_speak_for_the_requirements_of_an_inner_project() {
    let world = with_registries(World::empty().without_model());
    for (folder, name) in [(".", "shop"), ("mail", "mail")] {
        world.put(&format!("{folder}/requirements.txt"), "pytest\ninflection\n");
        world.put(&format!("{folder}/test_{name}.py"), "def test_loads():\n    import inflection\n");
    }
    world.repo.commit_all("Open the shop");
    let run = verify_as_detected(&world, "echo pytest >mail/requirements.txt", "failed");
    assert_mentions(&run.output(), &["No module named 'inflection'"]);
}

#[test]
#[ignore = "needs node and npm"]
fn a_package_that_the_roots_settings_load_selects_all() {
    let members = [
        ("cart", r#""test": "node -r ../../jest.config.js index.js""#, "sum();"),
        ("sums", RUNS_ITSELF, "globalThis.sum = () => {};"),
    ];
    let world = workspace(&members, &[("jest.config.js", "require('@shop/sums');")]);
    assert_mentions(&verify_as_detected(&world, "echo >packages/sums/index.js", "failed").output(), &["sum is not"]);
}

#[test]
#[ignore = "needs node and npm"]
fn the_first_suite_of_a_member_is_run() {
    let world = workspace(&[("cart", RUNS_ITSELF, ""), ("money", "", "throw new Error('no money');")], &[]);
    let change =
        format!("echo 1 >packages/cart/index.js && sed -i 's/{{}}/{{{RUNS_ITSELF}}}/' packages/money/package.json");
    assert_mentions(&verify_as_detected(&world, &change, "failed").output(), &["no money"]);
}

#[test]
#[ignore = "needs node and npm"]
fn a_dependent_whose_suite_cannot_run_is_a_hole() {
    let cart = "require('@shop/money'); process.env.CURRENCY.trim();";
    let world = workspace(&[("cart", RUNS_ITSELF, cart), ("money", RUNS_ITSELF, "")], &[]);
    let run = verify_as_detected(&world, "echo 1 >packages/money/index.js", "needs_review");
    assert_eq!(run.json()["reasons"][0], "unproven");
}
