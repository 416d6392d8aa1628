//! Which agents are at work, where, and on what by their own account.

use serde::{Deserialize, Serialize};

use super::agent_id::AgentId;
use crate::base::time::Millis;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Team {
    /// The worktrees in which an agent is active, each as its host and root.
    pub(crate) active_in: Vec<String>,
    /// The texts of standing claims.
    pub(crate) claims: Vec<Intent>,
    /// The steps in progress in agents' plans. They leave only with the branch of a clone that shares its code.
    #[serde(skip)]
    pub(crate) steps: Vec<Intent>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub(crate) holder: AgentId,
    /// Empty where no hook has reported the holder.
    pub(crate) worktree: String,
    pub(crate) branch: String,
    pub(crate) text: String,
    pub(crate) at: Millis,
}

impl Team {
    /// The intent of whoever works on a branch. It is matched by worktree where both sides name one.
    pub(crate) fn intent_on(&self, worktree: Option<&str>, branch: &str) -> Option<&str> {
        self.first(|intent| match worktree.filter(|_| !intent.worktree.is_empty()) {
            Some(worktree) => intent.worktree == worktree,
            None => intent.branch == branch,
        })
    }

    pub(crate) fn intent_of(&self, holder: &AgentId) -> Option<&str> {
        self.first(|intent| holder.is(&intent.holder))
    }

    /// A claim comes before a plan, and the newest of each first.
    fn first(&self, is_meant: impl Fn(&&Intent) -> bool) -> Option<&str> {
        let mut sorts = [&self.claims, &self.steps].into_iter();
        let newest = sorts.find_map(|sort| sort.iter().filter(&is_meant).max_by_key(|intent| intent.at));
        newest.map(|intent| intent.text.as_str())
    }
}
