//! Runs git so that it changes nothing, fetches nothing and ends by a deadline.

use std::{
    io::{self, Read},
    path::Path,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
};

use serde::{Deserialize, Serialize};

use super::Git;
use crate::base::budget::{Budget, Deadline};

pub(crate) type GitResult<T> = Result<T, GitFailure>;

/// Why a question about the repository has no answer.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum GitFailure {
    /// The deadline came first. What was done by then is kept for the next event.
    OutOfTime,
    NoGit,
    /// The git command of this name failed.
    Command(String),
    /// A partial clone has not fetched something, or the repository is damaged.
    MissingObject,
    /// The file at this path cannot be read.
    Unreadable(String),
}

/// The user's settings could otherwise start a daemon, change the output's encoding, or make every diff fail.
const OVERRIDES: [&str; 3] =
    ["core.fsmonitor=false", "i18n.logOutputEncoding=UTF-8", "diff.orderFile=/dev/null"];

/// git, about the worktree at `root` whatever the environment says.
pub(crate) fn command(root: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(OVERRIDES.iter().flat_map(|setting| ["-c", setting]));
    git.current_dir(root).env("GIT_NO_LAZY_FETCH", "1");
    for variable in ["GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
        git.env_remove(variable);
    }
    if let Some(named) = Git::named_by_environment().filter(|named| named.root == root) {
        git.env("GIT_DIR", &named.git_dir).env("GIT_WORK_TREE", root);
    }
    git
}

/// What a git command prints, if it succeeds within a budget. It starts a process, so keep it off the hot path.
pub(crate) fn ask<'a>(root: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Option<Vec<u8>> {
    let output = run(root, &Vec::from_iter(arguments), Budget::starting_now().for_local_work()).ok()?;
    output.is_success.then_some(output.bytes)
}

pub(super) struct Output {
    pub(super) bytes: Vec<u8>,
    /// Exit code 1 is how several commands say no. Higher codes are failures.
    pub(super) is_success: bool,
}

impl Output {
    pub(super) fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

pub(super) fn run(root: &Path, arguments: &[&str], deadline: Deadline) -> GitResult<Output> {
    if deadline.has_passed() {
        return Err(GitFailure::OutOfTime);
    }
    let name = arguments.iter().find(|word| !word.starts_with('-') && !word.contains('='));
    let failed = || GitFailure::Command(name.copied().unwrap_or_default().to_owned());
    let mut git = command(root);
    // Allowing no protocol stops the lazy fetch of a git that is too old to be told not to.
    git.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_ALLOW_PROTOCOL", "")]);
    git.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = git.spawn().map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound if root.is_dir() => GitFailure::NoGit,
        _ => failed(),
    })?;

    let mut pipe = child.stdout.take().ok_or_else(failed)?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes))
    });
    let Ok(read) = receiver.recv_timeout(deadline.remaining()) else {
        let _ = child.kill().and_then(|()| child.wait());
        return Err(GitFailure::OutOfTime);
    };
    match (read, child.wait().map(|status| status.code())) {
        (Ok(bytes), Ok(Some(code @ (0 | 1)))) => Ok(Output { bytes, is_success: code == 0 }),
        _ => Err(failed()),
    }
}
