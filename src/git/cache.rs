//! Answers that are kept in files, or for the length of one look. Losing any of them costs only time.

use std::{
    cell::RefCell,
    collections::HashMap,
    fs,
    hash::Hash,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// Raise it whenever the meaning or the shape of an entry changes.
const FORMAT: u32 = 4;
const SHELVES: u128 = 32;
const SHELF_FILES: usize = 400;
const SHELF_BYTES: u64 = 4 << 20;
/// A shelf is tidied about once for this many bytes written, and a file counts as at least a block.
const TIDY_BYTES: usize = 256 << 10;
const BLOCK_BYTES: usize = 4096;

/// A folder of values, each in a file that is named by the hash of its key.
#[derive(Clone)]
pub(crate) struct Cache(pub(super) PathBuf);

impl Cache {
    /// Nothing is synced, so a checksum at the end tells a file that a crash has cut short.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &impl Hash) -> Option<T> {
        let bytes = fs::read(self.path(key)).ok()?;
        let (value, checksum) = bytes.split_last_chunk()?;
        (*checksum == xxh3_64(value).to_le_bytes()).then(|| postcard::from_bytes(value).ok())?
    }

    /// Where the folder cannot be written, as in a sandbox, the value is worked out again next time.
    pub(crate) fn put(&self, key: &impl Hash, value: &impl Serialize) {
        if let Ok(mut bytes) = postcard::to_stdvec(value) {
            bytes.extend(xxh3_64(&bytes).to_le_bytes());
            let _ = write(&self.path(key), &bytes);
        }
    }

    /// The kept value, or else the one that `find` gives, which is then kept.
    pub(crate) fn remember<T: Serialize + DeserializeOwned, E>(
        &self,
        key: &impl Hash,
        find: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.get(key).map_or_else(|| find().inspect(|value| self.put(key, value)), Ok)
    }

    fn path(&self, key: &impl Hash) -> PathBuf {
        let mut hasher = Xxh3Default::new();
        (FORMAT, env!("CARGO_PKG_VERSION"), key).hash(&mut hasher);
        let digest = hasher.digest128();
        self.0.join(format!("{:02}/{digest:032x}", digest % SHELVES))
    }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let shelf = path.parent().unwrap_or(path);
    fs::create_dir_all(shelf)?;
    if fastrand::usize(..TIDY_BYTES) < bytes.len().max(BLOCK_BYTES) {
        tidy(shelf)?;
    }
    let mut file = tempfile::NamedTempFile::new_in(shelf)?;
    file.write_all(bytes)?;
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

/// Answers that hold for the length of one look.
pub(crate) struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub(crate) fn get(&self, key: &K) -> Option<V> {
        self.0.borrow().get(key).cloned()
    }

    pub(crate) fn put(&self, key: K, value: V) {
        self.0.borrow_mut().insert(key, value);
    }

    pub(crate) fn remember<E>(&self, key: K, find: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        self.get(&key).map_or_else(|| find().inspect(|value| self.put(key, value.clone())), Ok)
    }

    pub(super) fn keys(&self) -> Vec<K>
    where
        K: Clone,
    {
        self.0.borrow().keys().cloned().collect()
    }

    pub(super) fn clear(&self) {
        self.0.borrow_mut().clear();
    }
}
