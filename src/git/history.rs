//! How commits descend from each other.

use std::{
    cell::OnceCell,
    collections::{BTreeSet, BinaryHeap, HashMap},
    fs,
    rc::Rc,
};

use super::{CommitId, GitResult, Memo, Repository};
use crate::base::{budget::Deadline, time::Millis};

const OURS: u8 = 1;
const THEIRS: u8 = 2;
const BOTH: u8 = OURS | THEIRS;
/// The commit is an ancestor of one that both sides have, and so is no merge base.
const BELOW_A_BASE: u8 = 4;
/// A shorter walk takes less time than keeping its answer would.
const WORTH_KEEPING: usize = 30;

#[derive(Default)]
pub(super) struct Walks {
    divergences: Memo<[Vec<CommitId>; 2], Rc<Divergence>>,
    shallow_commits: OnceCell<BTreeSet<CommitId>>,
}

/// Where two histories part. Each list has its newest commit first.
#[derive(Debug, Default)]
pub(crate) struct Divergence {
    /// There are several merge bases after a criss-cross merge, and none for unrelated histories.
    pub(crate) bases: Vec<CommitId>,
    pub(crate) only_ours: Vec<CommitId>,
    pub(crate) only_theirs: Vec<CommitId>,
}

impl Repository {
    pub(crate) fn divergence(&self, ours: &[CommitId], theirs: &[CommitId]) -> GitResult<Rc<Divergence>> {
        self.walks
            .divergences
            .remember([ours.to_vec(), theirs.to_vec()], || self.walk(ours, theirs).map(Rc::new))
    }

    /// The bases of a divergence, which are kept for later events where the walk was long.
    pub(crate) fn merge_bases(&self, ours: &[CommitId], theirs: &[CommitId]) -> GitResult<Vec<CommitId>> {
        if ours == theirs && ours.len() == 1 {
            return Ok(ours.to_vec());
        }
        // Only a hook gains by the files. A command has the commits in memory, and asks about thousands of pairs.
        let is_kept = self.deadline() != Deadline::Never;
        let key = ("merge bases", self.shallow_commits(), ours, theirs);
        if let Some(bases) = is_kept.then(|| self.cache.get(&key)).flatten() {
            return Ok(bases);
        }
        let found = self.divergence(ours, theirs)?;
        if is_kept && found.only_ours.len() + found.only_theirs.len() > WORTH_KEEPING {
            self.cache.put(&key, &found.bases);
        }
        Ok(found.bases.clone())
    }

    /// Whether a commit is in the history of some others.
    pub(crate) fn holds(&self, tips: &[CommitId], commit: CommitId) -> GitResult<bool> {
        Ok(tips.contains(&commit) || self.merge_bases(tips, &[commit])? == [commit])
    }

    /// A commit and its first parents, the newest first, for as long as `is_wanted` holds.
    pub(crate) fn first_parents(
        &self,
        tip: CommitId,
        most: usize,
        is_wanted: impl Fn(CommitId) -> bool,
    ) -> GitResult<Vec<CommitId>> {
        let (mut chain, mut next) = (Vec::new(), Some(tip));
        while let Some(commit) = next.filter(|commit| chain.len() < most && is_wanted(*commit)) {
            chain.push(commit);
            next = self.commit(commit)?.parents.first().copied();
        }
        Ok(chain)
    }

    /// The commits at which a shallow clone's history is cut off. Deepening it changes the history of the
    /// same commits, so they are a part of the key of whatever is kept about history.
    pub(crate) fn shallow_commits(&self) -> &BTreeSet<CommitId> {
        self.walks.shallow_commits.get_or_init(|| {
            let listed = fs::read_to_string(self.git.common_dir.join("shallow")).unwrap_or_default();
            listed.lines().filter_map(CommitId::parse).collect()
        })
    }

    /// Paints the commits from both sides, the newest first, until nothing that is left can change the answer.
    fn walk(&self, ours: &[CommitId], theirs: &[CommitId]) -> GitResult<Divergence> {
        let mut painting = Painting::default();
        for (tips, colour) in [(ours, OURS), (theirs, THEIRS)] {
            for tip in tips {
                painting.paint(*tip, self.commit(*tip)?.committed_at, colour);
            }
        }
        while let Some((id, colours)) = painting.next() {
            let handed_down = if colours & BOTH == BOTH { colours | BELOW_A_BASE } else { colours };
            for parent in &self.commit(id)?.parents {
                painting.paint(*parent, self.commit(*parent)?.committed_at, handed_down);
            }
        }
        let painted = |colours: u8| {
            Vec::from_iter(painting.order.iter().copied().filter(|id| painting.colours[id] == colours))
        };
        Ok(Divergence { bases: painted(BOTH), only_ours: painted(OURS), only_theirs: painted(THEIRS) })
    }
}

#[derive(Default)]
struct Painting {
    colours: HashMap<CommitId, u8>,
    /// The commits in the order in which they were first reached.
    order: Vec<CommitId>,
    /// Each commit whose parents have yet to get its colours, with its time and those colours.
    queue: BinaryHeap<(Millis, u8, CommitId)>,
    /// How many in the queue are not below a base.
    open: usize,
    /// The time of the oldest commit that was taken for one side's own, or for a base.
    oldest_open: Option<Millis>,
}

impl Painting {
    fn paint(&mut self, id: CommitId, time: Millis, added: u8) {
        let colours = self.colours.entry(id).or_insert_with(|| {
            self.order.push(id);
            0
        });
        if *colours & added != added {
            *colours |= added;
            self.open += usize::from(*colours & BELOW_A_BASE == 0);
            self.queue.push((time, *colours, id));
        }
    }

    /// Commits of one second may descend from each other, so the walk goes on until it is past all that is open.
    fn next(&mut self) -> Option<(CommitId, u8)> {
        loop {
            let (time, colours, id) = self.queue.pop()?;
            if self.open == 0 && self.oldest_open.is_none_or(|oldest| time < oldest) {
                return None;
            }
            let is_open = colours & BELOW_A_BASE == 0;
            self.open -= usize::from(is_open);
            // A commit that has had more colours since is in the queue again.
            if colours == self.colours[&id] {
                if is_open {
                    self.oldest_open = Some(self.oldest_open.map_or(time, |oldest| oldest.min(time)));
                }
                return Some((id, colours));
            }
        }
    }
}
