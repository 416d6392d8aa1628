//! Keeps the first few traces by some order, as they all go by.

use std::collections::BTreeSet;

use crate::{base::error::Result, notes::mark::Mark, store::Link};

pub(super) struct Top<Rank> {
    most: usize,
    kept: BTreeSet<(Rank, i64)>,
}

impl<Rank: Ord> Top<Rank> {
    pub(super) fn new(most: usize) -> Self {
        Self { most, kept: BTreeSet::new() }
    }

    pub(super) fn offer(&mut self, rank: Rank, seq: i64) {
        let entry = (rank, seq);
        if self.kept.len() < self.most {
            self.kept.insert(entry);
        } else if self.kept.first().is_some_and(|lowest| entry > *lowest) {
            self.kept.pop_first();
            self.kept.insert(entry);
        }
    }

    /// The whole traces, highest first.
    pub(super) fn load(&self, engine: &Link) -> Result<Vec<Mark>> {
        let seqs: Vec<i64> = self.kept.iter().rev().map(|(_, seq)| *seq).collect();
        let mut traces = engine.traces_numbered(seqs.clone())?;
        traces.sort_by_cached_key(|trace| seqs.iter().position(|seq| *seq == trace.seq));
        Ok(traces.into_iter().map(Mark::Trace).collect())
    }
}
