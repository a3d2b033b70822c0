// The form that takes files, folders and URLs for a job, and shows that job's progress.

import { followed, get, post, remove } from "./api.js";
import { button, counted, fill, h, icon } from "./dom.js";
import { chooseFiles, nameOf, sendFolder } from "./files.js";
import { keep, kept, remember } from "./router.js";
import { problemOf, progressBar, prose, sentence } from "./states.js";

/**
 * `route` starts the job, and `verb` says what it does. `onjob` is told each state of the job,
 * also of one that the address names, and may return a line that sums it up.
 */
export function intake({ about, parameters, signal, takeDrops }, { route, verb, hint, onjob }) {
  const status = h("div", { class: "job", role: "status" });
  const list = h("textarea", {
    rows: 2,
    "aria-label": "URLs, one a line",
    placeholder: "Or paste URLs, one a line",
    spellcheck: "false",
    required: true,
    oninput: () => keep({ urls: list.value }),
  });
  list.value = kept().urls ?? "";
  let isBusy = false;

  const working = (text, oncancel) => {
    const [bar, onprogress] = progressBar();
    fill(status, h("div", { class: "row" }, h("span", {}, text), bar, button("Cancel", oncancel)));
    return onprogress;
  };
  const follow = async (started, json) => {
    const onprogress = working(`${verb}ing…`, () => remove(`/jobs/${started.id}`).catch(() => {}));
    let summary;
    const tell = async (job) => (onprogress(job), (summary = await onjob(job)));
    const job = await followed(started, tell, signal);
    fill(
      status,
      job.status === "cancelled" && h("p", {}, "Cancelled. What was finished is kept."),
      job.error && problemOf({ message: job.error }),
      json &&
        job.error?.includes("--no-sandbox") &&
        button(`${verb} them without the sandbox`, () =>
          run(() => start(json, { no_sandbox: true })),
        ),
      summary && h("p", {}, summary),
      job.warnings.map((warning) => h("p", { class: "problem" }, prose(sentence(warning)))),
    );
  };
  const run = async (work) => {
    if (isBusy) return status.append(problemOf({ message: "wait for this job, or cancel it" }));
    isBusy = true;
    try {
      await work();
    } catch (error) {
      if (error.name === "AbortError") fill(status, h("p", {}, "Cancelled."));
      else if (error.isLostJob) fill(status, h("p", {}, "The server no longer keeps that job."));
      else
        fill(
          status,
          problemOf(error),
          button("Try again", () => run(work)),
        );
    }
    isBusy = false;
  };
  const start = async (json, options = {}) => {
    const job = await post(route, options, { json, signal });
    remember({ job: job.id });
    await follow(job, json);
  };
  const sendFiles = (files) =>
    run(async () => {
      const sending = new AbortController();
      const onprogress = working(`Sending ${nameOf(files)}…`, () => sending.abort());
      const either = AbortSignal.any([signal, sending.signal]);
      await start({ folder: await sendFolder(files, about, either, onprogress) });
    });
  const onsubmit = (event) => {
    event.preventDefault();
    run(() => start({ url_list: list.value }));
  };

  takeDrops(sendFiles);
  if (parameters.job) run(async () => follow(await get(`/jobs/${parameters.job}`, {}, signal)));
  return h(
    "section",
    { class: "panel intake" },
    h(
      "div",
      { class: "row" },
      icon("upload"),
      h("p", {}, hint),
      button("Choose files", () => chooseFiles(sendFiles, { multiple: true })),
      button("Choose a folder", () => chooseFiles(sendFiles, { webkitdirectory: true })),
    ),
    about.allow_fetch
      ? h("form", { onsubmit }, list, h("button", { class: "button primary" }, `${verb} URLs`))
      : h(
          "p",
          { class: "note" },
          prose("To paste URLs too, start the server with `--allow-fetch`."),
        ),
    status,
  );
}

/** Such as "3 pages added, 1 failed", from the counts that are not 0. */
export function tally(noun, counts) {
  const found = Object.entries(counts).filter(([, count]) => count);
  const phrases = found.map(
    ([name, count], place) =>
      `${place ? count.toLocaleString("en") : counted(count, noun)} ${name}`,
  );
  return phrases.length ? `${phrases.join(", ")}.` : "";
}
