//! The list of branches, which all worktrees share through the cache.
//!
//! While no ref moves, an event reads the index and nothing else. When one does, the index is made again from the
//! ledger, which keeps what has been worked out about each commit that is a branch's tip.

use std::{cmp::Reverse, collections::HashMap, hash::Hash};

use serde::{Deserialize, Serialize};

use super::{Branch, Role, Standing, listing};
use crate::{
    base::time::Millis,
    forecast::{Checked, Forecast, Incomplete},
    git::{BranchName, CommitId, Git, stamp::RefsStamp},
};

/// A long job saves its progress this often, so that hooks can use it meanwhile.
const SAVED_EVERY: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub(in crate::forecast) struct BranchIndex {
    pub(in crate::forecast) stamp: RefsStamp,
    /// Remote branches that have landed are left out, since nothing asks about them.
    pub(in crate::forecast) branches: Vec<Branch>,
    /// The branches whose standing is unknown, or is known only against an earlier trunk.
    pending: Vec<Branch>,
    pub(in crate::forecast) trunk: Vec<CommitId>,
    /// The default branch as other clones can fetch it.
    pub(in crate::forecast) pushed_trunk: Option<CommitId>,
    pub(super) default_branch: Option<BranchName>,
}

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    times: HashMap<CommitId, Millis>,
    standings: HashMap<CommitId, Standing>,
    /// For the tips of a local branch and its upstream, whether the first supersedes the second.
    superseded: HashMap<[CommitId; 2], bool>,
}

impl Forecast {
    pub(in crate::forecast) fn load_index(&mut self) -> Checked<()> {
        let kept = self.repo.cache.get::<BranchIndex>(&self.index_key()).filter(|kept| {
            // A worktree that was moved by hand is known at its new place only to a look from there.
            let is_misplaced =
                |it: &Git| it.git_dir == self.repo.git.git_dir && it.root != self.repo.git.root;
            kept.stamp.holds(&self.repo.git)
                && !kept.branches.iter().flat_map(|it| &it.worktree).any(is_misplaced)
        });
        match kept {
            Some(kept) => self.index = kept,
            None => self.list_branches()?,
        }
        if let Err(reason) = self.work_out(|branch| branch.role != Role::Remote, &|_, _| {}) {
            self.admit_incomplete(reason);
        }
        Ok(())
    }

    /// How many remote branches have yet to be worked out against the present trunk.
    pub(crate) fn pending_branches(&self) -> usize {
        self.index.pending.len()
    }

    /// Works out the remote branches, as far as the deadline allows. `on_progress` hears how many of how many are done.
    pub(crate) fn add_remote_branches(&mut self, on_progress: &dyn Fn(usize, usize)) -> Checked<()> {
        self.work_out(|_| true, on_progress)
    }

    fn list_branches(&mut self) -> Checked<()> {
        let (repo, stamp) = (&self.repo, RefsStamp::take(&self.repo.git));
        let refs = repo.refs()?;
        let default_branch = listing::default_branch(&refs, self.config.default_branch.as_deref());
        let listed = listing::all(repo, &refs, default_branch.as_ref())?;
        let (mut earlier, mut ledger, owners) = (self.ledger(), Ledger::default(), listing::owners(&refs));

        let mut branches = Vec::new();
        for mut branch in listed {
            let known = earlier.times.get(&branch.tip).copied();
            // A ref may name a commit that is not there, which must not cost the other branches their forecast.
            if known.is_none() && !repo.has_commit(branch.tip)? {
                continue;
            }
            branch.committed_at =
                known.map_or_else(|| repo.commit(branch.tip).map(|it| it.committed_at), Ok)?;
            ledger.times.insert(branch.tip, branch.committed_at);
            let is_lasting = branch.is_trunk || branch.worktree.is_some();
            if !is_lasting && (!self.is_recent(branch.committed_at) || self.is_ignored(&branch)) {
                continue;
            }
            if let Some(owner) = owners.get(&branch.name).filter(|_| branch.role == Role::Remote)
                && let Some(tip) = refs.local.get(owner).copied()
            {
                let find = || listing::supersedes(repo, (owner, tip), (&branch.name, branch.tip));
                let is_superseded =
                    earlier.superseded.get(&[tip, branch.tip]).copied().map_or_else(find, Ok)?;
                ledger.superseded.insert([tip, branch.tip], is_superseded);
                if is_superseded {
                    continue;
                }
            }
            ledger.standings.extend(earlier.standings.remove_entry(&branch.tip));
            branches.push(branch);
        }

        let pushed = default_branch.as_ref().and_then(|name| listing::counterpart(&refs, name));
        let (trunks, pending) = branches.into_iter().partition::<Vec<_>, _>(|branch| branch.is_trunk);
        let (trunk, pushed_trunk) = (trunks.iter().map(|it| it.tip).collect(), pushed.map(|(_, tip)| *tip));
        self.index = BranchIndex { stamp, branches: trunks, pending, trunk, pushed_trunk, default_branch };
        self.take_known_standings(&mut ledger)?;
        self.save(&ledger);
        Ok(())
    }

    /// Moves the pending branches into the index where the ledger knows them. One whose standing is out of date
    /// serves as it is, and also stays pending.
    fn take_known_standings(&mut self, ledger: &mut Ledger) -> Checked<()> {
        for mut branch in std::mem::take(&mut self.index.pending) {
            let Some(standing) = ledger.standings.get_mut(&branch.tip) else {
                self.index.pending.push(branch);
                continue;
            };
            if !self.bring_up_to_date(standing, branch.tip)? {
                self.index.pending.push(branch.clone());
            }
            branch.standing = standing.clone();
            self.index.insert(branch);
        }
        Ok(())
    }

    fn work_out(
        &mut self,
        is_wanted: fn(&Branch) -> bool,
        on_progress: &dyn Fn(usize, usize),
    ) -> Checked<()> {
        if !self.index.pending.iter().any(is_wanted) {
            return Ok(());
        }
        let mut ledger = self.ledger();
        self.take_known_standings(&mut ledger)?;
        let mut wanted = Vec::from_iter(self.index.pending.iter().filter(|it| is_wanted(it)).cloned());
        let is_here = |it: &Branch| it.worktree.as_ref() == Some(&self.repo.git);
        wanted.sort_by_key(|it| (!is_here(it), it.worktree.is_none(), it.role, Reverse(it.committed_at)));

        let (count, mut outcome) = (wanted.len(), Ok(()));
        for (done, mut branch) in wanted.into_iter().enumerate() {
            on_progress(done, count);
            match self.standing(branch.tip, branch.role) {
                Ok(standing) => branch.standing = standing,
                Err(Incomplete::OUT_OF_TIME) => {
                    outcome = Err(Incomplete::OUT_OF_TIME);
                    break;
                }
                // A comparison then meets the same fault, and says so of this branch alone.
                Err(_) => branch.standing = Standing::unknown(&self.index.trunk),
            }
            ledger.standings.insert(branch.tip, branch.standing.clone());
            self.index.pending.retain(|other| other.name != branch.name);
            self.index.insert(branch);
            if (done + 1).is_multiple_of(SAVED_EVERY) {
                self.save(&ledger);
            }
        }
        self.save(&ledger);
        outcome
    }

    fn ledger(&self) -> Ledger {
        self.repo.cache.get(&("ledger", self.repo.shallow_commits())).unwrap_or_default()
    }

    fn save(&mut self, ledger: &Ledger) {
        // In a stack, a shared change is put down to the lowest branch.
        self.index.branches.sort_by_key(|it| (it.role, it.standing.fork.ahead, Reverse(it.committed_at)));
        self.repo.cache.put(&("ledger", self.repo.shallow_commits()), ledger);
        self.repo.cache.put(&self.index_key(), &self.index);
    }

    fn index_key(&self) -> impl Hash + '_ {
        let ignored = Vec::from_iter(self.config.ignore_branches.iter().map(|pattern| pattern.as_str()));
        ("branches", &self.repo.git.common_dir, &self.config.default_branch, self.config.fade(), ignored)
    }
}

impl BranchIndex {
    fn insert(&mut self, branch: Branch) {
        self.branches.retain(|other| other.name != branch.name);
        if branch.role != Role::Remote || !branch.has_landed() {
            self.branches.push(branch);
        }
    }
}
