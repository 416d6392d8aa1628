//! Works out whose uncommitted work some files hold, other than the acting agent's.

use std::{cell::OnceCell, collections::BTreeMap};

use super::{
    Commands,
    versions::{Worktree, histories},
};
use crate::{
    advice::{
        authorship::{Author, Entry, Occasion, Version, authors},
        words::commands::Owner,
    },
    base::{
        error::{Error, Result},
        time::Millis,
    },
    git::GitResult,
    notes::{actor::AgentStatus, agent_id::AgentId, footprint::ACTIVE_FOR},
    store::Link,
};

/// Who is at work. The store is asked once at most, and only if someone else's work is at stake.
pub(super) struct Others<'a> {
    commands: &'a Commands<'a>,
    engine: Option<&'a Link>,
    active: OnceCell<Option<Result<Vec<AgentStatus>>>>,
}

/// One owner's files, each with a number that stays the same until that work is committed or undone.
pub(super) type Share = (Owner, Vec<(String, u64)>);

impl<'a> Others<'a> {
    pub(super) fn new(commands: &'a Commands<'a>, engine: Option<&'a Link>) -> Self {
        Self { commands, engine, active: OnceCell::new() }
    }

    /// `None` if the store cannot be read.
    fn active(&self) -> Option<&[AgentStatus]> {
        let find = || {
            let mut agents = match self.engine?.presence() {
                Ok(presence) => presence.agents,
                Err(error) => return Some(Err(error)),
            };
            let unsaved = self.commands.hook.caller.state.iter().flat_map(|state| state.outbox().reports());
            let ends = Vec::from_iter(unsaved.filter(|report| report.has_ended));
            agents
                .retain(|it| !it.has_ended && ends.iter().all(|end| it.holder.yields_to(&end.actor.holder)));
            Some(Ok(agents))
        };
        self.active.get_or_init(find).as_ref()?.as_deref().ok()
    }

    /// Why the store could not say who is at work, if it was asked.
    pub(super) fn into_failure(self) -> Option<Error> {
        self.active.into_inner()??.err()
    }

    /// The agent's own work includes its ancestors' and its subagents'.
    fn is_own(&self, holder: &AgentId, at: Millis) -> bool {
        let actor = &self.commands.actor;
        !actor.yields_to(holder, at) || !holder.yields_to(&actor.holder)
    }

    /// The other agents that are active in a worktree.
    pub(super) fn working_in(&self, place: &str) -> Vec<Owner> {
        let there = self.active().into_iter().flatten().filter(|agent| agent.worktree == place);
        let others = there.filter(|agent| !self.is_own(&agent.holder, agent.seen_at));
        others
            .map(|it| Owner::Agent {
                id: it.holder.id.clone(),
                name: it.name.clone(),
                is_active: true,
                edited_at: None,
            })
            .collect()
    }

    /// `None` for the agent's own work. What a finished subagent leaves is its parent's.
    pub(super) fn owner(&self, author: &Author, at: Millis) -> Option<Owner> {
        if self.is_own(&author.holder, at) || author.parents.contains(&self.commands.actor.holder) {
            return None;
        }
        let mut line = [&author.holder].into_iter().chain(author.parents.iter().rev());
        let active = line.find_map(|holder| self.active()?.iter().find(|agent| agent.holder == *holder));
        let holder = active.map_or(author.parents.first().unwrap_or(&author.holder), |agent| &agent.holder);
        let seems_active = self.active().is_none() && self.commands.hook.now - at < ACTIVE_FOR;
        (seems_active || !self.is_own(holder, at)).then(|| Owner::Agent {
            id: holder.id.clone(),
            name: active.map_or(&author.name, |agent| &agent.name).clone(),
            is_active: active.is_some() || seems_active,
            edited_at: Some(at),
        })
    }

    /// The owner for an agent that is known only by its id and name, or `None` if that is the acting one.
    pub(super) fn named(&self, id: String, name: String) -> Option<Owner> {
        let is_active = self.active().into_iter().flatten().any(|agent| agent.holder.id == id);
        (id != self.commands.actor.holder.id).then_some(Owner::Agent { id, name, is_active, edited_at: None })
    }

    /// The active agents come first, and the unknown author last.
    pub(super) fn shares(&self, worktree: &Worktree<'_>, paths: Vec<String>) -> GitResult<Vec<Share>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let (disk, entries) = (&worktree.disk, worktree.state.versions(worktree.disk.root).all());
        let (histories, head) = (histories(&entries, paths.iter().map(String::as_str)), disk.head());
        let mut shares: BTreeMap<Option<String>, Share> = BTreeMap::new();
        for path in &paths {
            let history = &histories[path.as_str()];
            let mut present = disk.version(path, false);
            if history
                .last()
                .is_some_and(|(entry, seen)| entry.occasion != Occasion::Edited || !seen.is(present))
            {
                present = disk.version(path, true);
            }
            let was_announced = history.iter().any(|(entry, _)| entry.occasion == Occasion::AboutToEdit);
            let committed = was_announced.then(|| disk.fingerprint_at(head, path)).transpose()?;
            let is_committed =
                |Version(stamp, content)| committed == Some(content) && stamp.is_some() == content.is_some();
            // A commit that can no longer be read has been rewritten since, which outdates the entry too.
            let repo = disk.repo()?;
            let now = head.map(|head| repo.file(head, path)).transpose()?.flatten();
            let is_outdated = |entry: &Entry| {
                entry.head.is_some_and(|then| Some(then) != head && repo.file(then, path) != Ok(now))
            };
            let found = authors(history, present, is_committed, is_outdated);
            let known = found.edits.iter().filter_map(|it| Some((self.owner(&it.by, it.at)?, it.at as u64)));
            let unknown =
                found.unexplained.map(|it| (Owner::Unknown, it.1.map_or(it.0.unwrap_or(0), |it| it as u64)));
            for (owner, since) in known.chain(unknown) {
                let (first, files) =
                    shares.entry(owner.id().map(str::to_owned)).or_insert((owner.clone(), Vec::new()));
                if owner.edited_at() > first.edited_at() {
                    *first = owner;
                }
                files.pop_if(|(last, _)| last == path);
                files.push((path.clone(), since));
            }
        }
        // An entry must not pass for outdated because time ran out.
        disk.repo()?.check_time()?;
        let mut shares = Vec::from_iter(shares.into_values());
        shares.sort_by_key(|(owner, _)| std::cmp::Reverse((owner.is_active(), owner.edited_at())));
        Ok(shares)
    }
}
