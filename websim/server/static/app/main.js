import { clustersView } from "../views/clusters.js";
import { compareView } from "../views/compare.js";
import { gameView } from "../views/game.js";
import { homeView } from "../views/home.js";
import { searchView } from "../views/search.js";
import { fill, icon, isTyping } from "./dom.js";
import { acceptDrops, finder } from "./finder.js";
import { startRouter } from "./router.js";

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

addEventListener("keydown", (event) => {
  if (event.key !== "/" || isTyping(event)) return;
  event.preventDefault();
  (
    document.querySelector(".finder.large input") ?? document.querySelector(".finder input")
  ).select();
});

setUpTheme();
fill(document.getElementById("finder"), finder());
acceptDrops();
startRouter({
  "/": homeView,
  "/search": searchView,
  "/compare": compareView,
  "/clusters": clustersView,
  "/game": gameView,
});
