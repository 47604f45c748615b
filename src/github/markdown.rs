//! Untrusted text made harmless for GitHub: it notifies nobody, closes nothing, hides nothing and loads nothing.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::visible;
use crate::types::text::{fenced, headline, longest_backtick_run, pattern, printable, shorten};

/// Starts the hidden mark in each text that the agent posts.
pub(crate) const MARK: &str = "<!-- agent:";
/// The most characters that a pull request's body or a comment may have.
pub(crate) const BODY_LIMIT: usize = 65_536;
/// The most bytes that [`prose`] returns. It does the cutting itself, because a later cut could open a code block.
const PROSE_LIMIT: usize = BODY_LIMIT / 4;
/// GitHub takes 256 characters, Gitea 255.
const TITLE_LIMIT: usize = 255;

pub(crate) const ISSUE: &str = r"(?:[\w.-]+/[\w.-]+)?#\d+|(?i:gh-\d+|https?://[\w.:/-]+/(?:issues|pulls?)/\d+)";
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
    // Even in a code block, a line of this form would pass for one of the agent's marks.
    let text = visible::characters(text).replace(MARK, "<!-- agent :");
    let mut most_characters = PROSE_LIMIT;
    loop {
        let safe = rewritten(&shorten(&text, most_characters));
        if safe.len() <= PROSE_LIMIT {
            return safe;
        }
        most_characters = most_characters * 3 / 4;
    }
}

/// About what [`prose`] was given. A model that reads its own escapes would copy them, to be escaped again.
pub(crate) fn unescaped(prose: &str) -> String {
    let text = pattern!(r"\\([\\\[~$#])").replace_all(prose, "$1");
    text.replace("&lt;", "<").replace("&#96;", "`").replace("&amp;", "&")
}

/// The parser only says where the code is. All else is escaped, each span is written anew on one line and each block at
/// the margin, so the result is safe even where GitHub would have read the text differently.
fn rewritten(text: &str) -> String {
    // HTML and links will be shown as text, so they must not hide the code in them from the parser.
    let masked = text.replace('<', "\x01").replace('[', "\x02");
    let unmasked = |code: &str| code.replace('\x01', "<").replace('\x02', "[");
    let mut events = Parser::new_ext(&masked, Options::ENABLE_TABLES).into_offset_iter();
    let mut lines = Vec::new();
    let mut since_block = String::new();
    let mut done = 0;
    while let Some((event, range)) = events.next() {
        let block = match event {
            Event::Code(code) => {
                push_escaped(&mut since_block, &text[done..range.start]);
                push_span(&mut since_block, &unmasked(&code));
                done = range.end;
                continue;
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let code = events.by_ref().map_while(|(event, _)| match event {
                    Event::Text(code) => Some(unmasked(&code)),
                    _ => None,
                });
                fenced(&plain_language(&kind), &code.collect::<String>())
            }
            // A real table would split code spans at `|`, and drop the cells that its header lacks.
            Event::Start(Tag::Table(_)) => {
                events.find(|(event, _)| *event == Event::End(TagEnd::Table));
                fenced("", &text[range.clone()])
            }
            _ => continue,
        };
        push_escaped(&mut since_block, text[done..range.start].trim_end_matches([' ', '\t']));
        lines.extend(std::mem::take(&mut since_block).lines().map(without_heading));
        lines.push(block);
        let line_end = usize::from(!text[..range.end].ends_with('\n') && text[range.end..].starts_with('\n'));
        done = range.end + line_end;
    }
    push_escaped(&mut since_block, &text[done..]);
    lines.extend(since_block.lines().map(without_heading));
    lines.join("\n").trim_matches('\n').to_owned()
}

fn plain_language(kind: &CodeBlockKind<'_>) -> String {
    let CodeBlockKind::Fenced(info) = kind else { return String::new() };
    let language = info.to_ascii_lowercase();
    let is_plain =
        language.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') && !ACTIVE_LANGUAGES.contains(&&*language);
    if is_plain { language } else { String::new() }
}

/// `line` is already escaped.
fn without_heading(line: &str) -> String {
    let heading = line.strip_prefix(r"\#").and_then(|rest| rest.trim_start_matches(r"\#").strip_prefix(' '));
    let line = heading.unwrap_or(line);
    // Such a line would turn the one above into a heading or a table.
    let is_underline = line.chars().all(|c| "-=:|> \t".contains(c));
    if is_underline { String::new() } else { line.into() }
}

fn push_escaped(safe: &mut String, text: &str) {
    // Inside a word, as in an e-mail address or `high-5`, these are not active.
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"(?<active>@[A-Za-z0-9][\w/-]*|{ISSUE})|[A-Za-z0-9](?:@|(?i:gh-))|&#?\w+;|[<`\\\[~$#]"))
    });
    let mut done = 0;
    for found in MARKUP.captures_iter(text) {
        let whole = found.get_match();
        safe.push_str(&text[done..whole.start()]);
        done = whole.end();
        match whole.as_str() {
            active if found.name("active").is_some() => push_span(safe, active),
            // A bare URL ends at `<`, and would swallow a backslash before it.
            "<" => safe.push_str("&lt;"),
            "`" => safe.push_str("&#96;"),
            "#" if safe.ends_with(char::is_alphabetic) => safe.push('#'),
            sign @ ("\\" | "[" | "~" | "$" | "#") => safe.extend(["\\", sign]),
            other => safe.push_str(&other.replacen('&', "&amp;", 1)),
        }
    }
    safe.push_str(&text[done..]);
}

/// Keeps the span's opening backticks apart from other backticks and from a bare URL.
fn push_span(safe: &mut String, code: &str) {
    if safe.ends_with('`') || visible::ends_in_url(safe) {
        safe.push(' ');
    }
    safe.push_str(&inline(code));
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
            ("> ```\n> <b>\n> ```\n`a\n@b` ``", "```\n<b>\n```\n`a @b` &#96;&#96;"),
            (
                "<?php\n```\n<b>\n```\nSo:\n\n    a[0] < 1\nhigh-5",
                "&lt;?php\n```\n<b>\n```\nSo:\n\n```\na[0] < 1\n```\nhigh-5",
            ),
            ("\\`@a", "\\\\&#96;`@a`"),
            ("http://x.example/`<b>`", "http://x.example/ `<b>`"),
            ("| `a|@b` |\n|-|-|", "```\n| `a|@b` |\n|-|-|\n```"),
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
