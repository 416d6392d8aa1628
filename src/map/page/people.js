// The letters and the colour that stand for an agent or a branch.

import { h } from "./dom.js";

/** Far enough apart to be told from each other. */
const HUES = [250, 60, 160, 330, 205, 110, 20, 290];
const MOST_REMEMBERED = 200;

/** The browser keeps them, so that a name has its colour after a reload too. @type {Map<string, number>} */
const hues = new Map(JSON.parse(localStorage.getItem("hues") ?? "[]"));
/** @type {Map<string, string>} */
let initials = new Map();

/** Gives everyone in a view letters and a colour that nobody else in it has, while these last. @param {View} view */
export function introduce(view) {
  const branches = view.branches.rows.filter(({ is_remote }) => !is_remote);
  const names = [...view.agents.map(({ title }) => title), ...branches.map(({ name }) => name)];
  const taken = new Set();
  initials = new Map();
  for (const name of [...new Set(names)].sort()) {
    const options = lettersFor(name);
    const letters = options.find((option) => !taken.has(option)) ?? options[0];
    taken.add(letters);
    initials.set(name, letters);
    if (hues.has(name)) continue;
    const uses = (/** @type {number} */ hue) => names.filter((other) => hues.get(other) === hue).length;
    hues.set(name, HUES.toSorted((a, b) => uses(a) - uses(b))[0]);
    localStorage.setItem("hues", JSON.stringify([...hues].slice(-MOST_REMEMBERED)));
  }
}

/** The best first. They come from the last part of a name, since many branches begin with `feat/`. @param {string} name */
function lettersFor(name) {
  const own = name.split(/\/| · /).at(-1) ?? "";
  const words = (own.toUpperCase().match(/[\p{L}\p{N}]+/gu) ?? ["?"]).map((word) => [...word]);
  const [first, ...others] = words.flat();
  const seconds = [...words.slice(1).map(([letter]) => letter), ...others];
  return [...seconds.map((second) => first + second), first];
}

/** @param {string} name an agent's title, or the name of a branch */
export function avatar(name) {
  const letters = initials.get(name) ?? lettersFor(name)[0];
  return h("span.avatar", { style: `--hue:${hues.get(name) ?? HUES[0]}`, "aria-hidden": "true" }, letters);
}
