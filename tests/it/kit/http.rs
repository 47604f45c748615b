//! An HTTP server on a free loopback port, for as long as its value lives.

use std::sync::Arc;
use std::thread;

use serde_json::Value;

pub(crate) struct Request {
    pub(super) method: String,
    pub(crate) url: url::Url,
    pub(super) body: Vec<u8>,
    headers: Vec<tiny_http::Header>,
}

impl Request {
    pub(crate) fn header(&self, name: &'static str) -> &str {
        self.headers.iter().find(|header| header.field.equiv(name)).map_or("", |header| header.value.as_str())
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

#[derive(Clone)]
pub(crate) struct Response {
    pub(super) status: u16,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
}

impl Response {
    pub(super) fn new(status: u16, content_type: &str, body: String) -> Self {
        Self { status, headers: Vec::new(), body: body.into_bytes() }.with_header("Content-Type", content_type)
    }

    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub(crate) fn file(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::new(200, content_type, String::new()) }
    }

    pub(crate) fn redirect(to: &str) -> Self {
        Self::new(302, "text/plain", String::new()).with_header("Location", to)
    }

    pub(super) fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

pub(crate) struct Server {
    pub(crate) origin: String,
    listener: Arc<tiny_http::Server>,
}

impl Server {
    /// Each request gets a thread, so a handler may block without holding up the next one.
    pub(crate) fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let server = Self { origin: format!("http://{}", listener.server_addr()), listener: listener.clone() };
        let shared = Arc::new((server.origin.clone(), handler));
        thread::spawn(move || {
            for incoming in listener.incoming_requests() {
                let shared = shared.clone();
                thread::spawn(move || serve(incoming, &shared.0, &shared.1));
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

/// A client that hangs up is no fault here: some tests interrupt it on purpose.
fn serve(
    mut incoming: tiny_http::Request,
    origin: &str,
    handler: impl Fn(&Request) -> Response,
) -> std::io::Result<()> {
    let mut body = Vec::new();
    incoming.as_reader().read_to_end(&mut body)?;
    let url = url::Url::parse(origin).unwrap().join(incoming.url()).unwrap();
    let answer =
        handler(&Request { method: incoming.method().to_string(), url, body, headers: incoming.headers().to_vec() });
    let mut response = tiny_http::Response::from_data(answer.body).with_status_code(answer.status);
    for (name, value) in answer.headers {
        response.add_header(tiny_http::Header::from_bytes(name, value).unwrap());
    }
    incoming.respond(response)
}
