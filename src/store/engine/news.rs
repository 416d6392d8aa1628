//! Finds the edits and dangers that others have left on files since an agent read or edited them.

use std::collections::HashMap;

use super::verdict::Question;
use crate::{
    base::error::Result,
    notes::{
        area::enclosing_keys,
        conversation::Status,
        mark::{Bearing, Entry, Gathered, Mark},
        query::DEFAULT_MIN_INTENSITY,
    },
    store::db::Tx,
};

/// It looks at the agent's own files, so no number of changes elsewhere can crowd one out.
pub(super) fn gather(tx: &mut Tx<'_>, question: &Question<'_>, revision: i64) -> Result<Gathered> {
    let conversation = &question.observation.conversation;
    let known = |earlier: i64| if conversation.is_of_another_store(revision) { 0 } else { earlier };
    let since = known(conversation.news_up_to());
    if since == revision && !question.unsaved.has_footprints() {
        return Ok(Gathered::default());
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
    let mut dangers = tx.dangers_on(&keys, since)?;
    dangers.retain(|trace| trace.strength >= DEFAULT_MIN_INTENSITY);
    let edits = question
        .unsaved
        .with_footprints(tx.footprints_changed_on(&keys, since)?, |key| viewed_at.contains_key(key));
    let marks = dangers.into_iter().map(Mark::Trace).chain(edits.into_iter().map(Mark::Footprint));
    // A subagent that is resumed finds its earlier edits under its parent's name.
    let was_handed_over = |mark: &Mark| {
        matches!(mark, Mark::Footprint(_))
            && mark.arrival() <= known(conversation.ended_at())
            && question.observation.actor.parents().any(|parent| parent.is(&mark.holder()))
    };
    let is_news = |mark: &Mark| {
        viewed_at.get(mark.area().key()).is_some_and(|viewed_at| *viewed_at < mark.arrival())
            && !question.is_own(mark)
            && !was_handed_over(mark)
            && conversation.status_of(mark) == Status::Unseen
    };
    let entries = marks.filter(is_news).map(|mark| Entry::new(mark, Bearing::On)).collect();
    Ok(Gathered { entries, ..Gathered::default() })
}
