//! The version of the project that a merge starts from.

use super::{Checked, Forecast, text_merge};
use crate::{
    code::content::Content,
    git::{CommitId, Entry, RepoPath},
};

/// After a criss-cross merge there are several commits, and git merges them to make the base.
#[derive(Debug, Clone)]
pub(super) struct MergeBase(pub(super) Vec<CommitId>);

impl MergeBase {
    /// The commit to use where one has to stand for all, as in a command.
    pub(super) fn commit(&self) -> CommitId {
        self.0[0]
    }

    pub(super) fn file(&self, forecast: &Forecast, path: &RepoPath) -> Checked<Option<Entry>> {
        merged_file(forecast, &self.0, path)
    }
}

fn merged_file(forecast: &Forecast, commits: &[CommitId], path: &RepoPath) -> Checked<Option<Entry>> {
    let repo = &forecast.repo;
    let Some((last, earlier)) = commits.split_last() else { return Ok(None) };
    let theirs = repo.file(*last, path)?;
    let ours = if earlier.is_empty() { theirs } else { merged_file(forecast, earlier, path)? };
    if ours == theirs {
        return Ok(ours);
    }
    let base = merged_file(forecast, &repo.merge_bases(earlier, &[*last])?, path)?;
    if base == ours || base == theirs {
        return Ok(if base == ours { theirs } else { ours });
    }
    // Where the bases disagree over more than lines, git keeps the version from before them.
    let (Some(entry), Some(_)) = (ours, theirs) else { return Ok(base) };
    let contents = [repo.content(base)?, repo.content(ours)?, repo.content(theirs)?];
    let [Some(base_text), Some(our_text), Some(their_text)] = contents.each_ref().map(Content::text) else {
        return Ok(base);
    };
    Ok(Some(Entry { id: repo.keep(&text_merge::merged(base_text, our_text, their_text))?, ..entry }))
}
