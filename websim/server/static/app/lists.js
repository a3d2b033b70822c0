// Long lists. They grow, narrow and unfold, and come back as they were left.

import { button, fill, h } from "./dom.js";
import { focusOn, keep, kept } from "./router.js";
import { problemOf } from "./states.js";

const LISTED = 60; // at a time

/** The button that lengthens `list` by `grow`. The keyboard goes on at the first new item. */
export function moreButton(list, grow) {
  const onclick = async ({ currentTarget }) => {
    const count = list.children.length;
    await grow();
    if ([currentTarget, document.body].includes(document.activeElement))
      focusOn(list.children[count] ?? list.lastChild);
  };
  return button("Show more", onclick, "more");
}

/** Fills a list some items at a time, but with `least` or more, and returns it with its button. */
export function growing(name, list, items, make, least = 0) {
  const grow = (count) => {
    list.append(...items.slice(list.children.length, count).map(make));
    more.hidden = list.children.length === items.length;
    if (list.children.length > Math.max(LISTED, kept()[name] ?? 0))
      keep({ [name]: list.children.length });
  };
  const more = moreButton(list, () => grow(list.children.length + LISTED));
  grow(Math.max(kept()[name] ?? LISTED, least));
  return [list, more];
}

/** A field whose words narrow a list. They stand in the address as `text`. */
export function narrowingField(text, placeholder, onchange) {
  const oninput = ({ target }) => {
    keep({}, { text: target.value.trim() });
    onchange(target.value.trim());
  };
  return h("input", {
    type: "text",
    value: text,
    "aria-label": "Narrow the list",
    placeholder,
    oninput,
  });
}

export function hasWords(text, ...shown) {
  const all = shown.join(" ").toLowerCase();
  return text
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}

/** Rows whose content is fetched when they are opened. */
export class Folds {
  #open;
  #loading = [];

  constructor(...open) {
    this.#open = new Set(kept().open ?? open);
  }

  /** A view waits for this before it scrolls, since the open rows move those below them. */
  loaded = () => Promise.all(this.#loading);

  row(id, summary, load, { ontoggle, ...properties } = {}) {
    const body = h("div", { class: "difference" });
    let loading = null;
    const show = () =>
      (loading ??= load().then(
        (content) => fill(body, content),
        (error) => ((loading = null), fill(body, problemOf(error))),
      ));
    const toggled = ({ target: { open } }) => {
      if (open === this.#open.has(id)) return;
      this.#open[open ? "add" : "delete"](id);
      keep({ open: [...this.#open] });
      ontoggle?.(open);
      if (open) show();
    };
    const open = this.#open.has(id);
    if (open) this.#loading.push(show());
    return h(
      "li",
      { "data-id": id },
      h("details", { ...properties, open, ontoggle: toggled }, h("summary", {}, summary), body),
    );
  }
}
