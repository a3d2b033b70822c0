// Suspects and their verdicts, the likeliest first, for an analyst to mark as right or wrong.

import { get, isOver, put } from "../app/api.js";
import { button, fill, h, onKeys, prose } from "../app/dom.js";
import { downloadLink } from "../app/files.js";
import { intake, tally } from "../app/intake.js";
import { sentence, shortUrl, spelled } from "../app/names.js";
import { save, saved } from "../app/notices.js";
import { picture, thumbnail } from "../app/pages.js";
import { keep } from "../app/router.js";
import { emptyIndex } from "../app/states.js";

const COUNTED_AS = { imitation: "imitating", challenge: "behind a bot check", own: "your own" };
const ORDER = ["imitation", "suspicious", "challenge", "failed", "skipped", "clean", "own"];
const likeliestFirst = (a, b) =>
  ORDER.indexOf(a.status) - ORDER.indexOf(b.status) ||
  b.likeness - a.likeness ||
  a.number - b.number;

export async function triageView(context) {
  const { about, parameters, show, fail, signal } = context;
  if (!about.index.pages) return show("Triage", emptyIndex(about));
  const queue = h("ol", { class: "queue", "aria-label": "Verdicts, the likeliest first" });
  const detail = h("section", { class: "panel verdict" });
  const panes = h("div", { class: "two-panes", hidden: true }, queue, detail);
  const report = h("span");
  let [job, verdicts, shown] = [null, [], null];
  // Nothing moves under the analyst's keys. If they have not begun by the end, the likeliest opens.
  let chosen = parameters.verdict ? Number(parameters.verdict) : null;

  const open = (verdict, byHand = true) => {
    if (byHand) keep({}, { verdict: (chosen = verdict.number) });
    shown?.row.firstChild.removeAttribute("aria-current");
    (shown = verdict).row.firstChild.ariaCurrent = "true";
    fill(detail, details(verdict, job, mark));
    if (byHand) verdict.row.firstChild.focus();
  };
  const step = (by) => open(verdicts[verdicts.indexOf(shown) + by] ?? shown);
  const mark = (value) => {
    const path = `/match/${job}/marks/${shown.number}`;
    save(() => put(path, {}, { json: { mark: value } }), fail);
    fill(shown.row.querySelector(".mark"), (shown.mark = value));
    step(value ? 1 : 0);
  };
  const onjob = async (state) => {
    const { id, status } = state;
    if (id !== job)
      [job, verdicts, shown, chosen] = [id, [], null, id === parameters.job ? chosen : null];
    const fresh = await get(`/match/${id}/verdicts`, { offset: verdicts.length }, signal);
    for (const each of fresh) {
      const verdict = { ...each, number: verdicts.length };
      verdicts.push(Object.assign(verdict, { row: rowOf(verdict, () => open(verdict)) }));
    }
    if (fresh.length)
      fill(report, downloadLink("Download the report", `/match/${id}/report`, "", "button quiet"));
    report.hidden = panes.hidden = !verdicts.length;
    if (fresh.length) {
      const focused = document.activeElement;
      fill(
        queue,
        verdicts.sort(likeliestFirst).map(({ row }) => row),
      );
      if (queue.contains(focused)) focused.focus({ preventScroll: true });
      const due = verdicts.find(({ number }) => number === chosen) ?? shown ?? verdicts[0];
      if (due !== shown) open(due, false);
    }
    if (status === "done" && chosen === null && verdicts.length && shown !== verdicts[0])
      open(verdicts[0], false);
    if (!isOver(state)) return;
    const count = (status) => verdicts.filter((each) => each.status === status).length;
    const counts = ORDER.map((status) => [COUNTED_AS[status] ?? status, count(status)]);
    return tally("suspect", Object.fromEntries(counts)) || "No suspect was checked.";
  };
  const keys = {
    j: () => step(1),
    k: () => step(-1),
    r: () => mark("right"),
    w: () => mark("wrong"),
    u: () => mark(null),
  };
  const arrows = { ArrowDown: keys.j, ArrowUp: keys.k };
  onKeys(
    (key, { target }) => shown && (keys[key] ?? (queue.contains(target) && arrows[key])),
    signal,
    "jk",
  );

  const hint = "Drop suspects anywhere here: saved pages, screenshots, archives or a folder.";
  await saved().catch(() => {}); // a notice tells of that
  const form = await intake(context, { route: "/match", verb: "Check", hint, onjob });
  show(
    "Triage",
    h(
      "div",
      { class: "toolbar" },
      h("h1", {}, "Check suspects against the indexed pages"),
      report,
      downloadLink("Download the marks", "/marks?format=csv", "", "button quiet"),
    ),
    form,
    panes,
    !about.allow_write &&
      h(
        "p",
        { class: "note" },
        prose("Marks last until the server stops. With `--allow-write` the index stores them."),
      ),
  );
  if (shown) queue.scrollTop = shown.row.offsetTop - queue.clientHeight / 2;
}

const rowOf = ({ status, url, likeness, mark }, onclick) =>
  h(
    "li",
    {},
    h(
      "button",
      { type: "button", onclick },
      h("span", { class: `tag ${status}` }, status),
      h("span", { class: "name", title: shortUrl(url) }, shortUrl(url)),
      h("span", { class: "mark" }, mark),
      h("b", {}, likeness?.toFixed(2)),
    ),
  );

function details(verdict, job, onmark) {
  const { status, explanation, detail, url, nearest, nearest_id, likeness, fields, number } =
    verdict;
  const figure = (picture, caption) => h("figure", {}, picture, h("figcaption", {}, caption));
  const own = () => picture({ src: `/api/match/${job}/screenshot/${number}`, alt: "The suspect" });
  const keyed = (label, key, value, kind) =>
    button([label, h("kbd", {}, key)], () => onmark(value), kind);
  const hasEvidence = status === "imitation" || status === "suspicious";
  return [
    h("h2", { dir: "auto" }, shortUrl(url)),
    h(
      "p",
      { class: "note" },
      `${spelled(status)}. ${explanation} `,
      detail && prose(sentence(detail)),
    ),
    h(
      "div",
      { class: "row" },
      keyed("Right", "R", "right", verdict.mark === "right" ? "primary" : ""),
      keyed("Wrong", "W", "wrong", verdict.mark === "wrong" ? "primary" : ""),
      verdict.mark && keyed("Unmark", "U", null, "quiet"),
      h("span", { class: "note" }, "J and K move through the list."),
    ),
    hasEvidence
      ? picture({
          src: `/api/match/${job}/evidence/${number}`,
          alt: `The suspect beside ${shortUrl(nearest)}, with what they share marked`,
        })
      : likeness !== null &&
        h(
          "div",
          { class: "two" },
          figure(h("span", { class: "thumbnail" }, own()), "The suspect"),
          nearest_id && figure(thumbnail(nearest_id), `Nearest: ${shortUrl(nearest)}`),
        ),
    fields.length && h("p", { dir: "auto" }, `It asks for: ${fields.join(", ")}.`),
  ];
}
