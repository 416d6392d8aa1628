//! Empties the log into the file on a thread of its own, so that no call waits for the disk.

use std::{
    fs,
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    thread,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ffi};

use super::{busy, file::OpenFile};
use crate::{base::platform::IS_WINDOWS, project::location::companion, store::db::Options};

/// A log of this size is emptied, or a hundredth of a larger file's.
const USUAL_LOG: u64 = 3 << 20;

/// Writers that outrun the disk are slowed once the log has this size, or a quarter of a larger file's.
const LONGEST_LOG: u64 = 5 << 20;
const LONGEST_LOG_OF_ANY_FILE: u64 = 64 << 20;
const SLOWED_BY: Duration = Duration::from_millis(20);
const LOOK_AGAIN: Duration = Duration::from_millis(2);

/// Writers are held up only for the log's last pages, once there are no more than these.
const FEW_PAGES: i64 = 64;
const MOST_ROUNDS: usize = 6;
const WAIT_FOR_OTHERS: Duration = Duration::from_millis(50);

/// Another program's open read keeps the log from being emptied, and must not slow every write.
const AFTER_A_FAILURE: Duration = Duration::from_secs(1);

pub(super) struct Checkpointer {
    path: PathBuf,
    options: Options,
    /// The thread gives whether the log was emptied.
    running: Option<JoinHandle<bool>>,
    /// Another process was emptying the log at the last write.
    has_given_way: bool,
    not_before: Instant,
}

impl Checkpointer {
    pub(super) fn of(path: &Path, options: &Options) -> Self {
        let options =
            Options { create: false, is_for_hook: true, on_notice: options.on_notice, ..Options::default() };
        Self {
            path: path.to_owned(),
            options,
            running: None,
            has_given_way: false,
            not_before: Instant::now(),
        }
    }

    /// Whether the disk has work to catch up on, so that clean-up had better wait.
    pub(super) fn is_behind(&self) -> bool {
        self.has_given_way || self.running.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// `log_bytes` is the log's size when the write began.
    pub(super) fn after_write(&mut self, log_bytes: u64) {
        self.has_given_way = false;
        if self.running.as_ref().is_some_and(JoinHandle::is_finished) {
            return self.finish();
        }
        if log_bytes < USUAL_LOG || Instant::now() < self.not_before {
            return;
        }
        let file_bytes = fs::metadata(&self.path).map_or(0, |file| file.len());
        if self.running.is_none() && log_bytes > file_bytes / 100 {
            match Turn::take(&self.path) {
                Some(turn) => return self.start(turn),
                None => self.has_given_way = true,
            }
        }
        if log_bytes > (file_bytes / 4).clamp(LONGEST_LOG, LONGEST_LOG_OF_ANY_FILE) {
            let until = Instant::now() + SLOWED_BY;
            while self.is_behind() && Instant::now() < until {
                thread::sleep(LOOK_AGAIN);
                self.has_given_way = self.has_given_way && Turn::take(&self.path).is_none();
            }
        }
    }

    fn start(&mut self, turn: Turn) {
        let (path, options) = (self.path.clone(), self.options.clone());
        let work = move || {
            let _turn = turn;
            empty_log(&path, &options).is_some()
        };
        self.running = thread::Builder::new().spawn(work).ok();
    }

    pub(super) fn finish(&mut self) {
        if self.running.take().is_some_and(|thread| !thread.join().unwrap_or(false)) {
            self.not_before = Instant::now() + AFTER_A_FAILURE;
        }
    }
}

/// The right to empty the log. Without it, each of many writers would start a thread for the same work.
struct Turn {
    _locked: Option<File>,
}

impl Turn {
    /// The lock is on the log, which SQLite never locks itself. On Windows it would bar writing, so all may try.
    fn take(store: &Path) -> Option<Self> {
        let log = (!IS_WINDOWS).then(|| File::open(companion(store, "-wal")).ok()).flatten();
        let is_taken =
            log.as_ref().is_some_and(|log| matches!(log.try_lock(), Err(TryLockError::WouldBlock)));
        (!is_taken).then_some(Self { _locked: log })
    }
}

/// The log can start afresh only while nobody writes, so most of it is copied beforehand, beside the writers.
fn empty_log(path: &Path, options: &Options) -> Option<()> {
    let file = OpenFile::new(Some(path), options).ok()?;
    let (mut copied, gives_up_at) = (0, Instant::now() + AFTER_A_FAILURE);
    let mut rounds = 0;
    while rounds < MOST_ROUNDS {
        busy::set_timeout(Duration::ZERO);
        match checkpoint(&file.connection, "PASSIVE") {
            Some(pages) if pages - copied <= FEW_PAGES => break,
            Some(pages) => {
                sync_file(&file.connection)?;
                (copied, rounds) = (pages, rounds + 1);
            }
            // Another program is at it.
            None if Instant::now() < gives_up_at => thread::sleep(LOOK_AGAIN),
            None => return None,
        }
    }
    loop {
        busy::set_timeout(WAIT_FOR_OTHERS);
        let started = Instant::now();
        match checkpoint(&file.connection, "TRUNCATE") {
            None if started.elapsed() < WAIT_FOR_OTHERS && started < gives_up_at => thread::sleep(LOOK_AGAIN),
            done => return done.map(drop),
        }
    }
}

/// Gives how many of the log's pages are now in the file, unless a lock was in the way.
pub(super) fn checkpoint(connection: &Connection, mode: &str) -> Option<i64> {
    let outcome = connection
        .query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| Ok((row.get(0)?, row.get(2)?)));
    outcome.ok().and_then(|(was_blocked, pages): (bool, i64)| (!was_blocked).then_some(pages))
}

/// SQLite syncs the file only once the whole log is in it, which would be while writers wait. It has to
/// be through SQLite's own handle, because closing another would drop this process's locks.
/// After a failure the log must stay: the system reports it only once, so SQLite's next sync would pass.
fn sync_file(connection: &Connection) -> Option<()> {
    let mut file: *mut ffi::sqlite3_file = std::ptr::null_mut();
    // SAFETY: this opcode stores the main database's open file in `file`, and only this thread uses the connection.
    unsafe {
        ffi::sqlite3_file_control(
            connection.handle(),
            c"main".as_ptr(),
            ffi::SQLITE_FCNTL_FILE_POINTER,
            (&raw mut file).cast(),
        );
        let sync = file.as_ref()?.pMethods.as_ref()?.xSync?;
        (sync(file, ffi::SQLITE_SYNC_NORMAL) == ffi::SQLITE_OK).then_some(())
    }
}
