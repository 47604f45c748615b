//! Finds the runners in a command, behind wrappers, package scripts, make targets and shell scripts.

use super::shell::{self, Word};
use super::{Files, pattern};

/// Scripts that call scripts are followed this far, which also ends a cycle.
const DEPTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Runner {
    Pytest,
    Unittest,
    Django,
    Cargo,
    Nextest,
    Go,
    Node,
    Jest,
    Vitest,
    Maven,
    Gradle,
}

impl Runner {
    /// `None` for a build tool, which may or may not leave a report.
    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Self::Pytest => "pytest",
            Self::Unittest | Self::Django => "unittest",
            Self::Cargo => "cargo test",
            Self::Nextest => "nextest",
            Self::Go => "go test",
            Self::Node => "node",
            Self::Jest => "jest",
            Self::Vitest => "vitest",
            Self::Maven | Self::Gradle => return None,
        })
    }

    /// The runner whose output this one's looks like.
    pub fn family(self) -> Self {
        if self == Self::Django { Self::Unittest } else { self }
    }
}

/// One start of a runner.
#[derive(Clone, Debug)]
pub(super) struct Call {
    pub runner: Runner,
    /// Where the words that name the runner end.
    pub head_end: usize,
    pub arguments: Vec<Word>,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Direct(Call),
    /// A script of package.json. Its steps' positions are in `script`.
    Package {
        words: Vec<Word>,
        script: String,
        has_hooks: bool,
        steps: Vec<Step>,
    },
    /// Any other program, with the steps that could be seen inside it.
    Other(Vec<Step>),
}

impl Step {
    pub fn calls(&self) -> Vec<&Call> {
        match self {
            Self::Direct(call) => vec![call],
            Self::Package { steps, .. } | Self::Other(steps) => steps.iter().flat_map(Self::calls).collect(),
        }
    }

    /// The programs that it comes down to, in order.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Package { steps, .. } | Self::Other(steps) if !steps.is_empty() => {
                steps.iter().flat_map(Self::leaves).collect()
            }
            _ => vec![self],
        }
    }

    pub fn direct_runner(&self) -> Option<Runner> {
        match self {
            Self::Direct(call) => Some(call.runner),
            Self::Package { steps, .. } => steps.iter().find_map(Self::direct_runner),
            Self::Other(_) => None,
        }
    }

    pub fn may_hide_a_runner(&self) -> bool {
        match self {
            Self::Direct(call) => call.runner.name().is_none(),
            Self::Package { steps, .. } => steps.iter().any(Self::may_hide_a_runner),
            Self::Other(_) => true,
        }
    }
}

pub(super) fn steps(command: &str, read: Files) -> Vec<Step> {
    steps_in(command, "", read, DEPTH)
}

fn steps_in(command: &str, folder: &str, read: Files, depth: usize) -> Vec<Step> {
    let mut folder = folder.to_string();
    let mut steps = Vec::new();
    for words in shell::commands(command) {
        let rest = unwrapped(&words);
        let texts: Vec<_> = rest.iter().map(|word| word.text.as_str()).collect();
        let file = |path: &str| read(&joined(&folder, path));
        let inside = |script: &str| if depth == 0 { Vec::new() } else { steps_in(script, &folder, read, depth - 1) };
        if let ["cd", target] = texts[..] {
            folder = joined(&folder, target);
        } else if checks_nothing(&texts) {
        } else if let Some((runner, length)) = runner(&texts, &file) {
            let (head_end, arguments) = (rest[length - 1].span.end, rest[length..].to_vec());
            steps.push(Step::Direct(Call { runner, head_end, arguments }));
        } else if let Some((script, has_hooks)) = package_script(&texts, &file) {
            steps.push(Step::Package { words: rest.to_vec(), steps: inside(&script), script, has_hooks });
        } else {
            steps.push(Step::Other(hidden_script(&texts, &file).map(|script| inside(&script)).unwrap_or_default()));
        }
    }
    steps
}

fn checks_nothing(words: &[&str]) -> bool {
    const PROGRAMS: &str = "export set echo printf source . } fi done exit trap true rm mkdir popd tee head tail";
    matches!(words, ["coverage", "report" | "xml" | "html" | "combine"])
        || words.first().is_none_or(|first| PROGRAMS.split(' ').any(|program| program == *first))
}

fn joined(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// The command without assignments, and without programs that only start another and pass its arguments on.
fn unwrapped(mut words: &[Word]) -> &[Word] {
    let takes_a_value = pattern!(
        r"^(-[upC]|--(with|with-requirements|extra|group|python|package|project|directory|env-file|source|rcfile))$"
    );
    let mut wrapped = false;
    loop {
        let texts: Vec<_> = words.iter().take(2).map(|word| word.text.as_str()).collect();
        let Some(first) = texts.first() else { return words };
        let length = match (program(first), texts.get(1).copied().unwrap_or("")) {
            _ if pattern!(r"^\w+=").is_match(first) => 1,
            _ if wrapped && first.starts_with('-') => 1 + usize::from(takes_a_value.is_match(first)),
            ("env" | "exec" | "time" | "nice" | "npx" | "uvx" | "cross-env" | "c8" | "nyc" | "xvfb-run", _) => 1,
            ("{" | "then" | "else" | "do" | "if", _) => 1,
            ("uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye", "run") | ("npm" | "pnpm" | "yarn", "exec") => 2,
            ("timeout", _) => 2,
            _ => return words,
        };
        wrapped = true;
        words = words.get(length..).unwrap_or_default();
    }
}

/// The runner, and how many words name it.
fn runner(words: &[&str], file: Files) -> Option<(Runner, usize)> {
    let after = |word: &str| words.iter().position(|other| *other == word).map(|at| at + 1);
    let second = words.get(1).copied().unwrap_or("");
    match program(words.first()?) {
        "pytest" | "py.test" => Some((Runner::Pytest, 1)),
        "manage.py" | "django-admin" if second == "test" => Some((Runner::Django, 2)),
        "cargo" => {
            let at = 1 + words[1..].iter().position(|word| !word.starts_with(['+', '-']))?;
            match words[at..] {
                ["test" | "t", ..] => Some((Runner::Cargo, at + 1)),
                ["nextest", "run" | "r", ..] => Some((Runner::Nextest, at + 2)),
                _ => None,
            }
        }
        "go" if second == "test" => Some((Runner::Go, 2)),
        "node" | "tsx" => after("--test").map(|length| (Runner::Node, length)).or_else(|| {
            let at = words.iter().position(|word| matches!(program(word), "jest" | "jest.js"))?;
            Some((Runner::Jest, at + 1))
        }),
        "jest" => Some((Runner::Jest, 1)),
        "react-scripts" if second == "test" => Some((Runner::Jest, 2)),
        "vitest" => Some((Runner::Vitest, 1 + usize::from(second == "run"))),
        "yarn" | "pnpm" if matches!(second, "jest" | "vitest") => {
            runner(&words[1..], file).map(|(runner, length)| (runner, length + 1))
        }
        "mvn" | "mvnw" => Some((Runner::Maven, 1)),
        "gradle" | "gradlew" => Some((Runner::Gradle, 1)),
        name if pattern!(r"(?i)^((python|pypy)[\d.]*|coverage|\$[({]?py\w*[)}]?)$").is_match(name) => {
            words.iter().enumerate().skip(1).find_map(|(at, word)| match (words[at - 1], program(word)) {
                ("-m", "pytest") => Some((Runner::Pytest, at + 1)),
                ("-m", "unittest") => Some((Runner::Unittest, at + 1)),
                (before, "test") if matches!(program(before), "manage.py" | "django") => Some((Runner::Django, at + 1)),
                _ if at == 1 && file(word).is_some_and(|text| text.contains("unittest.main()")) => {
                    Some((Runner::Unittest, 2))
                }
                _ => None,
            })
        }
        _ => None,
    }
}

/// The script's text, and whether another script runs before or after it.
fn package_script(words: &[&str], file: Files) -> Option<(String, bool)> {
    let ["npm" | "pnpm" | "yarn", rest @ ..] = words else { return None };
    let options = rest.iter().take_while(|word| **word != "--");
    let mut plain = options.filter(|word| !matches!(**word, "run" | "run-script" | "-s" | "--silent"));
    let name = plain.next().map(|name| if *name == "t" { "test" } else { name })?;
    if words[0] == "npm" && plain.any(|word| word.starts_with('-')) {
        return None;
    }
    let manifest: serde_json::Value = serde_json::from_str(&file("package.json")?).ok()?;
    let script = |prefix: &str| manifest["scripts"][format!("{prefix}{name}")].as_str();
    Some((script("")?.into(), script("pre").or(script("post")).is_some()))
}

fn hidden_script(words: &[&str], file: Files) -> Option<String> {
    match words {
        ["make", targets @ ..] => {
            let makefile = ["GNUmakefile", "makefile", "Makefile"].into_iter().find_map(file)?;
            Some(targets.iter().map(|target| recipe(&makefile, target, DEPTH)).collect())
        }
        ["sh" | "bash", "-c" | "-ec" | "-lc", script, ..] => Some(script.to_string()),
        ["sh" | "bash", rest @ ..] => file(rest.iter().find(|word| !word.starts_with('-'))?),
        [path, ..] if path.contains('/') => file(path).filter(|text| pattern!(r"^(#!.*sh\b|[^#])").is_match(text)),
        _ => None,
    }
}

/// The commands of a make target, after those of its prerequisites.
fn recipe(makefile: &str, target: &str, depth: usize) -> String {
    let heading = format!("{target}:");
    let mut lines = makefile.lines().skip_while(|line| !line.starts_with(&heading));
    let Some(first) = lines.next().filter(|_| depth > 0) else { return String::new() };
    let before = first[heading.len()..].split_whitespace().map(|target| recipe(makefile, target, depth - 1));
    let own = lines.take_while(|line| line.starts_with('\t'));
    before.chain(own.map(|line| format!("{}\n", line.trim_start_matches(['\t', '@', '-', '+'])))).collect()
}
