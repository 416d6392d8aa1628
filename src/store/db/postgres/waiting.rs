//! Runs tokio-postgres on the calling thread, which may or may not belong to a runtime.
//!
//! A runtime's own thread would have to wake the caller for every answer, which costs a tenth of a call's time.

use std::{
    io,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
    thread,
    thread::Thread,
    time::{Duration, Instant},
};

use mio::{Events, Interest, Token, event::Source};
use tokio::task::coop::unconstrained;

use super::failure::DatabaseFault;

/// Tells when one socket can be read or written again.
pub(super) struct SocketEvents {
    poll: mio::Poll,
    events: Events,
}

impl SocketEvents {
    pub(super) fn of(socket: &mut impl Source) -> io::Result<Self> {
        let poll = mio::Poll::new()?;
        poll.registry().register(socket, Token(0), Interest::READABLE | Interest::WRITABLE)?;
        Ok(Self { poll, events: Events::with_capacity(1) })
    }

    /// Does work that waits only for this socket, and fails once that has been silent for `limit`.
    pub(super) fn run<T>(
        &mut self,
        limit: Duration,
        work: impl Future<Output = T>,
    ) -> Result<T, DatabaseFault> {
        block_on(work, || match self.poll.poll(&mut self.events, Some(limit)) {
            Ok(()) if self.events.is_empty() => Err(DatabaseFault::Silent(limit)),
            Err(cause) if cause.kind() != io::ErrorKind::Interrupted => Err(cause.into()),
            _ => Ok(()),
        })
    }
}

/// Does work that waits only for other threads to give something back.
pub(super) fn wait_for_turn<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, DatabaseFault> {
    let deadline = Instant::now() + limit;
    block_on(work, || {
        deadline.checked_duration_since(Instant::now()).map(thread::park_timeout).ok_or(DatabaseFault::Busy)
    })
}

/// Calls `pause` whenever the work can get no further.
fn block_on<T>(
    work: impl Future<Output = T>,
    mut pause: impl FnMut() -> Result<(), DatabaseFault>,
) -> Result<T, DatabaseFault> {
    let signal = Arc::new(WakeSignal { is_set: AtomicBool::new(false), thread: thread::current() });
    // A caller's task cannot yield here, so its budget must not apply.
    let (waker, mut work) = (Waker::from(signal.clone()), pin!(unconstrained(work)));
    loop {
        if let Poll::Ready(outcome) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Ok(outcome);
        }
        if !signal.is_set.swap(false, Ordering::Acquire) {
            pause()?;
        }
    }
}

struct WakeSignal {
    is_set: AtomicBool,
    thread: Thread,
}

impl Wake for WakeSignal {
    fn wake(self: Arc<Self>) {
        self.is_set.store(true, Ordering::Release);
        self.thread.unpark();
    }
}
