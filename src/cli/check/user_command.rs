//! Runs the command that was given to `check --run`, and leaves none of its processes behind.

use std::{
    io,
    path::Path,
    process::{self, Child, ExitStatus, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use crate::{
    base::platform::signals::{STOPPING, kill_all, pass_on, stoppable_shell},
    git::scratch::REPOSITORY_VARIABLES,
};

const POLL_EVERY: Duration = Duration::from_millis(10);
/// How long the command may tidy up after a signal, before it is killed.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct UserCommand<'a> {
    text: &'a str,
    /// The signal that has asked this process to stop, or 0.
    signal: Arc<AtomicUsize>,
}

impl<'a> UserCommand<'a> {
    /// From now on a signal ends this process only once the command has stopped.
    pub(super) fn new(text: &'a str) -> io::Result<Self> {
        let signal = Arc::new(AtomicUsize::new(0));
        for number in STOPPING {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        }
        Ok(Self { text, signal })
    }

    /// All that the command prints goes to standard error, since standard output is for the result.
    pub(super) fn run_in(&self, directory: &Path) -> io::Result<ExitStatus> {
        self.end_if_interrupted();
        let mut shell = stoppable_shell(self.text);
        shell.current_dir(directory).stdin(Stdio::null()).stdout(io::stderr());
        for variable in REPOSITORY_VARIABLES {
            shell.env_remove(variable);
        }
        let mut child = shell.spawn()?;
        let waited = self.wait_for(&mut child);
        // A server that one run has left behind would answer the next run's tests with the wrong code.
        kill_all(&mut child);
        let status = waited.and_then(|()| child.wait());
        self.end_if_interrupted();
        status
    }

    /// Ends this process as the signal would have, so that no caller takes an interrupted check for a result.
    pub(super) fn end_if_interrupted(&self) {
        if let Some(signal) = self.signal() {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            process::exit(128 + signal);
        }
    }

    fn wait_for(&self, child: &mut Child) -> io::Result<()> {
        let mut give_up_at = None;
        while child.try_wait()?.is_none() && give_up_at.is_none_or(|time| Instant::now() < time) {
            if let Some(signal) = self.signal().filter(|_| give_up_at.is_none()) {
                pass_on(child, signal);
                give_up_at = Some(Instant::now() + GRACE);
            }
            thread::sleep(POLL_EVERY);
        }
        Ok(())
    }

    fn signal(&self) -> Option<i32> {
        Some(self.signal.load(Ordering::Relaxed) as i32).filter(|signal| *signal != 0)
    }
}
