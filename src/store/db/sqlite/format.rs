//! Recognises a file's format, and brings it up to date.

use std::{path::Path, time::Duration};

use rusqlite::Connection;

use super::{
    busy,
    failure::{Explain, not_ours},
    original,
    statements::Sql,
};
use crate::{
    base::error::{Error, Result},
    store::db::{Options, TxKind, tables::FORMAT},
};

/// "Stig", in the file's header.
const APPLICATION_ID: i64 = 0x5374_6967;

/// Entry `n` takes a file from format `n` to `n + 1`.
pub(in crate::store::db) const MIGRATIONS: [&str; FORMAT as usize] =
    [include_str!("v1.sql"), include_str!("v2.sql")];

/// How long to wait for another process that is migrating the original's database.
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(PartialEq)]
pub(super) enum FileFormat {
    Empty,
    Original,
    Ours(i64),
}

pub(super) fn identify(sql: &mut Sql<'_>) -> Result<FileFormat> {
    match (sql.number("PRAGMA application_id")?, sql.number("PRAGMA user_version")?) {
        (APPLICATION_ID, version @ 1..=FORMAT) => Ok(FileFormat::Ours(version)),
        (APPLICATION_ID, version) if version > FORMAT => Err(too_new(sql.path, version)),
        (0, 0) if sql.number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(FileFormat::Empty),
        (0, 0) if original::is_present(sql)? => Ok(FileFormat::Original),
        _ => Err(not_ours(sql.path)),
    }
}

fn too_new(path: &Path, version: i64) -> Error {
    Error::too_new(path.display(), version, FORMAT)
}

/// Runs at the start of each transaction, since another program may have migrated or restored the file.
pub(super) fn check(sql: &mut Sql<'_>) -> Result<()> {
    match sql.number("PRAGMA user_version")? {
        FORMAT => Ok(()),
        version if version > FORMAT => Err(too_new(sql.path, version)),
        _ => Err(Error::unavailable(format!("{} was overwritten with an older store", sql.path.display()))
            .with_hint("restart this program")),
    }
}

fn migrate(sql: &Sql<'_>, from: i64) -> Result<()> {
    MIGRATIONS[from as usize..].iter().try_for_each(|migration| sql.batch(migration))?;
    sql.batch(&format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}"))
}

/// Refuses a file that cannot be used, and otherwise opens its log.
pub(super) fn recognise(connection: &Connection, path: &Path, options: &Options) -> Result<FileFormat> {
    let found = identify(&mut Sql::begin(connection, path, TxKind::Read)?)?;
    if !matches!(found, FileFormat::Ours(_)) && !options.create {
        let path = path.display();
        return Err(
            Error::refused(format!("{path} is not ready")).with_hint("run `stigmergy-mcp status` once")
        );
    }
    enable_wal(connection, path)?;
    // A new log is made by the first read after that.
    Sql::new(connection, path, TxKind::Read).number("PRAGMA user_version")?;
    Ok(found)
}

pub(super) fn make_current(
    connection: &Connection,
    path: &Path,
    found: FileFormat,
    options: &Options,
) -> Result<()> {
    if found == FileFormat::Ours(FORMAT) {
        return Ok(());
    }
    let mut sql = Sql::new(connection, path, TxKind::Bulk);
    match sql.start() {
        Err(_) if found == FileFormat::Original && sql.met_lock() => {
            (options.on_notice)(&format!(
                "another process is migrating or holding {}: waiting up to {} s more for it",
                path.display(),
                MIGRATION_TIMEOUT.as_secs()
            ));
            busy::set_timeout(MIGRATION_TIMEOUT);
            sql.start()?;
        }
        other => other?,
    }
    // Another process may have done the work while this one waited for the lock.
    let found = identify(&mut sql)?;
    if found == FileFormat::Original {
        original::set_aside(&sql)?;
    }
    migrate(&sql, if let FileFormat::Ours(version) = found { version } else { 0 })?;
    if found == FileFormat::Original {
        original::carry_over(&mut sql, options)?;
    }
    sql.commit()
}

/// Switching races with other first opens, ignores the busy handler, and can fail without an error.
fn enable_wal(connection: &Connection, path: &Path) -> Result<()> {
    let mut attempts = 0;
    loop {
        let mode = connection.query_row("PRAGMA journal_mode = WAL", [], |row| row.get::<_, String>(0));
        let may_pass = match &mode {
            Ok(mode) if mode == "wal" => return Ok(()),
            Ok(_) => true,
            Err(cause) => cause.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy),
        };
        if !(may_pass && busy::keep_waiting(attempts)) {
            mode.explain(path)?;
            let path = path.display();
            return Err(Error::unavailable(format!("{path} cannot be shared between processes"))
                .with_hint("put it on a local disk"));
        }
        attempts += 1;
    }
}
