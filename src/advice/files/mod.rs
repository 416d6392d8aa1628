//! What the disk has at the areas that marks name.

mod anchors;
mod branches;
mod named;

use std::{
    collections::HashMap,
    fs,
    fs::{File, OpenOptions},
    io,
    io::{ErrorKind, Read, Seek, SeekFrom},
    path::Path,
    rc::Rc,
    time::Duration,
};

use xxhash_rust::xxh3::Xxh3Default;

use crate::{
    base::{budget::Budget, platform::files::open_unless_link},
    code::content::LARGEST_TEXT,
    forecast::PastMoves,
    git::{CommitId, Freshness, Repository, checkout::canonical},
    notes::{
        anchor::{Code, Condition, LineRange},
        area::Area,
        mark::{Drift, Entry, Gathered, Mark, MoveGuess},
        observation::File as ObservedFile,
        trace::Fingerprint,
    },
    project::{Workspace, location::companion},
};

/// Of a file larger than this, only this much of the start and `TAIL_BYTES` of the end are hashed.
const HEAD_BYTES: usize = 4 * 1024 * 1024;
const TAIL_BYTES: usize = 32 * 1024;
const PIECE_BYTES: usize = 2 * TAIL_BYTES;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileState {
    Present(Fingerprint),
    Missing,
    /// Not a regular file inside the project, or not readable.
    Unknown,
}

impl FileState {
    pub(crate) fn fingerprint(self) -> Option<Fingerprint> {
        if let Self::Present(fingerprint) = self { Some(fingerprint) } else { None }
    }
}

/// The files of a worktree, each read once at most.
pub(crate) struct Files<'a> {
    workspace: &'a Workspace,
    states: HashMap<String, FileState>,
    moves: HashMap<(String, String), bool>,
    codes: HashMap<String, Option<Rc<Code>>>,
    repo: Option<Rc<Repository>>,
    budget: Budget,
    /// The moves in history, and whether the uncommitted ones have been added.
    past_moves: Option<(PastMoves, bool)>,
    /// The lines at hand, by the key of their file.
    pub(super) focus: HashMap<String, Vec<LineRange>>,
}

impl<'a> Files<'a> {
    pub(crate) fn of(workspace: &'a Workspace) -> Self {
        let budget = Budget::starting_now();
        Self::within(
            workspace,
            workspace.git().map(|git| Rc::new(Repository::new(git, budget.for_gathering()))),
            budget,
        )
    }

    /// For an event, which has a look at the repository and a budget already.
    pub(super) fn within(workspace: &'a Workspace, repo: Option<Rc<Repository>>, budget: Budget) -> Self {
        Self {
            workspace,
            states: HashMap::new(),
            moves: HashMap::new(),
            codes: HashMap::new(),
            repo,
            budget,
            past_moves: None,
            focus: HashMap::new(),
        }
    }

    pub(crate) fn workspace(&self) -> &'a Workspace {
        self.workspace
    }

    pub(crate) fn state(&mut self, area: &Area) -> FileState {
        *self.states.entry(area.path().to_owned()).or_insert_with(|| self.workspace.file_state(area))
    }

    pub(crate) fn observe(&mut self, area: Area) -> ObservedFile {
        let state = self.state(&area);
        let is_folder = state == FileState::Unknown
            && self.workspace.root().is_some_and(|root| root.join(area.path()).is_dir());
        let content = state.fingerprint();
        let is_new = content.is_some() && self.is_missing_from_head(&area);
        let earlier = content.and_then(|_| self.past_moves(is_new)).map(|moves| moves.before(area.path()));
        let renamed_from = Vec::from_iter(earlier.into_iter().flatten().map(Area::of_file));
        ObservedFile { area, content, is_folder, focus: None, renamed_from }
    }

    /// Lists the notes whose files have moved under their present paths.
    pub(crate) fn follow_moves(&mut self, gathered: &mut Gathered) {
        for entry in &mut gathered.entries {
            let is_on_file = matches!(&entry.mark, Mark::Trace(trace) if trace.origin.fingerprint.is_some());
            if is_on_file && self.state(entry.area()) == FileState::Missing {
                let mut later = std::mem::take(&mut entry.later_paths);
                let is_uncommitted = !self.is_missing_from_head(entry.area());
                let moves = self.past_moves(is_uncommitted).map(|moves| moves.after(entry.area().path()));
                later.extend(moves.into_iter().flatten().map(Area::of_file));
                entry.moved_to = later.into_iter().find(|new| self.state(new).fingerprint().is_some());
            }
        }
    }

    fn repo(&self) -> Option<Rc<Repository>> {
        self.repo.clone()
    }

    fn is_missing_from_head(&self, area: &Area) -> bool {
        let entry = self.repo.as_ref().and_then(|repo| repo.entry(repo.git.head_commit()?, area.path()).ok());
        entry == Some(None)
    }

    /// Finding uncommitted moves needs a scan of the worktree, so it is done only for a file that is new or gone.
    fn past_moves(&mut self, wants_uncommitted: bool) -> Option<&PastMoves> {
        let (repo, deadline) = (self.repo()?, self.budget.for_optional_work());
        let (moves, has_uncommitted) =
            self.past_moves.get_or_insert_with(|| (repo.by(deadline, || PastMoves::of(&repo)), false));
        if wants_uncommitted && !std::mem::replace(has_uncommitted, true) {
            // A move that is not found in time is found by a later event, or once it is committed.
            let _ =
                repo.by(self.budget.for_optional_work(), || moves.add_uncommitted(&repo, Freshness::Recent));
        }
        Some(moves)
    }

    /// There is none of a binary or huge file.
    pub(crate) fn code(&mut self, area: &Area) -> Option<Rc<Code>> {
        let root = self.workspace.root().filter(|_| area.is_inside())?;
        let read = || {
            let file = open(root, &root.join(area.path())).ok()??;
            let size = Some(file.metadata().ok()?.len()).filter(|size| *size <= LARGEST_TEXT as u64)?;
            let mut text = Vec::with_capacity(size as usize);
            file.take(LARGEST_TEXT as u64).read_to_end(&mut text).ok()?;
            memchr::memchr(0, &text).is_none().then(|| Rc::new(Code::new(area.path(), text)))
        };
        self.codes.entry(area.path().to_owned()).or_insert_with(read).clone()
    }

    /// It reads a file only for a trace that was left on one.
    pub(crate) fn drift(&mut self, entry: &Entry) -> Drift {
        let Mark::Trace(trace) = &entry.mark else { return Drift::Same };
        let is_on_part = !trace.area.place().is_empty();
        if let Some(located) = entry.located.clone().or_else(|| is_on_part.then(|| self.find(entry)?.0)?) {
            return if located.condition == Condition::Same { Drift::Same } else { Drift::Changed };
        }
        match trace.origin.fingerprint.map(|then| (then, self.state(entry.area()))) {
            Some((_, FileState::Missing)) => Drift::Gone,
            Some((then, FileState::Present(now))) if then != now => Drift::Changed,
            _ => Drift::Same,
        }
    }

    /// Keeps the notes from earlier paths that the disk bears out. Gives the moves that it confirms.
    pub(crate) fn settle(&mut self, gathered: &mut Gathered) -> Vec<(Area, Area)> {
        for entry in &mut gathered.entries {
            let mut guesses = std::mem::take(&mut entry.rests_on);
            guesses
                .retain(|guess| !matches!(guess, MoveGuess::Vacant(old) if self.has_code_left(old, entry)));
            entry.rests_on = guesses;
        }
        gathered.settle(|guess| self.confirms(guess))
    }

    pub(crate) fn confirms(&mut self, guess: &MoveGuess) -> bool {
        match guess {
            MoveGuess::Vacant(old) => self.state(old) == FileState::Missing,
            MoveGuess::Moved { old, new, head } => {
                let paths = (old.path().to_owned(), new.path().to_owned());
                self.state(old) == FileState::Missing
                    && *self.moves.entry(paths).or_insert_with(|| {
                        !self.repo.as_ref().is_some_and(|repo| had_both(repo, old, new, head))
                    })
            }
        }
    }
}

/// Whether `new` stood beside `old` where the note on `old` was left. One is then a copy of the other.
fn had_both(repo: &Repository, old: &Area, new: &Area, head: &str) -> bool {
    let holds_both =
        |root: &std::path::PathBuf| [old, new].iter().all(|area| root.join(area.path()).exists());
    let was_committed = |head: CommitId| repo.entry(head, new.path()).is_ok_and(|entry| entry.is_some());
    repo.git.worktrees().iter().any(holds_both) || CommitId::parse(head).is_some_and(was_committed)
}

impl Workspace {
    pub(crate) fn was_modified_within(&self, area: &Area, span: Duration) -> bool {
        let modified =
            self.root().and_then(|root| fs::metadata(root.join(area.path())).ok()?.modified().ok());
        modified.is_some_and(|time| time.elapsed().unwrap_or_default() < span)
    }

    fn file_state(&self, area: &Area) -> FileState {
        let Some(root) = self.root().filter(|_| area.is_inside()) else { return FileState::Unknown };
        match fingerprint(root, &root.join(area.path())) {
            Ok(Some(fingerprint)) => FileState::Present(fingerprint),
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                let is_left_out =
                    self.git().is_some_and(|git| !git.has_worktree() || git.leaves_out(area.path()));
                if is_left_out { FileState::Unknown } else { FileState::Missing }
            }
            Ok(None) | Err(_) => FileState::Unknown,
        }
    }
}

pub(crate) fn fingerprint(root: &Path, path: &Path) -> io::Result<Option<Fingerprint>> {
    open(root, path)?.map(|file| hash(&file, file.metadata()?.len())).transpose()
}

/// Only a regular file inside the project is opened.
fn open(root: &Path, path: &Path) -> io::Result<Option<File>> {
    if !fs::metadata(path)?.is_file() {
        return Ok(None);
    }
    let real = canonical(path)?;
    if !real.starts_with(root) || is_open_database(&real) {
        return Ok(None);
    }
    open_unless_link(OpenOptions::new().read(true), &real).map(Some)
}

/// An open database is never read, because it may be the store, and closing any descriptor of a file drops
/// all of this process's locks on that file.
fn is_open_database(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b"-shm") || companion(path, "-shm").exists()
}

/// Lengths are counted without carriage returns, so that line ends do not shift what is hashed.
pub(crate) fn hash(mut file: impl Read + Seek, size: u64) -> io::Result<Fingerprint> {
    let mut piece = Vec::with_capacity(size.min(PIECE_BYTES as u64) as usize);
    let (mut hasher, mut hashed) = (Xxh3Default::new(), 0);
    for _ in 0..size.min(2 * HEAD_BYTES as u64).div_ceil(PIECE_BYTES as u64) {
        read_piece(&mut file, &mut piece)?;
        piece.truncate(HEAD_BYTES - hashed);
        hasher.update(&piece);
        hashed += piece.len();
        if hashed == HEAD_BYTES {
            file.seek(SeekFrom::End(-(PIECE_BYTES as i64)))?;
            read_piece(&mut file, &mut piece)?;
            hasher.update(&piece[piece.len().saturating_sub(TAIL_BYTES)..]);
            break;
        }
    }
    // The high bit keeps a hash apart from the values that mean "none" and "empty".
    Ok(if hashed == 0 { Fingerprint::EMPTY_FILE } else { Fingerprint((hasher.digest() | 1 << 63) as i64) })
}

fn read_piece(file: &mut impl Read, piece: &mut Vec<u8>) -> io::Result<()> {
    piece.clear();
    file.take(PIECE_BYTES as u64).read_to_end(piece)?;
    if memchr::memchr(b'\r', piece).is_some() {
        piece.retain(|byte| *byte != b'\r');
    }
    Ok(())
}
