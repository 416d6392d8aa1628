//! What a person can do to the store from the page.

use serde::Deserialize;

use super::{Map, locked};
use crate::{
    base::error::{Error, Result},
    notes::deposit::Deposit,
};

/// What one click on "Confirm" adds to a note's intensity.
pub(super) const CONFIRM_DELTA: f64 = 0.2;
const MOST_UNDONE: usize = 100;

#[derive(Deserialize)]
#[serde(tag = "act", rename_all = "lowercase")]
pub(super) enum Action {
    Leave {
        /// It is the same each time that the page sends one note, as after a reply was lost.
        #[serde(default)]
        draft: String,
        area: String,
        action: String,
        kind: String,
        intensity: f64,
        decay_hours: f64,
        tags: Vec<String>,
    },
    Confirm {
        id: String,
    },
    Pin {
        id: String,
        pinned: bool,
    },
    Resolve {
        id: String,
    },
    /// Undoes a resolve that was made through this map.
    Restore {
        id: String,
    },
    Release {
        seq: i64,
    },
}

/// After a deposit it returns the cleaned area, for the page to show.
pub(super) fn perform(map: &Map, act: Action) -> Result<Option<String>> {
    let Map { store, user, resolved, drafts, .. } = map;
    match act {
        Action::Leave { draft, area, action, kind, intensity, decay_hours, tags } => {
            let deposit = Deposit::new(area, action, user, kind.parse()?);
            let mut drafts = locked(drafts);
            let note = store.deposit(deposit.intensity(intensity).decay_hours(decay_hours).tags(tags))?;
            // The person may have changed the draft since, so the later note stays.
            if let Some(earlier) = drafts.insert(draft.clone(), note.id.clone()).filter(|_| !draft.is_empty())
            {
                let _ = store.resolve(&earlier);
            }
            return Ok(Some(note.area.path().to_owned()));
        }
        Action::Confirm { id } => drop(store.reinforce(&id, CONFIRM_DELTA)?),
        Action::Pin { id, pinned } => drop(store.set_pinned(&id, pinned)?),
        Action::Resolve { id } => {
            let trace = store.resolve(&id)?;
            let mut resolved = locked(resolved);
            resolved.push_front(trace);
            resolved.truncate(MOST_UNDONE);
        }
        Action::Restore { id } => {
            let trace = locked(resolved).iter().find(|trace| trace.id == id).cloned();
            let trace = trace.ok_or_else(|| Error::invalid("this map no longer has a copy of that note"))?;
            store.engine.merge(vec![trace], store.caller.role)?;
            locked(resolved).retain(|trace| trace.id != id);
        }
        Action::Release { seq } => store.engine.revoke_claim(seq, user.clone())?,
    }
    Ok(None)
}
