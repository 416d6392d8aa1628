//! Checks the program, the store and each client's settings, and changes none of them.

mod last_runs;
mod review;
mod settings;
mod shared;
mod store;
mod switches;
mod trial;

pub(super) use settings::conflicts;

use super::{Level, Project, SetupFinding, config, coverage, program};
use crate::{
    clients::{Client, claude},
    library::OpenOptions,
};

pub(crate) fn examine(project: &Project, options: &OpenOptions) -> Vec<SetupFinding> {
    let program = program::check(project);
    let can_run = program.level != Level::Fault;
    let mut findings = vec![program];
    findings.extend(trial::version(project).into_iter().chain(program::short_path(project)));
    findings.extend(store::check(project, options));
    findings.extend(config::fault(project).into_iter().chain(config::check_forecast(project)));

    let (clients, of_user) = (project.clients_set_up(), project.clients_of_user());
    let by_plugin = switches::has_claudes_plugin(project).then_some(&claude::CLIENT);
    if let Some(client) = by_plugin {
        findings.push(SetupFinding::note(client.name, "our plugin is enabled; its commands are not tried"));
    } else if clients.is_empty() && of_user.is_empty() {
        let fix = "run `stigmergy-mcp init`, with `--client NAME` if it finds none";
        findings.push(SetupFinding::fault("clients", "no client is set up here", fix));
    }
    findings.extend(clients.iter().flat_map(|client| examine_client(project, project, client, can_run)));
    if let Some(user) = project.of_user() {
        findings.extend(of_user.iter().flat_map(|client| examine_client(project, &user, client, can_run)));
    }
    findings.extend(last_runs::check(project, options, clients.iter().chain(&of_user).chain(&by_plugin)));
    for Client { name, title, .. } in project.clients_in_use() {
        if clients.iter().chain(&of_user).chain(&by_plugin).all(|set_up| set_up.name != *name) {
            findings.push(SetupFinding::note(
                name,
                format!("{title} is not set up here; `stigmergy-mcp init --client {name}` adds it"),
            ));
        }
    }

    let uncommitted = coverage::uncommitted(project, &clients);
    if !uncommitted.is_empty() {
        let fix = format!("run `{}` and commit", coverage::commit_advice(project, &uncommitted));
        findings.push(SetupFinding::warning(
            "git",
            "the settings are not committed, so a new worktree or clone will lack them",
            fix,
        ));
    }
    findings.extend(coverage::other_worktrees(project, &clients));
    findings
}

/// `scope` has the client's files. It is the project, or the user's own settings.
fn examine_client(
    project: &Project,
    scope: &Project,
    client: &'static Client,
    can_run: bool,
) -> Vec<SetupFinding> {
    let customised = settings::customised(scope, client);
    let is_as_written = customised.is_none();
    let mut findings = settings::outdated(scope, client);
    findings.extend(customised.into_iter().chain(conflicts(project, scope, client)));
    // Only what `init` would write is run, because a clone's settings can name any command.
    if can_run && is_as_written && findings.iter().all(|finding| finding.level != Level::Fault) {
        findings.insert(0, trial::run(project, scope, client));
    }
    let review = review::check(project, scope, client);
    let advice = scope.advice_for(client).into_iter();
    let advice = advice.filter(|advice| review.is_none() || client.setup.approval != Some(advice));
    findings.extend(advice.map(|advice| SetupFinding::note(client.name, advice)));
    findings.extend(review);
    findings
}
