//! What a comparison finds, as plain data.

use serde::{Deserialize, Serialize};

use super::{BrokenUse, Conflict, Overlap, Party, TakenNumber, Twins, Undone, file_merge::FileMerge};
use crate::git::RepoPath;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) ours: Party,
    pub(crate) theirs: Party,
    /// The file that it is about, as our side names it.
    pub(crate) path: RepoPath,
    /// The file is a changelog or the like, whose conflicts are routine.
    pub(crate) is_quiet: bool,
    pub(crate) detail: Detail,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Detail {
    /// git will stop.
    Conflict(Conflict),
    /// Both sides change one function, and git merges it without asking.
    Overlap(Overlap),
    Number(TakenNumber),
    Use(BrokenUse),
    /// Both sides add one name in one scope.
    Duplicate(Twins),
    /// Both sides add nearly the same function in different files.
    Copy(Twins),
    Undone(Undone),
    /// Our side has conflict markers from this line on, which neither side had.
    Markers {
        line: usize,
    },
}

/// What a question can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Conflict,
    Overlap,
    Number,
    Use,
    Duplicate,
    Copy,
    Undone,
    Markers,
}

impl Kind {
    pub(crate) const ALL: [Self; 8] = [
        Self::Conflict,
        Self::Overlap,
        Self::Number,
        Self::Use,
        Self::Duplicate,
        Self::Copy,
        Self::Undone,
        Self::Markers,
    ];
}

impl Finding {
    /// The name of its kind in JSON.
    pub(crate) fn kind_name(&self) -> &'static str {
        match &self.detail {
            Detail::Conflict(conflict) => conflict.kind.name(),
            Detail::Overlap(_) => "overlap",
            Detail::Number(_) => "number",
            Detail::Use(_) => "use",
            Detail::Duplicate(_) => "duplicate",
            Detail::Copy(_) => "copy",
            Detail::Undone(_) => "undone",
            Detail::Markers { .. } => "markers",
        }
    }

    /// Whether it must be mended before the work lands, so that `check` fails on it.
    pub(crate) fn is_fault(&self) -> bool {
        match &self.detail {
            Detail::Overlap(_) | Detail::Copy(_) => false,
            Detail::Undone(undone) => undone.had_landed,
            _ => true,
        }
    }

    pub(crate) fn conflict(&self) -> Option<&Conflict> {
        if let Detail::Conflict(conflict) = &self.detail { Some(conflict) } else { None }
    }

    /// The versions of the file, where the finding is about two changes to one.
    pub(crate) fn file(&self) -> Option<&FileMerge> {
        match &self.detail {
            Detail::Conflict(Conflict { file, .. }) | Detail::Overlap(Overlap { file, .. }) => Some(file),
            _ => None,
        }
    }

    /// The first line that it is about in our copy of the file, counted from 1.
    pub(crate) fn line(&self) -> Option<usize> {
        match &self.detail {
            Detail::Conflict(conflict) => Some(conflict.regions.first()?.spans?[0].from),
            Detail::Overlap(overlap) => Some(overlap.line),
            Detail::Use(broken) => broken.is_our_use.then_some(broken.line),
            Detail::Duplicate(twins) | Detail::Copy(twins) => Some(twins.lines[0]),
            Detail::Markers { line } => Some(*line),
            Detail::Number(_) | Detail::Undone(_) => None,
        }
    }

    /// The same finding from the side that a person would look at: the one that has the use, or that has the file
    /// where git would report it.
    pub(crate) fn into_reported(self) -> Self {
        let (path, detail) = match self.detail {
            Detail::Conflict(conflict) if conflict.is_reported_at_their_path() => {
                (conflict.file.theirs.path.clone(), Detail::Conflict(conflict.flipped()))
            }
            Detail::Use(broken) if !broken.is_our_use => {
                (broken.used_in.clone(), Detail::Use(BrokenUse { is_our_use: true, ..broken }))
            }
            detail => return Self { detail, ..self },
        };
        Self { ours: self.theirs, theirs: self.ours, path, detail, ..self }
    }
}
