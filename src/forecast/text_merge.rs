//! Where a three-way merge of one text conflicts. Nothing here does I/O.

use std::{cell::LazyCell, ops::Range};

use serde::{Deserialize, Serialize};

use crate::code::diff::{ChangeId, Diff, Hunk, Span, touch};

/// A side's hunks, and which of them are its own work.
pub(super) struct TextChanges<'a> {
    pub(super) diff: Diff<'a>,
    pub(super) is_own: Vec<bool>,
}

/// A stretch of the base that the two sides change differently, with no unchanged line between their changes.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Region {
    pub(super) in_base: Range<usize>,
    /// Its lines in our copy and in theirs.
    pub(crate) spans: Option<[Span; 2]>,
    /// Each side's own changes in it. A side has none where it only carries another branch's change.
    pub(crate) changes: [Vec<ChangeId>; 2],
    /// The function around it, such as `edit()`.
    pub(crate) function: Option<String>,
}

impl<'a> TextChanges<'a> {
    pub(super) fn all_own(diff: Diff<'a>) -> Self {
        Self { is_own: vec![true; diff.hunks.len()], diff }
    }

    /// Only the hunks in which this side differs from an inherited version are its own.
    pub(super) fn keep_own(&mut self, since_inherited: &Diff<'_>) {
        for (hunk, is_own) in self.diff.hunks.iter().zip(&mut self.is_own) {
            let later = since_inherited.hunks.partition_point(|it| it.after.end < hunk.after.start);
            *is_own &= since_inherited.hunks.get(later).is_some_and(|it| touch(&it.after, &hunk.after));
        }
    }

    pub(super) fn own_hunks(&self) -> impl Iterator<Item = (&Hunk, ChangeId)> {
        let all = self.diff.hunks.iter().zip(self.diff.ids()).zip(&self.is_own);
        all.filter(|(_, is_own)| **is_own).map(|(hunk, _)| hunk)
    }

    pub(super) fn own_ids(&self) -> Vec<ChangeId> {
        self.own_hunks().map(|(_, id)| id).collect()
    }
}

pub(super) fn conflicts(sides: [&TextChanges<'_>; 2]) -> Vec<Region> {
    let ids = LazyCell::new(|| sides.map(|side| side.diff.ids()));
    let mut found = Vec::new();
    for (in_base, runs) in stretches(sides.map(|side| &side.diff.hunks[..])) {
        if runs.iter().any(Range::is_empty) {
            continue;
        }
        let ranges = [0, 1].map(|side| replacement(&sides[side].diff, &runs[side], &in_base));
        let lines = |side: usize| &sides[side].diff.after[ranges[side].clone()];
        // A peer's lines that were not shared are known only by their digest.
        let outline = |side: usize| {
            let diff = &sides[side].diff;
            diff.hunks[runs[side].clone()].iter().map(move |hunk| (&hunk.before, diff.digest_of(hunk)))
        };
        if lines(0) != lines(1) && !outline(0).eq(outline(1)) {
            let own = |side: usize| {
                runs[side].clone().filter(|at| sides[side].is_own[*at]).map(|at| ids[side][at]).collect()
            };
            let spans = Some([0, 1].map(|side| sides[side].diff.span(&ranges[side])));
            found.push(Region { in_base, spans, changes: [own(0), own(1)], function: None });
        }
    }
    found
}

/// The merged text, with both sides between markers where they conflict.
pub(super) fn merged(base: &[u8], ours: &[u8], theirs: &[u8]) -> Vec<u8> {
    let diffs = [Diff::new(base, ours), Diff::new(base, theirs)];
    let (before, mut text, mut copied) = (&diffs[0].before, Vec::new(), 0);
    for (in_base, runs) in stretches([&diffs[0].hunks, &diffs[1].hunks]) {
        let lines = |side: usize| {
            let diff = &diffs[side];
            (!runs[side].is_empty()).then(|| diff.after[replacement(diff, &runs[side], &in_base)].concat())
        };
        text.extend(before[copied..in_base.start].concat());
        text.extend(match (lines(0), lines(1)) {
            (Some(one), Some(other)) if one != other => {
                [b"<<<<<<<\n", &one[..], b"=======\n", &other, b">>>>>>>\n"].concat()
            }
            (one, other) => one.or(other).unwrap_or_default(),
        });
        copied = in_base.end;
    }
    text.extend(before[copied..].concat());
    text
}

/// The stretches of the base that are changed without an unchanged line between, and each side's run of hunks
/// in them. git takes such a stretch as a whole.
pub(super) fn stretches(sides: [&[Hunk]; 2]) -> Vec<(Range<usize>, [Range<usize>; 2])> {
    let mut next = [0, 0];
    let mut found = Vec::new();
    let upcoming = |next: [usize; 2]| {
        let heads = (0..2).filter_map(|side| Some((side, &sides[side].get(next[side])?.before)));
        heads.min_by_key(|(_, range)| range.start)
    };
    while let Some((_, opening)) = upcoming(next) {
        let (first, mut stretch) = (next, opening.clone());
        while let Some((side, range)) = upcoming(next).filter(|(_, range)| touch(range, &stretch)) {
            stretch.end = stretch.end.max(range.end);
            next[side] += 1;
        }
        found.push((stretch, [first[0]..next[0], first[1]..next[1]]));
    }
    found
}

/// The lines that stand in place of a stretch of the base, which holds this run of hunks.
fn replacement(diff: &Diff<'_>, run: &Range<usize>, stretch: &Range<usize>) -> Range<usize> {
    let (first, last) = (&diff.hunks[run.start], &diff.hunks[run.end - 1]);
    first.after.start - (first.before.start - stretch.start)..last.after.end + (stretch.end - last.before.end)
}
