//! The rules for what an agent hears of other branches, and of its own.

use super::{merging, reply::Reply, shared_files};
use crate::{
    advice::{
        facts::{BranchFacts, Progress},
        notices,
        words::{
            branches::{hidden, incomplete, news, tokens_in},
            commands,
        },
    },
    forecast::{Detail, Incomplete, Role},
    git::BranchName,
    notes::conversation::NoticeId,
};

/// One answer has this many findings at most, and this many lines about the files that were read.
const MOST_FINDINGS: usize = 4;
const MOST_FILE_CHANGES: usize = 8;

/// How the agent's branch stands at the start of a context, and who else is at work.
pub(super) fn opening(reply: &mut Reply<'_>, max_tokens: usize) -> String {
    let (facts, mut parts) = (reply.facts, Vec::new());
    let neighbours = &facts.commands.neighbours;
    parts.extend((!neighbours.is_empty()).then(|| commands::shared_checkout(neighbours)));
    if let Some(branch) = facts.branches.first() {
        let update = branch.update.as_ref().filter(|_| branch.behind > 0);
        parts.extend(update.map(|update| news::behind(branch.behind, update)));
        if let Some(reason) = branch.incomplete.first().filter(|_| reply.kind().is_start()) {
            reply.delivery.shown.push(notices::of_incomplete(reason, reply.memory.recoveries));
            parts.push(incomplete(reason));
        }
        let room = max_tokens.saturating_sub(tokens_in(&parts.concat()));
        parts.insert(0, news::at_work(&branch.at_work, facts.now, room));
    }
    parts.join("\n").trim().to_owned()
}

pub(super) fn guard(reply: &mut Reply<'_>, branch: &BranchFacts) {
    shared_files::guard(reply, branch);
    for finding in &branch.findings {
        if let Detail::Number(taken) = &finding.detail
            && reply.can_refuse()
            && reply.is_new_warning(notices::of_finding(finding), &finding.path)
        {
            reply.deny(
                hidden::number_refusal(finding, taken, reply.facts.now),
                vec![notices::of_finding(finding)],
            );
        }
    }
}

/// An edit that is refused causes nothing yet, and an opening has a budget of its own, so both leave news for later.
pub(super) fn tell(reply: &mut Reply<'_>, branch: &BranchFacts) {
    if !reply.refuses() && !reply.kind().is_start() {
        reply.set_heading(branch.is_visit.then(|| news::in_other_worktree(&branch.name)));
        merging::tell(reply, branch);
        shared_files::tell(reply, branch);
        tell_findings(reply, branch);
        tell_progress(reply, branch);
        tell_changes(reply, branch);
        reply.set_heading(None);
    }
    keep_checked(reply, branch);
}

/// Says, once for each reason, that something could not be checked. After a recovery that is news again.
pub(super) fn admit_incomplete(reply: &mut Reply<'_>) {
    let (branches, recoveries) = (&reply.facts.branches, reply.memory.recoveries);
    let reasons = || branches.iter().flat_map(|branch| &branch.incomplete);
    if let Some(reason) = reasons().find(|it| reply.is_unsaid(notices::of_incomplete(it, recoveries))) {
        reply.inform(incomplete(reason), vec![notices::of_incomplete(reason, recoveries)]);
    }
    if reasons().any(|reason| matches!(reason, Incomplete::Git(_)) && reason.may_pass()) {
        reply.memory.was_incomplete = true;
    } else if branches.iter().any(|branch| !branch.compared.is_empty()) {
        reply.memory.recoveries += u32::from(std::mem::take(&mut reply.memory.was_incomplete));
    }
}

fn tell_findings(reply: &mut Reply<'_>, branch: &BranchFacts) {
    let mut room = MOST_FINDINGS;
    for finding in &branch.findings {
        let notice = notices::of_finding(finding);
        if room > 0 && reply.is_unsaid(notice) {
            let text = hidden::finding(finding, reply.facts.now);
            match finding.is_fault() && finding.theirs.role != Role::Remote {
                true => reply.insist(text, vec![notice]),
                false => reply.inform(text, vec![notice]),
            }
            room -= 1;
        }
    }
}

fn tell_progress(reply: &mut Reply<'_>, branch: &BranchFacts) {
    let Some(update) = &branch.update else { return };
    if branch.builds_on_a_squash {
        reply.inform_once(branch.update_advised(), || news::squashed(update));
    }
    for (awaited, progress) in &branch.progress {
        let notice = match progress {
            Progress::Landed => branch.update_advised(),
            Progress::Committed(_) => NoticeId::of(&["committed", &awaited.branch, &awaited.path]),
        };
        reply.inform_once(notice, || match progress {
            Progress::Landed => news::has_landed(awaited, update),
            Progress::Committed(revision) => news::is_committed(awaited, revision),
        });
        if matches!(progress, Progress::Landed) && !reply.is_unsaid(notice) {
            reply.memory_of(&branch.root).awaited.retain(|other| other != awaited);
        }
    }
    if let Some(wish) = &branch.wish {
        reply.inform_once(NoticeId::of(&["wish", &wish.from]), || news::commit_would_help(wish));
    }
}

fn tell_changes(reply: &mut Reply<'_>, branch: &BranchFacts) {
    let (mut room, now) = (MOST_FILE_CHANGES, reply.facts.now);
    for change in &branch.changes {
        let notice = branch.change_to_read_file(&change.by.name, &change.path);
        if room > 0 && reply.is_unsaid(notice) {
            reply.inform(news::file_change(change, now), vec![notice]);
            room -= 1;
        }
    }
}

/// A branch with news that found no room, or no ear, stays owed and is compared again at the next event.
fn keep_checked(reply: &mut Reply<'_>, branch: &BranchFacts) {
    let Some(checked) = &branch.checked else { return };
    let files = branch.shared_files.iter().filter(|file| branch.is_news(file, &|it| reply.is_unsaid(it)));
    let findings = branch.findings.iter().filter(|finding| reply.is_unsaid(notices::of_finding(finding)));
    let owed: Vec<&BranchName> =
        files.map(|it| &it.theirs.name).chain(findings.map(|it| &it.theirs.name)).collect();
    let settled = checked.iter().filter(|(name, _)| name.as_ref().is_none_or(|name| !owed.contains(&name)));
    reply.memory_of(&branch.root).checked = settled.map(|(_, stamp)| *stamp).collect();
}
