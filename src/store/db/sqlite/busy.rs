//! Waiting for another process's lock.
//!
//! SQLite's own handler backs off to 100 ms, which starves the unlucky among many writers.

use std::{
    cell::Cell,
    thread,
    time::{Duration, Instant},
};

thread_local! {
    // SQLite calls the handler on the thread that runs the statement.
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Starts the time within which this thread's next statements must get their locks.
pub(super) fn set_timeout(timeout: Duration) {
    set_deadline(Instant::now() + timeout);
}

pub(super) fn set_deadline(deadline: Instant) {
    DEADLINE.set(Some(deadline));
}

pub(super) fn keep_waiting(attempts: i32) -> bool {
    if DEADLINE.get().is_none_or(|deadline| Instant::now() >= deadline) {
        return false;
    }
    thread::sleep(Duration::from_micros(fastrand::u64(50..200 << attempts.clamp(0, 6))));
    true
}
