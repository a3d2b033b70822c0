// The two slots in which the pages of a comparison are chosen.

import { get, post } from "../app/api.js";
import { button, fill, h, icon } from "../app/dom.js";
import { chooseFiles, nameOf, upload } from "../app/files.js";
import { titleOf } from "../app/names.js";
import { thumbnail } from "../app/pages.js";
import { keep, kept, navigate } from "../app/router.js";
import { problemOf } from "../app/states.js";

const SIDES = ["a", "b"];
const IS_PAGE = /^[^/]+\.(x?html?|mht(ml)?|har|png|jpe?g|webp)$/i;

export function chooser(pages, { about, parameters, signal, takeDrops }) {
  const lookUp = (text) =>
    get("/page", { page: text }, signal).catch((error) => {
      if (error.status !== 404 || !about.allow_fetch) throw error;
      return post("/uploads", {}, { json: { url: text }, signal });
    });
  const uploading = (files) => [upload(files, about, signal), `Rendering ${nameOf(files)}…`];

  /** `given` has, for some sides, the work that finds a page and what to say meanwhile. */
  const take = async (given = {}) => {
    const found = {};
    const fillSlot = async ({ name, input, note }) => {
      const typed = input.value.trim();
      const [work, waiting] = given[name] ?? (typed ? [lookUp(typed), "Looking for it…"] : []);
      fill(note, waiting);
      try {
        if (work) found[name] = (await work).id;
        fill(note);
        return true;
      } catch (error) {
        fill(note, problemOf(error));
      }
    };
    const outcomes = await Promise.all(slots.map(fillSlot));
    if (outcomes.every(Boolean) && !signal.aborted)
      navigate("/compare", { ...parameters, ...found });
    else for (const { name, input } of slots) if (found[name]) input.value = found[name];
  };

  const slots = SIDES.map((name, side) => {
    const page = pages[side];
    const note = h("div", { class: "note", role: "status" });
    const input = h("input", {
      type: "text",
      value: kept()[name],
      "aria-label": `URL or id of page ${name.toUpperCase()}`,
      placeholder: "URL or id",
      autocapitalize: "off",
      oninput: () => keep({ [name]: input.value }),
    });
    const onsubmit = (event) => {
      event.preventDefault();
      take();
    };
    const byFile = () => chooseFiles((files) => take({ [name]: uploading(files) }));
    const atRandom = () =>
      take({ [name]: [get("/pages", { count: 1 }, signal).then(([drawn]) => drawn)] });
    const element = h(
      "section",
      { class: "panel slot" },
      page ? thumbnail(page.id) : h("span", { class: "thumbnail vacant" }, name.toUpperCase()),
      page && h("h2", { dir: "auto" }, titleOf(page)),
      h("form", { onsubmit }, input, h("button", { class: "button primary" }, "Use")),
      h(
        "div",
        { class: "row" },
        button([icon("upload"), "Upload"], byFile),
        about.index.pages && button([icon("dice"), "At random"], atRandom),
      ),
      note,
    );
    return { name, input, note, element };
  });

  takeDrops((files, target) => {
    if (files.length === 2 && files.every(({ path }) => IS_PAGE.test(path)))
      return take({ a: uploading([files[0]]), b: uploading([files[1]]) });
    const slot = slots.find(({ element }) => element.contains(target)) ?? slots[pages[0] ? 1 : 0];
    take({ [slot.name]: uploading(files) });
  });
  return [
    h(
      "div",
      { class: "hero" },
      h("h1", {}, "Compare two pages"),
      h("p", {}, "Choose or drop them here, or press Compare on any hit of a search."),
    ),
    h(
      "div",
      { class: "slots" },
      slots.map(({ element }) => element),
    ),
  ];
}
