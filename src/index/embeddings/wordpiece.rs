//! BERT's tokenizer. Text that spells a special token, such as `[SEP]`, stays text.

use std::collections::HashMap;

use regex::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

const LONGEST_WORD: usize = 100;
/// Punctuation and Chinese characters are words by themselves.
const ALONE: &str = r"\p{P}[:punct:]\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}";
const INVISIBLE: &str = r"[[\p{Cc}\p{Cf}\p{Co}\x{FFFD}]--[\t\n\r]]";

pub(super) struct WordPiece {
    numbers: HashMap<String, usize>,
    unknown: usize,
    start: usize,
    end: usize,
    lowercases: bool,
    strips_accents: bool,
    invisible: Regex,
    accent: Regex,
    word: Regex,
}

impl WordPiece {
    /// From `tokenizer.json`.
    pub fn from_json(file: &Value) -> Result<Self, String> {
        let (model, normalizer) = (&file["model"], &file["normalizer"]);
        if model["continuing_subword_prefix"] != "##" || normalizer["type"] != "BertNormalizer" {
            return Err("tokenizer.json is not BERT's WordPiece, and no other is supported".into());
        }
        let entries = model["vocab"].as_object().into_iter().flatten();
        let numbers = entries.filter_map(|(piece, number)| Some((piece.clone(), number.as_u64()? as usize)));
        Self::new(numbers.collect(), &normalizer["lowercase"], &normalizer["strip_accents"])
    }

    /// From `vocab.txt` and `tokenizer_config.json`.
    pub fn from_list(pieces: &str, config: &Value) -> Result<Self, String> {
        let numbers = pieces.lines().map(String::from).zip(0..).collect();
        Self::new(numbers, &config["do_lower_case"], &config["strip_accents"])
    }

    fn new(numbers: HashMap<String, usize>, lowercases: &Value, strips_accents: &Value) -> Result<Self, String> {
        let special = |name| numbers.get(name).copied().ok_or_else(|| format!("its vocabulary lacks {name}"));
        let pattern = |source: &str| Regex::new(source).map_err(|error| error.to_string());
        let lowercases = lowercases.as_bool().unwrap_or(true);
        Ok(Self {
            unknown: special("[UNK]")?,
            start: special("[CLS]")?,
            end: special("[SEP]")?,
            numbers,
            lowercases,
            strips_accents: strips_accents.as_bool().unwrap_or(lowercases),
            invisible: pattern(INVISIBLE)?,
            accent: pattern(r"\p{Mn}")?,
            word: pattern(&format!(r"[{ALONE}]|[^\s{ALONE}]+"))?,
        })
    }

    /// Whether a model with that many words knows every token.
    pub fn fits(&self, words: usize) -> bool {
        self.numbers.values().all(|number| *number < words)
    }

    /// At most `limit` tokens, with the two that mark the ends.
    pub fn tokens(&self, text: &str, limit: usize) -> Vec<usize> {
        let mut text = self.invisible.replace_all(text, "").into_owned();
        if self.strips_accents {
            text = self.accent.replace_all(&text.nfd().collect::<String>(), "").into_owned();
        }
        if self.lowercases {
            text = text.chars().flat_map(char::to_lowercase).collect();
        }
        let words = self.word.find_iter(&text);
        let pieces = words.flat_map(|word| self.pieces(word.as_str()).unwrap_or_else(|| vec![self.unknown]));
        [self.start].into_iter().chain(pieces.take(limit.saturating_sub(2))).chain([self.end]).collect()
    }

    /// The longest known piece, again and again.
    fn pieces(&self, word: &str) -> Option<Vec<usize>> {
        if word.chars().nth(LONGEST_WORD).is_some() {
            return None;
        }
        let (mut pieces, mut rest) = (Vec::new(), word);
        while !rest.is_empty() {
            let mark = if pieces.is_empty() { "" } else { "##" };
            let mut ends = (1..=rest.len()).rev().filter(|end| rest.is_char_boundary(*end));
            let (end, number) = ends.find_map(|end| Some((end, self.numbers.get(&[mark, &rest[..end]].concat())?)))?;
            pieces.push(*number);
            rest = &rest[end..];
        }
        Some(pieces)
    }
}
