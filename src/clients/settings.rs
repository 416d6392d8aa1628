//! How a client is set up: its files, and our entries in them.

use std::path::{Path, PathBuf};

use super::{Variables, switches::Switches};

pub(crate) struct Setup {
    pub(crate) signs: Signs,
    pub(crate) files: &'static [SettingsFile],
    /// What `init --user` writes.
    pub(crate) user_files: &'static [SettingsFile],
    /// Variables that move the user's files, each with the start of the paths that it stands for.
    pub(crate) user_folders: &'static [(&'static str, &'static str)],
    pub(crate) switches: Switches,
    /// What only the user can do.
    pub(crate) approval: Option<&'static str>,
    /// Where the files do not reach, and what to do there.
    pub(crate) limit: Option<&'static str>,
    /// What to do where there is no main worktree: in a bare repository, or outside git.
    pub(crate) limit_without_main: Option<&'static str>,
}

impl Setup {
    /// Where one of the user's files is: at `path` from the home folder, unless a variable has moved it.
    pub(crate) fn user_path(&self, path: &str, home: &Path, variables: Variables<'_>) -> PathBuf {
        let moved = |(name, start): &(&str, &str)| {
            let folder = variables(name).filter(|folder| !folder.is_empty())?;
            Some(Path::new(&folder).join(Path::new(path).strip_prefix(start).ok()?))
        };
        self.user_folders.iter().find_map(moved).unwrap_or_else(|| home.join(path))
    }
}

/// Any one of these means that the client is in use.
pub(crate) struct Signs {
    pub(crate) in_project: &'static [&'static str],
    pub(crate) in_home: &'static [&'static str],
    pub(crate) on_path: &'static [&'static str],
}

pub(crate) struct SettingsFile {
    /// The paths start at a worktree's root. The first that exists is used, or else the first of all.
    pub(crate) paths: &'static [&'static str],
    pub(crate) reach: FileReach,
    pub(crate) content: FileContent,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileReach {
    /// The file is committed, and is read in the worktree that holds it.
    OwnWorktree,
    /// The file is committed, but a linked worktree reads the main worktree's copy.
    FromMain,
    /// The file is only in the main worktree, and is never committed.
    Personal,
}

pub(crate) enum FileContent {
    Entries { syntax: Syntax, server: Option<ServerEntry>, hooks: Option<&'static HookEntries> },
    Plugin(Plugin),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    /// Comments are kept, although the client cannot read them.
    Json,
    JsonWithComments,
    /// JSON with comments and trailing commas.
    Jsonc,
    Toml,
}

/// A file that is all ours, and hands the client's events to `hook`.
pub(crate) struct Plugin {
    pub(crate) text: &'static str,
}

impl Plugin {
    /// The module that it imports in its first line takes that line's place, since a client loads one file.
    pub(crate) fn whole_text(&self) -> String {
        let own = self.text.split_once('\n').unwrap_or_default().1;
        include_str!("hook_command.js").replace("export function", "function") + own
    }
}

pub(crate) struct ServerEntry {
    /// The object that lists servers by name.
    pub(crate) list: &'static str,
    /// An object in that one, where a later version of the client lists them.
    pub(crate) inner_list: Option<&'static str>,
    /// The entry's `type`, where the client wants one.
    pub(crate) kind: Option<&'static str>,
    /// Whether `command` is an array that holds the arguments too.
    pub(crate) one_array: bool,
    pub(crate) environment: Environment,
}

/// What a server's entry must say, for the server to find the same store as the hooks.
pub(crate) enum Environment {
    Inherited,
    /// The client may start it elsewhere, and spells its project's folder like this.
    NamesFolder(&'static str),
    /// The client passes on only the variables that this field lists.
    ListedIn(&'static str),
    /// The client drops variables that look secret, unless `env` spells them as `$NAME`.
    Expanded,
}

pub(super) const MCP_SERVERS: ServerEntry = ServerEntry {
    list: "mcpServers",
    inner_list: None,
    kind: None,
    one_array: false,
    environment: Environment::Inherited,
};

/// An event, and for a tool event the tools that the hook is for.
pub(crate) type HookEntry = (&'static str, Option<&'static str>);

/// How a client hands its payload to a hook's command line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Handover {
    StandardInput,
    /// The client may also join the payload to the line: as a here-document at its end, or on Windows as a
    /// pipe into its start.
    JoinedToLine,
}

pub(crate) struct HookEntries {
    pub(crate) entries: &'static [HookEntry],
    /// Whether an event lists its handlers directly, in a file with a `version`, and not in groups.
    pub(crate) is_flat: bool,
    /// The client that the command names.
    pub(crate) client: &'static str,
    pub(crate) handover: Handover,
    /// An event's timeout, in the client's own unit. It must leave room for the hook's three seconds.
    pub(crate) timeout: fn(event: &str) -> u64,
    pub(crate) start_event: &'static str,
    pub(crate) before_tool_event: &'static str,
    /// What the user must do after an entry was added or changed.
    pub(crate) after_change: Option<&'static str>,
}

impl HookEntries {
    pub(crate) fn all(&self) -> impl Iterator<Item = HookEntry> {
        self.entries.iter().copied()
    }

    /// What follows the command, so that a teammate without the program is not held up.
    pub(crate) fn ending(&self) -> &'static str {
        match self.handover {
            // This ending means the same to a POSIX shell and to every PowerShell.
            Handover::StandardInput => "; exit 0",
            // A here-document would go to `exit`. Cursor carries on when a program is missing.
            Handover::JoinedToLine => "",
        }
    }

    /// Whether one of the matchers spells out this tool's name.
    pub(super) fn names_tool(&self, tool: &str) -> bool {
        let matchers = self.all().filter_map(|(_, matcher)| matcher);
        matchers.flat_map(|matcher| matcher.split(['(', '|', ')'])).any(|name| name == tool)
    }
}

impl SettingsFile {
    pub(super) const fn server(paths: &'static [&'static str], syntax: Syntax, server: ServerEntry) -> Self {
        let content = FileContent::Entries { syntax, server: Some(server), hooks: None };
        Self { paths, reach: FileReach::OwnWorktree, content }
    }

    pub(super) const fn hooks(
        paths: &'static [&'static str],
        reach: FileReach,
        hooks: &'static HookEntries,
    ) -> Self {
        Self {
            paths,
            reach,
            content: FileContent::Entries { syntax: Syntax::Json, server: None, hooks: Some(hooks) },
        }
    }

    /// The server and the hooks in one file.
    pub(super) const fn both(
        paths: &'static [&'static str],
        syntax: Syntax,
        server: ServerEntry,
        hooks: &'static HookEntries,
    ) -> Self {
        let content = FileContent::Entries { syntax, server: Some(server), hooks: Some(hooks) };
        Self { paths, reach: FileReach::OwnWorktree, content }
    }

    pub(super) const fn plugin(paths: &'static [&'static str], plugin: Plugin) -> Self {
        Self { paths, reach: FileReach::OwnWorktree, content: FileContent::Plugin(plugin) }
    }

    pub(crate) fn hook_entries(&self) -> Option<&'static HookEntries> {
        if let FileContent::Entries { hooks, .. } = self.content { hooks } else { None }
    }
}
