// The explorer's filters and further factors. Their names in the address are those of the API.

import { checkbox, h } from "../app/dom.js";
import { languageOf, spelled } from "../app/names.js";

const NARROWING = [
  "site",
  "exclude_site",
  "per_site",
  "kind",
  "language",
  "where",
  "since",
  "until",
];
const FACTORS = { link_power: "Count shared links", meaning_power: "Count the meaning" };
const WHOLE_DATE = /^(\d{4}(-\d\d){0,2})?$/;
const TYPING = 500; // milliseconds

/** Text, since a date may be a year, a month, a day or a time. */
export function dateField(name, label, value, days, onchange) {
  let timer;
  const apply = ({ target }) => (clearTimeout(timer), onchange?.(target.value.trim()));
  const oninput = (event) => {
    clearTimeout(timer);
    if (WHOLE_DATE.test(event.target.value))
      timer = setTimeout(apply, TYPING, { target: event.target });
  };
  const input = h("input", {
    type: "text",
    name,
    value,
    placeholder: "YYYY-MM-DD",
    list: `${name}-days`,
    autocomplete: "off",
    oninput,
    onchange: apply,
  });
  const options = days.slice(-400).map((day) => h("option", { value: day }));
  return h(
    "div",
    { class: "field" },
    h("label", { class: "field" }, label, input),
    h("datalist", { id: `${name}-days` }, options),
  );
}

export class Filters {
  /** `page` is the query, or null for words. */
  constructor(parameters, page, index, facets, onchange) {
    const names = [...NARROWING, ...Object.keys(FACTORS)];
    this.values = Object.fromEntries(names.map((name) => [name, parameters[name] || undefined]));
    this.onchange = onchange;
    const date = (name, label) =>
      dateField(name, label, this.values[name], facets.days, (value) =>
        this.#set({ [name]: value }),
      );
    const toggle = (name, label) =>
      checkbox(label, Boolean(this.values[name]), (checked) => this.#set({ [name]: checked && 1 }));
    const offered = { link_power: page && index.links, meaning_power: index.encoder };
    this.element = h(
      "details",
      { class: "filters", open: this.isNarrowed || matchMedia("(min-width: 861px)").matches },
      h("summary", {}, "Filters"),
      this.#sites(page?.site, facets.sites),
      toggle("per_site", "One page from each site"),
      this.#choice("kind", "Kind", index.kinds, spelled),
      this.#choice("language", "Language", index.languages, languageOf),
      this.#choice("where", "Label", facets.labels, String),
      h("div", { class: "pair" }, date("since", "Captured from"), date("until", "Until")),
      Object.entries(FACTORS).map(([name, label]) => offered[name] && toggle(name, label)),
    );
  }

  get isNarrowed() {
    return NARROWING.some((name) => this.values[name]);
  }

  get factors() {
    return Object.fromEntries(Object.keys(FACTORS).map((name) => [name, this.values[name]]));
  }

  #choice(name, label, counts, spell) {
    const chosen = this.values[name];
    const values = [...new Set([...Object.keys(counts), chosen])].filter(Boolean);
    if (!chosen && values.length < (name === "where" ? 1 : 2)) return null;
    const option = (value) =>
      h("option", { value, selected: value === chosen }, `${spell(value)} (${counts[value] ?? 0})`);
    const onchange = (event) => this.#set({ [name]: event.target.value });
    return field(label, onchange, h("option", { value: "" }, "Any"), values.map(option));
  }

  #sites(own, counts) {
    const { site, exclude_site } = this.values;
    const chosen = site ? `+${site}` : `-${exclude_site}`;
    const options = (names, sign, prefix) =>
      [...new Set(names)]
        .filter(Boolean)
        .map((name) =>
          h("option", { value: sign + name, selected: sign + name === chosen }, prefix + name),
        );
    const onchange = ({ target: { value } }) =>
      this.#set({
        site: value[0] === "+" && value.slice(1),
        exclude_site: value[0] === "-" && value.slice(1),
      });
    return field(
      "Site",
      onchange,
      h("option", { value: "" }, "All sites"),
      options([own, exclude_site], "-", "All but "),
      h("optgroup", { label: "Only" }, options([...Object.keys(counts), site].sort(), "+", "")),
    );
  }

  #set(changes) {
    const before = JSON.stringify(this.values);
    for (const [name, value] of Object.entries(changes)) this.values[name] = value || undefined;
    if (JSON.stringify(this.values) !== before) this.onchange();
  }
}

const field = (label, onchange, ...options) =>
  h("label", { class: "field" }, label, h("select", { "aria-label": label, onchange }, options));
