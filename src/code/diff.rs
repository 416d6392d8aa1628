//! The changes from one text to another, placed as git's merge places them.

use std::{collections::HashMap, ops::Range};

use gix_imara_diff::{Algorithm, InternedInput};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use super::content::{Content, Withheld, lines};

/// Lines that were replaced, counted from 0. An empty range is the gap before its line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Hunk {
    pub(crate) before: Range<usize>,
    pub(crate) after: Range<usize>,
}

/// Recognises a change on another branch, or at a later time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ChangeId {
    /// Where it starts. This outlasts further work on the change.
    pub(crate) place: u64,
    /// Where it is, and all that it removes and adds.
    pub(crate) text: u64,
}

impl ChangeId {
    /// For a change that is known only by a path.
    pub(crate) fn of_name(name: &str) -> Self {
        Self::of_whole(&Content::opaque(name.as_bytes()))
    }

    pub(crate) fn of_whole(content: &Content) -> Self {
        Self { place: 0, text: content.digest() }
    }
}

/// Lines as a person counts them: from 1, with both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub(crate) from: usize,
    pub(crate) to: usize,
}

pub(crate) struct Diff<'a> {
    pub(crate) before: Vec<&'a [u8]>,
    pub(crate) after: Vec<&'a [u8]>,
    pub(crate) hunks: Vec<Hunk>,
}

impl<'a> Diff<'a> {
    pub(crate) fn new(before: &'a [u8], after: &'a [u8]) -> Self {
        let hunks = if before == after { Vec::new() } else { hunks(before, after) };
        Self::with_hunks(before, after, hunks)
    }

    /// For two texts whose hunks are known from an earlier diff.
    pub(crate) fn with_hunks(before: &'a [u8], after: &'a [u8], hunks: Vec<Hunk>) -> Self {
        Self { before: lines(before), after: lines(after), hunks }
    }

    /// There is none where either version is opaque.
    pub(crate) fn between(before: &'a Content, after: &'a Content) -> Option<Self> {
        Some(Self::new(before.text()?, after.text()?))
    }

    /// One for each hunk.
    pub(crate) fn ids(&self) -> Vec<ChangeId> {
        // A place is named by the two lines around it, and by how often that pair has come before.
        let mut earlier: HashMap<u64, u64> = HashMap::new();
        let id = |hunk: &Hunk| {
            let start = hunk.before.start;
            let around = digest(&self.before[start.saturating_sub(1)..self.before.len().min(start + 1)]);
            let repeats = earlier.entry(around).and_modify(|count| *count += 1).or_default();
            let place = around.wrapping_add(*repeats);
            ChangeId { place, text: xxh3_64_with_seed(&self.digest_of(hunk).to_le_bytes(), place) }
        };
        self.hunks.iter().map(id).collect()
    }

    pub(crate) fn digest_of(&self, hunk: &Hunk) -> u64 {
        digest(&self.before[hunk.before.clone()]).rotate_left(1) ^ digest(&self.after[hunk.after.clone()])
    }

    /// Where some lines of the earlier text are in the later one.
    pub(crate) fn span_after(&self, range: &Range<usize>) -> Span {
        let moved = |line: usize, is_end: bool| {
            let is_above = |hunk: &&Hunk| hunk.before.start < line || (!is_end && hunk.before.end == line);
            match self.hunks.iter().rfind(is_above) {
                None => line,
                Some(hunk) if hunk.before.end <= line => hunk.after.end + line - hunk.before.end,
                Some(hunk) if is_end => hunk.after.end,
                Some(hunk) => hunk.after.start,
            }
        };
        self.span(&(moved(range.start, false)..moved(range.end, true)))
    }

    /// A gap is told as the line after it, or as the last line.
    pub(crate) fn span(&self, after: &Range<usize>) -> Span {
        let from = (after.start + 1).min(self.after.len()).max(1);
        Span { from, to: after.end.max(from) }
    }
}

/// git merges with the histogram algorithm, and without the indentation heuristic of `git diff`.
pub(crate) fn hunks(before: &[u8], after: &[u8]) -> Vec<Hunk> {
    let input = InternedInput::new(before, after);
    let mut diff = gix_imara_diff::Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Hunk { before: widen(hunk.before), after: widen(hunk.after) }).collect()
}

/// Whether no unchanged line lies between two ranges.
pub(crate) fn touch(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start <= other.end && other.start <= one.end
}

/// A line that stands in for a peer's lines gives the digest of those.
pub(crate) fn digest(lines: &[&[u8]]) -> u64 {
    if let Some(withheld) = lines.first().and_then(|line| Withheld::behind(line))
        && lines.iter().all(|line| *line == lines[0])
    {
        return withheld.digest;
    }
    let mut hasher = Xxh3Default::new();
    lines.iter().for_each(|line| hasher.update(line));
    hasher.digest()
}
