// Who may ask for what. Only this worker holds the token and talks to the server.

import { acceptOffer, check, protect, similar, withdrawOffer } from "./actions.js";
import { dismiss, isWarning, noticeAt, noticeOn, openBeside, show, showApart } from "./notices.js";
import { forget, greetServer, keep, order, statusOf } from "./tabs.js";
import { forgetTyping, rememberTyping } from "./typing.js";
import { expireVisits, neverOffer } from "./visits.js";

// A content script lives in the page's process, so it learns only its own tab's status.
const FROM_PAGE = {
  check,
  typed: (tab, _frameId, message) => rememberTyping(tab.id, message),
  passwordGone: withdrawOffer, // what shows after signing in is not to be protected
  obstructed: async (tab) => showApart(await noticeOn(tab)),
};

const FROM_NOTICE = {
  notice: (notice) => notice,
  obstructed: showApart,
  async goOn({ tabId, site, kind }) {
    await keep(`accepted ${site}`, kind);
    await dismiss(tabId);
    await chrome.tabs.update(tabId, { active: true });
  },
  // A new tab, since a page can cancel a navigation of its own, and its opener can undo one.
  async leave({ tabId, original }, { toOriginal }) {
    const url = toOriginal && /^https?:/.test(original.url) ? original.url : undefined;
    await openBeside(await chrome.tabs.get(tabId), url);
    await chrome.tabs.remove(tabId);
  },
  accept: async ({ tabId }) => acceptOffer(await chrome.tabs.get(tabId)),
  async decline({ tabId, site }, { forever }) {
    if (forever) await neverOffer(site);
    await dismiss(tabId);
  },
};

const FROM_POPUP = {
  async state(tab) {
    const server = await greetServer().catch((error) => ({ problem: error.message }));
    return { ...server, ...(await statusOf(tab)), isWarning: isWarning(await noticeOn(tab)) };
  },
  protect,
  similar,
};

async function answer(message, { origin, url, tab, frameId }) {
  if (origin !== location.origin) return FROM_PAGE[message.type](tab, frameId, message);
  if (new URL(url).pathname === "/views/popup.html")
    return FROM_POPUP[message.type](await chrome.tabs.get(message.tabId));
  return FROM_NOTICE[message.type](await noticeAt(url), message);
}

chrome.runtime.onMessage.addListener((message, sender, respond) => {
  answer(message, sender).then(
    (result) => respond({ result }),
    (error) => respond({ error: error.message }),
  );
  return true;
});

chrome.tabs.onActivated.addListener(async ({ tabId }) => {
  const wasOffline = await chrome.action.getBadgeText({});
  if (wasOffline) greetServer().catch(() => {});
  const notice = await noticeOn(await chrome.tabs.get(tabId));
  if (isWarning(notice)) await show(notice);
  else await order(tabId, {}, { type: "checkSoon" });
});

chrome.tabs.onRemoved.addListener((tabId) => {
  forget(`status ${tabId}`);
  forgetTyping(tabId);
  dismiss(tabId);
});

chrome.runtime.onStartup.addListener(() => greetServer().catch(() => {}));
chrome.runtime.onStartup.addListener(expireVisits);

// Chromium gives content scripts only to the pages that it loads from now on.
chrome.runtime.onInstalled.addListener(async () => {
  greetServer().catch(() => {});
  const [{ js: files }] = chrome.runtime.getManifest().content_scripts;
  for (const { id: tabId } of await chrome.tabs.query({ url: "*://*/*", status: "complete" }))
    chrome.scripting.executeScript({ target: { tabId, allFrames: true }, files }).catch(() => {});
});
