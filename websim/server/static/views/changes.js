// What became of each URL between two dates, with the difference in words and pictures.

import { get, post } from "../app/api.js";
import { fill, h, segmented } from "../app/dom.js";
import { growing, shortUrl } from "../app/pages.js";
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
    if (error.status !== 422) throw error;
    return fill(body, problemOf(error));
  }
  const byKind = Map.groupBy(rows, (row) => row.change);
  const frames = rows.filter((row) => row.frame);
  if (frames.length) byKind.set("frame", frames);
  const kinds = KINDS.filter((kind) => byKind.has(kind));
  if (!kinds.length)
    return fill(body, state("search", "No page is that old", "Choose later dates."));
  if (from && rows.every((row) => row.reason === "not_crawled"))
    return fill(body, state("search", "Nothing was crawled between these dates", "Choose others."));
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
      h("summary", {}, h("b", {}, name), " ", h("span", { class: "note" }, note)),
      body,
    ),
  );
}

function detail(row) {
  const facts = [
    row.moved_to && `to ${shortUrl(row.moved_to)}`,
    row.reason in REASONS
      ? REASONS[row.reason] + (row.status && row.reason !== "screenshot" ? ` (${row.status})` : "")
      : row.reason && [row.reason, row.excerpt].filter(Boolean).join(": "),
  ];
  return facts.filter(Boolean).join("; ");
}
