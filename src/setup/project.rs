//! The project being set up, and where each client's files are in it.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::files;
use crate::{
    PROGRAM,
    clients::{
        CLIENTS, Client,
        settings::{FileReach, SettingsFile},
    },
    git::checkout::Git,
    project::{location::Locator, owner::JOURNAL_OUTSIDE_GIT},
};

/// Under the name of a folder's journal, it would make the home folder one project.
const USERS_JOURNAL: &str = ".stigmergy-user-undo.json";

#[derive(Clone)]
pub(crate) struct Project {
    pub(super) locator: Locator,
    /// This worktree's root, or outside git the current directory.
    pub(super) root: PathBuf,
    /// The same as `root` where there is no main worktree.
    pub(super) main_root: PathBuf,
    has_main: bool,
    /// Whether this stands for the user's own settings. `root` is then the home folder.
    pub(crate) is_users: bool,
    /// The value of `PATH`.
    pub(super) search_path: Option<OsString>,
    pub(super) running_program: Option<PathBuf>,
}

impl Project {
    pub(crate) fn new(
        locator: Locator,
        search_path: Option<OsString>,
        running_program: Option<PathBuf>,
    ) -> Self {
        let root = locator.workspace.root().unwrap_or(Path::new("")).to_owned();
        let main = locator.workspace.git().map(Git::main_root).filter(|main| Git::rooted_at(main).is_some());
        let (has_main, main_root) = (main.is_some(), main.unwrap_or_else(|| root.clone()));
        Self { root, main_root, has_main, is_users: false, locator, search_path, running_program }
    }

    /// The settings that hold in all of the user's repositories.
    pub(crate) fn of_user(&self) -> Option<Self> {
        let home = files::real(self.locator.home.as_deref()?);
        Some(Self { root: home.clone(), main_root: home, has_main: true, is_users: true, ..self.clone() })
    }

    /// The clients that the user's own settings serve here, so that the repository needs no files for them.
    pub(crate) fn clients_of_user(&self) -> Vec<&'static Client> {
        let mut clients = self.of_user().map(|user| user.clients_set_up()).unwrap_or_default();
        let own = self.clients_set_up();
        clients.retain(|client| !own.contains(client));
        clients
    }

    pub(super) fn user_path(&self, client: &Client, path: &str) -> Option<PathBuf> {
        let variable = |name: &str| std::env::var(name).ok();
        Some(client.setup.user_path(path, &files::real(self.locator.home.as_deref()?), &variable))
    }

    pub(crate) fn git(&self) -> Option<&Git> {
        self.locator.workspace.git().filter(|_| !self.is_users)
    }

    /// Whether a client can run here, which it cannot in a bare repository.
    pub(crate) fn has_worktree(&self) -> bool {
        self.git().is_none() || Git::rooted_at(&self.root).is_some()
    }

    /// Whether clients would take the project's files for the user's own, and use them everywhere.
    pub(crate) fn is_home(&self) -> bool {
        self.locator.home.as_deref().is_some_and(|home| files::real(home) == self.root)
    }

    pub(super) fn worktrees(&self) -> Vec<PathBuf> {
        let Some(git) = self.git() else { return vec![self.root.clone()] };
        git.worktrees().into_iter().filter(|root| Git::rooted_at(root).is_some()).collect()
    }

    pub(super) fn journal_path(&self) -> PathBuf {
        let name = if self.is_users { USERS_JOURNAL } else { JOURNAL_OUTSIDE_GIT };
        self.git().map_or_else(|| self.root.join(name), |git| git.own_dir().join("undo.json"))
    }

    pub(crate) fn clients_in_use(&self) -> Vec<&'static Client> {
        let holds = |folder: &Path, names: &[&str]| names.iter().any(|name| folder.join(name).exists());
        let set_up = self.clients_set_up();
        // A file that `init` wrote for one client is no sign of another.
        let written =
            Vec::from_iter(set_up.iter().flat_map(|client| self.files_of(client)).map(|(path, _)| path));
        let is_sign = |path: PathBuf| path.exists() && !written.contains(&path);
        let in_use = |client: &&'static Client| {
            set_up.contains(client)
                || client.setup.signs.in_project.iter().any(|name| is_sign(self.root.join(name)))
                || self.locator.home.as_deref().is_some_and(|home| holds(home, client.setup.signs.in_home))
                || client.setup.signs.on_path.iter().any(|program| !self.on_path(program).is_empty())
        };
        CLIENTS.into_iter().filter(in_use).collect()
    }

    /// The clients with a file that names this program. A file that two clients read is not enough by itself.
    pub(crate) fn clients_set_up(&self) -> Vec<&'static Client> {
        let is_set_up = |client: &&'static Client| {
            let (ours, lacking): (Vec<_>, Vec<_>) =
                self.files_of(client).into_iter().map(|(path, _)| path).partition(|path| has_entries(path));
            let others = CLIENTS.iter().filter(|other| *other != client);
            let shared: Vec<PathBuf> =
                others.flat_map(|other| self.files_of(other)).map(|(path, _)| path).collect();
            lacking.is_empty() || ours.iter().any(|path| !shared.contains(path))
        };
        CLIENTS.into_iter().filter(is_set_up).collect()
    }

    pub(super) fn on_path(&self, program: &str) -> Vec<PathBuf> {
        which::which_in_all(program, self.search_path.as_ref(), &self.root).into_iter().flatten().collect()
    }

    /// The files that `init` writes for a client from here.
    pub(super) fn files_of(&self, client: &'static Client) -> Vec<(PathBuf, &'static SettingsFile)> {
        if self.is_users {
            let place = |file: &SettingsFile| {
                first_there(file.paths.iter().filter_map(|path| self.user_path(client, path)))
            };
            return client.setup.user_files.iter().map(|file| (place(file), file)).collect();
        }
        let mut found = Vec::new();
        for file in client.setup.files {
            let mut roots = match file.reach {
                FileReach::OwnWorktree => vec![&self.root],
                FileReach::FromMain => vec![&self.root, &self.main_root],
                FileReach::Personal if self.has_main => vec![&self.main_root],
                FileReach::Personal => Vec::new(),
            };
            roots.dedup();
            found.extend(roots.into_iter().map(|root| (file.path_in(root), file)));
        }
        found
    }

    /// What the user must approve, and do where the files do not reach.
    pub(crate) fn advice_for(&self, client: &Client) -> Vec<&'static str> {
        let limit_here = client.setup.limit_without_main.filter(|_| !self.has_main);
        [client.setup.approval, client.setup.limit.filter(|_| !self.is_users), limit_here]
            .into_iter()
            .flatten()
            .collect()
    }

    /// A path as it is shown: from the root where it is inside.
    pub(crate) fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).ok().filter(|_| !self.is_users).unwrap_or(path).display().to_string()
    }
}

impl SettingsFile {
    pub(super) fn path_in(&self, root: &Path) -> PathBuf {
        first_there(self.paths.iter().map(|path| root.join(path)))
    }
}

fn first_there(mut paths: impl Iterator<Item = PathBuf> + Clone) -> PathBuf {
    let first = paths.clone().next().unwrap_or_default();
    paths.find(|path| path.exists()).unwrap_or(first)
}

/// Claude Code's own files also name this program as a plugin's marketplace, or as the folder of a project.
fn has_entries(path: &Path) -> bool {
    let names = [".claude.json", "settings.json", "settings.local.json"];
    let is_claudes = names.iter().any(|name| path.ends_with(name));
    let runs_program = |text: String| text.contains("--replies") || text.contains(" hook ");
    mentions_us(path) && (!is_claudes || std::fs::read_to_string(path).is_ok_and(runs_program))
}

/// Whether a file names this program, even if it no longer parses.
pub(super) fn mentions_us(path: &Path) -> bool {
    path.is_file()
        && std::fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, PROGRAM.as_bytes()).is_some())
}
