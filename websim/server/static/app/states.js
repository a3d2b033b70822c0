// What is shown in place of results: loading, nothing found, an error, or a request for the token.

import { ApiError, finished, post } from "./api.js";
import { fill, h, icon } from "./dom.js";

/** Text in which `backticks` mark commands. */
export const prose = (text) =>
  text.split("`").map((piece, place) => (place % 2 ? h("code", {}, piece) : piece));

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

/** A bar for a job, or for anything else with `done` and `total`. */
export function progressBar() {
  const element = h("progress", { "aria-label": "Progress" });
  const onprogress = ({ done, total }) =>
    total ? Object.assign(element, { max: total, value: done }) : element.removeAttribute("value");
  return [element, onprogress];
}

/** Shows a job's progress in `place`, and returns the job once it is done. */
export async function awaited(started, place, text, signal) {
  const [element, onprogress] = progressBar();
  fill(place, loading(text, element));
  return finished(await started, onprogress, signal);
}

export const problemOf = (error) =>
  h("p", { class: "problem", role: "alert" }, prose(sentence(error.message)));

export const sentence = (line) =>
  `${line.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1))}.`;

export function failure(error, retry) {
  if (error.status === 401) return signIn(retry);
  if (!(error instanceof ApiError)) console.error(error);
  const title = {
    0: "No connection",
    404: "Not found",
    413: "Too large",
    429: "The server is busy",
  }[error.status];
  const canRetry = !error.status || error.status >= 429 || error.isLostJob;
  const shown = state(
    "alert",
    title ?? "That did not work",
    error.isLostJob
      ? "The server was restarted, or no longer keeps this result."
      : sentence(error.message),
    canRetry &&
      h("button", { class: "button primary", type: "button", onclick: retry }, "Try again"),
    h("a", { class: "button", href: "/" }, "Start a new search"),
  );
  shown.role = "alert";
  return shown;
}

function signIn(retry) {
  const token = h("input", {
    type: "password",
    required: true,
    "aria-label": "Token",
    placeholder: "Token",
    autocomplete: "current-password",
  });
  const problem = h("p", { class: "problem", role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await post(
        "/session",
        {},
        { headers: { Authorization: `Bearer ${token.value.replace(/[^!-~]/g, "")}` } },
      );
      retry();
    } catch (error) {
      fill(
        problem,
        error.status === 401
          ? "That is not the token. Check it and try again."
          : sentence(error.message),
      );
    }
  };
  queueMicrotask(() => token.focus());
  const form = h(
    "form",
    { class: "row", onsubmit },
    token,
    h("button", { class: "button primary" }, "Sign in"),
  );
  const shown = state(
    "lock",
    "This server needs its token",
    "It is the value of `--token` or `WEBSIM_TOKEN` that the server was started with.",
    form,
  );
  shown.append(problem);
  return shown;
}
