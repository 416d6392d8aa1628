//! Works out whose uncommitted work some files hold, other than the acting agent's.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashMap, HashSet},
};

use super::{
    Commands,
    versions::{Worktree, histories},
};
use crate::{
    advice::{
        authorship::{Author, Entry, Occasion, Version, authors},
        words::commands::Owner,
    },
    base::time::Millis,
    forecast::lines::process::Found,
    notes::{actor::AgentStatus, agent_id::AgentId, footprint::ACTIVE_FOR},
    store::Link,
};

/// Who is at work. The store is asked once at most, and only if someone else's work is at stake.
pub(super) struct Others<'a> {
    commands: &'a Commands<'a>,
    engine: Option<&'a Link>,
    active: OnceCell<Option<Vec<AgentStatus>>>,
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
            let mut agents = self.engine?.presence().ok()?.agents;
            let unsaved = self.commands.hook.caller.state.iter().flat_map(|state| state.outbox().reports());
            let ends = Vec::from_iter(unsaved.filter(|report| report.has_ended));
            agents
                .retain(|it| !it.has_ended && ends.iter().all(|end| it.holder.yields_to(&end.actor.holder)));
            Some(agents)
        };
        self.active.get_or_init(find).as_deref()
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
    pub(super) fn shares(&self, worktree: &Worktree<'_>, paths: Vec<String>) -> Found<Vec<Share>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let (tree, entries) = (&worktree.tree, worktree.state.versions(worktree.tree.root).all());
        let (histories, head) = (histories(&entries, paths.iter().map(String::as_str)), tree.head());
        let seen =
            || histories.iter().flat_map(|(path, history)| history.iter().map(|(entry, _)| (*path, *entry)));

        let is_earlier = |entry: &Entry| !entry.head.is_empty() && entry.head != head;
        let earlier = seen()
            .filter(|(_, entry)| is_earlier(entry))
            .flat_map(|(path, it)| [(&it.head, path), (&head, path)]);
        let ids = ask(earlier, |names| tree.ids(names))?;
        let announced = seen().filter(|(_, entry)| entry.occasion == Occasion::AboutToEdit);
        let committed = ask(announced.map(|(path, _)| (&head, path)), |names| tree.fingerprints(names))?;

        let mut shares: BTreeMap<Option<String>, Share> = BTreeMap::new();
        for path in &paths {
            let (history, key) = (&histories[path.as_str()], (&head, path.as_str()));
            let mut present = tree.version(path, false);
            if history
                .last()
                .is_some_and(|(entry, seen)| entry.occasion != Occasion::Edited || !seen.is(present))
            {
                present = tree.version(path, true);
            }
            let is_committed = |Version(stamp, content)| {
                committed.get(&key).is_some_and(|it| *it == content && stamp.is_some() == content.is_some())
            };
            let is_outdated =
                |entry: &Entry| is_earlier(entry) && ids.get(&(&entry.head, path.as_str())) != ids.get(&key);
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
        let mut shares = Vec::from_iter(shares.into_values());
        shares.sort_by_key(|(owner, _)| std::cmp::Reverse((owner.is_active(), owner.edited_at())));
        Ok(shares)
    }
}

type FileAt<'a> = (&'a String, &'a str);

/// Asks git once about all these files, each at a commit.
fn ask<'a, T>(
    files: impl Iterator<Item = FileAt<'a>>,
    question: impl FnOnce(&[String]) -> Found<Vec<T>>,
) -> Found<HashMap<FileAt<'a>, T>> {
    let files = Vec::from_iter(files.collect::<HashSet<_>>());
    let answers = question(&Vec::from_iter(files.iter().map(|(commit, path)| format!("{commit}:{path}"))))?;
    Ok(files.into_iter().zip(answers).collect())
}
