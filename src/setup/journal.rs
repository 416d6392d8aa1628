//! What each file was before `init`, so that `uninstall` can give back the same bytes.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Project, files};
use crate::{
    base::{error::Result, json},
    project::settings::write_private,
};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct UndoJournal(BTreeMap<String, UndoRecord>);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct UndoRecord {
    /// The file's text without our entries, or `None` if there was no file.
    pub(super) original: Option<String>,
    /// Whether the file existed before the first `init`.
    pub(super) was_there: bool,
    pub(super) written: String,
    /// How many of the folders above it `init` made.
    pub(super) folders_made: usize,
    /// A user's file is here when no variable has moved it. The variable may be gone by `uninstall`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) usual_path: Option<String>,
}

impl UndoJournal {
    /// Without a readable journal our entries are still removed, only not byte for byte.
    pub(super) fn read(project: &Project) -> Self {
        let text = fs::read_to_string(project.journal_path()).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub(super) fn write(&self, project: &Project) -> Result<()> {
        write_private(&project.journal_path(), &json::to_text(self))
    }

    pub(super) fn get(&self, project: &Project, file: &Path) -> Option<&UndoRecord> {
        self.0.get(&key(project, file))
    }

    /// Wherever `init --user` has written the file that is usually at this path.
    pub(super) fn places_of(&self, user: &Project, usual_path: &str) -> Vec<PathBuf> {
        let records = self.0.iter().filter(|(_, record)| record.usual_path.as_deref() == Some(usual_path));
        records.map(|(key, _)| user.main_root.join(key)).collect()
    }

    pub(super) fn without(&self, project: &Project, files: &[PathBuf]) -> Self {
        let mut records = self.0.clone();
        records.retain(|recorded, _| files.iter().all(|file| key(project, file) != *recorded));
        Self(records)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn insert(&mut self, project: &Project, file: &Path, record: UndoRecord) {
        self.0.insert(key(project, file), record);
    }
}

/// The key is a relative path where it can be, so that the repository may move.
fn key(project: &Project, file: &Path) -> String {
    let file = files::real(file);
    file.strip_prefix(&project.main_root).unwrap_or(&file).to_string_lossy().into_owned()
}
