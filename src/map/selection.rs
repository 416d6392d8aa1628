//! The area that was clicked: its marks in full, and the branches that change it.

use std::io::Cursor;

use serde::Serialize;

use super::{
    agents::Roster, branches::BranchTable, code, files::Listing, finding::ListedFinding, moves::Moves,
    top::Top, tree::NodeKind, wire::Card,
};
use crate::{
    advice::files::{self, Files},
    base::{budget::Deadline, error::Result, text::fold},
    git::{CommitId, RepoPath, Repository},
    library::TraceStore,
    notes::{
        area::{Area, encloses},
        decay::Strength,
        mark::{Bearing, Drift, Entry, Mark},
        trace::{Trace, TraceType},
    },
    store::Link,
};

const FIRST_SHOWN: usize = 20;
const MOST_SHOWN: usize = 1000;

#[derive(Serialize)]
pub(super) struct Selection {
    path: String,
    /// `None` for an area that has no tile.
    sort: Option<NodeKind>,
    /// Its dangers, the claims and footprints, its other traces, and then the traces around and inside it.
    marks: Vec<Card>,
    conflicts: Vec<ListedFinding>,
    /// The branches that change it, as indexes into their table.
    branches: Vec<usize>,
    /// How many more there are, and how many the filter hides.
    more: usize,
    hidden: usize,
    /// Whether an agent would read it, as opposed to asking about it.
    is_file: bool,
}

/// Gathers a selection as the marks go by.
pub(super) struct Selector {
    pub(super) area: Area,
    /// The keys that a moved file had before, each with the last `seq` that is about it.
    former: Vec<(String, i64)>,
    traces: Top<(bool, bool, bool, Strength)>,
    marks: Vec<Mark>,
    has_marks_inside: bool,
    most: usize,
    matched: usize,
    hidden: usize,
}

impl Selector {
    pub(super) fn new(store: &TraceStore, area: Area, shown: usize) -> Result<Self> {
        let mut files = Files::of(store.workspace());
        let paths = store.engine.former_paths(files.observe(area.clone()))?;
        let former = paths
            .iter()
            .filter_map(|path| Some((path.area.key().to_owned(), path.last_seq(|it| files.confirms(it))?)))
            .collect();
        let most = shown.clamp(FIRST_SHOWN, MOST_SHOWN);
        Ok(Self {
            area,
            former,
            traces: Top::new(most),
            marks: Vec::new(),
            has_marks_inside: false,
            most,
            matched: 0,
            hidden: 0,
        })
    }

    /// The keys are where the trace was left, and where its file is now.
    pub(super) fn offer_trace(
        &mut self,
        keys: [&str; 2],
        seq: i64,
        (kind, strength): (TraceType, f64),
        is_shown: bool,
    ) {
        let (own, is_on) = (self.area.key(), self.is_on(keys[0], seq) || keys[1] == self.area.key());
        let (is_inside, is_around) = (keys.iter().any(|key| encloses(own, key)), encloses(keys[1], own));
        self.has_marks_inside |= is_inside && !is_on;
        if (is_on || is_inside || is_around) && self.count(is_shown) {
            self.traces.offer((is_on, kind == TraceType::Danger, is_around, Strength::of(strength)), seq);
        }
    }

    /// A claim on a folder holds for all that is in it, so it is listed there too.
    pub(super) fn offer(&mut self, mark: &Mark, is_shown: bool) {
        let (own, key) = (self.area.key(), mark.area().key());
        let is_here = encloses(own, key) || (matches!(mark, Mark::Claim(_)) && encloses(key, own));
        if is_here && self.count(is_shown) && self.marks.len() < self.most {
            self.marks.push(mark.clone());
        }
    }

    pub(super) fn load(&mut self, engine: &Link) -> Result<()> {
        let mut marks = [self.traces.load(engine)?, std::mem::take(&mut self.marks)].concat();
        marks.sort_by_key(|mark| {
            let is_trace = matches!(mark, Mark::Trace(_));
            (is_trace && !self.is_on(mark.area().key(), mark.seq()), is_trace && !mark.is_urgent())
        });
        self.marks = marks;
        Ok(())
    }

    pub(super) fn finish(
        self,
        store: &TraceStore,
        roster: &Roster,
        sort: Option<NodeKind>,
        (listing, branches, moves): (&Listing, &BranchTable, &Moves),
    ) -> Selection {
        let mut files = Files::of(store.workspace());

        let cards = self.marks.iter().map(|mark| {
            let moved_to = self.has_moved_here(mark.area().key(), mark.seq()).then(|| self.area.clone());
            let moved_to = moved_to.or_else(|| moves.destination(mark.area().key(), mark.seq()).cloned());
            let mut entry = Entry { moved_to, ..Entry::new(mark.clone(), Bearing::On) };
            if !mark.area().place().is_empty() {
                entry.located = files.find(&entry).and_then(|(located, _)| located);
            }
            let drift = match (files.drift(&entry), mark) {
                (Drift::Same, _) => None,
                (_, Mark::Trace(note)) if is_on_unlanded_work(store, branches, note) => Some("unlanded"),
                (Drift::Changed, _) => Some("changed"),
                (Drift::Gone, _) => Some("gone"),
            };
            let card = Card::full(mark, roster, drift).moved_to(entry.moved_to.as_ref());
            match entry.located.as_ref().and_then(|located| located.lines.as_ref()) {
                Some(lines) => card.at(lines, code::of(&mut files, listing, entry.area(), lines)),
                None => card,
            }
        });
        let is_here = |path: &RepoPath| encloses(self.area.key(), &fold(path));
        Selection {
            conflicts: branches.faults.iter().filter(|it| is_here(&it.path)).cloned().collect(),
            branches: (0..branches.rows.len())
                .filter(|at| branches.rows[*at].files.iter().any(is_here))
                .collect(),
            path: self.area.path().to_owned(),
            sort,
            marks: cards.collect(),
            more: self.matched - self.marks.len(),
            hidden: self.hidden,
            is_file: matches!(sort, Some(NodeKind::File | NodeKind::Absent)) && !self.has_marks_inside,
        }
    }

    fn is_on(&self, key: &str, seq: i64) -> bool {
        key == self.area.key() || self.has_moved_here(key, seq)
    }

    fn has_moved_here(&self, key: &str, seq: i64) -> bool {
        self.former.iter().any(|(former, up_to)| former == key && seq <= *up_to)
    }

    fn count(&mut self, is_shown: bool) -> bool {
        *(if is_shown { &mut self.matched } else { &mut self.hidden }) += 1;
        is_shown
    }
}

/// Whether a note was left on a version of its file that only its own branch has had.
fn is_on_unlanded_work(store: &TraceStore, branches: &BranchTable, note: &Trace) -> bool {
    let (origin, path) = (&note.origin, note.area.path());
    let shared_version = || {
        let repo = Repository::new(store.workspace().git()?, Deadline::Never);
        let bases = repo.merge_bases(&[CommitId::parse(&origin.head)?], &[repo.git.head_commit()?]).ok()?;
        let content = repo.content(Some(repo.file(*bases.first()?, path).ok()??)).ok()?;
        files::hash(Cursor::new(content.text()?), content.text()?.len() as u64).ok()
    };
    origin.branch != store.workspace().branch()
        && branches.has_work_on(&origin.branch, path)
        && shared_version() != origin.fingerprint
}
