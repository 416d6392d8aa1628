//! A mark as the page gets it. `page/types.d.ts` describes the same shapes.

use serde::Serialize;

use super::{actions::CONFIRM_DELTA, agents::Roster};
use crate::{
    base::{text::shorten, time::Millis},
    forecast::Pane,
    notes::{anchor::LineRange, area::Area, mark::Mark},
};

/// A list shows a line or two of each note.
pub(super) const LISTED_CHARACTERS: usize = 240;

#[derive(Serialize)]
pub(super) struct Card {
    seq: i64,
    /// The type of a trace, `claim` or `footprint`.
    kind: &'static str,
    path: String,
    /// A place in the file, or empty.
    place: String,
    text: String,
    author: String,
    branch: String,
    /// When the mark was left, confirmed or edited.
    at: Millis,
    #[serde(flatten)]
    details: Details,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Details {
    Trace {
        id: String,
        short_id: String,
        strength: f64,
        intensity: f64,
        decay_hours: f64,
        fades_at: Millis,
        created_at: Millis,
        confirmed: bool,
        pinned: bool,
        tags: Vec<String>,
        metadata: String,
        /// How its file differs from what the author had: `changed`, `gone`, or `unlanded` if only the author's
        /// branch has that version.
        drift: Option<&'static str>,
        if_confirmed: f64,
        /// The file's present path, if it has another.
        moved_to: Option<String>,
        /// The first and last of its lines in this worktree, and their code.
        lines: Option<[u32; 2]>,
        code: Option<Box<Pane>>,
    },
    Claim {
        agent: usize,
        expires_at: Millis,
    },
    Footprint {
        agent: usize,
        active: bool,
    },
}

impl Card {
    pub(super) fn full(mark: &Mark, roster: &Roster, drift: Option<&'static str>) -> Self {
        let agent = roster.index_of(&mark.holder().id);
        let (text, author, branch, details) = match mark {
            Mark::Trace(trace) => {
                let details = Details::Trace {
                    id: trace.id.clone(),
                    short_id: trace.short_id().to_owned(),
                    strength: trace.strength,
                    intensity: trace.decay.intensity,
                    decay_hours: trace.decay.hours,
                    fades_at: trace.decay.fades_at(),
                    created_at: trace.created_at,
                    confirmed: trace.reinforced,
                    pinned: trace.is_pinned(),
                    tags: trace.tags.clone(),
                    metadata: trace.metadata.clone(),
                    moved_to: None,
                    lines: None,
                    code: None,
                    drift,
                    if_confirmed: (trace.decay.intensity + CONFIRM_DELTA).min(1.0),
                };
                (trace.action(), &trace.agent_id, &trace.origin.branch, details)
            }
            Mark::Claim(claim) => {
                let details = Details::Claim { agent, expires_at: claim.expires_at };
                (claim.action(), &claim.agent_id, &claim.branch, details)
            }
            Mark::Footprint(edit) => {
                ("", &edit.agent, &edit.branch, Details::Footprint { agent, active: edit.active })
            }
        };
        Self {
            seq: mark.seq(),
            kind: kind_of(mark),
            path: mark.area().path().to_owned(),
            place: mark.area().place().to_owned(),
            text: text.to_owned(),
            author: author.clone(),
            branch: branch.clone(),
            at: time_of(mark),
            details,
        }
    }

    pub(super) fn moved_to(mut self, area: Option<&Area>) -> Self {
        if let Details::Trace { moved_to, .. } = &mut self.details {
            *moved_to = area.map(|area| area.path().to_owned());
        }
        self
    }

    pub(super) fn at(mut self, today: &LineRange, excerpt: Option<Pane>) -> Self {
        if let Details::Trace { lines, code, .. } = &mut self.details {
            (*lines, *code) = (Some([*today.start(), *today.end()]), excerpt.map(Box::new));
        }
        self
    }

    pub(super) fn listed(mark: &Mark, roster: &Roster) -> Self {
        let mut card = Self::full(mark, roster, None);
        if let Details::Trace { metadata, .. } = &mut card.details {
            metadata.clear();
        }
        Self { text: shorten(&card.text, LISTED_CHARACTERS), ..card }
    }
}

pub(super) fn kind_of(mark: &Mark) -> &'static str {
    match mark {
        Mark::Trace(trace) => trace.trace_type.name(),
        Mark::Claim(_) => "claim",
        Mark::Footprint(_) => "footprint",
    }
}

pub(super) fn time_of(mark: &Mark) -> Millis {
    match mark {
        Mark::Trace(trace) => trace.decay.since,
        Mark::Claim(claim) => claim.claimed_at,
        Mark::Footprint(footprint) => footprint.edited_at,
    }
}
