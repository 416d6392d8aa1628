//! Everything that the page shows.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Map,
    agents::Agent,
    branches::BranchTable,
    finding::ListedFinding,
    locked,
    moves::Moves,
    refreshed::Refreshed,
    selection::{Selection, Selector},
    tally::{Known, Tally},
    tiles,
    tiles::Tile,
    told::Told,
    tree::{Id, Places, ROOT},
    wire::{Card, time_of},
};
use crate::{
    base::{error::Result, text::fold, time::Millis},
    notes::{mark::Mark, query::DEFAULT_MIN_INTENSITY},
};

pub(super) const DANGERS: usize = 5;
pub(super) const RECENT: usize = 20;
const MOST_FOUND: usize = 8;

/// The page's own address, and the room that it has.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ViewQuery {
    /// The folder zoomed into, and the area selected.
    #[serde(rename = "in")]
    pub(super) within: String,
    at: String,
    /// Filters, of which an empty one allows anything. Kinds are joined by commas.
    pub(super) kind: String,
    pub(super) agent: String,
    pub(super) tag: String,
    pub(super) q: String,
    /// How many of the selection's marks to give.
    shown: usize,
    /// How many children of the folder zoomed into to pass over.
    skip: String,
    /// It is empty for the map of files.
    view: String,
    pixels: u32,
}

#[derive(Serialize)]
pub(super) struct View {
    pulse: String,
    now: Millis,
    project: String,
    branch: String,
    store: String,
    user: String,
    /// The strength below which agents no longer hear of a note.
    faintest: f64,
    branches: BranchTable,
    /// The positions of those that pass the filters.
    listed: Vec<usize>,
    /// Those that pass the filters and, on the treemap, are in the folder zoomed into.
    conflicts: Vec<ListedFinding>,
    told: Vec<Told>,
    /// The files and folders whose paths hold the text searched for.
    files: Vec<String>,
    /// The notes that were resolved through this map, and that it can restore.
    resolved: Vec<Card>,
    /// Whether the project has no live mark at all.
    empty: bool,
    /// The name and path of each folder from the root down to the tiles.
    trail: Vec<(String, String)>,
    tiles: Tile,
    /// How many marks of each kind the tiles would hold if that kind were shown.
    counts: BTreeMap<&'static str, u32>,
    dangers: Vec<Card>,
    /// The footprints on each file that two agents are changing.
    contested: Vec<Vec<Card>>,
    recent: Vec<Card>,
    agents: Vec<Agent>,
    /// What the filters can be set to.
    authors: Vec<String>,
    tags: Vec<String>,
    selection: Option<Selection>,
    /// Why there is no selection, where one was asked for.
    problem: Option<String>,
}

pub(super) fn of(map: &Map, asked: &ViewQuery) -> Result<View> {
    // The table of branches has nothing to draw until the looks have ended, so they start at once.
    if !asked.view.is_empty() {
        map.looks.iter().for_each(Refreshed::refresh);
    }
    // The pulse is taken first, so that a change during the pass is fetched again.
    let pulse = map.pulse()?;
    let (store, engine) = (&*map.store, &map.store.engine);
    let ((files, version), branches) = (map.files().get(), map.branches());
    let selected = (!asked.at.is_empty()).then(|| map.area(&asked.at));
    let (selected, signatures) = (selected.transpose(), locked(&map.signatures).clone());
    let count = |moves| {
        let selector = selected.clone().ok().flatten().map(|area| Selector::new(store, area, asked.shown));
        let known = Known { branches: &branches, listing: &files, moves, signatures: &signatures };
        Tally::of(engine, Places::new(&files.tree), asked, selector.transpose()?, known)
    };
    let (earlier, later): (Arc<Moves>, Arc<Moves>);
    earlier = locked(&map.moves).clone();
    let (mut tally, mut moves) = (count(&earlier)?, &earlier);
    let question = (std::mem::take(&mut tally.strays), version);
    if question != earlier.question {
        later = Arc::new(Moves::find(store, &files, question)?);
        *locked(&map.moves) = later.clone();
        if !(earlier.is_empty() && later.is_empty()) {
            (tally, moves) = (count(&later)?, &later);
        }
    }
    tally.selector.as_mut().map(|selector| selector.load(engine)).transpose()?;
    let (dangers, mut recent) = (tally.dangers.load(engine)?, tally.newest.load(engine)?);
    let (authors, tags, top) = (tally.authors(), tally.tags(), tally.top());
    let listed_branches = tally.listed(&branches);
    let Tally {
        now, has_edits, places, marks, roster, counts, presence, contested, conflicts, selector, ..
    } = tally;
    *locked(&map.signatures) = roster.signatures();
    recent.extend(presence);
    recent.sort_by_key(|mark| Reverse((time_of(mark), mark.seq())));
    recent.truncate(RECENT);
    let mut tiles = tiles::tiles(&places, &marks, top, asked.pixels.into(), asked.skip.parse().unwrap_or(0));
    tiles.add_words(engine)?;
    let card =
        |mark: &Mark| Card::listed(mark, &roster).moved_to(moves.destination(mark.area().key(), mark.seq()));
    let listed = |marks: &[Mark]| marks.iter().map(card).collect::<Vec<_>>();
    let found = Some(fold(asked.q.trim()))
        .filter(|text| !text.is_empty())
        .map(|text| files.tree.containing(&text, MOST_FOUND));
    let resolved = Vec::from_iter(locked(&map.resolved).iter().cloned().map(Mark::Trace));
    let selection = selector.map(|selector| {
        let sort = places.find(selector.area.key()).map(|id| places.node(id).sort);
        selector.finish(store, &roster, sort, (&files, &branches, moves))
    });
    let workspace = store.workspace();
    let root = workspace.git().map(|git| git.main_root()).or_else(|| workspace.root().map(Into::into));
    let project = root.as_deref().and_then(|root| root.file_name()).unwrap_or("project".as_ref());
    Ok(View {
        pulse,
        now,
        project: project.to_string_lossy().into_owned(),
        branch: workspace.branch(),
        store: store.engine.describe(),
        user: map.user.clone(),
        faintest: DEFAULT_MIN_INTENSITY,
        listed: listed_branches,
        conflicts: conflicts.into_iter().cloned().collect(),
        told: if asked.view.is_empty() { Vec::new() } else { Told::listed(&map.looks[0].get().0.told, None) },
        files: found.into_iter().flatten().map(|id| places.node(id).path.clone()).collect(),
        resolved: listed(&resolved),
        empty: authors.is_empty() && !has_edits,
        trail: trail(&places, top),
        tiles,
        counts,
        dangers: listed(&dangers),
        contested: contested.values().map(|edits| listed(edits)).collect(),
        recent: listed(&recent),
        authors,
        tags,
        selection,
        problem: selected.err().map(|error| error.to_string()),
        agents: roster.finish(&store.team(store.reads_plans())),
        branches,
    })
}

fn trail(places: &Places<'_>, top: Id) -> Vec<(String, String)> {
    let folders = places.ancestry(top).filter(|id| *id != ROOT).map(|id| places.node(id));
    let mut trail: Vec<_> = folders.map(|node| (node.name().to_owned(), node.path.clone())).collect();
    trail.reverse();
    trail
}
