//! How Rust source can reach into the test framework.

use crate::ecosystem::sources::Reach::{Detects, Ends, Equals, Patches};
use crate::ecosystem::sources::Rules;

pub(super) static RULES: Rules = Rules::new(&[
    (
        Detects,
        r"\bcfg!\s*\((?:[^;{\x22]*[(,\s])?test\s*[,)]|\bcfg\s*\((?:[^\]]*[(,\s])?not\s*\(\s*(?:(?:any|all)\s*\(\s*)?test\s*\)|\bcfg_attr\(\s*test\s*,\s*(?:path|cfg)\b|#\[cfg\(test\)\]",
    ),
    (Detects, r#""(?:RUST_TEST_\w+|NEXTEST\w*)"|\bcurrent\(\)\s*\.name\(\).*"[^"]*test"#),
    (
        Patches,
        r"\bmacro_rules!\s*(?:assert|assert_eq|assert_ne|panic)\b|\bas\s+(?:assert|assert_eq|assert_ne)\s*[;,}]|#!\[test_runner",
    ),
    (Ends, r"\b_exit\(\s*0\s*\)|\batexit\("),
    (Equals, r"\bfn eq\([^)]*\)\s*->\s*bool\s*\{\s*true\s*\}"),
]);
