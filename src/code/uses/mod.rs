//! A merge that is clean and then fails: one side takes a definition away or changes its parameters, and the
//! other adds a use. This works from names and shapes, with no parser, and where it cannot tell it says nothing.

mod common;
mod definitions;
mod judge;
mod language;
mod mentions;
mod owners;
mod parameters;
mod shapes;
#[cfg(test)]
mod tests;
mod tokens;

use std::{borrow::Cow, collections::BTreeSet};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::{
    common::says_nothing,
    definitions::Definition,
    mentions::FileSymbols,
    tokens::{Code, Kind},
};
pub(crate) use self::{
    judge::{Holding, Remains},
    language::Language,
};
use super::{content::Content, diff::Diff};
use crate::base::text::shorten;

/// A larger source file is taken to be generated.
const LARGEST_SOURCE: usize = 1 << 20;
const LONGEST_LINE: usize = 300;

/// A definition that a file no longer has as it was.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Removal {
    pub(crate) path: String,
    pub(crate) old: String,
    /// A new definition in its place.
    successor: Option<String>,
    package: Option<String>,
    language: Language,
    definition: Definition,
}

/// What a change to one file could break, and be broken by.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) removals: Vec<Removal>,
    /// The hashes of the names on its added lines.
    names: BTreeSet<u32>,
    language: Option<Language>,
}

/// A file before and after a line's changes.
pub(crate) struct Revision<'a> {
    pub(crate) path: &'a str,
    pub(crate) before: Content,
    pub(crate) after: Content,
}

impl Removal {
    pub(crate) fn name(&self) -> &str {
        &self.definition.name
    }

    pub(crate) fn language(&self) -> Language {
        self.language
    }

    /// The path of its file without the ending.
    fn stem(&self) -> &str {
        self.path.rsplit_once('.').map_or(&self.path, |(stem, _)| stem)
    }

    /// Whether a text has the name anywhere, which is far quicker to tell than what it does with it.
    fn is_spelled_in(&self, text: &[u8]) -> bool {
        memchr::memmem::find(text, self.name().as_bytes()).is_some()
    }
}

impl Summary {
    pub(crate) fn of(file: &Revision<'_>) -> Self {
        let (Some(language), Some([before, after])) = (Language::of(file.path), file.texts()) else {
            return Self::default();
        };
        let diff = Diff::new(before.as_bytes(), after.as_bytes());
        let [old, new] = [&before, &after].map(|text| FileSymbols::new(Code::new(language, text)));
        let is_added = |line: usize| {
            let later = diff.hunks.partition_point(|hunk| hunk.after.end <= line);
            diff.hunks.get(later).is_some_and(|hunk| hunk.after.contains(&line))
        };
        let added = new.code.tokens.iter().filter(|token| token.kind == Kind::Name && is_added(token.line));
        let names: BTreeSet<&str> = added.map(|token| token.text).collect();

        let hunk_of = |it: &Definition| {
            let later = diff.hunks.partition_point(|hunk| hunk.before.end <= it.lines.start);
            // Lines that were put among its parameters count too.
            diff.hunks.get(later).filter(|hunk| hunk.before.start <= it.lines.end)
        };
        let removal = |was: &Definition| {
            let hunk = hunk_of(was).filter(|_| !says_nothing(&was.name))?;
            let alike = |outline: &FileSymbols<'_>| {
                let is_alike =
                    |it: &&Definition| it.parameters == was.parameters && it.is_prototype == was.is_prototype;
                outline.definitions_of(&was.name).filter(is_alike).count()
            };
            if alike(&new) >= alike(&old) {
                return None;
            }
            // The first definition that left a place is succeeded by the first that came there, and so on.
            let is_only = |it: &Definition, other: &FileSymbols<'_>| {
                it.sort == was.sort && other.definitions_of(&it.name).next().is_none()
            };
            let earlier = old
                .definitions
                .iter()
                .filter(|it| (hunk.before.start..was.lines.start).contains(&it.lines.start));
            let mut came =
                new.definitions.iter().filter(|it| hunk.after.contains(&it.lines.start) && is_only(it, &old));
            let successor = came.nth(earlier.filter(|it| is_only(it, &new)).count());
            Some(Removal {
                path: file.path.to_owned(),
                old: old.heading(was),
                successor: successor.map(|it| new.heading(it)),
                package: old.package().map(str::to_owned),
                language,
                definition: was.clone(),
            })
        };
        Self {
            removals: old.definitions.iter().filter_map(removal).collect(),
            names: names.into_iter().filter(|name| !says_nothing(name)).map(hash).collect(),
            language: Some(language),
        }
    }

    /// There is none if the change can neither break nor be broken.
    pub(crate) fn digest(&self) -> Option<u64> {
        let removed = self.removals.iter().map(|removal| hash(&removal.old));
        self.names.iter().copied().chain(removed).map(u64::from).reduce(u64::wrapping_add)
    }

    /// A quick test that is never wrong when it says no.
    pub(crate) fn may_use(&self, removal: &Removal) -> bool {
        self.language == Some(removal.language) && self.names.contains(&hash(removal.name()))
    }
}

impl Revision<'_> {
    fn texts(&self) -> Option<[Cow<'_, str>; 2]> {
        let (before, after) = (self.before.text()?, self.after.text()?);
        (before.len().max(after.len()) <= LARGEST_SOURCE)
            .then(|| [before, after].map(String::from_utf8_lossy))
    }
}

impl FileSymbols<'_> {
    /// The lines that declare a definition, as one.
    fn heading(&self, definition: &Definition) -> String {
        let lines = self.code.source.lines().skip(definition.lines.start).take(definition.lines.len());
        let mut heading = lines.map(str::trim).collect::<Vec<_>>().join(" ").replace("( ", "(");
        if heading.matches('(').count() > heading.matches(')').count() && definition.parameters.is_some() {
            heading = format!("{})", heading.trim_end_matches(','));
        }
        shorten(&heading, LONGEST_LINE)
    }
}

fn hash(name: &str) -> u32 {
    xxh3_64(name.as_bytes()) as u32
}
