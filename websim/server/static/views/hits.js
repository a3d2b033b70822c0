// The grid of hits. Cards are kept between rankings, so they glide to their new places.

import { address } from "../app/api.js";
import { fill, h, icon, wantsMotion } from "../app/dom.js";
import { titleOf } from "../app/names.js";
import { bar, card, grid, searchFor } from "../app/pages.js";

const GLIDE = { duration: 260, easing: "cubic-bezier(.2, .7, .2, 1)" };

export class HitGrid {
  element = grid({ "aria-label": "Similar pages" });
  #cards = new Map();

  /** `query` is a page. `carried` gives the parameters that a hit's links keep. */
  constructor(query, carried) {
    this.query = query;
    this.carried = carried;
  }

  show(hits) {
    const list = this.element;
    const before = new Map([...list.children].map((each) => [each, each.getBoundingClientRect()]));
    const cards = hits.map((hit, place) => {
      const shown = this.#cards.get(hit.id) ?? this.#make(hit);
      fill(
        shown.querySelector(".rank span"),
        h("b", {}, `#${place + 1}`),
        hit.score.toFixed(2),
        hit.weak && h("i", { title: "Unrelated pages often score as high" }, "weak"),
      );
      const { search, compare } = this.carried();
      shown.classList.toggle("weak", hit.weak);
      shown.querySelector(".card-title").href = searchFor(hit, search);
      shown
        .querySelector(".card-action")
        .setAttribute("href", address("/compare", { a: this.query.id, b: hit.id, ...compare }));
      fill(
        shown.querySelector(".bars"),
        hit.text_sim !== null && bar("text", "Text", hit.text_sim),
        hit.vis_sim !== null && bar("look", "Look", hit.vis_sim),
        hit.link_sim !== null && bar("layout", "Links", hit.link_sim),
        hit.meaning_sim !== null && bar("layout", "Meaning", hit.meaning_sim),
      );
      return shown;
    });
    if (cards.length === before.size && cards.every((each, place) => each === list.children[place]))
      return;
    const focused = document.activeElement;
    fill(list, cards);
    if (list.contains(focused)) focused.focus({ preventScroll: true });
    if (before.size && wantsMotion()) glide(cards, before);
  }

  #make(hit) {
    const made = card(hit, "", h("div", { class: "bars" }));
    made.append(h("div", { class: "rank" }, h("span")));
    const link = { class: "button card-action", "aria-label": `Compare with ${titleOf(hit)}` };
    made.append(h("a", link, icon("compare"), h("span", {}, "Compare")));
    this.#cards.set(hit.id, made);
    return made;
  }
}

function glide(cards, before) {
  for (const each of cards) for (const animation of each.getAnimations()) animation.cancel();
  const after = cards.map((each) => each.getBoundingClientRect());
  cards.forEach((each, place) => {
    const [from, to] = [before.get(each), after[place]];
    const start = from
      ? { translate: `${from.left - to.left}px ${from.top - to.top}px` }
      : { opacity: 0, scale: 0.96 };
    each.animate([{ ...start, offset: 0 }], GLIDE);
  });
}
