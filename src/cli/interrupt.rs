//! Ctrl-C or a request to stop, which is how a command that runs for ever is meant to end.

use std::{
    io,
    sync::{Arc, atomic::AtomicBool},
};

use signal_hook::consts::{SIGINT, SIGTERM};

/// Set once one has come.
pub(super) struct Interrupt(pub(super) Arc<AtomicBool>);

impl Interrupt {
    /// The first is only noted, so that the command can tidy up. A second ends the process.
    pub(super) fn catch() -> io::Result<Self> {
        Self::register(false)
    }

    /// The first ends the process, with success.
    pub(super) fn exits() -> io::Result<()> {
        Self::register(true).map(drop)
    }

    fn register(is_armed: bool) -> io::Result<Self> {
        let flag = Arc::new(AtomicBool::new(is_armed));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_shutdown(signal, 0, flag.clone())?;
            signal_hook::flag::register(signal, flag.clone())?;
        }
        Ok(Self(flag))
    }
}

/// Clients stop their servers with a signal. Taking it for the end of the input lets the store close,
/// and so be one whole file. A call that still waits a second later is cut off, and rolls back.
#[cfg(unix)]
pub(super) fn end_input_on_interrupt() -> io::Result<()> {
    use std::{os::fd::IntoRawFd, sync::atomic::Ordering};
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    signal_hook::flag::register_conditional_shutdown(libc::SIGALRM, 0, Arc::new(AtomicBool::new(true)))?;
    let Ok(nothing) = std::fs::File::open("/dev/null").map(IntoRawFd::into_raw_fd) else {
        return Interrupt::exits();
    };
    for signal in [SIGINT, SIGTERM] {
        // SAFETY: a signal handler may do all three things.
        unsafe {
            signal_hook::low_level::register(signal, move || {
                libc::dup2(nothing, libc::STDIN_FILENO);
                // Setting it again would put the end off.
                if !IS_ENDING.swap(true, Ordering::Relaxed) {
                    libc::alarm(1);
                }
            })?;
        }
    }
    Ok(())
}

#[cfg(not(unix))]
pub(super) fn end_input_on_interrupt() -> io::Result<()> {
    Interrupt::exits()
}
