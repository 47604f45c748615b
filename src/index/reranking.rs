//! A second opinion on the best chunks, by their meaning.

use super::ranking::Hit;
use crate::git::Store;
use crate::types::Result;
use crate::types::secrets::redact;
use crate::types::text::shorten;

/// How many of the best chunks get it.
pub(crate) const RERANKED: usize = 20;
/// The chunk nearest in meaning gains this share of its score, and the farthest gains nothing.
const WEIGHT: f32 = 0.05;
/// Many models read only 512 tokens, and some servers refuse more.
const MOST_CHARACTERS: usize = 1000;

pub(super) fn rerank(
    store: &Store,
    query: &str,
    hits: &mut [Hit],
    similarities: impl FnOnce(&str, &[String]) -> Result<Vec<f32>>,
) -> Result<()> {
    if hits.len() < 2 {
        return Ok(());
    }
    let chunks = hits.iter().take(RERANKED).map(|hit| redacted_chunk(store, hit)).collect::<Result<Vec<_>>>()?;
    let similarities = similarities(&shorten(&redact(query), MOST_CHARACTERS), &chunks)?;
    // Models differ in how far their cosines spread, so only the place within the spread counts.
    let least = similarities.iter().copied().fold(f32::MAX, f32::min);
    let spread = similarities.iter().map(|similarity| similarity - least).fold(f32::EPSILON, f32::max);
    for (hit, similarity) in hits.iter_mut().zip(similarities) {
        hit.score *= 1.0 + WEIGHT * (similarity - least) / spread;
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(())
}

fn redacted_chunk(store: &Store, hit: &Hit) -> Result<String> {
    // One line of a private key cannot be told from other text, so the file is redacted as a whole.
    let source = hit.file.text(store)?.unwrap_or_default();
    let source = redact(&source);
    let lines: Vec<&str> = source.lines().take(hit.end_line).skip(hit.start_line - 1).collect();
    let chunk = format!("{}\n{}", redact(hit.file.path()), lines.join("\n"));
    Ok(shorten(&chunk, MOST_CHARACTERS).into_owned())
}
