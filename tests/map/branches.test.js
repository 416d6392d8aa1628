import assert from "node:assert/strict";

import { POOL, marked, pool, row, rowSays, worktrees } from "./settings.js";
import { mapTest, sharedStoreTest } from "./support.js";

const gone = { state: "detached" };
const names = (page) => page.locator(".work").evaluateAll((all) => all.map((it) => it.dataset.value));

sharedStoreTest(
  "the table is that of status, and follows the disk",
  async ({ repo, page, open, region, tileSays }) => {
    const [big, small, calm] = worktrees(repo, "one/fix", "two/fix", "a-draft");
    big.write(POOL, pool({ 0: "size = 50" }));
    big.commit("Grow the pool");
    calm.write(POOL, pool({ 4: "retries = 9" }));
    await open();
    await tileSays(POOL, /changed on .*one\/fix.* · merges cleanly/);

    small.write(POOL, pool({ 0: "size = <u>0</u>" }));
    small.commit("Shrink the pool");
    await tileSays(POOL, /1 conflict/);
    await region("Conflicts")
      .getByText(/(one|two)\/fix and (one|two)\/fix/)
      .click();
    const sides = await Promise.all(["one/fix", "Base", "two/fix"].map((side) => marked(page, side)));
    assert.deepEqual(sides, [["size = 50"], ["size = 1"], ["size = <u>0</u>"]]);
    await rowSays(page, "one/fix", /Ready.*Grow the pool.*Clashes with two\/fix/);

    repo.git("merge", "--quiet", "one/fix");
    await rowSays(page, "two/fix", /^Conflicts/);
    const { branches } = JSON.parse(repo.run("status", "--json"));
    assert.deepEqual(
      await names(page),
      branches.map(({ name }) => name),
    );
    await row(page, "two/fix").click();
    await page
      .locator(".next code")
      .getByText(branches.find(({ name }) => name === "two/fix").next)
      .waitFor();
  },
);

sharedStoreTest("a comparison that is no longer fresh says how old it is", async ({ page, open }) => {
  await open();
  await page.getByText("Live", { exact: true }).waitFor();
  await page.route("**/api/view?*", async (route) => {
    const view = await (await route.fetch()).json();
    view.branches.ages[0] = 45_000;
    await route.fulfill({ json: view });
  });
  await page.keyboard.press("b");
  await page.getByText("Branches as of 45s ago").waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

mapTest("a comparison that is pending or incomplete never looks all clear", async ({ repo, page }) => {
  worktrees(repo, "one")[0].write(POOL, pool({ 0: "size = 2" }));
  repo.write(".stigmergy.toml", "fade_days = [");
  // The comparison starts after the first answer, so the page is given that one until further notice.
  let first;
  let isHeld = true;
  await page.route("**/api/view?*", async (route) =>
    isHeld ? route.fulfill({ response: await (first ??= route.fetch()) }) : route.continue(),
  );
  await page.goto(await repo.serve(["map"]));
  await page.getByText("Comparing the branches…").waitFor();
  assert.doesNotMatch(await page.locator("main").innerText(), /no conflicts/i);
  isHeld = false;
  await page.locator(".caveat", { hasText: ".stigmergy.toml" }).waitFor();
  assert.doesNotMatch(await page.locator("main").innerText(), /no conflicts|cleanly/i);
});

sharedStoreTest(
  "a branch whose conflict another shares has its own partners and files",
  async ({ repo, page, open, region }) => {
    const [below, above, twin] = worktrees(repo, "below", "above", "twin");
    below.write(POOL, pool({ 0: "size = 50" }));
    below.commit("Grow the pool");
    above.git("merge", "--quiet", "below");
    above.write("src/more.ts", "more\n");
    above.commit("Add more");
    twin.write(POOL, pool({ 0: "size = 50" }));
    repo.write(POOL, pool({ 0: "size = 0" }));
    repo.commit("Shrink the pool");
    await open("?view=branches");
    for (const [name, files] of [
      ["above", 2],
      ["twin", 1],
      ["below", 1],
    ]) {
      await row(page, name).click();
      await region("With main")
        .getByRole("button", { name: new RegExp(`${name} and main`) })
        .click();
      assert.deepEqual([await marked(page, name), await marked(page, "main")], [["size = 50"], ["size = 0"]]);
      assert.equal(await region("Files").locator(".item").count(), files);
    }
  },
);

sharedStoreTest(
  "among 42 branches, one's own findings are a few keys away",
  async ({ repo, page, open, panel }) => {
    const [side] = worktrees(repo, "scratch");
    for (let at = 10; at < 52; at++) {
      side.git("checkout", "--quiet", "-b", `topic-${at}`, "main");
      side.write(`new/file-${at % 14}.txt`, `${at} `.repeat(200));
      side.commit(`Step ${at}`);
    }
    await open("?view=branches");
    await row(page, "topic-10").press("ArrowDown");
    await page.keyboard.press("Enter");
    await panel.getByRole("region", { name: "With topic-25" }).waitFor();
    assert.equal(await page.locator(".finding").count(), 2);
    for (let press = 0; press < 3; press++) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    assert.match((await marked(page, "topic-25"))[0], /^25 /);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
    await page.keyboard.press("Escape");
    await page.locator(".finding").first().waitFor(gone);
    assert.equal(await page.evaluate(() => document.activeElement.dataset.value), "topic-11");

    await page.getByLabel("Filter by text").fill("file-11");
    await row(page, "topic-10").waitFor(gone);
    assert.deepEqual(await names(page), ["topic-11", "topic-25", "topic-39"]);
  },
  { viewport: { width: 400, height: 740 } },
);

sharedStoreTest(
  "an unrelated branch gets a remark in its own row, and no other",
  async ({ repo, page, open, tileSays }) => {
    const [one, two, pages] = worktrees(repo, "one", "two", "scratch");
    one.write(POOL, pool({ 0: "size = 2" }));
    one.commit("Grow the pool");
    two.write(POOL, pool({ 4: "retries = 9" }));
    pages.git("checkout", "--quiet", "--orphan", "gh-pages");
    pages.commit("Publish");
    await open("?view=branches");
    await rowSays(page, "gh-pages", /no commit in common/);
    await rowSays(page, "one", /^Ready/);
    assert.equal(await page.locator(".caveat").count(), 0);
    await page.keyboard.press("b");
    await tileSays(POOL, /merges cleanly/);
  },
);

sharedStoreTest(
  "a remote branch has its files, also on the map",
  async ({ repo, page, open, region, button, tileSays }) => {
    const [side] = worktrees(repo, "cloud");
    side.write(POOL, pool({ 0: "size = 2" }));
    side.commit("Grow the pool");
    repo.git("update-ref", "refs/remotes/origin/cloud", "cloud");
    repo.git("worktree", "remove", side.root);
    repo.git("branch", "-D", "cloud");
    await open("?view=branches");
    await region("Remote branches")
      .getByRole("button", { name: /Ready.*origin\/cloud/ })
      .click();
    await region("Files").getByText("pool.ts").waitFor();
    await button("Show them on the map").click();
    await tileSays(POOL, /changed on origin\/cloud/);
    assert.equal(await page.locator(".leaf.changed").count(), 1);
  },
);

sharedStoreTest("no branch of a stack on a broken use is ready", async ({ repo, page, open }) => {
  repo.write("src/db/open.ts", "export function openPool(size: number) {\n  return size;\n}\n");
  const stack = worktrees(repo, "first", "second", "third");
  stack[0].write("src/app.ts", 'import { openPool } from "./db/open";\n');
  stack[0].commit("Open the pool");
  for (const [at, below] of ["first", "second"].entries()) {
    stack[at + 1].git("merge", "--quiet", below);
    stack[at + 1].write(`src/more-${at}.ts`, "more\n");
    stack[at + 1].commit("Add more");
  }
  repo.write("src/db/open.ts", "export function startPool(size: number) {\n  return size;\n}\n");
  repo.commit("Rename");
  await open("?view=branches");
  for (const name of ["first", "second", "third"]) await rowSays(page, name, /^Breaks/);
});

sharedStoreTest(
  "faded branches are counted, and a missing default branch is named",
  async ({ repo, page, open }) => {
    for (const side of worktrees(repo, "one", "two")) {
      side.write(POOL, pool({ 0: side.root }));
      side.commit("Grow the pool");
      repo.git("worktree", "remove", side.root);
    }
    repo.write(".git/info/exclude", ".stigmergy.toml\n");
    repo.write(".stigmergy.toml", 'fade_days = 0.0000001\ndefault_branch = "trunk"\n');
    await open("?view=branches");
    await page.getByText("Left out for having no recent commit: 2 branches").waitFor();
    await page.locator(".caveat", { hasText: "trunk, which does not exist" }).waitFor();
  },
);

sharedStoreTest(
  "a branch has its merge notes, and what its agent was told",
  async ({ repo, page, open, region }) => {
    const [one, two] = worktrees(repo, "one", "two");
    one.write(POOL, pool({ 0: "size = 50" }));
    one.commit("Grow the pool\n\nMerge-note: two: keep the <u>larger</u> size");
    repo.deposit("README.md", "Generated from the schema", "danger");
    two.write(POOL, pool({ 0: "size = 0" }));
    two.hook("session-aaaa", "Read", "README.md");
    await open("?view=branches");
    const told = region("What agents were told").locator("summary", { hasText: "Generated from the schema" });
    await told.waitFor();
    for (const name of ["two", "one"]) {
      await row(page, name).click();
      await region(`With ${name === "one" ? "two" : "one"}`).waitFor();
      assert.match(await region("Merge notes").innerText(), /one about two\s+keep the <u>larger<\/u> size/);
      assert.equal(await told.count(), name === "two" ? 1 : 0);
    }
  },
);

mapTest(
  "agents go by branch and intent, in steady colours, and a filter keeps both sides",
  async ({ repo, page, open, region, tile, tileSays }) => {
    const sides = worktrees(repo, "feat-lock", "feat-log");
    for (const [at, side] of sides.entries()) {
      side.write(POOL, pool({ 0: `size = 1${at}` }));
      side.commit(`Step ${at}`);
      side.hook(`session-4${at}af`, "Edit", POOL);
    }
    await open();
    await tileSays(POOL, /1 conflict/);
    const avatars = () =>
      region("Active agents")
        .locator(".avatar")
        .evaluateAll((all) => all.map((it) => `${it.textContent} ${it.style.cssText}`));
    await region("Active agents").getByRole("button").nth(1).waitFor();
    const before = await avatars();
    assert.equal(new Set(before.map((it) => it.slice(0, 2))).size, 2);
    assert.equal(await region("Two agents, one file").count(), 0);
    await region("Active agents")
      .getByRole("button", { name: /feat-log.*Step 1/ })
      .click();
    await page.locator(".chip.clear").waitFor();
    await page.reload();
    await region("Conflicts")
      .getByText(/feat-lo(g|ck) and feat-lo(g|ck)/)
      .waitFor();
    assert.equal(await tile(POOL).locator(".person").count(), 2);
    assert.deepEqual(await avatars(), before);
    sides[0].write(POOL, pool());
    sides[0].commit("Go back");
    await page.locator(".tile.conflict").waitFor(gone);
  },
);

mapTest(
  "hazard tape says where, keeps the danger, and a click puts the conflict first",
  async ({ repo, open, tile, panel, region }) => {
    for (const side of worktrees(repo, "one", "two")) side.write(POOL, pool({ 2: `idle = ${side.root}` }));
    repo.deposit(POOL, "Ten connections", "danger");
    await open();
    assert.match(await tile(POOL).innerText(), /Conflict\s+Ten connections/);
    await tile(POOL).click();
    await region("Work in progress").waitFor();
    assert.match(await panel.innerText(), /pool\.ts:3[^]*Notes, claims and edits/);
  },
);
