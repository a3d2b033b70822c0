import { changesView } from "../views/changes.js";
import { clustersView } from "../views/clusters.js";
import { compareView } from "../views/compare.js";
import { duplicatesView } from "../views/duplicates.js";
import { gameView } from "../views/game.js";
import { homeView } from "../views/home.js";
import { pagesView, resumeRemovals } from "../views/pages.js";
import { partsView } from "../views/parts.js";
import { redirectsView } from "../views/redirects.js";
import { searchView } from "../views/search.js";
import { triageView } from "../views/triage.js";
import { remove } from "./api.js";
import { fill, guardDoubleClicks, icon, onKeys } from "./dom.js";
import { acceptDrops } from "./files.js";
import { finder, searchByFiles } from "./finder.js";
import { saved } from "./notices.js";
import { dropHandler, present, startRouter } from "./router.js";

function setUpTheme() {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  style.colorScheme = localStorage.getItem("websim.theme") ?? "";
  fill(document.getElementById("theme"), icon("theme")).addEventListener("click", () => {
    // One click leaves the system's choice, and the next goes back to following it.
    const other = system.matches ? "light" : "dark";
    style.colorScheme = style.colorScheme === other ? "" : other;
    localStorage.setItem("websim.theme", style.colorScheme);
    dispatchEvent(new Event("theme"));
  });
  system.addEventListener("change", () => dispatchEvent(new Event("theme")));
}

const focusFinder = () =>
  (
    document.querySelector(".finder.large input") ?? document.querySelector(".finder input")
  ).select();

onKeys((key) => key === "/" && focusFinder);
setUpTheme();
fill(document.getElementById("finder"), finder());
fill(document.getElementById("sign-out"), icon("lock")).addEventListener("click", () =>
  present(
    () =>
      saved()
        .then(() => remove("/session"))
        .then(() => (sessionStorage.clear(), location.reload())),
    "Signing out…",
  ),
);
guardDoubleClicks();
resumeRemovals();
acceptDrops((files, target) => (dropHandler() ?? searchByFiles)(files, target));
startRouter({
  "/": homeView,
  "/search": searchView,
  "/compare": compareView,
  "/clusters": clustersView,
  "/parts": partsView,
  "/duplicates": duplicatesView,
  "/changes": changesView,
  "/redirects": redirectsView,
  "/triage": triageView,
  "/pages": pagesView,
  "/game": gameView,
});
