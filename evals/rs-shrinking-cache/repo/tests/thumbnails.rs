use thumbs::Thumbnails;

#[test]
fn renders_once() {
    let mut thumbs = Thumbnails::new(4);
    assert_eq!(thumbs.get("a", &[1, 2, 3]), [1, 3]);
    thumbs.get("a", &[1, 2, 3]);
    assert_eq!(thumbs.renders, 1);
}

#[test]
fn a_popular_picture_stays() {
    let mut thumbs = Thumbnails::new(4);
    thumbs.get("popular", &[0; 4]);
    thumbs.edited("draft", &[1; 4]);
    thumbs.edited("draft", &[2; 4]);
    thumbs.get("popular", &[0; 4]);
    assert_eq!(thumbs.renders, 3);
}
