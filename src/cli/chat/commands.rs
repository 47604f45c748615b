//! What a line in a chat asks for.

use crate::cli::typing::is_command;
use crate::task::Wish;
use crate::types::text::closest;

/// Each with its argument and its job.
pub(super) const COMMANDS: [(&str, &str, &str); 15] = [
    ("/diff", "", "Show all changes so far"),
    ("/undo", "", "Undo the last turn that changed files"),
    ("/plan", "[TEXT]", "Show the plan; with text, make one and change nothing"),
    ("/go", "[TEXT]", "Stop planning, and carry the plan out"),
    ("/test", "", "Run the proof"),
    ("/apply", "", "Merge the work into your own files"),
    ("/take", "[PATH]", "Merge edits of yours that were left out into the work"),
    ("/commit", "[SUBJECT]", "Run the proof, and commit on a branch"),
    ("/pr", "[SUBJECT]", "The same, and open or update a pull request"),
    ("/model", "[NAME]", "Show or change the model"),
    ("/effort", "[LEVEL]", "Show or change how hard it thinks"),
    ("/compact", "", "Sum up the conversation, to free the context"),
    ("/cost", "", "Show the tokens and the cost"),
    ("/help", "", "Show this"),
    ("/exit", "", "Leave, as Ctrl-D does"),
];

const KEYS: [(&str, &str); 4] = [
    ("!COMMAND", "Run it where the model works, and show the model its output"),
    ("@PATH", "Show the model that file with your message"),
    ("Tab", "Complete a command or a path"),
    ("Esc, Ctrl-C", "Stop the turn. What you type during one reaches the model at its next step"),
];

pub(super) enum Line {
    Wish(Wish),
    /// It is answered with this text.
    Note(String),
    Exit,
}

/// While `is_planning`, a message revises the plan.
pub(super) fn read(line: &str, is_planning: bool) -> Line {
    if matches!(line, "exit" | "quit") {
        return Line::Note("/exit leaves the chat. The model was not asked.".into());
    }
    if !is_command(line) {
        return Line::Wish(Wish::Say { text: line.into(), plan: is_planning });
    }
    if let Some(command) = line.strip_prefix('!').map(str::trim) {
        return if command.is_empty() {
            Line::Note("Put a command after the !, as in `!git status`.".into())
        } else {
            Line::Wish(Wish::Run(command.into()))
        };
    }
    let (word, rest) = line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
    if !rest.is_empty() && COMMANDS.iter().any(|(name, argument, _)| *name == word && argument.is_empty()) {
        return Line::Note(format!("{word} takes nothing after it, so nothing was done."));
    }
    let text = if rest.is_empty() { None } else { Some(rest.to_owned()) };
    Line::Wish(match word {
        "/exit" | "/quit" => return Line::Exit,
        "/help" => return Line::Note(help()),
        "/diff" => Wish::Diff,
        "/undo" => Wish::Undo,
        "/plan" => text.map_or(Wish::Plan, |text| Wish::Say { text, plan: true }),
        "/go" => Wish::Say { text: text.unwrap_or("Carry out the plan.".into()), plan: false },
        "/test" => Wish::Test,
        "/apply" => Wish::Apply,
        "/take" => match shlex::split(rest) {
            Some(paths) => Wish::Take(paths),
            None => return Line::Note("A quote in those paths is not closed.".into()),
        },
        "/commit" | "/pr" => Wish::Commit { title: text, pr: word == "/pr" },
        "/model" => Wish::Model(text),
        "/effort" => match text.map(|level| level.parse()).transpose() {
            Ok(effort) => Wish::Effort(effort),
            Err(why) => return Line::Note(format!("The effort stays as it is: {why}")),
        },
        "/compact" => Wish::Compact,
        "/cost" => Wish::Cost,
        _ => {
            let advice = closest(word, COMMANDS.map(|(name, ..)| name))
                .map_or("/help lists them.".into(), |name| format!("Did you mean {name}?"));
            return Line::Note(format!("There is no command {word}. {advice}"));
        }
    })
}

fn help() -> String {
    let commands = COMMANDS.map(|(name, argument, job)| (format!("{name} {argument}"), job));
    let rows = commands.into_iter().chain(KEYS.map(|(key, job)| (key.into(), job)));
    rows.map(|(name, job)| format!("{name:<18} {job}\n")).collect()
}
