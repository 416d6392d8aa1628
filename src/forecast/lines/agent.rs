//! What an agent asks about a file: who changes it, and whether an edit or its own work conflicts.

use std::collections::HashSet;

use super::{
    Lines,
    line::Line,
    meeting::Meeting,
    process::{Found, is_past},
};
use crate::{
    code::{
        content::Content,
        diff::{ChangeId, Diff},
    },
    forecast::{
        merge::{Kind, Side},
        report::{Extent, FileChange, Finding, Incomplete},
    },
    git::paths::folder_of,
};

/// Branches beyond these are not asked whether they know a file by an older name.
const MOST_FOLLOWED: usize = 60;
const BATCH: usize = 100;

/// What an edit would make of a file in the reader's worktree. Paths start at its root.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Edit<'a> {
    pub(crate) path: &'a str,
    pub(crate) moves_to: Option<&'a str>,
    /// None deletes the file, or with `moves_to` keeps its content.
    pub(crate) text: Option<&'a [u8]>,
}

impl Lines {
    /// The conflicts that edits would cause in regions that have none yet. Spans are from before them.
    pub(crate) fn check_edits(&self, edits: &[Edit<'_>]) -> Vec<Finding> {
        self.prepare_for(edits.len());
        let mut found = self.stranded_by_edits(edits);
        for &edit in edits {
            found.extend(self.with_each(edit.path, |ours, theirs| self.check_against(ours, theirs, edit)));
            if let Some(path) = edit.moves_to {
                found.extend(
                    self.with_each(path, |ours, theirs| self.check_arrival(ours, theirs, edit, path)),
                );
            }
        }
        self.worth_telling(found)
    }

    /// The conflicts that the reader's own changes to these files have now.
    pub(crate) fn conflicts_in<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Vec<Finding> {
        let in_file = |path| self.with_each(path, |ours, theirs| self.standing(ours, theirs, path));
        self.worth_telling(paths.into_iter().flat_map(in_file).collect())
    }

    /// The other lines that change a file, each with a change that no earlier one holds.
    pub(crate) fn changes_to(&self, path: &str) -> Vec<FileChange> {
        let mut told = HashSet::new();
        self.with_each(path, |ours, theirs| {
            let Some(mut meeting) = self.meet(ours, theirs, path)? else { return Ok(None) };
            if meeting.theirs.content == meeting.ours.content && meeting.their_other_path().is_none()
                || !self.narrow(&mut meeting)?
            {
                return Ok(None);
            }
            let Some((extent, ids)) = extent(&meeting, &mut told) else { return Ok(None) };
            Ok(Some(FileChange {
                by: self.author(&meeting, &ids)?,
                path: path.to_owned(),
                their_path: meeting.their_other_path(),
                extent,
                is_quiet: self.config.is_quiet(path),
            }))
        })
    }

    /// The lines other than the reader's, if the reader sees any.
    pub(super) fn others(&self) -> impl Iterator<Item = &Line> {
        let reader = self.reader().filter(|reader| !self.selection().is_ignored(reader));
        self.visible().filter(move |line| reader.is_some_and(|reader| reader.name != line.name))
    }

    /// Asks about each line that may change a file, in the order in which shared changes are put down to them.
    fn with_each<T, A: IntoIterator<Item = T>>(
        &self,
        path: &str,
        mut ask: impl FnMut(&Line, &Line) -> Found<A>,
    ) -> Vec<T> {
        let is_inside = path.split('/').all(|name| !["", ".", "..", ".git"].contains(&name));
        let Some(reader) = self.reader().filter(|_| is_inside) else { return Vec::new() };
        let missed = |line: &Line| _ = self.missed.borrow_mut().insert(line.name.clone());
        let is_candidate = |(rank, line): &(usize, &Line)| {
            self.note(self.may_change(reader, line, path, *rank).inspect_err(|_| missed(line))) == Some(true)
        };
        let mut lines: Vec<&Line> = self.others().enumerate().filter(is_candidate).map(|it| it.1).collect();
        lines.sort_by_key(|line| (line.role, line.own_commits()));
        let mut found = Vec::new();
        for batch in lines.chunks(BATCH) {
            let tips: Vec<&str> = batch.iter().map(|line| line.tip.as_str()).collect();
            // If this fails, so does the question about each line, which records why.
            let _ = self.source.learn_ancestries(&tips, reader.heads());
            for line in batch {
                let answer = if is_past(self.source.deadline.get()) {
                    Err(Incomplete::Unfinished)
                } else {
                    ask(reader, line)
                };
                found.extend(self.note(answer.inspect_err(|_| missed(line))).into_iter().flatten());
            }
        }
        found
    }

    /// A quick test that is never wrong when it says no.
    fn may_change(&self, reader: &Line, line: &Line, path: &str, rank: usize) -> Found<bool> {
        if line.paths.may_hold(path) {
            return Ok(true);
        }
        let has_files = self.files_of(line).is_some();
        let scanned = line.worktree().and_then(|root| self.uncommitted.get(&root.to_owned()));
        if has_files && scanned.is_none_or(|changes| changes.contains_key(path)) {
            let version = self.present(line, path)?;
            if version.edited_at.is_some() || version.content.exists() {
                return Ok(version.edited_at.is_some());
            }
        }
        if !has_files && line.far.is_none() && (line.own_commits() == 0 || rank >= MOST_FOLLOWED) {
            return Ok(false);
        }
        // It may have the file under an older name, or leave no place for a new file.
        let Some(fork) = line.forks().first() else { return Ok(true) };
        if self.source.has_file(fork, path)? {
            return Ok(false);
        }
        let lacks_folder = folder_of(path).map_or(Ok(false), |folder| self.lacks_folder(line, folder))?;
        Ok(lacks_folder || self.present(reader, path)?.content.exists() || self.may_obstruct(line, path)?)
    }

    fn check_against(&self, ours: &Line, theirs: &Line, edit: Edit<'_>) -> Found<Vec<Finding>> {
        let Some(mut meeting) = self.meet(ours, theirs, edit.path)? else {
            let is_creation = edit.text.is_some()
                && edit.moves_to.is_none()
                && !self.present(ours, edit.path)?.content.exists();
            return Ok(if is_creation {
                Vec::from_iter(self.misplaced(ours, theirs, edit.path)?)
            } else {
                Vec::new()
            });
        };
        let path = edit.moves_to.unwrap_or(edit.path);
        let mut edited = Side::new(self.edited(ours, edit)?);
        edited.moved_to = (path != meeting.base.path && meeting.start.exists()).then(|| path.to_owned());
        if edit.moves_to.is_some() && !meeting.start.exists() || self.conflicts(&meeting, &edited)?.is_empty()
        {
            return Ok(Vec::new());
        }
        // Deleting a file whose copy is already elsewhere completes a move.
        if !edited.content.exists() {
            edited.moved_to = self.destination(ours, &meeting.base.commit, &meeting.base.path)?;
            edited.moved_to.take_if(|copy| copy == edit.path);
            if let Some(copy) = &edited.moved_to {
                edited.content = self.present(ours, copy)?.content;
            }
        }
        if !self.narrow(&mut meeting)? {
            return Ok(Vec::new());
        }
        edited.inherited.clone_from(&meeting.ours.inherited);
        let earlier = self.conflicts(&meeting, &meeting.ours)?;
        let mut found = self.conflicts(&meeting, &edited)?;
        found.retain(|conflict| conflict.is_new_since(&earlier));
        if let Some(unedited) = Diff::between(&meeting.start, &meeting.ours.content) {
            for conflict in found.iter_mut().filter(|it| it.kind == Kind::Content && it.span.is_some()) {
                conflict.span = Some(unedited.span_after(&conflict.in_base));
            }
        }
        found.into_iter().map(|conflict| self.finding(&meeting, conflict)).collect()
    }

    /// A moved file also meets whatever the other line has at its new path, unless that is the same file.
    fn check_arrival(&self, ours: &Line, theirs: &Line, edit: Edit<'_>, path: &str) -> Found<Vec<Finding>> {
        if self.meet(ours, theirs, edit.path)?.is_some_and(|meeting| meeting.their_path() == path) {
            return Ok(Vec::new());
        }
        let moved = self.edited(ours, edit)?;
        // An opaque file differs from any text, and a NUL keeps this one from being shown.
        let text = moved.text().unwrap_or(b"\0");
        self.check_against(ours, theirs, Edit { path, moves_to: None, text: Some(text) })
    }

    fn edited(&self, ours: &Line, edit: Edit<'_>) -> Found<Content> {
        match (edit.text, edit.moves_to) {
            (Some(text), _) => {
                let committed = self.source.committed(&ours.tip, edit.path)?;
                Ok(self.rules(edit.moves_to.unwrap_or(edit.path))?.stored(Content::of(text), &committed))
            }
            (None, Some(_)) => Ok(self.present(ours, edit.path)?.content),
            (None, None) => Ok(Content::Absent),
        }
    }

    /// Leaves out files that the reader cannot commit as they are, and tells a shared change once.
    pub(super) fn worth_telling(&self, mut found: Vec<Finding>) -> Vec<Finding> {
        let Some((reader, checkout)) = self.reader().and_then(|it| Some((it, it.checkout.as_deref()?)))
        else {
            return found;
        };
        let is_exempt = |path: &str| {
            let is_tracked = self.source.has_file(&reader.tip, path)?;
            let text = self.present(reader, path)?.content;
            let has_markers = text.text().is_some_and(|it| memchr::memmem::find(it, b"<<<<<<<").is_some());
            let is_picking =
                ["CHERRY_PICK_HEAD", "REVERT_HEAD"].iter().any(|it| checkout.git_dir.join(it).exists());
            let may_be_unresolved = checkout.is_midway || has_markers || is_picking;
            Ok(may_be_unresolved && self.is_unresolved(checkout, path)?
                || !is_tracked && self.is_ignored(checkout, path)?)
        };
        let mut told = HashSet::new();
        found.retain(|finding| {
            let ids = finding.conflict.theirs.changes.iter();
            ids.filter(|id| told.insert((finding.path.clone(), finding.conflict.kind, id.text))).count() > 0
                && self.note(is_exempt(&finding.path)) != Some(true)
        });
        found
    }
}

/// Where their changes that are not yet `told` lie in our copy, and their ids.
fn extent(meeting: &Meeting<'_>, told: &mut HashSet<u64>) -> Option<(Extent, Vec<ChangeId>)> {
    let Meeting { start, ours, theirs, .. } = meeting;
    let whole = ChangeId::of_whole(&theirs.content);
    let (their_diff, our_diff) =
        match (Diff::between(start, &theirs.content), Diff::between(start, &ours.content)) {
            (Some(their_diff), Some(our_diff)) if start.exists() && theirs.content.exists() => {
                (their_diff, our_diff)
            }
            _ if !told.insert(whole.text) => return None,
            _ if !theirs.content.exists() => return Some((Extent::Deleted, vec![whole])),
            _ if !start.exists() => return Some((Extent::Added, vec![whole])),
            _ => return Some((Extent::Whole, vec![whole])),
        };
    let (owned, ours_too) = (theirs.owns(&their_diff), our_diff.ids());
    let changes = their_diff.ids().into_iter().zip(&their_diff.hunks).zip(owned);
    let (ids, mut spans): (Vec<_>, Vec<_>) = changes
        .filter(|((id, _), is_own)| *is_own && !ours_too.contains(id) && told.insert(id.text))
        .map(|((id, hunk), _)| (id, our_diff.span_after(&hunk.before)))
        .unzip();
    spans.dedup();
    let is_only_moved =
        meeting.theirs.moved_to.is_some() && their_diff.hunks.is_empty() && told.insert(whole.text);
    (!ids.is_empty() || is_only_moved).then_some((Extent::Lines(spans), ids))
}
