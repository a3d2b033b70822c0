// Calls to the server's HTTP API.

import { signedIn } from "./session.js";

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
    /** The server was restarted, or has kept only later jobs. */
    this.isLostJob = status === 404 && message.startsWith("there is no job");
    if (this.isLostJob)
      this.message = "the server was restarted, or no longer keeps this result; start it anew";
  }

  /** The same request may work later. */
  get isPassing() {
    return !this.status || this.status === 408 || this.status >= 429;
  }
}

const TIMEOUT = 20; // seconds
const LONG_TIMEOUT = 300; // for a request that carries a file, or renders a page

/** A path with a query string. Empty values are left out. */
export function address(path, parameters = {}) {
  const given = Object.entries(parameters)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value || value === 0);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** Gives JSON parsed, and anything else as a `File`. A call that needs the token waits for it. */
async function call(method, path, parameters, request = {}) {
  const { json, signal, ...options } = request;
  const body = json && {
    body: JSON.stringify(json),
    headers: { "Content-Type": "application/json" },
  };
  const seconds = options.body || /^\/uploads|\/report$/.test(path) ? LONG_TIMEOUT : TIMEOUT;
  const stop = AbortSignal.any([AbortSignal.timeout(1000 * seconds), signal].filter(Boolean));
  let response, answer;
  try {
    const url = address(`/api${path}`, parameters);
    response = await fetch(url, { method, signal: stop, ...options, ...body });
    if (response.status === 204) return null;
    const { headers } = response;
    answer = headers.get("content-type")?.includes("json")
      ? await response.json()
      : new File([await response.blob()], headers.get("content-disposition")?.split('"')[1] ?? "");
  } catch {
    signal?.throwIfAborted();
    const cause = stop.aborted ? `gave no answer in ${seconds} seconds` : "does not answer";
    throw new ApiError(0, `the server ${cause}; check that \`websim serve\` still runs`);
  }
  if (response.ok) return answer;
  if (response.status !== 401 || path === "/session")
    throw new ApiError(response.status, answer.error ?? `the server answered ${response.status}`);
  await signedIn((token) =>
    post("/session", {}, { headers: { Authorization: `Bearer ${token}` } }),
  );
  return call(method, path, parameters, request);
}

export const get = (path, parameters, signal) => call("GET", path, parameters, { signal });
export const post = (...request) => call("POST", ...request);
export const put = (...request) => call("PUT", ...request);
export const remove = (...request) => call("DELETE", ...request);

export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) =>
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), milliseconds),
  );
}

export const isOver = (job) => job.status !== "queued" && job.status !== "running";

/** Tells `onprogress` each state of a job, the last one too, and returns that. */
export async function followed(job, onprogress, signal) {
  while ((await onprogress(job), !isOver(job))) {
    await pause(300, signal);
    job = await get(`/jobs/${job.id}`, {}, signal);
  }
  return job;
}

/** Follows a job that has to succeed. */
export async function finished(job, onprogress, signal) {
  job = await followed(job, onprogress, signal);
  if (job.status !== "done") throw new ApiError(422, job.error ?? "the job was cancelled");
  return job;
}

let indexVersion = null;
export const setIndexVersion = (version) => (indexVersion = version);

// A page that is rendered again keeps its id, and a browser reuses a picture within one document.
export const screenshotOf = (id) => address(`/api/pages/${id}/screenshot`, { v: indexVersion });
export const wireframeOf = (id, full) =>
  address(`/api/pages/${id}/wireframe`, { full, v: indexVersion });
