//! What a client and a server's `/v1/` routes agree on, besides the calls themselves.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorKind};

/// The sender's version of this program, in both directions.
pub(crate) const VERSION_HEADER: &str = "stigmergy-version";
/// The same for each sending of one call, so that a write is applied once.
pub(crate) const REQUEST_HEADER: &str = "idempotency-key";
/// The client's time in milliseconds, by which the server reads the times in a hook's report.
pub(crate) const CLOCK_HEADER: &str = "stigmergy-clock";

/// The server's `PROTOCOL`. A server of protocol 1 does not send it.
pub(crate) const PROTOCOL_HEADER: &str = "stigmergy-protocol";

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Numbers the calls and their forms. A call goes to `/v1/PROTOCOL/NAME`, so that a server of another
/// protocol refuses it and changes nothing. Protocol 1 had no number in its paths.
pub(crate) const PROTOCOL: u32 = 2;

/// The server words this refusal, so that a client of any version can print it.
pub(crate) fn check(clients_protocol: u32) -> Result<(), Error> {
    let (age, hint) = match clients_protocol.cmp(&PROTOCOL) {
        Ordering::Equal => return Ok(()),
        Ordering::Less => ("newer", "Upgrade this program"),
        Ordering::Greater => ("older", "Upgrade the server"),
    };
    Err(Error::refused(format!("the server's stigmergy-mcp is {age} than this one")).with_hint(hint))
}

/// The body of any answer but 200. The server's own refusals are JSON-RPC errors, which have this form too.
#[derive(Serialize, Deserialize)]
pub(crate) struct ErrorBody {
    pub(crate) error: ErrorDetail,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ErrorDetail {
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
}

const STATUSES: [(ErrorKind, u16); 4] = [
    (ErrorKind::Invalid, 422),
    (ErrorKind::NotFound, 410),
    (ErrorKind::Refused, 403),
    (ErrorKind::Unavailable, 503),
];

/// The status for a call or a form that the server does not know.
pub(crate) const NOT_UNDERSTOOD: u16 = 501;

impl ErrorBody {
    pub(crate) fn of(error: &Error) -> (u16, Self) {
        let status =
            STATUSES.iter().find(|(kind, _)| *kind == error.kind()).map_or(500, |(_, status)| *status);
        (
            status,
            Self {
                error: ErrorDetail {
                    message: error.message().to_owned(),
                    hint: error.hint().map(str::to_owned),
                },
            },
        )
    }
}

pub(crate) fn kind_of(status: u16) -> Option<ErrorKind> {
    STATUSES.iter().find(|(_, known)| *known == status).map(|(kind, _)| *kind)
}
