mod index;
mod version;

use version::Version;

/// The release to offer, spelled as the index spells it.
pub fn update(installed: &str, index: &str) -> Option<String> {
    let installed = Version::parse(installed)?;
    let newest = index::releases(index).max_by(|a, b| a.0.cmp(&b.0))?;
    (newest.0 > installed).then(|| newest.1.to_owned())
}
