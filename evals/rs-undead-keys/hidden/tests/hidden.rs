use strata::Store;

#[test]
fn a_deletion_outlives_every_merge_and_is_then_dropped() {
    let mut store = Store::default();
    for key in ["token", "a", "b", "c"] {
        store.set(key, "old");
    }
    store.flush();
    store.set("a", "new");
    store.flush();
    store.delete("token");
    store.flush();
    store.set("b", "new");
    store.flush();
    for left in [3, 2, 1] {
        store.maintain();
        assert_eq!((store.get("token"), store.get("a"), store.segments()), (None, Some("new"), left));
    }
    assert_eq!(store.records(), 3);
}
