//! What a failed CI run printed.

use serde::Deserialize;

use super::client::GitHub;
use crate::types::Result;
use crate::types::secrets::redact;
use crate::types::text::{fenced, headline, pattern, strip_ansi};

const MOST_JOBS: usize = 3;
const LOG_BYTES: usize = 5000;

#[derive(Deserialize)]
struct Jobs {
    jobs: Vec<Job>,
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    #[serde(default)]
    name: String,
    conclusion: Option<String>,
}

impl GitHub {
    /// For the first few jobs of `run` that failed: the name, and the log up to the error.
    pub fn failure_logs(&self, run: u64) -> Result<Vec<String>> {
        let mut failed = Vec::new();
        for page in 1.. {
            let answer = self.get(&format!("/actions/runs/{run}/jobs?per_page=100&page={page}"))?;
            let found: Jobs = answer.required("the jobs of the CI run", "give the workflow `actions: read`")?;
            let is_last = found.jobs.is_empty() || !answer.has_next_page();
            failed.extend(
                found.jobs.into_iter().filter(|job| matches!(job.conclusion.as_deref(), Some("failure" | "timed_out"))),
            );
            if is_last || failed.len() >= MOST_JOBS {
                break;
            }
        }
        let log_of = |job: &Job| {
            let answer = self.get(&format!("/actions/jobs/{}/logs", job.id))?;
            let log =
                answer.text().map_or_else(|| format!("The log cannot be read: {}", answer.reason()), up_to_the_error);
            Ok(format!("Job {}:\n{}", headline(&job.name, 200), fenced("", &log)))
        };
        failed.iter().take(MOST_JOBS).map(log_of).collect()
    }
}

/// What follows the last error is the runner's clean-up.
fn up_to_the_error(log: &str) -> String {
    let end = log.rfind("##[error]").and_then(|at| Some(at + log[at..].find('\n')?)).unwrap_or(log.len());
    let tail = &log[log.ceil_char_boundary(end.saturating_sub(LOG_BYTES * 20))..end];
    let plain = pattern!(r"(?m)^\x{feff}?[0-9-]{10}T[0-9:.]+Z ").replace_all(&strip_ansi(tail), "").into_owned();
    let plain = redact(&plain);
    plain[plain.ceil_char_boundary(plain.len().saturating_sub(LOG_BYTES))..].into()
}
