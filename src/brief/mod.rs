//! Chooses and words a briefing. Nothing here does I/O.

mod fit;
mod order;
pub(crate) mod receipt;
pub(crate) mod tokens;
mod vocabulary;
pub(crate) mod wording;

use crate::model::{
    area::Area,
    claim::HeldArea,
    footprint::Footprint,
    holder::Holder,
    time::Millis,
    trace::{Trace, TraceType},
};

pub(crate) const DEFAULT_TOKENS: usize = 600;

#[derive(Debug, Clone)]
pub(crate) enum Mark {
    Trace(Trace),
    Claim(HeldArea),
    Footprint(Footprint),
}

impl Mark {
    /// Its place in the order of marks, which also identifies it.
    pub(crate) fn seq(&self) -> i64 {
        match self {
            Self::Trace(trace) => trace.seq,
            Self::Claim(claim) => claim.seq,
            Self::Footprint(footprint) => footprint.seq,
        }
    }

    pub(crate) fn area(&self) -> &Area {
        match self {
            Self::Trace(trace) => &trace.area,
            Self::Claim(claim) => &claim.area,
            Self::Footprint(footprint) => &footprint.area,
        }
    }

    pub(crate) fn holder(&self) -> Holder {
        match self {
            Self::Trace(trace) => Holder::from_id(trace.origin.holder.clone()),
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

    fn text(&self) -> &str {
        match self {
            Self::Trace(trace) => &trace.action,
            Self::Claim(claim) => &claim.action,
            Self::Footprint(_) => "",
        }
    }
}

/// Where a mark lies, seen from the areas asked about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bearing {
    On,
    Enclosing,
    Inside,
    Near,
}

/// A mark that a briefing might show.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub(crate) mark: Mark,
    pub(crate) bearing: Bearing,
    /// The file's present path, if it has moved since the mark was left.
    pub(crate) moved_to: Option<Area>,
}

impl Entry {
    pub(crate) fn new(mark: Mark, bearing: Bearing) -> Self {
        Self { mark, bearing, moved_to: None }
    }

    /// The area that it is listed under.
    pub(crate) fn area(&self) -> &Area {
        self.moved_to.as_ref().unwrap_or(self.mark.area())
    }
}

/// The marks that were gathered for one briefing.
#[derive(Debug, Default)]
pub(crate) struct Gathered {
    pub(crate) entries: Vec<Entry>,
    /// Whether the store holds others that concern these areas.
    pub(crate) more: bool,
    /// The caller's `limit`, if it gave one.
    pub(crate) most_notes: Option<usize>,
}

/// How the reader's copy of a file compares with the one that a trace was left on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Drift {
    Same,
    Changed,
    Gone,
}

/// Whom a briefing is for.
pub(crate) struct Reader<'a> {
    pub(crate) now: Millis,
    pub(crate) branch: String,
    pub(crate) max_tokens: usize,
    /// Asked only about entries that are likely to be shown, since it may read a file.
    pub(crate) drift: &'a mut dyn FnMut(&Entry) -> Drift,
}

#[derive(Debug, Default)]
pub(crate) struct Briefing {
    /// Empty when there is nothing to say.
    pub(crate) text: String,
    /// The `seq` of each mark that it tells of.
    pub(crate) told_of: Vec<i64>,
}

impl Briefing {
    /// For a caller that asked, and must get some answer.
    pub(crate) fn into_answer(self) -> String {
        if self.text.is_empty() { wording::NOTHING.to_owned() } else { self.text }
    }
}

pub(crate) fn compose(gathered: &Gathered, reader: Reader<'_>) -> Briefing {
    if gathered.entries.is_empty() {
        return Briefing::default();
    }
    let mut ordered = order::by_priority(&gathered.entries);
    let mut notes = 0;
    ordered.retain(|(_, entry)| {
        let is_note = matches!(entry.mark, Mark::Trace(_));
        notes += usize::from(is_note);
        !is_note || gathered.most_notes.is_none_or(|most| notes <= most)
    });
    fit::fit(&ordered, gathered.more || ordered.len() < gathered.entries.len(), reader)
}
