//! Which names form a sequence. Nothing here does I/O.

use std::collections::BTreeSet;

use crate::code::content::Content;

/// A longer number is a date or a time.
const MOST_DIGITS: usize = 6;
const LONGEST_PREFIX: usize = 10;
/// Other branches may have taken this many numbers beyond the last that has landed.
const MOST_SKIPPED: u32 = 20;
/// The two halves of one migration, and its test, are one entry.
const COMPANIONS: [&str; 5] = ["up", "down", "rollback", "undo", "test"];

/// A name such as `0042_users.up.sql`, `V12__users.sql` or `adr-004-queues.md`.
pub(super) struct Numbered<'a> {
    prefix: &'a str,
    digits: &'a str,
    number: u32,
    /// All that follows the number.
    rest: &'a str,
}

impl<'a> Numbered<'a> {
    pub(super) fn parse(name: &'a str) -> Option<Self> {
        let is_digit = |it: char| it.is_ascii_digit();
        // Flyway's `V1_2__users.sql` counts in the last part of its version.
        let version =
            name.split_once("__").map(|it| it.0).filter(|it| it.starts_with('V') && it.ends_with(is_digit));
        let start = version.map_or(name.find(is_digit), |it| Some(it.trim_end_matches(is_digit).len()))?;
        let (prefix, after) = name.split_at(start);
        let (digits, rest) = after.split_at(after.find(|it| !is_digit(it))?);
        let is_prefix = prefix.len() <= LONGEST_PREFIX
            && (version.is_some() || prefix.len() <= 1 || prefix.ends_with(['-', '_']));
        let is_labelled = rest.starts_with(['_', '-', ' ']) && rest.len() > 1;
        let number = digits.parse().ok().filter(|number| *number > 0 && digits.len() <= MOST_DIGITS)?;
        (is_prefix && is_labelled).then_some(Self { prefix, digits, number, rest })
    }

    /// Whether the two are different entries with one number.
    pub(super) fn is_rival_of(&self, other: &Self) -> bool {
        self.is_in_series_with(other) && self.number == other.number && self.label() != other.label()
    }

    /// Whether the names that a folder had are a sequence, and this one is a part of it. Issue numbers have wide
    /// gaps, and dates and priorities repeat.
    pub(super) fn continues(&self, earlier: &[String]) -> bool {
        let series =
            earlier.iter().filter_map(|name| Numbered::parse(name)).filter(|it| self.is_in_series_with(it));
        let entries = BTreeSet::from_iter(series.map(|it| (it.number, it.label())));
        let numbers = BTreeSet::from_iter(entries.iter().map(|(number, _)| *number));
        let (first, last) = (numbers.first().copied().unwrap_or(1), numbers.last().copied().unwrap_or(0));
        let is_dense = (last + 1 - first) as usize <= 2 * numbers.len();
        let is_unique = 3 * numbers.len() >= 2 * entries.len();
        let is_counter =
            self.digits.starts_with('0') || self.rest.starts_with("__") || (first == 1 && last > 0);
        let is_year = (1900..2100).contains(&self.number) && numbers.len() < 100;
        is_dense
            && is_unique
            && (is_counter || numbers.len() >= 5)
            && !is_year
            && self.number <= last + MOST_SKIPPED
    }

    pub(super) fn number_as_written(&self) -> String {
        format!("{}{}", self.prefix, self.digits)
    }

    /// This name with the number after the highest among some names.
    pub(super) fn after_all(&self, names: &[String]) -> String {
        let series =
            names.iter().filter_map(|name| Numbered::parse(name)).filter(|it| self.is_in_series_with(it));
        let near = series.map(|it| it.number).filter(|number| *number <= self.number + 10 * MOST_SKIPPED);
        let next = near.max().unwrap_or(self.number) + 1;
        format!("{}{next:0width$}{}", self.prefix, self.rest, width = self.digits.len())
    }

    /// A picture beside a record shares its number on purpose, so only files of one ending are a series.
    fn is_in_series_with(&self, other: &Self) -> bool {
        let ending = |it: &Self| it.rest.rsplit_once('.').map(|(_, ending)| ending.to_owned());
        self.prefix.eq_ignore_ascii_case(other.prefix) && ending(self) == ending(other)
    }

    fn label(&self) -> &'a str {
        let stem = self.rest.split('.').next().unwrap_or_default();
        let without = |word: &&str| stem.strip_suffix(word)?.strip_suffix(['_', '-']);
        COMPANIONS.iter().find_map(without).unwrap_or(stem)
    }
}

/// The one revision that an Alembic migration follows. A merge of two has none.
pub(super) fn parent_revision(content: &Content) -> Option<String> {
    assigned_text(content, "down_revision")
}

pub(super) fn revision(content: &Content) -> Option<String> {
    assigned_text(content, "revision")
}

fn assigned_text(content: &Content, name: &str) -> Option<String> {
    let text = String::from_utf8_lossy(content.text()?);
    let after =
        text.lines().find_map(|line| line.strip_prefix(name).filter(|it| it.starts_with([' ', '=', ':'])))?;
    let quoted = after.split_once('=')?.1.trim().strip_prefix(['"', '\''])?;
    let id = quoted.split(['"', '\'']).next()?;
    id.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it)).then(|| id.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The name that ours should take, if it clashes with theirs in a folder that had the earlier names.
    fn clash(earlier: &str, ours: &str, theirs: &str) -> Option<String> {
        let earlier = Vec::from_iter(earlier.split_whitespace().map(str::to_owned));
        let (ours, other) = (Numbered::parse(ours)?, Numbered::parse(theirs)?);
        (ours.is_rival_of(&other) && ours.continues(&earlier)).then(|| ours.after_all(&[theirs.to_owned()]))
    }

    #[test]
    fn a_taken_number_gets_the_next() {
        for (earlier, ours, theirs, free) in [
            ("001_a.sql 002_b.sql", "003_c.sql", "003_d.sql", "004_c.sql"),
            ("01_a.py 02_b.py 02_c.py 03_merge.py", "04_d.py", "04_e.py", "05_d.py"),
            ("", "0001_c.py", "0001_d.py", "0002_c.py"),
            ("1_a.up.sql 1_a.down.sql", "2_c.up.sql", "2_d.down.sql", "3_c.up.sql"),
            ("V8__a.sql V9__b.sql", "V10__c.sql", "V10__d.sql", "V11__c.sql"),
            ("V1_1__a.sql", "V1_2__c.sql", "V1_2__d.sql", "V1_3__c.sql"),
            ("adr-001-a.md", "adr-002-c.md", "ADR-002-d.md", "adr-003-c.md"),
            ("0041_a 0042_b", "0043_c", "0043_d", "0044_c"),
        ] {
            assert_eq!(clash(earlier, ours, theirs).as_deref(), Some(free));
        }
    }

    #[test]
    fn other_numbers_in_names_are_no_sequence() {
        for (earlier, ours, theirs) in [
            ("001_a.sql", "002_b_up.sql", "002_b_down.sql"),
            ("001-a.md", "002-b.md", "002-diagram.png"),
            ("20260101_a.sql", "20260102_c.sql", "20260102_d.sql"),
            ("2025-01-02-a.md", "2026-01-05-c.md", "2026-03-01-d.md"),
            ("1201-a.md 1260-b.md 1333-c.md", "1340-d.md", "1340-e.md"),
            ("1234.bugfix.rst 1235.feature.rst", "1236.bugfix.rst", "1236.doc.rst"),
            ("10-a.conf 20-b.conf 50-c.conf", "60-d.conf", "60-e.conf"),
            ("0001-a.md 0002-b.md", "0000-c.md", "0000-d.md"),
            ("", "sha256_c.go", "sha256_d.go"),
        ] {
            assert_eq!(clash(earlier, ours, theirs), None, "{ours}");
        }
    }
}
