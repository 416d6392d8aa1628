//! The kept answer of `git status` for one worktree, and when it is asked for again.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::Path,
    rc::Rc,
};

use serde::{Deserialize, Serialize};

use super::Freshness;
use crate::{
    base::platform::{SYSTEM, paths},
    git::{
        CommitId, Git, GitResult, RepoPath, Repository, Untracked, folders_above,
        stamp::{self, Nanos},
    },
};

/// The index of about 5,000 files. Looking at every file of a larger worktree would be too slow for each event.
const LARGE_INDEX: u64 = 500_000;
/// One look walks other worktrees until their indexes come to this size, and takes the rest for large ones. Where
/// an agent works, its own hooks keep the scan fresh.
const MOST_WALKED_BYTES: u64 = 150_000;
/// How long the scan of a large worktree serves.
const SCAN_LIFE: Nanos = 30_000_000_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Scan {
    head: Option<CommitId>,
    /// When git was last asked about the whole worktree, or 0 if it never was.
    began_at: Nanos,
    listed: BTreeMap<RepoPath, ListedFile>,
    /// The files that differ from the commit and that git does not list, each with its stamp at the time.
    overlooked: BTreeMap<RepoPath, Option<u64>>,
    passed_over: Vec<RepoPath>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct ListedFile {
    at: Nanos,
    is_untracked: bool,
}

impl Scan {
    pub(super) fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.listed.keys()
    }

    /// Whether no file or folder that git would look at has changed since it was asked.
    fn is_current(&self, root: &Path) -> bool {
        let passed_over = HashSet::<&str>::from_iter(self.passed_over.iter().map(|path| &**path));
        let is_unchanged = |found: &fs::Metadata| !stamp::has_changed_since(found, self.began_at);
        let mut folders = vec![RepoPath::default()];
        while let Some(folder) = folders.pop() {
            let Ok(entries) = fs::read_dir(root.join(&folder)) else { return false };
            for entry in entries.flatten().filter(|entry| entry.file_name() != ".git") {
                let path = RepoPath::inside(
                    &folder,
                    &paths::as_in_git(&entry.file_name().to_string_lossy(), SYSTEM),
                );
                match entry.metadata() {
                    _ if passed_over.contains(&*path) => {}
                    Ok(found) if is_unchanged(&found) => folders.extend(found.is_dir().then_some(path)),
                    _ => return false,
                }
            }
        }
        fs::metadata(root).is_ok_and(|found| is_unchanged(&found))
    }
}

impl Repository {
    pub(super) fn scan(&self, worktree: &Git, head: CommitId, freshness: Freshness) -> GitResult<Rc<Scan>> {
        let (scan, is_exact) = self.load_scan(worktree, head);
        if is_exact || freshness == Freshness::Known {
            return Ok(scan);
        }
        let (size, walked) = (index_size(worktree), &self.scans.walked_bytes);
        let is_exact_asked = freshness == Freshness::Exact;
        let is_always_walked = is_exact_asked || worktree.root == self.git.root;
        if size <= LARGE_INDEX && (is_always_walked || walked.get() + size <= MOST_WALKED_BYTES) {
            walked.set(walked.get() + if is_always_walked { 0 } else { size });
            if scan.began_at > 0 && scan.is_current(&worktree.root) {
                self.scans.loaded.put(worktree.root.clone(), (scan.clone(), true));
                return Ok(scan);
            }
        } else if !is_exact_asked {
            // An event renews one old scan at most, so that many large worktrees cannot use up its time.
            let is_recent = stamp::now().abs_diff(scan.began_at) < SCAN_LIFE;
            if is_recent || self.scans.has_renewed_a_large_scan.replace(true) {
                return Ok(scan);
            }
        }
        self.scan_again(worktree, head)
    }

    /// Spares reading a file that this look's own scan has not listed.
    pub(super) fn is_known_to_be_clean(&self, worktree: &Git, head: CommitId, path: &RepoPath) -> bool {
        let loaded = self.scans.loaded.get(&worktree.root);
        loaded.is_some_and(|(scan, is_exact)| {
            is_exact && scan.head == Some(head) && !scan.listed.contains_key(path)
        })
    }

    /// Whether git lists a file that differs from the commit. A new or deleted file may be a part of a move, so
    /// only one that `is_edited_in_place` can be asked about by itself.
    pub(super) fn is_listed(
        &self,
        worktree: &Git,
        head: CommitId,
        path: &RepoPath,
        is_edited_in_place: bool,
    ) -> GitResult<bool> {
        let ((scan, is_exact), file_stamp) =
            (self.load_scan(worktree, head), stamp::of_file(&worktree.root.join(path)));
        let is_still_listed = |file: &ListedFile| {
            is_exact || !file.is_untracked || !have_rules_changed(worktree, path, file.at)
        };
        if scan.listed.get(path).is_some_and(is_still_listed) {
            return Ok(true);
        }
        if scan.overlooked.get(path) == Some(&file_stamp)
            && !have_rules_changed(worktree, path, scan.began_at)
        {
            return Ok(false);
        }
        let is_whole = !is_edited_in_place || index_size(worktree) <= LARGE_INDEX;
        let mut scan = (*if is_whole { self.scan_again(worktree, head)? } else { scan }).clone();
        if !is_whole
            && !self
                .status(worktree, &worktree.root, &[format!(":(literal){path}")], Untracked::All)?
                .is_empty()
        {
            scan.listed.insert(path.clone(), ListedFile { at: stamp::now(), is_untracked: false });
        }
        let is_listed = scan.listed.contains_key(path);
        if !is_listed {
            scan.overlooked.insert(path.clone(), file_stamp);
        }
        if !is_listed || !is_whole {
            self.save_scan(worktree, scan, is_whole);
        }
        Ok(is_listed)
    }

    fn scan_again(&self, worktree: &Git, head: CommitId) -> GitResult<Rc<Scan>> {
        let began_at = stamp::now();
        let listing = self.list_status(worktree, &worktree.root, &[], Untracked::All)?;
        let listed = listing
            .entries
            .into_iter()
            .map(|it| (it.path, ListedFile { at: began_at, is_untracked: it.is_untracked }));
        let scan = Scan {
            // An answer from the middle of a commit or a checkout is about neither commit, and serves no later look.
            head: worktree.head_commit().filter(|now| *now == head && worktree.operation().is_none()),
            began_at,
            listed: listed.collect(),
            overlooked: BTreeMap::new(),
            passed_over: listing.passed_over,
        };
        Ok(self.save_scan(worktree, scan, true))
    }

    fn load_scan(&self, worktree: &Git, head: CommitId) -> (Rc<Scan>, bool) {
        self.scans.loaded.get(&worktree.root).unwrap_or_else(|| {
            let kept =
                self.cache.get(&("scan", &worktree.root)).filter(|scan: &Scan| scan.head == Some(head));
            let scan = Rc::new(kept.unwrap_or(Scan { head: Some(head), ..Scan::default() }));
            self.scans.loaded.put(worktree.root.clone(), (scan.clone(), false));
            (scan, false)
        })
    }

    fn save_scan(&self, worktree: &Git, scan: Scan, is_exact: bool) -> Rc<Scan> {
        self.cache.put(&("scan", &worktree.root), &scan);
        let scan = Rc::new(scan);
        self.scans.loaded.put(worktree.root.clone(), (scan.clone(), is_exact));
        scan
    }
}

fn index_size(worktree: &Git) -> u64 {
    fs::metadata(worktree.git_dir.join("index")).map_or(0, |index| index.len())
}

/// Whether a rule that could make git ignore a file, or stop ignoring it, has changed since a time.
fn have_rules_changed(worktree: &Git, path: &RepoPath, time: Nanos) -> bool {
    let in_folders =
        [""].into_iter().chain(folders_above(path)).map(|it| worktree.root.join(it).join(".gitignore"));
    let mut files = in_folders.chain([worktree.exclude_file()]);
    files.any(|file| fs::metadata(file).is_ok_and(|found| stamp::has_changed_since(&found, time)))
}
