//! The whole project's marks, for the map and for `watch`.

use super::Engine;
use crate::{
    base::{error::Result, time::Millis},
    notes::{actor::AgentStatus, claim::HeldArea, footprint::Footprint, mark::Mark, trace::Trace},
    store::db::{PAGE, rows::TraceRow},
};

/// Who is at work, and where.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Presence {
    pub(crate) now: Millis,
    pub(crate) agents: Vec<AgentStatus>,
    #[serde(with = "crate::notes::whole::claims")]
    pub(crate) claims: Vec<HeldArea>,
    pub(crate) footprints: Vec<Footprint>,
}

/// Some of the marks that came after a revision.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Arrivals {
    /// In the order of their arrival. A footprint arrives again with each edit.
    pub(crate) marks: Vec<Mark>,
    /// The revision to ask after next time.
    pub(crate) up_to: i64,
    pub(crate) now: Millis,
}

/// Some of the live notes, each as the columns of a `TraceRow`.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct LivePage {
    pub(crate) rows: Vec<Vec<serde_json::Value>>,
    /// The `seq` to ask after for more.
    pub(crate) next: Option<i64>,
}

impl Engine {
    pub(crate) fn live_traces_after(&self, with_action: bool, after: i64) -> Result<LivePage> {
        let most = if with_action { 4 * PAGE } else { 32 * PAGE };
        let rows = self.read(|tx| tx.live_traces_after(with_action, after, most))?;
        Ok(LivePage { next: rows.get(most - 1).map(|last| TraceRow::of(last).seq()), rows })
    }

    pub(crate) fn presence(&self) -> Result<Presence> {
        self.read(|tx| {
            let (agents, claims) = (tx.recent_agents().rows(tx)?, tx.standing_claims()?);
            Ok(Presence { now: tx.now, agents, claims, footprints: tx.footprints_changed_after(0)? })
        })
    }

    /// Differs whenever a mark or an agent has come, gone or changed, other than by fading.
    pub(crate) fn pulse(&self) -> Result<String> {
        let (revision, [agents, claims]) = self.read(|tx| Ok((tx.revision()?, tx.count_present()?)))?;
        Ok(format!("{revision}.{agents}.{claims}"))
    }

    /// Every note that has not faded, in no particular order. `each` must not wait for anything.
    pub(crate) fn each_live_trace(&self, with_action: bool, each: impl FnMut(TraceRow<'_>)) -> Result<()> {
        self.read(|tx| tx.each_live_trace(with_action, each))
    }

    /// In no particular order.
    pub(crate) fn traces_numbered(&self, seqs: &[i64]) -> Result<Vec<Trace>> {
        self.read(|tx| tx.traces_numbered(seqs))
    }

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
            marks.extend(tx.footprints_changed_after(after)?.into_iter().map(Mark::Footprint));
            marks.retain(|mark| (after + 1..=up_to).contains(&mark.arrival()));
            marks.sort_by_key(Mark::arrival);
            Ok(Arrivals { marks, up_to, now })
        })
    }
}
