//! Collects the marks that a briefing chooses from, reading a bounded number of rows.

use std::collections::{HashMap, HashSet};

use super::{
    moves::{self, FormerPath},
    rows::Tx,
    search::Search,
};
use crate::{
    brief::{self, Bearing, Briefing, Drift, Entry, Gathered, Mark, Reader},
    model::{
        area::Area,
        error::Result,
        query::Filter,
        scope::Scope,
        time::Millis,
        trace::{Origin, Trace, TraceType},
    },
    repo::{FileState, Workspace},
};

/// The cheapest line, in tokens. It turns a budget into a number of rows worth reading.
const TOKENS_PER_LINE: usize = 10;
const FEWEST_ROWS: usize = 8;
const MOST_ROWS: usize = 1000;
const SHARES: usize = 3;

/// How deep one key's traces are read, past repeats or for the strongest info.
const PILE_ROWS: usize = 400;
const STRONGEST_INFO: usize = 4;

/// Index rows that one turn of a search may read for what was asked about, and for neighbours.
const SEARCH_ROWS: usize = 4096;
const NEIGHBOUR_SEARCH_ROWS: usize = 256;

const NEIGHBOURS: usize = 3;
const NEIGHBOURING_DANGERS: usize = 2;
const FOOTPRINTS_READ: usize = 16;
/// Of agents that are no longer active.
const PAST_FOOTPRINTS: usize = 1;

/// A key whose traces concern the areas asked about.
struct Source<'a> {
    key: String,
    bearing: Bearing,
    moved_to: Option<&'a Area>,
    up_to: i64,
}

impl Source<'_> {
    fn on(key: &str, bearing: Bearing) -> Self {
        Self { key: key.to_owned(), bearing, moved_to: None, up_to: i64::MAX }
    }
}

pub(crate) struct Gatherer<'a> {
    workspace: &'a Workspace,
    filter: &'a Filter,
    max_tokens: usize,
    /// Each file is read once.
    files: HashMap<String, FileState>,
    taken: HashSet<i64>,
    unrecorded_moves: Vec<(Area, Area)>,
    pub(crate) gathered: Gathered,
}

impl<'a> Gatherer<'a> {
    pub(crate) fn new(workspace: &'a Workspace, filter: &'a Filter, max_tokens: usize) -> Self {
        let gathered = Gathered::default();
        Self {
            workspace,
            filter,
            max_tokens,
            files: HashMap::new(),
            taken: HashSet::new(),
            unrecorded_moves: Vec::new(),
            gathered,
        }
    }

    /// As many rows as could fit.
    pub(crate) fn rows(&self) -> usize {
        (self.max_tokens / TOKENS_PER_LINE).clamp(FEWEST_ROWS, MOST_ROWS)
    }

    /// Every mark on these areas, on their earlier paths and on the folders that enclose them.
    pub(crate) fn on_and_above(&mut self, tx: &mut Tx<'_>, areas: &[Area]) -> Result<()> {
        let mut sources = Vec::new();
        for area in areas {
            self.footprints_on(tx, area)?;
            sources.push(Source::on(area.key(), Bearing::On));
            let state = file_state(&mut self.files, self.workspace, area);
            for FormerPath { area: old, up_to, unrecorded } in
                moves::former_paths(tx, self.workspace, area, state)?
            {
                sources.push(Source { moved_to: Some(area), up_to, ..Source::on(old.key(), Bearing::On) });
                self.unrecorded_moves.extend(unrecorded.then(|| (old, area.clone())));
            }
        }
        let mut folders: Vec<&str> = areas.iter().flat_map(Area::enclosing_keys).collect();
        folders.sort_unstable();
        folders.dedup();
        sources.extend(folders.iter().map(|folder| Source::on(folder, Bearing::Enclosing)));
        let mut piles = Vec::new();
        for (source, kinds) in sources.iter().zip(tx.types_on(sources.iter().map(|source| &*source.key))?) {
            piles.extend(
                kinds.into_iter().filter(|kind| self.filter.allows_type(*kind)).map(|kind| (source, kind)),
            );
        }
        // More than a fair share, since some piles are small and some notes are in several.
        let share = (SHARES * self.rows() / piles.len().max(1)).clamp(FEWEST_ROWS, self.rows());
        let keys = Vec::from_iter(piles.iter().map(|(source, kind)| (&*source.key, *kind)));
        for ((source, _), traces) in piles.iter().zip(self.best_of_piles(tx, &keys, share)?) {
            let moved_to = source.moved_to;
            let entry = |trace| Entry {
                mark: Mark::Trace(trace),
                bearing: source.bearing,
                moved_to: moved_to.cloned(),
            };
            self.add(traces.into_iter().filter(|trace| trace.seq <= source.up_to).map(entry));
        }
        self.claims(tx, &Scope::union(areas.iter().map(|area| Scope::exactly(area.key()))), Bearing::On)?;
        self.claims(tx, &Scope::union(folders.into_iter().map(Scope::exactly)), Bearing::Enclosing)
    }

    /// The claims and dangers on the folders that enclose an area.
    pub(super) fn warnings_above(&mut self, tx: &mut Tx<'_>, area: &Area) -> Result<()> {
        if !self.filter.allows_type(TraceType::Danger) {
            return Ok(());
        }
        let piles = Vec::from_iter(area.enclosing_keys().map(|folder| (folder, TraceType::Danger)));
        let dangers = self.best_of_piles(tx, &piles, FEWEST_ROWS)?.into_iter().flatten();
        self.add(dangers.map(|trace| Entry::new(Mark::Trace(trace), Bearing::Enclosing)));
        self.claims(tx, &Scope::union(area.enclosing_keys().map(Scope::exactly)), Bearing::Enclosing)
    }

    /// The claims in a scope, and its strongest traces with the dangers among them for certain.
    pub(crate) fn inside(&mut self, tx: &mut Tx<'_>, scope: &Scope, limit: usize) -> Result<()> {
        self.claims(tx, scope, Bearing::Inside)?;
        let search =
            Search { most_rows: self.bounded(SEARCH_ROWS), ..Search::exact(scope, self.filter, limit) };
        self.gathered.more |= self.strongest(tx, search, limit, Bearing::Inside)?;
        Ok(())
    }

    /// A few traces from a scope, other than those of `covered`.
    pub(super) fn near(&mut self, tx: &mut Tx<'_>, scope: &Scope, covered: &Scope) -> Result<()> {
        let most_rows = self.bounded(NEIGHBOUR_SEARCH_ROWS);
        let search = Search { except: covered, most_rows, ..Search::exact(scope, self.filter, NEIGHBOURS) };
        self.gathered.more |= self.strongest(tx, search, NEIGHBOURING_DANGERS, Bearing::Near)?;
        Ok(())
    }

    pub(super) fn found_moves(&self) -> bool {
        !self.unrecorded_moves.is_empty()
    }

    /// Writes down the moves that only content showed, so that they outlast the reader's next edit.
    pub(crate) fn record_moves(&mut self, tx: &mut Tx<'_>) -> Result<()> {
        if self.found_moves() {
            moves::record(tx, std::mem::take(&mut self.unrecorded_moves))
        } else {
            Ok(())
        }
    }

    pub(crate) fn compose(&mut self, now: Millis) -> Briefing {
        let (files, workspace) = (&mut self.files, self.workspace);
        let mut drift = |entry: &Entry| {
            let Mark::Trace(Trace { origin, .. }) = &entry.mark else { return Drift::Same };
            drift(origin, || file_state(files, workspace, entry.area()))
        };
        let reader =
            Reader { now, branch: workspace.branch(), max_tokens: self.max_tokens, drift: &mut drift };
        brief::compose(&self.gathered, reader)
    }

    /// For each key and type, about `most` different sentences: the newest, and the strongest.
    fn best_of_piles(
        &mut self,
        tx: &mut Tx<'_>,
        piles: &[(&str, TraceType)],
        most: usize,
    ) -> Result<Vec<Vec<Trace>>> {
        let newest = tx.newest_traces_on(piles, most + 1)?;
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
        let wanted = |trace: &Trace| {
            trace.strength >= filter.min_strength
                && filter.allows_text(&trace.agent_id, &trace.action, || trace.tags.clone())
        };
        let mut rows = most;
        loop {
            let is_whole = traces.len() <= rows;
            traces.retain(wanted);
            if is_whole {
                return Ok(traces);
            }
            // Repeats take one line between them, so they must not use up the rows.
            let sentences = traces.iter().map(|trace| &trace.action).collect::<HashSet<_>>().len();
            if traces.is_empty() || 2 * sentences > most || rows >= PILE_ROWS {
                break;
            }
            rows = PILE_ROWS;
            traces = tx.newest_traces_on(&[(key, kind)], rows + 1)?.pop().unwrap_or_default();
        }
        let (limit, most_rows) = match kind {
            TraceType::Info if traces.len() > most => (STRONGEST_INFO, PILE_ROWS),
            _ => (most, SEARCH_ROWS),
        };
        let scope = Scope::exactly(key);
        let found =
            Search { most_rows: self.bounded(most_rows), ..Search::exact(&scope, &filter, limit) }.run(tx)?;
        self.gathered.more |= found.more && !found.traces.is_empty();
        traces.extend(found.traces);
        Ok(traces)
    }

    /// Gives whether there are more.
    fn strongest(
        &mut self,
        tx: &mut Tx<'_>,
        search: Search<'_>,
        dangers: usize,
        bearing: Bearing,
    ) -> Result<bool> {
        let mut found = search.run(tx)?;
        if found.more && self.filter.trace_type.is_none() {
            let filter = Filter { trace_type: Some(TraceType::Danger), ..self.filter.clone() };
            found.traces.extend(Search { filter: &filter, limit: dangers, ..search }.run(tx)?.traces);
        }
        self.add(found.traces.into_iter().map(|trace| Entry::new(Mark::Trace(trace), bearing)));
        Ok(found.more)
    }

    fn footprints_on(&mut self, tx: &mut Tx<'_>, area: &Area) -> Result<()> {
        if self.wants_warnings() {
            let (active, past): (Vec<_>, Vec<_>) =
                tx.footprints_on(area.key(), FOOTPRINTS_READ)?.into_iter().partition(|it| it.active);
            let past =
                past.into_iter().take(if self.filter.trace_type.is_none() { PAST_FOOTPRINTS } else { 0 });
            self.add(
                active
                    .into_iter()
                    .chain(past)
                    .map(|footprint| Entry::new(Mark::Footprint(footprint), Bearing::On)),
            );
        }
        Ok(())
    }

    fn claims(&mut self, tx: &mut Tx<'_>, scope: &Scope, bearing: Bearing) -> Result<()> {
        if self.wants_warnings() {
            let claims = tx.claims_in(scope, tx.now, self.rows() + 1)?;
            self.add(claims.into_iter().map(|claim| Entry::new(Mark::Claim(claim), bearing)));
        }
        Ok(())
    }

    fn add(&mut self, entries: impl Iterator<Item = Entry>) {
        self.gathered.entries.extend(entries.filter(|entry| self.taken.insert(entry.mark.seq())));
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

/// `file` is called only for a trace that was left on one.
pub(crate) fn drift(origin: &Origin, file: impl FnOnce() -> FileState) -> Drift {
    match origin.fingerprint.map(|then| (then, file())) {
        Some((_, FileState::Missing)) => Drift::Gone,
        Some((then, FileState::Present(now))) if then != now => Drift::Changed,
        _ => Drift::Same,
    }
}

fn file_state(files: &mut HashMap<String, FileState>, workspace: &Workspace, area: &Area) -> FileState {
    *files.entry(area.path().to_owned()).or_insert_with(|| workspace.file_state(area))
}
