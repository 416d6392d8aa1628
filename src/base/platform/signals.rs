//! The signals that ask a program to stop, and commands that stop with it.

pub(crate) use self::system::*;

#[cfg(unix)]
mod system {
    use std::{
        fs::File,
        io,
        os::{fd::IntoRawFd, unix::process::CommandExt},
        process::{Child, Command},
        sync::{
            Arc,
            atomic::{AtomicBool, Ordering},
        },
    };

    use libc::{SIGALRM, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};

    pub(crate) const STOPPING: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];

    /// Makes an interrupt end standard input, and the process a second later. Gives false where that cannot be done.
    pub(crate) fn end_input_on_interrupt() -> io::Result<bool> {
        static IS_ENDING: AtomicBool = AtomicBool::new(false);
        let Ok(nothing) = File::open("/dev/null").map(IntoRawFd::into_raw_fd) else { return Ok(false) };
        signal_hook::flag::register_conditional_shutdown(SIGALRM, 0, Arc::new(AtomicBool::new(true)))?;
        for signal in [SIGINT, SIGTERM] {
            // SAFETY: a signal handler may do all three things.
            unsafe {
                signal_hook::low_level::register(signal, move || {
                    libc::dup2(nothing, libc::STDIN_FILENO);
                    // Setting the alarm again would put the end off.
                    if !IS_ENDING.swap(true, Ordering::Relaxed) {
                        libc::alarm(1);
                    }
                })?;
            }
        }
        Ok(true)
    }

    /// The shell leads a session of its own, so that one signal reaches all that it starts. As a mere background job
    /// it would be stopped, without a word, as soon as a tool set up the terminal.
    pub(crate) fn stoppable_shell(line: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]);
        // SAFETY: `setsid` takes no pointer, and may be called between `fork` and `exec`.
        unsafe {
            shell.pre_exec(|| match libc::setsid() {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            });
        }
        shell
    }

    pub(crate) fn pass_on(shell: &Child, signal: i32) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::killpg(shell.id() as libc::pid_t, signal) };
    }

    pub(crate) fn kill_all(shell: &mut Child) {
        pass_on(shell, SIGKILL);
    }
}

#[cfg(windows)]
mod system {
    use std::{
        io,
        os::windows::process::CommandExt,
        process::{Child, Command},
    };

    use signal_hook::consts::{SIGINT, SIGTERM};

    pub(crate) const STOPPING: [i32; 2] = [SIGINT, SIGTERM];

    /// Windows cannot end a read that has begun.
    pub(crate) fn end_input_on_interrupt() -> io::Result<bool> {
        Ok(false)
    }

    pub(crate) fn stoppable_shell(line: &str) -> Command {
        let mut shell = Command::new("cmd");
        shell.raw_arg(format!("/D /S /C \"{line}\""));
        shell
    }

    /// Windows gives Ctrl-C to every process of the console.
    pub(crate) fn pass_on(_: &Child, _: i32) {}

    pub(crate) fn kill_all(shell: &mut Child) {
        let _ = shell.kill();
    }
}
