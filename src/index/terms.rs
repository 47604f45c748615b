//! Turning text into terms. A term is a hash, so the index holds no word of a file but the names of its functions.

pub(super) type Term = u64;

pub(super) const TERM_BITS: u32 = 40;
const MOST_WORD_BYTES: usize = 80;

/// FNV-1a, which is the same in every release.
pub(super) fn hash(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

fn term(bytes: impl Iterator<Item = u8>) -> Term {
    let hash = hash(bytes);
    (hash ^ (hash >> TERM_BITS)) & ((1 << TERM_BITS) - 1)
}

/// What a chunk holds if it defines exactly this name.
pub(super) fn definition(name: &str) -> Term {
    term(name.bytes().chain(*b" ="))
}

/// What a file holds if its code uses exactly this name.
pub(super) fn usage(name: &str) -> Term {
    term(name.bytes().chain(*b" ("))
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Each word's parts, and the whole of a word that has several: `parseHTTPDate` gives four terms.
pub(super) fn split(text: &str, mut emit: impl FnMut(Term)) {
    for word in words(text) {
        if word.is_ascii() {
            split_identifier(word.as_bytes(), &mut emit);
        } else if word.chars().any(|c| c >= '\u{2e80}') {
            // Chinese and Japanese have no spaces, so pairs of characters stand for words.
            let characters: Vec<char> = word.chars().filter(|c| !c.is_ascii()).collect();
            characters.windows(2).for_each(|pair| emit(term(String::from_iter(pair).bytes())));
            word.split(|c: char| !c.is_ascii()).for_each(|latin| split_identifier(latin.as_bytes(), &mut emit));
        } else {
            word.to_lowercase().split('_').for_each(|part| emit(term(part.bytes())));
        }
    }
}

fn split_identifier(word: &[u8], emit: &mut impl FnMut(Term)) {
    if word.len() > MOST_WORD_BYTES {
        return;
    }
    let mut start = 0;
    let mut parts = 0;
    for at in 0..=word.len() {
        let is_gap = at == word.len() || word[at] == b'_';
        if is_gap || (at > start && starts_part(word, at)) {
            parts += usize::from(at > start);
            if at - start > 1 {
                emit(term(stem(&word[start..at]).iter().map(u8::to_ascii_lowercase)));
            }
            start = at + usize::from(is_gap);
        }
    }
    if parts > 1 {
        emit(term(word.iter().filter(|byte| **byte != b'_').map(u8::to_ascii_lowercase)));
    }
}

fn starts_part(word: &[u8], at: usize) -> bool {
    let before = word[at - 1];
    let here = word[at];
    let ends_acronym = || word.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    (here.is_ascii_uppercase() && (!before.is_ascii_uppercase() || ends_acronym()))
        || (here.is_ascii_digit() && !before.is_ascii_digit())
}

/// Enough to make one term of `parse`, `parses`, `parsed` and `parsing`, and of `query` and `queries`.
fn stem(word: &[u8]) -> &[u8] {
    let cut = |word: &[u8], endings: &[&[u8]]| {
        let fits = |ending: &&&[u8]| {
            word.len() >= ending.len() + 3 && word[word.len() - ending.len()..].eq_ignore_ascii_case(ending)
        };
        word.len() - endings.iter().find(fits).map_or(0, |ending| ending.len())
    };
    let singular = if word.ends_with(b"ss") { word } else { &word[..cut(word, &[b"s"])] };
    &singular[..cut(singular, &[b"ing", b"ied", b"ie", b"ed", b"e", b"y"])]
}
