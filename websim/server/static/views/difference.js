// What differs between two captures: on their screenshots, in words, in links and in pictures.

import { address, screenshotOf } from "../app/api.js";
import { h, svg } from "../app/dom.js";
import { decoded } from "../app/names.js";

const MOST_LISTED = 20;
const AROUND = 6; // pixels between a region and its outline

/** `row` is one of `changes`, and `found` the answer of `/difference` for it. */
export function difference(row, found) {
  const { before, after } = row;
  const pictured = found.viewport && [
    before && screen(before, "Before", row.before_at, found.viewport, found.before_regions, "del"),
    after && screen(after, "After", row.after_at, found.viewport, found.after_regions, "ins"),
  ];
  return [
    pictured && h("div", { class: "two" }, pictured),
    row.change !== "unchecked" && marked(found.passages),
    replaced("Link", found.links),
    replaced("Picture", found.pictures),
    found.frame.length > 0 &&
      h(
        "p",
        { class: "note" },
        `In the frame: ${decoded(found.frame.slice(0, MOST_LISTED).join("; "))}`,
      ),
    before &&
      after &&
      h("a", { href: address("/compare", { a: before, b: after }) }, "Compare the two captures"),
  ];
}

/** A text with its removed and added words marked. Noise, such as a time stamp, is grey. */
export function marked(passages, sharedTag = "span") {
  const tags = { same: sharedTag, removed: "del", added: "ins" };
  const noise = { class: "ignored", title: "Not counted as a change" };
  return h(
    "p",
    { class: "passages", dir: "auto" },
    passages.map(({ kind, text, ignored }) => h(tags[kind], ignored ? noise : {}, text)),
  );
}

function screen(id, side, time, [width, height], regions, kind) {
  const outline = ([x, y, w, h]) =>
    svg("rect", { x: x - AROUND, y: y - AROUND, width: w + 2 * AROUND, height: h + 2 * AROUND });
  const below = regions.filter(([, y]) => y >= height).length;
  const when = time ? `: ${time.slice(0, 16).replace("T", " ")} UTC` : "";
  return h(
    "figure",
    {},
    svg(
      "svg",
      {
        class: `screen ${kind}`,
        viewBox: `0 0 ${width} ${height}`,
        role: "img",
        "aria-label": side,
      },
      svg("image", { href: screenshotOf(id), width, height }),
      regions.filter(([, y]) => y < height).map(outline),
    ),
    h("figcaption", {}, side, when, below > 0 && `; ${below} changed below the first screen`),
  );
}

function replaced(what, items) {
  const item = ({ text, before, after }) =>
    h(
      "li",
      {},
      `${what} `,
      h("bdi", {}, text),
      ": ",
      before !== null && [h("del", {}, decoded(before) || "drawn in the page"), " "],
      after !== null && h("ins", {}, decoded(after) || "drawn in the page"),
    );
  const rest = items.length - MOST_LISTED;
  const shown = [
    items.slice(0, MOST_LISTED).map(item),
    rest > 0 && h("li", {}, `And ${rest} more`),
  ];
  return items.length > 0 && h("ul", { class: "replaced" }, shown);
}
