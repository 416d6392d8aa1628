// What surrounds the map: the title, the filters, the trail, and news of the connection.

import { Refusal } from "./api.js";
import { STALE_AFTER, asOf } from "./branches.js";
import { branchLabel } from "./cards.js";
import { byId, h, icon, patch } from "./dom.js";
import { isFiltered } from "./place.js";
import { KIND_NAMES, compact, counted } from "./words.js";

const TOAST_FOR = 4000;

/** @param {View} view @param {Place} place */
export function drawChrome(view, place) {
  document.title = `${view.project} · stigmergy map`;
  patch(byId("project"), view.project);
  byId("project").title = view.store;
  patch(byId("branch"), branchLabel(view.branch));

  const agents = view.agents.map(({ label, name, title }) => [label || name, title]);
  const names = [...view.authors, ...view.branches.rows.map(({ name }) => name)];
  const others = names.filter((name) => agents.every(([, title]) => title !== name));
  choices("agent", "All agents", [...others.map((name) => [name, name]), ...agents], place.agent);
  choices(
    "tag",
    "All tags",
    view.tags.map((tag) => [tag, tag]),
    place.tag,
  );

  /** @param {string} value @param {...import("./dom.js").Child} content */
  const tab = (value, ...content) =>
    h(
      "button",
      {
        "data-do": "view",
        "data-value": value,
        "aria-pressed": String(Boolean(place.view) === Boolean(value)),
      },
      ...content,
    );
  patch(byId("tabs"), tab("", "Files"), tab("branches", "Branches", badge(view)));

  const crumbs = [[view.project, ""], ...view.trail].map(([name, path], at) =>
    h(
      "button",
      { "data-do": "zoom", "data-value": path, "aria-current": at === view.trail.length && "location" },
      name,
    ),
  );
  patch(byId("trail"), crumbs, place.skip && h("span.later", {}, `\u00a0after the first ${place.skip}`));

  const chosen = place.kind.split(",");
  const chips = Object.entries(KIND_NAMES).map(([kind, name]) =>
    h(
      `button.chip.${kind}${view.counts[/** @type {Kind} */ (kind)] ? "" : ".empty"}`,
      {
        "data-key": kind,
        title: name,
        "data-do": "kind",
        "data-value": kind,
        "aria-pressed": String(chosen.includes(kind)),
      },
      icon(kind),
      h("span.label", {}, name),
      h("span.count", {}, compact(view.counts[/** @type {Kind} */ (kind)] ?? 0)),
    ),
  );
  patch(
    byId("kinds"),
    isFiltered(place) && h("button.chip.clear", { "data-do": "unfilter" }, icon("close"), "Clear filters"),
    chips,
  );
}

/** @param {View} view */
function badge({ branches: { ages, conflict_count, omissions } }) {
  if (ages.includes(null)) return h("span.count", { title: "Still comparing" }, "…");
  if (conflict_count)
    return h(
      "span.badge",
      { title: counted(conflict_count, "conflict") },
      icon("conflict"),
      compact(conflict_count),
    );
  return omissions.length > 0 && h("span.count", { title: "Not all could be compared" }, "?");
}

/** @param {string} id @param {string} any @param {string[][]} options each a value and its text @param {string} chosen */
function choices(id, any, options, chosen) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  const texts = new Map([[chosen, chosen], ...options].map(([value, text]) => [value, text]));
  const sorted = [...texts].filter(([value]) => value).sort(([, a], [, b]) => a.localeCompare(b));
  patch(
    select,
    h("option", { value: "" }, any),
    sorted.map(([value, text]) => h("option", { "data-key": value, value }, text)),
  );
  if (select.value !== chosen) select.value = chosen;
  select.classList.toggle("set", chosen !== "");
}

/** @param {unknown} error null while all is well @param {View | undefined} view */
export function drawConnection(error, view) {
  const [link, outage, age] = [byId("link"), byId("outage"), view?.branches.ages[0] ?? 0];
  // What failed during an outage is no longer news once that is over.
  if (!error && !outage.hidden && byId("toast").matches(".failure")) patch(byId("toast"));
  link.dataset.state = error || age > STALE_AFTER ? "lost" : "live";
  patch(link, error ? "Reconnecting" : age > STALE_AFTER ? `Branches ${asOf(age)}` : "Live");
  const reason =
    error instanceof Refusal
      ? `The store cannot be read: ${error.message}.`
      : "Connection lost. Is stigmergy-mcp map still running?";
  outage.hidden = !error;
  patch(outage, Boolean(error) && `${reason} This picture may be out of date, and will catch up by itself.`);
}

let toastTimer = 0;

/** @param {string} message @param {{ isFailure?: boolean, undo?: string }} [how] `undo` is the id of a resolved note */
export function toast(message, { isFailure = false, undo } = {}) {
  const element = byId("toast");
  // A failure must be read, and an undo reached.
  const stays = Boolean(isFailure || undo);
  element.classList.toggle("failure", isFailure);
  element.role = isFailure ? "alert" : "status";
  patch(
    element,
    h("span", {}, message),
    undo && h("button", { "data-do": "restore", "data-value": undo }, "Undo"),
    stays && h("button", { "data-do": "dismiss", "aria-label": "Dismiss" }, icon("close")),
  );
  clearTimeout(toastTimer);
  if (!stays) toastTimer = setTimeout(() => patch(element), TOAST_FOR);
}

/** The system's theme holds until the person picks one. */
export function restoreTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if (localStorage.getItem("theme")) localStorage.removeItem("theme");
  else localStorage.setItem("theme", system === "dark" ? "light" : "dark");
  restoreTheme();
}
