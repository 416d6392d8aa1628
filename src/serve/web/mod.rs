//! What `serve --http` and the map share. Each has a router of its own, so neither reaches the other.

pub(crate) mod guard;
pub(crate) mod listener;

use crate::base::error::{Error, Result};

/// Runs a call to the store away from the threads that serve connections, which must never block.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|cause| {
        Error::unavailable(format!("the request failed on a bug in stigmergy-mcp: {cause}"))
            .with_source(cause)
    })?
}
