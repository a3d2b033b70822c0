// Calls to the user's own server, which `websim extension` names in settings.json.

const PATIENCE = { hello: 5, match: 60, similar: 60, protect: 120 }; // seconds

export class Offline extends Error {}

async function settings() {
  try {
    return await (await fetch("/settings.json")).json();
  } catch {
    throw new Offline("this folder is not set up; load the one that `websim extension` writes");
  }
}

/** Always a POST, since only that tells the server which extension is calling. */
export async function call(route, body = {}) {
  const { server, token, command } = await settings();
  let response, answer;
  try {
    response = await fetch(`${server}/api/extension/${route}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      credentials: "omit",
      redirect: "error",
      signal: AbortSignal.timeout(1000 * PATIENCE[route]),
    });
    answer = await response.json();
  } catch {
    throw new Offline(`websim does not answer at ${server}; start it with \`${command}\``);
  }
  if (response.ok && (route !== "hello" || answer?.name === "websim")) return answer;
  const cause = answer?.error ?? `${server} is not websim; start that with \`${command}\``;
  throw new (route === "hello" ? Offline : Error)(cause);
}
