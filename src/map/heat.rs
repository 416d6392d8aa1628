//! The marks on a place, summed.

use serde::Serialize;

use super::wire::LISTED_CHARACTERS;
use crate::{base::text::excerpt, notes::trace::TraceType};

/// A tile has room to name this many agents or branches.
const MOST_NAMED: usize = 4;

#[derive(Clone, Default, Serialize)]
pub(super) struct Heat {
    /// For info, attraction and danger: how many, and the strength of the strongest.
    traces: [u32; 3],
    strength: [f32; 3],
    claims: u32,
    footprints: u32,
    /// Files that two active agents have both changed.
    contested: u32,
    conflicts: u32,
    /// Files that a branch changes, and those that several change without a conflict.
    changed: u32,
    shared: u32,
    /// Indexes into the table of branches, those in conflict first.
    branches: Vec<usize>,
    /// These two hold indexes into the view's list of agents.
    claimants: Vec<usize>,
    editors: Vec<usize>,
    /// What a claim says that the work is.
    purpose: String,
    /// The `seq` of the strongest note of each type.
    #[serde(skip)]
    strongest: [i64; 3],
}

/// The note that stands for a tile.
#[derive(Serialize)]
pub(super) struct TopTrace {
    kind: TraceType,
    strength: f32,
    #[serde(skip)]
    pub(super) seq: i64,
    /// The note's note, or empty where the tile has no room for it.
    pub(super) text: String,
}

impl Heat {
    pub(super) fn add_trace(&mut self, seq: i64, kind: TraceType, strength: f64) {
        self.add_traces(kind as usize, 1, (strength as f32, seq));
    }

    fn add_traces(&mut self, kind: usize, count: u32, strongest: (f32, i64)) {
        self.traces[kind] += count;
        if strongest > (self.strength[kind], self.strongest[kind]) {
            (self.strength[kind], self.strongest[kind]) = strongest;
        }
    }

    /// The note that gives a tile its colour and its words: a danger, however weak, as in a
    /// briefing, and otherwise the strongest.
    pub(super) fn lead(&self) -> Option<TopTrace> {
        let kinds = TraceType::ALL.into_iter().filter(|kind| self.traces[*kind as usize] > 0);
        let leads = kinds.map(|kind| TopTrace {
            kind,
            strength: self.strength[kind as usize],
            seq: self.strongest[kind as usize],
            text: String::new(),
        });
        let rank = |lead: &TopTrace| (lead.kind == TraceType::Danger, lead.strength.to_bits());
        leads.max_by_key(rank)
    }

    pub(super) fn add_claim(&mut self, agent: usize, purpose: &str) {
        self.claims += 1;
        self.purpose = excerpt(purpose, LISTED_CHARACTERS);
        add_named(&mut self.claimants, agent);
    }

    pub(super) fn add_footprint(&mut self, agent: usize, is_contested: bool) {
        self.footprints += 1;
        self.contested |= u32::from(is_contested);
        add_named(&mut self.editors, agent);
    }

    pub(super) fn add_conflict(&mut self, branches: impl Iterator<Item = usize>) {
        self.conflicts += 1;
        branches.for_each(|branch| add_named(&mut self.branches, branch));
    }

    pub(super) fn add_change(&mut self, branches: &[usize], is_clean: bool) {
        self.changed += 1;
        self.shared += u32::from(is_clean && branches.len() > 1);
        branches.iter().for_each(|branch| add_named(&mut self.branches, *branch));
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        for kind in 0..TraceType::ALL.len() {
            self.add_traces(kind, other.traces[kind], (other.strength[kind], other.strongest[kind]));
        }
        if other.claims > 0 {
            self.purpose.clone_from(&other.purpose);
        }
        self.claims += other.claims;
        self.footprints += other.footprints;
        self.contested += other.contested;
        self.conflicts += other.conflicts;
        self.changed += other.changed;
        self.shared += other.shared;
        other.branches.iter().for_each(|branch| add_named(&mut self.branches, *branch));
        other.claimants.iter().for_each(|agent| add_named(&mut self.claimants, *agent));
        other.editors.iter().for_each(|agent| add_named(&mut self.editors, *agent));
    }

    pub(super) fn is_cold(&self) -> bool {
        self.traces == [0; 3] && self.claims + self.footprints + self.conflicts + self.changed == 0
    }

    /// Decides which places keep a tile of their own when not all can.
    pub(super) fn urgency(&self) -> f32 {
        let [info, attraction, danger] = self.strength;
        let present = |count: u32| f32::from(count > 0);
        16.0 * present(self.conflicts)
            + 8.0 * present(self.contested)
            + present(self.shared)
            + 0.1 * present(self.changed)
            + 4.0 * danger
            + 2.0 * present(self.claims + self.footprints)
            + info.max(attraction)
    }
}

fn add_named(named: &mut Vec<usize>, index: usize) {
    if named.len() < MOST_NAMED && !named.contains(&index) {
        named.push(index);
    }
}
