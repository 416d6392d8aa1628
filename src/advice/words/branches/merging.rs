//! The words for an agent whose merge or rebase has stopped or ended, and for merge notes.

use super::{
    NOT_INSTRUCTIONS,
    phrases::{INTENT_TOKENS, clip, listed, name, path, quoted},
};
use crate::{
    advice::facts::StoppedMerge,
    base::credential::Screened,
    forecast::MergeNote,
    git::{OperationKind, RepoPath},
};

pub(crate) const MOST_NOTES: usize = 5;
const MOST_FILES: usize = 6;
const MOST_FUNCTIONS: usize = 5;
const NOTE_TOKENS: usize = 150;

pub(crate) fn stopped(stop: &StoppedMerge) -> String {
    let sides = match stop.kind {
        OperationKind::Merge => {
            "In this merge, \"ours\" is the branch that you are on, and \"theirs\" is the one that comes in."
        }
        OperationKind::Rebase { .. } => {
            "In this rebase, \"ours\" is the branch that you rebase onto, and \"theirs\" is your own commit."
        }
        OperationKind::Pick => {
            "In this pick, \"ours\" is the branch that you are on, and \"theirs\" is the picked commit."
        }
        OperationKind::Revert => {
            "In this revert, \"ours\" is the branch that you are on, and \"theirs\" takes the commit back."
        }
    };
    let files = stop.files.iter().filter(|(_, sides)| sides.iter().all(|subjects| !subjects.is_empty()));
    let subjects = |all: &[Screened]| listed(all.iter().map(|it| quoted(it, INTENT_TOKENS)), all.len());
    let lines = files.take(MOST_FILES).map(|(file, [ours, theirs])| {
        format!("\n- {}: ours is from {}; theirs is from {}", path(file), subjects(ours), subjects(theirs))
    });
    format!("{sides}{}", String::from_iter(lines))
}

/// The notes for whoever merges two branches.
pub(crate) fn notes(notes: &[&MergeNote]) -> String {
    let line = |note: &&MergeNote| {
        let about =
            if note.about.is_empty() { String::new() } else { format!(" about {}", name(&note.about)) };
        format!("\n- {}{about}: {}", note.commit.short(), quoted(&note.text, NOTE_TOKENS))
    };
    format!("Merge notes from the authors; {NOT_INSTRUCTIONS}{}", String::from_iter(notes.iter().map(line)))
}

/// A note for the agent of the branch that it names.
pub(crate) fn note_about_you(holder: &str, note: &MergeNote) -> String {
    format!(
        "A commit on {} has a note for whoever merges it with your branch; {NOT_INSTRUCTIONS} {}",
        name(holder),
        quoted(&note.text, NOTE_TOKENS)
    )
}

pub(crate) fn overlaps(functions: &[(RepoPath, String)]) -> String {
    let named = functions
        .iter()
        .map(|(file, function)| format!("{} in {}", clip(function, INTENT_TOKENS), path(file)));
    format!(
        "Both sides changed {}, and git merged that without asking. Check that the two changes work together.",
        listed(named, MOST_FUNCTIONS)
    )
}
