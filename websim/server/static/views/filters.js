// The site and date filters of the explorer. Their names in the address are those of the API.

import { checkbox, fill, h } from "../app/dom.js";

const NAMES = ["site", "exclude_site", "per_site", "since", "until"];

export class Filters {
  #sites = new Set();
  #choice = h("select", { onchange: (event) => this.#chooseSite(event.target.value) });

  constructor(parameters, ownSite, onchange) {
    this.values = Object.fromEntries(NAMES.map((name) => [name, parameters[name] || undefined]));
    this.ownSite = ownSite;
    this.onchange = onchange;
    const date = (name, label) =>
      h(
        "label",
        { class: "field" },
        label,
        h("input", {
          type: "date",
          name,
          value: this.values[name],
          onchange: (event) => this.#set({ [name]: event.target.value }),
        }),
      );
    this.element = h(
      "details",
      { class: "filters", open: this.isNarrowed || matchMedia("(min-width: 861px)").matches },
      h("summary", {}, "Filters"),
      h("label", { class: "field" }, "Site", this.#choice),
      checkbox("One page from each site", Boolean(this.values.per_site), (checked) =>
        this.#set({ per_site: checked && 1 }),
      ),
      h("div", { class: "pair" }, date("since", "Captured from"), date("until", "Until")),
    );
    this.offer([ownSite, this.values.site]);
  }

  get isNarrowed() {
    return Object.values(this.values).some(Boolean);
  }

  /** Adds sites to choose from. */
  offer(sites) {
    const known = this.#sites.size;
    for (const site of sites) if (site) this.#sites.add(site);
    if (known && known === this.#sites.size) return;
    const { site, exclude_site } = this.values;
    const excluded = [...new Set([this.ownSite, exclude_site])].filter(Boolean);
    fill(
      this.#choice,
      h("option", { value: "" }, "All sites"),
      excluded.map((name) => h("option", { value: `-${name}` }, `All but ${name}`)),
      h(
        "optgroup",
        { label: "Only" },
        [...this.#sites].sort().map((name) => h("option", { value: `+${name}` }, name)),
      ),
    );
    this.#choice.value = site ? `+${site}` : exclude_site ? `-${exclude_site}` : "";
  }

  #chooseSite(value) {
    const [sign, name] = [value[0], value.slice(1)];
    this.#set({ site: sign === "+" && name, exclude_site: sign === "-" && name });
  }

  #set(changes) {
    for (const [name, value] of Object.entries(changes)) this.values[name] = value || undefined;
    this.onchange();
  }
}
