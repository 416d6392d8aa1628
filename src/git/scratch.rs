//! A clone in which branches are really merged. It borrows the repository's objects, and writes only to itself.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    thread,
    time::Duration,
};

use super::{CommitId, Git, RepoPath, Repository, process, stamp};
use crate::base::{
    error::{Error, Result},
    platform::files::private_folders,
};

/// git sets these for its hooks. They would lead a program that runs in the clone back to the user's repository.
pub(crate) const REPOSITORY_VARIABLES: [&str; 10] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE",
];

/// The user's settings could otherwise run hooks, ask for a key, replay old resolutions or leave a process behind.
const OVERRIDES: [&str; 8] = [
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "commit.gpgSign=false",
    "merge.verifySignatures=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
    "maintenance.auto=false",
    "gc.auto=0",
];

/// The parts of the clone's git directory that go with its files, and so are kept from one use to the next.
const KEPT: [&str; 3] = ["index", "modules", "lfs"];

const SECOND: stamp::Nanos = 1_000_000_000;

pub(crate) struct ScratchClone {
    pub(crate) root: PathBuf,
    /// Nobody else takes the clone while this is open.
    _lock: File,
}

#[derive(PartialEq)]
pub(crate) enum MergeOutcome {
    Merged,
    /// git stopped at these files, and the merge has been taken back.
    Stopped(Vec<RepoPath>),
}

impl ScratchClone {
    /// Takes the first clone in a folder that nobody is using, or makes one more.
    pub(crate) fn take(source: &Git, folder: &Path) -> Result<Self> {
        let (root, lock) =
            free_place(folder).map_err(|cause| Error::file("make a clone in", folder, cause))?;
        // Only the files are reused. An old git directory could name commits that the repository has since pruned.
        let fresh = root.with_extension("new");
        let unusable = |cause| Error::file("prepare", &root, cause);
        remove_if_there(&fresh).map_err(unusable)?;
        let arguments = ["clone", "--quiet", "--shared", "--no-checkout", "--template=", "--"];
        succeed(git(folder).args(arguments).arg(&source.common_dir).arg(&fresh))?;
        replace_git_dir(&root.join(".git"), &fresh.join(".git")).map_err(unusable)?;
        remove_if_there(&fresh).map_err(unusable)?;
        Ok(Self { root, _lock: lock })
    }

    /// Puts every file back to a commit. Ignored files stay, which keeps a build warm.
    pub(crate) fn check_out(&self, commit: CommitId) -> Result<()> {
        self.wait_for_a_new_second();
        succeed(git(&self.root).args(["checkout", "--quiet", "--force", "--detach", &commit.to_string()]))?;
        succeed(git(&self.root).args(["clean", "--quiet", "-ffd"])).map(drop)
    }

    pub(crate) fn merge(&self, commit: CommitId) -> Result<MergeOutcome> {
        let mut merge = git(&self.root);
        let output = output_of(merge.args(["merge", "--quiet", "--ff", "--no-edit", &commit.to_string()]))?;
        if output.status.success() {
            return Ok(MergeOutcome::Merged);
        }
        let unmerged = succeed(git(&self.root).args(["diff-files", "-z", "--name-only", "--diff-filter=U"]))?;
        if output.status.code() != Some(1) {
            return Err(failure(&output));
        }
        succeed(git(&self.root).args(["reset", "--quiet", "--hard"]))?;
        Ok(MergeOutcome::Stopped(unmerged.split('\0').filter_map(RepoPath::new).collect()))
    }

    /// A commit, made in the clone, of a worktree's uncommitted files on top of its tip.
    pub(crate) fn commit_files(
        &self,
        repo: &Repository,
        (worktree, tip): (&Git, CommitId),
        paths: impl IntoIterator<Item = RepoPath>,
    ) -> Result<CommitId> {
        let git_dir = self.root.join(".git");
        let line_ends =
            repo.settings().ok().and_then(|settings| settings.get("core.autocrlf")).unwrap_or("false");
        let git_there = || {
            let mut git = git(&worktree.root);
            git.env("GIT_DIR", &git_dir).env("GIT_WORK_TREE", &worktree.root);
            git.env("GIT_INDEX_FILE", git_dir.join("index-of-a-worktree"));
            git.args(["-c", &format!("core.autocrlf={line_ends}")]);
            git
        };
        let listing =
            listing_of(paths, &git_dir).map_err(|cause| Error::file("write in", &git_dir, cause))?;
        succeed(git_there().args(["read-tree", &tip.to_string()]))?;
        succeed(
            git_there()
                .args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"])
                .stdin(listing),
        )?;
        let tree = succeed(git_there().arg("write-tree"))?;
        let commit = succeed(git_there().args([
            "commit-tree",
            tree.trim(),
            "-p",
            &tip.to_string(),
            "-m",
            "Uncommitted",
        ]))?;
        CommitId::parse(commit.trim())
            .ok_or_else(|| Error::unavailable("git made no commit of the uncommitted files"))
    }

    /// Python, for one, takes a file with the same size and the same second for unchanged, and runs its old code.
    fn wait_for_a_new_second(&self) {
        let written_at =
            fs::metadata(self.root.join(".git/index")).map_or(0, |index| stamp::modified_at(&index));
        // The disk's clock runs a few milliseconds behind the system's.
        let next_second = (written_at / SECOND + 1) * SECOND + SECOND / 50;
        thread::sleep(Duration::from_nanos(next_second.saturating_sub(stamp::now()).min(2 * SECOND)));
    }
}

fn free_place(folder: &Path) -> io::Result<(PathBuf, File)> {
    // The clone holds code that other users of the machine may not be meant to read.
    let mut builder = private_folders();
    builder.recursive(true).create(folder)?;
    let mut number = 1;
    loop {
        let root = folder.join(number.to_string());
        let lock = File::create(root.with_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => return builder.create(&root).map(|()| (root, lock)),
            Err(TryLockError::WouldBlock) => number += 1,
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
    }
}

fn replace_git_dir(old: &Path, new: &Path) -> io::Result<()> {
    for name in KEPT.iter().filter(|name| old.join(name).exists()) {
        fs::rename(old.join(name), new.join(name))?;
    }
    remove_if_there(old)?;
    fs::rename(new, old)
}

fn remove_if_there(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}

/// A nameless file with each path and a NUL, ready to be read.
fn listing_of(paths: impl IntoIterator<Item = RepoPath>, folder: &Path) -> io::Result<File> {
    let mut file = tempfile::tempfile_in(folder)?;
    file.write_all(String::from_iter(paths.into_iter().map(|path| format!("{path}\0"))).as_bytes())?;
    file.rewind()?;
    Ok(file)
}

fn git(directory: &Path) -> Command {
    let mut git = process::command(directory);
    git.args(OVERRIDES.iter().flat_map(|setting| ["-c", setting])).stdin(Stdio::null());
    for variable in REPOSITORY_VARIABLES {
        git.env_remove(variable);
    }
    // If a command has deleted the clone's git directory, git must not find a repository above it instead.
    git.env("GIT_CEILING_DIRECTORIES", directory.parent().unwrap_or(directory));
    for person in ["AUTHOR", "COMMITTER"] {
        git.env(format!("GIT_{person}_NAME"), crate::PROGRAM)
            .env(format!("GIT_{person}_EMAIL"), "check@localhost");
    }
    git
}

fn output_of(git: &mut Command) -> Result<Output> {
    git.output().map_err(|cause| Error::unavailable(format!("git cannot be started ({cause})")))
}

/// What a command prints, if it succeeds.
fn succeed(git: &mut Command) -> Result<String> {
    let output = output_of(git)?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(failure(&output))
    }
}

fn failure(output: &Output) -> Error {
    let complaint = crate::base::text::excerpt(&String::from_utf8_lossy(&output.stderr), 400);
    Error::unavailable(format!("git failed in the scratch clone ({complaint})"))
}
