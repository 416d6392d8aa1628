//! Answers from git, kept in files. Any of them may be lost, which costs only time.

use std::{
    fs,
    hash::Hash,
    io,
    io::Write,
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// Raise it whenever the meaning of an entry changes.
const FORMAT: u32 = 2;
const SHELVES: u128 = 32;
const SHELF_FILES: usize = 400;
const SHELF_BYTES: u64 = 4 << 20;
/// A shelf is tidied about once for this many bytes written, and a file counts as at least a block.
const TIDY_BYTES: usize = 256 << 10;
const BLOCK_BYTES: usize = 4096;

pub(super) struct Cache {
    /// None where nothing is to be kept.
    pub(super) folder: Option<PathBuf>,
}

impl Cache {
    pub(super) fn get<T: DeserializeOwned>(&self, key: &impl Hash) -> Option<T> {
        serde_json::from_slice(&self.get_bytes(key)?).ok()
    }

    pub(super) fn put(&self, key: &impl Hash, value: &impl Serialize) {
        if let Ok(bytes) = serde_json::to_vec(value) {
            self.put_bytes(key, &bytes);
        }
    }

    /// The kept value, or else the one that `find` gives, which is then kept.
    pub(super) fn remember<T: Serialize + DeserializeOwned, E>(
        &self,
        key: &impl Hash,
        find: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.get(key).map_or_else(|| find().inspect(|value| self.put(key, value)), Ok)
    }

    /// Nothing is synced, so a checksum at the end tells a file that a crash has cut short.
    pub(super) fn get_bytes(&self, key: &impl Hash) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path(key)?).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(8)?);
        (checksum == xxh3_64(&bytes).to_le_bytes()).then_some(bytes)
    }

    pub(super) fn put_bytes(&self, key: &impl Hash, bytes: &[u8]) {
        if let Some(path) = self.path(key) {
            let _ = write(&path, bytes);
        }
    }

    fn path(&self, key: &impl Hash) -> Option<PathBuf> {
        let mut hasher = Xxh3Default::new();
        (FORMAT, key).hash(&mut hasher);
        let digest = hasher.digest128();
        Some(self.folder.as_ref()?.join(format!("{:02}/{digest:032x}", digest % SHELVES)))
    }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let shelf = path.parent().unwrap_or(path);
    fs::create_dir_all(shelf)?;
    if fastrand::usize(..TIDY_BYTES) < bytes.len().max(BLOCK_BYTES) {
        tidy(shelf)?;
    }
    let mut file = tempfile::NamedTempFile::new_in(shelf)?;
    file.write_all(&[bytes, &xxh3_64(bytes).to_le_bytes()].concat())?;
    // Renaming over a file makes ext4 flush the new one, which takes milliseconds.
    let _ = fs::remove_file(path);
    file.persist(path)?;
    Ok(())
}

/// Deletes the oldest files beyond a shelf's limits.
fn tidy(shelf: &Path) -> io::Result<()> {
    let described = |entry: fs::DirEntry| {
        let found = entry.metadata().ok()?;
        Some((found.modified().ok()?, found.len(), entry.path()))
    };
    let mut files: Vec<_> = fs::read_dir(shelf)?.flatten().filter_map(described).collect();
    files.sort_unstable();
    let mut total = 0;
    for (newer, (_, size, path)) in files.iter().rev().enumerate() {
        total += size;
        if newer >= SHELF_FILES || (newer > 0 && total > SHELF_BYTES) {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
