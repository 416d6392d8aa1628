//! What each line of work changes as a whole, and how far a change has come.

use std::{cmp::Reverse, collections::HashSet, rc::Rc};

use super::{Lines, disk, line::Line, process::Found};
use crate::{
    code::{content::Content, diff::ChangeId},
    forecast::{
        merge::change_ids,
        report::{Followed, Incomplete, Progress, Role, Work},
    },
};

impl Lines {
    /// Up to `most` other lines with changes that the reader lacks, the nearest and newest first.
    /// The default branch is among them only for what is uncommitted in its worktree.
    pub(crate) fn at_work(&self, most: usize) -> Vec<Work> {
        let Some(reader) = self.reader() else { return Vec::new() };
        self.scan_worktrees();
        let (worktrees, branches): (Vec<&Line>, _) = self.others().partition(|line| line.is_in_progress());
        let mut told = HashSet::new();
        let mut work = |line: &Line| {
            let work = self.note(self.work(line, Some(reader)))??;
            (!work.by.is_committed
                || told.insert(line.newest_commit().to_owned()) && told.insert(line.name.clone()))
            .then_some(work)
        };
        let mut found: Vec<Work> = worktrees.into_iter().filter_map(&mut work).collect();
        found.sort_by_key(|work| Reverse(work.by.changed_at));
        found.truncate(most);
        let room = most - found.len();
        found.extend(branches.into_iter().filter_map(work).take(room));
        found
    }

    /// Scans the worktrees, the longest unscanned first. Those that time does not reach count as last seen.
    pub(super) fn scan_worktrees(&self) {
        let kept = |line| Some((self.last_scan(line), self.files_of(line)?.root.clone(), line));
        let mut scans: Vec<_> = self.others().filter_map(kept).collect();
        scans.sort_by_key(|(last, ..)| last.as_ref().map(|(time, _)| *time));
        self.source.in_half_the_time(|| {
            for (last, root, line) in scans {
                match (self.scan(line), last) {
                    (Ok(_), _) => {}
                    (Err(Incomplete::Unfinished), Some((_, changes))) => {
                        self.last_scans.put(root, Rc::new(changes))
                    }
                    (Err(gap), _) => {
                        self.note(Err::<(), _>(gap));
                        self.last_scans.put(root, Rc::default());
                    }
                }
            }
        });
    }

    /// A line's own work that has not landed, and that `reader` lacks.
    pub(super) fn work(&self, line: &Line, reader: Option<&Line>) -> Found<Option<Work>> {
        if let Some(shared) = &line.far {
            return self.far_work(line, shared);
        }
        let last_scan = line.worktree().and_then(|root| self.last_scans.get(&root.to_owned()));
        let uncommitted = last_scan.map_or_else(|| self.uncommitted(line), Ok)?;
        let root = line.worktree().unwrap_or(&self.source.git.root);
        let mut edits: Vec<_> = uncommitted.keys().map(|path| (disk::edited_at(root, path), path)).collect();
        edits.sort_by_key(|(time, _)| Reverse(*time));
        let edited_at = edits.first().map(|(time, _)| *time);
        if !self.selection().is_recent(line, line.committed_at.max(edited_at.unwrap_or(0))) {
            return Ok(None);
        }
        let mut files: Vec<String> = edits.into_iter().map(|(_, path)| path.clone()).collect();
        files.extend(
            self.unlanded_files(line, reader)?.into_iter().filter(|it| !uncommitted.contains_key(it)),
        );
        // A commit that is undone on the disk is no change.
        if let Some(fork) = line.forks().first().filter(|_| line.own_commits() > 0) {
            let is_undone = |path: &str| {
                Ok::<_, Incomplete>(self.present(line, path)?.content == self.source.committed(fork, path)?)
            };
            files.retain(|it| {
                !uncommitted.contains_key(it) || !line.paths.may_hold(it) || is_undone(it) != Ok(true)
            });
        }
        files.sort_by_key(|path| self.config.is_quiet(path));
        let by = line.author(edited_at.is_none(), edited_at.unwrap_or(0).max(line.committed_at));
        Ok((!files.is_empty()).then_some(Work { by, files }))
    }

    pub(super) fn unlanded_files(&self, line: &Line, reader: Option<&Line>) -> Found<Vec<String>> {
        // Without a default branch, what the main worktree has and the reader lacks is its work.
        let lacked = |reader: &Line| self.source.ancestry(&line.tip, reader.heads());
        let stand_in =
            reader.filter(|_| line.is_trunk && line.role != Role::Default).map(lacked).transpose()?;
        let Some(fork) = stand_in.as_ref().map_or(line.forks(), |it| &it.bases).first() else {
            return Ok(Vec::new());
        };
        let changes = self.source.changes(fork, &line.tip)?;
        let ends = changes
            .iter()
            .flat_map(|it| [Some((&it.path, &it.after)), it.moved_from.as_ref().zip(Some(&None))]);
        let mut ends: Vec<_> = ends.flatten().collect();
        let mut holders: Vec<(String, &str)> =
            self.survey.trunk.iter().map(|it| (fork.clone(), &**it)).collect();
        if let Some(reader) = reader.filter(|reader| reader.own_commits() > 0 && !ends.is_empty())
            && let Some(base) = lacked(reader)?.bases.first()
        {
            let since = self.source.changes(base, &line.tip)?;
            let since: HashSet<&String> =
                since.iter().flat_map(|it| it.moved_from.iter().chain([&it.path])).collect();
            ends.retain(|(path, _)| since.contains(path));
            holders.push((base.clone(), &reader.tip));
        }
        for (base, holder) in holders {
            let paths: Vec<&str> = ends.iter().map(|(path, _)| path.as_str()).collect();
            let landed = self.source.landed(&base, &line.tip, holder, &paths)?;
            ends.retain(|(path, entry)| landed.get(*path) != Some(entry));
        }
        Ok(ends.into_iter().map(|(path, _)| path.clone()).collect())
    }

    /// The same change, if it has since been committed or has landed.
    pub(crate) fn follow(&self, followed: &Followed) -> Option<Followed> {
        self.note(self.moved_on(followed))?.filter(|now| now.progress > followed.progress)
    }

    fn moved_on(&self, followed: &Followed) -> Found<Option<Followed>> {
        let start = self.source.committed(&followed.base.commit, &followed.base.path)?;
        let changes_in = |content: Content| -> Vec<ChangeId> {
            // A moved file is changed by being at its new path, and not by being absent there.
            let is_moved = followed.path != followed.base.path;
            let is_changed = if is_moved { content.exists() } else { content != start };
            if is_changed { change_ids(&start, &content) } else { Vec::new() }
        };
        let mut now = followed.clone();
        if let Some(line) = self.line(&followed.line) {
            let present = self.present(line, &followed.path)?;
            // Its author may have worked on before committing.
            let is_settled = present.edited_at.is_none();
            let in_tip = || self.source.committed(&line.tip, &followed.path);
            let committed = changes_in(if is_settled { present.content } else { in_tip()? });
            let deletion = ChangeId::of_whole(&Content::Absent);
            let is_rework = |new: &ChangeId, old: &ChangeId| {
                is_settled && new.place == old.place && ![*new, *old].contains(&deletion)
            };
            let same = |id: &ChangeId| committed.iter().find(|it| *it == id || is_rework(it, id));
            if let Some(changes) = followed.changes.iter().map(|id| same(id).copied()).collect() {
                now = Followed { changes, progress: Progress::Committed, ..now };
            }
        }
        for line in self.survey.lines.iter().filter(|line| line.role == Role::Default) {
            let landed = changes_in(self.source.committed(&line.tip, &followed.path)?);
            if now.changes.iter().all(|id| landed.contains(id)) {
                now.progress = Progress::Landed;
            }
        }
        Ok(Some(now))
    }
}
