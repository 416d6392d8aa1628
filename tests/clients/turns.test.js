// A client runs all the calls of one message before the model reads any result.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { CLIENTS, claude, codex, gemini, handOver } from "./clients.js";
import { Project, assertHeard } from "./project.js";

const append = (client, line, file) => client.shell(`echo ${line} >> ${file}`);
const linesOf = (text) => text?.trim().split("\n").sort();

/** Three edits are held, and pass when the model repeats them. */
async function* threeEdits(project, client, file) {
  const edits = [1, 2, 3].map((line) => append(client, line, file));
  project.danger(file, `Mind ${file}`);
  assertHeard(yield edits, `Mind ${file}`);
  assert.equal(project.text(file), null, "an edit went through before the model's turn");
  assertHeard(yield edits, `Mind ${file}`);
  assert.deepEqual(linesOf(project.text(file)), ["1", "2", "3"], "a repeated edit was stopped");
}

for (const client of CLIENTS) {
  test(`${client.name}: edits in one message are held until the model has had a turn`, async (context) => {
    const project = new Project(context, client);
    await project.session(client, project.root, async function* () {
      yield* threeEdits(project, client, "src/three.txt");

      project.danger("src/read.txt", "Comes with the read");
      const read = client.read(join(project.root, "src/read.txt"));
      assertHeard(yield [read, append(client, "new", "src/read.txt")], "Comes with the read");
      // Codex has no boundary, so there a warning after a read counts as seen once it is printed.
      if (client === codex) return;
      assert.equal(project.text("src/read.txt"), "old\n", "the edit beside the read went through");

      // Every call of this message is refused, and the next edit is no repeat of any.
      const file = join(project.root, "src/new.txt");
      project.danger("src/new.txt", "Stops them all");
      assertHeard(yield [client.create(file), append(client, "more", file)], "Stops them all");
      assert.equal(project.text("src/new.txt"), null);
      yield append(client, "other", file);
      assert.equal(project.text("src/new.txt"), "other\n", "an informed edit was stopped");
    });
  });

  test(`${client.name}: a subagent's edits in one message are held too`, async (context) => {
    const project = new Project(context, client);
    await project.session(client, project.root, async function* () {
      yield handOver(client);
      yield* threeEdits(project, client, "src/three.txt");
    });
  });
}

for (const [client, settings, event] of [
  [claude, [".claude/settings.json", ".claude/settings.local.json"], "PostToolBatch"],
  [gemini, [".gemini/settings.json"], "BeforeModel"],
]) {
  test(`${client.name}: with no hook on its turns, edits are held until one is repeated`, async (context) => {
    const project = new Project(context, client);
    for (const path of settings) project.dropHooks(path, event);
    await project.session(client, project.root, () => threeEdits(project, client, "src/three.txt"));
  });
}

test("gemini: a request that mends an edit is no turn of the model", async (context) => {
  const project = new Project(context, gemini);
  const input = { file_path: "src/other.txt", old_string: "absent", new_string: "new", instruction: "Edit" };
  const { sideRequests } = await project.session(gemini, project.root, async function* () {
    project.danger("src/new.txt", "Still unread");
    yield [gemini.create("src/new.txt"), { name: "replace", input }, gemini.create("src/new.txt")];
    assert.equal(project.text("src/new.txt"), null);
  });
  assert.ok(sideRequests > 0, "Gemini CLI did not try to mend the edit");
});
