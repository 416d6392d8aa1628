//! Finds a project in the database, making the tables and the project where they are missing.

use super::{connection::Connection, failure::Fault, pool::Pool};
use crate::store::database::params;

/// Entry `n` takes a database from format `n` to `n + 1`.
const MIGRATIONS: [&str; 1] = [include_str!("v1.sql")];
pub(super) const VERSION: i64 = MIGRATIONS.len() as i64;

/// Advisory locks have two numbers: "Stig", then the project's, or 0 for the tables themselves.
pub(super) const LOCK: &str = "SELECT pg_advisory_xact_lock(1400138087, ?0::int)";
pub(super) const BEGIN_WRITE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";

/// Gives the project's number.
pub(super) fn find_project(
    pool: &Pool,
    connection: &mut Connection,
    name: &str,
    create: bool,
) -> Result<i64, Fault> {
    connection.queue(BEGIN_WRITE, 0, &[])?;
    pool.configure(connection)?;
    let found = if version(connection)? == VERSION { number_of(connection, name)? } else { None };
    let number = match found {
        Some(number) => number,
        None if create => make(connection, name)?,
        None => return Err(Fault::Missing),
    };
    connection.script("COMMIT")?;
    Ok(number)
}

fn make(connection: &mut Connection, name: &str) -> Result<i64, Fault> {
    // Even `IF NOT EXISTS` fails in a race. Another process may do the work while this one waits.
    connection.queue(LOCK, 0, &[])?;
    let done = version(connection)?;
    if done < VERSION {
        // Asked first, because a user who was given the schema may have no right to create one.
        let schema = "SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = 'stigmergy'";
        if connection.numbers::<1>(schema, 0, &[])?.is_none() {
            connection.script("CREATE SCHEMA stigmergy")?;
        }
        MIGRATIONS[done as usize..].iter().try_for_each(|migration| connection.script(migration))?;
        connection.queue("UPDATE format SET version = ?1", 0, params![VERSION])?;
    }
    let insert =
        "INSERT INTO counter (name) SELECT ?1 WHERE NOT EXISTS (SELECT FROM counter WHERE name = ?1)";
    connection.queue(insert, 0, params![name])?;
    number_of(connection, name)?.ok_or(Fault::Missing)
}

/// It is 0 where there are no tables.
fn version(connection: &mut Connection) -> Result<i64, Fault> {
    let table = "SELECT 1 FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace ON pg_namespace.oid = relnamespace \
                 WHERE nspname = 'stigmergy' AND relname = 'format'";
    if connection.numbers::<1>(table, 0, &[])?.is_none() {
        return Ok(0);
    }
    match connection.numbers("SELECT version FROM stigmergy.format", 0, &[])? {
        Some([version]) if version > VERSION => Err(Fault::TooNew(version)),
        found => Ok(found.map_or(0, |[version]| version.max(0))),
    }
}

fn number_of(connection: &mut Connection, name: &str) -> Result<Option<i64>, Fault> {
    let found = connection.numbers("SELECT project FROM counter WHERE name = ?1", 0, params![name])?;
    Ok(found.map(|[number]| number))
}
