//! An open transaction. Every statement passes through here, and so is confined to its project.

use super::{
    Clock, EachNumbered, Param, Row, Statements, params,
    rows::Lane,
    tables::{COUNTER, Write},
};
use crate::base::{error::Result, time::Millis};

pub(crate) struct Tx<'a> {
    sql: &'a mut dyn Statements,
    /// The one instant at which all of it happens.
    pub(crate) now: Millis,
    /// How far the database's clock is ahead of this machine's.
    pub(crate) clock_offset: Millis,
    /// The counter's new value, written back at the end.
    counter: Option<i64>,
    /// What `lanes` found, until something changes.
    pub(super) lanes: Option<Vec<(Lane, f64)>>,
}

impl<'a> Tx<'a> {
    pub(crate) fn run<T>(
        sql: &'a mut dyn Statements,
        clock: &Clock,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        // The time is read once the lock is held, so that it follows the order of commits.
        let (now, clock_offset) = clock.in_database(sql.clock());
        let mut tx = Self { sql, now, clock_offset, counter: None, lanes: None };
        let result = work(&mut tx)?;
        if let Some(value) = tx.counter {
            tx.submit(COUNTER.update("value = ?1", "true"), params![value])?;
        }
        Ok(result)
    }

    /// Runs a read in few round trips. The work is rehearsed without waiting for any answer, all that it
    /// asked is sent at once, and so on until it asks nothing new. So it must have no other effect.
    pub(crate) fn together<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        // A long chain of queries, each of which needs the last, gains nothing.
        const REHEARSALS: usize = 5;
        for _ in 0..REHEARSALS {
            if !self.sql.rehearse() {
                break;
            }
            let outcome = work(self);
            if !self.sql.catch_up()? {
                return outcome;
            }
            self.lanes = None;
        }
        work(self)
    }

    /// Rises, in commit order, with every change that another agent could notice.
    pub(crate) fn revision(&mut self) -> Result<i64> {
        match self.counter.or(self.sql.counter()) {
            Some(value) => Ok(value),
            None => self.number("SELECT value FROM counter", &[]),
        }
    }

    /// Raises the revision. A new mark takes the result as its place in the order of marks.
    pub(crate) fn next_seq(&mut self) -> Result<i64> {
        let next = self.revision()? + 1;
        self.counter = Some(next);
        Ok(next)
    }

    /// Whether queries are so much cheaper together that some are worth asking before they are sure to be needed.
    pub(crate) fn is_remote(&self) -> bool {
        self.sql.dialect().has_projects
    }

    /// Whether clean-up had better wait for a later write.
    pub(crate) fn is_behind(&self) -> bool {
        self.sql.is_behind()
    }

    pub(super) fn each(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
        each: &mut dyn FnMut(&dyn Row),
    ) -> Result<()> {
        self.sql.query(&self.sql.dialect().query(sql), params, each)
    }

    /// Runs a query once for each list of parameters. `each` also hears which list a row answers.
    pub(super) fn each_for_each(
        &mut self,
        sql: &str,
        lists: &[&[Param<'_>]],
        each: EachNumbered<'_>,
    ) -> Result<()> {
        self.sql.query_each(&self.sql.dialect().query(sql), lists, each)
    }

    pub(super) fn all<T>(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
        mut read: impl FnMut(&dyn Row) -> T,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.each(sql, params, &mut |row| found.push(read(row)))?;
        Ok(found)
    }

    /// The rows for each list of parameters.
    pub(super) fn all_for_each<'p, T>(
        &mut self,
        sql: &str,
        lists: &[impl AsRef<[Param<'p>]>],
        mut read: impl FnMut(&dyn Row) -> T,
    ) -> Result<Vec<Vec<T>>> {
        let (lists, mut found): (Vec<_>, Vec<_>) =
            lists.iter().map(|list| (list.as_ref(), Vec::new())).unzip();
        self.each_for_each(sql, &lists, &mut |at, row| found[at].push(read(row)))?;
        Ok(found)
    }

    /// The rows of a query that ends in `IN`, for these values. They are numbered after `params`.
    pub(super) fn all_among<'p, T>(
        &mut self,
        sql: &str,
        params: &[Param<'p>],
        values: &[Param<'p>],
        read: impl FnMut(&dyn Row) -> T,
    ) -> Result<Vec<T>> {
        self.some_among(sql, "", params, values, read)
    }

    /// Like `all_among`, with an `ending`, such as a limit, which holds for each batch of values.
    pub(super) fn some_among<'p, T>(
        &mut self,
        sql: &str,
        ending: &str,
        params: &[Param<'p>],
        values: &[Param<'p>],
        read: impl FnMut(&dyn Row) -> T,
    ) -> Result<Vec<T>> {
        // Lists are padded to one of two lengths, so that there are few statements to prepare.
        const SHORT: usize = 8;
        const LONG: usize = 64;
        if values.is_empty() {
            return Ok(Vec::new());
        }
        let length = if values.len() <= SHORT { SHORT } else { LONG };
        let places = Vec::from_iter((1..=length).map(|at| format!("?{}", params.len() + at)));
        let padded = |chunk: &[Param<'p>]| {
            Vec::from_iter(params.iter().chain(chunk.iter().cycle().take(length)).copied())
        };
        let lists = Vec::from_iter(values.chunks(length).map(padded));
        let found = self.all_for_each(&format!("{sql} ({}) {ending}", places.join(", ")), &lists, read)?;
        Ok(found.into_iter().flatten().collect())
    }

    pub(super) fn one<T>(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
        read: impl FnMut(&dyn Row) -> T,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    pub(super) fn number(&mut self, sql: &str, params: &[Param<'_>]) -> Result<i64> {
        Ok(self.one(sql, params, |row| row.int(0))?.unwrap_or(0))
    }

    /// The one way to look beyond the project.
    pub(super) fn exists_in_any_project(&mut self, sql: &str, params: &[Param<'_>]) -> Result<bool> {
        let mut exists = false;
        self.sql.query(sql, params, &mut |_| exists = true).map(|()| exists)
    }

    /// Runs a statement that nobody needs to notice. It may travel with the next one, which then
    /// reports its failure.
    pub(super) fn submit(&mut self, write: Write<'_>, params: &[Param<'_>]) -> Result<()> {
        self.sql.submit(&self.sql.dialect().write(write), params)
    }

    /// Runs a statement whose effect others could notice, and gives the number of rows changed.
    pub(super) fn change(&mut self, write: Write<'_>, params: &[Param<'_>]) -> Result<u64> {
        self.lanes = None;
        let changed = self.sql.execute(&self.sql.dialect().write(write), params)?;
        if changed > 0 && self.counter.is_none() {
            self.next_seq()?;
        }
        Ok(changed)
    }

    /// Like `change`, for a statement that is sure to change a row, so no answer is awaited.
    pub(super) fn change_row(&mut self, write: Write<'_>, params: &[Param<'_>]) -> Result<()> {
        self.lanes = None;
        if self.counter.is_none() {
            self.next_seq()?;
        }
        self.submit(write, params)
    }
}
