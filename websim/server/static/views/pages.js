// Adding pages, and finding and removing those that the index holds.

import { finished, get, remove } from "../app/api.js";
import { button, confirmed, counted, fill, h } from "../app/dom.js";
import { intake, tally } from "../app/intake.js";
import { card, grid, growing, searchFor, shortUrl } from "../app/pages.js";
import { indexChanged, keep, kept, remember } from "../app/router.js";
import { problemOf, prose, sentence } from "../app/states.js";

const BATCH = 48;
const sum = (counts) => Object.values(counts).reduce((a, b) => a + b, 0);

export async function pagesView(context) {
  const { about, parameters, show, fail, signal } = context;
  const list = grid({ "aria-label": "Pages of the index" });
  const [count, below, leftOut] = [h("h2"), h("div", { class: "below" }), h("div")];
  let text = parameters.text ?? "";
  let wanted = kept().listed ?? BATCH;
  let asked = 0;

  const draw = async () => {
    const [own, pages] = [++asked, []];
    let total;
    do {
      const batch = await get("/listing", { text, offset: pages.length, limit: BATCH }, signal);
      pages.push(...batch.pages);
      total = batch.total;
    } while (pages.length < Math.min(wanted, total));
    if (own !== asked) return;
    fill(count, total || text ? counted(total, "page") : "The index has no pages yet");
    fill(
      list,
      pages.map((page) => card(page, searchFor(page), about.allow_write && remover(page))),
    );
    fill(below, pages.length < total && button("Show more", more));
  };
  const more = () => {
    keep({ listed: (wanted += BATCH) });
    draw().catch(fail);
  };
  const erase = async (what, question, detail) => {
    if (!(await confirmed(question, detail, "Remove"))) return;
    const job = await finished(await remove("/pages", what, { signal }), () => {}, signal);
    indexChanged();
    await draw();
    return job.result;
  };
  const remover = ({ url }) =>
    button(
      "Remove",
      () =>
        erase(
          { page: url },
          "Remove this page?",
          `${url} and all its captures leave the index.`,
        ).catch(fail),
      "quiet small above",
    );
  const prefix = h("input", {
    type: "text",
    required: true,
    spellcheck: "false",
    "aria-label": "The start of the addresses to remove, or a folder",
    placeholder: "https://example.org/news/ or a folder",
  });
  const removal = h("div", { class: "note", "aria-live": "polite" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const start = prefix.value.trim();
    const detail = `Every capture whose URL begins with ${start} leaves the index.`;
    try {
      const ids = await erase({ url_prefix: start }, "Remove these pages?", detail);
      fill(removal, ids && `Removed ${counted(ids.length, "capture")}.`);
    } catch (error) {
      fill(removal, problemOf(error));
    }
  };
  const oninput = (event) => {
    remember({ text: (text = event.target.value.trim()) });
    draw().catch(fail);
  };

  let [outcomes, ofJob] = [[], null];
  const onjob = async (job) => {
    if (job.id !== ofJob) [outcomes, ofJob] = [[], job.id];
    const fresh = await get(`/jobs/${job.id}/left-out`, { offset: outcomes.length }, signal);
    if (fresh.length || !outcomes.length)
      fill(leftOut, reasons((outcomes = [...outcomes, ...fresh])));
    if (job.status === "queued" || job.status === "running") return;
    indexChanged();
    await draw();
    if (!job.result) return;
    const { added, updated, unchanged, skipped, failed, warnings } = job.result;
    job.warnings.push(...warnings);
    const counts = { added, updated, unchanged, skipped: sum(skipped), failed: sum(failed) };
    if (!job.result.resources) return tally("page", counts);
    const pictures = tally("picture", { "taken for the pages' resources": job.result.resources });
    return `${tally("page", counts)} ${pictures} To add screenshots, drop them on their own.`;
  };

  await draw();
  const hint = "Drop saved pages, screenshots, web archives, JSON Lines, Parquet or a folder here.";
  show(
    "Pages",
    h("div", { class: "toolbar" }, h("h1", {}, "Add and remove pages")),
    about.allow_write
      ? intake(context, { route: "/pages", verb: "Add", hint, onjob })
      : h(
          "p",
          { class: "note" },
          prose("To add or remove pages, start the server with `--allow-write`."),
        ),
    about.allow_write &&
      h(
        "details",
        { class: "panel removal" },
        h("summary", {}, "Remove many pages"),
        h(
          "form",
          { onsubmit },
          prefix,
          h("button", { class: "button" }, "Remove all that begin so"),
        ),
        removal,
      ),
    h(
      "p",
      { class: "note" },
      prose("To be warned of copies of these pages as you browse, run `websim extension`."),
    ),
    leftOut,
    h(
      "div",
      { class: "heading" },
      count,
      h("input", {
        type: "text",
        value: text,
        "aria-label": "Narrow the list",
        placeholder: "Part of a URL or title",
        oninput,
      }),
    ),
    list,
    below,
  );
}

const reasons = (outcomes) =>
  outcomes.length &&
  h(
    "details",
    { class: "panel left-out", open: true },
    h("summary", {}, `${counted(outcomes.length, "page")} left out`),
    growing("leftOut", h("ul"), outcomes, ({ url, status, reason, detail }) =>
      h(
        "li",
        {},
        h("span", { class: `tag ${status}` }, reason),
        h("b", {}, shortUrl(url)),
        h("span", { class: "note" }, prose(sentence(detail))),
      ),
    ),
  );
