// What is shown in place of results: loading, progress, nothing found or an error.

import { ApiError, finished } from "./api.js";
import { button, fill, h, icon, prose } from "./dom.js";
import { sentence } from "./names.js";

export const loading = (text = "Loading…", ...more) =>
  h(
    "div",
    { class: "state loading", role: "status" },
    h("span", { class: "spinner" }),
    h("p", {}, text),
    more,
  );

export const state = (symbol, title, text, ...actions) =>
  h(
    "div",
    { class: "state" },
    h("span", { class: "badge" }, icon(symbol)),
    h("h2", {}, title),
    h("p", {}, prose(text)),
    h("div", { class: "row" }, actions),
  );

export const emptyIndex = (about) =>
  state(
    "search",
    "The index has no pages yet",
    about.allow_write
      ? "Add saved pages, a folder or a web archive, and search them."
      : `Add some with \`websim index SOURCE --index ${about.index.path}\`, or start the server with \`--allow-write\` to add them here.`,
    about.allow_write && h("a", { class: "button primary", href: "/pages" }, "Add the first pages"),
  );

/** How far a job or an upload has come, in words, in numbers and as a bar. */
export class Progress {
  #label = h("span");
  #bar = h("progress", { "aria-label": "Progress" });
  #figures = h("span", { class: "note", "aria-live": "off" });
  #isStopping = false;

  constructor(text, oncancel) {
    this.text = text;
    const stop = async (isStopping = true) => {
      this.#isStopping = cancel.disabled = isStopping;
      this.show({});
    };
    const cancel = button("Cancel", () =>
      stop()
        .then(oncancel)
        .catch(() => stop(false)),
    );
    this.element = h(
      "div",
      { class: "row centred" },
      this.#label,
      this.#bar,
      this.#figures,
      oncancel && cancel,
    );
    this.show({});
  }

  show = ({ status, stopping, done, total }, unit = "") => {
    const waiting = status === "queued" ? " It waits for an earlier job." : "";
    const text = stopping || this.#isStopping ? "Cancelling…" : this.text + waiting;
    if (text !== this.#label.textContent) fill(this.#label, text);
    if (total) Object.assign(this.#bar, { max: total, value: done });
    else this.#bar.removeAttribute("value");
    const figure = (count) => count.toLocaleString("en", { maximumFractionDigits: 1 });
    fill(
      this.#figures,
      total ? `${figure(done)} of ${figure(total)}${unit}` : done && `${figure(done)} so far`,
    );
  };

  showBytes = (done, total) => {
    const [size, unit] = total < 2 ** 20 ? [2 ** 10, " KiB"] : [2 ** 20, " MiB"];
    this.show({ done: done / size, total: total / size }, unit);
  };
}

/** Shows a job's progress in `place`, and returns the job once it is done. */
export async function awaited(started, place, text, signal) {
  const progress = new Progress(text);
  fill(place, h("div", { class: "state loading", role: "status" }, progress.element));
  return finished(await started, progress.show, signal);
}

export const problemOf = (error) =>
  h("p", { class: "problem", role: "alert" }, prose(sentence(error.message)));

export function failure(error, retry) {
  if (!(error instanceof ApiError)) console.error(error);
  const title = {
    0: "No connection",
    404: "Not found",
    413: "Too large",
    429: "The server is busy",
  }[error.status];
  const canRetry = !error.status || error.isPassing || error.isLostJob;
  const shown = state(
    "alert",
    title ?? "That did not work",
    sentence(error.message),
    canRetry && button("Try again", retry, "primary"),
    h("a", { class: "button", href: "/" }, "Start a new search"),
  );
  shown.role = "alert";
  return shown;
}
