//! Fingerprints of the files that areas name.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    path::Path,
};

use xxhash_rust::xxh3::Xxh3Default;

use super::{Workspace, git::canonical};
use crate::model::{area::Area, trace::Fingerprint};

/// A larger file is known by this much of its start and `TAIL_BYTES` of its end.
const HEAD_BYTES: usize = 512 * 1024;
const TAIL_BYTES: usize = 32 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileState {
    Present(Fingerprint),
    Missing,
    /// Not a regular file inside the project, or not readable.
    Unknown,
}

impl FileState {
    pub(crate) fn fingerprint(self) -> Option<Fingerprint> {
        if let Self::Present(fingerprint) = self { Some(fingerprint) } else { None }
    }
}

impl Workspace {
    pub(crate) fn file_state(&self, area: &Area) -> FileState {
        let Some(root) = self.root().filter(|_| area.is_inside()) else { return FileState::Unknown };
        match fingerprint(root, &root.join(area.path())) {
            Ok(Some(fingerprint)) => FileState::Present(fingerprint),
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                FileState::Missing
            }
            Ok(None) | Err(_) => FileState::Unknown,
        }
    }
}

fn fingerprint(root: &Path, path: &Path) -> io::Result<Option<Fingerprint>> {
    if !fs::metadata(path)?.is_file() {
        return Ok(None);
    }
    let real = canonical(path)?;
    if !real.starts_with(root) {
        return Ok(None);
    }
    let mut options = OpenOptions::new();
    // In case it has become a pipe or a link since the checks above.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOFOLLOW);
    hash(options.read(true).open(real)?).map(Some)
}

/// Lengths are counted without carriage returns, so that line ends do not shift what is hashed.
fn hash(mut file: File) -> io::Result<Fingerprint> {
    let size = file.metadata()?.len();
    let mut hasher = Xxh3Default::new();
    let mut head = read_without_returns(&mut file, size, HEAD_BYTES)?;
    if head.is_empty() {
        return Ok(Fingerprint::EMPTY_FILE);
    }
    head.truncate(HEAD_BYTES);
    hasher.update(&head);
    if head.len() == HEAD_BYTES {
        let start = file.seek(SeekFrom::Start(size.saturating_sub(2 * TAIL_BYTES as u64)))?;
        let tail = read_without_returns(&mut file, size - start, 2 * TAIL_BYTES)?;
        hasher.update(&tail[tail.len().saturating_sub(TAIL_BYTES)..]);
    }
    // The high bit keeps it apart from the values that mean "none" and "empty".
    Ok(Fingerprint((hasher.digest() | 1 << 63) as i64))
}

fn read_without_returns(file: &mut File, size: u64, wanted: usize) -> io::Result<Vec<u8>> {
    let most = size.min(2 * wanted as u64);
    let mut bytes = Vec::with_capacity(most as usize);
    file.take(most).read_to_end(&mut bytes)?;
    if memchr::memchr(b'\r', &bytes).is_some() {
        bytes.retain(|byte| *byte != b'\r');
    }
    Ok(bytes)
}
