// Joins the parts of the page, and says what each button and key does.

import { act, briefingOn, detailsOf, explain, follow, slowAnswers } from "./api.js";
import { branchPanel } from "./branch.js";
import { branchTable, stepThroughRows } from "./branches.js";
import { drawChrome, drawConnection, restoreTheme, switchTheme, toast } from "./chrome.js";
import { composer } from "./compose.js";
import { byId, h, isShortcut, patch } from "./dom.js";

import { overview } from "./overview.js";
import { introduce } from "./people.js";
import { NO_FILTERS, current, move, toParams } from "./place.js";
import { selection } from "./selection.js";
import { treemap } from "./treemap.js";
import { isSamePath, quoted } from "./words.js";

const MORE_MARKS = 50;
const NO_BRANCH = { branch: "", finding: "" };

const [map, panel] = [byId("map"), byId("panel")];
const search = /** @type {HTMLInputElement} */ (byId("q"));

/** @type {View | undefined} */
let view;
/** The button that has had the first of its two clicks. */
let armed = "";
/** How long the panel's list has been asked to be; 0 for its usual length. */
let shown = 0;
/** The finding that was last scrolled to. */
let sought = "";
/** The room for which the last view was asked. */
let askedPixels = 0;

const drawMap = treemap(map, go);
const compose = composer((area) => {
  toast("Note left.");
  go({ ...NO_FILTERS, ...NO_BRANCH, view: "", at: area });
});
/** @type {ReturnType<typeof slowAnswers<Briefing>>} */
const briefings = slowAnswers(drawPanel);
/** @type {ReturnType<typeof slowAnswers<Details>>} */
const details = slowAnswers(showDetails);
const refresh = follow({
  query,
  show,
  report: (error) => drawConnection(error, view),
  wait: (isWaiting) => panel.parentElement?.setAttribute("aria-busy", String(isWaiting)),
});

const pixels = () => map.clientWidth * map.clientHeight;

/** The server chooses as many tiles as there is room for. */
function fitRoom() {
  if (pixels() !== askedPixels) refresh();
}

function query() {
  const params = toParams(current());
  // The map is measured as it will be drawn.
  document.body.classList.toggle("on-branches", Boolean(current().view));
  askedPixels = pixels();
  params.set("pixels", String(askedPixels));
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
  introduce(view);
  drawChrome(view, current());
  drawConnection(null, view);
  const [place, area] = [current(), view.selection];
  if (place.view) patch(byId("branches"), branchTable(view, place));
  else drawMap(view);
  drawPanel();
  if (isAnotherArea) panel.scrollTop = 0;
  document.body.classList.toggle("selecting", Boolean(area || place.branch));
  if (area) briefings.ask(area.path, () => briefingOn(area));
  if (place.branch)
    details.ask(place.branch, () => detailsOf(place).then((it) => ({ ...it, asked: place.finding })));
  fitRoom();
}

function showDetails() {
  const { branch, finding } = current();
  const { value } = details.about(branch);
  // When a branch lands, its finding goes on between the other side and the default branch.
  if (value?.opened && value.asked === finding && (value.name !== branch || value.opened.key !== finding)) {
    return go({ branch: value.name, finding: value.opened.key }, "replaceState");
  }
  drawPanel();
  const key = value?.opened?.key ?? "";
  if (key !== sought) panel.querySelector(".opened")?.scrollIntoView({ block: "nearest" });
  sought = key;
}

function drawPanel() {
  if (!view) return;
  const [hadFocus, place] = [panel.contains(document.activeElement), current()];
  patch(
    panel,
    view.problem && h("p.problem", { role: "alert" }, view.problem),
    place.branch
      ? branchPanel(place, view, details.about(place.branch))
      : view.selection
        ? selection(view.selection, view, armed, briefings.about(view.selection.path))
        : overview(view, place, shown > 0),
  );
  if (hadFocus && !panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
}

/** @param {Partial<Place>} change @param {Step} [step] */
function go(change, step) {
  move(change, step);
  arrive();
}

function arrive() {
  [armed, shown] = ["", 0];
  if (search.value !== current().q) search.value = current().q;
  refresh();
}

/** @param {object} deed @param {string} receipt @param {string} [undo] */
async function perform(deed, receipt, undo) {
  await act(deed).then(
    () => toast(receipt, { undo }),
    (error) => toast(`Not done. ${explain(error)}`, { isFailure: true }),
  );
  refresh();
}

/** @param {string} id */
const noteOf = (id) =>
  quoted(view?.selection?.marks.find((card) => "id" in card && card.id === id)?.text ?? id);

/** Gives whether this is the second click. @param {string} button */
function isConfirmed(button) {
  armed = armed === button ? "" : button;
  drawPanel();
  return armed === "";
}

/** The focus goes to the panel, and back to the row when that closes. @param {string} branch @param {string} finding */
function openBranch(branch, finding) {
  const row = byId("branches").querySelector("[aria-pressed='true']");
  if (branch !== current().branch) {
    (!branch && row instanceof HTMLElement ? row : panel).focus({ preventScroll: true });
    panel.scrollTop = 0;
  }
  go({ view: "branches", branch, finding, in: "", at: "" });
}

/** By a button's `data-do`; the argument is its `data-value`. @type {Record<string, (value: string) => unknown>} */
const DEEDS = {
  select: (at) => go({ at }),
  file: (at) => go({ ...NO_BRANCH, view: "", at }),
  zoom: (path) => go({ in: path }),
  view: (name) => go({ ...NO_BRANCH, view: name, ...(name && { in: "", at: "" }) }),
  work: (name) => go({ ...NO_FILTERS, ...NO_BRANCH, view: "", agent: name }),
  branch: (name) => openBranch(name, ""),
  finding(value) {
    const [branch, ...key] = value.split(" ");
    openBranch(branch, key.join(" "));
  },
  copy: (text) =>
    navigator.clipboard.writeText(text).then(
      () => toast("Copied."),
      () => toast("The browser did not allow copying.", { isFailure: true }),
    ),
  agent: (name) => go({ agent: current().agent === name ? "" : name }),
  tag: (tag) => go({ tag }),
  kind(kind) {
    const kinds = new Set(current().kind.split(",").filter(Boolean));
    if (!kinds.delete(kind)) kinds.add(kind);
    go({ kind: [...kinds].join() });
  },
  unfilter() {
    // The button is about to go, and the focus would go with it.
    const next = document.querySelector(".clear:focus + button");
    if (next instanceof HTMLElement) next.focus();
    go(NO_FILTERS);
  },
  more() {
    shown = (view?.selection?.marks.length ?? 0) + MORE_MARKS;
    refresh();
  },
  theme: switchTheme,
  dismiss: () => patch(byId("toast")),
  compose() {
    // During an outage the view may still be of the area selected before.
    const { at } = current();
    const isFolder = view?.selection?.sort === "folder" && view.selection.path === at && !/^\.$|\/$/.test(at);
    compose(isFolder ? `${at}/` : at, view);
  },
  confirm: (id) => perform({ act: "confirm", id }, `Confirmed ${noteOf(id)}`),
  resolve: (id) =>
    isConfirmed(`resolve ${id}`) && perform({ act: "resolve", id }, `Resolved ${noteOf(id)}`, id),
  pin: (id) => perform({ act: "pin", id, pinned: true }, `Pinned ${noteOf(id)}`),
  unpin: (id) => perform({ act: "pin", id, pinned: false }, `Unpinned ${noteOf(id)}`),
  restore: (id) => perform({ act: "restore", id }, "The note is back."),
  release: (seq) =>
    isConfirmed(`release ${seq}`) &&
    perform({ act: "release", seq: Number(seq) }, "Released. Its holder will be told."),
};

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  // A double click must not pass for the two clicks that delete, or press a button that its first half uncovered.
  if (event.detail > 1 && button?.closest("#panel")) return;
  if (button?.dataset.do) DEEDS[button.dataset.do](button.dataset.value ?? "");
});

panel.addEventListener("focusout", (event) => {
  if (!armed || !event.relatedTarget || !(event.target instanceof Element && event.target.matches(".armed")))
    return;
  armed = "";
  drawPanel();
});

document.addEventListener("keydown", (event) => {
  if (!isShortcut(event)) return;
  // A key that is held down presses a button once.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.key === "/") search.focus();
  else if (event.key === "b") DEEDS.view(current().view ? "" : "branches");
  else if (event.key === "n") DEEDS.compose("");
  else if (event.key === "Escape" && current().branch) openBranch("", "");
  else if (event.key === "Escape") go(armed ? {} : { at: "" });
  else return;
  event.preventDefault();
});

byId("branches").addEventListener("keydown", stepThroughRows);
search.addEventListener("input", () => go({ q: search.value }));
for (const name of ["agent", "tag"]) {
  const select = /** @type {HTMLSelectElement} */ (byId(name));
  select.addEventListener("change", () => go({ [name]: select.value }));
}
addEventListener("popstate", arrive);
new ResizeObserver(() => {
  if (!view || current().view) return;
  drawMap(view);
  fitRoom();
}).observe(map);

search.value = current().q;
restoreTheme();
