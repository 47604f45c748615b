//! `agent doctor`: prints each check as it ends.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::output::{Output, json_to_stdout, to_stdout};
use super::progress::Progress;
use super::signals;
use super::style::{ACCENT, BAD, DOUBTFUL, GOOD, PLAIN, Paint, STRONG};
use crate::config::Env;
use crate::task::{Check, Health, Session, examine};
use crate::types::Result;

/// Where the text of a check starts.
const MARGIN: usize = 21;

pub(super) fn run(wait: Duration, dir: PathBuf, output: Output) -> Result<u8> {
    let mut session = Session::new(dir, Env::of_process([]));
    session.observer = Arc::new(Progress::new());
    signals::forward_to(&session.cancel)?;
    let mut checks = Vec::new();
    examine(&session, wait, &mut |check| {
        let shown = if output.json { Ok(()) } else { to_stdout(&lines(&check, Paint::stdout())) };
        checks.push(check);
        shown
    })?;
    let failed = checks.iter().any(|check| check.status == Health::Failure);
    if output.json {
        json_to_stdout(&json!({"ok": !failed, "checks": checks}))?;
    }
    Ok(failed.into())
}

fn lines(check: &Check, paint: Paint) -> String {
    let status = match check.status {
        Health::Ok => paint.text(GOOD, "ok       "),
        Health::Warning => paint.text(DOUBTFUL, "warning  "),
        Health::Failure => paint.text(BAD, "failure  "),
    };
    let name = paint.text(STRONG, &format!("{:<12}", check.name));
    let margin = " ".repeat(MARGIN);
    let hint = check.hint.as_ref().map(|hint| paint.block(&margin, ACCENT, &format!("hint: {hint}")));
    format!("{status}{name}{}{}", paint.block(&margin, PLAIN, &check.detail).trim_start(), hint.unwrap_or_default())
}
