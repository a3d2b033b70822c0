// Work that goes on when its view is left, and what the user has to know of it.

import { button, fill, h } from "./dom.js";
import { counted } from "./names.js";
import { problemOf } from "./states.js";

const RETRY_AFTER = 3000; // milliseconds
const region = document.getElementById("notices");

/** A message at the window's edge. Each call of the result replaces it, and an empty call ends it. */
export function notice() {
  const element = h("div", { class: "panel row" });
  return (...children) => {
    if (!children.length) return element.remove();
    if (!element.isConnected) region.append(element);
    fill(element, children);
  };
}

/** Leaves a last message in a notice, for the user to close. */
export const conclude = (say, ...children) =>
  say(
    children,
    button("Close", () => say(), "quiet"),
  );

// Marks and decisions show at once. They are sent in order, and again until the server has them.
const unsaved = [];
const sayUnsaved = notice();
let sending = null;
let retry = 0;
addEventListener("beforeunload", (event) => unsaved.length && event.preventDefault());

export function save(request) {
  unsaved.push(request);
  saved().catch(() => {});
}

/** Waits until the server has them all, and fails if it cannot take them now. */
export const saved = () => (sending ??= send().finally(() => (sending = null)));

async function send() {
  clearTimeout(retry);
  let [lost, cause] = [0, null];
  for (; unsaved.length; unsaved.shift()) {
    try {
      await unsaved[0]();
    } catch (error) {
      if (error.isPassing) {
        sayUnsaved(
          h("b", {}, `${counted(unsaved.length, "change")} not saved yet.`),
          problemOf(error),
        );
        retry = setTimeout(() => saved().catch(() => {}), RETRY_AFTER);
        throw error;
      }
      [lost, cause] = [lost + 1, error];
    }
  }
  sayUnsaved();
  if (lost)
    conclude(
      notice(),
      h("b", {}, `${counted(lost, "change")} could not be saved.`),
      problemOf(cause),
    );
}
