//! The test command of a package or a workspace.

use serde_json::Value;

use crate::ecosystem::node::workspace::{is_a_member, manifest, members, package_manager};
use crate::ecosystem::runners::Project;
use crate::ecosystem::steps::{Step, Steps};
use crate::ecosystem::tree::{file_name, joined};
use crate::shell::{Command, Script};
use crate::types::text::{is_listed, pattern, shell_word};

const SOME_MEMBERS: &str =
    "-w --workspace workspace -F --filter --scope affected --affected --since --ignore --exclude";
const ALL_MEMBERS: &str = "-ws --workspaces workspaces -r --recursive turbo lerna";

pub(super) fn command(project: Project<'_>) -> Option<String> {
    let manager = package_manager(project);
    if test_script(&manifest(project)).is_some() {
        return Some(without_online_scripts(project, manager));
    }
    // The manager says best what is wrong with a broken manifest. Below the root, it may be a template.
    if project.folder.is_empty() && manifest(project).is_null() && project.text("package.json").contains(r#""test""#) {
        return Some(format!("{manager} test"));
    }
    let command = match manager {
        "npm" => "npm test --workspaces --if-present",
        "pnpm" => "pnpm --recursive test",
        _ => return None,
    };
    if is_only_its_members(project) { Some(command.into()) } else { None }
}

/// Whether a workspace has no tests but those of its members.
pub(super) fn is_only_its_members(project: Project<'_>) -> bool {
    test_script(&manifest(project)).is_none()
        && members(project).into_iter().any(|member| test_script(&manifest(member)).is_some())
}

/// An audit or an upload of coverage, before or after the tests, says nothing of a change and needs the network.
fn without_online_scripts(project: Project<'_>, manager: &str) -> String {
    let scripts = &manifest(project)["scripts"];
    let steps_of = |name: &str| {
        Steps::of(&format!("cd {} && npm run {name}", shell_word(&format!("./{}", project.folder))), project.files)
    };
    let is_online = |name: &str| {
        let online = pattern!(r"^(aud|audit|codecov|coveralls|nsp|snyk)( |$)|^(npm|pnpm|yarn)(@\S+)? (npm )?audit");
        let steps = if scripts[name].is_string() { steps_of(name).list } else { Vec::new() };
        steps.iter().any(|step| online.is_match(&step.command.texts().join(" ")))
            && steps.iter().all(|step| runner_of(step).is_none())
    };
    // `--ignore-scripts` would also leave out the `pre` and `post` scripts of those that `test` runs.
    let has_inner_hooks = || {
        let Steps { list, package_scripts: names, .. } = steps_of("test");
        let run = names.iter().filter(|name| scripts[*name].is_string());
        let mut hooked = run.filter_map(|name| name.strip_prefix("pre").or(name.strip_prefix("post")));
        let own = Some(joined(project.folder, "package.json"));
        let is_a_members = |step: &Step| step.file != own && step.file.iter().any(|it| it.ends_with("package.json"));
        hooked.any(|name| name != "test" && names.contains(name)) || list.iter().any(is_a_members)
    };
    if manager != "npm" || !["pretest", "posttest"].into_iter().any(is_online) || has_inner_hooks() {
        return format!("{manager} test");
    }
    let offline = ["pretest", "test", "posttest"].into_iter().filter(|name| *name == "test" || !is_online(name));
    let lines = offline.filter(|name| scripts[name].is_string()).map(|name| match name {
        "test" => "npm test --ignore-scripts".into(),
        _ => format!("npm run {name}"),
    });
    lines.collect::<Vec<String>>().join(" && ")
}

pub(super) fn runner_of(step: &Step) -> Option<&'static str> {
    let names: Vec<_> = step.command.texts().into_iter().map(file_name).collect();
    let by_name = |name: &str| ["jest", "vitest", "mocha"].into_iter().find(|runner| *runner == name);
    match names[..] {
        ["node" | "tsx", ..] if names.contains(&"--test") => Some("node"),
        ["node", ..] => names.iter().find_map(|name| by_name(name.trim_end_matches(".js"))),
        ["react-scripts", "test", ..] => Some("jest"),
        ["yarn" | "pnpm", name, ..] | [name, ..] => by_name(name),
        [] => None,
    }
}

pub(super) fn run_the_test_script(steps: &[Step], project: Project<'_>) -> bool {
    let path = joined(project.folder, "package.json");
    let has_flag = |flags: &str| {
        let mut words = steps.iter().filter(|step| step.is_followed).flat_map(|step| step.command.texts());
        words.any(|word| is_listed(flags, word.split('=').next().unwrap_or(word)))
    };
    // Steps follow a workspace's command into every package below it, members or not.
    let is_left_out = has_flag(SOME_MEMBERS) || (has_flag(ALL_MEMBERS) && !is_a_member(project));
    let manifest = manifest(project);
    let Some(script) = test_script(&manifest).map(Script::parse) else { return false };
    let is_run = |command: &Command| {
        let is_same =
            |step: &Step| step.file.as_ref() == Some(&path) && step.command.words == command.unwrapped().words;
        is_listed("cd pushd popd", command.program()) || steps.iter().any(is_same)
    };
    !is_left_out && !script.commands.is_empty() && script.commands.iter().all(is_run)
}

fn test_script(manifest: &Value) -> Option<&str> {
    let script = manifest["scripts"]["test"].as_str();
    script.filter(|script| !script.trim().is_empty() && !script.contains("no test specified"))
}
