// A finding: its row in a list, and its code, with each side beside the base.

import { codeLines, pathLabel } from "./cards.js";
import { h, icon } from "./dom.js";

import { counted } from "./words.js";

/** The kinds at which git does not stop. @type {Record<string, string | undefined>} */
const HIDDEN_KINDS = {
  use: "Broken use",
  number: "Taken number",
  duplicate: "Added twice",
  undone: "Undone change",
  markers: "Conflict markers",
  copy: "Similar code",
  overlap: "Same function",
};

/** @param {Finding} finding */
const kindOf = ({ kind, is_quiet }) => HIDDEN_KINDS[kind] ?? (is_quiet ? "Minor conflict" : "Conflict");

/** @param {Finding} finding */
const placeOf = ({ path, line }) => pathLabel(path, line === null ? "" : `:${line}`);

/** What a tile says of the first finding in its file. @param {Finding} finding */
export const headline = (finding) => `${kindOf(finding)}${finding.function ? ` in ${finding.function}` : ""}`;

/** Names a finding among those of one branch. @param {Finding} finding @param {string} branch */
export const keyOf = ({ id, between }, branch) => `${id} ${between[0] === branch ? between[1] : between[0]}`;

/** A row that leads to the finding among its branch's. @param {Finding} finding @param {View} view */
export function findingLink(finding, view) {
  const [one, other] = finding.between;
  const branch = view.branches.rows.some(({ name, state }) => name === one && state) ? one : other;
  const value = `${branch} ${keyOf(finding, branch)}`;
  return h(
    "button.item.conflict",
    { "data-key": value, "data-do": "finding", "data-value": value },
    icon("conflict"),
    h(
      "span.body",
      {},
      h("span.row", {}, placeOf(finding), h("span.when", {}, kindOf(finding))),
      h("span.says", {}, `${one} and ${other}`),
    ),
  );
}

/** A row that opens in place. @param {Finding} finding @param {Details} details */
export function findingRow(finding, { name, opened }) {
  const key = keyOf(finding, name);
  const isOpen = opened?.key === key;
  const sign =
    finding.is_fault && !finding.is_quiet ? (HIDDEN_KINDS[finding.kind] ? "danger" : "conflict") : "info";
  return h(
    isOpen ? "div.finding.opened" : "div.finding",
    { "data-key": key },
    h(
      "button.item",
      {
        "data-do": "finding",
        "data-value": isOpen ? name : `${name} ${key}`,
        "aria-expanded": String(isOpen),
      },
      icon(sign),
      h(
        "span.body",
        {},
        h("span.row", {}, placeOf(finding), h("span.when", {}, kindOf(finding))),
        h("span.says", { dir: "auto" }, finding.text),
      ),
    ),
    isOpen && opened.places.map((sides) => panes(finding, sides)),
    isOpen && opened.more > 0 && h("p.none", {}, `And ${counted(opened.more, "more place")} in this file.`),
    isOpen && opened.dropped.length > 0 && h("pre", { tabindex: 0 }, opened.dropped.join("\n")),
  );
}

/** @param {Finding} finding @param {Side[]} sides ours, the base and theirs */
function panes({ kind, between, path }, sides) {
  const isUse = kind === "use";
  const titles = [between[0], isUse ? "The definition before" : "Base", between[1]];
  const figures = sides.map(([ownPath, code], at) => {
    const absence = at === 1 ? "No such file yet" : isUse ? "The definition is gone" : "The file is deleted";
    return h(
      at === 1 ? "figure.pane.base" : "figure.pane",
      { "aria-label": titles[at] },
      h(
        "figcaption",
        {},

        h("b", {}, titles[at]),
        ownPath !== path && pathLabel(ownPath),
      ),
      code.holds === "text"
        ? codeLines(code)
        : h("p.none", {}, code.holds === "bytes" ? "Not shown: it is binary, very large or secret" : absence),
    );
  });
  return h("div.panes", {}, figures);
}

/** Says that nothing has been compared yet, or what was left out. @param {Branches} branches */
export function caveats({ ages, omissions }) {
  if (ages[0] === null) return [h("p.caveat.pending", { role: "status" }, "Comparing the branches…")];
  return omissions.map((omission) => h("p.caveat", { role: "status" }, omission));
}
