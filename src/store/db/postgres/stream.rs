//! The socket under a connection. It never blocks, and its `SocketEvents` says when to try again.

use std::{
    fmt, io,
    io::{ErrorKind, Read, Write},
    net::{SocketAddr, TcpStream, ToSocketAddrs},
    pin::Pin,
    sync::mpsc,
    task::{Context, Poll},
    thread,
    time::Duration,
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::{failure::DatabaseFault, url::DatabaseHost, waiting::SocketEvents};
use crate::base::platform::sockets;

trait ReadAndWrite: Read + Write + Send {}
impl<T: Read + Write + Send> ReadAndWrite for T {}

pub(super) struct DatabaseStream {
    socket: Box<dyn ReadAndWrite>,
    /// A message that must not be written.
    withheld: Option<Vec<u8>>,
}

#[derive(Debug)]
pub(super) struct PasswordWithheld;

impl DatabaseStream {
    pub(super) fn open(host: &DatabaseHost, limit: Duration) -> Result<(Self, SocketEvents), DatabaseFault> {
        if host.is_unix_socket() {
            return Self::of(sockets::connect(&format!("{}/.s.PGSQL.{}", host.name, host.port))?);
        }
        let addresses = addresses_of(host, limit)?;
        // A name may have a second address, which needs time too.
        let each = if addresses.len() > 1 { limit * 2 / 3 } else { limit };
        let mut connected = Err(ErrorKind::AddrNotAvailable.into());
        for address in addresses {
            connected = connected.or_else(|_: io::Error| TcpStream::connect_timeout(&address, each));
        }
        let socket = connected.map_err(|cause| match cause.kind() {
            ErrorKind::TimedOut => DatabaseFault::Silent(each),
            _ => cause.into(),
        })?;
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        Self::of(mio::net::TcpStream::from_std(socket))
    }

    fn of(
        mut socket: impl ReadAndWrite + mio::event::Source + 'static,
    ) -> Result<(Self, SocketEvents), DatabaseFault> {
        let readiness = SocketEvents::of(&mut socket)?;
        Ok((Self { socket: Box::new(socket), withheld: None }, readiness))
    }

    /// The server chooses how we log in. tokio-postgres sends the password itself to any that asks, in one
    /// write, and has no setting against that. This refuses that write, while TLS, SCRAM and MD5 still work.
    pub(super) fn withhold(&mut self, password: &[u8]) {
        let length = (password.len() as u32 + 5).to_be_bytes();
        self.withheld = Some([b"p", &length[..], password, b"\0"].concat());
    }
}

/// The system's resolver takes no time limit, so it runs on a thread that can be left behind.
fn addresses_of(host: &DatabaseHost, limit: Duration) -> Result<Vec<SocketAddr>, DatabaseFault> {
    if let Some(address) = host.numeric_address() {
        return Ok(vec![(address, host.port).into()]);
    }
    let (place, (sender, found)) = ((host.name.clone(), host.port), mpsc::channel());
    thread::Builder::new().spawn(move || sender.send(place.to_socket_addrs()).is_ok())?;
    Ok(found.recv_timeout(limit).map_err(|_| DatabaseFault::Silent(limit))??.collect())
}

fn unless_blocked<T>(outcome: io::Result<T>) -> Poll<io::Result<T>> {
    match outcome {
        Err(cause) if cause.kind() == ErrorKind::WouldBlock => Poll::Pending,
        outcome => Poll::Ready(outcome),
    }
}

impl AsyncRead for DatabaseStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        unless_blocked(self.socket.read(into.initialize_unfilled())).map_ok(|count| into.advance(count))
    }
}

impl AsyncWrite for DatabaseStream {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        if self.withheld.as_deref() == Some(bytes) {
            return Poll::Ready(Err(io::Error::other(PasswordWithheld)));
        }
        unless_blocked(self.socket.write(bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    /// Dropping the stream closes it.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl fmt::Display for PasswordWithheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the server asks for the password in the clear, and it was not sent")
    }
}

impl std::error::Error for PasswordWithheld {}
