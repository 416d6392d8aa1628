//! Saves what hooks report. Nobody's answer waits on it, and saving a report twice does no harm.

use super::{Engine, moves, unsaved};
use crate::{
    base::{
        error::Result,
        time::{DAY, Millis},
    },
    notes::{
        actor::Actor,
        footprint::{FOOTPRINT_LIFE, Footprint},
        observation::Report,
    },
    store::db::{Tx, TxKind},
};

const AGENT_LIFE: Millis = DAY;

/// How many expired rows of each table one write deletes, besides as many as it adds.
const SWEPT_AT_ONCE: usize = 32;

impl Engine {
    /// Saving waits only briefly for the lock. After a failure the same reports can be saved later.
    pub(crate) fn save(&self, reports: &[Report]) -> Result<()> {
        // A read-only token gets its warnings, and leaves nothing.
        if self.is_read_only {
            return Ok(());
        }
        self.transact(TxKind::Optional, |tx| {
            reports.iter().try_for_each(|report| save(tx, report))?;
            let added: usize = reports.iter().map(|report| report.edited.len()).sum();
            tx.delete_footprints_before(tx.now - FOOTPRINT_LIFE, SWEPT_AT_ONCE + added)?;
            tx.delete_agents_unseen_since(tx.now - AGENT_LIFE, SWEPT_AT_ONCE)
        })
    }

    /// A hook on a slow network may have time for one request, and then never learns that its reports were saved.
    /// Its next verdict then saves some that have outlived their hook. Gives how many.
    #[cfg(feature = "http")]
    pub(crate) fn save_overdue(&self, reports: &[Report]) -> usize {
        use crate::notes::observation::{FILES_AT_ONCE, REPORTS_AT_ONCE};
        const LONGEST_HOOK: Millis = 1000;
        let (senders_now, mut files) = (self.clock.now().saturating_sub(self.senders_lag), 0);
        let is_due = |report: &&Report| {
            let has_room = files < FILES_AT_ONCE;
            files += report.file_count();
            has_room && senders_now.saturating_sub(report.at) > LONGEST_HOOK
        };
        let count = reports.iter().take(REPORTS_AT_ONCE).take_while(is_due).count();
        if count > 0 && self.save(&reports[..count]).is_ok() { count } else { 0 }
    }
}

fn save(tx: &mut Tx<'_>, report: &Report) -> Result<()> {
    let (actor, at) = (&report.actor, report.time_in_store(tx.clock_offset));
    if report.has_ended {
        return end(tx, actor, at);
    }
    tx.save_agent(actor, at)?;
    tx.renew_claims(&actor.holder, at)?;
    // A parent has no events of its own while it waits for a subagent.
    for parent in actor.parents() {
        tx.keep_agent_active(parent, at)?;
        tx.renew_claims(parent, at)?;
    }
    for (old, new) in &report.moved {
        moves::record_tree(tx, old, new)?;
    }
    for file in &report.edited {
        let seq = tx.next_seq()?;
        tx.save_footprint(&unsaved::footprint(report, file, seq, at))?;
    }
    if !report.told_lost.is_empty() {
        let lost = tx.claims_taken_from(&actor.holder).rows(tx)?;
        let mut told = lost.iter().filter(|held| report.told_lost.iter().any(|key| key == held.area.key()));
        told.try_for_each(|held| tx.delete_claim(held))?;
    }
    Ok(())
}

/// A subagent's edits are part of its parent's work, which goes on.
fn end(tx: &mut Tx<'_>, actor: &Actor, at: Millis) -> Result<()> {
    tx.delete_claims_of_family(&actor.holder, at)?;
    tx.end_agents(&actor.holder, at)?;
    let Some(parent) = actor.parents().next_back() else { return Ok(()) };
    tx.keep_agent_active(parent, at)?;
    let name = tx.agent(parent).rows(tx)?.pop().map(|agent| agent.name);
    for footprint in tx.take_footprints_of_family(&actor.holder)? {
        let agent = name.clone().unwrap_or(footprint.agent);
        tx.save_footprint(&Footprint { holder: parent.clone(), agent, ..footprint })?;
    }
    Ok(())
}
