// How to run each client without a person, and what its tools are called. `home` holds what a
// user would set or approve by hand; the repository gets nothing but what `init` writes.
// `launch` may get a session to `resume`, or to `fork`. `sessionIn` finds a session's id in the output.

const flag = (name, value) => (value ? [name, value] : []);

export const claude = {
  name: "claude",
  launch: ({ url, resume, fork }) => ({
    args: [
      ...["-p", "Work", "--output-format", "json", "--permission-mode", "acceptEdits"],
      ...flag("--resume", resume ?? fork),
      ...(fork ? ["--fork-session"] : []),
      ...["--allowedTools", "Bash", "mcp__stigmergy"],
    ],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "made-up",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
    },
    home: {},
  }),
  sessionIn: (output) => output.match(/"session_id":"([^"]+)"/)[1],
  tool: (name, input) => ({ name: `mcp__stigmergy__${name}`, input }),
  read: (path) => ({ name: "Read", input: { file_path: path } }),
  create: (path) => ({ name: "Write", input: { file_path: path, content: "new\n" } }),
  shell: (command) => ({ name: "Bash", input: { command } }),
  delegate: () => ({
    name: "Agent",
    input: {
      description: "Help",
      prompt: "Help",
      subagent_type: "general-purpose",
      run_in_background: false,
    },
  }),
};

/** Claude Code forms a team only in a terminal, which `script` provides. */
export const claudeTeam = {
  ...claude,
  program: "script",
  launch({ url, directory }) {
    const line = "claude Work --permission-mode acceptEdits --allowedTools Bash mcp__stigmergy";
    const { env } = claude.launch({ url });
    return {
      args: ["--quiet", "--return", "--command", `stty cols 120 rows 40; ${line}`, "/dev/null"],
      env: {
        ...env,
        TERM: "xterm",
        CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: "1",
        CLAUDE_CODE_ENABLE_TODO_TOOLS: "1",
      },
      home: {
        ".claude.json": JSON.stringify({
          hasCompletedOnboarding: true,
          customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY] },
          projects: { [directory]: { hasTrustDialogAccepted: true } },
        }),
        ".claude/settings.json": JSON.stringify({
          teammateMode: "in-process",
          enabledMcpjsonServers: ["stigmergy"],
        }),
      },
    };
  },
  keysToLeave: "/exit\r",
  sessionIn: undefined,
  recruit: (name) => ({
    name: "Agent",
    input: { name, description: "Help", prompt: `You are ${name}.`, subagent_type: "general-purpose" },
  }),
  message: (to, message) => ({ name: "SendMessage", input: { to, message, summary: "A word" } }),
};

export const codex = {
  name: "codex",
  launch: ({ url, repository, resume, fork }) => ({
    // The flag stands in for the user's review of our own hooks.
    args: [
      ...["exec", "-m", "gpt-5.5", "-s", "workspace-write", "--dangerously-bypass-hook-trust"],
      ...flag("resume", resume),
      ...flag("fork", fork),
      "Work",
    ],
    env: { SCRIPTED_KEY: "made-up" },
    home: {
      ".codex/config.toml": `
        model_provider = "scripted"
        check_for_update_on_startup = false
        model_providers.scripted = { name = "scripted", base_url = "${url}/v1", env_key = "SCRIPTED_KEY", wire_api = "responses" }
        agents.max_depth = 2
        analytics.enabled = false
        features = { apps = false, plugins = false }
        projects.${JSON.stringify(repository)}.trust_level = "trusted"
      `,
    },
  }),
  sessionIn: (output) => output.match(/session id: (\S+)/)[1],
  tool: (name, input) => ({ name, namespace: "mcp__stigmergy", input }),
  read: (path) => codex.shell(`sed -n 1,20p ${path}`),
  create: (path) => ({
    name: "apply_patch",
    input: `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch\n`,
  }),
  shell: (cmd) => ({ name: "exec_command", input: { cmd, login: false, yield_time_ms: 30_000 } }),
  // A subagent runs beside its parent, so the parent is kept away from the model until the script ends.
  handOver: () => [
    { name: "spawn_agent", namespace: "multi_agent_v1", input: { message: "Help" } },
    codex.shell('until [ -e "$TMPDIR/script-ended" ]; do sleep 0.2; done'),
  ],
};

export const gemini = {
  name: "gemini",
  launch: ({ url, directory, resume }) => ({
    args: [
      "-p",
      "Work",
      "-o",
      "json",
      "-m",
      "gemini-2.5-pro",
      "--approval-mode",
      "yolo",
      ...flag("--resume", resume),
    ],
    env: { GEMINI_API_KEY: "made-up", GOOGLE_GEMINI_BASE_URL: url },
    home: {
      ".gemini/trustedFolders.json": JSON.stringify({ [directory]: "TRUST_FOLDER" }),
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        tools: { disableLLMCorrection: false },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    },
  }),
  sessionIn: (output) => output.match(/"session_id": "([^"]+)"/)[1],
  tool: (name, input) => ({ name: `mcp_stigmergy_${name}`, input }),
  read: (path) => ({ name: "read_file", input: { file_path: path } }),
  create: (path) => ({ name: "write_file", input: { file_path: path, content: "new\n" } }),
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  handOver: () => ({ name: "invoke_agent", input: { agent_name: "generalist", prompt: "Help" } }),
};

export const opencode = {
  name: "opencode",
  launch: ({ url, resume, fork, model = "model" }) => ({
    args: [
      "run",
      "Work",
      "--format",
      "json",
      ...flag("--session", resume ?? fork),
      ...(fork ? ["--fork"] : []),
    ],
    env: {
      npm_config_offline: "true",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
    },
    home: {
      ".config/opencode/opencode.json": JSON.stringify({
        share: "disabled",
        model: `scripted/${model}`,
        subagent_depth: 2,
        agent: { general: { permission: { task: "allow" } } },
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "made-up" },
            models: { [model]: { tool_call: true, limit: { context: 200_000, output: 8000 } } },
          },
        },
      }),
    },
  }),
  sessionIn: (output) => output.match(/"sessionID":"([^"]+)"/)[1],
  tool: (name, input) => ({ name: `stigmergy_${name}`, input }),
  read: (path) => ({ name: "read", input: { filePath: path } }),
  create: (path) => ({ name: "write", input: { filePath: path, content: "new\n" } }),
  shell: (command) => ({ name: "bash", input: { command, description: "Run" } }),
  delegate: () => ({
    name: "task",
    input: { description: "Help", prompt: "Help", subagent_type: "general" },
  }),
};

export const opencode2 = {
  ...opencode,
  title: "opencode2",
  program: "opencode2",
  launch(how) {
    const launch = opencode.launch(how);
    return { ...launch, args: [...launch.args, "--standalone"] };
  },
  read: (path) => ({ name: "read", input: { path } }),
  create: (path) => ({ name: "write", input: { path, content: "new\n" } }),
  shell: (command) => ({ name: "shell", input: { command } }),
  delegate: () => ({ name: "subagent", input: { description: "Help", prompt: "Help", agent: "general" } }),
};

export const copilot = {
  name: "copilot",
  launch: ({ url, directory }) => ({
    args: ["-p", "Work", "--allow-all-tools"],
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_MODEL: "model",
      COPILOT_PROVIDER_MAX_PROMPT_TOKENS: "200000",
      COPILOT_AUTO_UPDATE: "false",
    },
    home: { ".copilot/config.json": JSON.stringify({ trustedFolders: [directory] }) },
  }),
  read: (path) => ({ name: "view", input: { path } }),
  create: (path) => ({ name: "create", input: { path, file_text: "new\n" } }),
  shell: (command) => ({ name: "bash", input: { command, description: "Run" } }),
  delegate: () => ({
    name: "task",
    input: { description: "Help", prompt: "Help", name: "help", agent_type: "general-purpose", mode: "sync" },
  }),
};

export const pi = {
  name: "pi",
  launch: ({ url }) => ({
    args: ["--approve", "--provider", "scripted", "--model", "model", "-p", "Work"],
    env: { PI_OFFLINE: "1" },
    home: {
      ".pi/agent/settings.json": JSON.stringify({ compaction: { keepRecentTokens: 1 } }),
      ".pi/agent/models.json": JSON.stringify({
        providers: {
          scripted: {
            baseUrl: `${url}/v1`,
            api: "openai-completions",
            apiKey: "made-up",
            models: [{ id: "model" }],
          },
        },
      }),
    },
  }),
  read: (path) => ({ name: "read", input: { path } }),
  create: (path) => ({ name: "write", input: { path, content: "new\n" } }),
  shell: (command) => ({ name: "bash", input: { command } }),
};

/** Starts a subagent, which plays the rest of the script. */
export const handOver = (client) => (client.handOver ?? client.delegate)();

export const CLIENTS = [claude, codex, gemini, opencode];
export const ALL_CLIENTS = [...CLIENTS, opencode2, copilot, pi];
