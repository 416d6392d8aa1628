//! What an agent can do about a conflict.

use crate::forecast::{
    merge::Kind,
    report::{Finding, Role},
};

const REPEAT: &str =
    "repeat this edit, which then goes through, and say in your report how to merge the two.";

/// For an edit that was refused. `merge` is the revision that the agent is advised to build on.
pub(super) fn before_edit(finding: &Finding, merge: Option<&str>) -> String {
    if let Some(first) = bring_in(finding, merge) {
        return format!("{first} To go on without it, {REPEAT}");
    }
    let way_out = match finding.conflict.kind {
        Kind::Content if finding.conflict.span.is_none() => {
            "git cannot merge two versions. If both must change it"
        }
        Kind::Content => {
            "It merges cleanly if an unchanged line stays between your change and theirs. If both must change \
             these lines"
        }
        Kind::BothAdded => "It merges cleanly under another file name. If both must add this file",
        Kind::TheyDeleted => "Put your change where that code lives on. If this file must change",
        Kind::WeDeleted => "Deleting it would lose their change. If it must go",
        Kind::FolderMoved => "It merges cleanly at that path. If it must be here",
        Kind::WeMoveFolder => "git will stop to ask where their file belongs. If the folder must move",
        Kind::TheyAddFile | Kind::TheyAddFolder => {
            "It merges cleanly under another name. If it must have this one"
        }
        Kind::BothMoved => "It merges cleanly under their new name. If it must have yours",
    };
    format!("{way_out}, {REPEAT}")
}

/// For a conflict that the agent's work has, or is about to have.
pub(super) fn afterwards(finding: &Finding, merge: Option<&str>) -> String {
    let way_out = match finding.conflict.kind {
        Kind::Content if finding.conflict.span.is_none() => "Leave the file to them",
        Kind::Content => "Move your change clear of theirs",
        Kind::BothAdded | Kind::TheyAddFile | Kind::TheyAddFolder => "Give yours another name",
        Kind::TheyDeleted => "Put your change where that code lives on",
        Kind::WeDeleted => "Keep the file",
        Kind::WeMoveFolder => "Keep the folder where it was",
        Kind::FolderMoved | Kind::BothMoved => "Use their path",
    };
    bring_in(finding, merge)
        .unwrap_or_else(|| format!("{way_out} if that is easy, or say in your report how to merge the two."))
}

fn bring_in(finding: &Finding, merge: Option<&str>) -> Option<String> {
    let with = &finding.with;
    if with.role == Role::Default && with.is_committed {
        let revision = &with.revision;
        return Some(format!(
            "Bring that branch in first: commit, then `git merge {revision}` or rebase onto it."
        ));
    }
    merge.map(build_on)
}

pub(super) fn build_on(revision: &str) -> String {
    format!(
        "To build on it, commit and `git merge {revision}`; that brings in its whole change, so say so in your \
         report."
    )
}
