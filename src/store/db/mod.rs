//! The databases, which run statements inside a transaction and hold no rule. Only `engine` uses them.
//!
//! Statements are written once, in `rows`, for both. Parameters are `?1`, `?2` and so on, and no
//! column is ever NULL.

mod options;
mod pending;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
pub(crate) mod rows;
pub(crate) mod sqlite;
mod tables;
mod transaction;

use std::{borrow::Cow, ops::Range, sync::Arc, time::Duration};

use self::tables::SqlDialect;
pub(crate) use self::{
    options::{Clock, Options},
    pending::Pending,
    transaction::Tx,
};
use crate::{
    base::{error::Result, time::Millis},
    notes::trace::Trace,
};

/// How many notes are held at once when all of them are read.
pub(crate) const PAGE: usize = 256;

pub(crate) type Sink<'a> = &'a mut dyn FnMut(Trace) -> Result<()>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TxKind {
    /// Sees one snapshot.
    Read,
    /// A read of one query that does not need the time. It takes one exchange with a server.
    #[cfg_attr(not(feature = "http"), allow(dead_code))]
    SingleQuery,
    /// Excludes the project's other writers until it ends.
    Write,
    /// A write that may be large and slow.
    Bulk,
    /// A write that an answer can do without. It waits only briefly for the lock.
    Optional,
}

impl TxKind {
    pub(crate) fn is_read(self) -> bool {
        matches!(self, Self::Read | Self::SingleQuery)
    }

    /// How long to wait for the lock, in a store that waits this long for most things.
    pub(crate) fn timeout(self, usual: Duration) -> Duration {
        if self == Self::Optional { usual.min(Duration::from_millis(250)) } else { usual }
    }
}

pub(crate) trait Database: Send + Sync {
    /// Calls `work` once. Commits if it succeeds, and otherwise rolls back.
    fn transact(&self, access: TxKind, work: &mut dyn FnMut(&mut dyn Statements) -> Result<()>)
    -> Result<()>;

    /// Where it is, fit to print.
    fn describe(&self) -> String;

    /// Something that happened to the database and that its user should hear of. It is given once.
    fn take_notice(&self) -> Option<String> {
        None
    }

    /// Which one this is, in a database that holds many.
    fn project(&self) -> Option<StoredProject<'_>> {
        None
    }

    /// Another project of the same database. If there is none, its transactions fail as `Invalid`.
    #[cfg_attr(not(feature = "http"), allow(dead_code))]
    fn project_numbered(&self, _number: i64) -> Option<Arc<dyn Database>> {
        None
    }
}

pub(crate) struct StoredProject<'a> {
    pub(crate) name: &'a str,
    #[cfg_attr(not(feature = "http"), allow(dead_code))]
    pub(crate) number: i64,
}

/// Takes a row, with the position of the list of parameters that it answers.
pub(crate) type EachNumbered<'a> = &'a mut dyn FnMut(usize, &dyn SqlRow);

pub(crate) trait Statements {
    fn query(&mut self, sql: &str, params: &[Param<'_>], each: &mut dyn FnMut(&dyn SqlRow)) -> Result<()>;

    /// Where an answer takes a round trip, queues a query once for each list of parameters, and gives the
    /// numbers by which to collect the answers. Elsewhere it does nothing.
    fn queue(&mut self, _sql: &str, _lists: &[&[Param<'_>]]) -> Option<Range<usize>> {
        None
    }

    /// Hands over the rows of queued queries. If they have not been sent yet, all that is queued goes with them.
    fn collect(&mut self, _queued: Range<usize>, _each: EachNumbered<'_>) -> Result<()> {
        Ok(())
    }

    fn dialect(&self) -> SqlDialect;

    /// Gives the number of rows changed.
    fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64>;

    /// Runs a statement without counting its rows, so that it can travel with the next. A failure may
    /// then be reported by that one, or by the commit.
    fn submit(&mut self, sql: &str, params: &[Param<'_>]) -> Result<()> {
        self.execute(sql, params).map(drop)
    }

    /// Whether earlier writes are still on their way to the disk, so that clean-up had better wait.
    fn is_behind(&self) -> bool {
        false
    }

    /// The counter's value when the transaction began, if that is known without asking.
    fn counter(&self) -> Option<i64> {
        None
    }

    /// The database's own time, where its users are on several hosts.
    fn clock(&self) -> Option<Millis> {
        None
    }
}

pub(crate) trait SqlRow {
    fn int(&self, column: usize) -> i64;
    fn real(&self, column: usize) -> f64;
    fn text(&self, column: usize) -> Cow<'_, str>;

    fn string(&self, column: usize) -> String {
        self.text(column).into_owned()
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Param<'a> {
    Int(i64),
    Real(f64),
    Text(&'a str),
}

impl From<i64> for Param<'_> {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<usize> for Param<'_> {
    fn from(value: usize) -> Self {
        Self::Int(i64::try_from(value).unwrap_or(i64::MAX))
    }
}

impl From<f64> for Param<'_> {
    fn from(value: f64) -> Self {
        Self::Real(value)
    }
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Param<'a> {
    fn from(value: &'a T) -> Self {
        Self::Text(value.as_ref())
    }
}

macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::store::db::Param::from($value)),*] };
}
pub(crate) use params;
