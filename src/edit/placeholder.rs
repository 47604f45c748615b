//! Catching an edit that swaps code for a comment such as "rest unchanged".

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::refusal::Refusal;
use crate::types::text::{count, pattern, shorten};

/// A deletion is large if the text gets this many lines shorter,
const SHRINKAGE: usize = 3;
/// or if this many lines are gone, however many others were added.
const LINES_GONE: usize = 20;

pub(super) fn check(old: &str, new: &str) -> Result<(), Refusal> {
    fn content(text: &str) -> Vec<&str> {
        text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
    }
    let old = content(old);
    let new = content(new);
    if old.len() < SHRINKAGE {
        return Ok(());
    }
    let had: HashSet<_> = old.iter().collect();
    let has: HashSet<_> = new.iter().collect();
    let shrinkage = (old.len() + 1).saturating_sub(new.len());
    let gone = old.iter().filter(|line| !has.contains(line)).count();
    if shrinkage <= SHRINKAGE && gone < LINES_GONE {
        return Ok(());
    }
    match new.iter().find(|line| !had.contains(line) && is_placeholder(line)) {
        Some(line) => Err(Refusal(format!(
            "`{}` looks like a placeholder, and {} would be deleted. Text is written exactly as given: write it \
             out in full, or change only the part that differs with edit_file.",
            shorten(line, 100),
            count(gone.max(shrinkage), "line")
        ))),
        None => Ok(()),
    }
}

fn is_placeholder(line: &str) -> bool {
    static REMARK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:(?:pass|\.\.\.)\s+)?(?:#+|//+|\{?/\*+|<!--|--|;+|%+|\.\.\.|…|[(\[<]|\x22{3})(.*)$")
    });
    static STANDS_IN: LazyLock<Regex> = LazyLock::new(|| {
        const PARTS: &str = "code|file|class(?:es)?|module|functions?|methods?|implementations?|contents?|logic|tests?|\
                             imports|lines|sections?|config(?:uration)?|document|body|fields|cases|routes|definitions";
        pattern(&format!(
            r"(?ix)
              ^\W*(?:\.\.\.|…)\W*$
            | (?:\.\.\.|…).*\b(?:rest|remain\w*|existing|unchanged|same|omitted|other|previous|original|more|etc|snip)\b
            | ^\W*(?:the\ )?(?:rest|remainder)\ of\ (?:\w+\ ){{0,3}}(?:{PARTS})(?:\ goes)?(?:\ here)?\W*$
            | ^\W*(?:keep\ )?(?:the\ |all\ |your\ )?(?:existing|remaining|previous|original)\ (?:{PARTS})(?:\ goes)?(?:\ here)?\W*$
            | \b(?:rest|remainder|remaining|everything\ else|others?|existing|{PARTS})\b.*
              \b(?:unchanged|unmodified|(?:the\ )same|as\ before|as[\ -]is|omitted|elided)(?:\ (?:here|below|above))?\W*$
            | ^\W*(?:unchanged|no\ (?:other\ |further\ )?changes?|same\ as\ before)(?:\ (?:{PARTS}|here|below|above))*\W*$
            | ^\W*(?:the\ |all\ )?(?:rest|remainder|remaining|other|existing)\b(?:\ \w+){{0,3}}\ (?:{PARTS})(?:\ \w+){{0,2}}
              \ (?:unchanged|untouched|omitted|not\ shown|as\ (?:it\ was|they\ were))\b
            | ^\W*(?:(?:{PARTS})\ \w+|\w*[\d_]\w*)\ (?:through|to)\ \w+(?:\ \w+)?\ (?:unchanged|omitted)\W*$
            | \bfor\ brevity\b"
        ))
    });
    // A comment at the end of a line counts only if it opens with an ellipsis.
    let line = ["# ...", "// ..."].iter().find_map(|mark| line.find(mark)).map_or(line, |at| &line[at..]);
    line.len() < 200 && REMARK.is_match(line) && line != "..." && !is_spread(line) && STANDS_IN.is_match(line)
}

/// `...rest,` is JavaScript, not an ellipsis.
fn is_spread(line: &str) -> bool {
    static SPREAD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\.\.\.[\w$.]*[\w$](?:[,:(\[\])}]|\s*[}=?]|$)|^\(\.\.\.\)"));
    SPREAD.is_match(line)
}
