//! Finds the strongest notes in a scope, exactly, without reading them all.
//!
//! Reading the scope's keys is quick when it is narrow. Walking down the ranks (see `notes::decay`)
//! is quick when it is wide. Which one applies is not known beforehand, so they take turns with a
//! growing allowance of rows, and the first to finish has the answer. What the walk meets is a sample
//! of the store, which often shows that one of the two has no chance.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, VecDeque},
};

use crate::{
    base::{error::Result, time::Millis},
    notes::{
        decay::Strength,
        query::{Filter, FoundNotes},
        scope::Scope,
    },
    store::db::{
        Tx,
        rows::{Lane, Page, RankedRow},
    },
};

const FIRST_ALLOWANCE: usize = 1024;
/// A folder at the top of a project usually holds a good part of its notes, so the walk comes early.
const FIRST_KEYS_IF_WIDE: usize = 128;
const GROWTH: usize = 4;
const RANGES_IN_A_ROUND_TRIP: usize = 16;

/// Reaching a row through an index costs about as much as this many rows of a plain scan.
const SEEK_COST: usize = 32;

/// A search that need not be exact gives up a walk whose first rows all lie outside the scope.
const FRUITLESS_ROWS: usize = 48;

pub(super) struct NoteSearch<'a> {
    pub(super) scope: &'a Scope,
    pub(super) filter: &'a Filter,
    pub(super) limit: usize,
    /// Keys in the scope to pass over.
    pub(super) except: &'a Scope,
    /// Once a turn of this many rows has not settled it, give the best found so far.
    pub(super) most_rows: usize,
}

impl<'a> NoteSearch<'a> {
    pub(super) fn exact(scope: &'a Scope, filter: &'a Filter, limit: usize) -> Self {
        Self { scope, filter, limit, except: Scope::NOTHING, most_rows: usize::MAX }
    }

    pub(super) fn run(&self, tx: &mut Tx<'_>) -> Result<FoundNotes> {
        // One more than asked for tells whether the list was cut.
        let mut best = Best { search: self, now: tx.now, wanted: self.limit + 1, found: BTreeSet::new() };
        let mut settled = self.fill(tx, &mut best)?;
        let (folders, filter) =
            (self.scope.own_folders(), Filter { only_folders: true, ..self.filter.clone() });
        let own = NoteSearch { scope: &folders, filter: &filter, ..*self };
        let mut best = Best { search: &own, ..best };
        settled &= own.fill(tx, &mut best)?;
        let more = !settled || best.found.len() > self.limit;
        let seqs: Vec<i64> = best.found.iter().take(self.limit).map(|(_, seq)| *seq).collect();
        let mut traces = tx.traces_numbered(&seqs)?;
        traces.sort_by_key(|trace| standing(trace.strength, trace.seq));
        Ok(FoundNotes { traces, more })
    }

    fn fill(&self, tx: &mut Tx<'_>, best: &mut Best<'_>) -> Result<bool> {
        let mut unread = self.scope.ranges();
        let mut walk: Option<Walk> = None;
        let mut allowance = FIRST_ALLOWANCE.min(self.most_rows);
        loop {
            let is_wide = self.scope.is_everything() || walk.as_ref().is_some_and(Walk::is_mostly_in_scope);
            let is_likely_wide =
                walk.is_none() && allowance < self.most_rows && self.scope.has_top_level_folder();
            let keys = if is_likely_wide { allowance.min(FIRST_KEYS_IF_WIDE) } else { allowance };
            if !is_wide && self.read_keys(tx, &mut unread, keys, best)? {
                return Ok(true);
            }
            let walk = match &mut walk {
                Some(walk) => walk,
                None => walk.insert(Walk::start(tx, self.filter)?),
            };
            if walk.advance(tx, allowance, best)? {
                return Ok(true);
            }
            if allowance >= self.most_rows {
                return Ok(false);
            }
            allowance = allowance.saturating_mul(GROWTH).min(self.most_rows);
            if self.filter.reads_text() && allowance.saturating_mul(SEEK_COST) > tx.span_of_traces()? {
                tx.all_candidates(self.filter, &mut |candidate| _ = best.offer(&candidate))?;
                return Ok(true);
            }
        }
    }

    /// Gives whether the whole scope has been read. A range that was cut is read again next turn.
    fn read_keys(
        &self,
        tx: &mut Tx<'_>,
        unread: &mut &[(String, String)],
        mut allowance: usize,
        best: &mut Best<'_>,
    ) -> Result<bool> {
        let at_once = if tx.is_remote() { RANGES_IN_A_ROUND_TRIP } else { 1 };
        while let Some(ranges) = unread.chunks(at_once).next() {
            let mut offer = |candidate: RankedRow<'_>| _ = best.offer(&candidate);
            for read in tx.candidates_between(self.filter, ranges, allowance, &mut offer)? {
                if read >= allowance {
                    return Ok(false);
                }
                (allowance, *unread) = (allowance - read, &unread[1..]);
            }
        }
        Ok(true)
    }
}

/// Sorts strongest first, and exact ties in the order deposited.
type SortKey = (Reverse<Strength>, i64);

fn standing(strength: f64, seq: i64) -> SortKey {
    (Reverse(Strength::of(strength)), seq)
}

/// The best so far. It is a set, so a note that both methods find counts once.
struct Best<'a> {
    search: &'a NoteSearch<'a>,
    now: Millis,
    wanted: usize,
    found: BTreeSet<SortKey>,
}

impl Best<'_> {
    fn weakest_if_full(&self) -> Option<&SortKey> {
        self.found.last().filter(|_| self.found.len() == self.wanted)
    }

    /// Nothing weaker than this can be part of the answer.
    fn threshold(&self) -> f64 {
        self.weakest_if_full()
            .map_or(self.search.filter.min_strength, |(Reverse(weakest), _)| weakest.value())
    }

    /// Gives whether the candidate lies in the scope.
    fn offer(&mut self, candidate: &RankedRow<'_>) -> bool {
        let NoteSearch { scope, except, filter, .. } = self.search;
        let key = candidate.key();
        if !scope.contains(&key) {
            return false;
        }
        let strength = candidate.decay().strength(self.now);
        if strength >= self.threshold() {
            let standing = standing(strength, candidate.seq());
            let is_better = self.weakest_if_full().is_none_or(|weakest| standing < *weakest);
            if is_better && !except.contains(&key) && candidate.passes(filter) {
                self.found.insert(standing);
                if self.found.len() > self.wanted {
                    self.found.pop_last();
                }
            }
        }
        true
    }
}

/// A descent of every lane by rank, a page from each in turn.
struct Walk {
    /// Lanes that may still hold a winner, each with its highest rank and the rows already read.
    lanes: VecDeque<(Lane, f64, usize)>,
    rows_read: usize,
    rows_in_scope: usize,
}

impl Walk {
    fn start(tx: &mut Tx<'_>, filter: &Filter) -> Result<Self> {
        let mut lanes = tx.lanes()?;
        lanes.retain(|(lane, _)| filter.allows_type(lane.trace_type()));
        // The most promising first, so that the threshold rises early and rules out the rest.
        let bound = |(lane, top_rank): &(Lane, f64)| lane.class().bound(*top_rank, tx.now);
        lanes.sort_by(|a, b| bound(b).total_cmp(&bound(a)));
        let lanes = lanes.into_iter().map(|(lane, top_rank)| (lane, top_rank, 0)).collect();
        Ok(Self { lanes, rows_read: 0, rows_in_scope: 0 })
    }

    /// Reading the scope's keys would then take at least half as many rows as the walk.
    fn is_mostly_in_scope(&self) -> bool {
        2 * self.rows_in_scope > self.rows_read
    }

    /// Gives whether every lane has been followed as far as it could matter.
    fn advance(&mut self, tx: &mut Tx<'_>, mut allowance: usize, best: &mut Best<'_>) -> Result<bool> {
        let may_give_up = allowance >= best.search.most_rows;
        while !self.lanes.is_empty() {
            let is_fruitless = may_give_up && self.rows_in_scope == 0;
            let left = if is_fruitless { FRUITLESS_ROWS.saturating_sub(self.rows_read) } else { allowance };
            if left.min(allowance) == 0 {
                return Ok(false);
            }
            // The first page raises the threshold, which makes all the others shorter.
            let together = if tx.is_remote() && self.rows_read > 0 { left } else { 1 };
            let (pages, top_ranks) = self.next_pages(best, together, allowance);
            let counts = tx.candidates_by_rank(best.search.filter, &pages, &mut |candidate| {
                self.rows_in_scope += usize::from(best.offer(&candidate));
            })?;
            for ((page, top_rank), read) in pages.iter().zip(top_ranks).zip(counts) {
                self.rows_read += read;
                allowance -= read;
                if read == page.take {
                    self.lanes.push_back((page.lane, top_rank, page.skip + read));
                }
            }
        }
        Ok(true)
    }

    /// Takes a page from each lane in turn until they come to `enough` rows, and never to more than `most`.
    fn next_pages(&mut self, best: &Best<'_>, enough: usize, most: usize) -> (Vec<Page>, Vec<f64>) {
        let (mut pages, mut top_ranks, mut rows) = (Vec::new(), Vec::new(), 0);
        while rows < enough.min(most)
            && let Some((lane, top_rank, skip)) = self.lanes.pop_front()
        {
            let lowest_rank = lane.class().lowest_rank(best.threshold(), best.now);
            if top_rank >= lowest_rank {
                let take = (skip * GROWTH).max(2 * best.wanted).min(most - rows);
                pages.push(Page { lane, lowest_rank, skip, take });
                top_ranks.push(top_rank);
                rows += take;
            }
        }
        (pages, top_ranks)
    }
}
