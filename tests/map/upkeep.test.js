// Notes as code moves and as people look after them.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

import { POOL } from "./settings.js";
import { sharedStoreTest } from "./support.js";

const gone = { state: "detached" };
const code = (name) => Array.from({ length: 20 }, (_, at) => `export const ${name}${at} = ${at};\n`).join("");

sharedStoreTest(
  "notes follow a file that is edited and moved, also past a stub",
  async ({ repo, page, open, tileSays, panel }) => {
    for (const name of ["moved", "stubbed"]) repo.write(`src/${name}.ts`, code(name));
    repo.commit("Add code");
    for (const name of ["moved", "stubbed"]) repo.deposit(`src/${name}.ts`, `Mind what is ${name}`, "danger");
    await open();
    for (const name of ["moved", "stubbed"]) {
      repo.write(`src/${name}.ts`, `${code(name)}// Edited\n`);
      repo.git("mv", `src/${name}.ts`, `src/db/${name}.ts`);
    }
    repo.write("src/stubbed.ts", 'export * from "./db/stubbed";\n');
    for (const isCommitted of [false, true]) {
      if (isCommitted) repo.commit("Move code");
      for (const name of ["moved", "stubbed"]) {
        await page.goto(new URL(`?at=src/db/${name}.ts`, page.url()).href);
        await tileSays(`src/db/${name}.ts`, /1 danger/);
        await panel.getByRole("article").getByText(`Mind what is ${name}`).waitFor();
        await panel.locator(".briefing").getByText(`Mind what is ${name}`).waitFor();
        assert.equal(await page.locator(".drift", { hasText: "gone" }).count(), 0);
      }
    }
  },
);

sharedStoreTest("a note on unlanded work says which branch has that", async ({ repo, page, open }) => {
  const side = repo.worktree("feat-a");
  side.run("deposit", "src/auth/login.ts", "About what both had");
  side.write("src/auth/login.ts", "theirs\n");
  repo.write("src/auth/login.ts", "ours\n");
  for (const file of [POOL, "src/db/new.ts"]) {
    side.write(file, "new work\n");
    side.run("deposit", file, "About the new work");
  }
  await open("?at=src");
  assert.deepEqual((await page.locator(".drift").allInnerTexts()).sort(), [
    "changed",
    "only on feat-a",
    "only on feat-a",
  ]);
});

sharedStoreTest(
  "a resolved note can be restored after other deeds and a reload",
  async ({ repo, page, open, button, region }) => {
    repo.deposit(POOL, "Ten connections", "danger");
    repo.deposit("README.md", "Generated");
    await open(`?at=${POOL}`);
    await button("Resolve").click();
    await button("Delete it?").click();
    await page.getByRole("article").waitFor(gone);
    await page.goto(new URL("?at=README.md", page.url()).href);
    await button("Confirm").click();
    await page.keyboard.press("Escape");
    await button("Restore “Ten connections”").click();
    await region("Recently resolved").waitFor(gone);
    assert.equal(repo.traces().length, 2);
  },
);

sharedStoreTest(
  "a faded note says what Confirm and Pin will do, and they do that",
  async ({ repo, open, panel, button }) => {
    const old = { id: randomUUID(), area: POOL, action: "Old", agent_id: "alice", trace_type: "danger" };
    const decay = { intensity: 0.7, decay_hours: 168, created_at: new Date(Date.now() - 20 * 86_400_000) };
    repo.write(".git/old.jsonl", JSON.stringify({ ...old, ...decay }));
    repo.run("import", ".git/old.jsonl");
    await open(`?at=${POOL}`);
    const strength = (value) => panel.locator(".card .meter", { hasText: value }).waitFor();
    await strength("0.04");
    await panel.getByText("Confirm sets it to 0.90. Pin holds it at 0.70.").waitFor();
    await button("Pin").click();
    await strength("0.70");
    await button("Confirm").click();
    await strength("0.90");
  },
);

sharedStoreTest(
  "agents on one branch have names of their own, active or not",
  async ({ repo, page, open }) => {
    const side = repo.worktree("feat-c");
    for (const session of ["one-aaaa", "two-bbbb", "three-cccc"]) {
      side.hook(session, "Edit", POOL);
      repo.hook(session, "", "", "SessionEnd", side.root);
    }
    await open(`?at=${POOL}`);
    assert.equal(new Set(await page.locator(".card .by b").allInnerTexts()).size, 3);
  },
);

sharedStoreTest(
  "the form doubts a missing place, keeps a draft, and saves it once",
  async ({ repo, page, open, button }) => {
    await open();
    await page.keyboard.press("n");
    for (const [place, warning] of [
      [":99", "has no line 99"],
      ["::absent", "has no definition of absent"],
    ]) {
      await page.getByRole("combobox", { name: "Area" }).fill(POOL + place);
      await page.getByText(warning).waitFor();
    }
    await page.getByRole("combobox", { name: "Area" }).fill(`${POOL}:1`);
    await page.getByRole("textbox", { name: "Note" }).fill("Mind the gap");
    await page.keyboard.press("Escape");
    await button("Leave a note").click();
    await page.route("**/api/act", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await page.keyboard.press("Control+Enter");
    await page.getByText("Not saved.").waitFor();
    await button("Leave it").click();
    await page.getByRole("article").waitFor();
    assert.deepEqual(
      repo.traces().map(({ area, action }) => [area, action]),
      [[`${POOL}:1`, "Mind the gap"]],
    );
  },
  { expected: /net::ERR_/ },
);

sharedStoreTest(
  "the filter finds ids, tags and files without notes",
  async ({ repo, page, open, region, tileSays }) => {
    const { id } = repo.deposit(POOL, "Ten connections", "info", "alice", "--tag", "capacity");
    repo.deposit("README.md", "Generated");
    await open();
    for (const text of [id.slice(0, 6), "#capacity", id]) {
      await page.goto(new URL(`?q=${encodeURIComponent(text)}`, page.url()).href);
      await tileSays(POOL, /1 info/);
      await tileSays("README.md", /^README\.md$/);
    }
    await page.getByLabel("Filter by text").fill("login");
    await region("Files").getByText("login.ts").click();
    await page.getByRole("heading", { name: "src/auth/login.ts" }).waitFor();
  },
);

sharedStoreTest(
  "a failure during an outage goes when that is over",
  async ({ repo, page, open, button }) => {
    repo.deposit(POOL, "Ten connections");
    const { port } = await open(`?at=${POOL}`);
    await repo.stop();
    await page.locator("#outage").waitFor();
    await button("Confirm").click();
    const failure = page.getByText("Not done.");
    await failure.waitFor();
    await repo.serve(["map"], port);
    await failure.waitFor(gone);
  },
  { expected: /net::ERR_/ },
);
