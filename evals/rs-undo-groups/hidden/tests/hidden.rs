use quill::Editor;

/// `(` and `)` group, `<` undoes, `>` redoes, `*` replaces each `a` by `xy`, and a letter is typed at the end.
fn after(keys: &str) -> String {
    let mut editor = Editor::default();
    for key in keys.chars() {
        let end = editor.text().len();
        match key {
            '(' => editor.begin_group(),
            ')' => editor.end_group(),
            '<' => _ = editor.undo(),
            '>' => _ = editor.redo(),
            '*' => editor.replace_all("a", "xy"),
            _ => editor.splice(end..end, &key.to_string()),
        }
    }
    editor.text().to_owned()
}

#[test]
fn sequences() {
    for (keys, text) in [
        ("ab<<>", "a"),
        ("ab<c>", "ac"),
        ("a(b(c)d)<", "a"),
        ("a(bc)<>", "abc"),
        ("(a)(b)<", "a"),
        ("ab()<", "a"),
        ("ab<()>", "ab"),
        ("))(ab)c<<", ""),
        ("a((bc<de<", "ad"),
        ("a<(>bc<", "ab"),
        ("aba*<", "aba"),
        ("aba*<>", "xybxy"),
        ("a(b*c)<", "a"),
        ("bc<*>", "bc"),
    ] {
        assert_eq!(after(keys), text, "{keys}");
    }
}

#[test]
fn redo_says_whether_it_did_anything() {
    let mut editor = Editor::default();
    editor.splice(0..0, "a");
    assert_eq!([editor.redo(), editor.undo(), editor.redo(), editor.redo()], [false, true, true, false]);
}
