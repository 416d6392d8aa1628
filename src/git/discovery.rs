//! Finds the repository around a directory as git would, and refuses one that git would refuse.
//!
//! git's own variables are read here, since the git processes that we start obey them too.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use super::checkout::{Git, canonical, read_line};
use crate::{
    base::{
        error::{Error, Result},
        platform::files::is_owned_by_user,
    },
    git,
};

/// A folder that belongs to a repository which cannot be used.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub(crate) root: PathBuf,
    pub(crate) error: Error,
}

impl Git {
    pub(crate) fn discover(directory: &Path) -> Option<Self> {
        Self::find(directory).ok()?
    }

    pub(crate) fn find(directory: &Path) -> Result<Option<Self>, Refusal> {
        match &*NAMED_BY_ENVIRONMENT {
            Some(Ok(named)) if directory.starts_with(&named.root) => return Ok(Some(named.clone())),
            Some(Err(refusal)) if directory.starts_with(&refusal.root) => return Err(refusal.clone()),
            _ => {}
        }
        for folder in searched_from(directory) {
            let refusal = |error| Refusal { root: folder.to_owned(), error };
            if let Some(git) = Self::at_root(folder).map_err(refusal)?.or_else(|| Self::from_inside(folder)) {
                let git = git.unless_bare();
                return git.check_safety().map(|()| Some(git)).map_err(refusal);
            }
        }
        Ok(None)
    }

    /// The worktree, or Jujutsu workspace, whose root is exactly this folder.
    pub(crate) fn rooted_at(folder: &Path) -> Option<Self> {
        Self::at_root(folder).ok()?
    }

    /// Whether a repository may have its root here, which takes less time to tell.
    pub(crate) fn may_be_rooted_at(folder: &Path) -> bool {
        folder.join(".git").exists() || folder.join(".jj").exists()
    }

    pub(crate) fn named_by_environment() -> Option<&'static Self> {
        NAMED_BY_ENVIRONMENT.as_ref()?.as_ref().ok()
    }

    fn at_root(folder: &Path) -> Result<Option<Self>> {
        let entry = folder.join(".git");
        match fs::metadata(&entry) {
            Ok(found) if found.is_file() => {
                let target = read_line(&entry)
                    .and_then(|line| Some(folder.join(line.strip_prefix("gitdir:")?.trim())));
                let git = target.as_ref().and_then(|target| Self::with_git_dir(folder, target));
                git.map(Some).ok_or_else(|| {
                    dangling(&entry, target.as_deref(), "run `git worktree repair` from the main worktree")
                })
            }
            Ok(_) if let Some(git) = Self::with_git_dir(folder, &entry) => Ok(Some(git)),
            _ => Self::behind_jujutsu(folder),
        }
    }

    /// A folder whose `.git` leads to a bare repository is no worktree.
    fn unless_bare(self) -> Self {
        let is_bare =
            self.git_dir == self.common_dir && !self.git_dir.join("index").exists() && self.is_bare();
        if is_bare { Self { root: self.common_dir.clone(), ..self } } else { self }
    }

    fn with_git_dir(root: &Path, git_dir: &Path) -> Option<Self> {
        let git_dir = canonical(git_dir).ok().filter(|git_dir| git_dir.join("HEAD").is_file())?;
        let common_dir = match read_line(&git_dir.join("commondir")) {
            Some(relative) => canonical(&git_dir.join(relative)).ok()?,
            None => git_dir.clone(),
        };
        Some(Self { root: root.to_owned(), git_dir, common_dir })
    }

    /// `.jj/repo` is the repository in a first workspace, and a file that names it in the others.
    fn behind_jujutsu(folder: &Path) -> Result<Option<Self>> {
        let entry = folder.join(".jj/repo");
        let Ok(found) = fs::metadata(&entry) else { return Ok(None) };
        let repository = if found.is_file() {
            read_line(&entry).map(|to| folder.join(".jj").join(to))
        } else {
            Some(entry.clone())
        };
        let Some(store) = repository.as_ref().map(|it| it.join("store")).filter(|store| store.is_dir())
        else {
            let broken = dangling(&entry, repository.as_deref(), "put that repository's present path in it");
            return if found.is_file() && !is_committed(folder, ".jj") { Err(broken) } else { Ok(None) };
        };
        let backing = read_line(&store.join("git_target"))
            .and_then(|target| Self::with_git_dir(folder, &store.join(target)));
        let is_shipped =
            |git: &Self| !git.common_dir.ends_with(".git") && is_committed(&git.common_dir, "HEAD");
        Ok(backing.filter(|git| !is_shipped(git)).map(|git| Self { git_dir: folder.to_owned(), ..git }))
    }

    /// The repository whose git directory is this folder: a bare one, or the inside of `.git`.
    fn from_inside(folder: &Path) -> Option<Self> {
        let is_git_dir =
            folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir();
        let is_own = || folder.iter().any(|part| part == ".git") || !is_committed(folder, "HEAD");
        let found = Self::with_git_dir(folder, Some(folder).filter(|_| is_git_dir && is_own())?)?;
        Some(Self { root: found.main_root(), ..found })
    }

    /// Only git can say whether it accepts another's repository or a bare one, so those cost a process.
    fn check_safety(&self) -> Result<()> {
        if self.root != self.common_dir
            && [&self.root, &self.git_dir, &self.common_dir].into_iter().all(|path| is_owned_by_user(path))
        {
            return Ok(());
        }
        let place = if self.has_worktree() { &self.root } else { &self.main_root() };
        let answer = git::command(place).args(["rev-parse", "--git-dir"]).output();
        let complaint = answer.map(|it| String::from_utf8_lossy(&it.stderr).into_owned()).unwrap_or_default();
        let place = place.display();
        if complaint.contains("safe.bareRepository") {
            return Err(Error::refused(format!(
                "git refuses {place}, because it is bare (safe.bareRepository)"
            ))
            .with_hint("work in one of its worktrees, name it in GIT_DIR, or name a store with --db"));
        }
        if complaint.contains("safe.directory") {
            return Err(Error::refused(format!(
                "git refuses {place}, because another user owns it (dubious ownership)"
            ))
            .with_hint("if you trust it, add it to git's safe.directory; or name a store with --db"));
        }
        Ok(())
    }
}

static NAMED_BY_ENVIRONMENT: LazyLock<Option<Result<Git, Refusal>>> = LazyLock::new(|| {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let (git_dir, here) = (variable("GIT_DIR")?, canonical(Path::new(".")).ok()?);
    let Some(named) = Git::with_git_dir(&here, &git_dir) else {
        let error =
            Error::refused(format!("GIT_DIR names {}, which is not a git repository", git_dir.display()));
        return Some(Err(Refusal {
            root: here,
            error: error.with_hint("unset it, or name a store with --db"),
        }));
    };
    let given_root = variable("GIT_WORK_TREE").and_then(|root| canonical(&root).ok());
    // git sets the variable for its own hooks and aliases, which may then change directory.
    let around = || {
        here.ancestors()
            .find_map(Git::rooted_at)
            .filter(|git| git.git_dir == named.git_dir)
            .map(|git| git.root)
    };
    let root = given_root.or_else(around).or_else(|| named.configured_worktree()).unwrap_or(here);
    Some(Ok(Git { root, ..named }))
});

/// The directory and those above it, up to but without the nearest in `GIT_CEILING_DIRECTORIES`.
pub(crate) fn searched_from(directory: &Path) -> impl Iterator<Item = &Path> {
    let listed = env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
    let ceilings = Vec::from_iter(
        env::split_paths(&listed).filter(|it| it.is_absolute()).filter_map(|it| canonical(&it).ok()),
    );
    directory
        .ancestors()
        .take_while(move |folder| *folder == directory || !ceilings.iter().any(|it| it == folder))
}

/// Whether a file came with the worktree around its folder, or git cannot say. Such a file may imitate
/// a repository, to bring its own notes and settings along with a clone.
fn is_committed(folder: &Path, name: &str) -> bool {
    let is_worktree = |outer: &&Path| outer.join(".git").is_file() || outer.join(".git/HEAD").is_file();
    let Some(outer) = folder.ancestors().skip(1).find(is_worktree) else {
        return false;
    };
    let path = folder.join(name);
    let listed =
        path.to_str().and_then(|path| git::ask(outer, ["--literal-pathspecs", "ls-files", "--", path]));
    listed.is_none_or(|listed| !listed.is_empty())
}

fn dangling(pointer: &Path, target: Option<&Path>, repair: &str) -> Error {
    let problem = match target {
        Some(target) => format!("points to {}, where there is no repository", target.display()),
        None => "does not name a repository".to_owned(),
    };
    Error::refused(format!("{} {problem}, so the other agents' marks are out of reach", pointer.display()))
        .with_hint(format!("mount the repository there, {repair}, or name the store with --db"))
}
