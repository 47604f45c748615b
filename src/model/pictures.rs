//! Which picture a provider means when it refuses one and does not say which.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::failure::Failure;
use crate::types::{Image, Message};

pub(super) fn all(messages: &[Message]) -> impl Iterator<Item = &Image> {
    messages.iter().flat_map(Message::images)
}

pub(super) fn most_likely_refused<'a>(messages: &'a [Message], failure: &Failure) -> Option<&'a Image> {
    let says = |words: &[&str]| words.iter().any(|word| failure.message.to_lowercase().contains(word));
    if let Some(damaged) = all(messages).find(|picture| sides(picture).is_none()) {
        Some(damaged)
    } else if says(&["small"]) {
        all(messages).min_by_key(|picture| sides(picture).map(|[width, height]| width.min(height)))
    } else if says(&["dimension", "pixel"]) {
        all(messages).max_by_key(|picture| sides(picture).map(|[width, height]| width.max(height)))
    } else if says(&["exceed", "large", "big"]) {
        all(messages).max_by_key(|picture| picture.base64.len())
    } else {
        // The earlier ones have mostly been taken before.
        all(messages).last()
    }
}

/// As in `a picture of 1500×1500 pixels and 6750 kB`.
pub(super) fn describe(picture: &Image) -> String {
    let pixels = sides(picture).map(|[width, height]| format!("{width}×{height} pixels and ")).unwrap_or_default();
    format!("a picture of {pixels}{} kB", (picture.base64.len() / 4 * 3).div_ceil(1000))
}

fn sides(picture: &Image) -> Option<[usize; 2]> {
    let size = imagesize::blob_size(&BASE64_STANDARD.decode(&picture.base64).ok()?).ok()?;
    Some([size.width, size.height])
}
