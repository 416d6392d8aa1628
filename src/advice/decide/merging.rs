//! The rules for an agent that merges or rebases, and for merge notes.

use super::reply::Reply;
use crate::{
    advice::{
        facts::BranchFacts,
        notices,
        words::branches::{hidden, merging as words},
    },
    forecast::Undone,
    git::{CommitId, RepoPath},
    notes::conversation::NoticeId,
};

const MOST_CLASHES: usize = 5;

pub(super) fn tell(reply: &mut Reply<'_>, branch: &BranchFacts) {
    let facts = &branch.merging;
    if let Some(stop) = &facts.stop {
        reply.inform_once(of_sides("stopped", stop.sides), || words::stopped(stop));
    }

    // The merge is where a note is needed, so it is shown there even to an agent that heard of it earlier.
    let at_merge = |note| notices::of_merge_note("at the merge", note);
    let notes = Vec::from_iter(
        facts.notes.iter().filter(|note| reply.is_unsaid(at_merge(note))).take(words::MOST_NOTES),
    );
    if !notes.is_empty() {
        let shown = notes.iter().flat_map(|note| [at_merge(note), notices::of_merge_note("ahead", note)]);
        reply.inform(words::notes(&notes), shown.collect());
    }
    if let Some((sides, functions)) = facts.overlaps.as_ref().filter(|(_, functions)| !functions.is_empty()) {
        reply.inform_once(of_sides("merged", *sides), || words::overlaps(functions));
    }
    for (holder, note) in branch.notes_about_it.iter().take(words::MOST_NOTES) {
        reply.inform_once(notices::of_merge_note("ahead", note), || words::note_about_you(holder, note));
    }

    for clash in facts.clashes.iter().take(MOST_CLASHES) {
        reply.inform_once(notices::of_finding(clash), || hidden::clash(clash));
    }
    for (path, line) in &facts.markers {
        reply.inform_once(NoticeId::of(&["markers", path]), || hidden::markers(path, *line));
    }

    let mut undone: Vec<(&RepoPath, &Undone)> = Vec::new();
    for (path, dropped) in &facts.undone {
        if reply.is_unsaid(of_undone(path, dropped, facts.is_midway))
            && undone.iter().all(|(other, _)| *other != path)
        {
            undone.push((path, dropped));
        }
    }
    if !undone.is_empty() {
        let shown = facts.undone.iter().map(|(path, dropped)| of_undone(path, dropped, facts.is_midway));
        reply.insist(hidden::undone(&undone), shown.collect());
    }
}

fn of_sides(sort: &str, sides: [CommitId; 2]) -> NoticeId {
    NoticeId::of(&[sort, &sides[0].to_string(), &sides[1].to_string()])
}

/// A loss that is committed after all is told once more.
fn of_undone(path: &RepoPath, undone: &Undone, is_midway: bool) -> NoticeId {
    NoticeId::of(&[
        if is_midway { "undoing" } else { "undone" },
        path,
        undone.subject.as_deref().unwrap_or_default(),
    ])
}
