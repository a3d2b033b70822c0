// Calls to the server's HTTP API.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A path with a query string. Empty values are left out. */
export function address(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

async function call(path, parameters, options) {
  let response;
  try {
    response = await fetch(address(`/api${path}`, parameters), options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError(0, "the server does not answer; check that `websim serve` still runs");
  }
  if (response.ok) return response.status === 204 ? null : response.json();
  const failure = await response.json().catch(() => ({}));
  throw new ApiError(response.status, failure.error ?? `the server answered ${response.status}`);
}

export const get = (path, parameters, signal) => call(path, parameters, { signal });

export function post(path, parameters, { json, ...options } = {}) {
  const body = json && {
    body: JSON.stringify(json),
    headers: { "Content-Type": "application/json" },
  };
  return call(path, parameters, { method: "POST", ...options, ...body });
}

export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) =>
    setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), milliseconds),
  );
}

/** Follows a job to its end, and returns it. */
export async function finished(job, onprogress, signal) {
  while (job.status === "queued" || job.status === "running") {
    onprogress(job);
    await pause(300, signal);
    job = await get(`/jobs/${job.id}`, {}, signal);
  }
  if (job.status !== "done") throw new ApiError(500, job.error ?? "the job was cancelled");
  return job;
}

export const screenshotOf = (id) => `/api/pages/${id}/screenshot`;
