//! Opens connections: the first host that is a usable primary, with TLS as far as `sslmode` asks.

use std::time::{Duration, Instant};

use deadpool::managed::{Manager, Metrics, RecycleResult};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_postgres::{Client, Config, NoTls, config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    connection::Connection,
    failure::DatabaseFault,
    runtime::within,
    tls,
    unencrypted::WithoutPassword,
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

    async fn first_usable(&self) -> Result<Connection, DatabaseFault> {
        let share = self.timeout / self.url.hosts.len() as u32;
        let limit = match self.url.connect_timeout {
            Some(asked) if asked < share || !self.is_for_hook => asked,
            _ => share,
        };
        let mut outcome = Err(DatabaseFault::Missing);
        for host in &self.url.hosts {
            outcome = within(limit, self.with_or_without_tls(host, limit)).await;
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    async fn with_or_without_tls(
        &self,
        host: &DatabaseHost,
        limit: Duration,
    ) -> Result<Connection, DatabaseFault> {
        let secret = self
            .url
            .login
            .get_password()
            .filter(|_| self.url.ssl_mode == SslMode::Prefer && !host.is_loopback());
        let mode = match self.url.ssl_mode {
            _ if host.name.starts_with('/') && host.address.is_none() => config::SslMode::Disable,
            SslMode::Disable => config::SslMode::Disable,
            SslMode::Allow | SslMode::Prefer if secret.is_none() => config::SslMode::Prefer,
            _ => config::SslMode::Require,
        };
        // A wrong password has another code, and so is not tried again without TLS.
        let is_turned_away =
            |fault: &DatabaseFault| matches!(fault, DatabaseFault::Tls(_)) || fault.has_code("28000");
        let may_do_without = mode != config::SslMode::Disable && self.url.ssl_mode <= SslMode::Prefer;
        match self.open(host, mode, limit).await {
            Err(first)
                if may_do_without && (is_turned_away(&first) || matches!(first, DatabaseFault::NoTls)) =>
            {
                let second = match secret {
                    Some(password) => self.open_without_sending(password, host).await,
                    None => self.open(host, config::SslMode::Disable, limit).await,
                };
                second.map_err(
                    |second| if is_turned_away(&second) && is_turned_away(&first) { first } else { second },
                )
            }
            outcome => outcome,
        }
    }

    async fn open(
        &self,
        host: &DatabaseHost,
        mode: config::SslMode,
        limit: Duration,
    ) -> Result<Connection, DatabaseFault> {
        let mut config = self.url.login.clone();
        // A name may have a second address, which needs time too.
        config.host(&host.name).port(host.port).ssl_mode(mode).connect_timeout(limit * 2 / 3);
        host.address.map(|address| config.hostaddr(address));
        let (client, socket) = Config::connect(&config, self.tls.clone()).await?;
        self.check(client, socket).await
    }

    async fn open_without_sending(
        &self,
        password: &[u8],
        host: &DatabaseHost,
    ) -> Result<Connection, DatabaseFault> {
        let name = host.address.map_or_else(|| host.name.clone(), |address| address.to_string());
        let stream = TcpStream::connect((name, host.port)).await?;
        stream.set_nodelay(true)?;
        let (client, socket) =
            self.url.login.connect_raw(WithoutPassword::new(stream, password), NoTls).await?;
        self.check(client, socket).await
    }

    /// Refuses a server that cannot be used, and learns whether the session is ours alone.
    async fn check<S, T>(
        &self,
        client: Client,
        socket: tokio_postgres::Connection<S, T>,
    ) -> Result<Connection, DatabaseFault>
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
        T: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        if !matches!(socket.parameter("server_encoding"), None | Some("UTF8" | "SQL_ASCII")) {
            return Err(DatabaseFault::Setup(
                "its encoding is not UTF8".into(),
                "Create a database that has it",
            ));
        }
        // A hook ends too soon to gain from a session of its own, and so saves the question.
        let needs_probe = !self.is_for_hook || socket.parameter("in_hot_standby") != Some("off");
        let mut connection = Connection::new(client, socket, self.timeout);
        if needs_probe {
            connection.queue(PROBE, 0, params![self.url.login.get_application_name().unwrap_or_default()]);
            let Some([is_direct, 0]) = connection.send().await?.pop().and_then(|answer| answer.numbers())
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
            match self.first_usable().await {
                Err(fault) if fault.has_code("53300") && Instant::now() < deadline => {
                    tokio::time::sleep(Duration::from_millis(fastrand::u64(20..100))).await;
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
