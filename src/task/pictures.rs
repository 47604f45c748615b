//! The pictures of `--image`. The journal keeps them, so a resumed run does not need the files.

use std::path::{Path, PathBuf};

use crate::types::limits::PICTURE_BYTES;
use crate::types::{Error, Image, Result};

const MOST: usize = 20;

pub(super) fn read(paths: &[PathBuf]) -> Result<Vec<Image>> {
    if paths.len() > MOST {
        return Err(Error::usage(format!("{} pictures were given", paths.len()), format!("give at most {MOST}")));
    }
    paths.iter().map(|path| read_one(path)).collect()
}

fn read_one(path: &Path) -> Result<Image> {
    let name = path.display();
    let unreadable = |error| Error::usage(format!("cannot read {name}: {error}"), "check the path after --image");
    let found = path.metadata().map_err(unreadable)?;
    if found.len() > PICTURE_BYTES as u64 {
        return Err(Error::usage(format!("{name} is larger than {} MiB", PICTURE_BYTES >> 20), "scale it down"));
    }
    let bytes = if found.is_file() { std::fs::read(path).map_err(unreadable)? } else { Vec::new() };
    Image::of(&bytes).ok_or_else(|| {
        Error::usage(format!("{name} is not a PNG, JPEG, GIF or WebP picture"), "convert it to one of them")
    })
}
