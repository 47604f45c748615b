//! A package, the workspace around it, and their package manager.

use serde_json::Value;

use crate::ecosystem::runners::Project;
use crate::ecosystem::tree::{folder_of, joined};

/// What Node and its loaders add to the name of a module to find its file.
pub(super) const MODULE_ENDINGS: &[&str] = &["", ".js", ".ts", ".cjs", ".mjs", ".json", "/index.js", "/index.ts"];

pub(super) const DEPENDENCY_KEYS: &str = "dependencies devDependencies optionalDependencies peerDependencies";
const MEMBER_LISTS: [&str; 2] = ["package.json", "pnpm-workspace.yaml"];
const LOCKFILES: [(&str, &str); 3] = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("npm", "package-lock.json")];

pub(super) fn parse(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

pub(super) fn manifest(project: Project<'_>) -> Value {
    parse(&project.text("package.json"))
}

pub(super) fn dependencies(manifest: &Value) -> impl Iterator<Item = (&String, &Value)> {
    DEPENDENCY_KEYS.split_whitespace().filter_map(|key| manifest.get(key)?.as_object()).flatten()
}

/// The folder or archive that stands in place of a dependency's version.
pub(super) fn local_path(version: &str) -> Option<&str> {
    version.strip_prefix("file:").or(version.starts_with('.').then_some(version))
}

/// That of the nearest folder which says.
pub(super) fn package_manager(project: Project<'_>) -> &'static str {
    for outer in project.outwards() {
        let manifest = manifest(outer);
        let declared = manifest["packageManager"].as_str().unwrap_or("");
        let named = LOCKFILES.iter().find(|(name, _)| declared.starts_with(name));
        if let Some((name, _)) = named.or(LOCKFILES.iter().find(|(_, lockfile)| outer.has(lockfile))) {
            return name;
        }
        if outer.has("pnpm-workspace.yaml") {
            return "pnpm";
        }
    }
    "npm"
}

pub(super) fn is_a_member(project: Project<'_>) -> bool {
    project.outwards().any(|outer| is_listed_in(&member_patterns(outer), outer, project))
}

pub(super) fn members(root: Project<'_>) -> Vec<Project<'_>> {
    let patterns = member_patterns(root);
    if patterns.is_empty() {
        return Vec::new();
    }
    let manifests = root.files.paths.iter().filter(|path| path.ends_with("/package.json"));
    let packages = manifests.map(|path| Project { folder: folder_of(path), ..root });
    packages.filter(|package| is_listed_in(&patterns, root, *package)).collect()
}

fn is_listed_in(patterns: &[String], root: Project<'_>, package: Project<'_>) -> bool {
    let Some(folder) = package.below(root.folder) else { return false };
    let matches = |pattern: &str| {
        let glob = globset::GlobBuilder::new(&joined("", pattern)).literal_separator(true).build();
        glob.is_ok_and(|glob| glob.compile_matcher().is_match(folder))
    };
    let is_excluded = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(matches);
    !is_excluded && patterns.iter().any(|pattern| matches(pattern))
}

fn member_patterns(project: Project<'_>) -> Vec<String> {
    MEMBER_LISTS.iter().flat_map(|name| member_patterns_in(name, &project.text(name))).collect()
}

/// Empty unless the file's name is one of [`MEMBER_LISTS`].
pub(super) fn member_patterns_in(name: &str, text: &str) -> Vec<String> {
    let settings: Value = match name {
        "package.json" => parse(text).get("workspaces").cloned().unwrap_or_default(),
        "pnpm-workspace.yaml" => serde_saphyr::from_str(text).unwrap_or_default(),
        _ => Value::Null,
    };
    let lists = [&settings, &settings["packages"]];
    lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str).map(Into::into).collect()
}
