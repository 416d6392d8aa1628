//! Anything that one agent can be told of another: a note, a claim or a footprint.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{
    agent_id::AgentId,
    anchor::Located,
    area::Area,
    claim::HeldArea,
    conversation::NoticeId,
    footprint::Footprint,
    team::Team,
    trace::{Trace, TraceType},
};
use crate::base::time::Millis;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Mark {
    Trace(#[serde(with = "super::whole::trace")] Trace),
    Claim(#[serde(with = "super::whole::ClaimFields")] HeldArea),
    Footprint(Footprint),
}

impl Mark {
    /// Its place in the order of marks.
    pub(crate) fn seq(&self) -> i64 {
        match self {
            Self::Trace(trace) => trace.seq,
            Self::Claim(claim) => claim.seq,
            Self::Footprint(footprint) => footprint.seq,
        }
    }

    /// The revision at which it arrived. A footprint arrives again with each edit.
    pub(crate) fn arrival(&self) -> i64 {
        if let Self::Footprint(footprint) = self { footprint.latest_seq } else { self.seq() }
    }

    pub(crate) fn made_at(&self) -> Millis {
        match self {
            Self::Trace(trace) => trace.created_at,
            Self::Claim(claim) => claim.claimed_at,
            Self::Footprint(footprint) => footprint.edited_at,
        }
    }

    /// What an agent is told of once. It does not depend on `seq`, which a store that is made again gives to other marks.
    pub(crate) fn subject(&self) -> NoticeId {
        match self {
            Self::Trace(trace) => trace.subject(),
            Self::Claim(claim) => {
                NoticeId::of(&["claim", claim.area.key(), &claim.holder.id, &claim.claimed_at.to_string()])
            }
            Self::Footprint(Footprint { area, holder, edited_at, .. }) => {
                NoticeId::of(&["footprint", area.key(), &holder.id]).in_version(*edited_at)
            }
        }
    }

    /// A footprint's latest edit, which stays the same when a parent takes over from its subagent.
    pub(crate) fn edit_subject(&self) -> Option<NoticeId> {
        let Self::Footprint(Footprint { area, edited_at, .. }) = self else { return None };
        Some(NoticeId::of(&["edit", area.key(), &edited_at.to_string()]))
    }

    pub(crate) fn area(&self) -> &Area {
        match self {
            Self::Trace(trace) => &trace.area,
            Self::Claim(claim) => &claim.area,
            Self::Footprint(footprint) => &footprint.area,
        }
    }

    pub(crate) fn holder(&self) -> AgentId {
        match self {
            Self::Trace(trace) => AgentId::from_id(trace.origin.holder.clone()),
            Self::Claim(claim) => claim.holder.clone(),
            Self::Footprint(footprint) => footprint.holder.clone(),
        }
    }

    /// Whether an agent should know of it before editing.
    pub(crate) fn is_urgent(&self) -> bool {
        match self {
            Self::Trace(trace) => trace.trace_type == TraceType::Danger,
            Self::Claim(_) => true,
            Self::Footprint(footprint) => footprint.active,
        }
    }

    pub(crate) fn is_pinned(&self) -> bool {
        matches!(self, Self::Trace(trace) if trace.is_pinned())
    }

    pub(crate) fn is_pinned_on_whole_project(&self) -> bool {
        self.is_pinned() && self.area().is_whole_project()
    }

    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Trace(trace) => &trace.action,
            Self::Claim(claim) => &claim.action,
            Self::Footprint(footprint) => &footprint.intent,
        }
    }
}

/// Where a mark lies, seen from the areas asked about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Bearing {
    On,
    Enclosing,
    Inside,
    Near,
}

/// Something about a file's earlier name that rows suggest, and only the reader's disk can confirm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum MoveGuess {
    /// No file has taken this path since one was moved away from it.
    Vacant(Area),
    /// `new` has the content that `old` had when a note was left on it, at the commit `head`.
    Moved { old: Area, new: Area, head: String },
}

/// A mark that a briefing might show.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) mark: Mark,
    pub(crate) bearing: Bearing,
    /// The file's present path, if it has moved since the mark was left.
    pub(crate) moved_to: Option<Area>,
    /// Where its file may have gone, if the reader has none at the mark's own path.
    pub(crate) later_paths: Vec<Area>,
    /// The mark concerns the reader only if all these hold.
    pub(crate) rests_on: Vec<MoveGuess>,
    /// The mark concerns the reader only if it lies on the lines at hand.
    pub(crate) needs_focus: bool,
    /// This field and the next three are what the reader's disk says of a note.
    #[serde(skip)]
    pub(crate) located: Option<Located>,
    #[serde(skip)]
    pub(crate) relevance: Relevance,
    /// For a plain note on other lines than those at hand, how many lines away they are.
    #[serde(skip)]
    pub(crate) distance: Option<u32>,
    /// The mark is a danger from a branch that has not landed.
    #[serde(skip)]
    pub(crate) is_of_other_work: bool,
}

/// How a note stands to the reader's code, and to the lines at hand, which are the focus.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Relevance {
    /// The note is about lines in the focus.
    OnFocus,
    /// The note is about the whole file, and its author had just written lines in the focus.
    WroteFocus,
    #[default]
    Plain,
    /// The note is about the whole file, and its author wrote lines outside the focus.
    WroteElsewhere,
    /// None of its author's lines is left.
    Overwritten,
    Changed,
    Rewritten,
}

impl Relevance {
    pub(crate) fn is_in_focus(self) -> bool {
        matches!(self, Self::OnFocus | Self::WroteFocus)
    }
}

impl Entry {
    pub(crate) fn new(mark: Mark, bearing: Bearing) -> Self {
        Self {
            mark,
            bearing,
            moved_to: None,
            later_paths: Vec::new(),
            rests_on: Vec::new(),
            needs_focus: false,
            located: None,
            relevance: Relevance::Plain,
            distance: None,
            is_of_other_work: false,
        }
    }

    /// Whether the code that it warns of has since been rewritten, rather than being another branch's.
    pub(crate) fn is_outlived(&self) -> bool {
        self.relevance == Relevance::Rewritten && !self.is_of_other_work && !self.mark.is_pinned()
    }

    /// The area that it is listed under.
    pub(crate) fn area(&self) -> &Area {
        self.moved_to.as_ref().unwrap_or(self.mark.area())
    }
}

/// The marks that were gathered for one briefing.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Gathered {
    pub(crate) entries: Vec<Entry>,
    /// Whether the store holds others that concern these areas.
    pub(crate) more: bool,
    /// The caller's `limit`, if it gave one.
    pub(crate) most_notes: Option<usize>,
    /// Whether it comes with a read, where notes about other lines can wait for an edit of those.
    pub(crate) is_unasked: bool,
    /// The moves that only content shows, whether or not an entry rests on them.
    pub(crate) presumed_moves: Vec<MoveGuess>,
}

impl Gathered {
    pub(crate) fn append(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.presumed_moves.extend(other.presumed_moves);
        self.more |= other.more;
    }

    pub(crate) fn has_footprints(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.mark, Mark::Footprint(_)))
    }

    /// Gives each footprint the intent of the agent that left it.
    pub(crate) fn introduce(&mut self, team: &Team) {
        for entry in &mut self.entries {
            if let Mark::Footprint(footprint) = &mut entry.mark {
                footprint.intent = team.intent_of(&footprint.holder).unwrap_or_default().to_owned();
            }
        }
    }

    /// Keeps each mark once, and only where what it rests on holds. Gives the moves that were confirmed.
    pub(crate) fn settle(&mut self, mut holds: impl FnMut(&MoveGuess) -> bool) -> Vec<(Area, Area)> {
        let mut taken = HashSet::new();
        self.entries.retain(|entry| entry.rests_on.iter().all(&mut holds) && taken.insert(entry.mark.seq()));
        let confirmed = self.presumed_moves.drain(..).filter(holds);
        confirmed
            .filter_map(|it| if let MoveGuess::Moved { old, new, .. } = it { Some((old, new)) } else { None })
            .collect()
    }
}

/// How the reader's copy of a file compares with the one that a note was left on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Drift {
    Same,
    Changed,
    Gone,
}
