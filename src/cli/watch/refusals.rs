//! Prints each call that a hook on this machine refuses, from the hooks' log.

use std::collections::HashSet;

use serde_json::json;

use super::{Line, row};
use crate::{
    advice::state::{LogEntry, Outcome as Answer},
    base::{
        text::excerpt,
        time::{self, Millis},
    },
    cli::{context::Context, failure::Outcome, output::YELLOW},
    library::TraceStore,
};

/// The log can be megabytes long, so it is read less often than the store is asked.
const READ_EVERY: Millis = 1000;

pub(super) struct PrintedRefusals {
    since: Millis,
    read_at: Millis,
    /// Hooks that run side by side may write out of order, so the time of the last one is not enough.
    printed: HashSet<(Millis, String, String)>,
}

impl PrintedRefusals {
    pub(super) fn from_now() -> Self {
        Self { since: time::now(), read_at: 0, printed: HashSet::new() }
    }

    pub(super) fn update(&mut self, context: &Context, store: &TraceStore) -> Outcome {
        let now = time::now();
        let Some(state) = store.caller.state.as_ref().filter(|_| (now - self.read_at).abs() >= READ_EVERY)
        else {
            return Ok(());
        };
        self.read_at = now;
        for entry in state.logged(now) {
            if matches!(entry.answer, Answer::Refused)
                && entry.at >= self.since
                && self.printed.insert((entry.at, entry.agent.to_string(), entry.text.clone()))
            {
                show(context, &entry)?;
            }
        }
        Ok(())
    }
}

fn show(context: &Context, entry: &LogEntry) -> Outcome {
    let fields = json!({ "area": ".", "agent_id": entry.agent, "text": entry.text });
    context.show(&Line { mark: "refusal", fields, branch: &entry.branch }, || {
        row(
            entry.at,
            (YELLOW, "refused"),
            &entry.branch,
            &excerpt(&entry.agent, 40),
            &excerpt(&entry.text, 240),
        )
    })
}
