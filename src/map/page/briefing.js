// What an agent would be told at the selected area.

import { h } from "./dom.js";
import { counted } from "./words.js";

/** @param {Answer<Briefing>} answer */
export function told({ value: briefing, problem }) {
  const size = briefing && (briefing.tokens ? `about ${counted(briefing.tokens, "token")}` : "0 tokens");
  return h(
    "details.briefing",
    { open: true },
    h("summary", {}, "What an agent is told", h("span.count", {}, size)),
    briefing?.text
      ? h("pre", { tabindex: 0 }, briefing.text.split("\n").map(briefingLine))
      : h("p.none", {}, briefing ? "Nothing." : (problem ?? "Working it out…")),
  );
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
