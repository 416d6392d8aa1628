//! Chooses and words a briefing. Nothing here does I/O.

pub(crate) mod branches;
pub(crate) mod commands;
mod fit;
mod order;
pub(crate) mod receipt;
pub(crate) mod report;
pub(crate) mod tokens;
mod vocabulary;
pub(crate) mod wording;

use std::collections::HashMap;

use crate::{
    base::time::Millis,
    notes::{
        conversation::NoticeId,
        mark::{Bearing, Drift, Entry, Gathered, Mark, Relevance},
    },
};

/// A read brings so many of a file's plain notes that are on other lines than those read, or whose
/// authors wrote others. Each of the rest comes with a read or an edit of its own lines.
const MOST_FROM_OTHER_LINES: usize = 5;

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
    /// The marks that it tells of.
    pub(crate) told_of: Vec<NoticeId>,
    /// The dangers among them whose text it shortens.
    pub(crate) cut_short: Vec<NoticeId>,
}

impl Briefing {
    pub(crate) fn followed_by(mut self, other: Self) -> Self {
        let gap = if self.text.is_empty() || other.text.is_empty() { "" } else { "\n" };
        self.text = [&self.text, gap, &other.text].concat();
        self.told_of.extend(other.told_of);
        self.cut_short.extend(other.cut_short);
        self
    }

    /// For a caller that asked, and must get some answer.
    pub(crate) fn answer(&self) -> &str {
        if self.text.is_empty() { wording::NOTHING } else { &self.text }
    }
}

pub(crate) fn compose(gathered: &Gathered, reader: Reader<'_>) -> Briefing {
    if gathered.entries.is_empty() {
        return Briefing::default();
    }
    let mut ordered = order::by_priority(&gathered.entries);
    let mut from_other_lines = HashMap::new();
    ordered.retain(|(_, entry)| {
        let can_wait = entry.distance.is_some()
            || matches!(entry.relevance, Relevance::WroteElsewhere | Relevance::Overwritten);
        let count = from_other_lines.entry(entry.area().key()).or_insert(0);
        *count += usize::from(can_wait);
        !(gathered.is_unasked && can_wait) || *count <= MOST_FROM_OTHER_LINES
    });
    let mut notes = 0;
    ordered.retain(|(_, entry)| {
        let is_note = matches!(entry.mark, Mark::Trace(_));
        notes += usize::from(is_note);
        !is_note || gathered.most_notes.is_none_or(|most| notes <= most)
    });
    fit::fit(&ordered, gathered.more || ordered.len() < gathered.entries.len(), reader)
}
