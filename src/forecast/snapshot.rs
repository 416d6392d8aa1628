//! One side of a comparison: a commit, with a worktree's files, a peer's patches or an edit laid over it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Branch, Checked, Forecast, Party};
use crate::{
    base::time::Millis,
    code::content::Content,
    git::{Entry, Freshness, Git, RepoPath, stamp},
};

#[derive(Clone)]
pub(crate) struct Snapshot<'a> {
    pub(super) forecast: &'a Forecast,
    pub(crate) branch: &'a Branch,
    /// Without the layer, only the branch's commits count.
    has_layer: bool,
    /// What a call that has yet to run would make of some files. A file without a version is deleted.
    edits: BTreeMap<RepoPath, Option<Entry>>,
}

/// A file as it is in the layer over a branch's tip.
#[derive(Debug, Clone, Copy)]
pub(super) struct LayeredFile {
    pub(super) entry: Option<Entry>,
    /// There is no time if a peer has committed it.
    pub(super) edited_at: Option<Millis>,
}

impl Forecast {
    pub(crate) fn snapshot<'a>(&'a self, branch: &'a Branch) -> Snapshot<'a> {
        Snapshot { forecast: self, branch, has_layer: true, edits: BTreeMap::new() }
    }
}

impl Snapshot<'_> {
    pub(crate) fn committed(&self) -> Self {
        Self { has_layer: false, edits: BTreeMap::new(), ..*self }
    }

    /// Gives a file this text, or with none deletes it.
    pub(crate) fn write(&mut self, path: &RepoPath, text: Option<&[u8]>) -> Checked<()> {
        let (repo, committed) = (&self.forecast.repo, self.forecast.repo.file(self.branch.tip, path)?);
        let entry = text.map(|text| repo.version_of(path, text, committed)).transpose()?;
        self.edits.insert(path.clone(), entry);
        Ok(())
    }

    /// Moves a file as it is.
    pub(crate) fn rename(&mut self, from: &RepoPath, to: &RepoPath) -> Checked<()> {
        let entry = self.file(from)?;
        self.edits.extend([(from.clone(), None), (to.clone(), entry)]);
        Ok(())
    }

    pub(crate) fn edited_paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.edits.keys()
    }

    pub(crate) fn file(&self, path: &RepoPath) -> Checked<Option<Entry>> {
        match self.layered(path)? {
            Some(file) => Ok(file.entry),
            None => Ok(self.forecast.repo.file(self.branch.tip, path)?),
        }
    }

    pub(crate) fn content(&self, path: &RepoPath) -> Checked<Content> {
        Ok(self.forecast.repo.content(self.file(path)?)?)
    }

    pub(crate) fn is_uncommitted(&self, path: &RepoPath) -> Checked<bool> {
        Ok(self.layered(path)?.is_some_and(|file| file.edited_at.is_some()))
    }

    /// The paths at which it may differ from its tip.
    pub(crate) fn layered_paths(&self, freshness: Freshness) -> Checked<BTreeSet<RepoPath>> {
        let mut paths = BTreeSet::from_iter(self.edits.keys().cloned());
        if let Some(peer) = self.branch.peer().filter(|_| self.has_layer) {
            paths.extend(peer.paths());
        } else if let Some(worktree) = self.worktree() {
            paths.extend(self.forecast.repo.uncommitted_paths(worktree, self.branch.tip, freshness)?);
        }
        Ok(paths)
    }

    /// The files that its commits change, other than those whose work has landed.
    pub(crate) fn committed_paths(&self) -> Checked<Vec<RepoPath>> {
        let Branch { tip, standing, .. } = self.branch;
        Ok(match self.branch.squashed_up_to() {
            Some(landed) => {
                self.forecast.repo.changes(Some(landed), *tip)?.iter().map(|it| it.path.clone()).collect()
            }
            None => standing.files.iter().map(|file| file.path.clone()).collect(),
        })
    }

    /// A number that changes whenever the commits do, or one of these files. There is none just after a change.
    pub(crate) fn stamp<'p>(&self, paths: impl IntoIterator<Item = &'p RepoPath>) -> Option<u64> {
        let Branch { tip, standing, operation, .. } = self.branch;
        let layer = match (self.branch.peer(), self.worktree()) {
            (Some(peer), _) => peer.digest(),
            (_, Some(worktree)) => stamp::settled(paths.into_iter().map(|path| worktree.root.join(path)))?,
            _ => 0,
        };
        Some(stamp::digest(&(tip, &standing.fork.bases, standing.landing, operation.is_some(), layer)))
    }

    pub(super) fn layered(&self, path: &RepoPath) -> Checked<Option<LayeredFile>> {
        if let Some(entry) = self.edits.get(path) {
            return Ok(Some(LayeredFile { entry: *entry, edited_at: Some(self.forecast.now) }));
        }
        if let Some(peer) = self.branch.peer().filter(|_| self.has_layer) {
            return peer.file(self.forecast, self.branch, path);
        }
        let Some(worktree) = self.worktree() else { return Ok(None) };
        let file = self.forecast.repo.uncommitted(worktree, self.branch.tip, path)?;
        Ok(file.map(|file| LayeredFile { entry: file.entry, edited_at: Some(file.edited_at) }))
    }

    pub(super) fn worktree(&self) -> Option<&Git> {
        self.branch.files_on_disk().filter(|_| self.has_layer)
    }

    pub(super) fn has_layer(&self) -> bool {
        self.worktree().is_some()
            || (self.has_layer && self.branch.peer().is_some())
            || !self.edits.is_empty()
    }

    /// The names of the files and folders that may be directly in a folder.
    pub(super) fn names_in(&self, folder: &str) -> Checked<BTreeSet<String>> {
        let mut names = BTreeSet::from_iter(self.forecast.repo.names_in(self.branch.tip, folder)?);
        for path in self.layered_paths(Freshness::Recent)?.iter().filter(|path| path.is_below(folder)) {
            names.extend(path[folder.len()..].split('/').find(|name| !name.is_empty()).map(str::to_owned));
        }
        Ok(names)
    }

    /// The first file, at a path or anywhere below it, for which `is_wanted` holds.
    pub(super) fn find_file(
        &self,
        path: &RepoPath,
        is_wanted: &dyn Fn(&RepoPath) -> Checked<bool>,
    ) -> Checked<Option<RepoPath>> {
        if self.file(path)?.is_some() {
            return Ok(is_wanted(path)?.then(|| path.clone()));
        }
        for name in self.names_in(path)? {
            if let Some(found) = self.find_file(&RepoPath::inside(path, &name), is_wanted)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Whether it has a file at a path, or anywhere below it.
    pub(super) fn has(&self, path: &RepoPath) -> Checked<bool> {
        Ok(self.find_file(path, &|_| Ok(true))?.is_some())
    }

    /// The branch as the author of what it has at a path.
    pub(super) fn party(&self, path: &RepoPath) -> Checked<Party> {
        Ok(self.forecast.party(self.branch, self.layered(path)?.and_then(|file| file.edited_at)))
    }
}
