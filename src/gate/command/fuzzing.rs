//! What must hold for any bytes that are given as shell text. None is run.

use std::sync::LazyLock;

use super::{Permission, Policy};
use crate::config::{CommandRules, Rules};
use crate::ecosystem::steps::Steps;
use crate::ecosystem::tree::TreeFiles;
use crate::shell::Script;

/// What follows the first NUL is the content of the files that the line may lead to.
pub(crate) fn check(bytes: &[u8]) {
    static LAX: LazyLock<Policy> = LazyLock::new(|| denying(&[]));
    static STRICT: LazyLock<Policy> = LazyLock::new(|| denying(&["ls"]));
    let text = String::from_utf8_lossy(bytes);
    let (line, file) = text.split_once('\0').unwrap_or((&text, ""));

    let script = Script::parse(line);
    let words = script.words.iter().chain(script.commands.iter().flat_map(|command| &command.words));
    words.for_each(|word| assert!(line.get(word.span.clone()).is_some(), "{word:?} lies outside the line"));
    let marked = Script::without_hidden_failures(line);
    let mut rest = marked.chars();
    assert!(line.chars().all(|letter| rest.any(|other| other == letter)), "a part of the line was lost");

    let strictly = STRICT.judge(line).permission;
    assert!(
        matches!(strictly, Permission::Deny(_)) || strictly == LAX.judge(line).permission,
        "a rule to deny loosened it"
    );
    assert!(matches!(LAX.judge(&format!("git push\n{line}")).permission, Permission::Deny(_)), "it lifts a denial");

    let paths = ["Makefile", "check.sh", "package.json", "tox.ini"].map(String::from);
    Steps::of(line, TreeFiles { paths: &paths, read: &|_| Some(file.into()) });
}

fn denying(commands: &[&str]) -> Policy {
    let deny = commands.iter().map(|command| (*command).into()).collect();
    let commands = CommandRules { deny, ..CommandRules::default() };
    Policy::new(&Rules { commands, ..Rules::default() }).expect("the rules are constants")
}
