//! Granting and releasing claims.

use super::Engine;
use crate::{
    base::{
        error::{Error, Result},
        limits,
        time::{DAY, Millis},
    },
    notes::{
        actor::Actor,
        agent_id::AgentId,
        area,
        area::Area,
        claim::{ClaimOutcome, HeldArea, Released},
        footprint::Footprint,
        scope::Scope,
        whole::WholeOutcome,
    },
    store::db::{Pending, Tx},
};

/// How long the holder of a lapsed claim can still be told that it was taken.
const REMEMBERED_FOR: Millis = DAY;
const MOST_EDITORS_NAMED: usize = 20;

/// Whose claims a release ends.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Whose {
    Own,
    Anyones,
}

impl Engine {
    /// Grants all the areas for `term`, or none.
    pub(crate) fn claim(
        &self,
        actor: &Actor,
        areas: Vec<Area>,
        action: &str,
        term: Millis,
    ) -> Result<ClaimOutcome> {
        let WholeOutcome(outcome) = self.write_once(|tx| {
            let now = tx.now;
            tx.delete_claims_expired_before(now - REMEMBERED_FOR)?;
            let (overlapping, edits) = (overlapping(tx, &areas), edits_in(tx, &areas));
            let lost = take_losses(tx, &actor.holder)?;
            let (others, own): (Vec<_>, Vec<_>) = overlapping
                .rows(tx)?
                .into_iter()
                .partition(|held| actor.yields_to(&held.holder, held.claimed_at));
            let (mut held_by, lapsed): (Vec<_>, Vec<_>) =
                others.into_iter().partition(|held| held.stands(now));
            let mut edited_by = Vec::new();
            if held_by.is_empty() {
                let is_anothers = |it: &Footprint| it.active && actor.yields_to(&it.holder, it.edited_at);
                edited_by.extend(edits.rows(tx)?.into_iter().filter(is_anothers).take(MOST_EDITORS_NAMED));
                for held in lapsed {
                    tx.save_claim(&HeldArea { taken_by: actor.name.clone(), ..held })?;
                }
                for area in &areas {
                    let renewed = own
                        .iter()
                        .find(|held| held.area.key() == area.key() && actor.holder.is(&held.holder));
                    let (seq, claimed_at) = match renewed {
                        Some(held) => (held.seq, held.claimed_at),
                        None => (tx.next_seq()?, now),
                    };
                    tx.save_claim(&HeldArea {
                        seq,
                        area: area.clone(),
                        holder: renewed.map_or(&actor.holder, |held| &held.holder).clone(),
                        agent_id: actor.name.clone(),
                        action: renewed
                            .filter(|_| action.is_empty())
                            .map_or(action, |held| &held.action)
                            .to_owned(),
                        branch: actor.branch.clone(),
                        claimed_at,
                        expires_at: now + term,
                        term,
                        taken_by: String::new(),
                    })?;
                }
            }
            held_by.truncate(limits::AREAS_PER_CALL);
            let expires_at = now + term;
            Ok(WholeOutcome(ClaimOutcome { areas, decided_at: now, expires_at, held_by, lost, edited_by }))
        })?;
        Ok(outcome)
    }

    /// Ends claims on these areas or inside them.
    pub(crate) fn release(
        &self,
        actor: &Actor,
        areas: &[Area],
        whose: Whose,
        tells_losses: bool,
    ) -> Result<Released> {
        self.write_once(|tx| {
            let lost = if tells_losses { take_losses(tx, &actor.holder)? } else { Vec::new() };
            let mut outcome = Released { released: Vec::new(), lost, kept: Vec::new() };
            for held in overlapping(tx, areas).rows(tx)? {
                let is_named = areas.iter().any(|area| area::encloses(area.key(), held.area.key()));
                let is_own = actor.holder.is(&held.holder);
                if is_named && is_own {
                    tx.delete_claim(&held)?;
                } else if is_named && whose == Whose::Anyones && held.stands(tx.now) {
                    tx.save_claim(&held.revoked(&actor.name, tx.now))?;
                } else {
                    outcome.kept.extend((held.stands(tx.now) && !is_own).then_some(held));
                    continue;
                }
                outcome.released.push(held.area().to_owned());
            }
            Ok(outcome)
        })
    }

    /// Ends the one claim that a person was shown: not those inside it, nor one that has since
    /// taken its place. Its holder is told, as after any forced release.
    pub(crate) fn revoke_claim(&self, seq: i64, by: &str) -> Result<()> {
        self.write_once(|tx| match tx.standing_claims()?.into_iter().find(|held| held.seq == seq) {
            Some(held) => tx.save_claim(&held.revoked(by, tx.now)),
            None => Err(Error::invalid("that claim has already ended")),
        })
    }
}

/// The claims that overlap these areas, including those that have lapsed.
fn overlapping(tx: &mut Tx<'_>, areas: &[Area]) -> Pending<HeldArea> {
    tx.claims_in(&Scope::union(areas.iter().map(Scope::overlapping)), Millis::MIN, usize::MAX)
}

fn edits_in(tx: &mut Tx<'_>, areas: &[Area]) -> Pending<Footprint> {
    let scope = Scope::union(areas.iter().flat_map(|area| [Scope::exactly(area.key()), Scope::below(area)]));
    tx.footprints_in(&scope, limits::AREAS_PER_CALL)
}

/// Gives the claims that were taken from a holder, and forgets them, so that each is told once.
fn take_losses(tx: &mut Tx<'_>, holder: &AgentId) -> Result<Vec<HeldArea>> {
    let lost = tx.claims_taken_from(holder).rows(tx)?;
    lost.iter().try_for_each(|held| tx.delete_claim(held))?;
    Ok(lost)
}
