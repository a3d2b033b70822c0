// The pages that repeat another, in groups under the page to keep.

import { address, post } from "../app/api.js";
import { counted, fill, h } from "../app/dom.js";
import { growing, searchFor, shortUrl, thumbnail, titleOf } from "../app/pages.js";
import { awaited, emptyIndex, state } from "../app/states.js";

export async function duplicatesView({ about, show, signal }) {
  if (!about.index.pages) return show("Duplicates", emptyIndex(about));
  const [summary, body] = [h("p", { class: "status" }), h("div")];
  show("Duplicates", h("div", { class: "toolbar" }, h("h1", {}, "Duplicates"), summary), body);
  const { result } = await awaited(
    post("/dedupe", {}, { signal }),
    body,
    "Comparing the texts…",
    signal,
  );
  const groups = [...Map.groupBy(result, (page) => page.duplicate_of ?? page.id).values()]
    .filter((group) => group.length > 1)
    .sort((a, b) => b.length - a.length);
  if (!groups.length)
    return fill(
      body,
      state("search", "No page repeats another", "Each has a main text of its own."),
    );
  const repeats = result.filter((page) => !page.keep).length;
  fill(
    summary,
    `${repeats.toLocaleString("en")} of ${counted(result.length, "page")} can go, in ${counted(groups.length, "group")}`,
  );
  fill(body, growing("groups", h("ol", { class: "groups" }), groups, groupOf));
}

function groupOf([kept, ...repeats]) {
  const repeat = (page) =>
    h(
      "li",
      { "data-id": page.id },
      h(
        "a",
        {
          href: address("/compare", { a: kept.id, b: page.id }),
          title: "Compare with the kept page",
        },
        shortUrl(page.url),
      ),
      h("span", { class: "note" }, `${Math.floor(100 * page.overlap)}% of its text`),
    );
  return h(
    "li",
    { class: "panel group" },
    thumbnail(kept.id),
    h(
      "div",
      {},
      h(
        "h2",
        { dir: "auto", "data-id": kept.id },
        h("a", { href: searchFor(kept) }, titleOf(kept)),
      ),
      h("p", { class: "url" }, h("span", { class: "tag clean" }, "keep"), " ", shortUrl(kept.url)),
      growing(kept.id, h("ul", { "aria-label": "Its duplicates" }), repeats, repeat),
    ),
  );
}
