//! What is made from the commands' own definitions: shell completions, and `docs/commands.md`.

use clap_complete::Shell;
use serde_json::json;

use super::args::Cli;
use super::output::Output;
use crate::types::Result;

pub(super) fn completions(shell: Shell, output: Output) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::parser(), "agent", &mut script);
    let script = String::from_utf8_lossy(&script);
    output.result(&json!({"shell": shell.to_string(), "script": script}), |_| script.to_string())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use clap::{Arg, Command};

    use super::*;

    const OPENING: &str = "# Commands

This page is made from `--help`, which also has examples. A flag is explained under the first command that has it.
Every command takes `-C DIR`, to run as if started there, and `--json`, to print
[one JSON object](running.md#read-the-result-from-a-script).
";

    fn entry(argument: &Arg) -> String {
        let values =
            if argument.get_action().takes_values() { argument.get_value_names().unwrap_or_default() } else { &[] };
        let flag = argument.get_long().map(|long| format!("--{long}"));
        let name: Vec<_> = flag.into_iter().chain(values.iter().map(ToString::to_string)).collect();
        let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
        if argument.get_action().takes_values() {
            let choices: Vec<_> = argument.get_possible_values().iter().map(|one| one.get_name().to_owned()).collect();
            if !choices.is_empty() {
                help += &format!(" [one of: {}]", choices.join(", "));
            }
            help.extend(argument.get_default_values().first().map(|value| format!(" [default: {}]", value.display())));
        }
        format!("- `{}`: {}\n", name.join(" "), help.replace('<', "&lt;"))
    }

    /// A flag is explained under the first command that has it, and only named after that.
    fn section(command: &Command, path: &str, explained: &mut HashSet<String>) -> String {
        let name = format!("{path} {}", command.get_name());
        let mut text = format!("\n## `{name}`\n\n{}.\n", command.get_about().unwrap());
        let arguments = command
            .get_arguments()
            .filter(|one| !one.is_hide_set() && !["help", "directory", "json"].contains(&one.get_id().as_str()));
        let (own, shared): (Vec<_>, Vec<_>) =
            arguments.partition(|one| one.is_positional() || explained.insert(entry(one)));
        if !own.is_empty() {
            text += &format!("\n{}", own.into_iter().map(entry).collect::<String>());
        }
        if !shared.is_empty() {
            let flags: Vec<_> = shared.iter().map(|one| format!("`--{}`", one.get_long().unwrap())).collect();
            text += &format!("\nAlso {}.\n", flags.join(", "));
        }
        text + &subsections(command, &name, explained)
    }

    fn subsections(command: &Command, path: &str, explained: &mut HashSet<String>) -> String {
        let mut commands: Vec<_> = command.get_subcommands().filter(|one| one.get_name() != "help").collect();
        commands.sort_by_key(|one| one.get_display_order());
        commands.into_iter().map(|one| section(one, path, explained)).collect()
    }

    #[test]
    fn the_reference_is_what_the_help_says() {
        let mut parser = Cli::parser();
        parser.build();
        let page = format!("{OPENING}{}", subsections(&parser, "agent", &mut HashSet::new()));
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(file, &page).unwrap();
        }
        assert!(std::fs::read_to_string(file).unwrap() == page, "run: UPDATE_DOCS=1 cargo test --lib reference");
    }
}
