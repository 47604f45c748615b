//! Seeded random edits: each changes its matched bytes and no others, or nothing.

use fastrand::Rng;

use super::{decode, replace, replace_lines, rewrite, unified_diff};
use crate::types::fuzz;

const SEEDS: u64 = 1500;
const LINE_ENDS: [&[&str]; 4] = [&["\n"], &["\r\n"], &["\r"], &["\n", "\r\n"]];

/// A BOM and an encoder, written apart from the code under test.
type Codec = (&'static [u8], fn(&str) -> Vec<u8>);

const CODECS: [Codec; 5] = [
    (b"", |text| text.into()),
    (b"\xef\xbb\xbf", |text| text.into()),
    (b"", |text| text.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).collect()),
    (b"\xff\xfe", |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
    (b"\xfe\xff", |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
];

/// A file as pieces that an edit never splits: words, spaces and line ends.
struct Sample {
    codec: Codec,
    words: Vec<&'static str>,
    line_ends: &'static [&'static str],
    pieces: Vec<&'static str>,
}

impl Sample {
    fn new(rng: &mut Rng) -> Self {
        let (codec, line_ends) = (rng.choice(CODECS).unwrap(), rng.choice(LINE_ENDS).unwrap());
        let mut words = vec!["a", "b", "cd", " ", "\t", "é ", "語", "🦀"];
        words.retain(|word| codec.1(word) != b"?");
        // The first line shows the encoding and the line end.
        let mut pieces = vec!["é first", line_ends[0]];
        for _ in 0..rng.usize(1..40) {
            let kind = if rng.u8(..4) == 0 { line_ends } else { &words };
            pieces.push(rng.choice(kind).unwrap());
        }
        Self { codec, words, line_ends, pieces }
    }

    fn bytes(&self, pieces: &[&str]) -> Vec<u8> {
        [self.codec.0, &self.codec.1(&pieces.concat())].concat()
    }

    fn text(&self, rng: &mut Rng) -> String {
        (0..rng.usize(..8)).map(|_| if rng.u8(..4) == 0 { "\n" } else { rng.choice(&self.words).unwrap() }).collect()
    }

    /// Asserts that `after` is this file with `new` in place of `self.pieces[start..end]`.
    fn assert_spliced(&self, after: &[u8], (start, end): (usize, usize), new: &str, seed: u64) {
        let (head, tail) = (self.bytes(&self.pieces[..start]), self.codec.1(&self.pieces[end..].concat()));
        let middle = after.strip_prefix(head.as_slice()).and_then(|rest| rest.strip_suffix(tail.as_slice()));
        let middle = middle.unwrap_or_else(|| panic!("seed {seed}: bytes outside the match changed"));
        let rest = new.split('\n').enumerate().try_fold(middle, |rest, (index, line)| {
            let mut ends = if index == 0 { &[""] } else { self.line_ends }.iter();
            ends.find_map(|end| rest.strip_prefix(self.codec.1(&format!("{end}{line}")).as_slice()))
        });
        assert_eq!(rest, Some(&[][..]), "seed {seed}: {new:?} was written as {}", middle.escape_ascii());
    }
}

fn with_newlines(pieces: &[&str]) -> String {
    pieces.concat().replace("\r\n", "\n").replace('\r', "\n")
}

#[test]
fn a_quote_is_replaced_in_place_if_and_only_if_it_is_unique() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let sample = Sample::new(rng);
        let start = rng.usize(..sample.pieces.len());
        let end = rng.usize(start + 1..=sample.pieces.len());
        let (text, old) = (with_newlines(&sample.pieces), with_newlines(&sample.pieces[start..end]));
        let new = sample.text(rng);
        let result = replace(&sample.bytes(&sample.pieces), &old, &new, false);
        assert_eq!(result.is_ok(), text.find(&old) == text.rfind(&old) && old != new, "seed {seed}: {result:?}");
        if let Ok(edited) = result {
            sample.assert_spliced(&edited.bytes, (start, end), &new, seed);
        }
    }
}

#[test]
fn replacing_lines_leaves_the_other_lines_alone() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let sample = Sample::new(rng);
        let after_ends = (1..=sample.pieces.len()).filter(|at| sample.line_ends.contains(&sample.pieces[at - 1]));
        let starts: Vec<_> = [0].into_iter().chain(after_ends).collect();
        let first = rng.usize(..starts.len());
        let (last, new) = (rng.usize(first..starts.len()), sample.text(rng) + "\n");
        let edited = replace_lines(&sample.bytes(&sample.pieces), first + 1, last, &new).unwrap();
        sample.assert_spliced(&edited.bytes, (starts[first], starts[last]), &new, seed);
    }
}

#[test]
fn a_rewrite_that_changes_one_word_changes_only_its_bytes() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let sample = Sample::new(rng);
        let words = (0..sample.pieces.len()).filter(|at| !sample.line_ends.contains(&sample.pieces[*at]));
        let mut pieces = sample.pieces.clone();
        pieces[rng.choice(words.collect::<Vec<_>>()).unwrap()] = "new";
        let edited = rewrite(Some(&sample.bytes(&sample.pieces)), &with_newlines(&pieces)).unwrap();
        assert_eq!(edited.bytes, sample.bytes(&pieces), "seed {seed}");
    }
}

#[test]
fn bytes_in_no_encoding_survive_an_edit_beside_them() {
    let mut edits = 0;
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut noise = || -> Vec<u8> {
            (0..rng.usize(..12)).map(|_| *rng.choice(b"\r\n a\\\x81\x95\xa0\xc3\xa9\xe9\xf0").unwrap()).collect()
        };
        let (head, tail) = (noise(), noise());
        let file = [&head, &b" OLD "[..], &tail].concat();
        if let Ok(edited) = replace(&file, "OLD", "NEWER", false) {
            assert_eq!(edited.bytes, [&head, &b" NEWER "[..], &tail].concat(), "seed {seed}");
            edits += 1;
        }
        assert_eq!(rewrite(Some(&file), &decode(&file).unwrap()).unwrap().bytes, file, "seed {seed}");
    }
    assert_eq!(edits, SEEDS);
}

const SOURCES: [&str; 3] = [
    include_str!("../../tests/dummy_project/discount_calculator.py"),
    include_str!("../../tests/dummy_project/test_suite.py"),
    "\u{feff}fn é() {\r\n\tlet a = \"語\";\r\n\r\n\t// ...\r\n}",
];

/// `old` with the hunks of `diff` applied by a reader that is written apart from the code under test.
fn patched(old: &str, diff: &str) -> String {
    let (old, mut new, mut next) = (Vec::from_iter(old.split_inclusive('\n')), String::new(), 0);
    let mut lines = diff.split_inclusive('\n').skip_while(|line| !line.starts_with("@@")).peekable();
    while let Some(line) = lines.next() {
        let is_last = lines.next_if(|line| line.starts_with('\\')).is_some();
        let (tag, text) = line[..line.len() - usize::from(is_last)].split_at(1);
        if tag == "@" {
            let range = &text.split(' ').nth(1).unwrap()[1..];
            let start =
                range.split(',').next().unwrap().parse::<usize>().unwrap() - usize::from(!range.ends_with(",0"));
            new += &old[next..start].concat();
            next = start;
        } else if tag != "+" {
            assert_eq!(old[next], text, "{diff}");
            next += 1;
        }
        if [" ", "+"].contains(&tag) {
            new += text;
        }
    }
    new + &old[next..].concat()
}

#[test]
fn property_the_diff_of_mutated_files_turns_one_into_the_other() {
    for (seed, mut rng) in fuzz::rounds(500) {
        let before = fuzz::bytes(&mut rng, &SOURCES);
        let after = fuzz::bytes(&mut rng, &[&before]);
        let diff = unified_diff("a", Some(&before), Some(&after));
        assert_eq!(diff.is_empty(), before == after, "seed {seed}");
        if let (Some(old), Some(new)) = (decode(&before), decode(&after)) {
            assert_eq!(patched(&old, &diff), new, "seed {seed}");
        }
    }
}

#[test]
fn property_a_mutated_quote_changes_the_file_or_is_refused_with_a_reason() {
    for (seed, mut rng) in fuzz::rounds(300) {
        let file = fuzz::bytes(&mut rng, &SOURCES);
        let text = String::from_utf8_lossy(&file);
        let lines: Vec<_> = text.lines().skip(rng.usize(..8)).take(rng.usize(1..5)).collect();
        let indented = lines.iter().map(|line| format!("  {line}\n")).collect();
        let quotes = [lines.join("\n"), indented];
        let old = if rng.bool() { quotes[1].clone() } else { fuzz::text(&mut rng, &quotes) };
        let new = fuzz::text(&mut rng, &quotes) + "marigold";
        for result in [
            replace(&file, &old, &new, rng.bool()),
            replace_lines(&file, rng.usize(..9), rng.usize(..12), &new),
            rewrite(Some(&file), &new),
        ] {
            assert!(result.map_or_else(|why| !why.0.is_empty(), |edited| edited.bytes != file), "seed {seed}");
        }
    }
}
