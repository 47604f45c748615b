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
    use clap::{Arg, Command};

    use super::*;

    const OPENING: &str = "# Commands

This page is made from `agent --help` by a test. [Running](running.md) explains approval, statuses, exit codes and JSON.

Every command takes `-C DIR`, to run as if started there, and `--json`, to print its result as one JSON object.
";

    fn row(argument: &Arg) -> String {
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
        format!("| `{}` | {} |\n", name.join(" ").replace('|', "\\|"), help.replace('<', "&lt;").replace('|', "\\|"))
    }

    /// The flags that a command shares with `task` are only named.
    fn section(command: &Command, path: &str, of_task: &[String]) -> String {
        let name = format!("{path} {}", command.get_name());
        let mut text = format!("\n## `{name}`\n\n{}.\n", command.get_about().unwrap());
        let arguments = command
            .get_arguments()
            .filter(|one| !one.is_hide_set() && !["help", "directory", "json"].contains(&one.get_id().as_str()));
        let (shared, own): (Vec<_>, Vec<_>) =
            arguments.partition(|one| name != "agent task" && of_task.contains(&row(one)));
        if !own.is_empty() {
            text += &format!("\n| Argument | Meaning |\n|---|---|\n{}", own.into_iter().map(row).collect::<String>());
        }
        if !shared.is_empty() {
            let flags: Vec<_> = shared.iter().map(|one| format!("`--{}`", one.get_long().unwrap())).collect();
            text += &format!("\nAs for `task`: {}.\n", flags.join(", "));
        }
        if let Some(help) = command.get_after_help().map(ToString::to_string) {
            text += &format!(
                "\n```sh\n{}```\n",
                help.lines().skip(1).map(|line| format!("{}\n", line.trim())).collect::<String>()
            );
        }
        text + &subsections(command, &name, of_task)
    }

    fn subsections(command: &Command, path: &str, of_task: &[String]) -> String {
        let mut commands: Vec<_> = command.get_subcommands().filter(|one| one.get_name() != "help").collect();
        commands.sort_by_key(|one| one.get_display_order());
        commands.into_iter().map(|one| section(one, path, of_task)).collect()
    }

    #[test]
    fn the_reference_is_what_the_help_says() {
        let mut parser = Cli::parser();
        parser.build();
        let of_task: Vec<_> = parser.find_subcommand("task").unwrap().get_arguments().map(row).collect();
        let page = format!("{OPENING}{}", subsections(&parser, "agent", &of_task));
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(file, &page).unwrap();
        }
        assert!(std::fs::read_to_string(file).unwrap() == page, "run: UPDATE_DOCS=1 cargo test --lib reference");
    }
}
