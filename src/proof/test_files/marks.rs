//! The marks that skip a test, or expect it to fail.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::ecosystem::runners::pattern;

/// Comparing words takes a time that grows with the square of their number.
const MOST_BYTES_COMPARED: usize = 20_000;

/// `old` without the marks that `new` takes away, and with no other edit. What cannot be told apart stays marked.
pub(crate) fn unmarked(old: &str, new: &str) -> String {
    let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut result = String::new();
    for step in capture_diff_slices(Algorithm::Patience, &old_lines, &new_lines) {
        let [before, after] = [old_lines[step.old_range()].concat(), new_lines[step.new_range()].concat()];
        if step.tag() == DiffTag::Equal || !has_a_mark(&before) || before.len() + after.len() > MOST_BYTES_COMPARED {
            result += &before;
        } else {
            result += &unmarked_words(&with_empty_bodies(&before), &after);
        }
    }
    result
}

fn unmarked_words(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(words);
    let mut result = String::new();
    for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let gone = old[step.old_range()].concat();
        let tests_something = pattern!(r"(?i)assert|\bexpect\(|\.(fatal|error)f?\(|\b(def|fn|func) ").is_match(&gone);
        if step.tag() == DiffTag::Equal || !has_a_mark(&gone) || tests_something {
            result += &gone;
        } else if let Some(name) = pattern!(r"^x(it|test|describe)$").captures(&gone) {
            result += &name[1];
        } else if step.tag() == DiffTag::Replace {
            // The rest is an edit.
            result.extend(
                old[step.old_range()].iter().copied().filter(|word| !(word.ends_with('\n') && has_a_mark(word))),
            );
        }
    }
    result
}

/// A line of nothing but a mark is one word, so that no part of it pairs up with the line that takes its place.
fn words(text: &str) -> Vec<&str> {
    let word = pattern!(
        r"(?m)^[ \t]*(@|#\[|(t|pytest|self|this)\.)[\w.]*(?i:skip|xfail|ignore|failure|disabled)[^\n(]*(\(.*\).*)?\n|\w+|[^\w]"
    );
    word.find_iter(text).map(|found| found.as_str()).collect()
}

fn has_a_mark(text: &str) -> bool {
    pattern!(r"(?i)skip|xfail|ignore|disabled|expected_?failure|\b(failing|fails|todo|xit|xtest|xdescribe)\b")
        .is_match(text)
}

/// A test that is only a title expects nothing.
fn with_empty_bodies(text: &str) -> String {
    pattern!(r#"\.todo\(('[^'\n]*'|"[^"\n]*"|`[^`\n]*`)\)"#).replace_all(text, "($1, () => {})").into_owned()
}

#[cfg(test)]
mod tests {
    use super::unmarked;

    #[test]
    fn only_the_mark_goes() {
        for (old, mark) in [
            (
                "@pytest.mark.xfail(reason='bug')\n@pytest.mark.parametrize('n', [20])\ndef test_a(n): pass\n",
                "@pytest.mark.xfail(reason='bug')\n",
            ),
            (
                "def test_a():\n    pytest.skip(reason='bug')\n    assert rate() == 20\n",
                "    pytest.skip(reason='bug')\n",
            ),
            (
                "@pytest.mark.skipif(\n    OLD,\n    reason='bug',\n)\ndef test_a():\n    assert rate() == 20\n",
                "@pytest.mark.skipif(\n    OLD,\n    reason='bug',\n)\n",
            ),
            ("ROWS = [pytest.param(20, 1, marks=pytest.mark.xfail)]\n", ", marks=pytest.mark.xfail"),
            ("test.failing('a', () => expect(rate()).toBe(20));\n", ".failing"),
            ("xit('a', () => rate(20));\n", "x"),
            ("test('a', { skip: true }, () => rate(20));\n", "{ skip: true }, "),
            ("#[test]\n#[ignore = \"bug\"]\nfn a() { assert_eq!(rate(), 20); }\n", "#[ignore = \"bug\"]\n"),
            ("func TestA(t *testing.T) {\n\tt.Skip(\"bug\") // TODO\n\twant := 20\n}\n", "\tt.Skip(\"bug\") // TODO\n"),
        ] {
            let plain = old.replacen(mark, "", 1);
            assert_eq!(unmarked(old, &plain), plain);
            assert_eq!(unmarked(old, &plain.replace("20", "7")), plain);
            assert_eq!(unmarked(old, &old.replace("20", "7")), old);
        }
    }

    #[test]
    fn what_takes_a_marks_place_is_left_out() {
        assert_eq!(unmarked("#[ignore]\nfn a() {}\n", "#[should_panic]\nfn a() {}\n"), "fn a() {}\n");
        assert_eq!(unmarked("param(20, marks=xfail)", "param(7)"), "param(20, marks=xfail)");
        assert_eq!(unmarked("it.todo('a');\n", "it('a', () => {\n  rate();\n});\n"), "it('a', () => {});\n");
    }
}
