//! A conversation's file: its records, a line each. Appending needs no lock, and a torn line is passed over.

use std::{fs, fs::File, io, io::Write, path::PathBuf, time::Duration};

use crate::{
    advice::memory::{Memory, OwnFiles},
    base::{budget::scaled, json, platform::locks::FileLock},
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
    lock: Option<FileLock>,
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
            lock: None,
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
        // Opening the log also makes the folder for its lock.
        if self.file().is_err() {
            return;
        }
        self.lock = FileLock::beside(&self.path, scaled(LOCK_TIMEOUT));
        if self.has_unread_records() {
            self.load();
        }
    }

    /// Lets the next hook go on, first shortening a file that has grown long.
    pub(crate) fn close(mut self) {
        if self.lock.is_none() || self.length <= self.snapshot_length + MOST_GROWTH {
            return;
        }
        self.conversation.trim();
        let (memory, files) = (json::to_text(&self.memory), json::to_text(&self.own_files));
        let whole = json::to_text(&Record::Snapshot(Box::new(std::mem::take(&mut self.conversation))));
        // Windows cannot empty a file through a handle that only appends.
        if !self.has_unread_records() && File::create(&self.path).is_ok() {
            self.append(&format!("{whole}\n{MEMORY}{memory}\n{OWN_FILES}{files}"));
        }
    }

    fn has_unread_records(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.metadata().is_ok_and(|it| it.len() != self.length as u64))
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
