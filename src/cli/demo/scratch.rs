//! A throwaway repository with several worktrees.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

pub(super) struct Scratch {
    folder: tempfile::TempDir,
    /// The main worktree's branch, and the name of its folder.
    main: (&'static str, &'static str),
}

impl Scratch {
    /// The first branch is checked out in the main worktree, and each other in a linked one.
    pub(super) fn of(
        name: &'static str,
        branches: &[&'static str],
        files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
    ) -> io::Result<Self> {
        let (first, others) = (branches[0], &branches[1..]);
        let folder = tempfile::Builder::new().prefix("stigmergy-demo-").tempdir()?;
        let scratch = Self { folder, main: (first, name) };
        let main = scratch.worktree(first);
        for (path, content) in files {
            fs::create_dir_all(main.join(&path).parent().unwrap_or(&main))?;
            fs::write(main.join(path), content)?;
        }
        git(&main, &["init", "--quiet", "--initial-branch", first])?;
        scratch.commit_as_of(first, "Start", Duration::from_hours(72))?;
        for branch in others {
            git(&main, &["worktree", "add", "--quiet", "-b", branch, &format!("../{branch}")])?;
        }
        Ok(scratch)
    }

    pub(super) fn commit_as_of(&self, branch: &str, subject: &str, ago: Duration) -> io::Result<()> {
        git(&self.worktree(branch), &["add", "."])?;
        git_as_of(&self.worktree(branch), &["commit", "--quiet", "-m", subject], ago)
    }

    pub(super) fn worktree(&self, branch: &str) -> PathBuf {
        self.folder.path().join(if branch == self.main.0 { self.main.1 } else { branch })
    }

    pub(super) fn git(&self, branch: &str) -> Command {
        git_in(&self.worktree(branch))
    }

    /// This program, started in a worktree.
    pub(super) fn command(&self, branch: &str) -> io::Result<Command> {
        Ok(isolated(Command::new(env::current_exe()?), &self.worktree(branch)))
    }
}

/// Keeps the user's own store, repository and git settings out of the demo.
fn isolated(mut command: Command, directory: &Path) -> Command {
    let is_personal = |name: &str| ["STIGMERGY_", "GIT_"].iter().any(|prefix| name.starts_with(prefix));
    for (name, _) in env::vars_os().filter(|(name, _)| is_personal(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command
        .env("GIT_CONFIG_GLOBAL", directory.join("no-config"))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .current_dir(directory);
    command
}

fn git_in(directory: &Path) -> Command {
    let mut git = isolated(Command::new("git"), directory);
    git.args(["-c", "user.name=demo", "-c", "user.email=demo@example.invalid"]);
    git
}

fn git(directory: &Path, args: &[&str]) -> io::Result<()> {
    git_as_of(directory, args, Duration::ZERO)
}

fn git_as_of(directory: &Path, args: &[&str], ago: Duration) -> io::Result<()> {
    let seconds = (SystemTime::now() - ago).duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let output = git_in(directory).env("GIT_COMMITTER_DATE", format!("{seconds} +0000")).args(args).output();
    let output = output.map_err(|cause| io::Error::other(format!("the demo needs git on PATH: {cause}")))?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "git {} failed: {}",
        args.join(" "),
        String::from_utf8_lossy(&output.stderr)
    )))
}
