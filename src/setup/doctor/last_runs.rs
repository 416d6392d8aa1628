//! When each client last ran our hook. Only that shows that the client itself finds and runs it.

use crate::{
    base::time,
    clients::{CLIENTS, Client},
    library::OpenOptions,
    setup::{Project, SetupFinding},
};

/// A client that is not set up is named only if it has run a hook, as one that borrows Claude Code's does.
pub(super) fn check<'a>(
    project: &Project,
    options: &OpenOptions,
    set_up: impl Iterator<Item = &'a &'static Client> + Clone,
) -> Vec<SetupFinding> {
    let Ok(location) = project.locator.locate() else { return Vec::new() };
    let state = options.caller_at(&location, project.locator.workspace.clone()).state;
    let runs = state.map(|state| state.last_runs()).unwrap_or_default();
    let finding = |client: &'static Client| match runs.iter().find(|run| run.client == client.name) {
        Some(run) => {
            let message =
                format!("{} last ran a hook here {}", client.title, time::ago(time::now() - run.at));
            Some(SetupFinding::ok(client.name, message))
        }
        None => set_up.clone().any(|it| *it == client).then(|| {
            let message =
                format!("{} has not run a hook here yet; use it once, and look again", client.title);
            SetupFinding::note(client.name, message)
        }),
    };
    CLIENTS.into_iter().filter_map(finding).collect()
}
