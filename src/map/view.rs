//! Everything that the page shows.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Map,
    agents::Agent,
    conflict::{Conflict, Sides},
    forecast::Forecast,
    locked,
    moves::Moves,
    selection::{Selection, Selector},
    tally::{Known, Tally},
    tiles,
    tiles::Tile,
    tree::{Id, Places, ROOT},
    wire::{Card, time_of},
};
use crate::{
    base::{error::Result, time::Millis},
    notes::{mark::Mark, query::DEFAULT_MIN_INTENSITY},
};

pub(super) const DANGERS: usize = 5;
pub(super) const RECENT: usize = 20;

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
    /// `lines` for the lines of work, and the conflict whose code is shown there.
    view: String,
    conflict: String,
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
    /// The strength below which agents no longer hear of a trace.
    faintest: f64,
    #[serde(serialize_with = "shared")]
    forecast: Arc<Forecast>,
    /// Those that pass the filters and, on the treemap, are in the folder zoomed into.
    conflicts: Vec<Conflict>,
    /// The conflict asked for, or else the first, with its code.
    opened: Option<(Conflict, Option<Sides>)>,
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
    // Taken first, so that a change during the pass is fetched again.
    let pulse = map.pulse()?;
    let (store, engine) = (&*map.store, &map.store.engine);
    let ((files, version), (forecast, _)) = (map.files().get(), map.forecast.get());
    let selected = (!asked.at.is_empty()).then(|| map.area(&asked.at));
    let (selected, signatures) = (selected.transpose(), locked(&map.signatures).clone());
    let count = |moves| {
        let selector = selected.clone().ok().flatten().map(|area| Selector::new(store, area, asked.shown));
        let known = Known { forecast: &forecast, moves, signatures: &signatures };
        Tally::of(engine, Places::new(&files.tree), asked, selector.transpose()?, known)
    };
    let (earlier, later): (Arc<Moves>, Arc<Moves>);
    earlier = locked(&map.moves).clone();
    let (mut tally, mut moves) = (count(&earlier)?, &earlier);
    let question = (std::mem::take(&mut tally.missing), version);
    if question != earlier.question {
        later = Arc::new(Moves::find(store, &files, question)?);
        *locked(&map.moves) = later.clone();
        if !(earlier.destinations.is_empty() && later.destinations.is_empty()) {
            (tally, moves) = (count(&later)?, &later);
        }
    }
    tally.selector.as_mut().map(|selector| selector.load(engine)).transpose()?;
    let (dangers, mut recent) = (tally.dangers.load(engine)?, tally.newest.load(engine)?);
    let (authors, tags, top) = (tally.authors(), tally.tags(), tally.top());
    let Tally {
        now, has_edits, places, marks, roster, counts, presence, contested, conflicts, selector, ..
    } = tally;
    *locked(&map.signatures) = roster.signatures();
    recent.extend(presence);
    recent.sort_by_key(|mark| Reverse((time_of(mark), mark.seq())));
    recent.truncate(RECENT);
    let mut tiles = tiles::tiles(&places, &marks, top, asked.pixels.into(), asked.skip.parse().unwrap_or(0));
    tiles.add_words(engine)?;
    let card = |mark: &Mark| Card::listed(mark, &roster).moved_to(moves.destinations.get(mark.area().key()));
    let listed = |marks: &[Mark]| marks.iter().map(card).collect::<Vec<_>>();
    let opened = forecast.conflicts.iter().find(|conflict| conflict.id == asked.conflict);
    let opened = opened.or(conflicts.first().copied().filter(|_| asked.conflict.is_empty()));
    let selection = selector.map(|selector| {
        let sort = places.find(selector.area.key()).map(|id| places.node(id).sort);
        selector.finish(store, &roster, sort, (&files, &forecast, moves))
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
        forecast: forecast.clone(),
        opened: opened.filter(|_| asked.view == "lines").map(|it| (it.clone(), it.sides.as_deref().cloned())),
        conflicts: conflicts.into_iter().cloned().collect(),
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
    })
}

fn shared<S: serde::Serializer>(
    forecast: &Arc<Forecast>,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    forecast.as_ref().serialize(serializer)
}

fn trail(places: &Places<'_>, top: Id) -> Vec<(String, String)> {
    let folders = places.ancestry(top).filter(|id| *id != ROOT).map(|id| places.node(id));
    let mut trail: Vec<_> = folders.map(|node| (node.name().to_owned(), node.path.clone())).collect();
    trail.reverse();
    trail
}
