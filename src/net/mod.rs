//! The bridge from the pipeline, which is plain blocking code, to the network, which runs on tokio.

mod server;

use std::error::Error as StdError;
use std::sync::OnceLock;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

pub(crate) use server::{Request, Response, serve};

use crate::types::{Cancel, Context, Result};

/// Runs `work` to its end, or until the user interrupts.
pub(crate) fn wait<T>(cancel: &Cancel, work: impl Future<Output = T>) -> Result<T> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
    runtime.as_ref().context("start the network runtime")?.block_on(async {
        let mut work = std::pin::pin!(work);
        loop {
            cancel.check()?;
            if let Ok(value) = tokio::time::timeout(Cancel::POLL, &mut work).await {
                return Ok(value);
            }
        }
    })
}

/// A client that honours the usual proxy variables and the system's certificate authorities.
pub(crate) fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .user_agent(concat!("agent/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(20))
}

/// The innermost cause, which is the one that says "connection refused".
pub(crate) fn root_cause(error: &(dyn StdError + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
