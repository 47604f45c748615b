//! The install of what the user's own Python environment lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::environments::added_packages;
use super::installed::{differs_from, installed_in, is_unmet, unmet_requirements};
use super::layout::{Environment, Manager, reads_changed_metadata};
use super::lines::{FUNCTIONS, python, quoted, relock, sync_line, without_the_project};
use super::requirements::{
    all_installable, from_an_index, includes, installable, is_requirements_file, name_of, other_inputs,
};
use super::sets::{self, Kind};
use super::wanted::{Wanted, own_requirements};
use crate::ecosystem::packages::{Manifest, Project, Recipe};
use crate::ecosystem::runners;
use crate::ecosystem::tree::{folder_of, joined};
use crate::types::text::{pattern, shell_word};

/// What the project asks for and the user lacks, into the private copy of their environment or beside one that cannot
/// be copied. The checks may run without what the base asks for too.
pub(super) fn additions(project: &Project<'_>, environment: &Environment) -> Vec<Recipe> {
    let installed = match environment {
        Environment::Copied(folder) => installed_in(folder, project.checkout, project.tree.user_root),
        _ => BTreeMap::new(),
    };
    if let Some(folder) = synced_folder(project, environment) {
        let lockfile = project.tree.text(&format!("{}.lock", Manager::of(project).program()));
        let is_wanted = project.is_changed || differs_from(&lockfile, &installed);
        return Vec::from_iter(is_wanted.then(|| Recipe { is_optional: !project.is_changed, ..sync(project, folder) }));
    }
    let mut recipes = Vec::new();
    let added = added_by(project, all_installable);
    let unmet = &unmet_requirements(project, &installed) - &added;
    if !unmet.is_empty() {
        recipes.push(Recipe { is_optional: true, ..pip_install(project, environment, &unmet) });
    }
    if !added.is_empty() {
        // pip finds a conflict only among what it is given, so it also gets what is installed from the same list.
        let lists = installed_together(project)
            .into_iter()
            .map(|list| BTreeSet::from_iter(list.iter().filter_map(|line| from_an_index(line))));
        let beside = lists.filter(|list| !list.is_disjoint(&added)).flatten();
        let is_met = |line: &String| installed.contains_key(&name_of(line)) && !is_unmet(line, &installed);
        let wanted = beside.filter(is_met).chain(added.clone()).collect();
        recipes.push(Recipe {
            shown: format!("pip install {}", quoted(&added)),
            ..pip_install(project, environment, &wanted)
        });
    }
    recipes
}

fn sync(project: &Project<'_>, environment: &Path) -> Recipe {
    let manager = Manager::of(project);
    let line = format!("{} {}", sync_line(manager, &Wanted::of(project, true, true)), without_the_project(manager));
    let path = shell_word(&environment.to_string_lossy());
    let program = manager.program();
    let script = format!(
        "{FUNCTIONS}provide {program}; export VIRTUAL_ENV={path} UV_PROJECT_ENVIRONMENT={path}\n{}\n{line}",
        relock(manager)
    );
    Recipe { script, ..Recipe::of(line) }
}

fn pip_install(project: &Project<'_>, environment: &Environment, wanted: &BTreeSet<String>) -> Recipe {
    let shown = format!("pip install {}", quoted(wanted));
    let limits = r#""$TMPDIR/constraints.txt""#;
    let install = format!("install -c {limits} {}", quoted(wanted));
    let python = python(environment);
    // uv comes last, as it ignores pip's index settings.
    let script = match environment {
        Environment::Copied(_) => format!(
            "if {python} -I -m pip --version >/dev/null 2>&1; then {python} -I -m pip {install}; \
             elif python3 -I -m pip --python {python} --version >/dev/null 2>&1; \
             then python3 -I -m pip --python {python} {install}; else uv pip {install} --python {python}; fi"
        ),
        _ => {
            let folder = shell_word(&added_packages(project.checkout).to_string_lossy());
            format!(
                "if python3 -I -m pip --version >/dev/null 2>&1; then python3 -I -m pip {install} --target {folder}; \
                     else uv pip {install} --target {folder}; fi"
            )
        }
    };
    let script = format!("printf '%s\\n' {} >{limits}; {script}", quoted(constraints(project, wanted)));
    Recipe { script, ..Recipe::of(shown) }
}

/// The indexes and what `-c` lays down in the lists that ask for one of `wanted`. Hashes are left out, or pip would want
/// one for each.
fn constraints(project: &Project<'_>, wanted: &BTreeSet<String>) -> BTreeSet<String> {
    let root = runners::Project { folder: "", ..project.tree };
    let option = pattern!(r"^(?:-c|--constraint)[ =]*(\S+)");
    let mut found = BTreeSet::new();
    for Manifest { path, .. } in project.manifests.iter().filter(|it| is_requirements_file(&it.path)) {
        let lines = sets::file(root, path, sets::DEEPEST);
        if lines.iter().filter_map(|line| from_an_index(line)).any(|line| wanted.contains(&line)) {
            let files = lines.iter().filter_map(|line| Some(joined(folder_of(path), &option.captures(line)?[1])));
            let limits = files.flat_map(|file| sets::file(root, &file, sets::DEEPEST));
            let says_where = pattern!(r"^(-[if]|--((extra-)?index-url|no-index|find-links))\b");
            found.extend(lines.iter().filter(|line| says_where.is_match(line)).cloned());
            // pip takes no extras there.
            found.extend(limits.filter_map(|line| from_an_index(&line)).filter(|line| !line.contains('[')));
        }
    }
    found
}

/// The requirements of each file with those that it takes in, and the project's own with its extras for tests.
fn installed_together(project: &Project<'_>) -> Vec<Vec<String>> {
    let mut own = own_requirements(project);
    own.extend(Wanted::of(project, true, false).spelt_out(Kind::Extra).cloned());
    let root = runners::Project { folder: "", ..project.tree };
    let files = project.manifests.iter().filter(|it| is_requirements_file(&it.path));
    files.map(|it| sets::file(root, &it.path, sets::DEEPEST)).chain([own]).collect()
}

/// Whether a fresh install would differ in a way that [`additions`] cannot bring about.
pub(super) fn leaves_out_a_change(project: &Project<'_>) -> bool {
    let environment = Environment::of(project);
    if matches!(environment, Environment::New(_)) {
        return false;
    }
    needs_a_fresh_install(project)
        || (matches!(environment, Environment::Outside) && reads_changed_metadata(project))
        || (synced_folder(project, &environment).is_none() && locks_other_versions(project))
}

/// The files beside its manifests that say or hold what is installed.
pub(super) fn other_install_inputs(project: &Project<'_>) -> Vec<String> {
    let named = project.manifests.iter().flat_map(|it| other_inputs(&it.path, &it.after));
    named.filter(|path| project.base.files.has(path)).collect()
}

/// Whether one of those changes, a requirement that is installed already gains a condition, or a list takes in a file
/// that is gone.
pub(super) fn needs_a_fresh_install(project: &Project<'_>) -> bool {
    if other_install_inputs(project).iter().any(|path| project.changes(path)) {
        return true;
    }
    project.manifests.iter().any(|Manifest { path, before, after, .. }| {
        let [old, new] = [before, after].map(|text| installable(path, text));
        let marker = |line: &str| line.split_once(';').map(|(_, marker)| marker.replace([' ', '"', '\''], ""));
        let gains_a_marker = |line: &String| {
            let earlier: Vec<_> = old.iter().filter(|it| name_of(it) == name_of(line)).map(|it| marker(it)).collect();
            marker(line).is_some() && !earlier.is_empty() && !earlier.contains(&marker(line))
        };
        let is_lost = |file: &String| {
            !project.tree.files.has(file) && (project.base.files.has(file) || !includes(path, before).contains(file))
        };
        new.difference(&old).any(gains_a_marker) || includes(path, after).iter().any(is_lost)
    })
}

fn locks_other_versions(project: &Project<'_>) -> bool {
    project.manifests.iter().filter(|it| it.path.ends_with(".lock")).any(|Manifest { before, after, .. }| {
        let versions = pattern!(r#"(?m)^name = .*\s+version = .*|"version": "==.*?""#);
        let [old, new] = [before, after]
            .map(|text| BTreeSet::from_iter(versions.find_iter(text).map(|it| it.as_str().replace('\r', ""))));
        !new.is_subset(&old) && (!old.is_subset(&new) || added_requirements(project).is_empty())
    })
}

/// The environment, if the project's manager installs its lockfile there.
fn synced_folder<'a>(project: &Project<'_>, environment: &'a Environment) -> Option<&'a Path> {
    let Environment::Copied(folder) = environment else { return None };
    if project.has(&format!("{}.lock", Manager::of(project).program())) { Some(folder) } else { None }
}

pub(super) fn added_requirements(project: &Project<'_>) -> BTreeSet<String> {
    added_by(project, installable)
}

fn added_by(project: &Project<'_>, requirements: fn(&str, &str) -> BTreeSet<String>) -> BTreeSet<String> {
    let docs = joined(project.tree.folder, "docs");
    let mut added = BTreeSet::new();
    for Manifest { path, before, after, .. } in &project.manifests {
        if !Path::new(path).starts_with(&docs) {
            added.extend(&requirements(path, after) - &requirements(path, before));
        }
    }
    added
}
