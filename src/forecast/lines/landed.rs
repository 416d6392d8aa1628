//! Finds work that another history holds under other commit ids: after a squash, a rebase or a cherry-pick.

use std::collections::{HashMap, HashSet};

use super::{
    history::{Change, parse_raw},
    objects::Entry,
    process::Found,
    source::Source,
};
use crate::{
    code::diff::{Diff, touch},
    forecast::report::Incomplete,
};

/// A longer list is slower for git to match than for us to filter.
const MOST_PATHSPECS: usize = 100;
const MOST_COMMITS: &str = "--max-count=2000";

impl Source {
    /// For each of the paths, the newest version on the way from `base` to `tip` whose changes `other`
    /// also has. A deletion is a version without an entry.
    pub(super) fn landed(
        &self,
        base: &str,
        tip: &str,
        other: &str,
        paths: &[&str],
    ) -> Found<HashMap<String, Option<Entry>>> {
        if base == tip || base == other || paths.is_empty() {
            return Ok(HashMap::new());
        }
        self.cache.remember(&("landed", self.depth, base, tip, other, paths), || {
            let range = format!("{tip}...{other}");
            let mut arguments = vec!["--literal-pathspecs", "-c", "log.follow=false", "log", MOST_COMMITS];
            arguments.extend(["--no-show-signature", "--no-color", "--format=%m", "--left-right", "-z"]);
            arguments.extend(["--raw", "--no-abbrev", "--no-renames", "--no-merges", "--full-history"]);
            arguments.extend(["--topo-order", "--reverse", &range, "--"]);
            arguments.extend(paths.iter().filter(|_| paths.len() <= MOST_PATHSPECS));
            let log = self.ask(&arguments, "")?;
            let mut steps: HashMap<&str, [Vec<Change>; 2]> =
                paths.iter().map(|path| (*path, Default::default())).collect();
            for (side, changes) in parse_raw(&log) {
                for change in changes {
                    if let Some(sides) = steps.get_mut(change.path.as_str()) {
                        sides[usize::from(side == ">")].push(change);
                    }
                }
            }
            let mut landed = HashMap::new();
            for (path, [own, others]) in steps.into_iter().filter(|(_, [_, others])| !others.is_empty()) {
                let (start, end) = (self.entry(base, path)?, self.entry(tip, path)?);
                let whole = Change { path: path.to_owned(), moved_from: None, before: start, after: end };
                let now = self.entry(other, path)?;
                let Some(version) = self.still_held(&whole, &own, &others, &now)? else { continue };
                // A file that one side deleted and the other moved is gone from both, but not alike.
                if version.is_some() || self.moved_to(base, tip, path)? == self.moved_to(base, other, path)? {
                    landed.insert(path.to_owned(), version);
                }
            }
            Ok(landed)
        })
    }

    /// What either side has taken back has not landed, unless it landed again. The other's version is `now`.
    fn still_held(
        &self,
        whole: &Change,
        own: &[Change],
        others: &[Change],
        now: &Option<Entry>,
    ) -> Found<Option<Option<Entry>>> {
        let Some(version) = self.newest_held(whole, own, others)? else { return Ok(None) };
        let lacks = |later: &Option<Entry>| self.lacks_changes(&whole.before, &version, later);
        let last_revert = |steps: &[Change]| {
            for (at, step) in steps.iter().enumerate().rev().take_while(|(_, it)| it.after != version) {
                if lacks(&step.after)? && !lacks(&step.before)? {
                    return Ok(Some(at));
                }
            }
            Ok::<_, Incomplete>(None)
        };
        if lacks(now)? || last_revert(own)?.is_some() {
            return Ok(None);
        }
        match last_revert(others)? {
            Some(at) => self.newest_held(whole, own, &others[at + 1..]),
            None => Ok(Some(version)),
        }
    }

    /// Whether `later` is like `start` wherever `version` differs from that, and has not moved its lines elsewhere.
    fn lacks_changes(
        &self,
        start: &Option<Entry>,
        version: &Option<Entry>,
        later: &Option<Entry>,
    ) -> Found<bool> {
        if later == start || later == version {
            return Ok(later == start);
        }
        let key = ("lacks", [start, version, later].map(|entry| entry.as_ref().map(|it| &it.id)));
        unless_missing(self.cache.remember(&key, || {
            let start = self.content(start.as_ref())?;
            let (version, later) = (self.content(version.as_ref())?, self.content(later.as_ref())?);
            let diffs = Diff::between(&start, &version).zip(Diff::between(&start, &later));
            Ok(diffs.is_some_and(|(made, kept)| {
                let is_kept = |lines| kept.hunks.iter().any(|hunk| touch(&hunk.before, lines));
                let (added, added_later) = (added_lines(&made), added_lines(&kept));
                let are_moved = 2 * added.intersection(&added_later).count() > added.len();
                !made.hunks.is_empty() && !are_moved && !made.hunks.iter().any(|hunk| is_kept(&hunk.before))
            }))
        }))
    }

    /// A version is held if the other has it as it is, or all its changes in one commit, or commit by commit.
    fn newest_held(&self, whole: &Change, own: &[Change], others: &[Change]) -> Found<Option<Option<Entry>>> {
        let is_there = |version: &Option<Entry>| others.iter().any(|other| other.after == *version);
        if is_there(&whole.after) {
            return Ok(Some(whole.after.clone()));
        }
        let mut patches = HashSet::new();
        for other in others {
            patches.extend(self.patch_id(&other.before, &other.after)?);
        }
        let is_patched = |from, to| Ok(self.patch_id(from, to)?.is_some_and(|id| patches.contains(&id)));
        let (mut newest, mut is_unbroken) = (None, true);
        for step in own.iter().chain([whole]).filter(|step| step.after != whole.before) {
            is_unbroken = is_there(&step.after)
                || is_patched(&whole.before, &step.after)?
                || (is_unbroken && is_patched(&step.before, &step.after)?);
            if is_unbroken {
                newest = Some(step.after.clone());
            }
        }
        Ok::<_, Incomplete>(newest)
    }

    fn patch_id(&self, from: &Option<Entry>, to: &Option<Entry>) -> Found<Option<u64>> {
        let key = ("patch", from.as_ref().map(|it| &it.id), to.as_ref().map(|it| &it.id));
        let id = self.cache.remember(&key, || {
            let (from, to) = (self.content(from.as_ref())?, self.content(to.as_ref())?);
            Ok(Diff::between(&from, &to).filter(|diff| !diff.hunks.is_empty()).map(|diff| diff.patch_id()))
        });
        unless_missing(id)
    }
}

fn added_lines<'a>(diff: &Diff<'a>) -> HashSet<&'a [u8]> {
    let lines = diff.hunks.iter().flat_map(|hunk| &diff.after[hunk.after.clone()]);
    lines.map(|line| line.trim_ascii()).filter(|line| !line.is_empty()).collect()
}

/// A partial clone lacks most old versions, which then show nothing.
fn unless_missing<T: Default>(answer: Found<T>) -> Found<T> {
    answer.or_else(|gap| if gap == Incomplete::MissingObject { Ok(T::default()) } else { Err(gap) })
}
