// Numbers, times and tiles in words.

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** In the order of a heat's arrays. @type {TraceKind[]} */
export const TRACE_KINDS = ["info", "attraction", "danger"];

/** @type {Record<Kind, string>} */
export const KIND_NAMES = {
  conflict: "Conflict",
  change: "Changed",
  danger: "Danger",
  attraction: "Attraction",
  info: "Info",
  claim: "Claim",
  footprint: "Edit",
};

/** @type {Record<Sort, string>} */
export const SORT_NAMES = {
  file: "File",
  folder: "Folder",
  absent: "Not among this worktree’s files",
  topic: "Area that is not a file",
  group: "Areas that are not files",
  rest: "Too small to draw",
};

const GROUPED = new Intl.NumberFormat("en");
const LIST = new Intl.ListFormat("en");
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

/** @param {number} count */
export const compact = (count) => COMPACT.format(count);

/** @param {number} count @param {string} noun */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${GROUPED.format(count)} ${count === 1 ? noun : plural}`;

/** A few names, and how many more. @param {string[]} names */
export function listed(names, most = 3) {
  return LIST.format(
    names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names,
  );
}

/** How long after it is left or confirmed a note stays strong enough for a briefing.
 * @param {{ intensity: number, decay_hours: number }} decay @param {number} faintest */
export const heardFor = ({ intensity, decay_hours }, faintest) =>
  Math.log(intensity / faintest) * decay_hours * HOUR;

/** The start of a note, to name it by. @param {string} text */
export const quoted = (text) => `“${[...text].length > 48 ? `${[...text].slice(0, 47).join("")}…` : text}”`;

/** A length of time in its largest unit. @param {number} millis */
export function span(millis) {
  if (millis < HOUR) return `${Math.max(1, Math.round(millis / MINUTE))}m`;
  if (millis < 2 * DAY) return `${Math.round(millis / HOUR)}h`;
  if (millis < 730 * DAY) return `${Math.round(millis / DAY)}d`;
  return millis < 36500 * DAY ? `${Math.round(millis / DAY / 365)}y` : "over 100y";
}

/** @param {number} millis */
export const ago = (millis) => (millis < MINUTE ? "just now" : `${span(millis)} ago`);

/** @param {string} path */
export const areaName = (path) => (path === "." ? "Whole project" : path === "*" ? "Other areas" : path);

/** Whether two spellings are one area. @param {string} a @param {string} b */
export function isSamePath(a, b) {
  const plain = (/** @type {string} */ path) => path.replace(/\/$/, "").normalize().toLowerCase();
  return plain(a) === plain(b);
}

/** Of a file that several branches change without a known conflict. @param {Branches} branches */
export const cleanly = ({ omissions }) => (omissions.length ? "No conflict found" : "Merges cleanly");

/** All that a tile's colours and signs say. @param {Tile} tile @param {View} view */
export function describe({ path, name, sort, files, holds, all }, { agents, branches }) {
  const names = (/** @type {number[]} */ indexes) => indexes.map((index) => agents[index].title).join(", ");
  const traces = TRACE_KINDS.map(
    (kind, at) =>
      all?.traces[at] &&
      `${counted(all.traces[at], `${kind} note`)}, strength ${all.strength[at].toFixed(2)}`,
  );
  const facts = [
    holds && files && counted(files, "file"),
    sort === "absent" && SORT_NAMES.absent.toLowerCase(),
    all?.conflicts && counted(all.conflicts, "conflict"),
    all?.branches.length &&
      `${all.conflicts ? "involves" : "changed on"} ${listed(all.branches.map((index) => branches.rows[index].name))}`,
    all?.shared && !holds && cleanly(branches).toLowerCase(),
    all?.contested && `two agents are changing ${holds ? counted(all.contested, "file") : "it"}`,
    ...traces.reverse(),
    all?.claims && `claimed by ${names(all.claimants)}`,
    all?.footprints && `edited by ${names(all.editors)}`,
  ];
  return [
    sort === "rest" ? `${name.slice(1)} more in ${areaName(path)}` : areaName(path),
    ...facts.filter(Boolean),
  ].join(" · ");
}
