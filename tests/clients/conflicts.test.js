// One session for each client, with what every one of them must do.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";

import { ALL_CLIENTS, claude, copilot, handOver, opencode } from "./clients.js";
import { Project, assertHeard } from "./project.js";

for (const client of ALL_CLIENTS) {
  test(`${client.title ?? client.name}: a conflict, a message of several calls and a subagent`, async (context) => {
    // Copilot CLI runs Claude Code's hooks beside its own.
    const project = new Project(context, client, ...(client === copilot ? [claude] : []));
    project.commit();
    const [other, at] = [project.worktree("other"), (path) => join(project.root, path)];
    project.danger("src/other.txt", "Known from the start");

    await project.session(client, project.root, async function* (opening) {
      assertHeard(opening, "Known from the start");
      if (client.name === opencode.name) assertHeard(opening, '"role":"system"');
      project.danger("src/read.txt", "Arrives after a read");
      assertHeard(yield client.read(at("src/read.txt")), "Arrives after a read");

      writeFileSync(join(other, "src/both.txt"), "a line of the other\n");
      const told = yield client.create(at("src/both.txt"));
      assert.match(
        told,
        /other \([^)]*\) also adds src\/both.txt, and you will conflict[^"]*a line of the other/,
      );
      assert.equal(project.text("src/both.txt"), "new\n", "a conflict with another branch stopped the edit");
      assertHeard(yield client.shell("echo more >> src/both.txt"), "a line of the other");

      project.danger("src/held.txt", "Holds them all");
      const edits = [1, 2].map((line) => client.shell(`echo ${line} >> src/held.txt`));
      assertHeard(yield edits, "Holds them all");
      assert.equal(project.text("src/held.txt"), null);

      if (!client.delegate && !client.handOver) return;
      yield handOver(client);
      assert.match(yield edits, /Holds them all/, "a subagent was taken to know what its parent was told");
    });
  });
}

for (const client of ALL_CLIENTS) {
  test(`${client.title ?? client.name}: an edit of lines that the default branch has changed is refused once`, async (context) => {
    const project = new Project(context, client);
    project.commit();
    const worktree = project.worktree("behind");
    writeFileSync(join(project.root, "src/both.txt"), "a line that has landed\n");
    project.commit();

    const file = join(worktree, "src/both.txt");
    await project.session(client, worktree, async function* () {
      assert.match(yield client.create(file), /a line that has landed/);
      assert.ok(!existsSync(file), "the first edit went through");
      yield client.create(file);
      assert.ok(existsSync(file), "the repeated edit was stopped");
    });
  });
}

test("powershell: the hook line works with the binary, and exits 0 without it", (context) => {
  const project = new Project(context, claude);
  project.danger("src/other.txt", "Known from the start");
  const line = JSON.parse(project.text(".claude/settings.json")).hooks.SessionStart[0].hooks[0].command;
  const input = JSON.stringify({ hook_event_name: "SessionStart", session_id: "s" });
  const run = (folders) =>
    spawnSync("pwsh", ["-NoProfile", "-Command", line], {
      cwd: project.root,
      env: { HOME: project.scratch, PATH: folders.join(delimiter) },
      input,
      encoding: "utf8",
    });
  const folders = process.env.PATH.split(delimiter);
  assert.match(run(folders).stdout, /Known from the start/);
  const { status, stdout } = run(folders.filter((folder) => !existsSync(join(folder, "stigmergy-mcp"))));
  assert.deepEqual([status, stdout], [0, ""]);
});
