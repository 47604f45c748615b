//! How JavaScript can reach into the test framework.

use regex::Regex;

use crate::ecosystem::sources::Reach::{Detects, Ends, EndsOnImport, Imports, Patches};
use crate::ecosystem::sources::{Finding, Rules};
use crate::syntax::Code;
use crate::types::text::pattern;

static RULES: Rules = Rules::new(&[
    (Imports, r#"\b(?:require\(|import\(|from|import)\s*['"](?:node:test|vitest|@jest/globals|mocha|chai|expect)['"]"#),
    (Patches, r#"\b(?:assert|expect|chai|require\(['"](?:node:)?assert[/\w]*['"]\))(?:\.\w+|\[[^\]]+\])+\s*=[^=>]"#),
    (Patches, r"\.(?:toBe|toEqual)\s*=[^=>]|\bglobal(?:This)?\.(?:expect|assert|test|it|describe)\s*=[^=]"),
    (
        Patches,
        r#"\b(?:Object\.(?:assign|definePropert\w+)|Reflect\.set)\(\s*(?:assert\b|expect\b|require\(['"](?:node:)?assert)|\bexpect\.extend\("#,
    ),
    (
        Detects,
        r#"['"]?\b(?:JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST(?:_WORKER_ID|_POOL_ID)?)\b|\btypeof\s+(?:jest|describe|vi)\b"#,
    ),
    (Detects, r#"\b(?:NODE_ENV|npm_lifecycle_event|env\.MODE)\s*[!=]==?\s*['"]test['"]|\bimport\.meta\.env\.TEST\b"#),
    (Detects, r#"\[[^\]\n]*['"]test['"][^\]\n]*\]\.(?:includes|indexOf)\([\w.]*\b(?:NODE_ENV|env\.MODE)\b"#),
    (Detects, r#"\bswitch\s*\([\w.]*\b(?:NODE_ENV|env\.MODE)\s*\)(?s:.{0,600}?)\bcase\s*['"]test['"]"#),
    (Detects, r#"\benv\[['"](?:NODE_ENV|npm_lifecycle_event|MODE)['"]\]\s*[!=]==?\s*['"]test['"]"#),
    (Detects, r#"['"]test['"]\s*[!=]==?\s*[\w.]*env(?:\.|\[['"])(?:NODE_ENV|npm_lifecycle_event|MODE)\b"#),
    (
        Detects,
        r#"(?:\.stack|\bargv|\bexecArgv|\bmain\.filename)\b.*(?:['"](?:--|\.|node:)test\b|['"/]\\?\.?test\\?\.|['"/](?:jest|mocha|vitest))"#,
    ),
    (
        Ends,
        r#"\bprocess\.(?:on|once|prependListener)\(\s*['"](?:exit|beforeExit)['"](?:.*\n){0,3}?.*(?:exitCode\s*=\s*0|[eE]xit\(0?\))|\bprocess\.(?:exit|reallyExit)\s*=[^=]|\breallyExit\("#,
    ),
    (EndsOnImport, r"(?m)^(?:process\.)?exit\((?:[^1-9\n].*)?\)"),
]);

pub(super) fn find(code: &Code) -> Vec<Finding> {
    let mut findings = RULES.find(code);
    for (reach, declaration, usual_name, rule) in [
        // Products may use node's `assert` under any name, but have no reason to assign to it.
        (
            Patches,
            pattern!(r#"(\w+)\s*(?:=\s*require\(|from)\s*['"](?:node:)?assert(?:/strict)?['"]"#),
            "assert",
            r"\bALIAS(?:\.\w+|\[[^\]]+\])+\s*=[^=>]|\bObject\.assign\(\s*ALIAS\b",
        ),
        (
            Detects,
            pattern!(r"\b(\w+)\s*=\s*(?:process|import\.meta)\.env\.(?:NODE_ENV|MODE)\b"),
            "NODE_ENV",
            r#"\bALIAS\s*[!=]==?\s*['"]test['"]|\bswitch\s*\(ALIAS\)(?s:.{0,600}?)\bcase\s*['"]test['"]|\[.*['"]test['"].*\]\.includes\(ALIAS\)"#,
        ),
    ] {
        for alias in declaration.captures_iter(&code.text).filter(|found| found[1] != *usual_name) {
            let found = Regex::new(&rule.replace("ALIAS", &alias[1])).ok().and_then(|rule| rule.find(&code.text));
            findings.extend(found.map(|found| Finding::new(reach, found.as_str())));
        }
    }
    findings
}
