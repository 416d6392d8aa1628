//! Every rule that needs stored rows, written once above the databases.
//!
//! Only the engine opens transactions, and it reads no disk: callers look at files before they ask,
//! or afterwards, so that no lock is held meanwhile.

mod bookkeeping;
mod briefing;
mod claims;
mod focus;
mod gather;
mod moves;
mod news;
pub(crate) mod overview;
mod search;
mod shared_branches;
mod source;
mod summary;
mod sync;
mod team;
#[cfg(feature = "http")]
mod tokens;
mod traces;
mod transfer;
mod unsaved;
mod verdict;

use std::sync::Arc;

pub(crate) use briefing::Request;
pub(crate) use claims::Whose;
pub(crate) use moves::FormerPath;
pub(crate) use overview::Presence;
use serde::{Serialize, de::DeserializeOwned};
pub(crate) use summary::StoreSummary;
#[cfg(feature = "http")]
pub(crate) use tokens::TokenReach;
pub(crate) use traces::Deposited;
pub(crate) use transfer::Imported;

#[cfg(feature = "postgres")]
pub(crate) use super::db::postgres::relative_file_in;
#[cfg(feature = "http")]
pub(crate) use super::db::rows::AccessToken;
pub(crate) use super::db::{
    Clock, Options,
    rows::TraceRow,
    sqlite::{find_damage, tune_sqlite},
};
use super::db::{Database, Tx, TxKind, sqlite::Sqlite};
use crate::{
    base::{
        error::{Error, Result},
        json,
        limits::MESSAGE_BYTES,
        time::{MINUTE, Millis},
    },
    notes::trace::Trace,
    project::location::Location,
};

pub(crate) const READ_ONLY: &str = "This token is read-only";

/// How long a request can be repeated and still be applied once.
const REPLIES_KEPT: Millis = 10 * MINUTE;

#[derive(Clone)]
pub(crate) struct Engine {
    pub(super) database: Arc<dyn Database>,
    pub(super) clock: Clock,
    pub(super) is_read_only: bool,
    /// The caller came over HTTP. It gets replies of bounded size, and does not learn where the store is.
    pub(super) has_remote_caller: bool,
    /// Names the request in hand, where its sender may repeat it.
    pub(super) request_id: Option<String>,
    /// How far the sender's clock is behind ours.
    pub(super) senders_lag: Millis,
}

impl Engine {
    /// `project` is asked for only by a database that holds many.
    pub(super) fn open(
        location: Location,
        project: impl FnOnce() -> Result<String>,
        options: &Options,
    ) -> Result<Self> {
        let database: Arc<dyn Database> = match location {
            Location::Memory => Arc::new(Sqlite::open(None, options)?),
            Location::File(path) => Arc::new(Sqlite::open(Some(path), options)?),
            #[cfg(feature = "postgres")]
            Location::Postgres(url) => {
                Arc::new(crate::store::db::postgres::Postgres::open(&url, project()?, options)?)
            }
            _ => {
                drop(project);
                return Err(Error::refused("this build has no PostgreSQL support").with_hint("name a file"));
            }
        };
        Ok(Self {
            database,
            clock: options.clock.clone(),
            is_read_only: false,
            has_remote_caller: false,
            request_id: None,
            senders_lag: 0,
        })
    }

    #[cfg(test)]
    pub(crate) fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Where the store is, fit to print.
    pub(crate) fn describe(&self) -> String {
        self.database.describe()
    }

    /// Says, once, that the store's contents were lost while it was open.
    pub(crate) fn take_notice(&self) -> Option<String> {
        let notice = self.database.take_notice()?;
        Some(if self.has_remote_caller {
            notice.replace(&self.describe(), "behind this server")
        } else {
            notice
        })
    }

    /// Its name in a database that holds many.
    pub(crate) fn project(&self) -> Option<&str> {
        self.database.project().map(|project| project.name)
    }

    fn read<T>(&self, work: impl FnOnce(&mut Tx<'_>) -> Result<T>) -> Result<T> {
        self.transact(TxKind::Read, work)
    }

    fn write<T>(&self, work: impl FnOnce(&mut Tx<'_>) -> Result<T>) -> Result<T> {
        self.transact(TxKind::Write, work)
    }

    /// A write that must not be applied twice. A repeated request gets the first one's reply.
    fn write_once<T: Serialize + DeserializeOwned>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T>,
    ) -> Result<T> {
        let Some(id) = &self.request_id else { return self.write(work) };
        self.write(|tx| {
            if let Some(reply) = tx.reply_to(id)? {
                let unreadable =
                    |cause| Error::refused("this request was applied already").with_source(cause);
                return serde_json::from_str(&reply).map_err(unreadable);
            }
            let reply = work(tx)?;
            tx.save_reply(id, &json::to_text(&reply), tx.now - REPLIES_KEPT).map(|()| reply)
        })
    }

    /// Keeps the first note, and for a remote caller as many more as fit a message. Gives whether any went.
    fn cut_to_fit(&self, traces: &mut Vec<Trace>) -> bool {
        let mut bytes = 0;
        let is_over = |trace: &Trace| {
            bytes += trace.bytes();
            bytes > MESSAGE_BYTES
        };
        let end =
            self.has_remote_caller.then(|| traces.iter().position(is_over)).flatten().map(|end| end.max(1));
        end.filter(|end| *end < traces.len()).map(|end| traces.truncate(end)).is_some()
    }

    fn transact<T>(&self, access: TxKind, work: impl FnOnce(&mut Tx<'_>) -> Result<T>) -> Result<T> {
        if self.is_read_only && !access.is_read() {
            return Err(Error::refused(READ_ONLY).with_hint("Ask for one that may write."));
        }
        let (mut work, mut result) = (Some(work), None);
        let done = self.database.transact(access, &mut |sql| {
            result = Tx::run(sql, &self.clock, |tx| {
                tx.clock_offset += self.senders_lag;
                work.take().map(|work| work(tx)).transpose()
            })?;
            Ok(())
        });
        done.map_err(|error| if self.has_remote_caller { error.without(&self.describe()) } else { error })?;
        result.ok_or_else(|| {
            Error::unavailable("the database did not run the transaction").with_hint("try again")
        })
    }
}
