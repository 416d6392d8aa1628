//! A note names its branch only until that branch has landed.

use super::Files;
use crate::{
    base::time,
    forecast::Forecast,
    git::{CommitId, RepoPath},
    notes::mark::{Drift, Gathered, Mark},
    project::config::Config,
};

/// What git has not answered in time leaves the branch named, and is continued at the next briefing.
pub(super) fn forget_landed(gathered: &mut Gathered, files: &mut Files<'_>) {
    let Some(repo) = files.repo().filter(|_| !gathered.entries.is_empty()) else { return };
    let (own, deadline, mut forecast) = (files.workspace().branch(), files.budget.for_optional_work(), None);
    let open = || Forecast::open(repo.clone(), Config::of(&repo.git), time::now()).ok();
    for entry in gathered.entries.iter_mut().filter(|entry| entry.mark.is_urgent()) {
        let Mark::Trace(trace) = &entry.mark else { continue };
        let origin = &trace.origin;
        if origin.branch.is_empty() || origin.branch == own {
            continue;
        }
        let (drift, path) = (files.drift(entry), RepoPath::new(entry.area().path()).unwrap_or_default());
        let forecast = forecast.get_or_insert_with(open).as_ref();
        let has_work = |it: &Forecast| {
            it.has_work_of(&origin.branch, CommitId::parse(&origin.head), &path, drift == Drift::Same)
        };
        let has_landed =
            drift != Drift::Gone && forecast.is_some_and(|it| repo.by(deadline, || has_work(it)) == Ok(true));
        let default_branch = forecast.and_then(Forecast::default_branch);
        entry.is_of_other_work = !has_landed && default_branch.is_none_or(|name| **name != *origin.branch);
        if let (true, Mark::Trace(trace)) = (has_landed, &mut entry.mark) {
            trace.origin.branch.clear();
        }
    }
}
