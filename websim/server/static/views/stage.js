// One side of a comparison: a picture of the page, with its boxes or blocks drawn over it.

import { screenshotOf, wireframeOf } from "../app/api.js";
import { h, svg } from "../app/dom.js";
import { picture } from "../app/pages.js";

const GOLDEN_ANGLE = 137.5; // neighbouring pairs get far-apart hues
const THINNEST = 3; // a rule has no height of its own
const CLASSES = {
  heading: "Heading",
  main_text: "Main text",
  links: "Links",
  navigation: "Navigation",
  date_authors: "Date and authors",
  others: "Others",
};
const REGIONS = { own: ", in its own region", frame: ", in the frame" };

export function stage(page, side, { mode, boxes, full }, [width, height], matched, inspection) {
  const isWhole = full && mode !== "screenshot";
  const isDrawn = mode === "wireframe" || isWhole || page.flags.includes("unrendered");
  const image = picture({
    src: isDrawn ? wireframeOf(page.id, isWhole) : screenshotOf(page.id),
    alt: isDrawn ? "Wireframe" : "Screenshot",
    width,
    height,
  });
  const marks =
    mode === "blocks"
      ? inspection.blocks.map(blockMark)
      : boxes && boxMarks(matched, side, isWhole ? Infinity : height);
  // The overlay is as wide as the picture and starts at its top, whatever their heights.
  const [pageWidth] = side ? matched.size_b : matched.size_a; // a screenshot has a width of its own
  const overlay = svg(
    "svg",
    { viewBox: `0 0 ${pageWidth} 1`, preserveAspectRatio: "xMinYMin meet", "aria-hidden": "true" },
    marks,
  );
  return h("div", { class: "stage", "data-mode": mode }, image, overlay);
}

const rectangle = ({ x, y, width, height }, properties, ...children) =>
  svg(
    "rect",
    {
      x,
      y,
      width: Math.max(width, THINNEST),
      height: Math.max(height, THINNEST),
      rx: 3,
      ...properties,
    },
    children,
  );

const blockMark = (block) =>
  rectangle(
    block,
    { class: "block", "data-class": block.block_class, "data-region": block.region },
    svg(
      "title",
      {},
      `${CLASSES[block.block_class]}${REGIONS[block.region] ?? ""}${block.text && ": "}${block.text.slice(0, 200)}`,
    ),
  );

/** `pictureHeight` is how far down the page the picture reaches. */
function boxMarks(matched, side, pictureHeight) {
  const pairOf = new Map(matched.pairs.map((pair, number) => [pair[side], number]));
  const area = ([, box]) => box.width * box.height;
  const largestFirst = [...(side ? matched.b : matched.a).entries()].sort(
    (one, other) => area(other) - area(one),
  );
  return largestFirst.map(([place, box]) => {
    const pair = pairOf.get(place);
    if (pair === undefined) return rectangle(box, { class: "box unmatched" });
    const partner = (side ? matched.a : matched.b)[matched.pairs[pair][1 - side]];
    const arrow = { class: "partner-below", x: box.x + box.width - 22, y: box.y + 20 };
    const mark = rectangle(box, {
      class: `box matched ${box.kind}-box`,
      "data-pair": pair,
      "--hue": (pair * GOLDEN_ANGLE) % 360,
    });
    return [mark, partner.y >= pictureHeight && box.y < pictureHeight && svg("text", arrow, "↓")];
  });
}

/** Pointing at a matched box lights up its partner too. */
export function linkMatches(sides) {
  const light = (pair) => {
    for (const box of sides.querySelectorAll("[data-pair]"))
      box.classList.toggle("lit", box.dataset.pair === pair);
  };
  sides.addEventListener("pointerover", (event) => light(event.target.dataset.pair));
  sides.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && light());
}

export const blockLegend = (inspections) => [
  ...Object.entries(CLASSES).map(([name, label]) =>
    h("span", { class: "key block", "data-class": name }, label),
  ),
  inspections.some((inspection) => inspection.template) &&
    h("span", {}, "By the site's template: thick is the page's own, and dashed is the frame."),
];
