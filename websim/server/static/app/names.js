// What people read in place of URLs and codes.

// Decoded, these would hide a part of the name or turn it round.
const UNSEEN = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const CONTROLS = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu; // a file's name may have spaces
const REASONS = {
  http_error: "Error status",
  challenge: "Bot check",
  pdf: "PDF",
  not_html: "Not a web page",
  not_get: "Answer to a form",
  robots: "Barred by robots.txt",
  robots_unavailable: "Unreachable robots.txt",
  off_site: "On another site",
  outside_source: "Outside the folder",
  packed: "Packed file",
  bad_url: "Not a URL",
  too_many_nodes: "Too many elements",
  too_deep: "Nested too deeply",
  dns: "Unknown host",
  connection: "No connection",
  tls: "No secure connection",
};
// Those that websim can detect, and that Chromium has no name for.
const LANGUAGES = {
  ace: "Acehnese",
  ary: "Moroccan Arabic",
  arz: "Egyptian Arabic",
  ba: "Bashkir",
  bcl: "Central Bikol",
  crh: "Crimean Tatar",
  dz: "Dzongkha",
  ext: "Extremaduran",
  fuv: "Nigerian Fulfulde",
  gcf: "Guadeloupean Creole",
  gcr: "Guianese Creole",
  grc: "Ancient Greek",
  guw: "Gun",
  hbo: "Ancient Hebrew",
  kab: "Kabyle",
  kik: "Kikuyu",
  lij: "Ligurian",
  ltg: "Latgalian",
  pcm: "Nigerian Pidgin",
  sdh: "Southern Kurdish",
  se: "Northern Sami",
  uzs: "Southern Uzbek",
  vec: "Venetian",
  vo: "Volapük",
  wuu: "Wu Chinese",
  zxx: "No language",
};
const KNOWN_LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

const unescaped = (text, pattern, unseen) =>
  text.replace(pattern, (escapes) => {
    try {
      return decodeURIComponent(escapes).replace(unseen, encodeURIComponent);
    } catch {
      return escapes; // they are not UTF-8
    }
  });

/** Text whose URLs have their letters decoded. Escapes that give a URL its structure stay. */
export const decoded = (text) => unescaped(text, /(%[89a-f][0-9a-f])+/gi, UNSEEN);

/** Only what is usual goes, so that copies under `http://` and `www.` can be told apart. */
export function shortUrl(url) {
  const path = url.replace(/^file:\/\/|^upload:([0-9a-f]{12}\/)?/, "");
  if (path !== url) return unescaped(path, /(%[0-9a-f]{2})+/gi, CONTROLS);
  return decoded(url.replace(/^https:\/\/([^/]*\/$)?/, (_, host = "") => host.slice(0, -1)));
}

export const titleOf = (page) => page.title.trim() || shortUrl(page.url);
/** Empty for an untitled page, whose URL is its heading already. */
export const subtitleOf = (page) => (page.title.trim() ? shortUrl(page.url) : "");

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
export const dayOf = (page) => DAY.format(new Date(page.captured_at));

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const spelled = (code) => code[0].toUpperCase() + code.slice(1).replaceAll("_", " ");

/** Why a page was left out. */
export const reasonOf = (code) => (Object.hasOwn(REASONS, code) ? REASONS[code] : spelled(code));

export const languageOf = (code) =>
  /^[a-z]{2,3}$/.test(code) ? (LANGUAGES[code] ?? KNOWN_LANGUAGES.of(code)) : code;

/** A message of the server, which may begin with the code of a reason. */
export const sentence = (line) =>
  `${decoded(line).replace(/^[a-z_]+(?=:? )/, (word, _, all) => (all[word.length] === ":" ? reasonOf : spelled)(word))}.`;
