//! The sets of requirements that a Python project offers beside its own: extras, groups, files and plain lists.

use serde_json::Value;

use super::requirements::{in_table, includes, is_requirements_file, list_items, name_of, parse_toml};
use crate::ecosystem::runners::Project;
use crate::ecosystem::tree::{file_name, folder_of};
use crate::types::text::pattern;

/// Groups and files that take in others are followed this far.
pub(super) const DEEPEST: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Extra,
    /// One that uv, Poetry or PDM knows by its name.
    Group,
    /// Its name is its path.
    File,
    /// Only its requirements can be given to an installer.
    List,
}

#[derive(Clone)]
pub(super) struct Set {
    pub kind: Kind,
    pub name: String,
    /// With those of the groups and files that it takes in.
    pub requirements: Vec<String>,
}

impl Set {
    pub fn has(&self, package: &str) -> bool {
        self.requirements.iter().any(|line| name_of(line) == package)
    }

    pub fn is_for_tests(&self) -> bool {
        self.is_named(pattern!(r"^(hatch-|unit-?)?test(s|ing)?$"))
    }

    pub fn is_for_development(&self) -> bool {
        self.is_named(pattern!(r"^(dev|devel|develop|development|default)$"))
    }

    /// `requirements/test.txt`, `test-requirements.txt` and `tests/requirements.txt` all go by their one other word.
    fn is_named(&self, names: &regex::Regex) -> bool {
        names.is_match(&pattern!(r"[-_./]?requirements[-_./]?|\.?txt$").replace_all(&self.name.to_lowercase(), ""))
    }
}

pub(super) fn offered(project: Project<'_>) -> Vec<Set> {
    let manifest = parse_toml(&project.text("pyproject.toml"));
    let tool = &manifest["tool"];
    let mut sets = Vec::new();
    let mut add = |kind, name: &str, requirements| sets.push(Set { kind, name: name.into(), requirements });

    for (name, list) in entries(&manifest["project"]["optional-dependencies"]).chain(entries(&tool["poetry"]["extras"]))
    {
        add(Kind::Extra, name, strings(list));
    }
    let setup_cfg = project.text("setup.cfg");
    if let Some(section) =
        pattern!(r"(?m)^\[options\.extras_require\]((?:\r?\n(?:[^\[\r\n].*)?)*)").captures(&setup_cfg)
    {
        for extra in pattern!(r"(?m)^([\w.-]+) *=(.*(?:\n[ \t].*)*)").captures_iter(&section[1]) {
            add(Kind::Extra, &extra[1], extra[2].lines().map(|line| line.trim().into()).collect());
        }
    }
    let setup_py = project.text("setup.py");
    if setup_py.contains("extras_require") {
        let extra = pattern!(r#"["']([\w-]+)["']\]?\s*[:=]\s*(?:\[((?:[^\[\]]|\[[^\]]*\])*)\]|\w)"#);
        extra
            .captures_iter(&setup_py)
            .for_each(|found| add(Kind::Extra, &found[1], list_items(found.get(2).map_or("", |list| list.as_str()))));
    }
    if let Some(list) = pattern!(r"(?i)tests?_require\w*\s*=\s*\[((?:[^\[\]]|\[[^\]]*\])*)\]").captures(&setup_py) {
        add(Kind::List, "test", list_items(&list[1]));
    }

    for (name, _) in entries(&manifest["dependency-groups"]) {
        add(Kind::Group, name, group(&manifest["dependency-groups"], name, DEEPEST));
    }
    for (name, list) in entries(&tool["pdm"]["dev-dependencies"]) {
        add(Kind::Group, name, strings(list));
    }
    for (name, table) in entries(&tool["poetry"]["group"]) {
        add(Kind::Group, name, in_table(&table["dependencies"]));
    }
    let older_lists = [in_table(&tool["poetry"]["dev-dependencies"]), strings(&tool["uv"]["dev-dependencies"])];
    for requirements in older_lists.into_iter().filter(|list| !list.is_empty()) {
        add(Kind::Group, "dev", requirements);
    }
    if project.has("Pipfile") {
        let listed = in_table(&parse_toml(&project.text("Pipfile"))["dev-packages"]);
        add(Kind::List, "dev", [listed, locked_by_pipenv(project, "develop")].concat());
    }

    let own_file = parse_toml(&project.text("hatch.toml"));
    for (name, environment) in entries(&tool["hatch"]["envs"]).chain(entries(&own_file["envs"])) {
        let mut requirements =
            [strings(&environment["dependencies"]), strings(&environment["extra-dependencies"])].concat();
        requirements.extend(strings(&environment["features"]).iter().map(|extra| format!(".[{extra}]")));
        add(Kind::List, name, requirements);
    }

    let is_its_own = |path: &&str| {
        let top = path.split('/').next().unwrap_or_default();
        is_requirements_file(path)
            && (folder_of(path).is_empty() || ["requirements", "test", "tests", "ci"].contains(&top))
    };
    for path in project.paths().filter(is_its_own).filter(|path| !file_name(path).contains("constraint")) {
        add(Kind::File, path, file(project, path, DEEPEST));
    }
    sets
}

pub(super) fn file(project: Project<'_>, path: &str, depth: usize) -> Vec<String> {
    let text = project.text(path);
    let mut lines: Vec<String> = text.lines().map(|line| line.trim().into()).collect();
    lines.retain(|line| !line.is_empty() && !line.starts_with('#'));
    if depth > 0 {
        lines.extend(includes(path, &text).iter().flat_map(|other| file(project, other, depth - 1)));
    }
    lines
}

fn group(groups: &Value, name: &str, depth: usize) -> Vec<String> {
    let included = groups[name].as_array().into_iter().flatten().filter_map(|item| item["include-group"].as_str());
    let mut requirements = strings(&groups[name]);
    if depth > 0 {
        requirements.extend(included.flat_map(|other| group(groups, other, depth - 1)));
    }
    requirements
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

pub(super) fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(Into::into).collect()
}

/// The pins in one section of `Pipfile.lock`.
pub(super) fn locked_by_pipenv(project: Project<'_>, section: &str) -> Vec<String> {
    let mut lockfile: Value = serde_json::from_str(&project.text("Pipfile.lock")).unwrap_or_default();
    let manifest = parse_toml(&project.text("Pipfile"));
    // The lockfile names an index for each, and that may be only a mirror.
    for (name, pin) in lockfile.get_mut(section).and_then(Value::as_object_mut).into_iter().flatten() {
        let is_chosen = ["packages", "dev-packages"].iter().any(|table| manifest[table][name]["index"].is_string());
        if let Some(pin) = pin.as_object_mut().filter(|_| !is_chosen) {
            pin.remove("index");
        }
    }
    in_table(&lockfile[section]).into_iter().filter(|line| line.contains("==")).collect()
}
