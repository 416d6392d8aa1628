//! What a store holds, in a few numbers.

use super::Engine;
use crate::{
    base::{error::Result, time::Millis},
    notes::{claim::HeldArea, trace::TraceType},
};

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct StoreSummary {
    pub(crate) now: Millis,
    pub(crate) by_type: Vec<(TraceType, u64)>,
    /// How many of these notes await pruning.
    pub(crate) faded: u64,
    #[serde(with = "crate::notes::whole::claims")]
    pub(crate) claims: Vec<HeldArea>,
}

impl StoreSummary {
    pub(crate) fn traces(&self) -> u64 {
        self.by_type.iter().map(|(_, count)| count).sum()
    }
}

impl Engine {
    pub(crate) fn summary(&self) -> Result<StoreSummary> {
        self.read(|tx| {
            let counts = TraceType::ALL.into_iter().rev().map(|kind| Ok((kind, tx.count_traces(kind)?)));
            Ok(StoreSummary {
                by_type: counts.collect::<Result<_>>()?,
                now: tx.now,
                faded: tx.count_faded_traces()?,
                claims: tx.standing_claims()?,
            })
        })
    }

    /// Changes nothing, but fails wherever a real write would.
    pub(crate) fn try_writing(&self) -> Result<()> {
        self.write(|tx| tx.delete_claims_expired_before(Millis::MIN))
    }

    /// The time by the store's clock.
    pub(crate) fn now(&self) -> Result<Millis> {
        self.read(|tx| Ok(tx.now))
    }
}
