// Asks for a check when this frame shows a password field, and again when the page has changed.
// It polls, since no event tells of a new shadow tree or of a style that uncovers a field.

const POLL_INTERVAL = 200; // ms
const POLL_COST = 0.01; // the share of the time that polling may take on a large page
const SLOWEST_POLL = 3000; // ms
const [FIRST_PAUSE, LONGEST_PAUSE] = [500, 30_000]; // ms between checks; it doubles

let checked = ""; // the state of the page at the last check
let [knownFields, knownAddress] = [new WeakSet(), ""];
let [pause, notBefore] = [FIRST_PAUSE, 0];
let [isChecking, isOwn] = [false, false];

/** It fails once the extension has been reloaded or removed. */
async function tell(message) {
  try {
    return (await chrome.runtime.sendMessage(message)).result;
  } catch {
    return null;
  }
}

function checkSoon() {
  [checked, pause, notBefore] = ["", FIRST_PAUSE, 0];
}

async function poll() {
  if (document.hidden || !innerWidth || isChecking || isOwn || !chrome.runtime?.id) return;
  const roots = allRoots();
  const fields = findAll(roots, "input").filter(
    (input) => isDrawn(input, { visibilityProperty: true }) && isPassword(input),
  );
  if (!fields.length) {
    if (knownAddress) tell({ type: "passwordGone" });
    knownAddress = "";
    return;
  }
  if (location.href !== knownAddress || !fields.every((field) => knownFields.has(field))) {
    [knownFields, knownAddress] = [new WeakSet(fields), location.href];
    checkSoon();
  }
  if (performance.now() < notBefore) return;
  const state = String([
    fields.map((field) => boxOf(boundsOf(field)).map(Math.round)),
    roots.map((root) => (root.body ?? root).textContent?.length),
    document.readyState,
    document.getAnimations().filter(({ playState }) => playState === "running").length,
    performance.getEntriesByType("resource").length,
  ]);
  if (state === checked) return;
  [isChecking, checked] = [true, state];
  const status = await tell({ type: "check" });
  [isChecking, isOwn] = [false, status === "own"];
  if (!status) checked = "";
  notBefore = performance.now() + pause;
  pause = Math.min(2 * pause, LONGEST_PAUSE);
}

function pollForever() {
  const start = performance.now();
  poll();
  const wait = Math.max((performance.now() - start) / POLL_COST, POLL_INTERVAL);
  setTimeout(pollForever, Math.min(wait, SLOWEST_POLL));
  // Adding a listener twice has no effect, and `document.open` removes them all.
  addEventListener("beforeinput", noteKeys, true);
  addEventListener("input", reportTyping, true);
  addEventListener("focusin", checkBeforeTyping, true);
  addEventListener("pageshow", checkAfterReturn, true);
}

/** A page may change in ways that `poll` does not notice. */
function checkBeforeTyping(event) {
  const element = focusedElement();
  if (event.isTrusted && element instanceof HTMLInputElement && isPassword(element)) checkSoon();
}

function checkAfterReturn(event) {
  if (!event.isTrusted || !event.persisted) return;
  hideOverlay();
  isOwn = false;
  checkSoon();
}

const ORDERS = { beginSurvey, endSurvey, showOverlay, hideOverlay, checkSoon };
chrome.runtime.onMessage.addListener((message, _sender, respond) => {
  (async () => ORDERS[message.type](message))().then(respond, () => respond(null));
  return true;
});
pollForever();
