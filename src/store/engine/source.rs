//! The keys under which the notes about an area are found: its own, its folders' and its earlier ones.

use super::moves::FormerPath;
use crate::notes::{
    area::Area,
    mark::{Bearing, Entry, Mark},
    observation::File,
    trace::Trace,
};

/// A key whose notes concern the areas asked about.
pub(super) struct NoteSource<'a> {
    pub(super) key: String,
    pub(super) bearing: Bearing,
    /// Where the key is a file's earlier path: that path, and the present one.
    pub(super) former: Option<(FormerPath, &'a Area)>,
}

impl<'a> NoteSource<'a> {
    pub(super) fn on_file(file: &File) -> Self {
        Self::on(file.area.key(), Bearing::On)
    }

    pub(super) fn earlier(file: &'a File, former_paths: Vec<FormerPath>) -> impl Iterator<Item = Self> {
        former_paths.into_iter().map(|former| {
            let source = Self::on(former.area.key(), Bearing::On);
            Self { former: Some((former, &file.area)), ..source }
        })
    }

    pub(super) fn on(key: &str, bearing: Bearing) -> Self {
        Self { key: key.to_owned(), bearing, former: None }
    }

    pub(super) fn entry(&self, trace: Trace) -> Entry {
        let moved_to = self.former.as_ref().map(|(_, present)| (*present).clone());
        let rests_on =
            self.former.as_ref().map(|(former, _)| former.presumptions(trace.seq)).unwrap_or_default();
        Entry { moved_to, rests_on, ..Entry::new(Mark::Trace(trace), self.bearing) }
    }
}
