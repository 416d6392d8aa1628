//! Runs statements in one PostgreSQL transaction.

use std::collections::HashMap;

use super::{
    connection::Connection,
    failure::Fault,
    format::{BEGIN_WRITE, LOCK},
    pool::{Lease, Pool},
    statement::Answer,
};
use crate::{
    base::{
        error::{Error, Result},
        time::Millis,
    },
    store::db::{
        Access, EachNumbered, Param, Row, Statements, params,
        tables::{Dialect, FORMAT},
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
/// It bounds the memory that waiting statements take.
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
    access: Access,
    pub(super) project: i64,
    format: i64,
    counter: i64,
    now: Millis,
    submitted: usize,
    /// The answers that rehearsals have asked for, by query and parameters.
    ahead: HashMap<String, Answer>,
    /// During a rehearsal, the queries that it has queued.
    missed: Option<Vec<String>>,
}

impl<'a> Transaction<'a> {
    /// Checks that the project still has this name, unless the name is empty.
    pub(super) fn begin(pool: &'a Pool, access: Access, project: i64, name: &str) -> Result<Self, Fault> {
        let (mut lease, state) = pool.start(access, |connection| {
            let is_read = access.is_read();
            connection.begin(if is_read { BEGIN_READ } else { BEGIN_WRITE });
            if access == Access::Bulk {
                connection.queue(BULK_PAUSES, project, &[]);
            }
            if access == Access::Optional {
                let wait = access.timeout(pool.timeout).as_millis() as i64;
                connection.queue("SELECT set_config('lock_timeout', ?1::text, true)", project, params![wait]);
            }
            if !is_read {
                connection.queue(LOCK, project, &[]);
            }
            let which = if is_read && project == 0 && !name.is_empty() { BY_NAME } else { BY_NUMBER };
            connection.ask(&format!("{STATE} {which}"), project, params![name])
        })?;
        match usable(&state, access) {
            Ok([format, counter, now, project]) => {
                let (submitted, ahead, missed) = Default::default();
                Ok(Self { pool, lease, access, project, format, counter, now, submitted, ahead, missed })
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
            let failed_before_commit = matches!(fault, Fault::Server { .. })
                && !fault.is_hang_up()
                && connection.unanswered >= COMMIT.len();
            let error = fault.explain(pool);
            return Err(if failed_before_commit { error } else { in_doubt(&error) });
        }
        if self.access != Access::Bulk || self.submitted < WORTH_A_VACUUM {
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

    fn attempt<T>(&mut self, step: impl FnOnce(&mut Connection, i64) -> Result<T, Fault>) -> Result<T> {
        self.lease.connection().and_then(|connection| step(connection, self.project)).map_err(|fault| {
            self.lease.close();
            self.pool.learn_from(&fault);
            fault.explain(self.pool)
        })
    }

    /// Hands out the rows that are known. In a rehearsal, any other query is queued and has none yet.
    fn recall(&mut self, sql: &str, params: &[Param<'_>], each: &mut dyn FnMut(&dyn Row)) -> bool {
        if self.ahead.is_empty() && self.missed.is_none() {
            return false;
        }
        let key = format!("{sql}{params:?}");
        match (self.ahead.get(&key), &mut self.missed, self.lease.connection()) {
            (Some(answer), ..) => answer.rows.iter().for_each(|row| each(row)),
            (None, Some(missed), _) if missed.contains(&key) => {}
            (None, Some(missed), Ok(connection)) => {
                connection.queue(sql, self.project, params);
                missed.push(key);
            }
            _ => return false,
        }
        true
    }
}

impl Statements for Transaction<'_> {
    fn query(&mut self, sql: &str, params: &[Param<'_>], each: &mut dyn FnMut(&dyn Row)) -> Result<()> {
        self.query_each(sql, &[params], &mut |_, row| each(row))
    }

    fn query_each(&mut self, sql: &str, lists: &[&[Param<'_>]], each: EachNumbered<'_>) -> Result<()> {
        let mut unknown = Vec::from_iter(0..lists.len());
        unknown.retain(|&at| !self.recall(sql, lists[at], &mut |row| each(at, row)));
        for some in unknown.chunks(MOST_QUEUED) {
            let answers = self.attempt(|connection, project| {
                some.iter().for_each(|&at| connection.queue(sql, project, lists[at]));
                connection.exchange(some.len())
            })?;
            for (&at, answer) in some.iter().zip(answers) {
                answer.rows.iter().for_each(|row| each(at, row));
            }
        }
        Ok(())
    }

    fn rehearse(&mut self) -> bool {
        self.missed = self.access.is_read().then(Vec::new);
        self.missed.is_some()
    }

    fn catch_up(&mut self) -> Result<bool> {
        let Some(missed) = self.missed.take().filter(|missed| !missed.is_empty()) else {
            return Ok(false);
        };
        let answers = self.attempt(|connection, _| connection.exchange(missed.len()))?;
        self.ahead.extend(missed.into_iter().zip(answers));
        Ok(true)
    }

    fn dialect(&self) -> Dialect {
        Dialect { has_projects: true, format: self.format }
    }

    fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        self.attempt(|connection, project| Ok(connection.ask(sql, project, params)?.changed))
    }

    fn submit(&mut self, sql: &str, params: &[Param<'_>]) -> Result<()> {
        self.submitted += 1;
        let has_grown = self.access == Access::Bulk && self.submitted == WORTH_A_VACUUM;
        self.attempt(|connection, project| {
            connection.queue(sql, project, params);
            if has_grown && !connection.ask(IS_THOUGHT_TINY, 0, &[])?.rows.is_empty() {
                connection.script(COUNT_ROWS)?;
            }
            if connection.unanswered >= MOST_QUEUED {
                connection.exchange(0)?;
            }
            Ok(())
        })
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
    each: &mut dyn FnMut(&dyn Row),
) -> Result<(), Fault> {
    let (mut lease, answers) = pool.start(Access::SingleQuery, |connection| {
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
    usable(&answers[0], Access::SingleQuery)?;
    answers[1].rows.iter().for_each(|row| each(row));
    Ok(())
}

fn usable(state: &Answer, access: Access) -> Result<[i64; 4], Fault> {
    match state.numbers::<4>() {
        Some([found, ..]) if found > FORMAT => Err(Fault::TooNew(found)),
        Some([1..FORMAT, ..]) if !access.is_read() => Err(Fault::Outdated),
        Some(state @ [1..=FORMAT, ..]) => Ok(state),
        _ => Err(Fault::Missing),
    }
}

/// Repeating the write ourselves could apply it twice.
fn in_doubt(cause: &Error) -> Error {
    Error::unavailable(format!(
        "the write may or may not have been saved, so look before repeating it: {cause}"
    ))
}
