//! SQLite's own check of a file.

use std::path::Path;

use rusqlite::{Connection, ErrorCode, OpenFlags, config::DbConfig};

use super::{companions::Names, failure::Explain};
use crate::{base::error::Result, store::db::Options};

/// The first damage that SQLite finds.
pub(crate) fn find_damage(path: &Path, options: &Options) -> Result<Option<String>> {
    drop(Names::of(path).prepare(options)?);
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE).explain(path)?;
    let verdict = connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0));
    // Closing would otherwise write to a damaged file.
    let is_sound = verdict.as_ref().is_ok_and(|verdict| verdict == "ok");
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !is_sound).explain(path)?;
    match verdict {
        Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt) => {
            Ok(Some(cause.to_string()))
        }
        verdict => Ok(Some(verdict.explain(path)?).filter(|_| !is_sound)),
    }
}
