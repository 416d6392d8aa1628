//! The renames in git's recent history, so that notes follow a file whoever moved it.
//!
//! git is asked once for each new commit that a worktree stands on, and only about what is new there.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::source::Source;
use crate::{base::time_limit::allowed, git::checkout::Git};

const TIME_ALLOWED: Duration = Duration::from_millis(150);
const COMMITS_AT_ONCE: &str = "--max-count=200";
/// A history that takes git too long so many times in a row is taken as far as git got.
const MOST_TRIES: u8 = 3;
/// More than there are worktrees, so that they do not push each other's commits out.
const MOST_HEADS: usize = 256;
const MOST_RENAMES: usize = 5000;
/// How many other names of one file are followed.
const MOST_NAMES: usize = 8;
const KEY: &str = "renames";

/// All of a clone's worktrees share it, so a rename counts only where the disk agrees.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Renames {
    /// The commits whose history has been read, the latest first.
    heads: Vec<String>,
    failed_tries: u8,
    /// Old and new paths, the latest first.
    pairs: Vec<(String, String)>,
}

impl Renames {
    pub(crate) fn of(git: &Git) -> Self {
        let source = Source::new(git, Some(Instant::now() + allowed(TIME_ALLOWED)));
        let mut known: Self = source.cache.get(&KEY).unwrap_or_default();
        if let Some(head) = git.head_commit().filter(|head| !known.heads.contains(head)) {
            known.read_up_to(head, &source);
            source.cache.put(&KEY, &known);
        }
        known
    }

    fn read_up_to(&mut self, head: String, source: &Source) {
        let flags = "log --first-parent -m -M --diff-filter=R --name-status -z --format= --no-show-signature \
                     --no-color --ignore-missing --stdin";
        let arguments = Vec::from_iter(flags.split(' ').chain([COMMITS_AT_ONCE, &head, "--"]));
        let read_before = String::from_iter(self.heads.iter().map(|head| format!("^{head}\n")));
        let Ok(output) = source.run_in(&source.git.root, &arguments, &read_before) else { return };
        let listing = String::from_utf8_lossy(&output.bytes);
        let fields = Vec::from_iter(listing.split_inclusive('\0').filter_map(|it| it.strip_suffix('\0')));
        let found = fields.as_chunks().0.iter().map(|&[_, old, new]| (old.to_owned(), new.to_owned()));
        self.pairs.splice(..0, found);
        let mut taken = std::collections::HashSet::new();
        self.pairs.retain(|pair| taken.len() < MOST_RENAMES && taken.insert(pair.clone()));

        self.failed_tries = if output.code.is_ok() { 0 } else { (self.failed_tries + 1) % MOST_TRIES };
        if self.failed_tries == 0 {
            self.heads.insert(0, head);
            self.heads.truncate(MOST_HEADS);
        }
    }

    pub(crate) fn before<'a>(&'a self, path: &'a str) -> Vec<&'a str> {
        reached_from(path, self.pairs.iter().map(|(old, new)| (&**new, &**old)))
    }

    pub(crate) fn after<'a>(&'a self, path: &'a str) -> Vec<&'a str> {
        reached_from(path, self.pairs.iter().map(|(old, new)| (&**old, &**new)))
    }
}

fn reached_from<'a>(start: &'a str, steps: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Vec<&'a str> {
    let (mut names, mut followed) = (vec![start], 0);
    while let Some(&name) = names.get(followed) {
        for (_, next) in steps.clone().filter(|(from, _)| *from == name) {
            if names.len() <= MOST_NAMES && !names.contains(&next) {
                names.push(next);
            }
        }
        followed += 1;
    }
    names.split_off(1)
}
