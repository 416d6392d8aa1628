//! The worktree's files, listed again from time to time while a page is open.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    hash::{Hash, Hasher},
    path::Path,
    rc::Rc,
    sync::Arc,
};

use super::{refreshed::Refreshed, tree::Tree};
use crate::{
    base::{budget::Deadline, text::fold},
    forecast::PastMoves,
    git::{self, Freshness, Git, RepoPath, Repository},
    project::{Workspace, location::DEFAULT_FILE},
};

const PAUSE_FACTOR: u32 = 10;

/// From this many tracked files up, the first picture does not wait for git to look at the disk.
const MANY_TRACKED: usize = 10_000;

/// A walk stops after this many entries, because outside git the folder may be a whole disk.
const MAX_WALKED: usize = 100_000;
const SKIPPED_FOLDERS: [&str; 5] = ["node_modules", "target", "__pycache__", "venv", "vendor"];

pub(super) struct Listing {
    pub(super) tree: Tree,
    pub(super) untracked: Vec<String>,
    /// By the key of a file that code has left, the files that it went to. Uncommitted moves count too.
    pub(super) moved: BTreeMap<String, Vec<RepoPath>>,
    paths: Vec<String>,
}

impl Hash for Listing {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.paths, &self.moved).hash(state);
    }
}

/// All the files, and those of them that git does not track.
type Paths = (Vec<String>, Vec<String>);

impl Listing {
    pub(super) fn follow(workspace: &Workspace) -> Arc<Refreshed<Self>> {
        let (first, workspace) = (Self::first(workspace), workspace.clone());
        // Reading history can take seconds, so the first picture does not wait for the moves.
        let look =
            move || Self { moved: workspace.git().map(moves_in).unwrap_or_default(), ..Self::of(&workspace) };
        Refreshed::new(first, PAUSE_FACTOR, look)
    }

    /// Whether this is a file's exact path. No ignored file is listed.
    pub(super) fn has(&self, path: &str) -> bool {
        self.paths.binary_search_by(|listed| listed.as_str().cmp(path)).is_ok()
    }

    /// A large repository starts from git's index alone, which takes a tenth of the time of a full listing.
    fn first(workspace: &Workspace) -> Self {
        let tracked = workspace.git().and(workspace.root()).and_then(|root| list_with_git(root, &[]));
        tracked
            .filter(|(paths, _)| paths.len() >= MANY_TRACKED)
            .map_or_else(|| Self::of(workspace), Self::of_paths)
    }

    fn of(workspace: &Workspace) -> Self {
        let on_disk = ["--others", "--deleted", "--exclude-standard"];
        let list = |root| {
            workspace.git().and_then(|_| list_with_git(root, &on_disk)).unwrap_or_else(|| {
                let paths = walk(root);
                (paths.clone(), paths)
            })
        };
        Self::of_paths(workspace.root().map(list).unwrap_or_default())
    }

    fn of_paths((mut paths, untracked): Paths) -> Self {
        paths.sort_unstable();
        Self { tree: Tree::of_files(&paths), untracked, moved: BTreeMap::new(), paths }
    }
}

fn moves_in(git: &Git) -> BTreeMap<String, Vec<RepoPath>> {
    let repo = Rc::new(Repository::new(git, Deadline::Never));
    let (mut moves, mut by_old_key) = (PastMoves::of(&repo), BTreeMap::<_, Vec<_>>::new());
    // The next listing tries again.
    let _ = moves.add_uncommitted(&repo, Freshness::Exact);
    moves.into_pairs().into_iter().for_each(|(old, new)| by_old_key.entry(fold(&old)).or_default().push(new));
    by_old_key
}

/// The tracked files, with any new ones and without any deleted ones that `options` ask about.
fn list_with_git(root: &Path, options: &[&str]) -> Option<Paths> {
    let listed = git::ask(root, ["ls-files", "-z", "-t", "--cached"].iter().chain(options).copied())?;
    let listed = String::from_utf8_lossy(&listed);
    // A name that ends in a slash is another repository, or a worktree kept inside this one.
    let entries = || {
        listed.split('\0').filter_map(|entry| entry.split_once(' ')).filter(|(_, path)| !path.ends_with('/'))
    };
    let tagged = |wanted| entries().filter(move |(tag, _)| *tag == wanted).map(|(_, path)| path);
    let deleted: HashSet<&str> = tagged("R").collect();
    let paths = entries().map(|(_, path)| path).filter(|path| !deleted.contains(path));
    Some((paths.map(str::to_owned).collect(), tagged("?").map(str::to_owned).collect()))
}

/// Lists the files of a folder outside git, shallow ones first, without following links.
fn walk(root: &Path) -> Vec<String> {
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    let mut done = 0;
    while done < folders.len() && files.len() + folders.len() < MAX_WALKED {
        let folder = folders[done].clone();
        done += 1;
        for entry in fs::read_dir(root.join(&folder)).into_iter().flatten().flatten().take(MAX_WALKED) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.')
                || name.starts_with(DEFAULT_FILE)
                || SKIPPED_FOLDERS.contains(&name.as_str())
            {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(format!("{folder}{name}/"));
            } else {
                files.push(format!("{folder}{name}"));
            }
        }
    }
    files
}
