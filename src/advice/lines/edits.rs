//! Applies a call's edits in memory, to learn what it would make of each file.

use std::{fs, path::Path};

use crate::{
    advice::observe,
    clients::edit::{Applied, Change, Edit},
    code::content::Content,
    forecast::{lines, lines::Lines, report::Finding},
    git::checkout::canonical,
    project::Workspace,
};

/// A larger file is checked after its edit instead.
const LARGEST_FILE: u64 = 16 << 20;
const MOST_EDITS: usize = 5000;
/// A call on more files than this is not searched for renames.
const MOST_PAIRED: usize = 40;

/// What has become of one file so far.
struct EditedFile {
    /// Where it was before the call.
    origin: String,
    path: String,
    state: State,
}

#[derive(Clone, PartialEq)]
enum State {
    Unchanged,
    Written(Vec<u8>),
    Deleted,
    /// Only the disk will tell, after the call.
    Unknown,
}

/// What a call's edits would make of their files.
#[derive(Default)]
pub(super) struct Outcome(Vec<EditedFile>);

impl Outcome {
    /// The new conflicts that the edits would cause, as far as their results can be known.
    pub(super) fn check(&self, lines: &Lines) -> Vec<Finding> {
        lines.check_edits(&Vec::from_iter(self.0.iter().filter_map(EditedFile::as_edit)))
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|file| [&*file.origin, &*file.path])
    }
}

pub(super) fn dry_run(edits: &[Edit], workspace: &Workspace, lines: &Lines) -> Outcome {
    let Some(root) = workspace.root().filter(|_| lines.has_others()) else { return Outcome::default() };
    let mut dry_run = DryRun { root, files: Vec::new() };
    for edit in edits.iter().take(MOST_EDITS) {
        let inside = |path: &str| observe::area(workspace, path).map(|area| area.path().to_owned());
        let (from, to) = (inside(&edit.path), edit.moved_to.as_deref().map(inside));
        match (from, to) {
            (None, to) => to.flatten().into_iter().for_each(|to| dry_run.set(&to, State::Unknown)),
            (Some(from), to) if is_folder(&root.join(&from)) => {
                let is_known = matches!(edit.change, Change::Delete | Change::Keep);
                let folder = from.trim_end_matches('/');
                for file in if is_known { lines.files_below(folder) } else { Vec::new() } {
                    let below =
                        |to: &String| format!("{}{}", to.trim_end_matches('/'), &file[folder.len()..]);
                    dry_run.apply(edit, &file, to.as_ref().map(|to| to.as_ref().map(below)));
                }
            }
            (Some(from), to) => dry_run.apply(edit, &from, to),
        }
    }
    dry_run.pair_renames();
    Outcome(dry_run.files)
}

impl EditedFile {
    fn as_edit(&self) -> Option<lines::Edit<'_>> {
        let moves_to = Some(self.path.as_str()).filter(|path| *path != self.origin);
        let (moves_to, text) = match &self.state {
            State::Unchanged => (Some(moves_to?), None),
            State::Written(text) => (moves_to, Some(text.as_slice())),
            State::Deleted => (None, None),
            State::Unknown => return None,
        };
        Some(lines::Edit { path: &self.origin, moves_to, text })
    }
}

struct DryRun<'a> {
    root: &'a Path,
    files: Vec<EditedFile>,
}

impl DryRun<'_> {
    /// `to` is there for a move, and holds nothing if the file leaves the project.
    fn apply(&mut self, edit: &Edit, path: &str, to: Option<Option<String>>) {
        let is_write = !matches!(edit.change, Change::Delete | Change::Keep);
        let target = is_write.then(|| self.link_target(path)).flatten();
        let path = target.as_deref().unwrap_or(path);
        let state = match (&edit.change, self.file(path).state.clone()) {
            (Change::Delete, _) => State::Deleted,
            (Change::Keep, state) => state,
            (_, State::Written(text)) => applied(edit, Some(&text)),
            (_, State::Deleted) => applied(edit, None),
            (Change::Unknown, _) | (_, State::Unknown) => State::Unknown,
            (_, State::Unchanged) => {
                self.read(path).map_or(State::Unknown, |text| applied(edit, text.as_deref()))
            }
        };
        match to {
            None => self.set(path, state),
            Some(None) => self.set(path, State::Deleted),
            // To git, a move onto another file deletes one and changes the other.
            Some(Some(to)) if self.root.join(&to).is_file() || self.files.iter().any(|it| it.path == to) => {
                let content = || self.read(path).flatten().map_or(State::Unknown, State::Written);
                let state = if state == State::Unchanged { content() } else { state };
                self.set(path, State::Deleted);
                self.set(&to, state);
            }
            Some(Some(to)) => {
                let file = self.file(path);
                (file.path, file.state) = (to, state);
            }
        }
    }

    /// To git, a file that is deleted while a like one is added has moved.
    fn pair_renames(&mut self) {
        let is_deleted = |file: &&EditedFile| file.state == State::Deleted && self.files.len() <= MOST_PAIRED;
        for old in Vec::from_iter(self.files.iter().filter(is_deleted).map(|file| file.path.clone())) {
            let added = |file: &EditedFile| match &file.state {
                State::Written(text) if !self.root.join(&file.origin).exists() => Some(Content::of(text)),
                _ => None,
            };
            let score = |file| added(file)?.rename_score(&Content::of(&self.read(&old)??));
            let scores = self.files.iter().enumerate().filter_map(|(at, file)| Some((score(file)?, at)));
            if let Some((_, at)) = scores.max() {
                let EditedFile { path, state, .. } = self.files.remove(at);
                let file = self.file(&old);
                (file.path, file.state) = (path, state);
            }
        }
    }

    fn set(&mut self, path: &str, state: State) {
        self.file(path).state = state;
    }

    fn file(&mut self, path: &str) -> &mut EditedFile {
        let known = self.files.iter().position(|file| file.path == path);
        let at = known.unwrap_or_else(|| {
            let has_left = self.files.iter().any(|file| file.origin == path);
            let state = if has_left { State::Deleted } else { State::Unchanged };
            self.files.push(EditedFile { origin: path.to_owned(), path: path.to_owned(), state });
            self.files.len() - 1
        });
        &mut self.files[at]
    }

    /// What a file that is still unchanged holds, or that there is none. Nothing if it cannot be read.
    fn read(&self, path: &str) -> Option<Option<Vec<u8>>> {
        let origin = self.files.iter().find(|file| file.path == path).map_or(path, |file| &file.origin);
        let file = self.root.join(origin);
        match fs::symlink_metadata(&file) {
            Ok(found) if found.is_file() && found.len() <= LARGEST_FILE => fs::read(file).ok().map(Some),
            Ok(_) => None,
            Err(_) => Some(None),
        }
    }

    /// A write to a link changes the file that it leads to, as `CLAUDE.md` often does to `AGENTS.md`.
    fn link_target(&self, path: &str) -> Option<String> {
        let real = canonical(&self.root.join(path)).ok()?;
        Some(real.strip_prefix(self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }
}

fn applied(edit: &Edit, before: Option<&[u8]>) -> State {
    match edit.apply(before) {
        Applied::Written(text) => State::Written(text),
        Applied::Deleted => State::Deleted,
        Applied::CannotTell => State::Unknown,
    }
}

fn is_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| found.is_dir())
}
