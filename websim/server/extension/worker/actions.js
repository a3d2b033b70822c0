// What is asked of the server about a tab: a check, its protection, and pages like it.

import { capture } from "./capture.js";
import { dismiss, isWarning, noticeOn, raise, show } from "./notices.js";
import { call, Offline } from "./server.js";
import { greetServer, recall, setStatus, siteOf } from "./tabs.js";
import { countVisit, neverOffer } from "./visits.js";

const MOST_COVERED = 0.5; // with more painted over, a page is not called clean

const isWeb = (url) => /^https?:/.test(url);

/** A path, a query and a fragment may all hold what was typed, and the site is enough here. */
function withSiteOnly(seen) {
  const site = siteOf(seen);
  return { ...seen, url: isWeb(site) ? `${site}/` : null };
}

/** Returns the verdict's status, or null if the page should ask again. */
export function check(tab, frameId) {
  return navigator.locks.request(`check ${tab.id}`, { ifAvailable: true }, async (lock) => {
    if (!lock || !tab.active) return null;
    const notice = await noticeOn(tab);
    if (isWarning(notice)) {
      await setStatus(tab, notice.kind, notice.original.url);
      await show(notice);
      return notice.kind;
    }
    try {
      return await judge(tab, frameId);
    } catch (error) {
      await setStatus(tab, error instanceof Offline ? null : "failed", error.message);
      return null;
    }
  });
}

async function judge(tab, frameId) {
  const site = siteOf(tab);
  const { pages, names } = await greetServer();
  const { seen, covered, isWhole = true } = pages ? await capture(tab.id, names, frameId) : {};
  if (seen && siteOf(seen) !== site) return null;
  const { status, original } = seen ? await call("match", withSiteOnly(seen)) : { status: "clean" };
  if (status === "clean" && covered > MOST_COVERED)
    throw new Error("most of it may hold what you typed, so it was left out; check its address");
  if (original) await neverOffer(site);
  if (siteOf(await chrome.tabs.get(tab.id)) !== site) return null;
  await setStatus(tab, status, original?.url);
  if (original) {
    const accepted = await recall(`accepted ${site}`);
    if (accepted !== status && accepted !== "imitation")
      await raise(tab, { kind: status, original, picture: seen.picture });
  } else if (status === "clean" && isWeb(site) && (await countVisit(site))) {
    await raise(tab, { kind: "offer" });
  }
  return isWhole || status === "own" ? status : null;
}

export async function protect(tab) {
  if (isWarning(await noticeOn(tab))) throw new Error("answer the warning on this page first");
  await withdrawOffer(tab); // or it would be in the picture
  const { names } = await greetServer();
  const { seen } = await capture(tab.id, names);
  if (!isWeb(seen.url)) throw new Error("only a web page can be protected here");
  if (siteOf(seen) !== siteOf(tab)) throw new Error("the tab went to another site; try again");
  // A warning leads to this address, so it keeps its path and route, but no parameters.
  const { origin, pathname, hash } = new URL(seen.url);
  const route = /^#!?\/[^?&=;]*(?=$|[?;])/.exec(hash)?.[0] ?? "";
  await call("protect", { ...seen, url: origin + pathname.replace(/;[^/]*/g, "") + route });
  await setStatus(tab, "own");
}

export async function similar(tab) {
  const { pages, names } = await greetServer();
  if (!pages) return [];
  return call("similar", withSiteOnly((await capture(tab.id, names)).seen));
}

export async function withdrawOffer(tab) {
  if (!isWarning(await noticeOn(tab))) await dismiss(tab.id);
}

export async function acceptOffer(tab) {
  const outcome = await protect(tab).then(
    () => ({ isDone: true }),
    (error) => ({ problem: error.message }),
  );
  if (siteOf(await chrome.tabs.get(tab.id)) === siteOf(tab))
    await raise(tab, { kind: "offer", ...outcome });
}
