//! The marks as they arrive, for someone who looks on.

use super::TraceStore;
use crate::{
    brief::Mark,
    model::{error::Result, time::Millis},
};

/// How many traces are held at once.
const PAGE: usize = 256;

/// Some of the marks that came after a revision.
pub(crate) struct Arrivals {
    /// In the order of their arrival. A footprint arrives again with each edit.
    pub(crate) marks: Vec<Mark>,
    /// The revision to ask after next time.
    pub(crate) up_to: i64,
    pub(crate) now: Millis,
}

impl TraceStore {
    pub(crate) fn revision(&self) -> Result<i64> {
        self.read(|tx| tx.revision())
    }

    /// A page of the marks that came after a revision and still stand.
    pub(crate) fn arrivals(&self, after: i64) -> Result<Arrivals> {
        self.read(|tx| {
            let (revision, now) = (tx.revision()?, tx.now);
            if revision == after {
                return Ok(Arrivals { marks: Vec::new(), up_to: after, now });
            }
            // Only a store that was deleted and made again can go backwards.
            let after = if revision < after { 0 } else { after };
            let traces = tx.traces_after(after, PAGE)?;
            let up_to = traces.get(PAGE - 1).map_or(revision, |last| last.seq);
            let mut marks: Vec<Mark> = traces.into_iter().map(Mark::Trace).collect();
            marks.extend(tx.standing_claims()?.into_iter().map(Mark::Claim));
            marks.extend(tx.footprints_changed_after(after, usize::MAX)?.into_iter().map(Mark::Footprint));
            let arrival = |mark: &Mark| match mark {
                Mark::Footprint(footprint) => footprint.latest_seq,
                _ => mark.seq(),
            };
            marks.retain(|mark| (after + 1..=up_to).contains(&arrival(mark)));
            marks.sort_by_key(arrival);
            Ok(Arrivals { marks, up_to, now })
        })
    }
}
