//! Conflict markers that are about to land. git commits them like any other lines.

use crate::{
    code::content::{Content, lines},
    forecast::{Checked, Comparison, Detail, merge_input::MergeInput},
    git::{CommitId, Entry, GitResult, RepoPath, Repository},
};

pub(in crate::forecast) fn find(input: &MergeInput<'_>, found: &mut Comparison) -> Checked<()> {
    if !input.theirs().branch().is_trunk {
        return Ok(());
    }
    let (ours, repo) = (input.ours(), &input.forecast.repo);
    for path in ours.paths()?.iter() {
        let content = ours.snapshot.content(path)?;
        if first_new(&content, &[]).is_some() {
            let earlier = [
                ours.revision(path)?.before,
                repo.content(ours.file_at_fork(path)?)?,
                input.theirs().snapshot.content(path)?,
            ];
            let line = first_new(&content, &earlier);
            found.add(line.map(|line| input.finding([path, path], Detail::Markers { line })).transpose());
        }
    }
    Ok(())
}

/// The line, counted from 1, of a marker in a text that has more of them than any earlier version. A test's data
/// or a manual may show markers on purpose.
pub(crate) fn first_new(content: &Content, earlier: &[Content]) -> Option<usize> {
    let markers = marker_lines(content);
    let most_earlier = earlier.iter().map(|it| marker_lines(it).len()).max().unwrap_or(0);
    markers.get(most_earlier).map(|line| line + 1)
}

/// The same for one version of a file, against those that some commits have.
pub(crate) fn first_new_since(
    repo: &Repository,
    path: &RepoPath,
    version: Option<Entry>,
    commits: &[CommitId],
) -> GitResult<Option<usize>> {
    let Some(content) = repo.content_if_fetched(version)?.filter(|content| first_new(content, &[]).is_some())
    else {
        return Ok(None);
    };
    let earlier = commits.iter().map(|commit| repo.content(repo.file(*commit, path)?));
    Ok(first_new(&content, &earlier.collect::<GitResult<Vec<_>>>()?))
}

/// The lines that open or close a conflict. One that is left alone counts too, but `=======` does not, since it
/// also underlines a heading.
fn marker_lines(content: &Content) -> Vec<usize> {
    let has =
        |text: &&[u8]| [b"<<<<<<< ", b">>>>>>> "].iter().any(|it| memchr::memmem::find(text, *it).is_some());
    let all = content.text().filter(has).map(lines).unwrap_or_default();
    let is_marker = |at: &usize| all[*at].starts_with(b"<<<<<<< ") || all[*at].starts_with(b">>>>>>> ");
    (0..all.len()).filter(is_marker).collect()
}
