use std::fs;
use std::path::Path;

use super::{CASE, Files, with_tree};
use crate::ecosystem::{DetectedSuite, declared_checks, detect_suites};

pub(super) const SCRIPT: &str = r#"{"scripts": {"test": "jest"}}"#;
const MAKEFILE: (&str, &str) = ("Makefile", "test: all\n\t./check\n");

pub(super) fn commands(suites: Vec<DetectedSuite>) -> String {
    let with_further = |suite: DetectedSuite| Vec::from_iter(suite.commands().cloned()).join(" + ");
    Vec::from_iter(suites.into_iter().map(with_further)).join(" | ")
}

pub(super) fn detected(files: Files, folder: &str, user_root: &Path) -> String {
    with_tree(files, |tree| commands(detect_suites(tree, folder, user_root)))
}

#[test]
fn the_command_is_detected() {
    let script = ("package.json", SCRIPT);
    let placeholder = ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#);
    let cases: [(&[(&str, &str)], &str); 22] = [
        (&[("package.json", r#"{"scripts": {"test": "jest",}}"#)], "npm test"),
        (&[("README.md", ""), ("testing.py", "")], ""),
        (&[("test_shop.py", CASE)], "python3 -m unittest"),
        (&[("tests/test_shop.py", CASE), ("tests/__init__.py", "")], "python3 -m unittest"),
        (&[("tests/test_shop.py", CASE), ("src/shop.py", "")], "PYTHONPATH=src python3 -m unittest discover -s tests"),
        (
            &[("tests/unit/test_a.py", CASE), ("tests/slow/test_b.py", CASE), ("docs/demo/test_c.py", CASE)],
            "failed=0; for folder in tests/slow tests/unit; do python3 -m unittest discover -s \"$folder\" \
             || [ $? = 5 ] || failed=1; done; exit $failed",
        ),
        (&[("test_shop.py", "def test_a(): pass"), ("uv.lock", "")], "uv run python -m pytest"),
        (&[("test_shop.py", CASE), ("pytest.ini", ""), ("poetry.lock", "")], "poetry run python -m pytest"),
        (
            &[("test_a.py", CASE), ("test_b.py", "class TestB(object):\n    def test_b(self): pass")],
            "python3 -m pytest",
        ),
        (&[("shop/tests.py", CASE), ("manage.py", "")], "python3 manage.py test"),
        (&[("Cargo.toml", "[package]"), ("test_release.py", CASE)], "cargo test | python3 -m unittest"),
        (&[("Cargo.toml", "[package]"), ("tests/fixtures/test_a.py", CASE)], "cargo test"),
        (&[("pyproject.toml", ""), ("test_shop.py", CASE), script, MAKEFILE], "python3 -m unittest | npm test"),
        (
            &[
                ("api/setup.py", ""),
                ("api/test_a.py", CASE),
                ("web/package.json", SCRIPT),
                ("web/a/package.json", SCRIPT),
                ("examples/a/package.json", SCRIPT),
            ],
            "cd api && python3 -m unittest | cd web && npm test",
        ),
        (&[("Cargo.toml", "[workspace]")], "cargo test --workspace"),
        (&[("go.mod", ""), ("shop_test.go", "")], "go test ./..."),
        (&[script], "npm test"),
        (&[script, ("pnpm-lock.yaml", "")], "pnpm test"),
        (&[placeholder], ""),
        (&[("pom.xml", ""), ("src/test/java/ShopTest.java", "")], "mvn -B test"),
        (&[("build.gradle.kts", ""), ("gradlew", ""), ("src/test/kotlin/ShopTest.kt", "")], "./gradlew test"),
        (&[MAKEFILE], "make test"),
    ];
    for (files, expected) in cases {
        assert_eq!(detected(files, "", Path::new("/no/project")), expected);
    }
}

#[test]
fn the_nearest_project_uses_the_tools_of_the_root() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join(".venv/bin")).unwrap();
    fs::write(root.path().join(".venv/bin/python"), "").unwrap();
    let files = [
        ("test_shop.py", CASE),
        ("uv.lock", ""),
        ("yarn.lock", ""),
        ("libs/a b/package.json", SCRIPT),
        ("libs/bare/package.json", "{}"),
        ("libs/py/pyproject.toml", ""),
        ("libs/py/test_a.py", CASE),
        ("java/pom.xml", "<modules><module>till</module></modules>"),
        ("java/till/pom.xml", ""),
        ("java/till/src/test/java/TillTest.java", ""),
    ];
    let at_the_root = ".venv/bin/python -m unittest | cd java && mvn -B test | cd 'libs/a b' && yarn test";
    for (folder, expected) in [
        ("", at_the_root),
        ("libs/bare", at_the_root),
        ("libs/a b/src", "cd 'libs/a b' && yarn test"),
        ("libs/py", "cd libs/py && ../../.venv/bin/python -m unittest"),
        ("java/till", "cd java && mvn -B test"),
    ] {
        assert_eq!(detected(&files, folder, root.path()), expected);
    }
}

#[test]
fn an_upload_is_left_out_only_where_nothing_else_goes_with_it() {
    for (scripts, expected) in [
        (r#""test": "jest", "posttest": "codecov""#, "npm test --ignore-scripts"),
        (r#""test": "npm run prettier", "prettier": "jest", "posttest": "codecov""#, "npm test --ignore-scripts"),
        (r#""test": "jest", "posttest": "mocha && codecov""#, "npm test"),
        (r#""test": "npm run unit", "preunit": "node gen.js", "unit": "jest", "posttest": "codecov""#, "npm test"),
    ] {
        let manifest = format!(r#"{{"scripts": {{{scripts}}}}}"#);
        assert_eq!(detected(&[("package.json", &manifest)], "", Path::new("/no/project")), expected);
    }
}

#[test]
fn a_guessed_python_command_leaves_out_no_test() {
    let of = |files: Files| detected(files, "", Path::new("/no/project"));
    let in_folders = [("more/test_a.py", CASE), ("tests/api/test_b.py", CASE), ("tests/market_data/test_c.py", CASE)];
    assert!(of(&in_folders).contains(" in more tests/api tests/market_data;"));
    let own_option = [
        ("Makefile", "test:\n\tSLOW=1 pytest --db sqlite -v\n\tpython3 -m doctest README.md\n"),
        ("conftest.py", "parser.addoption('--db')"),
        ("test_a.py", CASE),
    ];
    assert_eq!(of(&own_option), "SLOW=1 python3 -m pytest --db sqlite && python3 -m doctest README.md");
    let mirrored = [("backtest/data.py", ""), ("tests/core/test_a.py", CASE), ("tests/data/test_b.py", CASE)];
    assert!(of(&mirrored).contains(" in tests/core tests/data;"));
    let mixed = [("scripts/test_a.py", "def test_a(): pass"), ("shop/tests.py", CASE)];
    assert_eq!(of(&mixed), "python3 -m pytest -o 'python_files=test*.py *_test.py'");
}

#[test]
fn make_test_is_a_second_suite_only_if_it_runs_a_shell_test() {
    for (recipe, expected) in
        [("", ""), ("\tsh tests/cli.sh\n", " | make test"), ("\t./greet.sh | grep hi\n", " | make test")]
    {
        let makefile = format!("test:\n\tpython3 -m unittest\n{recipe}");
        let files =
            [("Makefile", &*makefile), ("greet.sh", "echo hi\n"), ("test_a.py", CASE), ("tests/cli.sh", "true\n")];
        assert_eq!(detected(&files, "", Path::new("/no/project")), format!("python3 -m unittest{expected}"));
    }
}

#[test]
fn a_component_is_in_the_language_of_its_scripts() {
    let suites = with_tree(&[("package.json", SCRIPT)], |tree| detect_suites(tree, "", Path::new("/no/project")));
    assert!(suites[0].is_in_its_language("src/Cart.vue"));
    assert!(!suites[0].is_in_its_language("src/cart.py"));
}

pub(super) fn workflow(steps: &str) -> (&'static str, String) {
    (".github/workflows/ci.yml", format!("on: [push]\njobs:\n  test:\n    steps:\n{steps}"))
}

#[test]
fn the_projects_own_files_say_how_it_is_tested() {
    let tox = |text: &str| ("tox.ini", format!("[testenv]\n{text}\n"));
    let python = [("pyproject.toml", ""), ("tests/runtests.py", ""), ("tests/test_a.py", CASE)];
    let under_src = [("pyproject.toml", ""), ("src/shop.py", ""), ("tests/test_a.py", CASE)];
    let cargo = [("Cargo.toml", "[package]")];
    let cases: [(&[(&str, &str)], _, &str); 38] = [
        (
            &python,
            workflow("    - run: pytest tests/test_a.py\n    - run: pytest --junitxml=${{ matrix.os }}.xml"),
            "python3 -m pytest + python3 -m pytest tests/test_a.py",
        ),
        (
            &python,
            tox("commands =\n  pytest -m fast\n  py312: pytest -m slow"),
            "python3 -m pytest + python3 -m pytest -m fast",
        ),
        (&python, tox("Commands: pytest -m fast\ncommands_post:\n  pytest -m slow"), "python3 -m pytest -m fast"),
        (&python, tox("commands = pytest -v --cov tests --basetemp={envtmpdir} {posargs}"), "python3 -m pytest"),
        (
            &python,
            tox("commands =\n  coverage run -m pytest -m 'not net' {posargs:tests}"),
            "python3 -m pytest -m 'not net' tests",
        ),
        (
            &python,
            tox(
                "setenv =\n  DJANGO_SETTINGS_MODULE = tests.settings\n  A = 1\ncommands = {envpython} tests/runtests.py",
            ),
            "DJANGO_SETTINGS_MODULE=tests.settings python3 tests/runtests.py",
        ),
        (&python, workflow("    - run: uv run pytest -n 2 --doctest-modules"), "python3 -m pytest --doctest-modules"),
        (
            &python,
            workflow("    - run: pytest tests\n    - run: pytest -m slow"),
            "python3 -m pytest + python3 -m pytest -m slow + python3 -m pytest tests",
        ),
        (
            &python,
            tox("commands =\n  pytest tests\n  pytest -Werror --doctest-modules tests"),
            "python3 -m pytest && python3 -m pytest -Werror --doctest-modules tests + python3 -m pytest tests",
        ),
        (
            &python,
            workflow("    - run: DB=mysql pytest\n    - run: DB=sqlite pytest"),
            "python3 -m pytest + DB=mysql python3 -m pytest + DB=sqlite python3 -m pytest",
        ),
        (&python, workflow("    - run: SLOW=1 RUN_NETWORK_TESTS=1 pytest"), "SLOW=1 python3 -m pytest"),
        (&under_src, workflow("    - run: pytest tests"), "PYTHONPATH=src pytest tests"),
        (&[&under_src[..], &[("uv.lock", "")]].concat(), workflow("    - run: uv run pytest"), "uv run pytest"),
        (&under_src, tox("commands = coverage run -m pytest"), "PYTHONPATH=src python3 -m pytest"),
        (&under_src, tox("setenv = PYTHONPATH={toxinidir}\ncommands = pytest"), "PYTHONPATH=. python3 -m pytest"),
        (&python, workflow("    - run: python -u -W error -bb -m unittest"), "python3 -W error -bb -m unittest"),
        (
            &[&python[..], &[("tox.ini", "[testenv]\ncommands = python -m unittest -v")]].concat(),
            workflow("    - run: python -m unittest"),
            "python3 -m unittest -v",
        ),
        (
            &python,
            ("Makefile", "test:\n\tpytest --doctest-modules $(ARGS) --cov=$(NAME)\n".into()),
            "python3 -m pytest --doctest-modules",
        ),
        (&python, ("Makefile", "test:\n\tpytest -m $(MARK)\n".into()), "python3 -m unittest discover -s tests"),
        (
            &python,
            tox("commands = pytest {env:MORE:} --doctest-modules --junitxml={toxworkdir}/j.xml"),
            "python3 -m pytest --doctest-modules",
        ),
        (
            &[&python[..], &[("Makefile", "test:\n\tpytest tests\n")]].concat(),
            workflow("    - run: pytest -m a"),
            "python3 -m pytest -m a + python3 -m pytest tests",
        ),
        (
            &[("go.mod", ""), ("a_test.go", "")],
            workflow("    - run: go test -race -tags 'a b' .\n    - run: go test -tags=e2e ."),
            "go test ./... + go test -tags a,b ./...",
        ),
        (&python, workflow("    - run: python -m pytest -W error"), "python3 -m pytest -W error"),
        (&cargo, workflow("    - run: cargo test --features a -v -F 'b c'"), "cargo test --features a,b,c"),
        (&python, workflow("    - run: python -Werror -W ignore -m unittest"), "python3 -Werror -W ignore -m unittest"),
        (&cargo, workflow("    - run: A=1 cargo +stable test --all-features"), "cargo test --all-features"),
        (
            &cargo,
            workflow("    - uses: actions-rs/cargo@v1\n      with: {command: test, args: --all-features}"),
            "cargo test --all-features",
        ),
        (
            &python,
            workflow("    - run: pytest --junitxml=a-${{ matrix.os }}.xml --doctest-modules"),
            "python3 -m pytest --doctest-modules",
        ),
        (
            &cargo,
            workflow("    - run: cargo test -F a,b\n    - run: cargo test --all-features\n    - run: cargo test -F b"),
            "cargo test --features b",
        ),
        (&cargo, workflow("    - run: cargo test -F a\n    - run: cargo test --doc"), "cargo test --features a"),
        (&cargo, workflow("    - run: cargo test --no-default-features"), "cargo test"),
        (&cargo, workflow("    - run: cargo test && cargo test --all-features"), "cargo test"),
        (
            &python,
            workflow("    - run: make test\n    - run: pytest tests/test_a.py"),
            "python3 -m pytest + python3 -m pytest tests/test_a.py",
        ),
        (&cargo, workflow("    - run: RUSTFLAGS='--cfg new' cargo test --all-features"), "cargo test"),
        (&cargo, workflow("    - run: cargo test --all-features -v"), "cargo test --all-features"),
        (&cargo, workflow("    - run: cargo test --all-features\n    - run: cargo test"), "cargo test"),
        (&[("scripts/test.sh", "")], workflow("    - run: sh scripts/test.sh"), "sh scripts/test.sh"),
        (
            &[],
            (
                "package.json",
                r#"{"scripts": {"pretest": "eslint .", "test": "tape", "posttest": "npx npm@'>=10' audit"}}"#.into(),
            ),
            "npm run pretest && npm test --ignore-scripts",
        ),
    ];
    for (files, (path, text), expected) in cases {
        let found = detected(&[files, &[(path, &text)]].concat(), "", Path::new("/no/project"));
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn every_call_that_tox_or_ci_makes_is_a_suite() {
    let makefile =
        ("Makefile", "test:\n\tpytest tests/unit\nslow:\n\tSLOW=1 pytest tests/web\nother:\n\tpytest -m x\n");
    let tox = (
        "tox.ini",
        "[tox]\nenvlist = py, web\n[testenv]\ncommands = pytest tests/unit\n[testenv:web]\ncommands = pytest tests/web\n\
         [testenv:db]\ncommands = pytest -m db\n[testenv:oldest]\ndeps = six==1\n\
         [testenv:next]\nignore_outcome = True\ncommands = pytest -W error\n",
    );
    let script = ("ci.sh", "set -e\npytest tests/unit\npytest -m db\n");
    for (file, steps, further) in [
        (makefile, "- run: make test\n    - run: make slow", "SLOW=1 python3 -m pytest tests/web"),
        (tox, "- run: tox", "python3 -m pytest tests/web"),
        (tox, "- run: tox -e db,oldest,next", "python3 -m pytest -m db + python3 -m pytest tests/web"),
        (tox, "- run: pytest -v tests/unit && pytest -m x", "python3 -m pytest tests/web + python3 -m pytest -m x"),
        (makefile, "- run: sh ci.sh", "python3 -m pytest -m db"),
    ] {
        let (path, text) = workflow(&format!("    {steps}"));
        let tests = [("pyproject.toml", ""), ("tests/unit/test_a.py", CASE), ("tests/web/test_b.py", CASE), script];
        let found = detected(&[&tests[..], &[file, (path, &text)]].concat(), "", Path::new("/no/project"));
        assert_eq!(found, format!("python3 -m pytest tests/unit + {further}"), "{steps}");
    }
}

#[test]
fn a_folder_that_ci_enters_holds_for_the_rest_of_its_script() {
    for script in [
        "cd api && pytest --doctest-modules",
        "cd api && ls\n        pytest --doctest-modules",
        "cd web && ls && cd ..\n        (ls; cd web)\n        cd api\n        cd a && ls; cd -\n        pytest --doctest-modules",
    ] {
        let (path, text) = workflow(&format!("    - run: |\n        {script}"));
        let files = [("api/pyproject.toml", ""), ("api/test_a.py", CASE), (path, &text)];
        assert_eq!(detected(&files, "", Path::new("/no/project")), "cd api && python3 -m pytest --doctest-modules");
    }
}

#[test]
fn each_linter_and_type_checker_is_found_once_and_none_that_rewrites() {
    let (path, text) = workflow(
        "    - run: pip install ruff\n    - run: |\n        ruff check .\n        black .\n        mypy ${{ matrix.folder }}\n    \
         - run: cargo +stable fmt --all -- --check\n      working-directory: engine\n    \
         - run: pylint shop\n      continue-on-error: true\n    - uses: pre-commit/action@v3\n",
    );
    let files = [
        (path, &*text),
        (
            ".github/workflows/release.yml",
            "on:\n  push:\n    tags: ['v*']\njobs:\n  a:\n    steps:\n    - run: pyright\n",
        ),
        ("Makefile", "lint:\n\truff check .\ntypecheck:\n\tpython -m mypy shop\nlint-fix:\n\tflake8 && isort .\n"),
        (
            "package.json",
            r#"{"scripts": {"lint": "eslint .", "lint:fix": "eslint --fix .", "check": "tsc", "test": "tsc"}}"#,
        ),
        ("tox.ini", "[testenv:style]\ncommands = flake8 {posargs:shop}\n"),
    ];
    let found = with_tree(&files, |tree| declared_checks(tree, &["npm test"], Path::new("/no/project")));
    assert_eq!(
        Vec::from_iter(found.iter().map(|check| &check.command)),
        [
            "ruff check .",
            "cd engine && cargo +stable fmt --all -- --check",
            "pre-commit run --all-files",
            "make typecheck",
            "flake8 shop",
            "npm run lint"
        ]
    );
}

fn detected_with_ci(files: Files, steps: &[&str]) -> String {
    let (path, text) = workflow(&String::from_iter(steps.iter().map(|step| format!("    - run: {step}\n"))));
    detected(&[files, &[(path, &text)]].concat(), "", Path::new("/no/project"))
}

#[test]
fn a_call_in_ci_narrows_the_command_only_if_nothing_else_there_may_run_tests() {
    let files = [
        ("pyproject.toml", ""),
        ("tests/test_a.py", CASE),
        ("conftest.py", "parser.addoption('--slow')\nparser.addoption('--db')"),
        ("tox.ini", "[testenv]\ncommands = pytest {env:MORE}\n"),
        ("noxfile.py", "session.run('pytest')"),
        ("Makefile", "coverage:\n\tpytest --cov\nlint:\n\truff check\n"),
        ("scripts/ci.py", "run(['pytest'])"),
    ];
    let wrappers =
        "uvx nox -s tests|make coverage A=1|tox -e ${{ matrix.env }}|python -m tox|python scripts/ci.py|hatch run cov";
    for wrapper in wrappers.split('|') {
        assert_eq!(
            detected_with_ci(&files, &[wrapper, "pytest tests/test_a.py"]),
            "python3 -m pytest + python3 -m pytest tests/test_a.py",
            "{wrapper}"
        );
    }
    let script = "|\n        # pytest is next\n        pip install \\\n          pytest \\\n          six";
    for other in ["make lint", "nox -s docs", "curl example.org/latest/get.sh | sh", "echo run pytest now", script] {
        assert_eq!(detected_with_ci(&files, &[other, "pytest -m fast"]), "python3 -m pytest -m fast", "{other}");
    }
    assert_eq!(
        detected_with_ci(&files, &["tox", "pytest --slow tests", "pytest --db mysql"]),
        "python3 -m pytest + python3 -m pytest --db mysql + python3 -m pytest --slow tests"
    );
}

#[test]
fn cargos_features_are_found_however_ci_starts_the_tests() {
    let files = [("Cargo.toml", "[package]"), ("Makefile", "test:\n\tcargo test --all-features\n")];
    for step in [
        "make test",
        "cargo +${{ matrix.rust }} test --all-features",
        "cargo llvm-cov nextest --all-features",
        "cargo +1.85.0 --locked --color always test --all-features",
    ] {
        assert_eq!(detected_with_ci(&files, &[step]), "cargo test --all-features", "{step}");
    }
    assert_eq!(detected_with_ci(&files, &["cargo test --no-default-features --features cpu"]), "cargo test");
    let nested = [("core/Cargo.toml", "[package]")];
    assert_eq!(
        detected_with_ci(&nested, &["cargo test --manifest-path core/Cargo.toml -F tax"]),
        "cd core && cargo test --features tax"
    );
}

#[test]
fn no_word_that_is_not_understood_costs_a_call_its_options() {
    let files = [
        ("pytest.ini", "[pytest]\ntestpaths = tests\n"),
        ("tests/test_a.py", CASE),
        ("functional/test_b.py", CASE),
        ("justfile", "test:\n  pytest\n"),
    ];
    let cases: [(&[&str], &str); 12] = [
        (&["pytest --doctest-modules --pyargs shop"], "pytest --doctest-modules --pyargs shop"),
        (&["pytest -W error --log-cli-level INFO --new tests"], "pytest -W error tests"),
        (&["pytest", "python -m doctest tests/*.py"], "pytest && python3 -m doctest tests/*.py"),
        (&["just check", "pytest -W error"], "pytest + python3 -m pytest -W error"),
        (&["just check", "pytest tests functional"], "pytest + python3 -m pytest tests functional"),
        (
            &["pytest", "pytest functional/*.py -m 'not network'"],
            "pytest + python3 -m pytest functional/*.py -m 'not network'",
        ),
        (&["pytest", "python -W error -m pytest"], "pytest + python3 -W error -m pytest"),
        (&["pytest --override-ini addopts="], "pytest --override-ini addopts="),
        (&["just check", "pytest -q"], "pytest"),
        (&["pytest", "pytest -m slow"], "pytest + python3 -m pytest -m slow"),
        (&["pytest", "pytest functional/test_b.py::Case"], "pytest + python3 -m pytest functional/test_b.py::Case"),
        (&["python -m unittest a", "python -m unittest b"], "pytest + python3 -m unittest a + python3 -m unittest b"),
    ];
    for (steps, expected) in cases {
        assert_eq!(detected_with_ci(&files, steps), format!("python3 -m {expected}"), "{steps:?}");
    }
}

#[test]
fn a_job_of_gitlab_has_the_script_that_it_refers_to() {
    for job in ["extends: [new, .base]", "script: [ls, *run]", "script:\n    - !reference [.base, script]"] {
        let pipeline = format!(".base:\n  script: &run [pytest -W error]\nnew:\n  {job}\n");
        let files = [("tests/test_a.py", CASE), (".gitlab-ci.yml", &pipeline)];
        assert_eq!(detected(&files, "", Path::new("/no/project")), "python3 -m pytest -W error", "{job}");
    }
}
