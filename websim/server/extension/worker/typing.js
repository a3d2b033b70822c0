// What was typed in each tab, and where a page repeats it. Only hashes are kept, in memory, and
// they never go to a page's process.

import { forget, keep, recall } from "./tabs.js";

const EMAIL_ADDRESS = /[^\s@]@[^\s@.]+\.[^\s@]/;
// These count letters and digits.
const SHORTEST_ECHO = 4; // a shorter value would be found in the page's own words
const SHORTEST_UNALIGNED = 8; // or "hero" would be found in "the road"
const [LONGEST_WHOLE, PIECE] = [24, 12]; // a longer text may be repeated only in part
const [MOST_PIECES, MOST_VALUES] = [400, 200];

const fold = (text) =>
  text
    .normalize("NFKD")
    .toUpperCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** Of each start of the text: its length and its FNV-1a hash, which many passwords share. */
function hashesOf(text) {
  let hash = 0x811c9dc5;
  return text.split("").map((letter, at) => {
    hash = Math.imul(hash ^ letter.charCodeAt(0), 0x01000193) >>> 0;
    return at * 2 ** 32 + hash;
  });
}

function piecesOf(text) {
  const letters = fold(text);
  if (letters.length < SHORTEST_ECHO) return [];
  const pieces =
    letters.length <= LONGEST_WHOLE
      ? [letters]
      : [letters.slice(-PIECE), ...letters.match(new RegExp(`.{${PIECE}}`, "g"))];
  return pieces.slice(0, MOST_PIECES).map((piece) => hashesOf(piece).at(-1));
}

const inTurn = (action) => navigator.locks.request("typing", action);
const valuesIn = async (tabId) => (await recall(`typed ${tabId}`)) ?? [];

export const rememberTyping = (tabId, { id, text }) =>
  inTurn(async () => {
    const others = (await valuesIn(tabId)).filter((value) => value.id !== id);
    const values = [...others, { id, pieces: piecesOf(text) }].filter(
      ({ pieces }) => pieces.length,
    );
    await keep(`typed ${tabId}`, values.slice(-MOST_VALUES));
  });

export const forgetTyping = (tabId) => inTurn(() => forget(`typed ${tabId}`));

/** A function that tells for each of some words whether it repeats what was typed in the tab or
 * its opener. The `names` of protected sites never do, or searching for one would hide its logo. */
export async function echoFinder({ id, openerTabId }, names) {
  const values = await inTurn(() => Promise.all([id, openerTabId].map(valuesIn)));
  const typed = new Set(values.flat().flatMap(({ pieces }) => pieces));
  const brands = new Set(names.flatMap(piecesOf));
  return (words) => {
    const folded = words.map(fold);
    const [echoed, named] = [typed, brands].map((pieces) => lettersFound(folded, pieces));
    return words.map(
      (word, n) =>
        EMAIL_ADDRESS.test(word) || (echoed[n].some(Boolean) && !named[n].every(Boolean)),
    );
  };
}

/** For each word, which of its letters belong to one of the pieces. */
function lettersFound(words, pieces) {
  const letters = words.join("");
  const wordAt = words.flatMap((word, n) => Array(word.length).fill(n));
  const isGap = (at) => wordAt[at - 1] !== wordAt[at];
  const found = new Uint8Array(letters.length);
  for (let start = 0; pieces.size && start < letters.length; start++)
    hashesOf(letters.slice(start, start + LONGEST_WHOLE)).forEach((hash, at) => {
      if (!pieces.has(hash)) return;
      const end = start + at + 1;
      const isAligned = wordAt[start] === wordAt[end - 1] || (isGap(start) && isGap(end));
      if (isAligned || end - start >= SHORTEST_UNALIGNED) found.fill(1, start, end);
    });
  let end = 0;
  return words.map((word) => found.subarray(end, (end += word.length)));
}
