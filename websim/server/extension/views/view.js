// What the views share. All that comes from a page or the server is set as text.

export const find = (id) => document.getElementById(id);
export const jpeg = (base64) => `data:image/jpeg;base64,${base64}`;
export const isWeb = (url) => /^https?:/.test(url);

/** In Punycode, so that letters of another alphabet cannot pass for the real ones. */
export const hostOf = (url) => (isWeb(url) ? new URL(url).host : "a local page");

export async function ask(type, details) {
  const { result, error } = await chrome.runtime.sendMessage({ type, ...details });
  if (error) throw new Error(error);
  return result;
}

export const element = (name, properties, ...children) => {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
};

/** An error's line as a sentence, in which `backticks` mark commands. */
export const sentence = (line) =>
  `${line.replace(/^(?!websim)[a-z]/, (first) => first.toUpperCase())}${/`$/.test(line) ? "" : "."}`
    .split("`")
    .map((piece, place) => (place % 2 ? element("code", {}, piece) : piece));

/** The buttons work only while Chromium vouches that nothing covers, fades or distorts this frame,
 * so the page cannot trick the user into a click. */
export function watchVisibility(onchange = () => {}) {
  const update = (isVisible) => {
    find("buttons").disabled = !isVisible;
    onchange(isVisible);
  };
  if (window === top) return update(true);
  new IntersectionObserver((entries) => update(entries.at(-1).isVisible), {
    trackVisibility: true,
    delay: 100,
  }).observe(document.documentElement);
}
