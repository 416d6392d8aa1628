//! Which pairs are replayed. The choice rests on git's answers alone, never on a hook's.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::num::NonZeroUsize;
use std::rc::Rc;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

use super::Args;
use super::arena::FirstSide;
use crate::play::changes::{self, Change};
use crate::play::judge::{Conflicts, Judge};
use crate::quiet::is_quiet;

const DEFAULT_MERGES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Conflicts in a file that is not quiet
    Conflict,
    /// Conflicts only in changelogs or lock files
    Quiet,
    /// Merges cleanly, though both sides change a file that is not quiet
    Overlap,
    /// Any other clean merge
    Apart,
}

impl Kind {
    pub fn is_clean(self) -> bool {
        matches!(self, Self::Overlap | Self::Apart)
    }
}

/// Two commits with one merge base, and the files in which they conflict.
pub struct Candidate<'a> {
    pub id: &'a str,
    pub base: &'a str,
    pub sides: [&'a str; 2],
    pub conflicts: Conflicts,
}

pub struct Side {
    pub commit: String,
    pub changes: Vec<Change>,
}

pub struct Pair {
    pub id: String,
    pub judge: Rc<Judge>,
    pub base: String,
    pub first: Side,
    pub second: Side,
    pub conflicts: Conflicts,
    pub kind: Kind,
    pub first_side: FirstSide,
}

/// The pairs that were wanted and could not be replayed.
#[derive(Default, Serialize)]
pub struct LeftOut {
    /// How many for each reason, and how many of those conflict.
    by_rule: BTreeMap<&'static str, Tally>,
    /// What went wrong, by id.
    unreadable: BTreeMap<String, String>,
}

#[derive(Default, Serialize)]
struct Tally {
    pairs: usize,
    conflicting: usize,
}

impl LeftOut {
    pub fn add(&mut self, reason: &'static str, conflicts: &Conflicts) {
        let tally = self.by_rule.entry(reason).or_default();
        tally.pairs += 1;
        tally.conflicting += usize::from(!conflicts.is_empty());
    }

    pub fn add_unreadable(&mut self, id: &str, error: &anyhow::Error) {
        self.unreadable.insert(id.to_owned(), format!("{error:#}").replace('\n', " "));
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (reason, Tally { pairs, conflicting }) in &self.by_rule {
            writeln!(f, "left out: {pairs} {reason} ({conflicting} conflicting)")?;
        }
        self.unreadable.iter().try_for_each(|(id, error)| writeln!(f, "left out: {id}: {error}"))
    }
}

pub struct Selection<'a> {
    args: &'a Args,
    /// The pairs of each kind taken from the repository or task in hand.
    taken: BTreeMap<Kind, usize>,
    pub pairs: Vec<Pair>,
    pub left_out: LeftOut,
    /// The ids of the pairs that a data set labels otherwise than git does.
    pub wrong_labels: Vec<String>,
}

impl<'a> Selection<'a> {
    pub fn new(args: &'a Args) -> Self {
        let (taken, pairs, left_out, wrong_labels) = Default::default();
        Self { args, taken, pairs, left_out, wrong_labels }
    }

    /// Starts the limits afresh, for another repository or task.
    pub fn begin_source(&mut self) {
        self.taken.clear();
    }

    pub fn admits(&self, id: &str) -> bool {
        self.args.only.is_empty()
            || self.args.only.iter().any(|only| id.starts_with(only) || only.starts_with(id))
    }

    fn has_room(&self, kind: Kind) -> bool {
        let default = if self.args.cooperbench.is_some() { usize::MAX } else { DEFAULT_MERGES };
        (self.args.kinds.is_empty() || self.args.kinds.contains(&kind))
            && *self.taken.get(&kind).unwrap_or(&0) < self.args.limit.map_or(default, NonZeroUsize::get)
    }

    pub fn is_full(&self) -> bool {
        !Kind::value_variants().iter().any(|&kind| self.has_room(kind))
    }

    /// Whether a pair with these conflicts could still be taken, which spares most merges their diffs.
    pub fn may_take(&self, conflicts: &Conflicts) -> bool {
        [true, false].into_iter().any(|has_common_file| self.has_room(kind_of(conflicts, has_common_file)))
    }

    pub fn offer(&mut self, judge: &Rc<Judge>, candidate: Candidate) -> Result<()> {
        let Candidate { id, base, sides, conflicts } = candidate;
        let side = |commit: &str| -> Result<_> {
            let changes = changes::between(judge, base, commit, self.args.max_edits.get())?;
            Ok(changes.map(|changes| Side { commit: commit.to_owned(), changes }))
        };
        let Some((first, second)) = side(sides[0])?.zip(side(sides[1])?) else {
            self.left_out.add("with a side above --max-edits", &conflicts);
            return Ok(());
        };
        if !first.changes.iter().chain(&second.changes).all(Change::is_plain_file) {
            self.left_out.add("with a changed link or submodule", &conflicts);
            return Ok(());
        }
        let kind =
            kind_of(&conflicts, paths(&first).intersection(&paths(&second)).any(|path| !is_quiet(path)));
        if first.changes.is_empty() || second.changes.is_empty() || !self.has_room(kind) {
            return Ok(());
        }
        *self.taken.entry(kind).or_default() += 1;
        let turn = self.pairs.iter().filter(|pair| pair.kind == kind).count();
        let first_side = self.args.first.unwrap_or(FirstSide::TURNS[turn % FirstSide::TURNS.len()]);
        let (id, judge, base) = (id.to_owned(), Rc::clone(judge), base.to_owned());
        self.pairs.push(Pair { id, judge, base, first, second, conflicts, kind, first_side });
        Ok(())
    }
}

fn paths(side: &Side) -> BTreeSet<&str> {
    side.changes.iter().flat_map(Change::versions).map(|file| file.path.as_str()).collect()
}

fn kind_of(conflicts: &Conflicts, has_common_file: bool) -> Kind {
    match (conflicts.is_empty(), has_common_file) {
        (true, true) => Kind::Overlap,
        (true, false) => Kind::Apart,
        _ if conflicts.iter().all(|path| is_quiet(path)) => Kind::Quiet,
        _ => Kind::Conflict,
    }
}
