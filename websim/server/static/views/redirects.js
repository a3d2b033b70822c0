// Two crawls or two sites to choose, and then the old URLs that the new one lacks.

import { ApiError, address, get, post } from "../app/api.js";
import { button, fill, h, segmented } from "../app/dom.js";
import { keep, remember } from "../app/router.js";
import { awaited, emptyIndex, problemOf, prose, state } from "../app/states.js";
import { SURE, review, saved } from "./review.js";
import { sidesForm } from "./sides.js";

const LAST = "websim.redirects"; // the address's parameters, for a return by the menu
const FORMATS = { nginx: "nginx", apache: "Apache", netlify: "Netlify" };

export async function redirectsView({ about, parameters, show, fail, signal }) {
  if (!about.index.pages) return show("Redirects", emptyIndex(about));
  if (!location.search) {
    parameters = Object.fromEntries(new URLSearchParams(sessionStorage.getItem(LAST) ?? ""));
    remember(parameters);
  }
  const note = (changes, isHeld) => {
    if (isHeld) keep({}, changes);
    else remember(changes);
    sessionStorage.setItem(LAST, new URLSearchParams(Object.assign(parameters, changes)));
  };
  const onopen = (url, isHeld) => note({ url }, isHeld);
  const { from, to, old, new: now } = parameters;
  const body = h("div");
  const facets = await get("/facets", {}, signal);
  show("Redirects", sidesForm("Redirects", "Find redirects", parameters, facets), body);
  if (!(from || to || old || now)) {
    const hint = "Give two dates, or two folders, archives or URL prefixes that are indexed.";
    return fill(body, state("swap", "Choose the old site and the new one", hint));
  }
  note({});
  let job;
  try {
    await saved();
    const started = post("/redirects", { from, to, old, new: now }, { signal });
    job = await awaited(started, body, "Finding where each page went…", signal);
  } catch (error) {
    if (error.status !== 422) throw error;
    return fill(body, problemOf(error));
  }
  if (!job.result.length) {
    const hint = "No old URL is known to be missing from the new site. Check the dates or sources.";
    return fill(body, state("search", "Nothing needs a redirect", hint));
  }
  const counts = h("p", { class: "counts", role: "status" });
  const written = h("p", { class: "note", role: "status" });
  let format = Object.hasOwn(FORMATS, parameters.format) ? parameters.format : "nginx";
  const ondownload = async () => {
    fill(written, "Writing the rules…");
    fill(written, await download(job.id, format).catch(fail));
  };
  const onchange = () => (fill(counts, tally(job.result)), fill(written));
  onchange();
  fill(
    body,
    h(
      "div",
      { class: "toolbar" },
      counts,
      h(
        "div",
        { class: "row" },
        segmented("Server", FORMATS, format, (chosen) => note({ format: (format = chosen) })),
        button("Download the rules", ondownload),
      ),
    ),
    written,
    review(job, { parameters, fail, signal, onchange, onopen }),
    !about.allow_write &&
      h(
        "p",
        { class: "note" },
        prose("Decisions last until the server stops. With `--allow-write` the index stores them."),
      ),
  );
}

function tally(rows) {
  const count = (test) => rows.filter(test).length.toLocaleString("en");
  return [
    h("b", {}, `${count((row) => row.confidence < SURE)} doubtful`),
    `, ${count((row) => row.confidence >= SURE && row.to)} moved`,
    `, ${count((row) => row.confidence >= SURE && !row.to)} with no successor`,
    `; ${count((row) => row.proposed)} decided`,
  ];
}

/** Returns the file's own line on what it leaves out. */
async function download(job, format) {
  await saved();
  const response = await fetch(address(`/api/redirects/${job}/rules`, { format })).catch(() => {
    throw new ApiError(0, "the server does not answer; check that `websim serve` still runs");
  });
  if (!response.ok) throw new ApiError(response.status, (await response.json()).error);
  const text = await response.text();
  const [, name] = response.headers.get("content-disposition").split('"');
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return text.match(/^# (Rules for .*)/m)[1];
}
