// Point at a region of a page, and find similar parts of other pages.

import { address, get, post, screenshotOf, wireframeOf } from "../app/api.js";
import { button, fill, h, svg } from "../app/dom.js";
import { counted, subtitleOf, titleOf } from "../app/names.js";
import { bar, searchFor } from "../app/pages.js";
import { indexChanged, reload, remember } from "../app/router.js";
import { awaited, loading, problemOf, state } from "../app/states.js";
import { homeView } from "./home.js";

const HITS = 20;
const LEAST_DRAG = 8; // pixels of the screen
// The area around a hit, in pixels of its page.
const [MARGIN, LEAST_WIDTH, LEAST_HEIGHT, MOST_HEIGHT] = [28, 640, 120, 320];

export async function partsView(context) {
  const { about, parameters, show, signal } = context;
  if (!parameters.page) return homeView(context);
  if (!about.index.parts) return show("Parts", withoutParts(context));
  const page = await get("/page", { page: parameters.page }, signal);
  if (page.flags.includes("unrendered"))
    return show(
      "Parts",
      state(
        "search",
        "This page has no parts",
        "It was not rendered. Index it again without `--no-render`.",
      ),
    );
  const parts = await get(`/pages/${page.id}/parts`, {}, signal);
  const [width, height] = about.index.viewport;
  const results = h("div", { class: "part-hits" });
  const input = h("input", {
    type: "text",
    "aria-label": "CSS selector",
    placeholder: "A CSS selector",
    autocapitalize: "off",
  });
  const marked = svg("rect", { class: "chosen" });
  const advice = `Click one of its ${counted(parts.length, "part")}, drag a rectangle, or type a selector. On a touch screen, begin the drag sideways.`;
  let [asked, chosen] = [0, []];

  const mark = (box) => {
    place(marked, (chosen = box));
    if (!box.length) return;
    sheet.viewBox.baseVal.height = Math.max(bottom, box[1] + box[3] + MARGIN);
    const [own, shown] = [marked, pane].map((each) => each.getBoundingClientRect());
    if (own.top < shown.top || own.bottom > Math.min(shown.bottom, innerHeight))
      pane.scrollTop += own.top - shown.top - Math.max((shown.height - own.height) / 3, MARGIN);
  };
  const search = async (part, isStep = true) => {
    const own = ++asked;
    if (isStep) remember({ part }, true);
    input.value = part;
    if (!part)
      return (mark([]), fill(results, state("search", "Point at a part of the page", advice)));
    fill(results, loading("Searching…"));
    let [box, shown] = [parts.find((each) => nameOf(each) === part)?.box, null];
    try {
      box ??= await get(`/pages/${page.id}/box`, { part }, signal);
      if (own === asked) mark(box);
      const hits = await get("/similar", { page: page.id, part, k: HITS }, signal);
      shown = hits.length
        ? h(
            "ol",
            { "aria-label": "Similar parts" },
            hits.map((hit) => hitOf(hit, width)),
          )
        : state("search", "No part is like this one", "Point at another.");
    } catch (error) {
      if (own === asked) mark(box ?? []);
      shown = problemOf(error);
    }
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
  const pane = h(
    "div",
    { class: "sheet", tabindex: 0, role: "group", "aria-label": "The page" },
    sheet,
  );
  choosesRegions(sheet, (box) => place(marked, box ?? chosen), search);

  const onsubmit = (event) => {
    event.preventDefault();
    search(input.value.trim());
  };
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
      pane,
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
  await search(parameters.part?.trim() ?? "", false);
}

const nameOf = ({ selector, box }) => selector ?? box.map(Math.round).join(",");

function place(rectangle, box) {
  ["x", "y", "width", "height"].forEach((name, at) => rectangle.setAttribute(name, box[at] ?? 0));
  return rectangle;
}

const onerror = ({ target }) => target.remove();

/** An area of a page: the screenshot, and below that the wireframe. */
const picture = (id, box, width, ...marks) =>
  svg(
    "svg",
    { viewBox: box.join(" ") },
    svg("image", { href: wireframeOf(id, true), width, onerror }),
    svg("image", { href: screenshotOf(id), width, onerror }),
    marks,
  );

/** `ondrag` gets the rectangle so far, and nothing if the browser takes a touch for scrolling. */
function choosesRegions(sheet, ondrag, onchoose) {
  let first = null;
  const pointOf = (event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(sheet.getScreenCTM().inverse());
  const dragged = (event) => {
    const [from, to] = [first.point, pointOf(event)];
    const [across, down] = [Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
    const box = [Math.min(from.x, to.x), Math.min(from.y, to.y), across, down];
    if (Math.min(across, down) * sheet.getScreenCTM().a >= LEAST_DRAG)
      return box.map((value) => Math.max(Math.round(value), 0));
  };
  const on = (type, listener) =>
    sheet.addEventListener(`pointer${type}`, (event) => event.isPrimary && listener(event));
  on("down", (event) => {
    if (event.button) return;
    first = { point: pointOf(event), part: event.target.dataset.part };
    sheet.setPointerCapture(event.pointerId);
  });
  on("move", (event) => first && ondrag(dragged(event)));
  on("cancel", () => ((first = null), ondrag()));
  on("up", (event) => {
    const part = first && (dragged(event)?.join(",") ?? first.part);
    first = null;
    if (part) onchoose(part);
  });
}

/** The part with some of what is around it, as a box on its page. */
function areaAround([x, y, across, down], pageWidth) {
  const width = Math.min(
    Math.max(across + 2 * MARGIN, LEAST_WIDTH),
    Math.max(pageWidth, x + across),
  );
  const height = Math.min(Math.max(down + 2 * MARGIN, LEAST_HEIGHT), MOST_HEIGHT);
  const left = Math.min(x - (width - across) / 2, Math.max(pageWidth, x + across) - width);
  return [Math.max(left, 0), Math.max(y - Math.max((height - down) / 2, MARGIN), 0), width, height];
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
  const outline = place(svg("rect", { class: "chosen" }), hit.box);
  const href = address("/parts", { page: hit.id, part: nameOf(hit) });
  return h(
    "li",
    { class: "panel part-hit", "data-id": `${hit.id} ${hit.box}` },
    h(
      "div",
      { class: "excerpt", "aria-hidden": "true" },
      picture(hit.id, areaAround(hit.box, width), width, outline),
    ),
    h(
      "div",
      {},
      h("a", { href, dir: "auto" }, titleOf(hit)),
      h("p", { class: "url" }, subtitleOf(hit)),
      h("p", { dir: "auto" }, hit.text.slice(0, 140)),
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
      .then(indexChanged)
      .then(reload)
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
