//! Source text: its versions, its differences, and the definitions and uses in it. Nothing here does I/O.
//!
//! One finder serves every caller. It works from names and shapes, with no parser, and where it cannot tell it
//! says nothing.

pub(crate) mod content;
pub(crate) mod diff;

// These make up the finder.
mod definitions;
mod extents;
mod language;
mod lexer;
mod parameters;
mod shapes;
mod symbols;
mod tokens;

// These use it.
mod copies;
mod duplicates;
mod functions;
mod likeness;
mod pieces;
mod revision;
mod summary;
mod uses;

#[cfg(test)]
mod tests;

pub(crate) use self::{
    copies::copies,
    duplicates::duplicates,
    functions::{Function, changed_by, comment_lines, find_moved, functions},
    language::Language,
    revision::{Added, Revision},
    summary::Summary,
    symbols::{Defined, defined_names},
    uses::{Break, Holding, Remains, Removal},
};
