// The lines of text that show in this frame.

const SHOWN = { opacityProperty: true, visibilityProperty: true };
const WIDEST_SPACE = 0.8; // between the words of a line, in line heights
const NARROWEST_SPACE = 0.12;

// Letters may reach out of their box.
const withMargin = ([x, y, width, height]) => [x - 2, y - 2, width + 4, height + 4];

/** `echoes` are the boxes of typed words, which the lines leave out. */
function linesIn(roots) {
  const [lines, echoes] = [[], []];
  for (const { word, box, isTyped } of shownWords(roots)) {
    if (isTyped) echoes.push(withMargin(box));
    else if (!extendLine(lines.at(-1), word, box)) lines.push({ text: word, box });
  }
  for (const button of findAll(roots, "input:is([type=submit], [type=button])"))
    if (isDrawn(button, SHOWN))
      lines.push({ text: withoutEchoes(button.value), box: insideOf(button) });
  return { lines: lines.filter(({ text, box }) => text && isInWindow(box)), echoes };
}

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
      for (const { word, start, end, isEcho } of wordsIn(node.data)) {
        range.setStart(node, start);
        range.setEnd(node, end);
        const box = boxOf(range.getBoundingClientRect());
        if (isInWindow(box)) yield { word, box, isTyped: inField || isEcho };
      }
    }
}

/** It goes by place and not by markup, so a word that is cut into elements is whole again. */
function extendLine(line, word, [x, y, width, height]) {
  if (!line) return false;
  const [left, top, lineWidth, lineHeight] = line.box;
  const gap = Math.max(x - (left + lineWidth), left - (x + width)) / height;
  const isLevel = Math.abs(y - top) + Math.abs(height - lineHeight) < height / 2;
  if (!isLevel || Math.abs(gap) > WIDEST_SPACE) return false;
  line.text += (gap < NARROWEST_SPACE ? "" : " ") + word;
  const start = Math.min(left, x);
  line.box = [start, top, Math.max(left + lineWidth, x + width) - start, lineHeight];
  return true;
}
