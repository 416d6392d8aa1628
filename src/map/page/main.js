// Joins the parts of the page, and says what each button and key does.

import { act, explain, follow } from "./api.js";
import { drawChrome, drawConnection, restoreTheme, switchTheme, toast } from "./chrome.js";
import { composer } from "./compose.js";
import { byId, h, patch } from "./dom.js";
import { overview } from "./overview.js";
import { NO_FILTERS, current, move, toParams } from "./place.js";
import { selection } from "./selection.js";
import { treemap } from "./treemap.js";
import { isSamePath } from "./words.js";

const MORE_MARKS = 50;

const [map, panel] = [byId("map"), byId("panel")];
const search = /** @type {HTMLInputElement} */ (byId("q"));

/** @type {View | undefined} */
let view;
/** The button that has had the first of its two clicks. */
let armed = "";
/** How long the panel's list has been asked to be; 0 for its usual length. */
let shown = 0;

const drawMap = treemap(map, go);
const compose = composer((area) => {
  toast("Trace left.");
  go({ ...NO_FILTERS, at: area });
});
const refresh = follow({ query, show, report: drawConnection });

function query() {
  const params = toParams(current());
  params.set("pixels", String(map.clientWidth * map.clientHeight));
  params.set("shown", String(shown));
  return params;
}

/** @param {View} fresh */
function show(fresh) {
  const { path } = fresh.tiles;
  if (current().in && !isSamePath(current().in, path)) {
    // The folder has gone, and these are the tiles of one that encloses it.
    move({ in: path === "." ? "" : path }, "replaceState");
    return refresh();
  }
  const isAnotherArea = view && view.selection?.path !== fresh.selection?.path;
  view = fresh;
  drawChrome(view, current());
  drawMap(view);
  drawPanel();
  if (isAnotherArea) panel.scrollTop = 0;
  document.body.classList.toggle("selecting", Boolean(view.selection));
}

function drawPanel() {
  if (!view) return;
  const hadFocus = panel.contains(document.activeElement);
  patch(
    panel,
    view.problem && h("p.problem", { role: "alert" }, view.problem),
    view.selection ? selection(view.selection, view, armed) : overview(view, current(), shown > 0),
  );
  if (hadFocus && !panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
}

/** @param {Partial<Place>} change */
function go(change) {
  move(change);
  arrive();
}

function arrive() {
  [armed, shown] = ["", 0];
  if (search.value !== current().q) search.value = current().q;
  refresh();
}

/** @param {object} deed @param {string} receipt */
async function perform(deed, receipt) {
  toast(await act(deed).then(() => receipt, explain));
  refresh();
}

/** Gives whether this is the second click. @param {string} button */
function isConfirmed(button) {
  armed = armed === button ? "" : button;
  drawPanel();
  return armed === "";
}

/** By a button's `data-do`; the argument is its `data-value`. @type {Record<string, (value: string) => unknown>} */
const DEEDS = {
  select: (at) => go({ at }),
  zoom: (path) => go({ in: path }),
  agent: (name) => go({ agent: current().agent === name ? "" : name }),
  tag: (tag) => go({ tag }),
  kind(kind) {
    const kinds = new Set(current().kind.split(",").filter(Boolean));
    if (!kinds.delete(kind)) kinds.add(kind);
    go({ kind: [...kinds].join() });
  },
  unfilter: () => go(NO_FILTERS),
  more() {
    shown = (view?.selection?.marks.length ?? 0) + MORE_MARKS;
    refresh();
  },
  theme: switchTheme,
  compose() {
    const area = view?.selection;
    const isFolder = area?.sort === "folder" && !/^\.$|\/$/.test(area.path);
    compose(isFolder ? `${area.path}/` : (area?.path ?? ""), view?.user ?? "");
  },
  confirm: (id) => perform({ act: "confirm", id }, "Confirmed. It is stronger, and fades from now."),
  resolve: (id) => isConfirmed(`resolve ${id}`) && perform({ act: "resolve", id }, "Resolved."),
  release: (seq) =>
    isConfirmed(`release ${seq}`) &&
    perform({ act: "release", seq: Number(seq) }, "Released. Its holder will be told."),
};

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  // A double click must not pass for the two clicks that delete.
  if (event.detail > 1 && button?.closest(".card")) return;
  if (button?.dataset.do) DEEDS[button.dataset.do](button.dataset.value ?? "");
});

panel.addEventListener("focusout", (event) => {
  if (!armed || !event.relatedTarget || !(event.target instanceof Element && event.target.matches(".armed")))
    return;
  armed = "";
  drawPanel();
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof Element && event.target.closest("input, textarea, select, dialog")) return;
  if (event.key === "/") search.focus();
  else if (event.key === "n") DEEDS.compose("");
  else if (event.key === "Escape") go(armed ? {} : { at: "" });
  else return;
  event.preventDefault();
});

search.addEventListener("input", () => go({ q: search.value }));
for (const name of ["agent", "tag"]) {
  const select = /** @type {HTMLSelectElement} */ (byId(name));
  select.addEventListener("change", () => go({ [name]: select.value }));
}
addEventListener("popstate", arrive);
new ResizeObserver(() => {
  if (!view) return;
  drawMap(view);
  refresh();
}).observe(map);

search.value = current().q;
restoreTheme();
