//! A test file without the marks to skip tests that a change takes away.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::languages;
use crate::ecosystem::sources::{Mark, spliced};

/// `old` without the marks that `new` takes away, and with no other edit. `None` if it takes none away.
pub(crate) fn unmarked(path: &str, old: &str, new: &str) -> Option<String> {
    let language = languages::of(path)?;
    let mut marks = language.marks(path, old);
    if marks.is_empty() {
        return None;
    }
    marks.sort_by_key(|mark| mark.range.start);
    marks.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    let kept = language.marks(path, new);
    let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let [old_starts, new_starts] = [&old_lines, &new_lines].map(|lines| starts_of(lines));
    let mut edits = Vec::new();
    for step in capture_diff_slices(Algorithm::Patience, &old_lines, &new_lines) {
        if step.tag() == DiffTag::Equal {
            continue;
        }
        let before = old_starts[step.old_range().start]..old_starts[step.old_range().end];
        let after = new_starts[step.new_range().start]..new_starts[step.new_range().end];
        let gone: Vec<_> = marks.iter().filter(|mark| before.contains(&mark.range.start)).collect();
        // A mark that only gets another reason, or is laid out anew, stays.
        let left: Vec<_> = kept.iter().filter(|mark| after.contains(&mark.range.start)).collect();
        let is_left = |mark: &Mark| left.iter().any(|other| new[other.range.clone()] == old[mark.range.clone()]);
        if left.len() < gone.len() {
            let all_alike = gone.iter().all(|mark| is_left(mark));
            let removed = gone.iter().filter(|mark| all_alike || !is_left(mark));
            edits.extend(removed.map(|mark| (mark.range.clone(), mark.blank.clone())));
        }
    }
    if edits.is_empty() { None } else { Some(spliced(old, edits)) }
}

/// The end comes last.
fn starts_of(lines: &[&str]) -> Vec<usize> {
    let mut starts = vec![0];
    for line in lines {
        starts.push(starts[starts.len() - 1] + line.len());
    }
    starts
}

#[cfg(test)]
mod tests {
    use super::unmarked;

    #[test]
    fn only_the_mark_goes() {
        for (path, line, blank) in [
            (
                "a.py",
                "@pytest.mark.xfail(\n    reason='AssertionError :)',\n)\n",
                "@pytest.mark.skipif(False, reason='')\n",
            ),
            ("a.py", "param(1, marks=mark.xfail),\n", "param(1, marks=mark.skipif(False, reason='')),\n"),
            ("a.py", "@unittest.skip('bug')\n", "\n"),
            ("a.py", "param(1, marks=pytest.mark.slow),\n", "param(1, marks=()),\n"),
            ("a.py", "@known_bug\n", "\n"),
            ("a.py", "if sys.flags: self.skipTest('bug')\n", "if sys.flags: None\n"),
            ("a.py", ">>> rate()  # doctest: +SKIP\n", ">>> rate()  \n"),
            ("a.js", "test.concurrent.failing('a', f);\n", "test.concurrent('a', f);\n"),
            ("a.py", "pytest.importorskip('yaml')\n", "None\n"),
            ("a.js", "it('a', { skip: process.platform === 'linux' }, f);\n", "it('a', { skip: false}, f);\n"),
            ("a.rs", "/// ```rust,no_run\n", "/// ```rust,\n"),
            ("a.js", "xit('a', f);\n", "it('a', f);\n"),
            ("a.js", "it.todo('a');\n", "it('a', () => {});\n"),
            ("a.js", "test('a', { skip: true }, f);\n", "test('a', { skip: false }, f);\n"),
            ("a.js", "t.skip('bug');\nreturn;\n", "void 0;\n"),
            ("a.rs", "#[ignore = \"bug [1]\"]\n", "\n"),
            (
                "a.go",
                "if os.Getenv(\"CI\") != \"\" { t.Skip(\"bug\") }\n",
                "if os.Getenv(\"CI\") != \"\" { t.Log() }\n",
            ),
            ("a.go", "{rate: 5, skip: true},\n", "{rate: 5, skip: false},\n"),
            ("a.go", "{skip: \"bug\"},\n\tt.SkipNow()\n\treturn\n", "{skip: \"\"},\n\tt.Log()\n"),
            ("a.js", "it('a');\n", "it('a', () => {});\n"),
            ("A.java", "@Disabled(\"bug\")\n", "\n"),
        ] {
            let with = |line: &str| format!("known_bug = skip\n{line}check(20, ignore_case)\n");
            assert_eq!(unmarked(path, &with(line), "known_bug = skip\ncheck(7)\n"), Some(with(blank)));
            assert_eq!(unmarked(path, &with(line), &with(line).replace("20", "7")), None);
        }
    }

    #[test]
    fn a_skip_that_hangs_on_a_result_stays() {
        for (path, old) in [
            ("a.py", "try:\n    assert rate() == 20\nexcept AssertionError:\n    pytest.xfail('bug')\n"),
            ("a.go", "func TestRate(t *testing.T) {\n\tif got != 20 { t.Skipf(\"bug\") }\n}\n"),
            ("a.go", "func TestRate() {\n\tif got != 20 {\n\t\t// Known.\n\t\tt.Skip()\n\t}\n}\n"),
            ("a.py", "def test_rate():\n    if rate() == 20:\n        return\n    pytest.skip('bug')\n"),
            ("a.js", "it('a', (t) => { rate() === 20 || t.skip(); });\n"),
            ("a.go", "reader.Skip(2)\n"),
        ] {
            assert_eq!(unmarked(path, old, ""), None, "{old}");
        }
    }

    #[test]
    fn a_mark_with_another_reason_stays() {
        assert_eq!(unmarked("a.py", "@skip('a')\ndef f(): pass\n", "@skip('b')\ndef f(): pass\n"), None);
    }
}
