// A tab's notice is a warning or an offer. It stays until the user answers it or leaves the site.

import { forget, keep, order, recall, siteOf, TOP } from "./tabs.js";

const VIEWS = { imitation: "warning", suspicious: "warning", offer: "offer" };

export const isWarning = (notice) => VIEWS[notice?.kind] === "warning";

// Only a frame that was given the secret gets the notice, so a page gains nothing by making one.
const pathOf = ({ kind, tabId, secret }) => `views/${VIEWS[kind]}.html#${tabId}/${secret}`;

export async function noticeOn(tab) {
  const notice = await recall(`notice ${tab.id}`);
  return notice?.site === siteOf(tab) ? notice : undefined;
}

/** The notice that the view at this URL shows. */
export async function noticeAt(url) {
  const [tabId, secret] = new URL(url).hash.slice(1).split("/");
  const notice = await recall(`notice ${tabId}`);
  if (!notice || notice.secret !== secret) throw new Error("the page that this was about is gone");
  return notice;
}

export async function raise(tab, content) {
  const notice = { ...content, tabId: tab.id, site: siteOf(tab), secret: crypto.randomUUID() };
  await keep(`notice ${tab.id}`, notice);
  await show(notice);
}

export async function show(notice) {
  const [url, modal] = [chrome.runtime.getURL(pathOf(notice)), isWarning(notice)];
  await order(notice.tabId, TOP, { type: "showOverlay", url, modal });
  if (!modal) return;
  // A page's headers can keep the frame from loading, or from running.
  const question = { type: "isOverlay", secret: notice.secret };
  if (!(await chrome.runtime.sendMessage(question).catch(() => false))) await showApart(notice);
}

/** In a tab of its own, which the page cannot touch. */
export function showApart({ tabId, secret }) {
  return navigator.locks.request("apart", async () => {
    const tab = await chrome.tabs.get(tabId);
    const notice = await noticeOn(tab);
    if (notice?.secret !== secret || !tab.active) return;
    order(tabId, TOP, { type: "hideOverlay" });
    const shown = notice.apart && chrome.tabs.update(notice.apart, { active: true });
    if (await shown?.catch(() => null)) return;
    const { id } = await openBeside(tab, `${location.origin}/${pathOf(notice)}`);
    await keep(`notice ${tabId}`, { ...notice, apart: id });
  });
}

export const openBeside = ({ windowId, index }, url) =>
  chrome.tabs.create({ url, windowId, index: index + 1 }).catch(() => chrome.tabs.create({ url }));

export async function dismiss(tabId) {
  const notice = await recall(`notice ${tabId}`);
  if (!notice) return;
  await forget(`notice ${tabId}`);
  await order(tabId, TOP, { type: "hideOverlay" }, 1);
  if (notice.apart) await chrome.tabs.remove(notice.apart).catch(() => {});
}
