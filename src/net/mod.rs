//! The bridge from the pipeline, which is plain blocking code, to the network, which runs on tokio.

mod proxy;
mod runtime;
mod server;

use std::error::Error as StdError;
use std::time::Duration;

pub(crate) use proxy::{Admission, HostPort, with_proxy};
pub(crate) use runtime::wait;
pub(crate) use server::{Request, Response, serve};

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
