//! Decides what an event's answer is. It is a pure function of the facts: nothing here reads a file, runs git or
//! asks a store, so every rule can be tested as data in and an answer out.

mod branches;
mod commands;
mod failure;
mod merging;
mod notes;
mod reply;
mod shared_files;
mod stale;
#[cfg(test)]
mod tests;

pub(crate) use self::notes::UNCHECKED;
use self::reply::Reply;
use super::{facts::Facts, memory::Memory, state::Wish};
use crate::{clients::event::Answer, notes::conversation::Delivery};

/// The answer, and what is to be recorded once the client has it.
pub(crate) struct Decision {
    pub(crate) answer: Option<Answer>,
    pub(crate) delivery: Delivery,
    pub(crate) memory: Memory,
    /// The keys of the lost claims that the answer tells of.
    pub(crate) told_lost: Vec<String>,
    /// The wishes for a commit, each with the place of the worktree that it is for.
    pub(crate) wishes: Vec<(String, Wish)>,
}

/// The notes that are told are taken out of the facts. Every rule that can refuse comes first, because some clients pass on what else is said only with a refusal.
pub(crate) fn decide(facts: &mut Facts) -> Decision {
    let mut notes = facts.notes.take();
    let mut reply = Reply::new(facts);

    commands::guard(&mut reply);
    stale::guard(&mut reply);
    notes::open(&mut reply, notes.as_ref());
    if let Some(notes) = &mut notes {
        notes::guard(&mut reply, notes);
    }
    facts.branches.iter().for_each(|branch| branches::guard(&mut reply, branch));

    let told_lost = notes::tell(&mut reply, notes.as_mut());
    facts.branches.iter().for_each(|branch| branches::tell(&mut reply, branch));
    branches::admit_incomplete(&mut reply);
    stale::tell(&mut reply);
    commands::tell(&mut reply);
    failure::invite(&mut reply);
    let decision = reply.finish(told_lost);
    facts.notes = notes;
    decision
}
