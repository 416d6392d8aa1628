//! Every line of work against every other, for a person.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Lines, line::Line, process::Found};
use crate::forecast::{
    merge::Kind,
    order::merge_order,
    report::{BrokenUse, Finding, Role, Work},
};

pub(crate) struct Overview {
    pub(crate) lines: Vec<Work>,
    /// Each with the name of the line in whose copy its span lies.
    pub(crate) conflicts: Vec<(String, Finding)>,
    /// Two lines and a path, for each conflict that is told under other lines that hold the same changes.
    pub(crate) repeats: Vec<([String; 2], String)>,
    /// Each line and one that builds on it, the nearest last.
    pub(crate) stacks: Vec<[String; 2]>,
    pub(crate) uses: Vec<BrokenUse>,
    pub(crate) order: Vec<String>,
    /// How many remote branches were not compared with each other.
    pub(crate) unpaired: usize,
}

impl Lines {
    /// The worktrees that hold work of their own, and the first so many other branches that do.
    pub(crate) fn all_work(&self, most_branches: usize) -> Vec<Work> {
        let (worktrees, branches): (Vec<&Line>, _) = self.visible().partition(|line| line.is_in_progress());
        let work = |line| self.note(self.work(line, None))?;
        let branches = branches.into_iter().filter_map(work).take(most_branches);
        merged_by_name(worktrees.into_iter().filter_map(work).chain(branches))
    }

    /// One chosen line is compared with all others, and several only with each other.
    /// `on_progress` hears how many of how many steps are done.
    pub(crate) fn overview(&self, on_progress: &dyn Fn(usize, usize)) -> Overview {
        let is_chosen = |line: &Line| self.chosen.contains(&line.name);
        let mut lines: Vec<&Line> =
            self.visible().filter(|it| self.chosen.len() < 2 || is_chosen(it)).collect();
        lines.sort_by_key(|line| (line.role, line.own_commits()));
        let steps = 2 * lines.len();
        let work = |(done, line): (usize, &&Line)| {
            on_progress(done, steps);
            self.note(self.work(line, None)).flatten()
        };
        let mut works: Vec<Option<Work>> = lines.iter().enumerate().map(work).collect();
        let (pairs, unpaired) = self.pairs(&lines, &works);

        let (mut conflicts, mut clashes, mut stacks, mut told) = (vec![], vec![], vec![], HashSet::new());
        let mut repeats = Vec::new();
        for (&(later, earlier), paths) in &pairs {
            on_progress(lines.len() + later, steps);
            let (ours, theirs) = (lines[later], lines[earlier]);
            if !theirs.is_trunk && self.note(self.is_stacked_on(ours, theirs)) == Some(true) {
                stacks.push((earlier, later));
            }
            let in_file = |path: &String| self.note(self.between(ours, theirs, path));
            for (ours, finding) in paths.iter().filter_map(in_file).flatten() {
                let conflict = &finding.conflict;
                let both = conflict
                    .ours
                    .changes
                    .iter()
                    .flat_map(|a| conflict.theirs.changes.iter().map(move |b| (a, b)));
                let keys =
                    both.map(|(a, b)| (finding.base.path.clone(), a.text.min(b.text), a.text.max(b.text)));
                clashes.push((later, earlier));
                if keys.filter(|key| told.insert(key.clone())).count() > 0 {
                    conflicts.push((ours.name.clone(), finding));
                } else {
                    repeats.push(([ours.name.clone(), finding.with.name], finding.path));
                }
            }
        }

        let mut uses = self.broken_uses_among(&lines);
        let position = |name: &String| lines.iter().position(|line| line.name == *name);
        let mut used_files = Vec::new();
        for broken in &uses {
            if let Some((user, remover)) = position(&broken.user.name).zip(position(&broken.remover.name)) {
                clashes.push((user, remover));
                used_files.extend([(user, broken.path.clone()), (remover, broken.defined_in.clone())]);
            }
        }

        let builds_on = |above: &String, below: &String| {
            above == below || position(below).zip(position(above)).is_some_and(|pair| stacks.contains(&pair))
        };
        let mut told = HashMap::new();
        uses.retain(|it| {
            let key = ([&it.name, &it.defined_in, &it.path, &it.text].map(String::clone), it.new.clone());
            let between = [it.user.name.clone(), it.remover.name.clone()];
            let first = told.entry(key).or_insert_with(|| between.clone());
            // A line that builds on the first pair already waits for it.
            if !between.iter().zip(&*first).all(|(line, first)| builds_on(line, first)) {
                repeats.push((between.clone(), it.path.clone()));
            }
            between == *first
        });

        // A line without work of its own is listed for the files on which it meets others.
        for (at, line) in lines.iter().enumerate() {
            let met = pairs.iter().filter(|((later, earlier), _)| [*later, *earlier].contains(&at));
            if works[at].is_none() {
                let mut files: BTreeSet<String> = met.flat_map(|(_, paths)| paths.clone()).collect();
                files.extend(used_files.iter().filter(|it| it.0 == at).map(|it| it.1.clone()));
                let work = Work { by: line.author_of_version(None), files: files.into_iter().collect() };
                works[at] = Some(work).filter(|work| !work.files.is_empty() || is_chosen(line));
            }
        }
        let is_waiting = |at: &usize| works[*at].is_some() && lines[*at].role != Role::Default;
        let mut waiting: Vec<usize> = (0..lines.len()).filter(is_waiting).collect();
        // Among equals, what is committed comes first, since it can be merged now.
        let is_unfinished = |at: usize| works[at].as_ref().is_some_and(|work| !work.by.is_committed);
        waiting.sort_by_key(|at| (lines[*at].role, is_unfinished(*at), &lines[*at].name));
        let mut named = HashSet::new();
        let order = merge_order(waiting, &clashes, &stacks).into_iter().map(|at| lines[at].name.clone());
        let order = order.filter(|name| named.insert(name.clone())).collect();
        let stacks =
            stacks.iter().map(|&(below, above)| [below, above].map(|at| lines[at].name.clone())).collect();
        let lines = merged_by_name(works.into_iter().flatten());
        Overview { lines, conflicts, repeats, stacks, uses, order, unpaired }
    }

    /// A file's conflicts, each with the line whose copy it is told in: the one that has the file where git
    /// would report it, which is at its new path after a move.
    fn between<'a>(&self, one: &'a Line, other: &'a Line, path: &str) -> Found<Vec<(&'a Line, Finding)>> {
        // A place is of more use in a copy that is here.
        let (one, other) = if one.far.is_some() && other.far.is_none() { (other, one) } else { (one, other) };
        let from = |ours: &'a Line, theirs, path: &str| -> Found<Vec<_>> {
            Ok(self.standing(ours, theirs, path)?.into_iter().map(|finding| (ours, finding)).collect())
        };
        if !self.present(one, path)?.content.exists() && self.misplaced(other, one, path)?.is_some() {
            return from(other, one, path);
        }
        let found = from(one, other, path)?;
        let unmoved = found.first().map(|(_, it)| it).filter(|it| {
            it.path == it.base.path && !matches!(it.conflict.kind, Kind::FolderMoved | Kind::TheyAddFolder)
        });
        match unmoved.and_then(|finding| finding.their_path.as_deref()) {
            Some(moved) => Ok(Some(from(other, one, moved)?).filter(|it| !it.is_empty()).unwrap_or(found)),
            None => Ok(found),
        }
    }

    fn is_stacked_on(&self, above: &Line, below: &Line) -> Found<bool> {
        let is_known = below.newest_commit() == below.tip;
        Ok(is_known && below.own_commits() > 0 && self.source.holds_commit(above.heads(), &below.tip)?)
    }
}

/// A branch and an upstream that is ahead of it are listed as one.
fn merged_by_name(works: impl Iterator<Item = Work>) -> Vec<Work> {
    let (mut merged, mut positions) = (Vec::<Work>::new(), HashMap::new());
    for work in works {
        let at = *positions.entry(work.by.name.clone()).or_insert(merged.len());
        match merged.get_mut(at) {
            Some(first) => {
                let added: Vec<String> =
                    work.files.into_iter().filter(|it| !first.files.contains(it)).collect();
                first.files.extend(added);
            }
            None => merged.push(work),
        }
    }
    merged
}
