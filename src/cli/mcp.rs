//! `agent mcp`: serving the tools, and trusting a repository's own servers.

use clap::{Args, Subcommand};
use serde_json::json;

use super::output::Output;
use crate::task::{self, RepoServer, Session};
use crate::types::{Options, Result, SandboxMode, SandboxOptions};

#[derive(Debug, Args)]
pub(super) struct McpArgs {
    /// Write changes and run commands without asking; the gates and the policy hook still decide
    #[arg(long)]
    yes: bool,
    /// The command that run_tests and verify run [default: detected]
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// Let verify pass a change to what existing tests expect
    #[arg(long)]
    allow_test_edits: bool,
    /// What contains commands [default: auto]
    #[arg(long, value_name = "KIND")]
    sandbox: Option<SandboxMode>,
    /// Let commands reach the network
    #[arg(long)]
    allow_network: bool,
    #[command(subcommand)]
    action: Option<McpAction>,
}

#[derive(Debug, Subcommand)]
enum McpAction {
    /// Show the servers that this repository defines, and whether you trust them
    List,
    /// Let this repository's servers run, outside the sandbox, as they are in the last commit
    Trust {
        /// One server [default: all of them]
        name: Option<String>,
        /// Take the trust back
        #[arg(long)]
        revoke: bool,
    },
}

pub(super) fn run(arguments: McpArgs, session: &Session, output: Output) -> Result<u8> {
    let McpArgs { yes, test, allow_test_edits, sandbox, allow_network, action } = arguments;
    let servers = match action {
        None => {
            let mut options =
                Options { yes, sandbox: SandboxOptions { mode: sandbox, allow_network }, ..Options::default() };
            options.checks.test = test;
            options.checks.allow_test_edits = allow_test_edits;
            return task::serve_folder(session, &options).map(|()| 0);
        }
        Some(McpAction::List) => task::repo_servers(session, None, None)?,
        Some(McpAction::Trust { name, revoke }) => task::repo_servers(session, name.as_deref(), Some(!revoke))?,
    };
    let describe = |server: &RepoServer| {
        format!(
            "{}  {}\n",
            server.description(),
            if server.trusted == Some(true) { "Trusted." } else { "Not trusted." }
        )
    };
    let text = |_| {
        if servers.is_empty() {
            "The last commit defines no MCP server.\n".into()
        } else {
            servers.iter().map(describe).collect()
        }
    };
    output.result(&json!({"servers": servers}), text).map(|()| 0)
}
