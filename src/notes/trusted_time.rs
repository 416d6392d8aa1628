//! The time by which a store deletes what has faded, which a wrong clock cannot move ahead.
//!
//! A leap between two writes may be a holiday or a wrong clock, and nothing in the store tells them apart. So
//! time that passes in small steps counts at once, and a leap counts once the clock has kept to it for a week.

use serde::{Deserialize, Serialize};

use crate::base::time::{DAY, MINUTE, Millis};

/// A wrong clock that is corrected within this time has deleted nothing.
pub(crate) const PROBATION: Millis = 7 * DAY;
const LONGEST_STEP: Millis = 10 * MINUTE;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct TrustedTime {
    /// The true time is no earlier than this.
    pub(crate) trusted: Millis,
    /// The clock's latest reading.
    pub(crate) read: Millis,
    /// An earlier reading, which is trusted once the clock is `PROBATION` past it.
    on_probation: Millis,
}

impl TrustedTime {
    pub(crate) fn starting_at(time: Millis) -> Self {
        Self { trusted: time, read: time, on_probation: time }
    }

    pub(crate) fn advanced_to(self, now: Millis) -> Self {
        let step = Some(now - self.read).filter(|step| (0..=LONGEST_STEP).contains(step));
        let trusted = (self.trusted + step.unwrap_or(0)).min(now);
        if now - self.on_probation >= PROBATION {
            return Self { trusted: trusted.max(self.on_probation), read: now, on_probation: now };
        }
        Self { trusted, read: now, on_probation: self.on_probation.min(now) }
    }
}
