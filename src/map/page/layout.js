// Squarified treemap layout (Bruls, Huizing and van Wijk).

/** The height of an open folder's title. It must agree with treemap.css. */
const TITLE = 24;
const PADDING = 4;
const GAP = 3;
const SMALLEST_OPEN = { w: 72, h: 58 };

/**
 * Places a tree of tiles in a box. Each comes before its children.
 * @param {Tile} top @param {Box} box
 */
export function layOut(top, box) {
  /** @type {Laid[]} */
  const all = [];
  const lastPlans = plans;
  plans = new Map();
  /** @param {Tile} tile @param {Box} at @param {Laid | null} parent */
  function place(tile, at, parent) {
    const children = (tile.children ?? []).toSorted((a, b) => b.weight - a.weight);
    const open = children.length > 0 && at.w >= SMALLEST_OPEN.w && at.h >= SMALLEST_OPEN.h;
    const key = keyOf(tile);
    const laid = { ...at, key, tile, parent, open, depth: parent ? parent.depth + 1 : 0 };
    all.push(laid);
    if (!open) return;
    const inside = {
      x: at.x + PADDING,
      y: at.y + TITLE,
      w: at.w - 2 * PADDING + GAP,
      h: at.h - TITLE - PADDING + GAP,
    };
    const { plan, cells } = arrange(children, inside, lastPlans.get(key));
    plans.set(key, plan);
    for (const child of children) place(child, snapped(cells.get(keyOf(child)) ?? inside), laid);
  }
  place(top, box, null);
  return all;
}

/** Widened again, on whole pixels, and less the gap to its neighbours. @param {Box} box */
function snapped({ x, y, w, h }) {
  [x, w] = [x * WIDENESS, w * WIDENESS];
  const [left, top] = [Math.round(x), Math.round(y)];
  return {
    x: left,
    y: top,
    w: Math.max(1, Math.round(x + w) - left - GAP),
    h: Math.max(1, Math.round(y + h) - top - GAP),
  };
}

/** Names are wide, so tiles aim for this ratio of width to height and not for squares. */
const WIDENESS = 1.5;

/** How much worse than a fresh plan the last one may get before tiles change places. */
const TOLERANCE = 1.2;

/** @typedef {{ keys: string[], isColumn: boolean }[]} Plan the rows that fill a folder, in order */

/** The last plan of each folder, so that a new mark nudges its neighbours and does not shuffle them. */
let plans = /** @type {Map<string, Plan>} */ (new Map());

/** @param {Tile} tile */
const keyOf = (tile) => `${tile.sort === "rest" ? "rest" : "area"} ${tile.path}`;

/** @param {Tile[]} tiles the heaviest first @param {Box} inside @param {Plan | undefined} last */
function arrange(tiles, inside, last) {
  const box = { ...inside, x: inside.x / WIDENESS, w: inside.w / WIDENESS };
  const scale = (box.w * box.h) / tiles.reduce((sum, tile) => sum + tile.weight, 0);
  const areas = new Map(tiles.map((tile) => [keyOf(tile), tile.weight * scale]));
  /** @param {Plan} plan */
  function tried(plan) {
    const cells = fill(plan, areas, box);
    const badness = [...cells.values()].reduce((sum, { w, h }) => sum + Math.max(w, h) ** 2, 0);
    return { plan, cells, badness };
  }
  const fresh = tried(squarify(areas, box));
  const keys = last?.flatMap((row) => row.keys);
  const kept = last && keys?.length === areas.size && keys.every((key) => areas.has(key)) && tried(last);
  return kept && kept.badness <= fresh.badness * TOLERANCE ? kept : fresh;
}

/** @param {Map<string, number>} areas @param {Box} box @returns {Plan} */
function squarify(areas, { w, h }) {
  const [keys, sizes] = [[...areas.keys()], [...areas.values()]];
  const plan = [];
  for (let start = 0; start < keys.length;) {
    const [isColumn, side] = [w >= h, Math.min(w, h)];
    const row = nextRow(sizes, start, side);
    const thickness = row.reduce((sum, area) => sum + area, 0) / side;
    [w, h] = isColumn ? [w - thickness, h] : [w, h - thickness];
    plan.push({ keys: keys.slice(start, (start += row.length)), isColumn });
  }
  return plan;
}

/** @param {Plan} plan @param {Map<string, number>} areas @param {Box} box */
function fill(plan, areas, { x, y, w, h }) {
  /** @type {Map<string, Box>} */
  const cells = new Map();
  for (const { keys, isColumn } of plan) {
    const thickness = keys.reduce((sum, key) => sum + (areas.get(key) ?? 0), 0) / (isColumn ? h : w);
    let along = 0;
    for (const key of keys) {
      const length = (areas.get(key) ?? 0) / thickness;
      cells.set(
        key,
        isColumn
          ? { x, y: y + along, w: thickness, h: length }
          : { x: x + along, y, w: length, h: thickness },
      );
      along += length;
    }
    if (isColumn) [x, w] = [x + thickness, w - thickness];
    else [y, h] = [y + thickness, h - thickness];
  }
  return cells;
}

/** Takes areas for as long as that improves the worst shape among them. @param {number[]} areas @param {number} start @param {number} side */
function nextRow(areas, start, side) {
  let [end, sum, least, most, best] = [start, 0, Infinity, 0, Infinity];
  for (; end < areas.length; end++) {
    [sum, least, most] = [sum + areas[end], Math.min(least, areas[end]), Math.max(most, areas[end])];
    const squared = (sum / side) ** 2;
    const worst = Math.max(most / squared, squared / least);
    if (worst > best) break;
    best = worst;
  }
  return areas.slice(start, end);
}

/**
 * The nearest tile in a direction. An open folder counts as its title.
 * @param {Laid[]} all @param {Laid} from @param {number} dx @param {number} dy
 */
export function neighbour(all, from, dx, dy) {
  /** The start and end of a tile along the direction, then across it. @param {Laid} laid */
  function extent({ x, y, w, h, open }) {
    const [across, down] = [
      [x, x + w],
      [y, y + (open ? TITLE : h)],
    ];
    const [along, aside] = dx ? [across, down] : [down, across];
    return [...(dx + dy > 0 ? along : [-along[1], -along[0]]), ...aside];
  }
  const [, end, low, high] = extent(from);
  let best = { laid: from, distance: Infinity };
  for (const laid of all) {
    const [start, , otherLow, otherHigh] = extent(laid);
    const apart = Math.max(0, otherLow - high + GAP, low - otherHigh + GAP);
    const distance = start - end + (apart && 40 + 3 * apart) + Math.abs(otherLow - low) / 100;
    if (start >= end && distance < best.distance) best = { laid, distance };
  }
  return best.laid;
}
