//! Each package manager, from a fresh clone with no settings, against the real registries.

use super::{program, sh, with_registries};
use crate::kit::*;

/// A project whose one test needs a package that it declares.
struct Stock<'a> {
    files: Vec<(&'a str, String)>,
    /// Writes the lockfile, if there is one.
    lock: &'a str,
    lockfile: Option<&'a str>,
    /// The file that has `0.25` in it.
    source: &'a str,
    /// The edits that add a dependency and use it.
    new_dependency: Vec<Reply>,
    /// Installs what is locked, and runs the tests.
    in_a_fresh_clone: &'a str,
    flags: &'a [&'a str],
}

impl Stock<'_> {
    fn check(self) {
        self.check_in(with_registries(World::empty()));
    }

    fn check_in(self, world: World) {
        self.files.iter().for_each(|(name, content)| world.put(name, content));
        sh(&world, self.lock);
        world.commit_and_push("Open the shop");
        world.repo.git(&["clean", "-ffdxq"]);
        let task = |replies: Vec<Reply>| {
            let steps = (replies.len() + 1).to_string();
            world.model.script(replies);
            world.agent(&[&["task", "Tidy up", "--yes", "--json", "--max-steps", &steps], self.flags].concat())
        };

        let first = task(vec![edit(self.source, "0.25", "0.250")]).ends("verified");
        assert_mentions(&first.stderr, &["Installing"]);
        assert_eq!(world.changed(&first), [self.source]);
        let second = task(vec![edit(self.source, "0.25", "0.5")]).ends("failed");
        assert_mentions(&second.json()["tests"]["broken"].to_string(), &["rate"]);
        assert_omits(&second.stderr, &["Installing"]);
        assert_eq!(world.repo.git(&["status", "--porcelain", "--ignored"]), "");

        let third = task(self.new_dependency).ends("verified");
        assert!(
            self.lockfile.is_none_or(|name| world.changed(&third).contains(&name.to_owned())),
            "{}",
            third.output()
        );
        world.repo.git(&["checkout", "--quiet", &third.field("branch")]);
        sh(&world, self.in_a_fresh_clone);
    }
}

/// `rest` goes at the end of its `pyproject.toml`.
fn python(rest: &str) -> Stock<'static> {
    let manifest = "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n\n\
                    [project]\nname = 'shop'\nversion = '1.0'\nrequires-python = '>=3.10'\ndependencies = []\n\n";
    let test = "import inflection\nimport shop\n\n\ndef test_rate():\n    assert inflection.pluralize('a') and shop.RATE * 4 == 1\n";
    Stock {
        files: vec![
            (".gitignore", ".venv/\n.pdm-python\n".into()),
            ("pyproject.toml", format!("{manifest}{rest}")),
            ("src/shop/__init__.py", "RATE = 0.25\n".into()),
            ("tests/test_shop.py", test.into()),
        ],
        lock: "true",
        lockfile: None,
        source: "src/shop/__init__.py",
        new_dependency: vec![
            edit("pyproject.toml", "dependencies = []", "dependencies = ['roman']"),
            edit("src/shop/__init__.py", "RATE", "import roman\n\nRATE"),
        ],
        in_a_fresh_clone: "python3 -m venv .venv && .venv/bin/pip install -q . pytest inflection && .venv/bin/pytest",
        flags: &[],
    }
}

/// A workspace in which the tested package needs another to be built first.
fn javascript(root: &str, link: &str) -> Stock<'static> {
    let test = "require('node:test')('rate', () => require('node:assert')(require('is-number')(1) && require('rates') * 4 === 1));\n";
    let till = format!(
        r#"{{"name": "till", "version": "1.0.0", "scripts": {{"test": "node --test"}}, "dependencies": {{"is-number": "^7.0.0", "rates": "{link}"}}}}"#
    );
    let rates = r#"{"name": "rates", "version": "1.0.0", "main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp rate.js dist/index.js"}}"#;
    Stock {
        files: vec![
            (".gitignore", "node_modules/\ndist/\n.yarn/\n.pnp.*\n".into()),
            ("package.json", format!(r#"{{"private": true, "workspaces": ["libs/*"]{root}}}"#)),
            ("libs/rates/package.json", rates.into()),
            ("libs/rates/rate.js", "module.exports = 0.25;\n".into()),
            ("libs/till/package.json", till),
            ("libs/till/till.test.js", test.into()),
        ],
        lock: "true",
        lockfile: None,
        source: "libs/rates/rate.js",
        new_dependency: vec![
            edit("libs/rates/package.json", r#""main""#, r#""dependencies": {"ms": "^2.1.3"}, "main""#),
            edit("libs/rates/rate.js", "module", "require('ms');\nmodule"),
        ],
        in_a_fresh_clone: "npm install && npm run build -w rates && npm test -w till",
        flags: &[],
    }
}

fn java(build: Vec<(&'static str, String)>, addition: Reply, in_a_fresh_clone: &'static str) -> Stock<'static> {
    let test = "public class ShopTest {\n  @org.junit.Test public void rate() { org.junit.Assert.assertEquals(1, Shop.rate() * 4, 0); }\n}\n";
    let source = "src/main/java/Shop.java";
    let mut files = vec![
        (".gitignore", "target/\nbuild/\n.gradle/\nmaven-wrapper.jar\n".into()),
        (source, "public class Shop {\n  static double rate() { return 0.25; }\n}\n".into()),
        ("src/test/java/ShopTest.java", test.into()),
    ];
    files.extend(build);
    let new_dependency = vec![addition, edit(source, "return", "new com.google.gson.Gson(); return")];
    Stock { files, lock: "true", lockfile: None, source, new_dependency, in_a_fresh_clone, flags: &[] }
}

mod slow {
    use super::*;

    const GROUP: &str = "[dependency-groups]\ndev = ['pytest', 'inflection']\n";

    #[test]
    #[ignore = "needs the Python registry"]
    fn pip_with_an_extra() {
        python("[project.optional-dependencies]\ntest = ['pytest', 'inflection']\ndocs = ['no-such-theme-x9']\n")
            .check();
    }

    #[test]
    #[ignore = "needs the Python registry and a C compiler"]
    fn pip_with_tox_deps_a_compiled_extension_and_a_version_file() {
        let extension = "#include <Python.h>\nstatic struct PyModuleDef module = {PyModuleDef_HEAD_INIT, \"rates\"};\n\
            PyMODINIT_FUNC PyInit_rates(void) {\n  PyObject *made = PyModule_Create(&module);\n  \
            PyModule_AddObject(made, \"RATE\", PyFloat_FromDouble(0.25));\n  return made;\n}\n";
        let setup =
            "from setuptools import Extension, setup\n\nsetup(ext_modules=[Extension('shop.rates', ['rates.c'])])\n";
        let manifest = "[build-system]\nrequires = ['setuptools', 'setuptools-scm']\nbuild-backend = 'setuptools.build_meta'\n\n\
            [project]\nname = 'shop'\ndynamic = ['version']\ndependencies = []\n\n\
            [tool.setuptools_scm]\nversion_file = 'src/shop/_version.py'\n";
        let mut stock = python("");
        stock.files.extend([
            ("pyproject.toml", manifest.into()),
            ("setup.py", setup.into()),
            ("rates.c", extension.into()),
            ("src/shop/__init__.py", "from ._version import version\nfrom .rates import *\n\nRATE\n".into()),
            ("tox.ini", "[testenv]\ndeps =\n    pytest\n    inflection\n    py27: no-such-backport-x9\n".into()),
        ]);
        Stock { source: "rates.c", ..stock }.check();
    }

    #[test]
    #[ignore = "needs the Python registry"]
    fn pip_takes_the_pins_of_an_environment_in_the_matrix_of_tox() {
        let world = with_registries(World::empty());
        let deps =
            "[testenv]\ndeps =\n    pytest\n    inflection\n    old: inflection<0.5\n    far: no-such-release-x9\n";
        world.put("rates.py", "RATE = 1\n");
        for (factor, comparison) in [("old", "<"), ("far", ">=")] {
            world.put("tox.ini", format!("[tox]\nenvlist = py3-{factor}\n\n{deps}"));
            let test = format!(
                "import inflection\n\n\ndef test_it():\n    assert inflection.__version__ {comparison} '0.5'\n"
            );
            world.put("test_rates.py", &test);
            world.commit_and_push("Pin");
            world.model.script([edit("rates.py", "1", "2")]);
            world.agent(&["task", "Raise the rate", "--yes", "--json", "--max-steps", "2"]).ends("verified");
        }
    }

    /// The package's needs are in requirements files alone, and one of them is its neighbour.
    #[test]
    #[ignore = "needs the Python registry"]
    fn pip_follows_a_neighbour_and_a_constraint() {
        let world = with_registries(World::empty());
        let setup =
            |name: &str| format!("import setuptools\n\nsetuptools.setup(name='{name}', py_modules=['{name}'])\n");
        let test = "import inflection, rates\n\n\ndef test_rate():\n    assert rates.RATE == 1 and inflection.__version__ == '0.5.1'\n";
        for (name, content) in [
            ("rates/setup.py", &*setup("rates")),
            ("rates/rates.py", "RATE = 1\n"),
            ("till/setup.py", &*setup("till")),
            ("till/till.py", ""),
            ("till/requirements.txt", "-c pins.cfg\ninflection\n"),
            ("till/pins.cfg", "inflection==0.5.1\n"),
            ("till/tox.ini", "[testenv]\ndeps =\n    pytest\n    -e ../rates\n"),
            ("till/test_till.py", test),
        ] {
            world.put(name, content);
        }
        world.commit_and_push("Open the shop");
        for change in [edit("rates/rates.py", "1", "2"), edit("till/pins.cfg", "0.5.1", "0.5.0")] {
            world.model.script([change]);
            let run = world.agent(&["task", "Tidy up", "--yes", "--json", "--max-steps", "2"]).ends("failed");
            assert_mentions(&run.json()["tests"]["broken"].to_string(), &["test_rate"]);
        }
    }

    #[test]
    #[ignore = "needs npm"]
    fn a_patch_that_the_change_removes_is_gone_from_the_users_packages() {
        let world = with_registries(World::empty());
        world.put(".gitignore", "node_modules/\n");
        world.put(
            "package.json",
            r#"{"scripts": {"test": "node -p \"require('ms').rate.toFixed()\"", "postinstall": "patch-package"}}"#,
        );
        sh(
            &world,
            "npm install --ignore-scripts ms patch-package && echo 'module.exports.rate = 1;' >> node_modules/ms/index.js",
        );
        sh(&world, "npx patch-package ms");
        world.commit_and_push("Open the shop");
        for edit in ["git rm -r patches", "sed -i /postinstall/s/patch-package/true/ package.json"] {
            sh(&world, &format!("git reset --hard origin/trunk && {edit} && git commit -am 'Drop the patch'"));
            world.agent(&["verify", "--base", "origin/trunk", "--json"]).ends("failed");
        }
    }

    #[test]
    #[ignore = "needs uv"]
    fn uv() {
        program("uv");
        let flags = &["--test", "uv run --locked pytest"];
        let in_a_fresh_clone = "uv run --locked pytest";
        Stock { lock: "uv lock", lockfile: Some("uv.lock"), in_a_fresh_clone, flags, ..python(GROUP) }.check();
    }

    #[test]
    #[ignore = "needs uv"]
    fn uv_is_installed_where_the_user_lacks_it() {
        let uv = program("uv");
        let mut world = with_registries(World::empty());
        world.put_first_on_path(
            std::path::Path::new(&world.put_outside("bin/uv", "#!/bin/sh\nexit 127\n")).parent().unwrap(),
        );
        let [lock, in_a_fresh_clone] = ["lock", "run --locked pytest"].map(|rest| format!("{} {rest}", uv.display()));
        Stock { lock: &lock, lockfile: Some("uv.lock"), in_a_fresh_clone: &in_a_fresh_clone, ..python(GROUP) }
            .check_in(world);
    }

    #[test]
    #[ignore = "needs poetry"]
    fn poetry() {
        program("poetry");
        let stock = python("[tool.poetry.group.test.dependencies]\npytest = '*'\ninflection = '^0.5'\n");
        let in_a_fresh_clone = "poetry install && poetry run pytest";
        Stock { lock: "poetry lock", lockfile: Some("poetry.lock"), in_a_fresh_clone, ..stock }.check();
    }

    #[test]
    #[ignore = "needs pdm"]
    fn pdm() {
        program("pdm");
        let in_a_fresh_clone = "pdm lock --check && pdm sync && pdm run pytest";
        Stock { lock: "pdm lock", lockfile: Some("pdm.lock"), in_a_fresh_clone, ..python(GROUP) }.check();
    }

    #[test]
    #[ignore = "needs hatch"]
    fn hatch() {
        program("hatch");
        let environment = "[tool.hatch.envs.default]\ndependencies = ['pytest', 'inflection']\n";
        Stock { in_a_fresh_clone: "hatch run pytest", flags: &["--test", "hatch run pytest"], ..python(environment) }
            .check();
        python(environment).check();
    }

    #[test]
    #[ignore = "needs npm"]
    fn npm_with_no_lockfile() {
        javascript("", "*").check();
    }

    #[test]
    #[ignore = "needs npm"]
    fn npm() {
        let in_a_fresh_clone = "npm ci && npm run build -w rates && npm test -w till";
        Stock { lock: "npm install", lockfile: Some("package-lock.json"), in_a_fresh_clone, ..javascript("", "*") }
            .check();
    }

    #[test]
    #[ignore = "needs pnpm"]
    fn pnpm() {
        program("pnpm");
        let mut stock = javascript("", "workspace:*");
        stock.files.push(("pnpm-workspace.yaml", "packages: ['libs/*']\n".into()));
        let in_a_fresh_clone = "pnpm install --frozen-lockfile && pnpm -r build && pnpm -r test";
        Stock { lock: "pnpm install", lockfile: Some("pnpm-lock.yaml"), in_a_fresh_clone, ..stock }.check();
    }

    #[test]
    #[ignore = "needs yarn"]
    fn yarn_1() {
        program("yarn");
        let in_a_fresh_clone = "yarn --frozen-lockfile && yarn workspace rates build && yarn workspace till test";
        Stock { lock: "yarn install", lockfile: Some("yarn.lock"), in_a_fresh_clone, ..javascript("", "*") }.check();
    }

    /// The `yarn` on `PATH` is Yarn 1.
    #[test]
    #[ignore = "needs yarn-4"]
    fn the_yarn_that_package_manager_names() {
        program("yarn-4");
        let stock = javascript(r#", "packageManager": "yarn@4.19.0""#, "workspace:*");
        let in_a_fresh_clone =
            "yarn-4 install --immutable && yarn-4 workspace rates build && yarn-4 workspace till test";
        Stock { lock: "yarn-4 install --no-immutable", lockfile: Some("yarn.lock"), in_a_fresh_clone, ..stock }.check();
    }

    #[test]
    #[ignore = "needs the Rust registry"]
    fn a_cargo_workspace() {
        let package =
            |name: &str| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n\n[dependencies]\n");
        let test =
            "#[test]\nfn rate() {\n    assert_eq!(itoa::Buffer::new().format((rates::RATE * 4.0) as u8), \"1\");\n}\n";
        Stock {
            files: vec![
                (".gitignore", "target/\n".into()),
                ("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['rates', 'till']\n".into()),
                ("rates/Cargo.toml", package("rates")),
                ("rates/src/lib.rs", "pub const RATE: f64 = 0.25;\n".into()),
                ("till/Cargo.toml", package("till") + "itoa = '1'\nrates = { path = '../rates' }\n"),
                ("till/src/lib.rs", test.into()),
            ],
            lock: "cargo generate-lockfile",
            lockfile: Some("Cargo.lock"),
            source: "rates/src/lib.rs",
            new_dependency: vec![
                edit("rates/Cargo.toml", "[dependencies]", "[dependencies]\nroman = '0.1'"),
                edit("rates/src/lib.rs", "pub const", "pub use roman;\npub const"),
            ],
            in_a_fresh_clone: "cargo test --locked",
            flags: &[],
        }
        .check();
    }

    #[test]
    #[ignore = "needs go"]
    fn go_modules() {
        program("go");
        let mut world = with_registries(World::empty());
        world.set_env("GOFLAGS", "-modcacherw");
        let test = "package shop\n\nimport (\n\t\"testing\"\n\n\t\"github.com/google/uuid\"\n)\n\n\
                    func TestRate(t *testing.T) {\n\tif uuid.NewString() == \"\" || Rate*4 != 1 {\n\t\tt.Fail()\n\t}\n}\n";
        Stock {
            files: vec![
                ("go.mod", "module shop\n\ngo 1.21\n\nrequire github.com/google/uuid v1.6.0\n".into()),
                ("shop.go", "package shop\n\nconst Rate = 0.25\n".into()),
                ("shop_test.go", test.into()),
            ],
            lock: "go mod tidy",
            lockfile: Some("go.sum"),
            source: "shop.go",
            new_dependency: vec![
                edit("go.mod", "require", "require github.com/pkg/errors v0.9.1\nrequire"),
                call("run_tests", serde_json::json!({})),
                edit("shop.go", "const", "import _ \"github.com/pkg/errors\"\n\nconst"),
            ],
            in_a_fresh_clone: "go test ./...",
            flags: &[],
        }
        .check_in(world);
    }

    #[test]
    #[ignore = "needs mvn"]
    fn maven_through_its_wrapper() {
        program("mvn");
        let dependency = |group: &str, name: &str, version: &str| {
            format!(
                "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version></dependency>\n"
            )
        };
        let pom = format!(
            "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>\n\
             <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>\n\
             <dependencies>\n{}</dependencies></project>\n",
            dependency("junit", "junit", "4.13.2")
        );
        let with_gson = dependency("com.google.code.gson", "gson", "2.11.0") + "</dependencies>";
        let stock = java(vec![("pom.xml", pom)], edit("pom.xml", "</dependencies>", &with_gson), "./mvnw -B -q test");
        Stock { lock: "mvn -B -q wrapper:wrapper -Dtype=bin -Dmaven=3.9.16", ..stock }.check();
    }

    #[test]
    #[ignore = "needs gradle"]
    fn gradle() {
        program("gradle");
        let build = "plugins { id 'java' }\nrepositories { mavenCentral() }\ndependencyLocking { lockAllConfigurations() }\n\
                     dependencies {\n  testImplementation 'junit:junit:4.13.2'\n}\n";
        let files = vec![("build.gradle", build.into()), ("settings.gradle", "rootProject.name = 'shop'\n".into())];
        let with_gson = "implementation 'com.google.code.gson:gson:2.11.0'\n  testImplementation";
        let stock = java(
            files,
            edit("build.gradle", "testImplementation", with_gson),
            "gradle --no-daemon -g \"$HOME/.gradle\" test",
        );
        let lock = "gradle --no-daemon -g \"$HOME/.gradle\" dependencies --write-locks";
        Stock { lock, lockfile: Some("gradle.lockfile"), ..stock }.check();
    }
}
