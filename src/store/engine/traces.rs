//! Depositing, finding, reinforcing, pinning and removing notes.

use uuid::Uuid;

use super::{Engine, moves, search::NoteSearch};
use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        limits,
        text::excerpt,
        time::Millis,
    },
    notes::{
        mark::MoveGuess,
        pin::Role,
        query::{Filter, FoundNotes},
        scope::Scope,
        tombstone::{Tombstone, Weakening},
        trace::{SHORT_ID_DIGITS, Trace, short_id},
        whole::WholeTrace,
    },
    store::db::{Pending, Tx},
};

/// Bounds the time that one write spends on pruning.
const PRUNED_AT_ONCE: usize = 1000;
/// While the disk catches up, a backlog waits and only everyday pruning goes on.
const PRUNED_WHILE_BEHIND: usize = 50;

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Deposited {
    /// The note, with its id and time.
    #[serde(with = "crate::notes::whole::trace")]
    pub(crate) trace: Trace,
    /// The move that its file's content suggests.
    pub(crate) presumed_move: Option<MoveGuess>,
}

impl Engine {
    pub(crate) fn deposit(&self, mut trace: Trace, replaces: Option<&str>, role: Role) -> Result<Deposited> {
        if trace.is_pinned() {
            role.check_may_pin()?;
        }
        self.write_once(|tx| {
            trace.seq = tx.next_seq()?;
            let first_try = try_id(tx, 0);
            (trace.created_at, trace.decay.since) = (tx.now, tx.now);
            if let Some(id) = replaces {
                let replaced = find(tx, "replaces", id).map_err(|error| match error.kind() {
                    ErrorKind::NotFound => error.with_hint(
                        "Nothing was saved. If it was replaced or resolved meanwhile, leave your note without naming it",
                    ),
                    _ => error,
                })?;
                end(tx, &replaced, role)?;
            }
            let most = if tx.is_behind() { PRUNED_WHILE_BEHIND } else { PRUNED_AT_ONCE };
            tx.also_delete_faded_traces(most)?;
            let former = moves::moves_by_content(tx, &[(&trace.area, trace.origin.fingerprint)])?.pop().flatten();
            trace.id = unused_id(tx, first_try)?;
            tx.insert_trace(&trace)?;
            Ok(Deposited { trace, presumed_move: former.and_then(|former| former.presumed_move()) })
        })
    }

    pub(crate) fn search(&self, scope: &Scope, filter: &Filter, limit: usize) -> Result<FoundNotes> {
        let mut found = self.read(|tx| NoteSearch::exact(scope, filter, limit).run(tx))?;
        found.more |= self.cut_to_fit(&mut found.traces);
        Ok(found)
    }

    pub(crate) fn reinforce(&self, id: &str, delta: f64, role: Role) -> Result<Trace> {
        self.change_once(|tx| {
            let mut trace = find(tx, "trace_id", id)?;
            trace.reinforce(delta, tx.now);
            if delta < 0.0 {
                role.check_may_undo(&trace)?;
                tx.save_weakening(&Weakening::of(&trace))?;
            }
            tx.update_decay(&trace)?;
            Ok(trace)
        })
    }

    pub(crate) fn pin(&self, id: &str, is_pinned: bool, role: Role) -> Result<Trace> {
        role.check_may_pin()?;
        self.change_once(|tx| {
            let mut trace = find(tx, "the id", id)?;
            let was_pinned = trace.is_pinned();
            trace.set_pinned(is_pinned, tx.now);
            // Only a pinned note outlives a tombstone, and pinning it again overrules whoever resolved it.
            if let Some(ended) =
                tx.tombstones_with_ids([trace.id()])?.pop().filter(|it| is_pinned && it.is_in_force())
            {
                tx.save_tombstone(&ended.restored(tx.now))?;
            }
            if was_pinned && !is_pinned {
                // The pinned copy on a remote never fades.
                tx.save_weakening(&Weakening { expires_at: Millis::MAX, ..Weakening::of(&trace) })?;
            }
            tx.update_decay(&trace)?;
            Ok(trace)
        })
    }

    pub(crate) fn resolve(&self, id: &str, role: Role) -> Result<Trace> {
        self.change_once(|tx| {
            let trace = find(tx, "the id", id)?;
            end(tx, &trace, role)?;
            Ok(trace)
        })
    }

    fn change_once(&self, work: impl FnOnce(&mut Tx<'_>) -> Result<Trace>) -> Result<Trace> {
        self.write_once(|tx| work(tx).map(WholeTrace)).map(|WholeTrace(trace)| trace)
    }

    pub(crate) fn prune(&self) -> Result<u64> {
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

fn end(tx: &mut Tx<'_>, trace: &Trace, role: Role) -> Result<()> {
    role.check_may_undo(trace)?;
    let earlier = tx.tombstones_with_ids([trace.id()])?.pop();
    tx.save_tombstone(&Tombstone::of(trace, earlier.as_ref(), tx.now))?;
    tx.delete_trace(trace)
}

fn find(tx: &mut Tx<'_>, field: &str, given: &str) -> Result<Trace> {
    let id = given.trim();
    limits::check_required_text(field, id, limits::ID_BYTES)?;
    if let Some(trace) = tx.trace_with_id(id)? {
        return Ok(trace);
    }
    let mut ids = tx.ids_starting_with(id, 3).rows(tx)?;
    if ids.is_empty() {
        ids = tx.ids_starting_with(&id.to_ascii_lowercase(), 3).rows(tx)?;
    }
    match &ids[..] {
        [] => None,
        [only] => tx.trace_with_id(only)?,
        several => {
            let (id, several) = (excerpt(id, 40), excerpt(&several.join(", "), 120));
            return Err(Error::invalid(format!(
                "the id {id} is ambiguous: it matches {several}. Give more of it"
            )));
        }
    }
    .ok_or_else(|| Error::trace_not_found(id))
}

/// A UUID v4 whose short form no other note has, so that briefings need not check.
fn unused_id(tx: &mut Tx<'_>, (mut id, mut namesakes): (String, Pending<String>)) -> Result<String> {
    let mut tries = 0;
    while !namesakes.rows(tx)?.is_empty() {
        tries += 1;
        (id, namesakes) = try_id(tx, tries);
    }
    Ok(id)
}

/// Makes an id, and asks which notes have its short form.
fn try_id(tx: &mut Tx<'_>, earlier_tries: usize) -> (String, Pending<String>) {
    const TRIES_WITH_DIGITS: usize = 3;
    let (mut id, smallest) = (Uuid::new_v4().to_string(), 10_u32.pow(SHORT_ID_DIGITS as u32 - 1));
    // A crowded store runs out of digits. A leading letter keeps the longer form apart from them.
    let start = match earlier_tries {
        ..TRIES_WITH_DIGITS => fastrand::u32(smallest..10 * smallest).to_string(),
        _ => fastrand::char('a'..='f').to_string(),
    };
    id.replace_range(..start.len(), &start);
    let namesakes = tx.ids_starting_with(short_id(&id), 1);
    (id, namesakes)
}
