//! Reads a client's files for what would keep the server or the hooks from working.

use std::path::PathBuf;

use serde_json::Value;

use super::switches;
use crate::{
    base::text::shell_word,
    clients::{
        Client,
        settings::{FileContent, FileReach, HookEntries, HookEntry, ServerEntry},
    },
    project::location::Location,
    setup::{
        Project, SetupFinding, SetupPlan,
        document::Document,
        entries::{hooks, server},
        files,
    },
};

/// One of a client's files that parses.
pub(super) struct OpenedSettings {
    pub(super) path: PathBuf,
    pub(super) name: String,
    pub(super) document: Document,
    pub(super) server: Option<&'static ServerEntry>,
    pub(super) hooks: Option<&'static HookEntries>,
}

impl OpenedSettings {
    /// Whether our hook is on each event, and guards the right tools. The trial then shows whether it works.
    fn has_every_hook(&self) -> bool {
        let Some(entries) = self.hooks else { return false };
        let is_there = |(event, matcher): HookEntry| {
            let mut handlers = hooks::handlers(&self.document, event).into_iter();
            handlers.any(|it| event != entries.before_tool_event || it.matcher == matcher.map(Value::from))
        };
        entries.all().all(is_there) && self.server.is_none_or(|server| server.find(&self.document).is_some())
    }
}

pub(super) fn open(project: &Project, client: &'static Client) -> Vec<OpenedSettings> {
    let open = |path: PathBuf, content: &'static FileContent| {
        let FileContent::Entries { syntax, server, hooks } = content else { return None };
        let document = Document::parse(&files::read(&path).ok()??, *syntax).ok()?;
        Some(OpenedSettings {
            name: project.shown(&path),
            path,
            document,
            server: server.as_ref(),
            hooks: *hooks,
        })
    };
    project.files_of(client).into_iter().filter_map(|(path, file)| open(path, &file.content)).collect()
}

/// What running `init` again would change.
pub(super) fn outdated(project: &Project, client: &'static Client) -> Vec<SetupFinding> {
    let user = if project.is_users { " --user" } else { "" };
    let init = format!("run `stigmergy-mcp init{user} --client {}`", client.name);
    let plan = match SetupPlan::install(project, &[client], None) {
        Ok(plan) => plan,
        Err(error) => {
            return vec![SetupFinding::fault(
                client.name,
                error.to_string(),
                format!("mend the file, then {init}"),
            )];
        }
    };
    let fix = plan.advice_for(client).map_or(init.clone(), |advice| format!("{init}, then {advice}"));
    let (files, opened) = (project.files_of(client), open(project, client));
    let finding = |change: &files::SettingsChange| {
        let name = project.shown(&change.path);
        let warning = |message: String| SetupFinding::warning(client.name, message, &fix);
        let fault = |message: String| SetupFinding::fault(client.name, message, &fix);
        let Some((_, file)) = files.iter().find(|(path, _)| *path == change.path) else {
            return warning(format!("{name} does not hide our personal settings"));
        };
        let before = change.before.as_deref();
        if opened.iter().any(|file| file.path == change.path && file.has_every_hook()) {
            warning(format!("{name} has our hooks, but they are out of date"))
        } else if file.reach == FileReach::Personal {
            // The committed copy still serves at the root, which is all that a clone without `init` has.
            warning(format!("{name} lacks our current hooks, which a start in a subfolder needs"))
        } else if before.is_none() {
            fault(format!("{name} is missing"))
        } else {
            fault(format!("{name} lacks our entries, or they are out of date"))
        }
    };
    // git's list of exclusions only follows from a file, and is no second fault.
    let (own, others): (Vec<_>, Vec<_>) =
        plan.changes.iter().partition(|change| files.iter().any(|(path, _)| *path == change.path));
    if own.is_empty() { others } else { own }.into_iter().map(finding).collect()
}

/// `init` keeps such commands, but nobody has vouched for them.
pub(super) fn customised(project: &Project, client: &'static Client) -> Option<SetupFinding> {
    let has_own_command = |file: &OpenedSettings| {
        let events = file.hooks.into_iter().flat_map(HookEntries::all);
        events
            .flat_map(|(event, _)| hooks::handlers(&file.document, event))
            .any(|handler| handler.is_customised())
    };
    let OpenedSettings { name, .. } = open(project, client).into_iter().find(has_own_command)?;
    let message = format!("{name} has a hook command that was changed by hand, so nothing was run");
    Some(SetupFinding::warning(
        client.name,
        message,
        "check it yourself, or give your addition a hook entry of its own",
    ))
}

/// The user's own settings that work against ours. `init` leaves those alone.
pub(in crate::setup) fn conflicts(
    project: &Project,
    scope: &Project,
    client: &'static Client,
) -> Vec<SetupFinding> {
    let opened = open(scope, client);
    let mut findings = switches::check(project, scope, client);
    for OpenedSettings { name, document, server, hooks: entries, .. } in &opened {
        let is_named = findings.iter().any(|finding| finding.message.ends_with("turns the server off"));
        let mut fault =
            |message: String, fix: &str| findings.push(SetupFinding::fault(client.name, message, fix));
        if document.has_unreadable_comments() {
            fault(
                format!("{name} has comments, and {} reads only plain JSON there", client.title),
                "remove the comments",
            );
        }
        if entries.is_some_and(|entries| runs_in_background(document, entries.before_tool_event)) {
            fault(
                format!("{name} runs our hook in the background, where it cannot stop an edit"),
                "remove its `async`",
            );
        }
        let Some(entry) = server.and_then(|server| server.find(document)) else { continue };
        if server::is_disabled(entry) && !is_named {
            fault(format!("{name} turns the server off"), "enable the entry `stigmergy` there");
        }
        if server::own_store(entry).is_some_and(|own| switches::is_another_store(project, own)) {
            fault(
                format!(
                    "{name} gives the server a store of its own, which hooks and other clients do not see"
                ),
                "remove --db or STIGMERGY_DB_PATH from the entry; to keep that store, name it with `stigmergy-mcp init --db`",
            );
        }
        let address = server::address(entry).filter(|_| !project.is_users);
        findings.extend(address.map(|address| remote(client, name, address, project.locator.locate().ok())));
    }
    // A client runs the user's hooks beside the project's.
    let of_user = project.of_user().filter(|_| !scope.is_users).map(|user| open(&user, client));
    findings.extend(guards_differ(client, opened.iter().chain(of_user.iter().flatten())));
    findings
}

fn runs_in_background(document: &Document, event: &str) -> bool {
    let handlers = hooks::handlers(document, event);
    handlers.iter().any(|handler| document.get(&handler.path(event)).is_some_and(|it| it["async"] == true))
}

/// The address comes from a file that anyone may have committed, so it is only ever suggested.
fn remote(client: &Client, file: &str, address: &str, store: Option<Location>) -> SetupFinding {
    let base = |address: &str| {
        let bare = address.split(['?', '#']).next().unwrap_or(address).trim_end_matches('/');
        bare.trim_end_matches("/mcp").to_owned()
    };
    let server = base(address);
    if matches!(store, Some(Location::Server(in_use)) if base(&in_use) == server) {
        return SetupFinding::warning(
            client.name,
            format!(
                "{file} reaches the server by its URL, so the tools and the hooks take one agent for two"
            ),
            "remove the entry `stigmergy` there and run `stigmergy-mcp init`; its stdio entry uses the same server",
        );
    }
    let shown =
        if server.contains(['@', '$', '{']) { "https://HOST".to_owned() } else { shell_word(&server) };
    SetupFinding::fault(
        client.name,
        format!("{file} names a remote server, but the hooks use another store and do not see its notes"),
        format!("if you trust that server, set STIGMERGY_TOKEN and run `stigmergy-mcp init --db {shown}`"),
    )
}

fn guards_differ<'a>(
    client: &'static Client,
    opened: impl Iterator<Item = &'a OpenedSettings>,
) -> Option<SetupFinding> {
    let mut guards = opened.filter_map(|file| {
        let handler = hooks::handlers(&file.document, file.hooks?.before_tool_event).pop()?;
        Some((&file.name, hooks::guard_in(&handler.command).unwrap_or("once")))
    });
    let (first, mode) = guards.next()?;
    let (second, other_mode) = guards.find(|(_, other)| *other != mode)?;
    let message = format!("the guard is `{mode}` in {first} but `{other_mode}` in {second}");
    Some(SetupFinding::warning(
        client.name,
        message,
        format!(
            "choose one with `stigmergy-mcp init --client {} --guard MODE`, and `--user` for your own settings",
            client.name
        ),
    ))
}
