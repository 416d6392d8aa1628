//! Opens connections: the first host that is a usable primary, with TLS as far as `sslmode` asks.

use std::{
    thread,
    time::{Duration, Instant},
};

use deadpool::managed::{Manager, Metrics, RecycleResult};
use tokio_postgres::{config, tls::MakeTlsConnect};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    connection::Connection,
    failure::DatabaseFault,
    stream::DatabaseStream,
    tls,
    url::{DatabaseHost, SslMode, Url},
};
use crate::{
    base::error::Result,
    store::db::{Options, params},
};

/// Asks whether the session is ours alone, and whether the server is a standby. A session that began with our
/// own greeting has our name from the `client`. A pooler opens its sessions itself, and sets the name later.
const PROBE: &str = "SELECT source = 'client' AND setting = ?1, pg_is_in_recovery() \
    FROM pg_catalog.pg_settings WHERE name = 'application_name'";

pub(super) struct Dialer {
    pub(super) url: Url,
    tls: MakeRustlsConnect,
    timeout: Duration,
    is_for_hook: bool,
}

impl Dialer {
    pub(super) fn new(url: Url, options: &Options) -> Result<Self> {
        let tls = MakeRustlsConnect::new(tls::configure(&url)?);
        Ok(Self { url, tls, timeout: options.timeout, is_for_hook: options.is_for_hook })
    }

    fn first_usable(&self) -> Result<Connection, DatabaseFault> {
        let share = self.timeout / self.url.hosts.len() as u32;
        let limit = match self.url.connect_timeout {
            Some(asked) if asked < share || !self.is_for_hook => asked,
            _ => share,
        };
        let mut outcome = Err(DatabaseFault::Missing);
        for host in &self.url.hosts {
            outcome = self.with_or_without_tls(host, limit);
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    fn with_or_without_tls(&self, host: &DatabaseHost, limit: Duration) -> Result<Connection, DatabaseFault> {
        let mode = match self.url.ssl_mode {
            _ if host.is_unix_socket() => config::SslMode::Disable,
            SslMode::Disable => config::SslMode::Disable,
            SslMode::Allow | SslMode::Prefer => config::SslMode::Prefer,
            _ => config::SslMode::Require,
        };
        // A wrong password has another code, and so is not tried again without TLS.
        let is_turned_away =
            |fault: &DatabaseFault| matches!(fault, DatabaseFault::Tls(_)) || fault.has_code("28000");
        match self.open(host, mode, limit) {
            Err(first) if mode == config::SslMode::Prefer && is_turned_away(&first) => {
                let second = self.open(host, config::SslMode::Disable, limit);
                second.map_err(|second| if is_turned_away(&second) { first } else { second })
            }
            outcome => outcome,
        }
    }

    fn open(
        &self,
        host: &DatabaseHost,
        mode: config::SslMode,
        limit: Duration,
    ) -> Result<Connection, DatabaseFault> {
        let ((mut stream, mut readiness), mut login) =
            (DatabaseStream::open(host, limit)?, self.url.login.clone());
        if let Some(password) = login.get_password()
            && self.url.ssl_mode == SslMode::Prefer
            && !host.is_this_machine()
        {
            stream.withhold(password);
        }
        let tls = MakeTlsConnect::<DatabaseStream>::make_tls_connect(&mut self.tls.clone(), &host.name);
        let tls = tls.map_err(|cause| DatabaseFault::Tls(cause.to_string()))?;
        let (client, socket) = readiness.run(limit, login.ssl_mode(mode).connect_raw(stream, tls))??;
        if !matches!(socket.parameter("server_encoding"), None | Some("UTF8" | "SQL_ASCII")) {
            return Err(DatabaseFault::Setup(
                "its encoding is not UTF8".into(),
                "Create a database that has it",
            ));
        }
        // A hook ends too soon to gain from a session of its own, and so saves the question.
        let needs_probe = !self.is_for_hook || socket.parameter("in_hot_standby") != Some("off");
        let mut connection = Connection::new(client, socket, readiness, self.timeout);
        if needs_probe {
            connection.queue(PROBE, 0, params![self.url.login.get_application_name().unwrap_or_default()]);
            let Some([is_direct, 0]) = connection.exchange(1)?.pop().and_then(|answer| answer.numbers())
            else {
                return Err(DatabaseFault::Setup("it is a standby".into(), "Name the primary server"));
            };
            if is_direct == 1 {
                connection.keep_session();
            }
        }
        Ok(connection)
    }
}

impl Manager for Dialer {
    type Type = Connection;
    type Error = DatabaseFault;

    /// A server that is full is asked again, since hooks hold their connections only for a moment.
    async fn create(&self) -> Result<Connection, DatabaseFault> {
        let deadline = Instant::now() + self.timeout * 3 / 4;
        loop {
            match self.first_usable() {
                Err(fault) if fault.has_code("53300") && Instant::now() < deadline => {
                    thread::sleep(Duration::from_millis(fastrand::u64(20..100)));
                }
                outcome => return outcome,
            }
        }
    }

    /// A test would cost a round trip, so `Pool::start` repeats its first step instead.
    async fn recycle(&self, _: &mut Connection, _: &Metrics) -> RecycleResult<DatabaseFault> {
        Ok(())
    }
}
