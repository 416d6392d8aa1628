import assert from "node:assert/strict";
import fs from "node:fs";

import { POOL, marked, pool, rowSays, worktrees } from "./settings.js";
import { mapTest, sharedStoreTest } from "./support.js";

const finding = (page, text) => page.locator(".finding > button", { hasText: text });
const SPACED = (...values) => values.map((value) => `value = ${value}\n${"\n# rest\n".repeat(3)}`).join("");

sharedStoreTest(
  "an open finding is followed when a part is mended, and when a side lands",
  async ({ repo, page, open, region }) => {
    repo.write("values.txt", SPACED("a", "b", "c"));
    const [one, two] = worktrees(repo, "one", "two");
    one.write("values.txt", SPACED("a1", "b1", "c1"));
    one.commit("Take the first values");
    two.write("values.txt", SPACED("a2", "b2", "c2"));
    await open("?view=branches&branch=one");
    await finding(page, "values.txt").click();
    assert.deepEqual(await marked(page, "two"), ["value = a2", "value = b2", "value = c2"]);

    two.write("values.txt", SPACED("a", "b2", "c2"));
    await page.getByText("value = a2").waitFor({ state: "detached" });
    assert.deepEqual(await marked(page, "two"), ["value = b2", "value = c2"]);

    repo.git("merge", "--quiet", "one");
    await region("With main").waitFor();
    assert.deepEqual(await marked(page, "main"), ["value = b1", "value = c1"]);
    assert.equal(new URL(page.url()).searchParams.get("branch"), "two");

    two.write("values.txt", SPACED("a", "b", "c"));
    await page.getByText("That finding is settled.").waitFor();
  },
);

sharedStoreTest(
  "a conflict over where a file goes says so, and shows no lines",
  async ({ repo, page, open }) => {
    const [one, two] = worktrees(repo, "one", "two");
    one.git("mv", "README.md", "FIRST.md");
    two.git("mv", "README.md", "SECOND.md");
    one.git("mv", "src/auth", "src/login");
    two.write("src/auth/mfa.ts", "mfa\n");
    one.write("docs", "a file\n");
    two.write("docs/index.md", "in a folder\n");
    for (const side of [one, two]) side.commit("Rearrange");
    await open("?view=branches&branch=one");
    for (const words of [
      /moves README\.md to (FIRST|SECOND)\.md, and \w+ moves it to (FIRST|SECOND)\.md/,
      /two adds src\/auth\/mfa\.ts to a folder that one moves/,
      /one adds the file docs, where two needs a folder/,
    ]) {
      await finding(page, words).click();
      await page.locator(".opened", { hasText: words }).waitFor();
      assert.equal(await page.locator(".pane").count(), 0);
    }
  },
);

sharedStoreTest(
  "a removed function and a difference far into a line are shown as they are",
  async ({ repo, page, open }) => {
    const code = (size) => `export function openPool() {\n  const size = ${size};\n  return size;\n}\n`;
    const long = (end) => `${"word ".repeat(120)}${end}\n`;
    repo.write("src/db/open.ts", `// Pools\n${code(1)}`);
    repo.write("long.txt", long("base"));
    const sides = worktrees(repo, "one", "two");
    for (const [remover, editor] of [
      ["one", "two"],
      ["two", "one"],
    ]) {
      for (const [at, name] of ["one", "two"].entries()) {
        sides[at].write("src/db/open.ts", `// Pools\n${name === remover ? "" : code(2)}`);
        sides[at].write("long.txt", long(name));
      }
      if (remover === "one") await open("?view=branches&branch=one");
      await finding(
        page,
        `${editor} changes openPool() in src/db/open.ts, which ${remover} deletes`,
      ).waitFor();
    }
    await finding(page, "long.txt").click();
    for (const [side, end] of [
      ["one", "one"],
      ["Base", "base"],
      ["two", "two"],
    ]) {
      assert.match((await marked(page, side))[0], new RegExp(`^….* ${end}$`));
    }
  },
);

mapTest(
  "a deleted or twice added file has its sides, and secrets are never shown",
  async ({ repo, page, open }) => {
    repo.write(".gitignore", "*.local\n");
    const [one, two] = worktrees(repo, "one", "two");
    fs.rmSync(`${one.root}/${POOL}`);
    two.write(POOL, pool({ 2: "idle = 5" }));
    for (const [at, side] of [one, two].entries()) {
      side.write("new.txt", `new ${at}\n`);
      for (const file of ["keys.local", ".env"]) side.write(file, `hidden ${at}\n`);
    }
    await open("?view=branches&branch=two");
    await finding(page, "new.txt").click();
    await page.getByRole("figure", { name: "Base" }).getByText("No such file yet").waitFor();
    assert.deepEqual(await marked(page, "two"), ["new 1"]);
    await finding(page, "pool.ts").click();
    await page.getByRole("figure", { name: "one" }).getByText("The file is deleted").waitFor();
    assert.deepEqual(await marked(page, "two"), ["idle = 5"]);
    await finding(page, ".env").click();
    await page.getByRole("figure", { name: "one" }).getByText("Not shown").waitFor();
    assert.doesNotMatch(await page.locator("main").innerText(), /hidden|keys\.local/);
  },
);

mapTest("a broken use is shown beside the definition that it needs", async ({ repo, page, open }) => {
  repo.write("src/db/open.ts", "export function openPool(size: number) {\n  return size;\n}\n");
  const [renamer, user] = worktrees(repo, "renamer", "user");
  renamer.write("src/db/open.ts", "export function startPool(size: number) {\n  return size;\n}\n");
  user.write("src/app.ts", 'import { openPool } from "./db/open";\n');
  await open("?view=branches&branch=renamer");
  await finding(page, "renamer replaces openPool").click();
  assert.match((await marked(page, "user"))[0], /import { openPool }/);
  assert.match((await marked(page, "The definition before"))[0], /function openPool/);
  assert.match((await marked(page, "renamer"))[0], /function startPool/);
});

mapTest(
  "what git would merge in silence is listed, and a changelog is minor",
  async ({ repo, page, open }) => {
    const total = (first, last) =>
      `export function total() {\n  ${first}();\n  tax();\n  post();\n  ${last}();\n}\n`;
    repo.write("CHANGELOG.md", "# Changes\n");
    repo.write("db/0001_start.sql", "start\n");
    repo.write("src/total.ts", total("goods", "round"));
    const [one, two] = worktrees(repo, "one", "two");
    for (const side of [one, two]) side.write("CHANGELOG.md", `# Changes\n${side.root}\n`);
    one.write("src/total.ts", total("items", "round"));
    two.write("src/total.ts", total("goods", "floor"));
    await open("?view=branches&branch=one");
    await finding(page, /CHANGELOG\.md.*Minor conflict/).waitFor();
    await finding(page, /Same function.*total\(\)/).waitFor();
    assert.equal(await page.locator(".rivals").count(), 0);

    one.write("db/0002_users.sql", "users\n");
    two.write("db/0002_orders.sql", "orders\n");
    await finding(page, /Taken number.*0003_/).waitFor();
    await rowSays(page, "one", /Clashes with two/);
  },
);
