use std::sync::OnceLock;

use tokio::runtime::{Builder, Runtime};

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
