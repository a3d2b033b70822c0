// What became of each URL between two dates, with the difference in words and pictures.

import { get, post } from "../app/api.js";
import { fill, h, segmented } from "../app/dom.js";
import { Folds, growing, hasWords, narrowingField } from "../app/lists.js";
import { decoded, shortUrl } from "../app/names.js";
import { remember } from "../app/router.js";
import { awaited, emptyIndex, problemOf, state } from "../app/states.js";
import { difference } from "./difference.js";
import { beforeLastCrawl, sidesForm } from "./sides.js";

const KINDS = [
  "rewritten",
  "edited",
  "redesigned",
  "moved",
  "gone",
  "added",
  "unchecked",
  "frame",
  "unchanged",
];
const LABELS = { frame: "with a changed frame" };
const REASONS = {
  not_found: "it was not found",
  redirected: "it redirects",
  failed: "it answered with an error",
  not_crawled: "the later crawl never asked for it",
  screenshot: "a screenshot cannot be compared with the page itself",
};

export async function changesView({ about, parameters, show, signal }) {
  if (!about.index.pages) return show("Changes", emptyIndex(about));
  const facets = await get("/facets", {}, signal);
  const { to, old, new: now, from = old ? undefined : beforeLastCrawl(facets.days) } = parameters;
  const body = h("div");
  show("Changes", sidesForm("Changes", "Show changes", parameters, facets), body);
  if (!(from || old)) {
    const hint = "Give two dates, or two folders, archives or URL prefixes that are indexed.";
    return fill(body, state("search", "Choose what to compare", hint));
  }
  let rows;
  try {
    ({ result: rows } = await awaited(
      post("/changes", { from, to, old, new: now }, { signal }),
      body,
      "Comparing the captures…",
      signal,
    ));
  } catch (error) {
    if (![400, 422].includes(error.status)) throw error;
    return fill(body, problemOf(error));
  }
  if (!rows.length)
    return fill(body, state("search", "No page is that old", "Choose later dates."));
  if (from && rows.every((row) => row.reason === "not_crawled"))
    return fill(body, state("search", "Nothing was crawled between these dates", "Choose others."));

  const [switcher, list] = [h("div"), h("div")];
  const folds = new Folds(parameters.url);
  const named = rows.find((row) => row.url === parameters.url);
  let kind = parameters.change ?? named?.change;
  const narrow = (text) => {
    const found = rows.filter((row) =>
      hasWords(text, row.url, shortUrl(row.url), row.title, detail(row), row.frame),
    );
    const byKind = Map.groupBy(found, (row) => row.change).set(
      "frame",
      found.filter((row) => row.frame),
    );
    const kinds = KINDS.filter((each) => byKind.get(each)?.length);
    const draw = (shown) => {
      const own = byKind.get(shown);
      const make = (row) => item(row, shown === "frame", folds, signal);
      fill(list, growing(shown, h("ol", { class: "changes" }), own, make, own.indexOf(named) + 1));
    };
    const labels = kinds.map((each) => [
      each,
      `${byKind.get(each).length.toLocaleString("en")} ${LABELS[each] ?? each}`,
    ]);
    const first = kinds.includes(kind) ? kind : kinds[0];
    const onchoose = (change) => (remember({ change: (kind = change) }), draw(change));
    fill(switcher, first && segmented("Change", Object.fromEntries(labels), first, onchoose));
    if (first) draw(first);
    else
      fill(
        list,
        state(
          "search",
          "No page has these words",
          "Try a part of its URL, its title or its change.",
        ),
      );
  };
  narrow(parameters.text ?? "");
  const field = narrowingField(parameters.text, "Part of a URL, title or change", narrow);
  fill(body, h("div", { class: "heading" }, switcher, field), list);
  await folds.loaded();
  return named && list.querySelector(`[data-id="${CSS.escape(named.url)}"]`);
}

function item(row, isOfFrame, folds, signal) {
  const [name, note] = isOfFrame
    ? [row.site, decoded(row.frame)]
    : [shortUrl(row.url), detail(row)];
  const { url, before, after } = row;
  const load = async () =>
    difference(row, await get("/difference", { before, after, context: 160 }, signal));
  const ontoggle = (open) => {
    if (open || new URLSearchParams(location.search).get("url") === url)
      remember({ url: open && url });
  };
  const summary = [h("b", {}, name), " ", h("span", { class: "note" }, note)];
  return folds.row(url, summary, load, { class: "panel", ontoggle });
}

function detail(row) {
  const facts = [
    row.moved_to && `to ${shortUrl(row.moved_to)}`,
    row.reason in REASONS
      ? REASONS[row.reason] + (row.status && row.reason !== "screenshot" ? ` (${row.status})` : "")
      : row.reason && [row.reason, row.excerpt].filter(Boolean).join(": "),
  ];
  return decoded(facts.filter(Boolean).join("; "));
}
