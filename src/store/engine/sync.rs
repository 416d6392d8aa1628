//! The store's side of a sync.

use std::collections::{HashMap, HashSet};

use super::Engine;
use crate::{
    base::error::Result,
    notes::{
        tombstone::{Tombstone, Weakening},
        trace::Trace,
    },
    store::db::{PAGE, Tx, TxKind},
};

impl Engine {
    /// The next in the order of their ids; none at the end.
    pub(crate) fn tombstones_after(&self, id: &str) -> Result<Vec<Tombstone>> {
        self.read(|tx| tx.tombstones_after(id, PAGE))
    }

    /// The next in the order of their ids; none at the end.
    pub(crate) fn weakenings_after(&self, id: &str) -> Result<Vec<Weakening>> {
        self.read(|tx| tx.weakenings_after(id, PAGE))
    }

    /// Takes in what a sync brought. It pins nothing, and neither removes nor weakens what is pinned.
    /// Each rule is applied afresh, since the store may have changed during the push.
    pub(crate) fn receive(&self, tombstones: &[Tombstone], traces: Vec<Trace>) -> Result<()> {
        self.transact(TxKind::Bulk, |tx| {
            tombstones.chunks(PAGE).try_for_each(|page| receive_tombstones(tx, page))?;
            traces.chunks(PAGE).try_for_each(|page| receive_traces(tx, page))
        })
    }
}

fn receive_tombstones(tx: &mut Tx<'_>, page: &[Tombstone]) -> Result<()> {
    let known = tx.tombstones_with_ids(page.iter().map(|it| it.id.as_str()))?;
    let known: HashMap<&str, &Tombstone> = known.iter().map(|it| (it.id.as_str(), it)).collect();
    let merged = Vec::from_iter(page.iter().map(|it| it.clone().merged(known.get(&*it.id).copied())));
    let ended = tx.traces_with_ids(merged.iter().filter(|it| it.is_in_force()).map(|it| it.id.as_str()))?;
    merged.iter().try_for_each(|tombstone| tx.save_tombstone(tombstone))?;
    ended.iter().filter(|trace| !trace.is_pinned()).try_for_each(|trace| tx.delete_trace(trace))
}

fn receive_traces(tx: &mut Tx<'_>, page: &[Trace]) -> Result<()> {
    let tombstones = tx.tombstones_with_ids(page.iter().map(Trace::id))?;
    let ended: HashSet<String> =
        tombstones.into_iter().filter(Tombstone::is_in_force).map(|it| it.id).collect();
    let stored = tx.traces_with_ids(page.iter().map(Trace::id))?;
    let mut known: HashMap<String, Trace> =
        stored.into_iter().map(|trace| (trace.id.clone(), trace)).collect();
    for theirs in page.iter().filter(|trace| !ended.contains(&trace.id)) {
        if let Some(ours) = known.get_mut(&theirs.id) {
            if let Some(decay) = ours.decay.updated_by(theirs.decay) {
                ours.take_decay(decay);
                tx.update_decay(ours)?;
            }
        } else {
            let mut trace = Trace { seq: tx.next_seq()?, ..theirs.clone() };
            trace.take_out_foreign_pin(tx.now);
            tx.insert_trace(&trace)?;
            known.insert(trace.id.clone(), trace);
        }
    }
    Ok(())
}
