//! The result of one check.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Ok,
    /// Something that cannot be checked from here.
    Note,
    /// The setup works here and now, but not everywhere or not for long.
    Warning,
    Fault,
}

#[derive(Serialize)]
pub(crate) struct SetupFinding {
    pub(crate) level: Level,
    /// `program`, `store`, `config`, `git` or a client's name.
    pub(crate) subject: &'static str,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fix: Option<String>,
}

impl SetupFinding {
    pub(super) fn ok(subject: &'static str, message: impl Into<String>) -> Self {
        Self { level: Level::Ok, subject, message: message.into(), fix: None }
    }

    pub(super) fn note(subject: &'static str, message: impl Into<String>) -> Self {
        Self { level: Level::Note, ..Self::ok(subject, message) }
    }

    pub(super) fn warning(subject: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::fault(subject, message, fix) }
    }

    pub(super) fn fault(subject: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Fault, subject, message: message.into(), fix: Some(fix.into()) }
    }
}
