//! Works out every change to the clients' files before any is made.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    Project, config,
    document::{Parsed, line_end},
    entries::hooks::Guards,
    files,
    files::{SettingsChange, Staged},
    journal::{UndoJournal, UndoRecord},
    project::mentions_us,
};
use crate::{
    PROGRAM,
    base::error::{Error, Result},
    clients::{
        Client,
        settings::{FileReach, SettingsFile},
    },
    project::config::{Config, FILE_NAME},
};

pub(crate) struct SetupPlan<'a> {
    project: &'a Project,
    pub(crate) changes: Vec<SettingsChange>,
    /// Files that `uninstall` leaves, because a client that stays reads them too.
    pub(crate) shared_files: Vec<PathBuf>,
    journal: UndoJournal,
    /// Each of these folders is removed if it ends up empty.
    folders_to_drop: Vec<PathBuf>,
    undoes: bool,
}

/// What we keep in a file.
#[derive(Clone, Copy)]
enum OurPart<'a> {
    Settings(&'a SettingsFile),
    /// A line in git's list of files to leave alone.
    Exclusion(&'a str),
}

impl<'a> SetupPlan<'a> {
    pub(crate) fn install(
        project: &'a Project,
        clients: &[&'static Client],
        guard: Option<&str>,
    ) -> Result<Self> {
        let mut plan = Self::new(project, false);
        for client in clients {
            let mut guards = Guards::new(guard);
            for (path, file) in project.files_of(client) {
                plan.add(&path, OurPart::Settings(file), |text| {
                    file.content.add(
                        text,
                        client,
                        &mut guards,
                        project.is_users || file.reach == FileReach::Personal,
                    )
                })?;
                if let (FileReach::Personal, Some(git)) = (file.reach, project.git()) {
                    let name = file.paths[0];
                    plan.add(&git.exclude_file(), OurPart::Exclusion(name), |text| {
                        Ok(exclude(text.unwrap_or_default(), name))
                    })?;
                }
            }
        }
        Ok(plan)
    }

    /// The file is the project's own, so `uninstall` leaves it.
    pub(crate) fn with_suggest_merge(mut self, is_on: bool) -> Result<Self> {
        let git = self.project.git().filter(|_| self.project.has_worktree());
        let git = git.ok_or_else(|| Error::invalid("--suggest-merge needs a git worktree"))?;
        Config::checked(git)?;
        // A worktree's first file takes the place of the main worktree's, so it starts as a copy.
        let (path, in_use) = (git.root.join(FILE_NAME), self.text(&Config::path(git))?);
        let in_use = in_use.unwrap_or_default();
        let (before, after) = (self.text(&path)?, config::with_suggest_merge(&in_use, is_on));
        if before.as_ref() != Some(&after) && (is_on || after != in_use) {
            self.change(&path, before, Some(after));
        }
        Ok(self)
    }

    /// Covers this worktree, and the files that `init` wrote in others. A file that a remaining client reads stays.
    pub(crate) fn uninstall(project: &'a Project, clients: &[&'static Client]) -> Result<Self> {
        let mut plan = Self::new(project, true);
        let worktrees = project.worktrees();
        let remaining = project.clients_set_up().into_iter().filter(|client| !clients.contains(client));
        let needed = Vec::from_iter(remaining.flat_map(|client| project.files_of(client)));
        let is_needed = |file: &SettingsFile| needed.iter().any(|(_, other)| other.paths == file.paths);
        let files = clients.iter().flat_map(|client| project.files_of(client));
        plan.shared_files = files.filter(|(_, file)| is_needed(file)).map(|(path, _)| path).collect();
        if project.is_users {
            let files = clients.iter().flat_map(|client| project.files_of(client));
            for (path, file) in files.filter(|(_, file)| !is_needed(file)) {
                let mut places = plan.journal.places_of(project, file.paths[0]);
                places.retain(|place| *place != files::real(&path));
                for path in places.into_iter().chain([path]) {
                    if mentions_us(&path) {
                        plan.remove(&path, OurPart::Settings(file))?;
                    }
                }
            }
            return Ok(plan);
        }
        for file in clients.iter().flat_map(|client| client.setup.files).filter(|file| !is_needed(file)) {
            for (root, name) in
                worktrees.iter().flat_map(|root| file.paths.iter().map(move |name| (root, name)))
            {
                let path = root.join(name);
                let is_in_reach = *root == project.root
                    || (*root == project.main_root && file.reach == FileReach::Personal);
                if mentions_us(&path) && (is_in_reach || plan.journal.get(project, &path).is_some()) {
                    plan.remove(&path, OurPart::Settings(file))?;
                }
            }
            if let (FileReach::Personal, Some(git)) = (file.reach, project.git()) {
                plan.remove_exclusion(&git.exclude_file(), file.paths[0])?;
            }
        }
        Ok(plan)
    }

    /// What the user must do because hooks that a client had are changed.
    pub(crate) fn advice_for(&self, client: &'static Client) -> Option<&'static str> {
        self.project.files_of(client).iter().find_map(|(path, file)| {
            let before = self.changes[self.position(path)?].before.as_ref()?;
            file.hook_entries()?.after_change.filter(|_| before.contains(PROGRAM))
        })
    }

    /// `first` runs once every file is known to be writable. If it fails, none is written.
    pub(crate) fn apply<T>(&self, first: impl FnOnce() -> Result<T>) -> Result<T> {
        let staged = Staged::new(&self.changes)?;
        let result = first()?;
        for change in &self.changes {
            let now = files::read(&change.path)?;
            if now != change.before && now != change.after {
                return Err(files::unusable(&change.path, "another program changed it just now. Try again"));
            }
        }
        if !self.undoes && !self.changes.is_empty() {
            self.journal.write(self.project)?;
        }
        // A link's target is known only while the link is there.
        let undone = self.changes.iter().map(|change| files::real(&change.path)).collect();
        staged.commit()?;
        if self.undoes {
            // A folder that is not empty stays, and there may be no journal.
            let mut folders = Vec::from_iter(&self.folders_to_drop);
            folders.sort_by(|first, second| second.cmp(first));
            folders.iter().for_each(|folder| drop(fs::remove_dir(folder)));
            self.forget_undone_files(undone)?;
        }
        Ok(result)
    }

    /// The journal stays for as long as a client does.
    fn forget_undone_files(&self, undone: Vec<PathBuf>) -> Result<()> {
        let rest = self.journal.without(self.project, &undone);
        if rest.is_empty() || self.project.clients_set_up().is_empty() {
            let _ = fs::remove_file(self.project.journal_path());
            return Ok(());
        }
        rest.write(self.project)
    }

    fn new(project: &'a Project, undoes: bool) -> Self {
        Self {
            project,
            changes: Vec::new(),
            shared_files: Vec::new(),
            journal: UndoJournal::read(project),
            folders_to_drop: Vec::new(),
            undoes,
        }
    }

    fn add(
        &mut self,
        path: &Path,
        ours: OurPart<'_>,
        add: impl FnOnce(Option<&str>) -> Parsed<String>,
    ) -> Result<()> {
        let text = self.text(path)?;
        let written = add(text.as_deref()).map_err(|why| files::unusable(path, &why))?;
        if text.as_ref() == Some(&written) {
            return Ok(());
        }
        let original = text.as_deref().map(|text| self.without_ours(path, ours, text)).transpose()?.flatten();
        let made_earlier = self.journal.get(self.project, path).map_or(0, |record| record.folders_made);
        let folders_made = files::missing_folders(path).count().max(made_earlier);
        let was_there =
            self.journal.get(self.project, path).map_or(text.is_some(), |record| record.was_there);
        let usual_path = match ours {
            OurPart::Settings(file) if self.project.is_users => Some(file.paths[0].to_owned()),
            _ => None,
        };
        let record = UndoRecord { original, was_there, written: written.clone(), folders_made, usual_path };
        self.journal.insert(self.project, path, record);
        self.change(path, text, Some(written));
        Ok(())
    }

    fn remove(&mut self, path: &Path, ours: OurPart<'_>) -> Result<()> {
        // Two clients may share a file.
        let is_planned = self.changes.iter().any(|change| change.path == path);
        let Some(text) = self.text(path)?.filter(|_| !is_planned) else { return Ok(()) };
        let rest = self.without_ours(path, ours, &text)?;
        if rest.is_none() {
            // In a clone nobody recorded the folders, but git keeps no empty one either.
            let made = self.journal.get(self.project, path).map_or(usize::MAX, |record| record.folders_made);
            let worktrees = self.project.worktrees();
            let folders =
                path.ancestors().skip(1).take_while(|folder| !worktrees.iter().any(|root| root == folder));
            self.folders_to_drop.extend(folders.take(made).map(Path::to_owned));
        }
        if rest.as_ref() != Some(&text) {
            self.change(path, Some(text), rest);
        }
        Ok(())
    }

    /// The line stays for as long as the file does, which may hold the user's own settings by now.
    fn remove_exclusion(&mut self, list: &Path, name: &str) -> Result<()> {
        let personal = self.project.main_root.join(name);
        let was_there = self.journal.get(self.project, &personal).is_some_and(|record| record.was_there);
        if self.journal.get(self.project, list).is_some() && (was_there || self.text(&personal)?.is_none()) {
            self.remove(list, OurPart::Exclusion(name))?;
        }
        Ok(())
    }

    fn without_ours(&self, path: &Path, ours: OurPart<'_>, text: &str) -> Result<Option<String>> {
        let record = self.journal.get(self.project, path);
        match (record, ours) {
            (Some(record), _) if record.written == text => Ok(record.original.clone()),
            (_, OurPart::Settings(file)) => {
                file.content.remove(text, record).map_err(|why| files::unusable(path, &why))
            }
            (_, OurPart::Exclusion(name)) => {
                Ok(Some(text.split_inclusive('\n').filter(|line| !excludes(line, name)).collect()))
            }
        }
    }

    /// A file's text with the changes planned so far, since two clients' files may be links to one.
    fn text(&self, path: &Path) -> Result<Option<String>> {
        match self.position(path) {
            Some(position) => Ok(self.changes[position].after.clone()),
            None => files::read(path),
        }
    }

    fn change(&mut self, path: &Path, before: Option<String>, after: Option<String>) {
        match self.position(path) {
            Some(position) => self.changes[position].after = after,
            None => self.changes.push(SettingsChange { path: path.to_owned(), before, after }),
        }
    }

    fn position(&self, path: &Path) -> Option<usize> {
        self.changes.iter().position(|change| files::real(&change.path) == files::real(path))
    }
}

fn exclude(list: &str, name: &str) -> String {
    if list.lines().any(|line| excludes(line, name)) {
        return list.to_owned();
    }
    let end = line_end(list);
    format!("{list}{}/{name}{end}", if list.is_empty() || list.ends_with('\n') { "" } else { end })
}

fn excludes(line: &str, name: &str) -> bool {
    line.trim_end().strip_prefix('/') == Some(name)
}
