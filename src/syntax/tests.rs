use super::{Validity, check, limits};

const VALID: &str = "valid";
const UNCHECKED: &str = "unchecked";
const WARNS: &str = "warns";
const BLOCKS: &str = "blocks";

/// Checks rows of path, before, after and outcome, and reports all that fail.
#[track_caller]
fn expect<'a>(rows: impl IntoIterator<Item = (&'a str, Option<&'a str>, &'a str, &'a str)>) {
    let mut wrong = Vec::new();
    for (path, before, after, expected) in rows {
        let validity = check(path, before, after);
        let outcome = match validity {
            Validity::Valid => VALID,
            Validity::Unchecked => UNCHECKED,
            Validity::Warning(_) => WARNS,
            Validity::Invalid(_) => BLOCKS,
        };
        if outcome != expected {
            wrong.push(format!("{path} {after:?}: expected {expected}, got {validity:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn expect_new(outcome: &str, files: &[(&str, &str)]) {
    expect(files.iter().map(|(path, text)| (*path, None, *text, outcome)));
}

#[test]
fn each_language_passes_sound_code_and_notices_its_breaking() {
    let rows = [
        ("a.py", "def f():\n    return 1\n", "def f():\nreturn 1\n", BLOCKS),
        ("bin/run", "#!/usr/bin/env python3\nx = 1\n", "#!/usr/bin/env python3\nx = (\n", BLOCKS),
        ("a.rs", "fn f() { let x = 1; }\n", "fn f() { let x = ; }\n", BLOCKS),
        ("a.rs", "fn f() {}\n", "fn f() {\n", BLOCKS),
        ("a.js", "const a = 1;\n", "const a: number = 1;\n", BLOCKS),
        ("a.jsx", "const a = <b>x</b>;\n", "const a = <b>x</i>;\n", BLOCKS),
        ("a.ts", "const a = <T>b;\n", "interface A { b: }\n", BLOCKS),
        ("a.tsx", "const a = <T,>(b: T) => <i>{b}</i>;\n", "const a = <i>;\n", BLOCKS),
        ("a.go", "package a\nfunc f() {}", "package a\nfunc f() {\n", BLOCKS),
        ("A.java", "class A { int a = 1; }\n", "class A { int a = 1 }\n", BLOCKS),
        ("a.json", "{\"a\": 1}\n", "{\"a\": 1,}\n", BLOCKS),
        ("en.json", "{\"a\": \"{{n}}\", \"b\": 1}", "{\"a\": \"{{n}}\" \"b\": 1}", BLOCKS),
        ("tsconfig.json", "{ // why\n\"a\": 1, }\n", "{\"a\": 1 \"b\": 2}\n", BLOCKS),
        ("a.toml", "a = 1\n", "a = 1\na = 2\n", BLOCKS),
        ("a.yml", "a: ${{ b }}\nc: 1\n", "a: ${{ b }}\n c: 1\n", BLOCKS),
        ("a.c", "int f(void) { return 1; }\n", "int f(void) { return 1 }\n", WARNS),
        ("a.cpp", "template <class T> T f();\n", "class A {\n", WARNS),
        ("a.h", "namespace a { class B {}; }\n", "int f(;\n", WARNS),
        ("a.rb", "def f\n  1\nend\n", "def f\n  1\n", WARNS),
        ("a.sh", "if a; then b; fi\n", "if a; then b\n", WARNS),
    ];
    for (path, sound, broken, outcome) in rows {
        expect([(path, None, sound, VALID), (path, Some(broken), sound, VALID), (path, Some(broken), broken, VALID)]);
        expect([(path, None, broken, outcome), (path, Some(sound), broken, outcome)]);
    }
}

#[test]
fn unusual_but_sound_files_pass() {
    expect_new(
        VALID,
        &[
            ("a.py", "\u{feff}type A[T] = list[T]\r\nx = f\"{a[\"b\"]}\"\r\n"),
            ("a.py", "if a:\r    b = 1\r"),
            ("a.py", ""),
            ("a.rs", "unsafe extern \"C\" { pub safe fn f(); }\nfn g() { if let Some(a) = b && c {} }\n"),
            ("a.rs", "#!/usr/bin/env -S it's\nfn main() {}\n"),
            ("a.rs", "#!/usr/bin/env cargo\n---cargo\n[dependencies]\n---\nfn main() {}\n"),
            ("table.rs", "&[(1, 2), (3, 4)]\n"),
            ("a.js", "import a from 'a' with { type: 'json' };\nawait a;\n"),
            ("a.js", "var await = 010;\nif (a) return;\n"),
            ("a.d.ts", "export const a: number;\n"),
            ("a.json", ""),
            ("log.json", "{\"a\": 1}\n{\"a\": 2}\n"),
            (".vscode/settings.json", "// why\n{}\n"),
            ("a.yaml", "a: !Ref b\n---\nc: &d 1\ne: *d\n"),
            ("a.h", "int f(int class, int new);\n"),
        ],
    );
}

#[test]
fn other_languages_are_unchecked() {
    let huge = "(".repeat(limits::MAX_BYTES + 1);
    expect_new(
        UNCHECKED,
        &[
            ("a.md", "(("),
            ("Makefile", "(("),
            ("a.sh", "#!/bin/zsh\n(("),
            ("de.ts", "<?xml version=\"1.0\"?>\n<TS/>"),
            ("a.js", "// @flow\nconst a: ?number = 1;\n"),
            ("a.py", &huge),
        ],
    );
}

#[test]
fn data_for_tests_may_be_broken_but_their_code_may_not() {
    expect([
        ("tests/data/rejected/open.toml", None, "[shop\n", WARNS),
        ("tests/data/cart.json", Some("{}\n"), "{\n", WARNS),
        ("web/__tests__/cart/data/open.json", None, "{", WARNS),
        ("src/test/resources/open.yaml", None, "a: b: c\n", WARNS),
        ("tests/data/test_loader.py", None, "x = (\n", BLOCKS),
        ("tests/tsconfig.json", None, "{", BLOCKS),
        ("tests/metadata/a.json", None, "{", BLOCKS),
        ("contests/data/a.json", None, "{", BLOCKS),
        ("src/data/a.json", None, "{", BLOCKS),
    ]);
}

#[test]
fn what_may_be_meant_only_warns() {
    expect_new(
        WARNS,
        &[
            ("chart/a.yaml", "{{- if .Values.a }}\na: 1\n{{- end }}\n"),
            ("a.json", "{\"a\": {{ b }}}\n"),
            ("a.py", "{% if a %}\nimport b\n{% endif %}\n"),
            ("tests/fixtures/bad.json", "{"),
            ("a.rs", "trait A { fn f(u8); }\n"),
            ("a.yml", "a:\n  b: [\n    1\n]\n"),
            ("a.go", "package a\nvar b = new(1 + 2)\n"),
            ("A.java", "import module java.base;\nclass A {}\n"),
        ],
    );
}

#[test]
fn only_new_errors_block_in_a_broken_file() {
    let python = "a = 1\nb = 2\n\ndef broken(:\n    pass\n\nc = 3\n\ndef g():\n    return 4\n";
    let rust = "fn a() {}\n\nfn b() { let = 1; }\n\nfn c() {}\n\nfn d() { 1 + }\n";
    let rows = [
        ("a.py", python, "a = 1", "a = 1\nz = 0", VALID),
        ("a.py", python, "return 4", "x = 4\n    return x", VALID),
        ("a.py", python, "a = 1", "a = = 1", BLOCKS),
        ("a.py", python, "return 4", "return 4 +* 2 $", BLOCKS),
        ("a.py", python, "broken(:", "renamed(:", VALID),
        ("a.py", python, "broken(:", "broken()", WARNS),
        ("two.py", "a = 1\n\nprint 'a'\n", "a = 1", "print 'b'", WARNS),
        ("a.rs", rust, "fn a() {}", "fn a() {\n    b();\n}", VALID),
        ("a.rs", rust, "fn a() {}", "fn a() { , }", BLOCKS),
        ("a.rs", rust, "let = 1", "let x = 1", WARNS),
        ("a.js", "function f() {\n  a();\n", "a();", "a();\n  b();", WARNS),
        ("a.json", "{\n// why\n\"a\": 1\n}\n", "{\n", "{ // more\n", VALID),
        ("a.json", "{\n// why\n\"a\": 1\n}\n", "1", "", BLOCKS),
        ("a.c", "FOREACH(a, int) b c {\n}\nint x;\n", "FOREACH", "int y;\nFOREACH", VALID),
    ];
    for (path, before, old, new, outcome) in rows {
        expect([(path, Some(before), before.replacen(old, new, 1).as_str(), outcome)]);
    }
}

#[test]
fn the_report_names_and_quotes_the_line() {
    let rows = [
        ("a.py", "é = 1\nb = = 2\n", "b = = 2"),
        ("a.rs", "// é\nfn f() { let = 1; }\n", "fn f() { let = 1; }"),
        ("a.rs", "fn f() {}\nstruct\n", "struct"),
        ("a.ts", "// é\nlet = = 2;\n", "let = = 2;"),
        ("a.go", "package a\nvar = 1 1\n", "var = 1 1"),
        ("a.json", "[\n1 2]", "1 2]"),
        ("a.toml", "a = 1\nb = \n", "b = "),
        ("a.yml", "a: 1\nb: c: d\n", "b: c: d"),
    ];
    for (path, text, line) in rows {
        let Validity::Invalid(report) = check(path, None, text) else { panic!("{path} passed") };
        assert!(report.starts_with("line 2: ") && report.ends_with(&format!("\n    {line}")), "{path}: {report}");
    }
}

#[test]
fn text_that_crashes_a_scanner_does_not_reach_it() {
    expect_new(VALID, &[("a.sh", "echo {1\u{10ffff}} {😀,é}\n"), ("a.rb", "a = <<~B\n  #{c}\nB\n")]);
    expect_new(UNCHECKED, &[("a.rb", &format!("a = <<{0}\nb\n{0}\n", "A".repeat(300)))]);
    let stairs: String = (0..600).map(|depth| format!("{}if 'a':\n", " ".repeat(depth))).collect();
    expect([("a.py", Some(stairs.as_str()), format!("a = = 1\n{stairs}").as_str(), WARNS)]);
}

/// An overflow would abort the test binary. The depth is enough to use up the stack that every parser starts with.
#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let rows = [
        ("a.py", "x = ", "(", "1", ")", ""),
        ("a.py", "x = ", "-", "1", "", ""),
        ("a.py", "x = ", "1 if a else ", "1", "", ""),
        ("a.rs", "const A: u8 = ", "(", "1", ")", ";"),
        ("a.rs", "const A: u8 = ", "{", "1", "}", ";"),
        ("a.rs", "const A: u8 = ", "!", "1", "", ";"),
        ("a.rs", "type A = ", "&", "u8", "", ";"),
        ("a.rs", "type A = ", "(", "u8", ")", ";"),
        ("a.js", "x = ", "(", "1", ")", ""),
        ("a.js", "x = ", "[", "1", "]", ""),
        ("a.js", "", "{", "", "}", ""),
        ("a.js", "x = ", "a => ", "1", "", ""),
        ("a.ts", "type A = ", "[", "B", "]", ""),
        ("a.json", "", "[", "1", "]", ""),
        ("a.jsonc", "", "[", "1", "]", ""),
        ("a.yml", "", "[", "1", "]", ""),
        ("a.yml", "", "- ", "1", "", ""),
        ("a.go", "package a\nvar b = ", "(", "1", ")", ""),
        ("a.sh", "", "{ ", "a", "; }", ""),
    ];
    for (path, head, open, core, close, tail) in rows {
        let text = format!("{head}{}{core}{}{tail}\n", open.repeat(12_000), close.repeat(12_000));
        assert!(matches!(check(path, None, &text), Validity::Valid | Validity::Unchecked), "{path} {open}");
    }
    let unclosed = "[".repeat(limits::MAX_BYTES - 4);
    expect_new(UNCHECKED, &[("a.py", &unclosed), ("a.js", &unclosed), ("a.toml", &unclosed)]);
    expect_new(BLOCKS, &[("a.toml", &format!("a = {}", &unclosed[..12_000])), ("a.rs", &unclosed[..12_000])]);
}

#[test]
fn magics_front_matter_and_placeholders_do_not_block_and_hide_no_other_error() {
    expect_new(
        VALID,
        &[
            ("a.py", "# %%\n%matplotlib inline\nfiles = !ls\n!pip list\n"),
            ("a.js", "---\nlayout: null\n---\nconst a = \"{{ site.url }}\";\n"),
            ("a.json", "---\n---\n{}\n"),
        ],
    );
    expect_new(
        WARNS,
        &[
            ("a.py", "%load_ext autoreload\n"),
            ("a.py", "# %%\n%%bash\nfor a in b; do c; done\n"),
            ("a.js", "---\n---\nconst a = \"{{ \"x\" | relative_url }}\";\n"),
            ("a.json", "{\"port\": ${PORT:-80}}"),
            ("a.toml", "port = @PORT@\n"),
            ("a.yml", "version: @project.version@\n"),
            ("config.template.js", "const port = ${PORT};\n"),
        ],
    );
    expect_new(
        BLOCKS,
        &[
            ("a.py", "# %%\n%time f()\ndef broken(:\n"),
            ("a.py", "a = 1\n% 2\n"),
            ("a.js", "---\n---\nconst = 1;\n"),
            ("a.js", "const a = ${b};\n"),
            ("a.json", "{\"host\": \"${HOST}\" \"port\": 1}"),
        ],
    );
}
