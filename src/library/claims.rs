//! Claiming and releasing areas.

use std::time::Duration;

use super::TraceStore;
use crate::{
    base::{
        budget::Deadline,
        error::{Error, Result},
        limits,
        text::excerpt,
    },
    notes::{
        actor::Actor,
        area,
        area::Area,
        claim::{Claim, ClaimOutcome, Released},
    },
    store::engine::Whose,
};

impl TraceStore {
    /// Claims areas: all of them or none, at once and without waiting. Claiming again renews.
    /// A refusal is an outcome and not an error. [`Claim`] has an example.
    pub fn claim(&self, claim: &Claim) -> Result<ClaimOutcome> {
        let term = claim.checked_term()?;
        let (actor, areas) = self.claimant(&claim.agent_id, &claim.areas)?;
        self.engine.claim(actor, areas, claim.action.clone(), term)
    }

    /// Releases the claims that `agent_id` holds on these areas or inside them, and returns their areas.
    ///
    /// ```
    /// # use stigmergy_mcp::{Claim, TraceStore};
    /// # let store = TraceStore::open(":memory:")?;
    /// assert!(store.claim(&Claim::new("src/a.rs", "alice"))?.granted());
    /// assert!(store.release(["."], "bob")?.is_empty());
    /// assert_eq!(store.release(["."], "alice")?, ["src/a.rs"]);
    /// # Ok::<(), stigmergy_mcp::Error>(())
    /// ```
    pub fn release(
        &self,
        areas: impl IntoIterator<Item = impl Into<String>>,
        agent_id: &str,
    ) -> Result<Vec<String>> {
        let (actor, areas) = self.claimant(agent_id, &Vec::from_iter(areas.into_iter().map(Into::into)))?;
        // Losses are left for the next claim, whose outcome can tell of them.
        Ok(self.engine.release(actor, areas, Whose::Own, false)?.released)
    }

    pub(crate) fn release_claims(&self, areas: &[String], agent_id: &str, whose: Whose) -> Result<Released> {
        let (actor, areas) = self.claimant(agent_id, areas)?;
        self.engine.release(actor, areas, whose, true)
    }

    fn claimant(&self, agent_id: &str, areas: &[String]) -> Result<(Actor, Vec<Area>)> {
        limits::check_required_text("agent_id", agent_id, limits::AGENT_ID_BYTES)?;
        let areas = self.claimable(areas)?;
        // An agent's end that met a held lock may still be waiting to release these very areas.
        if let Some(state) = &self.caller.state {
            state
                .outbox()
                .save(Deadline::after(Duration::ZERO), |reports| self.engine.save(reports.to_vec()));
        }
        Ok((self.caller.actor(agent_id), areas))
    }

    fn claimable(&self, texts: &[String]) -> Result<Vec<Area>> {
        let areas = self.workspace().areas(texts)?;
        for text in texts.iter().filter(|text| area::is_bare_glob(text)) {
            if self.workspace().area(text)?.is_whole_project() {
                let text = excerpt(text, 60);
                return Err(Error::invalid(format!("area {text} would mean the whole project"))
                    .with_hint("name a folder or the files"));
            }
        }
        Ok(areas)
    }
}
