//! The functions that both sides change and that git merges without asking. Two features meet there, and nobody
//! is made to look at how.

use std::{collections::HashSet, ops::Range};

use serde::{Deserialize, Serialize};

use crate::{
    code::{
        self, Function,
        diff::{ChangeId, touch},
    },
    forecast::{
        Checked, Comparison, Detail, Finding,
        file_merge::{FileMerge, FileVersion},
        merge_input::MergeInput,
        text_merge::{self, TextChanges},
    },
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Overlap {
    pub(crate) file: FileMerge,
    /// Such as `edit()`.
    pub(crate) functions: Vec<String>,
    /// The lines of those functions in the base.
    pub(in crate::forecast) in_base: Vec<Range<usize>>,
    /// The first line of the first of them, in our copy.
    pub(crate) line: usize,
    /// Their changes to those functions.
    pub(crate) met_changes: Vec<ChangeId>,
    /// All that their side does to the file.
    pub(crate) their_changes: Vec<ChangeId>,
}

pub(in crate::forecast) fn find(input: &MergeInput<'_>, found: &mut Comparison) -> Checked<()> {
    for file in input.file_merges()? {
        found.add(file.as_ref().map_err(Clone::clone).and_then(|file| in_file(input, file)));
    }
    Ok(())
}

fn in_file(input: &MergeInput<'_>, file: &FileMerge) -> Checked<Option<Finding>> {
    let is_edited = |side: &&FileVersion| side.entry.is_some() && file.is_changed_by(side);
    if !file.sides().iter().all(is_edited) || code::Language::of(&file.base.path).is_none() {
        return Ok(None);
    }
    let contents = file.contents(input.forecast)?;
    let (Some(ours), Some(theirs)) = (contents.changes(0)?, contents.changes(1)?) else { return Ok(None) };
    let functions = input.forecast.functions(&file.base.path, file.base.entry)?;
    let conflicts = text_merge::conflicts([&ours, &theirs]);
    let our_functions = changed_functions(&functions, &ours, &theirs);

    let (mut shared, mut met_changes) = (Vec::<&Function>::new(), Vec::new());
    for (function, change) in changed_functions(&functions, &theirs, &ours) {
        let is_announced = conflicts.iter().any(|region| touch(&region.in_base, &function.lines));
        if !is_announced && our_functions.iter().any(|(ours, _)| *ours == function) {
            shared.extend((!shared.contains(&function)).then_some(function));
            met_changes.push(change);
        }
    }
    let Some(first) = shared.first() else { return Ok(None) };
    let is_committed = contents.are_committed(&met_changes)?;
    let overlap = Overlap {
        file: file.clone(),
        functions: shared.iter().map(|function| function.label()).collect(),
        in_base: shared.iter().map(|function| function.lines.clone()).collect(),
        line: ours.diff.span_after(&first.lines).from,
        met_changes,
        their_changes: theirs.own_ids(),
    };
    let mut finding = input.finding(file.paths(), Detail::Overlap(overlap))?;
    if is_committed {
        finding.theirs = input.forecast.party(input.theirs().branch(), None);
    }
    Ok(Some(finding))
}

/// The functions that a side's own hunks change. A change that the other side makes too is no meeting of two.
fn changed_functions<'a>(
    functions: &'a [Function],
    side: &TextChanges<'_>,
    other: &TextChanges<'_>,
) -> Vec<(&'a Function, ChangeId)> {
    let shared = HashSet::<ChangeId>::from_iter(other.diff.ids());
    let hunks = side.own_hunks().filter(|(_, id)| !shared.contains(id));
    hunks
        .flat_map(|(hunk, id)| {
            code::changed_by(functions, &side.diff, hunk).into_iter().map(move |it| (it, id))
        })
        .collect()
}
