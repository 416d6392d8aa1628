//! Collects the marks that a briefing chooses from, reading a bounded number of rows.

use std::collections::HashSet;

use super::{moves, moves::FormerPath, search::NoteSearch, source::NoteSource, unsaved::Unsaved};
use crate::{
    base::error::Result,
    notes::{
        area::Area,
        claim::HeldArea,
        footprint::Footprint,
        mark::{Bearing, Entry, Gathered, Mark},
        observation::File,
        query::Filter,
        scope::Scope,
        trace::{Trace, TraceType},
    },
    store::db::{Pending, Tx},
};

/// The cost of a briefing's shortest line turns a budget into a number of rows worth reading.
const TOKENS_PER_LINE: usize = 10;
const FEWEST_ROWS: usize = 8;
const MOST_ROWS: usize = 1000;
const SHARES: usize = 3;

/// How many of one key's notes are read to get past repeats, or to find the strongest info.
const PILE_ROWS: usize = 400;
const STRONGEST_INFO: usize = 4;

/// Index rows that one turn of a search may read for what was asked about, and for neighbours.
const SEARCH_ROWS: usize = 4096;
const NEIGHBOUR_SEARCH_ROWS: usize = 256;

const NEIGHBOURS: usize = 3;
const NEIGHBOURING_DANGERS: usize = 2;
const FOOTPRINTS_READ: usize = 16;
/// How many footprints of agents that are no longer active are kept on one file, and inside one folder.
const PAST_FOOTPRINTS: usize = 1;
const PAST_FOOTPRINTS_INSIDE: usize = 3;

pub(super) struct Gatherer<'a> {
    filter: &'a Filter,
    /// How many rows could fit the budget.
    rows: usize,
    unsaved: &'a Unsaved<'a>,
    /// Whether this reader has any use for a mark.
    wanted: &'a dyn Fn(&Mark) -> bool,
    pub(super) gathered: Gathered,
}

impl<'a> Gatherer<'a> {
    pub(super) fn new(
        filter: &'a Filter,
        max_tokens: usize,
        unsaved: &'a Unsaved<'a>,
        wanted: &'a dyn Fn(&Mark) -> bool,
    ) -> Self {
        let rows = (max_tokens / TOKENS_PER_LINE).clamp(FEWEST_ROWS, MOST_ROWS);
        Self { filter, rows, unsaved, wanted, gathered: Gathered::default() }
    }

    /// Every mark on these files, on their earlier paths and on the folders that enclose them.
    pub(super) fn on_and_above(&mut self, tx: &mut Tx<'_>, files: &[File]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let mut folders: Vec<&str> = files.iter().flat_map(|file| file.area.enclosing_keys()).collect();
        folders.sort_unstable();
        folders.dedup();
        let exactly = Scope::union(files.iter().map(|file| Scope::exactly(file.area.key())));
        let above = Scope::union(folders.iter().copied().map(Scope::exactly));
        let mut sources = Vec::from_iter(files.iter().map(NoteSource::on_file));
        sources.extend(folders.iter().map(|folder| NoteSource::on(folder, Bearing::Enclosing)));

        let footprints = self.ask_footprints(tx, &exactly, FOOTPRINTS_READ);
        let (claims_on, claims_above) = (self.ask_claims(tx, &exactly), self.ask_claims(tx, &above));
        let types = tx.types_on(sources.iter().map(|source| &*source.key));
        let moved_folders = tx.areas_moved_to(&folders);
        let mut earlier = Vec::new();
        for (file, former_paths) in files.iter().zip(moves::former_paths(tx, &Vec::from_iter(files))?) {
            self.gathered.presumed_moves.extend(former_paths.iter().filter_map(FormerPath::presumed_move));
            earlier.extend(NoteSource::earlier(file, former_paths));
        }
        let moved = Vec::from_iter(moved_folders.rows(tx)?.into_iter().map(File::folder));
        for (folder, former_paths) in moved.iter().zip(moves::former_paths(tx, &Vec::from_iter(&moved))?) {
            let sources = NoteSource::earlier(folder, former_paths);
            earlier.extend(sources.map(|source| NoteSource { bearing: Bearing::Enclosing, ..source }));
        }
        let earlier_types = tx.types_on(earlier.iter().map(|source| &*source.key));
        self.add_footprints(tx, footprints, &exactly, PAST_FOOTPRINTS, Bearing::On)?;

        let mut piles = Vec::new();
        let types = types.by_list(tx)?.into_iter().chain(earlier_types.by_list(tx)?);
        for (source, kinds) in sources.iter().chain(&earlier).zip(types) {
            piles.extend(
                kinds.into_iter().filter(|kind| self.filter.allows_type(*kind)).map(|kind| (source, kind)),
            );
        }
        // More than a fair share, since some piles are small and some notes are in several.
        let share = (SHARES * self.rows / piles.len().max(1)).clamp(FEWEST_ROWS, self.rows);
        let keys = Vec::from_iter(piles.iter().map(|(source, kind)| (&*source.key, *kind)));
        for ((source, _), traces) in piles.iter().zip(self.best_of_piles(tx, &keys, share)?) {
            self.add(traces.into_iter().map(|trace| source.entry(trace)));
        }
        self.add_claims(tx, claims_on, &exactly, Bearing::On)?;
        self.add_claims(tx, claims_above, &above, Bearing::Enclosing)
    }

    /// Call this after `on_and_above`: of two entries for one note, the first is kept.
    pub(super) fn in_focus(&mut self, tx: &mut Tx<'_>, files: &[File]) -> Result<()> {
        super::focus::candidates(tx, files, self.filter, self.wanted).map(|found| self.gathered.append(found))
    }

    /// The claims and dangers on the folders that enclose an area.
    pub(super) fn warnings_above(&mut self, tx: &mut Tx<'_>, area: &Area) -> Result<()> {
        if !self.filter.allows_type(TraceType::Danger) {
            return Ok(());
        }
        let above = Scope::union(area.enclosing_keys().map(Scope::exactly));
        let claims = self.ask_claims(tx, &above);
        let piles = Vec::from_iter(area.enclosing_keys().map(|folder| (folder, TraceType::Danger)));
        let dangers = self.best_of_piles(tx, &piles, FEWEST_ROWS)?.into_iter().flatten();
        self.add(dangers.map(|trace| Entry::new(Mark::Trace(trace), Bearing::Enclosing)));
        self.add_claims(tx, claims, &above, Bearing::Enclosing)
    }

    /// The claims in a scope, and its strongest notes with its dangers and pins for certain.
    pub(super) fn inside(&mut self, tx: &mut Tx<'_>, scope: &Scope) -> Result<()> {
        let (limit, claims) = (self.rows, self.ask_claims(tx, scope));
        let search = NoteSearch {
            most_rows: self.bounded(SEARCH_ROWS),
            ..NoteSearch::exact(scope, self.filter, limit)
        };
        if self.strongest(tx, search, limit, Bearing::Inside)? {
            self.gathered.more = true;
            let filter = self.filter;
            for (low, high) in scope.ranges().iter().filter(|_| !filter.only_folders) {
                let pinned = tx.pinned_between(low, high, limit)?.into_iter().filter(|it| filter.allows(it));
                self.add(pinned.map(|trace| Entry::new(Mark::Trace(trace), Bearing::Inside)));
            }
        }
        self.add_claims(tx, claims, scope, Bearing::Inside)
    }

    /// Pins on the whole project are for every reader, their author too, whatever their type.
    pub(super) fn pinned_on_whole_project(&mut self, tx: &mut Tx<'_>) -> Result<()> {
        let pinned = tx.pinned_between("", "", self.rows)?;
        self.gathered.entries.retain(|entry| !entry.mark.is_pinned_on_whole_project());
        self.gathered
            .entries
            .extend(pinned.into_iter().map(|trace| Entry::new(Mark::Trace(trace), Bearing::On)));
        Ok(())
    }

    /// A few notes from a scope, other than those of `covered`.
    pub(super) fn near(&mut self, tx: &mut Tx<'_>, scope: &Scope, covered: &Scope) -> Result<()> {
        let most_rows = self.bounded(NEIGHBOUR_SEARCH_ROWS);
        let search =
            NoteSearch { except: covered, most_rows, ..NoteSearch::exact(scope, self.filter, NEIGHBOURS) };
        self.gathered.more |= self.strongest(tx, search, NEIGHBOURING_DANGERS, Bearing::Near)?;
        Ok(())
    }

    pub(super) fn footprints_inside(&mut self, tx: &mut Tx<'_>, scope: &Scope) -> Result<()> {
        let asked = self.ask_footprints(tx, scope, self.rows + 1);
        self.add_footprints(tx, asked, scope, PAST_FOOTPRINTS_INSIDE, Bearing::Inside)
    }

    /// For each key and type, about `most` different sentences: the newest, the strongest and the pinned.
    fn best_of_piles(
        &mut self,
        tx: &mut Tx<'_>,
        piles: &[(&str, TraceType)],
        most: usize,
    ) -> Result<Vec<Vec<Trace>>> {
        let newest = tx.newest_traces_on(piles, most + 1).by_list(tx)?;
        piles.iter().zip(newest).map(|(pile, newest)| self.best_of_pile(tx, *pile, newest, most)).collect()
    }

    fn best_of_pile(
        &mut self,
        tx: &mut Tx<'_>,
        (key, kind): (&str, TraceType),
        mut traces: Vec<Trace>,
        most: usize,
    ) -> Result<Vec<Trace>> {
        let filter = Filter { trace_type: Some(kind), ..self.filter.clone() };
        let mut rows = most;
        loop {
            let is_whole = traces.len() <= rows;
            traces.retain(|trace| filter.allows(trace));
            let has_faded = traces.is_empty();
            // Dangers that the reader has seen must not hide those behind them.
            if kind == TraceType::Danger && !is_whole {
                traces.retain(|trace| (self.wanted)(&Mark::Trace(trace.clone())));
            }
            if is_whole {
                return Ok(traces);
            }
            // Repeats take one line between them, so they must not use up the rows.
            let sentences = traces.iter().map(|trace| &trace.action).collect::<HashSet<_>>().len();
            if has_faded || 2 * sentences > most || rows >= PILE_ROWS {
                break;
            }
            rows = PILE_ROWS;
            traces = tx.newest_traces_on(&[(key, kind)], rows + 1).rows(tx)?;
        }
        let (limit, most_rows) = match kind {
            TraceType::Info if traces.len() > most => (STRONGEST_INFO, PILE_ROWS),
            _ => (most, SEARCH_ROWS),
        };
        let scope = Scope::exactly(key);
        let found =
            NoteSearch { most_rows: self.bounded(most_rows), ..NoteSearch::exact(&scope, &filter, limit) }
                .run(tx)?;
        self.gathered.more |= found.more && !found.traces.is_empty();
        traces.extend(found.traces);
        traces.extend(tx.pinned_between(key, key, self.rows)?.into_iter().filter(|it| filter.allows(it)));
        Ok(traces)
    }

    /// Adds the strongest notes that a search finds, and gives whether there are more.
    fn strongest(
        &mut self,
        tx: &mut Tx<'_>,
        search: NoteSearch<'_>,
        dangers: usize,
        bearing: Bearing,
    ) -> Result<bool> {
        let mut found = search.run(tx)?;
        // Dangers that the reader has seen, or left itself, must not hide those behind them.
        let is_in_vain = |trace: &Trace| !(self.wanted)(&Mark::Trace(trace.clone()));
        if found.more && !found.traces.is_empty() && found.traces.iter().all(is_in_vain) {
            found = NoteSearch { limit: MOST_ROWS, ..search }.run(tx)?;
        }
        if found.more && self.filter.trace_type.is_none() {
            let filter = Filter { trace_type: Some(TraceType::Danger), ..self.filter.clone() };
            found.traces.extend(NoteSearch { filter: &filter, limit: dangers, ..search }.run(tx)?.traces);
        }
        self.add(found.traces.into_iter().map(|trace| Entry::new(Mark::Trace(trace), bearing)));
        Ok(found.more)
    }

    fn ask_footprints(&self, tx: &mut Tx<'_>, scope: &Scope, most: usize) -> Pending<Footprint> {
        tx.footprints_in(if self.wants_warnings() { scope } else { Scope::NOTHING }, most)
    }

    /// From each range it keeps the footprints of active agents, and `most_past` of the others.
    fn add_footprints(
        &mut self,
        tx: &mut Tx<'_>,
        asked: Pending<Footprint>,
        scope: &Scope,
        most_past: usize,
        bearing: Bearing,
    ) -> Result<()> {
        let most_past = if self.filter.trace_type.is_none() { most_past } else { 0 };
        let mut ranges = asked.by_list(tx)?;
        let is_crowded = |found: &Vec<Footprint>| {
            self.may_hide_others(found.iter().filter(|it| it.active).cloned().map(Mark::Footprint))
        };
        if ranges.iter().any(is_crowded) {
            ranges = tx.footprints_in(scope, MOST_ROWS).by_list(tx)?;
        }
        for (stored, (low, high)) in ranges.into_iter().zip(scope.ranges()) {
            let found =
                self.unsaved.with_footprints(stored, |key| (low.as_str()..=high.as_str()).contains(&key));
            let (active, past): (Vec<_>, Vec<Footprint>) = found.into_iter().partition(|it| it.active);
            let kept = active.into_iter().chain(past.into_iter().take(most_past));
            self.add(kept.map(|footprint| Entry::new(Mark::Footprint(footprint), bearing)));
        }
        Ok(())
    }

    fn ask_claims(&self, tx: &mut Tx<'_>, scope: &Scope) -> Pending<HeldArea> {
        tx.claims_in(if self.wants_warnings() { scope } else { Scope::NOTHING }, tx.now, self.rows + 1)
    }

    fn add_claims(
        &mut self,
        tx: &mut Tx<'_>,
        asked: Pending<HeldArea>,
        scope: &Scope,
        bearing: Bearing,
    ) -> Result<()> {
        let (mut claims, unsaved) = (asked.rows(tx)?, self.unsaved);
        if self.may_hide_others(claims.iter().cloned().map(Mark::Claim)) {
            claims = tx.claims_in(scope, tx.now, MOST_ROWS).rows(tx)?;
        }
        let standing = claims.into_iter().map(Mark::Claim).filter(|claim| !unsaved.releases(claim));
        self.add(standing.map(|claim| Entry::new(claim, bearing)));
        Ok(())
    }

    /// Whether these marks reached the limit of rows while some are of no use to the reader, so that others may be missing.
    fn may_hide_others(&self, marks: impl Iterator<Item = Mark>) -> bool {
        let is_wanted = Vec::from_iter(marks.map(|mark| (self.wanted)(&mark)));
        is_wanted.len() > self.rows && is_wanted.contains(&false)
    }

    fn add(&mut self, entries: impl Iterator<Item = Entry>) {
        self.gathered.entries.extend(entries.filter(|entry| (self.wanted)(&entry.mark)));
    }

    /// Claims and footprints go with dangers. An author's name does not hide them, because models
    /// often give their own there.
    fn wants_warnings(&self) -> bool {
        self.filter.allows_type(TraceType::Danger)
            && self.filter.tags.is_empty()
            && self.filter.terms.is_empty()
    }

    /// Someone who asks for a tag or a word wants it found, however far down it is.
    fn bounded(&self, rows: usize) -> usize {
        if self.filter.reads_text() { usize::MAX } else { rows }
    }
}
