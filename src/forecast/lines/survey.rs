//! The lines of work and the files that their commits change. All worktrees share it, it is mended
//! rather than remade when a ref moves, and what one deadline leaves undone the next continues.

use std::{cmp::Reverse, collections::HashMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    line::{Line, Paths},
    objects::Commit,
    process::Found,
    refs::Refs,
    source::Source,
    stamp::Stamp,
};
use crate::{
    base::time::Millis,
    forecast::report::{Incomplete, Role},
    project::config::Config,
};

const BATCH: usize = 200;
/// A line whose files cannot be listed in this many tries is asked about each file instead.
const MOST_TRIES: u8 = 2;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Survey {
    pub(super) stamp: Stamp,
    /// The worktree that it was taken in, which has no line before its first commit.
    taken_in: PathBuf,
    /// Those that matter most come first.
    pub(super) lines: Vec<Line>,
    pub(super) trunk: Vec<String>,
    /// The default branch as other clones can fetch it.
    pub(super) pushed_trunk: Option<String>,
    pub(super) default_branch: Option<String>,
    /// Why some branches are not among the lines.
    pub(super) gap: Option<Incomplete>,
}

/// What decides which branches are lines.
pub(super) struct Selection<'a> {
    pub(super) config: &'a Config,
    /// These count even if they have faded, or are ignored or another's upstream.
    pub(super) chosen: &'a [String],
    pub(super) now: Millis,
}

impl Selection<'_> {
    pub(super) fn is_ignored(&self, line: &Line) -> bool {
        let at_remote = line.name.split_once('/').filter(|_| line.role == Role::Remote);
        let branch = at_remote.map(|(_, branch)| branch).or(line.far.as_ref().map(|shared| &*shared.name));
        let mut names = [line.name.as_str()].into_iter().chain(branch);
        names.any(|name| self.config.ignores_branch(name)) && !self.chosen.contains(&line.name)
    }

    pub(super) fn is_recent(&self, line: &Line, time: Millis) -> bool {
        let is_lasting = line.role == Role::Default || self.chosen.contains(&line.name);
        is_lasting || self.now.saturating_sub(time) <= self.config.fade()
    }
}

impl Survey {
    pub(super) fn take(source: &Source, selection: &Selection<'_>) -> Found<Self> {
        let Selection { config, chosen, .. } = selection;
        let ignored: Vec<&str> = config.ignore_branches.iter().map(|pattern| pattern.as_str()).collect();
        let key = ("survey", &source.git.common_dir, &config.default_branch, config.fade(), ignored, chosen);
        let kept: Self = source.cache.get(&key).unwrap_or_default();
        let root = &source.git.root;
        let knows_reader =
            kept.taken_in == *root || kept.lines.iter().any(|line| line.worktree() == Some(root));
        let is_current = knows_reader && kept.gap.is_none() && kept.stamp.holds(&source.git.common_dir);
        if is_current && !kept.lines.iter().any(is_pending) {
            return Ok(kept);
        }
        let mut survey = if is_current { kept } else { Self::from_refs(source, selection, kept)? };
        let foremost = survey.fill(source, Line::is_foremost, 0);
        if foremost.is_ok() {
            let _ = source.in_half_the_time(|| survey.fill(source, |_| true, BATCH));
        }
        source.cache.put(&key, &survey);
        foremost.map(|()| survey)
    }

    fn from_refs(source: &Source, selection: &Selection<'_>, earlier: Self) -> Found<Self> {
        let stamp = Stamp::of_refs(&source.git.common_dir);
        let refs = Refs::read(source)?;
        let default_branch = refs.default_branch(selection.config.default_branch.as_deref());
        let mut found = refs.lines(source, default_branch.as_deref())?;
        found.sort_by_key(|(line, _)| !line.is_foremost());

        let mut commits = Commits::load(source);
        let mut lines = Vec::new();
        let mut admit = |(line, owner): (Line, Option<Line>)| -> Found<()> {
            lines.extend(admitted(source, selection, &mut commits, line, owner)?);
            Ok(())
        };
        let rest = found.split_off(found.partition_point(|(line, _)| line.is_foremost()));
        found.into_iter().try_for_each(&mut admit)?;
        let mut gap = None;
        source.in_half_the_time(|| rest.into_iter().for_each(|it| gap = admit(it).err().or(gap.take())));
        commits.save(source);

        lines.sort_by_key(|line| (!line.is_foremost(), line.role, Reverse(line.committed_at)));
        let trunk = lines.iter().filter(|line| line.is_trunk).map(|line| line.tip.clone()).collect();
        let pushed = default_branch.as_deref().and_then(|name| refs.counterpart(name));
        let (taken_in, pushed_trunk) = (source.git.root.clone(), pushed.map(|(_, tip)| tip.clone()));
        let mut survey = Self { stamp, taken_in, lines, trunk, pushed_trunk, default_branch, gap };
        survey.inherit(earlier, source.depth);
        Ok(survey)
    }

    /// Takes over what is known of tips that have not moved. When the trunk has, it is checked again.
    fn inherit(&mut self, earlier: Self, depth: u64) {
        let is_same_trunk = self.trunk == earlier.trunk && depth == 0;
        let known: HashMap<&str, &Line> = earlier
            .lines
            .iter()
            .filter(|line| !line.is_trunk)
            .map(|line| (line.tip.as_str(), line))
            .collect();
        for line in self.lines.iter_mut().filter(|line| !line.is_trunk) {
            let Some(known) = known.get(line.tip.as_str()) else { continue };
            line.paths = known.paths.clone();
            line.fork = known.fork.clone().filter(|_| is_same_trunk);
            line.listed_from = known.listed_from.clone();
        }
    }

    /// Finds the forks of some lines, and then their files, unless `batch` is 0.
    fn fill(&mut self, source: &Source, is_wanted: fn(&Line) -> bool, batch: usize) -> Found<()> {
        let mut open: Vec<&mut Line> =
            self.lines.iter_mut().filter(|line| is_pending(line) && is_wanted(line)).collect();
        if batch == 0 {
            return find_forks(source, &mut open, &self.trunk);
        }
        open.chunks_mut(batch).try_for_each(|lines| {
            find_forks(source, lines, &self.trunk)?;
            list_paths(source, lines)
        })
    }
}

pub(super) fn is_pending(line: &Line) -> bool {
    line.fork.is_none() || matches!(line.paths, Paths::Pending(_))
}

/// The line with its newest commit's time and subject, if it counts. An upstream that is ahead of its branch
/// adds to that line. One that has diverged is a line of its own, unless the branch was only rewritten.
fn admitted(
    source: &Source,
    selection: &Selection<'_>,
    commits: &mut Commits,
    mut line: Line,
    owner: Option<Line>,
) -> Found<Option<Line>> {
    let owner = owner.filter(|_| !selection.chosen.contains(&line.name));
    if !line.is_foremost()
        && (selection.is_ignored(&line) || owner.as_ref().is_some_and(|it| it.tip == line.tip))
    {
        return Ok(None);
    }
    Commit { time: line.committed_at, subject: line.subject } = commits.get(source, &line.tip)?;
    if !line.is_foremost() && !selection.is_recent(&line, line.committed_at) {
        return Ok(None);
    }
    if let Some(owner) = owner {
        let is_older = line.committed_at < commits.get(source, &owner.tip)?.time;
        if !is_older && source.holds_commit(line.heads(), &owner.tip)? {
            line.name = owner.name;
        } else if source.supersedes(&owner.name, &owner.tip, &line.tip)? {
            return Ok(None);
        }
    }
    Ok(Some(line))
}

fn find_forks(source: &Source, lines: &mut [&mut Line], trunk: &[String]) -> Found<()> {
    let mut unknown: Vec<_> = lines.iter_mut().filter(|line| line.fork.is_none()).collect();
    let forks = source.walk(&unknown.iter().map(|line| line.tip.as_str()).collect::<Vec<_>>(), trunk)?;
    for (line, fork) in unknown.iter_mut().zip(forks) {
        let start = fork.bases.first().cloned();
        if line.is_trunk || start.is_none() {
            line.paths = Paths::Unlisted;
        } else if fork.ahead == 0 {
            line.paths = Paths::of([].into_iter());
        } else if start != line.listed_from {
            line.paths = Paths::Pending(0);
        }
        (line.listed_from, line.fork) = (start, Some(fork));
    }
    Ok(())
}

fn list_paths(source: &Source, lines: &mut [&mut Line]) -> Found<()> {
    let mut open: Vec<_> = lines.iter_mut().filter(|line| is_pending(line)).collect();
    let pairs: Vec<_> = open.iter().filter_map(|it| Some((it.forks().first()?.as_str(), &*it.tip))).collect();
    if pairs.is_empty() {
        return Ok(());
    }
    let (lists, outcome) = source.list_changes(&pairs, "--no-renames");
    for (line, changes) in open.iter_mut().zip(&lists) {
        line.paths = Paths::of(changes.iter().map(|change| change.path.as_str()));
    }
    if let (Err(gap), Some(line)) = (&outcome, open.get_mut(lists.len())) {
        line.paths = match line.paths {
            Paths::Pending(tries) if tries < MOST_TRIES && *gap == Incomplete::Unfinished => {
                Paths::Pending(tries + 1)
            }
            _ => Paths::Unlisted,
        };
    }
    outcome
}

/// The times and subjects of the tips, so that a survey reads only the commits that are new.
struct Commits {
    kept: HashMap<String, Commit>,
    used: HashMap<String, Commit>,
    has_new: bool,
}

impl Commits {
    fn load(source: &Source) -> Self {
        Self { kept: source.cache.get(&"commits").unwrap_or_default(), used: HashMap::new(), has_new: false }
    }

    fn get(&mut self, source: &Source, id: &str) -> Found<Commit> {
        let commit = match self.used.get(id).or_else(|| self.kept.get(id)) {
            Some(known) => known.clone(),
            None => source.commit(id).inspect(|_| self.has_new = true)?,
        };
        self.used.insert(id.to_owned(), commit.clone());
        Ok(commit)
    }

    fn save(&self, source: &Source) {
        if self.has_new {
            source.cache.put(&"commits", &self.used);
        }
    }
}
