//! Telling a file's encoding, and reading and writing it without loss.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{BIG5, EUC_JP, EUC_KR, GB18030, SHIFT_JIS, UTF_8, WINDOWS_1252};
use regex::Regex;

use super::Refusal;
use crate::types::text::pattern;

type Charset = &'static encoding_rs::Encoding;

/// As far as git looks for a NUL byte.
const BINARY_PROBE: usize = 8000;
const MULTI_BYTE: [Charset; 5] = [SHIFT_JIS, GB18030, BIG5, EUC_KR, EUC_JP];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    /// Perhaps with stray bytes, which are read as Windows-1252.
    Utf8,
    Utf16 {
        big_endian: bool,
    },
    Latin1,
    Named(Charset),
    /// A legacy encoding that the file does not name. It is read byte by byte, and only ASCII is written.
    Unknown,
}

impl Encoding {
    /// The encoding and the length of the BOM, or `None` for a binary file.
    pub(super) fn detect(bytes: &[u8]) -> Option<(Self, usize)> {
        match bytes {
            [0xff, 0xfe, rest @ ..] | [0xfe, 0xff, rest @ ..] => {
                let binary = rest.as_chunks().0.iter().take(BINARY_PROBE).any(|unit| *unit == [0, 0]);
                (!binary).then_some((Self::Utf16 { big_endian: bytes[0] == 0xfe }, 2))
            }
            _ if is_binary(bytes) => None,
            [0xef, 0xbb, 0xbf, ..] => Some((Self::Utf8, 3)),
            _ if is_mostly_utf8(bytes) => Some((Self::Utf8, 0)),
            _ => Some((Self::declared(bytes).unwrap_or_else(|| Self::guess(bytes)), 0)),
        }
    }

    /// The legacy encoding that a `coding:` comment or an XML declaration names, if the bytes bear it out.
    pub(super) fn declared(bytes: &[u8]) -> Option<Self> {
        static DECLARATION: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"\A(?:(?:#.*\n)?#.*?coding[:=][ \t]*|<\?xml[^>]*encoding=["'])([\w.-]+)"#));
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(300)]);
        let label = DECLARATION.captures(&head)?[1].to_ascii_lowercase().replace('_', "-");
        let label = match label.as_str() {
            "latin-1" | "latin1" | "iso-8859-1" | "iso8859-1" => return Some(Self::Latin1),
            "ascii" | "us-ascii" => return None,
            "cp932" => "shift-jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            label => label,
        };
        let charset = encoding_rs::Encoding::for_label(label.as_bytes())?;
        let plausible = std::str::from_utf8(bytes).is_ok() || reads_cleanly(charset, bytes);
        (charset != UTF_8 && charset.is_ascii_compatible() && plausible).then_some(Self::Named(charset))
    }

    /// Western text has its accented letters one or two at a time; other scripts come in runs or in pairs.
    fn guess(bytes: &[u8]) -> Self {
        let in_runs = || bytes.windows(3).any(|run| !run.iter().any(u8::is_ascii));
        let in_pairs = || {
            bytes.iter().any(|byte| (0x80..0xc0).contains(byte))
                && MULTI_BYTE
                    .iter()
                    .any(|charset| multi_byte_interiors(charset, bytes).is_some_and(|at| !at.is_empty()))
        };
        if bytes.is_ascii() {
            Self::Utf8
        } else if in_runs() || in_pairs() {
            Self::Unknown
        } else if bytes.iter().any(|byte| (0x80..0xa0).contains(byte)) {
            Self::Named(WINDOWS_1252)
        } else {
            Self::Latin1
        }
    }

    pub(super) fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        if let (Self::Utf8, Ok(text)) = (self, std::str::from_utf8(bytes)) {
            return text.into();
        }
        let mut text = String::with_capacity(bytes.len());
        self.read(bytes, &mut |c, _| text.push(c));
        text.into()
    }

    /// Calls `each` with every character and the number of bytes it takes.
    pub(super) fn read(self, bytes: &[u8], each: &mut dyn FnMut(char, usize)) {
        match self {
            Self::Utf8 => bytes.utf8_chunks().for_each(|chunk| {
                chunk.valid().chars().for_each(|c| each(c, c.len_utf8()));
                Self::Unknown.read(chunk.invalid(), each);
            }),
            Self::Utf16 { big_endian } => {
                let (units, odd) = bytes.as_chunks();
                let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                for c in char::decode_utf16(units.iter().copied().map(unit)) {
                    let c = c.unwrap_or(char::REPLACEMENT_CHARACTER);
                    each(c, c.len_utf16() * 2);
                }
                odd.iter().for_each(|_| each(char::REPLACEMENT_CHARACTER, 1));
            }
            Self::Latin1 => bytes.iter().for_each(|byte| each(char::from(*byte), 1)),
            Self::Unknown => WINDOWS_1252.decode_without_bom_handling(bytes).0.chars().for_each(|c| each(c, 1)),
            Self::Named(charset) => {
                let mut decoder = charset.new_decoder_without_bom_handling();
                let (mut decoded, mut width) = (String::with_capacity(32), 0);
                for byte in bytes {
                    width += 1;
                    let _ = decoder.decode_to_string(&[*byte], &mut decoded, false);
                    decoded.drain(..).for_each(|c| each(c, std::mem::take(&mut width)));
                }
            }
        }
    }

    pub(super) fn encode(self, text: &str) -> Result<Vec<u8>, Refusal> {
        let mut bytes = Vec::with_capacity(text.len());
        for c in text.chars() {
            let mut buffer = [0; 4];
            let utf8 = &*c.encode_utf8(&mut buffer);
            match self {
                Self::Utf16 { big_endian } => {
                    let unit = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                    bytes.extend(utf8.encode_utf16().flat_map(unit));
                }
                Self::Utf8 => bytes.extend(utf8.bytes()),
                _ if c.is_ascii() => bytes.extend(utf8.bytes()),
                Self::Latin1 => bytes.push(u8::try_from(c).map_err(|_| cannot_hold("Latin-1", c))?),
                Self::Named(charset) => match charset.encode(utf8) {
                    // Some encoders substitute a look-alike, as Shift-JIS does a backslash for a yen sign.
                    (encoded, _, false) if charset.decode_without_bom_handling(&encoded).0 == utf8 => {
                        bytes.extend(encoded.iter());
                    }
                    _ => return Err(cannot_hold(charset.name(), c)),
                },
                Self::Unknown => {
                    return Err(Refusal(format!(
                        "This file is in a legacy encoding that it does not name, so {c:?} cannot be written safely. \
                         Change only ASCII text, and write other characters as escapes."
                    )));
                }
            }
        }
        Ok(bytes)
    }

    /// Refuses if one of `cuts` may lie inside a character that was read as several.
    pub(super) fn check_cuts(self, bytes: &[u8], cuts: &[usize]) -> Result<(), Refusal> {
        let splits = |charset: &Charset| {
            multi_byte_interiors(charset, bytes).is_some_and(|at| cuts.iter().any(|cut| at.binary_search(cut).is_ok()))
        };
        if self == Self::Unknown && MULTI_BYTE.iter().any(splits) {
            return Err(Refusal(
                "This file seems to be in a multi-byte legacy encoding such as Shift-JIS or GBK, and the edit would \
                 cut a character in two. Leave the garbled text, and the character right after it, as they are."
                    .into(),
            ));
        }
        Ok(())
    }
}

fn cannot_hold(encoding: &str, c: char) -> Refusal {
    Refusal(format!(
        "This file's encoding is {encoding}, which cannot hold {c:?} (U+{:04X}). Use an escape or another character.",
        u32::from(c)
    ))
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
    let (sound, stray) = bytes.utf8_chunks().fold((0, 0), |(sound, stray), chunk| {
        (sound + chunk.valid().chars().filter(|c| !c.is_ascii()).count(), stray + chunk.invalid().len())
    });
    sound > 0 && sound >= stray
}

fn reads_cleanly(charset: Charset, bytes: &[u8]) -> bool {
    charset.decode_without_bom_handling_and_without_replacement(bytes).is_some()
}

/// The offsets that lie inside a character, if the bytes are valid in `charset`.
fn multi_byte_interiors(charset: Charset, bytes: &[u8]) -> Option<Vec<usize>> {
    reads_cleanly(charset, bytes).then(|| {
        let (mut interiors, mut at) = (Vec::new(), 0);
        Encoding::Named(charset).read(bytes, &mut |_, width| {
            interiors.extend(at + 1..at + width);
            at += width;
        });
        interiors
    })
}
