//! What a change to one file could break, clash with or be broken by, in a form that is quick to compare.
//!
//! Thousands of pairs of files are tested with summaries, and only those that pass are read again.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    copies::{may_be_copies, sketches},
    diff::Diff,
    duplicates::namespace,
    language::Language,
    likeness::{Sketch, count_shared},
    revision::Revision,
    symbols::FileSymbols,
    tokens::{Kind, Token},
    uses::{Removal, removals},
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) removals: Vec<Removal>,
    /// The hashes of the names on its added lines, sorted.
    names: Vec<u32>,
    /// The hashes of the names of its new definitions, sorted.
    defined: Vec<u32>,
    /// One for each new function that could be a copy.
    sketches: Vec<Sketch>,
    language: Option<Language>,
    path: u64,
    namespace: u64,
}

impl Summary {
    pub(crate) fn of(file: &Revision<'_>) -> Self {
        Self::of_whole(file)
    }

    pub(crate) fn of_whole(file: &Revision<'_>) -> Self {
        let summarise = |old: &FileSymbols<'_>, new: &FileSymbols<'_>| {
            Self::new(file.path, &Diff::new(old.code.source.as_bytes(), new.code.source.as_bytes()), old, new)
        };
        file.with_symbols(summarise).unwrap_or_default()
    }

    fn new(path: &str, diff: &Diff<'_>, old: &FileSymbols<'_>, new: &FileSymbols<'_>) -> Self {
        let is_added = |token: &&Token<'_>| {
            let later = diff.hunks.partition_point(|hunk| hunk.after.end <= token.line);
            diff.hunks.get(later).is_some_and(|hunk| hunk.after.contains(&token.line))
        };
        let names = new.code.tokens.iter().filter(|token| token.kind == Kind::Name).filter(is_added);
        let added = new.added_since(old);
        Self {
            removals: removals(path, diff, old, new),
            names: sorted_hashes(names.map(|token| token.text)),
            defined: sorted_hashes(added.iter().map(|it| new.written_name(it))),
            sketches: sketches(new, &added),
            language: Some(new.code.language),
            path: xxh3_64(path.as_bytes()),
            namespace: xxh3_64(namespace(path).as_bytes()),
        }
    }

    /// Whether the change can neither break, be broken nor clash.
    pub(crate) fn is_empty(&self) -> bool {
        self.removals.is_empty() && self.names.is_empty() && self.defined.is_empty()
    }

    /// An empty summary has none.
    pub(crate) fn digest(&self) -> Option<u64> {
        let removed = self.removals.iter().map(|removal| hash(&removal.old));
        self.names.iter().copied().chain(removed).map(u64::from).reduce(u64::wrapping_add)
    }

    pub(crate) fn may_use(&self, removal: &Removal) -> bool {
        self.language == Some(removal.language()) && self.names.binary_search(&hash(removal.name())).is_ok()
    }

    pub(crate) fn may_duplicate(&self, other: &Summary) -> bool {
        self.namespace == other.namespace && count_shared(&self.defined, &other.defined) > 0
    }

    pub(crate) fn may_copy(&self, other: &Summary) -> bool {
        self.language == other.language
            && self.path != other.path
            && self.sketches.iter().any(|one| other.sketches.iter().any(|it| may_be_copies(one, it)))
    }

    /// Whether a definition of that name may be new in this file.
    pub(crate) fn may_have_added(&self, name: &str) -> bool {
        self.defined.binary_search(&hash(name)).is_ok()
    }
}

fn sorted_hashes<'a>(names: impl Iterator<Item = &'a str>) -> Vec<u32> {
    let mut hashes = Vec::from_iter(names.map(hash));
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

fn hash(name: &str) -> u32 {
    xxh3_64(name.as_bytes()) as u32
}
