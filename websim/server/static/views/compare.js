// Two pages side by side, with the evidence for their scores.

import { address, get, post } from "../app/api.js";
import { checkbox, fill, h, icon, segmented } from "../app/dom.js";
import { chooseFile, upload } from "../app/finder.js";
import { bar, dayOf, searchFor, shortUrl, thumbnail, titleOf } from "../app/pages.js";
import { navigate, remember } from "../app/router.js";
import { sentence } from "../app/states.js";
import { blockLegend, linkMatches, stage } from "./stage.js";

const MODES = { screenshot: "Screenshot", wireframe: "Wireframe", blocks: "Blocks" };
const EVIDENCE = 8;

export async function compareView(context) {
  const { about, parameters, show, fail, signal } = context;
  const { a, b } = parameters;
  const pages = await Promise.all([a, b].map((page) => page && get("/page", { page }, signal)));
  if (!a || !b) return show("Compare", chooser(pages, context));
  const comparison = await get("/compare", { a, b }, signal);

  const view = {
    mode: parameters.mode in MODES ? parameters.mode : "screenshot",
    boxes: parameters.boxes !== "off",
    full: parameters.full === "on",
  };
  const stages = pages.map(() => h("div"));
  const options = h("div", { class: "row" });
  const legend = h("div", { class: "legend" });
  const swap = h("a", { class: "button quiet" }, icon("swap"), "Swap");
  let inspections;
  const draw = async () => {
    const noted = {
      mode: view.mode !== "screenshot" && view.mode,
      boxes: !view.boxes && "off",
      full: view.full && "on",
    };
    remember(noted);
    swap.href = address("/compare", { a: b, b: a, ...noted });
    if (view.mode === "blocks")
      inspections ??= await Promise.all(
        pages.map((page) => get(`/pages/${page.id}/inspection`, {}, signal)),
      );
    pages.forEach((page, side) =>
      fill(
        stages[side],
        stage(page, side, view, about.index.viewport, comparison.boxes, inspections?.[side]),
      ),
    );
    fill(
      legend,
      view.mode === "blocks" ? blockLegend() : view.boxes && matchesLegend(comparison.boxes),
    );
  };
  const change = (name) => (value) => {
    view[name] = value;
    if (name === "mode") offerOptions();
    draw().catch(fail);
  };
  const offerOptions = () =>
    fill(
      options,
      view.mode !== "blocks" && checkbox("Matched boxes", view.boxes, change("boxes")),
      view.mode !== "screenshot" && checkbox("Whole page", view.full, change("full")),
    );
  offerOptions();
  await draw();

  const sides = h(
    "div",
    { class: "sides" },
    pages.map((page, side) => h("section", {}, caption(page, side, pages), stages[side])),
  );
  linkMatches(sides);
  show(
    `Compare ${pages.map(titleOf).join(" and ")}`,
    h("h1", { class: "hidden" }, "Compare two pages"),
    scores(comparison),
    h(
      "div",
      { class: "toolbar" },
      segmented("Show as", MODES, view.mode, change("mode")),
      options,
      swap,
    ),
    sides,
    legend,
    evidence(comparison),
  );
}

function caption(page, side, pages) {
  const kept = side ? { a: pages[0].id } : { b: pages[1].id };
  return h(
    "header",
    {},
    h(
      "h2",
      { dir: "auto" },
      h("a", { href: searchFor(page), title: "Find pages like this one" }, titleOf(page)),
    ),
    h("a", { class: "change", href: address("/compare", kept) }, "Change"),
    h(
      "p",
      { class: "byline" },
      h("span", { title: page.url }, shortUrl(page.url)),
      h("time", {}, dayOf(page)),
    ),
  );
}

const matchesLegend = ({ a, b, pairs }) =>
  `${pairs.length} pairs among ${a.length} and ${b.length} boxes in the first three screens. A pair has one colour, and a dashed box has no match. Point at a box to see its partner.`;

function scores({ score, text_sim, vis_sim, layout_distance }) {
  const tile = (kind, label, value, meaning) =>
    h(
      "div",
      { class: `tile ${kind}`, "--share": value },
      h("dt", {}, label),
      h(
        "dd",
        {},
        h("b", {}, value.toFixed(2)),
        h("span", { class: "bar-track" }),
        h("small", {}, meaning),
      ),
    );
  return h(
    "dl",
    { class: "tiles" },
    tile("", "Score", score, "Text and look together"),
    tile("text", "Text", text_sim, "1 is the same words"),
    tile("look", "Look", vis_sim, "1 is the same design"),
    tile("layout", "Layout distance", layout_distance, "0 is the same arrangement"),
  );
}

function evidence({ terms, look, layout }) {
  const spelled = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  const panel = (kind, title, meaning, shares, label) => {
    const entries = Object.entries(shares)
      .sort((one, other) => other[1] - one[1])
      .slice(0, EVIDENCE);
    const bars = entries.map(([name, share]) =>
      bar(kind, label(name), share / (entries[0][1] || 1), share.toFixed(3)),
    );
    return h(
      "section",
      { class: `panel ${kind}` },
      h("h2", {}, title),
      h("p", { class: "note" }, bars.length ? meaning : "They share none."),
      bars,
    );
  };
  const faults = {
    violations: "Boxes out of order",
    transformations: "Moved or resized",
    missed: "Without a match",
  };
  return h(
    "div",
    { class: "evidence" },
    panel("text", "Shared terms", "What each adds to the text similarity.", terms, String),
    panel("look", "Shared traits", "What each adds to the look similarity.", look, spelled),
    panel(
      "layout",
      "Layout differences",
      "What each adds to the layout distance.",
      layout,
      (name) => faults[name] ?? spelled(name),
    ),
  );
}

function chooser(pages, { about, parameters, signal }) {
  const slot = (page, side) => {
    const name = side ? "b" : "a";
    const problem = h("p", { class: "note", role: "status" });
    const take = async (work, waiting) => {
      fill(problem, waiting);
      try {
        navigate("/compare", { ...parameters, [name]: (await work).id });
      } catch (error) {
        fill(problem, h("span", { class: "problem" }, sentence(error.message)));
      }
    };
    const input = h("input", {
      type: "text",
      required: true,
      "aria-label": `URL or id of page ${name.toUpperCase()}`,
      placeholder: "URL or id",
      autocapitalize: "off",
    });
    const lookUp = (text) =>
      get("/page", { page: text }, signal).catch((error) => {
        if (error.status !== 404 || !about.allow_fetch) throw error;
        return post("/uploads", {}, { json: { url: text }, signal });
      });
    const onsubmit = (event) => {
      event.preventDefault();
      take(lookUp(input.value.trim()), "Looking for it…");
    };
    const byFile = () =>
      chooseFile((file) => take(upload(file, about, signal), `Rendering ${file.name}…`));
    const atRandom = () => take(get("/pages", { count: 1 }, signal).then(([drawn]) => drawn));
    return h(
      "section",
      { class: "panel slot" },
      page ? thumbnail(page.id) : h("span", { class: "thumbnail vacant" }, name.toUpperCase()),
      page && h("h2", { dir: "auto" }, titleOf(page)),
      h("form", { onsubmit }, input, h("button", { class: "button primary" }, "Use")),
      h(
        "div",
        { class: "row" },
        h("button", { class: "button", type: "button", onclick: byFile }, icon("upload"), "Upload"),
        about.index.pages &&
          h(
            "button",
            { class: "button", type: "button", onclick: atRandom },
            icon("dice"),
            "At random",
          ),
      ),
      problem,
    );
  };
  return [
    h(
      "div",
      { class: "hero" },
      h("h1", {}, "Compare two pages"),
      h("p", {}, "Choose them here, or press Compare on any hit of a search."),
    ),
    h("div", { class: "slots" }, pages.map(slot)),
  ];
}
