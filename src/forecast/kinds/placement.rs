//! The conflicts that are about where a new file goes: into a folder that the other side has moved, or to a name
//! that the other side gives to a folder.

use std::collections::{BTreeMap, BTreeSet};

use super::conflict::{Conflict, ConflictKind};
use crate::{
    code::diff::ChangeId,
    forecast::{
        Checked, Detail, Finding,
        file_merge::FileMerge,
        merge_input::{MergeInput, Side},
    },
    git,
    git::{RepoPath, folders_above},
};

pub(super) fn find(input: &MergeInput<'_>) -> Checked<Vec<Finding>> {
    let (ours, theirs, mut found) = (input.ours(), input.theirs(), Vec::new());
    let mut left_folders = BTreeSet::new();
    for file in ours.added_and_deleted()? {
        let path = &file.path;
        if file.is_deleted {
            left_folders.extend(folders_above(path).filter_map(RepoPath::new));
            continue;
        }
        if theirs.may_change_any(|other| other.is_below(path) || path.is_below(other))? {
            found.extend(obstruction(input, path)?);
        }
        if let Some(folder) = RepoPath::new(path.folder())
            && theirs.may_change_any(|other| other.is_below(&folder))?
            && let Some(new_path) = place_after_move(theirs, &folder, path)?
        {
            found.push(finding(input, ConflictKind::TheyMoveFolder, path, [path, &new_path])?);
        }
    }
    for folder in &left_folders {
        if !theirs.may_change_any(|other| other.folder() == &**folder)? || ours.snapshot.has(folder)? {
            continue;
        }
        for path in theirs.snapshot.names_in(folder)?.iter().map(|name| RepoPath::inside(folder, name)) {
            if is_added_by(theirs, &path)?
                && let Some(new_path) = place_after_move(ours, folder, &path)?
            {
                found.push(finding(input, ConflictKind::WeMoveFolder, &path, [&new_path, &path])?);
            }
        }
    }
    Ok(found)
}

fn is_added_by(side: Side<'_>, path: &RepoPath) -> Checked<bool> {
    Ok(side.snapshot.file(path)?.is_some()
        && side.input.base_file(path)?.is_none()
        && side.file_at_fork(path)?.is_none())
}

/// git cannot keep a file and a folder under one name.
fn obstruction(input: &MergeInput<'_>, path: &RepoPath) -> Checked<Option<Finding>> {
    let theirs = input.theirs();
    for folder in folders_above(path).filter_map(RepoPath::new) {
        if is_added_by(theirs, &folder)? {
            return finding(input, ConflictKind::TheyAddFile, &folder, [path, &folder]).map(Some);
        }
    }
    let inside = theirs.snapshot.find_file(path, &|file| Ok(file != path && is_added_by(theirs, file)?))?;
    inside.map(|file| finding(input, ConflictKind::TheyAddFolder, path, [path, &file])).transpose()
}

/// Where git would suggest putting the other side's new file, if `mover` has moved its folder and git stops for that.
fn place_after_move(mover: Side<'_>, folder: &RepoPath, added: &RepoPath) -> Checked<Option<RepoPath>> {
    let (input, repo) = (mover.input, &mover.input.forecast.repo);
    if !repo.has_folder(mover.fork()?, folder)?
        || mover.snapshot.has(folder)?
        || !repo.has_folder(input.base()?.commit(), folder)?
        || input.base_file(added)?.is_some()
    {
        return Ok(None);
    }
    let mut votes = BTreeMap::<String, usize>::new();
    for (old, new) in mover.renames_of(|old| old.is_below(folder))?.iter().filter(|it| it.0.is_below(folder))
    {
        // A file of a subfolder speaks for this folder only if the subfolder keeps its name.
        let (subfolder, new_folder) = (&old.folder()[folder.len()..], format!("/{}", new.folder()));
        if let Some(target) = new_folder.strip_suffix(subfolder) {
            *votes.entry(target.trim_start_matches('/').to_owned()).or_default() += 1;
        }
    }
    let Some((target, most)) = votes.iter().max_by_key(|(_, count)| **count) else { return Ok(None) };
    let new_path = RepoPath::inside(target, added.name());
    let stops = match repo.settings()?.is_on("merge.directoryrenames") {
        None => true,
        Some(false) => false,
        // git then moves the file without asking, unless it cannot tell where or finds the place taken.
        Some(true) => {
            let there = mover.snapshot.file(&new_path)?;
            votes.values().filter(|count| *count == most).count() > 1
                || (there.is_some() && there != mover.other().snapshot.file(added)?)
        }
    };
    Ok(stops.then_some(new_path))
}

fn finding(
    input: &MergeInput<'_>,
    kind: ConflictKind,
    name: &RepoPath,
    paths: [&RepoPath; 2],
) -> Checked<Finding> {
    let changes = paths.map(|path| vec![ChangeId::of_name(path)]);
    let detail = Detail::Conflict(Conflict::of_whole(kind, FileMerge::at(input, name, paths)?, changes));
    let mut finding = input.finding(paths, detail)?;
    // The side that moves the folder has no file at the suggested path, so its folder tells what it has committed.
    let theirs = input.theirs().branch();
    if kind == ConflictKind::TheyMoveFolder && input.forecast.repo.has_folder(theirs.tip, name.folder())? {
        let edited_at = theirs.worktree.as_ref().map(|it| git::edited_at(&it.root, name));
        finding.theirs = input.forecast.party(theirs, edited_at);
    }
    Ok(finding)
}
