use quill::Editor;

#[test]
fn replaces_and_undoes() {
    let mut editor = Editor::default();
    editor.splice(0..0, "a cat");
    editor.replace_all("cat", "tiger");
    assert_eq!(editor.text(), "a tiger");
    assert!(editor.undo());
    assert_eq!(editor.text(), "a cat");
}
