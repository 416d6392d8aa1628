//! Whether Codex has the user's approval for our hooks. It skips the others without a word.

use super::{settings, switches};
use crate::{
    clients::{
        Client, codex,
        codex::{review, review::Review},
    },
    setup::{Project, SetupFinding, entries::hooks},
};

/// Gives `None` until Codex has been used in the project, since the advice to approve them is then enough.
pub(super) fn check(project: &Project, scope: &Project, client: &'static Client) -> Option<SetupFinding> {
    let config = project.user_path(client, codex::CONFIG).filter(|_| *client == codex::CLIENT)?;
    let config = switches::read(&config).ok()??;
    let config = config.get(&[])?;
    // The last is the main worktree's copy, which is the one that Codex reads.
    let file = settings::open(scope, client).into_iter().rfind(|file| file.hooks.is_some())?;
    let mut reviews = Vec::new();
    for (event, _) in file.hooks?.all() {
        for handler in hooks::handlers(&file.document, event) {
            let written = file.document.get(&handler.path(event))?;
            reviews.push((event, review::of(config, &file.path, event, &handler, written)));
        }
    }
    let events = |wanted: Review| {
        let mut events = Vec::new();
        for (event, review) in &reviews {
            events.extend((*review == wanted && !events.contains(event)).then_some(*event));
        }
        events.join(", ")
    };
    let [approved, due, disabled] = [Review::Approved, Review::Due, Review::Disabled].map(events);
    if !disabled.is_empty() {
        let message = format!("Codex has our hooks turned off for {disabled}");
        return Some(SetupFinding::fault(client.name, message, "enable them with /hooks"));
    }
    if due.is_empty() {
        return Some(SetupFinding::ok(client.name, "you have approved the hooks"));
    }
    let is_used = !approved.is_empty()
        || [&project.root, &project.main_root].iter().any(|root| review::trusts(config, root));
    let which = if approved.is_empty() { String::new() } else { format!(" for {due}") };
    let message = format!(
        "Codex skips our hooks{which}, because they are new or changed and you have not approved them"
    );
    is_used.then(|| SetupFinding::warning(client.name, message, "review them with /hooks"))
}
