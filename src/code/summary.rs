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
    pieces::without_shared_pieces,
    revision::Revision,
    symbols::FileSymbols,
    tokens::SourceCode,
    uses::{Removal, qualified_name, removals},
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) removals: Vec<Removal>,
    /// The hashes of the names on its added lines, sorted.
    names: Vec<u32>,
    /// The hashes of those that are called or imported, sorted.
    called: Vec<u32>,
    /// The hashes of the common names, each with the word before it, sorted.
    qualified: Vec<u32>,
    /// The hashes of the records that its added lines have literals of, sorted.
    built: Vec<u32>,
    /// The hashes of the names of its new definitions, sorted.
    defined: Vec<u32>,
    /// One for each new function that could be a copy.
    sketches: Vec<Sketch>,
    language: Option<Language>,
    path: u64,
    namespace: u64,
}

impl Summary {
    /// Reads only the top-level pieces of the file that changed. It may take text in a long string for code, so
    /// what it finds must be confirmed on the whole file.
    pub(crate) fn of(file: &Revision<'_>) -> Self {
        let (Some(language), Some([before, after])) = (Language::of(file.path), file.texts()) else {
            return Self::default();
        };
        let texts =
            without_shared_pieces(language, [&before, &after].map(|it| it.trim_start_matches('\u{feff}')));
        let [old, new] = texts.each_ref().map(|text| SourceCode::new(language, text));
        // A piece that does not balance was cut inside a string or a body.
        if old.is_balanced() && new.is_balanced() {
            Self::new(file.path, &FileSymbols::of(old), &FileSymbols::of(new))
        } else {
            Self::of_whole(file)
        }
    }

    pub(crate) fn of_whole(file: &Revision<'_>) -> Self {
        file.with_symbols(|old, new| Self::new(file.path, old, new)).unwrap_or_default()
    }

    fn new(path: &str, old: &FileSymbols<'_>, new: &FileSymbols<'_>) -> Self {
        let (code, diff) = (&new.code, Diff::new(old.code.source.as_bytes(), new.code.source.as_bytes()));
        let first_on = |line: usize| code.tokens.partition_point(|token| token.line < line);
        let tokens = diff.hunks.iter().flat_map(|hunk| first_on(hunk.after.start)..first_on(hunk.after.end));
        let names = Vec::from_iter(tokens.filter(|at| code.is_name(*at)));
        let added = new.added_since(old);
        Self {
            removals: removals(path, &diff, old, new),
            names: sorted_hashes(names.iter().map(|at| code.text(*at))),
            called: sorted_hashes(
                names.iter().filter(|at| new.is_called_or_imported(**at)).map(|at| code.text(*at)),
            ),
            qualified: sorted_hashes(names.iter().filter_map(|at| qualified_name(new, *at))),
            built: sorted_hashes(names.iter().filter_map(|at| new.record_built_at(*at))),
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
        let names = if removal.is_of_new_field() { &self.built } else { &self.names };
        self.language == Some(removal.language()) && names.binary_search(&hash(removal.name())).is_ok()
    }

    /// The same, without the mentions that could not be judged a use: a plain word that is not called, and a
    /// common name such as `new` that does not say whose it is.
    pub(crate) fn may_be_broken_by(&self, removal: &Removal) -> bool {
        let has = |hashes: &[u32], name: &str| hashes.binary_search(&hash(name)).is_ok();
        let is_named = || {
            self.path == xxh3_64(removal.path.as_bytes())
                || removal
                    .qualified_names()
                    .is_none_or(|mut names| names.any(|name| has(&self.qualified, &name)))
        };
        self.may_use(removal)
            && (!removal.needs_a_call() || has(&self.called, removal.name()))
            && (removal.is_of_new_field() || is_named())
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

fn sorted_hashes(names: impl Iterator<Item = impl AsRef<str>>) -> Vec<u32> {
    let mut hashes = Vec::from_iter(names.map(|name| hash(name.as_ref())));
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

fn hash(name: &str) -> u32 {
    xxh3_64(name.as_bytes()) as u32
}
