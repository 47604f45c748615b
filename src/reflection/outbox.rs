//! Posts reflections to an `agent serve`. Each waits in a folder until the server has it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use crate::config::Settings;
use crate::net;
use crate::types::{Cancel, Context, Error, Result};

const TIMEOUT: Duration = Duration::from_secs(10);

/// Sends `reflection`, and those that earlier runs could not.
pub(crate) fn send(reflection: &Path, settings: &Settings, cancel: &Cancel) -> Result<()> {
    let Some(server) = &settings.evolve.report_to else { return Ok(()) };
    let outbox = settings.home.outbox();
    let copy = outbox.join(reflection.file_name().unwrap_or_default());
    fs::create_dir_all(&outbox)
        .and_then(|()| fs::copy(reflection, copy))
        .context(format!("write to {}", outbox.display()))?;
    let kept = |error: Error| error.with_hint("it is kept, and goes with the next one");
    let token = settings.env.get("AGENT_SERVE_TOKEN").ok_or("AGENT_SERVE_TOKEN is not set");
    let token = token.context("post the reflection").map_err(kept)?;
    let named = settings.env.endpoint("AGENT_SERVE_URL", settings.env.source("AGENT_SERVE_TOKEN"))?;
    let server = named.unwrap_or(server);
    let url = format!("{}/self-learning", server.trim_end_matches('/').trim_end_matches("/self-learning"));
    let client =
        net::client().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none()).build().context("set up HTTP")?;
    let mut refused = Ok(());
    for file in fs::read_dir(&outbox).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let Ok(text) = fs::read_to_string(&file) else { continue };
        let post = async { client.post(&url).bearer_auth(token).json(&json!({"reflection": text})).send().await };
        let status = net::wait(cancel, post)?.map(|answer| answer.status()).map_err(|error| net::root_cause(&error));
        match status.context("post the reflection").map_err(kept)?.as_u16() {
            202 => {}
            // It would be refused for ever, and hold up the others. The original stays among the reflections.
            code @ (400 | 413) => refused = Err(format!("{} was refused: HTTP {code}", file.display())),
            code => return Err(format!("HTTP {code}")).context("post the reflection").map_err(kept),
        }
        crate::git::remove(&file).context(format!("remove {}", file.display()))?;
    }
    refused.context("post a reflection")
}
