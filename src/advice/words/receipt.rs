//! Short confirmations, for `serve --replies brief` and the command line.

use super::wording::{on_branch, path, word};
use crate::{
    base::{text::for_model, time, time::Millis},
    notes::{
        claim::{ClaimOutcome, HeldArea, Released},
        trace::Trace,
    },
};

/// How many areas or claims one confirmation names.
const MOST_NAMED: usize = 5;

pub(crate) fn deposited(trace: &Trace) -> String {
    let pinned = if trace.is_pinned() { "pinned " } else { "" };
    format!("Left {pinned}{} {} on {}", trace.trace_type, word(trace.short_id()), path(&trace.area))
}

/// What the author of a new trace should know of it.
pub(crate) fn remarks(trace: &Trace) -> impl Iterator<Item = String> {
    [credential(trace), missing_place(trace)].into_iter().flatten()
}

pub(crate) const QUERY_RULE: &str =
    "A note matches only if its text has every word of the query. Try fewer words, or none.";

pub(crate) fn missing_file(trace: &Trace) -> String {
    let file = path(&trace.area);
    format!(
        "There is no {file} here. If you meant another path from the repository's root, replace the note."
    )
}

fn missing_place(trace: &Trace) -> Option<String> {
    let (origin, place) = (&trace.origin, trace.area.place());
    (!place.is_empty() && origin.fingerprint.is_some() && origin.anchor.is_empty()).then(|| {
        let (place, file) = (for_model(place.trim_start_matches([':', '#']), 60), path(&trace.area));
        format!("{place:?} was not found in {file}, so the note will not follow that code. Give its line, if you know it.")
    })
}

fn credential(trace: &Trace) -> Option<String> {
    let (sort, id) = (trace.credential()?, word(trace.short_id()));
    Some(format!(
        "{id} seems to hold a credential ({sort}). Whoever uses this store can read it, though sync holds it back. \
         If it is a secret, replace the note with one that says where it is kept."
    ))
}

pub(crate) fn reinforced(trace: &Trace) -> String {
    format!("{} on {} is now {:.2}", word(trace.short_id()), path(&trace.area), trace.strength)
}

pub(crate) fn claimed(outcome: &ClaimOutcome) -> String {
    let now = outcome.decided_at;
    if outcome.granted() {
        let areas = list(outcome.areas.iter().map(path), ", ");
        let granted = format!("Granted: {areas} ({})", time::left(outcome.expires_at - now));
        let edits = outcome.edited_by.iter().map(|edit| {
            let (agent, branch) = (word(&edit.agent), on_branch(&edit.branch, ""));
            format!("{} by {agent}{branch} {}", path(&edit.area), time::ago(now - edit.edited_at))
        });
        return if edits.len() == 0 {
            granted
        } else {
            format!("{granted}. Others edited there lately: {}", list(edits, "; "))
        };
    }
    format!("Not granted: {}", list(outcome.held_by.iter().map(|held| holding(held, now)), "; "))
}

pub(crate) fn released(outcome: &Released) -> String {
    if outcome.released.is_empty() {
        return "You held nothing to release there.".to_owned();
    }
    format!("Released {}", list(outcome.released.iter().map(|area| for_model(area, 160)), ", "))
}

pub(crate) fn holding(held: &HeldArea, now: Millis) -> String {
    let action = if held.action.is_empty() {
        String::new()
    } else {
        format!(" for {:?}", for_model(&held.action, 120))
    };
    format!(
        "{} is held by {}{action} ({})",
        path(&held.area),
        word(&held.agent_id),
        time::left(held.expires_at - now)
    )
}

pub(crate) fn list(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let unnamed = items.len().saturating_sub(MOST_NAMED);
    let named = items.take(MOST_NAMED).collect::<Vec<_>>().join(separator);
    if unnamed > 0 { format!("{named} and {unnamed} more") } else { named }
}
