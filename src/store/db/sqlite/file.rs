//! One connection, from opening the file to closing it.

use std::{fs, path::Path, time::Duration};

use rusqlite::{Connection, OpenFlags, config::DbConfig};

use super::{
    busy,
    checkpoint::{Checkpointer, checkpoint},
    companions::{FileIdentities, Names},
    failure::Explain,
    format,
};
use crate::{
    base::{
        error::{Error, Result},
        platform::IS_WINDOWS,
    },
    store::db::Options,
};

pub(super) const IN_MEMORY: &str = ":memory:";

/// The last connection to close empties the log into the file and waits for the disk, which takes
/// ten times as long as a hook. So a hook leaves a log of up to this size for the next one to read.
const LOG_LEFT_BY_HOOKS: u64 = 512 << 10;

/// Holds the inner pages of every index at a million notes. It is filled only as pages are read.
const CACHE_KIB: u32 = 10_000;

pub(super) struct OpenFile {
    pub(super) connection: Connection,
    /// `None` for a database in memory. It comes after the connection, so that it is dropped after.
    files: Option<(Names, FileIdentities)>,
    /// There was no store before this connection made one.
    pub(super) is_new: bool,
    is_for_hook: bool,
    pub(super) checkpointer: Option<Checkpointer>,
}

/// How the files under the store's names compare with those that are open.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileStatus {
    Same {
        log_bytes: u64,
    },
    /// The file or a companion was deleted or replaced.
    Changed,
}

impl OpenFile {
    pub(super) fn new(path: Option<&Path>, options: &Options) -> Result<Self> {
        let name = path.unwrap_or(Path::new(IN_MEMORY));
        let (connection, found, files) = match path {
            Some(path) => connect(path, options)?,
            None => {
                let connection = Connection::open_in_memory().explain(name)?;
                (connection, format::FileFormat::Empty, None)
            }
        };
        connection.set_prepared_statement_cache_capacity(96);
        if !options.is_for_hook {
            connection.execute_batch(&format!("PRAGMA cache_size = -{CACHE_KIB}")).explain(name)?;
        }
        let is_new = found == format::FileFormat::Empty;
        format::make_current(&connection, name, found, options)?;
        let synchronous = if options.sync_every_write { "FULL" } else { "NORMAL" };
        let pragmas = format!("PRAGMA synchronous = {synchronous}; PRAGMA wal_autocheckpoint = 0");
        connection.execute_batch(&pragmas).explain(name)?;
        Ok(Self {
            connection,
            files,
            is_new,
            is_for_hook: options.is_for_hook,
            checkpointer: path.map(|path| Checkpointer::of(path, options)),
        })
    }

    pub(super) fn status(&self) -> FileStatus {
        let Some((names, opened)) = &self.files else { return FileStatus::Same { log_bytes: 0 } };
        let (found, log_bytes) = names.look();
        if found == *opened { FileStatus::Same { log_bytes } } else { FileStatus::Changed }
    }

    /// Closes a connection whose files have changed. Gives whether the store's contents went with them.
    ///
    /// What is in the old log is first put in the old file, where that cannot disturb a new log. So
    /// a file that was moved away is whole, and so is one whose log alone was deleted.
    pub(super) fn abandon(mut self, timeout: Duration) -> bool {
        self.checkpointer.iter_mut().for_each(Checkpointer::finish);
        let Some((names, opened)) = &self.files else { return false };
        let _nobody_opens = names.lock(timeout);
        let found = names.look().0;
        let is_another_file = found.main != opened.main;
        let is_saved = !names.is_empty()
            && (is_another_file || found.log.is_none())
            && checkpoint(&self.connection, "FULL").is_some();
        if is_saved {
            names.delete_orphan(opened.log);
        }
        is_another_file || (found.log != opened.log && !is_saved)
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        self.checkpointer.iter_mut().for_each(Checkpointer::finish);
        // Without a record of which file it belongs to, a log is not safe to leave.
        let most_left = (self.is_for_hook && !IS_WINDOWS).then_some(LOG_LEFT_BY_HOOKS);
        if matches!(self.status(), FileStatus::Same { log_bytes } if Some(log_bytes) > most_left) {
            let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}

type Connected = (Connection, format::FileFormat, Option<(Names, FileIdentities)>);

fn connect(path: &Path, options: &Options) -> Result<Connected> {
    let names = Names::of(path);
    let (mut connection, opening) = loop {
        let flags = open_flags(path, options.create)?;
        let opening = names.prepare(options)?;
        let connection = Connection::open_with_flags(path, flags).explain(path)?;
        if opening.holds() {
            break (connection, opening);
        }
    };
    names.mend_permissions();
    connection.busy_handler(Some(busy::keep_waiting)).explain(path)?;
    // Closing must not write to a file that turns out not to be ours, or delete another's companions.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).explain(path)?;
    busy::set_timeout(options.timeout);
    let found = format::recognise(&connection, path, options)?;
    let opened = opening.finish();
    Ok((connection, found, Some((names, opened))))
}

fn open_flags(path: &Path, create: bool) -> Result<OpenFlags> {
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, create);
    match fs::metadata(path) {
        Ok(found) if found.is_file() => Ok(flags),
        Ok(_) => {
            let path = path.display();
            Err(Error::refused(format!("{path} is not a regular file"))
                .with_hint("name a file for the store"))
        }
        Err(_) if create => {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder)
                .map_err(|cause| Error::file("create the store's folder", folder, cause))?;
            Ok(flags)
        }
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
            Err(Error::unavailable("this project has no store")
                .with_hint("a person joins it by running `stigmergy-mcp init`"))
        }
        Err(cause) => Err(Error::file("open", path, cause)),
    }
}
