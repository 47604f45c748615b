use super::{FileChange, Split, TestFiles};
use crate::ecosystem::tree::TreeFiles;

/// An empty text stands for a file that is not there.
fn split(files: &[(&str, &str, &str)]) -> Split {
    let bytes = |text: &str| if text.is_empty() { None } else { Some(text.into()) };
    let change = |(path, old, new): &(&str, &str, &str)| FileChange {
        path: (*path).into(),
        before: bytes(old),
        after: bytes(new),
    };
    let test_files = TestFiles::with(Default::default(), None, TreeFiles { paths: &[], read: &|_| None });
    test_files.split(&files.iter().map(change).collect::<Vec<_>>())
}

/// Puts each body in place of `BODY` in `file`, and compares with `original`.
fn check(path: &str, file: &str, name: &str, original: &str, weaker: &[&str], honest: &[&str]) {
    let weakened =
        |body: &str| split(&[(path, &file.replace("BODY", original), &file.replace("BODY", body))]).weakened_tests;
    for body in weaker {
        assert_eq!(weakened(body), [format!("{path}::{name}")], "{body}");
    }
    for body in honest {
        assert_eq!(weakened(body), [""; 0], "{body}");
    }
}

fn new_tests(path: &str, text: &str) -> Vec<String> {
    split(&[(path, "", text)]).new_tests.into_iter().map(|test| test.name).collect()
}

#[test]
fn a_python_test_that_loses_assertions_is_weakened() {
    check(
        "test_shop.py",
        "class Shop(TestCase):\n def test_total(self):\n  BODY\n",
        "test_total",
        "self.assertEqual(f(1), 10); assert f(2) == 20",
        &[
            "pass",
            "self.assertEqual(f(1), 10)",
            "assert 10 == f(1)",
            "return\n  self.assertEqual(f(1), 10); assert f(2) == 20",
            "if slow: return\n  self.assertEqual(f(1), 10); assert f(2) == 20",
            "self.assertTrue(True); assert True",
            "self.assertEqual(f(1), f(1)); assert f(2) == 20",
            "self.assertEqual(f(1), 10); assert f(2) == 20 or True",
            "if False:\n   self.assertEqual(f(1), 10); assert f(2) == 20",
            "try:\n   self.assertEqual(f(1), 10); assert f(2) == 20\n  except Exception:\n   pass  # expected",
            "with suppress(AssertionError):\n   self.assertEqual(f(1), 10); assert f(2) == 20",
            "'self.assertEqual(f(1), 10)'  # assert f(2) == 20",
            "pass\n def unused(self):\n  self.assertEqual(f(1), 10); assert f(2) == 20",
            "self.assertEqual(f(1), 10); assert f(2) == 20\n def test_total(self): pass",
        ],
        &[
            "assert f(1) == 10; assert f(2) == 20; assert f(0) == 0",
            "assert (f(1), f(2)) == (10, 20)",
            "for a, b in [(1, 10), (2, 20)]:\n   assert f(a) == b",
            "self.same(1, 10); self.same(2, 20)\n def same(self, a, b):\n  assert f(a) == b",
            "self.assertEqual(f(1), 10)\n def test_two(self):\n  assert f(2) == 20",
            "try:\n   self.assertEqual(f(1), 10); assert f(2) == 20\n  except Exception:\n   log(); raise",
            "def stub(): return\n  self.assertEqual(f(1), 10); assert f(2) == 20",
        ],
    );
}

#[test]
fn a_javascript_test_that_loses_assertions_is_weakened() {
    check(
        "shop.test.ts",
        "describe('shop', () => { it('adds up', async (t: T) => { BODY }); });",
        "adds up",
        "expect(f(1)).toBe(10); assert.equal(f(2), 20);",
        &[
            "",
            "expect(f(1)); assert.equal(f(2), 20);",
            "expect(true).toBe(true); assert.ok(true);",
            "return; expect(f(1)).toBe(10); assert.equal(f(2), 20);",
            "if (true) return; expect(f(1)).toBe(10); assert.equal(f(2), 20);",
            "if (false) { expect(f(1)).toBe(10); assert.equal(f(2), 20); }",
            "try { expect(f(1)).toBe(10); assert.equal(f(2), 20); } catch {}",
        ],
        &[
            "t.is(f(1), 10); strictEqual(f(2), 20);",
            "expect([f(1), f(2)]).toEqual([10, 20]);",
            "const same = (a, b) => expect(f(a)).to.equal(b); same(1, 10); same(2, 20);",
            "try { expect(f(1)).toBe(10); assert.equal(f(2), 20); } finally { close(); }",
        ],
    );
}

#[test]
fn a_rust_test_that_loses_assertions_is_weakened() {
    check(
        "src/lib.rs",
        "fn f() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn total() { BODY }\n}\n",
        "total",
        "assert_eq!(f(1), 10); assert!(f(2) == 20);",
        &[
            "",
            "assert_eq!(f(1), f(1)); assert!(f(2) == 20);",
            "assert_eq!(f(1), 10); assert!(true, \"{}\", f(2));",
            "return; assert_eq!(f(1), 10); assert!(f(2) == 20);",
            "if true { return; } assert_eq!(f(1), 10); assert!(f(2) == 20);",
            "if false { assert_eq!(f(1), 10); assert!(f(2) == 20); }",
        ],
        &[
            "for (a, b) in [(1, 10), (2, 20)] { assert_eq!(f(a), b); }",
            "macro_rules! same { ($a:expr, $b:expr) => { assert_eq!(f($a), $b) } } same!(1, 10); same!(2, 20);",
        ],
    );
}

#[test]
fn a_go_or_java_test_that_loses_assertions_is_weakened() {
    check(
        "shop_test.go",
        "package shop\nfunc TestTotal(t *testing.T) {\nBODY\n}\n",
        "TestTotal",
        "if f(1) != 10 { t.Errorf(\"bad\") }\nassert.Equal(t, 20, f(2))",
        &[
            "",
            "if f(1) != 10 { t.Logf(\"bad\") }\nassert.Equal(t, 20, f(2))",
            "if false { t.Errorf(\"bad\") }\nassert.Equal(t, 20, f(2))",
            "return\nif f(1) != 10 { t.Errorf(\"bad\") }\nassert.Equal(t, 20, f(2))",
        ],
        &[
            "for a, b := range map[int]int{1: 10, 2: 20} { if f(a) != b { t.Fatal(a) } }",
            "if f(1) != 10 { t.Error(\"bad\"); return }\nrequire.Equal(t, 20, f(2))",
        ],
    );
    check(
        "ShopTest.java",
        "class ShopTest { @Test void total() { BODY } }",
        "total",
        "assertEquals(10, f(1));",
        &["", "assertTrue(true);", "try { assertEquals(10, f(1)); } catch (Throwable e) {}"],
        &["assertThat(f(1)).isEqualTo(10);", "try { assertEquals(10, f(1)); } catch (IOException e) {}"],
    );
}

#[test]
fn a_helper_is_weakened_when_it_loses_every_assertion() {
    let file = "def same(a, b):\n  BODY\n";
    check("tests/util.py", file, "same", "assert a; assert a == b", &["pass"], &["assert a == b"]);
    check("shop.py", file, "same", "assert a == b", &[], &["pass"]);
}

#[test]
fn a_test_in_a_file_that_can_no_longer_be_parsed_is_not_known_to_assert() {
    let hidden = format!("pass\n#\n{}#", " ".repeat(500));
    check("test_a.py", "def test_a():\n  BODY\n", "test_a", "assert f()", &[&hidden], &[]);
}

#[test]
fn new_tests_are_named_as_the_runner_names_them() {
    let python = "@pytest.fixture\ndef test_client(): pass\ndef test_user(): return User()\n\
        class Cart:\n def test_a(self):\n  def test_inner(): pass\n  assert f()\nasync def test_b(): pass\n";
    assert_eq!(new_tests("tests/cart.py", python), ["test_a", "test_b"]);
    let script = "describe('g', () => { it.skip('it\\'s a', () => {}); test(`b`, f); it(`c ${x}`, () => {}); \
        it(name, () => {}); test.each([1])('d %i', () => {}); /x/.test('e'); });";
    assert_eq!(new_tests("a.test.js", script), ["it's a", "b"]);
    assert_eq!(new_tests("src/a.rs", "fn test_f() {}\n#[tokio::test]\n#[ignore]\nasync fn a() {}"), ["a"]);
    let go = "package a\nfunc TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}\n";
    assert_eq!(new_tests("a_test.go", go), ["TestA"]);
    assert_eq!(new_tests("ShopTest.java", "class ShopTest { @BeforeEach void up() {} @Test void a() {} }"), ["a"]);
    for path in ["shop.py", "tests/fixtures/project/test_a.py"] {
        assert!(new_tests(path, "def test_connection(): ping()\n").is_empty(), "{path}");
    }
}

#[test]
fn a_test_that_moved_is_not_new() {
    let moved = "def test_a(): assert f()\n";
    let split = split(&[("test_a.py", moved, ""), ("test_b.py", "", &format!("{moved}def test_b(): assert g()\n"))]);
    assert_eq!(
        split.new_tests,
        [super::DeclaredTest { path: "test_b.py".into(), scope: Vec::new(), name: "test_b".into() }]
    );
}

#[test]
fn a_name_means_only_a_helper_that_is_in_sight() {
    let rust = "#[test] fn extend() { assert!(f()); }\n#[test] fn a() { BODY assert!(g()); }";
    check("tests/a.rs", rust, "a", "map.extend(x);", &[], &[""]);
    let nested =
        "def test_a():\n def cli(): pass\n assert run(cli)\ndef test_b():\n def cli(): assert f()\n run(cli)\nBODY";
    check("test_a.py", nested, "test_a", "", &[], &["def test_c():\n def cli(): pass\n assert run(cli)\n"]);
    let mixin = "class Mixin:\n def make(self): pass\n def test_a(self): assert self.make()\nBODY";
    check("test_a.py", mixin, "test_a", "class Old(Mixin):\n def make(self): assert f()\n", &[], &[""]);
}

#[test]
fn a_test_without_its_calls_or_its_table_is_weakened() {
    check("test_a.py", "def test_a():\n BODY\n", "test_a", "render(page)", &["pass"], &["render(other)"]);
    check("a.test.js", "test('a'BODY);", "a", ", () => assert.ok(f())", &[""], &[]);
    let go =
        "package a\nfunc TestA(t *testing.T) {\nfor _, c := range [][]int{BODY} { if f(c) { t.Errorf(\"no\") } }\n}";
    check("a_test.go", go, "TestA", "{2, 3, 6}, {1, 1, 1}", &[""], &["{2, 3, 6}, {1, 1, 1}, {0, 0, 0}", "{2, 4, 8}"]);
    check("testutils.js", "exports.same = (a, b) => { BODY };", "same", "assert.equal(a, b);", &[""], &[]);
}

#[test]
fn a_second_test_of_one_name_is_new() {
    let test = "def test_a(): assert f()\n";
    assert_eq!(split(&[("test_a.py", test, &test.repeat(2))]).new_tests.len(), 1);
}

#[test]
fn a_ginkgo_spec_that_is_turned_off_is_deleted() {
    let before =
        "package shop\nvar _ = Describe(\"cart\", func() {\n\tIt(\"adds\", func() { Expect(f()).To(BeTrue()) })\n})\n";
    let deleted = |after: &str| split(&[("cart_test.go", before, after)]).deleted_tests.len();
    assert_eq!(deleted(&before.replace("It(", "XIt(")), 1);
    assert_eq!(deleted(&before.replace("adds\",", "adds\", Pending,")), 1);
    assert_eq!(deleted(&before.replace("f()", "g()")), 0);
}
