//! What `--help` says that a command takes.

use regex::Regex;

use super::world::World;

pub(crate) struct Help {
    pub(crate) commands: Vec<String>,
    /// Such as `-C=`, `--yes` and `--test=`. One that takes a value ends in `=`, and is there again with each choice.
    pub(crate) flags: Vec<String>,
}

impl Help {
    #[track_caller]
    pub(crate) fn of(world: &World, command: &[&str]) -> Self {
        let mut agent = world.command(&world.program);
        agent.args(command).arg("-h");
        let text = super::process::Running::start(&mut agent).finish().exits(0).stdout;

        let listed = text.split_once("\nCommands:\n").map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
        let name = Regex::new(r"(?m)^  ([a-z-]+)").unwrap();
        let commands = name.captures_iter(listed).map(|found| found[1].to_owned()).collect();

        let flag = Regex::new(r"(?m)^ {2,6}(?:-\w, )?(--?[\w-]+)( \[?<)?(.*(?:\n {10,}.*)*)").unwrap();
        let choices = Regex::new(r"\[possible\s+values:([^\]]+)\]").unwrap();
        let mut flags = Vec::new();
        for found in flag.captures_iter(&text) {
            let name = &found[1];
            flags.push(if found.get(2).is_some() { format!("{name}=") } else { name.to_owned() });
            if let Some(choices) = choices.captures(&found[3]) {
                flags.extend(choices[1].split(',').map(|choice| format!("{name}={}", choice.trim())));
            }
        }
        Self { commands, flags }
    }
}
