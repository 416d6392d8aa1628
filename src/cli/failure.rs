//! How a command ends: 0 for success, 1 for a failure or a refused claim, 2 for wrong usage.

use std::{io, process::ExitCode};

use super::output;
use crate::base::error::{Error, ErrorKind};

pub(super) type Outcome<T = ()> = Result<T, Failure>;

pub(super) enum Failure {
    Usage(String),
    Failed(String),
    /// The command has already said why.
    Reported,
    /// Whoever was reading has stopped, as `head` does.
    ClosedPipe,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if error.kind() == ErrorKind::Invalid {
            Self::Usage(error.to_string())
        } else {
            Self::Failed(error.to_string())
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Self::ClosedPipe
        } else {
            Self::Failed(error.to_string())
        }
    }
}

pub(super) fn exit_code(outcome: Outcome) -> ExitCode {
    let (code, message) = match outcome {
        Ok(()) | Err(Failure::ClosedPipe) => return ExitCode::SUCCESS,
        Err(Failure::Reported) => return ExitCode::FAILURE,
        Err(Failure::Failed(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, message),
    };
    output::error(&message);
    ExitCode::from(code)
}
