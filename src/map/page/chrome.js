// What surrounds the map: the title, the filters, the trail, and news of the connection.

import { Refusal } from "./api.js";
import { branchLabel } from "./cards.js";
import { byId, h, icon, patch } from "./dom.js";
import { isFiltered } from "./place.js";
import { KIND_NAMES, compact } from "./words.js";

const TOAST_FOR = 4000;

/** @param {View} view @param {Place} place */
export function drawChrome(view, place) {
  document.title = `${view.project} · stigmergy map`;
  patch(byId("project"), view.project);
  byId("project").title = view.store;
  patch(byId("branch"), branchLabel(view.branch));

  const labels = view.agents.map(({ name }) => name);
  choices("agent", "All agents", [...view.authors, ...labels], place.agent);
  choices("tag", "All tags", view.tags, place.tag);

  const crumbs = [[view.project, ""], ...view.trail].map(([name, path], at) =>
    h(
      "button",
      { "data-do": "zoom", "data-value": path, "aria-current": at === view.trail.length && "location" },
      name,
    ),
  );
  patch(byId("trail"), crumbs);

  const chosen = place.kind.split(",");
  const chips = Object.entries(KIND_NAMES).map(([kind, name]) =>
    h(
      `button.chip.${kind}`,
      {
        "data-key": kind,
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

/** @param {string} id @param {string} any @param {string[]} names @param {string} chosen */
function choices(id, any, names, chosen) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  const sorted = [...new Set([...names, chosen])].filter(Boolean).sort();
  patch(
    select,
    h("option", { value: "" }, any),
    sorted.map((name) => h("option", { "data-key": name, value: name }, name)),
  );
  if (select.value !== chosen) select.value = chosen;
  select.classList.toggle("set", chosen !== "");
}

/** @param {unknown} error null while all is well */
export function drawConnection(error) {
  const [link, outage] = [byId("link"), byId("outage")];
  link.dataset.state = error ? "lost" : "live";
  patch(link, error ? "Reconnecting" : "Live");
  const reason =
    error instanceof Refusal
      ? `The store cannot be read: ${error.message}.`
      : "Connection lost. Is stigmergy-mcp map still running?";
  outage.hidden = !error;
  patch(outage, Boolean(error) && `${reason} This picture may be out of date, and will catch up by itself.`);
}

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  patch(byId("toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => patch(byId("toast")), TOAST_FOR);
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
