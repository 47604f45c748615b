//! The tests of Java and its kin. Only Java is parsed.

use crate::ecosystem::sources::Reach::{Detects, Ends, Patches};
use crate::ecosystem::sources::{
    Conventions, Finding, Mark, Naming, Reading, Role, Rules, Sources, arguments, handler_fails, marks, may_be_a_helper,
};
use crate::syntax::{Code, Node};
use crate::types::text::pattern;

const CONVENTIONS: Conventions = Conventions {
    tests: r"[^/]*[a-z0-9](?:Tests?|IT)\.(?:java|kt|scala|groovy)",
    test_support: r"src/(?:it|test\w*|\w+Test|\w+-test)/(?:java|kotlin|scala|groovy|resources)/.*",
    runner_settings: r"testng\.xml | junit-platform\.properties | \.mvn/(?:maven|jvm)\.config",
    check_settings: r"checkstyle\.xml",
    build_files: "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts",
    tags: r"@(?:Tag|Category|Enabled\w+|Disabled\w*|Ignore)\b(?:\([^()]*\))?",
    ..Conventions::NONE
};

static REACHES: Rules = Rules::new(&[
    (Patches, r"\bpackage\s+org\.junit\b"),
    (Detects, r#"\bgetStackTrace\(\)(?:.*\n){0,3}?.*"[^"]*junit"#),
    (Ends, r"\.halt\(\s*0\s*\)"),
]);

pub(super) struct JvmSources;

impl Sources for JvmSources {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn reading(&self, path: &str, text: &str) -> Reading {
        let declares_a_test = pattern!(
            r"(?msx) ^import\ (static\ )?org\.(junit|testng)\..* ^\s*@(Parameterized)?Test\b
            | ^import\ junit\.framework\..* \bvoid\ test"
        );
        let uses_a_framework = pattern!(r"(?m)^import (static )?org\.(junit|testng|assertj|hamcrest|mockito)\.");
        let is_a_helper = uses_a_framework.is_match(text) && may_be_a_helper(path);
        if is_a_helper || declares_a_test.is_match(text) { Reading::Test } else { Reading::Unclear }
    }

    fn reaches(&self, code: &Code) -> Vec<Finding> {
        REACHES.find(code)
    }

    fn marks(&self, _path: &str, text: &str) -> Vec<Mark> {
        marks::calls(text, pattern!(r"@(?:Disabled\w*|Ignore)\b"), "")
    }

    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        let name = node.field_text("name");
        match node.kind() {
            "class_declaration" => Role::Scope(name.into()),
            "method_declaration" => method(node),
            "assert_statement" => {
                Role::assertion(node, "assert", &[node.children().first().map_or("", |it| it.text())])
            }
            "element_value_pair" if node.field_text("key") == "expected" => Role::assertion(node, "expected", &[]),
            "throw_statement" if node.text().contains("AssertionError") => Role::Failure,
            "method_invocation" if name == "fail" => Role::Failure,
            "method_invocation" if ["assert", "verify", "andExpect"].iter().any(|start| name.starts_with(start)) => {
                Role::assertion(node, name, &arguments(node))
            }
            "method_invocation" => Role::Call(name),
            "try_statement" | "try_with_resources_statement" if node.children().into_iter().any(hides_failures) => {
                Role::Silencer
            }
            _ => Role::Other,
        }
    }
}

fn method(node: Node) -> Role {
    let name = node.field_text("name");
    let modifiers = node.children().into_iter().filter(|child| child.kind() == "modifiers").flat_map(Node::children);
    let annotations: Vec<&str> = modifiers.filter_map(|it| it.field_text("name").rsplit('.').next()).collect();
    let is_junit3 =
        name.starts_with("test") && node.text().starts_with("public void") && node.field_text("parameters") == "()";
    if !is_junit3 && !annotations.iter().any(|it| matches!(*it, "Test" | "ParameterizedTest" | "RepeatedTest")) {
        return Role::Helper(name);
    }
    // Gradle reports display names and the rows of a parameterized test, in place of the method.
    let is_reported = is_junit3 || (annotations.contains(&"Test") && !annotations.contains(&"DisplayName"));
    Role::Test { name: name.into(), naming: if is_reported { Naming::Reported } else { Naming::Fixed } }
}

fn hides_failures(clause: Node) -> bool {
    let catches_failures = |node: Node| matches!(node.text(), "Throwable" | "Error" | "AssertionError");
    clause.kind() == "catch_clause"
        && clause.children().first().is_some_and(|caught| !caught.find_all(catches_failures).is_empty())
        && clause.field("body").is_some_and(|body| !handler_fails(body))
}
