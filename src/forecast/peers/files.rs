//! What a peer's patches make of a file here.

use super::{
    PeerWork,
    patches::{is_among, replay},
};
use crate::{
    code::{content::Content, diff::Diff},
    forecast::{Branch, Checked, Forecast, Incomplete, snapshot::LayeredFile},
    git::{CommitId, Entry, ObjectId, RepoPath},
    notes::shared_branch::{Patch, SharedChange},
};

/// How far back a history is searched for a change that has landed.
const MOST_COMMITS: usize = 500;
const MOST_VERSIONS: usize = 30;

/// One published change, with the path that it starts from.
struct PeerChange<'a> {
    forecast: &'a Forecast,
    branch: &'a Branch,
    from: RepoPath,
    change: &'a SharedChange,
}

impl PeerWork {
    /// There is none if the peer does not change the file, or if that change has landed.
    pub(in crate::forecast) fn file(
        &self,
        forecast: &Forecast,
        branch: &Branch,
        path: &RepoPath,
    ) -> Checked<Option<LayeredFile>> {
        self.files.remember(path.clone(), || {
            let Some((from, change)) = self.shared.change_at(path) else { return Ok(None) };
            let found =
                PeerChange { forecast, branch, from: RepoPath::new(from).unwrap_or_default(), change };
            let Some(patches) = found.unlanded()? else { return Ok(None) };
            let edited_at = (!change.is_committed).then_some(self.shared.changed_at);
            Ok(Some(LayeredFile { entry: found.version_at(path, &patches)?, edited_at }))
        })
    }
}

impl<'a> PeerChange<'a> {
    fn version_at(&self, path: &RepoPath, patches: &[&Patch]) -> Checked<Option<Entry>> {
        let (repo, tip, change) = (&self.forecast.repo, self.branch.tip, self.change);
        let has_left = change.moved_to.as_ref().is_some_and(|to| **to != **path);
        let Some(digest) = change.result.filter(|_| !has_left) else { return Ok(None) };
        let known =
            repo.file(tip, path)?.map_or_else(|| repo.file(tip, &self.from), |entry| Ok(Some(entry)))?;
        let known_content = repo.content(known)?;
        let content = if known.is_some() && known_content.digest() == digest {
            return Ok(known);
        } else if change.patches.is_none() {
            Content::Opaque(digest)
        } else {
            let base = self.base()?;
            let onto = if matches!(known_content, Content::Text(_)) { &known_content } else { &base };
            let replayed = Diff::between(&base, onto).and_then(|onto| replay(patches, &onto));
            replayed.ok_or_else(|| Incomplete::PartlyShared(self.branch.name.clone()))?
        };
        let mode = known.filter(Entry::is_regular).map_or(Entry::PLAIN_FILE, |entry| entry.mode);
        Ok(Some(Entry { mode, id: repo.keep_content(content)? }))
    }

    fn base_id(&self) -> Option<ObjectId> {
        ObjectId::parse(self.change.base.as_deref()?)
    }

    fn base(&self) -> Checked<Content> {
        let entry = self.base_id().map(|id| Entry { mode: Entry::PLAIN_FILE, id });
        self.forecast.repo.content_if_fetched(entry)?.ok_or_else(|| {
            let near = self.change.patches.iter().flatten().next().map(|patch| patch.from.saturating_add(1));
            Incomplete::UnknownBase { branch: self.branch.name.clone(), path: self.from.clone(), near }
        })
    }

    /// The patches that neither the default branch nor the reader has committed, or nothing if one of them has the
    /// whole change. The clone that published it may be gone, and so cannot be left to say.
    fn unlanded(&self) -> Checked<Option<Vec<&'a Patch>>> {
        let (forecast, repo, change) = (self.forecast, &self.forecast.repo, self.change);
        let path = change.moved_to.as_deref().unwrap_or(&self.from);
        let mut left = Vec::from_iter(change.patches.iter().flatten());
        let Some(result) = change.result else { return Ok((!self.has_deletion_landed()?).then_some(left)) };

        let reader = forecast.branch_in(&repo.git).map(|reader| reader.tip);
        for holder in forecast.index.trunk.iter().copied().chain(reader) {
            for version in self.versions_since_base(holder, path)? {
                let Some(content) = repo.content_if_fetched(Some(version))? else { continue };
                if content.digest() == result {
                    return Ok(None);
                }
                let base = if left.is_empty() { continue } else { self.base()? };
                if let Some(diff) = Diff::between(&base, &content) {
                    left.retain(|patch| !is_among(patch, &diff, &diff.hunks));
                }
                if left.is_empty() {
                    return Ok(None);
                }
            }
        }
        Ok(Some(left))
    }

    /// The default branch also lacks a file that the peer's own commits added, so that deletion has not landed.
    fn has_deletion_landed(&self) -> Checked<bool> {
        let has_file =
            |commit: &CommitId| self.forecast.repo.file(*commit, &self.from).map(|file| file.is_some());
        let was_there = self.branch.standing.fork.bases.first().map_or(Ok(true), has_file)?;
        for trunk in &self.forecast.index.trunk {
            if !has_file(trunk)? && (was_there || !has_file(&self.branch.tip)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A file's versions from a commit's own back to the change's base. Without a way there, it is only the first.
    fn versions_since_base(&self, commit: CommitId, path: &str) -> Checked<Vec<Entry>> {
        let (repo, base) = (&self.forecast.repo, self.base_id().filter(|_| self.change.moved_to.is_none()));
        let Some(own) = repo.file(commit, path)?.filter(|entry| Some(entry.id) != base) else {
            return Ok(Vec::new());
        };
        repo.cache.remember(&("versions", repo.shallow_commits(), commit, path, base), || {
            let (mut versions, mut next) = (vec![own], repo.commit(commit)?.parents.first().copied());
            for _ in 0..MOST_COMMITS {
                let Some(earlier) = next.filter(|_| versions.len() <= MOST_VERSIONS) else { break };
                let version = repo.file(earlier, path)?;
                if version.map(|entry| entry.id) == base {
                    return Ok(versions);
                }
                versions.extend(version.filter(|version| versions.last() != Some(version)));
                next = repo.commit(earlier)?.parents.first().copied();
            }
            Ok(vec![own])
        })
    }
}
