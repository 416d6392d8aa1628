// The side panel for one branch: its next step, findings, merge notes and files, and what its agents were told.

import { lastChange, pills, sizeOf, stateOf } from "./branches.js";
import { pathLabel, section } from "./cards.js";
import { h, icon } from "./dom.js";
import { findingRow, keyOf } from "./findings.js";
import { ago, counted } from "./words.js";

/** Beyond this many branches, the findings with each are folded. */
const UNFOLDED = 3;
const ANSWERS = { refused: "Refused", told: "Told", unchecked: "Not checked" };

/** @param {Place} place @param {View} view @param {Answer<Details>} answer */
export function branchPanel(place, view, { value: details, problem }) {
  const branch = view.branches.rows.find(({ name }) => name === place.branch);
  const close = { "data-do": "branch", "data-value": "", "aria-label": "Close", title: "Close (Esc)" };
  const head = h(
    "section.area.named",
    { "data-key": "area" },
    h(
      "div.row",
      {},
      h("span.row", {}, h("h2", {}, place.branch), branch && [stateOf(branch), ...pills(branch, view)]),
      h("button.button.quiet", close, icon("close")),
    ),
  );
  const about = branch && h("section.about", { "data-key": "about" }, summary(branch, view));
  if (!details) return [head, about, h("section", {}, h("p.none", {}, problem ?? "Comparing…"))];
  return [
    head,
    about,
    mergeNotes(details),
    ...findings(details, place),
    files(details),
    toldSection(details.told, view),
  ];
}

/** @param {Branch} branch @param {View} view */
function summary(branch, view) {
  const { intent, reason, next, worktree } = branch;
  const facts = [lastChange(branch, view), sizeOf(branch)];
  return [
    intent && h("p.purpose", { dir: "auto" }, intent),
    h("p.faint", {}, facts.filter(Boolean).join(" · ")),
    reason && h("p.reason", {}, reason),
    next &&
      h(
        "div.next",
        {},
        h("span.faint", {}, "Next"),
        h("code", {}, next),
        h("button.button", { "data-do": "copy", "data-value": next }, "Copy"),
      ),
    next && worktree && h("p.faint", {}, `Run it in ${worktree}`),
  ];
}

/** One section for each branch that it meets. @param {Details} details @param {Place} place */
function findings(details, place) {
  const { name, opened, omissions } = details;
  const byPartner = Map.groupBy(details.findings, (finding) => keyOf(finding, name).split(" ")[1]);
  const remarks = [
    ...omissions.map((omission) => h("p.caveat", {}, omission)),
    place.finding && !opened && h("p.none", { role: "status" }, "That finding is settled."),
    !byPartner.size && !omissions.length && h("p.none", {}, "It meets no other branch."),
  ].filter(Boolean);
  return [
    remarks.length > 0 && section("Findings", 0, remarks),
    ...[...byPartner].map(([partner, some], at) => {
      const isOpen = at < UNFOLDED || some.some((finding) => keyOf(finding, name) === opened?.key);
      const title = `With ${partner}`;
      return h(
        "section.partner",
        { "data-key": `${name} ${partner}`, "aria-label": title },
        h(
          "details",
          { open: isOpen },
          h("summary", {}, title, h("span.count", {}, some.length)),
          some.map((finding) => findingRow(finding, details)),
        ),
      );
    }),
  ];
}

/** @param {Details} details */
function mergeNotes({ merge_notes }) {
  const note = (/** @type {MergeNote} */ { by, about, text }) =>
    h(
      "div.merge-note",
      {},
      h("p.faint", {}, h("b", {}, by), about && [" about ", h("b", {}, about)]),
      h("p", { dir: "auto" }, text),
    );
  return merge_notes.length > 0 && section("Merge notes", merge_notes.length, merge_notes.map(note));
}

/** @param {Details} details */
function files({ name, files, file_count }) {
  const link = (/** @type {string} */ path) =>
    h("button.item", { "data-key": path, "data-do": "file", "data-value": path }, pathLabel(path));
  const all = files.length < file_count ? `all ${counted(file_count, "file")}` : "them";
  return (
    file_count > 0 &&
    section(
      "Files",
      file_count,
      h("div.files", {}, files.map(link)),
      h("button.button.wide", { "data-do": "work", "data-value": name }, `Show ${all} on the map`),
    )
  );
}

/** @param {Told[]} entries the newest first @param {View} view */
export function toldSection(entries, view) {
  const entry = (/** @type {Told} */ { at, agent, branch, answer, text }) =>
    h(
      `details.told.${answer}`,
      { "data-key": `${at} ${agent}` },
      h(
        "summary",
        {},
        h(
          "span.row",
          {},
          h("span.answer", {}, ANSWERS[answer]),
          h("b", {}, branch || agent),
          branch && h("span.faint", {}, agent),
          h("span.when", {}, ago(view.now - at)),
        ),
        h("span.says", { dir: "auto" }, text),
      ),
      h("pre", { tabindex: 0 }, text),
    );
  return section(
    "What agents were told",
    0,
    entries.length ? entries.map(entry) : h("p.none", {}, "Nothing in the last day, on this machine."),
  );
}
