//! Collects the marks that a briefing chooses from, reading a bounded number of rows.

use std::collections::{HashMap, HashSet};

use super::{moves, rows::Tx, search::Search};
use crate::{
    brief::{self, Bearing, Briefing, Drift, Entry, Gathered, Mark, Reader},
    model::{
        area::Area,
        error::Result,
        query::Filter,
        scope::Scope,
        time::Millis,
        trace::{Trace, TraceType},
    },
    repo::{FileState, Workspace},
};

/// The cheapest line, in tokens. It turns a budget into a number of rows worth reading.
const TOKENS_PER_LINE: usize = 10;
const FEWEST_ROWS: usize = 8;
const MOST_ROWS: usize = 1000;

/// Index rows that one turn of a search may read for what was asked about, and for neighbours.
const SEARCH_ROWS: usize = 4096;
const NEIGHBOUR_SEARCH_ROWS: usize = 256;

const NEIGHBOURS: usize = 3;
const NEIGHBOURING_DANGERS: usize = 2;
const FOOTPRINTS_PER_FILE: usize = 4;

pub(crate) struct Gatherer<'a> {
    workspace: &'a Workspace,
    filter: &'a Filter,
    max_tokens: usize,
    /// Each file is read once.
    files: HashMap<String, FileState>,
    taken: HashSet<i64>,
    pub(crate) gathered: Gathered,
}

impl<'a> Gatherer<'a> {
    pub(crate) fn new(workspace: &'a Workspace, filter: &'a Filter, max_tokens: usize) -> Self {
        let gathered = Gathered::default();
        Self { workspace, filter, max_tokens, files: HashMap::new(), taken: HashSet::new(), gathered }
    }

    /// As many rows as could fit.
    pub(super) fn rows(&self) -> usize {
        (self.max_tokens / TOKENS_PER_LINE).clamp(FEWEST_ROWS, MOST_ROWS)
    }

    /// Every mark on these areas, on their earlier paths and on the folders that enclose them.
    pub(crate) fn on_and_above(&mut self, tx: &mut Tx<'_>, areas: &[Area]) -> Result<()> {
        // Twice a fair share, since some areas have few notes and some notes are repeats.
        let share = (2 * self.rows() / areas.len().max(1)).clamp(FEWEST_ROWS, self.rows());
        for area in areas {
            self.traces_on(tx, area.key(), share, |trace| Entry::new(Mark::Trace(trace), Bearing::On))?;
            if self.is_unfiltered() {
                let footprints = tx.footprints_on(area.key(), FOOTPRINTS_PER_FILE)?;
                self.add(
                    footprints
                        .into_iter()
                        .map(|footprint| Entry::new(Mark::Footprint(footprint), Bearing::On)),
                );
            }
        }
        for area in areas {
            let state = file_state(&mut self.files, self.workspace, area);
            for former in moves::former_paths(tx, self.workspace, area, state)? {
                let moved = |trace| Entry {
                    moved_to: Some(area.clone()),
                    ..Entry::new(Mark::Trace(trace), Bearing::On)
                };
                self.traces_on(tx, former.key(), share, moved)?;
            }
        }
        let mut folders: Vec<&str> = areas.iter().flat_map(Area::enclosing_keys).collect();
        folders.sort_unstable();
        folders.dedup();
        for folder in &folders {
            self.traces_on(tx, folder, share, |trace| Entry::new(Mark::Trace(trace), Bearing::Enclosing))?;
        }
        self.claims(tx, &Scope::union(areas.iter().map(|area| Scope::exactly(area.key()))), Bearing::On)?;
        self.claims(tx, &Scope::union(folders.into_iter().map(Scope::exactly)), Bearing::Enclosing)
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

    pub(crate) fn compose(&mut self, now: Millis) -> Briefing {
        let (files, workspace) = (&mut self.files, self.workspace);
        let mut drift = |entry: &Entry| {
            let Mark::Trace(Trace { origin, .. }) = &entry.mark else { return Drift::Same };
            match origin.fingerprint.map(|then| (then, file_state(files, workspace, entry.area()))) {
                Some((_, FileState::Missing)) => Drift::Gone,
                Some((then, FileState::Present(now))) if then != now => Drift::Changed,
                _ => Drift::Same,
            }
        };
        let reader =
            Reader { now, branch: workspace.branch(), max_tokens: self.max_tokens, drift: &mut drift };
        brief::compose(&self.gathered, reader)
    }

    fn traces_on(
        &mut self,
        tx: &mut Tx<'_>,
        key: &str,
        most: usize,
        entry: impl Fn(Trace) -> Entry,
    ) -> Result<()> {
        let filter = self.filter;
        for kind in tx.types_on(key)?.into_iter().filter(|kind| filter.allows_type(*kind)) {
            let mut traces = tx.newest_traces_on(key, kind, most + 1)?;
            // The newest are enough for plain info. An older danger or tip may be the strongest.
            let is_cut = traces.len() > most;
            let wanted = |trace: &Trace| {
                trace.strength >= filter.min_strength
                    && filter.allows_text(&trace.agent_id, &trace.action, || trace.tags.clone())
            };
            traces.retain(wanted);
            if is_cut && (kind != TraceType::Info || traces.len() <= most) {
                let (scope, filter) =
                    (Scope::exactly(key), Filter { trace_type: Some(kind), ..filter.clone() });
                let search =
                    Search { most_rows: self.bounded(SEARCH_ROWS), ..Search::exact(&scope, &filter, most) };
                let found = search.run(tx)?;
                self.gathered.more |= found.more && !found.traces.is_empty();
                traces.extend(found.traces);
            } else {
                self.gathered.more |= is_cut;
            }
            self.add(traces.into_iter().map(&entry));
        }
        Ok(())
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

    fn claims(&mut self, tx: &mut Tx<'_>, scope: &Scope, bearing: Bearing) -> Result<()> {
        if self.filter.allows_type(TraceType::Danger) && !self.filter.reads_text() {
            let claims = tx.claims_in(scope, tx.now, self.rows() + 1)?;
            self.add(claims.into_iter().map(|claim| Entry::new(Mark::Claim(claim), bearing)));
        }
        Ok(())
    }

    fn add(&mut self, entries: impl Iterator<Item = Entry>) {
        self.gathered.entries.extend(entries.filter(|entry| self.taken.insert(entry.mark.seq())));
    }

    fn is_unfiltered(&self) -> bool {
        self.filter.trace_type.is_none() && !self.filter.reads_text()
    }

    /// Someone who asks for a tag or a word wants it found, however far down it is.
    fn bounded(&self, rows: usize) -> usize {
        if self.filter.reads_text() { usize::MAX } else { rows }
    }
}

fn file_state(files: &mut HashMap<String, FileState>, workspace: &Workspace, area: &Area) -> FileState {
    *files.entry(area.path().to_owned()).or_insert_with(|| workspace.file_state(area))
}
