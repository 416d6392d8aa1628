//! Asks for a note when a stubborn failure ends, since that is when an agent has learned something.

use super::reply::Reply;
use crate::advice::memory::Failures;

const INVITATION: &str = "That passes now, after failing. If the cause was not obvious, leave a note on its file \
                          with deposit_trace, to spare the next agent.";
const FAILURES_BEFORE_INVITING: u8 = 2;
const MOST_COMMANDS: usize = 16;

pub(super) fn invite(reply: &mut Reply<'_>) {
    let Some(ended) = reply.facts.commands.ended.as_ref().filter(|_| reply.is_heard()) else { return };
    let call = reply.kind().work().and_then(|touched| touched.call.id);
    let Failures { counts, last_call, has_invited } = &mut reply.memory.failures;
    if *has_invited || (call.is_some() && call == *last_call) {
        return;
    }
    let known = counts.iter().position(|(command, _)| *command == ended.identity);
    let failures = known.map_or(0, |at| counts.remove(at).1);
    if ended.has_failed {
        counts.insert(0, (ended.identity, failures.saturating_add(1)));
        counts.truncate(MOST_COMMANDS);
        *last_call = call;
    } else if failures >= FAILURES_BEFORE_INVITING {
        reply.memory.failures = Failures { has_invited: true, ..Failures::default() };
        reply.inform(INVITATION.to_owned(), Vec::new());
    }
}
