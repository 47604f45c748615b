//! Where the user's `node_modules` is not what a fresh install would make.

use std::collections::BTreeSet;
use std::fs;

use crate::ecosystem::node::workspace::{dependencies, manifest, members, parse};
use crate::ecosystem::packages::{Manifest, Project};
use crate::ecosystem::runners;
use crate::types::text::{is_listed, pattern, shell_word};

const SOURCES: &str = "js jsx mjs cjs ts tsx mts cts vue svelte";
/// Node has these itself, though packages of the same names are often installed.
const BUILT_IN: &str = "assert buffer events path process punycode querystring stream string_decoder url util";

pub(super) fn is_installed(project: &Project<'_>) -> bool {
    project.has("node_modules") || project.has(".pnp.cjs")
}

pub(super) fn undeclared_imports(project: &Project<'_>) -> Option<String> {
    let mut names = project.new_names(SOURCES, imported_by);
    names.retain(|name| !is_listed(BUILT_IN, name) && !project.manifests.iter().any(|it| brings(it, name)));
    if names.is_empty() || !is_installed(project) {
        return None;
    }
    let mut packages = members(project.tree);
    packages.retain(|member| project.changes(member.folder));
    packages.push(project.tree);
    let probe = |name: &String| {
        let folders = packages.iter().map(|package| package.below(project.tree.folder).unwrap_or("."));
        let tests =
            folders.map(|it| format!("test -f {}", shell_word(&format!("{it}/node_modules/{name}/package.json"))));
        format!("{} && echo {}\n", Vec::from_iter(tests).join(" || "), shell_word(name))
    };
    Some(names.iter().map(probe).collect())
}

/// The names of the packages.
fn imported_by(text: &str) -> Vec<String> {
    let import = pattern!(r#"(?:from|require\(|import\(?)\s*['"]((?:@[\w.-]+/)?\w[\w.-]*)['"/]"#);
    let code = text.lines().filter(|line| !pattern!(r"^\s*(//|/?\*)").is_match(line));
    code.flat_map(|line| import.captures_iter(line)).map(|found| found[1].into()).collect()
}

/// Whether a manifest asks for the package or is its own, or a lockfile has it.
fn brings(file: &Manifest, name: &str) -> bool {
    if file.name() == "package.json" {
        let package = parse(&file.after);
        return package["name"] == name || dependencies(&package).any(|(other, _)| other == name);
    }
    [format!("node_modules/{name}\""), format!("\"{name}\": {{")].iter().any(|entry| file.after.contains(entry))
        || file
            .after
            .lines()
            .any(|line| line.trim_start_matches([' ', '"', '\'', '/']).starts_with(&format!("{name}@")))
}

/// Whether the user has another version of a dependency than the project asks for, as after a pull with no install.
pub(super) fn is_out_of_date(project: &Project<'_>) -> bool {
    let locked = parse(&project.tree.text("package-lock.json"));
    let of_others = project.tree.text("pnpm-lock.yaml") + &project.tree.text("yarn.lock");
    let is_wrong = |package: runners::Project<'_>, name: &str, range: &str| {
        let Some(version) = installed_version(package, name) else { return false };
        if let Some(places) = locked["packages"].as_object() {
            let ending = format!("node_modules/{name}");
            let mut outwards = package.outwards().map(|outer| outer.below(project.tree.folder));
            let place = |folder: Option<&str>| folder.map_or(ending.clone(), |folder| format!("{folder}/{ending}"));
            let wanted = outwards.find_map(|folder| places.get(&place(folder))?["version"].as_str());
            return wanted.is_some_and(|wanted| wanted != version);
        }
        if let Some(wanted) = locked_by_pnpm_or_yarn(&of_others, name, range) {
            return !wanted.contains(&version);
        }
        pattern!(r"^[\^~]?((?:0\.)*\d+\.)[\d.]*$").captures(range).is_some_and(|least| !version.starts_with(&least[1]))
    };
    members(project.tree).into_iter().chain([project.tree]).any(|package| {
        dependencies(&manifest(package))
            .any(|(name, range)| is_wrong(package, name, range.as_str().unwrap_or_default()))
    })
}

/// The versions that their `lockfile` gives for a package in this `range`, if it gives any.
fn locked_by_pnpm_or_yarn(lockfile: &str, name: &str, range: &str) -> Option<BTreeSet<String>> {
    let of_pnpm = |(at, _): (usize, &str)| {
        let found =
            pattern!(r"\A'?:\s+specifier: '?(.*?)'?\s+version: (\d[\w.+-]*)").captures(&lockfile[at + name.len()..])?;
        (lockfile[..at].ends_with([' ', '\'']) && &found[1] == range).then(|| found[2].to_owned())
    };
    let of_yarn = |(at, _): (usize, &str)| {
        let entry = pattern!(r#"\A@(?:npm:)?([^,"\n]*?)(?:[,"].*)?:\s+version:? "?(\d[\w.+-]*)"#);
        let found = entry.captures(&lockfile[at + name.len()..])?;
        (lockfile[..at].ends_with([' ', '"', '\n']) && &found[1] == range).then(|| found[2].to_owned())
    };
    let versions =
        BTreeSet::from_iter(lockfile.match_indices(name).filter_map(|it| of_pnpm(it).or_else(|| of_yarn(it))));
    if versions.is_empty() { None } else { Some(versions) }
}

fn installed_version(package: runners::Project<'_>, name: &str) -> Option<String> {
    let mut folders =
        package.outwards().map(|outer| outer.user_root.join(outer.folder).join("node_modules").join(name));
    let folder = folders.find(|folder| folder.exists())?.canonicalize().ok()?;
    // A link to a member of the workspace leads to whatever version the tree has.
    if !folder.iter().any(|part| part == "node_modules") {
        return None;
    }
    parse(&fs::read_to_string(folder.join("package.json")).ok()?)["version"].as_str().map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::locked_by_pnpm_or_yarn;

    #[test]
    fn a_locked_version_is_found_by_name_and_range() {
        for lockfile in [
            "    ms:\n      specifier: ^7.0.0\n      version: 7.3.8(a@1)\n    '@a/ms':\n      specifier: ^7.0.0\n      version: 7.6.0\n",
            "\nms@^6, ms@^7.0.0:\n  version \"7.3.8\"\n\nms@^7.5.0:\n  version \"7.6.0\"\n\n\"@a/ms@^7.0.0\":\n  version \"7.6.0\"\n",
            "\n\"ms@npm:^7.0.0, ms@npm:^7.1\":\n  version: 7.3.8\n",
        ] {
            assert_eq!(
                Vec::from_iter(locked_by_pnpm_or_yarn(lockfile, "ms", "^7.0.0").unwrap()),
                ["7.3.8"],
                "{lockfile}"
            );
        }
    }
}
