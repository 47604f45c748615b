use grid::table;

#[test]
fn pads_and_cuts() {
    assert_eq!(table(&[&["a", "longer"], &["bb"]], 4), "|a |lon~|\n|bb|    |\n");
}

#[test]
fn accents() {
    assert_eq!(table(&[&["Zoé"], &["Alice"]], 9), "|Zoé  |\n|Alice|\n");
}
