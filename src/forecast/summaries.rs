//! What each changed source file of a side could break or clash with. Reading source is slow, so this is kept.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::Hash,
    rc::Rc,
};

use serde::{Deserialize, Serialize};

use super::{Checked, Forecast, Snapshot, merge_input::Side};
use crate::{
    code::{Language, Revision, Summary},
    git::{CommitId, Entry, Freshness, RepoPath, stamp},
};

pub(super) type Summaries = BTreeMap<RepoPath, Summary>;

/// One cache entry holds all of a side's files, so that what a deadline cuts short goes on at the next event.
#[derive(Default, Serialize, Deserialize)]
struct Kept {
    /// The tip whose files are all here, if they are.
    whole_at: Option<CommitId>,
    /// Each with a number that stands for the versions that it was made from.
    files: BTreeMap<RepoPath, (Option<u64>, Summary)>,
}

impl Side<'_> {
    /// Those of its files in the focus, or of all that it changes.
    pub(super) fn summaries(self) -> Checked<Rc<Summaries>> {
        match self.focus() {
            Some(focus) => self.input.forecast.summaries(self.snapshot, self.start()?, focus, true),
            None => self.all_summaries(self.input.question.freshness),
        }
    }

    pub(super) fn all_summaries(self, freshness: Freshness) -> Checked<Rc<Summaries>> {
        let layered = self.snapshot.layered_paths(freshness.max(self.input.question.freshness))?;
        self.input.forecast.summaries(self.snapshot, self.start()?, &layered, false)
    }

    /// A file before and after this side's own work. A file that it has moved is compared with its old self.
    pub(super) fn revision<'p>(self, path: &'p RepoPath) -> Checked<Revision<'p>> {
        let (repo, start) = (&self.input.forecast.repo, self.start()?);
        let mut before = repo.file(start, path)?;
        if before.is_none() && self.may_have_moved_files()? {
            let origin = self.renames_of(|_| true)?.into_iter().find(|(_, new)| new == path);
            before = origin.map(|(old, _)| repo.file(start, &old)).transpose()?.flatten();
        }
        Ok(Revision { path, before: repo.content(before)?, after: self.snapshot.content(path)? })
    }

    fn may_have_moved_files(self) -> Checked<bool> {
        Ok(self.snapshot.has_layer() || self.committed_files()?.iter().any(|file| file.is_deleted))
    }
}

impl Forecast {
    /// Works out ahead of time what hooks will ask about a branch.
    pub(crate) fn prepare(&self, snapshot: &Snapshot<'_>) -> Checked<()> {
        let start = snapshot.branch.start_of_work();
        start.map_or(Ok(()), |start| self.committed_summaries(snapshot, start).map(drop))
    }

    pub(crate) fn is_source(&self, path: &RepoPath) -> bool {
        Language::of(path).is_some() && !self.config.is_quiet(path)
    }

    /// The files `on_disk` are taken as the worktree has them. A peer's code is known only as far as it is fetched.
    fn summaries(
        &self,
        snapshot: &Snapshot<'_>,
        start: CommitId,
        on_disk: &BTreeSet<RepoPath>,
        is_limited_to_those: bool,
    ) -> Checked<Rc<Summaries>> {
        let worktree = snapshot.worktree().map(|worktree| &worktree.root);
        let question = stamp::digest(&(snapshot.branch.tip, start, worktree, on_disk, is_limited_to_those));
        self.memos.summaries.remember(question, || {
            let mut all = match (worktree, is_limited_to_those) {
                (Some(_), true) => Summaries::new(),
                _ => self.committed_summaries(snapshot, start)?,
            };
            all.retain(|path, _| !is_limited_to_those || on_disk.contains(path));
            if let Some(root) = worktree {
                let sources = on_disk.iter().filter(|path| self.is_source(path));
                let files = sources.map(|path| (path, stamp::settled([root.join(path)])));
                let versions = |path: &RepoPath| Ok([self.repo.file(start, path)?, snapshot.file(path)?]);
                let key = ("summaries on disk", root, start, snapshot.branch.tip);
                all.extend(self.summarise(&key, None, files, versions)?);
            }
            all.retain(|_, summary| !summary.is_empty());
            Ok(Rc::new(all))
        })
    }

    fn committed_summaries(&self, snapshot: &Snapshot<'_>, start: CommitId) -> Checked<Summaries> {
        let (tip, key) = (snapshot.branch.tip, ("summaries", &snapshot.branch.name, start));
        if tip == start {
            return Ok(Summaries::new());
        }
        if let Some(kept) = self.repo.cache.get::<Kept>(&key).filter(|kept| kept.whole_at == Some(tip)) {
            let files = kept.files.into_iter().filter(|(path, _)| self.is_source(path));
            return Ok(files.map(|(path, (_, summary))| (path, summary)).collect());
        }
        let changes = self.repo.changes(Some(start), tip)?;
        // A file that has only moved has the same code.
        let moved = self.repo.renames(&changes, |_| false)?;
        let moved = BTreeSet::from_iter(moved.iter().flat_map(|(old, new)| [old, new]));
        let sources =
            changes.iter().filter(|change| self.is_source(&change.path) && !moved.contains(&change.path));
        let files = sources.map(|change| (&change.path, Some(stamp::digest(&change.after))));
        self.summarise(&key, Some(tip), files, |path| {
            Ok([self.repo.file(start, path)?, self.repo.file(tip, path)?])
        })
    }

    fn summarise<'a>(
        &self,
        key: &impl Hash,
        tip: Option<CommitId>,
        files: impl Iterator<Item = (&'a RepoPath, Option<u64>)>,
        versions: impl Fn(&RepoPath) -> Checked<[Option<Entry>; 2]>,
    ) -> Checked<Summaries> {
        let files = Vec::from_iter(files);
        let mut kept: Kept =
            (!files.is_empty()).then(|| self.repo.cache.get(key)).flatten().unwrap_or_default();
        let (mut summaries, mut has_grown) = (Summaries::new(), false);
        let outcome = files.into_iter().try_for_each(|(path, stamp)| {
            let summary =
                match kept.files.get(path).filter(|(earlier, _)| stamp.is_some() && *earlier == stamp) {
                    Some((_, summary)) => summary.clone(),
                    None => {
                        let summary = self.summary(path, versions(path)?)?;
                        has_grown |= stamp.is_some();
                        kept.files.insert(path.clone(), (stamp, summary.clone()));
                        summary
                    }
                };
            summaries.insert(path.clone(), summary);
            Ok(())
        });
        kept.whole_at = tip.filter(|_| outcome.is_ok());
        if kept.whole_at.is_some() {
            kept.files.retain(|path, _| summaries.contains_key(path));
        }
        if has_grown || kept.whole_at.is_some() {
            self.repo.cache.put(key, &kept);
        }
        outcome.map(|()| summaries)
    }

    fn summary(&self, path: &RepoPath, versions: [Option<Entry>; 2]) -> Checked<Summary> {
        self.repo.check_time()?;
        if versions[0] == versions[1] {
            return Ok(Summary::default());
        }
        self.memos.file_summaries.remember((path.clone(), versions), || {
            let (before, after) = (self.repo.content(versions[0])?, self.repo.content(versions[1])?);
            Ok(Summary::of(&Revision { path, before, after }))
        })
    }
}
