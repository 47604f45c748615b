use updater::update;

#[test]
fn every_part_is_a_number() {
    assert_eq!(update("9.0.0", "v10.0.9\nv10.0.100\n9.5.0\n11.0 withdrawn").as_deref(), Some("v10.0.100"));
    assert_eq!(update("1.10.0", "1.9.0"), None);
}

#[test]
fn short_forms_are_the_same_release() {
    assert_eq!(update("1.2", "1.2.0"), None);
    assert_eq!(update("1.2.0", "1.2"), None);
    assert_eq!(update("1.2", "1.2.1").as_deref(), Some("1.2.1"));
    assert_eq!(update("1.0.5", "1.1").as_deref(), Some("1.1"));
}
