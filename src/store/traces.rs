//! Depositing, finding, reinforcing and removing traces.

use uuid::Uuid;

use super::{TraceStore, moves, rows::Tx, search::Search};
use crate::model::{
    area::Area,
    deposit::Deposit,
    error::{Error, Result},
    limits,
    query::{Found, Gradient, Sense},
    scope::Scope,
    text::excerpt,
    trace::{Origin, SHORT_ID_DIGITS, Trace, short_id},
};

/// Bounds the time that one write spends on pruning.
const PRUNED_AT_ONCE: usize = 1000;
/// In a store that has had this many marks, each pruned trace may rewrite several pages of its own.
const LARGE_STORE: i64 = 20_000;
const PRUNED_BY_DEPOSIT_IF_LARGE: usize = 200;

impl TraceStore {
    /// Leaves a trace, and prunes up to 1,000 that have faded. [`Deposit`] has an example.
    ///
    /// Fails with [`NotFound`](crate::ErrorKind::NotFound) if the trace to replace is unknown.
    pub fn deposit(&self, mut deposit: Deposit) -> Result<Trace> {
        let workspace = self.workspace();
        let area = workspace.area(&deposit.area)?;
        let origin = Origin {
            fingerprint: workspace.file_state(&area).fingerprint(),
            branch: workspace.branch(),
            holder: self.caller.holder(&deposit.agent_id).id,
        };
        let replaces = deposit.replaces.take();
        let mut trace = deposit.into_trace(area, origin)?;
        self.write(|tx| {
            trace.seq = tx.next_seq()?;
            trace.id = unused_id(tx)?;
            (trace.created_at, trace.decay.since) = (tx.now, tx.now);
            if let Some(id) = &replaces {
                let replaced = find(tx, "replaces", id)?;
                tx.delete_trace(&replaced)?;
            }
            let is_large = trace.seq > LARGE_STORE;
            tx.also_delete_faded_traces(if is_large { PRUNED_BY_DEPOSIT_IF_LARGE } else { PRUNED_AT_ONCE })?;
            moves::record_if_moved(tx, workspace, &trace.area, trace.origin.fingerprint)?;
            tx.insert_trace(&trace)
        })?;
        Ok(trace)
    }

    /// The traces near some areas, strongest first. [`Sense`] has an example.
    pub fn sense(&self, sense: &Sense) -> Result<Vec<Trace>> {
        Ok(self.search_near(sense)?.traces)
    }

    pub(crate) fn search_near(&self, sense: &Sense) -> Result<Found> {
        let limit = sense.checked_limit()?;
        let areas = self.workspace().areas(&sense.areas)?;
        let scope = Scope::union(areas.iter().map(|area| Scope::around(area, sense.radius)));
        self.find_for_caller(Search::exact(&scope, &sense.filter, limit))
    }

    /// The strongest traces under a prefix, leaving out those below 0.01. [`Gradient`] has an example.
    pub fn gradient(&self, gradient: &Gradient) -> Result<Vec<Trace>> {
        Ok(self.search_under(gradient)?.1.traces)
    }

    pub(crate) fn search_under(&self, gradient: &Gradient) -> Result<(Area, Found)> {
        let limit = gradient.checked_limit()?;
        let area = self.workspace().area(&gradient.area)?;
        let found =
            self.find_for_caller(Search::exact(&Scope::prefixed_by(&area), &gradient.filter(), limit))?;
        Ok((area, found))
    }

    fn find_for_caller(&self, search: Search<'_>) -> Result<Found> {
        let found = self.read(|tx| search.run(tx))?;
        self.note_as_seen(&found.traces.iter().map(|trace| trace.seq).collect::<Vec<_>>());
        Ok(found)
    }

    /// Moves a trace's intensity by `delta` (-1 to 1), within 0 to 1. A positive delta also restarts
    /// its decay. The id may be any prefix that only one trace has.
    ///
    /// Fails with [`NotFound`](crate::ErrorKind::NotFound) for an unknown id.
    ///
    /// ```
    /// # use stigmergy_mcp::{Deposit, TraceStore, TraceType};
    /// # let store = TraceStore::open(":memory:")?;
    /// let trace = store.deposit(Deposit::new("src/a.rs", "Flaky", "alice", TraceType::Danger))?;
    /// assert_eq!(store.reinforce(&trace.id()[..6], 0.25)?.intensity(), 0.75);
    /// # Ok::<(), stigmergy_mcp::Error>(())
    /// ```
    pub fn reinforce(&self, id: &str, delta: f64) -> Result<Trace> {
        limits::check_range("delta", delta, -1.0, 1.0)?;
        self.write(|tx| {
            let mut trace = find(tx, "trace_id", id)?;
            trace.reinforce(delta, tx.now);
            tx.update_decay(&trace)?;
            Ok(trace)
        })
    }

    /// Deletes a trace that no longer holds, and returns it. The id is as for [`reinforce`](Self::reinforce).
    ///
    /// ```
    /// # use stigmergy_mcp::{Deposit, Sense, TraceStore, TraceType};
    /// # let store = TraceStore::open(":memory:")?;
    /// let trace = store.deposit(Deposit::new("src/a.rs", "Flaky", "alice", TraceType::Danger))?;
    /// store.resolve(trace.id())?;
    /// assert!(store.sense(&Sense::new("."))?.is_empty());
    /// # Ok::<(), stigmergy_mcp::Error>(())
    /// ```
    pub fn resolve(&self, id: &str) -> Result<Trace> {
        self.write(|tx| {
            let trace = find(tx, "the id", id)?;
            tx.delete_trace(&trace)?;
            Ok(trace)
        })
    }

    /// Deletes every trace that has faded below 0.01, and says how many. It works in batches, so
    /// that other writers get their turn; after a failure, earlier batches stay deleted.
    ///
    /// ```
    /// # use stigmergy_mcp::{Deposit, TraceStore, TraceType};
    /// # let store = TraceStore::open(":memory:")?;
    /// store.deposit(Deposit::new("src/a.rs", "Barely there", "alice", TraceType::Info).intensity(0.001))?;
    /// assert_eq!(store.prune()?, 1);
    /// # Ok::<(), stigmergy_mcp::Error>(())
    /// ```
    pub fn prune(&self) -> Result<u64> {
        let mut total = 0;
        loop {
            let pruned = self.write(|tx| tx.delete_faded_traces(PRUNED_AT_ONCE))?;
            total += pruned;
            if pruned < PRUNED_AT_ONCE as u64 {
                return Ok(total);
            }
        }
    }
}

fn find(tx: &mut Tx<'_>, field: &str, given: &str) -> Result<Trace> {
    let id = given.trim();
    limits::check_required_text(field, id, limits::ID_BYTES)?;
    if let Some(trace) = tx.trace_with_id(id)? {
        return Ok(trace);
    }
    let mut ids = tx.ids_starting_with(id, 3)?;
    if ids.is_empty() {
        ids = tx.ids_starting_with(&id.to_ascii_lowercase(), 3)?;
    }
    match &ids[..] {
        [] => None,
        [only] => tx.trace_with_id(only)?,
        several => {
            let (id, several) = (excerpt(id, 40), excerpt(&several.join(", "), 120));
            return Err(Error::invalid(format!(
                "{field} {id} is ambiguous: it matches {several}. Give more of the id"
            )));
        }
    }
    .ok_or_else(|| Error::trace_not_found(id))
}

/// A UUID v4 whose short form no other trace has, so that briefings need not check.
fn unused_id(tx: &mut Tx<'_>) -> Result<String> {
    const TRIES_WITH_DIGITS: usize = 3;
    let smallest = 10_u32.pow(SHORT_ID_DIGITS as u32 - 1);
    let mut tries = 0;
    loop {
        let mut id = Uuid::new_v4().to_string();
        // A crowded store runs out of digits. A leading letter keeps the longer form apart from them.
        let start = match tries {
            ..TRIES_WITH_DIGITS => fastrand::u32(smallest..10 * smallest).to_string(),
            _ => fastrand::char('a'..='f').to_string(),
        };
        id.replace_range(..start.len(), &start);
        if tx.ids_starting_with(short_id(&id), 1)?.is_empty() {
            return Ok(id);
        }
        tries += 1;
    }
}
