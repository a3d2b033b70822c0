// Suspects and their verdicts, the likeliest first, for an analyst to mark as right or wrong.

import { get, put } from "../app/api.js";
import { button, fill, h, isTyping, spelled } from "../app/dom.js";
import { intake, tally } from "../app/intake.js";
import { shortUrl, thumbnail } from "../app/pages.js";
import { remember } from "../app/router.js";
import { emptyIndex, prose, sentence } from "../app/states.js";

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
  const report = h(
    "a",
    { class: "button quiet", download: true, hidden: true },
    "Download the report",
  );
  let [job, verdicts, shown] = [null, [], null];
  // Nothing moves under the analyst's keys. If they have not begun by the end, the likeliest opens.
  let chosen = parameters.verdict ? Number(parameters.verdict) : null;

  const open = (verdict, byHand = true) => {
    if (byHand) remember({ verdict: (chosen = verdict.number) });
    shown?.row.firstChild.removeAttribute("aria-current");
    (shown = verdict).row.firstChild.ariaCurrent = "true";
    fill(
      detail,
      details(verdict, job, (value) => mark(value).catch(fail)),
    );
    if (byHand) verdict.row.firstChild.focus();
  };
  const step = (by) => open(verdicts[verdicts.indexOf(shown) + by] ?? shown);
  const mark = async (value) => {
    const verdict = shown;
    await put(`/match/${job}/marks/${verdict.number}`, {}, { json: { mark: value }, signal });
    fill(verdict.row.querySelector(".mark"), (verdict.mark = value));
    if (shown === verdict) step(value ? 1 : 0);
  };
  const onjob = async ({ id, status }) => {
    if (id !== job) {
      if (job) remember({ verdict: (chosen = null) });
      [job, verdicts, shown] = [id, [], null];
    }
    const fresh = await get(`/match/${id}/verdicts`, { offset: verdicts.length }, signal);
    for (const each of fresh) {
      const verdict = { ...each, number: verdicts.length };
      verdicts.push(Object.assign(verdict, { row: rowOf(verdict, () => open(verdict)) }));
    }
    report.href = `/api/match/${id}/report`;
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
    if (status === "done" && chosen === null && shown !== verdicts[0]) open(verdicts[0], false);
    const counts = ORDER.map((status) => [
      status,
      verdicts.filter((v) => v.status === status).length,
    ]);
    return tally(
      "suspect",
      Object.fromEntries(
        counts.map(([status, n]) => [status === "imitation" ? "imitating" : status, n]),
      ),
    );
  };
  const keys = {
    j: () => step(1),
    k: () => step(-1),
    r: () => mark("right"),
    w: () => mark("wrong"),
    u: () => mark(null),
  };
  const onkeydown = async (event) => {
    const key =
      { ArrowDown: "j", ArrowUp: "k" }[queue.contains(event.target) && event.key] ?? event.key;
    if (!shown || isTyping(event) || !keys[key] || (event.repeat && !"jk".includes(key))) return;
    event.preventDefault();
    await keys[key]()?.catch(fail);
  };
  addEventListener("keydown", onkeydown, { signal });

  const hint = "Drop suspects anywhere here: saved pages, screenshots, archives or a folder.";
  show(
    "Triage",
    h(
      "div",
      { class: "toolbar" },
      h("h1", {}, "Check suspects against the indexed pages"),
      report,
      h(
        "a",
        { class: "button quiet", href: "/api/marks?format=csv", download: true },
        "Download the marks",
      ),
    ),
    intake(context, { route: "/match", verb: "Check", hint, onjob }),
    panes,
    !about.allow_write &&
      h(
        "p",
        { class: "note" },
        prose("Marks last until the server stops. With `--allow-write` the index stores them."),
      ),
  );
}

const rowOf = ({ status, url, likeness, mark }, onclick) =>
  h(
    "li",
    {},
    h(
      "button",
      { type: "button", onclick },
      h("span", { class: `tag ${status}` }, status),
      h("span", { class: "name" }, shortUrl(url)),
      h("span", { class: "mark" }, mark),
      h("b", {}, likeness?.toFixed(2)),
    ),
  );

function details(verdict, job, onmark) {
  const { status, explanation, detail, url, nearest, nearest_id, likeness, fields, number } =
    verdict;
  const figure = (picture, caption) => h("figure", {}, picture, h("figcaption", {}, caption));
  const own = h("img", { src: `/api/match/${job}/screenshot/${number}`, alt: "The suspect" });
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
      ? h("img", {
          src: `/api/match/${job}/evidence/${number}`,
          alt: `The suspect beside ${nearest}, with what they share marked`,
        })
      : likeness !== null &&
        h(
          "div",
          { class: "two" },
          figure(h("span", { class: "thumbnail" }, own), "The suspect"),
          nearest_id && figure(thumbnail(nearest_id), `Nearest: ${shortUrl(nearest)}`),
        ),
    fields.length && h("p", { dir: "auto" }, `It asks for: ${fields.join(", ")}.`),
  ];
}
