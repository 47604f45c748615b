//! Text reduced to what a person sees on the page, so that the model is told nothing that they could not review.

use std::sync::LazyLock;

use regex::Regex;

use super::code::{self, Fence};
use crate::types::text::{pattern, strip_ansi};

/// `text` with `\n` line ends and without control characters or characters that show as nothing.
pub(super) fn characters(text: &str) -> String {
    // Several scripts, and emoji, need a joiner or a variation selector after a character.
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        let invisible = r"[[\p{Default_Ignorable_Code_Point}\p{Cc}\x{FFF9}-\x{FFFB}]--[\n\t]]";
        pattern(&format!(r"([[^\x00-\x7F]--{invisible}](?:\x{{FE0F}}\x{{200D}}?|[\x{{200C}}\x{{200D}}]))|{invisible}"))
    });
    let text = strip_ansi(text).replace("\r\n", "\n").replace(['\r', '\u{2028}', '\u{2029}'], "\n");
    INVISIBLE.replace_all(&text, "$1").into_owned()
}

/// Markup that is not shown. What the groups capture stays.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    let title = r#"(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\((?:\\.|[^)\\])*\))"#;
    let label = r"(?:\\.|[^\]\\])*";
    let kinds = [
        r"<!--.*?(?:-->|\z)",
        r"<\?.*?(?:\?>|\z)",
        r"<!\[CDATA\[.*?(?:\]\]>|\z)",
        r"<![A-Za-z][^>]*>",
        // A tag's attributes.
        r#"(</?[A-Za-z][\w-]*)[\s/](?:"[^"]*"|'[^']*'|[^<>"'])*(>)"#,
        // An image's description, a link's title, a link with no text, and a definition.
        &format!(r"(!\[){label}(\])"),
        &format!(r"(\]\(\s*[^\s)]*)\s+{title}\s*(\))"),
        r"\[\s*\]\([^)]*\)",
    ];
    let definition = format!(r"\[{label}\]:\s*(?:<[^>\n]*>|\S+)(?:\s+{title})?[ \t]*(?m:$)");
    pattern(&format!(r"(?s)\A(?:{}|(?<definition>{definition}))", kinds.join("|")))
});

/// Words after a code block's language, which are not shown either.
static AFTER_LANGUAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^([-+*>\d.) \t]*(?:`{3,}|~{3,}) *(?:\w[\w+#-]*[^\w+#`\n-]|[^\w `~\n]))[^`\n]*\p{L}[^`\n]*$")
});

/// `text` without comments, attributes, image descriptions, link titles and link definitions.
///
/// Code is shown as it is, so it stays whole. Where GitHub might not take it for code, it is cleaned like the rest.
pub(super) fn markdown(text: &str) -> String {
    static OUTLASTS_PARAGRAPH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\A<(pre|script|style|textarea)\b"));
    static OPENS_HTML: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A[-+*>\d.) \t]*<[A-Za-z/!?]"));
    static OPENS_ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A[> \t]*(?:(?:[-+*]|\d+[.)])(?:\s|\z)|\[\^)"));
    // A `<` that starts no markup, or a whole tag in which nothing can hide.
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A<(?:[\s=]|[A-Za-z]\w*>)"));
    let text = characters(text);
    let (mut shown, mut rest) = (String::new(), text.as_str());
    let (mut doubt_in_paragraph, mut doubt_to_the_end) = (false, false);
    let (mut in_html, mut in_list, mut after_gap) = (false, false, true);
    while let Some(first) = rest.chars().next() {
        let before = &text[..text.len() - rest.len()];
        let mut length = first.len_utf8();
        if before.is_empty() || before.ends_with('\n') {
            let line = rest.lines().next().unwrap_or_default();
            let is_blank = line.trim_matches([' ', '\t']).is_empty();
            if after_gap && !is_blank && !in_list && !doubt_to_the_end && line.starts_with("    ") {
                let (code, after) = rest.split_at(rest.len().min(line.len() + 1));
                shown.push_str(code);
                rest = after;
                continue;
            }
            in_list =
                OPENS_ITEM.is_match(line) || (in_list && (is_blank || !after_gap || line.starts_with([' ', '\t'])));
            in_html = !is_blank && (in_html || OPENS_HTML.is_match(line));
            doubt_in_paragraph = !is_blank && (doubt_in_paragraph || in_html);
            if let Some(fence) = Fence::opened_by(line) {
                // Four spaces in, it may only go on with the paragraph above.
                let is_sure = !in_html && !doubt_to_the_end && (fence.indent.len() < 4 || !doubt_in_paragraph);
                match block_length(&fence, rest).filter(|_| is_sure) {
                    Some(block) => length = block,
                    None => doubt_to_the_end = true,
                }
            }
            after_gap = is_blank;
        }
        if first == '`' && length == 1 {
            let sure =
                !doubt_in_paragraph && !doubt_to_the_end && !before.ends_with('\\') && !code::ends_in_url(before);
            let span = code::span(rest).filter(|span| sure && !span.contains('|'));
            doubt_in_paragraph |= span.is_none();
            length = span.unwrap_or(code::split_run(rest, '`').0).len();
        } else if "<![]".contains(first) {
            doubt_in_paragraph |= first == '<' && !HARMLESS.is_match(rest);
            doubt_to_the_end |= OUTLASTS_PARAGRAPH.is_match(rest);
            let starts_block = || before.chars().rev().take_while(|c| *c != '\n').all(|c| !c.is_alphabetic());
            if let Some(found) = HIDDEN.captures(rest)
                && (found.name("definition").is_none() || starts_block())
                // With no target it is no image, as in `vec![1, 2]`.
                && (first != '!' || rest[found[0].len()..].starts_with('(') || text.contains("]:"))
            {
                found.expand("$1$2$3$4$5$6", &mut shown);
                rest = &rest[found[0].len()..];
                continue;
            }
        }
        shown.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    AFTER_LANGUAGE.replace_all(&shown, "$1").into_owned()
}

/// The length of the code block that `text` starts with. `None` if it may end sooner, with a list item around it.
fn block_length(fence: &Fence, text: &str) -> Option<usize> {
    let mut lines = text.split_inclusive('\n');
    let mut length = lines.next()?.len();
    for line in lines {
        length += line.len();
        if !line.starts_with(fence.indent) && line != "\n" {
            return None;
        }
        if fence.is_closed_by(line) {
            return Some(length);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invisible_characters_go_and_scripts_keep_their_joiners() {
        assert_eq!(characters("a\u{200b}b\u{200d}\u{202e}\u{e0041}\0\x1b[2Jc\r\nd\re"), "abc\nd\ne");
        assert_eq!(characters("é\u{200d}\u{200c}\u{200d}\u{fe01}"), "é\u{200d}");
        let joined = "क्\u{200d}ष می\u{200c}شود ❤\u{fe0f}\u{200d}🔥";
        assert_eq!(characters(joined), joined);
    }

    #[test]
    fn what_the_page_hides_is_removed() {
        for hidden in [
            "<!-- secret -->",
            "<!--\n```\nsecret\n```\n-->",
            "<!-- secret",
            "<?secret?> <!DOCTYPE secret> <![CDATA[ > secret ]]>",
            "<img alt=\"a > secret\" src=x> <p\ntitle='secret'> <do the secret thing>",
            "![secret](a.png) [link](a \"secret\") [](secret)",
            "[//]: # (secret)\n> [secret]: <>",
            "\\`<!-- secret -->`",
            "`a\n` <!-- secret --> `",
            "www.example.org/`<!-- secret -->`",
            "```py secret\n```\n> ~~~<!-- secret -->",
            "<div>\n```\n<!-- secret -->\n```\n</div>",
            "<pre>\n\n```\n<!-- secret -->\n```\n</pre>",
            "- a\n  ```\n<!-- secret -->\n  ```",
            "- a\nb\n\n    <!-- secret -->",
            "a\n    <!-- secret -->",
            "<b>\n`<!-- secret -->`",
            "![secret]\n\n[secret]: a.png",
        ] {
            let shown = markdown(&format!("Seen.\n\n{hidden}"));
            assert!(shown.starts_with("Seen.") && !shown.contains("secret"), "{hidden:?} gave {shown:?}");
        }
    }

    #[test]
    fn what_the_page_shows_stays() {
        for shown in [
            "Vec<String> is wrong if a < b and b > c! See [the docs](https://example.org).",
            "It drops `<!-- this -->` and ``<a href=\"`\">``, at items[0]: here",
            "<details>\n\n```html\n<!-- kept -->\n<a href=\"x\">\n```\n</details>",
            "1. Run\n   ~~~\n   vec![1, 2]\n\n   ~~~\n- [x] done",
            "total(vec![60, 40]) fails when qty < 0:\n```html\n<input min=\"0\">\n```\nIf n < 3 then `<img alt=\"b\">`",
            "Option<u8> breaks:\n```php\n<?php echo 1;\n```\nExpected: 90",
            "- a\n\nIt prints:\n\n    <a href=\"x\">\n    <!-- kept -->\n",
        ] {
            assert_eq!(markdown(shown), shown);
        }
    }
}
