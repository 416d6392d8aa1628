//! Tells an agent that a file it read or edited has since been edited or marked dangerous by another.

use super::rules::Turn;
use crate::{
    brief::{Bearing, Entry, Mark},
    model::{area::encloses, error::Result, query::Filter},
    store::{Gatherer, Item, rows::Tx},
};

const HEADLINE: &str =
    "Since you read or edited these, others have marked them. What you saw may be out of date.";
const TOKENS: usize = 300;

/// The newest this many of each sort are looked at. The guard still stops an edit over an older one.
const MOST_MARKS: usize = 500;

pub(super) fn tell(tx: &mut Tx<'_>, turn: &mut Turn<'_>) -> Result<()> {
    let (since, revision) = (turn.mind.agent.told_up_to, tx.revision()?);
    let filter = Filter::default();
    let mut gatherer = Gatherer::new(turn.workspace, &filter, TOKENS);
    let mut subjects: Vec<(i64, String)> = Vec::new();
    for mark in marks_on_touched_files(tx, turn, since, revision, &filter)? {
        let sort = if matches!(mark, Mark::Trace(_)) { "danger" } else { "edit" };
        let subject = format!("{sort} {} {}", mark.holder().id, mark.area().key());
        // An edit is news even if its footprint was seen: the agent's view is older than the edit.
        let is_known = turn.shown.contains(&mark.seq()) || (sort == "danger" && turn.has_met(tx, &mark)?);
        if is_known {
            turn.mind.remember(tx, Item::Told(&subject))?;
        } else if turn.mind.recall(tx, Item::Told(&subject))?.is_none() {
            subjects.push((mark.seq(), subject));
            gatherer.gathered.entries.push(Entry::new(mark, Bearing::On));
        }
    }
    let mut briefing = gatherer.compose(tx.now);
    for (_, subject) in subjects.iter().filter(|(seq, _)| briefing.told_of.contains(seq)) {
        turn.mind.remember(tx, Item::Told(subject))?;
    }
    // What found no room is still news at the next event.
    if briefing.told_of.is_empty() || briefing.told_of.len() == subjects.len() {
        turn.mind.agent.told_up_to = revision;
    }
    if briefing.told_of.is_empty() {
        return Ok(());
    }
    briefing.text = format!("{HEADLINE}\n{}", briefing.text);
    turn.say(tx, briefing)
}

fn marks_on_touched_files(
    tx: &mut Tx<'_>,
    turn: &Turn<'_>,
    since: i64,
    revision: i64,
    filter: &Filter,
) -> Result<Vec<Mark>> {
    if since == revision || turn.mind.agent.remembered == 0 {
        return Ok(Vec::new());
    }
    let dangers = tx
        .dangers_after(since, MOST_MARKS)?
        .into_iter()
        .filter(|trace| trace.strength >= filter.min_strength);
    let mut marks: Vec<(i64, Mark)> = dangers.map(|trace| (trace.seq, Mark::Trace(trace))).collect();
    marks.extend(
        tx.footprints_changed_after(since, MOST_MARKS)?
            .into_iter()
            .map(|it| (it.latest_seq, Mark::Footprint(it))),
    );
    marks.retain(|(_, mark)| turn.may_hear(mark));
    let touched = if marks.is_empty() { Vec::new() } else { turn.mind.touched(tx)? };
    marks.retain(|(seq, mark)| {
        touched.iter().any(|(file, viewed_at)| viewed_at < seq && encloses(mark.area().key(), file))
    });
    Ok(marks.into_iter().map(|(_, mark)| mark).collect())
}
