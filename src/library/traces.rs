//! Depositing, finding, reinforcing and removing traces.

use super::TraceStore;
use crate::{
    advice::files::Files,
    base::{error::Result, limits},
    notes::{
        area::Area,
        deposit::Deposit,
        mark::Gathered,
        query::{FoundNotes, Gradient, Sense},
        scope::Scope,
        trace::{Origin, Trace},
    },
    store::engine::Deposited,
};

impl TraceStore {
    /// Leaves a trace, and prunes up to 1,000 that have faded. [`Deposit`] has an example. What faded during a
    /// pause in the store's use is kept for a week or two more, in case it was the clock that jumped.
    ///
    /// Fails with [`NotFound`](crate::ErrorKind::NotFound) if the trace to replace is unknown.
    pub fn deposit(&self, mut deposit: Deposit) -> Result<Trace> {
        let workspace = self.workspace();
        let (area, mut files) = (workspace.area(&deposit.area)?, Files::of(workspace));
        let (author, fingerprint) = (self.caller.actor(&deposit.agent_id), files.state(&area).fingerprint());
        let head = fingerprint.and_then(|_| workspace.git()?.head_commit());
        let anchor = fingerprint.map(|_| files.anchor(&area, deposit.trace_type, head)).unwrap_or_default();
        let head = head.map(|head| head.to_string()).unwrap_or_default();
        let origin = Origin { fingerprint, branch: author.branch, holder: author.holder.id, head, anchor };
        let replaces = deposit.replaces.take();
        let Deposited { trace, presumed_move } =
            self.engine.deposit(deposit.into_trace(area, origin)?, replaces, self.caller.role)?;
        self.settle(
            &mut Gathered { presumed_moves: Vec::from_iter(presumed_move), ..Gathered::default() },
            &mut files,
        );
        Ok(trace)
    }

    /// The traces near some areas, strongest first. [`Sense`] has an example.
    pub fn sense(&self, sense: &Sense) -> Result<Vec<Trace>> {
        Ok(self.search_near(sense)?.traces)
    }

    pub(crate) fn search_near(&self, sense: &Sense) -> Result<FoundNotes> {
        let limit = sense.checked_limit()?;
        let areas = self.workspace().areas(&sense.areas)?;
        let scope = Scope::union(areas.iter().map(|area| Scope::around(area, sense.radius)));
        self.engine.search(scope, sense.filter.clone(), limit)
    }

    /// Radius 0 leaves out the areas themselves, as in the original. Where it finds nothing, this counts their
    /// notes, so that an empty answer is not taken for "all clear".
    pub(crate) fn count_passed_over(&self, sense: &Sense, found: &FoundNotes) -> Result<u64> {
        if sense.radius > 0 || !found.traces.is_empty() {
            return Ok(0);
        }
        let areas = self.workspace().areas(&sense.areas)?;
        let scope = Scope::union(areas.iter().map(|area| Scope::exactly(area.key())));
        Ok(self.engine.search(scope, sense.filter.clone(), limits::RESULTS)?.traces.len() as u64)
    }

    /// The strongest traces under a prefix, leaving out those below 0.01. [`Gradient`] has an example.
    pub fn gradient(&self, gradient: &Gradient) -> Result<Vec<Trace>> {
        Ok(self.search_under(gradient)?.1.traces)
    }

    pub(crate) fn search_under(&self, gradient: &Gradient) -> Result<(Area, FoundNotes)> {
        let limit = gradient.checked_limit()?;
        let area = self.workspace().area(&gradient.area)?;
        let found = self.engine.search(Scope::prefixed_by(&area), gradient.filter(), limit)?;
        Ok((area, found))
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
        self.engine.reinforce(id.to_owned(), delta, self.caller.role)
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
        self.engine.resolve(id.to_owned(), self.caller.role)
    }

    /// Pins a trace, or takes its pin out and restarts its decay.
    pub(crate) fn set_pinned(&self, id: &str, is_pinned: bool) -> Result<Trace> {
        self.engine.pin(id.to_owned(), is_pinned, self.caller.role)
    }

    /// Deletes every trace that has faded below 0.01 by the clock, and says how many. It works in batches, so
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
        self.engine.prune()
    }
}
