// The side panel for one area.

import { told } from "./briefing.js";
import { fullCard } from "./cards.js";

import { h, icon } from "./dom.js";
import { findingLink } from "./findings.js";
import { avatar } from "./people.js";
import { SORT_NAMES, areaName, cleanly, counted, isSamePath } from "./words.js";

/** The order in which the selection's cards were last shown. */
let last = { path: "", order: /** @type {number[]} */ ([]) };

/** Keeps cards in their order while an area stays selected, so that none moves under the pointer. @param {Selected} area */
function heldStill({ path, marks }) {
  const order = last.path === path ? last.order : [];
  const known = order.flatMap((seq) => marks.find((card) => card.seq === seq) ?? []);
  const cards = marks.map((card) => (order.includes(card.seq) && known.shift()) || card);
  last = { path, order: cards.map(({ seq }) => seq) };
  return cards;
}

/** The branches that change an area, and their conflicts there. @param {Selected} area @param {View} view */
function work({ branches, conflicts }, view) {
  const row = (/** @type {Branch} */ { name, intent }) =>
    h(
      "button.item.agent",
      { "data-key": name, "data-do": "branch", "data-value": name },
      avatar(name),
      h("span.body", {}, h("b", {}, name), h("span.faint.intent", { dir: "auto" }, intent)),
    );
  return (
    branches.length + conflicts.length > 0 &&
    h(
      "section",
      { "data-key": "work", "aria-label": "Work in progress" },
      h(
        "h2",
        {},
        "Work in progress",
        branches.length > 1 && !conflicts.length && h("span.count", {}, cleanly(view.branches)),
      ),
      conflicts.map((finding) => findingLink(finding, view)),
      branches.map((index) => row(view.branches.rows[index])),
    )
  );
}

/** @param {Selected} area @param {View} view @param {string} armed @param {Answer<Briefing>} briefing */
export function selection(area, view, armed, briefing) {
  const { path, sort, marks, more, hidden } = area;
  const canZoom = sort === "folder" && !isSamePath(path, view.tiles.path);
  const head = h(
    "section.area",
    { "data-key": "area" },
    h(
      "div.row",
      {},
      h("span.faint", {}, sort ? SORT_NAMES[sort] : "Area"),
      h(
        "button.button.quiet",
        { "data-do": "select", "data-value": "", "aria-label": "Back to the overview", title: "Close (Esc)" },
        icon("close"),
      ),
    ),
    h("h2", {}, areaName(path)),
    h(
      "div.buttons",
      {},
      h("button.button", { "data-do": "compose" }, icon("plus"), "Leave a note here"),
      canZoom &&
        h(
          "button.button",
          { "data-do": "zoom", "data-value": path === "." ? "" : path },
          icon("zoom"),
          "Zoom in",
        ),
    ),
  );
  const list = h(
    "section",
    { "data-key": "marks", "aria-label": "Notes, claims and edits" },
    h("h2", {}, "Notes, claims and edits", marks.length > 0 && h("span.count", {}, marks.length + more)),
    heldStill(area).map((card) => fullCard(card, view, armed)),
    !marks.length && !hidden && h("p.none", {}, "None on this area."),
    more > 0 && h("button.button.wide", { "data-do": "more" }, `Show more (${counted(more, "other")})`),
    hidden > 0 &&
      h("button.button.wide", { "data-do": "unfilter" }, `Clear the filters, which hide ${hidden} more`),
  );
  // Whoever clicks on hazard tape is after the conflict.
  const isWorkFirst = !marks.length || (area.is_file && area.conflicts.length > 0);
  return [head, ...(isWorkFirst ? [work(area, view), list] : [list, work(area, view)]), told(briefing)];
}
