//! From what the user names to a worker that can be started.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::environment::{self, find_program};
use super::presets::{self, Preset};
use crate::config::Env;
use crate::shell::Script;
use crate::types::text::{headline, is_listed, shell_word};
use crate::types::{Error, Result};

pub(super) const TIMEOUT_VARIABLE: &str = "AGENT_WORKER_TIMEOUT";
const USUAL_TIMEOUT: Duration = Duration::from_secs(3600);
/// What may start a command line, though no file has its name.
const BUILT_IN: &str = ". : cd command eval exec exit export set source trap ulimit umask unset";

pub(crate) struct WorkerCommand {
    /// As `worker:codex`. It is published, so of a command line it has only the program.
    pub name: String,
    pub(super) kind: Kind,
    pub(super) timeout: Duration,
    /// No variable that holds it is passed on.
    pub(super) github_tokens: Vec<String>,
}

pub(super) enum Kind {
    Preset { preset: Preset, program: PathBuf, model: Option<String> },
    Line(String),
}

impl WorkerCommand {
    /// `spec` is a preset, with `:MODEL` or without, or a command line. Checks that its program is there, and runs nothing.
    pub fn find(spec: &str, env: &Env) -> Result<Self> {
        let (first, model) = spec.split_once(':').map_or((spec, None), |(first, model)| (first, Some(model.trim())));
        let (name, kind) = match Preset::named(first.trim()) {
            Some(preset) => {
                let program = preset.find()?;
                if let Some(package) = preset.missing_for_its_sandbox() {
                    let hint = format!("install it; on Debian and Ubuntu: apt install {package}");
                    return Err(Error::usage(format!("the sandbox of the worker `{first}` needs {package}"), hint));
                }
                let model = model.filter(|model| !model.is_empty()).map(Into::into);
                (spec.to_owned(), Kind::Preset { preset, program, model })
            }
            None => (program_of(spec)?, Kind::Line(spec.into())),
        };
        let seconds = env.get(TIMEOUT_VARIABLE).map(|text| text.parse::<std::num::NonZeroU32>()).transpose();
        let seconds = seconds.map_err(|_| {
            let hint = "set it to the whole seconds that one start of the worker may take, such as 7200";
            Error::usage(format!("{TIMEOUT_VARIABLE} is not a positive whole number"), hint)
        })?;
        Ok(Self {
            name: format!("worker:{}", headline(&name, 80)),
            kind,
            timeout: seconds.map_or(USUAL_TIMEOUT, |seconds| Duration::from_secs(seconds.get().into())),
            github_tokens: environment::GITHUB_TOKENS.iter().filter_map(|name| env.get(name)).map(Into::into).collect(),
        })
    }
}

/// `spec` with its program named from the root, if it is named from `dir`. In the private checkout, the same path would
/// lead to a file of the repository's, which the worker itself can change.
pub(crate) fn anchored(spec: &str, dir: &Path) -> String {
    let whole = |path: &str| std::path::absolute(dir.join(path)).map(|path| shell_word(&path.to_string_lossy()));
    // A path with a space in it, as the shell hands it over.
    if spec.contains('/') && dir.join(spec).is_file() {
        return whole(spec).unwrap_or(spec.into());
    }
    let mut line = spec.to_owned();
    for command in Script::parse(spec).commands.iter().rev() {
        if let Some(word) = command.words.first().filter(|word| !word.expands && !word.span.is_empty())
            && word.text.contains('/')
            && !word.text.starts_with(['/', '~'])
            && let Ok(path) = whole(&word.text)
        {
            line.replace_range(word.span.clone(), &path);
        }
    }
    line
}

/// The name of the first program in `line`, unless that is known to be missing.
fn program_of(line: &str) -> Result<String> {
    let script = Script::parse(line);
    let Some((command, word)) = script.commands.first().and_then(|first| Some((first, first.words.first()?))) else {
        return Err(Error::usage("the worker's command line runs nothing", presets::HOW_TO_NAME));
    };
    let can_tell = script.is_plain && !word.expands && !word.text.starts_with('~') && !is_listed(BUILT_IN, &word.text);
    if can_tell && find_program(&word.text).is_none() {
        let cause = format!("the worker `{}` is not found, or is not executable", headline(&word.text, 200));
        let hint = format!("a script needs its path, as in ./work.sh, and `chmod +x`; {}", presets::HOW_TO_NAME);
        return Err(Error::usage(cause, hint));
    }
    Ok(command.program().into())
}
