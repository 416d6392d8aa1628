//! One connection. Statements are queued, and each exchange with the server sends all that wait.

use std::{
    cell::Cell,
    collections::HashMap,
    io, mem,
    pin::pin,
    time::{Duration, SystemTime},
};

use futures_util::{
    FutureExt, TryStreamExt,
    future::{BoxFuture, Either, Fuse, FusedFuture, OptionFuture, join, select, try_join_all},
};
use tokio_postgres::{Client, Error, RowStream, Statement};

use super::{
    failure::DatabaseFault,
    statement::{BoundStatement, ResultSet},
    waiting::SocketEvents,
};
use crate::store::db::{Param, params};

/// The statements all follow an index, whatever their values, so each is planned once. The server gives
/// up just before we would, and frees a lock whose holder has vanished before others give up on it.
const SETTINGS: &str = "SELECT set_config(name, value, ?1 = 1) FROM (VALUES \
    ('search_path', 'stigmergy'), ('jit', 'off'), \
    ('plan_cache_mode', 'force_generic_plan'), ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), \
    ('enable_hashjoin', 'off'), ('enable_mergejoin', 'off'), ('max_parallel_workers_per_gather', '0'), \
    ('statement_timeout', ?2::text), ('idle_in_transaction_session_timeout', '5s')) AS settings (name, value)";

/// How long closing waits for the last answer. Without it the server would log a lost client.
const FAREWELL: Duration = Duration::from_millis(50);

/// A connection must be dropped after a failure, since its state is then unknown.
pub(super) struct Connection {
    // The socket is dropped last, and says goodbye once it finds the client gone.
    client: Client,
    /// Statements by their shape. One that is still being prepared is `None`.
    prepared: HashMap<u64, Option<Statement>>,
    socket: Socket,
    timeout: Duration,
    queued: Vec<BoundStatement>,
    /// Statements that are queued or sent, and have not completed.
    pub(super) unanswered: usize,
    /// Whether the session is ours alone, and so can keep settings and prepared statements.
    pub(super) is_direct: bool,
    /// When it was last used, by a clock that runs while a laptop sleeps.
    pub(super) used_at: SystemTime,
}

impl Connection {
    pub(super) fn new(
        client: Client,
        socket: impl Future<Output = Result<(), Error>> + Send + 'static,
        readiness: SocketEvents,
        timeout: Duration,
    ) -> Self {
        Self {
            client,
            prepared: HashMap::new(),
            socket: Socket { traffic: socket.boxed().fuse(), readiness },
            timeout,
            queued: Vec::new(),
            unanswered: 0,
            is_direct: false,
            used_at: SystemTime::now(),
        }
    }

    pub(super) fn keep_session(&mut self) {
        self.is_direct = true;
        self.queue_settings();
    }

    /// Queues the start of a transaction, with the settings unless the session keeps them.
    pub(super) fn begin(&mut self, sql: &str) {
        self.queue(sql, 0, &[]);
        if !self.is_direct {
            self.queue_settings();
        }
    }

    fn queue_settings(&mut self) {
        let timeout = self.timeout.as_millis() as i64 * 9 / 10;
        self.queue(SETTINGS, 0, params![i64::from(!self.is_direct), timeout]);
    }

    /// Queues a statement that has `?0` for the project.
    pub(super) fn queue(&mut self, sql: &str, project: i64, params: &[Param<'_>]) {
        self.queued.push(BoundStatement::new(sql, project, params));
        self.unanswered += 1;
    }

    /// Runs what is queued, and gives the answers to the last few statements.
    pub(super) fn exchange(&mut self, few: usize) -> Result<Vec<ResultSet>, DatabaseFault> {
        let (queued, client) = (mem::take(&mut self.queued), &self.client);
        let unanswered = Cell::from_mut(&mut self.unanswered);
        let running = queued.iter().map(|statement| {
            let known = self.prepared.get(&statement.shape).cloned();
            let prepares = self.is_direct && known.is_none();
            if prepares {
                self.prepared.insert(statement.shape, None);
            }
            async move {
                let answer = match known.flatten() {
                    Some(prepared) => {
                        (read(client.query_raw(&prepared, statement.values()).await?).await?, None)
                    }
                    // This future is large, and would otherwise be copied with every statement.
                    None => Box::pin(run_unprepared(client, statement, prepares)).await?,
                };
                unanswered.update(|count| count - 1);
                Ok(answer)
            }
        });
        // Each is written when it is first polled, so all leave in order before any answer is awaited.
        let answers = self.socket.carry(self.timeout, try_join_all(running))?;
        let mut results = Vec::with_capacity(answers.len());
        for (statement, (result, prepared)) in queued.iter().zip(answers) {
            self.prepared.extend(prepared.map(|prepared| (statement.shape, Some(prepared))));
            results.push(result);
        }
        results.drain(..results.len() - few);
        Ok(results)
    }

    /// Runs a statement, after any that are queued.
    pub(super) fn ask(
        &mut self,
        sql: &str,
        project: i64,
        params: &[Param<'_>],
    ) -> Result<ResultSet, DatabaseFault> {
        self.queue(sql, project, params);
        Ok(self.exchange(1)?.pop().unwrap_or_default())
    }

    /// Runs plain SQL, which may be several statements. Nothing may be queued.
    pub(super) fn script(&mut self, sql: &str) -> Result<(), DatabaseFault> {
        self.socket.carry(self.timeout, self.client.batch_execute(sql))
    }

    /// Ends a transaction that has only read. Nothing depends on the answer, so nobody waits for it.
    pub(super) fn end_read(&mut self) -> Result<(), DatabaseFault> {
        self.queued.clear();
        self.unanswered = 0;
        let sent = self.client.batch_execute("COMMIT").now_or_never().unwrap_or(Ok(()));
        (&mut self.socket.traffic).now_or_never().transpose()?;
        Ok(sent?)
    }
}

/// A statement is prepared beside its first use, since preparing it before would cost a round trip.
async fn run_unprepared(
    client: &Client,
    statement: &BoundStatement,
    prepares: bool,
) -> Result<(ResultSet, Option<Statement>), Error> {
    let (sql, types) = (statement.translated(), statement.types());
    let answer =
        async { read(client.query_typed_raw(&sql, statement.values().zip(types.clone())).await?).await };
    let prepared = OptionFuture::from(prepares.then(|| client.prepare_typed(&sql, &types)));
    let (answer, prepared) = join(answer, prepared).await;
    Ok((answer?, prepared.and_then(Result::ok)))
}

async fn read(rows: RowStream) -> Result<ResultSet, Error> {
    let mut rows = pin!(rows);
    Ok(ResultSet { rows: rows.as_mut().try_collect().await?, changed: rows.rows_affected().unwrap_or(0) })
}

/// The half of a connection that reads and writes. Whoever waits for an answer drives it.
struct Socket {
    traffic: Fuse<BoxFuture<'static, Result<(), Error>>>,
    readiness: SocketEvents,
}

impl Socket {
    fn carry<T>(
        &mut self,
        limit: Duration,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, DatabaseFault> {
        let closed = || DatabaseFault::Broken(io::Error::other("the server closed the connection"));
        match self.readiness.run(limit, select(pin!(work), &mut self.traffic))? {
            Either::Left((outcome, _)) => Ok(outcome?),
            // The server's last words may have come with the end.
            Either::Right((end, work)) => match work.now_or_never() {
                Some(outcome) if !outcome.as_ref().is_err_and(Error::is_closed) => Ok(outcome?),
                _ => Err(end.map_or_else(DatabaseFault::from, |()| closed())),
            },
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if !self.traffic.is_terminated() {
            let _ = self.readiness.run(FAREWELL, &mut self.traffic);
        }
    }
}
