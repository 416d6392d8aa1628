//! The SQLite database: one file, shared by many processes.

mod busy;
mod checkpoint;
mod companions;
mod failure;
mod file;
mod format;
mod integrity;
mod original;
mod salvage;
mod statements;

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

#[cfg(test)]
pub(super) use format::MIGRATIONS;
pub(crate) use integrity::find_damage;
pub(crate) use salvage::read_file;

use self::{
    file::{FileStatus, IN_MEMORY, OpenFile},
    statements::Sql,
};
use super::{Database, Options, Statements, TxKind};
use crate::{
    base::error::{Error, ErrorKind, Result},
    project::location,
};

/// How often one call follows the store to a new file before it gives up.
const MOST_REOPENINGS: usize = 8;

/// Settings for a whole process, and so not for a library to make. It has no effect once SQLite is in use.
///
/// # Safety
/// No other thread may be running.
pub(crate) unsafe fn tune_sqlite() {
    use rusqlite::ffi::{SQLITE_CONFIG_MEMSTATUS, SQLITE_CONFIG_PAGECACHE, sqlite3_config};
    // SAFETY: these are the arguments that each option takes.
    unsafe {
        // Counting takes a lock around every allocation.
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
        // Otherwise every `IN` list takes, touches and frees twenty pages each time it runs.
        sqlite3_config(SQLITE_CONFIG_PAGECACHE, std::ptr::null_mut::<std::ffi::c_void>(), 0, 0);
    }
}

pub(crate) struct Sqlite {
    state: Mutex<StoreFile>,
    options: Options,
}

#[derive(Default)]
struct StoreFile {
    /// `None` for a database in memory.
    path: Option<PathBuf>,
    /// `None` while the file has to be opened again.
    open: Option<OpenFile>,
    /// SQLite finds out only when it opens a file whether it may write to it.
    is_read_only: bool,
    /// A file whose contents were lost, until someone has been told.
    lost: Option<PathBuf>,
    /// A file that is not there yet, for which the database in memory stands in.
    awaited: Option<PathBuf>,
}

impl Sqlite {
    pub(crate) fn open(path: Option<PathBuf>, options: &Options) -> Result<Self> {
        let sqlite = Self { state: Mutex::default(), options: options.clone() };
        if options.awaits_file {
            sqlite.connect(&mut sqlite.state(), None)?;
            sqlite.state().awaited = path;
            return Ok(sqlite);
        }
        let connected = sqlite.connect(&mut sqlite.state(), path.clone());
        match connected {
            // Each call tries again.
            Err(error)
                if options.may_be_down
                    && error.kind() == ErrorKind::Unavailable
                    && (!options.create || path.as_deref().is_some_and(Path::exists)) =>
            {
                (options.on_notice)(&error.to_string());
                sqlite.state().path = path;
            }
            other => other?,
        }
        Ok(sqlite)
    }

    /// A panic in a transaction rolls it back, so the state is still sound.
    fn state(&self) -> MutexGuard<'_, StoreFile> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn connect(&self, state: &mut StoreFile, mut path: Option<PathBuf>) -> Result<()> {
        let open = |path: &Option<PathBuf>| OpenFile::new(path.as_deref(), &self.options);
        let existed = path.as_deref().is_some_and(Path::exists);
        let mut opened = open(&path);
        // `init` may move the store between the moment it is located and the moment it is opened.
        let moved_to = self.relocate(&path)?;
        if moved_to != path {
            let is_new = opened.is_ok_and(|file| file.is_new) || !existed;
            path.iter().filter(|_| is_new).for_each(|made_in_vain| location::delete(made_in_vain));
            (opened, path) = (open(&moved_to), moved_to);
        }
        // A store that `init` moved took its contents along.
        let lost = state.lost.clone().filter(|lost| Some(lost) == path.as_ref());
        *state = StoreFile { open: Some(opened?), path, is_read_only: false, lost, awaited: None };
        Ok(())
    }

    fn relocate(&self, path: &Option<PathBuf>) -> Result<Option<PathBuf>> {
        match (path, &self.options.relocate) {
            (Some(_), Some(relocate)) => relocate().map(Some),
            _ => Ok(path.clone()),
        }
    }

    /// Runs the transaction, unless another process has the lock.
    fn attempt(
        &self,
        access: TxKind,
        deadline: Instant,
        work: &mut dyn FnMut(&mut dyn Statements) -> Result<()>,
    ) -> Result<Attempt> {
        let state = &mut *self.state();
        if let Some(file) = self.relocate(&state.awaited)?.filter(|file| !access.is_read() || file.exists()) {
            self.connect(state, Some(file))?;
        }
        for _ in 0..MOST_REOPENINGS {
            let name = state.path.as_deref().unwrap_or(Path::new(IN_MEMORY));
            let Some(open) = &mut state.open else {
                self.connect(state, self.relocate(&state.path)?)?;
                continue;
            };
            busy::set_timeout(Duration::ZERO);
            let mut sql = Sql::new(&open.connection, name, access);
            sql.is_behind = open.checkpointer.as_ref().is_some_and(|it| it.is_behind());
            let is_worth_trying = access.is_read() || !state.is_read_only;
            let begun = if is_worth_trying { sql.start() } else { Ok(()) };
            busy::set_deadline(deadline);
            // Looked at under the lock, because `init` holds that while it deletes a file it has merged.
            let status = open.status();
            let (FileStatus::Same { log_bytes }, true) = (status, is_worth_trying) else {
                drop(sql);
                let changed = state.open.take().filter(|_| status == FileStatus::Changed);
                if changed.is_some_and(|open| open.abandon(self.options.timeout)) {
                    state.lost.clone_from(&state.path);
                }
                continue;
            };
            let begun = match begun {
                Err(error) if sql.met_lock() => return Ok(Attempt::Locked(error)),
                other => other,
            };
            let done = begun
                .and_then(|()| format::check(&mut sql))
                .and_then(|()| work(&mut sql))
                .and_then(|()| sql.commit());
            state.is_read_only |= sql.was_refused_as_read_only() && state.path.is_some();
            drop(sql);
            match &done {
                // A damaged page may be mended, and must then be read from the disk again.
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    let _ = open.connection.release_memory();
                }
                _ if let Some(checkpointer) = open.checkpointer.as_mut().filter(|_| !access.is_read()) => {
                    checkpointer.after_write(if access == TxKind::Bulk { u64::MAX } else { log_bytes });
                }
                _ => {}
            }
            return done.map(|()| Attempt::Done);
        }
        let name = state.path.clone().unwrap_or_default();
        Err(Error::unavailable(format!("{} keeps being deleted or replaced", name.display()))
            .with_hint("try again"))
    }
}

enum Attempt {
    Done,
    Locked(Error),
}

impl Database for Sqlite {
    fn transact(
        &self,
        access: TxKind,
        work: &mut dyn FnMut(&mut dyn Statements) -> Result<()>,
    ) -> Result<()> {
        let (deadline, mut attempts) = (Instant::now() + access.timeout(self.options.timeout), 0);
        // The wait is between attempts, so that other threads can use the connection to read meanwhile.
        while let Attempt::Locked(error) = self.attempt(access, deadline, work)? {
            if !busy::keep_waiting(attempts) {
                return Err(error);
            }
            attempts += 1;
        }
        Ok(())
    }

    fn describe(&self) -> String {
        let state = self.state();
        state
            .path
            .as_deref()
            .or(state.awaited.as_deref())
            .unwrap_or(Path::new(IN_MEMORY))
            .display()
            .to_string()
    }

    fn take_notice(&self) -> Option<String> {
        self.state().lost.take().map(|path| {
            format!(
                "The store {} was deleted or replaced while in use, so earlier notes and claims may be gone. \
                 Claim your areas again.",
                path.display()
            )
        })
    }
}

#[cfg(test)]
mod tests {
    /// Earlier versions can corrupt a WAL database when two connections write or checkpoint together.
    #[test]
    fn bundled_sqlite_has_the_wal_reset_fix() {
        assert!(rusqlite::version_number() >= 3_051_003, "{}", rusqlite::version());
    }
}
