//! What follows from commit ids alone: merge bases, and the files that differ.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    rc::Rc,
};

use serde::{Deserialize, Serialize};

use super::{objects::Entry, process::Found, source::Source};
use crate::forecast::report::Incomplete;

/// How a commit stands to some others.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Ancestry {
    /// The merge bases. There are several after a criss-cross merge, and none for unrelated histories.
    pub(super) bases: Vec<String>,
    /// How many of its commits the others lack.
    pub(super) ahead: usize,
}

/// A file that differs between two commits.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Change {
    pub(super) path: String,
    pub(super) moved_from: Option<String>,
    pub(super) before: Option<Entry>,
    pub(super) after: Option<Entry>,
}

impl Source {
    pub(super) fn ancestry(&self, tip: &str, others: &[String]) -> Found<Ancestry> {
        self.learn_ancestries(&[tip], others)?;
        Ok(self.ancestry.get(&(others.to_vec(), tip.to_owned())).unwrap_or_default())
    }

    /// The first of the merge bases. Unrelated histories have none.
    pub(super) fn merge_base(&self, tip: &str, others: &[String]) -> Found<Option<String>> {
        Ok(self.ancestry(tip, others)?.bases.into_iter().next())
    }

    pub(super) fn holds_commit(&self, tips: &[String], commit: &str) -> Found<bool> {
        Ok(self.ancestry(commit, tips)?.ahead == 0)
    }

    /// Whether a branch holds a commit, or did before it was rewritten, and has left out nobody else's work.
    pub(super) fn supersedes(&self, branch: &str, tip: &str, commit: &str) -> Found<bool> {
        self.cache.remember(&("supersedes", branch, tip, commit), || {
            let list = |format, range: &[&str]| {
                self.ask(&[&["rev-list", "--no-commit-header", format], range, &["--"]].concat(), "")
            };
            let authors = list("--format=%ae", &[&format!("{tip}..{commit}")])?;
            if authors.is_empty() {
                return Ok(true);
            }
            let ours = list("--format=%ae%n%ce", &["--max-count=1", tip])?;
            if !authors.lines().all(|author| ours.lines().any(|own| own == author)) {
                return Ok(false);
            }
            let name = format!("refs/heads/{branch}");
            let earlier = self.ask(&["rev-list", "--walk-reflogs", "--max-count=200", &name, "--"], "")?;
            let tips = Vec::from_iter(earlier.lines().map(str::to_owned));
            Ok(tips.is_empty() || self.walk(&[commit], &tips)?.iter().all(|it| it.ahead == 0))
        })
    }

    /// Readies `ancestry` for many tips with one process.
    pub(super) fn learn_ancestries(&self, tips: &[&str], others: &[String]) -> Found<()> {
        let key = |tip: &str| ("ancestry", self.depth, others, tip.to_owned());
        let learn = |tip: &str, found| self.ancestry.put((others.to_vec(), tip.to_owned()), found);
        let is_unknown = |tip: &&str| {
            self.ancestry.get(&(others.to_vec(), (*tip).to_owned())).is_none()
                && self.cache.get(&key(tip)).map(|kept| learn(tip, kept)).is_none()
        };
        let unknown: Vec<&str> = tips.iter().copied().filter(is_unknown).collect();
        for (tip, found) in unknown.iter().zip(self.walk(&unknown, others)?) {
            if !others.iter().any(|other| other == tip) {
                self.cache.put(&key(tip), &found);
            }
            learn(tip, found);
        }
        Ok(())
    }

    /// Lists the commits that the others lack. Where a tip's share of them ends are its merge bases.
    pub(super) fn walk(&self, tips: &[&str], others: &[String]) -> Found<Vec<Ancestry>> {
        let wanted = tips.iter().filter(|tip| !others.iter().any(|other| other == *tip));
        let mut input: String = wanted.map(|tip| format!("{tip}\n")).collect();
        let mut listed = String::new();
        if !input.is_empty() {
            input.extend(others.iter().map(|other| format!("^{other}\n")));
            listed = self.ask(&["rev-list", "--parents", "--stdin"], &input)?;
        }
        let parents: HashMap<&str, &str> =
            listed.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
        let ancestry = |tip: &&str| {
            let (mut seen, mut ends, mut open) = (HashSet::new(), BTreeSet::new(), vec![*tip]);
            while let Some(commit) = open.pop() {
                match parents.get(commit) {
                    Some(above) if seen.insert(commit) => open.extend(above.split_whitespace()),
                    Some(_) => {}
                    None => drop(ends.insert(commit)),
                }
            }
            Ok(Ancestry { bases: self.newest_of(ends.into_iter().collect())?, ahead: seen.len() })
        };
        tips.iter().map(ancestry).collect()
    }

    /// Leaves out the commits that are ancestors of others among them.
    fn newest_of(&self, commits: Vec<&str>) -> Found<Vec<String>> {
        if commits.len() < 2 {
            return Ok(commits.into_iter().map(str::to_owned).collect());
        }
        self.cache.remember(&("newest", self.depth, &commits), || {
            let newest = self.ask(&[&["merge-base", "--independent"], &commits[..]].concat(), "")?;
            Ok(newest.lines().map(str::to_owned).collect())
        })
    }

    pub(super) fn changes(&self, from: &str, to: &str) -> Found<Rc<Vec<Change>>> {
        self.changes.remember((from.to_owned(), to.to_owned()), || self.find_changes(from, to).map(Rc::new))
    }

    /// The new path of a file that git finds renamed between two commits.
    pub(super) fn moved_to(&self, from: &str, to: &str, path: &str) -> Found<Option<String>> {
        let changes = self.changes(from, to)?;
        Ok(changes.iter().find(|it| it.moved_from.as_deref() == Some(path)).map(|it| it.path.clone()))
    }

    fn find_changes(&self, from: &str, to: &str) -> Found<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        self.cache.remember(&("changes", from, to), || {
            let (mut lists, outcome) = self.list_changes(&[(from, to)], "-M");
            // Likeness needs blobs, which a partial clone may lack. Moves without a change need none.
            if let Err(Incomplete::GitFailed(_)) = outcome {
                let (mut lists, outcome) = self.list_changes(&[(from, to)], "-M100%");
                return outcome.map(|()| lists.pop().unwrap_or_default());
            }
            outcome.map(|()| lists.pop().unwrap_or_default())
        })
    }

    /// The changes from one commit to another, for as many of the pairs as git got through.
    pub(super) fn list_changes(&self, pairs: &[(&str, &str)], moves: &str) -> (Vec<Vec<Change>>, Found<()>) {
        let input: String = pairs.iter().map(|(from, to)| format!("{to} {from}\n")).collect();
        let arguments = ["diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--no-abbrev", moves];
        let output = match self.run_in(&self.git.root, &arguments, &input) {
            Ok(output) => output,
            Err(gap) => return (Vec::new(), Err(gap)),
        };
        let text = String::from_utf8_lossy(&output.bytes);
        let mut lists: Vec<_> = parse_raw(&text).into_iter().map(|(_, changes)| changes).collect();
        if output.code.is_err() {
            lists.pop();
        }
        (lists, output.code.map(drop))
    }
}

/// Reads `--raw -z`: for each commit its heading, and its changes.
pub(super) fn parse_raw(text: &str) -> Vec<(&str, Vec<Change>)> {
    let mut commits: Vec<(&str, Vec<Change>)> = Vec::new();
    let mut fields = text.split_terminator('\0');
    while let Some(field) = fields.next() {
        let Some(record) = field.trim_start().strip_prefix(':') else {
            commits.push((field.trim(), Vec::new()));
            continue;
        };
        let words: Vec<&str> = record.split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, status] = words[..] else { break };
        let moved_from = status.starts_with('R').then(|| fields.next()).flatten().map(str::to_owned);
        let (Some(path), Some((_, changes))) = (fields.next(), commits.last_mut()) else { break };
        let (before, after) = (Entry::new(old_mode, old_id.into()), Entry::new(new_mode, new_id.into()));
        changes.push(Change { path: path.to_owned(), moved_from, before, after });
    }
    commits
}
