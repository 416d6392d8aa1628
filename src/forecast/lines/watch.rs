//! Keeps an agent's removals and uses checked against the other lines, at as little cost as that allows.
//!
//! Only a scan shows what another worktree has not committed. Scans are shared through the cache, and none is
//! made for an agent that has neither removed a definition nor added a name.

use std::{
    fs,
    hash::{Hash, Hasher},
    path::PathBuf,
    rc::Rc,
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::{
    Lines,
    disk::Uncommitted,
    line::Line,
    process::Found,
    source::Memo,
    stamp,
    summaries::Summaries,
    uses::{IsKnown, MOST_PAIRED, Pairing, Side},
};
use crate::{
    base::time::Millis,
    forecast::report::{BrokenUse, Incomplete},
};

/// Of an event that adds nothing to what is at stake.
const MOST_SCANS: usize = 3;
/// How long a scan serves where another would be slow or has little reason.
const SCAN_LIFE: Millis = 30_000;
/// The index of about 5,000 files.
const LARGE_INDEX: u64 = 500_000;
const MOST_STAMPED: usize = 200;

/// What an event may spend on scans.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// A call is waiting or has had its scan, so only what others have already found is looked at.
    None,
    /// One scan is renewed, if it is old or the agent has removed a definition.
    Little,
    Usual,
}

/// What a conversation keeps between events.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Watch {
    /// Stands for the agent's removals and added names, if it has any.
    stake: Option<u64>,
    has_removals: bool,
    /// The states of its own files and of the others' under which nothing is left to tell.
    ours: Option<u64>,
    theirs: Option<u64>,
}

impl Watch {
    /// Makes the next event look again.
    pub(crate) fn reopen(&mut self) {
        self.theirs = None;
    }
}

impl Lines {
    /// The uses that the reader's `files` add or break, unless nothing has changed since `watch`.
    pub(crate) fn broken_uses(
        &self,
        files: &[String],
        watch: &mut Watch,
        effort: Effort,
        is_known: IsKnown<'_>,
    ) -> Vec<BrokenUse> {
        let Some(reader) = self.reader().filter(|_| effort != Effort::None || watch.stake.is_some()) else {
            return Vec::new();
        };
        let files: Vec<String> = files.iter().filter(|path| self.is_source(path)).cloned().collect();
        let mut others: Vec<&Line> = self.others().take(MOST_PAIRED).collect();
        others.sort_by_key(|line| (line.role, line.own_commits()));
        if files.is_empty() || others.is_empty() {
            *watch = Watch::default();
            return Vec::new();
        }
        let (found, is_whole) =
            self.in_full(|| self.look_for_uses(reader, &others, &files, watch, effort, is_known));
        if !is_whole {
            (watch.ours, watch.theirs) = (None, None);
        }
        found
    }

    fn look_for_uses(
        &self,
        reader: &Line,
        others: &[&Line],
        files: &[String],
        watch: &mut Watch,
        effort: Effort,
        is_known: IsKnown<'_>,
    ) -> Vec<BrokenUse> {
        let (earlier, own) = (watch.clone(), Memo::<String, Rc<Summaries>>::default());
        let own = |side: &Side<'_>| {
            own.remember(side.start.clone(), || {
                self.summaries(reader, &side.start, files, false).map(Rc::new)
            })
        };
        if effort != Effort::None {
            watch.ours = self.state_of(files.iter().map(|path| self.source.git.root.join(path)));
        }
        let has_changed = effort != Effort::None && (watch.ours.is_none() || watch.ours != earlier.ours);
        if has_changed {
            let mut sides = Vec::from_iter(self.sides(reader, others).into_iter().map(|(ours, _)| ours));
            sides.sort_by(|one, other| one.start.cmp(&other.start));
            sides.dedup_by(|one, other| one.start == other.start);
            let all = Vec::from_iter(sides.iter().filter_map(|side| self.note(own(side))));
            let summaries = all.iter().flat_map(|files| files.values().map(|file| &file.summary));
            watch.has_removals = summaries.clone().any(|summary| !summary.removals.is_empty());
            watch.stake = summaries.filter_map(|summary| summary.digest()).reduce(u64::wrapping_add);
        }
        if watch.stake.is_none() {
            return Vec::new();
        }

        let has_new_stake = watch.stake != earlier.stake;
        if has_new_stake && watch.has_removals {
            // Others then learn of the removal even if they have no time to scan this worktree.
            let _ = self.source.in_half_the_time(|| self.scan(reader));
        }
        self.renew_scans(others, effort, has_new_stake, watch.has_removals);
        let on_disk = |line: &Line| {
            let listed = self.last_scan(line).into_iter().flat_map(|(_, changes)| changes.into_keys());
            Vec::from_iter(listed.filter(|path| self.is_source(path)))
        };
        let paths = others.iter().filter_map(|line| Some((line.worktree()?, on_disk(line))));
        watch.theirs =
            self.state_of(paths.flat_map(|(root, listed)| listed.into_iter().map(|it| root.join(it))));
        if !has_changed && watch.theirs.is_some() && watch.theirs == earlier.theirs {
            return Vec::new();
        }
        let mut pairing = Pairing::new(self, is_known);
        for (ours, theirs) in self.sides(reader, others) {
            let mut compare = || {
                let others = self.summaries(theirs.line, &theirs.start, &on_disk(theirs.line), true)?;
                if others.is_empty() {
                    Ok(())
                } else {
                    pairing.compare((&ours, &*own(&ours)?), (&theirs, &others))
                }
            };
            self.note(compare());
        }
        pairing.found
    }

    /// Changes whenever a ref does, or the list, or one of its first files. There is none just after a change.
    fn state_of(&self, files: impl Iterator<Item = PathBuf>) -> Option<u64> {
        let (files, mut hasher) = (Vec::from_iter(files), Xxh3Default::new());
        let stamps = stamp::digest(files.iter().take(MOST_STAMPED).cloned())?;
        (self.survey.stamp.digest()?, stamps, files).hash(&mut hasher);
        Some(hasher.finish())
    }

    /// The longest unscanned first. Those that time does not reach count as last seen.
    fn renew_scans(&self, others: &[&Line], effort: Effort, has_new_stake: bool, has_removals: bool) {
        if effort == Effort::None {
            return;
        }
        let index = fs::metadata(self.source.git.git_dir.join("index"));
        let is_sparing =
            (effort == Effort::Little && !has_removals) || index.is_ok_and(|index| index.len() > LARGE_INDEX);
        let worktrees = others.iter().filter(|line| self.files_of(line).is_some());
        let mut due =
            Vec::from_iter(worktrees.map(|line| (self.last_scan(line).map(|(time, _)| time), line)));
        due.sort_by_key(|(time, _)| *time);
        if !has_new_stake {
            due.retain(|(time, _)| !is_sparing || time.is_none_or(|time| self.now - time > SCAN_LIFE));
            due.truncate(if is_sparing || effort == Effort::Little { 1 } else { MOST_SCANS });
        }
        self.source.in_half_the_time(|| {
            for (time, line) in due {
                match self.scan(line) {
                    Err(Incomplete::Unfinished) if time.is_some() => {}
                    outcome => drop(self.note(outcome)),
                }
            }
        });
    }

    /// What a worktree has not committed, which is also kept for whoever has no time to scan it.
    pub(super) fn scan(&self, line: &Line) -> Found<Rc<Uncommitted>> {
        let changes = self.uncommitted(line)?;
        if let Some(checkout) = self.files_of(line) {
            self.source.cache.put(&("scan", &checkout.root, &line.tip), &(self.now, &*changes));
        }
        Ok(changes)
    }

    pub(super) fn last_scan(&self, line: &Line) -> Option<(Millis, Uncommitted)> {
        let root = &self.files_of(line)?.root;
        let fresh = self.uncommitted.get(root).map(|changes| (self.now, (*changes).clone()));
        fresh.or_else(|| self.source.cache.get(&("scan", root, &line.tip)))
    }
}
