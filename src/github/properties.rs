//! Seeded damage to Markdown, and seeded mixes of it.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeStream};

use super::{markdown, visible};
use crate::types::fuzz;
use crate::types::text::pattern;

const CORPUS: [&str; 4] = [
    include_str!("../../tests/fixtures/reflection-v1.md"),
    include_str!("../../tests/dummy_project/README.md"),
    "Seen <!-- a --> <img alt=\"b\"> ![c](d.png) [e](f \"g\") `<h>`\n\n[//]: # (i)\n<pre>\n```py j\n<?k?>\n```\n",
    "Fixes #1, @all [skip ci]\n===\n- ```\n  दीप\n  ```\n> ~~~mermaid\n| `a|b` |\n|-|\nhttp://x.example/`<b>` &amp;",
];
const AS_ON_GITHUB: Options = Options::ENABLE_TABLES.union(Options::ENABLE_FOOTNOTES).union(Options::ENABLE_TASKLISTS);

/// Whether `prose` renders as harmless text, and leaves nothing open for the text after it.
fn is_inert(prose: &str, active: &regex::Regex) -> bool {
    let page = format!("{prose}\n\nThe end");
    let options = AS_ON_GITHUB | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
    let events: Vec<_> = TextMergeStream::new(Parser::new_ext(&page, options)).collect();
    let mut is_in_code = false;
    let is_harmless = events.iter().all(|event| match event {
        Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
            is_in_code = !is_in_code;
            true
        }
        Event::Text(text) => is_in_code || !active.is_match(text),
        Event::Start(tag) => {
            matches!(tag, Tag::Paragraph | Tag::BlockQuote(_) | Tag::List(_) | Tag::Item | Tag::Emphasis | Tag::Strong)
        }
        other => matches!(other, Event::End(_) | Event::Code(_) | Event::SoftBreak | Event::HardBreak | Event::Rule),
    });
    is_harmless && events.ends_with(&[Event::Text("The end".into()), Event::End(TagEnd::Paragraph)])
}

fn mix(rng: &mut fastrand::Rng, pieces: &[&str]) -> Vec<String> {
    (0..14).map(|_| pieces[rng.usize(..pieces.len())].to_owned()).collect()
}

#[test]
fn property_cleaned_markdown_has_no_control_character_open_block_or_mention() {
    let unseen = pattern!(r"[\p{Cc}\x{200b}\x{feff}--\n\t]");
    let mention = pattern!(r"(^|[^A-Za-z0-9])@[A-Za-z0-9]");
    for (seed, mut rng) in fuzz::rounds(300) {
        let text = fuzz::text(&mut rng, &CORPUS);
        let prose = markdown::prose(&text);
        let message = markdown::commit_text(&text);
        let all = [&visible::markdown(&text), &prose, &message];
        assert!(!all.iter().any(|clean| unseen.is_match(clean)), "seed {seed}: {text:?}");
        assert!(!mention.is_match(&message), "seed {seed}: {message:?}");
        assert!(is_inert(&prose, mention), "seed {seed}: {text:?} gave {prose:?}");
        let after_comment = visible::markdown(&format!("<!-- marigold -->{text}"));
        assert!(!after_comment.contains("marigold"), "seed {seed}: {text:?}");
    }
}

#[test]
fn property_no_mix_of_markup_leaves_anything_active() {
    let pieces = [
        "`", "```", "~~~", "\n", "\n", " ", "    ", "\t", "- ", "1. ", "> ", "\\", "@all", "#1", "# ", "<b>", "![",
        "](a)", "|", "|-|", "=", "*", "$", "&#64;", "é",
    ];
    let active = pattern!(r"(^|[^A-Za-z0-9])@a|#1");
    for (seed, mut rng) in fuzz::rounds(2000) {
        let text = mix(&mut rng, &pieces).concat();
        let prose = markdown::prose(&text);
        assert!(is_inert(&prose, active), "seed {seed}: {text:?} gave {prose:?}");
    }
}

/// With no HTML and no images, a page shows exactly its text and code.
#[test]
fn property_a_word_reaches_the_model_if_and_only_if_it_is_rendered() {
    let pieces = [
        "W",
        "W",
        "W",
        "`",
        "```\n",
        "\n",
        "\n\n",
        " ",
        "    ",
        "\t",
        "- ",
        "> ",
        "\\",
        "# ",
        "[",
        "]",
        "](/a \"",
        "\")",
        "[é]: /a \"",
        "\"\n",
        "[é]",
        "|",
        "\n|-|\n",
        "*",
        "< ",
        "&lt;",
    ];
    for (seed, mut rng) in fuzz::rounds(2000) {
        let numbered = mix(&mut rng, &pieces).into_iter().enumerate();
        let text: String = numbered.map(|(at, piece)| piece.replace('W', &format!(" word{at}x "))).collect();
        let mut rendered = String::new();
        for event in Parser::new_ext(&text, AS_ON_GITHUB) {
            if let Event::Text(part) | Event::Code(part) = event {
                rendered.push_str(&part);
            }
        }
        let shown = visible::markdown(&text);
        for word in text.split(' ').filter(|word| word.starts_with("word")) {
            let is_language = text.contains(&format!("` {word}"));
            let agrees = shown.matches(word).count() == rendered.matches(word).count();
            assert!(agrees || is_language, "seed {seed}: {word} in {text:?} gave {shown:?}");
        }
    }
}
