//! The sizes that a binary patch states. Git would unpack it all in memory before anything could be refused.

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use crate::types::{Result, limits};

/// Enough to unpack the start of a delta.
const FIRST_LINES: usize = 40;
/// Two sizes, of seven bits to the byte.
const DELTA_HEADER_BYTES: usize = 20;

pub(super) fn check_sizes(diff: &[u8]) -> Result<()> {
    let text = String::from_utf8_lossy(diff);
    let mut lines = text.lines();
    let mut name = "a file";
    // A patch has the way back too, which git also unpacks.
    let mut sizes = [Vec::new(), Vec::new()];
    let mut direction = None;
    while let Some(line) = lines.next() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            name = names.rsplit_once(" b/").map_or(names, |(_, name)| name);
            direction = None;
        } else if line == "GIT binary patch" {
            direction = Some(0);
        } else if let (Some((kind @ ("literal" | "delta"), digits)), Some(index @ ..2)) =
            (line.split_once(' '), direction)
        {
            let stated = digits.trim().parse().unwrap_or(u64::MAX);
            let result = if kind == "delta" { size_after_delta(lines.clone()) } else { 0 };
            sizes[index].push((name, stated.max(result)));
            direction = Some(index + 1);
        }
    }
    sizes.into_iter().try_for_each(|sizes| limits::check_change(sizes.into_iter()))
}

/// 0 for a damaged one, which git refuses.
fn size_after_delta<'a>(lines: impl Iterator<Item = &'a str>) -> u64 {
    let rows = lines.take(FIRST_LINES).map_while(|line| from_base85(line.as_bytes().get(1..)?));
    let packed: Vec<u8> = rows.flatten().collect();
    let start = decompress_to_vec_zlib_with_limit(&packed, DELTA_HEADER_BYTES).unwrap_or_else(|cut| cut.output);
    let size = start.split_inclusive(|byte| byte & 0x80 == 0).nth(1).unwrap_or_default();
    size.iter().rev().fold(0, |size: u64, byte| size.saturating_mul(0x80).saturating_add((byte & 0x7f).into()))
}

/// Git's kind, which has whole groups only. The crate `base85` overflows on a group that is too large.
fn from_base85(text: &[u8]) -> Option<Vec<u8>> {
    const DIGITS: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    let add_digit =
        |sum: u32, digit: &u8| sum.checked_mul(85)?.checked_add(DIGITS.iter().position(|it| it == digit)? as u32);
    let groups = text.as_chunks::<5>().0.iter().map(|group| group.iter().try_fold(0, add_digit).map(u32::to_be_bytes));
    groups.collect::<Option<Vec<_>>>().map(Vec::into_flattened)
}
