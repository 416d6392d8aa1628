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
    base::{error::Result, text::is_git_id},
    git,
    library::TraceStore,
    notes::{area::Area, mark::MoveGuess, trace::Trace},
};

const MOST_COMMITS: usize = 8;
const MOST_READ: usize = 2000;
const MOST_ASKED: usize = 200;

/// The keys of noted files that the worktree lacks, each with the `seq` of one of its traces.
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
        let mut guesses =
            Vec::from_iter(newcomers(store, listing, &traces).iter().map(|it| Area::of_file(it)));
        guesses.sort_by_cached_key(|area| !names.contains(&name(area)));
        guesses.truncate(MOST_READ);
        guesses.sort_by_cached_key(|area| {
            let content = files.state(area).fingerprint();
            Reverse(traces.iter().any(|trace| trace.origin.fingerprint == content))
        });
        for new in guesses.into_iter().take((missing.len() + 20).min(MOST_ASKED)) {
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

/// The files that git does not track, and those that have been added since the notes were left.
fn newcomers(store: &TraceStore, listing: &Listing, traces: &[Trace]) -> BTreeSet<String> {
    let mut paths = BTreeSet::from_iter(listing.untracked.iter().cloned());
    let Some(git) = store.workspace().git() else { return paths };
    let mut newest = Vec::from_iter(traces);
    newest.sort_by_key(|trace| Reverse(trace.seq));
    let mut commits =
        Vec::from_iter(newest.iter().map(|trace| trace.origin.head.as_str()).filter(|head| is_git_id(head)));
    commits.dedup();
    for commit in commits.into_iter().take(MOST_COMMITS).chain(["HEAD"]) {
        let added = ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", commit, "--"];
        let listed = git::ask(&git.root, added).unwrap_or_default();
        paths.extend(String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned));
    }
    paths
}
