use super::{decode, numbered, replace, replace_lines, rewrite, unified_diff};

/// Bytes as a string that shows where they differ.
fn shown(bytes: &[u8]) -> String {
    bytes.escape_ascii().to_string()
}

#[track_caller]
fn replaces(rows: &[(&[u8], &str, &str, &[u8])]) {
    for (file, old, new, expected) in rows {
        let result = replace(file, old, new, false).map(|edited| shown(&edited.bytes));
        assert_eq!(result, Ok(shown(expected)), "{old:?} in {}", shown(file));
    }
}

#[track_caller]
fn refuses(rows: &[(&[u8], &str, &str, &str)]) {
    for (file, old, new, reason) in rows {
        let result = replace(file, old, new, false);
        assert!(result.as_ref().is_err_and(|refusal| refusal.0.contains(reason)), "{old:?}: {result:?}");
    }
}

#[test]
fn new_lines_take_the_local_line_end() {
    replaces(&[
        (
            b"a = 1\r\nb = 2\r\nc = 3\r\n",
            "a = 1\nb = 2",
            "a = 1\nx = 0\nb = 5",
            b"a = 1\r\nx = 0\r\nb = 5\r\nc = 3\r\n",
        ),
        (b"a\nb\r\nc\r\nd\n", "b", "b\nx", b"a\nb\r\nx\r\nc\r\nd\n"),
        (b"a\nb\r\nc\n", "a\nb\nc", "A\nB\nC", b"A\nB\r\nC\n"),
        (b"a\nb\r\n", "a\nb", "a", b"a\r\n"),
        (b"a\rb\r", "a\nb", "a\nx\nb", b"a\rx\rb\r"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"50%\r99%\nb\n", "b", "c", b"50%\r99%\nc\n"),
        (b"#!/bin/sh\necho a\necho z", "echo a", "echo b", b"#!/bin/sh\necho b\necho z"),
        (b"a\n\n", "a", "b", b"b\n\n"),
    ]);
}

#[test]
fn the_encoding_is_kept() {
    replaces(&[
        (b"\xef\xbb\xbfa = 1\n", "a = 1", "é = 2", b"\xef\xbb\xbf\xc3\xa9 = 2\n"),
        (b"# coding: latin-1\n# caf\xe9\na = 1\n", "a = 1", "a = 2", b"# coding: latin-1\n# caf\xe9\na = 2\n"),
        (b"caf\xe9\n", "café", "thé", b"th\xe9\n"),
        (b"\x93a\x94\n", "a", "€", b"\x93\x80\x94\n"),
        (b"\xff\xfea\0\r\0\n\0", "a", "é\nb", b"\xff\xfe\xe9\0\r\0\n\0b\0\r\0\n\0"),
        (b"\xfe\xff\xd8\0\0a", "a", "b", b"\xfe\xff\xd8\0\0b"),
        (b"\xc3\xa9 \xff a\n", "a", "b", b"\xc3\xa9 \xff b\n"),
        (b"\xc3\xa9\xc3\xa9 \xe2\x82 a\n", "\u{fffd} a", "\u{fffd} b", b"\xc3\xa9\xc3\xa9 \xe2\x82 b\n"),
        (b"\xff\xfea\0b", "a\u{fffd}", "c", b"\xff\xfec\0"),
        (b"# na\xefve\n", "naïve", "très", b"# tr\xe8s\n"),
        (b"# 5 \xb5s\n", "5 µs", "6 µs", b"# 6 \xb5s\n"),
        (b"# \xcf\xf0\xe8\xe2\xe5\xf2 a\n", "Привет a", "Привет b", b"# \xcf\xf0\xe8\xe2\xe5\xf2 b\n"),
        (b"\x82\xa0\x82\xa2\x95\x5c\\\n", "\\", "/", b"\x82\xa0\x82\xa2\x95\x5c/\n"),
        (b"# coding: shift_jis\n\x95\x5c\n", "表", "あ", b"# coding: shift_jis\n\x82\xa0\n"),
    ]);
}

#[test]
fn what_an_encoding_cannot_hold_is_refused() {
    refuses(&[
        (b"caf\xe9\n", "caf", "→", "Latin-1"),
        (b"\x82\xa0\x82\xa2 a\n", "a", "é", "legacy encoding"),
        (b"\x82\xa0\x82\xa2\x95\x5c\n", "\\", "/", "not in the file"),
        (b"\xcf\xf0\xe8\xe2\xe5\xf2 a\n", "a", "é", "legacy encoding"),
        (b"\xc3\xa9 \xff a\n", "a", "\u{fffd}", "do not decode"),
        (b"\x89PNG\0\0a", "a", "b", "binary"),
    ]);
}

#[test]
fn a_unique_whitespace_mismatch_is_accepted_and_reindented() {
    replaces(&[
        (
            b"class A:\n    def f(self):\n        a = 1\n        return a\n",
            "a = 1\nreturn a",
            "a = 1\nif a:\n    a += 1\nreturn a",
            b"class A:\n    def f(self):\n        a = 1\n        if a:\n            a += 1\n        return a\n",
        ),
        (b"f {\n\ta\n\tb\n}\n", "    a\n    b", "    a {\n        c\n    }", b"f {\n\ta {\n\t\tc\n\t}\n}\n"),
        (b"if a:\n    x\n", " x", " x\n    y", b"if a:\n    x\n    y\n"),
        (b"a  \r\nb\r\n", "a\nb", "a\nc", b"a  \r\nc\r\n"),
        (b"a\nb\n", "    a\n    b", "    a\n    c", b"a\nc\n"),
        (b"if a:\n    b\n", "if a:\n  b", "if a:\n  b\n  c", b"if a:\n    b\n    c\n"),
    ]);
    refuses(&[
        (b"\tf('a  b', 1)\n", "    f('a b', 1)", "    f('a b', 2)", "f('a  b', 1)"),
        (b"  a\n  b\n    a\n    b\n", "a\nb", "c", "lines 1, 3"),
        (b"if a:\n    b\nc\n", "if a:\n    b\n    c", "if a:\n    b\n    d", "indentation"),
    ]);
}

#[test]
fn text_that_is_not_there_exactly_once_is_refused() {
    refuses(&[
        (b"def f():\n    return 1\n\n\ndef g():\n    return 1\n", "    return 1", "    return 2", "lines 2, 6"),
        (b"aaa\n", "aa", "b", "2 times"),
        (
            b"def f(x):\n    y = scale(x, 3)\n    return y\n",
            "def f(x):\n    y = x * 3\n    return y",
            "def f(x):\n    return 0",
            "2\t    y = scale(x, 3)",
        ),
        (b"a\n", "something else", "b", "nothing there is like it"),
        (b"", "a", "b", "not in the file"),
        (b"a\n", "", "b", "empty"),
        (b"a\n", "a", "a", "the same"),
    ]);
}

#[test]
fn every_occurrence_is_replaced_on_request() {
    let edited = replace(b"a\r\nb a\n", "a", "x\ny", true).unwrap();
    assert_eq!((shown(&edited.bytes), edited.note), (shown(b"x\r\ny\r\nb x\ny\n"), Some("2 occurrences".into())));
}

#[test]
fn a_gutter_is_stripped_only_if_every_line_has_it_and_nothing_matches_exactly() {
    let quote = format!("{}\n{}", numbered(1, "a"), numbered(2, "  b"));
    replaces(&[
        (b"a\n  b\n", &quote, "1\ta\n2\t  c", b"a\n  c\n"),
        (b"a\n  b\n", &quote, "a\n  c", b"a\n  c\n"),
        (b"1\ta\na\n", "1\ta", "1\tb", b"1\tb\na\n"),
    ]);
    refuses(&[(b"a\nb\n", "1\ta\nb", "c", "not in the file"), (b"a\nb\n", "1\ta\n2\tb", "1\ta\nc", "line numbers")]);
    assert_eq!(rewrite(Some(b"a\nb\n"), "1\ta\n2\tc\n").unwrap().bytes, b"a\nc\n");
    assert_eq!(rewrite(Some(b"a\nb\n"), "1\tx\n2\ty\n").unwrap().bytes, b"1\tx\n2\ty\n");
}

#[test]
fn a_placeholder_does_not_replace_code() {
    let file: String = (0..60).map(|n| format!("def f{n}():\n    return {n}\n\n\n")).collect();
    let with = |line| rewrite(Some(file.as_bytes()), &format!("def f0():\n    return 9\n\n{line}\n"));
    for line in [
        "# ... rest of the code unchanged ...",
        "// existing code here",
        "/* other methods stay the same */",
        "# rest of the code remains unchanged from the original",
        "# Rest of file omitted for clarity",
        "# remaining functions not shown",
        "# All other functions are left untouched",
        "# The other functions stay as they were",
        "# f1 through f11 unchanged",
        "x = 1  # ... rest unchanged",
    ] {
        assert!(with(line).is_err_and(|refusal| refusal.0.contains("placeholder")), "{line}");
    }
    for line in ["# Return the rest of the queue to its owner", "...", "...rest,", "# Hand it to the caller unchanged."]
    {
        assert!(with(line).is_ok(), "{line}");
    }
    assert!(replace(file.as_bytes(), "def f1():", "# ... rest unchanged\ndef f1():", false).is_ok());
}

#[test]
fn a_rewrite_keeps_the_form_of_the_file() {
    let rows: [(&[u8], &str, &[u8]); 8] = [
        (b"\xef\xbb\xbfa = 1\n", "a = 2\n", b"\xef\xbb\xbfa = 2\n"),
        (b"\xef\xbb\xbfa\n", "\u{feff}b\n", b"\xef\xbb\xbfb\n"),
        (b"caf\xe9\r\n", "thé\nb\n", b"th\xe9\r\nb\r\n"),
        (b"\xff\xfea\0\n\0", "b\n", b"\xff\xfeb\0\n\0"),
        (b"a", "b\n", b"b"),
        (b"a\n\n", "b", b"b\n\n"),
        (b"a\n", "", b""),
        (b"", "# coding: latin-1\né\n", b"# coding: latin-1\n\xe9\n"),
    ];
    for (file, content, expected) in rows {
        assert_eq!(shown(&rewrite(Some(file), content).unwrap().bytes), shown(expected));
    }
    assert_eq!(rewrite(None, "é\r\n").unwrap().bytes, "é\r\n".as_bytes());
}

#[test]
fn lines_are_replaced_inserted_and_deleted() {
    let rows = [
        ("1\r\n2\r\n3\r\n", 2, 2, "a\nb", "1\r\na\r\nb\r\n3\r\n"),
        ("1\n2\n", 1, 0, "a\n", "a\n1\n2\n"),
        ("1\n2", 3, 2, "a", "1\n2\na"),
        ("1\n2", 2, 2, "a\n", "1\na"),
        ("1\n2", 2, 2, "", "1"),
        ("1\n2\n", 1, 2, "", ""),
        ("", 1, 0, "a", "a\n"),
    ];
    for (file, start, end, content, expected) in rows {
        let edited = replace_lines(file.as_bytes(), start, end, content).unwrap();
        assert_eq!(shown(&edited.bytes), shown(expected.as_bytes()));
    }
    for (start, end) in [(0, 1), (1, 3), (3, 1), (usize::MAX, usize::MAX)] {
        assert!(replace_lines(b"1\n2\n", start, end, "a").unwrap_err().0.contains("has 2 lines"));
    }
}

#[test]
fn decoding_drops_the_bom_and_keeps_the_line_ends() {
    assert_eq!(decode(b"\xff\xfe\xe9\0\r\0\n\0").as_deref(), Some("é\r\n"));
    assert_eq!(decode(b"\0\x01"), None);
}

#[test]
fn a_diff_shows_every_difference() {
    let diff = |before: Option<&[u8]>, after: Option<&[u8]>| unified_diff("f", before, after);
    assert_eq!(diff(Some(b"a\n"), Some(b"a\n")), "");
    assert_eq!(
        diff(Some(b"a\nb\n"), Some(b"a\nc")),
        "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n"
    );
    assert_eq!(diff(None, Some(b"a\n")), "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n");
    assert_eq!(diff(Some(b""), None), "--- a/f\n+++ /dev/null\n(empty file)\n");
    assert_eq!(diff(Some(b"\xe9\n"), Some("é\n".as_bytes())), "--- a/f\n+++ b/f\n(encoding changed)\n");
    assert_eq!(diff(Some(b"\0\x01"), Some(b"\0\x02")), "Binary files a/f and b/f differ\n");
    assert!(diff(Some(b"a\n"), Some(b"#\0\0\nrun this\n")).contains("+run this\n"));
}

#[test]
fn lines_added_to_a_partly_quoted_indentation_stand_as_written_with_a_warning() {
    let edited = replace(b"if a:\n        x\n", "    x\n", "    x\n    y\n", false).unwrap();
    assert_eq!(edited.bytes, b"if a:\n        x\n    y\n");
    assert!(edited.note.unwrap().contains("indentation"));
}

#[test]
fn all_includes_what_looks_the_same_unless_one_form_is_asked_for() {
    let all = |old, new| replace("5 %, 5\u{a0}%".as_bytes(), old, new, true).unwrap().bytes;
    assert_eq!(all("5 %", "6 %"), "6 %, 6\u{a0}%".as_bytes());
    assert_eq!(all("\u{a0}", "&nbsp;"), b"5 %, 5&nbsp;%");
}

#[test]
fn what_only_looks_the_same_is_matched_and_keeps_its_bytes() {
    let row = |file: &'static str, old, new, expected: &'static str| (file.as_bytes(), old, new, expected.as_bytes());
    replaces(&[
        row("a = \"5\u{a0}% off\"\n", "\"5 % off\"", "\"10 % off now\"", "a = \"10\u{a0}% off now\"\n"),
        row("é Cafe\u{301} 5\r\nb\r\n", "Café 5\nb", "Café 6\nè", "é Cafe\u{301} 6\r\nè\r\n"),
        row("a = '5\u{a0}%'\n", "'5 %'", "f(x, y)", "a = f(x, y)\n"),
        row("Café 5\n", "Cafe\u{301}\u{202f}5", "Cafe\u{301}\u{202f}6", "Café 6\n"),
        row("\u{1112}\u{1161}\u{11ab} 5\n", "한 5", "한 6", "\u{1112}\u{1161}\u{11ab} 6\n"),
    ]);
    refuses(&[
        ("5\u{a0}%\n5\u{202f}%\n".as_bytes(), "5 %", "6 %", "looks the same"),
        ("a\u{a0}x\u{301}\n".as_bytes(), "a x", "a y", "not in the file"),
    ]);
}
