//! Follows a file across a rename. git finds those in commits, and likeness finds the rest.

use super::{Lines, disk::Status, line::Line, process::Found};
use crate::{code::content::Content, git::paths::last_part};

/// Beyond this many, only files of the same name are compared.
const MOST_COMPARED: usize = 200;

impl Lines {
    /// Where a line has a file of the base that is no longer at its path.
    pub(super) fn destination(&self, line: &Line, base: &str, path: &str) -> Found<Option<String>> {
        if let Some(moved) = line.far.as_ref().and_then(|shared| shared.changes.get(path)?.moved_to.clone()) {
            return Ok(Some(moved));
        }
        if let Some(moved) = self.source.moved_to(base, &line.tip, path)?
            && self.present(line, &moved)?.edited_at.is_none()
        {
            return Ok(Some(moved));
        }
        if self.files_of(line).is_none() {
            return Ok(None);
        }
        let (changes, uncommitted) = (self.source.changes(base, &line.tip)?, self.uncommitted(line)?);
        // Where both ends are committed, git has already said that they are not one file.
        let is_in_tip = self.source.has_file(&line.tip, path)?;
        let added = changes.iter().filter(|change| match &change.moved_from {
            Some(from) => from == path,
            None => change.before.is_none() && (is_in_tip || uncommitted.contains_key(&change.path)),
        });
        let candidates = added.map(|change| &change.path).chain(with_status(&uncommitted, Status::Added));
        most_like(&self.source.committed(base, path)?, path, candidates, |it| {
            Ok(self.present(line, it)?.content)
        })
    }

    /// The path in the base of a file that the base does not have at this one.
    pub(super) fn origin(&self, line: &Line, base: &str, path: &str) -> Found<Option<String>> {
        let mut path = path.to_owned();
        if !self.source.has_file(&line.tip, &path)? {
            let Some(earlier) = self.uncommitted_origin(line, &path)? else { return Ok(None) };
            if self.source.has_file(base, &earlier)? {
                return Ok(Some(earlier));
            }
            path = earlier;
        }
        let changes = self.source.changes(base, &line.tip)?;
        Ok(changes.iter().find(|change| change.path == path).and_then(|change| change.moved_from.clone()))
    }

    fn uncommitted_origin(&self, line: &Line, path: &str) -> Found<Option<String>> {
        if let Some(shared) = &line.far {
            return Ok(shared.change_at(path).map(|(from, _)| from.clone()).filter(|from| from != path));
        }
        let Some(checkout) = self.files_of(line) else { return Ok(None) };
        let content = self.present(line, path)?.content;
        if !content.exists() {
            return Ok(None);
        }
        let find = || {
            let uncommitted = self.uncommitted(line)?;
            let deleted = with_status(&uncommitted, Status::Deleted);
            most_like(&content, path, deleted, |it| self.source.committed(&line.tip, it))
        };
        if self.uncommitted.get(&checkout.root).is_some() {
            return find();
        }
        // Each edit of a new file would otherwise wait for a scan of the whole worktree.
        self.while_unchanged(&("origin", &line.tip, path), vec![checkout.git_dir.join("index")], find)
    }
}

fn with_status(changes: &super::disk::Uncommitted, status: Status) -> impl Iterator<Item = &String> {
    changes.iter().filter(move |(_, found)| **found == status).map(|(path, _)| path)
}

fn most_like<'a>(
    content: &Content,
    path: &str,
    candidates: impl Iterator<Item = &'a String>,
    read: impl Fn(&str) -> Found<Content>,
) -> Found<Option<String>> {
    let mut best = None;
    for (position, candidate) in candidates.enumerate() {
        let is_namesake = last_part(candidate) == last_part(path);
        if is_namesake || position < MOST_COMPARED {
            best = best
                .max(content.rename_score(&read(candidate)?).map(|score| (score, is_namesake, candidate)));
        }
    }
    Ok(best.map(|(.., path)| path.clone()))
}
