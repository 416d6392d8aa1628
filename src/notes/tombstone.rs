//! What outlasts a note, so that no copy of it on another machine brings it back.

use serde::{Deserialize, Serialize};

use super::{decay::Decay, trace::Trace};
use crate::base::time::{DAY, Millis};

/// A teammate who has not synced may still be reinforcing a copy.
const KEPT_AFTER_FADING: Millis = 365 * DAY;

/// Says that a note was resolved or replaced. Its times only rise, so copies merge alike in any order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tombstone {
    pub(crate) id: String,
    pub(crate) ended_at: Millis,
    /// When an import or a pin brought the note back, or 0.
    pub(crate) restored_at: Millis,
    pub(crate) expires_at: Millis,
}

impl Tombstone {
    /// `earlier` is the one that the note has if it was once restored.
    pub(crate) fn of(trace: &Trace, earlier: Option<&Self>, now: Millis) -> Self {
        let ended_at = earlier.map_or(now, |earlier| now.max(earlier.restored_at.saturating_add(1)));
        let expires_at = now.saturating_add(KEPT_AFTER_FADING);
        let new = Self { id: trace.id.clone(), ended_at, restored_at: 0, expires_at };
        new.outlasting(trace.decay).merged(earlier)
    }

    pub(crate) fn is_in_force(&self) -> bool {
        self.ended_at > self.restored_at
    }

    pub(crate) fn restored(self, now: Millis) -> Self {
        Self { restored_at: now.max(self.ended_at), ..self }
    }

    pub(crate) fn outlasting(self, copy: Decay) -> Self {
        let needed_until = copy.strongest_copy_fades_at().saturating_add(KEPT_AFTER_FADING);
        Self { expires_at: self.expires_at.max(needed_until), ..self }
    }

    pub(crate) fn merged(self, other: Option<&Self>) -> Self {
        let Some(other) = other else { return self };
        Self {
            ended_at: self.ended_at.max(other.ended_at),
            restored_at: self.restored_at.max(other.restored_at),
            expires_at: self.expires_at.max(other.expires_at),
            ..self
        }
    }
}

/// How far a note was weakened. The note itself may be pruned before the next sync.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Weakening {
    pub(crate) id: String,
    pub(crate) since: Millis,
    pub(crate) intensity: f64,
    pub(crate) expires_at: Millis,
}

impl Weakening {
    pub(crate) fn of(Trace { id, decay, .. }: &Trace) -> Self {
        let expires_at = decay.strongest_copy_fades_at();
        Self { id: id.clone(), since: decay.since, intensity: decay.intensity, expires_at }
    }
}
