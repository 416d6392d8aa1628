//! A file of records, a line each, that several processes add to. The oldest are dropped in time.

use std::{
    fs,
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    marker::PhantomData,
    path::PathBuf,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::base::json;

const USUAL_BYTES: u64 = 2 << 20;

pub(crate) struct Journal<Record> {
    path: PathBuf,
    /// At this size the file takes the place of the older one beside it.
    most_bytes: u64,
    record: PhantomData<Record>,
}

impl<Record: Serialize + DeserializeOwned> Journal<Record> {
    pub(super) fn at(path: PathBuf) -> Self {
        Self { path, most_bytes: USUAL_BYTES, record: PhantomData }
    }

    pub(super) fn of_at_most(self, most_bytes: u64) -> Self {
        Self { most_bytes, ..self }
    }

    pub(crate) fn length(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |found| found.len())
    }

    pub(crate) fn add(&self, record: &Record) {
        if self.length() > self.most_bytes {
            let _ = fs::rename(&self.path, self.path.with_extension("old"));
        }
        // The line end comes first, so that a torn line spoils no later one.
        let line = format!("\n{}", json::to_text(record));
        let _ = super::create(File::options().append(true), &self.path)
            .and_then(|mut it| it.write_all(line.as_bytes()));
    }

    /// The oldest is first.
    pub(crate) fn all(&self) -> Vec<Record> {
        let mut records = Self::at(self.path.with_extension("old")).since(0);
        records.extend(self.since(0));
        records
    }

    /// What was added since the file had that length.
    pub(crate) fn since(&self, length: u64) -> Vec<Record> {
        let (mut bytes, start) = (Vec::new(), if length > self.length() { 0 } else { length });
        let _ = File::open(&self.path)
            .and_then(|mut it| it.seek(SeekFrom::Start(start)).and(it.read_to_end(&mut bytes)));
        bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }
}
