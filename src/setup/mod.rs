//! Registers the server and the hooks with coding clients, undoes that, and checks it.

mod config;
mod coverage;
mod doctor;
mod document;
mod entries;
mod files;
mod finding;
mod journal;
mod plan;
mod program;
mod project;
mod store;

pub(crate) use coverage::{commit_advice, uncommitted, worktrees_with_hooks};
pub(crate) use doctor::examine;
pub(crate) use files::SettingsChange;
pub(crate) use finding::{Level, SetupFinding};
pub(crate) use plan::SetupPlan;
pub(crate) use project::Project;
pub(crate) use store::{StorePlan, store_in_use};

use crate::clients::Client;

/// Names the project's folder to a server that its client may have started elsewhere.
pub(crate) const FOLDER_VARIABLE: &str = "STIGMERGY_DIRECTORY";

/// What `init` cannot mend by itself.
pub(crate) fn remaining_work(project: &Project, clients: &[&'static Client]) -> Vec<SetupFinding> {
    let mut findings = vec![program::check(project)];
    findings.extend(clients.iter().flat_map(|client| doctor::conflicts(project, project, client)));
    if !project.is_users {
        findings.extend(config::fault(project));
    }
    findings.extend(coverage::other_worktrees(project, clients));
    findings.extend(coverage::copies_in_main(project, clients));
    findings.retain(|finding| finding.level != Level::Ok);
    findings
}

/// What keeps the user's own settings for these clients from working in the project, or with this guard.
pub(crate) fn obstacles_for_user(
    project: &Project,
    clients: &[&'static Client],
    guard: Option<&str>,
) -> Vec<SetupFinding> {
    let Some(user) = project.of_user() else { return Vec::new() };
    let unset_guard = |client: &Client| {
        let fix = format!("run `stigmergy-mcp init --user --client {} --guard {}`", client.name, guard?);
        Some(SetupFinding::warning(
            client.name,
            "--guard was not set, because your own settings serve this client",
            fix,
        ))
    };
    let of_client = |client: &&'static Client| {
        doctor::conflicts(project, &user, client).into_iter().chain(unset_guard(client))
    };
    clients.iter().flat_map(of_client).collect()
}
