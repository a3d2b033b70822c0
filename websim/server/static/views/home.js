import { get } from "../app/api.js";
import { fill, h, icon } from "../app/dom.js";
import { chooseFiles } from "../app/files.js";
import { finder, searchAtRandom, searchByFiles } from "../app/finder.js";
import { counted } from "../app/names.js";
import { card, grid, searchFor } from "../app/pages.js";
import { remember } from "../app/router.js";
import { emptyIndex } from "../app/states.js";

const SAMPLE = 20;

export async function homeView({ about, parameters, show, fail, signal }) {
  const { pages, sites, path } = about.index;
  if (!pages) return show("", emptyIndex(about));
  const list = grid({ "aria-label": "Pages of the index" });
  let seed = Number.parseInt(parameters.seed) || 0;
  const draw = async () => {
    const asked = seed;
    const drawn = await get("/pages", { count: SAMPLE, seed }, signal);
    if (asked !== seed) return;
    fill(
      list,
      drawn.map((page) => card(page, searchFor(page))),
    );
  };
  const shuffle = () => {
    remember({ seed: ++seed });
    draw().catch(fail);
  };
  await draw();
  const action = (symbol, label, onclick) =>
    h("button", { class: "button", type: "button", onclick }, icon(symbol), label);
  show(
    "",
    h(
      "section",
      { class: "hero" },
      h(
        "h1",
        {},
        "Find pages that ",
        h("em", { class: "text" }, "say"),
        " the same and ",
        h("em", { class: "look" }, "look"),
        " the same",
      ),
      h(
        "p",
        {},
        `${counted(pages, "page")} from ${counted(sites, "site")} in `,
        h("b", {}, path.split(/[\\/]/).pop() || path),
      ),
      finder(true),
      h(
        "div",
        { class: "row" },
        action("upload", "Upload a page or a screenshot", () => chooseFiles(searchByFiles)),
        action("dice", "A page at random", searchAtRandom),
      ),
    ),
    h(
      "div",
      { class: "heading" },
      h("h2", {}, "Or start from one of these"),
      pages > SAMPLE &&
        h("button", { class: "button quiet", type: "button", onclick: shuffle }, "Show others"),
    ),
    list,
    h("footer", {}, `websim ${about.version} · `, h("a", { href: "/openapi.json" }, "HTTP API")),
  );
}
