// What the user sees in a tab, without what they typed: the server's `Screenshot`.

import { withoutTyping } from "./lines.js";
import { Picture } from "./picture.js";
import { LATE, order } from "./tabs.js";
import { echoFinder } from "./typing.js";

const ATTEMPTS = 3;
const CAPTURE_INTERVAL = 520; // ms; Chromium allows two captures a second
const FRAME_SECONDS = 1.5; // an inner frame that takes longer is painted over
const [MOST_LINES, MOST_FIELDS, LONGEST_TEXT] = [2000, 200, 500]; // as on the server

let queue = Promise.resolve();
let switches = 0;
chrome.tabs.onActivated.addListener(() => switches++);

/** `asker` is the frame that wants a check. Unless `isWhole`, a frame was too busy to be measured.
 * `covered` is the share of the picture or of its words that was painted over, whichever is more.
 * `names` are those of the protected sites. */
export async function capture(tabId, names, asker) {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const turn = queue.then(() => tryCapture(tabId, names, asker));
    const rest = () => new Promise((resolve) => setTimeout(resolve, CAPTURE_INTERVAL));
    queue = turn.then(rest, rest);
    const page = await turn;
    if (page) return { ...(await redact(page)), isWhole: page.isWhole };
  }
  throw new Error("the page kept moving, so what you typed could not be left out; try again");
}

/** Null if the picture may show something typed where it was not measured. */
async function tryCapture(tabId, names, asker) {
  const before = switches;
  const tab = await chrome.tabs.get(tabId);
  if (!tab.active) throw new Error("the tab is not in front; go back to it");
  const frames = await framesOf(tabId, asker);
  const ask = ({ frameId }, type) =>
    order(tabId, { frameId }, { type }, frameId ? FRAME_SECONDS : undefined);
  const begun = await Promise.all(frames.map((frame) => ask(frame, "beginSurvey")));
  const [top] = frames;
  if (!begun[0]) throw new Error("this page cannot be read; if it is a web page, reload it");
  let png;
  try {
    png = await chrome.tabs.captureVisibleTab(tab.windowId, { format: "png" });
  } finally {
    await Promise.all(
      frames.map(async (frame, n) => (frame.survey = begun[n] && (await ask(frame, "endSurvey")))),
    );
  }
  // The capture is of whichever tab was in front.
  if (switches !== before || !top.survey || top.survey.hidden) return null;
  const findEchoes = await echoFinder(tab, names);
  for (const frame of frames) frame.survey &&= withoutTyping(frame.survey, findEchoes);
  const page = withInnerFrames(top, frames);
  const isWhole = frames.every(({ survey }) => survey !== LATE);
  return page.steady ? { ...page, png, isWhole } : null;
}

/** The top one is first. Chromium lists no frame at a `blob:` URL, which kits are fond of. */
async function framesOf(tabId, asker) {
  const listed = await chrome.webNavigation.getAllFrames({ tabId });
  const inner = listed.filter((frame) => frame.frameId && frame.documentLifecycle === "active");
  if (asker && !inner.some(({ frameId }) => frameId === asker))
    inner.push({ frameId: asker, parentFrameId: 0 });
  return [{ frameId: 0 }, ...inner];
}

/** A frame's survey with those of its inner frames, in its own coordinates. */
function withInnerFrames({ frameId, survey }, frames) {
  const page = structuredClone(survey);
  const inner = frames
    .filter((frame) => frame.parentFrameId === frameId && frame.survey)
    .map((frame) => withInnerFrames(frame, frames));
  // Chromium does not say which element holds which frame, so they are paired by size. If several
  // fit, the fields of all of them are painted over.
  for (const { box, size, moved, isDrawn } of survey.frames) {
    if (!isDrawn || !box[2] || !box[3]) continue;
    const fits = (other) => other.size.every((length, axis) => Math.abs(length - size[axis]) < 2);
    const candidates = inner.filter(fits);
    if (candidates.length < survey.frames.filter(fits).length || !candidates.length) {
      page.covers.push(box);
      continue;
    }
    for (const frame of candidates) {
      const { lines, fields, covers } = placed(frame, [0, 0, ...size], box);
      page.lines.push(...lines);
      page.fields.push(...fields);
      page.covers.push(...covers);
      page.echoes += frame.echoes;
      page.holdsTyping ||= frame.holdsTyping;
      page.steady &&= frame.steady && !(moved && frame.holdsTyping);
    }
  }
  page.steady &&= !(page.scrolled && page.holdsTyping);
  return page;
}

/** What shows of a survey in the box `from`, moved and scaled into the box `to`. */
function placed({ lines, fields, covers }, from, to) {
  const along = (box, axis) => {
    const clamp = (at) => Math.min(Math.max((at - from[axis]) / from[axis + 2], 0), 1);
    const [start, end] = [clamp(box[axis]), clamp(box[axis] + box[axis + 2])];
    return [to[axis] + start * to[axis + 2], (end - start) * to[axis + 2]];
  };
  const place = (items) =>
    items.flatMap((item) => {
      const [[x, width], [y, height]] = [along(item.box, 0), along(item.box, 1)];
      return width > 0 && height > 0 ? { ...item, box: [x, y, width, height] } : [];
    });
  const boxes = place(covers.map((box) => ({ box }))).map(({ box }) => box);
  return { lines: place(lines), fields: place(fields), covers: boxes };
}

async function redact(page) {
  const [, , width, height] = page.viewport;
  const { lines, fields, covers } = placed(page, page.viewport, [0, 0, width, height]);
  const picture = await Picture.of(page.png, width, height);
  for (const box of covers) picture.paintOver(box);
  const short = (text) => text.slice(0, LONGEST_TEXT).toWellFormed();
  const seen = {
    url: page.url,
    picture: await picture.base64(),
    title: short(page.title),
    width,
    lines: lines
      .filter(({ box }) => picture.hasInk(box))
      .slice(0, MOST_LINES)
      .map((line) => ({ ...line, text: short(line.text) })),
    fields: fields.slice(0, MOST_FIELDS).map((field) => ({ ...field, label: short(field.label) })),
  };
  const area = covers.reduce((sum, box) => sum + box[2] * box[3], 0);
  const words = seen.lines.flatMap(({ text }) => text.split(" ")).length + page.echoes;
  return { seen, covered: Math.max(area / (width * height), page.echoes / (words || 1)) };
}
