// Each old page beside its candidates, the doubtful first, for a user to confirm or correct.

import { get, put, remove } from "../app/api.js";
import { button, fill, h, onKeys } from "../app/dom.js";
import { shortUrl, spelled } from "../app/names.js";
import { save } from "../app/notices.js";
import { thumbnail } from "../app/pages.js";
import { keep } from "../app/router.js";
import { problemOf } from "../app/states.js";

export const SURE = 0.8; // the confidence from which a row gets a rule
const LISTED = 200; // rows of the list at a time
const OPENING = 400; // characters

let done = { job: null, steps: [] }; // to undo, also after the view was left

/** `to` is a URL, null for no successor, or undefined to take the decision back. */
function settle(job, row, to, fail) {
  const path = `/redirects/${job}/decisions/${row.number}`;
  const { to: found, confidence, reason } = row.proposed ?? row;
  if (to === undefined) Object.assign(row, { to: found, confidence, reason, proposed: null });
  else Object.assign(row, { to, confidence: 1, proposed: { to: found, confidence, reason } });
  save(() => (to === undefined ? remove(path) : put(path, {}, { json: { to } })), fail);
}

export function review({ id: job, result }, { parameters, fail, signal, onchange }) {
  const doubt = (row) => (row.proposed ?? row).confidence;
  const rows = result
    .map((row, number) => Object.assign(row, { number }))
    .sort((a, b) => doubt(a) - doubt(b));
  if (done.job !== job) done = { job, steps: [] };
  const queue = h("ol", { class: "queue", "aria-label": "Old URLs, the doubtful first" });
  const detail = h("section", { class: "panel move", tabindex: -1, "aria-label": "This old URL" });
  const nameOf = (url) => readable(url, [parameters.old, parameters.new]);
  const figure = figures(nameOf, signal);
  let place = Math.max(
    rows.findIndex((row) => row.url === parameters.url),
    0,
  );

  const open = (next) => {
    place = Math.min(Math.max(next, 0), rows.length - 1);
    draw();
    detail.focus({ preventScroll: true });
    detail.firstChild.scrollIntoView({ block: "nearest" });
    keep({}, { url: rows[place].url });
  };
  const decide = (to) => {
    const row = rows[place];
    done.steps.push({ place, to: row.proposed ? row.to : undefined });
    settle(job, row, to, fail);
    onchange();
    open(place + (to !== undefined));
  };
  const undo = () => {
    const step = done.steps.pop();
    if (!step) return;
    settle(job, rows[step.place], step.to, fail);
    onchange();
    open(step.place);
  };
  const actions = {
    c: ["Confirm", () => decide(rows[place].to)],
    n: ["No successor", () => decide(null)],
    f: ["Find another", () => detail.querySelector("input").focus()],
    x: ["Clear", () => rows[place].proposed && decide(undefined)],
    u: ["Undo", undo],
    k: ["Previous", () => open(place - 1)],
    j: ["Next", () => open(place + 1)],
  };
  const action = (key, isEnabled = true) => {
    const [label, onclick] = actions[key];
    const kind = { c: "primary", n: "" }[key] ?? "quiet";
    const element = button([label, h("kbd", {}, key.toUpperCase())], onclick, kind);
    return Object.assign(element, { disabled: !isEnabled });
  };

  function draw() {
    const row = rows[place];
    const first = Math.max(Math.min(place - LISTED / 2, rows.length - LISTED), 0);
    fill(
      queue,
      rows
        .slice(first, first + LISTED)
        .map((each, at) => entry(each, nameOf, each === row, () => open(first + at))),
    );
    const choice = (page, at) =>
      h(
        "button",
        {
          type: "button",
          "aria-pressed": `${page.url === row.to}`,
          onclick: () => decide(page.url),
        },
        figure(page, [
          at < 9 && h("kbd", {}, `${at + 1}`),
          page.confidence?.toFixed(2),
          page.url === row.to && (row.proposed ? " · chosen" : " · proposed"),
        ]),
      );
    fill(
      detail,
      h("h2", { dir: "auto" }, nameOf(row.url)),
      h("p", { class: "note" }, `${place + 1} of ${rows.length}. `, verdict(row, nameOf)),
      h(
        "div",
        { class: "row" },
        [action("c"), action("n"), action("x", row.proposed), action("u", done.steps.length)],
        [action("k", place), action("j", place < rows.length - 1)],
      ),
      h("div", { class: "successors" }, figure(row, "Old page"), choicesOf(row).map(choice)),
      finder(job, nameOf, decide, detail, signal),
    );
    requestAnimationFrame(() => {
      const { offsetTop } = queue.querySelector("[aria-current]");
      queue.scrollTop = offsetTop - queue.clientHeight / 2;
    });
  }

  const actionOf = (key, { target }) => {
    const page = /^[1-9]$/.test(key) && choicesOf(rows[place])[key - 1];
    const arrow = detail === target && { ArrowRight: "j", ArrowLeft: "k" }[key];
    return page ? () => decide(page.url) : actions[arrow || key]?.[1];
  };
  onKeys(actionOf, signal, "jk");
  draw();
  return h("div", { class: "two-panes review" }, detail, queue);
}

/** A target that is no candidate comes last, so that the others keep their keys. */
function choicesOf({ candidates, to, proposed }) {
  const others = new Set([proposed?.to, to].filter(Boolean));
  for (const { url } of candidates) others.delete(url);
  return [
    ...candidates,
    ...[...others].map((url) => ({ url, isPage: url !== (proposed ?? { to }).to })),
  ];
}

function verdict({ to, confidence, reason, proposed }, nameOf) {
  const end = to ? ["moved to ", h("bdi", {}, nameOf(to))] : "no successor";
  if (proposed) return ["Decided: ", end, "."];
  const evidence = `. Confidence ${confidence.toFixed(2)}. ${reason && `${spelled(reason)}.`}`;
  return [confidence < SURE ? "Doubtful: " : "Sure: ", end, evidence];
}

function entry(row, nameOf, isOpen, onclick) {
  const kind = row.proposed ? "decided" : row.confidence < SURE ? "doubtful" : "sure";
  return h(
    "li",
    {},
    h(
      "button",
      { type: "button", "aria-current": isOpen && "true", title: nameOf(row.url), onclick },
      h("span", { class: `tag ${kind}` }, kind),
      h("span", { class: "name" }, nameOf(row.url)),
      h("span", { class: "mark" }, row.to ? "moved" : "none"),
    ),
  );
}

/** Draws a page as its picture, or as its opening text if it was not rendered. */
function figures(nameOf, signal) {
  const previews = new Map();
  const load = async (page) => {
    const { id, title, flags, main_text } = await get("/page", { page }, signal);
    return { id, title, text: flags.includes("unrendered") ? main_text.slice(0, OPENING) : null };
  };
  return ({ id, url, title, isPage }, label) => {
    const preview = h("span", { class: "preview" });
    const heading = h("b", { dir: "auto" }, title);
    const name = id ?? (isPage && url);
    if (name && !previews.has(name)) previews.set(name, load(name));
    (previews.get(name) ?? Promise.reject()).then(
      (page) => {
        const text = h("span", { class: "opening", dir: "auto" }, page.text);
        fill(preview, page.text === null ? thumbnail(page.id) : text);
        fill(heading, page.title);
      },
      () => (previews.delete(name), fill(preview, h("span", { class: "opening" }, "No preview"))),
    );
    return h(
      "span",
      { class: "figure" },
      h("span", { class: "note" }, label),
      preview,
      heading,
      h("span", { class: "note", dir: "auto" }, nameOf(url)),
    );
  };
}

/** A search among the new site's pages. Enter takes the first that it has shown. */
function finder(job, nameOf, onchoose, detail, signal) {
  const found = h("div", { class: "found" });
  let shownFor = null;
  const oninput = async ({ target }) => {
    const text = target.value;
    const listed = await get(`/redirects/${job}/pages`, { text }, signal).then(
      (pages) =>
        pages.length
          ? pages.map(({ url, title }) =>
              button(
                [h("bdi", {}, title), h("bdi", { class: "note" }, nameOf(url))],
                () => onchoose(url),
                "quiet",
              ),
            )
          : h("p", { class: "note" }, "No new page has these words in its title or URL."),
      problemOf,
    );
    if (text === target.value) (fill(found, listed), (shownFor = text));
  };
  const onkeydown = ({ key, target, isComposing }) => {
    if (key === "Escape") detail.focus({ preventScroll: true });
    if (key === "Enter" && !isComposing && shownFor === target.value)
      found.querySelector("button")?.click();
  };
  const input = h("input", { type: "text", placeholder: "Title or URL", oninput, onkeydown });
  return [h("label", { class: "field" }, "Find another page of the new site (F)", input), found];
}

/** A file is named by its path within its site's folder. */
function readable(url, folders) {
  const name = shortUrl(url);
  const starts = folders.filter(Boolean).map((folder) => folder.replace(/\/?$/, "/"));
  const start = url.startsWith("file:") && starts.find((each) => name.startsWith(each));
  return start ? name.slice(start.length - 1) : name;
}
