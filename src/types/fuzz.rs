//! Seeds and mutations for the property tests. `FUZZ_ROUNDS` and `FUZZ_SEED` turn those into a fuzzer.

use fastrand::Rng;

/// What one parser or another gives a meaning to, between spaces.
const TOKENS: &str = "\n \r\n \r \t \0 \x1b[ é 🦀 \u{feff} \u{200b} \u{a0} \u{2028} \" ' ` ``` ~~~ \\ $( ( ) { } [ ] < > \
                      << <!-- & | ; : :: , = # @ - * / .. null -1 0 1e999 18446744073709551615 99999999999999999999";

/// A seed and its generator for each round: `usual` rounds from seed 0, unless the environment says otherwise.
pub(crate) fn rounds(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let number = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let first = number("FUZZ_SEED").unwrap_or(0);
    (first..first + number("FUZZ_ROUNDS").unwrap_or(usual)).map(|seed| (seed, Rng::with_seed(seed)))
}

/// One sample of `corpus`, after a few cuts, repeats, flipped bits, tokens and pieces of the others.
pub(crate) fn bytes(rng: &mut Rng, corpus: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let tokens: Vec<_> = TOKENS.split(' ').chain([" "]).collect();
    let sample = |rng: &mut Rng| corpus[rng.usize(..corpus.len())].as_ref();
    let mut bytes = sample(rng).to_vec();
    for _ in 0..rng.usize(1..8) {
        let place = span(rng, &bytes);
        let token = tokens[rng.usize(..tokens.len())].as_bytes();
        let new = match rng.u8(..16) {
            0 => {
                bytes.truncate(place.start);
                continue;
            }
            1..3 => Vec::new(),
            3..5 => bytes[place.clone()].repeat(rng.usize(2..5)),
            5..7 => bytes[place.clone()].iter().map(|byte| byte ^ (1 << rng.u8(..8))).collect(),
            7..10 => {
                let other = sample(rng);
                other[span(rng, other)].to_vec()
            }
            10..12 => token.to_vec(),
            _ => [token, &bytes[place.clone()]].concat(),
        };
        bytes.splice(place, new);
    }
    bytes
}

pub(crate) fn text(rng: &mut Rng, corpus: &[impl AsRef<[u8]>]) -> String {
    String::from_utf8_lossy(&bytes(rng, corpus)).into_owned()
}

/// Short ones are the likelier.
fn span(rng: &mut Rng, bytes: &[u8]) -> std::ops::Range<usize> {
    let start = rng.usize(..=bytes.len());
    let longest = 1 << rng.u8(..8);
    start..bytes.len().min(start + rng.usize(..=longest))
}
