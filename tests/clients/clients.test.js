// Asserts on what the model receives. `scripts/test-clients` puts the clients and our binary on PATH.
import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";

import { CLIENTS, claude, codex, gemini } from "./clients.js";
import { Project, assertHeard } from "./project.js";

const trace = (area, action, trace_type) => ({ area, action, trace_type, agent_id: "agent" });

/** Which of the two halves reach a client that starts in some place. */
const BOTH = { hooks: true, server: true };
const HOOKS_ONLY = { hooks: true, server: false };
const NEITHER = { hooks: false, server: false };
const SERVER_ONLY = { hooks: false, server: true };
const PLACES = [
  {
    name: "a subfolder",
    enter: (project) => join(project.root, "src"),
    reach: { claude: BOTH, codex: BOTH, gemini: NEITHER, opencode: BOTH },
  },
  {
    name: "a subfolder of a later worktree",
    enter(project) {
      project.commit();
      return join(project.worktree("later"), "src");
    },
    reach: { claude: BOTH, codex: BOTH, gemini: NEITHER, opencode: BOTH },
  },
  {
    name: "a worktree whose branch lacks the files",
    enter: (project) => project.worktree("lacking"),
    reach: { claude: HOOKS_ONLY, codex: NEITHER, gemini: NEITHER, opencode: NEITHER },
  },
  {
    name: "a subfolder of a bare repository's worktree",
    enter(project) {
      project.commit();
      project.moveToBareClone();
      return join(project.root, "src");
    },
    reach: { claude: SERVER_ONLY, codex: BOTH, gemini: NEITHER, opencode: BOTH },
  },
];

for (const client of CLIENTS) {
  test(`${client.name}: tools, warnings and the guard, in a worktree made after init`, async (context) => {
    const project = new Project(context, client);
    project.commit();
    const worktree = project.worktree("later");
    const at = (path) => join(worktree, path);
    project.danger("src/other.txt", "Known from the start");
    project.stigmergy("deposit", "docs/", "Found by asking");

    await project.session(client, worktree, async function* (opening) {
      assertHeard(opening, "Known from the start");
      assertHeard(yield client.tool("sense_environment", { area: "docs/" }), "Found by asking");

      yield client.tool("deposit_trace", trace("src/own.txt", "My own warning", "danger"));
      yield client.tool("claim_area", { area: "src/own.txt", agent_id: "agent" });
      assert.match(project.stigmergy("status"), /My own warning[^]*Claimed[^]*src\/own.txt/);
      yield client.create(at("src/own.txt"));
      assert.ok(existsSync(at("src/own.txt")), "an agent was stopped by its own marks");

      project.danger("src/read.txt", "Arrives after a read");
      assertHeard(yield client.read(at("src/read.txt")), "Arrives after a read");
      assertHeard(yield client.read(at("src/read.txt")), "Arrives after a read");
      project.danger("src/shell.txt", "Arrives after cat");
      assertHeard(yield client.shell("cat src/shell.txt"), "Arrives after cat");

      project.danger("src/read.txt", "Left after the read");
      assertHeard(yield client.shell("true"), "Left after the read");

      project.danger("src/blind.txt", "Stops a blind edit");
      assertHeard(yield client.create(at("src/blind.txt")), "Stops a blind edit");
      assert.ok(!existsSync(at("src/blind.txt")), "the blind edit went through");
      yield client.create(at("src/blind.txt"));
      assert.ok(existsSync(at("src/blind.txt")), "the repeated edit was stopped");
    });
    assert.deepEqual(JSON.parse(project.stigmergy("status", "--json")).claims, []);
  });

  for (const place of PLACES) {
    test(`${client.name}: started in ${place.name}`, async (context) => {
      const project = new Project(context, client);
      const directory = place.enter(project);
      project.danger("src/other.txt", "Known from the start");
      const reached = {};
      await project.session(client, directory, async function* (opening) {
        reached.hooks = opening.includes("Known from the start");
        yield client.tool("deposit_trace", trace("src/read.txt", "From there", "info"));
        reached.server = project.stigmergy("export").includes('"area":"src/read.txt"');
      });
      assert.deepEqual(reached, place.reach[client.name]);
    });
  }

  test(`${client.name}: a teammate without the binary can work`, async (context) => {
    const project = new Project(context, client);
    const folders = process.env.PATH.split(delimiter);
    const PATH = folders.filter((folder) => !existsSync(join(folder, "stigmergy-mcp"))).join(delimiter);
    const file = join(project.root, "src/new.txt");
    const script = async function* () {
      assert.doesNotMatch(yield client.create(file), /stigmergy-mcp: (command )?not found/);
    };
    await project.session(client, project.root, script, { env: { PATH } });
    assert.ok(existsSync(file));
  });

  if (!client.delegate) continue;
  test(`${client.name}: a subagent is briefed, and not stopped by its parent's claim`, async (context) => {
    const project = new Project(context, client);
    const file = join(project.root, "src/new.txt");
    project.danger("src/other.txt", "Known from the start");
    await project.session(client, project.root, async function* () {
      yield client.tool("claim_area", { area: "src/new.txt", agent_id: "parent" });
      const subagentsOpening = yield client.delegate();
      assertHeard(subagentsOpening, '"parent"', 0);
      assertHeard(subagentsOpening, "Known from the start");
      yield client.create(file);
      assert.ok(existsSync(file), "the subagent was stopped");
      yield undefined;
      assert.match(project.stigmergy("status"), /Claimed[^]*src\/new.txt/);
    });
  });
}

test("claude and codex warn each other across worktrees", async (context) => {
  const project = new Project(context, claude, codex);
  project.commit();
  const [first, second] = [project.worktree("first"), project.worktree("second")];

  async function* codexWorks() {
    const file = join(second, "src/shared.txt");
    assertHeard(yield codex.read("src/other.txt"), "Claude saw a race");
    // The two worktrees would add different files at one path, which git alone shows.
    writeFileSync(join(first, "src/shared.txt"), "from the first\n");
    assert.match(
      yield codex.create(file),
      /also adds src\/shared.txt, and you will conflict[^]*from the first/,
    );
    assert.ok(existsSync(file), "a conflict with another branch stopped the edit");
    yield codex.tool("deposit_trace", trace("src/read.txt", "Codex saw a leak", "danger"));
  }

  await project.session(claude, first, async function* () {
    yield claude.read(join(first, "src/read.txt"));
    yield claude.create(join(first, "src/shared.txt"));
    yield claude.tool("deposit_trace", trace("src/other.txt", "Claude saw a race", "info"));
    await project.session(codex, second, codexWorks);
    assertHeard(yield claude.shell("true"), "Codex saw a leak");
  });
});

test("codex reads the main worktree's hooks in a linked one", async (context) => {
  const project = new Project(context, codex);
  project.commit();
  const worktree = project.worktree("later");
  rmSync(join(worktree, ".codex/hooks.json"));
  project.danger("src/other.txt", "Known from the start");
  await project.session(codex, worktree, async function* (opening) {
    assertHeard(opening, "Known from the start");
    yield codex.shell("true");
  });
});

for (const client of [codex, gemini]) {
  test(`${client.name}: its server gets the variables that name the store, if they are set`, async (context) => {
    const project = new Project(context, client);
    const named = join(project.scratch, "named.db");
    const leave = (note) =>
      async function* () {
        yield client.tool("deposit_trace", trace("src/read.txt", note, "info"));
      };
    // Gemini CLI passes on almost nothing where it finds the second variable.
    const env = { STIGMERGY_DB_PATH: named, GITHUB_SHA: "0" };
    await project.session(client, project.root, leave("In the named store"), { env });
    await project.session(client, project.root, leave("In the usual store"));
    assert.match(project.stigmergy("export", "--db", named), /In the named store/);
    assert.match(project.stigmergy("export"), /In the usual store/);
  });
}
