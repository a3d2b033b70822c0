// The hits for some words: each with its title, its URL and the text where the words stand.

import { fill, h } from "../app/dom.js";
import { counted, dayOf, decoded, shortUrl, subtitleOf, titleOf } from "../app/names.js";
import { grid, searchFor, thumbnail } from "../app/pages.js";
import { keep, kept } from "../app/router.js";

export class SnippetList {
  element = grid({ class: "grid snippets", "aria-label": "Pages with these words" });

  /** `carried` gives the parameters that a hit's link keeps. */
  constructor(carried) {
    this.carried = carried;
  }

  show(hits) {
    fill(
      this.element,
      hits.map((hit) => entry(hit, searchFor(hit, this.carried().search))),
    );
  }
}

/** Says which typed words no page has, and which were searched for in their place. */
export function correction(hits) {
  const changes = Object.entries(hits[0]?.corrected ?? {});
  return changes.map(([typed, found]) =>
    h("p", {}, `No page has “${typed}”. These hits are for “`, h("b", {}, found), "”."),
  );
}

const entry = (hit, href) =>
  h(
    "li",
    { class: hit.weak ? "card weak" : "card", "data-id": hit.id },
    h(
      "div",
      { class: "card-text" },
      h("a", { class: "card-title", href, dir: "auto" }, titleOf(hit)),
      h("p", { class: "url", title: decoded(hit.url) }, subtitleOf(hit)),
      h("p", { class: "snippet", dir: "auto" }, marked(hit)),
      h(
        "div",
        { class: "note" },
        h("time", {}, dayOf(hit)),
        h("a", { href: `/api/pages/${hit.id}/markdown`, target: "_blank" }, "Read"),
        hit.weak && h("i", {}, hit.text_power ? "Weak: it lacks most of the words" : "Weak"),
        hit.copies.length > 0 &&
          h(
            "details",
            {
              open: kept()[hit.id],
              ontoggle: ({ target }) => keep({ [hit.id]: target.open }),
            },
            h("summary", {}, `Also at ${counted(hit.copies.length, "other URL")}`),
            hit.copies.map((url) => h("p", { class: "url" }, shortUrl(url))),
          ),
      ),
    ),
    !hit.flags.includes("unrendered") && thumbnail(hit.id),
  );

function marked({ snippet, marks }) {
  const letters = [...snippet]; // the marks count code points
  const edges = [0, ...marks.flat(), letters.length];
  return edges.slice(1).map((end, place) => {
    const text = letters.slice(edges[place], end).join("");
    return place % 2 ? h("mark", {}, text) : text;
  });
}
