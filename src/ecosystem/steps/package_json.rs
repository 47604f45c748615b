//! The scripts of a `package.json` that a command runs.

use super::nested::Nested;
use super::step::{Step, Steps};
use crate::ecosystem::tree::{TreeFiles, joined};

const PACKAGE_MANAGERS: [&str; 4] = ["npm", "yarn", "pnpm", "bun"];
/// Each of their operands names scripts, with `*` for any ending.
const SCRIPT_RUNNERS: [&str; 4] = ["npm-run-all", "run-s", "run-p", "concurrently"];
/// These run a script of that name in each member of a workspace.
const MONOREPO_TOOLS: [&str; 3] = ["turbo", "lerna", "nx"];
const MEMBER_FLAGS: [&str; 10] =
    ["--workspaces", "-ws", "--workspace", "-w", "--recursive", "-r", "--filter", "-F", "workspace", "workspaces"];
const FOLDER_FLAGS: [&str; 4] = ["--prefix", "--cwd", "--dir", "-C"];

/// Adds the scripts' names to `steps`.
pub(super) fn scripts(step: &Step, files: TreeFiles<'_>, steps: &mut Steps) -> Vec<Nested> {
    let Step { command, folder, .. } = step;
    let program = command.program();
    let all_words = command.texts();
    let is_tool = [&PACKAGE_MANAGERS[..], &SCRIPT_RUNNERS, &MONOREPO_TOOLS].concat().contains(&program);
    if !is_tool && !all_words.starts_with(&["node", "--run"]) {
        return Vec::new();
    }
    let mut folder = folder.to_owned();
    let mut in_members = MONOREPO_TOOLS.contains(&program);
    let mut wanted = Vec::new();
    let mut found = Vec::new();
    let mut words = all_words.into_iter().skip(1).take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        let flag = word.split('=').next().unwrap_or(word);
        in_members |= MEMBER_FLAGS.contains(&flag) && (program, flag) != ("pnpm", "-w");
        if FOLDER_FLAGS.contains(&flag) {
            let value = word.split_once('=').map(|(_, value)| value).or_else(|| words.next());
            folder = joined(&folder, value.unwrap_or_default());
        } else if program == "concurrently" && !word.starts_with('-') && without_manager(word) == word {
            found.push(Nested {
                text: word.into(),
                folder: folder.clone(),
                file: Some(step.file.clone().unwrap_or_default()),
            });
        } else if !word.starts_with('-') && !matches!(word, "run" | "run-script") {
            let name = if word == "t" { "test" } else { without_manager(word) };
            wanted.extend([format!("pre{name}"), name.to_owned(), format!("post{name}")]);
        }
    }
    // pnpm takes `/PATTERN/` for the names that match.
    let is_open = |name: &String| name.starts_with('$') || (name.starts_with('/') && name.ends_with('/'));
    steps.is_certain &= !wanted.iter().any(is_open) && !folder.contains('$');
    steps.package_scripts.extend(wanted.iter().cloned());

    let members = files.paths.iter().filter_map(|path| path.strip_suffix("/package.json"));
    let folders =
        if in_members { members.filter(|member| member.starts_with(&folder)).collect() } else { vec![&*folder] };
    for folder in folders {
        let path = joined(folder, "package.json");
        let manifest: serde_json::Value = serde_json::from_str(&files.text(&path)).unwrap_or_default();
        let Some(scripts) = manifest["scripts"].as_object() else { continue };
        for pattern in &wanted {
            let texts =
                scripts.iter().filter(|(name, _)| names_script(pattern, name)).filter_map(|(_, text)| text.as_str());
            found.extend(texts.map(|text| Nested {
                text: text.into(),
                folder: folder.into(),
                file: Some(path.clone()),
            }));
        }
    }
    found
}

/// `concurrently` takes `npm:lint` for `npm run lint`, and any other operand for a line.
fn without_manager(word: &str) -> &str {
    word.split_once(':').filter(|(manager, _)| PACKAGE_MANAGERS.contains(manager)).map_or(word, |(_, name)| name)
}

pub(crate) fn names_script(pattern: &str, name: &str) -> bool {
    pattern.split_once('*').map_or(pattern == name, |(start, _)| name.starts_with(start))
}
