//! Moves notes into and out of a store, in flat memory.

use std::{collections::HashMap, path::Path};

use serde::Serialize;

use super::Engine;
use crate::{
    base::error::Result,
    notes::{claim::HeldArea, pin::Role, scope::Scope, trace::Trace},
    store::{
        Link,
        db::{Options, PAGE, Sink, Tx, TxKind, sqlite},
    },
};

#[derive(Debug, Default, Serialize, serde::Deserialize)]
pub(crate) struct Imported {
    pub(crate) added: u64,
    pub(crate) updated: u64,
    pub(crate) unchanged: u64,
    /// Notes that came with a pin, which an agent's import leaves out.
    #[serde(skip)]
    pub(crate) pins_left_out: u64,
    /// Parts of the source could not be read.
    #[serde(skip)]
    pub(crate) met_damage: bool,
}

impl Tx<'_> {
    fn each_trace(&mut self, each: Sink<'_>) -> Result<()> {
        let mut after = 0;
        loop {
            let page = self.traces_after(after, PAGE)?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.seq;
            page.into_iter().try_for_each(&mut *each)?;
        }
    }
}

impl Engine {
    /// The next notes in the order deposited; none at the end. Each page is a read of its own, so
    /// that a slow consumer never holds the database.
    pub(crate) fn traces_after(&self, seq: i64) -> Result<Vec<Trace>> {
        let mut page = self.read(|tx| tx.traces_after(seq, PAGE))?;
        self.cut_to_fit(&mut page);
        Ok(page)
    }

    /// One page of an import from another machine.
    pub(crate) fn merge(&self, traces: Vec<Trace>, role: Role) -> Result<Imported> {
        self.import(role, |sink| traces.into_iter().try_for_each(sink))
    }

    /// Merges by id, all or nothing. On a clash the copy that was deposited or reinforced later wins.
    pub(crate) fn import(&self, role: Role, source: impl FnOnce(Sink<'_>) -> Result<()>) -> Result<Imported> {
        let mut counts = Imported::default();
        self.transact(TxKind::Bulk, |tx| {
            // A new store would otherwise start to trust its clock only from the age of these notes.
            tx.trusted_time()?;
            let mut page = Vec::new();
            source(&mut |trace| {
                page.push(trace);
                if page.len() == PAGE { merge(tx, &mut page, role, &mut counts) } else { Ok(()) }
            })?;
            merge(tx, &mut page, role, &mut counts)
        })?;
        Ok(counts)
    }

    /// Takes in another store's notes, tombstones, live claims and tokens. `retire` runs after they are committed here,
    /// and before anyone else can write there.
    pub(crate) fn absorb(&self, other: &Self, retire: impl FnOnce() -> Result<()>) -> Result<Imported> {
        other.write(|source| {
            let counts = self.import(Role::Person, |sink| source.each_trace(sink))?;
            let claims = source.claims_in(&Scope::everything(), source.now, usize::MAX).rows(source)?;
            let tokens = source.live_and_revoked_tokens()?;
            let tombstones = source.tombstones_after("", i32::MAX as usize)?;
            let weakenings = source.weakenings_after("", i32::MAX as usize)?;
            self.write(|tx| {
                tombstones.iter().try_for_each(|tombstone| tx.save_tombstone(tombstone))?;
                weakenings.iter().try_for_each(|weakening| tx.save_weakening(weakening))?;
                tokens.iter().try_for_each(|token| tx.insert_token(token))?;
                claims.into_iter().try_for_each(|claim| {
                    let seq = tx.next_seq()?;
                    tx.save_claim(&HeldArea { seq, ..claim })
                })
            })?;
            retire().map(|()| counts)
        })
    }
}

impl Link {
    /// Merges a database file, ours or the original's, and leaves that file as it was.
    pub(crate) fn import_database(
        &self,
        path: &Path,
        options: &Options,
        role: Role,
        mut on_trace: impl FnMut(),
    ) -> Result<Imported> {
        let mut met_damage = false;
        let counts = self.import(role, |sink| {
            met_damage = sqlite::read_file(path, options, &mut |trace| {
                on_trace();
                sink(trace)
            })?;
            Ok(())
        })?;
        Ok(Imported { met_damage, ..counts })
    }
}

/// A page at a time, because a question for each note would be slow over a network.
fn merge(tx: &mut Tx<'_>, page: &mut Vec<Trace>, role: Role, counts: &mut Imported) -> Result<()> {
    let stored = tx.traces_with_ids(page.iter().map(|trace| trace.id.as_str()))?;
    let mut known: HashMap<String, Trace> =
        stored.into_iter().map(|trace| (trace.id.clone(), trace)).collect();
    for tombstone in tx.tombstones_with_ids(page.iter().map(Trace::id))? {
        if tombstone.is_in_force() && !known.contains_key(&tombstone.id) {
            tx.save_tombstone(&tombstone.restored(tx.now))?;
        }
    }
    for mut trace in page.drain(..) {
        trace.decay.is_pinned &= role == Role::Person;
        trace.seq = match known.get(&trace.id) {
            Some(kept) if !trace.decay.is_later_than(kept.decay) || role.check_may_undo(kept).is_err() => {
                counts.unchanged += 1;
                continue;
            }
            Some(older) => {
                counts.updated += 1;
                trace.decay.is_pinned |= older.is_pinned();
                tx.delete_trace(older)?;
                older.seq
            }
            None => {
                counts.added += 1;
                tx.next_seq()?
            }
        };
        tx.insert_trace(&trace)?;
        known.insert(trace.id.clone(), trace);
    }
    Ok(())
}
