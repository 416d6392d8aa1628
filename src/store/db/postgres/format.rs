//! Finds a project in the database, making or upgrading the tables and making the project as needed.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{connection::Connection, failure::DatabaseFault, pool::Pool};
use crate::store::db::{TxKind, params, tables::FORMAT};

/// Entry `n` takes a database from format `n` to `n + 1`.
const MIGRATIONS: [&str; FORMAT as usize] = [include_str!("v1.sql"), include_str!("v2.sql")];

/// Every transaction reads `format` first, so this waits for all that are under way and holds off new
/// ones. Readers queue behind the wait, which is therefore short, and tried again after a pause.
const EXCLUDE_ALL: &str = "SET LOCAL lock_timeout = 100; LOCK TABLE format";
const BETWEEN_UPGRADES: Duration = Duration::from_millis(150);

/// Advisory locks have two numbers: "Stig", then the project's, or 0 for the tables themselves.
pub(super) const LOCK: &str = "SELECT pg_advisory_xact_lock(1400138087, ?0::int)";
pub(super) const BEGIN_WRITE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";

/// Gives the project's number, and the format of the tables.
pub(super) fn find_project(
    connection: &mut Connection,
    name: &str,
    create: bool,
) -> Result<(i64, i64), DatabaseFault> {
    connection.begin(BEGIN_WRITE);
    let format = version(connection)?;
    let found = match if format > 0 { number_of(connection, name)? } else { None } {
        Some(number) => (number, format),
        None if create && format > 0 => (make(connection, name)?, format),
        None if create => {
            migrate(connection)?;
            (make(connection, name)?, FORMAT)
        }
        None => return Err(DatabaseFault::Missing),
    };
    connection.script("COMMIT")?;
    Ok(found)
}

/// Brings tables of an older format up to date.
pub(super) fn upgrade(pool: &Pool) -> Result<(), DatabaseFault> {
    let deadline = Instant::now() + pool.timeout;
    loop {
        let upgraded = pool.start(TxKind::Write, |connection| {
            connection.begin(BEGIN_WRITE);
            migrate(connection)?;
            connection.script("COMMIT")
        });
        match upgraded {
            Err(fault) if fault.has_code("55P03") && Instant::now() + BETWEEN_UPGRADES < deadline => {
                thread::sleep(BETWEEN_UPGRADES);
            }
            Err(fault) if fault.has_code("42501") => return Err(DatabaseFault::Outdated),
            other => return other.map(|(mut lease, ())| lease.give_back()),
        }
    }
}

fn migrate(connection: &mut Connection) -> Result<(), DatabaseFault> {
    // Even `IF NOT EXISTS` fails in a race. Another process may do the work while this one waits.
    connection.queue(LOCK, 0, &[]);
    let done = version(connection)?;
    if done == FORMAT {
        return Ok(());
    }
    // Asked first, because a user who was given the schema may have no right to create one.
    let schema = "SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = 'stigmergy'";
    if done > 0 {
        connection.script(EXCLUDE_ALL)?;
    } else if connection.ask(schema, 0, &[])?.rows.is_empty() {
        connection.script("CREATE SCHEMA stigmergy")?;
    }
    MIGRATIONS[done as usize..].iter().try_for_each(|migration| connection.script(migration))?;
    connection.ask("UPDATE format SET version = ?1", 0, params![FORMAT]).map(drop)
}

fn make(connection: &mut Connection, name: &str) -> Result<i64, DatabaseFault> {
    connection.queue(LOCK, 0, &[]);
    let insert =
        "INSERT INTO counter (name) SELECT ?1 WHERE NOT EXISTS (SELECT FROM counter WHERE name = ?1)";
    connection.queue(insert, 0, params![name]);
    number_of(connection, name)?.ok_or(DatabaseFault::Missing)
}

/// The format of the tables, or 0 where there are none.
fn version(connection: &mut Connection) -> Result<i64, DatabaseFault> {
    let table = "SELECT 1 FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace ON pg_namespace.oid = relnamespace \
                 WHERE nspname = 'stigmergy' AND relname = 'format'";
    if connection.ask(table, 0, &[])?.rows.is_empty() {
        return Ok(0);
    }
    match connection.ask("SELECT version FROM stigmergy.format", 0, &[])?.numbers() {
        Some([version]) if version > FORMAT => Err(DatabaseFault::TooNew(version)),
        found => Ok(found.map_or(0, |[version]| version.max(0))),
    }
}

fn number_of(connection: &mut Connection, name: &str) -> Result<Option<i64>, DatabaseFault> {
    let found = connection.ask("SELECT project FROM counter WHERE name = ?1", 0, params![name])?.numbers();
    Ok(found.map(|[number]| number))
}
