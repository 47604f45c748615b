//! A small HTTP server for blocking handlers.

use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use http::header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::types::{Cancel, Context, Result};

const HEADERS_TIME: Duration = Duration::from_secs(10);
const HEADERS_BYTES: usize = 64 << 10;
const BODY_TIME: Duration = Duration::from_secs(60);
const MOST_CONNECTIONS: usize = 256;

pub(crate) struct Request {
    pub method: String,
    pub path: String,
    pub is_authorized: bool,
    /// `None` if it is over the limit, did not arrive, or came without a known token.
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

struct Service<K, H> {
    body_limit: usize,
    is_known: K,
    handler: H,
}

/// Serves until `cancel` says to stop, which is then the error. A body is read only after a token that `is_known`.
pub(crate) fn serve(
    listener: TcpListener,
    body_limit: usize,
    is_known: impl Fn(&str) -> bool + Send + Sync + 'static,
    cancel: &Cancel,
    handler: impl Fn(Request) -> Response + Send + Sync + 'static,
) -> Result<()> {
    let service = Arc::new(Service { body_limit, is_known, handler });
    let serving = async {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        while let Ok(place) = Arc::clone(&room).acquire_owned().await {
            // A client that has gone, or a lack of descriptors, is no reason to stop.
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Cancel::POLL).await;
                continue;
            };
            let service = Arc::clone(&service);
            tokio::spawn(async move {
                let mut server = http1::Builder::new();
                server.timer(TokioTimer::new()).header_read_timeout(HEADERS_TIME).max_buf_size(HEADERS_BYTES);
                let answer = service_fn(|request| Arc::clone(&service).answer(request));
                let _ = server.serve_connection(TokioIo::new(stream), answer).await;
                drop(place);
            });
        }
        std::io::Result::Ok(())
    };
    super::wait(cancel, serving)?.context("serve HTTP")
}

impl<K: Fn(&str) -> bool + Send + Sync + 'static, H: Fn(Request) -> Response + Send + Sync + 'static> Service<K, H> {
    async fn answer(self: Arc<Self>, request: http::Request<Incoming>) -> Result<http::Response<String>, Infallible> {
        let (head, body) = request.into_parts();
        let credentials = head.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let is_authorized = credentials
            .is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && (self.is_known)(token.trim()));
        let body = if is_authorized { read(body, self.body_limit).await } else { None };
        let request = Request { method: head.method.to_string(), path: head.uri.path().into(), is_authorized, body };
        let failed = |_| Response::json(500, &serde_json::json!({"error": "the handler failed"}));
        let Response { status, content_type, body } =
            tokio::task::spawn_blocking(move || (self.handler)(request)).await.unwrap_or_else(failed);
        let response = http::Response::builder().status(status).header(CONTENT_TYPE, content_type);
        let response = if status == 401 { response.header(WWW_AUTHENTICATE, "Bearer") } else { response };
        Ok(response.body(body).unwrap_or_default())
    }
}

async fn read(body: Incoming, limit: usize) -> Option<Vec<u8>> {
    // Somewhat more than the limit is read, so that the sender gets to hear the refusal.
    let most = limit * 4;
    if body.size_hint().lower() > most as u64 {
        return None;
    }
    let bytes = tokio::time::timeout(BODY_TIME, Limited::new(body, most).collect()).await.ok()?.ok()?.to_bytes();
    if bytes.len() <= limit { Some(bytes.into()) } else { None }
}
