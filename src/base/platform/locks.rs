//! Locks that behave alike on every system.
//!
//! On Windows a lock bars every other handle from reading and writing its file, even in the same process, and a
//! handle that only appends cannot take one. So a file that others use is locked through an empty file beside it,
//! and a file that is locked itself is read through the handle that holds the lock.

use std::{
    fs::{File, TryLockError},
    io::Read,
    path::Path,
    thread,
    time::{Duration, Instant},
};

const PAUSE: Duration = Duration::from_micros(300);

/// A lock that lasts until it is dropped.
pub(crate) struct FileLock(File);

impl FileLock {
    /// Locks the file at `path` against others that ask the same, and leaves it free to read and write.
    pub(crate) fn beside(path: &Path, timeout: Duration) -> Option<Self> {
        let mut options = File::options();
        let file = options.write(true).create(true).truncate(false).open(path.with_extension("lock")).ok()?;
        let deadline = Instant::now() + timeout;
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => thread::sleep(PAUSE),
                taken => return taken.ok().map(|()| Self(file)),
            }
        }
    }

    /// A file's content, unless another holds its lock. A file system without locks gives the content too.
    pub(crate) fn with_content(path: &Path) -> Option<(Self, Vec<u8>)> {
        let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return None;
        }
        file.read_to_end(&mut bytes).ok()?;
        Some((Self(file), bytes))
    }
}

impl Drop for FileLock {
    /// Closing is not enough while a child that another thread is starting shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_beside_a_file_keeps_out_other_locks_and_leaves_the_file_itself_unlocked() {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let lock = FileLock::beside(&log, Duration::ZERO).unwrap();
        assert!(FileLock::beside(&log, PAUSE).is_none());
        File::create(&log).unwrap().try_lock().unwrap();
        drop(lock);
        assert!(FileLock::beside(&log, Duration::ZERO).is_some());
    }

    #[test]
    fn only_one_holder_gets_a_files_content() {
        let folder = tempfile::tempdir().unwrap();
        let report = folder.path().join("report");
        std::fs::write(&report, "text").unwrap();
        let (lock, content) = FileLock::with_content(&report).unwrap();
        assert_eq!(content, b"text");
        assert!(FileLock::with_content(&report).is_none());
        drop(lock);
        assert!(FileLock::with_content(&report).is_some());
    }
}
