use thumbs::Thumbnails;

fn renders(thumbs: &mut Thumbnails, names: &str) -> usize {
    let before = thumbs.renders;
    for name in names.split(' ') {
        thumbs.get(name, &[0; 4]);
    }
    thumbs.renders - before
}

#[test]
fn edits_and_deletions_free_their_room() {
    let mut thumbs = Thumbnails::new(4);
    for size in [2, 8, 100, 6] {
        thumbs.edited("x", &vec![0; size]);
    }
    thumbs.deleted("x");
    assert_eq!(renders(&mut thumbs, "a b a b"), 2);
}

#[test]
fn hits_do_not_stretch_the_budget() {
    let mut thumbs = Thumbnails::new(4);
    assert_eq!(renders(&mut thumbs, "a b a a a c a"), 3);
    assert_eq!(renders(&mut thumbs, "b"), 1);
}
