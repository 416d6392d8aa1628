//! A name that one side gives to a new file and the other to a folder. git cannot keep both.

use super::{Lines, line::Line, process::Found};
use crate::{
    code::diff::ChangeId,
    forecast::{
        merge::{Conflict, Kind, Part},
        report::{Base, Finding},
    },
    git::paths::folders_above,
};

impl Lines {
    /// Whether a line may have a file where `path` needs a folder, or a folder at `path`. It starts no scan.
    pub(super) fn may_obstruct(&self, line: &Line, path: &str) -> Found<bool> {
        Ok(self.file_above(line, path)?.is_some() || self.has_folder(line, path)?)
    }

    /// The conflict, if `ours` has or makes a new file at `path` that cannot stand beside one of `theirs`.
    pub(super) fn obstructed(&self, ours: &Line, theirs: &Line, path: &str) -> Found<Option<Finding>> {
        if self.present(theirs, path)?.content.exists() || !self.may_obstruct(theirs, path)? {
            return Ok(None);
        }
        let Some(base) = self.source.merge_base(&theirs.tip, ours.heads())? else {
            return Ok(None);
        };
        let start = self.own_start(theirs, &base);
        let (kind, name, their_file) = match self.file_above(theirs, path)? {
            Some(file) => (Kind::TheyAddFile, file, Some(file.to_owned())),
            None => (Kind::TheyAddFolder, path, self.new_file_below(theirs, start, path)?),
        };
        let Some(their_file) = their_file else { return Ok(None) };
        for (commit, file) in [(&*base, path), (&*base, &*their_file), (start, &*their_file)] {
            if self.source.has_file(commit, file)? {
                return Ok(None);
            }
        }
        let version = self.present(theirs, &their_file)?;
        if !self.is_live(theirs, version.edited_at)? {
            return Ok(None);
        }
        let our_part = Part::without_rows(ChangeId::of_name(name));
        let their_part = Part::without_rows(ChangeId::of_whole(&version.content));
        Ok(Some(Finding {
            line: ours.name.clone(),
            with: theirs.author_of_version(version.edited_at),
            path: path.to_owned(),
            their_path: Some(their_file),
            base: Base { commit: base, path: name.to_owned() },
            is_quiet: self.config.is_quiet(path),
            conflict: Conflict::of_whole(kind, our_part, their_part),
        }))
    }

    fn file_above<'a>(&self, line: &Line, path: &'a str) -> Found<Option<&'a str>> {
        for folder in folders_above(path) {
            let is_on_disk = self.files_of(line).is_some_and(|it| it.root.join(folder).is_file());
            if (is_on_disk || line.paths.may_hold(folder)) && self.present(line, folder)?.content.exists() {
                return Ok(Some(folder));
            }
        }
        Ok(None)
    }

    fn has_folder(&self, line: &Line, path: &str) -> Found<bool> {
        Ok(match self.files_of(line) {
            Some(checkout) => checkout.root.join(path).is_dir(),
            None => self.source.entry(&line.tip, path)?.is_some_and(|entry| entry.is_folder()),
        })
    }

    fn new_file_below(&self, line: &Line, start: &str, folder: &str) -> Found<Option<String>> {
        let (changes, uncommitted) = (self.source.changes(start, &line.tip)?, self.uncommitted(line)?);
        let files = changes.iter().map(|change| &change.path).chain(uncommitted.keys());
        for file in files.filter(|file| folders_above(file).any(|above| above == folder)) {
            if !self.source.has_file(start, file)? && self.present(line, file)?.content.exists() {
                return Ok(Some(file.clone()));
            }
        }
        Ok(None)
    }
}
