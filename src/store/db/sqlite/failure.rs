//! Turns SQLite's errors into a cause and a next step.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::base::error::{Error, Result};

pub(super) trait Explain<T> {
    fn explain(self, path: &Path) -> Result<T>;
}

impl<T> Explain<T> for rusqlite::Result<T> {
    fn explain(self, path: &Path) -> Result<T> {
        self.map_err(|cause| explain(cause, path))
    }
}
pub(super) fn not_ours(path: &Path) -> Error {
    let path = path.display();
    Error::refused(format!(
        "{path} is not a stigmergy database, or its start is damaged, and was left untouched"
    ))
    .with_hint("move it away, or name another file with --db")
}

fn explain(cause: rusqlite::Error, path: &Path) -> Error {
    const UNWRITABLE: &str = "it or its folder cannot be written";
    let in_git_dir = path.components().any(|part| part.as_os_str() == ".git");
    let (problem, hint) = match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => return not_ours(path).with_source(cause),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            ("another process is holding its lock", "Try again, or stop that process")
        }
        Some(ErrorCode::DiskFull) => ("the disk is full", "Free some space and try again"),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) if in_git_dir => (
            UNWRITABLE,
            "In a sandboxed shell, such as Codex's, use the stigmergy MCP tools instead; otherwise check the \
             permissions",
        ),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            (UNWRITABLE, "Check the permissions, or name another file with --db")
        }
        Some(ErrorCode::DatabaseCorrupt) => {
            ("it is damaged", "Run `stigmergy-mcp doctor` to see how to save what is readable")
        }
        Some(ErrorCode::SystemIoFailure) => {
            ("the disk reported an error", "Check that it has space and try again")
        }
        _ => ("SQLite failed", "Run `stigmergy-mcp doctor` to check it"),
    };
    Error::unavailable(format!("cannot use the store {} ({cause}): {problem}", path.display()))
        .with_hint(hint)
        .with_source(cause)
}
