//! Keeps the record of a worktree's uncommitted files, from which their authors are later worked out.

use std::collections::{BTreeMap, HashMap};

use super::{Commands, disk::Disk, relative};
use crate::{
    advice::{
        authorship::{Author, Entry, Occasion, Stamp, Version},
        state::{Baseline, Scan, State},
    },
    clients::event::Work,
    git::{GitResult, Operation, checkout::canonical},
};

/// Of more files than this at once, only the stamps are kept.
pub(super) const MOST_READ: usize = 500;

/// Beyond this many uncommitted files, something that should be ignored is not.
pub(super) const MOST_FILES: usize = 20_000;

pub(super) struct Worktree<'a> {
    pub(super) disk: Disk<'a>,
    pub(super) state: &'a State,
    pub(super) commands: &'a Commands<'a>,
    pub(super) author: Author,
}

pub(super) type Stamps = BTreeMap<String, Stamp>;

impl Worktree<'_> {
    pub(super) fn versions_of(&self, paths: impl IntoIterator<Item = String>) -> Vec<(String, Version)> {
        let version = |(count, path): (usize, String)| {
            let version = self.disk.version(&path, count < MOST_READ);
            (path, version)
        };
        paths.into_iter().enumerate().map(version).collect()
    }

    pub(super) fn record(&self, occasion: Occasion, files: Vec<(String, Version)>) {
        if !files.is_empty() && self.disk.repo.is_some() {
            let (by, at) = (self.author.clone(), self.commands.hook.now);
            let head = self.disk.head();
            self.state.versions(self.disk.root).add(&Entry { occasion, by, at, head, files });
        }
    }

    pub(super) fn operation(&self) -> Option<Operation> {
        let git = &self.disk.repo.as_ref()?.git;
        git.operation().or_else(|| git.squash())
    }

    pub(super) fn uncommitted(&self) -> GitResult<Stamps> {
        Ok(self.stamps(self.disk.uncommitted()?.into_iter().take(MOST_FILES)))
    }

    fn stamps(&self, paths: impl Iterator<Item = String>) -> Stamps {
        let stamp = |path: String| {
            let stamp = self.disk.stamp(&path);
            (path, stamp)
        };
        paths.map(stamp).collect()
    }

    /// The files that were uncommitted at the last scan or have been edited since, as they were then.
    pub(super) fn last_known(&self) -> Option<Stamps> {
        let Scan { mut files, versions_length, .. } = self.state.scan(self.disk.root)?;
        let entries = self.state.versions(self.disk.root).since(versions_length).into_iter();
        let edits = entries.filter(|entry| entry.occasion == Occasion::Edited).flat_map(|entry| entry.files);
        files.extend(edits.map(|(path, version)| (path, version.0)));
        Some(files)
    }

    /// Records the files that are not as they were last known.
    fn record_found(&self, known: &Stamps, present: &Stamps) {
        let differing = present.iter().filter(|(path, stamp)| known.get(*path) != Some(stamp));
        self.record(Occasion::Found, self.versions_of(differing.map(|(path, _)| path.clone())));
    }

    /// `versions_length` is from before git was asked, so that no edit falls between two scans.
    pub(super) fn save_scan(&self, known: &Stamps, files: Stamps, versions_length: u64) {
        self.record_found(known, &files);
        let clean = known.keys().filter(|path| !files.contains_key(*path));
        self.record(Occasion::Clean, clean.map(|path| (path.clone(), Version(None, None))).collect());
        self.state.save_scan(self.disk.root, &Scan { at: self.commands.hook.now, versions_length, files });
    }

    pub(super) fn rescan(&self) {
        let versions_length = self.state.versions(self.disk.root).length();
        let known = self.last_known();
        match self.disk.repo.as_ref().map(|_| self.uncommitted()) {
            Some(Ok(files)) => self.save_scan(&known.unwrap_or_default(), files, versions_length),
            // A git that is too slow is not waited for again before every command.
            Some(Err(_)) if known.is_none() => self.state.save_scan(self.disk.root, &Scan::default()),
            _ => {}
        }
    }

    /// How the worktree stands before a command. Git is asked only if there is no scan yet, or if it is
    /// about to undo changes.
    pub(super) fn baseline(&self, work: &Work) -> Baseline {
        let known = self.last_known().filter(|_| !work.effects.replaces_files).or_else(|| {
            self.rescan();
            self.last_known()
        });
        let known = known.unwrap_or_default();
        let mut files = self.stamps(known.keys().cloned());
        self.record_found(&known, &files);
        let named =
            Vec::from_iter(work.edited.iter().chain(&work.overwritten).flat_map(|path| self.inside(path)));
        files.extend(self.stamps(named.iter().cloned()));
        Baseline {
            root: self.disk.root.to_owned(),
            head: self.disk.head(),
            operation: self.operation(),
            stash_top: work.effects.stashes().then(|| self.stash_top()).flatten().map(|entry| entry.commit),
            files,
            named,
        }
    }

    /// A command's path from the root, and then that of the file that it leads to, if it is a link.
    pub(super) fn inside(&self, path: &str) -> Vec<String> {
        let Some(path) = self.commands.resolve(path) else { return Vec::new() };
        let target = path.is_symlink().then(|| canonical(&path).ok()).flatten();
        [path].into_iter().chain(target).filter_map(|path| relative(self.disk.root, &path)).collect()
    }
}

/// The versions of each of some files, the oldest first.
pub(super) fn histories<'a>(
    entries: &'a [Entry],
    paths: impl Iterator<Item = &'a str>,
) -> HashMap<&'a str, Vec<(&'a Entry, Version)>> {
    let mut histories: HashMap<_, _> = paths.map(|path| (path, Vec::new())).collect();
    for entry in entries {
        for (path, version) in &entry.files {
            histories.entry(path).and_modify(|history| history.push((entry, *version)));
        }
    }
    histories
}
