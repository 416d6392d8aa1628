//! Tells without running git whether any ref or worktree may have changed.

use std::{
    fs,
    hash::{Hash, Hasher},
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::git::checkout::read_line;

const SHARED: [&str; 4] = ["packed-refs", "config", "shallow", "worktrees"];
/// In each worktree's git directory.
const OWN: [&str; 7] =
    ["HEAD", "gitdir", "MERGE_HEAD", "rebase-merge", "rebase-apply", "reftable/tables.list", "locked"];

/// The state of some files and folders. git renames a ref into place, which shows on its folder.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Stamp {
    /// From the common directory.
    paths: Vec<PathBuf>,
    digest: Option<u64>,
}

impl Stamp {
    /// Take it before reading what it stands for.
    pub(super) fn of_refs(common_dir: &Path) -> Self {
        let mut paths: Vec<PathBuf> = SHARED.iter().chain(&OWN).map(PathBuf::from).collect();
        for worktree in folders_in(common_dir, Path::new("worktrees")) {
            paths.extend(OWN.map(|name| worktree.join(name)));
            // Its folder may be deleted or unmounted without git's knowing.
            paths.extend(read_line(&common_dir.join(&worktree).join("gitdir")).map(|it| worktree.join(it)));
        }
        let mut unlisted = vec![PathBuf::from("refs/heads"), PathBuf::from("refs/remotes")];
        while let Some(folder) = unlisted.pop() {
            unlisted.extend(folders_in(common_dir, &folder));
            paths.push(folder);
        }
        Self { digest: digest(paths.iter().map(|path| common_dir.join(path))), paths }
    }

    pub(super) fn holds(&self, common_dir: &Path) -> bool {
        self.digest.is_some() && self.digest == digest(self.paths.iter().map(|path| common_dir.join(path)))
    }

    pub(super) fn digest(&self) -> Option<u64> {
        self.digest
    }
}

/// Changes whenever one of the files does. There is none while one of them is so new that a second
/// change could get the same time.
pub(super) fn digest(paths: impl IntoIterator<Item = PathBuf>) -> Option<u64> {
    let (mut hasher, now) = (Xxh3Default::new(), SystemTime::now().duration_since(UNIX_EPOCH).ok()?);
    for path in paths {
        let Ok(found) = fs::symlink_metadata(&path) else { continue };
        let changed = found.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        // A file system keeps either whole seconds, or the time of the kernel's last tick.
        let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2000 } else { 20 });
        if now.abs_diff(changed) < tick {
            return None;
        }
        (path, changed, found.len()).hash(&mut hasher);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (found.ino(), found.ctime(), found.ctime_nsec()).hash(&mut hasher);
        }
    }
    Some(hasher.finish())
}

fn folders_in(common_dir: &Path, folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(common_dir.join(folder)).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| folder.join(entry.file_name())).collect()
}
