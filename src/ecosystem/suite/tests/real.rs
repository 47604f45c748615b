//! The hooks inside the real runners, which `.ci/tools` installs.

use super::super::Scope;
use super::{CASE, Project};

const PYTEST: &str = r#"
import os, subprocess, sys, unittest, pytest
def test_fails(): assert 0
@pytest.mark.parametrize("text", ["a b", "x - y"])
def test_text(text): pass
@pytest.mark.xfail
def test_expected(): assert 0
@pytest.mark.xfail
def test_loose(): pass
@pytest.mark.xfail(strict=True)
def test_strict(): pass
@pytest.fixture
def leaky():
    yield
    raise OSError()
def test_teardown(leaky): pass
def test_rows(subtests):
    for n in (0, 1):
        with subtests.test(n=n): assert n
def test_starts_a_runner():
    assert b"1 failed in" in subprocess.run([sys.executable, "-m", "pytest", "-x", "inner.py"], capture_output=True).stdout
class Cart(unittest.TestCase):
    def test_rows(self):
        for n in (0, 1):
            with self.subTest(n=n): assert n
    @unittest.expectedFailure
    def test_unexpected(self): pass
"#;

#[test]
#[ignore = "needs runner-python"]
fn pytest_alone_in_parallel_and_told_to_stop() {
    let project = Project::new(&[
        ("tests/test_shop.py", PYTEST),
        ("tests/test_broken.py", "import nothing"),
        ("inner.py", CASE),
        ("pytest.ini", "[pytest]\naddopts = -x\nconsole_output_style = times\n"),
        ("check.sh", "runner-python -m pytest -q --maxfail=1 \"$@\"\n"),
    ]);
    let alone = project.outline("sh check.sh");
    insta::assert_snapshot!(alone, @"
    pytest
    tests/test_shop.py::Cart::test_rows [Failed] (n=0)
    tests/test_shop.py::Cart::test_unexpected [UnexpectedPass]
    tests/test_shop.py::test_expected [Skipped]
    tests/test_shop.py::test_fails [Failed]
    tests/test_shop.py::test_loose [Skipped]
    tests/test_shop.py::test_rows [Failed] (n=0)
    tests/test_shop.py::test_starts_a_runner [Passed]
    tests/test_shop.py::test_strict [UnexpectedPass]
    tests/test_shop.py::test_teardown [Failed]
    tests/test_shop.py::test_text[a b] [Passed]
    tests/test_shop.py::test_text[x - y] [Passed]
    unloaded tests/test_broken.py
    ");
    // A worker sends the values of a subtest as text.
    assert_eq!(project.outline("sh check.sh -n 2").replace("'0'", "0"), alone);
    let only = ["tests/test_shop.py::test_fails".to_string()];
    assert_eq!(project.selected("sh check.sh -n 2", Scope::Only(&only)), only[0]);
    assert_eq!(project.selected("sh check.sh", Scope::Filter("tests/test_shop.py::test_fails")), only[0]);
    for command in ["sh check.sh", "sh check.sh -n 2", "pytest tests"] {
        let results = project.run(command, Scope::Filter("tests/test_shop.py::test_text[a b]"));
        assert_eq!((results.tests.len(), results.unloaded.len()), (1, 0), "{command}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn pytest_that_exits_halfway_is_incomplete() {
    let outline = |name, text: &str| {
        let files = [("test_z.py", "def test_later(): pass"), (name, &format!("import os, sys, pytest\n{text}\n"))];
        Project::new(&files).outline("pytest")
    };
    for exit in ["os._exit(0)", "pytest.exit('done', returncode=0)"] {
        let in_a_test = outline("test_a.py", &format!("def test_a(): {exit}"));
        assert_eq!(in_a_test, "pytest, cut short\ntest_a.py::test_a [Failed]");
        assert!(outline("conftest.py", exit).starts_with("pytest, cut short"));
    }
    assert!(outline("test_a.py", "sys.exit(0)").starts_with("pytest, cut short"));
    assert_eq!(outline("conftest.py", "import nothing"), "pytest, cut short\nunloaded conftest.py");
    assert_eq!(Project::new(&[]).outline("pytest --version && pytest"), "pytest");
}

#[test]
#[ignore = "needs runner-python"]
fn django_alone_and_in_parallel() {
    let tests = format!("{CASE}class Till(unittest.TestCase):\n    def test_c(self): pass\n");
    let project = Project::new(&[("settings.py", "SECRET_KEY = 'none'\n"), ("tests.py", &tests)]);
    let command = "runner-python -m django test --settings settings --failfast";
    for command in [command, &format!("{command} --parallel 2")] {
        let expected = "unittest\ntests.Shop.test_a [Failed]\ntests.Shop.test_b [Passed]\ntests.Till.test_c [Passed]";
        assert_eq!(project.outline(command), expected);
        assert_eq!(project.selected(command, Scope::Filter("Till")), "tests.Till.test_c");
    }
}

#[test]
#[ignore = "needs runner-python"]
fn tox_lets_the_hooks_through() {
    let settings = "[tox]\nskipsdist = true\n[testenv]\ncommands = python -m unittest\n";
    let results =
        Project::new(&[("tox.ini", settings), ("test_shop.py", CASE)]).run("runner-python -m tox", Scope::All);
    assert!(results.complete && results.tests.len() == 2, "{results:?}");
}

const JAVASCRIPT: &str = "
it('fails', () => { throw new Error('no'); });
describe('cart', () => { it('total', () => {}); it('total', () => {}); });
it.skip('later', () => {});
";
const REPORTED: &str = "\
a.test.js > cart > total [Passed, Passed]
a.test.js > fails [Failed]
a.test.js > later [Skipped]
b.test.js > other [Passed]";

/// Runs `script` as a package script that sets `NODE_OPTIONS` anew.
fn javascript(runner: &str, script: &str, prelude: &str) -> Project {
    let manifest = serde_json::json!({"scripts": {"test": format!("NODE_OPTIONS=--no-warnings {script}")}});
    let project = Project::new(&[
        ("package.json", &manifest.to_string()),
        ("a.test.js", &format!("{prelude}{JAVASCRIPT}")),
        ("b.test.js", &format!("{prelude}it('other', () => {{}});")),
    ]);
    assert_eq!(project.outline("npm test"), format!("{runner}\n{REPORTED}"));
    assert_eq!(project.selected("npm test", Scope::Filter("other")), "b.test.js > other");
    for filter in ["b.test.js", "b.test.js > other"] {
        let results = project.run("npm test", Scope::Filter(filter));
        assert_eq!(Vec::from_iter(results.tests.keys().map(ToString::to_string)), ["b.test.js > other"], "{filter}");
    }
    project
}

fn with_file(project: &Project, text: &str) -> String {
    std::fs::write(project.checkout().join("a.test.js"), text).unwrap();
    project.outline("npm test").replace("\nb.test.js > other [Passed]", "")
}

#[test]
#[ignore = "needs node and npm"]
fn node() {
    let prelude = "const { describe, it } = require('node:test');";
    javascript("node", "node --test --test-reporter=dot", prelude);
    let project = javascript("node", "node --test", prelude);
    assert_eq!(project.selected("npm test", Scope::Only(&["b.test.js > other".into()])), "b.test.js > other");
    assert_eq!(with_file(&project, &format!("{prelude}require('nothing')")), "node\nunloaded a.test.js");
    assert_eq!(with_file(&project, &format!("{prelude}it('a', () => process.exit(0))")), "node, cut short");
}

#[test]
#[ignore = "needs jest"]
fn jest() {
    let project = javascript("jest", "jest --bail --runInBand", "");
    assert_eq!(project.selected("npm test", Scope::Only(&["b.test.js > other".into()])), "b.test.js > other");
    assert_eq!(project.outline("jest nothing"), "jest");
    let like_cross_env = "node -e 'child_process.execSync(`NODE_OPTIONS= jest b.test`)'";
    assert_eq!(project.outline(like_cross_env), "jest\nb.test.js > other [Passed]");
    let marked = "it.failing('a', () => {}); it.failing('b', () => { throw 1; });";
    assert_eq!(with_file(&project, marked), "jest\na.test.js > a [UnexpectedPass]\na.test.js > b [Skipped]");
    assert_eq!(with_file(&project, "require('nothing')"), "jest\nunloaded a.test.js");
    assert_eq!(with_file(&project, "it('a', () => process.exit(0))"), "jest, cut short");
}

#[test]
#[ignore = "needs vitest"]
fn vitest() {
    let project = javascript("vitest", "vitest run --globals --bail 1", "");
    assert_eq!(project.outline("vitest run nothing"), "vitest");
    let marked = "it.fails('a', () => {}); it.fails('b', () => { throw 1; });";
    assert_eq!(with_file(&project, marked), "vitest\na.test.js > a [UnexpectedPass]\na.test.js > b [Skipped]");
    assert_eq!(with_file(&project, "require('nothing')"), "vitest\nunloaded a.test.js");
    assert!(with_file(&project, "it('a', () => process.kill(process.pid, 9))").starts_with("vitest, cut short"));
}

#[test]
#[ignore = "needs mocha"]
fn mocha() {
    javascript("mocha", "mocha --parallel --jobs 2 '*.test.js'", "");
    javascript("mocha", "mocha --expose-gc '*.test.js'", "");
    let project = javascript("mocha", "mocha --bail '*.test.js'", "");
    let hook = "describe('cart', () => { before(() => { throw new Error(); }); it('opens', () => {}); });";
    assert_eq!(with_file(&project, hook), "mocha\na.test.js > cart > opens [Failed]");
    assert_eq!(with_file(&project, "it('a', () => process.exit(0))"), "mocha, cut short");
}

mod slow {
    use super::{Project, Scope};

    #[test]
    #[ignore = "needs go"]
    fn go() {
        let source = |body: &str| format!("package shop\nimport (\"os\"; \"testing\")\nvar _ = os.Exit\n{body}\n");
        let tests = "func TestFails(t *testing.T) { t.Error(`a < \"b\\n\"`) }\n\
                     func TestTable(t *testing.T) { t.Run(\"one item\", func(t *testing.T) {}) }";
        let project = Project::new(&[
            ("go.mod", "module example.com/shop\n\ngo 1.21\n"),
            ("shop_test.go", &source(tests)),
            ("broken/a_test.go", &source("var _ testing.T = 1")),
            ("chooses/a_test.go", &source("func TestMain(m *testing.M) { os.Exit(0) }")),
            ("_exits/a_test.go", &source("func init() { os.Exit(0) }\nfunc TestA(t *testing.T) {}")),
            ("_panics/a_test.go", &source("func TestA(t *testing.T) { panic(1) }\nfunc TestB(t *testing.T) {}")),
            ("check.sh", "stop=-failfast\ngo test $stop ./...\n"),
        ]);
        let (results, output) = project.run_with_output("sh check.sh", Scope::All);
        insta::assert_snapshot!(super::super::outline(&results), @"
    go test
    example.com/shop::TestFails [Failed]
    example.com/shop::TestTable [Passed]
    example.com/shop::TestTable/one_item [Passed]
    unloaded example.com/shop/broken
    ");
        assert!(output.contains(": a < \"b\\n\"\n--- FAIL: TestFails"));
        assert_eq!(project.selected("sh check.sh", Scope::Filter("Fails")), "example.com/shop::TestFails");
        assert_eq!(project.selected("sh check.sh", Scope::Filter("chooses/a_test.go")), "");
        assert_eq!(project.outline("go test ./_exits"), "go test, cut short");
        assert_eq!(
            project.outline("go test ./_panics"),
            "go test, cut short\nexample.com/shop/_panics::TestA [Failed]"
        );
    }

    #[test]
    #[ignore = "needs cargo-nextest"]
    fn nextest() {
        let tests = "#[test]\nfn fails() { panic!() }\n#[test]\nfn passes() {}\n#[test]\n#[ignore]\nfn waits() {}\n";
        let project = Project::new(&[("Cargo.toml", "[package]\nname = 'shop'\n"), ("src/lib.rs", tests)]);
        let command = "sh -c 'cargo nextest run --fail-fast -j 1'";
        assert_eq!(
            project.outline(command),
            "nextest\nshop fails [Failed]\nshop passes [Passed]\nshop waits [Skipped]"
        );
        assert_eq!(project.selected(command, Scope::Only(&["shop passes".into()])), "shop passes");
    }

    #[test]
    #[ignore = "needs Maven, and Maven Central"]
    fn maven() {
        let pom = "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId>\
                   <version>1</version><properties><maven.compiler.source>8</maven.compiler.source>\
                   <maven.compiler.target>8</maven.compiler.target></properties><dependencies><dependency>\
                   <groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency>\
                   </dependencies></project>";
        let project = |body: &str| {
            let class = format!(
                "package shop; import org.junit.Test;\n\
                 public class CartTest {{ @Test public void passes() {{}} @Test public void total() {{ {body} }} }}"
            );
            Project::new(&[("pom.xml", pom), ("src/test/java/shop/CartTest.java", &class)])
        };
        let failing = project("org.junit.Assert.fail();");
        let expected = "JUnit XML\nshop.CartTest::passes [Passed]\nshop.CartTest::total [Failed]";
        assert_eq!(failing.outline("mvn -B test"), expected);
        let only = ["shop.CartTest::passes".to_string()];
        assert_eq!(failing.selected("mvn -B test", Scope::Only(&only)), only[0]);
        assert_eq!(failing.selected("mvn -B test", Scope::Filter("passes")), only[0]);
        assert_eq!(project("nothing();").outline("mvn -B test"), "JUnit XML, cut short\nunloaded shop");
        assert!(project("System.exit(0);").outline("mvn -B test").starts_with("JUnit XML, cut short"));
    }
}
