//! A file that one side adds to a folder which the other has moved. git stops to ask where it belongs.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use super::{Edit, Lines, disk::Status, line::Line, process::Found};
use crate::{
    code::diff::ChangeId,
    forecast::{
        merge::{Conflict, Kind, Part},
        report::{Base, Finding},
    },
    git::paths::{folder_of, folders_above, last_part},
};

/// How many of a folder's deleted files are followed to learn where it went.
const MOST_FOLLOWED: usize = 3;

impl Lines {
    pub(super) fn lacks_folder(&self, line: &Line, folder: &str) -> Found<bool> {
        let is_off_disk = self.files_of(line).is_some_and(|checkout| !checkout.root.join(folder).is_dir());
        Ok(is_off_disk || self.source.entry(&line.tip, folder)?.is_none())
    }

    /// The conflict, if `ours` has or makes a new file at `path` for which `theirs` leaves no place.
    pub(super) fn misplaced(&self, ours: &Line, theirs: &Line, path: &str) -> Found<Option<Finding>> {
        match self.obstructed(ours, theirs, path)? {
            None => self.left_behind(ours, theirs, path),
            found => Ok(found),
        }
    }

    /// Where a line's own work starts. What it took from the trunk is the trunk's.
    pub(super) fn own_start<'a>(&self, line: &'a Line, base: &'a str) -> &'a str {
        line.forks().first().filter(|_| !line.is_trunk && self.chosen.len() < 2).map_or(base, String::as_str)
    }

    fn left_behind(&self, ours: &Line, theirs: &Line, path: &str) -> Found<Option<Finding>> {
        let Some(folder) = folder_of(path) else { return Ok(None) };
        if !self.lacks_folder(theirs, folder)? {
            return Ok(None);
        }
        let Some(base) = self.source.merge_base(&theirs.tip, ours.heads())? else {
            return Ok(None);
        };
        let start = self.own_start(theirs, &base);
        let had_folder = |commit: &str| self.source.entry(commit, folder).map(|entry| entry.is_some());
        if self.source.has_file(&base, path)? || !had_folder(&base)? || !had_folder(start)? {
            return Ok(None);
        }
        let Some(moved) = self.file_moved_from(theirs, &base, folder)? else { return Ok(None) };
        let edited_at = self.present(theirs, &moved)?.edited_at;
        if !self.is_live(theirs, edited_at)? {
            return Ok(None);
        }
        let part = |name: &str| Part::without_rows(ChangeId::of_name(name));
        Ok(Some(Finding {
            line: ours.name.clone(),
            with: theirs.author_of_version(edited_at),
            path: path.to_owned(),
            their_path: Some(beside(&moved, path)),
            base: Base { commit: base, path: path.to_owned() },
            is_quiet: self.config.is_quiet(path),
            conflict: Conflict::of_whole(
                Kind::FolderMoved,
                part(path),
                part(folder_of(&moved).unwrap_or_default()),
            ),
        }))
    }

    /// The others' new files in the folders that these edits would move away.
    pub(super) fn stranded_by_edits(&self, edits: &[Edit<'_>]) -> Vec<Finding> {
        let leaving = edits.iter().filter(|edit| edit.moves_to.is_some() || edit.text.is_none());
        let gone = BTreeSet::from_iter(leaving.flat_map(|edit| folders_above(edit.path).chain([edit.path])));
        let is_emptied = |folder: &str| {
            let mut entries = fs::read_dir(self.source.git.root.join(folder)).into_iter().flatten().flatten();
            entries.all(|entry| gone.contains(&*format!("{folder}/{}", entry.file_name().display())))
        };
        let moves = edits.iter().filter_map(|edit| folder_of(edit.path).zip(edit.moves_to));
        let moves = BTreeMap::from_iter(moves.filter(|(folder, to)| folder_of(to) != Some(folder)));
        let moves = Vec::from_iter(moves.into_iter().filter(|(folder, _)| is_emptied(folder)));
        if !moves.is_empty() {
            self.scan_worktrees();
        }
        moves
            .into_iter()
            .flat_map(|(folder, to)| self.stranded_in(folder, |_| Ok(Some(to.to_owned()))))
            .collect()
    }

    /// The others' new files in those folders of the reader's `files` that it has moved away.
    pub(crate) fn stranded_by_own_moves(&self, files: &[String]) -> Vec<Finding> {
        let Some(reader) = self.reader() else { return Vec::new() };
        let folders = BTreeSet::from_iter(files.iter().filter_map(|path| folder_of(path)));
        let gone = folders.into_iter().filter(|folder| !self.source.git.root.join(folder).is_dir());
        let in_folder = |folder| self.stranded_in(folder, |base| self.file_moved_from(reader, base, folder));
        self.worth_telling(gone.flat_map(in_folder).collect())
    }

    /// `moved` gives the new path of one of the files that the folder had in a commit.
    fn stranded_in(&self, folder: &str, moved: impl Fn(&str) -> Found<Option<String>>) -> Vec<Finding> {
        let Some(ours) = self.reader() else { return Vec::new() };
        let with = |theirs: &Line| {
            let uncommitted = self.last_scan(theirs).into_iter().flat_map(|(_, changes)| changes.into_keys());
            let mut paths = BTreeSet::from_iter(uncommitted.chain(theirs.paths.listed().map(str::to_owned)));
            paths.retain(|path| folder_of(path) == Some(folder));
            let mut found = Vec::new();
            let is_candidate = theirs.is_trunk || !paths.is_empty();
            let base = is_candidate.then(|| self.source.merge_base(&theirs.tip, ours.heads())).transpose()?;
            let Some(base) = base.flatten() else { return Ok(found) };
            if theirs.is_trunk {
                let changes = self.source.changes(&base, &theirs.tip)?;
                let changed = changes.iter().map(|change| &change.path);
                paths.extend(changed.filter(|path| folder_of(path) == Some(folder)).cloned());
            }
            for path in paths {
                let version = self.present(theirs, &path)?;
                if version.content.exists()
                    && !self.source.has_file(&base, &path)?
                    && self.source.entry(&base, folder)?.is_some()
                    && self.is_live(theirs, version.edited_at)?
                    && let Some(moved) = moved(&base)?
                    // We may have it too, as after a squash, and move it with the rest.
                    && !self.present(ours, &path)?.content.exists()
                    && !self.present(ours, &beside(&moved, &path))?.content.exists()
                {
                    let (new_path, id) = (beside(&moved, &path), ChangeId::of_name(&path));
                    found.push(Finding {
                        line: ours.name.clone(),
                        with: theirs.author_of_version(version.edited_at),
                        is_quiet: self.config.is_quiet(&path),
                        path: new_path,
                        their_path: Some(path.clone()),
                        base: Base { commit: base.clone(), path },
                        conflict: Conflict::of_whole(
                            Kind::WeMoveFolder,
                            Part::default(),
                            Part::without_rows(id),
                        ),
                    });
                }
            }
            Ok(found)
        };
        self.others().filter_map(|theirs| self.note(with(theirs))).flatten().collect()
    }

    /// The new path of one of the folder's files.
    fn file_moved_from(&self, line: &Line, base: &str, folder: &str) -> Found<Option<String>> {
        let is_inside = |path: &&String| folder_of(path) == Some(folder);
        let changes = self.source.changes(base, &line.tip)?;
        if let Some(moved) =
            changes.iter().find(|it| it.moved_from.as_ref().is_some_and(|from| is_inside(&from)))
        {
            return Ok(Some(moved.path.clone()));
        }
        let uncommitted = self.uncommitted(line)?;
        let deleted =
            uncommitted.iter().filter(|(_, status)| **status == Status::Deleted).map(|(path, _)| path);
        let mut followed =
            deleted.filter(is_inside).take(MOST_FOLLOWED).map(|it| self.destination(line, base, it));
        followed.find_map(Result::transpose).transpose()
    }
}

/// The path that a file would have in the folder of `other`.
fn beside(other: &str, file: &str) -> String {
    folder_of(other).map_or_else(String::new, |folder| format!("{folder}/")) + last_part(file)
}
