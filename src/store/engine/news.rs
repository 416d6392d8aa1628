//! Finds the edits and dangers that others have left on files since an agent read or edited them.

use std::collections::HashMap;

use super::verdict::EventQuestion;
use crate::{
    base::error::Result,
    notes::{
        area::enclosing_keys,
        conversation::Status,
        footprint::Footprint,
        mark::{Bearing, Entry, Gathered, Mark},
        query::DEFAULT_MIN_INTENSITY,
        trace::Trace,
    },
    store::db::{Pending, Tx},
};

/// The question about an agent's news, asked and not yet read. It looks at the agent's own files, so no
/// number of changes elsewhere can crowd one out.
pub(super) struct NewsQuery<'a> {
    question: &'a EventQuestion<'a>,
    /// For each key, the revision at which the agent saw it.
    viewed_at: HashMap<&'a str, i64>,
    /// The revision at which the conversation last ended.
    ended_at: i64,
    dangers: Pending<Trace>,
    edits: Pending<Footprint>,
}

impl<'a> NewsQuery<'a> {
    /// `None` where nothing has happened since the agent last had its news.
    pub(super) fn ask(tx: &mut Tx<'_>, question: &'a EventQuestion<'a>, revision: i64) -> Option<Self> {
        let conversation = &question.observation.conversation;
        let known = |earlier: i64| if conversation.is_of_another_store(revision) { 0 } else { earlier };
        let since = known(conversation.news_up_to());
        if since == revision && !question.unsaved.has_footprints() {
            return None;
        }
        // A folder counts as viewed when the first of the files in it was.
        let mut viewed_at: HashMap<&str, i64> = HashMap::new();
        for (file, at) in conversation.viewed() {
            for key in enclosing_keys(file).chain([file]) {
                viewed_at
                    .entry(key)
                    .and_modify(|earliest| *earliest = known(at).min(*earliest))
                    .or_insert(known(at));
            }
        }
        let keys = Vec::from_iter(viewed_at.keys().copied());
        let (dangers, edits) = (tx.dangers_on(&keys, since), tx.footprints_changed_on(&keys, since));
        Some(Self { question, viewed_at, ended_at: known(conversation.ended_at()), dangers, edits })
    }

    pub(super) fn read(self, tx: &mut Tx<'_>) -> Result<Gathered> {
        let Self { question, viewed_at, ended_at, dangers, edits } = self;
        let mut dangers = dangers.rows(tx)?;
        dangers.retain(|trace| trace.strength >= DEFAULT_MIN_INTENSITY);
        let edits = question.unsaved.with_footprints(edits.rows(tx)?, |key| viewed_at.contains_key(key));
        let marks = dangers.into_iter().map(Mark::Trace).chain(edits.into_iter().map(Mark::Footprint));
        // A subagent that is resumed finds its earlier edits under its parent's name.
        let was_handed_over = |mark: &Mark| {
            matches!(mark, Mark::Footprint(_))
                && mark.arrival() <= ended_at
                && question.observation.actor.parents().any(|parent| parent.is(&mark.holder()))
        };
        let is_news = |mark: &Mark| {
            viewed_at.get(mark.area().key()).is_some_and(|viewed_at| *viewed_at < mark.arrival())
                && !question.is_own(mark)
                && !was_handed_over(mark)
                && question.observation.conversation.status_of(mark) == Status::Unseen
        };
        let entries = marks.filter(is_news).map(|mark| Entry::new(mark, Bearing::On)).collect();
        Ok(Gathered { entries, ..Gathered::default() })
    }
}
