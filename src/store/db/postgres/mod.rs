//! The PostgreSQL database: many projects, shared by many hosts.

mod certificate;
mod connection;
mod dial;
mod failure;
mod format;
mod greeting;
mod pool;
mod runtime;
mod statement;
mod tls;
mod transaction;
mod url;

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

pub(crate) use self::url::relative_file_in;
use self::{failure::Fault, pool::Pool, transaction::Transaction, url::Url};
use super::{
    Access, Database, Options, Param, Project, Row, Statements,
    tables::{Dialect, FORMAT},
};
use crate::base::error::{Error, Result};

/// One project in a database.
pub(crate) struct Postgres {
    pool: Arc<Pool>,
    /// Empty for a project that is known by its number alone.
    name: String,
    /// It changes if the database is replaced, as by a restore. It is 0 until it is known.
    number: AtomicI64,
    create: bool,
}

impl Postgres {
    pub(crate) fn open(url: &str, name: String, options: &Options) -> Result<Self> {
        let pool = Arc::new(Pool::new(Url::parse(url)?, options)?);
        let database = Self { pool, name, number: AtomicI64::new(0), create: options.create };
        let found = match options.is_for_hook && !options.create {
            // Its first read finds the project on the way.
            true => database.pool.start(Access::Read, |_| Ok(())).map(|(mut lease, ())| lease.give_back()),
            false => database.find_project(),
        };
        match found {
            // The first call that gets through looks for the project again.
            Err(Fault::Broken(_) | Fault::Silent(_)) if options.may_be_down => Ok(database),
            found => found.map_err(|fault| fault.explain(&database.pool)).map(|()| database),
        }
    }

    fn find_project(&self) -> Result<(), Fault> {
        let find = |connection: &mut _| format::find_project(connection, &self.name, self.create);
        let (mut lease, (number, found_format)) = self.pool.start(Access::Read, find)?;
        lease.give_back();
        self.number.store(number, Ordering::Relaxed);
        if self.create && found_format < FORMAT {
            // A busy database, or another user's, can still be read, and the first write tries again.
            let _ = format::upgrade(&self.pool, Access::Optional);
        }
        Ok(())
    }

    fn number(&self) -> i64 {
        self.number.load(Ordering::Relaxed)
    }

    /// Takes the first step of some work, and again if the project has to be looked for first.
    fn start<T>(&self, mut step: impl FnMut(i64) -> Result<T, Fault>) -> Result<T> {
        match step(self.number()) {
            Err(Fault::Missing) if self.name.is_empty() => {
                return Err(Error::invalid("there is no such project"));
            }
            Err(fault) if fault.means_missing() && !self.name.is_empty() => {
                self.find_project().and_then(|()| step(self.number()))
            }
            other => other,
        }
        .map_err(|fault| fault.explain(&self.pool))
    }
}

impl Database for Postgres {
    fn transact(
        &self,
        access: Access,
        work: &mut dyn FnMut(&mut dyn Statements) -> Result<()>,
    ) -> Result<()> {
        let _turn = self.pool.turn(access, self.number()).map_err(|fault| fault.explain(&self.pool))?;
        if access == Access::SingleQuery {
            return work(&mut SingleQuery(self));
        }
        let begin = |number| Transaction::begin(&self.pool, access, number, &self.name);
        let mut transaction = self.start(|number| match begin(number) {
            Err(Fault::Outdated) => format::upgrade(&self.pool, access).and_then(|()| begin(number)),
            begun => begun,
        })?;
        self.number.store(transaction.project, Ordering::Relaxed);
        match work(&mut transaction) {
            Ok(()) => transaction.commit(),
            Err(error) => {
                transaction.roll_back();
                Err(error)
            }
        }
    }

    fn describe(&self) -> String {
        self.pool.url().to_string()
    }

    fn project(&self) -> Option<Project<'_>> {
        Some(Project { name: &self.name, number: self.number() })
    }

    fn project_numbered(&self, number: i64) -> Option<Arc<dyn Database>> {
        Some(Arc::new(Self {
            pool: self.pool.clone(),
            name: String::new(),
            number: number.into(),
            create: false,
        }))
    }
}

struct SingleQuery<'a>(&'a Postgres);

impl Statements for SingleQuery<'_> {
    /// The format is not known beforehand, so the query must suit every one.
    fn dialect(&self) -> Dialect {
        Dialect { has_projects: true, format: FORMAT }
    }

    fn query(&mut self, sql: &str, params: &[Param<'_>], each: &mut dyn FnMut(&dyn Row)) -> Result<()> {
        let Postgres { pool, name, .. } = self.0;
        self.0.start(|number| transaction::single_query(pool, (number, name), (sql, params), each))
    }

    fn execute(&mut self, _: &str, _: &[Param<'_>]) -> Result<u64> {
        Err(Error::unavailable("a read tried to write, which is a bug in stigmergy-mcp")
            .with_hint("please report it"))
    }
}
