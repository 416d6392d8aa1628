//! Which project a file belongs to, wherever the caller stands: the nearest around it that has a store.

use std::path::Path;

use super::{
    PathStart, Workspace,
    location::{Location, Locator},
};
use crate::{
    base::{error::Result, platform::files::is_owned_by_user},
    git::{checkout::Git, discovery},
};

/// `init` keeps this file in a plain folder that it has set up, whose store then serves all below it.
/// A database alone does not, since a server leaves one wherever it is started.
pub(crate) const JOURNAL_OUTSIDE_GIT: &str = ".stigmergy-undo.json";

/// The nearest such folder from this one up. One in a repository may have come with a clone.
pub(super) fn marked_root(start: &Path) -> Option<&Path> {
    let marked =
        discovery::searched_from(start).find(|folder| is_owned_by_user(&folder.join(JOURNAL_OUTSIDE_GIT)));
    marked.filter(|folder| !folder.ancestors().any(|outer| Git::rooted_at(outer).is_some()))
}

impl Locator {
    /// The project that an absolute path belongs to, and its store, unless that is this one or there is none.
    pub(crate) fn other_owner_of(&self, path: &Path) -> Result<Option<(Self, Location)>> {
        if self.workspace.directly_contains(path) && !Git::may_be_rooted_at(path) {
            return Ok(None);
        }
        let Some(folder) = path.ancestors().find(|folder| folder.is_dir()) else { return Ok(None) };
        let there = Self { workspace: Workspace::at(folder, PathStart::Directory)?, ..self.clone() };
        let is_other = |Self { workspace, .. }: &Self| match (workspace.git(), self.workspace.git()) {
            (Some(theirs), ours) => ours.is_none_or(|ours| ours.common_dir != theirs.common_dir),
            (None, _) => {
                workspace.root() != self.workspace.root()
                    && workspace.root().is_some_and(|root| marked_root(root) == Some(root))
            }
        };
        let owner = there.nearest_with_store()?.filter(|(owner, _)| is_other(owner));
        // A store that was named is the caller's for every file.
        Ok(owner.filter(|_| self.given.is_none() || matches!(self.existing(), Ok(None))))
    }
}
