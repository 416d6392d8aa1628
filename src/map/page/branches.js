// The table of branches that `status` prints, with the ready ones first.

import { h, icon } from "./dom.js";
import { caveats } from "./findings.js";
import { avatar } from "./people.js";
import { ago, counted, listed, span } from "./words.js";

/** Each state's word and sign. @type {Record<BranchState, [string, string]>} */
const STATES = {
  ready: ["Ready", "clean"],
  stacked: ["Stacked", "branch"],
  conflicts: ["Conflicts", "conflict"],
  breaks: ["Breaks", "danger"],
  uncommitted: ["Uncommitted", "footprint"],
  landed: ["Landed", "landed"],
};

/** A comparison that began longer ago than this is no longer called live. */
export const STALE_AFTER = 10_000;

/** @param {View} view @param {Place} place */
export function branchTable(view, place) {
  const { rows, ages, faded, is_in_git, default_branch } = view.branches;
  const shown = view.listed.map((index) => rows[index]);
  const tabStop = shown.find(({ name }) => name === place.branch) ?? shown[0];
  /** @param {string} title @param {Branch[]} some @param {string | false} remark */
  const group = (title, some, remark) =>
    (some.length > 0 || remark) &&
    h(
      "section.group",
      { "data-key": title, "aria-label": title },
      h("div.row.summary", {}, h("h2", {}, title), remark && h("span.faint", {}, remark), tally(some)),
      h(
        "ol",
        {},
        some.map((branch) => row(branch, view, branch.name === place.branch, branch === tabStop)),
      ),
    );
  const [own, remote] = [false, true].map((it) => shown.filter(({ is_remote }) => is_remote === it));
  const remoteRemark = ages[1] === null ? "Comparing…" : ages[1] > STALE_AFTER && asOf(ages[1]);
  const isEmpty = ages.every((age) => age !== null) && !shown.length;
  const hasWork = rows.some(({ state }) => state);
  return [
    caveats(view.branches),
    group(default_branch ? `To land on ${default_branch}` : "Branches", own, false),
    group("Remote branches", remote, ages[0] !== null && remoteRemark),
    isEmpty &&
      h(
        "div.nothing",
        {},
        icon("branch"),
        h(
          "b",
          {},
          !is_in_git
            ? "This folder is not in a git repository"
            : hasWork
              ? "No branch matches the filters"
              : "No branch has recent work",
        ),
        !hasWork &&
          h("p", {}, "Worktrees and branches that hold changes are listed here, whoever made them."),
      ),
    faded > 0 &&
      h(
        "p.faded",
        {},
        `Left out for having no recent commit: ${counted(faded, "branch", "branches")}. See fade_days.`,
      ),
  ].flat();
}

/** @param {number} age */
export const asOf = (age) => `as of ${age < 90_000 ? `${Math.round(age / 1000)}s` : span(age)} ago`;

/** @param {Branch[]} branches */
function tally(branches) {
  const counts = Object.entries(STATES).map(([state, [word, sign]]) => {
    const count = branches.filter((branch) => branch.state === state && !branch.is_fresh).length;
    return (
      count > 0 &&
      h(`span.state.${state}`, { title: word }, icon(sign), count, h("span.word", {}, word.toLowerCase()))
    );
  });
  return h("span.tally", {}, counts);
}

/** @param {Branch} branch */
export function stateOf({ state, is_fresh }) {
  const [word, sign] = is_fresh ? ["No work yet", "branch"] : state ? STATES[state] : ["Default", "branch"];
  return h(`span.state.${state ?? "default"}`, {}, icon(sign), h("span.word", {}, word));
}

/** Where a branch is, and who is at work on it. @param {Branch} branch @param {View} view */
export function pills({ name, machine, has_agent, merge_notes }, view) {
  const agents = view.agents.filter(({ active, label, branch }) => active && label && branch === name);
  return [
    merge_notes > 0 && h("span.pill", {}, counted(merge_notes, "merge note")),
    machine !== null && h("span.pill", {}, `on ${machine}`),
    has_agent && h("span.pill.active", {}, listed(agents.map((agent) => agent.name)) || "agent active"),
  ];
}

/** @param {Branch} branch */
export const sizeOf = ({ file_count, behind }) =>
  [file_count > 0 && counted(file_count, "file"), behind > 0 && `${behind} behind`]
    .filter(Boolean)
    .join(", ");

/** @param {Branch} branch @param {View} view */
export const lastChange = ({ is_committed, changed_at }, view) =>
  `${is_committed ? "committed" : "edited"} ${ago(view.now - changed_at)}`;

/** @param {Branch} branch @param {View} view @param {boolean} isOpen @param {boolean} isTabStop */
function row(branch, view, isOpen, isTabStop) {
  const { name, intent, reason, rivals } = branch;
  const attributes = {
    "data-do": "branch",
    "data-value": name,
    "aria-pressed": String(isOpen),
    tabindex: isTabStop ? 0 : -1,
  };
  const clash = rivals.length > 0 && `Clashes with ${listed(rivals, 2)}`;
  return h(
    "li",
    { "data-key": name },
    h(
      "button.work",
      attributes,
      stateOf(branch),
      h(
        "span.what",
        {},
        h(
          "span.row",
          {},
          !branch.is_remote && avatar(name),
          h("b", { title: name }, name),
          pills(branch, view),
        ),
        intent && h("span.detail.intent", { dir: "auto" }, intent),
      ),
      h(
        "span.needs",
        {},
        reason && h("span.detail.reason", { title: reason }, reason),
        clash && h("span.detail.rivals", { title: rivals.join(", ") }, clash),
      ),
      h(
        "span.extent",
        {},
        h("span.detail", {}, lastChange(branch, view)),
        h("span.detail", {}, sizeOf(branch)),
      ),
    ),
  );
}

/** Tab stops at one row, and the arrows reach the rest. @param {KeyboardEvent} event */
export function stepThroughRows(event) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".work")]);
  const at = rows.findIndex((row) => row === event.target);
  const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[event.key];
  if (at < 0 || to === undefined) return;
  rows[to]?.focus();
  event.preventDefault();
}
