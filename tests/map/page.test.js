import assert from "node:assert/strict";
import fs from "node:fs";
import { once } from "node:events";
import http from "node:http";

import { mapTest } from "./support.js";

const SESSION = "src/auth/session.ts";
const POOL = "src/db/pool.ts";
const param = (page, name) => new URL(page.url()).searchParams.get(name);
const gone = { state: "detached" };

mapTest(
  "an empty store says how to begin, until the first note arrives",
  async ({ repo, open, panel, tileSays }) => {
    await open();
    assert.match(await panel.innerText(), /No notes yet[^]*stigmergy-mcp init/);
    repo.deposit(SESSION, "Refresh races", "danger");
    await tileSays(SESSION, /1 danger note, strength 0\.50/);
    await panel.getByRole("region", { name: "Strongest dangers" }).getByText("Refresh races").waitFor();
  },
);

mapTest(
  "a change from another process keeps the selection and the focus",
  async ({ repo, page, open, tile, panel, button }) => {
    const { id } = repo.deposit(SESSION, "First note");
    await open();
    await tile(SESSION).click();
    await button("Confirm").focus();
    repo.deposit(SESSION, "Second note", "danger");
    repo.write("src/new.ts", "");
    await panel.getByRole("article").getByText("Second note").waitFor();
    await tile("src/new.ts").waitFor();
    assert.equal(await tile(SESSION).getAttribute("aria-pressed"), "true");
    assert.equal(await page.evaluate(() => document.activeElement.dataset.value), id);
  },
);

mapTest(
  "a selection has the curve, the drift and the hook's own briefing",
  async ({ repo, page, open, tile, panel }) => {
    repo.deposit(SESSION, "Hold the lock", "danger");
    repo.deposit("src/", "Strict mode is on");
    repo.deposit(POOL, "Ten connections");
    repo.write(SESSION, "rewritten\n");
    fs.rmSync(`${repo.root}/${POOL}`);
    await open(`?at=${SESSION}`);
    await panel.getByRole("img", { name: "Strength 0.50, from 0.50" }).first().waitFor();
    assert.equal(await page.locator(".drift").innerText(), "changed");
    const ageless = (text) => text.trim().replace(/\b(now|\d+m)\b/g, "");
    const shown = ageless(await page.locator(".briefing pre").textContent());
    assert.equal(shown, ageless(repo.hook("reader", "Read", SESSION)));
    assert.match(await page.locator(".briefing summary").innerText(), /about \d\d tokens/);
    await tile(POOL).click();
    await page.locator(".drift", { hasText: "gone" }).waitFor();
  },
);

mapTest(
  "a person leaves a note, and a refusal loses nothing",
  async ({ repo, page, open, tile, button, tileSays }) => {
    await open();
    await tile(POOL).click();
    await button("Leave a note here").click();
    await page.getByRole("radio", { name: "Attraction" }).check();
    await page.getByRole("textbox", { name: "Note" }).fill("Copy this pattern");
    const tags = page.getByRole("textbox", { name: "Tags" });
    await tags.fill("x".repeat(200));
    await button("Leave it").click();
    await page
      .getByRole("alert")
      .getByText(/Not saved. A tag is 200 bytes and the limit is 128/)
      .waitFor();
    await tags.fill("db, pattern");
    await button("Leave it").click();
    await tileSays(POOL, /1 attraction note, strength 0\.70/);
    const [{ area, action, agent_id, tags: saved }, ...others] = repo.traces();
    assert.deepEqual(
      [area, action, agent_id, saved, others],
      [POOL, "Copy this pattern", "tester", ["db", "pattern"], []],
    );
  },
  { expected: /status of 400/ },
);

mapTest(
  "a person confirms a note, and resolves it with a second click",
  async ({ repo, open, button, tileSays, panel }) => {
    repo.deposit(SESSION, "Refresh races", "danger");
    await open(`?at=${SESSION}`);
    await button("Confirm").click();
    await tileSays(SESSION, /strength 0\.70/);
    assert.ok(repo.traces()[0].reinforced_at);
    await button("Resolve").dblclick();
    assert.equal(repo.traces().length, 1);
    await button("Delete it?").click();
    await panel.getByText("None on this area.").waitFor();
    assert.deepEqual(repo.traces(), []);
  },
);

mapTest("a person releases one claim and no other", async ({ repo, open, panel, button, tileSays }) => {
  repo.run("claim", "src/auth/", SESSION, "--agent", "stuck", "--action", "Refactoring");
  await open("?at=src/auth/login.ts");
  await tileSays("src/auth", /claimed by stuck/);
  await button("Release").click();
  await button("Take it from them?").click();
  await panel.getByRole("article").waitFor(gone);
  assert.deepEqual(
    JSON.parse(repo.run("status", "--json")).claims.map(({ area }) => area),
    [SESSION],
  );
});

mapTest(
  "a file that two active agents change stands out until one ends",
  async ({ repo, open, panel, tileSays }) => {
    repo.hook("one-aaaa", "Edit", POOL);
    await open();
    await tileSays(POOL, /pool\.ts · edited by main$/);
    repo.hook("two-bbbb", "Edit", POOL);
    await tileSays(POOL, /two agents are changing it/);
    const warning = panel.getByRole("region", { name: "Two agents, one file" });
    assert.match(await warning.innerText(), /claude-aaaa and main · claude-bbbb/);
    repo.hook("two-bbbb", "", "", "SessionEnd");
    await warning.waitFor(gone);
    assert.doesNotMatch(await panel.getByRole("region", { name: "Active agents" }).innerText(), /bbbb/);
  },
);

mapTest("each filter narrows the map, and is kept in the URL", async ({ repo, page, open, button }) => {
  repo.deposit(SESSION, "Refresh RACES", "danger", "alice", "--tag", "security");
  repo.deposit(POOL, "Ten connections", "info", "bob");
  repo.deposit("ticket:42", "Waits for review", "info", "alice");
  await open();
  const lit = (...areas) =>
    page.waitForFunction(
      (wanted) =>
        [...document.querySelectorAll(".leaf.hot")]
          .map(({ dataset }) => dataset.key.slice(5))
          .sort()
          .join() === wanted,
      areas.join(),
    );
  const filters = [
    ["kind", "danger", () => page.locator(".chip.danger").click(), [SESSION]],
    [
      "agent",
      "alice",
      () => page.getByLabel("Filter by agent").selectOption("alice"),
      [SESSION, "ticket:42"],
    ],
    ["tag", "security", () => page.getByLabel("Filter by tag").selectOption("security"), [SESSION]],
    ["q", "races auth", () => page.getByLabel("Filter by text").fill("races auth"), [SESSION]],
  ];
  for (const [name, value, set, areas] of filters) {
    await lit(SESSION, POOL, "ticket:42");
    await set();
    await lit(...areas);
    assert.equal(param(page, name), value);
    await page.reload();
    await lit(...areas);
    await button("Clear filters").click();
  }
  await page.goBack();
  await lit(SESSION);
  assert.equal(await page.getByLabel("Filter by text").inputValue(), "races auth");
});

mapTest("zooming works by mouse, by the trail and by Back", async ({ repo, page, open, tile }) => {
  repo.deposit("crate::net::tcp", "Blocks the runtime", "danger");
  await open();
  await tile("src/auth").dblclick({ position: { x: 20, y: 10 } });
  await tile(POOL).waitFor(gone);
  assert.equal(param(page, "in"), "src/auth");
  await page.getByRole("navigation").getByText("repo").click();
  await tile("*").click({ position: { x: 20, y: 10 } });
  await tile(POOL).waitFor(gone);
  await tile("crate::net::tcp").getByText("Blocks the runtime").waitFor();
  await page.goBack();
  await tile(POOL).waitFor();
  await page.goto(new URL("?in=src/db/deleted", page.url()).href);
  await tile(POOL).waitFor();
  assert.equal(param(page, "in"), "src/db");
});

mapTest(
  "the keyboard reaches every tile, selects, zooms and leaves a note",
  async ({ repo, page, open, tile, panel }) => {
    await open();
    const focused = () => page.evaluate(() => document.activeElement.dataset.key);
    while (!(await focused())?.startsWith("area")) await page.keyboard.press("Tab");
    const reached = new Set([await focused()]);
    for (const key of reached) {
      for (const arrow of ["ArrowDown", "ArrowRight", "ArrowLeft", "ArrowUp"]) {
        await tile(key.slice(5)).press(arrow);
        reached.add(await focused());
      }
    }
    assert.equal(reached.size, await page.locator(".tile").count());

    await tile(POOL).press("+");
    await tile(SESSION).waitFor(gone);
    await page.keyboard.press("Enter");
    await panel.getByRole("heading", { name: POOL }).waitFor();
    await page.keyboard.type("nTyped in");
    await page.keyboard.press("Control+Enter");
    await panel.getByRole("article").waitFor();
    assert.equal(repo.traces()[0].action, "Typed in");
    await page.keyboard.press("-");
    await tile(SESSION).waitFor();
    await page.keyboard.press("Escape");
    await panel.getByText("Recent activity").waitFor();
  },
);

mapTest("markup in a note, path, name, tag or URL stays text", async ({ repo, page, open, tile, panel }) => {
  const markup = `<img src=x onerror="document.title='ran'"><u>x`;
  repo.write(markup, "a file\n");
  repo.deposit(
    markup,
    `${markup}\u202e`,
    "danger",
    markup,
    "--tag",
    markup,
    "--metadata",
    JSON.stringify({ markup }),
  );
  repo.run("claim", markup, "--agent", markup, "--action", markup);
  await open(`?q=${encodeURIComponent(markup)}`);
  const isInert = async () => assert.equal(await page.locator("u, img[onerror]").count(), 0);
  await panel.getByText(markup).first().waitFor();
  await isInert();
  await tile(markup).click();
  assert.equal(await page.locator(".card.danger .text").innerText(), `${markup}\ufffd`);
  await isInert();
  assert.equal(await page.title(), "repo · stigmergy map");
});

mapTest(
  "a lost connection says so, and recovers with what it missed",
  async ({ repo, page, open, panel }) => {
    const { port } = await open(`?at=${POOL}`);
    await repo.stop();
    const alert = page.getByRole("alert").filter({ hasText: "Connection lost" });
    await alert.waitFor();
    repo.deposit(POOL, "Left in the dark");
    await repo.serve(["map"], port);
    await panel.getByRole("article").getByText("Left in the dark").waitFor();
    await alert.waitFor({ state: "hidden" });
  },
  { expected: /net::ERR_/ },
);

mapTest(
  "a page of another origin cannot write through the map",
  async ({ repo, page, open }) => {
    const { id } = repo.deposit(POOL, "Stays");
    const map = await open();
    const other = http.createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
    await once(other, "listening");
    await page.goto(`http://127.0.0.1:${other.address().port}/`).finally(() => other.close());
    await page.evaluate(
      ([url, body]) =>
        Promise.allSettled([
          fetch(url, { method: "POST", body, mode: "no-cors" }),
          fetch(url, { method: "POST", body, headers: { "content-type": "application/json" } }),
        ]),
      [`${map}api/act`, JSON.stringify({ act: "resolve", id })],
    );
    assert.equal(repo.traces().length, 1);
  },
  { expected: /403|CORS|net::ERR_/ },
);

mapTest(
  "the demo fits a narrow, dark window, and can be made light",
  async ({ page, open, tileSays, button, panel }) => {
    await open("", ["demo", "--map"]);
    await tileSays("api", /2 conflicts/);
    const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    assert.equal(await background(), "rgb(13, 15, 20)");
    await button("Switch between light and dark").click();
    assert.equal(await background(), "rgb(246, 247, 249)");
    await panel.getByRole("region", { name: "Strongest dangers" }).getByText("refresh() races").click();
    await button("Confirm").first().click();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  },
  { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
);

mapTest(
  "the page says note and branch, and never trace, mark or line of work",
  async ({ repo, page, open, settled }) => {
    const saysNeither = async () => {
      const words = await page.evaluate(() => [
        document.body.textContent,
        ...[...document.querySelectorAll("*")].flatMap((it) => [it.title, it.ariaLabel, it.placeholder]),
      ]);
      assert.doesNotMatch(words.join(" "), /\b(traces?|marks?|lines? of work)\b/i);
    };
    const url = await open();
    await saysNeither();
    repo.deposit(POOL, "Ten connections", "danger");
    repo.hook("one-aaaa", "Edit", POOL);
    repo.hook("two-bbbb", "Read", SESSION);
    for (const search of ["", "?q=nothing", `?at=${POOL}`, `?at=${POOL}&kind=claim`, "?view=branches"]) {
      await page.goto(url + search);
      await settled();
      await saysNeither();
    }
  },
);
