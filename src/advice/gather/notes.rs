//! Checks the store's verdict against the agent's own files.

use std::collections::HashMap;

use crate::{
    advice::{facts::NoteFacts, files::Files, state::State},
    clients::event::{self, Event},
    git::RepoPath,
    notes::{
        area::Area,
        event::EventKind,
        observation::{File, Observation, Report, Verdict},
    },
};

/// The files that a failed command names, and those at which a merge has just stopped. Their notes may explain it.
pub(super) fn files_of_failure<'a>(
    event: &Event,
    files: &mut Files<'_>,
    conflicting: impl Iterator<Item = &'a RepoPath>,
) -> Vec<File> {
    let event::EventKind::After(work) = &event.kind else { return Vec::new() };
    let failed = work.run.as_ref().filter(|run| event.can_inform && run.has_failed());
    let mut named = failed.map(|run| files.named(&run.names())).unwrap_or_default();
    for area in conflicting.map(|path| Area::of_file(path)) {
        if named.iter().all(|file| file.area.key() != area.key()) {
            named.push(files.observe(area));
        }
    }
    named
}

/// The moves that the disk confirms are added to the `report`.
pub(super) fn against_disk(
    mut verdict: Verdict,
    observation: &Observation<'_>,
    files: &mut Files<'_>,
    state: Option<&State>,
    report: &mut Report,
) -> NoteFacts {
    let mut drifts = HashMap::new();
    files.follow_moves(&mut verdict.opening);
    let Verdict { warnings, briefing, opening, news, failure, .. } = &mut verdict;
    for gathered in [warnings, briefing, opening, news, failure] {
        report.moved.extend(files.settle(gathered));
        files.place(gathered);
        drifts.extend(gathered.entries.iter().map(|entry| (entry.mark.seq(), files.drift(entry))));
    }
    verdict.opening.entries.retain(|entry| !entry.is_outlived());

    let (worktree, mut cleared_claims) = (&observation.actor.worktree, Vec::new());
    match (state, &observation.kind) {
        (Some(state), EventKind::EndByClear) => {
            state.leave_cleared(
                worktree,
                &Vec::from_iter(verdict.released.iter().map(|claim| claim.area().shown())),
            );
        }
        (Some(state), EventKind::StartAfterClear) => cleared_claims = state.take_cleared(worktree),
        _ => {}
    }
    NoteFacts { verdict, drifts, cleared_claims }
}
