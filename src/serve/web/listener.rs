//! Accepts connections for a router, and stops gracefully.
//!
//! `axum::serve` cannot bound the number of connections, the size of a head or the time that a client takes.

use std::{
    io,
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{
    Router,
    http::{HeaderValue, Request, header::CONNECTION},
};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use serde_json::{Value, json};
use tokio::{
    net::{TcpListener, TcpStream},
    runtime, select,
    sync::{Notify, Semaphore, watch},
    time::{Instant, sleep, sleep_until, timeout},
};

/// Further clients wait in the system's queue. This leaves room under the usual limit of 1,024 open files.
const MAX_CONNECTIONS: u32 = 900;
/// The wait for a request's head, which also ends a connection that is kept alive unused.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
/// The time from one request to the next, which ends a client that does not read its reply.
const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(60);
/// When all slots are taken, a connection that has been quiet this long gives up its own.
const QUIET_WHEN_CROWDED: Duration = Duration::from_millis(250);
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Receives the name and the fields of each event in a server's life.
pub(crate) type Log = fn(&str, Value);

/// The two ends of a request's connection. Every request carries them as an extension.
#[derive(Clone, Copy)]
pub(crate) struct Addresses {
    pub(crate) local: SocketAddr,
    #[cfg_attr(not(feature = "http"), expect(dead_code))]
    pub(crate) peer: SocketAddr,
}

#[derive(Clone)]
pub(crate) struct HttpListener {
    pub(crate) router: Router,
    pub(crate) max_head_bytes: usize,
    /// How long the requests under way may take to finish once the server stops.
    pub(crate) stop_timeout: Duration,
    pub(crate) log: Log,
}

impl HttpListener {
    /// Serves until `stop` is set.
    pub(crate) fn run(
        &self,
        socket: std::net::TcpListener,
        runtime: &mut runtime::Builder,
        stop: &AtomicBool,
    ) -> io::Result<()> {
        socket.set_nonblocking(true)?;
        let runtime = runtime.enable_all().build()?;
        let served = runtime.block_on(self.accept(socket, stop));
        // A call that still waits for the database has no client left to answer.
        runtime.shutdown_timeout(STOP_POLL_INTERVAL);
        served
    }

    async fn accept(&self, socket: std::net::TcpListener, stop: &AtomicBool) -> io::Result<()> {
        let (socket, slots) =
            (TcpListener::from_std(socket)?, Arc::new(Semaphore::new(MAX_CONNECTIONS as usize)));
        let (stopping, crowded) = (watch::Sender::new(()), watch::Sender::new(()));
        while !stop.load(Ordering::Relaxed) {
            let next = async { (slots.clone().acquire_owned().await, socket.accept().await) };
            match timeout(STOP_POLL_INTERVAL, next).await {
                Ok((slot, Ok((stream, _)))) => {
                    let connection = self.clone().serve_connection(
                        stream,
                        slots.clone(),
                        stopping.subscribe(),
                        crowded.subscribe(),
                    );
                    tokio::spawn(async move { (connection.await, drop(slot)) });
                }
                Ok((_, Err(cause))) => {
                    // Most likely there are too many open files, and some will close.
                    (self.log)("accept_failed", json!({"error": cause.to_string()}));
                    sleep(Duration::from_millis(100)).await;
                }
                Err(_) if slots.available_permits() == 0 => crowded.send_replace(()),
                Err(_) => {}
            }
        }
        drop(socket);
        stopping.send_replace(());
        (self.log)("stopping", json!({}));
        let finished = timeout(self.stop_timeout, slots.acquire_many(MAX_CONNECTIONS)).await.is_ok();
        (self.log)("stopped", json!({"finished": finished}));
        Ok(())
    }

    async fn serve_connection(
        self,
        stream: TcpStream,
        slots: Arc<Semaphore>,
        mut stopping: watch::Receiver<()>,
        mut crowded: watch::Receiver<()>,
    ) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let addresses = Addresses { local: stream.local_addr()?, peer: stream.peer_addr()? };
        let (router, requested) = (TowerToHyperService::new(self.router), Notify::new());
        let service = service_fn(|mut request: Request<_>| async {
            requested.notify_one();
            request.extensions_mut().insert(addresses);
            router.call(request).await.map(|mut response| {
                // When all slots are taken, clients take turns.
                if slots.available_permits() == 0 {
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                response
            })
        });
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(self.max_head_bytes);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        let (mut quiet_since, mut was_used) = (Instant::now(), false);
        loop {
            select! {
                // A request that has already arrived is taken up before a stop is.
                biased;
                _ = connection.as_mut() => return Ok(()),
                Ok(()) = stopping.changed() => connection.as_mut().graceful_shutdown(),
                () = requested.notified() => (quiet_since, was_used) = (Instant::now(), true),
                Ok(()) = crowded.changed() => match (quiet_since.elapsed() > QUIET_WHEN_CROWDED, was_used) {
                    (false, _) => {}
                    (true, false) => return Ok(()),
                    // A request under way is finished first.
                    (true, true) => connection.as_mut().graceful_shutdown(),
                },
                () = sleep_until(quiet_since + EXCHANGE_TIMEOUT) => return Ok(()),
            }
        }
    }
}
