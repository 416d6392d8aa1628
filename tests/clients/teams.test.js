// Claude Code's teams: teammates run beside their lead, and are idle between their turns.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { claudeTeam as claude } from "./clients.js";
import { Project, assertHeard } from "./project.js";

/** Time for the client to end a teammate's turn, and to run the hooks for that. */
const SETTLING_MS = 3000;

/** One script waits for another, which calls `reached` just before it ends a turn. */
function milestone() {
  const { promise, resolve } = Promise.withResolvers();
  return { reached: resolve, passed: () => promise.then(() => sleep(SETTLING_MS)) };
}

test("claude: an idle teammate keeps its claim and its edit until it leaves", async (context) => {
  const project = new Project(context, claude);
  project.commit();
  project.danger("src/other.txt", "Known from the start");
  const at = (path) => join(project.root, path);
  const [aliceIsIdle, bobIsIdle, aliceIsIdleAgain, aliceHasLeft] = Array.from({ length: 4 }, milestone);
  const claims = () => project.stigmergy("status");

  async function* alice() {
    yield claude.tool("claim_area", { area: "src/held.txt", action: "Hold it", agent_id: "alice" });
    yield claude.shell("echo alice >> src/shell.txt");
    aliceIsIdle.reached();
    assertHeard(yield, "Known from the start");
    yield claude.shell("echo again >> src/shell.txt");
    aliceIsIdleAgain.reached();
    const request_id = (yield).match(/shutdown-[\w-]+@alice/)[0];
    aliceHasLeft.reached();
    yield claude.message("team-lead", { type: "shutdown_response", request_id, approve: true });
  }

  async function* bob() {
    yield claude.create(at("src/held.txt"));
    yield claude.shell("echo bob > src/shell.txt");
    bobIsIdle.reached();
  }

  async function* lead() {
    yield claude.recruit("alice");
    await aliceIsIdle.passed();
    yield claude.recruit("bob");
    await bobIsIdle.passed();
    assert.deepEqual([project.text("src/held.txt"), project.text("src/shell.txt")], [null, "old\nalice\n"]);

    project.danger("src/unrelated.txt", "Would change an opening");
    yield claude.message("alice", "Go on");
    await aliceIsIdleAgain.passed();
    assert.equal(project.text("src/shell.txt"), "old\nalice\nagain\n");
    assert.match(claims(), /Hold it/);

    yield claude.message("alice", { type: "shutdown_request" });
    await aliceHasLeft.passed();
    assert.doesNotMatch(claims(), /Hold it/);
  }

  await project.session(claude, project.root, lead, {
    teammates: { "You are alice.": alice, "You are bob.": bob },
  });
});
