//! The SQLite database: one file, shared by many processes.

mod failure;
mod format;
mod integrity;
mod original;
mod patience;
mod statements;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use rusqlite::{Connection, OpenFlags, config::DbConfig};

pub(crate) use format::read_file;
pub(crate) use integrity::find_damage;

use self::{failure::Explain, statements::Sql};
use super::{
    database::{Access, Database, Statements},
    options::OpenOptions,
};
use crate::{
    model::error::{Error, Result},
    repo::{Workspace, location},
};

pub(crate) struct Sqlite {
    open: Mutex<OpenFile>,
    options: OpenOptions,
    workspace: Workspace,
}

struct OpenFile {
    connection: Connection,
    /// `None` for a database in memory.
    path: Option<PathBuf>,
    identity: Option<FileIdentity>,
}

impl Sqlite {
    pub(crate) fn open(path: Option<PathBuf>, options: &OpenOptions, workspace: &Workspace) -> Result<Self> {
        let open = Mutex::new(OpenFile::following_moves(path, options, workspace)?);
        Ok(Self { open, options: options.clone(), workspace: workspace.clone() })
    }
}

impl Database for Sqlite {
    fn transact(
        &self,
        access: Access,
        work: &mut dyn FnMut(&mut dyn Statements) -> Result<()>,
    ) -> Result<()> {
        // A panic in `work` rolls back, so the connection is still sound.
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            if let Some(path) = open.gone().map(Path::to_owned) {
                let path = self.options.relocate.as_ref().map_or(Ok(path), |relocate| relocate())?;
                *open = OpenFile::following_moves(Some(path), &self.options, &self.workspace)?;
            }
            patience::set(self.options.patience);
            let sql = Sql::begin(&open.connection, open.name(), access);
            // `init` deletes a file that it has merged while it holds the lock that this waited for.
            if access != Access::Read && open.gone().is_some() {
                continue;
            }
            let mut sql = sql?;
            format::check_current(&mut sql)?;
            work(&mut sql)?;
            return sql.commit();
        }
    }

    fn describe(&self) -> String {
        self.open.lock().unwrap_or_else(PoisonError::into_inner).name().display().to_string()
    }
}

impl OpenFile {
    /// `init` may move the store between the moment it is located and the moment it is opened.
    fn following_moves(path: Option<PathBuf>, options: &OpenOptions, workspace: &Workspace) -> Result<Self> {
        let (Some(path), Some(relocate)) = (&path, &options.relocate) else {
            return Self::new(path, options, workspace);
        };
        let (existed, opened) = (path.exists(), Self::new(Some(path.clone()), options, workspace));
        let moved_to = relocate()?;
        if moved_to == *path {
            return opened;
        }
        drop(opened);
        if !existed {
            location::delete(path);
        }
        Self::new(Some(moved_to), options, workspace)
    }

    /// Its path, once the file there has been deleted or replaced.
    fn gone(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| FileIdentity::of(path) != self.identity)
    }

    fn new(path: Option<PathBuf>, options: &OpenOptions, workspace: &Workspace) -> Result<Self> {
        let mut connection = match &path {
            Some(path) => connect(path, options.create)?,
            None => Connection::open_in_memory().explain(Path::new(":memory:"))?,
        };
        connection.busy_handler(Some(patience::keep_waiting)).explain(Path::new(""))?;
        let open = Self { connection, identity: path.as_deref().and_then(FileIdentity::of), path };
        let (connection, name) = (&open.connection, open.name());
        patience::set(options.patience);
        connection.set_prepared_statement_cache_capacity(64);
        // Closing a file that turns out not to be ours must not write to it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).explain(name)?;
        format::make_current(connection, name, options, workspace)?;
        let synchronous = if options.sync_every_write { "FULL" } else { "NORMAL" };
        let pragmas = format!("PRAGMA synchronous = {synchronous}; PRAGMA journal_size_limit = 4194304");
        connection.execute_batch(&pragmas).explain(name)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).explain(name)?;
        Ok(open)
    }

    fn name(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(":memory:"))
    }
}

fn connect(path: &Path, create: bool) -> Result<Connection> {
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    match fs::metadata(path) {
        Ok(found) if found.is_file() => {}
        Ok(_) => {
            return Err(Error::refused(format!(
                "{} is not a regular file: name a file for the store",
                path.display()
            )));
        }
        Err(_) if create => {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder)
                .map_err(|cause| Error::file("create the store's folder", folder, cause))?;
            flags |= OpenFlags::SQLITE_OPEN_CREATE;
        }
        Err(cause) => return Err(Error::file("open", path, cause)),
    }
    Connection::open_with_flags(path, flags).explain(path)
}

/// Tells when the file at a path was deleted or replaced, as by `git clean -x`.
#[derive(PartialEq)]
struct FileIdentity(u64, u64);

impl FileIdentity {
    #[cfg(unix)]
    fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).ok().map(|file| Self(file.dev(), file.ino()))
    }

    /// Elsewhere an open file can be neither deleted nor replaced.
    #[cfg(not(unix))]
    fn of(_: &Path) -> Option<Self> {
        Some(Self(0, 0))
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
