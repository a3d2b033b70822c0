// The pages that repeat another, in groups under the page to keep.

import { address, get, post } from "../app/api.js";
import { fill, h } from "../app/dom.js";
import { Folds, growing, hasWords, narrowingField } from "../app/lists.js";
import { counted, shortUrl, titleOf } from "../app/names.js";
import { searchFor, thumbnail } from "../app/pages.js";
import { awaited, emptyIndex, state } from "../app/states.js";
import { marked } from "./difference.js";

const SHOWN = { same: 600, removed: 120, added: 600 }; // characters of a long passage
const REASONS = {
  same_file: "the same file",
  same_text: "nothing of its own",
  retouched: "a few words retouched",
  extract: "an extract",
};

export async function duplicatesView({ about, parameters, show, signal }) {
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
  const [list, folds] = [h("div"), new Folds()];
  const narrow = (text) => {
    const found = groups.filter((group) =>
      group.some((page) => hasWords(text, page.url, shortUrl(page.url), page.title)),
    );
    const listed = growing("groups", h("ol", { class: "groups" }), found, (group) =>
      groupOf(group, folds, signal),
    );
    fill(
      list,
      found.length
        ? listed
        : state("search", "No duplicate has these words", "Try a part of its URL or title."),
    );
  };
  narrow(parameters.text ?? "");
  fill(
    body,
    h(
      "div",
      { class: "heading" },
      narrowingField(parameters.text, "Part of a URL or title", narrow),
    ),
    list,
  );
  await folds.loaded();
}

function repeatOf(page, folds, signal) {
  const [before, after] = [page.duplicate_of, page.id];
  const load = async () => [
    sharedWords(await get("/difference", { before, after }, signal)),
    h("a", { href: address("/compare", { a: before, b: after }) }, "Compare their looks"),
  ];
  const why = `${REASONS[page.reason]}, ${Math.floor(100 * page.overlap)}% overlap`;
  return folds.row(page.id, [shortUrl(page.url), " ", h("span", { class: "note" }, why)], load);
}

function sharedWords({ passages, removed, added }) {
  const abridged = ({ text, ...passage }) => {
    const [letters, end] = [[...text], SHOWN[passage.kind] / 2];
    const isLong = letters.length > 2.5 * end;
    return {
      ...passage,
      text: isLong ? [...letters.slice(0, end), " … ", ...letters.slice(-end)].join("") : text,
    };
  };
  return [
    h(
      "p",
      { class: "note" },
      h("mark", {}, "On both pages"),
      " ",
      removed > 0 && [h("del", {}, "Only on the kept page"), " "],
      added > 0 && h("ins", {}, "Only on this one"),
      passages.some(({ ignored }) => ignored)
        ? " Dates and counters are grey, and do not count."
        : !removed && !added && "No word differs.",
    ),
    marked(passages.map(abridged), "mark"),
  ];
}

function groupOf([kept, ...repeats], folds, signal) {
  const repeat = (page) => repeatOf(page, folds, signal);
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
