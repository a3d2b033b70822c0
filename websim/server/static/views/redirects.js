// Two crawls or two sites to choose, and then the old URLs that the new one lacks.

import { get, post } from "../app/api.js";
import { button, fill, h, prose, segmented } from "../app/dom.js";
import { download } from "../app/files.js";
import { saved } from "../app/notices.js";
import { remember } from "../app/router.js";
import { awaited, emptyIndex, problemOf, state } from "../app/states.js";
import { SURE, review } from "./review.js";
import { sidesForm } from "./sides.js";

const FORMATS = { nginx: "nginx", apache: "Apache", netlify: "Netlify" };

export async function redirectsView({ about, parameters, show, fail, signal }) {
  if (!about.index.pages) return show("Redirects", emptyIndex(about));
  const { from, to, old, new: now } = parameters;
  const body = h("div");
  const facets = await get("/facets", {}, signal);
  show("Redirects", sidesForm("Redirects", "Find redirects", parameters, facets), body);
  if (!(from || to || old || now)) {
    const hint = "Give two dates, or two folders, archives or URL prefixes that are indexed.";
    return fill(body, state("swap", "Choose the old site and the new one", hint));
  }
  let job;
  try {
    await saved();
    const started = post("/redirects", { from, to, old, new: now }, { signal });
    job = await awaited(started, body, "Finding where each page went…", signal);
  } catch (error) {
    if (![400, 422].includes(error.status)) throw error;
    return fill(body, problemOf(error));
  }
  if (!job.result.length) {
    const hint = "No old URL is known to be missing from the new site. Check the dates or sources.";
    return fill(body, state("search", "Nothing needs a redirect", hint));
  }
  const counts = h("p", { class: "counts", role: "status" });
  const written = h("div", { class: "note", role: "status" });
  let format = Object.hasOwn(FORMATS, parameters.format) ? parameters.format : "nginx";
  const ondownload = async () => {
    fill(written, "Writing the rules…");
    const leftOut = async (file) => (await file.text()).match(/^# (Rules for .*)/m)[1];
    fill(
      written,
      await download(`/redirects/${job.id}/rules`, { format }).then(leftOut, problemOf),
    );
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
        segmented("Server", FORMATS, format, (chosen) => remember({ format: (format = chosen) })),
        button("Download the rules", ondownload),
      ),
    ),
    written,
    review(job, { parameters, fail, signal, onchange }),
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
