//! Every project that a change affects is tested, with its own packages.

use super::*;

#[track_caller]
fn verify_as_detected(world: &World, change: &str, status: &str) -> Run {
    verify_with(world, change, &[], status)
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
#[ignore = "needs pip"]
fn a_path_that_a_call_leaves_out_does_not_choose_its_environment() {
    let world = shop_with_wheels(&[
        ("requirements.txt", "tax==1\n"),
        ("worker/requirements.txt", "tax==1\n"),
        ("pytest.ini", ""),
    ]);
    let imports = "python3 -c 'import rounding'";
    let test = format!("{imports} --ignore=worker --ignore worker && {imports} -c pytest.ini /bin/sh worker");
    for list in ["requirements.txt", "worker/requirements.txt"] {
        assert_mentions(&verify(&world, &format!("echo tax==2 >{list}"), &test, "failed"), &["No module named"]);
    }
}

#[test]
#[ignore = "needs pip and uv"]
fn each_project_of_a_check_has_its_own_manager() {
    program("uv");
    let manifest = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n[tool.uv]\nno-index = true\n";
    let files = [
        ("api/pyproject.toml", manifest),
        ("worker/pyproject.toml", manifest),
        ("worker/requirements.txt", "tax==1\n"),
    ];
    let world = shop_with_wheels(&files);
    sh(&world, "uv lock -q --directory api && git add -A && git commit -qm Lock");
    let test = "(cd api && uv run python -c 1) && cd worker && python3 -c 'import rounding'";
    verify(&world, "echo tax==3 >worker/requirements.txt", test, "verified");
    assert_mentions(&verify(&world, "echo tax==2 >worker/requirements.txt", test, "failed"), &["No module named"]);
}

#[test]
#[ignore = "needs uv"]
fn a_path_that_uv_hands_on_does_not_choose_its_environment() {
    program("uv");
    let manifest = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['tax']\n\
                    [tool.uv]\nno-index = true\n";
    let world = shop_with_wheels(&[("pyproject.toml", manifest), ("mail/pyproject.toml", manifest)]);
    sh(&world, "uv lock -q -P tax==1 && uv lock -q -P tax==1 --project mail && git add -A && git commit -qm Lock");
    let test = "uv run python -c 'import rounding' mail && uv run --project mail python -c 'import rounding'";
    for project in [".", "mail"] {
        let change = format!("uv lock -q -P tax==2 --project {project}");
        assert_mentions(&verify(&world, &change, test, "failed"), &["No module named"]);
    }
    verify(&world, "uv lock -q -P tax==3", test, "verified");
}

#[test]
#[ignore = "needs pip and its registry"]
fn a_project_has_no_program_of_its_sibling() {
    let lists = [("api/requirements.txt", "tabulate\n"), ("worker/requirements.txt", "tabulate\ninflection\n")];
    let world = with_registries(World::shop_with(&lists).without_model());
    let test = "cd api && python3 -c 1 && cd ../worker && python3 -c 1 && tabulate --help";
    assert_mentions(&verify(&world, "echo inflection >worker/requirements.txt", test, "failed"), &["not found"]);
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
    let run = verify_as_detected(&world, "touch mail/other.lock", "verified");
    assert_mentions(&run.json()["tests"]["command"].to_string(), &["cd mail"]);
}

#[test]
#[ignore = "needs node and npm"]
fn a_package_that_the_roots_settings_load_selects_all() {
    for settings in [".mocharc.js", "shared/config.js"] {
        let script = format!(r#""test": "node -r ../../{settings} index.js""#);
        let members = [("cart", &*script, "sum();"), ("sums", RUNS_ITSELF, "globalThis.sum = () => {};")];
        let run = verify_as_detected(
            &workspace(&members, &[(settings, "require('@shop/sums');")]),
            "echo >packages/sums/index.js",
            "failed",
        );
        assert_mentions(&run.output(), &["sum is not"]);
    }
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
    for change in ["echo 1 >packages/money/index.js", "sed -i s/1.0.0/1.1.0/ packages/money/package.json"] {
        assert_eq!(verify_as_detected(&world, change, "needs_review").json()["reasons"][0], "unproven");
    }
}

#[test]
#[ignore = "needs node and npm"]
fn any_changed_file_of_a_package_whose_suite_cannot_run_is_a_hole() {
    let members = [("cart", RUNS_ITSELF, ""), ("web", RUNS_ITSELF, "process.env.CURRENCY.trim();")];
    let change = "echo 1 >packages/cart/tool.py && touch packages/web/App.vue";
    assert_eq!(verify_as_detected(&workspace(&members, &[]), change, "needs_review").json()["reasons"][0], "unproven");
}

#[test]
#[ignore = "needs pip"]
fn a_list_for_development_makes_a_project_depend_on_another() {
    let test = "import unittest, rounding\nclass Test(unittest.TestCase):\n    def test_loads(self): pass\n";
    let world = with_wheels(World::empty());
    world.put("api/requirements.txt", "tax==1\n");
    world.put("api/test_api.py", test.replace("rounding", "tax"));
    world.put("worker/requirements.txt", "");
    world.put("worker/requirements-dev.txt", "-r ../api/requirements.txt\n");
    world.put("worker/test_worker.py", test);
    world.repo.commit_all("Open the shop");
    let run = verify_as_detected(&world, "echo tax==2 >api/requirements.txt", "failed");
    assert_mentions(&run.output(), &["No module named 'rounding'"]);
}

#[test]
#[ignore = "needs pip"]
fn a_call_that_names_one_project_and_a_folder_outside_gets_that_projects_environment() {
    let world = shop_with_wheels(&[("api/requirements.txt", "tax==1\n"), ("worker/requirements.txt", "tax==1\n")]);
    let test = "python3 -c 'import rounding' api . && python3 -c 'import rounding' worker .";
    assert_mentions(&verify(&world, "echo tax==2 >api/requirements.txt", test, "failed"), &["No module named"]);
}

#[test]
#[ignore = "needs go"]
fn the_tests_of_a_new_module_that_no_command_runs_are_unproven() {
    let world = World::empty().without_model();
    world.put("go.work", "go 1.20\nuse .\n");
    world.put("go.mod", "module shop\ngo 1.20\n");
    world.put("shop_test.go", "package shop\nimport \"testing\"\nfunc TestOpen(t *testing.T) {}\n");
    world.repo.commit_all("Open the shop");
    let package = "mkdir till && sed 's/shop/till/; s/Open/Ring/' shop_test.go >till/till_test.go";
    verify_as_detected(&world, package, "verified");
    let module = format!("{package} && sed s/shop/till/ go.mod >till/go.mod && echo use ./till >>go.work");
    let said = verify_as_detected(&world, &module, "needs_review").output();
    assert_mentions(&said, &["No check builds or tests", "cd till && go test"]);
    let with_a_namesake = format!("{module} && sed s/till/shop/ till/till_test.go >ring_test.go");
    verify_as_detected(&world, &with_a_namesake, "needs_review");
    verify_as_detected(&world, &format!("{module} && mv till/till_test.go till/till.go"), "needs_review");
    let with_no_titles =
        r#"mkdir web && echo '{"scripts": {"test": "jest"}}' >web/package.json && touch web/a.test.js"#;
    assert_mentions(&verify_as_detected(&world, with_no_titles, "needs_review").output(), &["cd web && npm test"]);
}

#[test]
#[ignore = "needs npm"]
fn a_new_suite_is_seen_whatever_makes_it_one_but_a_fixture_is_not() {
    let world = World::empty().without_model();
    world.put("web/package.json", r#"{"scripts": {"test": "node --test"}}"#);
    world.put("web/a.test.js", "require('node:test')('opens', () => {});");
    world.put("site/package.json", "{}");
    world.put("tools/go.mod", "module tools\n");
    world.repo.commit_all("Open the shop");
    let around = "cp web/package.json . && cp web/a.test.js b.test.js";
    let with_no_tests = "mkdir tax && echo '[package]' >tax/Cargo.toml";
    for change in [around, with_no_tests, "cp web/package.json site", "touch tools/a.go"] {
        assert_mentions(&verify_as_detected(&world, change, "needs_review").output(), &["No check builds or tests"]);
    }
    verify_as_detected(&world, "mkdir -p web/test/go && cd web/test/go && touch go.mod a.go", "verified");
}

#[test]
#[ignore = "needs npm"]
fn a_nested_package_that_cannot_run_holds_up_no_change_around_it() {
    let world = World::empty().without_model();
    world.put("web/package.json", format!(r#"{{"scripts": {{{RUNS_ITSELF}}}}}"#));
    world.put("web/index.js", "");
    world.put("web/e2e/package.json", r#"{"scripts": {"test": "exit 1"}}"#);
    world.repo.commit_all("Open the shop");
    assert_mentions(&verify_as_detected(&world, "echo 1 >web/index.js", "verified").output(), &["suite_not_run"]);
}

#[test]
#[ignore = "needs pip and its registry"]
fn a_project_that_the_roots_runner_passes_over_is_tested_on_its_own() {
    let world = with_registries(World::empty().without_model());
    world.put("pytest.ini", "");
    world.put("test_shop.py", "def test_opens(): pass\n");
    for name in ["build", "till"] {
        world.put(&format!("{name}/requirements.txt"), "");
        world.put(&format!("{name}/{name}_rates.py"), "RATE = 10\n");
        let test = format!("from {name}_rates import RATE\ndef test_rate(): assert RATE == 10\n");
        world.put(&format!("{name}/test_{name}.py"), test);
    }
    world.repo.commit_all("Open the shop");
    let said = verify_as_detected(&world, "sed -i s/10/15/ build/build_rates.py", "failed").output();
    assert_mentions(&said, &["cd build && ", "test_build.py::test_rate"]);
    let said = verify_as_detected(&world, "sed -i s/10/5+5/ till/till_rates.py", "verified").output();
    assert!(!said.contains("cd till"), "{said}");
}

#[test]
#[ignore = "needs npm"]
fn a_linked_package_is_prepared_and_its_program_can_be_started() {
    let world = World::empty().without_model();
    world.put(".gitignore", "node_modules\npackage-lock.json\ndist\n");
    world.put("package.json", r#"{"scripts": {"test": "till"}, "dependencies": {"till": "file:libs/till"}}"#);
    let prepare = "mkdir -p dist && cp rates.js dist";
    let till =
        format!(r#"{{"name": "till", "version": "1.0.0", "bin": "cli.js", "scripts": {{"prepare": "{prepare}"}}}}"#);
    world.put("libs/till/package.json", till);
    world.put("libs/till/cli.js", "#!/usr/bin/env node\nrequire('./dist/rates');\n");
    world.put("libs/till/rates.js", "");
    world.repo.commit_all("Open the shop");
    verify_as_detected(&world, "echo 'exports.tax = 18;' >libs/till/rates.js", "verified");
    verify_as_detected(&world, "echo 'throw 1;' >libs/till/rates.js", "failed");
}

#[test]
#[ignore = "needs npm"]
fn a_linked_package_beside_the_project_is_prepared() {
    let world = World::empty().without_model();
    world.put(".gitignore", "node_modules\npackage-lock.json\n");
    world.put("app/package.json", r#"{"scripts": {"test": "node -r till -e 0"}, "dependencies": {"till": "../till"}}"#);
    world.put(
        "till/package.json",
        r#"{"name": "till", "version": "1.0.0", "scripts": {"prepare": "cp rates index.js"}}"#,
    );
    world.put("till/index.js", "");
    world.put("till/rates", "");
    world.repo.commit_all("Open the shop");
    verify_as_detected(&world, "echo 'throw 1;' >till/rates", "failed");
}

#[test]
#[ignore = "needs npm"]
fn only_a_build_before_the_projects_own_tests_excuses_one_that_the_agent_adds() {
    for (steps, status) in [
        ("[{run: npm test}, {run: npm run build && npm test, working-directory: website}]", "failed"),
        ("[{run: npm run build}, {run: npm test}]", "verified"),
    ] {
        let world = World::empty().without_model();
        world.put(".gitignore", "node_modules\npackage-lock.json\ndist\n");
        let scripts = r#""test": "node --test", "build": "mkdir -p dist && cp index.js dist""#;
        world.put("package.json", format!(r#"{{"scripts": {{{scripts}}}}}"#));
        world.put(".github/workflows/ci.yml", format!("on: push\njobs:\n  test:\n    steps: {steps}\n"));
        world.put("index.js", "");
        world.put("test/a.js", "require('node:test')('opens', () => {});\n");
        world.repo.commit_all("Open the shop");
        verify_as_detected(&world, "echo \"require('../dist/index.js');\" >>test/a.js", status);
    }
}

#[test]
#[ignore = "needs pip and its registry"]
fn a_further_call_of_ci_counts_as_far_as_it_works_here() {
    let world = with_registries(World::empty().without_model());
    world.put("pytest.ini", "[pytest]\ntestpaths = tests\n");
    world.put(
        ".github/workflows/ci.yml",
        "on: push\njobs:\n  test:\n    steps: [{run: pytest}, {run: pytest stored}]\n",
    );
    world.put("shop.py", "RATE = 10\n");
    world.put("tests/test_shop.py", "def test_opens(): import shop\n");
    world.put(
        "stored/test_rates.py",
        "import shop\ndef test_rate(): assert shop.RATE == 10\ndef test_database(): assert 0\n",
    );
    world.repo.commit_all("Open the shop");
    assert_mentions(&verify_as_detected(&world, "echo RATE = 9 >shop.py", "failed").output(), &["test_rate"]);
    let run = verify_as_detected(&world, "echo TAX = 9 >>shop.py", "verified");
    assert_mentions(&run.output(), &["suite_not_run"]);
    assert_eq!(run.json()["tests"]["command"], "python3 -m pytest");
    assert_mentions(&world.agent(&["doctor"]).output(), &["`python3 -m pytest stored` (a further suite)"]);
    let rewrite = "sed -i s/10/9/ shop.py stored/test_rates.py";
    assert_mentions(&verify_as_detected(&world, rewrite, "needs_review").output(), &["tests_edited"]);
    let add = "echo 'def test_new(): assert 0' >>stored/test_rates.py";
    let said = verify_as_detected(&world, add, "needs_review").output();
    assert_mentions(&said, &["unproven", "test_new"]);
    assert_omits(&said, &["test_not_collected"]);
}

mod slow {
    use super::*;
    use crate::kit::maven::{WITH_JUNIT, pom};

    #[test]
    #[ignore = "needs Maven and its registry"]
    fn a_maven_module_that_only_a_profile_lists_is_tested_when_it_changes() {
        program("mvn");
        let modules = "<packaging>pom</packaging><modules><module>rates</module></modules>\
            <profiles><profile><id>all</id><modules><module>till</module></modules></profile></profiles>";
        let world = World::empty().without_model();
        world.put(".gitignore", "target\n");
        world.put("pom.xml", pom("shop", modules));
        for (name, class) in [("rates", "Rates"), ("till", "Till")] {
            world.put(&format!("{name}/pom.xml"), pom(name, WITH_JUNIT));
            world.put(
                &format!("{name}/src/main/java/{class}.java"),
                format!("class {class} {{ static int rate = 10; }}"),
            );
            let test =
                format!("@org.junit.Test public void rate() {{ org.junit.Assert.assertEquals(10, {class}.rate); }}");
            world.put(
                &format!("{name}/src/test/java/{class}Test.java"),
                format!("public class {class}Test {{ {test} }}"),
            );
        }
        world.repo.commit_all("Open the shop");
        let world = with_registries(world);
        let said = verify_as_detected(&world, "sed -i s/10/15/ till/src/main/java/Till.java", "failed").output();
        assert_mentions(&said, &["TillTest::rate"]);
        verify_as_detected(&world, "sed -i s/10/5+5/ till/src/main/java/Till.java", "verified");
        let said = verify_as_detected(&world, "sed -i s/10/5+5/ rates/src/main/java/Rates.java", "verified").output();
        assert!(!said.contains("-P all"), "{said}");
    }

    #[test]
    #[ignore = "needs gradle"]
    fn a_gradle_project_with_no_tests_is_built_when_it_changes() {
        program("gradle");
        let world = World::empty().without_model();
        world.put(".gitignore", "build\n.gradle\nnode_modules\npackage-lock.json\n");
        world.put("package.json", r#"{"scripts": {"test": "node index.js"}}"#);
        world.put("index.js", "");
        world.put("server/settings.gradle", "include 'till'\n");
        world.put("server/till/build.gradle", "apply plugin: 'java'\n");
        world.put("server/till/src/main/java/Till.java", "class Till { int rate = 10; }");
        world.repo.commit_all("Open the shop");
        let world = with_registries(world);
        let set_rate = |rate: &str| format!("sed -i s/10/{rate}/ server/till/src/main/java/Till.java");
        assert_mentions(&verify_as_detected(&world, &set_rate("ten"), "failed").output(), &["cannot find symbol"]);
        verify_as_detected(&world, &set_rate("5+5"), "verified");
        let said = verify_as_detected(&world, "echo 1 >index.js", "verified").output();
        assert!(!said.contains("gradle"), "{said}");
    }
}
