//! Reads a file of a worktree as git would store it. No link is followed.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io::{self, ErrorKind, Read},
    path::Path,
    thread,
    time::Duration,
};

use super::Uncommitted;
use crate::{
    base::{
        budget,
        platform::files::{is_executable, open_unless_link},
        time::{self, Millis},
    },
    code::content::{Content, LARGEST_TEXT},
    git::{Entry, Git, GitFailure, GitResult, ObjectId, RepoPath, Repository, folders_above, stamp},
};

/// A program that saves a file empties it first. One that has stayed empty for this long is meant to be.
const LONGEST_SAVE: Duration = Duration::from_millis(200);
const PAUSE: Duration = Duration::from_millis(2);

impl Repository {
    /// The version that a text would be, were it saved at a path where the commit has `committed`.
    pub(crate) fn version_of(
        &self,
        path: &RepoPath,
        text: &[u8],
        committed: Option<Entry>,
    ) -> GitResult<Entry> {
        let mode = committed.filter(Entry::is_regular).map_or(Entry::PLAIN_FILE, |entry| entry.mode);
        let entry = Entry { mode, id: self.keep(text)? };
        if committed == Some(entry) {
            return Ok(entry);
        }
        let (attributes, content) = (self.attributes(path)?, self.content(Some(entry))?);
        let id = if attributes.is_filtered {
            self.keep_content(Content::Opaque(content.digest()))?
        } else if content.has_crlf() {
            self.keep_content(attributes.stored(content, &self.content(committed)?))?
        } else {
            entry.id
        };
        Ok(Entry { mode, id })
    }

    pub(super) fn read_from_disk(
        &self,
        worktree: &Git,
        path: &RepoPath,
        committed: Option<Entry>,
    ) -> GitResult<Uncommitted> {
        let file = worktree.root.join(path);
        let unreadable = |_| GitFailure::Unreadable(file.display().to_string());
        // A name that is not UTF-8 has lost its bytes, and its file must not pass for deleted.
        if path.contains(char::REPLACEMENT_CHARACTER) && !file.exists() {
            return Err(unreadable(ErrorKind::InvalidFilename.into()));
        }
        loop {
            self.check_time()?;
            let edited_at = edited_at(&worktree.root, path);
            let Some(found) = inspect(&worktree.root, path).map_err(unreadable)? else {
                return Ok(Uncommitted { entry: None, edited_at });
            };
            let entry = if found.is_symlink() {
                let target = fs::read_link(&file).map_err(unreadable)?;
                Entry { mode: Entry::LINK, id: self.keep(target.as_os_str().as_encoded_bytes())? }
            } else if found.len() > LARGEST_TEXT as u64 {
                Entry {
                    mode: self.mode(&found, committed)?,
                    id: self.huge_file(&file, &found).map_err(unreadable)?,
                }
            } else {
                let mut text = Vec::new();
                open(&file).and_then(|it| it.take(found.len()).read_to_end(&mut text)).map_err(unreadable)?;
                Entry { mode: self.mode(&found, committed)?, ..self.version_of(path, &text, committed)? }
            };
            let was_emptied = found.len() == 0 && committed.is_some_and(|it| it.id != entry.id);
            let longest_save = budget::scaled(LONGEST_SAVE).as_millis() as Millis;
            let may_be_saving = was_emptied && (0..longest_save).contains(&(time::now() - edited_at));
            if !may_be_saving && stamp::of_file(&file) == Some(stamp::of_metadata(&found)) {
                return Ok(Uncommitted { entry: Some(entry), edited_at });
            }
            thread::sleep(PAUSE);
        }
    }

    fn huge_file(&self, file: &Path, found: &Metadata) -> io::Result<ObjectId> {
        self.keep_huge(open(file)?, found.len())
    }

    /// git believes the disk's word on whether a file is executable only where `core.fileMode` says so.
    fn mode(&self, found: &Metadata, committed: Option<Entry>) -> GitResult<u16> {
        let usual = committed.filter(Entry::is_regular).map_or(Entry::PLAIN_FILE, |entry| entry.mode);
        let on_disk = if is_executable(found) { Entry::EXECUTABLE } else { Entry::PLAIN_FILE };
        let is_believed = on_disk == usual || self.settings()?.is_on("core.filemode") != Some(false);
        Ok(if is_believed { on_disk } else { usual })
    }
}

/// The file or link at a path, unless a link leads there.
fn inspect(root: &Path, path: &str) -> io::Result<Option<Metadata>> {
    let look = |path: &str| match fs::symlink_metadata(root.join(path)) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    };
    for folder in folders_above(path) {
        if !look(folder)?.is_some_and(|folder| folder.is_dir()) {
            return Ok(None);
        }
    }
    Ok(look(path)?.filter(|found| found.is_file() || found.is_symlink()))
}

fn open(path: &Path) -> io::Result<File> {
    open_unless_link(OpenOptions::new().read(true), path)
}

/// When a file was last changed. A deletion shows in the time of the nearest folder that is left.
pub(crate) fn edited_at(root: &Path, path: &str) -> Millis {
    let modified = |path: &Path| fs::symlink_metadata(root.join(path)).ok()?.modified().ok();
    Path::new(path).ancestors().find_map(modified).map_or(0, time::from_system)
}
