//! Turns what went wrong with the database into a cause and a next step.

use std::{error::Error as _, io, time::Duration};

use super::{pool::Pool, stream::PasswordWithheld};
use crate::{
    base::{error::Error, text::excerpt},
    store::db::tables::FORMAT,
};

pub(super) enum DatabaseFault {
    Broken(io::Error),
    /// No answer came in this long.
    Silent(Duration),
    Tls(String),
    FailedEarlier,
    Server {
        code: String,
        message: String,
    },
    /// This process's other calls held every connection for the whole wait.
    Busy,
    /// A cause and a next step.
    Setup(String, &'static str),
    /// The tables, or the project, are not there.
    Missing,
    /// The tables have an older format.
    Outdated,
    TooNew(i64),
}

impl From<io::Error> for DatabaseFault {
    fn from(cause: io::Error) -> Self {
        Self::Broken(cause)
    }
}

impl From<tokio_postgres::Error> for DatabaseFault {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(error) = error.as_db_error() {
            return Self::Server {
                code: error.code().code().to_owned(),
                message: error.message().to_owned(),
            };
        }
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        let io = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        // Only its words tell the other kinds apart.
        let setup = |problem: &str, hint| Self::Setup(problem.to_owned(), hint);
        match &*cause {
            "server does not support TLS" => {
                setup("the server does not offer TLS, which sslmode asks for", "Turn it on there")
            }
            _ if io.and_then(io::Error::get_ref).is_some_and(|it| it.is::<PasswordWithheld>()) => setup(
                &cause,
                "Turn on TLS or SCRAM there, or add sslmode=disable to the URL if you trust the network",
            ),
            "password missing" => setup("the server asks for a password", "Add it to the URL"),
            "server did not use channel binding" => {
                setup("the server does not offer what channel_binding=require asks for", "Use TLS and SCRAM")
            }
            _ if cause.starts_with("unsupported") => {
                setup("the server's way of logging in is not supported", "Use a password or a certificate")
            }
            _ if error.to_string().contains("TLS")
                || io.and_then(io::Error::get_ref).is_some_and(|it| it.is::<rustls::Error>()) =>
            {
                Self::Tls(cause)
            }
            _ => Self::Broken(io::Error::new(io.map_or(io::ErrorKind::Other, io::Error::kind), cause)),
        }
    }
}

impl DatabaseFault {
    /// Whether the other end has closed the connection, as it does when it restarts.
    pub(super) fn is_hang_up(&self) -> bool {
        match self {
            Self::Broken(_) => true,
            Self::Server { code, .. } => code.starts_with("57P") || code.starts_with("08"),
            _ => false,
        }
    }

    pub(super) fn has_code(&self, wanted: &str) -> bool {
        matches!(self, Self::Server { code, .. } if code == wanted)
    }

    pub(super) fn means_missing(&self) -> bool {
        matches!(self, Self::Missing) || self.has_code("42P01")
    }

    pub(super) fn explain(self, pool: &Pool) -> Error {
        let (url, seconds) = (pool.url(), pool.timeout.as_secs_f64());
        let unusable = |problem: String, hint: &str| {
            Error::unavailable(format!("cannot use the store {url}: {problem}")).with_hint(hint)
        };
        match self {
            Self::Silent(limit) => unusable(
                format!("it did not answer within {} s", limit.as_secs_f64()),
                "Check the server and the network, and try again",
            )
            .with_source(io::Error::from(io::ErrorKind::TimedOut)),
            Self::Tls(cause) => unusable(
                format!("TLS failed ({cause})"),
                "Check that the host is named in the server's certificate, and that sslrootcert names the \
                 authority that signed it",
            ),
            Self::FailedEarlier => {
                Error::unavailable("the database failed earlier in this call, and nothing was changed")
                    .with_hint("try again")
            }
            Self::Broken(cause) => {
                unusable(cause.to_string(), "Check that the server is up and can be reached, and try again")
                    .with_source(cause)
            }
            Self::Busy => unusable(format!("other calls kept it busy for {seconds} s"), "Try again"),
            Self::Setup(problem, hint) => unusable(problem, hint),
            Self::Missing => {
                Error::refused(format!("{url} is not ready")).with_hint("run `stigmergy-mcp status` once")
            }
            Self::Outdated => unusable(
                "its tables have an older format, which this user may not upgrade".to_owned(),
                "Run `stigmergy-mcp status` once as the user who owns them",
            ),
            Self::TooNew(version) => Error::too_new(url, version, FORMAT),
            Self::Server { code, .. } if code == "54000" => {
                Error::invalid("an area is too long for PostgreSQL's index").with_hint("name a shorter one")
            }
            Self::Server { code, message } => unusable(excerpt(&message, 300), advice(&code)),
        }
    }
}

fn advice(code: &str) -> &'static str {
    match code {
        "28P01" | "28000" => "Check the user, the password and sslmode in the URL",
        "3D000" => "Create that database, or name another",
        "42501" => {
            "Grant this user CREATE on the database, or the use of everything in its schema `stigmergy`"
        }
        "42P07" => "The schema `stigmergy` holds another program's tables: name another database",
        "25006" | "0A000" => "Name the primary server, as a user who may write",
        "57014" | "55P03" => "Another writer, such as an import, may be holding the project: try again",
        "53100" => "Free some space on the server and try again",
        "53300" => "Try again, or put PgBouncer in front of the server",
        _ => "Check the server and try again",
    }
}
