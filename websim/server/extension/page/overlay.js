// Lays one of the extension's own pages over this one. The page sees an empty element: the frame
// is in a closed shadow tree, and of another origin.

const GUARD_INTERVAL = 200; // ms
const LONGEST_LOAD = 8000; // ms; a page can stop its frames from loading
const PLAIN = "all: initial; position: fixed; display: block; color-scheme: light dark;";
const WHOLE_WINDOW = "inset: 0; width: 100%; height: 100%;";
const CORNER = "top: 8px; right: 8px; width: min(392px, 100%); height: 190px;";

let overlay = null;

/** A modal one keeps the keys from the page's fields, and tells the worker if it is taken away. */
function showOverlay({ url, modal }) {
  if (overlay?.url === url) return overlay.loaded;
  hideOverlay();
  const [host, dialog, frame] = ["div", "dialog", "iframe"].map((name) =>
    document.createElementNS("http://www.w3.org/1999/xhtml", name),
  );
  host.style.cssText = "all: initial !important; position: fixed !important";
  dialog.style.cssText = PLAIN + (modal ? WHOLE_WINDOW : CORNER);
  frame.style.cssText = `${PLAIN} ${WHOLE_WINDOW} position: absolute;`;
  frame.title = "websim";
  frame.src = url;
  const loaded = new Promise((resolve) => {
    frame.onload = () => (modal && frame.focus(), resolve(true));
    setTimeout(resolve, LONGEST_LOAD, true);
  });
  dialog.oncancel = (event) => event.preventDefault();
  dialog.append(frame);
  host.attachShadow({ mode: "closed" }).append(dialog);
  // Nothing outside the page's own modal dialog can be clicked, unless it is modal too.
  ((!modal && document.querySelector("dialog:modal")) || document.documentElement).append(host);
  if (modal) dialog.showModal();
  else Object.assign(dialog, { popover: "manual" }).showPopover();

  const guard = () => {
    dialog.style.zoom = 1 / host.currentCSSZoom;
    const isOnTop = document.elementFromPoint(innerWidth / 2, innerHeight / 2) === host;
    if (document.hidden || (isOnTop && dialog.matches(":modal"))) return;
    hideOverlay();
    tell({ type: "obstructed" });
  };
  overlay = { url, host, loaded, guard: modal && setInterval(guard, GUARD_INTERVAL) };
  return loaded;
}

function hideOverlay() {
  clearInterval(overlay?.guard);
  overlay?.host.remove();
  overlay = null;
  return true;
}
