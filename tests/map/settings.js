// A small file that the tests' branches change, and ways to read the table of branches.

export const POOL = "src/db/pool.ts";
const SETTINGS = ["size = 1", "", "idle = 2", "", "retries = 3"];

/** The file, with some lines changed by their position. */
export const pool = (changes = {}) => `${Object.assign([...SETTINGS], changes).join("\n")}\n`;

/** Worktrees that start from that file. No hook reports them, and nobody leaves a note. */
export function worktrees(repo, ...branches) {
  repo.write(POOL, pool());
  repo.commit("Add settings");
  return branches.map((branch) => repo.worktree(branch));
}

export const row = (page, name) => page.locator(`.work[data-value=${JSON.stringify(name)}]`);

/** Waits until a branch's row matches. */
export const rowSays = (page, name, pattern) => row(page, name).filter({ hasText: pattern }).waitFor();

/** The lines in question in one side's pane. */
export async function marked(page, side) {
  const pane = page.getByRole("figure", { name: side, exact: true });
  await pane.first().waitFor();
  return pane.locator("mark").allInnerTexts();
}
