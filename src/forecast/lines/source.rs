//! A repository to put questions to: git, the cache of its answers, and the deadline.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    fs,
    hash::Hash,
    path::Path,
    rc::Rc,
    time::Instant,
};

use xxhash_rust::xxh3::xxh3_64;

use super::{
    cache::Cache,
    history::{Ancestry, Change},
    objects::Objects,
    process::{Found, Output, Process},
};
use crate::git::checkout::Git;

pub(super) struct Source {
    pub(super) git: Git,
    pub(super) cache: Cache,
    pub(super) deadline: Cell<Option<Instant>>,
    pub(super) objects: Objects,
    pub(super) ancestry: Memo<(Vec<String>, String), Ancestry>,
    pub(super) changes: Memo<(String, String), Rc<Vec<Change>>>,
    /// Deepening a shallow clone changes the history of the same commits.
    pub(super) depth: u64,
}

impl Source {
    /// Nothing is left in a repository that has no folder of ours yet.
    pub(super) fn new(git: &Git, deadline: Option<Instant>) -> Self {
        let own_dir = Some(git.own_dir()).filter(|folder| folder.is_dir());
        Self {
            git: git.clone(),
            cache: Cache { folder: own_dir.map(|folder| folder.join("cache")) },
            deadline: Cell::new(deadline),
            objects: Objects::default(),
            ancestry: Memo::default(),
            changes: Memo::default(),
            depth: fs::read(git.common_dir.join("shallow")).map_or(0, |list| xxh3_64(&list)),
        }
    }

    pub(super) fn run_in(&self, root: &Path, arguments: &[&str], input: &str) -> Found<Output> {
        Ok(Process::start(root, arguments, self.deadline.get())?.finish(input.as_bytes()))
    }

    pub(super) fn ask(&self, arguments: &[&str], input: &str) -> Found<String> {
        self.run_in(&self.git.root, arguments, input)?.text()
    }

    /// Does something that may wait for a later event, and leaves half of the time for what may not.
    pub(super) fn in_half_the_time<T>(&self, work: impl FnOnce() -> T) -> T {
        let (deadline, now) = (self.deadline.get(), Instant::now());
        self.deadline.set(deadline.map(|end| now + end.saturating_duration_since(now) / 2));
        let result = work();
        self.deadline.set(deadline);
        self.close_objects();
        result
    }
}

/// Answers that hold for the length of one look.
pub(super) struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub(super) fn get(&self, key: &K) -> Option<V> {
        self.0.borrow().get(key).cloned()
    }

    pub(super) fn put(&self, key: K, value: V) {
        self.0.borrow_mut().insert(key, value);
    }

    pub(super) fn remember(&self, key: K, find: impl FnOnce() -> Found<V>) -> Found<V> {
        self.get(&key).map_or_else(|| find().inspect(|value| self.put(key, value.clone())), Ok)
    }
}
