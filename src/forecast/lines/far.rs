//! Other clones' lines of work, which a shared store knows only as patches.
//!
//! Each becomes a line like any other. Its tip is the newest of its commits that this clone has, and its
//! patches lie over that as a worktree's files do, so every question is answered by the same code.

use std::{cmp::Reverse, path::PathBuf, rc::Rc, time::Instant};

use super::{
    Lines,
    disk::{Status, Uncommitted, Version},
    history::parse_raw,
    line::{Line, Paths},
    objects::Entry,
    process::Found,
};
use crate::{
    code::{content::Content, diff::Diff},
    forecast::{
        patches::{is_among, replay},
        report::{Incomplete, Role, Work},
    },
    notes::shared_branch::{Patch, PeerBranches, SharedBranch, SharedChange},
};

/// How far back a file's history is searched for a change that has landed.
const MOST_VERSIONS: &str = "--max-count=30";

impl Lines {
    /// Says that other machines' lines are to come, so that this clone's are not all there is.
    pub(crate) fn expect_far_lines(&mut self) {
        self.expects_far_lines = true;
    }

    /// For the questions that come after a wait for the store.
    pub(crate) fn extend_deadline(&self, deadline: Instant) {
        self.source.deadline.set(self.source.deadline.get().max(Some(deadline)));
        self.source.close_objects();
    }

    pub(crate) fn note_gap(&self, gap: Incomplete) {
        self.gaps.borrow_mut().push(gap);
    }

    pub(crate) fn admit(&mut self, PeerBranches { mut lines, lacks_changes, .. }: PeerBranches) {
        if lacks_changes {
            self.note_gap(Incomplete::TooMuchElsewhere);
        }
        // In a stack, a shared change is put down to the lowest line. One without changes takes no other's name.
        lines.sort_by_key(|shared| {
            (shared.changes.is_empty(), shared.own_commits, Reverse(shared.changed_at))
        });
        for mut shared in lines {
            shared.shift_times(0, self.now);
            let checked = shared.check().map_err(|_| Incomplete::PartlyShared(shared.name.clone()));
            let Some(line) = self.note(checked.and_then(|()| self.far_line(shared))).flatten() else {
                continue;
            };
            let Some(shared) = line.far.clone() else { continue };
            if self.note(self.is_behind(&shared)) == Some(true) {
                self.note_gap(Incomplete::Unfetched);
                self.ahead.insert(line.name.clone());
            }
            let selection = self.selection();
            let counts = !selection.is_ignored(&line) && selection.is_recent(&line, line.committed_at);
            if counts && shared.is_cut {
                self.note_gap(Incomplete::PartlyShared(line.name.clone()));
            }
            if shared.is_cut || lacks_changes {
                self.missed.borrow_mut().insert(line.name.clone());
            } else if counts {
                // What it has pushed is a part of it.
                let is_pushed = |other: &Line| {
                    other.role == Role::Remote
                        && other.name.split_once('/').is_some_and(|(_, branch)| branch == shared.name)
                        && shared.commits.contains(&other.tip)
                        && !self.chosen.contains(&other.name)
                };
                self.survey.lines.retain(|other| !is_pushed(other));
            }
            let nearer = self.survey.lines.partition_point(|it| it.is_foremost() || it.role <= Role::Far);
            self.survey.lines.insert(nearer, line);
        }
    }

    fn far_line(&self, mut shared: SharedBranch) -> Found<Option<Line>> {
        if self.is_overtaken(&shared)? {
            shared.changes.retain(|_, change| !change.is_committed);
        }
        // A clone that has fetched since may start from a commit that this one lacks.
        let nearest = || self.survey.pushed_trunk.clone().or_else(|| self.survey.trunk.first().cloned());
        let Some(tip) = self.first_known(&shared.commits)?.or_else(nearest) else { return Ok(None) };
        let at_machine = format!("{}@{}", shared.name, shared.machine);
        let in_clone = format!("{at_machine}-{}", String::from_iter(shared.clone.chars().take(6)));
        let is_free = |name: &String| self.line(name).is_none() && self.default_branch() != Some(name);
        let name = [shared.name.clone(), at_machine].into_iter().find(is_free).unwrap_or(in_clone);
        let moved = shared.changes.values().filter_map(|change| change.moved_to.as_ref());
        Ok(Some(Line {
            committed_at: shared.changed_at,
            fork: Some(self.source.ancestry(&tip, &self.survey.trunk)?),
            paths: Paths::of(shared.changes.keys().chain(moved).map(String::as_str)),
            far: Some(Rc::new(shared)),
            ..Line::new(&name, Role::Far, &tip)
        }))
    }

    pub(super) fn far_version(&self, line: &Line, shared: &SharedBranch, path: &str) -> Found<Version> {
        self.versions.remember((PathBuf::from(format!("\0{}", line.name)), path.to_owned()), || {
            let known = self.source.committed(&line.tip, path)?;
            let unchanged = Version { content: known.clone(), edited_at: None };
            let Some((from, change)) = shared.change_at(path) else { return Ok(unchanged) };
            let Some(patches) = self.unlanded(line, from, change)? else { return Ok(unchanged) };
            let content = match change.result {
                Some(_) if change.moved_to.as_ref().is_some_and(|to| to != path) => Content::Absent,
                None => Content::Absent,
                Some(digest) if known.exists() && known.digest() == digest => known,
                Some(digest) if change.patches.is_none() => Content::Opaque(digest),
                Some(_) => {
                    let base = self.base_of(line, from, change)?;
                    let onto = if known.exists() { known } else { self.source.committed(&line.tip, from)? };
                    let onto = if matches!(onto, Content::Text(_)) { &onto } else { &base };
                    let replayed = Diff::between(&base, onto).and_then(|onto| replay(&patches, &onto));
                    replayed.ok_or_else(|| Incomplete::PartlyShared(line.name.clone()))?
                }
            };
            Ok(Version { content, edited_at: (!change.is_committed).then_some(shared.changed_at) })
        })
    }

    /// Whether a far line no longer changes a file, whatever the commits of it that this clone has may show.
    pub(super) fn is_outdated(&self, line: &Line, path: &str) -> Found<bool> {
        let Some(shared) = &line.far else { return Ok(false) };
        let Some((from, change)) = shared.change_at(path) else { return Ok(true) };
        Ok(self.unlanded(line, from, change)?.is_none())
    }

    fn base_of(&self, line: &Line, path: &str, change: &SharedChange) -> Found<Content> {
        let Some(id) = &change.base else { return Ok(Content::Absent) };
        let read = || self.source.content(Some(&Entry { mode: 0o100644, id: id.clone() }));
        let is_there = || {
            read()
                .map(|_| true)
                .or_else(|gap| if gap == Incomplete::MissingObject { Ok(false) } else { Err(gap) })
        };
        let is_in_tip = self.source.entry(&line.tip, path)?.is_some_and(|entry| entry.id == *id);
        if is_in_tip || self.until_refs_move(&("blob", id), is_there)? {
            return read();
        }
        let near = change.patches.iter().flatten().next().map(|patch| patch.from.saturating_add(1));
        Err(Incomplete::UnknownBase { line: line.name.clone(), path: path.to_owned(), near })
    }

    /// The patches that neither the default branch nor the reader has committed, or nothing if one of them
    /// has the whole change. The clone that published it may be gone, and so cannot be left to say.
    fn unlanded<'a>(
        &self,
        line: &Line,
        from: &str,
        change: &'a SharedChange,
    ) -> Found<Option<Vec<&'a Patch>>> {
        let path = change.moved_to.as_deref().unwrap_or(from);
        let mut left = Vec::from_iter(change.patches.iter().flatten());
        let Some(result) = change.result else {
            for trunk in &self.survey.trunk {
                if !self.source.has_file(trunk, path)? && !self.has_added(line, path)? {
                    return Ok(None);
                }
            }
            return Ok(Some(left));
        };
        for holder in self.survey.trunk.iter().chain(self.reader().map(|reader| &reader.tip)) {
            let Some(entry) = self.source.entry(holder, path)?.filter(|it| !it.is_folder()) else { continue };
            if change.moved_to.is_none() && change.base.as_ref() == Some(&entry.id) {
                continue;
            }
            for version in self.versions_since(holder, path, entry, change)? {
                let content = match self.source.content(Some(&version)) {
                    Err(Incomplete::MissingObject) => continue,
                    content => content?,
                };
                if content.digest() == result {
                    return Ok(None);
                }
                let base = if left.is_empty() { continue } else { self.base_of(line, from, change)? };
                if let Some(diff) = Diff::between(&base, &content) {
                    left.retain(|patch| !is_among(patch, &diff, &diff.hunks));
                }
                if left.is_empty() {
                    return Ok(None);
                }
            }
        }
        Ok(Some(left))
    }

    /// Whether the commits of it that this clone has add the file.
    fn has_added(&self, line: &Line, path: &str) -> Found<bool> {
        let Some(fork) = line.forks().first() else { return Ok(false) };
        Ok(self.source.has_file(&line.tip, path)? && !self.source.has_file(fork, path)?)
    }

    /// A file's versions from the commit's own back to the base of a change. Without a way there, only the first.
    fn versions_since(
        &self,
        commit: &str,
        path: &str,
        own: Entry,
        change: &SharedChange,
    ) -> Found<Vec<Entry>> {
        let steps = self.source.cache.remember(&("versions", self.source.depth, commit, path), || {
            let mut arguments = vec!["--literal-pathspecs", "-c", "log.follow=false", "log", MOST_VERSIONS];
            arguments.extend([
                "--no-show-signature",
                "--no-color",
                "--format=%H",
                "-z",
                "--raw",
                "--no-abbrev",
            ]);
            arguments.extend([
                "--no-renames",
                "--first-parent",
                "--diff-merges=first-parent",
                commit,
                "--",
                path,
            ]);
            let log = self.source.ask(&arguments, "")?;
            Ok::<_, Incomplete>(Vec::from_iter(parse_raw(&log).into_iter().flat_map(|(_, changes)| changes)))
        })?;
        let base = change.base.as_ref().filter(|_| change.moved_to.is_none());
        Ok(match steps.iter().position(|step| step.before.as_ref().map(|it| &it.id) == base) {
            Some(first) => steps.into_iter().take(first + 1).filter_map(|step| step.after).collect(),
            None => vec![own],
        })
    }

    pub(super) fn far_work(&self, line: &Line, shared: &SharedBranch) -> Found<Option<Work>> {
        let mut files = Vec::new();
        for (path, change) in &shared.changes {
            let Some((from, whole)) = shared.change_at(path) else { continue };
            match self.unlanded(line, from, whole) {
                Ok(None) => {}
                Ok(Some(_)) | Err(Incomplete::UnknownBase { .. }) => files.push((path, change.is_committed)),
                Err(gap) => return Err(gap),
            }
        }
        files.sort_by_key(|(path, is_committed)| (self.config.is_quiet(path), *is_committed));
        let by = line.author(files.iter().all(|(_, is_committed)| *is_committed), shared.changed_at);
        let files = Vec::from_iter(files.into_iter().map(|(path, _)| path.clone()));
        Ok((!files.is_empty()).then_some(Work { by, files }))
    }
}

/// All that may differ from the commit which stands for a far line's tip.
pub(super) fn changed_files(shared: &SharedBranch) -> Uncommitted {
    let status = |change: &SharedChange| match change {
        SharedChange { base: None, .. } => Status::Added,
        SharedChange { result: Some(_), moved_to: None, .. } => Status::Modified,
        _ => Status::Deleted,
    };
    shared.changes.iter().map(|(path, change)| (path.clone(), status(change))).collect()
}
