//! A file before and after a branch's changes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{
    content::Content,
    definitions::Definition,
    language::Language,
    symbols::{FileSymbols, source_text},
};

pub(crate) struct Revision<'a> {
    pub(crate) path: &'a str,
    pub(crate) before: Content,
    pub(crate) after: Content,
}

/// A definition that a revision adds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Added {
    pub(crate) name: String,
    /// Counted from 1, in the later text.
    pub(crate) line: usize,
    pub(crate) heading: String,
}

impl Revision<'_> {
    pub(super) fn texts(&self) -> Option<[Cow<'_, str>; 2]> {
        Some([source_text(self.before.text()?)?, source_text(self.after.text()?)?])
    }

    /// Hands the earlier and the later version to `read`, if the file is source code.
    pub(super) fn with_symbols<T>(
        &self,
        read: impl FnOnce(&FileSymbols<'_>, &FileSymbols<'_>) -> T,
    ) -> Option<T> {
        let (language, [before, after]) = (Language::of(self.path)?, self.texts()?);
        Some(read(&FileSymbols::new(language, &before), &FileSymbols::new(language, &after)))
    }
}

impl Added {
    pub(super) fn new(file: &FileSymbols<'_>, definition: &Definition) -> Self {
        Self {
            name: file.written_name(definition).to_owned(),
            line: definition.lines.start + 1,
            heading: file.heading(definition),
        }
    }
}
