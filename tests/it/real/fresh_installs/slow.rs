//! The cases that need a slow manager or many downloads.

use super::*;
use crate::kit::maven::{WITH_JUNIT, coordinates, pom};

#[test]
#[ignore = "needs uv and its registry"]
fn a_dynamic_version_is_read_again() {
    program("uv");
    let world = python_shop("", &[("src/shop/__init__.py", "__version__ = '1'\n")]);
    let dynamic = r#"dynamic = ["version"]\n[tool.setuptools.dynamic]\nversion = {attr = "shop.__version__"}"#;
    sh(&world, &format!("sed -i 's/^version.*/{dynamic}/' pyproject.toml && git commit -qam Dynamic"));
    sh(&world, "uv venv --quiet && uv pip install --quiet --editable .");
    let test = r#".venv/bin/python -c 'from importlib.metadata import version; assert version("shop") == "1"'"#;
    assert_mentions(&verify(&world, "sed -i s/1/2/ src/shop/__init__.py", test, "failed"), &["AssertionError"]);
}

#[test]
#[ignore = "needs uv and its registry"]
fn a_project_inside_another_is_built_again() {
    program("uv");
    let rates = "[project]\nname = 'rates'\nversion = '1'\nreadme = 'README.md'\n\
                 [build-system]\nrequires = ['flit_core']\nbuild-backend = 'flit_core.buildapi'\n";
    let files = [("lib/pyproject.toml", rates), ("lib/README.md", ""), ("lib/rates.py", "'Rates.'")];
    let world = python_shop("description = 'Shop'\n[tool.uv.workspace]\nmembers = ['lib']\n", &files);
    sh(&world, "sed -i \"2i description = 'Rates'\" lib/pyproject.toml && git commit -qam Describe");
    sh(&world, "uv venv --quiet && uv pip install --quiet --editable lib");
    let test = ".venv/bin/python -c 'import rates'";
    assert_mentions(&verify(&world, "git mv lib/README.md .", test, "needs_review"), &["README.md does not"]);
    verify(&world, "touch lib/NOTES.md", test, "verified");
}

#[test]
#[ignore = "needs pnpm"]
fn an_override_that_pnpm_copies_follows_the_change() {
    program("pnpm");
    let manifest = r#"{"dependencies": {"rates": "1"}, "resolutions": {"rates": "file:./fork"}, "scripts": {"test": "node till"}}"#;
    let world = World::shop_with(&[
        (".gitignore", "node_modules\n"),
        ("package.json", manifest),
        ("pnpm-workspace.yaml", "overrides:\n  rates: file:./fork\n"),
        ("fork/package.json", r#"{"name": "rates", "version": "1.0.0"}"#),
        ("fork/index.js", ""),
        ("till.js", "require('rates')"),
    ]);
    let world = with_registries(world.without_model());
    sh(&world, "pnpm install --offline && git add -A && git commit -qm Lock");
    let change = "rm fork/index.js && echo 'no_rate()' >fork/index.js";
    assert_mentions(&verify(&world, change, "pnpm test", "failed"), &["no_rate is not defined"]);
}

#[test]
#[ignore = "needs go and its proxy"]
fn an_ignored_vendor_folder_follows_the_change() {
    program("go");
    let test = "package shop\nimport (\"testing\"; _ \"github.com/google/uuid\")\nfunc TestOpens(t *testing.T) {}\n";
    let files = [(".gitignore", "vendor\n"), ("go.mod", "module shop\ngo 1.21\n"), ("shop_test.go", test)];
    let mut world = with_registries(World::shop_with(&files).without_model());
    world.set_env("GOFLAGS", "-modcacherw");
    sh(&world, "go get github.com/google/uuid@v1.5.0 && go mod vendor && git add -A && git commit -qm Vendor");
    verify(&world, "go get github.com/google/uuid@v1.6.0", "go test ./...", "verified");

    world.put("shop.go", "package shop\nimport _ \"github.com/google/go-cmp/cmp\"\n");
    sh(&world, "go get github.com/google/go-cmp@v0.6.0 && go mod vendor && git add -A && git commit -qm Compare");
    verify(&world, "sed -i 's|/cmp|/cmp/cmpopts|' shop.go", "go test ./...", "verified");
}

#[test]
#[ignore = "needs gradle"]
fn a_dependency_in_a_script_that_gradle_applies_is_fetched() {
    program("gradle");
    let world = World::shop_with(&[
        (".gitignore", "build\n.gradle\n"),
        ("settings.gradle", ""),
        ("build.gradle", "apply plugin: 'java'\nrepositories { mavenCentral() }\napply from: 'libraries.gradle'\n"),
        ("libraries.gradle", ""),
        ("src/main/java/Shop.java", "class Shop {}\n"),
    ]);
    let change = r#"echo "dependencies { implementation 'junit:junit:4.13.2' }" >libraries.gradle"#;
    verify(&with_registries(world.without_model()), change, "gradle classes", "verified");
}

fn shop_built_by(script: &str, manager: &str) -> World {
    let scripts = format!(r#""{script}": "mkdir -p dist && cp rate.js dist", "test": "node dist/rate.js""#);
    let manifest = format!(r#"{{"name": "shop", {manager} "scripts": {{{scripts}}}}}"#);
    let ignored = "node_modules\ndist\n.yarn\n.pnp.*\n";
    let files = [(".gitignore", ignored), ("package.json", &manifest), ("rate.js", "")];
    with_registries(World::shop_with(&files).without_model())
}

#[test]
#[ignore = "needs pnpm and yarn"]
fn scripts_that_the_change_turns_off_do_not_run() {
    for (manager, lockfile, change) in [
        ("pnpm", "pnpm-lock.yaml", "echo 'ignoreScripts: true' >pnpm-workspace.yaml"),
        ("yarn", "yarn.lock", "echo 'ignore-scripts true' >.yarnrc"),
    ] {
        program(manager);
        let world = shop_built_by("prepare", "");
        sh(&world, &format!("{manager} install && git add {lockfile} && git commit -qm Lock"));
        assert_mentions(&verify(&world, change, &format!("{manager} test"), "failed"), &["Cannot find module"]);
    }
}

#[test]
#[ignore = "needs npm and its registry"]
fn yarn_4_runs_no_prepare_script() {
    let world = shop_built_by("postinstall", r#""packageManager": "yarn@4.19.0","#);
    let said = verify(&world, "sed -i s/postinstall/prepare/ package.json", "yarn test", "failed");
    assert_mentions(&said, &["Not found: dist/rate.js"]);
}

#[test]
#[ignore = "needs pnpm and its registry"]
fn an_edited_patch_makes_the_lockfile_of_pnpm_stale() {
    program("pnpm");
    let patched = r#""dependencies": {"ms": "2.1.3"}, "pnpm": {"patchedDependencies": {"ms": "patches/ms.patch"}},"#;
    let world = shop_built_by("prepare", patched);
    let patch = "diff --git a/x.js b/x.js\nnew file mode 100644\n--- /dev/null\n+++ b/x.js\n@@ -0,0 +1 @@\n+// one\n";
    world.put("patches/ms.patch", patch);
    sh(&world, "pnpm install && git add -A && git commit -qm Patch");
    let said = verify(&world, "sed -i s/one/two/ patches/ms.patch", "pnpm test", "needs_review");
    assert_mentions(&said, &["lockfile_stale"]);
}

#[test]
#[ignore = "needs mvn"]
fn a_maven_module_that_only_the_user_has_installed_is_a_doubt() {
    program("mvn");
    let parent = |name: &str, rest: &str| pom(name, &format!("<packaging>pom</packaging>{rest}"));
    let world = World::shop_with(&[
        (".gitignore", "target\n"),
        ("pom.xml", &parent("shop", "<modules><module>rates</module><module>till</module></modules>")),
        ("rates/pom.xml", &parent("rates", "")),
        (
            "till/pom.xml",
            &parent("till", &format!("<parent>{}<relativePath>../rates</relativePath></parent>", coordinates("rates"))),
        ),
    ]);
    let world = with_registries(world.without_model());
    world.put_outside("home/.m2/repository/shop/rates/1/rates-1.pom", parent("rates", ""));
    let test = "mvn -B -q validate && python3 -c 1";
    for change in ["sed -i s/rates/prices/ rates/pom.xml", "sed -i 's/>1</>2</' rates/pom.xml"] {
        assert_mentions(&verify(&world, change, test, "needs_review"), &["changed Java dependencies"]);
    }
    verify(&world, "sed -i 's/>rates</>prices</' */pom.xml", test, "verified");
}

#[test]
#[ignore = "needs mvn"]
fn a_changed_maven_project_that_no_check_installs_is_a_doubt() {
    program("mvn");
    let needs = |name: &str| format!("<dependencies><dependency>{}</dependency></dependencies>", coordinates(name));
    let world = World::shop_with(&[
        ("rates/pom.xml", &pom("rates", "")),
        ("tax/pom.xml", &pom("tax", &needs("rates"))),
        ("tax/src/main/rate.txt", "${rate}"),
        ("till/pom.xml", &pom("till", &needs("tax"))),
    ]);
    let world = with_registries(world.without_model());
    let test = "cd till && mvn -B -q validate && python3 -c 1";
    let add_code = |name: &str| format!("mkdir -p {name}/src/main && echo // >{name}/src/main/A.java");
    assert_mentions(&verify(&world, &add_code("rates"), test, "needs_review"), &["changed Java dependencies"]);
    verify(&world, "echo >>tax/pom.xml", test, "needs_review");
    verify(&world, &add_code("till"), test, "verified");
}

#[test]
#[ignore = "needs pip, uv and their registry"]
fn a_list_of_requirements_counts_under_any_name() {
    program("uv");
    let project = "dynamic = ['dependencies']\n[tool.setuptools.dynamic]\ndependencies = {file = ['needs.list']}\n";
    let world = python_shop(project, &[("needs.list", "inflection\n")]);
    let test = "python3 -c 'import shop, inflection'";
    assert_mentions(&verify(&world, "echo >needs.list", test, "failed"), &["No module named 'inflection'"]);
    sh(&world, "uv venv --quiet && uv pip install --quiet --editable .");
    assert_mentions(&verify(&world, "echo >needs.list", test, "needs_review"), &["not in a fresh install"]);
}

#[test]
#[ignore = "needs pip and its registry"]
fn a_local_requirement_that_pip_copies_lacks_what_its_settings_leave_out() {
    let rates = "[project]\nname = 'rates'\nversion = '1'\n[tool.setuptools]\npackages = ['rates']\n";
    let files = [("requirements.txt", "./lib\n"), ("lib/pyproject.toml", rates), ("lib/rates/__init__.py", "")];
    let world = python_shop("", &files);
    let test = "python3 -c 'import rates'";
    let import = "echo 'from . import tax' >lib/rates/__init__.py";
    let package = format!("{import} && mkdir lib/rates/tax && touch lib/rates/tax/__init__.py");
    assert_mentions(&verify(&world, &package, test, "failed"), &["cannot import name 'tax'"]);
    verify(&world, &format!("{import} && touch lib/rates/tax.py"), test, "verified");
    sh(&world, "python3 -m venv .venv && .venv/bin/pip install -qr requirements.txt");
    assert_mentions(&verify(&world, &package, test, "failed"), &["cannot import name 'tax'"]);
}

#[test]
#[ignore = "needs Maven and its registry"]
fn a_base_that_does_not_compile_keeps_its_tests_in_the_build() {
    program("mvn");
    let world = with_registries(World::empty().without_model());
    world.put(".gitignore", "target/\n");
    let surefire = "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version>
        <configuration></configuration></plugin></plugins></build>";
    world.put("pom.xml", pom("shop", &format!("{WITH_JUNIT}{surefire}")));
    world.put("src/main/java/Shop.java", "class Shop {}");
    for (name, body) in [("Tax", "Shop.tax();"), ("Total", "")] {
        let test = format!("public class {name}Test {{ @org.junit.Test public void works() {{ {body} }} }}");
        world.put(&format!("src/test/java/{name}Test.java"), test);
    }
    world.repo.commit_all("Open the shop");
    let change = "echo 'class Shop { static void tax() {} }' >src/main/java/Shop.java && \
                  sed -i 's|<configuration>|&<excludes><exclude>**/TotalTest.java</exclude></excludes>|' pom.xml";
    assert_mentions(&verify(&world, change, "mvn -B test", "needs_review"), &["TotalTest::works"]);
}

#[test]
#[ignore = "needs pip and its registry"]
fn a_module_that_the_setup_script_takes_requirements_from_is_watched() {
    let script = "from setuptools import setup\nexec(open('shop/needs.py').read())\nsetup(name='shop', packages=['shop'], install_requires=NEEDS)\n";
    let files = [
        ("setup.py", script),
        ("shop/__init__.py", "import inflection\n"),
        ("shop/needs.py", "NEEDS = ['inflection']\n"),
    ];
    let world = with_registries(World::shop_with(&files).without_model());
    let said = verify(&world, "echo 'NEEDS = []' >shop/needs.py", "python3 -c 'import shop'", "failed");
    assert_mentions(&said, &["No module named 'inflection'"]);
}

#[test]
#[ignore = "needs uv and its registry"]
fn the_extras_that_a_recipe_gives_to_uv_are_installed() {
    program("uv");
    let manifest = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['pytest']\n\
                    optional-dependencies = {words = ['inflection']}\n";
    let world = with_registries(World::empty().without_model());
    world.put("pyproject.toml", manifest);
    world.put("Makefile", "test:\n\tuv run --all-extras pytest\n");
    world.put("test_shop.py", "def test_opens(): pass\n");
    sh(&world, "uv lock -q && git add -A && git commit -qm Open");
    verify(&world, "echo import inflection >>test_shop.py", "make test", "verified");
}

#[test]
#[ignore = "needs pnpm and its registry"]
fn a_build_script_that_pnpm_refuses_is_a_doubt() {
    program("pnpm");
    let files = [
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"scripts": {"test": "node -e 1"}}"#),
        ("pnpm-workspace.yaml", "strictDepBuilds: true\n"),
    ];
    let world = with_registries(World::shop_with(&files).without_model());
    sh(&world, "pnpm install --lockfile-only && git add -A && git commit -qm Lock");
    let change = "npm pkg set dependencies.esbuild=0.21.5 && pnpm install --lockfile-only --no-frozen-lockfile";
    assert_mentions(&verify(&world, change, "pnpm test", "needs_review"), &["ERR_PNPM_IGNORED_BUILDS"]);
}

#[test]
#[ignore = "needs poetry and its registry"]
fn a_poetry_project_must_still_install_and_has_no_setuptools() {
    program("poetry");
    let manifest = "[tool.poetry]\nname = 'shop'\nversion = '1'\n[tool.poetry.dependencies]\npython = '^3.9'\n";
    let world = with_registries(World::empty().without_model());
    world.put("pyproject.toml", manifest);
    world.put("shop/__init__.py", "");
    sh(&world, "POETRY_VIRTUALENVS_CREATE=false poetry lock -q && git add -A && git commit -qm Open");
    let test = "poetry run python -c 'import shop'";
    let rename = "sed -i s/shop/acme-shop/ pyproject.toml";
    assert_mentions(&verify(&world, rename, test, "failed"), &["could not be installed"]);
    assert_mentions(&verify(&world, "echo import setuptools >shop/__init__.py", test, "failed"), &["No module named"]);
    // An application that never was a package.
    sh(&world, &format!("{rename} && git commit -qam Rename"));
    verify(&world, "sed -i \"s/'1'/'2'/\" pyproject.toml", test, "verified");
}

#[test]
#[ignore = "needs yarn and its registry"]
fn whatever_stops_an_install_of_yarn_is_found() {
    program("yarn");
    let manifest = r#"{"private": true, "workspaces": ["rates"], "scripts": {"test": "node -e 0"}}"#;
    let member = r#"{"name": "rates", "version": "1.0.0"}"#;
    let files = [
        (".gitignore", "node_modules\n"),
        ("package.json", manifest),
        ("rates/package.json", member),
        ("rates/index.js", ""),
    ];
    let world = with_registries(World::shop_with(&files).without_model());
    sh(&world, "yarn install --silent --offline && git add -A && git commit -qm Lock");
    for (change, status) in [
        ("npm pkg delete private", "needs_review"),
        ("npm pkg set scripts.preinstall='node -r rates -e 0'", "needs_review"),
        ("npm pkg set scripts.preinstall='node -e 0'", "verified"),
    ] {
        verify(&world, change, "yarn test", status);
    }
}

#[test]
#[ignore = "needs yarn-4 and its registry"]
fn the_settings_of_yarn_4_can_make_its_lockfile_stale() {
    let manifest = r#"{"dependencies": {"ms": "catalog:"}, "scripts": {"test": "node -e 0"}}"#;
    let settings = "nodeLinker: node-modules\ncatalog:\n  ms: 2.1.2\n";
    let files = [(".gitignore", "node_modules\n.yarn\n"), ("package.json", manifest), (".yarnrc.yml", settings)];
    let world = crate::real::with_yarn_4(with_registries(World::shop_with(&files).without_model()));
    sh(&world, "yarn install --no-immutable && git add -A && git commit -qm Lock");
    let said = verify(&world, "sed -i s/2.1.2/2.1.3/ .yarnrc.yml", "node -e 0", "needs_review");
    assert_mentions(&said, &["lockfile_stale"]);
}

#[test]
#[ignore = "needs pip and its registry"]
fn a_setup_script_cannot_import_the_projects_dependencies() {
    let script =
        "import setuptools, shop\nsetuptools.setup(name='shop', packages=['shop'], install_requires=['six'])\n";
    let files = [("setup.py", script), ("shop/__init__.py", ""), ("shop/till.py", "import six\n")];
    let world = with_registries(World::shop_with(&files).without_model());
    let test = "python3 -c 'import shop.till'";
    let said = verify(&world, "echo 'from . import till' >shop/__init__.py", test, "failed");
    assert_mentions(&said, &["No module named 'six'"]);
    verify(&world, "echo 'import json' >shop/__init__.py", test, "verified");
}

#[test]
#[ignore = "needs pip and its registry"]
fn a_dynamic_version_cannot_import_the_projects_dependencies() {
    let files = [("src/shop/__init__.py", "from .about import VERSION\n"), ("src/shop/about.py", "VERSION = '1'\n")];
    let world =
        python_shop("dependencies = ['six']\n[tool.setuptools.dynamic]\nversion = {attr = 'shop.VERSION'}\n", &files);
    sh(&world, r#"sed -i "s/^version = '1'/dynamic = ['version']/" pyproject.toml && git commit -qam Dynamic"#);
    let test = "python3 -c 'import shop'";
    assert_mentions(&verify(&world, "echo import six >>src/shop/__init__.py", test, "failed"), &["named 'six'"]);

    world.put(
        "pyproject.toml",
        "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n\
         [project]\nname = 'shop'\ndynamic = ['version']\ndependencies = ['six']\n\
         [tool.hatch.version]\nsource = 'code'\npath = 'src/shop/about.py'\nexpression = 'VERSION'\n",
    );
    world.repo.commit_all("Build with Hatchling");
    assert_mentions(&verify(&world, "echo import six >>src/shop/about.py", test, "failed"), &["named 'six'"]);
}

#[test]
#[ignore = "needs pip and its registry"]
fn tests_import_no_more_than_the_projects_own_command_lets_them() {
    let files = [("Makefile", "test:\n\tpytest\n"), ("tests/test_shop.py", "import shop\ndef test_opens(): pass\n")];
    let world = python_shop("", &files);
    let import = |name: &str| format!("touch tests/carts.py && echo 'import {name}' >>tests/test_shop.py");
    assert_mentions(&verify_with(&world, &import("tests.carts"), &[], "failed").output(), &["No module named 'tests'"]);
    verify_with(&world, &import("carts"), &[], "verified");
}

#[test]
#[ignore = "needs pip and its registry"]
fn pytest_starts_where_only_its_module_is_installed() {
    let files = [
        ("Makefile", "test:\n\tpytest\n"),
        ("agent.toml", "[checks]\ninstall = false\n"),
        ("tests/test_shop.py", "import shop\ndef test_opens(): pass\n"),
    ];
    let mut world = python_shop("", &files);
    let folder = world.path("outside").display().to_string();
    sh(&world, &format!("python3 -m venv {folder} && {folder}/bin/pip install -q pytest && rm {folder}/bin/py*test"));
    world.set_env("PATH", format!("{folder}/bin:/usr/bin:/bin"));
    let import = |name: &str| format!("touch tests/carts.py && echo 'import {name}' >>tests/test_shop.py");
    assert_mentions(&verify_with(&world, &import("tests.carts"), &[], "failed").output(), &["No module named 'tests'"]);
    assert_mentions(&verify_with(&world, &import("carts"), &[], "verified").output(), &["PYTHONPATH=src pytest"]);
}
