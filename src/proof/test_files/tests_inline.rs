//! How the tests that lie among a file's code are put back.

use super::FileChange;
use super::tests::test_files;
use super::tests_split::{mixed, split};
use crate::ecosystem::sources::same_words;

#[test]
fn tests_in_a_file_that_is_too_much_for_the_parser_cannot_be_put_back() {
    let before = format!("const RATE: u8 = 10;\n#[test] fn t() {{}}\n// {}", ";".repeat(5 << 20));
    assert_eq!(split("src/lib.rs", &before, &before.replace("10", "99")).unrestorable, ["src/lib.rs"]);
}

#[test]
fn rust_tests_are_exchanged_in_both_directions() {
    let file = |code: u8, test: u8| {
        format!(
            "//! é\n#![deny(missing_docs)]\nconst A: S = S {{ a: {code} }};\nimpl S {{\n#[cfg(test)]\nfn t() {{ {test}; }}\n\
             /// ```\n/// {test};\n/// ```\nconst fn f() {{ {code}; }}\n}}\nmod m {{ #[tokio::test] async fn t() {{ {test}; }} }}\n"
        )
    };
    let split = split("src/lib.rs", &file(1, 2), &file(3, 4));
    assert!(same_words(&mixed(&split.overlay), &file(3, 2)), "{}", mixed(&split.overlay));
    assert!(same_words(&mixed(&split.reverse), &file(1, 4)));
    assert!(split.code_changed && !self::split("src/lib.rs", &file(1, 2), &file(1, 4)).code_changed);
    assert!(self::split("src/lib.rs", &file(1, 2), &file(3, 2)).overlay.is_empty());
}

#[test]
fn an_inline_test_goes_back_if_only_spaces_change_or_it_has_no_fence() {
    for (path, before) in [
        ("src/lib.rs", r#"#[test] fn t() { assert_eq!(row(), "a  b"); }"#),
        ("src/lib.rs", "/// ```\n/// assert_eq!(row(), \"a  b\");\n/// ```\nfn row() {}\n"),
        ("src/lib.rs", "/// Rows.\n///\n///     assert_eq!(row(), \"a  b\");\nfn row() {}\n"),
        ("shop.py", "def row():\n    \"\"\"\n    >>> row()\n    a  b\n    \"\"\"\n"),
        ("usage.rst", ">>> row('''\n... a\n... ''')\na  b\n"),
        ("shop.py", "def row():\n    '''\n    ```python\n    assert row() == \"a  b\"\n    ```\n    '''\n"),
        ("usage.txt", ">>> rows()\n[\n  b\n"),
        ("shop.js", "if (import.meta.vitest) { it('t', () => expect(row()).toBe('a  b')) }\n"),
    ] {
        assert!(mixed(&split(path, before, &before.replace("  b", " b")).overlay).contains("  b"), "{before}");
    }
}

#[test]
fn a_document_may_hold_other_tests_beside_its_doctests() {
    let before = ">>> rate()\n10\n\n.. code-block:: python\n\n    assert tax() == 18\n";
    assert_eq!(split("README.rst", before, &before.replace("18", "99")).plain_files, ["README.rst"]);
}

#[test]
fn a_module_that_moves_keeps_its_tests() {
    let text = b"#[test] fn t() {}\n".to_vec();
    let changes = [
        FileChange { path: "src/tax.rs".into(), before: Some(text.clone()), after: None },
        FileChange { path: "src/tax/mod.rs".into(), before: None, after: Some([&text[..], b"fn f() {}"].concat()) },
    ];
    assert!(test_files("true", &[]).split(&changes).overlay.is_empty());
}

#[test]
fn a_module_that_gets_a_file_of_its_own_keeps_its_tests() {
    let tests = "#[test] fn t() {}";
    let changes = [
        FileChange {
            path: "src/lib.rs".into(),
            before: Some(format!("mod tax {{ {tests} }}").into()),
            after: Some("mod tax;".into()),
        },
        FileChange { path: "src/tax.rs".into(), before: None, after: Some(tests.into()) },
    ];
    assert!(test_files("true", &[]).split(&changes).overlay.is_empty());
}

#[test]
fn pythons_inline_tests_need_no_assert_statement() {
    for before in [
        "class TestTotal(Base):\n    def test_it(self): self.assertEqual(total(), 90)\n",
        "def test_it():\n    with pytest.raises(Error): total(90)\n",
        "@pytest.fixture\ndef wanted(): return 90\ndef test_it(wanted): assert total() == wanted\n",
    ] {
        assert!(mixed(&split("shop.py", before, &before.replace("90", "85")).overlay).contains("90"), "{before}");
    }
}

#[test]
fn old_rust_keeps_its_code_in_the_overlay() {
    let file = |code: u8, test: u8| format!("fn f() {{ try!(g({code})); }}\n#[test]\nfn t() {{ {test}; }}\n");
    assert!(same_words(&mixed(&split("src/lib.rs", &file(1, 2), &file(3, 4)).overlay), &file(3, 2)));
}

#[test]
fn no_nesting_overflows_the_stack() {
    let nested = |open: &str, close: &str| open.repeat(20_000) + &close.repeat(20_000);
    let indented: String = (0..600).map(|depth| format!("{}if a:\n", " ".repeat(depth))).collect();
    for (path, text) in [
        ("src/lib.rs", format!("#[test] fn t() {{ {} }}", nested("(", ")"))),
        ("src/lib.rs", format!("#[test] fn t() {{}} {}", nested("mod a {", "}"))),
        ("a.test.js", format!("test('t', () => {});", nested("[", "]"))),
        ("test_a.py", format!("def test_a():\n    assert {}\n", nested("(", ")"))),
        ("a.py", format!("def test_a(): pass\n{indented}")),
    ] {
        assert!(split(path, "", &text).weakened_tests.is_empty(), "{path}");
    }
}

#[test]
fn rusts_tests_go_back_however_they_are_marked() {
    for tests in [
        "#[cfg(any(test, fuzzing))]\nmod tests { const WANTED: u8 = 4; }",
        "#[cfg(any(test, doctest))]\nmod unit_tests { const WANTED: u8 = 4; }",
        "mod tests { #![cfg(test)]\n const WANTED: u8 = 4; }",
        "case!(doubles, 2, 4);",
        "test_rate!(doubles, 2, 4);",
    ] {
        let before = format!("const FACTOR: u8 = 2;\n{tests}\n");
        let after = before.replace("= 2", "= 3").replace('4', "6");
        let overlay = mixed(&split("src/calc.rs", &before, &after).overlay);
        assert!(overlay.contains("= 3") && overlay.contains(tests), "{overlay}");
    }
}

#[test]
fn a_switch_or_an_expectation_goes_back_wherever_it_stands() {
    for (path, before, from, to) in [
        ("pyproject.toml", "[tool.pytest_env]\nTOLERANCE = 'narrow'\n", "narrow", "wide"),
        ("Cargo.toml", "[package]\nautoexamples = true\n", "true", "false"),
        ("Cargo.toml", "[profile.release]\noverflow-checks = true\n", "true", "false"),
        ("Cargo.toml", "[profile.dev.package.shop]\ndebug-assertions = true\n", "true", "false"),
        ("shop.py", "def check(it): assert it\ndef test_a(): assert f()\ndef test_b(): check(20)\n", "20", "24"),
    ] {
        assert!(mixed(&split(path, before, &before.replace(from, to)).overlay).contains(from), "{path}");
    }
}

#[test]
fn a_test_that_goes_with_its_inline_module_is_lost_though_it_has_a_namesake() {
    let [till, tax] = ["till", "tax"].map(|name| format!("pub mod {name} {{ pub fn f() {{}} #[test] fn t() {{}} }}\n"));
    assert_eq!(split("src/lib.rs", &format!("{till}{tax}"), &till).files_losing_tests, ["src/lib.rs"]);
    assert!(split("src/lib.rs", &till, &tax).files_losing_tests.is_empty());
    let edited = tax.replace("t() {}", "t() { f() }");
    assert_eq!(split("src/lib.rs", &till, &edited).files_losing_tests, ["src/lib.rs"]);
}

#[test]
fn a_doctest_is_kept_only_whole() {
    let python = "def f():\n    \"\"\"\n    >>> t = f()\n\n    >>> t\n    90\n    \"\"\"\n";
    assert!(split("a.py", python, &python.replace("\n\n", "\n\n    Then:\n\n")).keeps_examples);
    assert!(!split("a.py", python, &python.replace("\n\n", "\n\n    >>> t -= 10\n\n")).keeps_examples);
    let rust = "/// Totals.\n///\n///     assert_eq!(f(), 90);\npub fn f() {}\n";
    assert!(!split("src/a.rs", rust, &rust.replace("90", "100")).keeps_examples);
}

#[test]
fn a_new_impl_block_leaves_the_examples_of_another_alone() {
    let old = "impl W {\n    /// ```\n    /// shop::W::get();\n    /// ```\n    pub fn get() {}\n}\n";
    assert_eq!(split("src/lib.rs", old, &format!("impl W {{ const ZERO: u8 = 0; }}\n{old}")).overlay, []);
}

#[test]
fn a_helper_that_joins_the_product_keeps_its_body_in_the_overlay() {
    let old = "#[cfg(test)]\nfn near() -> f32 { 0.1 }\n#[cfg(test)]\nimpl W { fn f() {} }\n";
    let promoted = old.replace("#[cfg(test)]\n", "").replace("fn ", "pub fn ");
    assert_eq!(split("src/lib.rs", old, &promoted).overlay, []);
    let widened = split("src/lib.rs", old, &promoted.replace("0.1", "0.5"));
    assert!(same_words(&mixed(&widened.overlay), &promoted));
}

#[test]
fn any_test_in_a_macro_is_out_of_reach_with_its_attributes() {
    let old = "cfg_unix! {\n    #[tokio::test]\n    async fn t() { assert_eq!(rate(), 20); }\n}\n";
    let documented = "macro_rules! m { () => {\n/// ```\n#[doc = concat!(\"assert_eq!(rate(), 20);\")]\n/// ```\npub fn f() {}\n} }\n";
    for (old, new) in [
        (old, old.replace("20", "15")),
        (old, old.replace("    #[", "    #[should_panic]\n    #[")),
        (documented, documented.replace("20", "15")),
    ] {
        assert_eq!(split("src/lib.rs", old, &new).unrestorable, ["src/lib.rs"], "{new}");
    }
}

#[test]
fn an_example_in_an_attribute_or_a_block_comment_is_out_of_reach() {
    for docs in [
        "#[cfg_attr(feature = \"std\", doc = \"```\")]\n#[cfg_attr(not(feature = \"std\"), doc = \"```ignore\")]\n/// is(20);\n/// ```",
        "#[cfg_attr(feature = \"std\", doc = r#\"\n```\nis([20]);\n```\n\"#)]",
        "#[doc = \"```\"]\n#[doc = \"is(20);\"]\n#[doc = \"```\"]",
        "/**\n```\nis(20);\n```\nThe other:\n```\nis(0);\n```\n*/",
    ] {
        let old = format!("pub struct Tax {{\n/// The rate.\n{docs}\npub rate: u8 }}\n");
        assert_eq!(split("src/lib.rs", &old, &old.replace("20", "15")).unrestorable, ["src/lib.rs"], "{docs}");
        assert!(
            split("src/lib.rs", &old, &old.replace("The", "A").replace("u8", "u16")).unrestorable.is_empty(),
            "{docs}"
        );
    }
}

#[test]
fn an_example_that_a_wrapped_condition_opens_is_out_of_reach() {
    let text = "#[cfg_attr(\n    unix,\n    doc = \"```\"\n)]\n#[cfg_attr(\n    not(unix),\n    doc = \"```ignore\"\n)]\n\
                /// assert_eq!(shop::total(), 30);\n/// ```\npub fn total() {}\n";
    assert_eq!(split("src/lib.rs", text, &text.replace("30", "33")).unrestorable, ["src/lib.rs"]);
}
