//! The one pass over the live marks that a view is made from.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
};

use super::{
    agents,
    agents::{Activity, Roster},
    branches::BranchTable,
    files::Listing,
    filter::Filter,
    finding::ListedFinding,
    moves::{Moves, Strays},
    selection::Selector,
    tiles::Marks,
    top::Top,
    tree::{Id, NodeKind, OTHER_AREAS, OTHER_AREAS_PATH, Places, ROOT},
    view::{DANGERS, RECENT, ViewQuery},
    wire::kind_of,
};
use crate::{
    base::{error::Result, time::Millis},
    notes::{
        area::{Area, encloses},
        decay::Strength,
        footprint::{ACTIVE_FOR, Footprint},
        mark::Mark,
        record::parse_tags,
        trace::TraceType,
    },
    store::{
        Link,
        engine::{Presence, TraceRow},
    },
};

/// How many names and tags a filter offers. Any other can be put in the page's address.
const CHOICES: usize = 200;

/// Moves are sought for this many missing files, and for as many notes on others.
const MOST_STRAYS: usize = 500;

/// What a view needs besides the store.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub(super) branches: &'a BranchTable,
    pub(super) listing: &'a Listing,
    pub(super) moves: &'a Moves,
    pub(super) signatures: &'a HashMap<String, String>,
}

pub(super) struct Tally<'a> {
    pub(super) now: Millis,
    pub(super) places: Places<'a>,
    /// One for each place.
    pub(super) marks: Vec<Marks>,
    pub(super) roster: Roster,
    pub(super) selector: Option<Selector>,
    pub(super) strays: Strays,
    pub(super) has_edits: bool,
    // The next six hold only what is in the folder zoomed into.
    pub(super) counts: BTreeMap<&'static str, u32>,
    pub(super) dangers: Top<Strength>,
    pub(super) newest: Top<Millis>,
    /// Claims and footprints.
    pub(super) presence: Vec<Mark>,
    pub(super) contested: BTreeMap<String, Vec<Mark>>,
    pub(super) conflicts: Vec<&'a ListedFinding>,
    listing: &'a Listing,
    moves: &'a Moves,
    /// The folder zoomed into; `None` for the other areas.
    zoom: Option<Area>,
    filter: Filter<'a>,
    authors: Uses,
    /// Lists of tags as they are stored, since there are far fewer of these to parse than traces.
    tag_lists: Uses,
}

impl<'a> Tally<'a> {
    pub(super) fn of(
        engine: &Link,
        places: Places<'a>,
        asked: &'a ViewQuery,
        selector: Option<Selector>,
        Known { branches, listing, moves, signatures }: Known<'a>,
    ) -> Result<Self> {
        let Presence { now, agents, claims, footprints } = engine.presence()?;
        let mut roster = Roster::default();
        agents.into_iter().for_each(|seen| roster.add_agent(seen));
        claims.iter().for_each(|claim| roster.add_claim(claim));
        footprints.iter().for_each(|footprint| roster.add_footprint(footprint));
        roster.recall(signatures);
        let zoom = (asked.within != OTHER_AREAS_PATH)
            .then(|| places.exactly(&asked.within).unwrap_or_else(|| Area::clean(&asked.within)));
        let mut tally = Self {
            strays: Strays::default(),
            has_edits: !footprints.is_empty(),
            conflicts: Vec::new(),
            listing,
            moves,
            now,
            marks: vec![Marks::default(); places.len()],
            places,
            filter: Filter::new(asked, &roster),
            roster,
            selector,
            counts: BTreeMap::new(),
            dangers: Top::new(DANGERS),
            newest: Top::new(RECENT),
            presence: Vec::new(),
            contested: BTreeMap::new(),
            zoom,
            authors: Uses::default(),
            tag_lists: Uses::default(),
        };
        // Footprints are placed first, since they are known to be on files.
        for footprint in &footprints {
            tally.place(&footprint.area, true);
        }
        engine.each_live_trace(tally.filter.reads_notes(), |trace| tally.add_trace(&trace, now))?;
        for claim in claims {
            let matches = tally.filter.matches_claim(&claim);
            tally.authors.add(&claim.agent_id, 1);
            tally.add_presence(Mark::Claim(claim), matches, false);
        }
        let contested = agents::contested(&footprints, &branches.places);
        let is_contested = |edit: &Footprint| edit.active && contested.contains(edit.area.key());
        // Whom an agent collides with is shown along with it.
        let met = footprints.iter().filter(|edit| is_contested(edit) && tally.filter.matches_footprint(edit));
        let met: HashSet<&str> = met.map(|edit| edit.area.key()).collect();
        for edit in &footprints {
            let matches =
                tally.filter.matches_footprint(edit) || (edit.active && met.contains(edit.area.key()));
            tally.add_presence(Mark::Footprint(edit.clone()), matches, is_contested(edit));
        }
        tally.add_work(branches);
        Ok(tally)
    }

    /// The folder zoomed into or, if that has gone, the nearest one that encloses it.
    pub(super) fn top(&self) -> Id {
        let Some(zoom) = &self.zoom else { return OTHER_AREAS };
        [zoom.key()]
            .into_iter()
            .chain(zoom.enclosing_keys())
            .find_map(|key| self.places.find(key))
            .unwrap_or(ROOT)
    }

    /// The positions of the branches that pass the filters. The default branch is listed only for its own work.
    pub(super) fn listed(&self, branches: &BranchTable) -> Vec<usize> {
        let is_listed = |at: &usize| {
            let row = &branches.rows[*at];
            (row.state.is_some() || !row.files.is_empty()) && self.filter.matches_branch(row, &self.roster)
        };
        (0..branches.rows.len()).filter(is_listed).collect()
    }

    pub(super) fn authors(&self) -> Vec<String> {
        self.authors.commonest()
    }

    pub(super) fn tags(&self) -> Vec<String> {
        let mut tags = Uses::default();
        for (list, count) in &self.tag_lists.0 {
            parse_tags(list).iter().for_each(|tag| tags.add(tag, *count));
        }
        tags.commonest()
    }

    fn add_trace(&mut self, trace: &TraceRow<'_>, now: Millis) {
        let (key, seq, kind, decay) = (trace.key(), trace.seq(), trace.trace_type(), trace.decay());
        let moved_to = self.moves.destination(&key, seq);
        let id = match moved_to {
            Some(area) => self.place(area, true),
            None => self.places.find(&key).unwrap_or_else(|| self.place(&trace.area(), trace.is_on_file())),
        };
        let is_there = self.places.find(&key).is_some_and(|id| self.places.node(id).sort != NodeKind::Absent);
        let Strays { missing, behind } = &mut self.strays;
        if trace.is_on_file() && !is_there && missing.len() < MOST_STRAYS {
            missing.entry(key.to_string()).or_insert(seq);
        } else if is_there && self.listing.moved.contains_key(&*key) && behind.len() < MOST_STRAYS {
            behind.insert(seq);
        }
        let present_key = moved_to.map_or(&*key, Area::key);
        self.marks[id].make_room(kind == TraceType::Danger);
        let name = trace.agent_id();
        self.authors.add(&name, 1);
        self.tag_lists.add(&trace.tags_json(), 1);
        // Whoever confirmed a trace need not be its author, so only leaving one shows who is active.
        if trace.created_at() > now - ACTIVE_FOR {
            let (holder, branch, path) = (&trace.holder(), &trace.branch(), &self.places.node(id).path);
            self.roster.add_trace(&Activity { holder, name: &name, branch, path, at: trace.created_at() });
        } else {
            self.roster.add_signature(&trace.holder(), &name, trace.created_at());
        }
        let (strength, matches) = (decay.strength(now), self.filter.matches_trace(trace));
        let (is_shown, is_listed) = self.admit(id, present_key, kind.name(), matches);
        if let Some(selector) = &mut self.selector {
            selector.offer_trace([&key, present_key], seq, (kind, strength), is_shown);
        }
        if is_shown {
            self.marks[id].heat.add_trace(seq, kind, strength);
        }
        if is_listed {
            self.newest.offer(decay.since, seq);
            if kind == TraceType::Danger {
                self.dangers.offer(Strength::of(strength), seq);
            }
        }
    }

    fn add_presence(&mut self, mark: Mark, matches: bool, is_contested: bool) {
        let id = self.place(mark.area(), false);
        self.marks[id].make_room(mark.is_urgent());
        let (is_shown, is_listed) = self.admit(id, mark.area().key(), kind_of(&mark), matches);
        if let Some(selector) = &mut self.selector {
            selector.offer(&mark, is_shown);
        }
        let (agent, heat) = (self.roster.index_of(&mark.holder().id), &mut self.marks[id].heat);
        match &mark {
            Mark::Claim(claim) if is_shown => heat.add_claim(agent, &claim.action),
            Mark::Footprint(_) if is_shown => heat.add_footprint(agent, is_contested),
            _ => {}
        }
        if is_listed {
            if is_contested {
                self.contested.entry(mark.area().key().to_owned()).or_default().push(mark.clone());
            }
            self.presence.push(mark);
        }
    }

    /// Adds the conflicts, and the files that branches change. Those of a remote branch are shown only on request.
    fn add_work(&mut self, branches: &'a BranchTable) {
        for conflict in &branches.faults {
            let (area, names) =
                (Area::of_file(&conflict.path), conflict.between.each_ref().map(|name| &**name));
            let id = self.place(&area, true);
            self.marks[id].make_room_for_conflict();
            let matches = self.filter.matches_work(area.key(), &names, &self.roster);
            let (is_shown, is_listed) = self.admit(id, area.key(), "conflict", matches);
            if is_shown {
                self.marks[id].heat.add_conflict(names.iter().filter_map(|name| branches.position_of(name)));
            }
            self.conflicts.extend(is_listed.then_some(conflict));
        }
        let in_conflict: HashSet<&str> = branches.faults.iter().map(|it| &*it.path).collect();
        let mut changers: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, row) in branches.rows.iter().enumerate() {
            if !row.is_remote || self.filter.names(&row.name) {
                row.files.iter().for_each(|path| changers.entry(path).or_default().push(index));
            }
        }
        for (path, indexes) in changers {
            let area = Area::of_file(path);
            let id = self.place(&area, true);
            self.marks[id].make_room_for_change(indexes.len());
            let names = Vec::from_iter(indexes.iter().map(|index| &*branches.rows[*index].name));
            let matches = self.filter.matches_work(area.key(), &names, &self.roster);
            if self.admit(id, area.key(), "change", matches).0 {
                self.marks[id].heat.add_change(&indexes, !in_conflict.contains(path));
            }
        }
    }

    /// Counts a mark, and gives whether the filter shows it and whether it is also within the zoom.
    fn admit(&mut self, id: Id, key: &str, kind: &'static str, matches: bool) -> (bool, bool) {
        let is_within = match &self.zoom {
            Some(zoom) => encloses(zoom.key(), key),
            None => self.places.ancestry(id).any(|id| id == OTHER_AREAS),
        };
        *self.counts.entry(kind).or_default() += u32::from(matches && is_within);
        let is_shown = matches && self.filter.shows_kind(kind);
        (is_shown, is_shown && is_within)
    }

    fn place(&mut self, area: &Area, is_file: bool) -> Id {
        let id = self.places.place(area, is_file);
        self.marks.resize_with(self.places.len(), Marks::default);
        id
    }
}

#[derive(Default)]
struct Uses(HashMap<String, u32>);

impl Uses {
    fn add(&mut self, text: &str, count: u32) {
        match self.0.get_mut(text) {
            Some(uses) => *uses += count,
            None => drop(self.0.insert(text.to_owned(), count)),
        }
    }

    fn commonest(&self) -> Vec<String> {
        let mut all: Vec<_> = self.0.iter().collect();
        all.sort_unstable_by_key(|(text, uses)| (Reverse(**uses), *text));
        all.into_iter().take(CHOICES).map(|(text, _)| text.clone()).collect()
    }
}
