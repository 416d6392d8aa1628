// The form that leaves a trace.

import { act, explain } from "./api.js";
import { byId, patch } from "./dom.js";
import { HOUR, span } from "./words.js";

/** The strength below which a trace is gone. */
const FADED = 0.01;

/**
 * @param {(area: string) => void} onLeft
 * @returns {(area: string, user: string) => void} opens the form
 */
export function composer(onLeft) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("compose"));
  const form = /** @type {HTMLFormElement} */ (dialog.querySelector("form"));
  const field = (/** @type {string} */ name) =>
    /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  const decay = () => ({
    intensity: Number(field("intensity").value),
    decay_hours: Number(field("hours").value),
  });
  let isSending = false;

  function showLife() {
    const { intensity, decay_hours } = decay();
    const life = span(Math.log(intensity / FADED) * decay_hours * HOUR);
    patch(
      byId("compose-life"),
      `Starts at ${intensity.toFixed(2)}, and fades out in ${life} unless confirmed.`,
    );
  }

  form.addEventListener("input", showLife);
  byId("compose-cancel").addEventListener("click", () => dialog.close());
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    const [area, action, kind] = ["area", "note", "kind"].map((name) => field(name).value.trim());
    const tags = field("tags")
      .value.split(",")
      .map((tag) => tag.trim())
      .filter(Boolean);
    try {
      const cleaned = await act({ act: "leave", area, action, kind, tags, ...decay() });
      form.reset();
      dialog.close();
      onLeft(cleaned ?? area);
    } catch (error) {
      // The form stays as it is, so that nothing typed is lost.
      patch(byId("compose-problem"), explain(error));
    } finally {
      isSending = false;
    }
  });

  return (area, user) => {
    if (area) field("area").value = area;
    patch(byId("compose-author"), user && `Signed ${user}`);
    patch(byId("compose-problem"));
    showLife();
    dialog.showModal();
    field(area ? "note" : "area").focus();
  };
}
