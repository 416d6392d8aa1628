//! What a person can do to the store from the page.

use serde::Deserialize;

use super::{Map, locked};
use crate::{
    base::error::{Error, Result},
    notes::deposit::Deposit,
};

/// What one click on "Confirm" adds to a trace's intensity.
const CONFIRM_DELTA: f64 = 0.2;
const MOST_UNDONE: usize = 100;

#[derive(Deserialize)]
#[serde(tag = "act", rename_all = "lowercase")]
pub(super) enum Action {
    Leave {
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
    let Map { store, user, resolved, .. } = map;
    match act {
        Action::Leave { area, action, kind, intensity, decay_hours, tags } => {
            let deposit = Deposit::new(area, action, user, kind.parse()?);
            let trace = store.deposit(deposit.intensity(intensity).decay_hours(decay_hours).tags(tags))?;
            return Ok(Some(trace.area.path().to_owned()));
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
        }
        Action::Release { seq } => store.engine.revoke_claim(seq, user.clone())?,
    }
    Ok(None)
}
