//! What a client and a server's `/v1/` routes agree on, besides the calls themselves.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorKind};

/// The sender's version of this program, in both directions.
pub(crate) const VERSION_HEADER: &str = "stigmergy-version";
/// The same for each sending of one call, so that a write is applied once.
pub(crate) const REQUEST_HEADER: &str = "idempotency-key";
/// The client's time in milliseconds, by which the server reads the times in a hook's report.
pub(crate) const CLOCK_HEADER: &str = "stigmergy-clock";

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The body of any answer but 200. The server's own refusals are JSON-RPC errors, which have this form too.
#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) error: Cause,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Cause {
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
}

const STATUSES: [(ErrorKind, u16); 4] = [
    (ErrorKind::Invalid, 422),
    (ErrorKind::NotFound, 410),
    (ErrorKind::Refused, 403),
    (ErrorKind::Unavailable, 503),
];

/// For a call or a form that the server does not know.
pub(crate) const NOT_UNDERSTOOD: u16 = 501;

impl Failure {
    pub(crate) fn of(error: &Error) -> (u16, Self) {
        let status =
            STATUSES.iter().find(|(kind, _)| *kind == error.kind()).map_or(500, |(_, status)| *status);
        (
            status,
            Self {
                error: Cause { message: error.message().to_owned(), hint: error.hint().map(str::to_owned) },
            },
        )
    }
}

pub(crate) fn kind_of(status: u16) -> Option<ErrorKind> {
    STATUSES.iter().find(|(_, known)| *known == status).map(|(kind, _)| *kind)
}
