//! Whether the files reach other worktrees, which get them only through git.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{Project, SetupFinding, project::mentions_us};
use crate::{
    base::{budget::Deadline, text::shell_word},
    clients::{Client, settings::FileReach},
    git::{Git, RepoPath, Repository, Untracked},
    project::config::FILE_NAME,
};

/// The shared files of this worktree that no commit has in their present form.
pub(crate) fn uncommitted(project: &Project, clients: &[&'static Client]) -> Vec<String> {
    let Some(git) = project.git() else { return Vec::new() };
    let files = clients.iter().flat_map(|client| client.setup.files);
    let names = files.map(|file| (project.shown(&file.path_in(&project.root)), file.reach));
    let config =
        project.root.join(FILE_NAME).is_file().then(|| (FILE_NAME.to_owned(), FileReach::OwnWorktree));
    let mut met = BTreeSet::new();
    let names = Vec::from_iter(names.chain(config).filter(|(name, _)| met.insert(name.clone())));
    let states = states_in(git, &Vec::from_iter(names.iter().map(|(name, _)| name.clone())));
    let is_due = |reach, state| match reach {
        FileReach::Personal => state == CommitState::Changed,
        _ => state != CommitState::Committed,
    };
    names
        .into_iter()
        .zip(states)
        .filter(|((_, reach), state)| is_due(*reach, *state))
        .map(|((name, _), _)| name)
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
enum CommitState {
    Committed,
    /// git tracks the file, and it differs from the commit.
    Changed,
    Untracked,
    Ignored,
}

/// The state of each of these files in a worktree. Where git fails, they count as untracked.
fn states_in(git: &Git, names: &[String]) -> Vec<CommitState> {
    if names.is_empty() {
        return Vec::new();
    }
    let repo = Repository::new(git, Deadline::Never);
    let listed = repo.status(git, &git.root, names, Untracked::All);
    let paths = Vec::from_iter(names.iter().map(|name| RepoPath::below(&git.root, &git.root.join(name))));
    let ignored = repo.ignored(git, &Vec::from_iter(paths.iter().flatten().cloned())).unwrap_or_default();
    let state = |path: Option<RepoPath>| {
        let (Ok(listed), Some(path)) = (&listed, path) else { return CommitState::Untracked };
        match listed.iter().find(|entry| entry.path == path) {
            Some(entry) if entry.is_untracked => CommitState::Untracked,
            Some(_) => CommitState::Changed,
            None if ignored.contains(&path) && git.root.join(&path).exists() => CommitState::Ignored,
            None => CommitState::Committed,
        }
    };
    paths.into_iter().map(state).collect()
}

/// The worktrees that have our entries from their own branches.
pub(crate) fn worktrees_with_hooks(project: &Project, clients: &[&'static Client]) -> Vec<PathBuf> {
    let has_ours = |root: &PathBuf| {
        clients.iter().flat_map(|client| client.setup.files).any(|file| mentions_us(&file.path_in(root)))
    };
    project.worktrees().into_iter().filter(|root| *root != project.root).filter(has_ours).collect()
}

pub(crate) fn commit_advice(project: &Project, names: &[String]) -> String {
    let is_ignored = project.git().is_some_and(|git| states_in(git, names).contains(&CommitState::Ignored));
    let here = project.locator.workspace.directory() == Some(&project.root);
    let place = if here { String::new() } else { format!(" -C {}", shell_word(&project.root)) };
    let names: Vec<String> = names.iter().map(shell_word).collect();
    format!("git{place} add {}{}", if is_ignored { "--force " } else { "" }, names.join(" "))
}

pub(super) fn other_worktrees(project: &Project, clients: &[&'static Client]) -> Vec<SetupFinding> {
    let finding = |root: &Path| {
        let lacks = |client: &&&Client| {
            client.setup.files.iter().any(|file| {
                file.reach == FileReach::OwnWorktree
                    && mentions_us(&file.path_in(&project.root))
                    && !mentions_us(&file.path_in(root))
            })
        };
        let titles: Vec<&str> = clients.iter().filter(lacks).map(|client| client.title).collect();
        (!titles.is_empty()).then(|| {
            let message =
                format!("the worktree {} lacks the settings for {}", root.display(), titles.join(", "));
            SetupFinding::warning(
                "git",
                message,
                "merge the commit that has them into its branch, or run `stigmergy-mcp init` there",
            )
        })
    };
    project.worktrees().iter().filter_map(|root| finding(root)).collect()
}

/// Git refuses a merge that would write over an untracked file, even with the same text.
pub(super) fn copies_in_main(project: &Project, clients: &[&'static Client]) -> Vec<SetupFinding> {
    let mut findings = Vec::new();
    for client in clients.iter().filter(|_| project.root != project.main_root) {
        for name in client
            .setup
            .files
            .iter()
            .filter(|file| file.reach == FileReach::FromMain)
            .map(|file| file.paths[0])
        {
            let main = Git::rooted_at(&project.main_root);
            if main.is_some_and(|main| states_in(&main, &[name.to_owned()]) != [CommitState::Committed]) {
                let message = format!(
                    "{} reads {name} in the main worktree, so it was written there too",
                    client.title
                );
                findings.push(SetupFinding::warning(
                    "git",
                    message,
                    "commit it there, or discard that copy just before you merge this one in",
                ));
            }
        }
    }
    findings
}
