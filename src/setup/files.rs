//! Reads settings files, and replaces them all or none.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::{
    base::error::{Error, Result},
    git::checkout::canonical,
};

/// One file's text before and after. `None` is no file.
pub(crate) struct SettingsChange {
    /// As the client knows it, which may be a link.
    pub(crate) path: PathBuf,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

pub(super) fn read(path: &Path) -> Result<Option<String>> {
    match fs::metadata(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound && !path.is_symlink() => return Ok(None),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            return Err(unusable(path, "it is a link to nothing"));
        }
        Ok(found) if !found.is_file() => return Err(unusable(path, "it is not a regular file")),
        _ => {}
    }
    let bytes = fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.map(Some).ok_or_else(|| unusable(path, "it is not saved as UTF-8"))
}

pub(super) fn unusable(path: &Path, why: &str) -> Error {
    Error::refused(format!("{} cannot be used: {why}", path.display()))
}

/// The file behind any links, so that a link stays one.
pub(super) fn real(path: &Path) -> PathBuf {
    canonical(path).unwrap_or_else(|_| path.to_owned())
}

/// The folders that writing this file would make, the deepest first.
pub(super) fn missing_folders(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).take_while(|folder| !folder.exists())
}

/// New texts, written beside their places but not yet in them. Dropping it leaves nothing behind.
pub(super) struct Staged(Vec<(PathBuf, Option<NamedTempFile>)>);

impl Staged {
    pub(super) fn new(changes: &[SettingsChange]) -> Result<Self> {
        let stage = |change: &SettingsChange| {
            // Deleting takes the link, and leaves the file behind it to whoever else uses it.
            let path = if change.after.is_some() { real(&change.path) } else { change.path.clone() };
            let file = change.after.as_deref().map(|text| stage(&path, text)).transpose();
            Ok((path, file.map_err(|cause| Error::file("write", &change.path, cause))?))
        };
        changes.iter().map(stage).collect::<Result<_>>().map(Self)
    }

    pub(super) fn commit(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(path, file)| {
            let replace = |file: NamedTempFile| {
                fs::create_dir_all(path.parent().unwrap_or(&path))?;
                file.persist(&path)?;
                Ok(())
            };
            file.map_or_else(|| fs::remove_file(&path), replace)
                .map_err(|cause| Error::file("write", &path, cause))
        })
    }
}

fn stage(path: &Path, text: &str) -> std::io::Result<NamedTempFile> {
    let existing = fs::metadata(path).ok().map(|file| file.permissions());
    if existing.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(std::io::Error::other("it is read-only"));
    }
    let folder = path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(path);
    // The file gets the usual permissions of a new one, where a temporary file would be its owner's only.
    let mut file =
        tempfile::Builder::new().prefix(".stigmergy-").make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(permissions) = existing {
        file.as_file().set_permissions(permissions)?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}
