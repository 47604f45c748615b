use updater::update;

#[test]
fn skips_withdrawn_releases() {
    assert_eq!(update("1.0.0", "# stable\n1.1.0\n1.2.0 withdrawn").as_deref(), Some("1.1.0"));
}

#[test]
fn offers_the_latest() {
    assert_eq!(update("1.9.0", "1.9.0\n1.10.0").as_deref(), Some("1.10.0"));
}
