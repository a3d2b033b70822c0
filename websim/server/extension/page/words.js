// The words that show in this frame.

const SHOWN = { opacityProperty: true, visibilityProperty: true };
const BUTTON = "input:is([type=submit], [type=button], [type=reset])";

/** A button's caption counts as one word, since its parts cannot be measured. */
const wordsIn = (roots) => [
  ...shownWords(roots),
  ...findAll(roots, BUTTON)
    .filter((button) => isDrawn(button, SHOWN))
    .map((button) => ({ word: button.value.trim(), box: insideOf(button), isButton: true }))
    .filter(({ word, box }) => word && isInWindow(box)),
];

function* shownWords(roots) {
  const range = new Range();
  for (const root of roots)
    for (const node of textNodesIn(root)) {
      if (!node.data.trim()) continue;
      range.selectNodeContents(node);
      if (!isInWindow(boxOf(range.getBoundingClientRect()))) continue;
      const parent = node.parentElement ?? root.host;
      const hasNoBox = getComputedStyle(parent).display === "contents";
      if (!hasNoBox && !isDrawn(parent, SHOWN)) continue;
      const inField = isInField(parent);
      for (const { 0: word, index: start } of node.data.matchAll(/\S+/g)) {
        range.setStart(node, start);
        range.setEnd(node, start + word.length);
        const box = boxOf(range.getBoundingClientRect());
        if (isInWindow(box)) yield { word, box, inField };
      }
    }
}
