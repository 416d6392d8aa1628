//! What an agent's own worktree holds, and which other worktrees a look has covered.

use std::path::Path;

use super::{Lines, disk::is_in_inner_repository, line::Line, stamp};
use crate::{
    forecast::report::Role,
    notes::{footprint::Footprint, shared_branch::is_file_path},
};

/// For more files than this, one scan of each worktree is quicker than reading them all in each.
const SWEEP_FILES: usize = 200;

impl Lines {
    pub(crate) fn has_others(&self) -> bool {
        self.expects_far_lines || self.others().next().is_some()
    }

    /// The files that differ from the reader's commit. It scans the worktree.
    pub(crate) fn uncommitted_files(&self) -> Vec<String> {
        let reader = self.reader().filter(|_| self.has_others());
        let scanned = reader.and_then(|reader| self.note(self.uncommitted(reader)));
        scanned.iter().flat_map(|changes| changes.keys().cloned()).collect()
    }

    /// The files that the reader's commits change since it left the default branch.
    pub(crate) fn committed_files(&self) -> impl Iterator<Item = String> {
        self.reader().into_iter().flat_map(|reader| reader.paths.listed()).map(str::to_owned)
    }

    /// The files that the reader has moved, each as its new path and the one that other lines know. A move that is
    /// not committed is looked for only among `at_hand`.
    pub(crate) fn own_moves<'a>(&self, at_hand: impl Iterator<Item = &'a str>) -> Vec<(String, String)> {
        let Some(reader) = self.reader() else { return Vec::new() };
        let Some(base) = self.note(self.shared_ancestry(reader)).and_then(|it| it.bases.into_iter().next())
        else {
            return Vec::new();
        };
        let committed = self.note(self.source.changes(&base, &reader.tip)).unwrap_or_default();
        let committed = committed.iter().filter_map(|it| Some((it.path.clone(), it.moved_from.clone()?)));
        let origin = |path: &str| Some((path.to_owned(), self.note(self.origin(reader, &base, path))??));
        committed.chain(at_hand.filter(|path| is_file_path(path)).filter_map(origin)).collect()
    }

    pub(crate) fn has_uncommitted(&self, path: &str) -> bool {
        self.reader()
            .and_then(|reader| self.present(reader, path).ok())
            .is_some_and(|it| it.edited_at.is_some())
    }

    /// The files in one of the reader's folders, other than those that git ignores.
    pub(crate) fn files_below(&self, folder: &str) -> Vec<String> {
        let arguments = ["--literal-pathspecs", "ls-files", "-z", "-co", "--exclude-standard", "--", folder];
        let listed = self.has_others().then(|| self.note(self.source.ask(&arguments, ""))).flatten();
        let is_below = |path: &&str| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        listed.unwrap_or_default().split('\0').filter(is_below).map(str::to_owned).collect()
    }

    /// Call it before asking about this many files.
    pub(crate) fn prepare_for(&self, files: usize) {
        if files > SWEEP_FILES {
            self.source.in_half_the_time(|| self.others().for_each(|line| drop(self.uncommitted(line))));
        }
    }

    /// Changes whenever a ref does, or this file in any worktree. There is none just after a change.
    pub(crate) fn stamp(&self, path: &str) -> Option<u32> {
        let roots = self.survey.lines.iter().filter_map(Line::worktree);
        let files = stamp::digest(roots.map(|root| root.join(path)))?;
        Some((files ^ self.survey.stamp.digest()? ^ xxhash_rust::xxh3::xxh3_64(path.as_bytes())) as u32)
    }

    /// Whether the forecast speaks for the worktree in which a footprint was left, so that it need not.
    pub(crate) fn covers(&self, footprint: &Footprint) -> bool {
        let is_inner = || is_in_inner_repository(&self.source.git.root, footprint.area.path());
        let Some(reader) = self.reader().filter(|_| !is_inner()) else { return false };
        let is_there = |line: &&Line| match footprint.worktree.is_empty() {
            true => line.name == footprint.branch && line.far.is_none(),
            // A line that was published before the edit does not hold it.
            false if let Some(shared) = &line.far => {
                // What it has pushed to the default branch is in neither clone's lines until this one fetches.
                let is_known = !self.ahead.contains(&line.name) || line.paths.may_hold(footprint.area.path());
                is_known && shared.place == footprint.worktree && shared.published_at >= footprint.edited_at
            }
            false => line.place().as_ref() == Some(&footprint.worktree),
        };
        let Some(line) = self.survey.lines.iter().find(is_there) else {
            // The work of a worktree that has been removed is on its branch, or gone.
            let here = reader.checkout.as_ref().map(|checkout| checkout.host.place_of(Path::new("")));
            let root = here.and_then(|here| footprint.worktree.strip_prefix(&here));
            return root.is_some_and(|root| !Path::new(root).exists());
        };
        let are_rivals = [reader, line].into_iter().any(|line| self.selection().is_ignored(line));
        let are_related = || {
            line.forks().first().is_some_and(|fork| reader.forks().contains(fork))
                || self.source.ancestry(&line.tip, reader.heads()).is_ok_and(|it| !it.bases.is_empty())
        };
        line.name != reader.name
            && (are_rivals || !self.missed.borrow().contains(&line.name) && are_related())
    }

    /// The name under which landed work can be brought in.
    pub(crate) fn landing_name(&self) -> String {
        let defaults = self.survey.lines.iter().filter(|line| line.role == Role::Default);
        defaults.max_by_key(|line| line.committed_at).map(|line| line.name.clone()).unwrap_or_default()
    }
}
