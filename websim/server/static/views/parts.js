// Point at a region of a page, and find similar parts of other pages.

import { address, get, post, screenshotOf } from "../app/api.js";
import { button, counted, fill, h, svg } from "../app/dom.js";
import { bar, searchFor, shortUrl, titleOf } from "../app/pages.js";
import { indexChanged, reload, remember } from "../app/router.js";
import { awaited, loading, problemOf, state } from "../app/states.js";
import { homeView } from "./home.js";

const HITS = 20;
const LEAST_DRAG = 12; // pixels of the page

export async function partsView(context) {
  const { about, parameters, show, signal } = context;
  if (!parameters.page) return homeView(context);
  if (!about.index.parts) return show("Parts", withoutParts(context));
  const page = await get("/page", { page: parameters.page }, signal);
  const parts = await get(`/pages/${page.id}/parts`, {}, signal);
  const [width, height] = about.index.viewport;
  const results = h("div", { class: "part-hits" });
  const input = h("input", {
    type: "text",
    required: true,
    "aria-label": "CSS selector",
    placeholder: "A CSS selector",
    autocapitalize: "off",
  });
  const marked = svg("rect", { class: "chosen" });
  let asked = 0;

  const search = async (part, isStep = true) => {
    const own = ++asked;
    if (isStep) remember({ part }, true);
    input.value = part;
    const typed = /^[\d.,]+$/.test(part) && part.split(",").map(Number);
    place(marked, parts.find((each) => nameOf(each) === part)?.box ?? (typed || [0, 0, 0, 0]));
    fill(results, loading("Searching…"));
    const shown = await get("/similar", { page: page.id, part, k: HITS }, signal).then(
      (hits) =>
        hits.length
          ? h(
              "ol",
              { "aria-label": "Similar parts" },
              hits.map((hit) => hitOf(hit, width)),
            )
          : state("search", "No part is like this one", "Point at another."),
      problemOf,
    );
    if (own === asked) fill(results, shown);
  };
  const region = (part) => {
    const label = `${part.role}: ${part.text.slice(0, 80)}`;
    const onkeydown = (event) => event.key === "Enter" && search(nameOf(part));
    const properties = {
      class: "part",
      tabindex: 0,
      role: "button",
      "aria-label": label,
      "data-part": nameOf(part),
      onkeydown,
    };
    return place(svg("rect", properties, svg("title", {}, label)), part.box);
  };
  const bottom = parts.reduce((most, { box }) => Math.max(most, box[1] + box[3] + 20), height);
  const largestFirst = parts.toSorted((a, b) => b.box[2] * b.box[3] - a.box[2] * a.box[3]);
  const sheet = picture(page.id, [0, 0, width, bottom], width, largestFirst.map(region), marked);
  choosesRegions(sheet, marked, search);

  const onsubmit = (event) => {
    event.preventDefault();
    search(input.value.trim());
  };
  const advice = `Click one of its ${counted(parts.length, "part")}, drag a rectangle, or type a selector.`;
  show(
    `Parts of ${titleOf(page)}`,
    h(
      "div",
      { class: "toolbar" },
      h("h1", { dir: "auto" }, "Parts of ", h("a", { href: searchFor(page) }, titleOf(page))),
    ),
    h(
      "div",
      { class: "two-panes even" },
      h("div", { class: "sheet" }, sheet),
      h(
        "section",
        {},
        h(
          "form",
          { class: "row", onsubmit },
          input,
          h("button", { class: "button primary" }, "Find its like"),
        ),
        results,
      ),
    ),
  );
  if (parameters.part) await search(parameters.part, false);
  else fill(results, state("search", "Point at a part of the page", advice));
}

const nameOf = ({ selector, box }) => selector ?? box.map(Math.round).join(",");

function place(rectangle, box) {
  ["x", "y", "width", "height"].forEach((name, at) => rectangle.setAttribute(name, box[at] ?? 0));
  return rectangle;
}

/** An area of a page: the screenshot, and below that the wireframe. */
const picture = (id, box, width, ...marks) =>
  svg(
    "svg",
    { viewBox: box.join(" ") },
    svg("image", { href: address(`/api/pages/${id}/wireframe`, { full: true }), width }),
    svg("image", { href: screenshotOf(id), width }),
    marks,
  );

function choosesRegions(sheet, marked, onchoose) {
  let start = null;
  const pointOf = (event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(sheet.getScreenCTM().inverse());
  const dragged = (event) => {
    const { x, y } = pointOf(event);
    const box = [
      Math.min(x, start.x),
      Math.min(y, start.y),
      Math.abs(x - start.x),
      Math.abs(y - start.y),
    ];
    return (
      Math.min(box[2], box[3]) >= LEAST_DRAG && box.map((value) => Math.max(Math.round(value), 0))
    );
  };
  sheet.addEventListener("pointerdown", (event) => (start = event.button ? null : pointOf(event)));
  sheet.addEventListener("pointerleave", () => (start = null));
  sheet.addEventListener(
    "pointermove",
    (event) => start && dragged(event) && place(marked, dragged(event)),
  );
  sheet.addEventListener("pointerup", (event) => {
    const part = start && (dragged(event) ? dragged(event).join(",") : event.target.dataset.part);
    start = null;
    if (part) onchoose(part);
  });
}

function hitOf(hit, width) {
  const code = h("code", {}, hit.selector);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code);
    const isCopied = await navigator.clipboard?.writeText(hit.selector).then(
      () => true,
      () => false,
    );
    fill(target, isCopied || document.execCommand("copy") ? "Copied" : "Press Ctrl+C");
  };
  const [x, y, across, down] = hit.box;
  return h(
    "li",
    { class: "panel group", "data-id": `${hit.id} ${hit.box}` },
    h(
      "span",
      { class: "thumbnail" },
      picture(hit.id, [x - 8, y - 8, across + 16, Math.min(down, across) + 16], width),
    ),
    h(
      "div",
      {},
      h("a", { href: address("/parts", { page: hit.id, part: nameOf(hit) }) }, shortUrl(hit.url)),
      h("p", { class: "note", dir: "auto" }, hit.text.slice(0, 140)),
      h(
        "div",
        { class: "bars" },
        bar("text", "Text", hit.text_sim),
        hit.vis_sim !== null && bar("look", "Look", hit.vis_sim),
      ),
      hit.selector
        ? h("p", { class: "selector" }, code, button("Copy", copy, "quiet small"))
        : h("p", { class: "note" }, "Index its page again to get a selector."),
    ),
  );
}

function withoutParts({ about, fail, signal }) {
  const body = h("div");
  const store = () =>
    awaited(post("/rebuild", { parts: true }, { signal }), body, "Finding the parts…", signal)
      .then(() => (indexChanged(), reload()))
      .catch(fail);
  const advice = about.allow_write
    ? "They can be found now, from what is stored."
    : `Run \`websim rebuild --parts --index ${about.index.path}\`, or start the server with \`--allow-write\` to do that here.`;
  return fill(
    body,
    state(
      "search",
      "The index stores no parts",
      advice,
      about.allow_write && button("Store the parts", store, "primary"),
    ),
  );
}
