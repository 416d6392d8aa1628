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
    notes::{area::Area, mark::MoveGuess},
};

const MOST_READ: usize = 2000;
const MOST_ASKED: usize = 200;

/// The keys of noted files that the worktree lacks or that code has left, each with the `seq` of one of its notes.
pub(super) type Missing = BTreeMap<String, i64>;

#[derive(Default)]
pub(super) struct Moves {
    /// The missing files and the version of the listing that this answers for.
    pub(super) question: (Missing, u64),
    /// By the old key.
    pub(super) destinations: HashMap<String, Area>,
}

impl Moves {
    pub(super) fn find(store: &TraceStore, listing: &Listing, question: (Missing, u64)) -> Result<Self> {
        let (missing, mut destinations) = (&question.0, HashMap::new());
        if missing.is_empty() {
            return Ok(Self { question, destinations });
        }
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
        for new in later_names(listing, missing).chain(guesses).take(MOST_ASKED) {
            for former in store.engine.former_paths(files.observe(new.clone()))? {
                if missing.contains_key(former.area.key())
                    && former.last_seq(|it| files.confirms(it)) == Some(i64::MAX)
                {
                    // The next edit would hide a move that only content shows. The view is right without a record.
                    if let Some(MoveGuess::Moved { old, new, .. }) = former.presumed_move() {
                        let _ = store.engine.record_moves(vec![(old, new)]);
                    }
                    destinations.insert(former.area.key().to_owned(), new.clone());
                }
            }
        }
        Ok(Self { question, destinations })
    }
}

/// The listed files that git knows the code of the missing ones to have reached, in one move or in several.
fn later_names(listing: &Listing, missing: &Missing) -> impl Iterator<Item = Area> {
    let (mut keys, mut reached) = (Vec::from_iter(missing.keys().cloned()), BTreeSet::new());
    while let Some(key) = keys.pop() {
        let later = listing.moved.get(&key).into_iter().flatten();
        keys.extend(later.filter(|path| reached.insert(*path)).map(|path| fold(path)));
    }
    reached.into_iter().filter(|path| listing.has(path)).map(|path| Area::of_file(path))
}
