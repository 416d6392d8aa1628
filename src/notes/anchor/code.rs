//! A file as a run of tokens, which is the same however the file is laid out.
//!
//! A token is a word or a single sign. Commas count as white space, since formatters add and drop them
//! when they wrap a list. A row is a line that has tokens. Stored anchors depend on every hash here.

use std::{cell::OnceCell, ops::Range};

use xxhash_rust::xxh3::xxh3_64;

use super::LineRange;
use crate::code::{Defined, Language, defined_names};

/// Every number in an anchor has 24 bits.
pub(super) const LARGEST: u32 = 0xff_ffff;
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

pub(crate) struct Code {
    text: Vec<u8>,
    language: Option<Language>,
    defined: OnceCell<Vec<Defined>>,
    /// The hash of the first so many tokens, from which that of any run follows in one step.
    prefixes: Vec<u64>,
    pub(super) rows: Vec<Row>,
    pub(super) line_count: u32,
    by_hash: OnceCell<Index>,
    by_key: OnceCell<Index>,
}

pub(super) struct Row {
    pub(super) line: u32,
    pub(super) tokens: Range<usize>,
    pub(super) hash: u32,
    bytes: Range<usize>,
}

/// Hashes with their rows, sorted.
type Index = Vec<(u32, usize)>;

impl Code {
    pub(crate) fn new(path: &str, text: Vec<u8>) -> Self {
        let (mut prefixes, mut rows) = (Vec::with_capacity(text.len() / 4), Vec::new());
        let (mut start, mut line_count, mut sum) =
            (if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 }, 0, 0u64);
        prefixes.push(sum);
        for line in text[start..].split_inclusive(|byte| *byte == b'\n') {
            let (first, mut own, mut at) = (prefixes.len() - 1, 0u64, 0);
            while at < line.len() {
                let byte = line[at];
                at += 1;
                if byte <= b' ' || byte == b',' {
                    continue;
                }
                let mut token = byte as u64;
                while is_in_word(byte) && at < line.len() && is_in_word(line[at]) {
                    token = token.wrapping_mul(0x100_0000_01b3) ^ line[at] as u64;
                    at += 1;
                }
                token = mix(token);
                sum = sum.wrapping_mul(BASE).wrapping_add(token);
                own = own.wrapping_mul(BASE).wrapping_add(token);
                prefixes.push(sum);
            }
            line_count += 1;
            let (tokens, bytes) = (first..prefixes.len() - 1, start..start + line.len());
            start = bytes.end;
            if !tokens.is_empty() {
                rows.push(Row { line: line_count, tokens, hash: short(own), bytes });
            }
        }
        Self {
            text,
            language: Language::of(path),
            defined: OnceCell::new(),
            prefixes,
            rows,
            line_count,
            by_hash: OnceCell::new(),
            by_key: OnceCell::new(),
        }
    }

    pub(crate) fn text(&self) -> &[u8] {
        &self.text
    }

    pub(super) fn text_of(&self, row: usize) -> &[u8] {
        &self.text[self.rows[row].bytes.clone()]
    }

    pub(super) fn defined_on(&self, row: usize) -> &[Defined] {
        let find = || self.language.map(|language| defined_names(language, &self.text)).unwrap_or_default();
        let (all, line) = (self.defined.get_or_init(find), self.rows[row].line as usize - 1);
        &all[all.partition_point(|it| it.line < line)..all.partition_point(|it| it.line <= line)]
    }

    /// One of 24 bits for each word in some rows. It shows roughly how alike two lines are, and gives no word away.
    pub(super) fn word_bits(&self, rows: Range<usize>) -> u32 {
        let words = rows.flat_map(|row| self.text_of(row).split(|byte| !is_in_word(*byte)));
        words.filter(|word| !word.is_empty()).fold(0, |bits, word| bits | (1 << (xxh3_64(word) % 24)))
    }

    pub(super) fn token_count(&self) -> usize {
        self.prefixes.len() - 1
    }

    /// Of a run of tokens, cut off at the end of the file.
    pub(super) fn hash(&self, tokens: Range<usize>) -> u64 {
        let end = tokens.end.min(self.token_count());
        let start = tokens.start.min(end);
        self.prefixes[end]
            .wrapping_sub(self.prefixes[start].wrapping_mul(BASE.wrapping_pow((end - start) as u32)))
    }

    /// Every run of so many tokens whose hash passes a test.
    pub(super) fn runs(&self, length: usize, is_it: impl Fn(u64) -> bool) -> Vec<Range<usize>> {
        let (power, sums) = (BASE.wrapping_pow(length as u32), &self.prefixes);
        let starts = 0..sums.len().saturating_sub(length);
        let found = starts.filter(|at| is_it(sums[at + length].wrapping_sub(sums[*at].wrapping_mul(power))));
        found.map(|at| at..at + length).collect()
    }

    /// The tokens of some rows, of which there is at least one.
    pub(super) fn tokens_of(&self, rows: &Range<usize>) -> Range<usize> {
        self.rows[rows.start].tokens.start..self.rows[rows.end - 1].tokens.end
    }

    pub(super) fn rows_with(&self, tokens: &Range<usize>) -> Range<usize> {
        self.rows.partition_point(|row| row.tokens.end <= tokens.start)
            ..self.rows.partition_point(|row| row.tokens.start < tokens.end)
    }

    pub(super) fn rows_in(&self, lines: &LineRange) -> Range<usize> {
        let start = self.rows.partition_point(|row| row.line < *lines.start());
        start..self.rows.partition_point(|row| row.line <= *lines.end()).max(start)
    }

    pub(super) fn lines_of(&self, rows: &Range<usize>) -> LineRange {
        self.rows[rows.start].line..=self.rows[rows.end - 1].line
    }

    /// The lines that a change concerns: those that it replaces, counted from 0, and where an end of it
    /// is blank or it only inserts, the nearest code beyond that end.
    pub(crate) fn around(&self, replaced: &Range<usize>) -> LineRange {
        let (first, last) = (replaced.start as u32 + 1, replaced.end as u32);
        let rows = self.rows_in(&(first..=last));
        let has_code = |line| self.rows[rows.clone()].binary_search_by_key(&line, |row| row.line).is_ok();
        let above = rows.start.checked_sub(1).filter(|_| !has_code(first)).map(|row| self.rows[row].line);
        let below = self.rows.get(rows.end).filter(|_| !has_code(last)).map(|row| row.line);
        above.unwrap_or(first)..=below.unwrap_or(last)
    }

    /// The rows that have this hash, in order.
    pub(super) fn rows_like(&self, hash: u32) -> &[(u32, usize)] {
        let index = || sorted(self.rows.iter().enumerate().map(|(at, row)| (row.hash, at)));
        among(self.by_hash.get_or_init(index), hash)
    }

    pub(super) fn is_unique(&self, row: usize) -> bool {
        self.rows_like(self.rows[row].hash).len() == 1
    }

    /// A row's names: by itself, with the row above, with the row below, and with two on each side.
    pub(super) fn keys(&self, row: usize) -> [u32; 4] {
        let with = |above: usize, below: usize| {
            let rows = &self.rows[row.saturating_sub(above)..self.rows.len().min(row + below + 1)];
            short(rows.iter().fold(above as u64 + 1, |sum, row| sum.wrapping_mul(BASE) ^ row.hash as u64))
        };
        [self.rows[row].hash, with(1, 0), with(0, 1), with(2, 2)]
    }

    pub(super) fn rows_named(&self, key: u32) -> &[(u32, usize)] {
        let index = || sorted((0..self.rows.len()).flat_map(|row| self.keys(row).map(|key| (key, row))));
        among(self.by_key.get_or_init(index), key)
    }

    /// The names of all the rows in some lines, sorted.
    pub(crate) fn keys_in(&self, lines: &[LineRange]) -> Vec<u32> {
        let mut keys: Vec<u32> =
            lines.iter().flat_map(|it| self.rows_in(it)).flat_map(|it| self.keys(it)).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

pub(super) const fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..)
}

/// A hash that fits an anchor.
pub(super) fn short(hash: u64) -> u32 {
    (mix(hash) >> 40) as u32
}

fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 32).wrapping_mul(BASE);
    (value ^ value >> 29).wrapping_mul(BASE)
}

fn sorted(entries: impl Iterator<Item = (u32, usize)>) -> Index {
    let mut index = Vec::from_iter(entries);
    index.sort_unstable();
    index
}

fn among(index: &Index, hash: u32) -> &[(u32, usize)] {
    let rest = &index[index.partition_point(|(other, _)| *other < hash)..];
    &rest[..rest.partition_point(|(other, _)| *other == hash)]
}
