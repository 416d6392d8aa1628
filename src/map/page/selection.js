// The side panel for one area.

import { fullCard } from "./cards.js";
import { h, icon } from "./dom.js";
import { SORT_NAMES, areaName, counted, isSamePath } from "./words.js";

/** @param {Selected} area @param {View} view @param {string} armed */
export function selection(area, view, armed) {
  const { path, sort, marks, more, hidden, briefing, tokens } = area;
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
      h("button.button", { "data-do": "compose" }, icon("plus"), "Leave a trace here"),
      canZoom &&
        h(
          "button.button",
          { "data-do": "zoom", "data-value": path === "." ? "" : path },
          icon("zoom"),
          "Zoom in",
        ),
    ),
  );
  const told = h(
    "details.briefing",
    { open: true },
    h(
      "summary",
      {},
      "What an agent is told",
      h("span.count", {}, tokens ? `about ${counted(tokens, "token")}` : "0 tokens"),
    ),
    briefing
      ? h("pre", { tabindex: 0 }, briefing.split("\n").map(briefingLine))
      : h("p.none", {}, "Nothing."),
  );
  const list = h(
    "section",
    { "data-key": "marks", "aria-label": "Marks" },
    h("h2", {}, "Marks", marks.length > 0 && h("span.count", {}, marks.length + more)),
    marks.map((card) => fullCard(card, view, armed)),
    !marks.length && !hidden && h("p.none", {}, "None on this area."),
    more > 0 && h("button.button.wide", { "data-do": "more" }, `Show more (${counted(more, "other")})`),
    hidden > 0 &&
      h(
        "button.button.wide",
        { "data-do": "unfilter" },
        `Clear the filters, which hide ${counted(hidden, "mark")}`,
      ),
  );
  return [head, list, told];
}

/** The text is unchanged; the part before a note is only set apart. @param {string} line @param {number} at */
function briefingLine(line, at) {
  const cut =
    at === 0 || line.startsWith("# ") || !line.includes(": ") ? line.length : line.indexOf(": ") + 1;
  return h(
    line.startsWith("# ") ? "span.heading" : "span",
    {},
    h("span.lead", {}, line.slice(0, cut)),
    `${line.slice(cut)}\n`,
  );
}
