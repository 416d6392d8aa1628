//! Every branch against every other, for a person.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use super::{
    Branch, Checked, Comparison, Forecast, Incomplete, Question, Role, Snapshot, Work, compare,
    order::merge_order,
};
use crate::git::{BranchName, stamp};

#[derive(Default)]
pub(crate) struct Overview {
    /// The branches that hold work, or that have a finding.
    pub(crate) works: Vec<Work>,
    /// The findings of every pair, each from the side that a person would look at.
    pub(crate) found: Comparison,
    /// Each branch that builds on another, with the nearest such one.
    pub(crate) parents: HashMap<BranchName, BranchName>,
    /// An order in which to merge the branches that have commits to land.
    pub(crate) order: Vec<BranchName>,
}

/// The comparisons of earlier looks. A side is known by a number that stands for all that it holds.
#[derive(Default, Serialize, Deserialize)]
struct KeptPairs {
    /// The files whose attributes the comparisons went by, and their stamp.
    attribute_files: (Vec<PathBuf>, Option<u64>),
    /// A pair in which nothing was found has no comparison.
    pairs: HashMap<[u64; 2], Option<Comparison>>,
}

impl Forecast {
    /// With no `chosen` branch, all are compared. One is compared with all others, and several only with each other.
    /// `on_progress` hears how many of how many steps are done.
    pub(crate) fn overview(
        &self,
        chosen: &[Branch],
        question: &Question,
        on_progress: &dyn Fn(usize, usize),
    ) -> Overview {
        let mut overview = Overview::default();
        self.incomplete().iter().for_each(|reason| overview.found.admit(reason.clone()));
        let is_chosen = |branch: &Branch| chosen.iter().any(|it| it.name == branch.name);
        let is_twin = |branch: &Branch| {
            // A worktree's files and a peer's patches are work beyond the tip.
            let is_only_a_commit = !branch.is_trunk && branch.worktree.is_none() && branch.peer().is_none();
            is_only_a_commit && chosen.iter().any(|it| it.tip == branch.tip)
        };
        let others =
            self.branches().filter(|branch| chosen.len() < 2 && !is_chosen(branch) && !is_twin(branch));

        let mut sides = Vec::new();
        for branch in chosen.iter().chain(others) {
            let work = overview.found.unless_incomplete(self.work(branch, question.freshness)).flatten();
            let is_copy =
                branch.is_detached && self.branches().any(|it| it.tip == branch.tip && !it.is_detached);
            let work = work.filter(|work| !(is_copy && work.by.is_committed));
            if branch.standing.fork.bases.is_empty() && !branch.is_trunk && chosen.len() < 2 {
                overview.found.admit(Incomplete::NoCommonCommit(branch.name.clone()));
            } else if work.is_some() || branch.is_trunk || is_chosen(branch) {
                sides.push((branch, work));
            }
        }

        let mut pairs = Vec::new();
        for (later, (one, _)) in sides.iter().enumerate() {
            let asked = sides[..later]
                .iter()
                .filter(|(other, _)| chosen.len() != 1 || is_chosen(one) || is_chosen(other));
            pairs.extend(asked.map(|(other, _)| in_order(one, other)));
        }
        overview.found.append(self.compare_pairs(&pairs, question, on_progress));
        overview.found.findings =
            std::mem::take(&mut overview.found.findings).into_iter().map(|it| it.into_reported()).collect();

        for (branch, _) in &sides {
            let parent = overview.found.unless_incomplete(self.parent_of(branch)).flatten();
            overview.parents.extend(parent.map(|parent| (branch.name.clone(), parent.name.clone())));
        }
        overview.order = order_of(&sides, &overview);
        for (branch, work) in sides {
            // The default branch has no work of its own, and is listed for the files in which it meets others.
            let findings = overview
                .found
                .findings
                .iter()
                .filter(|it| [&it.ours.name, &it.theirs.name].contains(&&branch.name));
            let files = Vec::from_iter(BTreeSet::from_iter(findings.map(|it| it.path.clone())));
            let meeting = Some(Work { by: self.party(branch, None), files })
                .filter(|it| !it.files.is_empty() || is_chosen(branch));
            overview.works.extend(work.or(meeting));
        }
        overview
    }

    /// Compares pairs of branches, each as ours and theirs. A pair that has not changed since an earlier look is not
    /// compared again.
    pub(crate) fn compare_pairs(
        &self,
        pairs: &[[&Branch; 2]],
        question: &Question,
        on_progress: &dyn Fn(usize, usize),
    ) -> Comparison {
        let mut all = Comparison::default();
        let settings = all.unless_incomplete(self.repo.settings().map_err(Incomplete::from));
        let key = ("pairs", question, settings, &self.config.quiet, self.repo.shallow_commits());
        let kept = self.repo.cache.get::<KeptPairs>(&key).filter(|kept| {
            let (files, stamp) = &kept.attribute_files;
            stamp.is_some() && stamp::settled(files.iter().cloned()) == *stamp
        });
        let mut kept = kept.unwrap_or_default();

        let (mut identities, mut used, mut has_news) = (HashMap::new(), HashSet::new(), false);
        for (done, pair) in pairs.iter().enumerate() {
            on_progress(done, pairs.len());
            let [ours, theirs] = pair.map(|branch| self.snapshot(branch));
            let [one, other] = [&ours, &theirs].map(|side| {
                *identities
                    .entry(&side.branch.name as *const _)
                    .or_insert_with(|| identity(side, question).ok())
            });
            let id = one.zip(other).map(<[u64; 2]>::from);
            used.extend(id);
            if let Some(known) = id.and_then(|id| kept.pairs.get(&id)) {
                known.iter().for_each(|found| all.append(found.clone()));
                continue;
            }
            let found = compare(&ours, &theirs, question);
            if let Some(id) = id.filter(|_| found.incomplete.is_empty()) {
                kept.pairs.insert(id, (!found.findings.is_empty()).then(|| found.clone()));
                has_news = true;
            }
            all.append(found);
        }

        if has_news {
            // A look at a few pairs must not push out those of a look at all of them.
            if kept.pairs.len() > 2 * used.len() + MOST_UNUSED_PAIRS {
                kept.pairs.retain(|id, _| used.contains(id));
            }
            let files = Vec::from_iter(BTreeSet::from_iter(
                kept.attribute_files.0.drain(..).chain(self.repo.attribute_files_read()),
            ));
            kept.attribute_files = (files.clone(), stamp::settled(files));
            self.repo.cache.put(&key, &kept);
        }
        all
    }
}

const MOST_UNUSED_PAIRS: usize = 5000;

/// The two as ours and theirs. The default branch is always theirs, and a place is of most use in a local copy.
fn in_order<'a>(one: &'a Branch, other: &'a Branch) -> [&'a Branch; 2] {
    let rank = |it: &Branch| (it.is_trunk, it.role != Role::Local, Reverse(it.standing.fork.ahead));
    if rank(one) <= rank(other) { [one, other] } else { [other, one] }
}

/// A number that stands for all that a comparison could learn from a side.
fn identity(side: &Snapshot<'_>, question: &Question) -> Checked<u64> {
    let Branch { name, role, tip, standing, worktree, .. } = side.branch;
    let mut layer = Vec::new();
    for path in side.layered_paths(question.freshness)? {
        let file = side.layered(&path)?;
        layer.push((path, file.map(|file| (file.entry, file.edited_at))));
    }
    let history = (&standing.fork.bases, standing.landing, &standing.moved_on_trunk);
    // An uncommitted file may be a copy of what the trunk has now.
    let trunk = (!layer.is_empty()).then_some(&standing.against);
    Ok(stamp::digest(&(name, role, tip, worktree.as_ref().map(|it| &it.root), history, trunk, layer)))
}

/// Quiet files do not decide the order, and a branch without commits has nothing to merge yet.
fn order_of(sides: &[(&Branch, Option<Work>)], overview: &Overview) -> Vec<BranchName> {
    let positions =
        HashMap::<&BranchName, usize>::from_iter(sides.iter().enumerate().map(|(at, it)| (&it.0.name, at)));
    let pair = |one, other| Some((*positions.get(one)?, *positions.get(other)?));
    let faults = overview.found.findings.iter().filter(|finding| finding.is_fault() && !finding.is_quiet);
    let clashes = Vec::from_iter(faults.filter_map(|finding| pair(&finding.ours.name, &finding.theirs.name)));
    let stacks = Vec::from_iter(overview.parents.iter().filter_map(|(above, below)| pair(below, above)));

    let has_commits =
        |branch: &Branch| branch.peer().map_or(!branch.has_landed(), |peer| peer.shared.own_commits > 0);
    let is_waiting = |at: &usize| sides[*at].1.is_some() && !sides[*at].0.is_trunk;
    let mut waiting = Vec::from_iter((0..sides.len()).filter(is_waiting));
    waiting.sort_by_key(|at| (sides[*at].0.role, &sides[*at].0.name));
    let order = merge_order(waiting, &clashes, &stacks).into_iter().map(|at| sides[at].0);
    order.filter(|branch| has_commits(branch)).map(|branch| branch.name.clone()).collect()
}
