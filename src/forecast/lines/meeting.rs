//! Gathers the versions of one file that a merge of two lines would start from.

use super::{Lines, line::Line, process::Found};
use crate::{
    base::time::Millis,
    code::{content::Content, diff::ChangeId},
    forecast::{
        merge,
        merge::{Conflict, Side},
        report::{Author, Base, Finding, Incomplete},
    },
};

/// One file, as the base and two lines have it.
pub(super) struct Meeting<'a> {
    pub(super) our_line: &'a Line,
    pub(super) their_line: &'a Line,
    pub(super) base: Base,
    /// The further merge bases after a criss-cross merge.
    other_bases: Vec<String>,
    pub(super) start: Content,
    pub(super) ours: Side,
    pub(super) theirs: Side,
    /// When they changed it, if that is not committed.
    edited_at: Option<Millis>,
}

impl Meeting<'_> {
    pub(super) fn our_path(&self) -> &str {
        self.ours.moved_to.as_ref().unwrap_or(&self.base.path)
    }

    pub(super) fn their_path(&self) -> &str {
        self.theirs.moved_to.as_ref().unwrap_or(&self.base.path)
    }

    pub(super) fn their_other_path(&self) -> Option<String> {
        Some(self.their_path()).filter(|path| *path != self.our_path()).map(str::to_owned)
    }
}

impl Lines {
    /// There is none unless the other line has done something to the file that is at `path` for us.
    pub(super) fn meet<'a>(
        &self,
        ours: &'a Line,
        theirs: &'a Line,
        path: &str,
    ) -> Found<Option<Meeting<'a>>> {
        let bases = self.source.ancestry(&theirs.tip, ours.heads())?.bases;
        let Some((commit, other_bases)) = bases.split_first() else {
            let their_file = self.present(theirs, path)?.content;
            let differs = their_file.exists() && their_file != self.present(ours, path)?.content;
            return if differs { Err(Incomplete::NoCommonCommit(theirs.name.clone())) } else { Ok(None) };
        };
        // If they have a file at this path too, ours meets that one wherever it came from.
        let is_new = !self.source.has_file(commit, path)?;
        let mut base = Base { commit: commit.clone(), path: path.to_owned() };
        if is_new && let Some(origin) = self.origin(ours, commit, path)? {
            let is_taken = self.present(theirs, path)?.content.exists()
                && self.origin(theirs, commit, path)?.as_ref() != Some(&origin);
            if !is_taken {
                base.path = origin;
            }
        }
        let start = self.source.committed(commit, &base.path)?;
        let (their_side, edited_at) = self.side(theirs, &base, &start, None)?;
        if their_side.content == start && their_side.moved_to.is_none() {
            return Ok(None);
        }
        let (our_side, _) = self.side(ours, &base, &start, (base.path != path).then_some(path))?;
        Ok(Some(Meeting {
            our_line: ours,
            their_line: theirs,
            base,
            other_bases: other_bases.to_vec(),
            start,
            ours: our_side,
            theirs: their_side,
            edited_at,
        }))
    }

    fn side(
        &self,
        line: &Line,
        base: &Base,
        start: &Content,
        at: Option<&str>,
    ) -> Found<(Side, Option<Millis>)> {
        let mut moved_to = at.map(str::to_owned);
        let mut version = self.present(line, at.unwrap_or(&base.path))?;
        if start.exists() && !version.content.exists() {
            moved_to = self.destination(line, &base.commit, &base.path)?;
            version = moved_to.as_ref().map_or(Ok(version), |path| self.present(line, path))?;
        }
        Ok((Side { moved_to, ..Side::new(version.content) }, version.edited_at))
    }

    /// Takes out of their side what is not their work, or not news to us. This can cost processes, so
    /// it waits until there is something to say. It returns whether anything of theirs is left.
    pub(super) fn narrow(&self, meeting: &mut Meeting<'_>) -> Found<bool> {
        let (ours, theirs) = (meeting.our_line, meeting.their_line);
        let path = meeting.their_path().to_owned();
        if let (Some(checkout), Some(_)) = (self.files_of(theirs), meeting.edited_at)
            && self.is_overlooked(checkout, &path)?
        {
            (meeting.theirs.content, meeting.edited_at) = (self.source.committed(&theirs.tip, &path)?, None);
        }
        if !self.is_live(theirs, meeting.edited_at)? || self.is_outdated(theirs, &path)? {
            return Ok(false);
        }
        for commit in &meeting.other_bases {
            let version = self.source.committed(commit, &meeting.base.path)?;
            meeting.ours.inherited.push(version.clone());
            meeting.theirs.inherited.push(version);
        }
        // Their changes that we have under other commit ids are where both sides really start.
        let shared = self.source.landed(&meeting.base.commit, &theirs.tip, &ours.tip, &[&path])?;
        if let Some(entry) = shared.get(&path) {
            meeting.start = self.source.content(entry.as_ref())?;
            meeting.theirs.moved_to.take_if(|_| meeting.ours.moved_to.as_ref() == Some(&path)).inspect(
                |path| {
                    meeting.base.path.clone_from(path);
                    meeting.ours.moved_to = None;
                },
            );
        }
        let inherited = self.inherited(theirs, ours, &path)?;
        let is_inherited_move = inherited.iter().any(Content::exists);
        meeting.theirs.inherited.extend(inherited);
        let has_moved = meeting.theirs.moved_to.is_some() && !is_inherited_move;
        Ok(meeting.theirs.changes(&meeting.start) || has_moved)
    }

    /// The versions of a file that a line shares with the trunk, by descent or by having landed there.
    pub(super) fn inherited(&self, line: &Line, other: &Line, path: &str) -> Found<Vec<Content>> {
        let mut versions = Vec::new();
        for fork in line.forks().iter().filter(|_| !line.is_trunk) {
            // Between two chosen lines, nobody else could be told of the trunk's changes.
            if self.chosen.len() < 2 && !self.source.holds_commit(other.heads(), fork)? {
                versions.push(self.source.committed(fork, path)?);
            }
            for trunk in &self.survey.trunk {
                if let Some(entry) = self.source.landed(fork, &line.tip, trunk, &[path])?.get(path) {
                    versions.push(self.source.content(entry.as_ref())?);
                }
            }
        }
        Ok(versions)
    }

    /// The conflicts between their side and some version of ours.
    pub(super) fn conflicts(&self, meeting: &Meeting<'_>, ours: &Side) -> Found<Vec<Conflict>> {
        if ours.content == meeting.start && ours.moved_to.is_none() {
            return Ok(Vec::new());
        }
        Ok(merge::conflicts(&meeting.start, ours, &meeting.theirs, self.rules(meeting.our_path())?.driver))
    }

    pub(super) fn finding(&self, meeting: &Meeting<'_>, conflict: Conflict) -> Found<Finding> {
        let path = meeting.our_path();
        Ok(Finding {
            line: meeting.our_line.name.clone(),
            with: self.author(meeting, &conflict.theirs.changes)?,
            path: path.to_owned(),
            their_path: meeting.their_other_path(),
            base: meeting.base.clone(),
            is_quiet: self.config.is_quiet(path) || self.rules(path)?.is_uncertain,
            conflict,
        })
    }

    /// Their line, with the state of these changes in particular.
    pub(super) fn author(&self, meeting: &Meeting<'_>, changes: &[ChangeId]) -> Found<Author> {
        let line = meeting.their_line;
        let Some(edited_at) = meeting.edited_at else { return Ok(line.author(true, 0)) };
        let committed =
            merge::change_ids(&meeting.start, &self.source.committed(&line.tip, meeting.their_path())?);
        Ok(line.author(!changes.is_empty() && changes.iter().all(|id| committed.contains(id)), edited_at))
    }

    /// The conflicts that a file has as both lines stand, between the work of each.
    pub(super) fn standing(&self, ours: &Line, theirs: &Line, path: &str) -> Found<Vec<Finding>> {
        let Some(mut meeting) = self.meet(ours, theirs, path)? else {
            let misplaced = self.misplaced(ours, theirs, path)?;
            return Ok(Vec::from_iter(
                misplaced.filter(|_| self.present(ours, path).is_ok_and(|it| it.content.exists())),
            ));
        };
        if self.conflicts(&meeting, &meeting.ours)?.is_empty() || !self.narrow(&mut meeting)? {
            return Ok(Vec::new());
        }
        let inherited = self.inherited(ours, theirs, meeting.our_path())?;
        meeting.ours.inherited.extend(inherited);
        self.conflicts(&meeting, &meeting.ours)?.into_iter().map(|it| self.finding(&meeting, it)).collect()
    }
}
