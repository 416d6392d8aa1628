//! One connection. Statements are queued, and each exchange with the server sends all that wait.

use std::{
    collections::HashMap,
    io, mem,
    pin::pin,
    time::{Duration, SystemTime},
};

use futures_util::{
    FutureExt, TryStreamExt,
    future::{BoxFuture, Either, Fuse, FusedFuture, OptionFuture, join, select},
    stream::FuturesOrdered,
};
use tokio_postgres::{Client, Error, Statement, types::ToSql};

use super::{
    failure::DatabaseFault,
    runtime::{wait, within},
    statement::{BoundStatement, ResultSet},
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
        timeout: Duration,
    ) -> Self {
        Self {
            client,
            prepared: HashMap::new(),
            socket: Socket(socket.boxed().fuse()),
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
        wait(self.send()).map(|mut answers| answers.split_off(answers.len() - few))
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
        wait(within(self.timeout, self.socket.carry(self.client.batch_execute(sql))))
    }

    /// Ends a transaction that has only read. Nothing depends on the answer, so nobody waits for it.
    pub(super) fn end_read(&mut self) -> Result<(), DatabaseFault> {
        self.queued.clear();
        self.unanswered = 0;
        let sent = self.client.batch_execute("COMMIT").now_or_never().unwrap_or(Ok(()));
        wait(async {
            (&mut self.socket.0).now_or_never().transpose()?;
            Ok(sent?)
        })
    }

    pub(super) async fn send(&mut self) -> Result<Vec<ResultSet>, DatabaseFault> {
        // Each is written when it is first polled, so all leave in order before any answer is awaited.
        let mut running = FuturesOrdered::new();
        for request in mem::take(&mut self.queued) {
            let known = self.prepared.get(&request.shape()).cloned();
            let prepares = self.is_direct && known.is_none();
            if prepares {
                self.prepared.insert(request.shape(), None);
            }
            running.push_back(run(&self.client, request, known.flatten(), prepares));
        }
        let mut answers = Vec::with_capacity(running.len());
        while let Some((answer, new)) = within(self.timeout, self.socket.carry(running.try_next())).await? {
            self.prepared.extend(new.map(|(shape, statement)| (shape, Some(statement))));
            self.unanswered -= 1;
            answers.push(answer);
        }
        Ok(answers)
    }
}

/// A statement is prepared beside its first use, since preparing it before would cost a round trip.
async fn run(
    client: &Client,
    request: BoundStatement,
    prepared: Option<Statement>,
    prepares: bool,
) -> Result<(ResultSet, Option<(u64, Statement)>), Error> {
    let values = Vec::from_iter(request.values.iter().map(|value| &**value as &(dyn ToSql + Sync)));
    let sql = if prepared.is_some() { String::new() } else { request.translated() };
    let answer = async {
        let mut stream = pin!(match &prepared {
            Some(statement) => client.query_raw(statement, values).await?,
            None => {
                let typed = Vec::from_iter(values.into_iter().zip(request.types.clone()));
                client.query_typed_raw(&sql, typed).await?
            }
        });
        let rows = stream.as_mut().try_collect().await?;
        Ok::<_, Error>(ResultSet { rows, changed: stream.rows_affected().unwrap_or(0) })
    };
    let new = OptionFuture::from(prepares.then(|| client.prepare_typed(&sql, &request.types)));
    let (answer, new) = join(answer, new).await;
    Ok((answer?, new.and_then(Result::ok).map(|statement| (request.shape(), statement))))
}

/// The half of a connection that reads and writes. Whoever waits for an answer drives it.
struct Socket(Fuse<BoxFuture<'static, Result<(), Error>>>);

impl Socket {
    async fn carry<T>(&mut self, work: impl Future<Output = Result<T, Error>>) -> Result<T, DatabaseFault> {
        let closed = || DatabaseFault::Broken(io::Error::other("the server closed the connection"));
        match select(pin!(work), &mut self.0).await {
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
        if !self.0.is_terminated() {
            let _ = wait(within(FAREWELL, async { Ok((&mut self.0).await?) }));
        }
    }
}
