//! Runs statements in one PostgreSQL transaction.

use std::{collections::HashMap, ops::Range};

use super::{
    connection::Connection,
    failure::DatabaseFault,
    format::{BEGIN_WRITE, LOCK},
    pool::{Lease, Pool},
    statement::ResultSet,
};
use crate::{
    base::{
        error::{Error, Result},
        time::Millis,
    },
    store::db::{
        EachNumbered, Param, SqlRow, Statements, TxKind, params,
        tables::{FORMAT, SqlDialect},
    },
};

const BEGIN_READ: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// The format, the counter, the time and the project's number.
const STATE: &str = "SELECT (SELECT version FROM format), value, \
    floor(date_part('epoch', clock_timestamp()) * 1000)::bigint, project FROM counter WHERE";
const BY_NUMBER: &str = "project = ?0 AND ?1 IN (name, '')";
const BY_NAME: &str = "name = ?1";

/// A commit that waited for the disk would hold the project's lock meanwhile, and allow only a few
/// hundred writes a second. So it does not wait. `FLUSH` follows it as a transaction of its own, which
/// does: the log is written in order, so the first is then safe too. Only then is the write acknowledged.
const COMMIT: [&str; 3] = ["SET LOCAL synchronous_commit = off", "COMMIT", FLUSH];
const FLUSH: &str = "SELECT setval('stigmergy.flushes', 1), \
    CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END";

/// An import reads its file between statements.
const BULK_PAUSES: &str = "SET LOCAL idle_in_transaction_session_timeout = '1min'";
/// Statements are sent once this many wait, which bounds the memory that they take.
const MOST_QUEUED: usize = 512;
/// After this many rows, reads are slow until the table has been vacuumed and analysed.
const WORTH_A_VACUUM: usize = 1000;
/// A plan that was made for a table thought to be tiny reads the whole project to find a few ids. An
/// import would do that for every page of its file, since nobody else can count its rows yet.
const IS_THOUGHT_TINY: &str =
    "SELECT 1 FROM pg_catalog.pg_class WHERE oid = 'stigmergy.notes'::regclass AND reltuples < 500";
const COUNT_ROWS: &str = "ANALYZE (SKIP_LOCKED) stigmergy.notes";

/// Dropped unfinished, it closes its connection, and the server rolls back.
pub(super) struct Transaction<'a> {
    pool: &'a Pool,
    lease: Lease,
    access: TxKind,
    pub(super) project: i64,
    counter: i64,
    now: Millis,
    submitted: usize,
    /// Statements are numbered from 0. These are the numbers of those that are queued and not yet sent.
    unsent: Range<usize>,
    /// The rows that have arrived and have not been collected, by their statement's number.
    arrived: HashMap<usize, Vec<tokio_postgres::Row>>,
}

impl<'a> Transaction<'a> {
    /// Checks that the project still has this name, unless the name is empty.
    pub(super) fn begin(
        pool: &'a Pool,
        access: TxKind,
        project: i64,
        name: &str,
    ) -> Result<Self, DatabaseFault> {
        let (mut lease, state) = pool.start(access, |connection| {
            let is_read = access.is_read();
            connection.begin(if is_read { BEGIN_READ } else { BEGIN_WRITE });
            if access == TxKind::Bulk {
                connection.queue(BULK_PAUSES, project, &[]);
            }
            if access == TxKind::Optional {
                let wait = access.timeout(pool.timeout).as_millis() as i64;
                connection.queue("SELECT set_config('lock_timeout', ?1::text, true)", project, params![wait]);
            }
            if !is_read {
                connection.queue(LOCK, project, &[]);
            }
            let which = if is_read && project == 0 && !name.is_empty() { BY_NAME } else { BY_NUMBER };
            connection.ask(&format!("{STATE} {which}"), project, params![name])
        })?;
        match usable(&state) {
            Ok([_, counter, now, project]) => {
                let (submitted, unsent, arrived) = Default::default();
                Ok(Self { pool, lease, access, project, counter, now, submitted, unsent, arrived })
            }
            Err(fault) => {
                lease.connection()?.script("ROLLBACK")?;
                lease.give_back();
                Err(fault)
            }
        }
    }

    pub(super) fn commit(mut self) -> Result<()> {
        let pool = self.pool;
        let connection = self.lease.connection().map_err(|fault| fault.explain(pool))?;
        if self.access.is_read() {
            // What was read stands, even if the connection has broken since.
            if connection.end_read().is_ok() {
                self.lease.give_back();
            }
            return Ok(());
        }
        COMMIT.iter().for_each(|sql| connection.queue(sql, 0, &[]));
        if let Err(fault) = connection.exchange(0) {
            pool.learn_from(&fault);
            // A pooler reports a lost server as an error too, whatever that server had done by then.
            let failed_before_commit = matches!(fault, DatabaseFault::Server { .. })
                && !fault.is_hang_up()
                && connection.unanswered >= COMMIT.len();
            let error = fault.explain(pool);
            return Err(if failed_before_commit { error } else { in_doubt(&error) });
        }
        if self.access != TxKind::Bulk || self.submitted < WORTH_A_VACUUM {
            self.lease.give_back();
        } else if !connection.is_direct || connection.script("SET statement_timeout = 0").is_ok() {
            // It only speeds things up, and goes on in the server if it takes longer than we wait.
            let _ = connection.script("VACUUM (ANALYZE, SKIP_LOCKED) stigmergy.notes");
        }
        Ok(())
    }

    pub(super) fn roll_back(mut self) {
        // If this fails the connection closes, which rolls back too.
        if self.execute("ROLLBACK", &[]).is_ok() {
            self.lease.give_back();
        }
    }

    fn attempt<T>(&mut self, step: impl FnOnce(&mut Connection) -> Result<T, DatabaseFault>) -> Result<T> {
        self.lease.connection().and_then(step).map_err(|fault| {
            self.lease.close();
            self.pool.learn_from(&fault);
            fault.explain(self.pool)
        })
    }

    /// Sends all that is queued, and gives the number of rows that the last statement changed.
    fn exchange(&mut self) -> Result<u64> {
        let sent = self.unsent.clone();
        let answers = self.attempt(|connection| connection.exchange(sent.len()))?;
        self.unsent.start = sent.end;
        let changed = answers.last().map_or(0, |answer| answer.changed);
        let rows = answers.into_iter().map(|answer| answer.rows);
        self.arrived.extend(sent.zip(rows).filter(|(_, rows)| !rows.is_empty()));
        Ok(changed)
    }
}

impl Statements for Transaction<'_> {
    fn query(&mut self, sql: &str, params: &[Param<'_>], each: &mut dyn FnMut(&dyn SqlRow)) -> Result<()> {
        let queued = self.queue(sql, &[params]).unwrap_or_default();
        self.collect(queued, &mut |_, row| each(row))
    }

    fn queue(&mut self, sql: &str, lists: &[&[Param<'_>]]) -> Option<Range<usize>> {
        // Without a connection, the next exchange reports the failure.
        if let Ok(connection) = self.lease.connection() {
            lists.iter().for_each(|params| connection.queue(sql, self.project, params));
        }
        let first = self.unsent.end;
        self.unsent.end += lists.len();
        Some(first..self.unsent.end)
    }

    fn collect(&mut self, queued: Range<usize>, each: EachNumbered<'_>) -> Result<()> {
        if !queued.is_empty() && queued.end > self.unsent.start {
            self.exchange()?;
        }
        for (at, number) in queued.enumerate() {
            self.arrived.remove(&number).iter().flatten().for_each(|row| each(at, row));
        }
        Ok(())
    }

    fn dialect(&self) -> SqlDialect {
        SqlDialect::Postgres
    }

    fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        self.queue(sql, &[params]);
        self.exchange()
    }

    fn submit(&mut self, sql: &str, params: &[Param<'_>]) -> Result<()> {
        self.queue(sql, &[params]);
        self.submitted += 1;
        if self.access == TxKind::Bulk && self.submitted == WORTH_A_VACUUM {
            let mut is_thought_tiny = false;
            self.query(IS_THOUGHT_TINY, &[], &mut |_| is_thought_tiny = true)?;
            if is_thought_tiny {
                self.attempt(|connection| connection.script(COUNT_ROWS))?;
            }
        }
        if self.unsent.len() >= MOST_QUEUED {
            self.exchange()?;
        }
        Ok(())
    }

    fn clock(&self) -> Option<Millis> {
        Some(self.now)
    }

    fn counter(&self) -> Option<i64> {
        Some(self.counter)
    }
}

/// Runs one query, and the checks that `begin` makes, in one exchange and with no transaction left open.
pub(super) fn single_query(
    pool: &Pool,
    (project, name): (i64, &str),
    (sql, params): (&str, &[Param<'_>]),
    each: &mut dyn FnMut(&dyn SqlRow),
) -> Result<(), DatabaseFault> {
    let (mut lease, answers) = pool.start(TxKind::SingleQuery, |connection| {
        // Behind a pooler the settings last only as long as a transaction.
        let is_enclosed = !connection.is_direct;
        if is_enclosed {
            connection.begin(BEGIN_READ);
        }
        connection.queue(&format!("{STATE} {BY_NUMBER}"), project, params![name]);
        connection.queue(sql, project, params);
        if is_enclosed {
            connection.queue("COMMIT", project, &[]);
        }
        connection.exchange(2 + usize::from(is_enclosed))
    })?;
    lease.give_back();
    usable(&answers[0])?;
    answers[1].rows.iter().for_each(|row| each(row));
    Ok(())
}

fn usable(state: &ResultSet) -> Result<[i64; 4], DatabaseFault> {
    match state.numbers::<4>() {
        Some([found, ..]) if found > FORMAT => Err(DatabaseFault::TooNew(found)),
        Some([1..FORMAT, ..]) => Err(DatabaseFault::Outdated),
        Some(state @ [FORMAT, ..]) => Ok(state),
        _ => Err(DatabaseFault::Missing),
    }
}

/// Repeating the write ourselves could apply it twice.
fn in_doubt(cause: &Error) -> Error {
    Error::unavailable(format!(
        "the write may or may not have been saved, so look before repeating it: {cause}"
    ))
}
