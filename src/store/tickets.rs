//! Joins a call to the conversation that makes it.
//!
//! A server cannot tell which conversation is calling, but the hook that runs just before can. It
//! leaves a ticket under the call's id and under a hash of its arguments, and the server adopts it.

use std::path::Path;

use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_128;

use super::{Access, Caller, TraceStore, rows::Tx};
use crate::{
    model::{
        error::Result,
        holder::Holder,
        json,
        time::{MINUTE, Millis},
    },
    repo::Workspace,
};

/// A call may wait this long for a person to approve it.
pub(super) const TICKET_LIFE: Millis = 60 * MINUTE;

/// Like calls whose tickets are this close together are taken in turn. An older ticket is more
/// likely left from a call that was never made.
const SAME_MOMENT: Millis = 5000;

/// The names under which one call can be recognised, the surest first.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Ticket(Vec<String>);

impl Ticket {
    pub(crate) fn for_tool<'a>(
        call_id: Option<&str>,
        tool: &str,
        arguments: impl Iterator<Item = (&'a String, &'a Value)>,
    ) -> Self {
        let mut arguments = Value::Object(
            arguments.map(|(name, value)| (name.clone(), value.clone())).collect::<Map<_, _>>(),
        );
        arguments.sort_all_objects();
        let by_id = call_id.map(|id| hashed(&("id", id)));
        Self(by_id.into_iter().chain([hashed(&("tool", tool, arguments))]).collect())
    }

    /// For a run of this program, by the words after its name.
    pub(crate) fn for_command(arguments: &[String]) -> Self {
        Self(vec![hashed(&("command", arguments))])
    }

    /// Stands for any run of this program, for as long as one shell command of the agent's lasts.
    pub(crate) fn for_any_command() -> Self {
        Self(vec![hashed(&"any command")])
    }

    pub(crate) fn withdraw(&self, tx: &mut Tx<'_>, holder: &Holder) -> Result<()> {
        self.0.iter().try_for_each(|name| tx.delete_ticket(name, holder))
    }

    pub(crate) fn issue(&self, tx: &mut Tx<'_>, holder: &Holder, workspace: &Workspace) -> Result<()> {
        let directory = workspace.directory().unwrap_or(Path::new("")).to_string_lossy();
        self.0.iter().try_for_each(|name| tx.save_ticket(name, holder, &directory))
    }

    /// Of several conversations that are making the same call, one in the server's worktree is likeliest.
    fn find(&self, tx: &mut Tx<'_>, server: &Workspace, session: Option<&Holder>) -> Result<Option<Caller>> {
        for name in &self.0 {
            let mut tickets = tx.tickets(name, tx.now - TICKET_LIFE)?;
            tickets.retain(|ticket| session.is_none_or(|session| !ticket.holder.yields_to(session)));
            let newest = tickets.last().map_or(0, |ticket| ticket.issued_at);
            let callers = tickets.into_iter().map(|ticket| {
                let workspace = server.moved_to(Path::new(&ticket.directory));
                let is_elsewhere =
                    workspace.as_ref().is_none_or(|workspace| workspace.root() != server.root());
                let doubt = (is_elsewhere, newest - ticket.issued_at > SAME_MOMENT);
                (
                    doubt,
                    Caller {
                        conversation: Some(ticket.holder),
                        ..Caller::new(workspace.unwrap_or_else(|| server.clone()))
                    },
                )
            });
            if let Some((_, caller)) = callers.min_by_key(|(doubt, _)| *doubt) {
                return Ok(Some(caller));
            }
        }
        Ok(None)
    }
}

/// Only hashes are stored, because arguments are the user's.
fn hashed(parts: &impl serde::Serialize) -> String {
    format!("{:032x}", xxh3_128(json::to_text(parts).as_bytes()))
}

impl TraceStore {
    /// A handle that acts for the conversation that a hook announced this call for, if one did.
    /// If the store cannot be read, the call itself will say so.
    /// Where the `session` is known, only it and its subagents come into question.
    pub(crate) fn adopt(
        &self,
        ticket: &Ticket,
        session: Option<&Holder>,
        call: Access,
    ) -> Result<Option<Self>> {
        let Ok(Some(announced)) = self.read(|tx| ticket.find(tx, self.workspace(), session)) else {
            return Ok(None);
        };
        // Two claims that shared a ticket would share a holder. Two reads would only repeat a note.
        let taken = self.transact(if call.is_read() { Access::Optional } else { call }, |tx| {
            let caller = ticket.find(tx, self.workspace(), session)?;
            if let Some(holder) = caller.as_ref().and_then(|caller| caller.conversation.as_ref()) {
                ticket.withdraw(tx, holder)?;
            }
            Ok(caller)
        });
        // Where the store can only be read, the ticket stays and still says who is asking. A write
        // would fail in the same way, after waiting as long again.
        let caller = if call.is_read() { taken.unwrap_or(Some(announced)) } else { taken? };
        Ok(caller.map(|caller| Self { caller, ..self.clone() }))
    }

    /// The conversation in this worktree that is running a shell command with our name in it.
    pub(crate) fn conversation_at_shell(&self, session: Option<&Holder>) -> Option<Holder> {
        let caller = self.read(|tx| Ticket::for_any_command().find(tx, self.workspace(), session)).ok()??;
        caller.conversation.filter(|_| caller.workspace.root() == self.workspace().root())
    }

    /// Acts for a conversation that the client names.
    pub(crate) fn act_for(&mut self, conversation: Holder) -> Result<()> {
        self.caller.unreported = self.read(|tx| tx.agent(&conversation))?.is_none();
        self.caller.conversation = Some(conversation);
        Ok(())
    }
}
