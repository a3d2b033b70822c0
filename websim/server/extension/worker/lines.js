// Joins a frame's words into lines, and leaves out those that were typed.

const WIDEST_SPACE = 0.8; // between the words of a line, in line heights
const NARROWEST_SPACE = 0.12;

// Letters may reach out of their box.
const withMargin = ([x, y, width, height]) => [x - 2, y - 2, width + 4, height + 4];

/** The survey with `lines` for its words. `echoes` counts those that repeat something typed. */
export function withoutTyping({ wordsBefore, words, ...survey }, findEchoes) {
  const [before, after] = [wordsBefore, words].map((all) => {
    const outside = all.filter(({ inField }) => !inField);
    const isEcho = findEchoes(outside.map(({ word }) => word));
    const echoes = outside.filter((_, n) => isEcho[n]);
    const typed = [...echoes, ...all.filter(({ inField }) => inField)];
    return { own: outside.filter((_, n) => !isEcho[n]), echoes, typed };
  });
  const lines = [];
  for (const { word, box, isButton } of after.own)
    if (isButton || !extendLine(lines.at(-1), word, box)) lines.push({ text: word, box });
  // A word that stayed in its place counts once toward the share that is painted over.
  const typed = new Map([...before.typed, ...after.typed].map((each) => [`${each.box}`, each]));
  const covers = [...typed.values()].map(({ box, isButton }) => (isButton ? box : withMargin(box)));
  const ownText = (text) => {
    const parts = text.match(/\S+/g) ?? [];
    const isEcho = findEchoes(parts);
    return parts.filter((_, n) => !isEcho[n]).join(" ");
  };
  return {
    ...survey,
    lines,
    title: ownText(survey.title),
    fields: survey.fields.map((field) => ({ ...field, label: ownText(field.label) })),
    covers: [...survey.covers, ...covers],
    holdsTyping: survey.holdsTyping || covers.length > 0,
    echoes: after.echoes.length,
  };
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
