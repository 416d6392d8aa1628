// Marks and agents as the side panel shows them.

import { curve } from "./curve.js";
import { h, icon } from "./dom.js";
import { KIND_NAMES, ago, areaName, compact, counted, isSamePath, span } from "./words.js";

const DRIFTS = {
  changed: "The file has changed since this was left",
  gone: "The file is no longer in this worktree",
  unlanded: "It is about work that this worktree does not have yet",
};

/** A path whose last part stands out, and survives when there is no room for the rest. @param {string} path */
export function pathLabel(path, place = "") {
  const cut = path.replace(/\/$/, "").lastIndexOf("/") + 1;
  const name = areaName(path.slice(cut)) + place;
  return h("span.path", { title: path }, h("span.outer", {}, path.slice(0, cut)), h("span.last", {}, name));
}

/** @param {string} title @param {number} count @param {...import("./dom.js").Child} content */
export function section(title, count, ...content) {
  const heading = h("h2", {}, title, count > 0 && h("span.count", {}, compact(count)));
  return h("section", { "data-key": title, "aria-label": title }, heading, ...content);
}

/** @param {string} name */
export const branchLabel = (name) => name && h("span.branch", {}, icon("branch"), h("span", {}, name));

/** @param {number} strength */
export function meter(strength) {
  const bar = h("span.bar", { style: `--strength:${strength.toFixed(2)}` });
  return h("span.meter", { title: "Present strength" }, bar, strength.toFixed(2));
}

/** Numbered lines of a file, with those in question marked. @param {Code} code */
export function codeLines({ first, lines, more }) {
  const depths = lines.filter(([text]) => text).map(([text]) => text.search(/\S/));
  const indent = depths.length ? Math.min(...depths) : 0;
  const line = (/** @type {[string, boolean]} */ [text, isMarked], /** @type {number} */ at) =>
    h(
      isMarked ? "mark" : "div",
      { "data-number": first && at < lines.length ? first + at : "" },
      h(
        "code",
        { style: `--hang:${Math.min(12, Math.max(0, text.search(/\S/) - indent)) + 2}ch` },
        text.slice(indent),
      ),
    );
  return h(
    "div.code",
    {},
    lines.map(line),
    more > 0 && line([`${" ".repeat(indent)}… ${counted(more, "more line")}`, false], lines.length),
  );
}

/** @param {Card} card @param {View} view */
export const authorOf = (card, view) => ("agent" in card ? view.agents[card.agent].title : card.author);

/** What the buttons would make of a note's strength. @param {TraceCard} card @param {View} view */
function outlook({ intensity, if_confirmed }, { faintest }) {
  const unheard = intensity < faintest ? ", which is too faint for agents to hear" : "";
  return `Confirm sets it to ${if_confirmed.toFixed(2)}. Pin holds it at ${intensity.toFixed(2)}${unheard}.`;
}

/**
 * A mark in full, with what a person can do about it.
 * @param {Card} card @param {View} view @param {string} armed the button that waits for a second click
 */
export function fullCard(card, view, armed) {
  const isElsewhere = card.place || !isSamePath(card.path, view.selection?.path ?? "");
  const kind = h("span.kind", {}, icon(card.kind), KIND_NAMES[card.kind]);
  const where =
    isElsewhere &&
    h(
      "button.link",
      { "data-do": "select", "data-value": card.path },
      "moved_to" in card && card.moved_to && h("span.faint", {}, "moved from "),
      pathLabel(card.path, card.place),
    );
  const author = authorOf(card, view);
  const by = h(
    "span.by",
    {},
    h("b", {}, author),
    !author.startsWith(card.branch) && branchLabel(card.branch),
  );
  const text = card.text && h("p.text", { dir: "auto" }, card.text);
  const frame = (/** @type {import("./dom.js").Child[]} */ ...parts) =>
    h(`article.card.${card.kind}`, { "data-key": card.seq }, ...parts);

  /** Deleting takes two clicks. @param {string} deed @param {string} value @param {string} label @param {string} question */
  function careful(deed, value, label, question) {
    const isArmed = armed === `${deed} ${value}`;
    return h(
      `button.button${isArmed ? ".armed" : ""}`,
      { "data-do": deed, "data-value": value },
      isArmed ? question : label,
    );
  }

  if (card.kind === "footprint") {
    const when = `${ago(view.now - card.at)}${card.active ? ", still active" : ""}`;
    return frame(h("div.row", {}, kind, by, h("span.when", {}, when)), where);
  }
  if (card.kind === "claim") {
    const when = `${ago(view.now - card.at)}, ${span(card.expires_at - view.now)} left`;
    return frame(
      h("div.row", {}, kind, h("span.when", {}, when)),
      where,
      text,
      h("div.row", {}, by, careful("release", String(card.seq), "Release", "Take it from them?")),
    );
  }
  const movedTo = card.moved_to;
  const tag = (/** @type {string} */ name) =>
    h("button.tag", { "data-do": "tag", "data-value": name }, `#${name}`);
  return frame(
    h("div.row", {}, kind, h("span.id", { title: card.id }, card.short_id), meter(card.strength)),
    card.drift &&
      h(
        "span.drift",
        { title: DRIFTS[card.drift] },
        card.drift === "unlanded" ? `only on ${card.branch}` : card.drift,
      ),
    movedTo && !isSamePath(movedTo, view.selection?.path ?? "")
      ? h(
          "button.link",
          { "data-do": "select", "data-value": movedTo },
          h("span.faint", {}, "moved to "),
          pathLabel(movedTo),
        )
      : where,
    text,
    card.lines &&
      h(
        "p.today",
        {},
        card.lines[1] > card.lines[0]
          ? `Now at lines ${card.lines.join("–")}`
          : `Now at line ${card.lines[0]}`,
      ),
    card.code?.holds === "text" && codeLines(card.code),
    card.tags.length > 0 && h("div.tags", {}, card.tags.map(tag)),
    card.metadata !== "{}" &&
      h("details", {}, h("summary", {}, "Metadata"), h("pre", { tabindex: 0 }, card.metadata)),
    card.pinned
      ? h("p.pinned", {}, icon("pin"), "Pinned: it does not fade, and no agent can remove it")
      : curve(card, view),
    h("p.outlook", {}, outlook(card, view)),
    h(
      "div.row.deeds",
      {},
      by,
      h(
        "span.row",
        {},
        h(
          "button.button",
          { "data-do": card.pinned ? "unpin" : "pin", "data-value": card.id },
          card.pinned ? "Unpin" : "Pin",
        ),
        h(
          "button.button",
          {
            "data-do": "confirm",
            "data-value": card.id,
            title: "It is still true",
          },
          "Confirm",
        ),
        careful("resolve", card.id, "Resolve", "Delete it?"),
      ),
    ),
  );
}
