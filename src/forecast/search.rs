//! Finds a name in all the source files of a commit. `git grep` could not go on where a deadline stopped it.

use serde::{Deserialize, Serialize};

use super::{Checked, Forecast};
use crate::{
    code::{Holding, Language, Removal},
    git::{CommitId, RepoPath},
};

#[derive(Default, Serialize, Deserialize)]
struct Search {
    holders: Vec<(RepoPath, Holding)>,
    files_read: usize,
    is_finished: bool,
}

impl Forecast {
    /// The files whose code has the name that was removed.
    pub(super) fn holders(&self, commit: CommitId, removal: &Removal) -> Checked<Vec<(RepoPath, Holding)>> {
        let key = ("holders", commit, removal.language(), removal.name());
        let mut search: Search = self.repo.cache.get(&key).unwrap_or_default();
        if !search.is_finished {
            let outcome = self.continue_search(&mut search, commit, removal);
            search.is_finished = outcome.is_ok();
            self.repo.cache.put(&key, &search);
            outcome?;
        }
        Ok(search.holders)
    }

    fn continue_search(&self, search: &mut Search, commit: CommitId, removal: &Removal) -> Checked<()> {
        let files = self.repo.changes(None, commit)?;
        let sources = files.iter().filter(|file| Language::of(&file.path) == Some(removal.language()));
        for file in sources.skip(search.files_read) {
            self.repo.check_time()?;
            let content = self.repo.content_if_fetched(file.after)?;
            let holding = content.and_then(|content| removal.holding(content.text()?));
            search.holders.extend(holding.map(|holding| (file.path.clone(), holding)));
            search.files_read += 1;
        }
        Ok(())
    }
}
