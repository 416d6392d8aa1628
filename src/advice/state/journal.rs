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

/// At this size the file takes the place of the older one beside it.
const MOST_BYTES: u64 = 2 << 20;

pub(crate) struct Journal<Record>(PathBuf, PhantomData<Record>);

impl<Record: Serialize + DeserializeOwned> Journal<Record> {
    pub(super) fn at(path: PathBuf) -> Self {
        Self(path, PhantomData)
    }

    pub(crate) fn length(&self) -> u64 {
        fs::metadata(&self.0).map_or(0, |found| found.len())
    }

    pub(crate) fn add(&self, record: &Record) {
        if self.length() > MOST_BYTES {
            let _ = fs::rename(&self.0, self.0.with_extension("old"));
        }
        // The line end comes first, so that a torn line spoils no later one.
        let line = format!("\n{}", json::to_text(record));
        let _ = super::create(File::options().append(true), &self.0)
            .and_then(|mut it| it.write_all(line.as_bytes()));
    }

    /// The oldest is first.
    pub(crate) fn all(&self) -> Vec<Record> {
        let mut records = Self::at(self.0.with_extension("old")).since(0);
        records.extend(self.since(0));
        records
    }

    /// What was added since the file had that length.
    pub(crate) fn since(&self, length: u64) -> Vec<Record> {
        let (mut bytes, start) = (Vec::new(), if length > self.length() { 0 } else { length });
        let _ = File::open(&self.0)
            .and_then(|mut it| it.seek(SeekFrom::Start(start)).and(it.read_to_end(&mut bytes)));
        bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }
}
