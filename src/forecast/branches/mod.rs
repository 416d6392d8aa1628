//! The branches of a repository, and how each stands to the default one.
//!
//! A branch here is a worktree with its uncommitted files, a local or remote branch without one, or a peer:
//! a branch that another clone has published. The trunk is the default branch, which is two commits while the
//! local one and origin's have diverged.

mod index;
mod landed;
mod listing;
mod party;
mod standing;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub(super) use self::{
    index::BranchIndex,
    standing::{ChangedFile, Standing},
};
pub(crate) use self::{landed::Caveat, party::Party};
use super::{Checked, Forecast, peers::PeerWork};
use crate::{
    base::time::Millis,
    git::{self, BranchName, CommitId, Freshness, Git, Operation, OperationKind},
};

/// A change that several branches hold is put down to the one whose role comes first here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    Default,
    /// A worktree or a branch on this machine.
    Local,
    Peer,
    /// A remote-tracking branch other than the default.
    Remote,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Branch {
    pub(crate) name: BranchName,
    pub(crate) role: Role,
    /// The others are measured from the default branch, or without one from the main worktree.
    pub(crate) is_trunk: bool,
    /// The name is one of ours for a detached commit, and means nothing to git.
    pub(crate) is_detached: bool,
    pub(crate) tip: CommitId,
    pub(super) committed_at: Millis,
    pub(crate) worktree: Option<Git>,
    /// What git has stopped in the middle of in that worktree.
    pub(crate) operation: Option<Operation>,
    pub(crate) standing: Standing,
    #[serde(skip)]
    pub(super) layer: Layer,
}

/// What lies over a branch's tip.
#[derive(Clone, Default)]
pub(super) enum Layer {
    /// The worktree's files do, unless an operation has stopped there: they then hold others' changes and markers.
    #[default]
    Worktree,
    /// The agent's own files count even then, and so do the commits that it is merging.
    OwnWorktree {
        merging: Vec<CommitId>,
    },
    Peer(Rc<PeerWork>),
}

impl Branch {
    pub(crate) fn at(name: BranchName, role: Role, tip: CommitId) -> Self {
        Self {
            name,
            role,
            is_trunk: role == Role::Default,
            is_detached: false,
            tip,
            committed_at: 0,
            worktree: None,
            operation: None,
            standing: Standing::default(),
            layer: Layer::Worktree,
        }
    }

    /// Whether the default branch has held all that its commits change.
    pub(crate) fn has_landed(&self) -> bool {
        let Standing { fork, files, landing, .. } = &self.standing;
        let is_all_there = files.is_empty() || landing.is_some_and(|landing| landing.up_to == self.tip);
        !self.is_trunk && self.peer().is_none() && !fork.bases.is_empty() && is_all_there
    }

    /// The newest of its commits whose work has landed under another id, as after a squash.
    pub(crate) fn squashed_up_to(&self) -> Option<CommitId> {
        self.standing.landing.map(|landing| landing.up_to)
    }

    /// What `git merge` takes to bring it in. An agent may paste it into a shell, and a branch's name
    /// can hold `;` or `$(`.
    pub(crate) fn revision(&self) -> String {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "._/-".contains(it);
        let is_safe = self.name.len() <= 80 && !self.name.starts_with('-') && self.name.chars().all(is_plain);
        if is_safe && !self.is_detached { self.name.to_string() } else { self.tip.short() }
    }

    /// Whether a name that someone wrote, with or without a remote before it, means this branch.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        let plain = |name: &str| name.strip_prefix("origin/").unwrap_or(name).to_owned();
        plain(self.peer().map_or(&self.name, |peer| &peer.shared.name)) == plain(name) || *self.name == *name
    }

    /// The commits whose history it has.
    pub(crate) fn heads(&self) -> Vec<CommitId> {
        let merging = if let Layer::OwnWorktree { merging } = &self.layer { &merging[..] } else { &[] };
        [&[self.tip], merging].concat()
    }

    /// The worktree whose files count as its work.
    pub(super) fn files_on_disk(&self) -> Option<&Git> {
        let counts = self.operation.is_none() || matches!(self.layer, Layer::OwnWorktree { .. });
        self.worktree.as_ref().filter(|_| counts)
    }

    pub(super) fn peer(&self) -> Option<&PeerWork> {
        if let Layer::Peer(peer) = &self.layer { Some(peer) } else { None }
    }

    /// Where its own work starts: after what has landed, or else where it left the trunk.
    pub(super) fn start_of_work(&self) -> Option<CommitId> {
        self.squashed_up_to().or(self.standing.fork.bases.first().copied())
    }

    /// Whether the two share commits that the trunk lacks.
    pub(super) fn shares_commits_with(&self, other: &Self) -> bool {
        self.standing.fork.roots.iter().any(|root| other.standing.fork.roots.contains(root))
    }
}

impl Forecast {
    /// Every branch that counts, in the order in which shared changes are put down to them. A worktree among
    /// them may still turn out to have faded.
    pub(crate) fn branches(&self) -> impl Iterator<Item = &Branch> {
        let has_work = |branch: &Branch| {
            branch.is_trunk
                || branch.worktree.is_some()
                || (!branch.has_landed() && self.is_recent(branch.committed_at))
        };
        self.index.branches.iter().filter(move |branch| has_work(branch) && !self.is_ignored(branch))
    }

    /// The branches that `ours` is compared with. An ignored branch sees none.
    pub(crate) fn others<'a>(&'a self, ours: &'a Branch) -> impl Iterator<Item = &'a Branch> {
        let sees = !self.is_ignored(ours);
        self.branches().filter(move |other| sees && other.name != ours.name)
    }

    /// A branch by its exact name, even one that is ignored or is a local one that has landed.
    pub(crate) fn branch(&self, name: &str) -> Option<&Branch> {
        self.index.branches.iter().find(|branch| *branch.name == *name)
    }

    pub(crate) fn trunks(&self) -> impl Iterator<Item = &Branch> {
        self.index.branches.iter().filter(|branch| branch.is_trunk)
    }

    /// The default branch as work would be merged into it. Of two that have diverged, it is the newer.
    pub(crate) fn trunk(&self) -> Option<&Branch> {
        self.trunks().max_by_key(|branch| branch.committed_at)
    }

    /// The default branch as other clones can fetch it.
    pub(crate) fn pushed_trunk(&self) -> Option<CommitId> {
        self.index.pushed_trunk
    }

    pub(crate) fn default_branch(&self) -> Option<&BranchName> {
        self.index.default_branch.as_ref()
    }

    /// The configured default branch, if there is no such branch.
    pub(crate) fn missing_default(&self) -> Option<&str> {
        let configured = self.config.default_branch.as_deref()?;
        let name = configured.strip_prefix("origin/").unwrap_or(configured);
        self.default_branch().is_none_or(|found| **found != *name).then_some(configured)
    }

    /// The branch of a worktree as others see it. There is none before its first commit.
    pub(crate) fn branch_in(&self, worktree: &Git) -> Option<&Branch> {
        self.index
            .branches
            .iter()
            .find(|it| it.worktree.as_ref().is_some_and(|git| git.root == worktree.root))
    }

    /// The branch of a worktree as the agent there has it. In the middle of a merge or a rebase, it already has
    /// the history that is being brought in.
    pub(crate) fn own_branch(&self, worktree: &Git) -> Checked<Option<Branch>> {
        let Some(mut branch) = self.branch_in(worktree).cloned() else { return Ok(None) };
        let Some((operation, head)) = branch.operation.clone().zip(worktree.head_commit()) else {
            return Ok(Some(branch));
        };
        let merging = if operation.kind == OperationKind::Merge { operation.incoming } else { Vec::new() };
        (branch.tip, branch.layer) = (head, Layer::OwnWorktree { merging });
        if !branch.is_trunk {
            branch.standing = self.standing_without_landing(&branch.heads())?;
        }
        Ok(Some(branch))
    }

    /// The branch that a person has named, by its name or by any revision. It counts even if it has faded,
    /// has landed or is ignored.
    pub(crate) fn named(&self, revision: &str) -> Checked<Option<Branch>> {
        let name = ["refs/heads/", "refs/remotes/"]
            .iter()
            .find_map(|it| revision.strip_prefix(it))
            .unwrap_or(revision);
        let here = self.branch_in(&self.repo.git).filter(|_| matches!(revision, "HEAD" | "@"));
        if let Some(branch) = here.or_else(|| self.branch(name)) {
            return Ok(Some(branch.clone()));
        }
        let Some(tip) = self.repo.resolve(&self.repo.git, revision)? else { return Ok(None) };
        let mut branch = Branch::at(BranchName::new(name), Role::Local, tip);
        branch.committed_at = self.repo.commit(tip)?.committed_at;
        branch.standing = self.standing(tip, Role::Local)?;
        Ok(Some(branch))
    }

    /// Whether a branch has had a commit or an edit lately.
    pub(crate) fn is_live(&self, branch: &Branch) -> Checked<bool> {
        if branch.role == Role::Default || self.is_recent(branch.committed_at) {
            return Ok(true);
        }
        let Some(worktree) = branch.files_on_disk() else { return Ok(false) };
        let paths = self.repo.uncommitted_paths(worktree, branch.tip, Freshness::Recent)?;
        Ok(paths.iter().any(|path| self.is_recent(git::edited_at(&worktree.root, path))))
    }

    /// The nearest branch whose commits this one holds, and which has not landed.
    pub(crate) fn parent_of(&self, branch: &Branch) -> Checked<Option<&Branch>> {
        let mut parent = None;
        let is_below = |other: &&Branch| {
            let is_known = other.peer().is_none_or(|peer| peer.is_fetched(other.tip));
            // Its own upstream is no other branch's work.
            let is_other = !other.is_called(&branch.name) && !other.is_detached && !other.has_landed();
            is_known && is_other && other.shares_commits_with(branch)
        };
        for other in self.branches().filter(is_below) {
            let is_nearer =
                parent.is_none_or(|it: &Branch| it.standing.fork.ahead < other.standing.fork.ahead);
            if is_nearer && self.builds_on(branch, other)? {
                parent = Some(other);
            }
        }
        Ok(parent)
    }

    /// A parent that has gone on since is known by its reflog, which shows that it made the commit that both hold.
    fn builds_on(&self, branch: &Branch, other: &Branch) -> Checked<bool> {
        let Some(&shared) = self.repo.merge_bases(&branch.heads(), &[other.tip])?.first() else {
            return Ok(false);
        };
        if shared == other.tip || shared == branch.tip || [branch.role, other.role] != [Role::Local; 2] {
            return Ok(shared == other.tip && shared != branch.tip);
        }
        let moves = self.repo.reflog(&self.repo.git, &format!("refs/heads/{}", other.name))?;
        Ok(moves.iter().any(|entry| entry.to == shared && entry.is_plain_commit()))
    }

    pub(crate) fn is_ignored(&self, branch: &Branch) -> bool {
        let at_remote = (branch.role == Role::Remote).then(|| branch.name.without_remote());
        let mut names =
            [&*branch.name].into_iter().chain(at_remote).chain(branch.peer().map(|it| &*it.shared.name));
        names.any(|name| self.config.ignores_branch(name))
    }

    /// Its worktree, as a store names it.
    pub(crate) fn place_of(&self, branch: &Branch) -> Option<String> {
        match branch.peer() {
            Some(peer) => Some(peer.shared.place.clone()).filter(|place| !place.is_empty()),
            None => branch.worktree.as_ref().map(|worktree| self.host.place_of(&worktree.root)),
        }
    }

    pub(super) fn is_recent(&self, time: Millis) -> bool {
        self.now.saturating_sub(time) <= self.config.fade()
    }
}
