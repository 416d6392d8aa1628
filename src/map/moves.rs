//! Finds where noted files have moved to, so that their notes colour the new tile.
//!
//! The engine can say what a file used to be called, and not what became of a name. So this guesses
//! at new names, and keeps those that the engine and the disk confirm as they would for an agent.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use super::files::Listing;
use crate::{
    advice::files::Files,
    base::{error::Result, text::fold},
    library::TraceStore,
    notes::{
        area::Area,
        mark::{Bearing, Entry, Mark},
    },
};

const MOST_READ: usize = 2000;
const MOST_ASKED: usize = 200;

/// The notes whose code may have moved.
#[derive(Default, PartialEq)]
pub(super) struct Strays {
    /// The keys of noted files that the worktree lacks, each with the `seq` of one of its notes.
    pub(super) missing: BTreeMap<String, i64>,
    /// The notes on files that are still there, and that some code has left.
    pub(super) behind: BTreeSet<i64>,
}

#[derive(Default)]
pub(super) struct Moves {
    /// The notes and the version of the listing that this answers for.
    pub(super) question: (Strays, u64),
    by_old_key: HashMap<String, Area>,
    by_seq: HashMap<i64, Area>,
}

impl Moves {
    pub(super) fn find(store: &TraceStore, listing: &Listing, question: (Strays, u64)) -> Result<Self> {
        let Strays { missing, behind } = &question.0;
        let by_old_key = if missing.is_empty() { HashMap::new() } else { of_files(store, listing, missing)? };
        let by_seq = if behind.is_empty() { HashMap::new() } else { of_notes(store, listing, behind)? };
        Ok(Self { question, by_old_key, by_seq })
    }

    /// Where the code is now that a note on this key is about, if it has moved.
    pub(super) fn destination(&self, key: &str, seq: i64) -> Option<&Area> {
        self.by_old_key.get(key).or_else(|| self.by_seq.get(&seq))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_old_key.is_empty() && self.by_seq.is_empty()
    }
}

/// Where a file is split or leaves a stub, each note goes its own way.
fn of_notes(store: &TraceStore, listing: &Listing, seqs: &BTreeSet<i64>) -> Result<HashMap<i64, Area>> {
    let (mut files, mut destinations) = (Files::of(store.workspace()), HashMap::new());
    for note in store.engine.traces_numbered(seqs.iter().copied().collect())? {
        let old = Area::of_file(note.area.path());
        let has_gone_to = |new: &Area| {
            let entry =
                Entry { moved_to: Some(new.clone()), ..Entry::new(Mark::Trace(note.clone()), Bearing::On) };
            files.has_code_left(&old, &entry)
        };
        destinations.extend(
            later_names(listing, vec![old.key().to_owned()]).find(has_gone_to).map(|new| (note.seq, new)),
        );
    }
    Ok(destinations)
}

fn of_files(
    store: &TraceStore,
    listing: &Listing,
    missing: &BTreeMap<String, i64>,
) -> Result<HashMap<String, Area>> {
    let mut destinations = HashMap::new();
    let traces = store.engine.traces_numbered(missing.values().copied().collect())?;
    let mut files = Files::of(store.workspace());
    let name = |area: &Area| area.key().rsplit('/').next().map(str::to_owned);
    let names: BTreeSet<_> = traces.iter().map(|trace| name(&trace.area)).collect();
    let mut guesses = Vec::from_iter(listing.untracked.iter().map(|it| Area::of_file(it)));
    guesses.sort_by_cached_key(|area| !names.contains(&name(area)));
    guesses.truncate(MOST_READ);
    guesses.sort_by_cached_key(|area| {
        let content = files.state(area).fingerprint();
        Reverse(traces.iter().any(|trace| trace.origin.fingerprint == content))
    });
    guesses.truncate(missing.len() + 20);
    for new in later_names(listing, missing.keys().cloned().collect()).chain(guesses).take(MOST_ASKED) {
        for former in store.engine.former_paths(files.observe(new.clone()))? {
            if missing.contains_key(former.area.key())
                && former.last_seq(|it| files.confirms(it)) == Some(i64::MAX)
            {
                // An edit could hide a move that git has yet to record. The view is right even if this write fails.
                if former.presumed_move().is_some() || listing.untracked.iter().any(|it| it == new.path()) {
                    let _ = store.engine.record_moves(vec![(former.area.clone(), new.clone())]);
                }
                destinations.insert(former.area.key().to_owned(), new.clone());
            }
        }
    }
    Ok(destinations)
}

/// The listed files that git knows the code of some others to have reached, in one move or in several.
fn later_names(listing: &Listing, mut keys: Vec<String>) -> impl Iterator<Item = Area> {
    let mut reached = BTreeSet::new();
    while let Some(key) = keys.pop() {
        let later = listing.moved.get(&key).into_iter().flatten();
        keys.extend(later.filter(|path| reached.insert(*path)).map(|path| fold(path)));
    }
    reached.into_iter().filter(|path| listing.has(path)).map(|path| Area::of_file(path))
}
