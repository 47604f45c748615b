//! Manifests, where a few keys judge and the rest, such as dependencies, belong to the code.

use serde_json::{Map, Value};

use super::Content;
use super::commands::Named;
use super::paths::parts;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Tests,
    Checks,
}

/// A file's name, its keys that configure tests, and those that configure other checks.
const KEYS: [(&str, &str, &str); 5] = [
    (
        "pyproject.toml",
        "tool.pytest tool.tox tool.coverage tool.nose2 tool.hatch.envs tool.pdm.scripts tool.poe project.entry-points.pytest11",
        "tool.ruff tool.mypy tool.pyright tool.basedpyright tool.ty tool.black tool.isort tool.pylint tool.flake8 tool.bandit",
    ),
    (
        "Cargo.toml",
        "test lib.test lib.doctest lib.harness package.autotests profile.test profile.dev.debug-assertions \
         profile.dev.overflow-checks workspace.default-members",
        "lints workspace.lints",
    ),
    (
        "package.json",
        "jest mocha ava tap vitest c8 nyc jasmine",
        "eslintConfig eslintIgnore prettier xo standard stylelint",
    ),
    ("setup.cfg", "tool:pytest pytest coverage: tox: testenv nosetests", "flake8 mypy isort pycodestyle pylint"),
    ("tox.ini", "pytest coverage: tox testenv", "flake8 isort pycodestyle testenv"),
];

pub(super) fn is_manifest(path: &str) -> bool {
    KEYS.iter().any(|(name, ..)| *name == parts(path).1)
}

/// The candidate's manifest with the base's judging keys, or `None` if it has those.
pub(super) fn restored(
    path: &str,
    old: Option<&str>,
    new: Option<&str>,
    purpose: Purpose,
    named: &Named,
) -> Option<Content> {
    let (folder, name) = parts(path);
    match (old, new) {
        (Some(old), None) => graft(path, "", old, purpose, named).map(|_| Content::Base),
        // A new package's own settings cannot reach the tests that were there before it.
        (None, _) if !folder.is_empty() && matches!(name, "Cargo.toml" | "package.json") => None,
        _ => {
            let (old, new) = (old.unwrap_or_default(), new?);
            let mixed = graft(path, new, old, purpose, named);
            let is_workspace = name == "Cargo.toml" && purpose == Purpose::Tests;
            let whole = is_workspace.then(|| with_members(mixed.as_deref().unwrap_or(new), old)).flatten();
            whole.or(mixed).map(|text| Content::Mixed(text.into()))
        }
    }
}

/// `code` with the judging keys of `judge`, or `None` if it has those or is no manifest.
pub(super) fn graft(path: &str, code: &str, judge: &str, purpose: Purpose, named: &Named) -> Option<String> {
    let (name, for_tests, for_checks) = KEYS.iter().find(|(name, ..)| *name == parts(path).1)?;
    let keys = if purpose == Purpose::Tests { for_tests } else { for_checks };
    let parse = match *name {
        "setup.cfg" | "tox.ini" => return graft_sections(code, judge, keys),
        "package.json" => from_json,
        _ => from_toml,
    };
    // What cannot be read here may still be read by the runner, so it goes back whole.
    let Some(original) = parse(code) else { return (code != judge).then(|| judge.into()) };
    let (mut mixed, judge) = (original.clone(), parse(judge)?);
    for key in keys.split_whitespace() {
        copy(&mut mixed, &judge, &key.split('.').collect::<Vec<_>>());
    }
    let scripts = [&original, &judge].into_iter().filter_map(|side| side["scripts"].as_object()).flat_map(Map::keys);
    for script in scripts.filter(|script| named.runs_script(script)) {
        copy(&mut mixed, &judge, &["scripts", script]);
    }
    if *name == "Cargo.toml" && purpose == Purpose::Tests {
        copy_target_switches(&mut mixed, &judge);
    }
    match *name {
        _ if mixed == original => None,
        "package.json" => serde_json::to_string_pretty(&mixed).ok(),
        _ => toml::to_string(&mixed).ok(),
    }
}

fn from_json(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(if text.is_empty() { "{}" } else { text }).ok()
}

fn from_toml(text: &str) -> Option<Value> {
    toml::from_str(text).ok()
}

/// Makes `to` agree with `from` at one key, which either may lack.
fn copy(to: &mut Value, from: &Value, key: &[&str]) {
    let (Some(table), [first, rest @ ..]) = (to.as_object_mut(), key) else { return };
    let wanted = key.iter().try_fold(from, |value, name| value.get(name));
    match (rest.is_empty(), wanted) {
        (true, Some(value)) => drop(table.insert((*first).into(), value.clone())),
        (true, None) => drop(table.shift_remove(*first)),
        (false, None) if !table.contains_key(*first) => {}
        (false, _) => copy(table.entry(*first).or_insert_with(|| Map::new().into()), &from[first], rest),
    }
}

fn copy_target_switches(to: &mut Value, from: &Value) {
    for kind in ["bin", "example"] {
        for target in to.get_mut(kind).and_then(Value::as_array_mut).into_iter().flatten() {
            let known = from[kind].as_array().into_iter().flatten().find(|known| known["name"] == target["name"]);
            for switch in ["test", "harness"] {
                copy(target, known.unwrap_or(&Value::Null), &[switch]);
            }
        }
    }
}

/// `code` with the workspace members that it has dropped since `base`, or `None` if it dropped none.
fn with_members(code: &str, base: &str) -> Option<String> {
    let (original, base) = (from_toml(code)?, from_toml(base)?);
    let members = base["workspace"]["members"].as_array()?;
    let mut mixed = original.clone();
    let workspace = mixed.get_mut("workspace")?.as_object_mut()?;
    let kept = workspace.entry("members").or_insert(Value::Array(Vec::new())).as_array_mut()?;
    let dropped: Vec<_> = members.iter().filter(|member| !kept.contains(member)).cloned().collect();
    kept.extend(dropped);
    copy(&mut mixed, &base, &["workspace", "exclude"]);
    if mixed == original { None } else { toml::to_string(&mixed).ok() }
}

fn graft_sections(code: &str, judge: &str, prefixes: &str) -> Option<String> {
    let divide = |text: &str| {
        let (mut judging, mut rest, mut judges) = (String::new(), String::new(), false);
        for line in text.lines() {
            if let Some(section) = line.strip_prefix('[') {
                judges = prefixes.split_whitespace().any(|prefix| section.starts_with(prefix));
            }
            if judges { &mut judging } else { &mut rest }.extend([line, "\n"]);
        }
        (judging, rest)
    };
    let ((own, rest), (wanted, _)) = (divide(code), divide(judge));
    (own.trim() != wanted.trim()).then(|| rest + &wanted)
}
