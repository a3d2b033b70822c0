// Elements are built node by node and never parsed from a string, so a page's text stays text.

const SVG = "http://www.w3.org/2000/svg";

function furnish(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const h = (tag, properties = {}, ...children) =>
  furnish(document.createElement(tag), properties, children);

export const svg = (tag, properties = {}, ...children) =>
  furnish(document.createElementNS(SVG, tag), properties, children);

/** Replaces an element's children. Arrays are flattened, and empty values are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const ICONS = {
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM20 20l-4.8-4.8",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
  dice: "M7 4h10a3 3 0 0 1 3 3v10a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3zM8.4 8.5h.2M11.9 12h.2M15.4 15.5h.2M15.4 8.5h.2M8.4 15.5h.2",
  compare: "M4 5h6.5v14H4zM13.5 5H20v14h-6.5z",
  swap: "M4 8h15M15.5 4.5 19 8l-3.5 3.5M20 16H5M8.5 12.5 5 16l3.5 3.5",
  theme: "M20 14.2A8.2 8.2 0 0 1 9.8 4 8.2 8.2 0 1 0 20 14.2z",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  back: "M19 12H5M11 6l-6 6 6 6",
  next: "M5 12h14M13 6l6 6-6 6",
  alert: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 8v4.5M12 15.8v.2",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
};

export const icon = (name) =>
  svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: ICONS[name] }),
  );

export const button = (label, onclick, kind = "") =>
  h("button", { class: `button ${kind}`, type: "button", onclick }, label);

export const iconButton = (name, label, onclick, kind = "") =>
  h(
    "button",
    { type: "button", class: `button square ${kind}`, "aria-label": label, title: label, onclick },
    icon(name),
  );

/** Radio buttons that look like one switch. `choices` maps each value to its label. */
export function segmented(legend, choices, chosen, onchoose) {
  const choice = ([value, label]) =>
    h(
      "label",
      {},
      h("input", {
        type: "radio",
        name: legend,
        value,
        checked: value === chosen,
        onchange: () => onchoose(value),
      }),
      h("span", {}, label),
    );
  return h(
    "div",
    { class: "segmented", role: "radiogroup", "aria-label": legend },
    Object.entries(choices).map(choice),
  );
}

export const checkbox = (label, checked, onchange) =>
  h(
    "label",
    { class: "check" },
    h("input", { type: "checkbox", checked, onchange: (event) => onchange(event.target.checked) }),
    label,
  );

/** Text in which `backticks` mark commands. */
export const prose = (text) =>
  text.split("`").map((piece, place) => (place % 2 ? h("code", {}, piece) : piece));

const isTyping = (event) =>
  event.ctrlKey ||
  event.metaKey ||
  event.altKey ||
  event.target.matches(
    "dialog *, input:not([type=range], [type=radio], [type=checkbox]), select, textarea",
  );

/**
 * Listens for keys that are no typing. `actionOf` gets a key, a letter in lower case, and returns
 * what it does, if anything. On a keyboard without Latin letters, a letter is the key in its place.
 */
export function onKeys(actionOf, signal, repeating = "") {
  const onkeydown = (event) => {
    if (!event.key || isTyping(event)) return;
    const latin = /^\P{ASCII}$/u.test(event.key) && event.code.match(/^Key(.)$/)?.[1];
    const key = event.key.length === 1 ? (latin || event.key).toLowerCase() : event.key;
    const action = actionOf(key, event);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || key.length > 1 || repeating.includes(key)) action(event);
  };
  addEventListener("keydown", onkeydown, { signal });
}

export const wantsMotion = () => !matchMedia("(prefers-reduced-motion: reduce)").matches;

/** The second click of a double click must not hit an element that the first click showed. */
export function guardDoubleClicks() {
  let first = null;
  const onclick = (event) => {
    if (event.detail === 1) first = event.target;
    if (event.detail < 2 || event.target === first) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", onclick, { capture: true });
}

/** Asks before something that cannot be undone. */
export function confirmed(question, detail, action) {
  const answer = (label, value, kind) => h("button", { class: `button ${kind}`, value }, label);
  const dialog = h(
    "dialog",
    { class: "panel", "aria-label": question },
    h("h2", {}, question),
    h("p", { class: "note", dir: "auto" }, detail),
    h(
      "form",
      { method: "dialog", class: "row" },
      answer("Cancel", "", ""),
      answer(action, "yes", "primary"),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
