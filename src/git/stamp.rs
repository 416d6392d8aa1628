//! Tells from the times of files whether they may have changed, without reading them or running git.

use std::{
    fs::{self, Metadata},
    hash::{Hash, Hasher},
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Git, checkout::read_line};
use crate::base::platform::files;

/// A time since 1970, by the disk's clock.
pub(crate) type Nanos = u64;

const SECOND: Nanos = 1_000_000_000;
/// These are in the git directory that all worktrees share.
const SHARED: [&str; 4] = ["packed-refs", "config", "shallow", "worktrees"];
/// These are in each worktree's own git directory.
const OWN: [&str; 8] = [
    "HEAD",
    "gitdir",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
    "reftable/tables.list",
];

/// The state of all refs and worktrees. git renames a ref into place, which shows on its folder.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct RefsStamp {
    /// The files and folders that are watched, from the common directory.
    paths: Vec<PathBuf>,
    digest: Option<u64>,
}

impl RefsStamp {
    /// Take it before reading what it stands for.
    pub(crate) fn take(git: &Git) -> Self {
        let common_dir = &git.common_dir;
        let mut paths: Vec<PathBuf> = SHARED.iter().chain(&OWN).map(PathBuf::from).collect();
        for worktree in folders_in(common_dir, Path::new("worktrees")) {
            paths.extend(OWN.map(|name| worktree.join(name)));
            // A worktree's folder may be deleted or unmounted without git's knowing.
            paths.extend(read_line(&common_dir.join(&worktree).join("gitdir")).map(|it| worktree.join(it)));
        }
        let mut unlisted = vec![PathBuf::from("refs/heads"), PathBuf::from("refs/remotes")];
        while let Some(folder) = unlisted.pop() {
            unlisted.extend(folders_in(common_dir, &folder));
            paths.push(folder);
        }
        Self { digest: settled(paths.iter().map(|path| common_dir.join(path))), paths }
    }

    pub(crate) fn holds(&self, git: &Git) -> bool {
        self.digest.is_some()
            && self.digest == settled(self.paths.iter().map(|path| git.common_dir.join(path)))
    }

    pub(crate) fn digest(&self) -> Option<u64> {
        self.digest
    }
}

/// A number that changes whenever a file does. A folder or a missing file has none.
pub(crate) fn of_file(path: &Path) -> Option<u64> {
    fs::symlink_metadata(path).ok().filter(|found| !found.is_dir()).map(|found| of_metadata(&found))
}

/// A number that changes whenever one of the files or folders does. There is none while one of them is so new
/// that a second change could get the same time.
pub(crate) fn settled(paths: impl IntoIterator<Item = PathBuf>) -> Option<u64> {
    let (mut hasher, now) = (Xxh3Default::new(), now());
    for path in paths {
        let Ok(found) = fs::symlink_metadata(&path) else { continue };
        let modified = modified_at(&found);
        if now.abs_diff(modified) < tick(modified) {
            return None;
        }
        (path, of_metadata(&found)).hash(&mut hasher);
    }
    Some(hasher.finish())
}

/// Whether a file or folder may have changed at or after a time.
pub(super) fn has_changed_since(found: &Metadata, time: Nanos) -> bool {
    let changed = changed_at(found);
    changed + tick(changed) >= time
}

pub(super) fn of_metadata(found: &Metadata) -> u64 {
    digest(&(modified_at(found), changed_at(found), found.len()))
}

/// The hash of any value, which is the same in every process.
pub(crate) fn digest(value: &impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(crate) fn now() -> Nanos {
    nanos(SystemTime::now())
}

pub(crate) fn modified_at(found: &Metadata) -> Nanos {
    found.modified().map_or(0, nanos)
}

/// When a file came to be as it is. Unlike the time of modification, `mv` and `cp -p` cannot keep this one.
pub(crate) fn changed_at(found: &Metadata) -> Nanos {
    files::changed_at(found).map_or(0, nanos)
}

/// A file system keeps either whole seconds, or the time of the kernel's last tick.
fn tick(time: Nanos) -> Nanos {
    if time.is_multiple_of(SECOND) { 2 * SECOND } else { SECOND / 50 }
}

fn nanos(time: SystemTime) -> Nanos {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as Nanos
}

fn folders_in(common_dir: &Path, folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(common_dir.join(folder)).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| folder.join(entry.file_name())).collect()
}
