//! Who this clone is to the others on a shared store, and how much it has agreed to tell them.

use std::{fs, io::Write, path::Path, rc::Rc};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{location::Location, settings::Settings};
use crate::git::checkout::Git;

const CLONE_FILE: &str = "clone";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sharing {
    /// Paths, ids and the ranges of changed lines.
    Ranges,
    /// Also those lines, and the step in progress in an agent's plan.
    Lines,
}

impl Sharing {
    /// Nothing for a clone whose `init` could not yet say that its work would be published.
    pub(crate) fn with(git: &Git, store: &Location) -> Option<Self> {
        let Some(Settings { db, publishes, .. }) = Settings::read(git).ok()? else {
            return Some(Self::Ranges);
        };
        // Code goes only to the store that it was offered to.
        let is_chosen = db.is_some_and(|db| Location::parse(db.as_ref()) == *store);
        publishes.map(|sharing| if is_chosen { sharing } else { Self::Ranges })
    }
}

/// The machine, as the names of a clone's worktrees begin.
#[derive(Debug, Clone, Default)]
pub(crate) struct Host(Rc<str>);

impl Host {
    /// A clone that has acted on a shared store adds a part of its own, since containers may all have one name.
    pub(crate) fn of(git: Option<&Git>) -> Self {
        let name = gethostname::gethostname();
        let seed = git.and_then(|git| fs::read(git.own_dir().join(CLONE_FILE)).ok());
        let own = seed.map_or_else(String::new, |seed| format!("#{:08x}", xxh3_64(&seed) as u32));
        Self(format!("{}{own}", name.display()).into())
    }

    /// The name of the worktree at this root.
    pub(crate) fn place_of(&self, root: &Path) -> String {
        format!("{}:{}", self.0, root.display())
    }
}

/// The first call makes it, which `init` does not, so that an image of a clone holds none.
/// It is random, since cloud machines may have one name and one path. A copy of the folder gets another.
pub(crate) fn clone_id(git: &Git) -> String {
    let path = git.own_dir().join(CLONE_FILE);
    let make = || {
        fs::create_dir_all(git.own_dir())?;
        let mut file = tempfile::NamedTempFile::new_in(git.own_dir())?;
        file.write_all(uuid::Uuid::new_v4().to_string().as_bytes())?;
        // Another hook may have been first.
        let _ = file.persist_noclobber(&path);
        fs::read_to_string(&path)
    };
    let seed = fs::read_to_string(&path).or_else(|_| make()).unwrap_or_else(|_| Host::of(None).0.to_string());
    format!("{:016x}", xxh3_64(format!("{seed} {}", git.common_dir.display()).as_bytes()))
}
