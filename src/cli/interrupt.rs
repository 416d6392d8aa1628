//! Ctrl-C or a request to stop, which is how a command that runs for ever is meant to end.

use std::{
    io,
    sync::{Arc, atomic::AtomicBool},
};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::base::platform::signals;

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
pub(super) fn end_input_on_interrupt() -> io::Result<()> {
    if signals::end_input_on_interrupt()? { Ok(()) } else { Interrupt::exits() }
}
