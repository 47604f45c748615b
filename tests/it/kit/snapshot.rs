//! Whole outputs, compared with the files in `tests/it/snapshots`.

use super::world::World;

/// What differs from one run to the next, and what stands for it.
const FILTERS: [(&str, &str); 9] = [
    (r"(agent:carryover \d+) \S+", "$1 [PACKED]"),
    (r"127\.0\.0\.1:\d+", "[HOST]"),
    (r"\b\d{8}-\d{4}-[a-z0-9]{4}\b", "[RUN]"),
    (r"\b[0-9a-f]{40}\b|\b[0-9a-f]{7,12}\b", "[ID]"),
    (r"\b(\d+ ?m(in)? ?)?\d+(\.\d+)? ?(ms|s|seconds?)\b", "[TIME]"),
    (r"agent-demo-\w+", "agent-demo-[NAME]"),
    (r"(?m) +$", ""),
    // Comments are aligned with paths of any length.
    (r" {2,}# ", "  # "),
    // Only some versions of Python underline the code in a traceback.
    (r"(?m)^ +[~^]+\n", ""),
];

impl World {
    #[track_caller]
    pub(crate) fn assert_snapshot(&self, name: &str, text: &str) {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("../snapshots");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.add_filter(&regex::escape(self.path("").to_str().unwrap()), "[WORLD]/");
        for (pattern, replacement) in FILTERS {
            settings.add_filter(pattern, replacement);
        }
        settings.bind(|| insta::assert_snapshot!(name, text));
    }
}
