//! Runs the command that was given to `check --run`, and leaves none of its processes behind.

use std::{
    io,
    path::Path,
    process::{self, Child, Command, ExitStatus, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use signal_hook::consts;

use crate::git::scratch::REPOSITORY_VARIABLES;

#[cfg(unix)]
const SIGNALS: [i32; 4] = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP, consts::SIGQUIT];
#[cfg(not(unix))]
const SIGNALS: [i32; 2] = [consts::SIGINT, consts::SIGTERM];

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
        for number in SIGNALS {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        }
        Ok(Self { text, signal })
    }

    /// All that the command prints goes to standard error, since standard output is for the result.
    pub(super) fn run_in(&self, directory: &Path) -> io::Result<ExitStatus> {
        self.end_if_interrupted();
        let mut shell = shell(self.text);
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

/// The shell leads a session of its own, so that one signal reaches all that it starts. As a mere background job
/// it would be stopped, without a word, as soon as a tool set up the terminal.
#[cfg(unix)]
fn shell(text: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", text]);
    // SAFETY: `setsid` takes no pointer, and may be called between `fork` and `exec`.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut shell, || match libc::setsid() {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        });
    }
    shell
}

#[cfg(unix)]
fn pass_on(child: &Child, signal: i32) {
    // SAFETY: the call takes no pointer.
    unsafe { libc::killpg(child.id() as libc::pid_t, signal) };
}

#[cfg(unix)]
fn kill_all(child: &mut Child) {
    pass_on(child, libc::SIGKILL);
}

#[cfg(windows)]
fn shell(text: &str) -> Command {
    let mut shell = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("/D /S /C \"{text}\""));
    shell
}

/// Windows gives Ctrl-C to every process of the console.
#[cfg(windows)]
fn pass_on(_: &Child, _: i32) {}

#[cfg(windows)]
fn kill_all(child: &mut Child) {
    let _ = child.kill();
}
