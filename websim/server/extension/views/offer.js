import { ask, element, find, hostOf, sentence, watchVisibility } from "./view.js";

const { site, isDone, problem } = await ask("notice");
const host = element("b", {}, hostOf(site));
if (isDone || problem) {
  find("heading").textContent = isDone ? "This page is protected" : "That did not work";
  find("advice").append(
    ...(isDone ? ["You will be warned of pages that imitate ", host, "."] : sentence(problem)),
  );
  find("accept").hidden = find("never").hidden = true;
  find("later").textContent = "Close";
} else {
  find("advice").append("If ", host, " is the real site, protect it to be warned of copies.");
}
find("accept").onclick = () => ask("accept");
find("later").onclick = () => ask("decline");
find("never").onclick = () => ask("decline", { forever: true });
find("card").hidden = false;
watchVisibility();
