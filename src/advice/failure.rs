//! Brings the notes on what a failed command names, and asks for one when a stubborn failure ends.

use serde::{Deserialize, Serialize};

use super::{files::Files, words::reply::Reply};
use crate::{
    clients::{
        event::{Event, EventKind, Work},
        shell::run::Run,
    },
    notes::observation::File,
};

const INVITATION: &str = "That passes now, after failing. If the cause was not obvious, leave a note on its file \
    with deposit_trace, to spare the next agent.";
const FAILURES_BEFORE_INVITING: u8 = 2;
const MOST_COMMANDS: usize = 16;
const MEMO: &str = "failures";

/// It holds hashes of commands, and nothing of their output.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memo {
    failing: Vec<(u64, u8)>,
    /// A client that has both our plugin and `init`'s hooks sends each event twice.
    last_call: Option<u64>,
    has_invited: bool,
}

fn ended(event: &Event) -> Option<(&Work, &Run)> {
    let EventKind::After(work) = &event.kind else { return None };
    Some((work, work.run.as_ref()?))
}

pub(super) fn files_named(event: &Event, files: &mut Files<'_>) -> Vec<File> {
    let failed = ended(event).filter(|(_, run)| event.can_inform && run.has_failed());
    failed.map(|(_, run)| files.named(&run.names())).unwrap_or_default()
}

pub(super) fn invite(event: &Event, reply: &mut Reply<'_>) {
    let Some((work, run)) = ended(event).filter(|(_, run)| reply.is_heard() && !run.only_looks()) else {
        return;
    };
    let mut memo: Memo = reply.conversation().memo(MEMO);
    if memo.has_invited || (work.call.id.is_some() && work.call.id == memo.last_call) {
        return;
    }
    if !run.has_failed() && run.may_hide_failure() {
        return;
    }
    let known = memo.failing.iter().position(|(command, _)| *command == run.identity());
    let failures = known.map_or(0, |at| memo.failing.remove(at).1);
    if run.has_failed() {
        memo.failing.insert(0, (run.identity(), failures.saturating_add(1)));
        memo.failing.truncate(MOST_COMMANDS);
    } else if failures >= FAILURES_BEFORE_INVITING {
        memo = Memo { has_invited: true, ..Memo::default() };
        reply.inform(INVITATION.to_owned(), Vec::new());
    } else if known.is_none() {
        return;
    }
    reply.remember(MEMO, &Memo { last_call: work.call.id, ..memo });
}
