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
const [sayUnsaved, sayLost] = [notice(), notice()];
let sending = null;
let retry = 0;
addEventListener("beforeunload", (event) => unsaved.length && event.preventDefault());

/** `onlost` is told if the server refuses it for good, so that the view stops showing it as saved. */
export function save(request, onlost) {
  unsaved.push({ request, onlost });
  saved().catch(() => {});
}

/** Waits until the server has them all, and fails if it cannot take them now. */
export const saved = () => (sending ??= send().finally(() => (sending = null)));

async function send() {
  clearTimeout(retry);
  const tell = (count, text, error) => [
    h("b", {}, `${counted(count, "change")} ${text}`),
    problemOf(error),
  ];
  let lost = 0;
  for (; unsaved.length; unsaved.shift()) {
    try {
      await unsaved[0].request();
    } catch (error) {
      if (error.isPassing) {
        sayUnsaved(tell(unsaved.length, "not saved yet.", error));
        retry = setTimeout(() => saved().catch(() => {}), RETRY_AFTER);
        throw error;
      }
      conclude(sayLost, tell(++lost, "could not be saved.", error));
      unsaved[0].onlost(error);
    }
  }
  sayUnsaved();
}
