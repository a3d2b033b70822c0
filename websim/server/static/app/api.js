// Calls to the server's HTTP API.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** The server was restarted, or has kept only later jobs. */
  get isLostJob() {
    return this.status === 404 && this.message.startsWith("there is no job");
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

async function call(method, path, parameters, { json, signal, ...options } = {}) {
  const body = json && {
    body: JSON.stringify(json),
    headers: { "Content-Type": "application/json" },
  };
  const seconds = options.body || path.startsWith("/uploads") ? LONG_TIMEOUT : TIMEOUT;
  const stop = AbortSignal.any([AbortSignal.timeout(1000 * seconds), signal].filter(Boolean));
  let response, answer;
  try {
    const url = address(`/api${path}`, parameters);
    response = await fetch(url, { method, signal: stop, ...options, ...body });
    answer = await response.text();
  } catch {
    signal?.throwIfAborted();
    const cause = stop.aborted ? `gave no answer in ${seconds} seconds` : "does not answer";
    throw new ApiError(0, `the server ${cause}; check that \`websim serve\` still runs`);
  }
  const isJson = response.headers.get("content-type")?.includes("json");
  const parsed = isJson && answer ? JSON.parse(answer) : null;
  if (response.ok) return parsed;
  throw new ApiError(response.status, parsed?.error ?? `the server answered ${response.status}`);
}

export const get = (path, parameters, signal) => call("GET", path, parameters, { signal });
export const post = (...request) => call("POST", ...request);
export const put = (...request) => call("PUT", ...request);
export const remove = (...request) => call("DELETE", ...request);

export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) =>
    setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), milliseconds),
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

export const screenshotOf = (id) => `/api/pages/${id}/screenshot`;
