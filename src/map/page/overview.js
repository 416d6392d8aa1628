// The side panel while nothing is selected: what needs attention, who is at work, and what is new.

import { toldSection } from "./branch.js";
import { authorOf, branchLabel, meter, pathLabel, section } from "./cards.js";
import { h, icon } from "./dom.js";
import { caveats, findingLink } from "./findings.js";
import { avatar } from "./people.js";
import { isFiltered } from "./place.js";
import { MINUTE, ago, counted, quoted, span } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */

const ROWS_AT_FIRST = 8;

/** @param {View} view @param {Place} place @param {boolean} showsAll whether long lists are given in full */
export function overview(view, place, showsAll) {
  const agents = view.agents.filter(({ active }) => active);
  // By name, so that rows stay where they are while agents work.
  agents.sort((a, b) => a.title.localeCompare(b.title) || a.id.localeCompare(b.id));
  const some = (/** @type {Element[]} */ all) => [
    ...(showsAll ? all : all.slice(0, ROWS_AT_FIRST)),
    !showsAll &&
      all.length > ROWS_AT_FIRST &&
      h("button.button.wide", { "data-do": "more" }, `Show all ${all.length}`),
  ];
  const none = (/** @type {string} */ what) =>
    h("p.none", {}, isFiltered(place) ? `No ${what} match the filters.` : `No ${what} here.`);
  const working = section(
    "Active agents",
    agents.length,
    some(agents.map((agent) => agentRow(agent, view, place))),
    !agents.length && h("p.none", {}, "Nobody in the last half hour."),
  );
  if (place.view) return [working, toldSection(view.told, view)];
  const { ages, omissions, rows } = view.branches;
  const isSure = !ages.includes(null) && !omissions.length;
  const conflicts =
    (!isSure || rows.some(({ file_count }) => file_count > 0)) &&
    section(
      "Conflicts",
      view.conflicts.length,
      caveats(view.branches),
      some(view.conflicts.map((finding) => findingLink(finding, view))),
      ages[0] !== null &&
        !view.conflicts.length &&
        (isSure ? none("conflicts") : h("p.none", {}, "None among what has been compared.")),
    );
  const files = view.files.length > 0 && section("Files", 0, view.files.map(fileRow));
  const resolved =
    view.resolved.length > 0 &&
    section("Recently resolved", view.resolved.length, some(view.resolved.map(resolvedRow)));
  if (view.empty) return [files, conflicts, resolved, welcome(view), agents.length > 0 && working];
  return [
    files,
    conflicts,
    view.contested.length > 0 &&
      section(
        "Two agents, one file",
        view.tiles.all?.contested ?? 0,
        some(view.contested.map((edits) => contestRow(edits, view))),
      ),
    section(
      "Strongest dangers",
      view.tiles.all?.traces[2] ?? 0,
      view.dangers.length ? view.dangers.map(dangerRow) : none("dangers"),
    ),
    working,
    resolved,
    section(
      "Recent activity",
      0,
      view.recent.length ? view.recent.map((card) => eventRow(card, view)) : none("notes, claims or edits"),
    ),
  ];
}

/** @param {string} path */
const fileRow = (path) =>
  h("button.item", { "data-key": path, "data-do": "select", "data-value": path }, pathLabel(path));

/** @param {TraceCard} note */
function resolvedRow({ id, kind, path, place, text }) {
  const restore = { "data-do": "restore", "data-value": id, "aria-label": `Restore ${quoted(text)}` };
  return h(
    "div.item.resolved",
    { "data-key": id },
    icon(kind),
    h("span.body", {}, pathLabel(path, place), h("span.says", { dir: "auto" }, text)),
    h("button.button", restore, "Restore"),
  );
}

/** @param {Card} card */
const pathOf = (card) => ("moved_to" in card && card.moved_to) || card.path;

/** @param {string} classes @param {Card} card @param {...Child} content */
function linkRow(classes, card, ...content) {
  return h(
    `button.item.${classes}`,
    { "data-key": card.seq, "data-do": "select", "data-value": pathOf(card) },
    ...content,
  );
}

/** @param {FootprintCard[]} edits @param {View} view */
function contestRow(edits, view) {
  const who = edits.map((edit) => authorOf(edit, view)).sort();
  const names = h("span.says", {}, new Intl.ListFormat("en").format(who));
  return linkRow(
    "contested",
    edits[0],
    icon("contested"),
    h("span.body", {}, pathLabel(edits[0].path), names),
  );
}

/** @param {TraceCard} trace */
function dangerRow(trace) {
  const top = h("span.row", {}, pathLabel(pathOf(trace), trace.place), meter(trace.strength));
  return linkRow(
    "danger",
    trace,
    icon("danger"),
    h("span.body", {}, top, h("span.says", { dir: "auto" }, trace.text)),
  );
}

/** @param {Agent} agent @param {View} view @param {Place} place */
function agentRow(agent, view, place) {
  const branch = view.branches.rows.find(({ name, state }) => agent.label && state && name === agent.branch);
  const intent = agent.intent || branch?.intent;
  /** @param {string} kind @param {number} count @param {string} noun */
  const tally = (kind, count, noun) =>
    count > 0 &&
    h(
      "span.sign",
      { role: "img", "aria-label": counted(count, noun), title: counted(count, noun) },
      icon(kind),
      count,
    );
  return h(
    "button.item.agent",
    {
      "data-key": agent.id,
      "data-do": "agent",
      "data-value": agent.label || agent.name,
      "aria-pressed": String(place.agent === (agent.label || agent.name)),
      title: `Show only the work of ${agent.label || agent.name}`,
    },
    avatar(agent.title),
    h(
      "span.body",
      {},
      h(
        "span.row",
        {},
        h("b", {}, agent.title),
        !agent.label && branchLabel(agent.branch),
        h("span.when", {}, ago(view.now - agent.seen_at)),
      ),
      h(
        "span.row.faint",
        {},
        intent
          ? h("span.intent", { dir: "auto" }, intent)
          : agent.at
            ? pathLabel(agent.at)
            : "Nothing changed yet",
        h(
          "span.signs",
          {},
          tally("claim", agent.claims, "claim"),
          tally("footprint", agent.edits, "edited file"),
        ),
      ),
    ),
  );
}

/** @param {Card} card @param {View} view */
function eventRow(card, view) {
  const isConfirmation = "confirmed" in card && card.confirmed;
  const verbs = {
    danger: "warned of",
    attraction: "pointed to",
    info: "noted",
    claim: "claimed",
    footprint: "edited",
  };
  // The store does not keep who confirmed a note.
  const deed = isConfirmation
    ? [h("span.verb", {}, "Confirmed on")]
    : [h("b", {}, authorOf(card, view)), h("span.verb", {}, verbs[card.kind])];
  const age = view.now - card.at;
  return linkRow(
    `event.${card.kind}`,
    card,
    icon(card.kind),
    h(
      "span.body",
      {},
      h("span.row", {}, deed, pathLabel(pathOf(card)), h("span.when", {}, age < MINUTE ? "now" : span(age))),
      card.text && h("span.says", { dir: "auto" }, card.text),
    ),
  );
}

/** @param {View} view */
function welcome(view) {
  /** @param {string} title @param {string} text @param {string} command */
  const step = (title, text, command) =>
    h("li", {}, h("b", {}, title), h("p", {}, text), h("pre", {}, command));
  return h(
    "section.welcome",
    { "data-key": "welcome" },
    h("h2", {}, "No notes yet"),
    h("p", {}, "As agents warn, claim and edit, the files that they touch light up here."),
    h(
      "ol",
      {},
      step("Connect your agents", "Sets up the coding clients that it finds.", "stigmergy-mcp init"),
      step(
        "Or leave the first note",
        "With the button above, or from a shell.",
        'stigmergy-mcp deposit . "Run the linter first"',
      ),
      step("Or see a busy one", "A scratch repository with a team at work.", "stigmergy-mcp demo --map"),
    ),
    h("p.faint", {}, "This map shows ", h("code", {}, view.store)),
  );
}
