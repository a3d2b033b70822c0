// Adding pages, and finding and removing those that the index holds.

import { followed, get, isOver, remove } from "../app/api.js";
import { button, confirmed, fill, h, prose } from "../app/dom.js";
import { intake, tally } from "../app/intake.js";
import { growing, moreButton, narrowingField } from "../app/lists.js";
import { counted, reasonOf, sentence, shortUrl } from "../app/names.js";
import { conclude, notice } from "../app/notices.js";
import { card, grid, searchFor } from "../app/pages.js";
import { indexChanged, keep, kept } from "../app/router.js";
import { Progress, problemOf } from "../app/states.js";

const BATCH = 48;
const REMOVAL = "websim.removal/";
const SHOWN_FOR = 10_000; // milliseconds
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
    fill(below, pages.length < total && more);
  };
  const more = moreButton(list, () => {
    keep({ listed: (wanted += BATCH) });
    return draw().catch(fail);
  });
  addEventListener("index", () => draw().catch(fail), { signal });
  const remover = ({ url }) => {
    const name = shortUrl(url);
    const onclick = () =>
      erase(
        { page: url },
        name,
        "Remove this page?",
        `${name} and all its captures leave the index.`,
      );
    return button("Remove", onclick, "quiet small above");
  };
  const prefix = h("input", {
    type: "text",
    required: true,
    spellcheck: "false",
    "aria-label": "The start of the addresses to remove, a folder or a site",
    placeholder: "https://example.org/news/, a folder or a site",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const start = prefix.value.trim();
    const isSite = !/[/:\\]/.test(start); // as is an uploaded folder
    const detail = `Every capture ${isSite ? "of the site" : "whose URL begins with"} ${start} leaves the index.`;
    if (start)
      erase(
        isSite ? { site: start } : { url_prefix: start },
        `the pages under ${start}`,
        "Remove these pages?",
        detail,
      );
  };

  let [outcomes, ofJob] = [[], null];
  const onjob = async (job) => {
    if (job.id !== ofJob) [outcomes, ofJob] = [[], job.id];
    const fresh = await get(`/jobs/${job.id}/left-out`, { offset: outcomes.length }, signal);
    if (fresh.length || !outcomes.length)
      fill(leftOut, reasons((outcomes = [...outcomes, ...fresh])));
    if (!isOver(job)) return;
    await indexChanged();
    if (!job.result) return `${counted(job.indexed, "page")} added before it stopped.`;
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
      ? await intake(context, { route: "/pages", verb: "Add", hint, onjob })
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
        h("form", { onsubmit }, prefix, h("button", { class: "button" }, "Remove all of these")),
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
      narrowingField(
        text,
        "Part of a URL or title",
        (typed) => ((text = typed), draw().catch(fail)),
      ),
    ),
    list,
    below,
  );
}

/** A removal may wait long behind an addition, so it shows in every view until it is over. */
async function erase(what, name, question, detail) {
  if (await confirmed(question, detail, "Remove")) await watchRemoval(remove("/pages", what), name);
}

async function watchRemoval(started, name) {
  const say = notice();
  let key = null;
  try {
    const job = await started;
    sessionStorage.setItem((key = REMOVAL + job.id), name);
    const progress = new Progress(`Removing ${name}…`, () => remove(`/jobs/${job.id}`));
    say(progress.element);
    const { result, error, stopping } = await followed(job, progress.show);
    await indexChanged();
    if (error) throw { message: error };
    const removed =
      result &&
      `${stopping ? "It was too late to cancel. " : ""}Removed ${counted(result.length, "capture")}.`;
    conclude(say, h("p", {}, removed ?? "Nothing was removed."));
    setTimeout(say, SHOWN_FOR);
  } catch (error) {
    conclude(say, problemOf(error));
  }
  sessionStorage.removeItem(key);
}

/** Those that were under way when the page was reloaded. */
export function resumeRemovals() {
  for (const [key, name] of Object.entries(sessionStorage)) {
    if (!key.startsWith(REMOVAL)) continue;
    sessionStorage.removeItem(key);
    watchRemoval(get(`/jobs/${key.slice(REMOVAL.length)}`), name);
  }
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
        h("span", { class: `tag ${status}` }, reasonOf(reason)),
        h("b", {}, shortUrl(url)),
        h("span", { class: "note" }, prose(sentence(detail))),
      ),
    ),
  );
