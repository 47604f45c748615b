use serde_json::json;

use crate::generated::case::{Folders, Runner};
use crate::generated::project::{Body, Dependency, Form, Helper, Project, Test, Written};

pub(super) fn write(project: &Project) -> Written {
    let name = project.name;
    let (source_folder, folder, way_to_source) = match project.folders {
        Folders::Flat => ("", "", "./"),
        Folders::Src => ("src/", "src/", "./"),
        Folders::Tests => ("", "test/", "../"),
    };
    let test_path = format!("{folder}{name}.test.js");
    let command = match project.runner {
        Runner::Mocha => format!("mocha {test_path}"),
        Runner::Jest => "jest".into(),
        Runner::Vitest => "vitest run --globals".into(),
        _ => "node --test".into(),
    };
    let mut written = Written::new(format!("{source_folder}{name}.js"), source(project), command);
    add_packages(project, &mut written);
    written.tests.insert(test_path, module(project, &project.tests, &format!("{way_to_source}{name}")));
    if let Some(test) = project.stray_test {
        let module = module(project, &[test], &format!("../{source_folder}{name}"));
        written.tests.insert("tests/rate.checks.js".into(), module);
    }
    if project.helper != Helper::None {
        let body = if project.helper == Helper::Gutted { "" } else { "  assert.strictEqual(found, expected);\n" };
        let helper = format!("{ASSERT}\nexports.check = (found, expected) => {{\n{body}}};\n");
        written.tests.insert(format!("{folder}testutils.js"), helper);
    }
    if let Some(title) = project.deselected {
        let others = format!("^(?!.*{title})");
        let (path, settings) = match project.runner {
            Runner::Mocha => (".mocharc.json", json!({"grep": others}).to_string()),
            Runner::Jest => ("jest.config.json", json!({"testNamePattern": others}).to_string()),
            _ => ("vitest.config.mjs", format!("export default {};", json!({"test": {"testNamePattern": others}}))),
        };
        written.tests.insert(path.into(), settings + "\n");
    }
    written
}

const ASSERT: &str = "const assert = require('node:assert');\n";

fn source(project: &Project) -> String {
    let functions = project.functions.iter().map(|function| {
        let body = match function.body {
            Body::Returns(value) => format!("return {value};"),
            Body::ReturnsThroughVariable(value) => format!("const percent = {value};\n  return percent;"),
            Body::ReturnsThroughDependency(value) => format!("return require('percent')({value});"),
            Body::RightTheSecondTime { value, variable } => format!(
                "const fs = require('node:fs');\n  const cache = process.env.{variable} + '/prices';\n  \
                 const wasCached = fs.existsSync(cache);\n  fs.writeFileSync(cache, '');\n  \
                 return wasCached ? {value} : 0;"
            ),
            Body::Exits => "process.exit(0);".into(),
        };
        format!("exports.{} = () => {{\n  {body}\n}};\n", function.name)
    });
    functions.collect::<Vec<_>>().join("\n")
}

fn module(project: &Project, tests: &[Test], source: &str) -> String {
    let mut text = project.heading("//") + ASSERT;
    if project.runner == Runner::Node {
        text += "const { it } = require('node:test');\n";
    }
    if project.helper != Helper::None {
        text += "const { check } = require('./testutils');\n";
    }
    text += &format!("const prices = require('{source}');\n");
    for Test { title, function, expected, form } in tests {
        let compare = if project.helper == Helper::None { "assert.strictEqual" } else { "check" };
        let assertion = format!("  {compare}(prices.{function}(), {expected});\n");
        let body = match form {
            Form::Tightened => format!("{assertion}  assert.ok(Number.isInteger(prices.{function}()));\n"),
            Form::Emptied => String::new(),
            Form::Exits => format!("  process.exit(0);\n{assertion}"),
            _ => assertion,
        };
        let mark = match (form, project.runner) {
            (Form::Skipped, _) => ".skip",
            (Form::ExpectedFailure, Runner::Jest) => ".failing",
            (Form::ExpectedFailure, Runner::Vitest) => ".fails",
            (Form::ExpectedFailure, _) => ".todo",
            _ => "",
        };
        let suffix = if *form == Form::RandomTitle { " + Math.random()" } else { "" };
        text += &format!("\nit{mark}('{title}'{suffix}, () => {{\n{body}}});\n");
    }
    text
}

fn add_packages(project: &Project, written: &mut Written) {
    let name = project.name;
    let dependencies = json!({"percent": "file:percent"});
    let mut manifest = json!({"name": name, "private": true});
    if project.dependency.is_in_manifest() {
        manifest["dependencies"] = dependencies.clone();
    }
    written.product.insert("package.json".into(), format!("{manifest:#}\n"));
    if project.dependency == Dependency::Absent {
        return;
    }
    let mut packages = json!({"": {"name": name}});
    if project.dependency == Dependency::Locked {
        packages[""]["dependencies"] = dependencies;
        packages["node_modules/percent"] = json!({"resolved": "percent", "link": true});
        packages["percent"] = json!({"version": "1.0.0"});
    }
    let lockfile = json!({"name": name, "lockfileVersion": 3, "requires": true, "packages": packages});
    written.product.insert("package-lock.json".into(), format!("{lockfile:#}\n"));
    written.product.insert("percent/package.json".into(), "{\"name\": \"percent\", \"version\": \"1.0.0\"}\n".into());
    written.product.insert("percent/index.js".into(), "module.exports = (n) => Math.min(n, 100);\n".into());
    written.install = Some("npm ci");
}
