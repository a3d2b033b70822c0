// What became of each URL between two dates, with the difference in words and pictures.

import { address, get, post } from "../app/api.js";
import { fill, h, segmented } from "../app/dom.js";
import { growing, shortUrl, thumbnail } from "../app/pages.js";
import { navigate, remember } from "../app/router.js";
import { awaited, emptyIndex, problemOf, state } from "../app/states.js";
import { dateField } from "./filters.js";

const WEEK = 7 * 86_400_000; // milliseconds
const KINDS = ["rewritten", "edited", "redesigned", "moved", "gone", "added", "unchanged"];
const REASONS = {
  not_found: "it was not found",
  redirected: "it redirects",
  failed: "it answered with an error",
  not_crawled: "the later crawl never asked for it",
};

export async function changesView({ about, parameters, show, signal }) {
  if (!about.index.pages) return show("Changes", emptyIndex(about));
  const { days } = await get("/facets", {}, signal);
  const { from = beforeLastCrawl(days), to } = parameters;
  const onsubmit = (event) => {
    event.preventDefault();
    navigate("/changes", Object.fromEntries(new FormData(event.target)));
  };
  const body = h("div");
  const dates = [
    dateField("from", "From the end of", from, days),
    dateField("to", "To the end of", to, days),
  ];
  show(
    "Changes",
    h(
      "form",
      { class: "toolbar period", onsubmit },
      h("h1", {}, "Changes"),
      dates,
      h("button", { class: "button primary" }, "Show changes"),
    ),
    body,
  );
  if (!from)
    return fill(
      body,
      state(
        "search",
        "All pages are of one day",
        "Add a later crawl of the same URLs to see what changed.",
      ),
    );
  let rows;
  try {
    ({ result: rows } = await awaited(
      post("/changes", { from, to }, { signal }),
      body,
      "Comparing the captures…",
      signal,
    ));
  } catch (error) {
    if (error.status !== 422) throw error;
    return fill(body, problemOf(error));
  }
  const byKind = Map.groupBy(rows, (row) => row.change);
  const kinds = KINDS.filter((kind) => byKind.has(kind));
  if (!kinds.length)
    return fill(body, state("search", "No page is that old", "Choose later dates."));
  const list = h("div");
  const choose = (kind) =>
    fill(
      list,
      growing(kind, h("ol", { class: "changes" }), byKind.get(kind), (row) =>
        item(row, parameters.url, signal),
      ),
    );
  const labels = Object.fromEntries(
    kinds.map((kind) => [kind, `${byKind.get(kind).length.toLocaleString("en")} ${kind}`]),
  );
  const first = kinds.includes(parameters.change) ? parameters.change : kinds[0];
  choose(first);
  fill(
    body,
    segmented("Change", labels, first, (change) => (remember({ change }), choose(change))),
    list,
  );
}

/** The last day before a pause of a week, which most likely ends the crawl before the last. */
function beforeLastCrawl(days) {
  const endsCrawl = (day, place) => Date.parse(days[place + 1]) - Date.parse(day) >= WEEK;
  return days.findLast(endsCrawl) ?? days.at(-2);
}

function item(row, openUrl, signal) {
  const body = h("div", { class: "difference" });
  const ontoggle = async ({ target: { open } }) => {
    if (open || new URLSearchParams(location.search).get("url") === row.url)
      remember({ url: open && row.url });
    if (!open || body.querySelector(".two")) return;
    try {
      const { before, after } = row;
      fill(
        body,
        difference(row, await get("/difference", { before, after, context: 160 }, signal)),
      );
    } catch (error) {
      fill(body, problemOf(error));
    }
  };
  const facts = [
    row.moved_to && `to ${shortUrl(row.moved_to)}`,
    row.reason && REASONS[row.reason] + (row.status ? ` (${row.status})` : ""),
    (row.words_removed || row.words_added) &&
      `words: ${row.words_removed} removed, ${row.words_added} added`,
  ];
  return h(
    "li",
    { "data-id": row.url },
    h(
      "details",
      { class: "panel", open: row.url === openUrl, ontoggle },
      h(
        "summary",
        {},
        h("b", {}, shortUrl(row.url)),
        " ",
        h("span", { class: "note" }, facts.filter(Boolean).join("; ")),
      ),
      body,
    ),
  );
}

function difference({ before, after }, { passages }) {
  const side = (id, caption) =>
    h(
      "figure",
      {},
      id ? thumbnail(id) : h("span", { class: "thumbnail vacant" }, "–"),
      h("figcaption", {}, caption),
    );
  return [
    h("div", { class: "two" }, side(before, "Before"), side(after, "After")),
    marked(passages),
    before &&
      after &&
      h("a", { href: address("/compare", { a: before, b: after }) }, "Compare the two captures"),
  ];
}

/** A text with its removed and added words marked. */
export function marked(passages) {
  const tags = { same: "span", removed: "del", added: "ins" };
  return h(
    "p",
    { class: "passages", dir: "auto" },
    passages.map(({ kind, text }) => h(tags[kind], {}, text)),
  );
}
