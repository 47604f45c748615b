//! The arguments of `agent eval`. Doc comments here are the text of `--help`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::mine::MineArgs;
use crate::eval::{Shard, Task};
use crate::types::Options;

const SWE_BENCH: &str = "SWE-bench";

#[derive(Debug, Args)]
pub(super) struct EvalArgs {
    #[command(subcommand)]
    pub action: Option<Action>,
    #[command(flatten)]
    pub suite: SuiteArgs,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, Default, PartialEq, Args)]
pub(super) struct SuiteArgs {
    /// A folder of tasks, or a .jsonl or .json file of SWE-bench instances [default: evals]
    pub suite: Option<PathBuf>,
    /// Keep the results in FILE after each task, and go on from those that it has
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Run N tasks at a time [default: 1]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run only this task; may be repeated
    #[arg(long, value_name = "ID")]
    pub only: Vec<String>,
    /// Run only the Ith of N equal shares; `agent eval merge` joins their results
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// With no model, show that each task fails as it is and passes with its solution.patch
    #[arg(long, conflicts_with_all = ["out", "model", "worker"])]
    pub validate: bool,
    /// Write the patches for the SWE-bench harness, which grades them, to a .jsonl or .json file
    #[arg(long, value_name = "FILE", help_heading = SWE_BENCH)]
    pub predictions: Option<PathBuf>,
    /// A folder of clones, each named OWNER/NAME, OWNER__NAME or NAME; no image is then used
    #[arg(long, value_name = "DIR", help_heading = SWE_BENCH)]
    pub repos: Option<PathBuf>,
    /// Fetch each repository from URL/OWNER/NAME, and use no image [default: its image, or else GitHub]
    #[arg(long, value_name = "URL", conflicts_with = "repos", help_heading = SWE_BENCH)]
    pub clone_from: Option<String>,
}

impl SuiteArgs {
    pub fn jobs(&self) -> NonZeroUsize {
        self.jobs.unwrap_or(NonZeroUsize::MIN)
    }

    pub fn share_of(&self, tasks: Vec<Task>) -> Vec<Task> {
        match self.shard {
            Some(shard) => shard.of(tasks),
            None => tasks,
        }
    }
}

#[derive(Debug, Subcommand)]
pub(super) enum Action {
    /// Make a suite of the commits whose tests fail before them and pass after them
    Mine(MineArgs),
    /// Pair two results by task, and say whether they differ by more than noise
    Compare {
        /// The results to compare with
        a: PathBuf,
        /// The results of the other model, flags or version
        b: PathBuf,
    },
    /// Join the results of shards
    Merge {
        /// What each shard's --out wrote
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// Write the joined results to FILE
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Write the patches for the SWE-bench harness to a .jsonl or .json file
        #[arg(long, value_name = "FILE")]
        predictions: Option<PathBuf>,
        /// Take the verdicts from a report of the SWE-bench harness; may be repeated
        #[arg(long, value_name = "FILE")]
        grades: Vec<PathBuf>,
    },
}
