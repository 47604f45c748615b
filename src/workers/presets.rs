//! How each known agent is told to work unasked, in its own sandbox, and with none of the repository's settings.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::environment::find_program;
use crate::types::{Effort, Error, Result};

pub(super) const HOW_TO_NAME: &str =
    "name codex, claude or gemini, or a command line that takes its task on standard input";
/// It passes over a setting that it does not know, so an older one might run with no sandbox.
const OLDEST_GEMINI: [u32; 2] = [0, 72];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Preset {
    Codex,
    Claude,
    Gemini,
}

pub(super) struct Invocation {
    pub arguments: Vec<String>,
    pub variables: &'static [(&'static str, &'static str)],
    /// A folder of the checkout, and the `settings.json` that is all it holds while the worker runs.
    pub settings: Option<(&'static str, Value)>,
}

impl Preset {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Codex, Self::Claude, Self::Gemini].into_iter().find(|preset| preset.program() == name)
    }

    fn program(self) -> &'static str {
        match self {
            Self::Codex => "codex",
            Self::Claude => "claude",
            Self::Gemini => "gemini",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::Codex => "@openai/codex",
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Gemini => "@google/gemini-cli",
        }
    }

    pub fn how_to_log_in(self) -> &'static str {
        match self {
            Self::Codex => "run `codex login`, or set CODEX_API_KEY",
            Self::Claude => "run `claude` and /login, or set CLAUDE_CODE_OAUTH_TOKEN or ANTHROPIC_API_KEY",
            Self::Gemini => "run `gemini` and sign in, or set GEMINI_API_KEY",
        }
    }

    /// Its program.
    pub fn find(self) -> Result<PathBuf> {
        let install = format!("run: npm install --global {}", self.package());
        let program = find_program(self.program())
            .ok_or_else(|| Error::usage(format!("the worker `{}` is not on PATH", self.program()), &install))?;
        if self == Self::Gemini && npm_version(&program, self.package()).is_some_and(|found| found < OLDEST_GEMINI) {
            let [major, minor] = OLDEST_GEMINI;
            return Err(Error::usage(format!("the preset needs Gemini CLI {major}.{minor} or later"), install));
        }
        Ok(program)
    }

    /// What its sandbox needs and this machine lacks. Without that its commands fail, and it may still exit with 0.
    pub fn missing_for_its_sandbox(self) -> Option<&'static str> {
        let needed: &[_] = match self {
            _ if !cfg!(target_os = "linux") => &[],
            Self::Codex => &[],
            Self::Claude => &[("bwrap", "bubblewrap"), ("socat", "socat")],
            Self::Gemini => &[("bwrap", "bubblewrap")],
        };
        needed.iter().find(|(program, _)| find_program(program).is_none()).map(|(_, package)| *package)
    }

    /// It may also write in `folders`.
    pub fn invocation(self, model: Option<&str>, effort: Option<&Effort>, folders: &[PathBuf]) -> Invocation {
        let words = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
        let each_folder = |flag: &str| folders.iter().map(|it| format!("{flag}={}", it.display())).collect::<Vec<_>>();
        let mut invocation = match self {
            // It takes no settings, hooks or servers from a folder that the user has not trusted.
            Self::Codex => {
                let mut arguments = words(
                    "exec --sandbox workspace-write --ephemeral --color never --ignore-rules --skip-git-repo-check \
                     -c approval_policy=never -c features.unbounded_connection_retries=false",
                );
                arguments.extend(effort.iter().flat_map(|level| words(&format!("-c model_reasoning_effort={level}"))));
                arguments.extend(each_folder("--add-dir"));
                Invocation { arguments, variables: &[], settings: None }
            }
            Self::Claude => {
                let mut arguments = words(
                    "--print --permission-mode acceptEdits --no-session-persistence --setting-sources user \
                     --strict-mcp-config --allowedTools Bash --settings",
                );
                let sandbox = json!({"enabled": true, "failIfUnavailable": true, "autoAllowBashIfSandboxed": true,
                    "allowUnsandboxedCommands": false});
                arguments.push(json!({"sandbox": sandbox}).to_string());
                arguments.extend(effort.map(|level| format!("--effort={level}")));
                arguments.extend(each_folder("--add-dir"));
                Invocation { arguments, variables: &[], settings: None }
            }
            // It works only in a folder that it trusts, and no flag keeps it from what it finds there.
            Self::Gemini => {
                let mut settings = json!({"security": {"toolSandboxing": true}, "advanced": {"ignoreLocalEnv": true}});
                if let Some(level) = effort {
                    let thinking = json!({"thinkingConfig": {"thinkingLevel": level.as_str().to_uppercase()}});
                    settings["modelConfigs"]["customOverrides"] = json!([{"match": {"overrideScope": "core"}, "modelConfig": {"generateContentConfig": thinking}}]);
                }
                Invocation {
                    arguments: [
                        words("--approval-mode yolo --output-format json"),
                        each_folder("--include-directories"),
                    ]
                    .concat(),
                    // GEMINI_SANDBOX would start a container, in place of the sandbox that the settings ask for.
                    variables: &[
                        ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
                        ("GEMINI_SANDBOX", "false"),
                        ("NO_BROWSER", "true"),
                    ],
                    settings: Some((".gemini", settings)),
                }
            }
        };
        invocation.arguments.extend(model.map(|model| format!("--model={model}")));
        invocation
    }

    /// Whether a new file is one that its sandbox has mounted something on, and not taken away.
    pub fn is_placeholder(self, path: &str, found: &Metadata) -> bool {
        let is_geminis = self == Self::Gemini && [".gitignore", ".geminiignore"].contains(&path);
        found.len() == 0 && (found.permissions().readonly() || is_geminis)
    }

    /// As text, Gemini CLI would print all that it said on the way too.
    pub fn reply_in(self, output: &str) -> Option<String> {
        if self == Self::Gemini {
            Some(serde_json::from_str::<Value>(output).ok()?["response"].as_str()?.into())
        } else {
            None
        }
    }
}

/// The major and minor version of the `package` that `program` belongs to. Asking the program takes seconds.
fn npm_version(program: &Path, package: &str) -> Option<[u32; 2]> {
    let real = program.canonicalize().ok()?;
    let read = |folder: &Path| serde_json::from_slice::<Value>(&std::fs::read(folder.join("package.json")).ok()?).ok();
    let manifest = real.ancestors().filter_map(read).find(|manifest| manifest["name"] == package)?;
    let mut numbers = manifest["version"].as_str()?.split('.').map(str::parse);
    Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
}
