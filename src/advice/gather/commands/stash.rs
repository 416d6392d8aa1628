//! Whose work each entry of the stash holds. The stash is one for all worktrees, so its top entry is
//! often not the agent's.

use super::{
    guard::{Guard, MOST_SUBJECTS},
    versions::Worktree,
};
use crate::{
    advice::{
        state::{Baseline, Stashed, Taken},
        words::commands::{Harm, Loss, Owner, Warning},
    },
    git::{Git, GitResult, StashEntry},
    notes::conversation::NoticeId,
};

/// The entries whose files are named.
const MOST_LISTED: usize = 3;

/// What a line's earlier steps do to the stash.
#[derive(Default)]
pub(super) struct Steps {
    /// For each entry that they put on it, the others' work in it. The top one is last.
    pub(super) pushed: Vec<Vec<Taken>>,
    /// How many older entries they take off.
    popped: usize,
}

/// The others' work that some warnings say a stash takes.
pub(super) fn taken_by(warnings: &[Warning]) -> Vec<Taken> {
    let losses = warnings.iter().filter(|it| it.harm == Harm::Stash).flat_map(|it| &it.losses);
    let taken = |Loss { owner, files, .. }: &Loss| Taken {
        agent: match owner {
            Owner::Agent { id, name, .. } => Some((id.clone(), name.clone())),
            _ => None,
        },
        files: files.iter().take(MOST_SUBJECTS).cloned().collect(),
    };
    losses.map(taken).collect()
}

impl Guard<'_> {
    /// `is_applied` says that the entry's changes go back to the worktree.
    pub(super) fn drop_stash(
        &mut self,
        name: &'static str,
        worktree: &Worktree<'_>,
        git: &Git,
        place: Option<usize>,
        is_applied: bool,
    ) -> GitResult<()> {
        let (root, pushed) = (worktree.disk.root, self.stash.pushed.len());
        let mut held = match place {
            Some(place) if place < pushed => {
                // What the same line stashes and pops comes back, and is missed only by someone who is at work there.
                let is_alone =
                    || self.others.working_in(&self.commands.hook.caller.workspace.place_of(root)).is_empty();
                if is_applied
                    && let Some(last) = self.warnings.iter().rposition(|it| it.harm == Harm::Stash)
                    && is_alone()
                {
                    self.warnings.remove(last);
                }
                self.stash.pushed.remove(pushed - 1 - place)
            }
            Some(_) => Vec::new(),
            None => std::mem::take(&mut self.stash.pushed).concat(),
        };
        if place.is_none_or(|place| place >= pushed) {
            let first = place.map_or(0, |place| (place - pushed).saturating_add(self.stash.popped));
            self.stash.popped += usize::from(place == Some(0));
            let (stashers, mut losses) = (worktree.state.stashers().all(), Vec::new());
            let entries = worktree.disk.repo()?.stash()?.into_iter().enumerate();
            for (place, entry) in entries.skip(first).take(place.map_or(MOST_SUBJECTS, |_| 1)) {
                let stashed = stashers.iter().rfind(|it| it.commit == entry.commit);
                let is_here =
                    [git.branch().as_deref(), self.branch.as_deref()].contains(&Some(&entry.branch));
                let owner = match stashed {
                    Some(it) => self.others.owner(&it.by, it.at).filter(|it| it.is_active() || !is_here),
                    None => (!is_here).then_some(Owner::Unknown),
                };
                if let Some(owner) = owner {
                    losses.push(worktree.loss_of(name, (place, entry), owner, losses.len() < MOST_LISTED)?);
                } else if let Some(stashed) = stashed.filter(|_| !is_applied) {
                    held.extend(worktree.not_yet_back(stashed)?);
                }
            }
            self.warn(name, Harm::DropStash, root, losses);
        }
        let loss = |Taken { agent, files }| {
            let owner = agent.map_or(Some(Owner::Unknown), |(id, name)| self.others.named(id, name))?;
            let subjects = vec![NoticeId::of(&[name, owner.id().unwrap_or_default(), &files.join("\0")])];
            Some(Loss { owner, files, subjects })
        };
        let losses = held.into_iter().filter(|_| !is_applied).filter_map(loss).collect();
        self.warn(name, Harm::DropStashedWork, root, losses);
        Ok(())
    }
}

impl Worktree<'_> {
    /// An agent may take its own entry to another branch, so the branch alone does not say whose it is.
    pub(super) fn record_stash(&self, before: &Baseline, taken: &[Taken]) {
        if let Some(entry) = self.stash_top().filter(|entry| Some(entry.commit) != before.stash_top) {
            let (by, at) = (self.author.clone(), self.commands.hook.now);
            self.state.stashers().add(&Stashed { commit: entry.commit, by, at, taken: taken.to_vec() });
        }
    }

    pub(super) fn stash_top(&self) -> Option<StashEntry> {
        self.disk.repo().ok()?.stash().ok()?.into_iter().next()
    }

    fn loss_of(
        &self,
        name: &str,
        entry: (usize, StashEntry),
        by: Owner,
        lists_files: bool,
    ) -> GitResult<Loss> {
        let (place, StashEntry { commit, branch, subject }) = entry;
        let files = if lists_files {
            self.disk.repo()?.changes_by(commit)?.iter().map(|it| it.path.to_string()).collect()
        } else {
            Vec::new()
        };
        let owner = Owner::Stash { place, branch: branch.to_string(), subject, by: Box::new(by) };
        Ok(Loss { owner, files, subjects: vec![NoticeId::of(&[name, &commit.to_string()])] })
    }

    /// The others' work in an entry, but for the files that the worktree has again, as after `stash apply`.
    fn not_yet_back(&self, Stashed { commit, taken, .. }: &Stashed) -> GitResult<Vec<Taken>> {
        // The third parent holds the untracked files.
        let untracked = self.disk.repo()?.commit(*commit)?.parents.get(2).copied();
        let mut left = taken.clone();
        for share in &mut left {
            for path in std::mem::take(&mut share.files) {
                let stashed = self
                    .disk
                    .fingerprint_at(Some(*commit), &path)?
                    .or(self.disk.fingerprint_at(untracked, &path)?);
                share.files.extend((stashed != self.disk.version(&path, true).1).then_some(path));
            }
        }
        left.retain(|share| !share.files.is_empty());
        Ok(left)
    }
}
