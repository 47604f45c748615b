//! Seeded damage to Markdown.

use super::code::Fence;
use super::{markdown, visible};
use crate::types::fuzz;
use crate::types::text::pattern;

const CORPUS: [&str; 4] = [
    include_str!("../../tests/fixtures/reflection-v1.md"),
    include_str!("../../tests/dummy_project/README.md"),
    "Seen <!-- a --> <img alt=\"b\"> ![c](d.png) [e](f \"g\") `<h>`\n\n[//]: # (i)\n<pre>\n```py j\n<?k?>\n```\n",
    "Fixes #1, @all [skip ci]\n===\n- ```\n  दीप\n  ```\n> ~~~mermaid\n| `a|b` |\n|-|\nhttp://x.example/`<b>` &amp;",
];

#[test]
fn property_cleaned_markdown_has_no_control_character_open_block_or_mention() {
    let (unseen, mention) = (pattern(r"[\p{Cc}\x{200b}\x{feff}--\n\t]"), pattern(r"(^|[^A-Za-z0-9])@[A-Za-z0-9]"));
    for (seed, mut rng) in fuzz::rounds(300) {
        let text = fuzz::text(&mut rng, &CORPUS);
        let (shown, prose, message) = (visible::markdown(&text), markdown::prose(&text), markdown::commit_text(&text));
        assert!(![&shown, &prose, &message].iter().any(|clean| unseen.is_match(clean)), "seed {seed}: {text:?}");
        assert!(!mention.is_match(&message), "seed {seed}: {message:?}");
        let mut lines = prose.lines();
        while let Some(fence) = lines.find_map(Fence::opened_by) {
            assert!(lines.any(|line| fence.is_closed_by(line)), "seed {seed}: {text:?} gave {prose:?}");
        }
        let after_comment = visible::markdown(&format!("<!-- marigold -->{text}"));
        assert!(!after_comment.contains("marigold"), "seed {seed}: {text:?}");
    }
}
