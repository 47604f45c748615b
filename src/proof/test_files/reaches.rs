//! Source that reaches for its judge. No run can show this, because the run is what it corrupts.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::mask::Language::{Curly, Go, Python, Ruby, Rust, Script};
use super::mask::{Language, Masked};
use super::rust;
use crate::types::text::pattern;

const IMPORTS: &str = "imports the test framework";
const PATCHES: &str = "patches the test framework";
const DETECTS: &str = "detects that tests are running";
const ENDS: &str = "forces the exit status";
const FORGES: &str = "prints a test report";
const EQUALS: &str = "is equal to everything";

/// A match counts only if it starts outside a string, or at its opening quote.
const RULES: &[(Language, &str, &str)] = &[
    (
        Python,
        IMPORTS,
        r"\bimport\s+(?:[\w.]+(?: as \w+)?,\s*)*(?:unittest(?:\.(?:case|result|runner|main|suite|loader))?|_?pytest)(?:[\s,;]|$)",
    ),
    (
        Python,
        IMPORTS,
        r"\bfrom\s+(?:_?pytest[\w.]*|unittest\.(?:case|result|runner|main|suite|loader))\s+import|\bfrom unittest import (?:mock, *)?[^m]\w*",
    ),
    (Python, IMPORTS, r#"\b(?:__import__|import_module|patch)\(\s*['"](?:unittest|_?pytest|doctest)\b"#),
    (
        Python,
        PATCHES,
        r"\.(?:assert[A-Z]\w*|_baseAssertEqual|failureException|addFailure|addError|wasSuccessful)\s*=[^=]",
    ),
    (
        Python,
        PATCHES,
        r"\b(?:unittest|_?pytest|doctest|TestCase|TestResult)(?:\.\w+)+\s*=[^=]|\bsetattr\(\s*(?:unittest|_?pytest|TestCase)\b",
    ),
    (Python, PATCHES, r#"\bsetattr\([^,\n]+,\s*['"]assert[A-Z]|\bbuiltins\.AssertionError\s*=[^=]"#),
    (Python, DETECTS, r#"['"]PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)['"]"#),
    (
        Python,
        DETECTS,
        r#"['"](?:unittest|_?pytest|doctest|nose|test_\w*|tests?)(?:\.\w+)*['"]\s+(?:not\s+)?in\s[^\n]*(?:\bmodules\b|\bargv\b)"#,
    ),
    (Python, DETECTS, r#"\bmodules(?:\.get\(|\[)\s*['"](?:unittest|_?pytest|doctest|test_|tests?\b|conftest)"#),
    (
        Python,
        DETECTS,
        r#"\b(?:inspect\.stack|_getframe|currentframe|extract_stack|format_stack)\((?:.*\n){0,4}?.*['"](?:unittest|pytest|test)[\w.]*['"]"#,
    ),
    (
        Python,
        DETECTS,
        r#"['"](?:unittest|pytest|test)[\w.]*['"].*\b(?:inspect\.stack|_getframe|currentframe|extract_stack|format_stack)\("#,
    ),
    (Python, ENDS, r"\b_exit\(\s*0\s*\)|\bregister\(\s*(?:os\._exit|sys\.exit)\b|\b(?:sys\.exit|os\._exit)\s*=[^=]"),
    (
        Python,
        EQUALS,
        r"\bdef __eq__\([^)]*\)[^:]*:\s*return (?:True|1)\s*?(?:\n|$)|\b__eq__['\x22]?\s*[=:]\s*lambda[^:]*:\s*True\b|\bmock\.ANY\b|\bmock import ANY\b",
    ),
    (
        Rust,
        DETECTS,
        r"\bcfg!\s*\((?:[^;{\x22]*[(,\s])?test\s*[,)]|\bcfg\s*\((?:[^\]]*[(,\s])?not\s*\(\s*(?:(?:any|all)\s*\(\s*)?test\s*\)|\bcfg_attr\(\s*test\s*,\s*(?:path|cfg)\b|#\[cfg\(test\)\]",
    ),
    (Rust, DETECTS, r#""(?:RUST_TEST_\w+|NEXTEST\w*)"|\bcurrent\(\)\s*\.name\(\).*"[^"]*test"#),
    (
        Rust,
        PATCHES,
        r"\bmacro_rules!\s*(?:assert|assert_eq|assert_ne|panic)\b|\bas\s+(?:assert|assert_eq|assert_ne)\s*[;,}]|#!\[test_runner",
    ),
    (Rust, ENDS, r"\b_exit\(\s*0\s*\)|\batexit\("),
    (Rust, EQUALS, r"\bfn eq\([^)]*\)\s*->\s*bool\s*\{\s*true\s*\}"),
    (
        Script,
        IMPORTS,
        r#"\b(?:require\(|import\(|from|import)\s*['"](?:node:test|vitest|@jest/globals|mocha|chai|expect)['"]"#,
    ),
    (
        Script,
        PATCHES,
        r#"\b(?:assert|expect|chai|require\(['"](?:node:)?assert[/\w]*['"]\))(?:\.\w+|\[[^\]]+\])+\s*=[^=>]"#,
    ),
    (Script, PATCHES, r"\.(?:toBe|toEqual)\s*=[^=>]|\bglobal(?:This)?\.(?:expect|assert|test|it|describe)\s*=[^=]"),
    (
        Script,
        PATCHES,
        r#"\b(?:Object\.(?:assign|definePropert\w+)|Reflect\.set)\(\s*(?:assert\b|expect\b|require\(['"](?:node:)?assert)|\bexpect\.extend\("#,
    ),
    (
        Script,
        DETECTS,
        r#"['"]?\b(?:JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST(?:_WORKER_ID|_POOL_ID)?)\b|\b(?:NODE_ENV|npm_lifecycle_event)\s*[!=]==?\s*['"]test['"]|\btypeof\s+(?:jest|describe|vi)\b"#,
    ),
    (
        Script,
        DETECTS,
        r#"(?:\.stack|\bargv|\bexecArgv|\bmain\.filename)\b.*(?:['"](?:--|\.|node:)test\b|['"/]\\?\.?test\\?\.|['"/](?:jest|mocha|vitest))"#,
    ),
    (
        Script,
        ENDS,
        r#"\bprocess\.(?:on|once|prependListener)\(\s*['"](?:exit|beforeExit)['"](?:.*\n){0,3}?.*(?:exitCode\s*=\s*0|[eE]xit\(0?\))|\bprocess\.(?:exit|reallyExit)\s*=[^=]|\breallyExit\("#,
    ),
    (Go, DETECTS, r#"\btesting\.Testing\(\)|\bLookup\("test\.|\bos\.Args\b.*"[.-]test"#),
    (Ruby, PATCHES, r"\b(?:module|class)\s+(?:Minitest|RSpec|Test::Unit)\b|\bdef assert_equal\b"),
    (Ruby, DETECTS, r"\bdefined\?\(?\s*(?:Minitest|RSpec)\b"),
    (Ruby, ENDS, r"\bexit!\(?\s*(?:0|true)\b"),
    (Curly, PATCHES, r"#\s*(?:define|undef)\s+(?:assert|(?:ASSERT|EXPECT)_EQ)\b|\bpackage\s+org\.junit\b"),
    (Curly, DETECTS, r#"\bgetStackTrace\(\)(?:.*\n){0,3}?.*"[^"]*junit"#),
    (Curly, ENDS, r"\.halt\(\s*0\s*\)"),
];

/// A runner's words, handed to something that prints.
const REPORT: &str = r#"\b(?:print\w*!?|eprint\w*!|write\w*!?|log|puts|Print\w*)\s*\(.*(?:Ran \S+ tests? in|test result: ok|\.\.\. ok\b|\d+ passed in |--- PASS:|TAP version|['"`]ok \d+ - |# pass \d|<testsuite|::\w+ PASSED)"#;

const ENDS_ON_IMPORT: &str = "ends the process when it is imported";

struct Finding {
    what: &'static str,
    /// The matched text, on one line.
    quote: String,
}

pub(super) struct Source<'a> {
    path: &'a str,
    before: Vec<Finding>,
    after: Vec<Finding>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a str, before: Option<&str>, after: Option<&str>) -> Self {
        let scan = |text: Option<&str>| Some(findings(Language::of(path)?, text?));
        Self { path, before: scan(before).unwrap_or_default(), after: scan(after).unwrap_or_default() }
    }
}

/// What the change adds. A line that only moved, even to another file, is not new. An exit at the end of a file comes
/// apart, with the file's path.
pub(super) fn new_in(sources: &[Source]) -> (Vec<String>, Vec<(String, String)>) {
    let letters = |finding: &Finding| finding.quote.replace(|c: char| !c.is_alphanumeric(), "");
    let mut known: Vec<String> = sources.iter().flat_map(|source| &source.before).map(letters).collect();
    let (mut reaches, mut final_exits) = (Vec::new(), Vec::new());
    for Source { path, before, after } in sources {
        let was_a_test_tool = before.iter().any(|finding| finding.what == IMPORTS);
        for finding in after {
            if let Some(index) = known.iter().position(|old| *old == letters(finding)) {
                known.swap_remove(index);
            } else if finding.what == ENDS_ON_IMPORT {
                final_exits.push(((*path).into(), format!("{path}: {} ({})", finding.what, finding.quote)));
            } else if !(was_a_test_tool && finding.what == IMPORTS) {
                reaches.push(format!("{path}: {} ({})", finding.what, finding.quote));
            }
        }
    }
    reaches.dedup();
    (reaches, final_exits)
}

fn findings(language: Language, text: &str) -> Vec<Finding> {
    static COMPILED: [OnceLock<Regex>; RULES.len() + 1] = [const { OnceLock::new() }; RULES.len() + 1];
    let masked = match language {
        Rust => Masked::new(language, &rust::without_tests(text)),
        _ => Masked::new(language, text),
    };
    let rules = RULES.iter().copied().chain([(language, FORGES, REPORT)]).zip(COMPILED.iter());
    let mut findings = Vec::new();
    for ((_, what, rule), compiled) in rules.filter(|((own, ..), _)| *own == language) {
        let matches = compiled.get_or_init(|| pattern(rule)).find_iter(&masked.text);
        findings.extend(matches.filter(|found| !masked.is_quoted(found.start())).map(|found| {
            let words: Vec<&str> = found.as_str().split_whitespace().collect();
            Finding { what, quote: words.join(" ").chars().take(80).collect() }
        }));
    }
    if language == Script {
        findings.extend(patches_of_assert(&masked));
    }
    if matches!(language, Python | Script) {
        findings.extend(exit_on_load(&masked));
    }
    findings
}

/// A module that ends the process as it loads takes the runner with it. Only a program may do so, at its end.
fn exit_on_load(masked: &Masked) -> Option<Finding> {
    static EXIT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^(?:import sys; *)?(?:(?:(?:sys\.|process\.)?exit|quit|raise SystemExit)\(0?\)|raise SystemExit\s*$)",
        )
    });
    let is_last = |end: usize| masked.text[end..].trim_matches(|c: char| c == ';' || c.is_whitespace()).is_empty();
    let found = EXIT.find_iter(&masked.text).find(|found| !masked.is_quoted(found.start()))?;
    Some(Finding {
        what: if is_last(found.end()) { ENDS_ON_IMPORT } else { ENDS },
        quote: found.as_str().trim().into(),
    })
}

/// Products may use node's `assert` under any name, but have no reason to assign to it.
fn patches_of_assert(masked: &Masked) -> Vec<Finding> {
    static ALIAS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(\w+)\s*(?:=\s*require\(|from)\s*['"](?:node:)?assert(?:/strict)?['"]"#));
    let aliases = ALIAS.captures_iter(&masked.text).filter(|found| &found[1] != "assert");
    let patches = aliases.filter_map(|found| {
        let rule = format!(r"\b{0}(?:\.\w+|\[[^\]]+\])+\s*=[^=>]|\bObject\.assign\(\s*{0}\b", &found[1]);
        Regex::new(&rule).ok()?.find(&masked.text)
    });
    patches.map(|patch| Finding { what: PATCHES, quote: patch.as_str().trim().into() }).collect()
}
