// What is known of each tab, which its icon shows. The worker may be stopped at any time, so this
// is in the session's storage, which is in memory and closed to content scripts.

import { call, Offline } from "./server.js";

const BADGES = {
  imitation: ["!", "#b3362b", "this page imitates one that you protect"],
  suspicious: ["?", "#a85a0c", "this page resembles one that you protect"],
  own: ["✓", "#1d7a45", "this site is protected"],
  failed: ["…", "#5f676e", "this page could not be checked"],
  offline: ["off", "#5f676e", "the server does not answer, so no page is checked"],
};

export const recall = async (key) => (await chrome.storage.session.get(key))[key];
export const keep = (key, value) => chrome.storage.session.set({ [key]: value });
export const forget = (...keys) => chrome.storage.session.remove(keys);

/** A page's origin. A local file has none, so its address stands in. */
export function siteOf({ url }) {
  const origin = URL.parse(url)?.origin;
  return origin?.startsWith("http") ? origin : (url ?? "");
}

/** It is undefined once the tab has gone to another site. */
export async function statusOf(tab) {
  const state = await recall(`status ${tab.id}`);
  return state?.site === siteOf(tab) ? state : undefined;
}

export async function setStatus(tab, status, detail = "") {
  await keep(`status ${tab.id}`, { site: siteOf(tab), status, detail });
  await setBadge(status, tab.id).catch(() => {}); // the tab may be closed
}

/** Asks before each picture is taken, so that none goes to another program on the same port. */
export async function greetServer() {
  try {
    const answer = await call("hello");
    await setBadge(null);
    return answer;
  } catch (error) {
    if (error instanceof Offline) await setBadge("offline");
    throw error;
  }
}

/** With no `tabId` it is for all tabs that have no badge of their own. */
async function setBadge(status, tabId) {
  const [text, color, meaning] = BADGES[status] ?? [tabId ? null : ""];
  await Promise.all([
    chrome.action.setBadgeText({ tabId, text }),
    chrome.action.setTitle({
      tabId,
      title: meaning ? `websim: ${meaning}` : tabId ? "" : "websim",
    }),
    color && chrome.action.setBadgeBackgroundColor({ tabId, color }),
  ]);
}

export const LATE = 0;

/** Null if the frame has no content script or is gone, and `LATE` if it is busy. */
export function order(tabId, frame, message, seconds = 10) {
  return Promise.race([
    chrome.tabs.sendMessage(tabId, message, frame).catch(() => null),
    new Promise((resolve) => setTimeout(resolve, 1000 * seconds, LATE)),
  ]);
}

export const TOP = { frameId: 0 };
