// Two pages side by side, with the evidence for their scores.

import { address, get } from "../app/api.js";
import { checkbox, fill, h, icon, segmented } from "../app/dom.js";
import { dayOf, decoded, spelled, subtitleOf, titleOf } from "../app/names.js";
import { bar, searchFor } from "../app/pages.js";
import { remember } from "../app/router.js";
import { chooser } from "./chooser.js";
import { powersAt } from "./ranking.js";
import { blockLegend, linkMatches, stage } from "./stage.js";

const MODES = { screenshot: "Screenshot", wireframe: "Wireframe", blocks: "Blocks" };
const EVIDENCE = 8;
const LEAST_SHOWN = 0.0005;

export async function compareView(context) {
  const { about, parameters, show, fail, signal } = context;
  const { a, b } = parameters;
  const pages = await Promise.all([a, b].map((page) => page && get("/page", { page }, signal)));
  if (!a || !b) return show("Compare", chooser(pages, context));
  const { link_power, meaning_power } = parameters;
  const look = /^(\d\d?|100)$/.test(parameters.look) ? parameters.look : undefined;
  const weighing = { look, link_power, meaning_power };
  const powers = { ...(look && powersAt(Number(look))), link_power, meaning_power };
  const comparison = await get("/compare", { a, b, ...powers }, signal);

  const view = {
    mode: parameters.mode in MODES ? parameters.mode : "screenshot",
    boxes: parameters.boxes !== "off",
    full: parameters.full === "on",
  };
  const stages = pages.map(() => h("div"));
  const options = h("div", { class: "row" });
  const legend = h("div", { class: "legend" });
  const swap = h("a", { class: "button quiet" }, icon("swap"), "Swap");
  const changers = pages.map(() => h("a", { class: "change" }, "Change"));
  let inspections;
  const draw = async () => {
    const noted = {
      mode: view.mode !== "screenshot" && view.mode,
      boxes: !view.boxes && "off",
      full: view.full && "on",
    };
    remember(noted);
    swap.href = address("/compare", { a: b, b: a, ...weighing, ...noted });
    changers[0].href = address("/compare", { b, ...weighing, ...noted });
    changers[1].href = address("/compare", { a, ...weighing, ...noted });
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
      view.mode === "blocks"
        ? blockLegend(inspections)
        : view.boxes &&
            comparison.layout_distance !== null &&
            matchesLegend(comparison.boxes, view, about.index.viewport[1]),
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
    pages.map((page, side) =>
      h("section", {}, caption(page, weighing, changers[side]), stages[side]),
    ),
  );
  linkMatches(sides);
  show(
    `Compare ${pages.map(titleOf).join(" and ")}`,
    h("h1", { class: "hidden" }, "Compare two pages"),
    scores(comparison, look),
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

function caption(page, weighing, changer) {
  return h(
    "header",
    {},
    h(
      "h2",
      { dir: "auto" },
      h("a", { href: searchFor(page, weighing), title: "Find pages like this one" }, titleOf(page)),
    ),
    changer,
    h(
      "p",
      { class: "byline" },
      h("span", { title: decoded(page.url) }, subtitleOf(page)),
      page.captured_at && h("time", {}, dayOf(page)),
    ),
  );
}

function matchesLegend({ a, b, pairs }, { mode, full }, height) {
  const isWhole = full && mode !== "screenshot";
  const apart = isWhole ? 0 : pairs.filter(([i, j]) => a[i].y < height !== b[j].y < height).length;
  return [
    `${pairs.length} pairs among ${a.length} and ${b.length} boxes in the first three screens. A pair has one colour, and a dashed box has no match. Point at a box to see its partner.`,
    apart &&
      ` An arrow marks the ${apart} whose partner lies below the first screen; choose Wireframe and Whole page to see it.`,
  ];
}

function scores({ score, text_sim, vis_sim, link_sim, meaning_sim, layout_distance }, look) {
  if (text_sim === null) look = 100;
  const balance =
    { 0: "By text alone", 100: "By look alone", 50: "" }[look] ??
    (look && `${100 - look}% text, ${look}% look`);
  const further = Object.entries({ links: link_sim, meaning: meaning_sim }).flatMap(
    ([name, value]) => (typeof value === "number" ? name : []),
  );
  const tile = (kind, label, value, meaning) =>
    typeof value === "number" &&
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
    tile("", "Score", score, [
      balance || "Text and look together",
      further.length && `, with ${further.join(" and ")}`,
    ]),
    tile("text", "Text", text_sim, "1 is the same words"),
    tile("look", "Look", vis_sim, "1 is the same design"),
    tile("layout", "Links", link_sim, "1 is the same links"),
    tile("layout", "Meaning", meaning_sim, "1 is the same meaning"),
    tile("layout", "Layout distance", layout_distance, "0 is the same arrangement"),
  );
}

function evidence({ terms, look, layout, text_sim, vis_sim, layout_distance }) {
  const totals = { text: text_sim, look: vis_sim, layout: layout_distance };
  const panel = (kind, title, meaning, shares, label) => {
    if (totals[kind] === null) return null;
    const entries = Object.entries(shares)
      .sort((one, other) => other[1] - one[1])
      .slice(0, EVIDENCE)
      .map(([name, share]) => [label(name), share])
      .filter(([, share]) => share >= LEAST_SHOWN);
    const rest = entries.reduce((left, [, share]) => left - share, totals[kind]);
    if (rest >= LEAST_SHOWN) entries.push(["All the rest", rest]);
    // A full bar stands for 0.1 or more, so that tiny values get tiny bars.
    const full = Math.max(...entries.map(([, share]) => share), 0.1);
    const bars = entries.map(([name, share]) => bar(kind, name, share / full, share.toFixed(3)));
    return h(
      "section",
      { class: `panel ${kind}` },
      h("h2", {}, title),
      h(
        "p",
        { class: "note" },
        bars.length
          ? meaning
          : kind === "layout"
            ? "They have the same arrangement."
            : "They share none.",
      ),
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
