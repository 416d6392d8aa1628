//! The numbered files and folders of a repository, such as its migrations.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::play::changes::Version;

const FEWEST_ENTRIES: usize = 3;

/// A file whose path has a number at the start of one of its parts.
pub struct Entry {
    /// The path up to the number, which names the sequence.
    before: String,
    digits: String,
    after: String,
    pub blob: String,
}

impl Entry {
    fn number(&self) -> usize {
        self.digits.parse().expect("it has at most five digits")
    }

    /// The path of a new entry like this one.
    pub fn path_at(&self, number: usize) -> String {
        format!("{}{number:0width$}{}", self.before, self.after, width = self.digits.len())
    }

    /// What follows the number, up to any ending, so that an up and a down file have one name.
    pub fn name(&self) -> &str {
        self.after.split(['.', '/']).next().unwrap_or_default()
    }
}

pub struct Sequence {
    pub entries: Vec<Entry>,
    pub next: usize,
}

/// The folders whose numbers run with few gaps. Dates and issue numbers do not.
pub fn among(files: Vec<Version>) -> Vec<Sequence> {
    let pattern = Regex::new(r"^((?:.*?/)??V?)([0-9]{1,5})([_-][_A-Za-z].*)$").expect("the pattern is valid");
    let mut folders: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
    for file in files {
        let Some(parts) = pattern.captures(&file.path) else { continue };
        let [before, digits, after] = parts.extract().1.map(str::to_owned);
        folders.entry(before.clone()).or_default().push(Entry { before, digits, after, blob: file.blob });
    }
    let sequence = |entries: Vec<Entry>| {
        let numbers = BTreeSet::from_iter(entries.iter().map(Entry::number));
        let last = *numbers.last()?;
        let is_sequence = numbers.len() >= FEWEST_ENTRIES && last < 2 * numbers.len();
        is_sequence.then_some(Sequence { entries, next: last + 1 })
    };
    folders.into_values().filter_map(sequence).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_and_folders_form_sequences_but_dates_and_issues_do_not() {
        let paths = "db/01_a/up.sql db/02_b/up.sql db/03_c/up.sql V1__a.sql V2__b.sql V4__c.sql \
                     news/811-a.md news/812-b.md news/813-c.md blog/2024-01-a.md blog/2025-01-b.md blog/2026-01-c.md";
        let file = |path: &str| Version { path: path.into(), blob: String::new(), mode: String::new() };
        let sequences = among(paths.split(' ').map(file).collect());
        let next = Vec::from_iter(sequences.iter().map(|it| it.entries[0].path_at(it.next)));
        assert_eq!(next, ["V5__a.sql", "db/04_a/up.sql"]);
    }
}
