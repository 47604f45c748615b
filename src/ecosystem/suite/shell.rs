//! Just enough of the shell's grammar to find the simple commands in a line, and where each word stands.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(super) struct Word {
    /// Without its quotes.
    pub text: String,
    pub span: Range<usize>,
}

/// The simple commands of `line`, without their redirections. Substitutions stay inside their words.
pub(super) fn commands(line: &str) -> Vec<Vec<Word>> {
    let mut commands = vec![Vec::new()];
    let mut at = 0;
    let mut redirected = false;
    while let Some(next) = line[at..].chars().next() {
        let rest = &line[at..];
        if let Some(operator) = super::pattern!(r"^(?:\d*[<>]+[&|]?|&>+)").find(rest) {
            redirected = true;
            at += operator.end();
        } else if rest.starts_with("\\\n") {
            at += 2;
        } else if next == '#' {
            at += rest.find('\n').unwrap_or(rest.len());
        } else if ";&|()\n".contains(next) {
            commands.push(Vec::new());
            at += 1;
        } else if next.is_whitespace() {
            at += next.len_utf8();
        } else {
            let raw = &rest[..word_length(rest)];
            let text = shlex::split(raw).filter(|parts| parts.len() == 1).map_or(raw.into(), |parts| parts.concat());
            if !std::mem::take(&mut redirected)
                && let Some(command) = commands.last_mut()
            {
                command.push(Word { text, span: at..at + raw.len() });
            }
            at += raw.len();
        }
    }
    commands.retain(|command| !command.is_empty());
    commands
}

fn word_length(text: &str) -> usize {
    let mut closers = Vec::new();
    let mut characters = text.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        match (closers.last().copied(), character) {
            (Some(closer), _) if closer == character => drop(closers.pop()),
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (_, '$') if characters.next_if(|(_, next)| *next == '(').is_some() => closers.push(')'),
            (Some('"'), _) => {}
            (_, '\'' | '"' | '`') => closers.push(character),
            (Some(')'), '(') => closers.push(')'),
            (None, _) if character.is_whitespace() || ";&|()<>".contains(character) => return at,
            _ => {}
        }
    }
    text.len()
}

/// Each word after a space, quoted so that it stays text.
pub(super) fn quoted(words: &[String]) -> String {
    words.iter().map(|word| format!(" {}", crate::types::text::shell_word(word))).collect()
}
