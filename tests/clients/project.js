// A scratch repository that `init` has set up, and real clients at work in it.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { startModel } from "./model.js";

const TIMEOUT_MS = 240_000;

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export class Project {
  /** The files that `init` writes are not committed yet. */
  constructor(test, ...clients) {
    this.scratch = realpathSync(mkdtempSync(join(tmpdir(), "stigmergy-clients-")));
    test.after(() => rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 }));
    this.root = join(this.scratch, "main");
    for (const name of ["read", "shell", "other"]) write(join(this.root, `src/${name}.txt`), "old\n");
    this.git("init", "--initial-branch", "main");
    this.commit();
    this.stigmergy("init", ...clients.flatMap((client) => ["--client", client.name]));
  }

  environment(home) {
    const [HOME, TMPDIR] = [join(this.scratch, home), join(this.scratch, "tmp")];
    for (const folder of [HOME, TMPDIR]) mkdirSync(folder, { recursive: true });
    return { HOME, TMPDIR, PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", TEST_STIGMERGY_SLOWNESS: "5" };
  }

  #run(program, args) {
    return execFileSync(program, args, { cwd: this.root, env: this.environment("home"), encoding: "utf8" });
  }

  git(...args) {
    return this.#run("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args]);
  }

  commit() {
    this.git("add", "--all");
    this.git("commit", "--message", "Change");
  }

  worktree(branch) {
    const root = join(this.scratch, branch);
    this.git("worktree", "add", "--quiet", "-b", branch, root);
    return root;
  }

  /** From here on, `root` is a worktree of a bare repository. */
  moveToBareClone() {
    this.git("clone", "--quiet", "--bare", ".", "../bare.git");
    this.root = join(this.scratch, "bare.git");
    this.root = this.worktree("of-bare");
  }

  /** Takes our hook off these events of a settings file. */
  dropHooks(path, ...events) {
    const settings = JSON.parse(this.text(path));
    for (const event of events) delete settings.hooks[event];
    write(join(this.root, path), JSON.stringify(settings));
  }

  /** A file's text, or null. */
  text(path) {
    const file = join(this.root, path);
    return existsSync(file) ? readFileSync(file, "utf8") : null;
  }

  /** The command line, in the main worktree. */
  stigmergy(...args) {
    return this.#run("stigmergy-mcp", args);
  }

  danger(area, note) {
    this.stigmergy("deposit", area, note, "--type", "danger", "--agent", "alice");
  }

  /**
   * Runs one session to its end, and fails if the script threw or was cut short. `how` goes to the
   * client's `launch`, its `env` to the process, and its `teammates` to the model.
   */
  async session(client, directory, script, how = {}) {
    const base = this.environment(`home-${client.name}`);
    let child;
    const onEnd = () => {
      write(join(base.TMPDIR, "script-ended"), "");
      if (client.keysToLeave) setTimeout(() => child.stdin.write(client.keysToLeave), 2000);
    };
    const model = await startModel(script, onEnd, how.teammates);
    const { args, env, home } = client.launch({ url: model.url, repository: this.root, directory, ...how });
    for (const [path, text] of Object.entries(home)) write(join(base.HOME, path), text);
    const options = {
      cwd: directory,
      env: { ...base, ...env, ...how.env },
      timeout: TIMEOUT_MS,
      maxBuffer: Infinity,
    };
    const { failure, output } = await new Promise((resolve) => {
      const ended = (failure, stdout, stderr) => resolve({ failure, output: stdout + stderr });
      child = execFile(client.program ?? client.name, args, options, ended);
      if (!client.keysToLeave) child.stdin.end();
    });
    model.stop();
    if (model.outcome.error) throw model.outcome.error;
    assert.ok(!failure && model.outcome.finished, `${client.name} stopped early:\n${output}`);
    return { id: client.sessionIn?.(output), sideRequests: model.outcome.sideRequests };
  }
}

/** Checks how often a text is in everything that the model has been sent. */
export function assertHeard(request, text, times = 1) {
  const found = request.split(text).length - 1;
  const { messages, input, contents } = JSON.parse(request);
  const latest = JSON.stringify((messages ?? input ?? contents).slice(-3)).slice(-2000);
  assert.equal(found, times, `"${text}" was heard ${found} times, not ${times}. The request ends: ${latest}`);
}
