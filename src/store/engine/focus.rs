//! Looks deep into a file's notes for those on the lines at hand, which may be far from the newest.

use super::{gather::Source, moves};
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

/// Only the reader's disk can confirm that one of these lies on the focus.
pub(super) fn candidates(
    tx: &mut Tx<'_>,
    files: &[File],
    filter: &Filter,
    wanted: &dyn Fn(&Mark) -> bool,
) -> Result<Gathered> {
    let mut gathered = Gathered::default();
    for file in files {
        let Some(keys) = &file.focus else { continue };
        let may_meet = |trace: &Trace| {
            filter.allows(trace)
                && Anchor::parse(&trace.origin.anchor).is_some_and(|anchor| anchor.may_meet(keys))
        };
        for source in Source::of_file(file, moves::former_paths(tx, file)?) {
            for kind in TraceType::ALL.into_iter().filter(|kind| filter.allows_type(*kind)) {
                let traces = tx.anchored_traces_on(&source.key, kind, DEPTH)?.into_iter().filter(may_meet);
                let entries = traces.map(|trace| Entry { needs_focus: true, ..source.entry(trace) });
                gathered.entries.extend(entries.filter(|entry| wanted(&entry.mark)).take(MOST_CANDIDATES));
            }
        }
    }
    Ok(gathered)
}
