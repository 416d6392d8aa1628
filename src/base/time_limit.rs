//! The time that a hook gives to git and to the store.

use std::{env, sync::LazyLock, time::Duration};

/// An unoptimised binary on a busy machine would run out of time in tests that are not about time.
/// So a debug build multiplies its limits by `TEST_STIGMERGY_SLOWNESS`. Other builds never read it.
pub(crate) fn allowed(limit: Duration) -> Duration {
    static SLOWNESS: LazyLock<u8> = LazyLock::new(|| {
        let given = env::var("TEST_STIGMERGY_SLOWNESS").ok().and_then(|text| text.parse().ok());
        given.unwrap_or(if cfg!(test) { 5 } else { 1 })
    });
    if cfg!(debug_assertions) { limit * u32::from(*SLOWNESS) } else { limit }
}
