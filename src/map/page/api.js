// Talks to the server, and keeps the view up to date.

const PULSE_EVERY = 500;
/** Notes fade without any change to the store. */
const REDRAW_EVERY = 20_000;
const TIMEOUT = { pulse: 5000, other: 30_000 };

/** The server answered, and said why it could not do this. */
export class Refusal extends Error {}

/** @param {string} path @param {number} timeout @param {RequestInit} [init] */
async function request(path, timeout, init) {
  const response = await fetch(`api/${path}`, { ...init, signal: AbortSignal.timeout(timeout) });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

/** @param {object} deed @returns {Promise<string | null>} the area of a note that was left */
export function act(deed) {
  const headers = { "content-type": "application/json" };
  return request("act", TIMEOUT.other, { method: "POST", headers, body: JSON.stringify(deed) });
}

/** @param {string} text @returns {Promise<{ completions: string[], warning: string | null }>} */
export const adviseOn = (text) => request(`area?${new URLSearchParams({ text })}`, TIMEOUT.other);

/** @param {Selected} area @returns {Promise<Briefing>} */
export const briefingOn = ({ path, is_file }) =>
  request(`briefing?${new URLSearchParams({ at: path, is_file: String(is_file) })}`, TIMEOUT.other);

/** @param {Place} place @returns {Promise<Details>} */
export const detailsOf = ({ branch, finding }) =>
  request(`branch?${new URLSearchParams({ name: branch, finding })}`, TIMEOUT.other);

/**
 * Follows something that can take seconds, and so is no part of a view. Only one request is out at a time.
 * @template T
 * @param {() => void} onAnswer
 */
export function slowAnswers(onAnswer) {
  /** @type {Answer<T> & { subject?: string }} */
  let latest = {};
  /** @type {[string, () => Promise<T>] | null} */
  let wanted = null;
  let isAsking = false;
  return {
    /** @param {string} subject @returns {Answer<T>} */
    about: (subject) => (latest.subject === subject ? latest : {}),
    /** @param {string} subject @param {() => Promise<T>} question */
    async ask(subject, question) {
      wanted = [subject, question];
      if (isAsking) return;
      isAsking = true;
      while (wanted) {
        const [subject, question] = wanted;
        wanted = null;
        latest = await question().then(
          (value) => ({ subject, value }),
          (error) => ({ subject, problem: explain(error) }),
        );
        queueMicrotask(onAnswer);
      }
      isAsking = false;
    },
  };
}

/** The store's messages name its fields, and the page calls some of them otherwise. @type {[RegExp, string][]} */
const PLAIN_WORDS = [
  [/^action\b/, "The note"],
  [/^area\b/, "The area"],
  [/^(an? (item|entry) (of|in) |one of (the )?)?tags is\b/, "A tag is"],
  [/^(Trace|Note) not found.*/s, "That note is gone: someone else may have resolved it."],
];

/** @param {unknown} error */
export function explain(error) {
  if (!(error instanceof Refusal)) return "The map’s server did not answer. Is it still running?";
  const plain = PLAIN_WORDS.reduce((text, [inner, words]) => text.replace(inner, words), error.message);
  return plain.charAt(0).toUpperCase() + plain.slice(1);
}

/**
 * Fetches the view now, and again whenever the store changes. Only one request is out at a time.
 * @param {object} page
 * @param {() => URLSearchParams} page.query
 * @param {(view: View) => void} page.show
 * @param {(error: unknown) => void} page.report is given null once all is well
 * @param {(isWaiting: boolean) => void} page.wait hears whether a view that was asked for is still to come
 * @returns {() => void} asks for a new view at once
 */
export function follow({ query, show, report, wait }) {
  let pulse = "";
  let shownAt = 0;
  let isWanted = true;
  let wake = () => {};

  async function look() {
    const isDue = isWanted || Date.now() - shownAt > REDRAW_EVERY;
    if (!isDue && (await request("pulse", TIMEOUT.pulse)) === pulse) return null;
    isWanted = false;
    return /** @type {Promise<View>} */ (request(`view?${query()}`, TIMEOUT.other));
  }

  async function turn() {
    const view = await look().then(
      (view) => (report(null), view),
      (error) => ((pulse = ""), (isWanted = false), report(error)),
    );
    // An answer to a question that has since changed would flicker past, but it beats an empty page.
    if (!view || (isWanted && shownAt > 0)) return;
    [pulse, shownAt] = [view.pulse, Date.now()];
    show(view);
  }

  async function loop() {
    for (;;) {
      if (isWanted || !document.hidden) await turn().catch(reportError);
      if (isWanted) continue;
      wait(false);
      await new Promise((resolve) => {
        wake = () => resolve(null);
        setTimeout(resolve, PULSE_EVERY);
      });
    }
  }

  queueMicrotask(loop);
  return () => {
    isWanted = true;
    wait(true);
    wake();
  };
}
