// The zoom, the selection and the filters live in the URL, so that Back, reload and links work.

/** @type {(keyof Place)[]} */
const NAMES = ["view", "branch", "finding", "in", "skip", "at", "kind", "agent", "tag", "q"];

export const NO_FILTERS = { kind: "", agent: "", tag: "", q: "" };

export function current() {
  const params = new URLSearchParams(location.search);
  return /** @type {Place} */ (Object.fromEntries(NAMES.map((name) => [name, params.get(name) ?? ""])));
}

/** @param {Place} place */
export const toParams = (place) => new URLSearchParams(Object.entries(place).filter(([, value]) => value));

/** @param {Place} place */
export const isFiltered = ({ kind, agent, tag, q }) => Boolean(kind || agent || tag || q);

/** @param {Partial<Place>} change @param {Step} step */
export function move(change, step = "pushState") {
  // Another folder starts at its first page.
  const place = { ...current(), ...("in" in change && { skip: "" }), ...change };
  const search = String(toParams(place)).replaceAll("%2F", "/");
  const url = search ? `?${search}` : location.pathname;
  if (new URL(url, location.href).search === location.search) return;
  // Typing makes one step in the history, and not one for each letter.
  const isTyping = Object.keys(change).join() === "q" && current().q !== "";
  history[isTyping ? "replaceState" : step](null, "", url);
}
