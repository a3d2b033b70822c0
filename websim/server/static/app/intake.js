// The form that takes files, folders and URLs for a job, and shows that job's progress.

import { followed, get, post, remove } from "./api.js";
import { button, fill, h, icon, prose } from "./dom.js";
import { chooseFiles, nameOf, sendFolder } from "./files.js";
import { counted } from "./names.js";
import { keep, kept, noteAsLeft, remember } from "./router.js";
import { Progress, problemOf } from "./states.js";

// By route, the job that is being started. Its upload goes on while another view is shown.
const starting = new Map();
addEventListener("beforeunload", (event) => {
  if ([...starting.values()].some(({ isOver }) => !isOver)) event.preventDefault();
});

/** Sends the files, if `given` has any, and starts the job. A second try sends only what is missing. */
function start(route, about, given) {
  const stopping = new AbortController();
  const { signal } = stopping;
  const text = given.files ? `Sending ${nameOf(given.files)}…` : "Sending…";
  const progress = new Progress(text, given.files && (() => stopping.abort()));
  const send = async () => {
    if (given.files)
      given.json ??= { folder: await sendFolder(given.files, about, signal, progress.showBytes) };
    try {
      return await post(route, given.options, { json: given.json });
    } catch (error) {
      if (error.status !== 404 || !given.files) throw error;
      given.json = { folder: await sendFolder(given.files, about, signal, progress.showBytes) };
      return post(route, given.options, { json: given.json });
    }
  };
  const attempt = { given, progress, job: send().finally(() => (attempt.isOver = true)) };
  const { pathname } = location;
  // The view reports a failure, now or when it is shown again.
  attempt.job.then(
    ({ id }) => noteAsLeft(pathname, { job: id }, null),
    () => {},
  );
  starting.set(route, attempt);
}

/**
 * `route` starts the job, and `verb` says what it does. `onjob` is told each state of the job,
 * also of one that the address names, and may return a line that sums it up.
 */
export async function intake(
  { about, parameters, signal, takeDrops },
  { route, verb, hint, onjob },
) {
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
  const firstState = Promise.withResolvers();
  let isBusy = false;

  const follow = async (started, given) => {
    const progress = new Progress(`${verb}ing…`, () => remove(`/jobs/${started.id}`));
    fill(status, progress.element);
    let summary;
    const tell = async (job) => {
      progress.show(job);
      summary = await onjob(job);
      firstState.resolve();
    };
    const job = await followed(started, tell, signal);
    fill(
      status,
      job.error && problemOf({ message: job.error }),
      given &&
        job.error?.includes("--no-sandbox") &&
        button(`${verb} them without the sandbox`, () =>
          submit({ ...given, options: { no_sandbox: true } }),
        ),
      h("p", {}, job.status === "cancelled" && "Cancelled. ", summary),
      job.warnings.map((message) => problemOf({ message })),
    );
  };
  const run = async (work, again) => {
    isBusy = true;
    try {
      await work();
    } catch (error) {
      if (signal.aborted) return firstState.resolve();
      if (error.isLostJob) remember({ job: null, verdict: null });
      if (error.name === "AbortError") fill(status, h("p", {}, "Cancelled. Nothing was sent."));
      else fill(status, problemOf(error), error.isPassing && button("Try again", again));
    }
    firstState.resolve();
    isBusy = false;
  };
  const resume = (id) =>
    run(
      async () => follow(await get(`/jobs/${id}`, {}, signal)),
      () => resume(id),
    );
  const awaitStart = () => {
    const { given, progress, job } = starting.get(route);
    let id = null;
    const work = async () => {
      fill(status, progress.element);
      firstState.resolve();
      const { isPassing } = await job.catch((error) => error);
      signal.throwIfAborted();
      if (!isPassing) starting.delete(route);
      const started = await job;
      remember({ job: (id = started.id), verdict: null });
      await follow(started, given);
    };
    run(work, () => (id ? resume(id) : submit(given)));
  };
  const submit = (given) => {
    if (isBusy) return status.append(problemOf({ message: "wait for this job, or cancel it" }));
    start(route, about, given);
    awaitStart();
  };
  const sendFiles = (files) => submit({ files });
  const onsubmit = (event) => {
    event.preventDefault();
    submit({ json: { url_list: list.value } });
  };

  takeDrops(sendFiles);
  if (starting.has(route)) awaitStart();
  else if (parameters.job) resume(parameters.job);
  else firstState.resolve();
  await firstState.promise;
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
