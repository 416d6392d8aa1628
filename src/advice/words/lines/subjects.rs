//! What counts as the same thing, so that it is told once.

use crate::{
    code::diff::ChangeId,
    forecast::report::{FileChange, Finding, Incomplete},
    notes::conversation::{Conversation, NoticeId, Status},
};

/// What is recorded when a finding is told.
pub(crate) fn told(finding: &Finding) -> Vec<NoticeId> {
    finding.conflict.theirs.changes.iter().flat_map(|change| of_change(finding, change)).collect()
}

/// What is recorded when a finding refuses an edit, even if it found no room, so that the repeat passes.
pub(crate) fn refused(finding: &Finding) -> Vec<NoticeId> {
    finding.conflict.theirs.changes.iter().map(|change| at_place("refused", finding, change)).collect()
}

/// Whether the finding holds a change that the agent has not been told of.
pub(crate) fn is_news(finding: &Finding, is_unsaid: impl Fn(NoticeId) -> bool) -> bool {
    finding
        .conflict
        .theirs
        .changes
        .iter()
        .any(|change| of_change(finding, change).into_iter().all(&is_unsaid))
}

/// For an edit: `None` if it should be refused with the finding, or else the warnings that are still unread.
pub(crate) fn unread(finding: &Finding, conversation: &Conversation) -> Option<Vec<NoticeId>> {
    let mut unread = Vec::new();
    for change in &finding.conflict.theirs.changes {
        let mut subjects = of_change(finding, change);
        subjects.push(at_place("refused", finding, change));
        let having = |status| subjects.iter().copied().find(|it| conversation.status(*it) == status);
        if having(Status::Seen).is_none() {
            unread.push(having(Status::Printed)?);
        }
    }
    Some(unread)
}

pub(crate) fn of_file_change(change: &FileChange) -> NoticeId {
    if change.is_quiet {
        quiet(&change.path)
    } else {
        NoticeId::of(&["changes", &change.by.name, &change.path])
    }
}

/// One for each sort of reason, since a shallow clone has the same to say of every branch.
/// One that names another's change to a file is news for each file.
pub(crate) fn of_gap(gap: &Incomplete) -> NoticeId {
    match gap {
        Incomplete::UnknownBase { line, path, .. } => NoticeId::of(&["unknown base", line, path]),
        _ => NoticeId::of(&["gap", &format!("{:?}", std::mem::discriminant(gap))]),
    }
}

/// A change stays the same when it moves to another line, and when its author works on. It is news again for
/// another line of the agent's own.
fn of_change(finding: &Finding, change: &ChangeId) -> Vec<NoticeId> {
    if finding.is_quiet {
        return vec![quiet(&finding.path)];
    }
    let anywhere = NoticeId::of(&["conflict", &finding.line, &finding.base.path, &change.text.to_string()]);
    vec![anywhere, at_place("conflict", finding, change)]
}

fn at_place(sort: &str, finding: &Finding, change: &ChangeId) -> NoticeId {
    let place = format!("{} {}", change.place, finding.conflict.kind.name());
    NoticeId::of(&[sort, &finding.line, &finding.with.name, &finding.base.path, &place])
}

fn quiet(path: &str) -> NoticeId {
    NoticeId::of(&["quiet", path])
}
