// One tile: its colour, and as many of its signs as there is room for.

import { headline } from "./findings.js";
import { h, icon } from "./dom.js";
import { avatar } from "./people.js";
import { TRACE_KINDS, cleanly, compact, counted, describe, isSamePath } from "./words.js";

/** Heights in pixels, as treemap.css sets them. */
const NAME = 22;
const NOTE_LINE = 15;
const PERSON = 21;

const MOST_PEOPLE = 4;

/**
 * @param {Laid} laid @param {View} view
 * @param {{ selected: boolean, tabStop: boolean }} state
 */
export function tileElement(laid, view, { selected, tabStop }) {
  const { tile, x, y, w, open, depth, key } = laid;
  const heat = open ? tile.own : tile.all;
  const lead = heat?.lead;
  const classes = [
    open ? "open" : "leaf",
    tile.sort,
    tile.holds && !open && "shut",
    lead && `hot.${lead.kind}`,
    (tile.holds ? tile.own : heat)?.claims && "claimed",
    heat?.footprints && "edited",
    heat?.changed && "changed",
    heat?.conflicts ? "conflict" : heat?.contested ? "contested" : heat?.shared && !tile.holds && "shared",
    !tile.all && "cold",
    !open && (tile.all ? sizeOf(laid) : laid.h < 26 && "low"),
    depth === 0 && "outermost",
  ];
  const attributes = {
    "data-key": key,
    "aria-label": describe(tile, view),
    "aria-pressed": String(selected),
    tabindex: tabStop ? 0 : -1,
    style: `left:${x}px;top:${y}px;width:${w}px;height:${laid.h}px;z-index:${depth};--strength:${lead?.strength.toFixed(2) ?? 0}`,
  };
  const content = open ? title(laid, view) : face(laid, view);
  return h(`button.tile.${classes.filter(Boolean).join(".")}`, attributes, content);
}

/** Whether a tile with marks has room for one line, for two, or for more. @param {Box} box */
function sizeOf({ w, h }) {
  return h < 34 || w < 36 ? "low" : h < 50 || w < 64 ? "small" : "roomy";
}

/** @param {Laid} laid @param {View} view */
function title({ tile, w }, view) {
  const { own } = tile;
  return [
    h(
      "span.title",
      {},
      h("span.name", {}, tile.path === "." ? view.project : tile.name),
      own && signs(own, w / 3),
      own && people(own, view, w > 210),
      own &&
        w > 9 * tile.name.length + (own.claims ? 210 : 110) &&
        h("span.headline", {}, words(own, tile.path, view)),
    ),
  ];
}

/** @param {Laid} laid @param {View} view */
function face(laid, view) {
  const { tile, w, h: height } = laid;
  const heat = tile.all;
  const name = h("span.name", {}, tile.name);
  if (!heat) {
    const size = tile.sort === "folder" && height >= 38 && w >= 56 && counted(tile.files, "file");
    return w >= (tile.sort === "rest" ? 24 : 36) && height >= 17
      ? [name, size && h("span.size", {}, size)]
      : [];
  }
  const present = everyone(heat, view).length;
  if (sizeOf(laid) !== "roomy") {
    const isLow = sizeOf(laid) === "low";
    const marks = signs(heat, isLow ? 0 : w - 8 - present * PERSON);
    const who = people(heat, view, false, marks ? Math.floor((w - 22) / PERSON) : Math.ceil(w / 45));
    if (!isLow) return [name, h("span.foot", {}, marks, who)];
    return [h("span.top", {}, w >= 44 + (marks ? 12 : 0) + present * PERSON && name, marks, who)];
  }
  // In a narrow tile the name gets a line to itself.
  const isWide = w >= 7 * tile.name.length + 52;
  const isNamed = w >= 88 && height >= NAME + (present + Number(!isWide)) * PERSON;
  const rowsBelow = isNamed ? present : Math.min(present, 1);
  const lines = Math.floor((height - NAME - rowsBelow * PERSON - (isWide ? 6 : 22)) / NOTE_LINE);
  const note = w >= 72 && lines > 0 && words(heat, tile.holds ? null : tile.path, view);
  return [
    h("span.top", {}, name, isWide && signs(heat, w - 7 * tile.name.length - 20)),
    note && h("span.note", { style: `-webkit-line-clamp:${lines}` }, note),
    h(
      isNamed ? "span.foot.stacked" : "span.foot",
      {},
      !isWide && signs(heat, w - 12),
      people(
        heat,
        view,
        isNamed,
        isNamed ? Infinity : Math.max(2, Math.floor((w - (isWide ? 16 : 50)) / PERSON)),
      ),
    ),
  ];
}

/** @param {Heat} heat @param {string | null} path given if all these marks are on that area itself @param {View} view */
function words({ lead, conflicts, contested, shared, purpose }, path, view) {
  if (path === null) return lead?.text ?? "";
  const danger = lead?.kind === "danger" && lead.text;
  const conflict = conflicts > 0 && view.conflicts.find((it) => isSamePath(it.path, path));
  if (conflict) return [headline(conflict), danger].filter(Boolean).join("\n");
  if (contested && !danger) return "Two agents at once";
  return lead?.text ?? (purpose || (shared ? cleanly(view.branches) : ""));
}

/** The most urgent first, as many as fit, and at least one. @param {Heat} heat @param {number} room */
function signs(heat, room) {
  const counts = TRACE_KINDS.map((kind, at) => ({ kind: String(kind), count: heat.traces[at] }));
  const all = [
    { kind: "conflict", count: heat.conflicts },
    { kind: "contested", count: heat.contested },
    ...counts.reverse(),
  ].filter(({ count }) => count);
  const shown = all.filter(
    ({ count }, at) => (room -= count > 1 ? 22 + 7 * compact(count).length : 17) >= 0 || !at,
  );
  const isCounted = shown.length > 1 || room >= 0;
  const sign = (/** @type {(typeof all)[0]} */ { kind, count }) =>
    h("span.sign", {}, icon(kind), isCounted && count > 1 && compact(count));
  return shown.length ? h("span.signs", {}, shown.map(sign)) : null;
}

/** The agents with a mark here, and the branches that none of them stands for. @param {Heat} heat @param {View} view */
function everyone({ claimants, editors, branches: changers }, { agents, branches }) {
  const marking = [...new Set([...claimants, ...editors])].map((index) => {
    const { title, branch, active } = agents[index];
    return { name: title, branch, isAway: !active, sign: claimants.includes(index) ? "claim" : "" };
  });
  const names = changers.map((index) => branches.rows[index].name);
  const others = names.filter((name) => marking.every(({ branch }) => branch !== name));
  return [...marking, ...others.map((name) => ({ name, isAway: false, sign: "" }))].slice(0, MOST_PEOPLE);
}

/** @param {Heat} heat @param {View} view @param {boolean} isNamed */
function people(heat, view, isNamed, most = Infinity) {
  const present = everyone(heat, view).slice(0, Math.max(most, 0));
  const pills = present.map(({ name, isAway, sign }) =>
    h(
      `span.person${isAway ? ".away" : ""}`,
      {},
      avatar(name),
      isNamed && h("span.who", {}, h("bdi", {}, name)),
      sign && most > 1 && icon(sign),
    ),
  );
  return pills.length ? h("span.people", {}, pills) : null;
}
