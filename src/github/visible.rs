//! Text reduced to what a person sees on the page, so that the model is told nothing that they could not review.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, OffsetIter, Options, Parser, Tag, TagEnd};
use regex::{Captures, Regex};

use crate::types::text::{pattern, strip_ansi};

const MOST_PARSES: usize = 50;

static QUOTE_MARKS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n[ \t>]*"));
static FENCE_AND_LANGUAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A[ \t]*(?:`+|~+) *[A-Za-z0-9+#]{0,20}"));
/// What a browser does not show of HTML, which is all but a tag's `name` and `end`. Like the browser, each part ends
/// with the text if not before, so no match fails after a long search.
static HIDDEN_HTML: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"<!--(?:-?>|.*?(?:--!?>|(?<open_comment>\z)))";
    let attributes = r#"(?:=\s*"[^"]*"|=\s*'[^']*'|(?<open_attribute>=\s*["'].*)|=\s*[^\s>]*|[^>])*"#;
    pattern(&format!(r"(?s){comment}|(?<name></?[A-Za-z][\w-]*){attributes}(?<end>>?)|<[?!/][^>]*>?"))
});

/// `text` with `\n` line ends and without control characters or characters that show as nothing.
pub(crate) fn characters(text: &str) -> String {
    // Several scripts, and emoji, need a joiner or a variation selector after a character.
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        let invisible = r"[[\p{Default_Ignorable_Code_Point}\p{Cc}\x{FFF9}-\x{FFFB}]--[\n\t]]";
        pattern(&format!(r"([[^\x00-\x7F]--{invisible}](?:\x{{FE0F}}\x{{200D}}?|[\x{{200C}}\x{{200D}}]))|{invisible}"))
    });
    let text = strip_ansi(text).replace("\r\n", "\n").replace(['\r', '\u{2028}', '\u{2029}'], "\n");
    INVISIBLE.replace_all(&text, "$1").into_owned()
}

/// `text` without what its page does not show: comments, attributes, image descriptions, link titles, link
/// definitions, unused footnotes, surplus cells and the words after a code block's language. Code stays whole.
pub(super) fn markdown(text: &str) -> String {
    let source = with_urls_as_on_github(characters(text));
    let events: Vec<_> = parse(&source).collect();
    let mut page = Page { source: &source, used_footnotes: used_footnotes(&events), ..Page::default() };
    for (event, range) in events {
        // Otherwise it lies in something that is already dealt with.
        if range.end > page.done || event == Event::End(TagEnd::HtmlBlock) {
            page.add(event, range);
        }
    }
    page.add_markup(source.len());
    page.shown.truncate(page.hidden_from.unwrap_or(usize::MAX));
    // An entity may stand for an invisible character.
    characters(&page.shown)
}

fn parse(source: &str) -> OffsetIter<'_> {
    Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_TASKLISTS)
        .into_offset_iter()
}

/// On GitHub a bare URL swallows a backtick that follows it, which the parser takes to open a code span. Each such one
/// changes how the later ones pair up, so the text is parsed anew, and it is cut where that would take too long.
fn with_urls_as_on_github(mut source: String) -> String {
    for _ in 0..MOST_PARSES {
        let Some(at) = backticks_after_url(&source) else { return source };
        let length = source[at..].bytes().take_while(|byte| *byte == b'`').count();
        source.replace_range(at..at + length, &"&#96;".repeat(length));
    }
    source.truncate(backticks_after_url(&source).unwrap_or(usize::MAX));
    source
}

fn backticks_after_url(source: &str) -> Option<usize> {
    let mut plain_from = 0;
    for (event, range) in parse(source) {
        match event {
            Event::Code(_) if ends_in_url(&source[plain_from..range.start]) => return Some(range.start),
            Event::Code(_) | Event::InlineHtml(_) | Event::End(TagEnd::Link) => plain_from = range.end,
            _ => {}
        }
    }
    None
}

/// Whether a backtick after `text` would become part of a bare URL instead of opening a code span.
pub(super) fn ends_in_url(text: &str) -> bool {
    let word = text.rsplit([' ', '\t', '\n']).next().unwrap_or_default();
    word.contains("://") || word.contains("www.")
}

fn used_footnotes(events: &[(Event<'_>, Range<usize>)]) -> HashSet<String> {
    let labels = events.iter().filter_map(|(event, _)| match event {
        Event::FootnoteReference(label) => Some(label.to_lowercase()),
        _ => None,
    });
    labels.collect()
}

#[derive(Default)]
struct Page<'a> {
    source: &'a str,
    /// How much of `source` has been read.
    done: usize,
    shown: String,
    used_footnotes: HashSet<String>,
    /// Where each open link leads. Links in an image's description are never opened.
    link_targets: Vec<String>,
    /// The lines of the HTML block that is being read.
    html: String,
    /// An HTML comment or attribute outlasts its block, and hides `shown` from here on.
    hidden_from: Option<usize>,
    is_in_attribute: bool,
}

impl Page<'_> {
    fn add(&mut self, event: Event<'_>, range: Range<usize>) {
        let written = &self.source[range.clone()];
        match event {
            Event::Text(text) if written.starts_with('&') => self.replace(range, &text),
            Event::Html(line) => {
                self.html.push_str(&line);
                self.done = range.end;
            }
            Event::End(TagEnd::HtmlBlock) => {
                let html = std::mem::take(&mut self.html);
                self.add_html(&html);
            }
            Event::InlineHtml(_) => {
                self.replace(range, "");
                // The `>` of a block quote does not end it.
                self.add_html(&(QUOTE_MARKS.replace_all(&written[..written.len() - 1], "\n") + ">"));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                let line = written.lines().next().unwrap_or_default();
                let opening = FENCE_AND_LANGUAGE.find(line).map_or("", |found| found.as_str());
                self.replace(range.start..range.start + line.len(), opening);
            }
            Event::Start(Tag::FootnoteDefinition(label)) => match self.used_footnotes.take(&label.to_lowercase()) {
                Some(label) => {
                    let length = written.find("]:").map_or(0, |at| at + 2);
                    self.replace(range.start..range.start + length, &format!("[^{label}]:"));
                }
                None => self.replace(range, "\n"),
            },
            Event::Start(Tag::Image { dest_url, .. }) => self.replace(range, &format!("![]({dest_url})")),
            Event::Start(Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. }) => {
                self.replace(range, written);
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                self.replace(range.start..range.start + 1, "[");
                self.link_targets.push(dest_url.into_string());
            }
            Event::End(TagEnd::Link) => self.close_link(range.end),
            Event::Start(_) => self.add_markup(range.start),
            Event::End(_) => self.add_markup(range.end),
            _ => self.replace(range, written),
        }
    }

    fn replace(&mut self, range: Range<usize>, shown: &str) {
        self.add_markup(range.start);
        self.shown.push_str(shown);
        self.done = self.done.max(range.end);
    }

    /// What lies between the parser's events is markers and rules. Anything else there is not rendered.
    fn add_markup(&mut self, end: usize) {
        let Some(between) = self.source.get(self.done..end) else { return };
        let is_marker = |c: char| c.is_ascii_digit() || " \t\n>-+*_~#=|:.)`\\".contains(c);
        let unrendered = between.trim_start_matches(is_marker);
        self.shown.push_str(&between[..between.len() - unrendered.len()]);
        if let Some((_, last_line)) = unrendered.rsplit_once('\n') {
            self.shown.extend(["\n", if last_line.chars().all(is_marker) { last_line } else { "" }]);
        }
        self.done = end;
    }

    fn close_link(&mut self, end: usize) {
        let target = self.link_targets.pop().unwrap_or_default();
        match self.shown.trim_end().strip_suffix('[') {
            // With no text, there is nothing to point at.
            Some(before) => self.shown.truncate(before.len()),
            None => self.shown.push_str(&format!("]({target})")),
        }
        self.done = end;
    }

    fn add_html(&mut self, mut html: &str) {
        if let Some(length) = self.hidden_from {
            let Some((_, rest)) = html.split_once("-->") else { return };
            // Where an attribute ends depends on the HTML that the server makes.
            if self.is_in_attribute {
                return;
            }
            self.shown.truncate(length);
            self.hidden_from = None;
            html = rest;
        }
        let last = HIDDEN_HTML.captures_iter(html).last();
        self.is_in_attribute = last.as_ref().is_some_and(|found| found.name("open_attribute").is_some());
        self.shown.push_str(&HIDDEN_HTML.replace_all(html, shown_of_html));
        if self.is_in_attribute || last.is_some_and(|found| found.name("open_comment").is_some()) {
            self.hidden_from = Some(self.shown.len());
        }
    }
}

/// A picture keeps its address, as one in Markdown does. That is how GitHub writes a pasted screenshot.
fn shown_of_html(found: &Captures<'_>) -> String {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?i)\A<img(?:\s+[\w-]+="[^"]*")*?\s+src="((?:https?://|/?attachments/)[\w./:%-]+)""#)
    });
    match SOURCE.captures(&found[0]) {
        Some(source) => format!("![]({})", &source[1]),
        None => ["name", "end"].map(|part| found.name(part).map_or("", |part| part.as_str())).concat(),
    }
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
            "<?secret?> <!DOCTYPE secret> <![CDATA[ secret ]]>",
            "<?php secret\n\nsecret",
            "> a <?a\n> secret ?> <b\n> title=\"secret\">",
            "<div>\n<!-- secret\n\nsecret -->\n\n```\nsecret\n```",
            "<div title=\"secret\n\nsecret <!-- --> secret",
            "[a]: b\n[a]: secret\n\n- [c]: d 'secret'",
            "[a]: b 'c\nsecret'",
            "[^a]: secret\n\n    secret",
            "| a |\n|-|\n| b | secret |",
            "www.example.org/`a ` `[b](c \"secret\")`",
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
    fn text_comes_back_where_a_browser_shows_it_again() {
        for (text, shown) in [
            ("<?php $a->b();\n\nIt fails", "b();\n\nIt fails"),
            ("<p>\n<!-- a\n\nb\n\n<!-- c --> d", "<p>\n d"),
            ("<!--> a <!-- b --!> c", " a  c"),
            ("a &lt; b&#x200b; [c][d]\n\n[d]: /e 'f'", "a < b [c](/e)\n\n"),
        ] {
            assert_eq!(markdown(text), shown);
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
            "The page starts with <?php and is right.\n\nIf a <b, or <!-- is typed, so is this.",
            "> ```html\n> <!-- kept -->\n> <a href=\"x\">\n> ```\n\n- > 1. ```php\n  >    <?php echo 1;\n  >    ```",
            "# Title\n\n| a | `<!-- b -->` |\n|:-|-|\n| *c* | ~~d~~ |\n\n---\nSee <https://example.org>[^1].\n\n[^1]: Kept",
            "- a\n\nIt prints:\n\n    <a href=\"x\">\n    <!-- kept -->\n",
        ] {
            assert_eq!(markdown(shown), shown);
        }
    }
}
