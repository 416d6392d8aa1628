//! Who is at work: the conversations that hooks report, and whoever has left a mark lately.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    base::{credential::Screened, time::Millis},
    notes::{actor::AgentStatus, agent_id::AgentId, claim::HeldArea, footprint::Footprint, team::Team},
};

#[derive(Default, Serialize)]
pub(super) struct Agent {
    /// A hash of the holder, so that it stays the same between views and gives away no host or conversation.
    id: String,
    /// The name on the agent's latest mark, or its `label` if it has no name or shares one.
    name: String,
    /// What the page calls it: its branch if hooks report it, with its name if another is there too.
    title: String,
    /// The text of its claim, or the step in progress in its plan.
    intent: Screened,
    /// The name that hooks give the agent, or empty.
    label: String,
    branch: String,
    seen_at: Millis,
    active: bool,
    claims: u32,
    edits: u32,
    /// The area of the agent's latest mark, or empty.
    at: String,
    #[serde(skip)]
    marked_at: Millis,
    #[serde(skip)]
    signed_at: Millis,
    #[serde(skip)]
    has_ended: bool,
}

impl Agent {
    fn sign(&mut self, name: &str, at: Millis) {
        if at >= self.signed_at && !name.is_empty() {
            (self.signed_at, self.name) = (at, name.to_owned());
        }
    }
}

/// Who left a mark, where and when.
pub(super) struct Activity<'a> {
    pub(super) holder: &'a str,
    pub(super) name: &'a str,
    pub(super) branch: &'a str,
    pub(super) path: &'a str,
    pub(super) at: Millis,
}

#[derive(Default)]
pub(super) struct Roster {
    agents: Vec<Agent>,
    by_holder: HashMap<String, usize>,
}

impl Roster {
    pub(super) fn add_agent(&mut self, seen: AgentStatus) {
        let agent = self.entry(&seen.holder.id);
        (agent.label, agent.branch, agent.seen_at) = (seen.name, seen.branch, seen.seen_at);
        (agent.active, agent.has_ended) = (!seen.has_ended, seen.has_ended);
    }

    pub(super) fn add_footprint(&mut self, footprint: &Footprint) {
        let Footprint { holder, agent: label, branch, area, edited_at: at, .. } = footprint;
        let agent = self.add(&Activity { holder: &holder.id, name: "", branch, path: area.path(), at: *at });
        agent.label.clone_from(label);
        agent.edits += 1;
    }

    pub(super) fn add_claim(&mut self, claim: &HeldArea) {
        let HeldArea { holder, agent_id: name, branch, area, claimed_at: at, .. } = claim;
        let agent = self.add(&Activity { holder: &holder.id, name, branch, path: area.path(), at: *at });
        agent.seen_at = agent.seen_at.max(claim.expires_at - claim.term);
        agent.claims += 1;
        agent.active = true;
    }

    /// Adds a note so recent that its author counts as active.
    pub(super) fn add_trace(&mut self, act: &Activity<'_>) {
        // An imported note has a name and no holder.
        let agent =
            self.add(&Activity { holder: if act.holder.is_empty() { act.name } else { act.holder }, ..*act });
        agent.active |= !agent.has_ended;
    }

    /// Takes only the name from an older note, whose author may have left.
    pub(super) fn add_signature(&mut self, holder: &str, name: &str, at: Millis) {
        if let Some(index) = self.by_holder.get(holder) {
            self.agents[*index].sign(name, at);
        }
    }

    pub(super) fn index_of(&self, holder: &str) -> usize {
        self.by_holder.get(holder).copied().unwrap_or_default()
    }

    /// Gives agents the names that they signed with in earlier views, until a mark says otherwise.
    pub(super) fn recall(&mut self, signatures: &HashMap<String, String>) {
        signatures.iter().for_each(|(holder, name)| self.add_signature(holder, name, 0));
    }

    pub(super) fn signatures(&self) -> HashMap<String, String> {
        self.by_holder
            .iter()
            .map(|(holder, index)| (holder.clone(), self.agents[*index].name.clone()))
            .collect()
    }

    /// The holders that go by this name: in hooks, as their signature, or as their branch.
    pub(super) fn called(&self, name: &str) -> HashSet<String> {
        let is_called =
            |agent: &Agent| [&agent.label, &agent.name, &agent.branch].iter().any(|it| *it == name);
        let holders = self.by_holder.iter().filter(|(_, index)| is_called(&self.agents[**index]));
        holders.map(|(holder, _)| holder.clone()).collect()
    }

    pub(super) fn branch_of(&self, holder: &str) -> Option<&str> {
        Some(&self.agents[*self.by_holder.get(holder)?].branch)
    }

    /// Lists the agents. Where two sign with one name, as models do, each goes by its label.
    pub(super) fn finish(mut self, team: &Team) -> Vec<Agent> {
        let (mut uses, mut on_branch) = (HashMap::<String, usize>::new(), HashMap::<String, usize>::new());
        for agent in &self.agents {
            *uses.entry(agent.name.clone()).or_default() += 1;
            *on_branch.entry(agent.branch.clone()).or_default() += usize::from(!agent.label.is_empty());
        }
        for (holder, index) in self.by_holder {
            let agent = &mut self.agents[index];
            if !agent.label.is_empty() && (agent.name.is_empty() || uses[&agent.name] > 1) {
                agent.name.clone_from(&agent.label);
            }
            agent.title = if agent.label.is_empty() || agent.branch.is_empty() {
                agent.name.clone()
            } else if on_branch[&agent.branch] > 1 {
                format!("{} · {}", agent.branch, agent.name)
            } else {
                agent.branch.clone()
            };
            agent.intent = Screened::new(team.intent_of(&AgentId::from_id(holder)).unwrap_or_default());
        }
        self.agents
    }

    fn add(&mut self, act: &Activity<'_>) -> &mut Agent {
        let agent = self.entry(act.holder);
        if act.at >= agent.marked_at {
            (agent.marked_at, agent.at) = (act.at, act.path.to_owned());
        }
        if act.at >= agent.seen_at {
            (agent.seen_at, agent.branch) = (act.at, act.branch.to_owned());
        }
        agent.sign(act.name, act.at);
        agent
    }

    fn entry(&mut self, holder: &str) -> &mut Agent {
        let index = *self.by_holder.entry(holder.to_owned()).or_insert_with(|| {
            self.agents
                .push(Agent { id: format!("{:016x}", xxh3_64(holder.as_bytes())), ..Agent::default() });
            self.agents.len() - 1
        });
        &mut self.agents[index]
    }
}

/// The keys of the files that two active agents have both changed, where no forecast can say more: in one
/// worktree, or in one that was not `compared`. A subagent is no rival to its parent.
pub(super) fn contested<'a>(footprints: &'a [Footprint], compared: &[String]) -> HashSet<&'a str> {
    let mut by_file: HashMap<&str, Vec<&Footprint>> = HashMap::new();
    for footprint in footprints.iter().filter(|footprint| footprint.active) {
        by_file.entry(footprint.area.key()).or_default().push(footprint);
    }
    let are_rivals = |a: &Footprint, b: &Footprint| {
        let is_forecast = a.worktree != b.worktree && [a, b].iter().all(|it| compared.contains(&it.worktree));
        !is_forecast && a.holder.yields_to(&b.holder) && b.holder.yields_to(&a.holder)
    };
    by_file.retain(|_, edits| edits.iter().any(|a| edits.iter().any(|b| are_rivals(a, b))));
    by_file.into_keys().collect()
}
