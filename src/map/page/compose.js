// The form that leaves a note.

import { act, adviseOn, explain } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { heardFor, span } from "./words.js";

/**
 * @param {(area: string) => void} onLeft
 * @returns {(area: string, view: View | undefined) => void} opens the form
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
  let isSaving = false;
  let faintest = 0;
  /** The area whose warning the person has tried to save through once. */
  let doubted = "";
  /** It names the draft, so that the server saves it once even if a reply is lost. */
  let draft = crypto.randomUUID();

  function showLife() {
    const life = faintest
      ? `, and agents hear it for ${span(heardFor(decay(), faintest))} unless it is confirmed`
      : "";
    patch(byId("compose-life"), `Starts at ${decay().intensity.toFixed(2)}${life}.`);
  }

  function showButton() {
    const isDoubted = doubted && doubted === field("area").value.trim();
    patch(byId("compose-send"), isSaving ? "Saving…" : isDoubted ? "Leave it anyway" : "Leave it");
  }

  /** @param {boolean} state */
  function setSaving(state) {
    isSaving = state;
    form.ariaBusy = String(state);
    for (const name of ["area", "note", "tags"]) field(name).readOnly = state;
    for (const id of ["compose-send", "compose-cancel"]) byId(id).ariaDisabled = String(state);
    showButton();
  }

  /** Shows the completions and the warning for the area as it stands, and gives the warning. */
  async function advise() {
    const text = field("area").value;
    const { completions, warning } = await adviseOn(text);
    if (text === field("area").value) {
      patch(
        byId("compose-areas"),
        completions.map((value) => h("option", { value })),
      );
      patch(byId("compose-warning"), warning);
    }
    return warning;
  }

  async function save() {
    const [area, action, kind] = ["area", "note", "kind"].map((name) => field(name).value.trim());
    if (!area || !action) {
      field(area ? "note" : "area").focus();
      return patch(
        byId("compose-problem"),
        area ? "Write a note first." : "Name a file, a folder or a topic first.",
      );
    }
    if ((await advise()) && doubted !== area) return void (doubted = area);
    const tags = field("tags")
      .value.split(",")
      .map((tag) => tag.replace(/^[\s#]+/, "").trim());
    const cleaned = await act({
      act: "leave",
      draft,
      area,
      action,
      kind,
      tags: [...new Set(tags)].filter(Boolean),
      ...decay(),
    });
    discard();
    onLeft(cleaned ?? area);
  }

  function discard() {
    form.reset();
    draft = crypto.randomUUID();
    dialog.close();
  }

  form.addEventListener("input", showLife);
  field("area").addEventListener("input", () => {
    showButton();
    // Saving asks again, and reports a failure then.
    advise().catch(() => {});
  });
  byId("compose-cancel").addEventListener("click", () => isSaving || discard());
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  dialog.addEventListener("cancel", (event) => isSaving && event.preventDefault());
  // A browser closes a dialog at the second Esc whatever the page says.
  dialog.addEventListener("close", () => isSaving && dialog.showModal());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSaving) return;
    setSaving(true);
    patch(byId("compose-problem"));
    // After a failure the form stays as it is, so that nothing typed is lost.
    await save().catch((error) => {
      patch(byId("compose-problem"), `Not saved. ${explain(error)}`);
      // The failure can come before the news that Esc has closed the form.
      if (!dialog.open) dialog.showModal();
    });
    setSaving(false);
  });

  return (area, view) => {
    // Esc only puts a draft aside, and it comes back with its own area.
    if (!field("note").value) field("area").value = area;
    [faintest, doubted] = [view?.faintest ?? 0, ""];
    patch(byId("compose-author"), view && `Signed ${view.user}`);
    for (const id of ["compose-problem", "compose-warning"]) patch(byId(id));
    showLife();
    showButton();
    dialog.showModal();
    field(field("area").value ? "note" : "area").focus();
  };
}
