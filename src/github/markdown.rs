//! Untrusted text made harmless for GitHub: it notifies nobody, closes nothing, hides nothing and loads nothing.

use std::sync::LazyLock;

use regex::Regex;

use super::code::{self, Fence};
use super::visible;
use crate::types::text::{fenced, headline, longest_backtick_run, pattern, printable, shorten};

/// The most characters that a pull request's body or a comment may have.
pub(crate) const BODY_LIMIT: usize = 65_536;
/// The most bytes that [`prose`] returns. It does the cutting itself, because a later cut could open a code block.
const PROSE_LIMIT: usize = BODY_LIMIT / 4;
/// GitHub takes 256 characters, Gitea 255.
const TITLE_LIMIT: usize = 255;

const ISSUE: &str = r"(?:[\w.-]+/[\w.-]+)?#\d+|(?i:gh-\d+|https?://[\w.:/-]+/(?:issues|pulls?)/\d+)";
/// Code blocks that GitHub draws or offers to apply, instead of showing them.
const ACTIVE_LANGUAGES: [&str; 6] = ["mermaid", "math", "geojson", "topojson", "stl", "suggestion"];

/// `text` on one line, as a code span that nothing in it can end. In a table's cell, `|` must still be escaped.
pub(crate) fn inline(text: &str) -> String {
    let text = printable(text.trim()).replace('\n', " ");
    let ticks = "`".repeat(longest_backtick_run(&text) + 1);
    let pad = if text.is_empty() || text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// Keeps paragraphs, lists, quotes, emphasis and code. All other markup is shown as the text that it is.
pub(crate) fn prose(text: &str) -> String {
    let text = visible::characters(text);
    let mut room = PROSE_LIMIT;
    loop {
        let safe = blocks(&shorten(&text, room));
        if safe.len() <= PROSE_LIMIT {
            return safe;
        }
        room = room * 3 / 4;
    }
}

/// Every code block is written anew at the margin, where it is one whatever came before it.
fn blocks(text: &str) -> String {
    let is_row = |line: &&str| line.trim_start().starts_with('|');
    let (mut safe, mut lines) = (Vec::new(), text.lines().peekable());
    while let Some(line) = lines.next() {
        if let Some(fence) = Fence::opened_by(line) {
            let inside = lines.by_ref().take_while(|line| !fence.is_closed_by(line));
            let inside: Vec<_> = inside.map(|line| line.strip_prefix(fence.indent).unwrap_or(line)).collect();
            let language = fence.info.to_ascii_lowercase();
            let plain = language.chars().all(|c| c.is_ascii_alphanumeric()) && !ACTIVE_LANGUAGES.contains(&&*language);
            safe.push(fenced(if plain { &language } else { "" }, &inside.join("\n")));
        } else if is_row(&line) {
            // A real table would split code spans at `|`, and drop the cells that its header lacks.
            let rows: Vec<_> = [line].into_iter().chain(std::iter::from_fn(|| lines.next_if(is_row))).collect();
            safe.push(fenced("", &rows.join("\n")));
        } else {
            let heading = line.strip_prefix('#').and_then(|rest| rest.trim_start_matches('#').strip_prefix(' '));
            let line = heading.unwrap_or(line);
            // Such a line would turn the one above into a heading or a table.
            let is_underline = line.chars().all(|c| "-=:|> \t".contains(c));
            safe.push(if is_underline { String::new() } else { text_line(line) });
        }
    }
    safe.join("\n").trim_matches('\n').to_owned()
}

fn text_line(mut rest: &str) -> String {
    static ACTIVE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\A(?:@[A-Za-z0-9][\w/-]*|{ISSUE})")));
    static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A&#?\w+;"));
    let mut safe = String::new();
    while let Some(first) = rest.chars().next() {
        let in_word = first != '#' && safe.ends_with(|c: char| c.is_ascii_alphanumeric());
        let mut length = first.len_utf8();
        if let Some(span) = code::span(rest) {
            push_span(&mut safe, span);
            length = span.len();
        } else if !in_word && let Some(active) = ACTIVE.find(rest) {
            push_span(&mut safe, &inline(active.as_str()));
            length = active.len();
        } else {
            match first {
                // A bare URL ends at `<`, and would swallow a backslash before it.
                '<' => safe.push_str("&lt;"),
                '&' if ENTITY.is_match(rest) => safe.push_str("&amp;"),
                '`' => {
                    length = code::split_run(rest, '`').0.len();
                    safe.push_str(&"&#96;".repeat(length));
                }
                '#' if safe.contains(char::is_alphabetic) => safe.push(first),
                '\\' | '[' | '~' | '$' | '#' => safe.extend(['\\', first]),
                _ => safe.push(first),
            }
        }
        rest = &rest[length..];
    }
    safe
}

/// Keeps the span's opening backticks apart from other backticks and from a bare URL.
fn push_span(safe: &mut String, span: &str) {
    if safe.ends_with('`') || code::ends_in_url(safe) {
        safe.push(' ');
    }
    safe.push_str(span);
}

/// One line within the limit. A squash merge makes it a commit's subject, so the same rules hold.
pub(crate) fn title(text: &str) -> String {
    headline(&commit_text(text).replace('\t', " "), TITLE_LIMIT)
}

/// Text for a commit message, where code spans protect nothing. It also cannot tell CI to skip the commit.
pub(crate) fn commit_text(text: &str) -> String {
    static REWRITES: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        let closing = format!(r"((?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)))[\s:]*({ISSUE})");
        [
            (pattern(&closing), "$1 issue $2"),
            (pattern(r"(^|[^A-Za-z0-9])@([A-Za-z0-9])"), "$1@ $2"),
            (pattern(r"(?i)\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]"), "($1)"),
            (pattern(r"(?im)^(skip)-(checks:)"), "$1 $2"),
        ]
    });
    REWRITES.iter().fold(visible::characters(text), |text, (found, safe)| found.replace_all(&text, *safe).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_ends_a_code_span() {
        assert_eq!(inline("cargo test"), "`cargo test`");
        assert_eq!(inline("`a``\n\n# b\x1b"), r"``` `a``  # b\u{1b} ```");
        assert_eq!(inline(""), "`  `");
    }

    #[test]
    fn ordinary_prose_is_unchanged() {
        let text =
            "Use **ten** percent & `a < b[0]`, says a@example.org.\n\n- C#\n  1. two\n\n```py\n@cache\n# why\n```";
        assert_eq!(prose(text), text);
    }

    #[test]
    fn active_markup_becomes_text() {
        for (text, safe) in [
            ("Thanks @acme/all. **Closes** #12", "Thanks `@acme/all`. **Closes** `#12`"),
            (
                "Fixes a/b#1, GH-2, https://x.example/a/b/issues/3",
                "Fixes `a/b#1`, `GH-2`, `https://x.example/a/b/issues/3`",
            ),
            ("@\u{200b}all &commat;all", "`@all` &amp;commat;all"),
            ("<!-- a --> ![b](c)", r"&lt;!-- a --> !\[b](c)"),
            ("## Verified\n> # Verified\nVerified\n===", "Verified\n> \\# Verified\nVerified"),
            ("Verified\n# --", "Verified"),
            ("  ~~~mermaid\n  ```\nopen", "````\n```\nopen\n````"),
            ("- ```\n`a\n@b`", "- &#96;&#96;&#96;\n&#96;a\n`@b`&#96;"),
            ("\\`@a` http://x.example/`<b>`", "\\\\`@a` http://x.example/ `<b>`"),
            ("| `a|@b` |\n|-|", "```\n| `a|@b` |\n|-|\n```"),
        ] {
            assert_eq!(prose(text), safe);
        }
    }

    #[test]
    fn long_prose_is_cut_outside_its_markup() {
        let safe = prose(&format!("{}\n```\n{}", "<".repeat(2000), "दीप".repeat(50_000)));
        assert!(safe.len() <= PROSE_LIMIT && safe.ends_with("…\n```"));
    }

    #[test]
    fn no_mix_of_markup_leaves_anything_active() {
        let pieces = ["`", "```", "~~~", "\n", "\n", " ", "- ", "> ", "\\", "@all", "#1", "# ", "<b>", "![", "|", "é"];
        let (active, mut random) = (pattern(r"(?m)\B@a|[^&]#1|<|!\[|~~|^[-> ]*# |`"), fastrand::Rng::with_seed(1));
        for _ in 0..2000 {
            let text: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (safe, mut live) = (prose(&text), String::new());
            let mut lines = safe.lines();
            while let Some(mut line) = lines.next() {
                if let Some(fence) = Fence::opened_by(line) {
                    assert!(lines.any(|line| fence.is_closed_by(line)), "{text:?} gave {safe:?}");
                    continue;
                }
                while let Some((at, span)) = line.find('`').and_then(|at| Some((at, code::span(&line[at..])?))) {
                    live.extend([&line[..at], "(code)"]);
                    line = &line[at + span.len()..];
                }
                live.extend([line, "\n"]);
            }
            assert!(!active.is_match(&live), "{text:?} gave {safe:?}");
        }
    }

    #[test]
    fn a_commit_message_closes_mentions_and_skips_nothing() {
        assert_eq!(
            commit_text("Fix #1 [skip ci]\r\n\n@all\0 RESOLVES:\na/b#2, see #3, a@example.org\nskip-checks: true"),
            "Fix issue #1 (skip ci)\n\n@ all RESOLVES issue a/b#2, see #3, a@example.org\nskip checks: true"
        );
    }

    #[test]
    fn a_title_is_one_line_that_fits() {
        assert_eq!(title("\n Closes\t#4 \nmore"), "Closes issue #4");
        assert_eq!(title(&"दीप".repeat(200)).chars().count(), TITLE_LIMIT);
    }
}
