//! How a note fades, and the stored numbers that let an index find the strongest.
//!
//! Notes fade at different rates, so no one index holds their order. Each is put in a class by
//! rounding its decay time up. Within a class, `rank` does not change with time and gives an upper
//! bound on present strength, so a search can stop once the bound is below what it has found.

use crate::base::time::{DAY, HOUR, Millis};

/// Below this strength a note is hidden from gradients and may be pruned.
pub(crate) const FADED: f64 = 0.01;

/// How far another machine's clock may be ahead of ours.
pub(crate) const CLOCK_TOLERANCE: Millis = DAY;

/// Classes are `2^n` and `1.5 * 2^n` hours, from 2^-10 up. The last one does not fade at all.
pub(crate) const CLASSES: i64 = 82;

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Decay {
    pub(crate) intensity: f64,
    pub(crate) hours: f64,
    /// When it was deposited or last reinforced.
    pub(crate) since: Millis,
    /// A pin suspends the decay. `hours` applies again once it is taken out.
    pub(crate) is_pinned: bool,
}

impl Decay {
    /// A row holds a pin as the sign of its hours, so every index that ranks notes covers it too.
    pub(crate) fn stored(intensity: f64, signed_hours: f64, since: Millis) -> Self {
        Self { intensity, hours: signed_hours.abs(), since, is_pinned: signed_hours < 0.0 }
    }

    pub(crate) fn signed_hours(self) -> f64 {
        if self.is_pinned { -self.hours } else { self.hours }
    }

    /// Orders two copies of one note. Only pinning and weakening leave its time as it was.
    pub(crate) fn is_later_than(self, other: Self) -> bool {
        (self.since, self.is_pinned, -self.intensity) > (other.since, other.is_pinned, -other.intensity)
    }

    /// What this becomes on meeting another machine's copy, if it changes. A pin is neither gained nor
    /// lost that way, and what is pinned gets no weaker.
    pub(crate) fn updated_by(self, copy: Self) -> Option<Self> {
        let intensity = if self.is_pinned { self.intensity.max(copy.intensity) } else { copy.intensity };
        Some(Self { intensity, since: copy.since, ..self })
            .filter(|new| copy.is_later_than(self) && *new != self)
    }

    /// The last instant at which a copy could still be heard, however much this one was weakened.
    pub(crate) fn strongest_copy_fades_at(self) -> Millis {
        Self { intensity: 1.0, ..self }.fades_at()
    }

    pub(crate) fn strength(self, now: Millis) -> f64 {
        if self.is_pinned {
            return self.intensity;
        }
        self.intensity * (-in_hours(now.saturating_sub(self.since).max(0)) / self.hours).exp()
    }

    /// The last instant at which it has not faded.
    pub(crate) fn fades_at(self) -> Millis {
        if self.is_pinned {
            return Millis::MAX;
        }
        if self.intensity < FADED {
            return Millis::MIN;
        }
        self.since.saturating_add(((self.intensity / FADED).ln() * self.hours * HOUR as f64) as Millis)
    }

    pub(crate) fn class(self) -> Class {
        let fading = (0..CLASSES - 1).map(Class).find(|class| class.hours() >= self.hours);
        fading.filter(|_| !self.is_pinned).unwrap_or(Class::UNFADING)
    }

    pub(crate) fn rank(self) -> f64 {
        self.class().elapsed(self.since) + self.intensity.max(f64::MIN_POSITIVE).ln()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Class(pub(crate) i64);

impl Class {
    pub(crate) const UNFADING: Self = Self(CLASSES - 1);

    fn hours(self) -> f64 {
        if self.0 >= CLASSES - 1 {
            return f64::INFINITY;
        }
        ((2 + self.0 % 2) << (self.0 / 2)) as f64 / 2048.0
    }

    fn elapsed(self, time: Millis) -> f64 {
        in_hours(time) / self.hours()
    }

    /// A note of this class whose rank is lower than this is weaker than `strength`.
    pub(crate) fn lowest_rank(self, strength: f64, now: Millis) -> f64 {
        // Near the smallest floats, rounding is too coarse for the bound to hold.
        if strength < 1e-300 {
            return f64::MIN;
        }
        let elapsed = self.elapsed(now);
        let rounding = 1e-9 + elapsed.abs() * 1e-14;
        elapsed + strength.ln() - rounding
    }

    /// The logarithm of the most that a note of this rank can have left.
    pub(crate) fn bound(self, rank: f64, now: Millis) -> f64 {
        rank - self.elapsed(now)
    }
}

fn in_hours(span: Millis) -> f64 {
    span as f64 / HOUR as f64
}

/// A strength that can be sorted: floats that are not negative sort as their bits do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Strength(u64);

impl Strength {
    pub(crate) fn of(strength: f64) -> Self {
        Self(strength.abs().to_bits())
    }

    pub(crate) fn value(self) -> f64 {
        f64::from_bits(self.0)
    }
}
