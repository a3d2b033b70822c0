// Every view has an address. A view gets the address's parameters, and a signal that tells it to stop.
// What an address should not hold, such as the scroll position and the focus, stays in the history.
// The menu leads back to each view as it was left.

import { ApiError, address, get, setIndexVersion } from "./api.js";
import { fill, h } from "./dom.js";
import { failure, loading } from "./states.js";

const main = document.getElementById("view");
const FRESH = 15_000; // milliseconds
const KEPT_AFTER = 200; // browsers refuse many changes of the history in a row

let known = null;
let views = {};
let current = new AbortController();
let ondrop = null;
let isShown = false;
let later = { timer: 0, address: {}, state: {} };

export function startRouter(table) {
  views = table;
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => reload());
  addEventListener("click", followLink);
  addEventListener("click", write); // at "pagehide" it is too late for a reload
  addEventListener("keyup", ({ target }) => target.matches("input, textarea") || write());
  addEventListener("scroll", () => isShown && keep({ scroll: scrollY }));
  addEventListener("pagehide", write);
  main.addEventListener("focusin", ({ target }) => {
    if (isShown) keep({ focus: target.closest("[data-id]")?.dataset.id });
  });
  reload();
}

export function navigate(path, parameters, state = null) {
  if (isShown) keep({ scroll: scrollY }); // its event may be still to come
  write();
  history.pushState(state, "", address(path, parameters));
  return reload().then(
    () => document.activeElement === document.body && main.focus({ preventScroll: true }),
  );
}

const parametersNow = () =>
  Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value));

const entryOf = (path) =>
  [...document.querySelectorAll("nav [data-views]")].find((link) =>
    link.dataset.views.split(" ").includes(path),
  );
const leftKey = (path) => `websim.left${entryOf(path)?.pathname}`;

/** The menu's entry for the view at `path` will lead to these parameters. */
export const noteAsLeft = (
  path = location.pathname,
  parameters = parametersNow(),
  state = kept(),
) => sessionStorage.setItem(leftKey(path), JSON.stringify([path, parameters, state]));

/** A view's own entry in the menu starts it afresh, but never hides its job. */
function openFromMenu(link) {
  if (link.ariaCurrent) return navigate(link.pathname, { job: parametersNow().job });
  return navigate(
    ...(JSON.parse(sessionStorage.getItem(leftKey(link.pathname))) ?? [link.pathname]),
  );
}

export const focusOn = (item) =>
  (item?.querySelector("a, button, summary") ?? item)?.focus({ preventScroll: true });

/** Notes a change within a view in the address. With `isStep`, Back undoes it. */
export function remember(changes, isStep = false) {
  write();
  const changed = address(location.pathname, { ...parametersNow(), ...changes });
  if (isStep) history.pushState(null, "", changed);
  else history.replaceState(history.state, "", changed);
  noteAsLeft();
}

/** For what changes many times a second. `state` comes back from `kept`. */
export function keep(state, inAddress = {}) {
  clearTimeout(later.timer);
  later = {
    timer: setTimeout(write, KEPT_AFTER),
    address: { ...later.address, ...inAddress },
    state: { ...later.state, ...state },
  };
}

export const kept = () => ({ ...history.state, ...later.state });

function write() {
  if (!later.timer) return;
  const changed = address(location.pathname, { ...parametersNow(), ...later.address });
  history.replaceState(kept(), "", changed);
  noteAsLeft();
  forgetLater();
}

function forgetLater() {
  clearTimeout(later.timer);
  later = { timer: 0, address: {}, state: {} };
}

export function reload() {
  forgetLater();
  const parameters = parametersNow();
  const entry = entryOf(location.pathname);
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link === entry ? "page" : null;
  const typed = location.pathname === "/search" && (parameters.text ?? parameters.page);
  document.querySelector("#finder input").value = /^[0-9a-f]{20}$/.test(typed) ? "" : typed || "";
  document.body.dataset.view = location.pathname.slice(1) || "home";
  return present(async (context) => {
    if (!Object.hasOwn(views, location.pathname))
      throw new ApiError(404, `websim has no view at \`${location.pathname}\``);
    const { scroll, focus } = kept();
    noteAsLeft();
    // A view may return the item that its address names.
    const named = await views[location.pathname]({ ...context, parameters });
    context.signal.throwIfAborted();
    if (focus) focusOn(main.querySelector(`[data-id="${CSS.escape(focus)}"]`));
    scrollTo(0, scroll ?? 0);
    if (scroll === undefined && named?.dataset.id) (named.scrollIntoView(), focusOn(named));
    isShown = true;
  });
}

/** Stops the current view and runs another. One that fails stops too, and can be tried again. */
export async function present(view, waitingText) {
  current.abort();
  const own = (current = new AbortController());
  const { signal } = own;
  [isShown, ondrop] = [false, null];
  const show = (title, ...children) => {
    signal.throwIfAborted();
    entitle(title);
    fill(main, children);
    if (!main.querySelector("h1")) main.prepend(h("h1", { class: "hidden" }, title || "websim"));
  };
  const fail = (error) => {
    if (signal.aborted) return;
    write();
    own.abort();
    if (!error.isPassing) sessionStorage.removeItem(leftKey(location.pathname));
    [known, isShown] = [null, false];
    entitle("");
    fill(
      main,
      h("h1", { class: "hidden" }, "Error"),
      failure(error, waitingText ? () => present(view, waitingText) : reload),
    );
  };
  const takeDrops = (handler) => (ondrop = handler);
  fill(main, loading(waitingText));
  try {
    await view({ about: await about(signal), show, fail, signal, takeDrops });
  } catch (error) {
    fail(error);
  }
}

export const entitle = (title) => (document.title = title ? `${title} · websim` : "websim");

/** What the current view does with dropped files, if it has a use of its own for them. */
export const dropHandler = () => ondrop;

export async function indexChanged() {
  known = null;
  await about();
  dispatchEvent(new Event("index"));
}

/** What the server holds and allows. A large index takes a while to count, so it is kept briefly. */
async function about(signal) {
  if (!known?.info.index.pages || Date.now() - known.at > FRESH) {
    known = { info: await get("/info", {}, signal), at: Date.now() };
    setIndexVersion(known.info.index_version);
  }
  document.getElementById("sign-out").hidden = !known.info.needs_token;
  return known.info;
}

function followLink(event) {
  const link = event.target.closest("a[href]");
  if (!link || event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey)
    return;
  if (link.matches(".skip")) {
    event.preventDefault();
    main.focus();
  } else if (link.origin === location.origin && link.pathname in views) {
    event.preventDefault();
    if (link.dataset.views) openFromMenu(link);
    else navigate(link.pathname + link.search);
  }
}
