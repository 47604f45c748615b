//! The commands. Doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::num::NonZeroU64;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::parser::ValueSource;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::flags::REFUSED_FLAGS;
use crate::types::{CheckOptions, Decision, Limits, ModelOptions, Options, SandboxOptions};

/// A coding agent whose pull requests carry their own proof
#[derive(Debug, Parser)]
#[command(name = "agent", version, max_term_width = 110)]
#[command(after_help = "Examples:
  agent demo                                   See a whole run, with no key and no network
  agent task \"Fix the discount bug\" --pr       Turn a task into a tested pull request
  agent task --help                            The flags of one command")]
pub(super) struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = "Global options")]
    pub directory: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Do one task on a fresh branch, and commit it if the tests agree
    #[command(after_help = "Examples:
  agent task \"Fix the discount bug\" --test \"python3 -m unittest -v\"
  agent task --issue 42 --pr
  agent task --test \"cargo test parser\"
  agent task - --plan < task.md")]
    Task {
        /// What to do, or - to read it from standard input [default: make --test pass, or ask]
        text: Option<OsString>,
        #[command(flatten)]
        options: Options,
        /// Do not look for a test command; with none, nothing is verified
        #[arg(long, conflicts_with_all = ["test", "tdd"], help_heading = "Checks")]
        no_test_detection: bool,
    },
    /// Put a ready-made unified diff through the same gates, with no model
    #[command(after_help = "Examples:
  agent apply fix.diff --test \"cargo test\" --pr --title \"Fix the discount\"
  git diff main..spike | agent apply - --yes")]
    Apply {
        /// The diff, or - to read it from standard input
        #[arg(value_name = "DIFF_FILE")]
        file: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Go on with a run, with the flags it was started with
    #[command(after_help = "Examples:
  agent resume --approve
  agent resume k3f9 --reject \"Keep the rate in one constant\"
  agent resume --answer \"Use the rate in the report\"
  agent resume --message \"Add a line to the changelog\"
  agent resume --yes --max-steps 80
  agent resume k3f9 --from 4")]
    Resume {
        /// A run's id, or its start or end [default: the latest in this repository]
        run: Option<String>,
        /// Keep only the first STEP steps, as `agent runs show` numbers them; 0 starts over
        #[arg(long, value_name = "STEP", conflicts_with_all = ["approve", "reject"])]
        from: Option<u32>,
        #[command(flatten)]
        approval: Approval,
        /// Answer the question that the model has asked
        #[arg(long, value_name = "TEXT", conflicts_with_all = ["approve", "reject"], allow_hyphen_values = true)]
        answer: Option<String>,
        /// Say more to the model: revise a plan, give a hint, or ask for one more commit on the run's branch
        #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
        message: Option<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Run the proof for any branch or commit; only --cross-check needs a model
    #[command(after_help = "Examples:
  agent verify
  agent verify --include-dirty
  agent verify origin/their-fix --base main --test \"cargo test\"
  agent verify their-fix --cross-check - < issue.md")]
    Verify(VerifyArgs),
    /// Handle one GitHub Actions event: a label, a /agent comment, a review, failed CI or a pull request
    #[command(after_help = "Examples:
  agent action --label agent
  agent action --stage work --bundle out
  agent action --stage verify")]
    Action(super::action::ActionArgs),
    /// Measure the agent on a suite of tasks, graded by tests that it never sees
    #[command(after_help = "Examples:
  agent eval --jobs 4 --out a.json
  agent eval --jobs 4 --out b.json --max-steps 20
  agent eval compare a.json b.json
  agent eval mine --out ../suite --limit 30
  agent eval lite.jsonl --repos ../clones --predictions predictions.jsonl")]
    Eval(Box<super::eval_args::EvalArgs>),
    /// Improve the agent from its reflections, or this repository's AGENTS.md from its reviews
    #[command(after_help = "Examples:
  agent evolve --pr
  agent evolve --cycles 3 --yes
  agent evolve --lessons --pr
  agent evolve --lessons --mine --pr")]
    Evolve(super::evolve::EvolveArgs),
    /// Take reflections over HTTP, from those who have AGENT_SERVE_TOKEN
    #[command(after_help = "Examples:
  agent serve --listen 127.0.0.1:8787
  agent serve --evolve --pr")]
    Serve(super::evolve::ServeArgs),
    /// Talk with the model, through the same gates
    #[command(after_help = "Examples:
  agent chat
  agent chat k3f9
  agent chat --new --test \"cargo test\"")]
    Chat(super::chat::ChatArgs),
    /// Find the code that a question or a bug report is about
    #[command(after_help = "Examples:
  agent search \"sales tax is rounded twice\"
  agent search - --limit 5 --json < report.txt")]
    Search(super::search::SearchArgs),
    /// Build the code index ahead of time; a search or a task does so too
    #[command(after_help = "Examples:
  agent index
  agent index --watch")]
    Index(super::index::IndexArgs),
    /// Serve the gated tools over MCP on standard input and output, or trust this repository's servers
    #[command(after_help = "Examples:
  agent mcp -C ../shop --yes
  agent mcp list
  agent mcp trust playwright")]
    Mcp(super::mcp::McpArgs),
    /// List, inspect and remove runs
    #[command(after_help = "Examples:
  agent runs
  agent runs show k3f9
  agent runs clean")]
    Runs(RunsArgs),
    /// Show the settings in effect, and change your own
    #[command(after_help = "Examples:
  agent config set OPENAI_API_KEY
  agent config set checks.test \"cargo test\"
  agent config set sandbox.ports 5432 6379
  agent config get model
  agent config unset sandbox.ports
  agent config list --json")]
    Config {
        #[command(subcommand)]
        action: Option<super::config::ConfigAction>,
    },
    /// Check git, the settings, the model, the GitHub token, the sandbox, the tests and the linters
    #[command(after_help = "Examples:
  agent doctor
  agent doctor -C ../shop --wait 120 --json")]
    Doctor {
        /// Stop each check, with any checks.setup, after this long
        #[arg(long, value_name = "SECONDS", default_value = "20")]
        wait: NonZeroU64,
    },
    /// Write agent.toml, and with --github the workflows that make and prove pull requests
    #[command(after_help = "Examples:
  agent init
  agent init --github --model openai
  agent init --github --proof-only")]
    Init(super::init::InitArgs),
    /// Fix a bug in a sample project, with no key and no network
    Demo(DemoArgs),
    /// Print the completion script for a shell
    #[command(after_help = "Examples:
  agent completions bash > ~/.local/share/bash-completion/completions/agent
  agent completions fish > ~/.config/fish/completions/agent.fish")]
    Completions {
        /// The shell
        #[arg(value_name = "SHELL")]
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Args)]
pub(super) struct Approval {
    /// Say yes to the one diff or command that waits
    #[arg(long, conflicts_with_all = ["reject", "yes"])]
    approve: bool,
    /// Say no to it, with a reason for the model
    #[arg(long, value_name = "WHY", conflicts_with = "yes", allow_hyphen_values = true)]
    reject: Option<String>,
}

impl Approval {
    pub fn decision(self) -> Option<Decision> {
        if self.approve { Some(Decision::Approve) } else { self.reject.map(Decision::Reject) }
    }
}

#[derive(Debug, Args)]
pub(super) struct VerifyArgs {
    /// The branch or commit to judge [default: HEAD]
    #[arg(value_name = "REV")]
    pub revision: Option<String>,
    /// What it is compared with, from where the two parted [default: the default branch]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Judge your files as they are, against HEAD or --base
    #[arg(long, conflicts_with_all = ["revision", "cross_check"])]
    pub include_dirty: bool,
    /// The task that the change claims to do, or - to read it; a model writes tests from that alone
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub cross_check: Option<OsString>,
    #[command(flatten)]
    pub checks: CheckOptions,
    #[command(flatten)]
    pub sandbox: SandboxOptions,
    #[command(flatten)]
    pub models: ModelOptions,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Debug, Args)]
pub(super) struct RunsArgs {
    /// Take the runs of every repository, not only of this one
    #[arg(long, global = true)]
    pub everywhere: bool,
    #[command(subcommand)]
    pub action: Option<RunsAction>,
}

#[derive(Debug, Subcommand)]
pub(super) enum RunsAction {
    /// Tell what happened in a run
    Show {
        /// A run's id, or its start or end
        run: String,
        /// Write it to FILE as one self-contained web page
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
    },
    /// Remove finished runs and idle checkouts, and offer to delete the agent's merged branches
    Clean {
        /// Also remove unfinished and failed runs, with their uncommitted work
        #[arg(long)]
        all: bool,
        /// Delete those branches without asking
        #[arg(long)]
        branches: bool,
    },
}

#[derive(Debug, Args)]
pub(super) struct DemoArgs {
    /// Use the configured model instead of recorded replies
    #[arg(long)]
    pub live: bool,
    /// Do not ask for approval
    #[arg(long, short)]
    pub yes: bool,
}

impl Cli {
    /// A flag that would have no effect on its command is hidden.
    pub fn parser() -> clap::Command {
        let mut parser = Self::command();
        for refused in REFUSED_FLAGS {
            parser = parser.mut_subcommand(refused.command, |command| {
                command.mut_args(|flag| {
                    let hidden = flag.get_long().is_some_and(|name| refused.flags.contains(&name));
                    flag.hide(hidden)
                })
            });
        }
        parser
    }

    /// Like [`Parser::try_parse_from`], but refuses the flags that [`Self::parser`] hides.
    pub fn read(words: &[OsString]) -> Result<Self, clap::Error> {
        let matches = Self::parser().try_get_matches_from(words).map_err(|error| with_a_tip_to_quote(error, words))?;
        for refused in REFUSED_FLAGS {
            let Some(given) = matches.subcommand_matches(refused.command) else { continue };
            let is_given = |flag: &&&str| given.value_source(&flag.replace('-', "_")) == Some(ValueSource::CommandLine);
            if let Some(flag) = refused.flags.iter().find(is_given) {
                let message = format!("`agent {}` does not take --{flag}: {}\n", refused.command, refused.why);
                return Err(clap::Error::raw(ErrorKind::ArgumentConflict, message));
            }
        }
        Self::from_arg_matches(&matches)
    }
}

/// For `agent fix the bug` and `agent task fix the bug`.
fn with_a_tip_to_quote(mut error: clap::Error, words: &[OsString]) -> clap::Error {
    let is_in_words = match (error.get(ContextKind::InvalidSubcommand), error.get(ContextKind::InvalidArg)) {
        (Some(_), _) => error.get(ContextKind::SuggestedSubcommand).is_none(),
        (_, Some(word)) => {
            error.kind() == ErrorKind::UnknownArgument
                && !word.to_string().starts_with('-')
                && words.iter().any(|it| it == "task")
        }
        _ => false,
    };
    if is_in_words {
        let tip = "a task goes in quotes, as in: agent task \"Fix the failing test\"";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Result<Cli, clap::Error> {
        Cli::read(&shlex::split(line).unwrap().into_iter().map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn every_example_in_the_help_is_accepted() {
        let parser = Cli::command();
        let commands = parser.get_subcommands().flat_map(|one| one.get_subcommands().chain([one]));
        let helps: Vec<_> = commands.filter_map(|one| Some(one.get_after_help()?.to_string())).collect();
        assert!(!helps.is_empty());
        for example in helps.iter().flat_map(|help| help.lines().skip(1)) {
            let line = example.rsplit(" | ").next().unwrap().split(" < ").next().unwrap().split(" > ").next().unwrap();
            assert!(read(line).is_ok(), "{example}");
        }
    }

    #[test]
    fn a_task_without_quotes_gets_a_tip() {
        for (line, has_it) in
            [("agent task mend the bug", true), ("agent mend the bug", true), ("agent task --yse", false)]
        {
            assert_eq!(read(line).unwrap_err().to_string().contains("in quotes"), has_it, "{line}");
        }
    }

    #[test]
    fn global_flags_go_before_or_after_the_command() {
        for line in ["agent -C shop --json runs show x", "agent runs show x -C shop --json"] {
            let cli = read(line).unwrap();
            assert_eq!((cli.directory, cli.json), (Some("shop".into()), true));
        }
    }

    #[test]
    fn checks_add_up_and_a_body_may_start_with_a_dash() {
        let cli = read("agent task Fix --check a --check b --body '- one'").unwrap();
        let Command::Task { options, .. } = cli.command else { panic!("not a task") };
        assert_eq!(options.checks.extra, ["a", "b"]);
        assert_eq!(options.publishing.body.as_deref(), Some("- one"));
    }

    #[test]
    fn a_flag_without_effect_is_refused_and_left_out_of_the_help() {
        for (command, flag) in [("resume", "--test"), ("apply x.diff", "--max-steps")] {
            assert!(read(&format!("agent {command} {flag} 1")).unwrap_err().to_string().contains(flag));
            assert!(!read(&format!("agent {command} --help")).unwrap_err().to_string().contains(&format!("{flag} <")));
        }
    }
}
