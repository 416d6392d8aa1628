//! Reads the layout of a git repository from its files.

use std::{
    ffi::OsStr,
    fs,
    fs::OpenOptions,
    io,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// A repository, as seen from one of its worktrees. All paths are canonical.
#[derive(Debug, Clone)]
pub(crate) struct Git {
    /// This worktree's root, or the git directory where there is no worktree.
    pub(crate) root: PathBuf,
    /// The folder that holds this worktree's `HEAD` and index. It is the root where git has no worktree.
    pub(crate) git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub(crate) common_dir: PathBuf,
}

impl Git {
    pub(crate) fn has_worktree(&self) -> bool {
        self.root != self.git_dir
    }

    /// The main worktree's root. Where there is none, or the others cannot find it, the git directory.
    pub(crate) fn main_root(&self) -> PathBuf {
        if self.is_bare() {
            return self.common_dir.clone();
        }
        let submodule = self.configured_worktree();
        let parent = self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git"));
        submodule.unwrap_or_else(|| parent.unwrap_or(&self.common_dir).to_owned())
    }

    /// The roots of all worktrees that still exist, the main one first.
    pub(crate) fn worktrees(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let mut roots: Vec<PathBuf> = entries
            .filter_map(|entry| {
                let dot_git = entry.path().join(read_line(&entry.path().join("gitdir"))?);
                canonical(dot_git.parent()?).ok()
            })
            .collect();
        roots.sort();
        roots.insert(0, self.main_root());
        if !roots.contains(&self.root) {
            roots.push(self.root.clone());
        }
        roots
    }

    pub(crate) fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info").join("exclude")
    }

    /// Adds the patterns that `info/exclude` does not have yet.
    pub(crate) fn exclude(&self, patterns: &[String]) -> io::Result<()> {
        let path = self.exclude_file();
        let missing_from = |text: &[u8]| -> String {
            let text = String::from_utf8_lossy(text);
            let missing = patterns.iter().filter(|pattern| !text.lines().any(|line| line == *pattern));
            missing.map(|pattern| format!("{pattern}\n")).collect()
        };
        if missing_from(&fs::read(&path).unwrap_or_default()).is_empty() {
            return Ok(());
        }
        fs::create_dir_all(self.common_dir.join("info"))?;
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(&path)?;
        // The lock keeps servers that start at once from each adding the same lines.
        file.lock()?;
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        let line_end = if text.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
        file.write_all(format!("{line_end}{}", missing_from(&text)).as_bytes())
    }

    /// Our folder in the common directory, out of reach of `git clean`.
    pub(crate) fn own_dir(&self) -> PathBuf {
        self.common_dir.join("stigmergy")
    }

    /// git's answers are cached only where our folder is. If it cannot be made, they are asked for again.
    pub(crate) fn allow_cache(&self) {
        let _ = fs::create_dir(self.own_dir());
    }
}

/// What a git command prints, if it succeeds. It starts a process, so keep it off the hot path.
pub(crate) fn ask(root: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<Vec<u8>> {
    let answer = command(root).args(arguments).stdin(Stdio::null()).output().ok()?;
    answer.status.success().then_some(answer.stdout)
}

/// git, about the worktree at `root` whatever the environment says.
pub(crate) fn command(root: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false"]).current_dir(root).env("GIT_NO_LAZY_FETCH", "1");
    for variable in ["GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
        git.env_remove(variable);
    }
    if let Some(named) = Git::named_by_environment().filter(|named| named.root == root) {
        git.env("GIT_DIR", &named.git_dir).env("GIT_WORK_TREE", root);
    }
    git
}

/// The real path, without the `\\?\` that Windows puts before it and no user types.
pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

pub(crate) fn read_line(path: &Path) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.lines().next()?.trim().to_owned())
}
