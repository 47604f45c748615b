//! A small HTTP server for blocking handlers.

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use http::header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use serde_json::Value;

use crate::types::{Cancel, Context, Result};

const BODY_TIME: Duration = Duration::from_secs(60);

pub(crate) struct Request {
    pub method: String,
    pub path: String,
    pub bearer: Option<String>,
    /// `None` if it is over the limit, or did not arrive.
    pub body: Option<Vec<u8>>,
}

pub(crate) struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

impl Response {
    pub fn json(status: u16, value: &Value) -> Self {
        Self { status, content_type: "application/json", body: value.to_string() }
    }
}

/// Serves until `cancel` says to stop, which is then the error.
pub(crate) fn serve(
    listener: TcpListener,
    body_limit: usize,
    cancel: &Cancel,
    handler: impl Fn(Request) -> Response + Send + Sync + 'static,
) -> Result<()> {
    let handler = Arc::new(handler);
    let answer = move |request: http::Request<Body>| async move {
        let (head, body) = request.into_parts();
        let credentials = head.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let body = tokio::time::timeout(BODY_TIME, to_bytes(body, body_limit * 4)).await;
        let request = Request {
            method: head.method.to_string(),
            path: head.uri.path().into(),
            bearer: credentials
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
                .map(|(_, token)| token.trim().into()),
            // Somewhat more than the limit is read, so that the sender gets to hear the refusal.
            body: body.ok().and_then(Result::ok).filter(|body| body.len() <= body_limit).map(Into::into),
        };
        let failed = |_| Response::json(500, &serde_json::json!({"error": "the handler failed"}));
        let Response { status, content_type, body } =
            tokio::task::spawn_blocking(move || handler(request)).await.unwrap_or_else(failed);
        let response = http::Response::builder().status(status).header(CONTENT_TYPE, content_type);
        let response = if status == 401 { response.header(WWW_AUTHENTICATE, "Bearer") } else { response };
        response.body(Body::from(body)).unwrap_or_default()
    };
    let serving = async {
        listener.set_nonblocking(true)?;
        axum::serve(tokio::net::TcpListener::from_std(listener)?, axum::Router::new().fallback(answer)).await
    };
    super::wait(cancel, serving)?.context("serve HTTP")
}
