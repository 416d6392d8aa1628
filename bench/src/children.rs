//! The CPU time of the processes that a benchmark starts, and the wait for those that they leave behind.

use std::time::Duration;

use anyhow::Result;

/// The CPU time of all the children that have ended so far, with that of the children that they waited for.
#[cfg(unix)]
pub fn cpu() -> Duration {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).expect("the arguments are valid");
    Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds().unsigned_abs())
}

#[cfg(not(unix))]
pub fn cpu() -> Duration {
    Duration::ZERO
}

/// Makes this process the parent of any descendant that detaches, so that `settle` can wait for it.
pub fn adopt_detached() -> Result<()> {
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true)?;
    Ok(())
}

/// Waits until every adopted process has ended, and returns the CPU time that they took.
pub fn settle() -> Duration {
    let before = cpu();
    #[cfg(target_os = "linux")]
    while nix::sys::wait::wait() != Err(nix::errno::Errno::ECHILD) {}
    cpu() - before
}
