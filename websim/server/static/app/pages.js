// How a page is shown: as a picture and as text, never as its own HTML.

import { address, get, screenshotOf } from "./api.js";
import { button, fill, h } from "./dom.js";
import { dayOf, shortUrl, titleOf } from "./names.js";
import { problemOf } from "./states.js";

const [NARROW, WIDE] = [0.8, 1.5]; // a thumbnail would show too little of such a screenshot

export const searchFor = (page, more) => address("/search", { page: page.id, ...more });

/** A picture that a view depends on. If it does not load, its place tells why. */
export function picture(properties) {
  const onerror = async ({ target }) => {
    const missing = h("div", { class: "missing" });
    target.replaceWith(missing);
    const again = () => missing.replaceWith(picture(properties));
    const unknown = { message: "the picture did not load" };
    const error = await get(properties.src.slice("/api".length)).then(
      () => unknown,
      (error) => error,
    );
    fill(missing, problemOf(error), button("Try again", again));
  };
  return h("img", { ...properties, onerror });
}

export function thumbnail(id, description = "") {
  const onerror = (event) =>
    event.target.replaceWith(h("span", { class: "missing" }, "No picture"));
  const onload = ({ target }) => {
    const proportion = target.naturalWidth / target.naturalHeight;
    if (proportion < NARROW || proportion > WIDE) target.style.objectFit = "contain";
  };
  const image = h("img", {
    loading: "lazy",
    decoding: "async",
    src: screenshotOf(id),
    alt: description,
    onerror,
    onload,
  });
  return h("span", { class: "thumbnail" }, image);
}

/** The whole card is a link; `more` goes below its title. */
export const card = (page, href, ...more) =>
  h(
    "li",
    { class: "card", "data-id": page.id },
    thumbnail(page.id),
    h(
      "div",
      { class: "card-text" },
      h(
        "a",
        {
          class: "card-title",
          href,
          dir: "auto",
          title: `${titleOf(page)}\n${shortUrl(page.url)}`,
        },
        titleOf(page),
      ),
      h(
        "p",
        { class: "byline" },
        h("span", {}, /^https?:/.test(page.url) ? shortUrl(page.url) : page.site),
        page.captured_at && h("time", {}, dayOf(page)),
      ),
      more,
    ),
  );

/** A labelled bar. `kind` is text, look or layout, each with a colour of its own. */
export const bar = (kind, label, share, figure = share.toFixed(2)) =>
  h(
    "div",
    { class: `bar ${kind}`, "--share": share },
    h("span", { class: "bar-label", dir: "auto" }, label),
    h("span", { class: "bar-track" }),
    h("span", { class: "bar-figure" }, figure),
  );

export const wordLinks = (words) =>
  h(
    "ul",
    { class: "chips" },
    words.map((text) =>
      h("li", {}, h("a", { href: address("/search", { text }), dir: "auto" }, text)),
    ),
  );

/** Arrow keys move among the cards of a grid. */
export function grid(properties = {}, ...cards) {
  const list = h("ol", { class: "grid", ...properties }, cards);
  list.addEventListener("keydown", (event) => {
    const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    const place = [...list.children].indexOf(event.target.closest(".card"));
    const next = step && !event.altKey && !event.metaKey && list.children[place + step];
    if (!next) return;
    event.preventDefault();
    next.querySelector(".card-title").focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  });
  return list;
}
