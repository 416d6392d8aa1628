//! The process id with which a server greeted us. tokio-postgres gives it out only inside a request to
//! cancel, so one is written to memory.

use std::{
    future::{Ready, ready},
    io,
    pin::Pin,
    task::{Context, Poll},
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::{
    Client,
    tls::{ChannelBinding, TlsConnect, TlsStream},
};

pub(super) async fn process_id(client: &Client) -> Option<i64> {
    let mut request = Vec::new();
    client.cancel_token().cancel_query_raw(InMemory(&mut request), Unencrypted).await.ok()?;
    // The id is followed by a key of the same size.
    Some(i32::from_be_bytes(*request.last_chunk::<8>()?.first_chunk()?).into())
}

struct InMemory<'a>(&'a mut Vec<u8>);
struct Unencrypted;

impl AsyncRead for InMemory<'_> {
    /// All that is ever read is whether TLS is on offer.
    fn poll_read(self: Pin<&mut Self>, _: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        into.put_slice(b"S");
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for InMemory<'_> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}

impl TlsStream for InMemory<'_> {
    fn channel_binding(&self) -> ChannelBinding {
        ChannelBinding::none()
    }
}

impl<'a> TlsConnect<InMemory<'a>> for Unencrypted {
    type Stream = InMemory<'a>;
    type Error = io::Error;
    type Future = Ready<io::Result<InMemory<'a>>>;

    fn connect(self, paper: InMemory<'a>) -> Self::Future {
        ready(Ok(paper))
    }
}
