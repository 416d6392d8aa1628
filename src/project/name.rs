//! The name under which a repository is kept in a database that many share.

use std::path::Path;

use super::{Workspace, settings::Settings};
use crate::{
    base::{error::Result, limits},
    git::checkout::{Git, canonical},
};

const MAX_NAME_BYTES: usize = 256;

/// The name that was given, or else the one that the repository has saved.
pub(crate) fn chosen(given: Option<&str>, workspace: &Workspace) -> Result<Option<String>> {
    match (given, workspace.git()) {
        (None, Some(git)) => Ok(Settings::read(git)?.and_then(|settings| settings.project)),
        _ => Ok(given.map(str::to_owned)),
    }
}

/// The chosen name, or else one on which all clones agree.
pub(crate) fn of(given: Option<&str>, workspace: &Workspace) -> Result<String> {
    let name =
        chosen(given, workspace)?.or_else(|| default_name(workspace)).unwrap_or_else(|| "default".to_owned());
    limits::check_required_text("project", name.trim(), MAX_NAME_BYTES)?;
    Ok(name.trim().to_owned())
}

fn default_name(workspace: &Workspace) -> Option<String> {
    let Some(git) = workspace.git() else { return folder_name(workspace.root()?) };
    name_of_repository(git, 4)
}

/// A clone of a folder takes that folder's name, or its origin's, up to `hops` away.
fn name_of_repository(git: &Git, hops: usize) -> Option<String> {
    let root = git.main_root();
    let Some(origin) = git.origin() else { return folder_name(&root) };
    name_of_remote(&origin).or_else(|| {
        let folder = root.join(origin.strip_prefix("file://").unwrap_or(&origin));
        let source = canonical(&folder).ok().and_then(|folder| Git::discover(&folder));
        let inherited = source.filter(|_| hops > 0).and_then(|source| name_of_repository(&source, hops - 1));
        inherited.or_else(|| folder_name(&folder))
    })
}

fn folder_name(folder: &Path) -> Option<String> {
    let name = folder.iter().rev().find(|part| *part != ".git")?.to_string_lossy();
    Some(name.strip_suffix(".git").unwrap_or(&name).to_owned())
}

/// A remote's host and path, in lower case. A remote on this machine has no such name.
fn name_of_remote(url: &str) -> Option<String> {
    let url = url.to_lowercase();
    let (authority, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        // A password may hold a slash, and must not end up in the name.
        Some((_, rest)) => without_user(rest).split_once('/')?,
        // As git does, take `host:path` for SSH unless a slash comes first or the host is a drive.
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains(['/', '\\']))?,
    };
    let host = without_user(authority);
    let host = host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host, |(host, _)| host);
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/');
    // These providers take SSH at another host, or another path, than HTTPS.
    Some(match host {
        "ssh.github.com" | "altssh.gitlab.com" | "altssh.bitbucket.org" => {
            format!("{}/{path}", host.split_once('.')?.1)
        }
        "ssh.dev.azure.com" => match path.trim_start_matches("v3/").rsplit_once('/') {
            Some((project, repository)) => format!("dev.azure.com/{project}/_git/{repository}"),
            None => format!("{host}/{path}"),
        },
        _ => format!("{host}/{path}"),
    })
}

fn without_user(text: &str) -> &str {
    // In `host/@scope/name` the `@` belongs to the path.
    let ends_user = |at: &usize| !text[..*at].ends_with('/');
    text.rmatch_indices('@').map(|(at, _)| at).find(ends_user).map_or(text, |at| &text[at + 1..])
}

#[cfg(test)]
mod tests {
    use super::name_of_remote;

    #[test]
    fn providers_with_a_separate_ssh_host_agree_with_their_https() {
        for (ssh, https) in [
            ("git@ssh.dev.azure.com:v3/org/proj/repo", "https://org@dev.azure.com/org/proj/_git/repo"),
            ("ssh://git@ssh.github.com:443/acme/app.git", "https://github.com/acme/app"),
        ] {
            assert_eq!(name_of_remote(ssh).unwrap(), name_of_remote(https).unwrap());
        }
    }
}
