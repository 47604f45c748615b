use std::ops::Range;

use crate::types::text::is_listed;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Word {
    /// Without its quotes. Variables and substitutions stay as they were written.
    pub text: String,
    /// Where it stands in the script, quotes included.
    pub span: Range<usize>,
    /// Whether the shell will make something else of it, globs aside.
    pub expands: bool,
    pub has_glob: bool,
}

/// A simple command, without its assignments and redirections.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Command {
    pub words: Vec<Word>,
    /// Whether the words that run may be others than these, globs aside.
    pub expands: bool,
    /// Its heredoc or here-string.
    pub input: Option<String>,
    /// What `<` opens for it.
    pub input_file: Option<Word>,
    /// Whether its output goes to a file, a substitution or a program that does more than show it.
    pub is_output_used: bool,
}

impl Command {
    /// The first word, without its folder.
    pub fn program(&self) -> &str {
        self.words.first().and_then(|word| word.text.rsplit('/').next()).unwrap_or_default()
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn texts(&self) -> Vec<&str> {
        self.words.iter().map(|word| word.text.as_str()).collect()
    }

    pub fn has_glob(&self) -> bool {
        self.words.iter().any(|word| word.has_glob)
    }

    /// A command of other words, with the same input and output.
    pub fn with_words(&self, words: &[Word]) -> Self {
        Self { words: words.to_vec(), input: self.input.clone(), input_file: self.input_file.clone(), ..*self }
    }
}

/// `words` from the first that is neither an option nor the value of one. `with_value` has a space between options.
pub(super) fn after_options<'a>(mut words: &'a [Word], with_value: &str) -> &'a [Word] {
    while let Some(option) = words.first().filter(|word| word.text.starts_with('-')) {
        let length = if is_listed(with_value, &option.text) { 2 } else { 1 };
        words = words.get(length..).unwrap_or_default();
    }
    words
}
