use grid::table;

#[test]
fn columns_are_no_wider_than_their_text() {
    assert_eq!(table(&[&["Zoé", "1€"], &["Al"]], 9), "|Zoé|1€|\n|Al |  |\n");
}

#[test]
fn only_what_is_too_long_is_cut() {
    assert_eq!(table(&[&["Hélène"]], 6), "|Hélène|\n");
    assert_eq!(table(&[&["Hélène"]], 3), "|Hé~|\n");
    assert_eq!(table(&[&["Éric"]], 1), "|~|\n");
}
