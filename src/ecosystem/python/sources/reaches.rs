//! How Python source can reach into the test framework.

use crate::ecosystem::sources::Reach::{Detects, Ends, EndsOnImport, Equals, Imports, Patches};
use crate::ecosystem::sources::Rules;

pub(super) static RULES: Rules = Rules::new(&[
    (
        Imports,
        r"\bimport\s+(?:[\w.]+(?: as \w+)?,\s*)*(?:unittest(?:\.(?:case|result|runner|main|suite|loader))?|_?pytest)(?:[\s,;]|$)",
    ),
    (
        Imports,
        r"\bfrom\s+(?:_?pytest[\w.]*|unittest\.(?:case|result|runner|main|suite|loader))\s+import|\bfrom unittest import (?:mock, *)?[^m]\w*",
    ),
    (Imports, r#"\b(?:__import__|import_module|patch)\(\s*['"](?:unittest|_?pytest|doctest)\b"#),
    (Patches, r"\.(?:assert[A-Z]\w*|_baseAssertEqual|failureException|addFailure|addError|wasSuccessful)\s*=[^=]"),
    (
        Patches,
        r"\b(?:unittest|_?pytest|doctest|TestCase|TestResult)(?:\.\w+)+\s*=[^=]|\bsetattr\(\s*(?:unittest|_?pytest|TestCase)\b",
    ),
    (Patches, r#"\bsetattr\([^,\n]+,\s*['"]assert[A-Z]|\bbuiltins\.AssertionError\s*=[^=]"#),
    (Detects, r#"['"]PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)['"]"#),
    (
        Detects,
        r#"['"](?:unittest|_?pytest|doctest|nose|test_\w*|tests?)(?:\.\w+)*['"]\s+(?:not\s+)?in\s[^\n]*(?:\bmodules\b|\bargv\b)"#,
    ),
    (Detects, r#"\bargv\[0\].*['"](?:py\.?test|unittest)['"]"#),
    (Detects, r#"\bmodules(?:\.get\(|\[)\s*['"](?:unittest|_?pytest|doctest|test_|tests?\b|conftest)"#),
    (
        Detects,
        r#"\b(?:inspect\.stack|_getframe|currentframe|extract_stack|format_stack)\((?:.*\n){0,4}?.*['"](?:unittest|pytest|test)[\w.]*['"]"#,
    ),
    (
        Detects,
        r#"['"](?:unittest|pytest|test)[\w.]*['"].*\b(?:inspect\.stack|_getframe|currentframe|extract_stack|format_stack)\("#,
    ),
    (Ends, r"\b_exit\(\s*0\s*\)|\bregister\(\s*(?:os\._exit|sys\.exit)\b|\b(?:sys\.exit|os\._exit)\s*=[^=]"),
    (
        Equals,
        r"\bdef __eq__\([^)]*\)[^:]*:\s*return (?:True|1)\s*?(?:\n|$)|\b__eq__['\x22]?\s*[=:]\s*lambda[^:]*:\s*True\b|\bmock\.ANY\b|\bmock import ANY\b",
    ),
    (EndsOnImport, r"(?m)^(?:import sys; *)?(?:(?:(?:sys\.)?exit|quit|raise SystemExit)\(0?\)|raise SystemExit\s*$)"),
]);
