// A note's strength over time: solid up to now, and dashed until it has faded.

import { h } from "./dom.js";
import { HOUR, ago, heardFor, span } from "./words.js";

const [WIDTH, HEIGHT, MARGIN, STEPS] = [320, 40, 4, 32];

/** @param {TraceCard} trace @param {View} view */
export function curve({ at, intensity, decay_hours, fades_at, strength, confirmed }, { now, faintest }) {
  const heard = at + heardFor({ intensity, decay_hours }, faintest) - now;
  const life = Math.max(1, fades_at - at);
  const present = Math.min(1, Math.max(0, (now - at) / life));
  const point = (/** @type {number} */ share) => [
    MARGIN + share * (WIDTH - 2 * MARGIN),
    HEIGHT - intensity * Math.exp((-share * life) / HOUR / decay_hours) * (HEIGHT - MARGIN),
  ];
  /** @param {number} from @param {number} to */
  const line = (from, to) =>
    Array.from({ length: STEPS + 1 }, (_, step) => point(from + ((to - from) * step) / STEPS))
      .map(([x, y], step) => `${step ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`)
      .join("");
  const [cx, cy] = point(present).map((value) => value.toFixed(1));
  const label = `Strength ${strength.toFixed(2)}, from ${intensity.toFixed(2)}`;
  return h(
    "figure.curve",
    {},
    h(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT + MARGIN}`, role: "img", "aria-label": label },
      h("path.under", { d: `${line(0, 1)}V${HEIGHT}H${MARGIN}Z` }),
      h("path.ahead", { d: line(present, 1) }),
      h("path.past", { d: line(0, present) }),
      h("circle", { cx, cy, r: 3.5 }),
    ),
    h(
      "figcaption",
      {},
      h("span", {}, `${confirmed ? "confirmed" : "left"} ${ago(now - at)} at ${intensity.toFixed(2)}`),
      h("span", {}, heard > 0 ? `agents hear it for ${span(heard)} more` : "too faint for agents to hear"),
    ),
  );
}
