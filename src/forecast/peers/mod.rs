//! Other clones' branches, which a shared store knows only as patches.
//!
//! Each becomes a branch like any other. Its tip is the newest of its commits that this clone has, and its
//! patches lie over that as a worktree's files do, so every question is answered by the same code.

mod files;
mod patches;
mod publish;

use std::{cmp::Reverse, path::Path, rc::Rc};

use super::{Branch, Checked, Forecast, Incomplete, Role, branches::Layer, snapshot::LayeredFile};
use crate::{
    base::json,
    git::{BranchName, CommitId, Memo, RepoPath, folders_above, stamp},
    notes::{
        footprint::Footprint,
        shared_branch::{PeerBranches, SharedBranch},
    },
};

pub(super) struct PeerWork {
    pub(super) shared: SharedBranch,
    /// Its clone has commits of the default branch that this one has yet to fetch.
    is_ahead: bool,
    /// It has changes that were not published, or that found no room in the store's reply.
    is_partial: bool,
    files: Memo<RepoPath, Option<LayeredFile>>,
}

impl PeerWork {
    pub(super) fn paths(&self) -> impl Iterator<Item = RepoPath> {
        let changes = &self.shared.changes;
        changes
            .keys()
            .chain(changes.values().flat_map(|change| &change.moved_to))
            .filter_map(|path| RepoPath::new(path))
    }

    pub(super) fn moves(&self) -> impl Iterator<Item = (RepoPath, RepoPath)> {
        let moves = self.shared.changes.iter();
        moves.filter_map(|(old, change)| RepoPath::new(old).zip(RepoPath::new(change.moved_to.as_ref()?)))
    }

    /// Whether this clone has its newest commit, which is then its tip.
    pub(super) fn is_fetched(&self, tip: CommitId) -> bool {
        self.shared.commits.first().is_none_or(|newest| *newest == tip.to_string())
    }

    pub(super) fn digest(&self) -> u64 {
        stamp::digest(&(&self.shared.commits, json::to_text(&self.shared.changes)))
    }
}

impl Forecast {
    pub(crate) fn add_peers(&mut self, PeerBranches { mut branches, lacks_changes, .. }: PeerBranches) {
        if lacks_changes {
            self.admit_incomplete(Incomplete::TooMuchElsewhere);
        }
        // In a stack, a shared change is put down to the lowest branch. One without changes takes no other's name.
        branches.sort_by_key(|shared| {
            (shared.changes.is_empty(), shared.own_commits, Reverse(shared.changed_at))
        });
        for mut shared in branches {
            shared.shift_times(0, self.now);
            let checked = shared.check().map_err(|_| Incomplete::PartlyShared(BranchName::new(&shared.name)));
            match checked.and_then(|()| self.peer_branch(shared, lacks_changes)) {
                Ok(Some(branch)) => self.add_peer(branch),
                Ok(None) => {}
                Err(reason) => self.admit_incomplete(reason),
            }
        }
    }

    /// Whether the forecast for `ours` speaks for the worktree in which a footprint was left, so that it need not.
    /// `was_compared` says whether a comparison with a branch was whole.
    pub(crate) fn covers(
        &self,
        ours: &Branch,
        footprint: &Footprint,
        was_compared: impl Fn(&Branch) -> bool,
    ) -> bool {
        let (Some(worktree), path) = (&ours.worktree, footprint.area.path()) else { return false };
        if folders_above(path).any(|folder| worktree.root.join(folder).join(".git").exists()) {
            return false;
        }
        let is_there = |branch: &&Branch| match branch.peer() {
            None if footprint.worktree.is_empty() => *branch.name == *footprint.branch,
            None => self.place_of(branch).as_ref() == Some(&footprint.worktree),
            // A branch that was published before the edit does not hold it. What its clone has pushed to the default
            // branch is on neither's branches until this one fetches.
            Some(PeerWork { shared, is_ahead, .. }) => {
                let is_known = !is_ahead || shared.change_at(path).is_some();
                is_known
                    && !shared.place.is_empty()
                    && shared.place == footprint.worktree
                    && shared.published_at >= footprint.edited_at
            }
        };
        let Some(branch) = self.index.branches.iter().find(is_there) else {
            // The work of a worktree that has been removed is on its branch, or gone.
            let root = footprint.worktree.strip_prefix(&self.host.place_of("".as_ref()));
            return root.is_some_and(|root| !Path::new(root).exists());
        };
        let are_related = [ours, branch].iter().all(|it| it.is_trunk || !it.standing.fork.bases.is_empty());
        let is_whole =
            are_related && was_compared(branch) && branch.peer().is_none_or(|peer| !peer.is_partial);
        branch.name != ours.name && (self.is_ignored(ours) || self.is_ignored(branch) || is_whole)
    }

    fn add_peer(&mut self, branch: Branch) {
        let Some(peer) = branch.peer() else { return };
        if peer.is_ahead {
            self.admit_incomplete(Incomplete::Unfetched);
        }
        if !self.is_ignored(&branch) && self.is_recent(branch.committed_at) {
            if peer.shared.is_cut {
                self.admit_incomplete(Incomplete::PartlyShared(branch.name.clone()));
            }
            // What it has pushed is a part of it.
            let is_pushed = |other: &Branch| {
                other.role == Role::Remote
                    && other.name.without_remote() == peer.shared.name
                    && peer.shared.commits.contains(&other.tip.to_string())
            };
            self.index.branches.retain(|other| peer.is_partial || !is_pushed(other));
        }
        let position = self.index.branches.partition_point(|other| other.role <= Role::Peer);
        self.index.branches.insert(position, branch);
    }

    fn peer_branch(&self, mut shared: SharedBranch, lacks_changes: bool) -> Checked<Option<Branch>> {
        if self.is_overtaken(&shared)? {
            shared.changes.retain(|_, change| !change.is_committed);
        }
        let mut known = Vec::new();
        for commit in shared.commits.iter().filter_map(|id| CommitId::parse(id)) {
            known.extend(self.repo.has_commit(commit)?.then_some(commit));
        }
        // A clone that has fetched since may start from a commit that this one lacks.
        let Some(tip) =
            known.first().or(self.index.pushed_trunk.as_ref()).or(self.index.trunk.first()).copied()
        else {
            return Ok(None);
        };
        let at_machine = format!("{}@{}", shared.name, shared.machine);
        let in_clone = format!("{at_machine}-{}", String::from_iter(shared.clone.chars().take(6)));
        let is_free = |name: &String| {
            self.branch(name).is_none() && self.default_branch().is_none_or(|it| **it != **name)
        };
        let name = [shared.name.clone(), at_machine].into_iter().find(is_free).unwrap_or(in_clone);

        let mut branch = Branch::at(BranchName::new(name), Role::Peer, tip);
        let key = ("peer standing", tip, &self.index.trunk, self.repo.shallow_commits());
        branch.standing = self.repo.cache.remember(&key, || self.standing_without_landing(&[tip]))?;
        branch.standing.files.clear();
        branch.committed_at = shared.changed_at;
        let (is_ahead, is_partial) = (self.is_behind(&shared)?, shared.is_cut || lacks_changes);
        branch.layer =
            Layer::Peer(Rc::new(PeerWork { shared, is_ahead, is_partial, files: Memo::default() }));
        Ok(Some(branch))
    }

    /// The tip of origin's branch of this name as it was last fetched.
    fn at_origin(&self, name: &str) -> Checked<Option<CommitId>> {
        let list = || Checked::Ok(self.repo.refs()?.remote);
        let remote = self.memos.remote_refs.remember((), || match self.index.stamp.digest() {
            Some(stamp) => self.repo.cache.remember(&("remote refs", stamp), list).map(Rc::new),
            None => list().map(Rc::new),
        })?;
        Ok(remote.get(&*format!("origin/{name}")).copied())
    }

    /// Whether the other clone has commits of the default branch that this one has yet to fetch.
    fn is_behind(&self, shared: &SharedBranch) -> Checked<bool> {
        let (Some((id, time)), Some(own)) = (&shared.trunk, self.index.pushed_trunk) else {
            return Ok(false);
        };
        let own_time = self.repo.commit(own)?.committed_at;
        // A shallow clone lacks older commits too, even of the same second.
        let may_be_newer = own_time < *time || (own_time == *time && self.repo.shallow_commits().is_empty());
        Ok(may_be_newer && !CommitId::parse(id).map_or(Ok(true), |id| self.repo.has_commit(id))?)
    }

    /// Whether the branch has moved on at origin since its commits were pushed there.
    fn is_overtaken(&self, shared: &SharedBranch) -> Checked<bool> {
        let pushed = if shared.is_pushed { self.at_origin(&shared.name)? } else { None };
        let Some(pushed) = pushed.filter(|tip| !shared.commits.contains(&tip.to_string())) else {
            return Ok(false);
        };
        Ok(self.repo.commit(pushed)?.committed_at > shared.committed_at)
    }
}
