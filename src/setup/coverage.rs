//! Whether the files reach other worktrees, which get them only through git.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{Project, SetupFinding, project::mentions_us};
use crate::{
    base::text::shell_word,
    clients::{Client, settings::FileReach},
    git,
    project::config::FILE_NAME,
};

/// The shared files of this worktree that no commit has in their present form.
pub(crate) fn uncommitted(project: &Project, clients: &[&'static Client]) -> Vec<String> {
    let is_tracked = |name| ask(project, &["ls-files", "--error-unmatch", "--"], name).is_some();
    let files = clients.iter().flat_map(|client| client.setup.files);
    let files = files.filter(|file| file.reach != FileReach::Personal || is_tracked(file.paths[0]));
    let names = files.map(|file| project.shown(&file.path_in(&project.root)));
    let status = ["--no-optional-locks", "status", "--porcelain", "--ignored", "--untracked-files=all", "--"];
    let differs = |name: &String| {
        project.git().is_some() && ask(project, &status, name).is_none_or(|lines| !lines.is_empty())
    };
    let config = project.root.join(FILE_NAME).is_file().then(|| FILE_NAME.to_owned());
    let mut met = BTreeSet::new();
    names.chain(config).filter(|name| met.insert(name.clone())).filter(differs).collect()
}

/// The worktrees that have our entries from their own branches.
pub(crate) fn worktrees_with_hooks(project: &Project, clients: &[&'static Client]) -> Vec<PathBuf> {
    let has_ours = |root: &PathBuf| {
        clients.iter().flat_map(|client| client.setup.files).any(|file| mentions_us(&file.path_in(root)))
    };
    project.worktrees().into_iter().filter(|root| *root != project.root).filter(has_ours).collect()
}

pub(crate) fn commit_advice(project: &Project, names: &[String]) -> String {
    let is_ignored = names.iter().any(|name| ask(project, &["check-ignore", "--"], name).is_some());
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
            if git::ask(&project.main_root, ["diff", "--quiet", "HEAD", "--", name]).is_none()
                || git::ask(&project.main_root, ["ls-files", "--error-unmatch", "--", name]).is_none()
            {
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

fn ask(project: &Project, arguments: &[&str], name: &str) -> Option<Vec<u8>> {
    git::ask(&project.root, arguments.iter().copied().chain([name]))
}
