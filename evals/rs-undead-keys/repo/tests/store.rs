use strata::Store;

#[test]
fn the_newest_write_wins() {
    let mut store = Store::default();
    for value in ["1", "2"] {
        store.set("a", value);
        store.flush();
    }
    store.maintain();
    assert_eq!((store.get("a"), store.records()), (Some("2"), 1));
    store.delete("a");
    assert_eq!(store.get("a"), None);
}
