//! Applies a call's edits in memory, to learn what it would make of each file.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use crate::{
    advice::gather::observe,
    base::platform::paths,
    clients::edit::{Applied, Change, Edit},
    forecast::{Checked, Snapshot},
    git::{RepoPath, Repository, checkout::canonical},
    project::Workspace,
};

/// A larger file is checked after its edit instead.
const LARGEST_FILE: u64 = 16 << 20;
const MOST_EDITS: usize = 5000;

/// What a file would be after the edits so far.
#[derive(Clone)]
enum Outcome {
    /// The file has the content that the disk has at this path now.
    Like(RepoPath),
    Written(Vec<u8>),
    Deleted,
    /// Only the disk will tell, after the call.
    Unknown,
}

#[derive(Default)]
pub(super) struct DryRun {
    root: PathBuf,
    files: BTreeMap<RepoPath, Outcome>,
}

impl DryRun {
    pub(super) fn of(edits: &[Edit], workspace: &Workspace, repo: &Repository) -> Self {
        let mut dry_run = Self { root: repo.git.root.clone(), files: BTreeMap::new() };
        let inside = |path: &str, mend: fn(&Path) -> PathBuf| {
            let given = RepoPath::new(observe::area(workspace, path)?.path().trim_end_matches('/'))?;
            RepoPath::below(&repo.git.root, &mend(&repo.git.root.join(&given))).or(Some(given))
        };
        for edit in edits.iter().take(MOST_EDITS) {
            let to = edit.moved_to.as_deref().map(|to| inside(to, paths::in_real_folder));
            match (inside(&edit.path, paths::real_entry), to) {
                (None, to) => dry_run.files.extend(to.flatten().map(|to| (to, Outcome::Unknown))),
                (Some(folder), to)
                    if fs::symlink_metadata(dry_run.root.join(&folder)).is_ok_and(|it| it.is_dir()) =>
                {
                    let is_known = matches!(edit.change, Change::Delete | Change::Keep);
                    // The files of a folder that git cannot list are checked after the call.
                    let files = is_known.then(|| repo.files_below(&repo.git, &folder).ok()).flatten();
                    for file in files.unwrap_or_default() {
                        let below = |to: &RepoPath| RepoPath::inside(to, &file[folder.len() + 1..]);
                        dry_run.apply(edit, &file, to.as_ref().map(|to| to.as_ref().map(below)));
                    }
                }
                (Some(file), to) => dry_run.apply(edit, &file, to),
            }
        }
        dry_run
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.keys()
    }

    /// Lays the results that can be known over a snapshot of the worktree.
    pub(super) fn apply_to(&self, snapshot: &mut Snapshot<'_>) -> Checked<()> {
        // A move takes its content from the old path, so it comes before anything else is put there.
        for (path, outcome) in &self.files {
            if let Outcome::Like(origin) = outcome
                && origin != path
            {
                snapshot.rename(origin, path)?;
            }
        }
        self.files.iter().try_for_each(|(path, outcome)| match outcome {
            Outcome::Written(text) => snapshot.write(path, Some(text)),
            Outcome::Deleted => snapshot.write(path, None),
            Outcome::Like(_) | Outcome::Unknown => Ok(()),
        })
    }

    /// `to` is there for a move, and holds nothing if the file leaves the project.
    fn apply(&mut self, edit: &Edit, path: &RepoPath, to: Option<Option<RepoPath>>) {
        // A write to a link changes the file that it leads to, as `CLAUDE.md` often does to `AGENTS.md`.
        let target = || RepoPath::below(&self.root, &canonical(&self.root.join(path)).ok()?);
        let is_write = !matches!(edit.change, Change::Delete | Change::Keep);
        let path = is_write.then(target).flatten().unwrap_or_else(|| path.clone());
        let outcome =
            match (&edit.change, self.files.remove(&path).unwrap_or_else(|| Outcome::Like(path.clone()))) {
                (Change::Delete, _) => Outcome::Deleted,
                (Change::Keep, outcome) => outcome,
                (_, Outcome::Written(text)) => applied(edit, Some(&text)),
                (_, Outcome::Deleted) => applied(edit, None),
                (Change::Unknown, _) | (_, Outcome::Unknown) => Outcome::Unknown,
                (_, Outcome::Like(origin)) => {
                    self.read(&origin).map_or(Outcome::Unknown, |text| applied(edit, text.as_deref()))
                }
            };
        match to {
            None => self.files.extend([(path, outcome)]),
            Some(to) => {
                self.files.extend([(path, Outcome::Deleted)].into_iter().chain(to.map(|to| (to, outcome))))
            }
        }
    }

    /// What a file holds, or that there is none. The outer value is missing if it cannot be read.
    fn read(&self, path: &RepoPath) -> Option<Option<Vec<u8>>> {
        let file = self.root.join(path);
        match fs::symlink_metadata(&file) {
            Ok(found) if found.is_file() && found.len() <= LARGEST_FILE => fs::read(file).ok().map(Some),
            Ok(_) => None,
            Err(_) => Some(None),
        }
    }
}

fn applied(edit: &Edit, before: Option<&[u8]>) -> Outcome {
    match edit.apply(before) {
        Applied::Written(text) => Outcome::Written(text),
        Applied::Deleted => Outcome::Deleted,
        Applied::CannotTell => Outcome::Unknown,
    }
}
