//! Telling a file's encoding, and reading and writing it without loss.

use std::borrow::Cow;
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use regex::Regex;

use super::refusal::Refusal;
use crate::types::text::pattern;

type Charset = &'static encoding_rs::Encoding;

/// As far as git looks for a NUL byte.
const BINARY_PROBE: usize = 8000;
/// How much of a file decides a guess, from its first byte that is not ASCII.
const GUESS_PROBE: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    charset: Charset,
    /// In bytes.
    pub bom: usize,
    writable: Writable,
}

#[derive(Clone, Copy)]
enum Writable {
    All,
    /// The library reads Latin-1 as Windows-1252, which has more characters.
    Latin1,
    /// The charset is only a guess.
    Ascii,
}

/// The text of a file without its BOM and with its line ends as they are, or `None` if it is binary.
pub(crate) fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    Some(Encoding::detect(bytes)?.decode(bytes))
}

impl Encoding {
    pub(super) const UTF_8: Self = Self { charset: UTF_8, bom: 0, writable: Writable::All };

    /// `None` for a binary file.
    pub(super) fn detect(bytes: &[u8]) -> Option<Self> {
        let marked = encoding_rs::Encoding::for_bom(bytes).map(|(charset, bom)| Self { charset, bom, ..Self::UTF_8 });
        if marked.is_some_and(Self::is_utf16) {
            let has_nul = bytes.as_chunks().0.iter().take(BINARY_PROBE).any(|unit| *unit == [0, 0]);
            return if has_nul { None } else { marked };
        }
        if is_binary(bytes) {
            None
        } else if marked.is_some() {
            marked
        } else if is_mostly_utf8(bytes) {
            Some(Self::UTF_8)
        } else {
            Some(Self::declared(bytes).unwrap_or_else(|| Self::guess(bytes)))
        }
    }

    /// The legacy encoding that a `coding:` comment or an XML declaration names, if the bytes bear it out.
    pub(super) fn declared(bytes: &[u8]) -> Option<Self> {
        static DECLARATION: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"\A(?:(?:#.*\n)?#.*?coding[:=][ \t]*|<\?xml[^>]*encoding=["'])([\w.-]+)"#));
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(300)]);
        let label = DECLARATION.captures(&head)?[1].to_ascii_lowercase().replace('_', "-");
        let label = match label.as_str() {
            "latin-1" | "latin1" | "iso-8859-1" | "iso8859-1" => {
                return Some(Self { charset: WINDOWS_1252, bom: 0, writable: Writable::Latin1 });
            }
            "ascii" | "us-ascii" => return None,
            "cp932" => "shift-jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            label => label,
        };
        let charset = encoding_rs::Encoding::for_label(label.as_bytes())?;
        let is_plausible = std::str::from_utf8(bytes).is_ok() || reads_cleanly(charset, bytes);
        if charset == UTF_8 || !charset.is_ascii_compatible() || !is_plausible {
            return None;
        }
        Some(Self { charset, ..Self::UTF_8 })
    }

    fn guess(bytes: &[u8]) -> Self {
        let Some(first) = bytes.iter().position(|byte| !byte.is_ascii()) else { return Self::UTF_8 };
        let probe = &bytes[..bytes.len().min(first + GUESS_PROBE)];
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(probe, probe.len() == bytes.len());
        let likeliest = detector.guess(None, Utf8Detection::Deny);
        // Source code has few accents, and unless the detector expects Western text it takes `naïve` for Baltic.
        let may_be_western = detector.guess(Some(b"fr"), Utf8Detection::Deny) == WINDOWS_1252;
        let charset = if may_be_western || !reads_cleanly(likeliest, bytes) { WINDOWS_1252 } else { likeliest };
        let writable = if !may_be_western || !likeliest.is_single_byte() {
            Writable::Ascii
        } else if bytes.iter().any(|byte| (0x80..0xa0).contains(byte)) {
            Writable::All
        } else {
            Writable::Latin1
        };
        Self { charset, bom: 0, writable }
    }

    fn is_utf16(self) -> bool {
        self.charset == UTF_16LE || self.charset == UTF_16BE
    }

    /// Bytes that do not decode become U+FFFD.
    pub(super) fn decode(self, file: &[u8]) -> Cow<'_, str> {
        self.charset.decode_without_bom_handling(&file[self.bom..]).0
    }

    pub(super) fn is_lossy_for(self, file: &[u8]) -> bool {
        !reads_cleanly(self.charset, &file[self.bom..])
    }

    /// How many bytes each character of [`Self::decode`] stands for.
    pub(super) fn widths(self, file: &[u8]) -> Vec<u8> {
        let bytes = &file[self.bom..];
        let mut widths = Vec::new();
        if self.charset == UTF_8 {
            for chunk in bytes.utf8_chunks() {
                widths.extend(chunk.valid().chars().map(|c| c.len_utf8() as u8));
                if !chunk.invalid().is_empty() {
                    widths.push(chunk.invalid().len() as u8);
                }
            }
        } else if self.is_utf16() {
            widths.extend(self.decode(file).chars().map(|c| 2 * c.len_utf16() as u8));
            // The last one takes in an odd byte at the end.
            widths.pop();
            let rest = bytes.len() - widths.iter().copied().map(usize::from).sum::<usize>();
            widths.push(rest as u8);
        } else {
            let mut decoder = self.charset.new_decoder_without_bom_handling();
            let mut decoded = String::with_capacity(32);
            let mut start = 0;
            for end in 1..=bytes.len() {
                let _ = decoder.decode_to_string(&bytes[end - 1..end], &mut decoded, false);
                for _ in decoded.drain(..) {
                    widths.push((end - start) as u8);
                    start = end;
                }
            }
        }
        widths
    }

    pub(super) fn encode(self, text: &str) -> Result<Vec<u8>, Refusal> {
        // The library only reads UTF-16.
        if self.is_utf16() {
            let unit = if self.charset == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            return Ok(text.encode_utf16().flat_map(unit).collect());
        }
        let Some(c) = text.chars().find(|c| !self.can_write(*c)) else {
            return Ok(self.charset.encode(text).0.into_owned());
        };
        let name = match self.writable {
            Writable::All => self.charset.name(),
            Writable::Latin1 => "Latin-1",
            Writable::Ascii => {
                return Err(Refusal(format!(
                    "This file is in a legacy encoding that it does not name, so {c:?} cannot be written safely. \
                     Change only ASCII text, and write other characters as escapes."
                )));
            }
        };
        Err(Refusal(format!(
            "This file's encoding is {name}, which cannot hold {c:?} (U+{:04X}). Use an escape or another character.",
            u32::from(c)
        )))
    }

    fn can_write(self, c: char) -> bool {
        match self.writable {
            _ if c.is_ascii() => true,
            Writable::Ascii => false,
            Writable::Latin1 => ('\u{a0}'..='\u{ff}').contains(&c),
            // An encoder substitutes what it lacks, as Shift-JIS does a backslash for a yen sign.
            Writable::All => {
                let character = c.to_string();
                self.charset.decode_without_bom_handling(&self.charset.encode(&character).0).0 == character
            }
        }
    }
}

/// Git's rule, except that a single NUL past the first line of UTF-8 text is an accident.
fn is_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(BINARY_PROBE)];
    head.iter().position(|byte| *byte == 0).is_some_and(|at| {
        !head[..at].contains(&b'\n') || head[at + 1..].contains(&0) || std::str::from_utf8(bytes).is_err()
    })
}

/// Whether there is UTF-8 beyond ASCII, and no more stray bytes than such characters.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let sound = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii()).count();
    let stray: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    sound > 0 && sound >= stray
}

fn reads_cleanly(charset: Charset, bytes: &[u8]) -> bool {
    charset.decode_without_bom_handling_and_without_replacement(bytes).is_some()
}
