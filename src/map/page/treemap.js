// Draws the tiles, and turns clicks and keys on them into selections and zooms.

import { byId, patch } from "./dom.js";
import { layOut, neighbour } from "./layout.js";
import { tileElement } from "./tile.js";
import { describe, isSamePath } from "./words.js";

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @param {HTMLElement} map
 * @param {(change: Partial<Place>) => void} go
 * @returns {(view: View) => void} draws a view
 */
export function treemap(map, go) {
  /** @type {View} */
  let view;
  /** @type {Laid[]} */
  let all = [];
  /** The one tile that Tab stops at; arrows reach the rest. */
  let tabStop = "";

  /** @param {EventTarget | null} target */
  function laidAt(target) {
    const key = target instanceof Element && target.closest(".tile")?.getAttribute("data-key");
    return all.find((laid) => laid.key === key);
  }

  /** @param {Laid} laid */
  const elementOf = (laid) => /** @type {HTMLElement} */ (map.children[all.indexOf(laid)]);

  /** @param {Laid | undefined} laid */
  const point = (laid) => patch(byId("pointed"), laid && describe(laid.tile, view.agents));

  /** On a file, this goes to its folder. @param {Laid} laid */
  function zoomInto({ tile, parent }) {
    const path = (tile.holds ? tile : parent?.tile)?.path;
    if (path) go({ in: path === "." ? "" : path });
  }

  const zoomOut = () => go({ in: view.trail.at(-2)?.[1] ?? "" });

  map.addEventListener("click", (event) => {
    const laid = laidAt(event.target);
    if (laid?.tile.sort === "group") zoomInto(laid);
    else if (laid) go({ at: laid.tile.path });
  });
  map.addEventListener("dblclick", (event) => {
    const laid = laidAt(event.target);
    if (laid?.depth === 0) zoomOut();
    else if (laid) zoomInto(laid);
  });
  map.addEventListener("pointerover", (event) => point(laidAt(event.target)));
  map.addEventListener("pointerleave", () => point(undefined));
  map.addEventListener("focusin", (event) => {
    const laid = laidAt(event.target);
    if (!laid) return;
    map.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
    elementOf(laid).tabIndex = 0;
    tabStop = laid.key;
    point(laid);
  });
  map.addEventListener("keydown", (event) => {
    const [laid, arrow] = [laidAt(event.target), ARROWS[event.key]];
    if (!laid || event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow) elementOf(neighbour(all, laid, ...arrow)).focus();
    else if (event.key === "+" || event.key === "=") zoomInto(laid);
    else if (event.key === "-" || event.key === "Backspace") zoomOut();
    else return;
    event.preventDefault();
  });

  return (fresh) => {
    const hadFocus = map.contains(document.activeElement);
    view = fresh;
    all = layOut(view.tiles, { x: 0, y: 0, w: map.clientWidth, h: map.clientHeight });
    const path = view.selection?.path;
    const selected = all.find(({ tile }) => path !== undefined && isSamePath(tile.path, path));
    const stop = all.find(({ key }) => key === tabStop) ?? selected ?? all[0];
    patch(
      map,
      all.map((laid) => tileElement(laid, view, { selected: laid === selected, tabStop: laid === stop })),
    );
    if (hadFocus) elementOf(stop).focus({ preventScroll: true });
  };
}
