//! Narrows all pairs of lines down to those that change a file in common.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
};

use super::{Lines, line::Line, process::Found};
use crate::{
    forecast::report::{Incomplete, Role, Work},
    git::paths::{folder_of, folders_above},
};

/// Older remote branches are compared with what is on this machine, and not with each other.
const MOST_REMOTE_PAIRED: usize = 50;

/// By the positions of two lines, the later first: the files that both may change.
type Pairs = BTreeMap<(usize, usize), BTreeSet<String>>;
/// Changed files, each with its new name if it was moved.
type Touched = HashMap<String, Option<String>>;

impl Lines {
    /// Also how many remote lines were left unpaired.
    pub(super) fn pairs(&self, lines: &[&Line], works: &[Option<Work>]) -> (Pairs, usize) {
        // Most lines meet on the files of their own work. The rest are compared with each line in full.
        let is_special = |line: &Line| line.is_trunk || line.forks().is_empty() || self.chosen.len() > 1;
        let counts = |at: &usize| works[*at].is_some() || is_special(lines[*at]);
        let counted: Vec<usize> = (0..lines.len()).filter(counts).collect();
        let special: Vec<usize> = counted.iter().copied().filter(|at| is_special(lines[*at])).collect();
        let is_remote = |at: &usize| lines[*at].role >= Role::Far && !self.chosen.contains(&lines[*at].name);
        let mut remote: Vec<usize> = counted.iter().copied().filter(is_remote).collect();
        remote.sort_by_key(|at| Reverse(lines[*at].committed_at));
        let unpaired: HashSet<usize> = remote.into_iter().skip(MOST_REMOTE_PAIRED).collect();
        let is_asked = |one: usize, other: usize| {
            let names = [&lines[one].name, &lines[other].name];
            let is_skipped =
                [one, other].iter().all(is_remote) && [one, other].iter().any(|it| unpaired.contains(it));
            !is_skipped
                && names[0] != names[1]
                && (self.chosen.len() != 1 || names.contains(&&self.chosen[0]))
        };

        let mut pairs = Pairs::new();
        let mut add = |one: usize, other: usize, path: &str| {
            pairs.entry((one.max(other), one.min(other))).or_default().insert(path.to_owned());
        };
        // Files go by their names on the trunk, so that lines meet across a rename there.
        let mut changers: HashMap<String, Vec<usize>> = HashMap::new();
        for &at in &counted {
            let mut renamed = HashMap::new();
            for &other in special.iter().filter(|other| **other < at || !is_special(lines[at])) {
                let is_wanted = is_asked(at, other);
                let parted =
                    (is_wanted || lines[other].is_trunk).then(|| self.since_parting(lines[at], lines[other]));
                let Some((own, theirs)) = parted.and_then(|parted| self.note(parted)) else { continue };
                for (one, another) in [(&own, &theirs), (&theirs, &own)].into_iter().filter(|_| is_wanted) {
                    let folders = one.keys().flat_map(|path| folders_above(path));
                    folders.filter(|it| another.contains_key(*it)).for_each(|file| add(at, other, file));
                }
                for path in own.into_keys().filter(|path| theirs.contains_key(path)) {
                    if is_wanted {
                        add(at, other, &path);
                    }
                    renamed.extend(theirs[&path].clone().map(|new| (path, new)));
                }
            }
            for path in works[at].iter().flat_map(|work| &work.files) {
                let earlier = changers.entry(renamed.get(path).unwrap_or(path).clone()).or_default();
                earlier.iter().filter(|other| is_asked(at, **other)).for_each(|other| add(at, *other, path));
                earlier.push(at);
            }
        }
        // One line's file meets another's folder of the same name.
        for (path, inside) in &changers {
            for (file, holders) in folders_above(path).filter_map(|folder| changers.get_key_value(folder)) {
                for &at in inside {
                    holders.iter().filter(|it| is_asked(at, **it)).for_each(|other| add(at, *other, file));
                }
            }
        }
        // A line also meets one that has moved a folder in which it has files.
        let mut folders: HashMap<&str, Vec<(usize, &String)>> = HashMap::new();
        for (at, path) in
            counted.iter().flat_map(|at| works[*at].iter().flat_map(|it| &it.files).map(|it| (*at, it)))
        {
            folder_of(path)
                .into_iter()
                .for_each(|folder| folders.entry(folder).or_default().push((at, path)));
        }
        for (folder, files) in folders {
            let involved: BTreeSet<usize> = files.iter().map(|(at, _)| at).chain(&special).copied().collect();
            let (gone, there): (Vec<usize>, Vec<usize>) =
                involved.into_iter().partition(|at| self.lacks_folder(lines[*at], folder) == Ok(true));
            for (mover, (at, path)) in
                gone.iter().flat_map(|mover| files.iter().map(move |file| (*mover, file)))
            {
                if there.contains(at) && is_asked(*at, mover) && self.had_folder(lines[*at], folder) {
                    add(*at, mover, path);
                }
            }
        }
        (pairs, unpaired.len())
    }

    fn had_folder(&self, line: &Line, folder: &str) -> bool {
        line.forks().first().is_some_and(|fork| self.source.entry(fork, folder).is_ok_and(|it| it.is_some()))
    }

    /// What each of two lines has changed since their merge base.
    fn since_parting(&self, one: &Line, other: &Line) -> Found<(Touched, Touched)> {
        let is_only_trunk = other.is_trunk && self.survey.trunk.len() == 1;
        let bases = match is_only_trunk {
            true => one.forks().to_vec(),
            false => self.source.ancestry(&other.tip, one.heads())?.bases,
        };
        let stray = if other.forks().is_empty() { other } else { one };
        let base = bases.first().ok_or_else(|| Incomplete::NoCommonCommit(stray.name.clone()))?;
        let touched = |line: &Line| -> Found<Touched> {
            let mut touched: Touched =
                self.uncommitted(line)?.keys().map(|path| (path.clone(), None)).collect();
            for change in self.source.changes(base, &line.tip)?.iter() {
                touched.insert(change.path.clone(), None);
                touched.extend(change.moved_from.clone().map(|old| (old, Some(change.path.clone()))));
            }
            Ok(touched)
        };
        Ok((touched(one)?, touched(other)?))
    }
}
