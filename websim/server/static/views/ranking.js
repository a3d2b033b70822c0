// The hits of one query at any position of the slider.
//
// A hit's two similarities do not depend on M and N, so the hits seen so far can be ranked again
// at once. But other powers may favour pages that were never seen, so the server has the last word.

import { get } from "../app/api.js";

const UNRENDERED = 0.3; // the Vis_Sim that a page without a look counts with
const STAND_IN = 4; // Vis_Sim to this power is the Text_Sim of a wordless screenshot

/** M and N for a share of look from 0 to 100. The larger is 1, so that the ends give the similarities. */
export function powersAt(look) {
  const larger = Math.max(look, 100 - look);
  const rounded = (share) => Number((share / larger).toFixed(3));
  return { text_power: rounded(100 - look), vis_power: rounded(look) };
}

export class Ranking {
  #seen = new Map();
  #answers = new Map();

  /** `search` holds the parameters of /similar, but for the powers. */
  constructor(search, signal) {
    this.search = search;
    this.signal = signal;
  }

  isFinal(look) {
    return this.#answers.has(look);
  }

  /** The server's answer if it has come, else the best of the hits seen so far. */
  at(look) {
    if (this.isFinal(look)) return this.#answers.get(look);
    const { text_power, vis_power } = powersAt(look);
    const { k, per_site = Infinity, link_power = 0, meaning_power = 0 } = this.search;
    const scoreOf = (hit) =>
      (hit.text_sim ?? (vis_power && hit.vis_sim ** STAND_IN)) ** text_power *
      (hit.vis_sim ?? UNRENDERED) ** vis_power *
      (hit.link_sim ?? 1) ** link_power *
      (hit.meaning_sim ?? 1) ** meaning_power;
    const taken = new Map();
    return [...this.#seen.values()]
      .map((hit) => ({ ...hit, score: scoreOf(hit) }))
      .filter((hit) => hit.score > 0)
      .sort((a, b) => b.score - a.score || (a.id < b.id ? -1 : 1))
      .filter(({ site }) => taken.set(site, (taken.get(site) ?? 0) + 1).get(site) <= per_site)
      .slice(0, k);
  }

  async ask(look) {
    if (this.isFinal(look)) return;
    const hits = await get("/similar", { ...this.search, ...powersAt(look) }, this.signal);
    for (const hit of hits) this.#seen.set(hit.id, hit);
    this.#answers.set(look, hits);
  }
}
