//! An HTTP proxy that is a sandboxed command's only way out, and lets it through to some places.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use url::{Position, Url};

use crate::types::threads::lock;
use crate::types::{Context, Result};

const HEAD_BYTES: u64 = 64 << 10;
const MOST_HEADERS: usize = 100;
const CONNECT_TIME: Duration = Duration::from_secs(20);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HostPort {
    pub host: String,
    pub port: u16,
}

/// Where a place's name may lead.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Admission {
    Nowhere,
    OnOtherHosts,
    Anywhere,
}

struct Proxy<'a> {
    admit: &'a (dyn Fn(&HostPort) -> Admission + Sync),
    /// The user's own proxies: those of the environment, and then the one of their settings.
    upstream: [Matcher; 2],
    refused: Mutex<BTreeSet<HostPort>>,
    /// `None` once the command has ended.
    open: Mutex<Option<Vec<Weak<TcpStream>>>>,
}

struct Request {
    method: String,
    url: Url,
    /// Without those that are meant for a proxy, or would keep the connection for a second request.
    headers: Vec<u8>,
    body_bytes: u64,
}

impl HostPort {
    pub fn of(url: &Url) -> Option<Self> {
        Some(Self { host: url.host_str()?.into(), port: url.port_or_known_default()? })
    }

    fn addresses(&self) -> io::Result<Vec<SocketAddr>> {
        self.to_string().to_socket_addrs().map(Vec::from_iter)
    }
}

impl Display for HostPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// Serves on a port of loopback for as long as `run` takes. Also gives the places that it refused.
pub(crate) fn with_proxy<T>(
    upstream: Option<&str>,
    admit: &(dyn Fn(&HostPort) -> Admission + Sync),
    run: impl FnOnce(u16) -> T,
) -> Result<(T, BTreeSet<HostPort>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("listen on loopback")?;
    let address = listener.local_addr().context("listen on loopback")?;
    let exceptions = ["NO_PROXY", "no_proxy"].iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default();
    let upstream = [Matcher::from_env(), Matcher::builder().all(upstream.unwrap_or_default()).no(exceptions).build()];
    let proxy = Proxy { admit, upstream, refused: Mutex::default(), open: Mutex::new(Some(Vec::new())) };
    let has_ended = AtomicBool::new(false);
    let result = thread::scope(|scope| {
        scope.spawn(|| {
            for client in listener.incoming().take_while(|_| !has_ended.load(Ordering::SeqCst)).flatten() {
                scope.spawn(|| proxy.serve(client));
            }
        });
        let result = run(address.port());
        has_ended.store(true, Ordering::SeqCst);
        // This wakes the listener.
        let _ = TcpStream::connect(address);
        for stream in lock(&proxy.open).take().iter().flatten().filter_map(Weak::upgrade) {
            let _ = stream.shutdown(Shutdown::Both);
        }
        result
    });
    Ok((result, std::mem::take(&mut lock(&proxy.refused))))
}

impl Proxy<'_> {
    fn serve(&self, client: TcpStream) -> io::Result<()> {
        let client = self.watch(client)?;
        let mut from_client = BufReader::new(&*client);
        let request = Request::read(&mut from_client)?;
        let (server, is_a_proxy) = match self.connect(&request.url) {
            Ok(connected) => connected,
            Err(error) => {
                let status =
                    if error.kind() == io::ErrorKind::PermissionDenied { "403 Forbidden" } else { "502 Bad Gateway" };
                let why = format!("{error}\n");
                let answer =
                    format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{why}", why.len());
                return (&*client).write_all(answer.as_bytes());
            }
        };
        let is_tunnel = request.method == "CONNECT";
        if is_tunnel && !is_a_proxy {
            (&*client).write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
        } else {
            (&*server).write_all(&request.head(is_a_proxy))?;
        }
        if is_tunnel && is_a_proxy {
            // After a refusal, what the client sends next would be a request of its own.
            let answer = read_head(&mut BufReader::with_capacity(1, &*server))?;
            (&*client).write_all(&answer)?;
            if answer.split(|byte| *byte == b' ').nth(1).is_none_or(|status| !status.starts_with(b"2")) {
                return Ok(());
            }
        }
        thread::scope(|scope| {
            scope.spawn(|| {
                let _ = io::copy(&mut &*server, &mut &*client);
                let _ = client.shutdown(Shutdown::Both);
            });
            let _ =
                io::copy(&mut from_client.take(if is_tunnel { u64::MAX } else { request.body_bytes }), &mut &*server);
            if is_tunnel {
                let _ = server.shutdown(Shutdown::Write);
            }
        });
        Ok(())
    }

    /// Also says whether that is the user's own proxy.
    fn connect(&self, url: &Url) -> io::Result<(Arc<TcpStream>, bool)> {
        let place = HostPort::of(url).ok_or(io::ErrorKind::InvalidInput)?;
        let admission = (self.admit)(&place);
        // Even looking a name up would carry it out.
        let addresses = if admission == Admission::Nowhere { Ok(Vec::new()) } else { place.addresses() };
        let is_here = addresses.iter().flatten().any(|address| is_this_hosts(address.ip()));
        if admission == Admission::Nowhere || (is_here && admission != Admission::Anywhere) {
            let why = format!("the agent's sandbox keeps set-up from {place}");
            lock(&self.refused).insert(place);
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, why));
        }
        let uri = format!("{}://{place}", url.scheme()).parse().map_err(io::Error::other)?;
        let upstream = if is_here { None } else { self.upstream.iter().find_map(|proxies| proxies.intercept(&uri)) };
        let addresses = match &upstream {
            Some(proxy) if proxy.uri().scheme_str() != Some("http") => {
                return Err(io::Error::other("set-up can use only an http:// proxy; --allow-network lets it use any"));
            }
            Some(proxy) => Url::parse(&proxy.uri().to_string()).map_err(io::Error::other)?.socket_addrs(|| None)?,
            None => addresses?,
        };
        let mut connected = Err(io::ErrorKind::NotFound.into());
        for address in addresses {
            connected = connected.or_else(|_| TcpStream::connect_timeout(&address, CONNECT_TIME));
        }
        Ok((self.watch(connected?)?, upstream.is_some()))
    }

    /// Has the stream shut when the command ends.
    fn watch(&self, stream: TcpStream) -> io::Result<Arc<TcpStream>> {
        stream.set_nodelay(true)?;
        let stream = Arc::new(stream);
        lock(&self.open).as_mut().ok_or(io::ErrorKind::ConnectionAborted)?.push(Arc::downgrade(&stream));
        Ok(stream)
    }
}

impl Request {
    fn read(client: &mut impl BufRead) -> io::Result<Self> {
        let head = read_head(client)?;
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let (method, target) = parsed.method.zip(parsed.path).ok_or(io::ErrorKind::InvalidData)?;
        let url = Url::parse(&if method == "CONNECT" { format!("https://{target}") } else { target.into() });
        let mut request =
            Self { method: method.into(), url: url.map_err(io::Error::other)?, headers: Vec::new(), body_bytes: 0 };
        for header in parsed.headers.iter() {
            match header.name.to_ascii_lowercase().as_str() {
                "content-length" => request.body_bytes = String::from_utf8_lossy(header.value).parse().unwrap_or(0),
                "host"
                | "connection"
                | "keep-alive"
                | "transfer-encoding"
                | "proxy-connection"
                | "proxy-authorization" => {}
                _ => request.headers.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat()),
            }
        }
        Ok(request)
    }

    /// It is written anew, so that whoever gets it reads the place that was admitted.
    fn head(&self, is_for_a_proxy: bool) -> Vec<u8> {
        let host = &self.url[Position::BeforeHost..Position::AfterPort];
        let path = &self.url[Position::BeforePath..Position::AfterQuery];
        if let ("CONNECT", Some(place)) = (&*self.method, HostPort::of(&self.url)) {
            return format!("CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n\r\n").into();
        }
        let target = if is_for_a_proxy { format!("{}://{host}{path}", self.url.scheme()) } else { path.into() };
        let length =
            if self.body_bytes == 0 { String::new() } else { format!("Content-Length: {}\r\n", self.body_bytes) };
        let start = format!("{} {target} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n{length}", self.method);
        [start.as_bytes(), &self.headers, b"\r\n"].concat()
    }
}

fn read_head(source: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut source = source.take(HEAD_BYTES);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && !head.ends_with(b"\n\n") {
        if source.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

/// A cloud's metadata service counts, since it hands out this host's credentials.
fn is_this_hosts(address: IpAddr) -> bool {
    let address = address.to_canonical();
    let is_metadata = match address {
        IpAddr::V4(address) => address.is_link_local() || address == Ipv4Addr::new(100, 100, 100, 200),
        IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[..2] == [0xfd00, 0xec2],
    };
    // Only an address of one's own can be bound.
    address.is_loopback() || address.is_unspecified() || is_metadata || UdpSocket::bind((address, 0)).is_ok()
}
