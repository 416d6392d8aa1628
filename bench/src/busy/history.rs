//! A repository's pull requests as they stood at one moment, and which had been merged by its own evidence.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::successors;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::git::git;

const FORTNIGHT_SECONDS: i64 = 14 * 24 * 3600;

#[derive(Clone)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub subject: String,
    committed: i64,
    authored: i64,
}

impl Commit {
    /// What a rebase keeps of a commit.
    fn identity(&self) -> (i64, &str) {
        (self.authored, &self.subject)
    }
}

/// A pull request that had a commit in the fortnight.
pub struct Standing {
    pub number: u32,
    pub tip: String,
    pub is_merged: bool,
    pub is_merged_in_the_end: bool,
}

/// A pull request that was begun on the default branch after the moment.
pub struct Upcoming {
    pub number: u32,
    /// Its own base, or the default branch's tip if that base did not exist yet.
    pub start: String,
    /// Oldest first, up to its first merge.
    pub commits: Vec<Commit>,
}

pub struct Day {
    /// The default branch's tip.
    pub tip: String,
    /// The default branch's next commit.
    pub next: Option<String>,
    pub standing: Vec<Standing>,
    /// Oldest first.
    pub upcoming: Vec<Upcoming>,
}

pub struct History {
    commits: HashMap<String, Commit>,
    head: String,
    pulls: BTreeMap<u32, String>,
}

impl History {
    pub fn read(repo: &Path, head: &str) -> Result<Self> {
        let refs = git(repo, &["for-each-ref", "--format=%(objectname) %(refname)", "refs/pull/*/head"])?;
        let pull = |line: &str| {
            let (id, name) = line.split_once(' ')?;
            Some((name.split('/').nth(2)?.parse().ok()?, id.to_owned()))
        };
        let pulls: BTreeMap<_, _> = refs.lines().filter_map(pull).collect();
        ensure!(
            !pulls.is_empty(),
            "{} has no refs/pull/*/head; make it with `git clone --mirror`",
            repo.display()
        );
        let format = "--format=%H%x00%P%x00%ct%x00%at%x00%s";
        let log = git(repo, &["rev-list", "--no-commit-header", format, "--glob=refs/pull/*/head", head])?;
        let commits =
            log.lines().filter_map(parse_commit).map(|commit| (commit.id.clone(), commit)).collect();
        Ok(Self { commits, head: head.to_owned(), pulls })
    }

    /// The moment is in seconds since 1970.
    pub fn at(&self, moment: i64) -> Result<Day> {
        let trunk = Vec::from_iter(self.first_parents(&self.head));
        let position = trunk.iter().position(|commit| commit.committed < moment);
        let position = position.context("the default branch has no commit before that day")?;
        let tip = &trunk[position].id;
        let ages: HashMap<_, _> = trunk.iter().enumerate().map(|(age, commit)| (&commit.id, age)).collect();

        // A commit belongs to the first pull request that has it, so a stacked one begins with its own work.
        let mut taken: HashSet<_> = ages.keys().copied().collect();
        let mut own_commits = BTreeMap::new();
        for (&number, head) in &self.pulls {
            let own = self.first_parents(head).take_while(|it| it.id == *head || !taken.contains(&it.id));
            let own = Vec::from_iter(own);
            taken.extend(own.iter().map(|commit| &commit.id));
            own_commits.insert(number, own);
        }

        let (then, in_the_end) = (self.evidence(tip), self.evidence(&self.head));
        let (mut standing, mut upcoming, mut tips) = (Vec::new(), Vec::new(), HashSet::new());
        for (number, own) in own_commits {
            if let Some(newest) = own.iter().position(|commit| commit.committed < moment) {
                let own = &own[newest..];
                if own[0].committed >= moment - FORTNIGHT_SECONDS && tips.insert(&own[0].id) {
                    standing.push(Standing {
                        number,
                        tip: own[0].id.clone(),
                        is_merged: then.shows_merged(number, own),
                        is_merged_in_the_end: in_the_end.shows_merged(number, own),
                    });
                }
            } else if let Some(base) = own.last().and_then(|oldest| oldest.parents.first())
                && let Some(&age) = ages.get(base)
            {
                let commits = own.iter().rev().take_while(|commit| commit.parents.len() == 1);
                let start = trunk[age.max(position)].id.clone();
                upcoming.push(Upcoming { number, start, commits: commits.copied().cloned().collect() });
            }
        }
        upcoming.sort_by_key(|pull| pull.commits.first().map(|commit| commit.committed));
        let next = position.checked_sub(1).map(|next| trunk[next].id.clone());
        Ok(Day { tip: tip.clone(), next, standing, upcoming })
    }

    fn first_parents(&self, id: &str) -> impl Iterator<Item = &Commit> {
        successors(self.commits.get(id), |commit| self.commits.get(commit.parents.first()?))
    }

    /// Walks back from `tip`, and on through each pull request that a subject says was merged.
    fn evidence(&self, tip: &str) -> Evidence<'_> {
        let pattern = |text| Regex::new(text).expect("the pattern is valid");
        let merged = pattern(r"^Merge pull request #(\d+)|\(#(\d+)\)$");
        let reverted = pattern(r#"^Revert ".*\(#(\d+)\)""#);
        let number_in = |pattern: &Regex, commit: &Commit| -> Option<u32> {
            pattern.captures(&commit.subject)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
        };
        let (mut evidence, mut waiting) = (Evidence::default(), vec![tip]);
        while let Some(id) = waiting.pop() {
            let Some(commit) = self.commits.get(id) else { continue };
            if !evidence.commits.insert(&commit.id) {
                continue;
            }
            evidence.identities.insert(commit.identity());
            evidence.reverted.extend(number_in(&reverted, commit));
            waiting.extend(commit.parents.iter().map(String::as_str));
            if let Some(number) = number_in(&merged, commit) {
                evidence.named.insert(number);
                waiting.extend(self.pulls.get(&number).map(String::as_str));
            }
        }
        evidence
    }
}

/// What the default branch holds, directly or through a squashed pull request.
#[derive(Default)]
struct Evidence<'a> {
    commits: HashSet<&'a str>,
    identities: HashSet<(i64, &'a str)>,
    named: HashSet<u32>,
    reverted: HashSet<u32>,
}

impl Evidence<'_> {
    fn shows_merged(&self, number: u32, commits: &[&Commit]) -> bool {
        let is_held = || commits.iter().all(|commit| self.identities.contains(&commit.identity()));
        !self.reverted.contains(&number) && (self.named.contains(&number) || is_held())
    }
}

fn parse_commit(line: &str) -> Option<Commit> {
    let [id, parents, committed, authored, subject] = line.split('\0').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(Commit {
        id: id.to_owned(),
        parents: parents.split_whitespace().map(str::to_owned).collect(),
        subject: subject.to_owned(),
        committed: committed.parse().ok()?,
        authored: authored.parse().ok()?,
    })
}
