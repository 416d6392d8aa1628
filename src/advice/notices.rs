//! What counts as the same news about branches, so that each thing is told once.

use super::facts::{BranchFacts, SharedFile};
use crate::{
    code::diff::ChangeId,
    forecast::{Detail, Finding, Incomplete, MergeNote, Role},
    notes::{conversation::NoticeId, event::Call},
};

const OVERLAP: &str = "overlap";
const CONFLICT: &str = "conflict";

/// The rule that a shared file falls under.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    /// The other change is committed on the default branch.
    Trunk,
    /// The other change is on this machine or on a peer, and has not landed.
    Local,
    Remote,
    Quiet,
}

impl SharedFile {
    pub(crate) fn rule(&self) -> Rule {
        match self.theirs.role {
            _ if self.is_quiet => Rule::Quiet,
            _ if self.theirs.has_landed() => Rule::Trunk,
            Role::Remote => Rule::Remote,
            Role::Default | Role::Local | Role::Peer => Rule::Local,
        }
    }
}

impl BranchFacts {
    pub(crate) fn is_news(&self, file: &SharedFile, is_unsaid: &dyn Fn(NoticeId) -> bool) -> bool {
        // A change that two branches hold, as in a stack or after a push, is news only under the first.
        let has_new = |level, changes: &mut dyn Iterator<Item = &ChangeId>| {
            changes.map(|change| self.of_change(level, file, change)).any(is_unsaid)
        };
        let (level, has_new_change) = match (&file.conflict, &file.overlap) {
            (Some(conflict), _) => (CONFLICT, has_new(CONFLICT, &mut conflict.met_changes())),
            (None, overlap) => {
                (OVERLAP, has_new(OVERLAP, &mut overlap.iter().flat_map(|it| &it.met_changes)))
            }
        };
        match file.rule() {
            Rule::Quiet => is_unsaid(quiet_files()),
            Rule::Trunk => is_unsaid(self.of_landed(file)),
            Rule::Remote => has_new_change && is_unsaid(self.of_branch("remote", file)),
            Rule::Local => {
                let has_committed_more = file.theirs.is_committed && is_unsaid(self.of_file("again", file));
                has_new_change && (is_unsaid(self.of_file(level, file)) || has_committed_more)
            }
        }
    }

    /// What is recorded when a shared file is told. A conflict stands for the overlap too, but not the other way.
    pub(crate) fn told(&self, file: &SharedFile, is_unsaid: &dyn Fn(NoticeId) -> bool) -> Vec<NoticeId> {
        let levels = if file.conflict.is_some() { &[CONFLICT, OVERLAP][..] } else { &[OVERLAP] };
        let changes =
            |level: &'static str| file.their_changes().map(move |it| self.of_change(level, file, it));
        match file.rule() {
            Rule::Quiet => vec![quiet_files()],
            Rule::Trunk => vec![self.of_landed(file), self.update_advised()],
            Rule::Remote => changes(CONFLICT).chain([self.of_branch("remote", file)]).collect(),
            Rule::Local => {
                let again = (!is_unsaid(self.of_file(levels[0], file))).then(|| self.of_file("again", file));
                let whole = levels.iter().map(|level| self.of_file(level, file));
                let read = self.change_to_read_file(&file.theirs.name, &file.path);
                levels.iter().copied().flat_map(changes).chain(whole).chain(again).chain([read]).collect()
            }
        }
    }

    /// The one refusal over another branch. The default branch may refuse again once it has been brought in.
    pub(crate) fn refusal(&self, file: &SharedFile) -> NoticeId {
        match file.rule() {
            Rule::Trunk => NoticeId::of(&["refused on an old base", &self.name, &self.base_id()]),
            _ => self.of_branch("refused", file),
        }
    }

    pub(crate) fn invitation(&self, file: &SharedFile) -> NoticeId {
        self.of_branch("invited", file)
    }

    /// That the agent was given the command which brings the default branch in.
    pub(crate) fn update_advised(&self) -> NoticeId {
        let squashed = self.update.as_ref().and_then(|it| it.squashed_up_to).map(|it| it.to_string());
        NoticeId::of(&["update", &self.name, &self.base_id(), &squashed.unwrap_or_default()])
    }

    pub(crate) fn change_to_read_file(&self, other: &str, path: &str) -> NoticeId {
        NoticeId::of(&["changes", other, path])
    }

    fn of_landed(&self, file: &SharedFile) -> NoticeId {
        NoticeId::of(&["landed", &self.name, &self.base_id(), file.base_path()])
    }

    fn of_branch(&self, sort: &str, file: &SharedFile) -> NoticeId {
        NoticeId::of(&[sort, &self.name, &file.theirs.name])
    }

    fn of_file(&self, sort: &str, file: &SharedFile) -> NoticeId {
        NoticeId::of(&[sort, &self.name, &file.theirs.name, file.base_path()])
    }

    fn of_change(&self, level: &str, file: &SharedFile, change: &ChangeId) -> NoticeId {
        NoticeId::of(&["change", level, &self.name, file.base_path(), &change.text.to_string()])
    }

    fn base_id(&self) -> String {
        self.base.map(|base| base.to_string()).unwrap_or_default()
    }
}

/// It stays the same when the other's work is committed or lands.
pub(crate) fn of_finding(finding: &Finding) -> NoticeId {
    match &finding.detail {
        // Whoever was told of a removal needs no reminder for each further file of their own, but its author hears
        // of each file that it breaks.
        Detail::Use(broken) => {
            let used_in = if broken.is_our_use { "" } else { &broken.used_in };
            NoticeId::of(&["use", &broken.name, &broken.defined_in, used_in])
        }
        Detail::Duplicate(twins) | Detail::Copy(twins) => {
            NoticeId::of(&["twins", &finding.path, &twins.names[0]])
        }
        Detail::Conflict(_)
        | Detail::Overlap(_)
        | Detail::Number(_)
        | Detail::Undone(_)
        | Detail::Markers { .. } => NoticeId::of(&[finding.kind_name(), &finding.path]),
    }
}

/// A note keeps its text when a rebase or a squash gives its commit another id.
pub(crate) fn of_merge_note(occasion: &str, note: &MergeNote) -> NoticeId {
    NoticeId::of(&["merge note", occasion, &note.text])
}

/// There is one for each sort of reason, since a shallow clone has the same to say of every branch.
pub(crate) fn of_incomplete(reason: &Incomplete, recoveries: u32) -> NoticeId {
    match reason {
        Incomplete::UnknownBase { branch, path, .. } => NoticeId::of(&["unknown base", branch, path]),
        Incomplete::Git(failure) if reason.may_pass() => {
            NoticeId::of(&["git", &format!("{:?} {recoveries}", std::mem::discriminant(failure))])
        }
        _ => NoticeId::of(&["incomplete", &format!("{:?}", std::mem::discriminant(reason))]),
    }
}

pub(crate) fn of_unchecked_command(call: &Call) -> NoticeId {
    NoticeId::of(&["unchecked command", &call.input.to_string()])
}

fn quiet_files() -> NoticeId {
    NoticeId::of(&["quiet files"])
}
