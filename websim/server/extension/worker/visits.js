// Which sites the user keeps signing in to. The counts never leave the browser.

const DAYS_BEFORE_OFFER = 3; // days and not visits, since a page can reload itself
const MOST_SITES = 1000;

async function update(site, change) {
  if (chrome.extension.inIncognitoContext) return {};
  return navigator.locks.request("visits", async () => {
    const { visits = [] } = await chrome.storage.local.get("visits");
    const before = visits.find((each) => each.site === site) ?? { site, days: 0 };
    const after = { ...before, ...change(before) };
    const others = visits.filter((each) => each !== before).slice(1 - MOST_SITES);
    await chrome.storage.local.set({ visits: [...others, after] });
    return after;
  });
}

/** Returns whether to offer to protect the page, which is at most once a day. */
export async function countVisit(site) {
  const today = new Date().toDateString();
  const { days, isNewDay, neverOffer } = await update(site, ({ days, day }) => ({
    days: days + (day !== today),
    day: today,
    isNewDay: day !== today,
  }));
  return isNewDay && days >= DAYS_BEFORE_OFFER && !neverOffer;
}

export const neverOffer = (site) => update(site, () => ({ neverOffer: true }));
