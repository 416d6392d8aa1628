//! The PostgreSQL database: many projects, shared by many hosts.

mod certificate;
mod connection;
mod dial;
mod failure;
mod format;
mod pool;
mod statement;
mod stream;
mod tls;
mod transaction;
mod url;
mod waiting;

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

pub(crate) use self::url::relative_file_in;
use self::{failure::DatabaseFault, pool::Pool, transaction::Transaction, url::Url};
use super::{
    Database, Options, Param, SqlRow, Statements, StoredProject, TxKind,
    tables::{FORMAT, SqlDialect},
};
use crate::base::error::{Error, Result};

/// One project in a database.
pub(crate) struct Postgres {
    pool: Arc<Pool>,
    /// Empty for a project that is known by its number alone.
    name: String,
    /// The project's number, or 0 until that is known. A restore of the database may change it.
    number: AtomicI64,
    create: bool,
}

impl Postgres {
    pub(crate) fn open(url: &str, name: String, options: &Options) -> Result<Self> {
        let pool = Arc::new(Pool::new(Url::parse(url)?, options)?);
        let database = Self { pool, name, number: AtomicI64::new(0), create: options.create };
        let found = match options.is_for_hook && !options.create {
            // Its first read finds the project on the way.
            true => database.pool.start(TxKind::Read, |_| Ok(())).map(|(mut lease, ())| lease.give_back()),
            false => database.find_project(),
        };
        match found {
            // The first call that gets through looks for the project again.
            Err(DatabaseFault::Broken(_) | DatabaseFault::Silent(_)) if options.may_be_down => Ok(database),
            found => found.map_err(|fault| fault.explain(&database.pool)).map(|()| database),
        }
    }

    fn find_project(&self) -> Result<(), DatabaseFault> {
        let find = |connection: &mut _| format::find_project(connection, &self.name, self.create);
        let (mut lease, (number, found_format)) = self.pool.start(TxKind::Read, find)?;
        lease.give_back();
        self.number.store(number, Ordering::Relaxed);
        if found_format < FORMAT { format::upgrade(&self.pool) } else { Ok(()) }
    }

    fn number(&self) -> i64 {
        self.number.load(Ordering::Relaxed)
    }

    /// Takes the first step of some work, and again if the project had to be found or its tables upgraded.
    fn start<T>(&self, mut step: impl FnMut(i64) -> Result<T, DatabaseFault>) -> Result<T> {
        match step(self.number()) {
            Err(DatabaseFault::Missing) if self.name.is_empty() => {
                return Err(Error::invalid("there is no such project"));
            }
            Err(fault) if fault.means_missing() && !self.name.is_empty() => {
                self.find_project().and_then(|()| step(self.number()))
            }
            Err(DatabaseFault::Outdated) => format::upgrade(&self.pool).and_then(|()| step(self.number())),
            other => other,
        }
        .map_err(|fault| fault.explain(&self.pool))
    }
}

impl Database for Postgres {
    fn transact(
        &self,
        access: TxKind,
        work: &mut dyn FnMut(&mut dyn Statements) -> Result<()>,
    ) -> Result<()> {
        let _turn = self.pool.turn(access, self.number()).map_err(|fault| fault.explain(&self.pool))?;
        if access == TxKind::SingleQuery {
            return work(&mut SingleQuery(self));
        }
        let mut transaction =
            self.start(|number| Transaction::begin(&self.pool, access, number, &self.name))?;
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

    fn project(&self) -> Option<StoredProject<'_>> {
        Some(StoredProject { name: &self.name, number: self.number() })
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
    fn dialect(&self) -> SqlDialect {
        SqlDialect::Postgres
    }

    fn query(&mut self, sql: &str, params: &[Param<'_>], each: &mut dyn FnMut(&dyn SqlRow)) -> Result<()> {
        let Postgres { pool, name, .. } = self.0;
        self.0.start(|number| transaction::single_query(pool, (number, name), (sql, params), each))
    }

    fn execute(&mut self, _: &str, _: &[Param<'_>]) -> Result<u64> {
        Err(Error::unavailable("a read tried to write, which is a bug in stigmergy-mcp")
            .with_hint("please report it"))
    }
}
