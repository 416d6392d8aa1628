//! A merge that is clean and then fails: one side takes a definition away, changes its parameters or gives a
//! record a required field, and the other adds a use.

mod common;
mod judge;
mod mentions;
mod owners;
mod records;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

pub(crate) use self::judge::{Break, Holding, Remains};
pub(super) use self::owners::qualified_name;
use self::{
    common::{is_compound, says_nothing},
    records::Growth,
};
use super::{
    definitions::{Definition, Sort},
    diff::Diff,
    language::Language,
    parameters::only_add_optional,
    symbols::FileSymbols,
};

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
    /// The definition is a record that is still there, and has new fields.
    growth: Option<Growth>,
}

impl Removal {
    pub(crate) fn name(&self) -> &str {
        &self.definition.name
    }

    pub(crate) fn language(&self) -> Language {
        self.language
    }

    pub(super) fn is_of_new_field(&self) -> bool {
        self.growth.is_some()
    }

    /// Whether the name alone, where it is neither called nor imported, is too likely something else's.
    pub(super) fn needs_a_call(&self) -> bool {
        let is_distinct = is_compound(self.name()) || self.name().starts_with(char::is_uppercase);
        !is_distinct && self.definition.sort == Sort::Function && !self.language.calls_without_brackets()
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

pub(super) fn removals(
    path: &str,
    diff: &Diff<'_>,
    old: &FileSymbols<'_>,
    new: &FileSymbols<'_>,
) -> Vec<Removal> {
    let mut surplus: HashMap<_, isize> = HashMap::new();
    for (file, step) in [(old, 1), (new, -1)] {
        file.named()
            .for_each(|it| *surplus.entry((&it.name, &it.parameters, it.is_prototype)).or_default() += step);
    }
    let hunk_of = |it: &Definition| {
        let later = diff.hunks.partition_point(|hunk| hunk.before.end <= it.lines.start);
        // Lines that were put among its parameters count too.
        diff.hunks.get(later).filter(|hunk| hunk.before.start <= it.lines.end)
    };
    let (left, came, package) = (only_in(old, new), only_in(new, old), old.package());
    let removal = |was: &Definition, successor, growth| Removal {
        path: path.to_owned(),
        old: old.heading(was),
        successor,
        package: package.map(str::to_owned),
        language: old.code.language,
        definition: was.clone(),
        growth,
    };
    let lost = |was: &Definition| {
        let is_lost = surplus[&(&was.name, &was.parameters, was.is_prototype)] > 0;
        let hunk = hunk_of(was).filter(|_| is_lost && !says_nothing(&was.name) && !is_served(was, new))?;
        // The first definition that left a place is succeeded by the first that came there, and so on.
        let above = |list: &[&Definition], line| {
            list.partition_point(|it| (it.sort, it.lines.start) < (was.sort, line))
        };
        let earlier = above(&left, was.lines.start).saturating_sub(above(&left, hunk.before.start));
        let successor = came[above(&came, hunk.after.start)..above(&came, hunk.after.end)].get(earlier);
        Some(removal(was, successor.map(|it| new.heading(it)), None))
    };
    let grown = records::grown(old, new).into_iter().map(|(was, growth)| removal(was, None, Some(growth)));
    old.named().filter_map(lost).chain(grown).collect()
}

/// Whether a file still has a definition that takes every call of an earlier one.
fn is_served(was: &Definition, file: &FileSymbols<'_>) -> bool {
    let serves = |new: &Definition| {
        let parameters = was.parameters.as_ref().zip(new.parameters.as_ref());
        !new.is_prototype && parameters.is_some_and(|(old, new)| only_add_optional(old, new))
    };
    file.definitions_of(&was.name).any(serves)
}

/// The definitions whose names `other` lacks, by sort and then in order.
fn only_in<'a>(file: &'a FileSymbols<'_>, other: &FileSymbols<'_>) -> Vec<&'a Definition> {
    let names: HashSet<&String> = other.named().map(|it| &it.name).collect();
    let mut only = Vec::from_iter(file.named().filter(|it| !names.contains(&it.name)));
    only.sort_by_key(|it| it.sort);
    only
}
