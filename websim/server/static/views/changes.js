// What became of each URL between two dates, with the difference in words and pictures.

import { get, post } from "../app/api.js";
import { fill, h, segmented } from "../app/dom.js";
import { growing, shortUrl } from "../app/pages.js";
import { navigate, remember } from "../app/router.js";
import { awaited, emptyIndex, problemOf, state } from "../app/states.js";
import { difference } from "./difference.js";
import { dateField } from "./filters.js";

const WEEK = 7 * 86_400_000; // milliseconds
const KINDS = ["rewritten", "edited", "redesigned", "moved", "gone", "added", "unchecked", "unchanged"];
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
  if (rows.every((row) => row.reason === "not_crawled"))
    return fill(body, state("search", "Nothing was crawled between these dates", "Choose others."));
  const frames = rows.filter((row) => row.frame);
  if (frames.length) {
    byKind.set("frame", frames);
    kinds.splice(kinds.includes("unchanged") ? -1 : kinds.length, 0, "frame");
  }
  const list = h("div");
  const choose = (kind) =>
    fill(
      list,
      growing(kind, h("ol", { class: "changes" }), byKind.get(kind), (row) =>
        item(row, parameters.url, signal, kind === "frame" ? [row.site, row.frame] : undefined),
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

function item(row, openUrl, signal, [name, note] = [shortUrl(row.url), detail(row)]) {
  const body = h("div", { class: "difference" });
  const ontoggle = async ({ target: { open } }) => {
    if (open || new URLSearchParams(location.search).get("url") === row.url)
      remember({ url: open && row.url });
    if (!open || body.querySelector(".passages, .two")) return;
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
  return h(
    "li",
    { "data-id": row.url },
    h(
      "details",
      { class: "panel", open: row.url === openUrl, ontoggle },
      h(
        "summary",
        {},
        h("b", {}, name),
        " ",
        h("span", { class: "note" }, note),
      ),
      body,
    ),
  );
}

function detail(row) {
  const facts = [
    row.moved_to && `to ${shortUrl(row.moved_to)}`,
    row.reason in REASONS
      ? REASONS[row.reason] + (row.status ? ` (${row.status})` : "")
      : row.reason && [row.reason, row.excerpt].filter(Boolean).join(": "),
  ];
  return facts.filter(Boolean).join("; ");
}
