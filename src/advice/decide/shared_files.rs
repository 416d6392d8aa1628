//! The rules for a file that another branch changes too. A refusal costs a turn, which is more than most conflicts
//! do, so an edit is refused only where going on would waste it.

use super::reply::Reply;
use crate::{
    advice::{
        facts::{BranchFacts, SharedFile},
        memory::Awaited,
        notices::Rule,
        state::Wish,
        words::branches::shared_file::{self as words, Mood},
    },
    base::limits::CONFLICT_TOKENS,
    forecast::Role,
    notes::{conversation::NoticeId, event::EventKind, observation::Guard},
};

/// One answer shows the lines of this many files, and names some more. The rest wait for the next event.
const MOST_IN_FULL: usize = 4;
const MOST_TOLD: usize = 8;
const MOST_AWAITED: usize = 8;

pub(super) fn guard(reply: &mut Reply<'_>, branch: &BranchFacts) {
    let refuses_conflicts = branch.suggests_merge || reply.facts.observation.guard == Guard::Always;
    let wastes_work = |file: &&SharedFile| match file.rule() {
        Rule::Trunk => true,
        Rule::Local => refuses_conflicts || file.conflict.as_ref().is_some_and(|it| it.removed.is_some()),
        Rule::Remote | Rule::Quiet => false,
    };
    let mut files =
        Vec::from_iter(branch.shared_files.iter().filter(|it| it.is_caused_by_edit).filter(wastes_work));
    files.sort_by_key(|file| file.rule());
    let mut refused = 0;
    for file in files {
        if reply.can_refuse() && reply.is_new_warning(branch.refusal(file), &file.path) {
            refuse(reply, branch, file, refused == 0);
            refused += 1;
        }
    }
}

/// Every branch that could refuse is named at once, so that the repeat goes through as promised.
fn refuse(reply: &mut Reply<'_>, branch: &BranchFacts, file: &SharedFile, is_first: bool) {
    let (mut notices, now) = (branch.told(file, &|it| reply.is_unsaid(it)), reply.facts.now);
    let text = if is_first {
        let advice = match branch.update.as_ref().filter(|_| file.rule() == Rule::Trunk) {
            Some(update) => words::update_first(update),
            None => {
                let advice = words::before_going_on(file, file.merge.as_deref());
                [advice]
                    .into_iter()
                    .chain(invitation(reply, branch, file, &mut notices))
                    .collect::<Vec<_>>()
                    .join(" ")
            }
        };
        words::in_full(file, Mood::Would, &advice, now, CONFLICT_TOKENS)
    } else {
        words::sentence(file, Mood::Would, now)
    };
    reply.deny(text, vec![branch.refusal(file)]);
    reply.delivery.shown.extend(notices);
    if file.rule() == Rule::Local {
        await_change(reply, branch, file);
    }
}

/// Arranges for the agent to hear when the change that stopped it is committed or lands.
fn await_change(reply: &mut Reply<'_>, branch: &BranchFacts, file: &SharedFile) {
    let (theirs, Some(conflict)) = (&file.theirs, &file.conflict) else { return };
    let awaited = &mut reply.memory_of(&branch.root).awaited;
    awaited.retain(|earlier| earlier.branch != theirs.name);
    awaited.insert(
        0,
        Awaited { branch: theirs.name.clone(), path: file.path.clone(), was_committed: theirs.is_committed },
    );
    awaited.truncate(MOST_AWAITED);

    let wants_commit = branch.suggests_merge && !theirs.is_committed && theirs.role != Role::Peer;
    if let Some(place) = theirs.place.clone().filter(|_| wants_commit) {
        let lines = conflict.regions.iter().filter_map(|region| Some(region.spans?[1])).collect();
        reply.wishes.push((
            place,
            Wish { from: branch.name.clone(), path: conflict.file.theirs.path.clone(), lines },
        ));
    }
}

pub(super) fn tell(reply: &mut Reply<'_>, branch: &BranchFacts) {
    let mut files = Vec::from_iter(&branch.shared_files);
    files.sort_by_key(|file| (file.rule(), file.conflict.is_none()));
    let (mut told, mut remote, mut quiet) = (0, Vec::<&SharedFile>::new(), Vec::new());
    for file in files {
        // An overlap is not worth one more turn.
        let is_too_late = *reply.kind() == EventKind::Finishing && file.conflict.is_none();
        if is_too_late || !branch.is_news(file, &|it| reply.is_unsaid(it)) {
            continue;
        }
        match file.rule() {
            Rule::Quiet => quiet.push(file),
            Rule::Remote if remote.iter().any(|other| other.theirs.name == file.theirs.name) => {}
            Rule::Remote => remote.push(file),
            Rule::Trunk | Rule::Local if told < MOST_TOLD => {
                tell_one(reply, branch, file, told < MOST_IN_FULL);
                told += 1;
            }
            Rule::Trunk | Rule::Local => {}
        }
    }
    for (files, text) in [(&remote, words::remote(&remote, reply.facts.now)), (&quiet, words::quiet(&quiet))]
    {
        if !files.is_empty() {
            let notices =
                files.iter().flat_map(|file| branch.told(file, &|it| reply.is_unsaid(it))).collect();
            reply.inform(text, notices);
        }
    }
}

fn tell_one(reply: &mut Reply<'_>, branch: &BranchFacts, file: &SharedFile, has_room: bool) {
    let (mut notices, mut advice) = (branch.told(file, &|it| reply.is_unsaid(it)), Vec::new());
    let mut shows_lines = has_room;
    if file.rule() == Rule::Trunk {
        // Bringing the default branch in shows all its lines, so they are spelled out only the first time.
        shows_lines &= reply.is_unsaid(branch.update_advised());
        let is_said_above = reply.delivery.shown.contains(&branch.update_advised());
        advice.extend(branch.update.as_ref().filter(|_| !is_said_above).map(words::update_later));
    } else if reply.is_unsaid(branch.invitation(file)) {
        advice.push(file.merge.as_deref().map_or_else(|| words::DO_NOT_BEND.to_owned(), words::build_on));
        advice.extend(invitation(reply, branch, file, &mut notices));
    }
    let room = if shows_lines { CONFLICT_TOKENS } else { 0 };
    reply.insist(words::in_full(file, Mood::Will, &advice.join(" "), reply.facts.now, room), notices);
}

/// An agent is invited to write a merge note once for each branch.
fn invitation(
    reply: &Reply<'_>,
    branch: &BranchFacts,
    file: &SharedFile,
    notices: &mut Vec<NoticeId>,
) -> Option<String> {
    notices.push(branch.invitation(file));
    let is_due = branch.invites_merge_notes && reply.is_unsaid(branch.invitation(file));
    is_due.then(|| words::invitation(&file.theirs.name))
}
