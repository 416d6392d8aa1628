//! Lays reports that the store has not taken yet over what it holds, so that a held lock hides no edit.

use crate::{
    base::{error::Result, time::Millis},
    notes::{
        area::Area,
        footprint::{ACTIVE_FOR, FOOTPRINT_LIFE, Footprint},
        mark::Mark,
        observation::Report,
    },
    store::db::Tx,
};

#[derive(Default)]
pub(super) struct Unsaved<'a> {
    footprints: Vec<Footprint>,
    /// Each with its time by the store's clock.
    ends: Vec<(&'a Report, Millis)>,
}

impl<'a> Unsaved<'a> {
    pub(super) fn of(tx: &mut Tx<'_>, reports: &'a [Report]) -> Result<Self> {
        let (mut unsaved, mut seq) = (Self::default(), if reports.is_empty() { 0 } else { tx.revision()? });
        for report in reports {
            let at = report.time_in_store(tx.clock_offset);
            unsaved.ends.extend(report.has_ended.then_some((report, at)));
            for file in report.edited.iter().filter(|_| at > tx.now - FOOTPRINT_LIFE) {
                seq += 1;
                unsaved
                    .footprints
                    .push(Footprint { active: at > tx.now - ACTIVE_FOR, ..footprint(report, file, seq, at) });
            }
        }
        Ok(unsaved)
    }

    pub(super) fn has_footprints(&self) -> bool {
        !self.footprints.is_empty()
    }

    /// Stored footprints, renewed and joined by the unsaved ones on the keys that are `wanted`.
    pub(super) fn with_footprints(
        &self,
        mut found: Vec<Footprint>,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<Footprint> {
        for new in self.footprints.iter().filter(|new| wanted(new.area.key())) {
            let is_same = |old: &Footprint| old.area.key() == new.area.key() && old.holder == new.holder;
            match found.iter_mut().find(|old| is_same(old)) {
                Some(old) if old.edited_at < new.edited_at => *old = new.clone(),
                Some(_) => {}
                None => found.insert(0, new.clone()),
            }
        }
        for footprint in &mut found {
            for (end, at) in &self.ends {
                if !footprint.holder.yields_to(&end.actor.holder) && footprint.edited_at <= *at {
                    match end.actor.parents().next_back() {
                        Some(parent) => footprint.holder = parent.clone(),
                        None => footprint.active = false,
                    }
                }
            }
        }
        found
    }

    pub(super) fn releases(&self, claim: &Mark) -> bool {
        self.ends
            .iter()
            .any(|(end, at)| !claim.holder().yields_to(&end.actor.holder) && claim.made_at() <= *at)
    }
}

/// The footprint that a report leaves on one of its files.
pub(super) fn footprint(
    Report { actor, .. }: &Report,
    file: &Area,
    seq: i64,
    edited_at: Millis,
) -> Footprint {
    Footprint {
        seq,
        latest_seq: seq,
        area: file.clone(),
        holder: actor.holder.clone(),
        agent: actor.name.clone(),
        branch: actor.branch.clone(),
        worktree: actor.worktree.clone(),
        edited_at,
        active: true,
        intent: String::new(),
    }
}
