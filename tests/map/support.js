// A scratch repository, the real binary serving its map, and headless Chromium looking at it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";

import { findChromium } from "./chromium.js";

export const BINARY = path.resolve(process.env.STIGMERGY_BINARY ?? "target/debug/stigmergy-mcp");
const POSTGRES = process.env.STIGMERGY_TEST_POSTGRES;
const FILES = [
  "README.md",
  "src/auth/session.ts",
  "src/auth/login.ts",
  "src/db/pool.ts",
  "src/db/schema.sql",
];

let browser;
before(async () => {
  browser = await chromium.launch({ executablePath: findChromium() });
});
after(() => browser?.close());

class Repo {
  #home = fs.mkdtempSync(path.join(os.tmpdir(), "stigmergy-map-"));
  root = path.join(this.#home, "repo");
  #options = {
    cwd: this.root,
    env: { PATH: process.env.PATH, HOME: this.#home, USER: "tester", TEST_STIGMERGY_SLOWNESS: "5" },
    encoding: "utf8",
  };
  #server;
  #teamServer;

  constructor() {
    for (const file of FILES) this.write(file, `// ${file}\n`);
    this.git("init", "--quiet", "--initial-branch", "main");
    this.commit("Start");
  }

  /** Makes the store: a local one, a project of its own on PostgreSQL, or one behind a team's server. */
  async connect(store) {
    const { env } = this.#options;
    const project = { STIGMERGY_PROJECT: path.basename(this.#home) };
    if (store === "postgres") Object.assign(env, project, { STIGMERGY_DB_PATH: POSTGRES });
    if (store === "server") Object.assign(env, await this.#startTeamServer(), project);
    this.run("import", "/dev/null");
  }

  async #startTeamServer() {
    const options = {
      ...this.#options,
      cwd: this.#home,
      env: { ...this.#options.env, STIGMERGY_DB_PATH: path.join(this.#home, "team.db") },
    };
    const token = execFileSync(BINARY, ["token", "create", "tester"], { ...options, stdio: "pipe" }).trim();
    this.#teamServer = spawn(BINARY, ["serve", "--http", "127.0.0.1:0"], options);
    // Its log is read to the end, since a full pipe would stop it.
    const [line] = await once(readline.createInterface(this.#teamServer.stderr), "line");
    return { STIGMERGY_DB_PATH: new URL(JSON.parse(line).url).origin, STIGMERGY_TOKEN: token };
  }

  git(...args) {
    const author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    return execFileSync("git", [...author, ...args], this.#options);
  }

  commit(subject, root = this.root) {
    this.git("-C", root, "add", "--all");
    this.git("-C", root, "commit", "--quiet", "--message", subject);
  }

  /** A worktree on a new branch. */
  worktree(branch) {
    const root = path.join(this.#home, "worktrees", branch);
    this.git("worktree", "add", "--quiet", "-b", branch, root);
    return {
      root,
      git: (...args) => this.git("-C", root, ...args),
      write: (file, content) => this.write(path.relative(this.root, path.join(root, file)), content),
      run: (...args) => execFileSync(BINARY, args, { ...this.#options, cwd: root }),
      commit: (subject) => this.commit(subject, root),
      hook: (session, tool, file) => this.hook(session, tool, file, "PostToolUse", root),
    };
  }

  write(file, content) {
    fs.mkdirSync(path.dirname(path.join(this.root, file)), { recursive: true });
    // In one step, so that the map never finds it half written.
    fs.writeFileSync(path.join(this.#home, "draft"), content);
    fs.renameSync(path.join(this.#home, "draft"), path.join(this.root, file));
  }

  run(...args) {
    return execFileSync(BINARY, args, this.#options);
  }

  /** Runs a command as the shell of a Claude Code conversation would. */
  runAs(session, ...args) {
    return execFileSync(BINARY, args, {
      ...this.#options,
      env: { ...this.#options.env, CLAUDE_CODE_SESSION_ID: session },
    });
  }

  deposit(area, text, type = "info", agent = "alice", ...more) {
    return JSON.parse(
      this.run("deposit", "--type", type, "--agent", agent, "--json", ...more, "--", area, text),
    );
  }

  traces() {
    return this.run("export").split("\n").filter(Boolean).map(JSON.parse);
  }

  /** Sends Claude Code's event for a tool call, and gives what the model would be told. */
  hook(session, tool, file, event = "PostToolUse", cwd = this.root) {
    const payload = {
      session_id: session,
      hook_event_name: event,
      tool_name: tool,
      tool_input: { file_path: file },
    };
    const input = JSON.stringify(payload);
    const output = execFileSync(BINARY, ["hook", "claude"], { ...this.#options, cwd, input });
    return output && JSON.parse(output).hookSpecificOutput.additionalContext;
  }

  async serve(command, port = 0) {
    const stdio = ["ignore", "pipe", "ignore"];
    this.#server = spawn(BINARY, [...command, "--no-open", "--addr", String(port)], {
      ...this.#options,
      stdio,
    });
    for await (const url of readline.createInterface(this.#server.stdout)) return url;
    assert.fail("the map printed no address");
  }

  async stop() {
    if (this.#server?.kill()) await once(this.#server, "exit");
  }

  async remove() {
    await this.stop();
    if (this.#teamServer?.kill()) await once(this.#teamServer, "exit");
    fs.rmSync(this.#home, { recursive: true });
  }
}

/** Runs a test once through a server, which keeps its store in SQLite, and once on PostgreSQL. */
export function sharedStoreTest(name, body, options) {
  mapTest(`${name}, through a server`, body, { ...options, store: "server" });
  const skip = !POSTGRES && "STIGMERGY_TEST_POSTGRES is not set";
  mapTest(`${name}, on PostgreSQL`, body, { ...options, store: "postgres", skip });
}

/** A test that also fails on any console error, other than those that `expected` matches. */
export function mapTest(name, body, { expected, store, skip, ...browserOptions } = {}) {
  test(name, { skip }, async (t) => {
    const repo = new Repo();
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...browserOptions });
    t.after(() => context.close().finally(() => repo.remove()));
    await repo.connect(store);
    const page = await context.newPage();
    page.setDefaultTimeout(60_000);
    const errors = [];
    page.on(
      "console",
      (message) => ["error", "warning"].includes(message.type()) && errors.push(message.text()),
    );
    page.on("pageerror", (error) => errors.push(error.stack));

    /** Waits until the page has the view that it asked for, and no forecast is about to move the tiles. */
    const settled = () =>
      page.locator("body:not(:has([title='Still comparing'])) main[aria-busy=false]").waitFor();

    async function open(search = "", command = ["map"]) {
      const url = await repo.serve(command);
      await page.goto(url + search);
      await settled();
      return new URL(url);
    }
    const tile = (area) => page.locator(`.tile[data-key=${JSON.stringify(`area ${area}`)}]`);
    /** Waits until a tile's accessible name matches. */
    const tileSays = (area, pattern) => tile(area).and(page.getByLabel(pattern)).waitFor();
    const button = (name) => page.getByRole("button", { name, exact: true });

    const region = (name) => page.getByRole("region", { name, exact: true });

    await body({ repo, region, page, open, settled, tile, tileSays, button, panel: page.locator("#panel") });
    assert.deepEqual(
      errors.filter((error) => !expected?.test(error)),
      [],
    );
  });
}
