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
    advice::memory::{Memory, OwnFiles},
    base::{budget::scaled, json},
    notes::conversation::{Conversation, Record},
};

/// A file is rewritten as one snapshot once it has grown this much since the last.
const MOST_GROWTH: usize = 48 << 10;
/// A line that starts with one of these holds the whole memory, or some more of the agent's own files.
const MEMORY: &str = "memory ";
const OWN_FILES: &str = "files ";
const LOCK_TIMEOUT: Duration = Duration::from_millis(200);

pub(crate) struct ConversationLog {
    path: PathBuf,
    /// Opened by the first write.
    file: Option<File>,
    conversation: Conversation,
    memory: Memory,
    own_files: OwnFiles,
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
            memory: Memory::default(),
            own_files: OwnFiles::default(),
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
        let line = json::to_text(&record);
        self.conversation.apply(record);
        self.append(&line)
    }

    pub(in crate::advice) fn memory(&self) -> &Memory {
        &self.memory
    }

    pub(in crate::advice) fn remember(&mut self, memory: Memory) {
        if memory != self.memory {
            self.append(&format!("{MEMORY}{}", json::to_text(&memory)));
            self.memory = memory;
        }
    }

    pub(in crate::advice) fn own_files(&self) -> &OwnFiles {
        &self.own_files
    }

    pub(in crate::advice) fn add_own_files(&mut self, files: OwnFiles) {
        self.append(&format!("{OWN_FILES}{}", json::to_text(&files)));
        self.own_files.add(files);
    }

    /// Waits briefly for the conversation's other hooks, and takes in what they recorded, so that calls
    /// that run side by side do not each say the same. It holds until the log is closed.
    pub(crate) fn lock(&mut self) {
        let Ok(file) = self.file() else { return };
        let deadline = Instant::now() + scaled(LOCK_TIMEOUT);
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
            let (memory, files) = (json::to_text(&self.memory), json::to_text(&self.own_files));
            let whole = json::to_text(&Record::Snapshot(Box::new(self.conversation)));
            // Another hook may append between the truncation and this write, so the snapshot starts a line too.
            let snapshot = format!("\n{whole}\n{MEMORY}{memory}\n{OWN_FILES}{files}");
            if is_whole(&file) && file.set_len(0).is_ok() {
                let _ = file.write_all(snapshot.as_bytes());
            }
        }
        // Closing is not enough while a child that another thread is starting shares the descriptor.
        let _ = file.unlock();
    }

    /// The line end comes first, so that a torn line spoils no later one.
    fn append(&mut self, line: &str) -> bool {
        let is_written =
            self.file().and_then(|mut file| file.write_all(format!("\n{line}").as_bytes())).is_ok();
        self.length += if is_written { line.len() + 1 } else { 0 };
        is_written
    }

    fn file(&mut self) -> io::Result<&File> {
        let file =
            self.file.take().map_or_else(|| super::create(File::options().append(true), &self.path), Ok)?;
        Ok(self.file.insert(file))
    }

    fn load(&mut self) {
        let bytes = fs::read(&self.path).unwrap_or_default();
        let lines = || bytes.split(|byte| *byte == b'\n');
        (self.length, self.snapshot_length) = (bytes.len(), lines().nth(1).map_or(0, <[u8]>::len));
        (self.conversation, self.own_files) = Default::default();
        for line in lines().filter(|line| !line.starts_with(MEMORY.as_bytes())) {
            match line.strip_prefix(OWN_FILES.as_bytes()) {
                Some(files) => self.own_files.add(serde_json::from_slice(files).unwrap_or_default()),
                None => serde_json::from_slice(line)
                    .into_iter()
                    .for_each(|record| self.conversation.apply(record)),
            }
        }
        let memory = |line: &[u8]| serde_json::from_slice(line.strip_prefix(MEMORY.as_bytes())?).ok();
        self.memory = lines().rev().find_map(memory).unwrap_or_default();
    }
}
