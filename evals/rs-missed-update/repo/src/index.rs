use crate::version::Version;

/// One release a line, perhaps followed by `withdrawn`. Other lines are ignored.
pub fn releases(index: &str) -> impl Iterator<Item = (Version, &str)> {
    index.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        let name = words.next()?;
        let version = Version::parse(name)?;
        (words.next() != Some("withdrawn")).then_some((version, name))
    })
}
