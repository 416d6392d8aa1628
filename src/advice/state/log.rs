//! A conversation's file: its records, a line each. Appending needs no lock, and a torn line is passed over.

use std::{
    fs,
    fs::{File, TryLockError},
    io,
    io::Write,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use crate::{
    base::{json, time_limit::allowed},
    notes::conversation::{Conversation, Record},
};

/// A file is rewritten as one snapshot once it has grown this much since the last.
const MOST_GROWTH: usize = 48 << 10;
const LOCK_TIMEOUT: Duration = Duration::from_millis(200);

pub(crate) struct ConversationLog {
    path: PathBuf,
    /// Opened by the first write.
    file: Option<File>,
    conversation: Conversation,
    /// How much of the file `conversation` stands for, and how much of that is its snapshot.
    length: usize,
    snapshot_length: usize,
    is_locked: bool,
}

impl ConversationLog {
    pub(super) fn open(path: PathBuf) -> Self {
        let mut log = Self::nowhere();
        log.path = path;
        log.load();
        log
    }

    /// For a caller with no place to keep one. Every write fails.
    pub(crate) fn nowhere() -> Self {
        Self {
            path: PathBuf::new(),
            file: None,
            conversation: Conversation::default(),
            length: 0,
            snapshot_length: 0,
            is_locked: false,
        }
    }

    pub(crate) fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// Gives whether it was written. It holds for this process either way.
    pub(crate) fn record(&mut self, record: Record) -> bool {
        // The line end comes first, so that a torn line spoils no later one.
        let line = format!("\n{}", json::to_text(&record));
        self.conversation.apply(record);
        let is_written = self.file().and_then(|mut file| file.write_all(line.as_bytes())).is_ok();
        self.length += if is_written { line.len() } else { 0 };
        is_written
    }

    /// Waits briefly for the conversation's other hooks, and takes in what they recorded, so that calls
    /// that run side by side do not each say the same. It holds until the log is closed.
    pub(crate) fn lock(&mut self) {
        let Ok(file) = self.file() else { return };
        let deadline = Instant::now() + allowed(LOCK_TIMEOUT);
        let is_locked = loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    thread::sleep(Duration::from_micros(300))
                }
                taken => break taken.is_ok(),
            }
        };
        if file.metadata().is_ok_and(|file| file.len() != self.length as u64) {
            self.load();
        }
        self.is_locked = is_locked;
    }

    /// Lets the next hook go on, first shortening a file that has grown long.
    pub(crate) fn close(mut self) {
        let (length, is_long) = (self.length as u64, self.length > self.snapshot_length + MOST_GROWTH);
        let is_whole = |file: &&File| file.metadata().is_ok_and(|file| file.len() == length);
        let Some(mut file) = self.file.as_ref().filter(|_| self.is_locked) else { return };
        if is_long {
            self.conversation.trim();
            let snapshot = json::to_text(&Record::Snapshot(Box::new(self.conversation)));
            if is_whole(&file) && file.set_len(0).is_ok() {
                let _ = file.write_all(snapshot.as_bytes());
            }
        }
        // Closing is not enough while a child that another thread is starting shares the descriptor.
        let _ = file.unlock();
    }

    fn file(&mut self) -> io::Result<&File> {
        let file =
            self.file.take().map_or_else(|| super::create(File::options().append(true), &self.path), Ok)?;
        Ok(self.file.insert(file))
    }

    fn load(&mut self) {
        let bytes = fs::read(&self.path).unwrap_or_default();
        let lines = || bytes.split(|byte| *byte == b'\n');
        (self.length, self.snapshot_length) = (bytes.len(), lines().next().map_or(0, <[u8]>::len));
        self.conversation = Conversation::default();
        lines()
            .filter_map(|line| serde_json::from_slice(line).ok())
            .for_each(|record| self.conversation.apply(record));
    }
}
