//! Lets plain threads wait for tokio-postgres, whether or not they belong to a runtime themselves.

use std::{future::pending, io, sync::LazyLock, thread, time::Duration};

use tokio::{
    runtime::{Builder, Handle},
    task::coop::unconstrained,
};

use super::failure::DatabaseFault;

/// Its one thread only watches sockets and timers. It starts with the first use of PostgreSQL.
static WATCHER: LazyLock<io::Result<Handle>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    thread::Builder::new().name("postgres".into()).spawn(move || runtime.block_on(pending::<()>()))?;
    Ok(handle)
});

/// Does the work on this thread.
pub(super) fn wait<T>(work: impl Future<Output = Result<T, DatabaseFault>>) -> Result<T, DatabaseFault> {
    let _context = WATCHER.as_ref().map_err(|cause| io::Error::other(cause.to_string()))?.enter();
    // A caller's task cannot yield here, so its budget must not apply.
    pollster::block_on(unconstrained(work))
}

pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, DatabaseFault>>,
) -> Result<T, DatabaseFault> {
    tokio::time::timeout(limit, work).await.unwrap_or(Err(DatabaseFault::Silent(limit)))
}
