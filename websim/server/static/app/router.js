// Every view has an address. A view gets the address's parameters, and a signal that tells it to stop.

import { address, get } from "./api.js";
import { fill } from "./dom.js";
import { failure, loading } from "./states.js";

const main = document.getElementById("view");
const FRESH = 15_000; // milliseconds
let known = null;
let views = {};
let current = new AbortController();

export function startRouter(table) {
  views = table;
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => reload());
  addEventListener("click", followLink);
  reload();
}

export function navigate(path, parameters) {
  history.replaceState({ scroll: scrollY }, "");
  history.pushState(null, "", address(path, parameters));
  return reload().then(
    () => document.activeElement === document.body && main.focus({ preventScroll: true }),
  );
}

/** Notes a change within a view in the address, with no new step in the history. */
export function remember(changes) {
  const parameters = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };
  history.replaceState(history.state, "", address(location.pathname, parameters));
}

export function reload() {
  const parameters = Object.fromEntries(new URLSearchParams(location.search));
  for (const link of document.querySelectorAll("nav [data-views]")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(location.pathname) ? "page" : null;
  }
  document.querySelector("#finder input").value = parameters.text ?? "";
  document.body.dataset.view = location.pathname.slice(1) || "home";
  return present(async (context) => {
    await views[location.pathname]({ ...context, parameters });
    scrollTo(0, history.state?.scroll ?? 0);
  });
}

/** Stops the current view and runs another. If it fails, the reason is shown with a way on. */
export async function present(view, waitingText) {
  current.abort();
  const { signal } = (current = new AbortController());
  const show = (title, ...children) => {
    signal.throwIfAborted();
    document.title = title ? `${title} · websim` : "websim";
    fill(main, children);
  };
  const fail = (error) => signal.aborted || fill(main, failure(error, reload));
  fill(main, loading(waitingText));
  try {
    await view({ about: await about(signal), show, fail, signal });
  } catch (error) {
    fail(error);
  }
}

/** What the server holds and allows. A large index takes a while to count, so it is kept briefly. */
async function about(signal) {
  if (!known?.info.index.pages || Date.now() - known.at > FRESH) {
    known = { info: await get("/info", {}, signal), at: Date.now() };
  }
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
    navigate(link.pathname + link.search);
  }
}
