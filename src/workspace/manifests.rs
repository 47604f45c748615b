//! The files that say what a project depends on.

use std::collections::BTreeSet;

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ecosystem {
    Cargo,
    Go,
    Node,
    Python,
}

/// Manifests of ecosystems for which only `checks.setup` can fetch.
const OTHERS: &[&str] = &[
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "Pipfile.lock",
    "poetry.lock",
    "pdm.lock",
    "environment.yml",
    "pnpm-workspace.yaml",
    "bun.lock",
    "Gemfile",
    "Gemfile.lock",
    "composer.json",
    "composer.lock",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "mix.exs",
    "mix.lock",
    "Package.swift",
    "Package.resolved",
    "pubspec.yaml",
    "pubspec.lock",
    "packages.lock.json",
];
const NODE_KEYS: [&str; 7] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
    "overrides",
    "resolutions",
    "workspaces",
];

impl Ecosystem {
    pub fn of(path: &str) -> Option<Self> {
        let name = file_name(path);
        let mut all = [Self::Cargo, Self::Go, Self::Node, Self::Python].into_iter();
        let is_requirements =
            name.ends_with(".txt") && path.rsplit('/').take(2).any(|part| part.contains("requirements"));
        all.find(|kind| kind.manifest() == name || kind.lockfiles().contains(&name))
            .or(is_requirements.then_some(Self::Python))
    }

    pub fn manifest(self) -> &'static str {
        match self {
            Self::Cargo => "Cargo.toml",
            Self::Go => "go.mod",
            Self::Node => "package.json",
            Self::Python => "pyproject.toml",
        }
    }

    pub fn lockfiles(self) -> &'static [&'static str] {
        match self {
            Self::Cargo => &["Cargo.lock"],
            Self::Go => &["go.sum"],
            Self::Node => &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"],
            Self::Python => &["uv.lock"],
        }
    }
}

pub(crate) fn is_lockfile(path: &str) -> bool {
    Ecosystem::of(path).is_some_and(|ecosystem| ecosystem.lockfiles().contains(&file_name(path)))
}

pub(super) fn is_manifest(path: &str) -> bool {
    Ecosystem::of(path).is_some() || OTHERS.contains(&file_name(path))
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What a manifest or lockfile asks for, so that a new script or tool setting fetches nothing.
pub(super) fn demands(path: &str, text: &str) -> BTreeSet<String> {
    let toml = || toml::from_str::<Value>(text).unwrap_or_default();
    match file_name(path) {
        "package.json" => {
            let manifest: Value = serde_json::from_str(text).unwrap_or_default();
            NODE_KEYS.iter().filter_map(|key| Some(format!("{key} {}", manifest.get(key)?))).collect()
        }
        "Cargo.toml" => {
            let manifest = toml();
            let places = [
                "/dependencies",
                "/dev-dependencies",
                "/build-dependencies",
                "/target",
                "/patch",
                "/features",
                "/workspace/dependencies",
            ];
            places.iter().filter_map(|place| Some(format!("{place} {}", manifest.pointer(place)?))).collect()
        }
        "pyproject.toml" => {
            let manifest = toml();
            let groups = ["/project/optional-dependencies", "/dependency-groups"].into_iter();
            let groups =
                groups.filter_map(|place| manifest.pointer(place)?.as_object()).flat_map(|table| table.values());
            let lists = groups.chain(manifest.pointer("/project/dependencies")).filter_map(Value::as_array);
            lists.flatten().filter_map(Value::as_str).filter_map(named_requirement).collect()
        }
        name if name.ends_with(".txt") => text.lines().filter_map(named_requirement).collect(),
        _ => text.lines().map(|line| line.trim().into()).collect(),
    }
}

/// A package from the index. A path, a URL or an option could run code of the model's choosing.
fn named_requirement(line: &str) -> Option<String> {
    let line = line.split('#').next()?.split(" --").next()?.trim_end_matches('\\').trim();
    let is_archive = [".whl", ".zip", ".tar", ".tgz"].iter().any(|ending| line.contains(ending));
    (line.starts_with(char::is_alphanumeric) && !line.contains(['/', '@']) && !is_archive).then(|| line.into())
}

#[cfg(test)]
mod tests {
    use super::demands;

    #[test]
    fn only_named_packages_are_taken_from_requirements() {
        let text = "six==1.16 \\\n  --hash=sha256:1\n-e .\n./here\nx @ git+file:x\nx.tar.gz\nidna>=3 # why\n";
        assert_eq!(Vec::from_iter(demands("requirements.txt", text)), ["idna>=3", "six==1.16"]);
    }

    #[test]
    fn a_new_script_is_no_new_demand() {
        let (old, new) = (r#"{"dependencies": {"a": "1"}}"#, r#"{"scripts": {"t": "x"}, "dependencies": {"a": "1"}}"#);
        assert_eq!(demands("package.json", old), demands("package.json", new));
        assert_ne!(demands("package.json", old), demands("package.json", &old.replace('1', "2")));
    }
}
