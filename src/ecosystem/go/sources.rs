//! Go's tests.

use crate::ecosystem::sources::Reach::Detects;
use crate::ecosystem::sources::{
    Conventions, Finding, Mark, Naming, Reading, Role, Rules, Sources, arguments, marks, may_be_a_helper,
};
use crate::ecosystem::tree::{file_name, folder_of, folders};
use crate::syntax::{Code, Node};
use crate::types::text::pattern;

const CONVENTIONS: Conventions = Conventions {
    tests: r"[^/]*[_-](?:tests?|unittest)\.go",
    check_settings: r"\.golangci\.\w+ | staticcheck\.conf",
    project_files: "go.mod",
    tags: r"// ?(?:go:|\+)build .*",
    ..Conventions::NONE
};

static REACHES: Rules = Rules::new(&[(Detects, r#"\btesting\.Testing\(\)|\bLookup\("test\.|\bos\.Args\b.*"[.-]test"#)]);

pub(super) struct GoSources;

impl Sources for GoSources {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn reaches(&self, code: &Code) -> Vec<Finding> {
        REACHES.find(code)
    }

    fn reading(&self, path: &str, text: &str) -> Reading {
        let takes_a_test = pattern!(r"(?m)^(?:func|type|\t)[^/\n]*\btesting\.(?:TB?|B|F)\b").is_match(text);
        let uses_a_framework =
            pattern!(r#"(?m)^(?:import)?[\s\w.]*"github\.com/(?:stretchr/testify|onsi/g(?:inkgo|omega))"#);
        let is_for_tests =
            may_be_a_helper(path) || pattern!("conformance|compliance|contract|suite|assert").is_match(path);
        let lies_in = |name: &str| folders(path).any(|folder| file_name(folder) == name);
        // A mock that is generated follows its interface, and expects nothing.
        let may_be_a_mock = file_name(folder_of(path)) == "mocks" || (is_for_tests && uses_a_framework.is_match(text));
        let is_a_helper = (takes_a_test && is_for_tests) || (may_be_a_mock && !text.contains("Code generated"));
        let functions = pattern!(r"(?m)^func .*").find_iter(text).map(|found| found.as_str());
        let (helpers, others): (Vec<_>, Vec<_>) = functions.partition(|line| line.contains("testing."));
        if is_a_helper {
            Reading::Test
        } else if (takes_a_test && helpers.len() > others.len())
            || lies_in("fixtures")
            || (lies_in("mocks") && !text.contains("Code generated"))
        {
            Reading::Helper
        } else {
            Reading::Unclear
        }
    }

    fn marks(&self, path: &str, text: &str) -> Vec<Mark> {
        let mut found = marks::skips(path, text, pattern!(r"\b(t|tb|tt|T\(\))\.Skip(?:f|Now)?\b"), "$1.Log()");
        found.extend(marks::words(text, pattern!(r#"\b([sS]kip: *)"[^"\n]+""#), "$1\"\""));
        found.extend(marks::words(text, pattern!(r"\b([sS]kip: *)true\b"), "${1}false"));
        found
    }

    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        let name = node.field_text("name");
        match node.kind() {
            "function_declaration" if is_test(node) => Role::Test { name: name.into(), naming: Naming::Reported },
            // The tests of a testify suite.
            "method_declaration" if name.starts_with("Test") && node.field_text("parameters") == "()" => {
                let naming = if node.field("result").is_none() { Naming::Reported } else { Naming::Computed };
                Role::Test { name: name.into(), naming }
            }
            "function_declaration" | "method_declaration" => Role::Helper(name),
            "call_expression" => call(node),
            _ => Role::Other,
        }
    }
}

fn is_test(function: Node) -> bool {
    let parameters = function.field_text("parameters");
    let name = function.field_text("name");
    (name.starts_with("Test") && parameters.ends_with(".T)") && !parameters.contains(','))
        || (name.starts_with("Example") && pattern!(r"(?i)//\s*(unordered )?output:").is_match(function.text()))
}

fn call(node: Node) -> Role {
    let path = node.field_text("function");
    let (owner, callee) = path.rsplit_once('.').unwrap_or(("", path));
    let operands = arguments(node);
    let is_asserter = matches!(owner, "assert" | "require" | "is" | "s" | "suite") || owner.ends_with("Require()");
    match (callee, operands.as_slice()) {
        // Ginkgo's specs, which `go test` reports as one test.
        ("It" | "Specify", [title, _, ..]) if title.starts_with('"') && !operands.contains(&"Pending") => {
            Role::Test { name: title.trim_matches('"').into(), naming: Naming::Fixed }
        }
        ("Describe" | "Context" | "When", [title, _, ..]) => Role::Scope(title.trim_matches('"').into()),
        ("Fatal" | "Fatalf" | "Fail" | "FailNow", _) => Role::Failure,
        ("Error" | "Errorf", [_, ..]) if !is_asserter && !matches!(owner, "fmt" | "errors" | "http") => Role::Failure,
        // Whatever is handed the test can fail it.
        (_, ["t", rest @ ..]) if is_asserter || !rest.is_empty() => Role::assertion(node, callee, rest),
        _ if is_asserter && (owner.len() > 1 || callee.ends_with("Equal")) => Role::assertion(node, callee, &operands),
        _ if callee.starts_with("Assert") || callee == "Expect" => Role::assertion(node, callee, &operands),
        _ => Role::Call(callee),
    }
}
