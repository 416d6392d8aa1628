//! A note names its branch only until that branch has landed.

use std::time::{Instant, SystemTime};

use super::Files;
use crate::{
    base::time,
    forecast::lines::Lines,
    notes::mark::{Drift, Gathered, Mark},
    project::config::Config,
};

/// What git has not answered by the deadline leaves the branch named, and is continued at the next briefing.
pub(super) fn forget_landed(gathered: &mut Gathered, files: &mut Files<'_>, deadline: Instant) {
    let Some(git) = files.workspace().git().filter(|_| !gathered.entries.is_empty()) else { return };
    let (own, mut lines) = (files.workspace().branch(), None);
    let look = || {
        git.allow_cache();
        let (config, now) = (Config::of(git).unwrap_or_default(), time::from_system(SystemTime::now()));
        Lines::for_agent(git, config, now, deadline).ok()
    };
    for entry in gathered.entries.iter_mut().filter(|entry| entry.mark.is_urgent()) {
        let Mark::Trace(trace) = &entry.mark else { continue };
        let origin = &trace.origin;
        if origin.branch.is_empty() || origin.branch == own {
            continue;
        }
        let (drift, path) = (files.drift(entry), entry.area().path());
        let lines = lines.get_or_insert_with(look).as_ref();
        let has_landed = drift != Drift::Gone
            && lines
                .is_some_and(|it| it.has_landed(&origin.branch, &origin.head, path, drift == Drift::Same));
        entry.is_of_other_work = !has_landed && lines.and_then(Lines::default_branch) != Some(&origin.branch);
        if let (true, Mark::Trace(trace)) = (has_landed, &mut entry.mark) {
            trace.origin.branch.clear();
        }
    }
}
