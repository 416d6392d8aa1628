//! The connections of one process to one database, opened as they are needed.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, SystemTime},
};

use deadpool::{
    managed,
    managed::{Object, PoolError, QueueMode},
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{connection::Connection, dial::Dialer, failure::DatabaseFault, url::Url, waiting::wait_for_turn};
use crate::{
    base::error::{Error, Result},
    store::db::{Options, TxKind},
};

const CONNECTIONS: usize = 24;
/// Of those, the most that one project's writers may hold while they wait for its lock.
const WRITERS_PER_PROJECT: usize = 3;
/// A connection that has rested this long is dropped, since routers forget a quiet one without telling either end.
const LONGEST_REST: Duration = Duration::from_secs(120);

pub(super) struct Pool {
    pub(super) timeout: Duration,
    connections: managed::Pool<Dialer>,
    writers: Mutex<HashMap<i64, Arc<Semaphore>>>,
}

/// The use of one connection. Unless the lease is given back, the connection closes, and the server rolls back.
pub(super) struct Lease {
    connection: Option<Object<Dialer>>,
}

impl Pool {
    pub(super) fn new(url: Url, options: &Options) -> Result<Self> {
        let most = url.most_connections.unwrap_or(CONNECTIONS);
        let builder = managed::Pool::builder(Dialer::new(url, options)?).max_size(most);
        let connections = (builder.queue_mode(QueueMode::Lifo).build())
            .map_err(|cause| Error::unavailable(format!("connections cannot be pooled: {cause}")))?;
        Ok(Self { timeout: options.timeout, connections, writers: Mutex::default() })
    }

    pub(super) fn url(&self) -> &Url {
        &self.connections.manager().url
    }

    /// Waits for the right to write to a project.
    pub(super) fn turn(
        &self,
        access: TxKind,
        project: i64,
    ) -> Result<Option<OwnedSemaphorePermit>, DatabaseFault> {
        if access.is_read() {
            return Ok(None);
        }
        let writers = (self.writers.lock().unwrap_or_else(PoisonError::into_inner).entry(project))
            .or_insert_with(|| Arc::new(Semaphore::new(WRITERS_PER_PROJECT)))
            .clone();
        Ok(wait_for_turn(access.timeout(self.timeout), writers.acquire_owned())?.ok())
    }

    /// Runs the first step of some work, which must be safe to repeat: a resting connection may turn
    /// out to have been closed, and then a new one is tried.
    pub(super) fn start<T>(
        &self,
        access: TxKind,
        mut step: impl FnMut(&mut Connection) -> Result<T, DatabaseFault>,
    ) -> Result<(Lease, T), DatabaseFault> {
        self.connections.retain(|it, _| !it.used_at.elapsed().is_ok_and(|rest| rest > LONGEST_REST));
        loop {
            let connection = match wait_for_turn(access.timeout(self.timeout), self.connections.get())? {
                Ok(connection) => connection,
                Err(PoolError::Backend(fault)) => return Err(fault),
                Err(_) => return Err(DatabaseFault::Busy),
            };
            let has_rested = Object::metrics(&connection).recycle_count > 0;
            let mut lease = Lease { connection: Some(connection) };
            match lease.connection().and_then(&mut step).inspect_err(|fault| self.learn_from(fault)) {
                Err(fault) if has_rested && fault.is_hang_up() => {}
                outcome => return outcome.map(|outcome| (lease, outcome)),
            }
        }
    }

    /// What ended one connection has most likely ended the others.
    pub(super) fn learn_from(&self, fault: &DatabaseFault) {
        if fault.is_hang_up() || matches!(fault, DatabaseFault::Silent(_)) {
            self.connections.retain(|_, _| false);
        }
    }
}

impl Lease {
    pub(super) fn connection(&mut self) -> Result<&mut Connection, DatabaseFault> {
        self.connection.as_deref_mut().ok_or(DatabaseFault::FailedEarlier)
    }

    pub(super) fn give_back(&mut self) {
        if let Some(mut connection) = self.connection.take() {
            connection.used_at = SystemTime::now();
        }
    }

    pub(super) fn close(&mut self) {
        self.connection.take().map(Object::take);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.close();
    }
}
