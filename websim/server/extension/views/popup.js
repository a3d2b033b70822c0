import { ask, element, find, hostOf, isWeb, jpeg, sentence } from "./view.js";

const [{ id: tabId, url }] = await chrome.tabs.query({ active: true, currentWindow: true });

function describe({ problem, pages, status, detail }) {
  if (status === "imitation") return ["This page is an imitation", `it copies ${hostOf(detail)}`];
  if (status === "suspicious") return ["This page is suspicious", `it resembles ${hostOf(detail)}`];
  if (problem) return ["No page is being checked", problem];
  if (!pages)
    return ["Nothing is protected yet", "open a sign-in page that you trust, and protect it"];
  if (status === "own") return ["This site is protected", `you are on ${hostOf(url)}`];
  if (status === "failed") return ["This page could not be checked", detail];
  if (status === "clean")
    return ["No imitation found", "this page is like none of those that you protect"];
  return ["Watching for imitations", "a page is checked when it shows a password field"];
}

async function draw() {
  const state = await ask("state", { tabId });
  const [heading, advice] = describe(state);
  const wasWarned = state.status === "imitation" || state.status === "suspicious";
  find("state").className = state.problem && !wasWarned ? "" : (state.status ?? "");
  find("heading").textContent = heading;
  find("advice").replaceChildren(...sentence(advice));
  find("count").textContent = state.pages
    ? `${state.pages.toLocaleString("en")} ${state.pages === 1 ? "page" : "pages"} protected`
    : "";
  find("buttons").disabled = Boolean(state.problem) || state.isWarning;
  find("protect").disabled = !isWeb(url);
  find("protect").textContent = wasWarned ? "Protect it anyway" : "Protect this page";
  find("protect").classList.toggle("primary", !wasWarned);
  find("similar").disabled = !state.pages;
}

function hitOf({ url, title, picture }) {
  const link = isWeb(url) ? { href: url, target: "_blank", rel: "noreferrer", title: url } : {};
  const thumbnail = picture ? element("img", { src: jpeg(picture), alt: "" }) : element("i");
  const words = element("span", {}, element("b", {}, title || url), hostOf(url));
  return element("li", {}, element("a", link, thumbnail, words));
}

/** `work` returns what to say at its end. */
function onClick(id, meanwhile, work) {
  find(id).onclick = async () => {
    find("buttons").disabled = true;
    find("hits").replaceChildren();
    Object.assign(find("outcome"), { className: "", textContent: meanwhile });
    try {
      find("outcome").textContent = await work();
    } catch (error) {
      find("outcome").className = "problem";
      find("outcome").replaceChildren(...sentence(error.message));
    }
    await draw();
  };
}

onClick("protect", "Protecting…", async () => {
  await ask("protect", { tabId });
  return "Protected. You will be warned of pages that imitate it.";
});
onClick("similar", "Searching…", async () => {
  const hits = await ask("similar", { tabId });
  find("hits").append(...hits.map(hitOf));
  return hits.length ? "" : "The index has no page like this one.";
});
await draw();
