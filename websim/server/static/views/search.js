// The explorer: a query, the slider between text and look, and the hits.

import { address, get, post } from "../app/api.js";
import { fill, h } from "../app/dom.js";
import { isAddress } from "../app/finder.js";
import { moreButton } from "../app/lists.js";
import { counted, dayOf, decoded, subtitleOf, titleOf } from "../app/names.js";
import { searchFor, thumbnail, wordLinks } from "../app/pages.js";
import { keep, navigate, present, remember } from "../app/router.js";
import { failure, state } from "../app/states.js";
import { Filters } from "./filters.js";
import { HitGrid } from "./hits.js";
import { homeView } from "./home.js";
import { powersAt, Ranking } from "./ranking.js";
import { correction, SnippetList } from "./snippets.js";

const HITS = 24;
const STEP = 5;
const FLAGS = {
  unstyled: "It was saved without its CSS, so its look says little.",
  no_content_block: "It has no article, so all its visible text counts.",
  cut: "It was read only in part.",
  truncated: "Its archive holds only its beginning.",
  incomplete: "It asked for content that its source lacks.",
  unrendered: "It was not rendered, so it has no look.",
  wordless: "No words were read in this screenshot, so it is compared by its look alone.",
};

export async function searchView(context) {
  const { about, parameters, show, signal } = context;
  if (!parameters.page && !parameters.text) return homeView(context);
  const facets = await get("/facets", {}, signal);
  let page = null;
  try {
    if (parameters.page) page = await get("/page", { page: parameters.page }, signal);
  } catch (error) {
    if (error.status !== 404 || !/[./]/.test(parameters.page)) throw error;
    if (isAddress(parameters.page) && !(await isWord(parameters.page, facets, signal)))
      return show("Not in the index", notIndexed(parameters.page, about, facets));
    remember({ page: null, text: parameters.page });
    return searchView({ ...context, parameters: { text: parameters.page } });
  }
  const explorer = new Explorer(context, page, facets);
  await explorer.search();
  show(page ? titleOf(page) : parameters.text, explorer.element);
}

/** A name such as node.js or os.path looks like a host. */
async function isWord(name, { sites }, signal) {
  if (/[/:]/.test(name) || Object.hasOwn(sites, siteOf(name))) return false;
  const [best] = await get("/similar", { text: `"${name}"`, k: 1 }, signal);
  return Boolean(best);
}

const siteOf = (name) => name.toLowerCase().replace(/^(\w+:\/\/)?(www\.)?|\/.*$/g, "");

class Explorer {
  #asking = null;
  #shown = [];

  constructor({ about, parameters, signal }, page, facets) {
    Object.assign(this, { about, page, signal, text: page ? undefined : parameters.text });
    const { text_power, vis_power } = about.index;
    const within = (value, least, most) => Math.min(Math.max(value, least), most);
    const asked = Number.parseInt(parameters.look);
    const has = (flag) => page?.flags.includes(flag);
    const usual = has("unstyled") ? 0 : (100 * vis_power) / (text_power + vis_power);
    const only = has("wordless") ? 100 : !page || has("unrendered") ? 0 : null;
    this.chosen = Number.isNaN(asked) ? null : asked; // only a look that somebody chose is handed on
    this.look = only ?? within(Math.round((this.chosen ?? usual) / STEP) * STEP, 0, 100);
    this.hasSlider = only === null;
    this.k = within(Number.parseInt(parameters.k) || HITS, 1, about.max_k);
    this.filters = new Filters(parameters, page, about.index, facets, () => this.search());
    const carried = () => ({
      search: { ...this.filters.values, look: this.chosen },
      compare: { ...this.filters.factors, look: this.look },
    });
    this.hits = page ? new HitGrid(page, carried) : new SnippetList(carried);
    this.correction = h("div", { class: "correction", role: "status" });
    this.status = h("p", { class: "status", role: "status" });
    this.below = h("div", { class: "below" });
    this.more = moreButton(this.hits.element, () => {
      this.k = Math.min(this.k + HITS, about.max_k);
      return this.search();
    });
    this.formula = h("span", { class: "formula" });
    this.results = h(
      "section",
      { class: "results" },
      this.hasSlider ? this.#slider() : h("div", { class: "balance" }, this.status),
      this.correction,
      this.hits.element,
      this.below,
    );
    const query = page ? pagePanel(page, signal) : wordsPanel(this.text);
    this.element = h(
      "div",
      { class: "explorer" },
      h("aside", {}, query, this.filters.element),
      this.results,
    );
  }

  /** Starts anew, as after a change of filter. */
  async search() {
    const search = { page: this.page?.id, text: this.text, k: this.k, ...this.filters.values };
    const ranking = (this.ranking = new Ranking(search, this.signal));
    this.#noteChoices();
    this.hits.show(this.#shown); // their links carry the filters
    await this.#settle();
    // With the hits of both ends of the slider, local reranking nearly always matches the server.
    if (this.hasSlider && ranking.isFinal(this.look))
      for (const end of [0, 100]) ranking.ask(end).catch(() => {});
  }

  /** At once and not with the answer, since the user may have left by then. */
  #noteChoices() {
    keep({}, { ...this.filters.values, k: this.k !== HITS && this.k, look: this.chosen });
    const { text_power, vis_power } = powersAt(this.look);
    const { link_power, meaning_power } = this.filters.factors;
    const factor = (name, power) => [name, h("sup", {}, `${Number(Number(power).toFixed(2))}`)];
    fill(
      this.formula,
      factor("score = text", text_power),
      factor(" × look", vis_power),
      link_power && factor(" × links", link_power),
      meaning_power && factor(" × meaning", meaning_power),
    );
  }

  #slider() {
    const input = h("input", {
      type: "range",
      min: 0,
      max: 100,
      step: STEP,
      value: this.look,
      "aria-label": "Balance between text and look",
    });
    const describe = () => (input.ariaValueText = `${100 - this.look}% text, ${this.look}% look`);
    const move = (look) => {
      input.value = this.look = this.chosen = look;
      describe();
      this.#noteChoices();
      this.#draw();
      this.#settle();
    };
    input.addEventListener("input", () => move(input.valueAsNumber));
    describe();
    const end = (kind, label, look) =>
      h(
        "button",
        {
          type: "button",
          class: `end ${kind}`,
          title: `By ${kind} only`,
          onclick: () => move(look),
        },
        label,
      );
    return h(
      "div",
      { class: "balance" },
      h("div", { class: "slider" }, end("text", "Text", 0), input, end("look", "Look", 100)),
      this.formula,
      this.status,
    );
  }

  /** Asks the server until it has answered for the slider's position, one request at a time. */
  #settle() {
    return (this.#asking ??= this.#ask().finally(() => (this.#asking = null)));
  }

  async #ask() {
    this.results.ariaBusy = true;
    while (!this.ranking.isFinal(this.look)) {
      const { ranking, look } = this;
      try {
        await ranking.ask(look);
        if (this.ranking.at(this.look).length) this.#draw();
        else this.areFiltersToBlame = this.filters.isNarrowed && (await this.#hasHitsWithout());
      } catch (error) {
        if (this.signal.aborted) return;
        // An error counts only if it is about what is asked for now.
        if (ranking === this.ranking && look === this.look) return this.#fail(error);
      }
    }
    this.#draw();
    this.results.ariaBusy = false;
  }

  #fail(error) {
    this.hits.show((this.#shown = []));
    fill(this.status);
    fill(this.correction);
    fill(
      this.below,
      failure(error, () => this.search()),
    );
    this.results.ariaBusy = false;
  }

  async #hasHitsWithout() {
    const search = { page: this.page?.id, text: this.text, k: 1, ...powersAt(this.look) };
    return (await get("/similar", { ...search, ...this.filters.factors }, this.signal)).length > 0;
  }

  #draw() {
    const hits = this.ranking.at(this.look);
    // After a change of filter, the earlier hits stay until there are new ones.
    this.hits.show(
      hits.length || this.ranking.isFinal(this.look) ? (this.#shown = hits) : this.#shown,
    );
    fill(this.correction, correction(hits));
    if (!this.ranking.isFinal(this.look)) return;
    const weak = hits.filter((hit) => hit.weak).length;
    const isAll = hits.length < this.k;
    fill(
      this.status,
      `${isAll ? "" : "The best "}${counted(hits.length, "hit")}${weak ? `, ${weak} weak` : ""}`,
    );
    const canGrow = !isAll && this.k < this.about.max_k;
    fill(this.below, hits.length ? canGrow && this.more : this.#nothing());
  }

  #nothing() {
    if (this.areFiltersToBlame) {
      const kept = { look: this.chosen, ...this.filters.factors };
      const href = address("/search", { page: this.page?.id, text: this.text, ...kept });
      return state(
        "search",
        "No page passes the filters",
        "Without them, there are hits.",
        h("a", { class: "button", href }, "Clear the filters"),
      );
    }
    if (!this.page)
      return state(
        "search",
        "No page has these words",
        "Try other words, or leave out quotation marks. Words in menus do not count.",
      );
    const advice =
      this.look < 100
        ? "No other page shares its words. Move the slider all the way to Look to rank by design alone."
        : "Index more pages, and search again.";
    return state("search", "No page is like this one", advice);
  }
}

function pagePanel(page, signal) {
  const extras = h("div", { class: "extras" });
  const asked = ["inspection", "history"].map((part) =>
    get(`/pages/${page.id}/${part}`, {}, signal),
  );
  const capture = (each) =>
    h(
      "li",
      {},
      h("a", { href: searchFor(each), "aria-current": each.id === page.id && "true" }, dayOf(each)),
    );
  Promise.all(asked).then(
    ([{ terms }, captures]) =>
      fill(
        extras,
        Object.keys(terms).length && [
          h("h2", { class: "label" }, "Top terms"),
          wordLinks(heaviest(terms).slice(0, 8)),
        ],
        captures.length > 1 && [
          h("h2", { class: "label" }, "Captures"),
          h("ul", { class: "chips captures" }, captures.map(capture)),
        ],
      ),
    () => {}, // the hits do without, and report a lasting failure themselves
  );
  return h(
    "section",
    { class: "query" },
    thumbnail(page.id, "The page's first screen"),
    h(
      "div",
      {},
      h("p", { class: "label" }, page.source === "upload" ? "Like your upload" : "Like this page"),
      h("h1", { dir: "auto" }, titleOf(page)),
      h("p", { class: "url", title: decoded(page.url) }, subtitleOf(page)),
      page.flags.map((flag) => FLAGS[flag] && h("p", { class: "note" }, FLAGS[flag])),
      !page.flags.includes("screenshot") &&
        h(
          "p",
          { class: "page-links" },
          h("a", { href: address("/parts", { page: page.id }) }, "Search by a part of it"),
          h("a", { href: `/api/pages/${page.id}/markdown`, target: "_blank" }, "Read as Markdown"),
        ),
    ),
    extras,
  );
}

// An object puts keys that are numbers first, whatever order the server sent.
const heaviest = (weights) => Object.keys(weights).sort((a, b) => weights[b] - weights[a]);

const wordsPanel = (text) =>
  h(
    "section",
    { class: "query words" },
    h("p", { class: "label" }, "Pages about"),
    h("h1", { dir: "auto" }, text),
    h(
      "p",
      { class: "note" },
      "Put a phrase in quotation marks. Choose a hit to find pages like it.",
    ),
  );

function notIndexed(name, about, { sites }) {
  const site = siteOf(name);
  const url = name.includes("://") ? name : `https://${name}`;
  const fetchIt = () =>
    present(async ({ signal }) => {
      navigate("/search", { page: (await post("/uploads", {}, { json: { url }, signal })).id });
    }, `Fetching and rendering ${url}…`);
  const advice = about.allow_fetch
    ? "The server can fetch it and use it as the query."
    : "Save the page and upload it, or start the server with `--allow-fetch` to let it fetch URLs.";
  return state(
    "search",
    "That page is not in the index",
    `No page has the address \`${decoded(name)}\`. ${advice}`,
    about.allow_fetch &&
      h("button", { class: "button primary", type: "button", onclick: fetchIt }, "Fetch the page"),
    Object.hasOwn(sites, site) &&
      h(
        "a",
        { class: "button", href: address("/pages", { text: site }) },
        `${counted(sites[site], "page")} of ${site}`,
      ),
    h("a", { class: "button", href: address("/search", { text: name }) }, "Search for it as words"),
  );
}
