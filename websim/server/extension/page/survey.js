// Measures this frame while its picture is taken. Nobody knows at which instant that happens, so
// the fields are followed from before it until after it.

const FRAME = "iframe, frame, object, embed, fencedframe";
// The most ms to wait for the screen, since Chromium does not draw what is out of sight.
const [WAIT_IF_FILLED, WAIT_IF_EMPTY] = [400, 50];
const LONGEST_SURVEY = 30_000; // ms, in case the worker never asks for the result

let survey = null;

const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(resolve);
    const isEmpty = window !== top && !survey?.samples.at(-1).filled.length;
    setTimeout(resolve, isEmpty ? WAIT_IF_EMPTY : WAIT_IF_FILLED);
  });

const viewport = () => {
  const { offsetLeft, offsetTop, scale } = visualViewport; // these differ after a pinch
  return [offsetLeft, offsetTop, innerWidth / scale, innerHeight / scale];
};

/** Where the fields and frames are now. */
function sample() {
  const roots = allRoots();
  const fields = fieldsIn(roots);
  return {
    roots,
    fields,
    filled: fields.filter(isFilled),
    boxes: new Map([
      ...fields.map((field) => [field, insideOf(field)]),
      ...findAll(roots, FRAME).map((frame) => [frame, boxOf(boundsOf(frame))]),
    ]),
    view: String([scrollX, scrollY, viewport()]),
    hidden: document.hidden,
  };
}

async function beginSurvey() {
  const first = sample();
  const own = (survey = { samples: [first], words: wordsIn(first.roots) });
  const end = performance.now() + LONGEST_SURVEY;
  (async () => {
    while ((await nextFrame(), survey === own && performance.now() < end))
      own.samples.push(sample());
    if (survey === own) survey = null;
  })();
  // By then the screen shows nothing older than the first sample.
  await nextFrame();
  await nextFrame();
  return true;
}

/** `covers` are the boxes to paint over. Unless it is `steady`, they may miss something typed. */
async function endSurvey() {
  await nextFrame(); // the screen scrolls before the page hears of it
  if (!survey) return null;
  const last = sample();
  const samples = [...survey.samples, last];
  const [wordsBefore, covers] = [survey.words, []];
  survey = null;

  const boxesOf = (element) => samples.map(({ boxes }) => boxes.get(element));
  const hasMoved = (element) => new Set(boxesOf(element).map(String)).size > 1;
  const filled = new Set(samples.flatMap((each) => each.filled));
  const frames = [];
  for (const element of new Set(samples.flatMap(({ boxes }) => [...boxes.keys()]))) {
    const box = boxesOf(element).findLast(Boolean);
    if (matches(element, FRAME))
      frames.push({ ...placeOf(element, box), moved: hasMoved(element) });
    // An empty field the size of the page would only hide the page.
    else if (filled.has(element) || box[2] * box[3] < (innerWidth * innerHeight) / 4)
      covers.push(box);
  }
  const seenToMove = (field) => hasMoved(field) && boxesOf(field).some((b) => b && isInWindow(b));
  return {
    url: location.href,
    title: document.title,
    size: [innerWidth, innerHeight],
    viewport: viewport(),
    wordsBefore,
    words: wordsIn(last.roots),
    fields: last.fields.map(describeField).filter(({ box }) => isInWindow(box)),
    covers,
    frames,
    holdsTyping: filled.size > 0,
    hidden: samples.some(({ hidden }) => hidden),
    scrolled: samples.some(({ view }) => view !== last.view),
    steady: ![...filled].some(seenToMove),
  };
}

/** The `box` that a frame's document takes here, and the `size` that it has inside. */
function placeOf(frame, [x, y, width, height]) {
  const style = getComputedStyle(frame);
  const [left, top, right, bottom] = ["Left", "Top", "Right", "Bottom"].map(
    (side) => parseFloat(style[`padding${side}`]) || 0,
  );
  const size = [frame.clientWidth - left - right, frame.clientHeight - top - bottom];
  const [across, down] = [width / (frame.offsetWidth || 1), height / (frame.offsetHeight || 1)];
  const corner = [x + (frame.clientLeft + left) * across, y + (frame.clientTop + top) * down];
  return {
    size,
    box: frame.isConnected ? [...corner, size[0] * across, size[1] * down] : [x, y, width, height],
    isDrawn: !frame.isConnected || isDrawn(frame, SHOWN),
  };
}
