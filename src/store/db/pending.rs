//! Lets queries that do not depend on each other share one round trip to PostgreSQL.
//!
//! A rule asks all that it can, and only then reads the answers. SQLite answers as it is asked.

use std::ops::Range;

use super::{Param, SqlRow, Tx};
use crate::base::error::Result;

type RowReader<T> = Box<dyn Fn(&dyn SqlRow) -> T>;

/// The answer to a query that was asked once for each of some lists of parameters.
#[must_use]
pub(crate) enum Pending<T> {
    Ready(Result<Vec<Vec<T>>>),
    Queued(Range<usize>, RowReader<T>),
}

impl<T> Pending<T> {
    /// The rows for each list of parameters.
    pub(crate) fn by_list(self, tx: &mut Tx<'_>) -> Result<Vec<Vec<T>>> {
        match self {
            Self::Ready(found) => found,
            Self::Queued(queued, read) => {
                let mut found = Vec::from_iter(queued.clone().map(|_| Vec::new()));
                tx.sql.collect(queued, &mut |at, row| found[at].push(read(row)))?;
                Ok(found)
            }
        }
    }

    pub(crate) fn rows(self, tx: &mut Tx<'_>) -> Result<Vec<T>> {
        Ok(self.by_list(tx)?.into_iter().flatten().collect())
    }
}

impl Tx<'_> {
    /// Asks a query once for each list of parameters.
    pub(super) fn ask<'p, T>(
        &mut self,
        sql: &str,
        lists: &[impl AsRef<[Param<'p>]>],
        read: impl Fn(&dyn SqlRow) -> T + 'static,
    ) -> Pending<T> {
        let (sql, lists) = (self.sql.dialect().query(sql), Vec::from_iter(lists.iter().map(AsRef::as_ref)));
        if let Some(queued) = self.sql.queue(&sql, &lists) {
            return Pending::Queued(queued, Box::new(read));
        }
        let answer = |params| {
            let mut found = Vec::new();
            self.sql.query(&sql, params, &mut |row| found.push(read(row))).map(|()| found)
        };
        Pending::Ready(lists.into_iter().map(answer).collect())
    }

    /// Asks a query that ends in `IN` about these values, which are numbered after `params`. They go in
    /// batches, and an `ending` such as a limit holds for each batch.
    pub(super) fn ask_among<'p, T>(
        &mut self,
        sql: &str,
        ending: &str,
        params: &[Param<'p>],
        values: &[Param<'p>],
        read: impl Fn(&dyn SqlRow) -> T + 'static,
    ) -> Pending<T> {
        // Batches are padded to one of two lengths, so that there are few statements to prepare.
        const SHORT: usize = 8;
        const LONG: usize = 64;
        if values.is_empty() {
            return Pending::Ready(Ok(Vec::new()));
        }
        let length = if values.len() <= SHORT { SHORT } else { LONG };
        let places = Vec::from_iter((1..=length).map(|at| format!("?{}", params.len() + at)));
        let padded = |batch: &[Param<'p>]| {
            Vec::from_iter(params.iter().chain(batch.iter().cycle().take(length)).copied())
        };
        let lists = Vec::from_iter(values.chunks(length).map(padded));
        self.ask(&format!("{sql} ({}) {ending}", places.join(", ")), &lists, read)
    }
}
