// Adding pages, and finding and removing those that the index holds.

import { finished, get, remove } from "../app/api.js";
import { button, confirmed, counted, fill, h } from "../app/dom.js";
import { intake, tally } from "../app/intake.js";
import { card, grid, growing, searchFor, shortUrl } from "../app/pages.js";
import { indexChanged, keep, kept, remember } from "../app/router.js";
import { prose, sentence } from "../app/states.js";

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
  const erase = async (page) => {
    const detail = `${page.url} and all its captures leave the index.`;
    if (!(await confirmed("Remove this page?", detail, "Remove"))) return;
    await finished(await remove("/pages", { page: page.url }, { signal }), () => {}, signal);
    indexChanged();
    await draw();
  };
  const remover = (page) => button("Remove", () => erase(page).catch(fail), "quiet small above");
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
    return tally("page", { added, updated, unchanged, skipped: sum(skipped), failed: sum(failed) });
  };

  await draw();
  const hint = "Drop saved pages, web archives or a folder anywhere here.";
  show(
    "Pages",
    h("div", { class: "toolbar" }, h("h1", {}, "Add and remove pages")),
    about.allow_write
      ? intake(context, { route: "/pages", verb: "Add", hint, onjob })
      : h(
          "p",
          { class: "notice" },
          prose("To add or remove pages, start the server with `--allow-write`."),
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
