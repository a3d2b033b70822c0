// Which sites the user keeps signing in to. The counts never leave the browser.

const DAYS_BEFORE_OFFER = 3; // days and not visits, since a page can reload itself
const DAYS_KEPT = 30; // after a site's last visit
const MOST_SITES = 1000;

const today = () => Math.floor((Date.now() / 60_000 - new Date().getTimezoneOffset()) / (24 * 60));

/** So short that it tells a user's sites apart, but fits many others too. */
async function hashOf(site) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(site));
  return new DataView(digest).getUint32(0) >>> 8;
}

async function rewrite(change) {
  if (chrome.extension.inIncognitoContext) return;
  await navigator.locks.request("visits", async () => {
    const { visits = [] } = await chrome.storage.local.get("visits");
    const recent = visits.filter(({ day }) => today() - day < DAYS_KEPT);
    await chrome.storage.local.set({ visits: change(recent).slice(-MOST_SITES) });
  });
}

async function update(site, change) {
  const hash = await hashOf(site);
  await rewrite((visits) => {
    const before = visits.find((each) => each.hash === hash) ?? { hash, days: 0 };
    const after = { ...before, ...change(before), day: today() };
    return [...visits.filter((each) => each !== before), after];
  });
}

/** Returns whether to offer to protect the page, which is at most once a day. */
export async function countVisit(site) {
  let isDue = false;
  await update(site, ({ days, day, neverOffer }) => {
    if (neverOffer || day === today()) return {};
    isDue = days + 1 >= DAYS_BEFORE_OFFER;
    return { days: Math.min(days + 1, DAYS_BEFORE_OFFER) };
  });
  return isDue;
}

export const neverOffer = (site) => update(site, () => ({ neverOffer: true }));
export const expireVisits = () => rewrite((visits) => visits);
