// The pages that repeat another, in groups under the page to keep.

import { address, get, post } from "../app/api.js";
import { counted, fill, h } from "../app/dom.js";
import { growing, searchFor, shortUrl, thumbnail, titleOf } from "../app/pages.js";
import { awaited, emptyIndex, problemOf, state } from "../app/states.js";
import { marked } from "./difference.js";

const REASONS = {
  same_file: "the same file",
  same_text: "the same text",
  retouched: "a few words retouched",
  extract: "an extract",
};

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
      state("search", "No page repeats another", "Each has something of its own to say."),
    );
  const repeats = result.filter((page) => !page.keep).length;
  fill(
    summary,
    `${repeats.toLocaleString("en")} of ${counted(result.length, "page")} can go, in ${counted(groups.length, "group")}`,
  );
  const item = (group) => groupOf(group, signal);
  fill(body, growing("groups", h("ol", { class: "groups" }), groups, item));
}

function repeatOf(page, signal) {
  const [before, after] = [page.duplicate_of, page.id];
  const body = h("div", { class: "difference" });
  const ontoggle = async ({ target: { open } }) => {
    if (!open || body.querySelector(".note")) return;
    try {
      const words = await get("/difference", { before, after, context: 160 }, signal);
      const link = address("/compare", { a: before, b: after });
      fill(body, differing(words), h("a", { href: link }, "Compare with the kept page"));
    } catch (error) {
      fill(body, problemOf(error));
    }
  };
  const why = `${REASONS[page.reason]}, ${Math.floor(100 * page.overlap)}% overlap`;
  return h(
    "li",
    { "data-id": page.id },
    h(
      "details",
      { ontoggle },
      h("summary", {}, shortUrl(page.url), " ", h("span", { class: "note" }, why)),
      body,
    ),
  );
}

function differing({ passages, removed, added }) {
  if (!removed && !added) return h("p", { class: "note" }, "No word differs.");
  return [
    h(
      "p",
      { class: "note" },
      h("del", {}, "Only on the kept page"),
      " ",
      h("ins", {}, "Only on this one"),
    ),
    marked(passages),
  ];
}

function groupOf([kept, ...repeats], signal) {
  const repeat = (page) => repeatOf(page, signal);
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
