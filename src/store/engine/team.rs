//! What the store knows of the agents at work.

use super::Engine;
use crate::{
    base::{error::Result, text::shorten},
    notes::{
        actor::AgentStatus,
        claim::HeldArea,
        scope::Scope,
        team::{Intent, Team},
    },
    store::db::{Pending, Tx},
};

const MOST_CLAIMS: usize = 500;

impl Engine {
    pub(crate) fn team(&self) -> Result<Team> {
        self.read(|tx| TeamQuery::ask(tx).read(tx))
    }
}

pub(super) struct TeamQuery {
    agents: Pending<AgentStatus>,
    claims: Pending<HeldArea>,
}

impl TeamQuery {
    pub(super) fn ask(tx: &mut Tx<'_>) -> Self {
        Self { agents: tx.recent_agents(), claims: tx.claims_in(&Scope::everything(), tx.now, MOST_CLAIMS) }
    }

    pub(super) fn read(self, tx: &mut Tx<'_>) -> Result<Team> {
        let (agents, claims) = (self.agents.rows(tx)?, self.claims.rows(tx)?);
        let intent = |claim: HeldArea| {
            let agent = agents.iter().find(|agent| agent.holder.is(&claim.holder));
            Intent {
                worktree: agent.map(|agent| agent.worktree.clone()).unwrap_or_default(),
                text: shorten(&claim.action, 200),
                holder: claim.holder,
                branch: claim.branch,
                at: claim.claimed_at,
            }
        };
        Ok(Team {
            claims: claims.into_iter().filter(|claim| !claim.action.trim().is_empty()).map(intent).collect(),
            active_in: agents
                .iter()
                .filter(|agent| !agent.has_ended)
                .map(|agent| agent.worktree.clone())
                .collect(),
            steps: Vec::new(),
        })
    }
}
