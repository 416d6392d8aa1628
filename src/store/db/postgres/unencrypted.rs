//! A connection without TLS that does not carry the password itself.
//!
//! A server, or whoever stands in its place, chooses how we log in. tokio-postgres would send the password to
//! any that asks for it, and has no setting against that. SCRAM and MD5 do not send it, and pass.

use std::{
    fmt, io,
    pin::Pin,
    task::{Context, Poll},
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};

pub(super) struct WithoutPassword {
    stream: TcpStream,
    /// The protocol's message that gives the password, which is written in one piece.
    withheld: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct PasswordWithheld;

impl WithoutPassword {
    pub(super) fn new(stream: TcpStream, password: &[u8]) -> Self {
        let length = (password.len() as u32 + 5).to_be_bytes();
        Self { stream, withheld: [b"p", &length[..], password, b"\0"].concat() }
    }
}

impl AsyncRead for WithoutPassword {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, into)
    }
}

impl AsyncWrite for WithoutPassword {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        if bytes == self.withheld {
            return Poll::Ready(Err(io::Error::other(PasswordWithheld)));
        }
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

impl fmt::Display for PasswordWithheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the server asks for the password in the clear, and it was not sent")
    }
}

impl std::error::Error for PasswordWithheld {}
