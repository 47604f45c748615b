//! The test command of a package or a workspace.

use serde_json::Value;

use crate::ecosystem::runners::Project;
use crate::ecosystem::steps::Step;
use crate::ecosystem::tree::joined;

const LOCKFILES: [(&str, &str); 3] = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("npm", "package-lock.json")];
const SOME_MEMBERS: [&str; 7] = ["-w", "--workspace", "workspace", "-F", "--filter", "--scope", "affected"];
const ALL_MEMBERS: [&str; 5] = ["-ws", "--workspaces", "workspaces", "-r", "--recursive"];

pub(super) fn command(project: Project<'_>) -> Option<String> {
    let root = manifest(project, "package.json");
    let manager = package_manager(project);
    if test_script(&root).is_some() {
        return Some(format!("{manager} test"));
    }
    let command = match manager {
        "npm" if !root["workspaces"].is_null() => "npm test --workspaces --if-present",
        "pnpm" if project.has("pnpm-workspace.yaml") => "pnpm --recursive test",
        _ => return None,
    };
    let mut members = project.paths().filter(|path| path.ends_with("/package.json"));
    if members.any(|path| test_script(&manifest(project, path)).is_some()) { Some(command.into()) } else { None }
}

pub(super) fn run_the_test_script(steps: &[Step], project: Project<'_>) -> bool {
    let path = joined(project.folder, "package.json");
    let has_flag = |flags: &[&str]| {
        let mut words = steps.iter().filter(|step| step.is_followed).flat_map(|step| step.command.texts());
        words.any(|word| flags.contains(&word.split('=').next().unwrap_or(word)))
    };
    // Steps follow a workspace's command into every package below it, members or not.
    let is_left_out = has_flag(&SOME_MEMBERS) || (has_flag(&ALL_MEMBERS) && !is_a_member(project));
    let manifest = manifest(project, "package.json");
    let is_of_the_script = |step: &Step| {
        let names_program = test_script(&manifest).is_some_and(|script| script.contains(step.command.program()));
        step.file.as_ref() == Some(&path) && names_program
    };
    !is_left_out && steps.iter().any(is_of_the_script)
}

fn is_a_member(project: Project<'_>) -> bool {
    project.outwards().any(|outer| {
        let Some(folder) = project.below(outer.folder) else { return false };
        let patterns = member_patterns(outer);
        let matches = |pattern: &str| {
            let glob = globset::GlobBuilder::new(&joined("", pattern)).literal_separator(true).build();
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(folder))
        };
        let is_excluded = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(matches);
        !is_excluded && patterns.iter().any(|pattern| matches(pattern))
    })
}

fn member_patterns(project: Project<'_>) -> Vec<String> {
    let workspaces = &manifest(project, "package.json")["workspaces"];
    let listed = workspaces.as_array().or(workspaces["packages"].as_array());
    let for_pnpm = project.text("pnpm-workspace.yaml");
    let items = for_pnpm.lines().filter_map(|line| line.trim().strip_prefix("- "));
    let patterns = listed.into_iter().flatten().filter_map(Value::as_str).chain(items);
    patterns.map(|pattern| pattern.trim_matches([' ', '\'', '"']).into()).collect()
}

/// That of the nearest folder which says.
fn package_manager(project: Project<'_>) -> &'static str {
    for outer in project.outwards() {
        let manifest = manifest(outer, "package.json");
        let declared = manifest["packageManager"].as_str().unwrap_or("");
        if let Some((name, _)) = LOCKFILES.iter().find(|(name, lock)| declared.starts_with(name) || outer.has(lock)) {
            return name;
        }
    }
    "npm"
}

fn manifest(project: Project<'_>, path: &str) -> Value {
    serde_json::from_str(&project.text(path)).unwrap_or_default()
}

fn test_script(manifest: &Value) -> Option<&str> {
    let script = manifest["scripts"]["test"].as_str();
    script.filter(|script| !script.trim().is_empty() && !script.contains("no test specified"))
}
