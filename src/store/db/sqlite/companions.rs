//! Keeps a database file and its companions, `-wal` and `-shm`, together.
//!
//! SQLite finds the companions by name. If the file alone is deleted or replaced, it joins the old
//! ones to the new file, which loses writes or corrupts it. So a fourth file, `-pair`, records which
//! log went with which file, and whoever opens the store first clears away what is left of another.

use std::{
    fs,
    fs::{File, Metadata, TryLockError},
    io::{ErrorKind, Read, Write},
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use super::busy;
use crate::{
    base::{
        error::{Error, Result},
        platform::files,
    },
    project::location::{FILE_SUFFIXES, ORPHAN_ADVICE, ORPHAN_SUFFIX, companion},
    store::db::Options,
};

/// The names of one store's files.
pub(super) struct Names {
    main: PathBuf,
    log: PathBuf,
    index: PathBuf,
    pair: PathBuf,
}

/// What is under those names at one moment.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FileIdentities {
    pub(super) main: Option<FileIdentity>,
    pub(super) log: Option<FileIdentity>,
    index: Option<FileIdentity>,
}

/// Stays the same when a file is written or renamed, and differs for a copy.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FileIdentity(u64);

impl FileIdentity {
    fn of(file: &Metadata) -> Self {
        let (number, born) = files::number_and_birth(file);
        let born = born.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        Self(xxhash_rust::xxh3::xxh3_64_with_seed(&born.as_nanos().to_le_bytes(), number))
    }
}

impl Names {
    pub(super) fn of(path: &Path) -> Self {
        // SQLite keeps the companions beside the file that a link leads to.
        let main = std::iter::successors(Some(path.to_owned()), |link| {
            Some(link.parent()?.join(fs::read_link(link).ok()?))
        });
        let main = main.take(8).last().unwrap_or_default();
        let [log, index, pair] = ["-wal", "-shm", "-pair"].map(|suffix| companion(&main, suffix));
        Self { main, log, index, pair }
    }

    /// Gives what is under the names now, and the size of the log. An empty file counts as none.
    pub(super) fn look(&self) -> (FileIdentities, u64) {
        let [log, index, main] = [&self.log, &self.index, &self.main].map(|path| fs::metadata(path).ok());
        let identities = FileIdentities {
            main: main.as_ref().filter(|file| file.len() > 0).map(FileIdentity::of),
            log: log.as_ref().map(FileIdentity::of),
            index: index.as_ref().map(FileIdentity::of),
        };
        (identities, log.map_or(0, |file| file.len()))
    }

    /// Makes it safe to open the file, for as long as the result is held.
    pub(super) fn prepare(&self, options: &Options) -> Result<Opening<'_>> {
        let timeout = options.timeout;
        let mut lock = FolderLock::take(&self.main, File::try_lock_shared, timeout);
        let (mut recorded, mut found) = (self.recorded(), self.look().0);
        if found.main.is_none() || recorded.map(|[main, _]| main) != found.main || has_lost_its_log(found) {
            drop(lock);
            lock = self.lock(timeout);
            // In a container's image, a file gets a new identity when it is first opened to write.
            open_unless_link(File::options().write(true), &self.log);
            (recorded, found) = (self.recorded(), self.look().0);
            // If both differ from the record, they were copied here together.
            let is_replaced =
                recorded.is_some_and(|[main, log]| Some(main) != found.main && Some(log) == found.log);
            if found.main.is_none() || is_replaced || has_lost_its_log(found) {
                // A file that was emptied in place goes too, since those who had it open still lock it.
                let was_emptied = found.log.is_some() && self.is_empty();
                self.set_log_aside(options.on_notice);
                self.delete(if was_emptied { &FILE_SUFFIXES } else { &FILE_SUFFIXES[1..] })?;
                recorded = None;
            }
        }
        Ok(Opening { names: self, main: found.main, recorded, _lock: lock })
    }

    /// Keeps everyone else from opening the store.
    pub(super) fn lock(&self, timeout: Duration) -> FolderLock {
        FolderLock::take(&self.main, File::try_lock, timeout)
    }

    pub(super) fn is_empty(&self) -> bool {
        fs::metadata(&self.main).is_ok_and(|file| file.len() == 0)
    }

    /// A stray log is kept, since it may hold the last writes of a file that was moved away without it.
    fn set_log_aside(&self, notice: fn(&str)) {
        let orphan = companion(&self.main, ORPHAN_SUFFIX);
        if self.look().1 > 0 && fs::rename(&self.log, &orphan).is_ok() {
            let (main, orphan) = (self.main.display(), orphan.display());
            notice(&format!(
                "{main} was deleted, moved or replaced without its log, which is now {orphan}: {ORPHAN_ADVICE}."
            ));
        }
    }

    /// Deletes a log that was set aside and has been emptied into its file after all.
    pub(super) fn delete_orphan(&self, log: Option<FileIdentity>) {
        let orphan = companion(&self.main, ORPHAN_SUFFIX);
        if fs::metadata(&orphan).is_ok_and(|file| Some(FileIdentity::of(&file)) == log) {
            let _ = fs::remove_file(orphan);
        }
    }

    fn delete(&self, suffixes: &[&str]) -> Result<()> {
        for path in suffixes.iter().map(|suffix| companion(&self.main, suffix)) {
            match fs::remove_file(&path) {
                Err(cause) if cause.kind() != ErrorKind::NotFound && path.exists() => {
                    return Err(Error::file("delete the leftover file", &path, cause));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn recorded(&self) -> Option<[FileIdentity; 2]> {
        let mut text = [0; 33];
        open_unless_link(File::options().read(true), &self.pair)?.read_exact(&mut text).ok()?;
        let (main, log) = str::from_utf8(&text).ok()?.split_once(' ')?;
        let parse = |hex| u64::from_str_radix(hex, 16).ok().map(FileIdentity);
        Some([parse(main)?, parse(log)?])
    }

    /// Companions that were made while the file was read-only are read-only too, and stay so.
    pub(super) fn mend_permissions(&self) {
        let Ok(wanted) = fs::metadata(&self.main).map(|file| file.permissions()) else { return };
        for path in [&self.log, &self.index] {
            if !wanted.readonly() && fs::symlink_metadata(path).is_ok_and(|it| it.permissions().readonly()) {
                // If it is not ours to change, writing fails and says so.
                let _ = fs::set_permissions(path, wanted.clone());
            }
        }
    }
}

impl Drop for Names {
    /// The record goes when the log has gone, so that a store at rest is one file.
    fn drop(&mut self) {
        let is_spent = || !self.log.exists() && self.recorded().is_some();
        let lock = is_spent().then(|| self.lock(Duration::ZERO));
        if lock.as_ref().is_some_and(|lock| lock.0.is_some()) && is_spent() {
            let _ = fs::remove_file(&self.pair);
        }
    }
}

/// SQLite makes the log before its index, and deletes it after.
fn has_lost_its_log(found: FileIdentities) -> bool {
    found.log.is_none() && found.index.is_some()
}

pub(super) struct Opening<'a> {
    names: &'a Names,
    main: Option<FileIdentity>,
    recorded: Option<[FileIdentity; 2]>,
    _lock: FolderLock,
}

impl Opening<'_> {
    /// Whether the file is still the one that was made safe to open.
    pub(super) fn holds(&self) -> bool {
        self.main.is_none() || self.names.look().0.main == self.main
    }

    /// To be called once SQLite has opened the companions, and before anything is written to them.
    pub(super) fn finish(self) -> FileIdentities {
        let found = self.names.look().0;
        let opened = FileIdentities { main: self.main.or(found.main), ..found };
        if let Some((main, log)) = opened.main.zip(opened.log)
            && self.recorded != Some([main, log])
        {
            // Without a record the files are trusted to belong together, as SQLite trusts them.
            let record = open_unless_link(File::options().write(true).create(true), &self.names.pair);
            let line = format!("{:016x} {:016x}\n", main.0, log.0);
            if record.is_none_or(|mut file| file.write_all(line.as_bytes()).is_err()) {
                let _ = fs::remove_file(&self.names.pair);
            }
        }
        opened
    }
}

fn open_unless_link(options: &mut fs::OpenOptions, path: &Path) -> Option<File> {
    files::open_unless_link(options, path).ok()
}

/// The lock is on the folder, because that outlasts the deletion of every file in it.
pub(super) struct FolderLock(Option<File>);

impl FolderLock {
    /// We hold the lock only for a moment. One that stays held is some other program's, and is passed over.
    fn take(file: &Path, try_lock: fn(&File) -> Result<(), TryLockError>, timeout: Duration) -> Self {
        let Some(folder) = file.parent().and_then(|folder| File::open(folder).ok()) else {
            return Self(None);
        };
        busy::set_timeout(timeout / 4);
        let mut attempts = 0;
        loop {
            match try_lock(&folder) {
                Ok(()) => return Self(Some(folder)),
                Err(TryLockError::WouldBlock) if busy::keep_waiting(attempts) => attempts += 1,
                Err(_) => return Self(None),
            }
        }
    }
}

impl Drop for FolderLock {
    /// Closing is not enough while a child that another thread is starting shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(File::unlock);
    }
}
