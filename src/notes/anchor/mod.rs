//! Ties a note to code by hashes, so that it is found again in any copy of the file.
//!
//! An anchor's text is a letter for its form, and then numbers of six hex digits. It is stored and sent to
//! other machines, so a form never changes: a new one takes a new letter, and an unknown one counts as none.

mod code;
mod extent;
mod landmark;
mod passage;
mod place;
mod symbol;
#[cfg(test)]
mod tests;
mod written;

use std::{fmt::Write as _, ops::RangeInclusive};

pub(crate) use self::{code::Code, passage::Passage, place::Place, written::Written};

const DIGITS: usize = 6;
/// More than any form has, so that a stranger's anchor cannot make a briefing slow.
const MOST_NUMBERS: usize = 400;

/// Lines as a person counts them, from 1.
pub(crate) type LineRange = RangeInclusive<u32>;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Anchor {
    /// For a note on lines or on a symbol.
    Passage(Passage),
    /// For a note on a whole file.
    File(Written),
}

/// What has become of a note's code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Condition {
    Same,
    Changed,
    /// Little or nothing of it is left.
    Rewritten,
}

/// A passage in the reader's copy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Located {
    /// `None` where its surroundings are gone too.
    pub(crate) lines: Option<LineRange>,
    pub(crate) condition: Condition,
}

impl Anchor {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (form, digits) = text.split_at_checked(1).filter(|_| text.len() <= MOST_NUMBERS * DIGITS)?;
        let number = |digits: &[u8]| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let numbers: Vec<u32> = digits.as_bytes().chunks(DIGITS).map(number).collect::<Option<_>>()?;
        match form {
            "p" => Passage::from_numbers(&numbers).map(Self::Passage),
            "f" => Written::from_numbers(&numbers).map(Self::File),
            _ => None,
        }
    }

    pub(crate) fn to_text(&self) -> String {
        let (form, numbers) = match self {
            Self::Passage(passage) => ("p", passage.to_numbers()),
            Self::File(written) => ("f", written.to_numbers()),
        };
        let mut text = form.to_owned();
        numbers.iter().for_each(|number| _ = write!(text, "{:0DIGITS$x}", number & code::LARGEST));
        text
    }

    /// Whether it could lie on the lines that have these sorted keys. No keys stand for any lines.
    pub(crate) fn may_meet(&self, keys: &[u32]) -> bool {
        match self {
            Self::Passage(_) => true,
            Self::File(written) => written.may_meet(keys),
        }
    }
}

pub(crate) fn overlap(one: &LineRange, other: &LineRange) -> bool {
    one.start() <= other.end() && other.start() <= one.end()
}
