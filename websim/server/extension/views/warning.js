import { ask, find, hostOf, isWeb, jpeg, watchVisibility } from "./view.js";

// How long the frame may be out of sight, in ms. A busy machine is slow to show it at first.
const [AT_FIRST, LATER] = [5000, 1000];

chrome.runtime.onMessage.addListener(({ type, secret }, _sender, respond) => {
  if (type === "isOverlay" && window !== top && location.hash.endsWith(secret)) respond(true);
});

function show({ kind, site, picture, original }) {
  const [here, real] = [hostOf(site), isWeb(original.url) ? hostOf(original.url) : original.title];
  const isImitation = kind === "imitation";
  document.documentElement.classList.add(kind);
  find("heading").textContent = isImitation
    ? "This page imitates one that you protect"
    : "This page resembles one that you protect";
  find("advice").textContent = isImitation
    ? "It is on another site, and may be out to steal your password. Type nothing into it. If you already have, change that password on the real site."
    : "That may be chance, but it is on another site. Check the address before you sign in.";
  find("suspect-host").textContent = here;
  find("suspect-picture").src = jpeg(picture);
  find("original-host").textContent = real || hostOf(original.url);
  if (original.picture) find("original-picture").src = jpeg(original.picture);
  else find("original-picture").alt = "It was indexed without a picture";
  find("original").hidden = !isWeb(original.url);
  find("original").onclick = () => ask("leave", { toOriginal: true });
  find("close").onclick = () => ask("leave");
  find("go-on").onclick = () => ask("goOn");
  find("go-on").classList.toggle("quiet", isImitation);
  if (!isImitation) onkeydown = ({ key }) => key === "Escape" && find("go-on").click();
  find("card").hidden = false;
  find("card").focus(); // and no button, since the user may be typing

  let timer, patience;
  const obstructed = () => {
    if (document.hidden) timer = setTimeout(obstructed, AT_FIRST);
    else ask("obstructed");
  };
  watchVisibility((isVisible) => {
    clearTimeout(timer);
    if (isVisible) patience = LATER;
    else timer = setTimeout(obstructed, patience ?? AT_FIRST);
  });
}

ask("notice").then(show, () => close());
