//! The repository's own setting. It lives in git's common directory because some clients strip the
//! environment, and only its owner may read it because a URL can hold a password.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::sharing::Sharing;
use crate::{
    base::{
        error::{Error, Result},
        json,
    },
    git::checkout::Git,
};

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// The store, as `--db` takes it. By default it is the database beside the settings file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) db: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) project: Option<String>,
    /// The token for the server that `db` names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) token: Option<String>,
    /// What hooks tell a shared store of this clone's branches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) publishes: Option<Sharing>,
}

impl Settings {
    pub(crate) fn path(git: &Git) -> PathBuf {
        git.own_dir().join("settings.json")
    }

    pub(crate) fn read(git: &Git) -> Result<Option<Self>> {
        let path = Self::path(git);
        let text = match fs::read_to_string(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|cause| Error::file("read", &path, cause))?,
        };
        // Serde's error is neither shown nor kept as the source, because it may quote a password.
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map(Some).map_err(|cause| {
            let (path, line) = (path.display(), cause.line());
            Error::refused(format!("{path} is not valid at line {line}"))
                .with_hint("mend it, or delete it and run `stigmergy-mcp init`")
        })
    }

    pub(crate) fn write(&self, git: &Git) -> Result<()> {
        write_private(&Self::path(git), &(json::to_text(self) + "\n"))
    }
}

/// Replaces a file at once with one that only its owner may read: for settings that may hold secrets.
pub(crate) fn write_private(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|cause| Error::file("write", path, cause))
}
