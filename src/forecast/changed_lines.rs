//! The lines that some changes add and remove, wherever they are. They recognise one piece of work in two histories.

use std::{collections::HashMap, rc::Rc};

use xxhash_rust::xxh3::xxh3_64;

use super::{Checked, Forecast};
use crate::{
    code::content::{Content, lines},
    git::{Entry, TreeChange, stamp::digest},
};

const BLOCK_BYTES: usize = 64;

/// By the hash of a line, how many more of it there are afterwards. A line that only moves counts for nothing.
#[derive(Default)]
pub(super) struct ChangedLines(HashMap<u64, i32>);

impl ChangedLines {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn added(&self) -> Self {
        Self(self.0.iter().filter(|(_, count)| **count > 0).map(|(line, count)| (*line, *count)).collect())
    }

    pub(super) fn inverse(&self) -> Self {
        Self(self.0.iter().map(|(line, count)| (*line, -count)).collect())
    }

    /// How many in a hundred of these changes the other makes too.
    pub(super) fn percent_in(&self, other: &Self) -> usize {
        let all: usize = self.0.values().map(|count| count.unsigned_abs() as usize).sum();
        let shared: usize = self.0.iter().map(|(line, count)| other.shared(*line, *count)).sum();
        (shared * 100).checked_div(all).unwrap_or(0)
    }

    /// Whether this one commit's part in the `whole` of a branch is mostly absent from what the trunk has `made`.
    /// A line that a later commit changed again is no part of the whole.
    pub(super) fn is_mostly_missing(&self, whole: &Self, made: &Self) -> bool {
        let (mut held, mut missing) = (0, 0);
        for (&line, &count) in &self.0 {
            let lasting = whole.shared(line, count);
            held += made.shared(line, count).min(lasting);
            missing += lasting.saturating_sub(made.shared(line, count));
            // The trunk has an earlier commit's line, which this one took back.
            missing += made.shared(line, -count).saturating_sub(whole.shared(line, -count));
        }
        missing >= held && missing > 0
    }

    /// Whether it adds or removes a line with this text.
    pub(super) fn has(&self, line: &[u8]) -> bool {
        self.0.contains_key(&hash(line))
    }

    /// How many of so many additions, or removals, of a line it has too.
    fn shared(&self, line: u64, count: i32) -> usize {
        let own = self.0.get(&line).copied().unwrap_or(0);
        if own.signum() == count.signum() { own.unsigned_abs().min(count.unsigned_abs()) as usize } else { 0 }
    }

    fn count(&mut self, line: u64, count: i32) {
        let total = self.0.entry(line).or_default();
        *total += count;
        if *total == 0 {
            self.0.remove(&line);
        }
    }
}

impl Forecast {
    /// A file's path and mode count as one more line, so that a move or a new mode is a change too.
    pub(super) fn changed_lines<'a>(
        &self,
        changes: impl Iterator<Item = &'a TreeChange>,
    ) -> Checked<ChangedLines> {
        let mut all = ChangedLines::default();
        for TreeChange { path, before, after } in changes {
            for (entry, count) in [(before, -1), (after, 1)] {
                entry.inspect(|entry| all.count(digest(&(path, entry.mode)), count));
            }
            self.lines_between([*before, *after])?
                .0
                .iter()
                .for_each(|(line, count)| all.count(*line, *count));
        }
        Ok(all)
    }

    pub(super) fn lines_between(&self, versions: [Option<Entry>; 2]) -> Checked<Rc<ChangedLines>> {
        self.memos.changed_lines.remember(versions, || {
            let mut changed = ChangedLines::default();
            let contents =
                [self.repo.content_if_fetched(versions[0])?, self.repo.content_if_fetched(versions[1])?];
            if let [Some(before), Some(after)] =
                contents.each_ref().map(|it| it.as_ref().and_then(Content::text))
            {
                let (before, after) = without_common_ends(before, after);
                for (side, count) in [(before, -1), (after, 1)] {
                    let written = lines(side).into_iter().filter(|line| !line.trim_ascii().is_empty());
                    written.for_each(|line| changed.count(hash(line), count));
                }
            }
            // A file that is not text, or whose lines only change places, is known by its ids.
            if changed.is_empty() {
                for (entry, count) in versions.into_iter().zip([-1, 1]) {
                    entry.inspect(|entry| changed.count(digest(&entry.id), count));
                }
            }
            Ok(Rc::new(changed))
        })
    }
}

fn hash(line: &[u8]) -> u64 {
    xxh3_64(line.trim_ascii_end())
}

/// Cuts off the lines with which both texts start and end. It goes by blocks, which is far quicker than by lines.
fn without_common_ends<'a>(one: &'a [u8], other: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    let shared = |pairs: &mut dyn Iterator<Item = (&[u8], &[u8])>| {
        pairs.take_while(|(one, other)| one == other).count() * BLOCK_BYTES
    };
    let head = shared(&mut one.chunks_exact(BLOCK_BYTES).zip(other.chunks_exact(BLOCK_BYTES)));
    let head = memchr::memrchr(b'\n', &one[..head]).map_or(0, |end| end + 1);
    let (one, other) = (&one[head..], &other[head..]);
    let tail = shared(&mut one.rchunks_exact(BLOCK_BYTES).zip(other.rchunks_exact(BLOCK_BYTES)));
    let tail = memchr::memchr(b'\n', &one[one.len() - tail..]).map_or(0, |end| tail - end - 1);
    (&one[..one.len() - tail], &other[..other.len() - tail])
}
