//! Runs git so that it changes nothing, fetches nothing and ends by the deadline.

use std::{
    io,
    io::{Read, Write},
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Stdio},
    sync::{
        mpsc,
        mpsc::{RecvTimeoutError, Sender},
    },
    thread,
    thread::JoinHandle,
    time::Instant,
};

use crate::{forecast::report::Incomplete, git};

pub(crate) type Found<T> = Result<T, Incomplete>;

/// A git process. Dropping it ends it.
pub(crate) struct Process {
    name: String,
    deadline: Option<Instant>,
    pub(crate) input: Option<ChildStdin>,
    pub(crate) output: ChildStdout,
    /// Tells the watcher that the output has ended. If it is dropped instead, git is killed.
    finished: Sender<()>,
    watcher: JoinHandle<Option<i32>>,
}

/// What git printed, which is cut short unless it has an exit code.
pub(crate) struct Output {
    pub(crate) bytes: Vec<u8>,
    pub(crate) code: Found<i32>,
}

impl Process {
    pub(crate) fn start(root: &Path, arguments: &[&str], deadline: Option<Instant>) -> Found<Self> {
        if is_past(deadline) {
            return Err(Incomplete::Unfinished);
        }
        let name = arguments.iter().find(|word| !word.starts_with('-') && !word.contains('='));
        let name = name.copied().unwrap_or_default().to_owned();
        let mut command = git::command(root);
        // Allowing no protocol stops the lazy fetch of a git that is too old to be told not to.
        command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_ALLOW_PROTOCOL", "")]);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound if root.is_dir() => Incomplete::NoGit,
            _ => Incomplete::GitFailed(name.clone()),
        })?;
        let (input, output) = (child.stdin.take(), child.stdout.take());
        let output = output.ok_or_else(|| Incomplete::GitFailed(name.clone()))?;
        let (finished, signal) = mpsc::channel();
        let watcher = thread::spawn(move || watch(child, &signal, deadline));
        Ok(Self { name, deadline, input, output, finished, watcher })
    }

    /// Why it stopped answering.
    pub(crate) fn failure(&self) -> Incomplete {
        if is_past(self.deadline) { Incomplete::Unfinished } else { Incomplete::GitFailed(self.name.clone()) }
    }

    pub(crate) fn finish(mut self, input: &[u8]) -> Output {
        let mut bytes = Vec::new();
        let pipe = self.input.take().filter(|_| !input.is_empty());
        thread::scope(|scope| {
            if let Some(mut pipe) = pipe {
                // If git stops reading, its exit code says so.
                scope.spawn(move || pipe.write_all(input));
            }
            let _ = self.output.read_to_end(&mut bytes);
        });
        let failure = self.failure();
        let _ = self.finished.send(());
        // Exit code 1 is an answer from several commands. Higher ones are failures.
        let code =
            self.watcher.join().ok().flatten().filter(|code| *code <= 1 && failure != Incomplete::Unfinished);
        Output { bytes, code: code.ok_or(failure) }
    }
}

impl Output {
    pub(crate) fn text(self) -> Found<String> {
        self.code.map(|_| String::from_utf8_lossy(&self.bytes).into_owned())
    }
}

fn watch(mut child: Child, signal: &mpsc::Receiver<()>, deadline: Option<Instant>) -> Option<i32> {
    let ending = match deadline {
        Some(deadline) => signal.recv_timeout(deadline.saturating_duration_since(Instant::now())),
        None => signal.recv().map_err(RecvTimeoutError::from),
    };
    if ending.is_err() {
        let _ = child.kill();
    }
    child.wait().ok()?.code()
}

pub(crate) fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}
