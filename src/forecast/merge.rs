//! Where a three-way merge of one file conflicts.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{excerpt, excerpt::Row};
use crate::code::{
    content::Content,
    diff::{ChangeId, Diff, Hunk, Span, touch},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Kind {
    Content,
    BothAdded,
    TheyDeleted,
    WeDeleted,
    BothMoved,
    /// We add a file to a folder that they move.
    FolderMoved,
    /// They add a file to a folder that we move.
    WeMoveFolder,
    /// They add a file where ours needs a folder.
    TheyAddFile,
    /// They add a folder where we add a file.
    TheyAddFolder,
}

impl Kind {
    /// Its name in `conflicts --json`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Content | Self::BothMoved => "content",
            Self::BothAdded | Self::TheyAddFile | Self::TheyAddFolder => "add/add",
            Self::TheyDeleted | Self::WeDeleted | Self::FolderMoved | Self::WeMoveFolder => "modify/delete",
        }
    }
}

/// How git merges a file's content, by its `merge` attribute.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub(crate) enum Driver {
    #[default]
    Text,
    Union,
    Binary,
}

/// What one line of work has made of a file.
#[derive(Debug, Clone)]
pub(crate) struct Side {
    pub(crate) content: Content,
    /// Its new path, if the file has another in the base.
    pub(crate) moved_to: Option<String>,
    /// Versions that it took from elsewhere, such as the default branch. Their changes are not its own.
    pub(crate) inherited: Vec<Content>,
}

impl Side {
    pub(crate) fn new(content: Content) -> Self {
        Self { content, moved_to: None, inherited: Vec::new() }
    }

    pub(crate) fn changes(&self, base: &Content) -> bool {
        self.content != *base && !self.inherited.contains(&self.content)
    }

    /// For each hunk from the base to this side, whether it is this side's own work.
    pub(crate) fn owns(&self, diff: &Diff<'_>) -> Vec<bool> {
        let since: Vec<Diff<'_>> =
            self.inherited.iter().filter_map(|version| Diff::between(version, &self.content)).collect();
        let is_in =
            |later: &Diff<'_>, hunk: &Hunk| later.hunks.iter().any(|it| touch(&it.after, &hunk.after));
        diff.hunks.iter().map(|hunk| since.iter().all(|later| is_in(later, hunk))).collect()
    }
}

/// One side's share of a conflict.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) changes: Vec<ChangeId>,
    /// Empty where the file is deleted or cannot be shown.
    pub(crate) rows: Vec<Row>,
}

impl Part {
    pub(crate) fn without_rows(change: ChangeId) -> Self {
        Self { changes: vec![change], rows: Vec::new() }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Conflict {
    pub(crate) kind: Kind,
    /// The lines in our copy, unless the file conflicts as a whole.
    pub(crate) span: Option<Span>,
    /// The lines of the base that they changed there.
    pub(crate) in_base: Range<usize>,
    /// The definition around it, such as `edit()`.
    pub(crate) within: Option<String>,
    pub(crate) ours: Part,
    pub(crate) theirs: Part,
}

impl Conflict {
    pub(crate) fn of_whole(kind: Kind, ours: Part, theirs: Part) -> Self {
        Self { kind, span: None, in_base: 0..0, within: None, ours, theirs }
    }

    /// Whether it involves a change of theirs that none of the earlier conflicts did.
    pub(crate) fn is_new_since(&self, earlier: &[Self]) -> bool {
        let was_met = |id| earlier.iter().any(|it| it.kind == self.kind && it.theirs.changes.contains(id));
        !self.theirs.changes.iter().all(was_met)
    }
}

pub(crate) fn conflicts(base: &Content, ours: &Side, theirs: &Side, driver: Driver) -> Vec<Conflict> {
    let whole = |kind| Conflict::of_whole(kind, whole_part(base, ours), whole_part(base, theirs));
    let acts = |side: &Side| side.changes(base) || side.moved_to.is_some();
    if !acts(ours) || !acts(theirs) {
        return Vec::new();
    }
    match (ours.content.exists(), theirs.content.exists()) {
        (false, false) => return Vec::new(),
        (true, false) => return vec![whole(Kind::TheyDeleted)],
        (false, true) => return vec![whole(Kind::WeDeleted)],
        (true, true) => {}
    }
    if ours.moved_to.is_some() && theirs.moved_to.is_some() && ours.moved_to != theirs.moved_to {
        return vec![whole(Kind::BothMoved)];
    }
    if !ours.changes(base) || !theirs.changes(base) || ours.content == theirs.content {
        return Vec::new();
    }
    let kind = if base.exists() { Kind::Content } else { Kind::BothAdded };
    match (driver, Diff::between(base, &ours.content), Diff::between(base, &theirs.content)) {
        (Driver::Union, Some(_), Some(_)) => Vec::new(),
        (Driver::Text, Some(our_diff), Some(their_diff)) => {
            in_text(kind, &Changes::new(ours, our_diff), &Changes::new(theirs, their_diff))
        }
        _ => {
            let unshown = |side: &Side| Part::without_rows(ChangeId::of_whole(&side.content));
            vec![Conflict::of_whole(kind, unshown(ours), unshown(theirs))]
        }
    }
}

/// The ids by which any conflict would know the changes from `base` to `content`.
pub(crate) fn change_ids(base: &Content, content: &Content) -> Vec<ChangeId> {
    let mut ids = Diff::between(base, content).map_or_else(Vec::new, |diff| diff.ids());
    ids.push(ChangeId::of_whole(content));
    ids
}

fn whole_part(base: &Content, side: &Side) -> Part {
    let diff = Diff::between(base, &side.content).filter(|_| side.content.exists());
    let rows = diff.map_or_else(Vec::new, |diff| excerpt::rows(&diff, &diff.hunks, &(0..0), &[]));
    Part { changes: vec![ChangeId::of_whole(&side.content)], rows }
}

/// A side's hunks, and which of them are its own.
struct Changes<'a> {
    diff: Diff<'a>,
    owned: Vec<bool>,
}

impl<'a> Changes<'a> {
    fn new(side: &Side, diff: Diff<'a>) -> Self {
        Self { owned: side.owns(&diff), diff }
    }

    /// The lines of the base that a run of hunks spans.
    fn before(&self, run: &Range<usize>) -> Range<usize> {
        self.diff.hunks[run.start].before.start..self.diff.hunks[run.end - 1].before.end
    }

    fn outlines(&self, run: &Range<usize>) -> impl Iterator<Item = (&Range<usize>, u64)> {
        self.diff.hunks[run.clone()].iter().map(|hunk| (&hunk.before, self.diff.digest_of(hunk)))
    }

    /// What stands in place of a region of the base, which holds this run of hunks.
    fn after(&self, run: &Range<usize>, region: &Range<usize>) -> Range<usize> {
        let (first, last) = (&self.diff.hunks[run.start], &self.diff.hunks[run.end - 1]);
        first.after.start - (first.before.start - region.start)
            ..last.after.end + (region.end - last.before.end)
    }
}

fn in_text(kind: Kind, ours: &Changes<'_>, theirs: &Changes<'_>) -> Vec<Conflict> {
    let mut ids = None;
    let mut found = Vec::new();
    for (region, [our_run, their_run]) in regions([&ours.diff.hunks, &theirs.diff.hunks]) {
        if !ours.owned[our_run.clone()].contains(&true) || !theirs.owned[their_run.clone()].contains(&true) {
            continue;
        }
        let our_range = ours.after(&our_run, &region);
        let our_lines = &ours.diff.after[our_range.clone()];
        let their_lines = &theirs.diff.after[theirs.after(&their_run, &region)];
        // Lines that were not shared are known only by their digest.
        if our_lines == their_lines || ours.outlines(&our_run).eq(theirs.outlines(&their_run)) {
            continue;
        }
        let (our_ids, their_ids) = ids.get_or_insert_with(|| (ours.diff.ids(), theirs.diff.ids()));
        let part = |side: &Changes<'_>, ids: &[ChangeId], run: &Range<usize>, met, known| Part {
            changes: run.clone().filter(|at| side.owned[*at]).map(|at| ids[at]).collect(),
            rows: excerpt::rows(&side.diff, &side.diff.hunks[run.clone()], met, known),
        };
        let (our_base, their_base) = (ours.before(&our_run), theirs.before(&their_run));
        found.push(Conflict {
            kind,
            span: Some(ours.diff.span(&our_range)),
            within: [their_base.start, our_base.start]
                .into_iter()
                .find_map(|line| excerpt::definition_around(&ours.diff.before, line)),
            ours: part(ours, our_ids, &our_run, &their_base, their_lines),
            theirs: part(theirs, their_ids, &their_run, &our_base, our_lines),
            in_base: their_base.clone(),
        });
    }
    found
}

/// The stretches of the base that are changed without an unchanged line between, and each side's
/// run of hunks in them. git takes such a stretch as a whole.
pub(crate) fn regions(sides: [&[Hunk]; 2]) -> Vec<(Range<usize>, [Range<usize>; 2])> {
    let mut next = [0, 0];
    let mut regions = Vec::new();
    let upcoming = |next: [usize; 2]| {
        let heads = (0..2).filter_map(|side| Some((side, &sides[side].get(next[side])?.before)));
        heads.min_by_key(|(_, range)| range.start)
    };
    while let Some((_, opening)) = upcoming(next) {
        let (first, mut region) = (next, opening.clone());
        while let Some((side, range)) = upcoming(next).filter(|(_, range)| touch(range, &region)) {
            region.end = region.end.max(range.end);
            next[side] += 1;
        }
        regions.push((region, [first[0]..next[0], first[1]..next[1]]));
    }
    regions
}
