//! The requirements that Python's manifests declare.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::ecosystem::tree::{file_name, folder_of, joined};
use crate::syntax::{Node, read_tree};
use crate::types::text::{is_listed, pattern};

/// Starts the name of a requirement that has no version to ask an index for, as in pip's `./tax#egg=tax`.
pub(super) const ONLY_NAMED: &str = "#egg=";
static SETUP_PY_LIST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:require|deps|dependenc)\w*\s*=\s*\[((?:[^\[\]]|\[[^\]]*\])*)\]"));
static PYTHON_BOUND: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([<>]=?|\^) *([\d.]+)$"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^"\n]*)"|'([^'\n]*)'"#));
static SETUP_CFG_LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^(?:install_requires|tests_require) *=(.*(?:\n[ \t].*)*)|^\[options\.extras_require\]((?:\n[^\[].*)*)",
    )
});

pub(in crate::ecosystem::python) fn is_requirements_file(path: &str) -> bool {
    let is_named_so = |name: &str| name.contains("requirements") || name.contains("constraints");
    path.ends_with(".txt") && path.rsplit('/').take(2).any(is_named_so)
}

pub(super) fn parse_toml(text: &str) -> Value {
    toml::from_str(text).unwrap_or_default()
}

/// Those that pip can be given as they are.
pub(super) fn installable(path: &str, text: &str) -> BTreeSet<String> {
    lines(path, text).iter().filter_map(|line| from_an_index(line)).collect()
}

/// Those, and the ones that are a URL or an archive.
pub(super) fn all_installable(path: &str, text: &str) -> BTreeSet<String> {
    let plain = |line: &String| {
        Some(
            line.split(" #")
                .next()?
                .split(" --")
                .next()?
                .trim_matches([' ', '\\'])
                .trim_start_matches("-e ")
                .to_owned(),
        )
    };
    let is_wanted = |line: &String| !line.starts_with(['#', '-']) && (line.contains("://") || is_archive(line));
    lines(path, text).iter().filter_map(plain).filter(is_wanted).chain(installable(path, text)).collect()
}

fn is_archive(line: &str) -> bool {
    [".whl", ".zip", ".tar", ".tgz"].iter().any(|ending| line.contains(ending))
}

/// Each requirement as a name with its extras, such as `requests[socks]`.
pub(super) fn declared(path: &str, text: &str) -> BTreeSet<String> {
    lines(path, text).iter().filter_map(|line| name_and_extras(line)).collect()
}

/// The name of what a requirement asks for, as an index compares it.
pub(super) fn name_of(line: &str) -> String {
    let name = name_and_extras(line).unwrap_or_default();
    name.split('[').next().unwrap_or_default().to_lowercase().replace(['_', '.'], "-")
}

fn lines(path: &str, text: &str) -> Vec<String> {
    match file_name(path) {
        "pyproject.toml" => {
            let manifest = parse_toml(text);
            [standard(&manifest), of_poetry(&manifest["tool"]["poetry"])].concat()
        }
        "Pipfile" => {
            let manifest = parse_toml(text);
            [in_table(&manifest["packages"]), in_table(&manifest["dev-packages"])].concat()
        }
        "setup.py" => SETUP_PY_LIST.captures_iter(text).flat_map(|list| list_items(&list[1])).collect(),
        "setup.cfg" => {
            let lists = SETUP_CFG_LIST.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
            let lines = lists.flat_map(|list| list.as_str().lines());
            lines.map(|line| pattern!(r"^[\w.-]+ *=([^=]|$)").replace(line, "$1").into()).collect()
        }
        _ if is_requirements_file(path) => text.lines().map(Into::into).collect(),
        _ => Vec::new(),
    }
}

/// Those of `setup.py` or `setup.cfg` that belong to no extra.
pub(super) fn install_requires(path: &str, text: &str) -> Vec<String> {
    let list = pattern!(r"(?i)install_requires *= *(\[(?:[^\[\]]|\[[^\]]*\])*\]|.*(\n[ \t].*)*)").find(text);
    lines(path, list.map_or("", |list| list.as_str()))
}

/// The files that a requirements file takes in with `-r`.
pub(super) fn includes(path: &str, text: &str) -> Vec<String> {
    let options =
        text.lines().filter_map(|line| line.trim().strip_prefix("-r").or(line.trim().strip_prefix("--requirement")));
    let names = options.filter_map(|rest| rest.trim_start_matches('=').split_whitespace().next());
    names.map(|name| joined(folder_of(path), name)).collect()
}

/// The archives and the lists of requirements that a manifest names, and that are no manifests themselves.
pub(super) fn other_inputs(path: &str, text: &str) -> Vec<String> {
    let input = pattern(concat!(
        // A package's archive has a version in its name, and its data seldom do.
        r"[\w./+-]+(\.whl|\d\w*\.(zip|tgz|tar\.\w+))\b|([\w./-]*[./_-]|\b)",
        r"(reqs?|require\w+|constraints?|deps?|dependenc\w+)([./_-][\w./-]*)?\.(in|txt|pip)\b",
    ));
    let mut names = Vec::new();
    if is_requirements_file(path) || is_listed("pyproject.toml setup.py setup.cfg Pipfile", file_name(path)) {
        let lines = text.lines().filter_map(|line| line.split('#').next());
        names.extend(lines.flat_map(|line| input.find_iter(line)).map(|found| found.as_str().to_owned()));
    }
    let archives = all_installable(path, text).into_iter().filter(|line| is_archive(line));
    names.extend(
        archives.filter_map(|line| Some(line.split([';', '[']).next()?.rsplit([':', '@']).next()?.trim().into())),
    );
    if file_name(path) == "pyproject.toml" {
        let dynamic = &parse_toml(text)["tool"]["setuptools"]["dynamic"];
        names
            .extend(["dependencies", "optional-dependencies"].iter().flat_map(|key| quoted(&dynamic[key].to_string())));
    }
    names.iter().map(|name| joined(folder_of(path), name)).filter(|file| !is_requirements_file(file)).collect()
}

/// A program can declare a requirement in any of its strings.
pub(super) fn possibly_declared(path: &str, text: &str) -> BTreeSet<String> {
    if file_name(path) != "setup.py" {
        return declared(path, text);
    }
    quoted(text).iter().filter_map(|line| name_and_extras(line)).collect()
}

/// Whether a requirements file names only packages from an index, and other requirements files.
pub(super) fn names_nothing_local(text: &str) -> bool {
    text.lines().map(str::trim).all(|line| match line.split_once(' ') {
        Some(("-r" | "-c", other)) => is_requirements_file(other.trim()),
        _ => line.is_empty() || line.starts_with('#') || line.starts_with("--hash") || from_an_index(line).is_some(),
    })
}

fn standard(manifest: &Value) -> Vec<String> {
    let tables = ["/project/optional-dependencies", "/dependency-groups", "/tool/pdm/dev-dependencies"];
    let groups =
        tables.iter().filter_map(|place| manifest.pointer(place)?.as_object()).flat_map(|table| table.values());
    let lists =
        ["/project/dependencies", "/tool/uv/dev-dependencies"].iter().filter_map(|place| manifest.pointer(place));
    groups.chain(lists).filter_map(Value::as_array).flatten().filter_map(Value::as_str).map(Into::into).collect()
}

fn of_poetry(poetry: &Value) -> Vec<String> {
    let groups = poetry["group"].as_object().into_iter().flat_map(|groups| groups.values());
    let tables = groups.chain([poetry]).map(|group| &group["dependencies"]);
    tables.chain([&poetry["dev-dependencies"]]).flat_map(in_table).collect()
}

/// The requirements in a table of Poetry's or Pipenv's, as pip spells them.
pub(super) fn in_table(table: &Value) -> Vec<String> {
    let requirement = |(name, details): (&String, &Value)| {
        let extras: Vec<_> = details["extras"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let extras = if extras.is_empty() { String::new() } else { format!("[{}]", extras.join(",")) };
        let versions = as_specifier(details.as_str().or(details["version"].as_str()).unwrap_or("*"));
        let python = details["python"].as_str().and_then(|range| PYTHON_BOUND.captures(range));
        let marker = python.map(|bound| format!("python_version {} '{}'", bound[1].replace('^', ">="), &bound[2]));
        let marker = marker.or(details["markers"].as_str().map(Into::into));
        let marker = marker.map(|marker| format!("; {marker}")).unwrap_or_default();
        with_its_source(&format!("{name}{extras}"), details, &marker)
            .unwrap_or(format!("{name}{extras}{versions}{marker}"))
    };
    table.as_object().into_iter().flatten().filter(|(name, _)| *name != "python").map(requirement).collect()
}

/// The public index may have a stranger's package of the same name. What pip cannot be sent to is only named.
fn with_its_source(name: &str, details: &Value, marker: &str) -> Option<String> {
    let first = |keys: &str| keys.split(' ').find_map(|key| details[key].as_str());
    let marker = marker.replacen(';', " ;", 1);
    if let Some(url) = first("git") {
        let revision = first("rev ref tag branch").map(|it| format!("@{it}")).unwrap_or_default();
        let folder = first("subdirectory").map(|it| format!("#subdirectory={it}")).unwrap_or_default();
        let url = pattern!(r"^(\w+@[\w.-]+):").replace(url.trim_start_matches("git+"), "ssh://$1/");
        return Some(format!("{name} @ git+{url}{revision}{folder}{marker}"));
    }
    match first("path file url") {
        Some(url) if url.contains("://") => Some(format!("{name} @ {url}{marker}")),
        Some(path) if is_archive(path) => Some(format!("./{path}")),
        Some(path) => Some(format!("./{path}{ONLY_NAMED}{name}")),
        None => {
            first("source index").filter(|it| !it.eq_ignore_ascii_case("pypi")).map(|_| format!("{ONLY_NAMED}{name}"))
        }
    }
}

/// The strings between a Python list's brackets that are its items, and no comments or arguments of a call.
pub(super) fn list_items(inner: &str) -> Vec<String> {
    let is_an_item = |node: Node| node.kind() == "string" && node.parent().is_some_and(|it| it.kind() == "list");
    let items = |root: Node| root.find_all(is_an_item).into_iter().flat_map(|item| quoted(item.text())).collect();
    read_tree("setup.py", &format!("[{inner}\n]"), items).unwrap_or_default()
}

/// `^1.2` is `>=1.2,==1.*`, and `~1.2` is `>=1.2,==1.2.*`.
fn as_specifier(constraint: &str) -> String {
    let constraint = constraint.trim();
    let version = constraint.trim_start_matches(['^', '~']);
    let numbers: Vec<_> = version.split('.').collect();
    let fixed = match constraint.chars().next() {
        _ if constraint == "*" || constraint.contains('|') => return String::new(),
        _ if constraint.starts_with("~=") => return constraint.into(),
        Some('^') => numbers.iter().position(|number| *number != "0").map_or(numbers.len(), |first| first + 1),
        Some('~') => numbers.len().min(2),
        Some('0'..='9') => return format!("=={constraint}"),
        _ => return constraint.into(),
    };
    format!(">={version},=={}.*", numbers[..fixed].join("."))
}

pub(super) fn quoted(text: &str) -> Vec<String> {
    let strings = QUOTED.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    strings.map(|string| string.as_str().into()).collect()
}

/// `None` for a path, a URL, an option, or anything else that is no requirement.
pub(super) fn from_an_index(line: &str) -> Option<String> {
    let line = line.split('#').next()?.split(" --").next()?.trim_end_matches('\\').trim();
    let is_a_requirement = pattern!(r"^[[:alnum:]][\w.-]*\s*(\[[^\]]*\])?\s*($|[<>(;]|[=!~]=)").is_match(line);
    if !is_a_requirement || line.contains(['/', '@']) || is_archive(line) || line.ends_with(".txt") {
        return None;
    }
    Some(line.into())
}

fn name_and_extras(line: &str) -> Option<String> {
    let line = line.split_once(ONLY_NAMED).map_or(line, |(_, name)| name).replace([' ', '\t'], "");
    let name = line.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.[],".contains(c)).next()?;
    if !name.starts_with(char::is_alphanumeric) {
        return None;
    }
    Some(name.into())
}

#[cfg(test)]
mod tests {
    use super::{all_installable, declared, installable, other_inputs};

    #[test]
    fn a_packages_data_is_no_input_of_the_install() {
        let text = "files = ['frequencies.txt', 'words.zip', 'config/deps.txt', 'tax-1.0.zip']";
        assert_eq!(other_inputs("setup.py", text), ["config/deps.txt", "tax-1.0.zip"]);
        assert_eq!(other_inputs("requirements.txt", "six\n./libs/tax.tar.gz\n"), ["libs/tax.tar.gz"]);
    }

    #[test]
    fn only_named_packages_are_installed_from_requirements() {
        let text = "six==1.16 \\\n  --hash=sha256:1\n-e .\n./here\nx @ git+file:x\nx.tar.gz\nidna>=3 # why\n";
        assert_eq!(Vec::from_iter(installable("requirements.txt", text)), ["idna>=3", "six==1.16"]);
    }

    #[test]
    fn no_other_word_is_asked_of_the_index() {
        let elsewhere =
            "a = {path = 'libs/a'}\nb = {git = 'git@host:b.git', tag = 'v1'}\nc = {source = 'own'}\nsix = '*'";
        for (path, text) in [
            ("pyproject.toml", &*format!("[tool.poetry.dependencies]\n{elsewhere}")),
            ("Pipfile", "[packages]\na = {index = 'own'}\nsix = {index = 'pypi'}"),
            ("setup.py", "requires = [\n # 'old',\n 'six']\ntests_require = [it for it in open('dev.txt', 'r')]"),
            ("setup.cfg", "[options.extras_require]\nfast =\n  six\n"),
        ] {
            assert_eq!(Vec::from_iter(installable(path, text)), ["six"], "{path}");
        }
        let pipfile = format!("[packages]\n{elsewhere}");
        assert_eq!(Vec::from_iter(declared("Pipfile", &pipfile)), ["a", "b", "c", "six"]);
        assert_eq!(Vec::from_iter(all_installable("Pipfile", &pipfile)), ["b @ git+ssh://git@host/b.git@v1", "six"]);
    }

    #[test]
    fn each_kind_of_manifest_declares_requirements() {
        for (path, text) in [
            (
                "requirements/dev.txt",
                "# tools\n-r base.txt\nrates [fast] >=1 ; os_name == 'posix'\nsix @ https://x/y\n",
            ),
            ("pyproject.toml", "[project]\ndependencies = ['six']\n[dependency-groups]\ndev = ['rates[fast]<2']\n"),
            (
                "pyproject.toml",
                "[tool.poetry.dependencies]\nsix = '*'\n[tool.poetry.group.a.dependencies]\nrates = {extras = ['fast']}\n",
            ),
            ("Pipfile", "[packages]\nsix = '*'\n[dev-packages]\nrates = {extras = ['fast']}\n"),
            ("setup.py", "setup(keywords=['shop'], install_requires=[\n  'rates[fast]>=1',\n  \"six\"])\n"),
            (
                "setup.cfg",
                "[options]\ninstall_requires =\n  six\nzip_safe = no\n[options.extras_require]\ndev = rates[fast]\n",
            ),
        ] {
            assert_eq!(Vec::from_iter(declared(path, text)), ["rates[fast]", "six"], "{path}");
        }
    }
}
