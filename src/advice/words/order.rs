//! The order in which marks get a place in a briefing.

use std::{cmp::Reverse, collections::HashMap};

use super::{Bearing, Entry, Mark};
use crate::notes::mark::Relevance;

/// A note this far from the lines at hand ranks with a new one of the default strength.
const NEARBY_LINES: f64 = 50.0;

/// Earlier tiers get their place first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Tier {
    /// What a person pinned on the whole project, where that is the area asked about.
    Pinned,
    Urgent,
    UrgentInside,
    /// A note on the lines that are being read or edited.
    InFocus,
    /// The newest note of each area asked about, and the pinned ones.
    Newest,
    /// Placed early so that no pile of info pushes it out, but listed last like any neighbour.
    UrgentNear,
    On,
    Enclosing,
    Inside,
    /// A note whose sentence is already there, under another path.
    Repeat,
    Near,
}

pub(super) fn by_priority(entries: &[Entry]) -> Vec<(Tier, &Entry)> {
    let mut ranked: Vec<&Entry> = entries.iter().collect();
    ranked.sort_by(|a, b| weight(b).total_cmp(&weight(a)).then(b.mark.seq().cmp(&a.mark.seq())));

    let mut newest = HashMap::new();
    for entry in ranked.iter().filter(|entry| entry.bearing == Bearing::On && !entry.mark.is_urgent()) {
        if let Mark::Trace(trace) = &entry.mark {
            let latest = newest.entry(entry.area().key()).or_insert((trace.decay.since, trace.seq));
            *latest = (trace.decay.since, trace.seq).max(*latest);
        }
    }

    // Within a tier the areas, and the sorts of mark, take turns.
    let mut turns = HashMap::new();
    let mut placed: Vec<_> = ranked
        .into_iter()
        .map(|entry| {
            let key = entry.area().key();
            let is_newest = newest.get(key).is_some_and(|(_, seq)| *seq == entry.mark.seq());
            let tier = tier(entry, is_newest);
            let queue = if entry.bearing <= Bearing::Enclosing { key } else { "" };
            let turn = turns.entry((tier, queue, std::mem::discriminant(&entry.mark))).or_insert(0);
            *turn += 1;
            let nearness = Reverse(if tier == Tier::Enclosing { key.len() } else { 0 });
            ((tier, *turn, nearness), entry)
        })
        .collect();
    placed.sort_by_key(|(place, _)| *place);
    let mut ordered: Vec<_> = placed.into_iter().map(|((tier, ..), entry)| (tier, entry)).collect();
    favour_shared_notes(&mut ordered);
    ordered
}

/// With several areas asked about, a sentence counts for each that carries it: the more, the nearer
/// the top of that area's notes it is and the fewer those are. For one area this changes nothing.
fn favour_shared_notes(ordered: &mut [(Tier, &Entry)]) {
    let start = ordered.partition_point(|(tier, _)| *tier < Tier::On);
    let end = ordered.partition_point(|(tier, _)| *tier <= Tier::On);
    let notes = &mut ordered[start..end];
    let mut piles: HashMap<&str, Vec<&str>> = HashMap::new();
    for &(_, entry) in notes.iter() {
        piles.entry(entry.area().key()).or_default().push(entry.mark.text());
    }
    if piles.len() < 2 {
        return;
    }
    // Whole numbers, so that the sums do not depend on the map's order.
    let mut worth: HashMap<&str, u64> = HashMap::new();
    for pile in piles.values() {
        for (depth, sentence) in pile.iter().enumerate() {
            *worth.entry(sentence).or_default() +=
                (1e6 / (((depth + 3) * (pile.len() + 1)) as f64).sqrt()) as u64;
        }
    }
    notes.sort_by_cached_key(|(_, entry)| Reverse(worth[entry.mark.text()]));
}

fn tier(entry: &Entry, is_newest: bool) -> Tier {
    match (entry.bearing, entry.mark.is_urgent()) {
        (Bearing::On, _) if entry.mark.is_pinned_on_whole_project() => Tier::Pinned,
        (Bearing::On | Bearing::Enclosing, true) => Tier::Urgent,
        (Bearing::Inside, true) => Tier::UrgentInside,
        (Bearing::Near, true) => Tier::UrgentNear,
        (_, false) if entry.relevance.is_in_focus() => Tier::InFocus,
        (Bearing::On | Bearing::Enclosing, false)
            if entry.mark.is_pinned() && !entry.area().is_whole_project() =>
        {
            Tier::Newest
        }
        (Bearing::On, false) if is_newest => Tier::Newest,
        (Bearing::On, false) => Tier::On,
        (Bearing::Enclosing, false) => Tier::Enclosing,
        (Bearing::Inside, false) => Tier::Inside,
        (Bearing::Near, false) => Tier::Near,
    }
}

/// Claims, then traces by how they stand to the code and by strength or nearness, then footprints.
pub(super) fn weight(entry: &Entry) -> f64 {
    let standing = match entry.relevance {
        Relevance::OnFocus => 4.0,
        Relevance::WroteFocus => 3.0,
        _ if entry.mark.is_pinned() => 2.5,
        Relevance::Plain | Relevance::WroteElsewhere => 2.0,
        _ if entry.is_of_other_work => 2.0,
        Relevance::Changed | Relevance::Overwritten => 1.0,
        Relevance::Rewritten => 0.0,
    };
    let nearness = |lines: u32| NEARBY_LINES / (NEARBY_LINES + f64::from(lines));
    match &entry.mark {
        Mark::Claim(_) => f64::MAX,
        Mark::Trace(trace) => 2.0 * standing + entry.distance.map_or(trace.strength, nearness),
        Mark::Footprint(_) => -1.0,
    }
}
