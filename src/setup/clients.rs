//! The clients that `init` knows. Each is a row of data.

use super::document::Syntax;

pub(crate) struct Client {
    /// As `--client` and `hook` take it.
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(super) signs: Signs,
    pub(super) files: &'static [SettingsFile],
    /// What only the user can do.
    pub(super) approval: Option<&'static str>,
    /// Where the files do not reach, and what to do there.
    pub(super) limit: Option<&'static str>,
    /// The same, where there is no main worktree: in a bare repository, or outside git.
    pub(super) limit_without_main: Option<&'static str>,
}

/// Any one of these means that the client is in use.
pub(super) struct Signs {
    pub(super) in_project: &'static [&'static str],
    pub(super) in_home: &'static [&'static str],
    pub(super) on_path: &'static [&'static str],
}

pub(super) struct SettingsFile {
    /// From a worktree's root. The first that exists is used, or else the first.
    pub(super) paths: &'static [&'static str],
    pub(super) reach: Reach,
    pub(super) content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Committed, and read in the worktree that holds it.
    OwnWorktree,
    /// Committed, but a linked worktree reads the main worktree's copy.
    FromMain,
    /// In the main worktree only, and never committed.
    Personal,
}

pub(super) enum Content {
    Entries { syntax: Syntax, server: Option<ServerEntry>, hooks: Option<&'static HookEntries> },
    Plugin,
}

pub(super) struct ServerEntry {
    /// The object that lists servers by name.
    pub(super) list: &'static str,
    /// The entry's `type`, where the client wants one.
    pub(super) kind: Option<&'static str>,
    /// Whether `command` is an array that holds the arguments too.
    pub(super) one_array: bool,
    /// How the client spells its project's folder, where it may start a server elsewhere.
    pub(super) folder_variable: Option<&'static str>,
}

pub(super) struct HookEntries {
    /// Each event, and for a tool event the tools that it is for.
    pub(super) events: &'static [(&'static str, Option<&'static str>)],
    /// In the client's own unit.
    pub(super) timeout: u32,
    /// Follows the command, so that a teammate without the program is not held up.
    pub(super) ending: &'static str,
    /// A setting, and the value with which it turns all hooks off.
    pub(super) off_switch: Option<(&'static [&'static str], bool)>,
    /// The event before a tool, and a tool that writes `file_path`, or none if it takes a patch.
    pub(super) before_edit: (&'static str, Option<&'static str>),
}

const MCP_SERVERS: ServerEntry =
    ServerEntry { list: "mcpServers", kind: None, one_array: false, folder_variable: None };

const CLAUDE_HOOKS: HookEntries = HookEntries {
    events: &[
        ("SessionStart", None),
        ("SubagentStart", None),
        ("UserPromptSubmit", None),
        ("PreToolUse", Some("^(Edit|MultiEdit|Write|NotebookEdit|Bash|mcp__(plugin_.+_)?stigmergy__.+)$")),
        (
            "PostToolUse",
            Some("^(Read|Edit|MultiEdit|Write|NotebookEdit|Bash|mcp__(plugin_.+_)?stigmergy__.+)$"),
        ),
        ("PostToolUseFailure", Some("Bash")),
        ("SubagentStop", None),
        ("SessionEnd", None),
    ],
    timeout: 10,
    ending: " || exit 0",
    off_switch: Some((&["disableAllHooks"], true)),
    before_edit: ("PreToolUse", Some("Write")),
};

const CODEX_TOOLS: Option<&str> = Some("^(apply_patch|Bash|mcp__(plugin_.+_)?stigmergy__.+)$");

const CODEX_HOOKS: HookEntries = HookEntries {
    events: &[
        ("SessionStart", None),
        ("SubagentStart", None),
        ("UserPromptSubmit", None),
        ("PreToolUse", CODEX_TOOLS),
        ("PostToolUse", CODEX_TOOLS),
        ("SubagentStop", None),
        ("SessionEnd", None),
    ],
    // The most that Codex allows at the end of a session.
    timeout: 3,
    ending: " || exit 0",
    off_switch: None,
    before_edit: ("PreToolUse", None),
};

const GEMINI_HOOKS: HookEntries = HookEntries {
    events: &[
        ("SessionStart", None),
        ("BeforeAgent", None),
        ("BeforeTool", Some("^(write_file|replace|run_shell_command|mcp_stigmergy_.+)$")),
        (
            "AfterTool",
            Some("^(read_file|read_many_files|write_file|replace|run_shell_command|mcp_stigmergy_.+)$"),
        ),
        ("PreCompress", None),
        ("SessionEnd", None),
    ],
    timeout: 10_000,
    // Gemini CLI shows a hook's stderr, and on Windows runs it in PowerShell.
    ending: if cfg!(windows) { "; exit 0" } else { " 2>/dev/null || exit 0" },
    off_switch: Some((&["hooksConfig", "enabled"], false)),
    before_edit: ("BeforeTool", Some("write_file")),
};

const fn server_file(paths: &'static [&'static str], syntax: Syntax, server: ServerEntry) -> SettingsFile {
    let content = Content::Entries { syntax, server: Some(server), hooks: None };
    SettingsFile { paths, reach: Reach::OwnWorktree, content }
}

const fn hooks_file(
    paths: &'static [&'static str],
    reach: Reach,
    hooks: &'static HookEntries,
) -> SettingsFile {
    SettingsFile {
        paths,
        reach,
        content: Content::Entries { syntax: Syntax::Json, server: None, hooks: Some(hooks) },
    }
}

pub(crate) static CLIENTS: [Client; 6] = [
    Client {
        name: "claude",
        title: "Claude Code",
        signs: Signs {
            in_project: &[".claude", "CLAUDE.md", ".mcp.json"],
            in_home: &[".claude"],
            on_path: &["claude"],
        },
        files: &[
            server_file(&[".mcp.json"], Syntax::Json, MCP_SERVERS),
            hooks_file(&[".claude/settings.json"], Reach::OwnWorktree, &CLAUDE_HOOKS),
            // Only this copy is read in a subfolder. A command that stands in both runs once.
            hooks_file(&[".claude/settings.local.json"], Reach::Personal, &CLAUDE_HOOKS),
        ],
        approval: Some("trust the folder, then approve the server `stigmergy` and its tools when asked"),
        limit: None,
        limit_without_main: Some("start it at the root, since in a subfolder it finds no hooks here"),
    },
    Client {
        name: "codex",
        title: "Codex",
        signs: Signs { in_project: &[".codex"], in_home: &[".codex"], on_path: &["codex"] },
        files: &[
            server_file(
                &[".codex/config.toml"],
                Syntax::Toml,
                ServerEntry { list: "mcp_servers", ..MCP_SERVERS },
            ),
            hooks_file(&[".codex/hooks.json"], Reach::FromMain, &CODEX_HOOKS),
        ],
        approval: Some(
            "trust the project, then review the hooks with /hooks; until then they are silently skipped",
        ),
        limit: None,
        limit_without_main: Some("trust each worktree on its own"),
    },
    Client {
        name: "gemini",
        title: "Gemini CLI",
        signs: Signs { in_project: &[".gemini", "GEMINI.md"], in_home: &[".gemini"], on_path: &["gemini"] },
        files: &[SettingsFile {
            paths: &[".gemini/settings.json"],
            reach: Reach::OwnWorktree,
            content: Content::Entries {
                syntax: Syntax::JsonWithComments,
                server: Some(MCP_SERVERS),
                hooks: Some(&GEMINI_HOOKS),
            },
        }],
        approval: Some("trust the folder, and each worktree, then allow the `stigmergy` tools when asked"),
        limit: Some("start it at a worktree's root, since in a subfolder it reads no project settings"),
        limit_without_main: None,
    },
    Client {
        name: "opencode",
        title: "OpenCode",
        signs: Signs {
            in_project: &[".opencode", "opencode.json", "opencode.jsonc"],
            in_home: &[".config/opencode"],
            on_path: &["opencode"],
        },
        files: &[
            server_file(
                &["opencode.json", "opencode.jsonc"],
                Syntax::Jsonc,
                ServerEntry { list: "mcp", kind: Some("local"), one_array: true, folder_variable: None },
            ),
            SettingsFile {
                paths: &[".opencode/plugins/stigmergy.js"],
                reach: Reach::OwnWorktree,
                content: Content::Plugin,
            },
        ],
        approval: None,
        limit: None,
        limit_without_main: None,
    },
    Client {
        name: "cursor",
        title: "Cursor",
        signs: Signs {
            in_project: &[".cursor", ".cursorrules"],
            in_home: &[".cursor"],
            on_path: &["cursor", "cursor-agent"],
        },
        files: &[server_file(
            &[".cursor/mcp.json"],
            Syntax::Jsonc,
            ServerEntry { folder_variable: Some("${workspaceFolder}"), ..MCP_SERVERS },
        )],
        approval: Some("enable the server `stigmergy` in its MCP settings"),
        limit: Some(SERVER_ONLY),
        limit_without_main: None,
    },
    Client {
        name: "vscode",
        title: "VS Code",
        signs: Signs { in_project: &[".vscode"], in_home: &[], on_path: &["code"] },
        files: &[server_file(
            &[".vscode/mcp.json"],
            Syntax::Jsonc,
            ServerEntry { list: "servers", kind: Some("stdio"), ..MCP_SERVERS },
        )],
        approval: Some("trust the server `stigmergy` when it first starts"),
        limit: Some(SERVER_ONLY),
        limit_without_main: None,
    },
];

const SERVER_ONLY: &str =
    "open a worktree's root, and ask its agents to call the tools, since it gets no hooks";
