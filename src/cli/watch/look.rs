//! Looks at the branches again and again. A look can take seconds, so it has a thread of its own.

use std::{
    collections::HashMap,
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use crate::{
    advice::words::report,
    base::credential::Screened,
    cli::{branches, conflicts},
    forecast::{Checked, Finding, Kind, Question, Role},
    git::{BranchName, CommitId, Freshness, Git},
    library::TraceStore,
    project::config::Config,
};

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// Looking takes at most a quarter of the time of one core.
const PAUSE_FACTOR: u32 = 3;

#[derive(Default)]
pub(super) struct Look {
    pub(super) findings: Vec<Finding>,
    pub(super) intents: HashMap<BranchName, Screened>,
    /// The branches that have landed since the last look.
    pub(super) landings: Vec<WaitingBranch>,
    pub(super) omissions: Vec<String>,
    /// Only in a whole look does the lack of a finding mean that it has ended.
    pub(super) is_whole: bool,
}

/// A branch that had commits to land at an earlier look.
#[derive(Clone)]
pub(super) struct WaitingBranch {
    pub(super) name: BranchName,
    pub(super) intent: Option<Screened>,
    tip: CommitId,
}

/// Outside git no look ever comes.
pub(super) fn follow(store: TraceStore) -> Receiver<Look> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (Some(git), mut waiting) = (store.workspace().git(), Vec::new()) else { return };
        loop {
            let started = Instant::now();
            let failed = |reason| Look { omissions: report::omissions([&reason]), ..Look::default() };
            if sender.send(look(&store, git, &mut waiting).unwrap_or_else(failed)).is_err() {
                return;
            }
            thread::sleep((started.elapsed() * PAUSE_FACTOR).max(SHORTEST_PAUSE));
        }
    });
    receiver
}

fn look(store: &TraceStore, git: &Git, waiting: &mut Vec<WaitingBranch>) -> Checked<Look> {
    let mut forecast = branches::forecast_of(git, Config::of(git))?;
    forecast.add_remote_branches(&|_, _| {})?;
    store.add_peers(&mut forecast);
    let mut overview = forecast.overview(&[], &Question::new(&Kind::ALL, Freshness::Exact), &|_, _| {});

    let mut look = Look::default();
    let team = store.team(forecast.config.read_plans);
    for work in overview.works.iter_mut().filter(|work| !work.by.has_landed()) {
        work.by.introduce(&team);
        look.intents.extend(work.by.intent.clone().map(|intent| (work.by.name.clone(), intent)));
    }
    // A branch is often deleted as soon as it lands, so its last known commit is asked about in its place.
    for branch in waiting.iter().filter(|branch| !overview.order.contains(&branch.name)) {
        if forecast.named(&branch.tip.to_string())?.is_some_and(|commit| commit.has_landed()) {
            look.landings.push(branch.clone());
        }
    }
    // A peer's tip is only the newest of its commits that this clone has, which may have landed long ago.
    let with_commits =
        overview.order.iter().filter_map(|name| forecast.branch(name)).filter(|it| it.role != Role::Peer);
    *waiting = with_commits
        .map(|it| WaitingBranch {
            name: it.name.clone(),
            intent: look.intents.get(&it.name).cloned(),
            tip: it.tip,
        })
        .collect();

    look.is_whole = overview.found.incomplete.iter().all(conflicts::is_lasting_limit);
    look.omissions = report::omissions(&overview.found.incomplete);
    look.omissions.extend(forecast.config.fault.as_ref().map(ToString::to_string));
    look.omissions.extend(report::missing_default(&forecast));
    // That two remote branches change one function is news to nobody here.
    let is_news =
        |it: &Finding| it.is_fault() || branches::is_local(&it.ours) || branches::is_local(&it.theirs);
    look.findings = overview.found.findings.into_iter().filter(is_news).collect();
    Ok(look)
}
