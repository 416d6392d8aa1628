//! The files at which `git merge` will stop.

use std::{collections::BTreeSet, ops::Range};

use serde::{Deserialize, Serialize};

use super::placement;
use crate::{
    code::{
        Function,
        diff::{ChangeId, touch},
    },
    forecast::{
        Checked, Comparison, Detail, Finding, Forecast, Incomplete, Question, Snapshot,
        file_merge::{Contents, FileMerge, FileVersion},
        merge_input::{MergeInput, Side},
        moves::{self, LostFunction},
        text_merge::{self, Region},
    },
    git::{MergeDriver, RepoPath},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Conflict {
    pub(crate) kind: ConflictKind,
    pub(crate) file: FileMerge,
    /// A file that conflicts as a whole has one region, without spans.
    pub(crate) regions: Vec<Region>,
    /// All that their side does to the file, in the regions or not.
    pub(crate) their_changes: Vec<ChangeId>,
    /// The code that we change and that their side no longer has there.
    pub(crate) removed: Option<Removed>,
    /// The same for the code that they change and that our side no longer has there.
    pub(crate) removed_by_us: Option<Removed>,
    /// A merge driver or a filter that is not run here may resolve it.
    pub(crate) may_be_resolved: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum ConflictKind {
    Content,
    BothAdded,
    TheyDeleted,
    WeDeleted,
    BothMoved,
    /// We add a file to a folder that they move.
    TheyMoveFolder,
    /// They add a file to a folder that we move.
    WeMoveFolder,
    /// They add a file where ours needs a folder.
    TheyAddFile,
    /// They add a folder where we add a file.
    TheyAddFolder,
}

/// A function or a whole file that a side has deleted, or has moved to where git will not follow.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Removed {
    /// Such as `edit()`. There is none if we change no function of a file that they delete.
    pub(crate) function: Option<String>,
    /// Its new file and line, if it has moved.
    pub(crate) moved_to: Option<(RepoPath, usize)>,
    /// The function as the base has it and as they do, if they have also changed it.
    pub(in crate::forecast) texts: Option<[Vec<u8>; 2]>,
}

impl ConflictKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Content | Self::BothMoved => "content",
            Self::BothAdded | Self::TheyAddFile | Self::TheyAddFolder => "add/add",
            Self::TheyDeleted | Self::WeDeleted => "modify/delete",
            Self::TheyMoveFolder | Self::WeMoveFolder => "file location",
        }
    }
}

impl Conflict {
    pub(super) fn of_whole(kind: ConflictKind, file: FileMerge, changes: [Vec<ChangeId>; 2]) -> Self {
        let their_changes = changes[1].clone();
        let regions = vec![Region { changes, ..Region::default() }];
        Self {
            kind,
            file,
            regions,
            their_changes,
            removed: None,
            removed_by_us: None,
            may_be_resolved: false,
        }
    }

    /// Their changes that we conflict with.
    pub(crate) fn met_changes(&self) -> impl Iterator<Item = &ChangeId> {
        self.regions.iter().flat_map(|region| &region.changes[1])
    }

    pub(in crate::forecast) fn is_reported_at_their_path(&self) -> bool {
        match self.kind {
            ConflictKind::TheyAddFile | ConflictKind::WeMoveFolder => true,
            ConflictKind::TheyAddFolder | ConflictKind::TheyMoveFolder => false,
            _ => self.file.ours.path == self.file.base.path && self.file.theirs.path != self.file.base.path,
        }
    }

    /// The same conflict from the other side.
    pub(in crate::forecast) fn flipped(mut self) -> Self {
        use ConflictKind::*;
        let opposites =
            [(TheyDeleted, WeDeleted), (TheyMoveFolder, WeMoveFolder), (TheyAddFile, TheyAddFolder)];
        let opposite = opposites.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|it| it.0 == self.kind);
        for region in &mut self.regions {
            region.changes.reverse();
            region.spans.iter_mut().for_each(|spans| spans.reverse());
        }
        Self {
            kind: opposite.map_or(self.kind, |it| it.1),
            their_changes: self.met_changes().copied().collect(),
            file: self.file.flipped(),
            removed: self.removed_by_us,
            removed_by_us: self.removed,
            ..self
        }
    }
}

pub(in crate::forecast) fn find(input: &MergeInput<'_>, found: &mut Comparison) -> Checked<()> {
    let earlier = found.findings.len();
    as_they_stand(input, found)?;

    // git merges commits, so they count even where a worktree has changed their lines again or undone them.
    let (ours, theirs) = (input.ours(), input.theirs());
    let (our_paths, mut their_paths) = (changed_again(ours)?, changed_again(theirs)?);
    their_paths.retain(|path| ours.focus().is_none_or(|focus| focus.contains(path)));
    let both = BTreeSet::from_iter(our_paths.intersection(&their_paths).cloned());
    let (our_commit, their_commit) = (ours.snapshot.committed(), theirs.snapshot.committed());
    let variants: [(&Snapshot<'_>, &Snapshot<'_>, _); 3] = [
        (&our_commit, &their_commit, both),
        (&our_commit, theirs.snapshot, our_paths),
        (ours.snapshot, &their_commit, their_paths),
    ];
    for (ours, theirs, mut paths) in variants {
        let conflicting = found.findings[earlier..].iter().filter_map(Finding::file);
        conflicting
            .flat_map(|file| [&file.base.path, &file.ours.path])
            .for_each(|path| _ = paths.remove(path));
        if !paths.is_empty() {
            let question = Question::clone(input.question).about(paths);
            as_they_stand(&MergeInput::new(ours, theirs, &question), found)?;
        }
    }
    Ok(())
}

/// The files that a side's commits change and that its worktree changes again.
fn changed_again(side: Side<'_>) -> Checked<BTreeSet<RepoPath>> {
    let is_settled = side.branch().operation.is_none() && side.snapshot.edited_paths().next().is_none();
    let mut paths = BTreeSet::new();
    if side.snapshot.worktree().is_some() && is_settled {
        let in_question = side.input.ours().paths()?;
        let committed = if side.branch().is_trunk { None } else { side.committed_files().ok() };
        for path in in_question.iter() {
            let is_committed = match &committed {
                Some(files) => files.binary_search_by(|file| file.path.cmp(path)).is_ok(),
                None => side
                    .input
                    .base_file(path)
                    .is_ok_and(|base| Ok(base) != side.snapshot.committed().file(path)),
            };
            if is_committed && side.snapshot.layered(path)?.is_some() {
                paths.insert(path.clone());
            }
        }
    }
    Ok(paths)
}

fn as_they_stand(input: &MergeInput<'_>, found: &mut Comparison) -> Checked<()> {
    for file in input.file_merges()? {
        found.add(file.as_ref().map_err(Clone::clone).and_then(|file| in_file(input, file)));
    }
    match placement::find(input) {
        // The file merges have said so already, where it matters.
        Err(Incomplete::NoCommonCommit(_)) => {}
        misplaced => found.add(misplaced),
    }
    Ok(())
}

fn in_file(input: &MergeInput<'_>, file: &FileMerge) -> Checked<Option<Finding>> {
    let is_alike = file.ours.entry == file.theirs.entry && file.ours.path == file.theirs.path;
    let own = file.sides().map(|side| file.is_changed_by(side));
    if is_alike || !file.sides().iter().all(|side| file.differs(side)) || own == [false, false] {
        return Ok(None);
    }
    let attributes = input.forecast.repo.attributes(&file.ours.path)?;
    if attributes.driver != MergeDriver::Binary && are_edits_apart(input.forecast, file)? {
        return Ok(None);
    }
    let contents = file.contents(input.forecast)?;
    let Some(mut conflict) = conflict_in(file, &contents, attributes.driver)? else { return Ok(None) };
    if input.reads_source() {
        follow_moved_functions(input, &mut conflict)?;
    }
    conflict.regions.retain(|region| region.changes.iter().all(|changes| !changes.is_empty()));
    if conflict.regions.is_empty() {
        return Ok(None);
    }

    if input.reads_source() {
        name_functions(&mut conflict.regions, &input.forecast.functions(&file.base.path, file.base.entry)?);
    }
    if conflict.kind == ConflictKind::TheyDeleted {
        conflict.removed.get_or_insert(Removed { function: None, moved_to: None, texts: None });
    }
    conflict.may_be_resolved = attributes.driver == MergeDriver::Custom || attributes.is_filtered;

    let met = Vec::from_iter(conflict.met_changes().copied());
    let mut finding = input.finding(file.paths(), Detail::Conflict(conflict))?;
    if !finding.theirs.is_committed && contents.are_committed(&met)? {
        finding.theirs = input.forecast.party(input.theirs().branch(), None);
    }
    Ok(Some(finding))
}

/// Whether both sides only edit the text in place, and nowhere near each other. Most pairs do, and this is quick to tell.
fn are_edits_apart(forecast: &Forecast, file: &FileMerge) -> Checked<bool> {
    let Some(base) = file.base.entry else { return Ok(false) };
    let is_in_place = |side: &&FileVersion| {
        side.path == file.base.path && side.entry.is_some_and(|it| it.mode == base.mode)
    };
    if !file.sides().iter().all(is_in_place) {
        return Ok(false);
    }
    let hunks = |side: &FileVersion| forecast.hunks([Some(base), side.entry]);
    let (Some(ours), Some(theirs)) = (hunks(&file.ours)?, hunks(&file.theirs)?) else { return Ok(false) };
    Ok(text_merge::stretches([&ours, &theirs]).iter().all(|(_, runs)| runs.iter().any(Range::is_empty)))
}

/// A side that has a function's move from the default branch conflicts by its own work if it changes the moved code.
fn follow_moved_functions(input: &MergeInput<'_>, conflict: &mut Conflict) -> Checked<()> {
    let lost =
        [moves::lost_function(input.ours(), conflict)?, moves::lost_function(input.theirs(), conflict)?];
    for (side, lost) in lost.iter().enumerate() {
        if let Some(LostFunction { lines, own_change: Some(change), .. }) = lost {
            let is_there = |region: &&mut Region| region.spans.is_none() || touch(&region.in_base, lines);
            conflict
                .regions
                .iter_mut()
                .filter(is_there)
                .for_each(|region| region.changes[side].push(*change));
            conflict.their_changes.extend((side == 1).then_some(*change));
        }
    }
    [conflict.removed_by_us, conflict.removed] = lost.map(|lost| Some(lost?.removed));
    Ok(())
}

fn name_functions(regions: &mut [Region], functions: &[Function]) {
    for region in regions.iter_mut().filter(|region| region.spans.is_some()) {
        let lines = &region.in_base;
        // Lines that are put before a function's heading are not in it.
        let is_around = |function: &&Function| {
            function.lines.contains(&lines.start)
                && !(lines.is_empty() && lines.start == function.lines.start)
        };
        region.function = functions.iter().rfind(is_around).map(Function::label);
    }
}

/// git's answer for one file. The regions include those where a side only carries another branch's change.
fn conflict_in(file: &FileMerge, contents: &Contents<'_>, driver: MergeDriver) -> Checked<Option<Conflict>> {
    let whole = |kind| {
        let own = |side: usize| match file.is_changed_by(file.sides()[side]) {
            true => contents.change_ids(side),
            false => Ok(Vec::new()),
        };
        Ok(Some(Conflict::of_whole(kind, file.clone(), [own(0)?, own(1)?])))
    };
    let (ours, theirs) = match (file.ours.entry, file.theirs.entry) {
        (Some(ours), Some(theirs)) => (ours, theirs),
        (None, Some(_)) => return whole(ConflictKind::WeDeleted),
        (Some(_), None) => return whole(ConflictKind::TheyDeleted),
        (None, None) => return Ok(None),
    };
    if file.paths().iter().all(|path| **path != file.base.path) && file.ours.path != file.theirs.path {
        return whole(ConflictKind::BothMoved);
    }
    let kind = if file.base.entry.is_some() { ConflictKind::Content } else { ConflictKind::BothAdded };
    if [Some(ours), Some(theirs)].contains(&file.base.entry) {
        return Ok(None);
    }
    // A mode has no lines to merge: two that differ conflict unless one is the base's, and a link is never a file.
    let base_mode = file.base.entry.map(|base| base.mode);
    let is_a_mode_kept = [Some(ours.mode), Some(theirs.mode)].contains(&base_mode);
    if ours.mode != theirs.mode && !(is_a_mode_kept && ours.is_regular() && theirs.is_regular()) {
        return whole(kind);
    }
    if contents.sides[0] == contents.sides[1] || contents.sides.contains(&contents.base) {
        return Ok(None);
    }
    match (driver, contents.changes(0)?, contents.changes(1)?) {
        (MergeDriver::Union, Some(_), Some(_)) => Ok(None),
        (MergeDriver::Text | MergeDriver::Custom, Some(our_changes), Some(their_changes)) => {
            let regions = text_merge::conflicts([&our_changes, &their_changes]);
            let conflict = || Conflict::of_whole(kind, file.clone(), [Vec::new(), their_changes.own_ids()]);
            Ok((!regions.is_empty()).then(|| Conflict { regions, ..conflict() }))
        }
        _ => whole(kind),
    }
}
