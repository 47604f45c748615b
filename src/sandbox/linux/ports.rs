//! The command's own loopback, and the ways from it to chosen ports of the host. The command's side listens, and hands
//! the listener to the agent, which connects on the host's side.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, Shutdown, SocketAddrV4, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::thread;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};

use super::syscalls::checked;
use crate::sandbox::launch::PortForwarding;

pub(super) struct Loopback {
    ports: Vec<u16>,
    to_agent: Option<UnixStream>,
}

impl Loopback {
    pub fn new(ports: &[u16]) -> io::Result<(Self, PortForwarding)> {
        if ports.is_empty() {
            return Ok((Self { ports: Vec::new(), to_agent: None }, None));
        }
        let (ours, theirs) = UnixStream::pair()?;
        let forwarding = Box::new(theirs.try_clone()?);
        thread::spawn(move || serve(&ours));
        Ok((Self { ports: ports.to_vec(), to_agent: Some(theirs) }, Some(forwarding)))
    }

    /// Runs in the new network namespace.
    pub fn open(&self) -> io::Result<()> {
        let socket = || net::socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC, None);
        // SAFETY: zeroes are a valid request, which outlives the call.
        unsafe {
            let mut request: libc::ifreq = std::mem::zeroed();
            request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
            request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
            checked(libc::ioctl(socket()?.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request))?;
        }
        let Some(to_agent) = &self.to_agent else { return Ok(()) };
        for port in &self.ports {
            let listener = socket()?;
            net::bind(&listener, &SocketAddrV4::new(Ipv4Addr::LOCALHOST, *port))?;
            net::listen(&listener, 128)?;
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let handed = [listener.as_fd()];
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(&handed));
            net::sendmsg(to_agent, &[IoSlice::new(b".")], &mut control, SendFlags::empty())?;
        }
        Ok(())
    }
}

/// Ends when the forwarding is dropped, which closes the last other end of `channel`.
fn serve(channel: &UnixStream) -> io::Result<()> {
    let mut listeners: Vec<TcpListener> = Vec::new();
    loop {
        let watched = listeners.iter().map(AsFd::as_fd).chain([channel.as_fd()]);
        let mut watched: Vec<_> = watched.map(|socket| PollFd::from_borrowed_fd(socket, PollFlags::IN)).collect();
        rustix::io::retry_on_intr(|| poll(&mut watched, None))?;
        let ready = watched.iter().position(|socket| !socket.revents().is_empty());
        match ready.and_then(|index| listeners.get(index)) {
            Some(listener) => {
                let inside = listener.accept()?.0;
                thread::spawn(move || relay(&inside));
            }
            None => match receive(channel)? {
                Some(listener) => listeners.push(listener),
                None => return Ok(()),
            },
        }
    }
}

fn receive(channel: &UnixStream) -> io::Result<Option<TcpListener>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    net::recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    Ok(control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut handed) => handed.next().map(Into::into),
        _ => None,
    }))
}

fn relay(inside: &TcpStream) -> io::Result<()> {
    let host = TcpStream::connect(("localhost", inside.local_addr()?.port()))?;
    let pass = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = to.set_nodelay(true);
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Write);
    };
    thread::scope(|scope| {
        scope.spawn(|| pass(inside, &host));
        pass(&host, inside);
    });
    Ok(())
}
