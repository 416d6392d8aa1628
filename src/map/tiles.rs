//! Sums the marks up the tree, and opens only the folders that the window has room for.

use serde::Serialize;

use super::{
    heat::{Heat, TopTrace},
    tree::{Id, NodeKind, OTHER_AREAS, Places, ROOT},
    wire::LISTED_CHARACTERS,
};
use crate::{
    base::{error::Result, text::excerpt},
    store::Link,
};

/// Sizes in square pixels: the smallest tile, the smallest with a note, and the smallest open folder.
const SMALLEST_TILE: f64 = 1600.0;
const SMALLEST_WORDED: f64 = 3500.0;
const SMALLEST_OPEN: f64 = 9000.0;

/// The height of an open folder's title and padding.
const FRAME: f64 = 28.0;

/// A larger window gets larger tiles instead of more of them.
const MOST_PIXELS: f64 = 1_500_000.0;

/// Marked places are drawn larger than the others, so that they can be read in any repository.
/// Together they get up to this many times the room of the others, and each unit of size at most this share.
const MARKED_ROOM: f64 = 1.8;
const MOST_FOR_ONE: f64 = 0.03;
const LEAST_BOOST: f64 = 1.0;

/// The part of a folder that its children who did not fit may take.
const MOST_FOR_REST: f64 = 0.3;

#[derive(Serialize)]
pub(super) struct Tile {
    path: String,
    name: String,
    sort: NodeKind,
    weight: f32,
    files: u32,
    /// The marks on the place itself, for when it is drawn as a frame around its children.
    #[serde(skip_serializing_if = "Option::is_none")]
    own: Option<Face>,
    /// The marks on it and inside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    all: Option<Face>,
    #[serde(skip)]
    pixels: f64,
    /// Whether there is more to see by zooming in.
    holds: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Tile>,
}

#[derive(Serialize)]
struct Face {
    #[serde(flatten)]
    heat: Heat,
    lead: Option<TopTrace>,
}

impl Face {
    fn of(heat: &Heat) -> Option<Self> {
        (!heat.is_cold()).then(|| Self { lead: heat.lead(), heat: heat.clone() })
    }
}

impl Tile {
    /// Gives the tiles that have room for it the words of their leading note.
    pub(super) fn add_words(&mut self, engine: &Link) -> Result<()> {
        let (mut leads, mut tiles) = (Vec::new(), vec![self]);
        while let Some(tile) = tiles.pop() {
            let face = if tile.children.is_empty() { &mut tile.all } else { &mut tile.own };
            leads.extend(face.as_mut().and_then(|face| face.lead.as_mut()));
            tiles.extend(tile.children.iter_mut().filter(|child| child.pixels >= SMALLEST_WORDED));
        }
        let traces = engine.traces_numbered(leads.iter().map(|lead| lead.seq).collect::<Vec<_>>())?;
        for lead in leads {
            let trace = traces.iter().find(|trace| trace.seq == lead.seq);
            lead.text = trace.map(|trace| excerpt(&trace.action, LISTED_CHARACTERS)).unwrap_or_default();
        }
        Ok(())
    }
}

/// What a view has found on one node.
#[derive(Clone, Default)]
pub(super) struct Marks {
    /// Those that pass the filter.
    pub(super) heat: Heat,
    /// 0 for none, and more for urgent ones. It ignores the filter, which therefore moves nothing.
    size: u32,
}

impl Marks {
    pub(super) fn make_room(&mut self, is_urgent: bool) {
        self.size = self.size.max(if is_urgent { 3 } else { 2 });
    }

    /// A branch can change thousands of files, so each gets less room than a mark.
    pub(super) fn make_room_for_change(&mut self, branches: usize) {
        self.size = self.size.max(branches.min(2) as u32);
    }

    pub(super) fn make_room_for_conflict(&mut self) {
        self.size = 4;
    }

    pub(super) fn exist(&self) -> bool {
        self.size > 0
    }
}

#[derive(Clone, Default)]
struct Sum {
    heat: Heat,
    files: u32,
    /// The sizes of the marked places, and the number of files without marks.
    marked: u32,
    plain: u32,
    children: Vec<Id>,
}

struct Tiler<'a> {
    places: &'a Places<'a>,
    marks: &'a [Marks],
    sums: Vec<Sum>,
    boost: f64,
    /// How many of the top folder's children were on earlier pages.
    skip: usize,
}

pub(super) fn tiles(places: &Places<'_>, marks: &[Marks], top: Id, pixels: f64, skip: usize) -> Tile {
    let mut sums = vec![Sum::default(); places.len()];
    for id in (0..places.len()).rev() {
        let (node, (above, rest)) = (places.node(id), sums.split_at_mut(id));
        let (sum, is_file) = (&mut rest[0], node.sort == NodeKind::File);
        sum.heat.absorb(&marks[id].heat);
        sum.files += u32::from(is_file);
        sum.marked += marks[id].size;
        sum.plain += u32::from(is_file && !marks[id].exist());
        if id != ROOT && (id != OTHER_AREAS || sum.marked > 0) {
            let parent = &mut above[node.parent];
            parent.heat.absorb(&sum.heat);
            parent.files += sum.files;
            parent.marked += sum.marked;
            parent.plain += sum.plain;
            parent.children.push(id);
        }
    }
    let share = (MARKED_ROOM / f64::from(sums[top].marked.max(1))).min(MOST_FOR_ONE);
    let boost = (f64::from(sums[top].plain) * share).max(LEAST_BOOST);
    Tiler { places, marks, sums, boost, skip }.tile(top, pixels.clamp(SMALLEST_OPEN, MOST_PIXELS), true)
}

impl Tiler<'_> {
    fn weight(&self, id: Id) -> f64 {
        f64::from(self.sums[id].plain) + self.boost * f64::from(self.sums[id].marked)
    }

    fn tile(&self, mut id: Id, pixels: f64, is_top: bool) -> Tile {
        let mut name = self.places.node(id).name().to_owned();
        // A chain such as `src/main/java` is one tile, and not three frames.
        while let [only] = self.sums[id].children[..]
            && !is_top
            && !self.marks[id].exist()
            && self.places.node(id).sort != NodeKind::Group
            && !self.sums[only].children.is_empty()
        {
            let (outer, inner) = (self.places.node(id), self.places.node(only));
            name += inner.path.get(outer.path.len()..).unwrap_or(inner.name());
            id = only;
        }
        let (node, sum) = (self.places.node(id), &self.sums[id]);
        let holds = !sum.children.is_empty();
        Tile {
            path: node.path.clone(),
            name,
            sort: node.sort,
            weight: self.weight(id) as f32,
            files: sum.files,
            own: Face::of(&self.marks[id].heat).filter(|_| holds),
            all: Face::of(&sum.heat),
            pixels,
            holds,
            children: if pixels >= SMALLEST_OPEN { self.children(id, pixels, is_top) } else { Vec::new() },
        }
    }

    fn children(&self, id: Id, pixels: f64, is_top: bool) -> Vec<Tile> {
        let mut ids = self.sums[id].children.clone();
        // The frame takes some room, which also ends any depth of nesting.
        let pixels = (pixels - FRAME * pixels.sqrt()).max(SMALLEST_TILE);
        let heavier = |a: &Id, b: &Id| self.weight(*b).total_cmp(&self.weight(*a));
        let by_name = |a: &Id, b: &Id| self.places.node(*a).path.cmp(&self.places.node(*b).path);
        let need = |id: &Id| (self.sums[*id].heat.urgency().to_bits(), self.sums[*id].marked > 0);
        ids.sort_by(|a, b| need(b).cmp(&need(a)).then_with(|| heavier(a, b)).then_with(|| by_name(a, b)));
        if is_top && self.skip < ids.len() {
            ids.drain(..self.skip);
        }
        let total: f64 = ids.iter().map(|id| self.weight(*id)).sum();
        let least_weight = total * SMALLEST_TILE / pixels;
        // A tile with no mark and no room for its name would say nothing.
        let says_something =
            |id: &&Id| is_top || self.sums[**id].marked > 0 || self.weight(**id) >= least_weight;
        let (wanted, room) = (ids.iter().filter(says_something).count(), pixels / SMALLEST_TILE);
        let shown = if wanted as f64 > room + 1.0 { (room * (1.0 - MOST_FOR_REST)) as usize } else { wanted };
        if shown == 0 {
            return Vec::new();
        }
        let rest = if ids.len() > shown + 1 { ids.split_off(shown) } else { Vec::new() };
        ids.sort_by(|a, b| heavier(a, b).then_with(|| by_name(a, b)));
        let weight = |id: Id| self.weight(id).max(least_weight);
        let drawn: f64 = ids.iter().map(|id| weight(*id)).sum();
        let rest = (!rest.is_empty()).then(|| self.rest(id, &rest, (least_weight, total * MOST_FOR_REST)));
        let drawn = drawn + rest.as_ref().map_or(0.0, |rest| f64::from(rest.weight));
        let tile =
            |id| Tile { weight: weight(id) as f32, ..self.tile(id, pixels * weight(id) / drawn, false) };
        ids.into_iter().map(tile).chain(rest).collect()
    }

    fn rest(&self, parent: Id, ids: &[Id], (least, most): (f64, f64)) -> Tile {
        let mut all = Heat::default();
        ids.iter().for_each(|id| all.absorb(&self.sums[*id].heat));
        Tile {
            path: self.places.node(parent).path.clone(),
            name: format!("+{}", ids.len()),
            sort: NodeKind::Rest,
            weight: ids.iter().map(|id| self.weight(*id)).sum::<f64>().min(most).max(least) as f32,
            files: ids.iter().map(|id| self.sums[*id].files).sum(),
            own: None,
            all: Face::of(&all),
            pixels: 0.0,
            holds: true,
            children: Vec::new(),
        }
    }
}
