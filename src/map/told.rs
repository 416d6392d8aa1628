//! What hooks have told agents on this machine.

use serde::Serialize;

use crate::{
    advice::state::Outcome,
    base::{credential::Screened, time, time::Millis},
    library::TraceStore,
};

/// A list on the page has this many.
const MOST_LISTED: usize = 20;

#[derive(Clone, Hash, Serialize)]
pub(super) struct Told {
    at: Millis,
    agent: String,
    branch: String,
    answer: &'static str,
    text: String,
}

impl Told {
    /// The last day's, the newest first.
    pub(super) fn lately(store: &TraceStore) -> Vec<Self> {
        let logged = store.caller.state.iter().flat_map(|state| state.logged(time::now()));
        let told = logged.rev().filter_map(|entry| {
            let answer = match entry.answer {
                Outcome::Refused => "refused",
                Outcome::Told => "told",
                Outcome::Unchecked => "unchecked",
                Outcome::Silent => return None,
            };
            let (agent, branch) = (entry.agent.to_string(), entry.branch.to_string());
            Some(Self { at: entry.at, agent, branch, answer, text: entry.text })
        });
        told.collect()
    }

    /// The newest on one branch, or on any. Screening line by line withholds no more than it must.
    pub(super) fn listed(all: &[Self], branch: Option<&str>) -> Vec<Self> {
        let wanted =
            all.iter().filter(|told| branch.is_none_or(|name| told.branch == name)).take(MOST_LISTED);
        let screened =
            |told: &Self| Vec::from_iter(told.text.lines().map(|line| Screened::new(line).to_string()));
        wanted.map(|told| Self { text: screened(told).join("\n"), ..told.clone() }).collect()
    }
}
