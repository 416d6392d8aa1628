//! Reads a connection URL. No error quotes it, because any part of a mistyped one may be the password.

use std::{fmt, net::IpAddr, path::PathBuf, time::Duration};

use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::ChannelBinding};

use crate::base::error::{Error, Result};

const DEFAULT_PORT: u16 = 5432;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum SslMode {
    Disable,
    /// TLS is tried first, as with `Prefer`, and without it the password may go in the clear.
    Allow,
    #[default]
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// The starts of parameters that other programs take to say where to connect, or as whom.
const PLACES: [&str; 10] =
    ["host", "port", "addr", "serv", "socket", "unix", "db", "database", "user", "replication"];

pub(super) struct DatabaseHost {
    /// One that starts with `/` is the folder of a Unix socket.
    pub(super) name: String,
    /// Where to connect, in place of looking the name up.
    pub(super) address: Option<IpAddr>,
    pub(super) port: u16,
}

impl DatabaseHost {
    pub(super) fn is_unix_socket(&self) -> bool {
        self.name.starts_with('/') && self.address.is_none()
    }

    pub(super) fn numeric_address(&self) -> Option<IpAddr> {
        self.address.or_else(|| self.name.parse().ok())
    }

    pub(super) fn is_this_machine(&self) -> bool {
        let is_named_so = self.is_unix_socket() || self.name.eq_ignore_ascii_case("localhost");
        self.numeric_address().map_or(is_named_so, |address| address.to_canonical().is_loopback())
    }
}

#[derive(Default)]
pub(super) struct Url {
    /// Tried in order.
    pub(super) hosts: Vec<DatabaseHost>,
    /// What is the same for every host.
    pub(super) login: Config,
    pub(super) connect_timeout: Option<Duration>,
    pub(super) ssl_mode: SslMode,
    /// Without this file, the system's authorities are trusted.
    pub(super) root_certificates: Option<PathBuf>,
    pub(super) certificate: Option<PathBuf>,
    pub(super) key: Option<PathBuf>,
    pub(super) most_connections: Option<usize>,
    // The parts of `hosts` and `login`, which a later parameter may replace.
    names: Vec<String>,
    addresses: Vec<IpAddr>,
    ports: Vec<u16>,
    user: String,
    password: String,
    database: String,
}

impl Url {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let rest = match text.trim().split_once("://") {
            Some((scheme, rest)) if ["postgres", "postgresql"].contains(&&*scheme.to_lowercase()) => rest,
            _ => return Err(bad("it must start with postgres://")),
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (hosts, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (names, ports) = hosts.split(',').map(host_and_port).collect::<Result<_>>()?;
        let mut url = Self {
            names,
            ports,
            user: decode(user)?,
            password: decode(password)?,
            database: decode(database)?,
            ..Self::default()
        };
        url.login.application_name(env!("CARGO_PKG_NAME"));
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').ok_or_else(|| bad("a parameter has no value"))?;
            url.set(name, decode(value)?)?;
        }
        url.completed()
    }

    fn set(&mut self, name: &str, value: String) -> Result<()> {
        match name {
            "host" => self.names = value.split(',').map(String::from).collect(),
            "hostaddr" => {
                let addresses = value.split_terminator(',').map(str::parse).collect::<Result<_, _>>();
                self.addresses = addresses.map_err(|_| bad("hostaddr must be numeric addresses"))?;
            }
            "port" => self.ports = value.split(',').map(port).collect::<Result<_>>()?,
            "user" => self.user = value,
            "password" => self.password = value,
            "dbname" => self.database = value,
            "application_name" => _ = self.login.application_name(value),
            "options" => _ = self.login.options(value),
            "connect_timeout" => {
                let seconds: i32 = value.parse().map_err(|_| bad("connect_timeout must be whole seconds"))?;
                self.connect_timeout = (seconds > 0).then(|| Duration::from_secs(seconds as u64));
            }
            "connection_limit" => {
                let limit = value.parse().ok().filter(|limit| *limit > 0);
                self.most_connections = Some(limit.ok_or_else(|| bad("connection_limit must be 1 or more"))?);
            }
            "sslmode" => self.ssl_mode = ssl_mode(&value)?,
            "ssl" if value == "true" && self.ssl_mode < SslMode::Require => self.ssl_mode = SslMode::Require,
            "ssl" if value == "true" => {}
            "sslrootcert" => self.root_certificates = Some(value.into()),
            "sslcert" => self.certificate = Some(value.into()),
            "sslkey" => self.key = Some(value.into()),
            "channel_binding" => {
                self.login.channel_binding(match &*value {
                    "disable" => ChannelBinding::Disable,
                    "prefer" => ChannelBinding::Prefer,
                    "require" => ChannelBinding::Require,
                    _ => return Err(bad("channel_binding must be disable, prefer or require")),
                });
            }
            "gssencmode" if value == "require" => return Err(bad("GSS encryption is not supported")),
            "sslnegotiation" | "sslsni" | "sslcompression" => {}
            // Ignoring one of these could leave the connection less safe than was asked for.
            _ if name.to_lowercase().starts_with("ssl") || name.starts_with("require") => {
                return Err(bad("of the security parameters, only sslmode, sslrootcert, sslcert, sslkey \
                                and channel_binding are supported"));
            }
            // Ignoring one of these could send a write to another database.
            _ if PLACES.iter().any(|start| name.to_lowercase().starts_with(start)) => {
                return Err(bad("of the parameters that say where to connect, only host, hostaddr, port, \
                                dbname and user are supported"));
            }
            // Providers add hints for other drivers, such as `pgbouncer=true`.
            _ => {}
        }
        Ok(())
    }

    /// Fills in what libpq would.
    fn completed(mut self) -> Result<Self> {
        if self.user.is_empty() {
            return Err(bad("it names no user"));
        }
        if self.database.contains('=') {
            return Err(bad("its parameters must follow a ?"));
        }
        if self.database.is_empty() {
            self.database.clone_from(&self.user);
        }
        self.login.user(&self.user).dbname(&self.database);
        if !self.password.is_empty() {
            self.login.password(&self.password);
        }
        self.hosts = self.paired_hosts()?;
        if self.root_certificates.take_if(|path| path.as_os_str() == "system").is_some() {
            self.ssl_mode = SslMode::VerifyFull;
        } else if self.root_certificates.is_some()
            && matches!(self.ssl_mode, SslMode::Allow | SslMode::Prefer | SslMode::Require)
        {
            self.ssl_mode = SslMode::VerifyCa;
        }
        if self.certificate.is_some() != self.key.is_some() {
            return Err(bad("sslcert and sslkey go together"));
        }
        Ok(self)
    }

    fn paired_hosts(&self) -> Result<Vec<DatabaseHost>> {
        let count = if self.addresses.is_empty() { self.names.len() } else { self.addresses.len() };
        if self.names.len() != count && self.names != [""] {
            return Err(bad("it needs one hostaddr for each host"));
        }
        if self.ports.len() != count && self.ports.iter().any(|port| *port != self.ports[0]) {
            return Err(bad("it needs one port, or one for each host"));
        }
        let host = |at: usize| {
            let address = self.addresses.get(at).copied();
            let name = self.names.get(at).filter(|name| !name.is_empty()).cloned();
            let name = name.or(address.map(|it| it.to_string())).unwrap_or_else(|| "localhost".to_owned());
            DatabaseHost { name, address, port: *self.ports.get(at).unwrap_or(&self.ports[0]) }
        };
        Ok((0..count).map(host).collect())
    }
}

/// The first parameter of a URL that names a file by a relative path.
pub(crate) fn relative_file_in(text: &str) -> Option<&'static str> {
    let url = Url::parse(text).ok()?;
    let files = [("sslrootcert", url.root_certificates), ("sslcert", url.certificate), ("sslkey", url.key)];
    files.into_iter().find_map(|(name, file)| file?.is_relative().then_some(name))
}

/// A URL is shown without its password and its parameters.
impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |DatabaseHost { name, address, port }: &DatabaseHost| match address
            .map_or(name.clone(), |it| it.to_string())
        {
            host if host.contains(':') => format!("[{host}]:{port}"),
            host => format!("{}:{port}", host.replace('/', "%2F")),
        };
        let hosts: Vec<String> = self.hosts.iter().map(show).collect();
        write!(f, "postgres://{}@{}/{}", self.user, hosts.join(","), self.database)
    }
}

fn host_and_port(text: &str) -> Result<(String, u16)> {
    let (host, number) = match text.rsplit_once(':') {
        Some((host, number)) if !text.ends_with(']') => (host, port(number)?),
        _ => (text, DEFAULT_PORT),
    };
    Ok((decode(host.trim_matches(['[', ']']))?, number))
}

fn port(text: &str) -> Result<u16> {
    if text.is_empty() {
        return Ok(DEFAULT_PORT);
    }
    text.parse().map_err(|_| bad("its port is not a number up to 65535"))
}

fn ssl_mode(text: &str) -> Result<SslMode> {
    Ok(match text {
        "disable" => SslMode::Disable,
        "allow" => SslMode::Allow,
        "prefer" => SslMode::Prefer,
        "require" => SslMode::Require,
        "verify-ca" => SslMode::VerifyCa,
        "verify-full" => SslMode::VerifyFull,
        _ => return Err(bad("sslmode must be disable, allow, prefer, require, verify-ca or verify-full")),
    })
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8().ok().filter(|text| !text.contains('\0'));
    decoded.map(String::from).ok_or_else(|| bad("a %-escape in it is not text"))
}

fn bad(why: &str) -> Error {
    Error::invalid(format!(
        "the store's URL cannot be used: {why}. Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any ? \
         or % in the password as %3F or %25"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_providers_give() {
        for (text, shown, password) in [
            (
                "postgresql://u:pw@db.test/app?sslmode=require&channel_binding=require",
                "u@db.test:5432/app",
                "pw",
            ),
            ("postgres://u.ref:p%40w%2F@db.test:6543/app?pgbouncer=true", "u.ref@db.test:6543/app", "p@w/"),
            ("postgres://u%40srv:p@w/#:x@db.test", "u@srv@db.test:5432/u@srv", "p@w/#:x"),
            ("POSTGRES://u:pw@[::1],[::1]:7,b:8/app\n", "u@[::1]:5432,[::1]:7,b:8/app", "pw"),
            ("postgres://u:pw@/app?host=a,b&port=1,2", "u@a:1,b:2/app", "pw"),
            ("postgres://u:pw@/app?hostaddr=127.0.0.2,::1&port=7", "u@127.0.0.2:7,[::1]:7/app", "pw"),
            ("postgres:///app?host=/run/pg&port=7&user=u&password=a@b", "u@%2Frun%2Fpg:7/app", "a@b"),
        ] {
            let url = Url::parse(text).unwrap();
            assert_eq!(url.to_string(), format!("postgres://{shown}"));
            assert_eq!(url.login.get_password(), Some(password.as_bytes()));
        }
    }

    #[test]
    fn a_named_authority_is_checked() {
        let mode = |query: &str| Url::parse(&format!("postgres://u@h/d?{query}")).unwrap().ssl_mode;
        assert!(mode("sslmode=require") == SslMode::Require);
        assert!(mode("sslmode=require&sslrootcert=ca.pem") == SslMode::VerifyCa);
        assert!(mode("sslrootcert=system") == SslMode::VerifyFull);
        assert!(mode("sslrootcert=ca.pem") == SslMode::VerifyCa);
        assert!(mode("sslmode=verify-full&ssl=true") == SslMode::VerifyFull);
        for unsupported in [
            "channel_binding=required",
            "gssencmode=require",
            "service=a",
            "Host=a",
            "database=a",
            "port=1,2",
            "hostaddr=a",
        ] {
            assert!(Url::parse(&format!("postgres://u@h/d?{unsupported}")).is_err());
        }
    }
}
