//! One look at the branches. Remote ones can be hundreds, so they have a look of their own that local work never
//! waits for.

use std::{collections::HashSet, rc::Rc, sync::Arc};

use super::{branches::ListedBranch, finding::ListedFinding, refreshed::Refreshed, told::Told};
use crate::{
    advice::words::report,
    base::{budget::Deadline, json, time},
    forecast::{Branch, Checked, Comparison, Forecast, Incomplete, Kind, Question, Role},
    git::{BranchName, CommitId, Freshness, Git, Repository, stamp},
    library::{TraceStore, branch_table},
    project::config::Config,
};

#[derive(Default, Hash)]
pub(super) struct BranchLook {
    pub(super) default_branch: Option<BranchName>,
    pub(super) rows: Vec<ListedBranch>,
    /// What must be mended between a branch of this machine or a peer, and any other.
    pub(super) faults: Vec<ListedFinding>,
    /// What could not be compared, in sentences.
    pub(super) omissions: Vec<String>,
    /// How many branches are left out for their age.
    pub(super) faded: usize,
    /// The worktrees that were compared.
    pub(super) places: Vec<String>,
    pub(super) told: Vec<Told>,
    /// It changes with every finding's code, so that an open page asks for that again.
    contents: Vec<u64>,
}

impl BranchLook {
    /// The look at this machine's branches and the peers, and the look at the remote ones.
    pub(super) fn follow(store: &Arc<TraceStore>) -> [Arc<Refreshed<Self>>; 2] {
        let follow = |look: fn(&mut Self, &TraceStore, &Git) -> Checked<()>, pause_factor| {
            let store = store.clone();
            Refreshed::new(Self::default(), pause_factor, move || {
                let mut found = Self::default();
                if let Some(git) = store.workspace().git()
                    && let Err(reason) = look(&mut found, &store, git)
                {
                    found.omissions.extend(report::omissions([&reason]));
                }
                found
            })
        };
        [follow(Self::at_own, 1), follow(Self::at_remote, 3)]
    }

    fn at_own(&mut self, store: &TraceStore, git: &Git) -> Checked<()> {
        self.told = Told::lately(store);
        let mut forecast = open(git)?;
        store.add_peers(&mut forecast);
        self.default_branch = forecast.default_branch().cloned();
        self.omissions.extend(forecast.config.fault.as_ref().map(ToString::to_string));
        self.omissions.extend(report::missing_default(&forecast));
        let peers = forecast.branches().filter(|branch| branch.role == Role::Peer);
        self.add_rows(store, &forecast, &Vec::from_iter(forecast.local_branches().chain(peers)))?;
        // The default branch has no state, but others meet it and its worktree may hold work.
        for branch in forecast.branches().filter(|branch| self.is_default(branch)).collect::<Vec<_>>() {
            self.rows.push(ListedBranch::of_default(&forecast, branch)?);
        }
        let mut sides = Vec::from_iter(at_work(&forecast)?.into_iter().cloned());
        if !sides.is_empty() {
            let idle = forecast.trunks().filter(|trunk| sides.iter().all(|side| side.name != trunk.name));
            sides.extend(Vec::from_iter(idle.cloned()));
        }
        if sides.len() > 1 {
            self.add_found(&forecast.overview(&sides, &question(), &|_, _| {}).found);
        }
        self.omissions.extend(general_omissions(forecast.incomplete()));
        self.places = forecast.branches().filter_map(|branch| forecast.place_of(branch)).collect();
        Ok(())
    }

    fn at_remote(&mut self, store: &TraceStore, git: &Git) -> Checked<()> {
        let mut forecast = open(git)?;
        forecast.add_remote_branches(&|_, _| {})?;
        store.add_peers(&mut forecast);
        self.faded = count_faded(&forecast)?;
        let remote = Vec::from_iter(forecast.branches().filter(|branch| branch.role == Role::Remote));
        self.add_rows(store, &forecast, &remote)?;
        let related = remote.into_iter().filter(|branch| !branch.standing.fork.bases.is_empty());
        let own = at_work(&forecast)?;
        let pairs = Vec::from_iter(related.flat_map(|theirs| own.iter().map(move |ours| [*ours, theirs])));
        let mut found = forecast.compare_pairs(&pairs, &question(), &|_, _| {});
        // What the default branch has committed is in each remote branch's own row.
        found.findings.retain(|finding| !finding.ours.has_landed());
        found.findings = found.findings.into_iter().map(|finding| finding.into_reported()).collect();
        self.add_found(&found);
        Ok(())
    }

    fn is_default(&self, branch: &Branch) -> bool {
        branch.is_trunk || Some(&branch.name) == self.default_branch.as_ref()
    }

    fn add_rows(&mut self, store: &TraceStore, forecast: &Forecast, branches: &[&Branch]) -> Checked<()> {
        let team = store.team(forecast.config.read_plans);
        for row in branch_table::rows(forecast, branches, &team, &|_, _| {})? {
            self.omissions.extend(general_omissions(&row.found.incomplete));
            self.rows.push(ListedBranch::of(row));
        }
        self.contents.push(stamp::digest(&Vec::from_iter(branches.iter().map(|branch| branch.tip))));
        Ok(())
    }

    fn add_found(&mut self, found: &Comparison) {
        self.omissions.extend(general_omissions(&found.incomplete));
        self.faults.extend(found.findings.iter().filter(|finding| finding.is_fault()).map(ListedFinding::of));
        self.contents.push(stamp::digest(&json::to_text(&found.findings)));
    }
}

pub(super) fn open(git: &Git) -> Checked<Forecast> {
    Forecast::open(Rc::new(Repository::new(git, Deadline::Never)), Config::of(git), time::now())
}

pub(super) fn question() -> Question {
    Question::new(&Kind::ALL, Freshness::Exact)
}

/// A branch whose history is unrelated has that said in its own row.
pub(super) fn general_omissions(reasons: &[Incomplete]) -> Vec<String> {
    report::omissions(reasons.iter().filter(|reason| !matches!(reason, Incomplete::NoCommonCommit(_))))
}

/// The branches of this machine and the peers that hold work which could be merged.
fn at_work(forecast: &Forecast) -> Checked<Vec<&Branch>> {
    let mut found = Vec::new();
    for branch in forecast.branches().filter(|branch| branch.role != Role::Remote) {
        let is_related = branch.is_trunk || !branch.standing.fork.bases.is_empty();
        if is_related && forecast.work(branch, Freshness::Exact)?.is_some() {
            found.push(branch);
        }
    }
    Ok(found)
}

/// A branch and its copy at a remote count once.
fn count_faded(forecast: &Forecast) -> Checked<usize> {
    let refs = forecast.repo.refs()?;
    let mut faded = HashSet::<CommitId>::new();
    for (name, tip) in refs.local.iter().chain(&refs.remote) {
        let is_old = forecast
            .repo
            .commit(*tip)
            .is_ok_and(|it| forecast.now - it.committed_at > forecast.config.fade());
        let is_shown = match forecast.branch(name) {
            Some(branch) => branch.has_landed() || forecast.is_live(branch)?,
            None => forecast.trunks().any(|trunk| trunk.tip == *tip),
        };
        faded.extend((is_old && !is_shown).then_some(*tip));
    }
    Ok(faded.len())
}
