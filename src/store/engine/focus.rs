//! Looks deep into a file's notes for those on the lines at hand, which may be far from the newest.

use super::{moves, source::NoteSource};
use crate::{
    base::error::Result,
    notes::{
        anchor::Anchor,
        mark::{Entry, Gathered, Mark},
        observation::File,
        query::Filter,
        trace::{Trace, TraceType},
    },
    store::db::Tx,
};

/// For each type of note on a file: how many of the newest are looked at, and how many are passed on.
const DEPTH: usize = 1000;
const MOST_CANDIDATES: usize = 100;

/// The notes that may lie on the lines at hand. Only the reader's disk can confirm that one does.
pub(super) fn candidates<'a>(
    tx: &mut Tx<'_>,
    files: &'a [File],
    filter: &Filter,
    wanted: &dyn Fn(&Mark) -> bool,
) -> Result<Gathered> {
    let files = Vec::from_iter(files.iter().filter(|file| file.focus.is_some()));
    let kinds = Vec::from_iter(TraceType::ALL.into_iter().filter(|kind| filter.allows_type(*kind)));
    let ask = |tx: &mut Tx<'_>, source: NoteSource<'a>, file: &'a File| {
        let piles = Vec::from_iter(kinds.iter().map(|kind| (&*source.key, *kind)));
        (tx.anchored_traces_on(&piles, DEPTH), source, file.focus.as_deref().unwrap_or_default())
    };
    let mut asked = Vec::from_iter(files.iter().map(|file| ask(tx, NoteSource::on_file(file), file)));
    for (file, former_paths) in files.iter().zip(moves::former_paths(tx, &files)?) {
        asked.extend(NoteSource::earlier(file, former_paths).map(|source| ask(tx, source, file)));
    }

    let mut gathered = Gathered::default();
    for (piles, source, focus) in asked {
        let may_meet = |trace: &Trace| {
            filter.allows(trace) && Anchor::parse(&trace.origin.anchor).is_some_and(|it| it.may_meet(focus))
        };
        for pile in piles.by_list(tx)? {
            let entries = pile.into_iter().filter(may_meet);
            let entries = entries.map(|trace| Entry { needs_focus: true, ..source.entry(trace) });
            gathered.entries.extend(entries.filter(|entry| wanted(&entry.mark)).take(MOST_CANDIDATES));
        }
    }
    Ok(gathered)
}
