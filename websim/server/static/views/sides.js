// The choice of an old side and a new one: by two dates, or by two sources.

import { fill, h, segmented } from "../app/dom.js";
import { navigate } from "../app/router.js";
import { dateField } from "./filters.js";

const WEEK = 7 * 86_400_000; // milliseconds

/** The form of the view called `title`. `action` is its button's label. */
export function sidesForm(title, action, parameters, { days, sources, sites }) {
  const named = [
    ...Object.keys(sources).filter((name) => name.includes("/")),
    ...Object.keys(sites).filter((name) => name.includes(".")), // other sites are no URL prefix
  ];
  const site = (name, label) =>
    h(
      "label",
      { class: "field site" },
      label,
      h("input", { type: "text", name, value: parameters[name], list: "sites", required: true }),
    );
  const choices = {
    dates: [
      dateField("from", "From the end of", parameters.from ?? beforeLastCrawl(days), days),
      dateField("to", "To the end of", parameters.to, days),
    ],
    sources: [site("old", "Old site"), site("new", "New site")],
  };
  const fields = h("div", { class: "row" });
  const choose = (by) => fill(fields, choices[by]);
  const by = parameters.old || parameters.new || days.length < 2 ? "sources" : "dates";
  const onsubmit = (event) => {
    event.preventDefault();
    const { Compare, ...given } = Object.fromEntries(new FormData(event.target));
    navigate(location.pathname, given);
  };
  choose(by);
  choices.dates[0].querySelector("input").required = true;
  return h(
    "form",
    { class: "toolbar period", onsubmit },
    h("h1", {}, title),
    segmented("Compare", { dates: "Dates", sources: "Sources" }, by, choose),
    fields,
    h(
      "datalist",
      { id: "sites" },
      named.slice(0, 400).map((value) => h("option", { value })),
    ),
    h("button", { class: "button primary" }, action),
  );
}

/** The last day before a pause of a week, which most likely ends the crawl before the last. */
export function beforeLastCrawl(days) {
  const endsCrawl = (day, place) => Date.parse(days[place + 1]) - Date.parse(day) >= WEEK;
  return days.findLast(endsCrawl) ?? days.at(-2);
}
