// What can be typed in, and what was. Chromium runs no modules in a page, so the files of this
// folder share one scope, which the page cannot see.

const NOT_TYPED_IN = ["hidden", "submit", "button", "reset", "image", "checkbox", "radio", "range"];
const MOST_UNTYPED = 32; // characters that a page may add to a value, as it fills in or formats it

const entries = new WeakMap(); // for each field, an `id` for its value and the `keys` that made it
let edited = null; // the field that the user is about to change

// A form's inputs hide those of its methods that have the same names.
const boundsOf = (element) => Element.prototype.getBoundingClientRect.call(element);
const isDrawn = (element, options) => Element.prototype.checkVisibility.call(element, options);
const matches = (element, selector) => Element.prototype.matches.call(element, selector);

const boxOf = ({ x, y, width, height }) => [x, y, width, height];
const isInWindow = ([x, y, width, height]) =>
  width > 0 && height > 0 && x < innerWidth && y < innerHeight && x + width > 0 && y + height > 0;
const shadowOf = (element) =>
  element instanceof HTMLElement ? chrome.dom.openOrClosedShadowRoot(element) : null;

/** The document and its shadow trees, open or closed. */
function allRoots() {
  const roots = [document];
  for (const root of roots)
    for (const element of root.querySelectorAll("*")) {
      const shadow = shadowOf(element);
      if (shadow) roots.push(shadow);
    }
  return roots;
}

const findAll = (roots, selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);

/** Also those that only look like one. */
const isPassword = (input) =>
  input.type === "password" ||
  /(current|new)-password/.test(input.autocomplete) ||
  getComputedStyle(input).webkitTextSecurity !== "none";

const FIELD = "input, textarea, select, [role=textbox], :read-write:not(:read-write > *)";
const fieldsIn = (roots) =>
  findAll(roots, FIELD).filter(
    (field) =>
      !(field instanceof HTMLInputElement && NOT_TYPED_IN.includes(field.type)) &&
      isDrawn(field, { visibilityProperty: true }),
  );

/** Scripts cannot read an autofilled value before the first click, or a half-typed date. */
const isFilled = (field) =>
  Boolean(field.value ?? (field.textContent.trim() || field.querySelector("img"))) ||
  matches(field, ":autofill") ||
  Boolean(field.validity?.badInput);

const isInField = (element) =>
  Element.prototype.closest.call(element, FIELD) !== null ||
  getComputedStyle(element).webkitUserModify !== "read-only";

function focusedElement() {
  let element = document.activeElement;
  while (shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
  return element;
}

const valueOf = (field) => String(field.value ?? field.innerText);
const targetOf = (event) =>
  [event.composedPath()[0], focusedElement()].find((element) =>
    element instanceof HTMLInputElement
      ? !NOT_TYPED_IN.includes(element.type)
      : element instanceof HTMLTextAreaElement || element?.isContentEditable,
  );

function entryOf(field) {
  if (!entries.has(field)) entries.set(field, { id: Math.random(), keys: "" });
  return entries.get(field);
}

/** With `execCommand` a page can cause a trusted `input` event, but no `beforeinput`. */
function noteKeys(event) {
  if (!event.isTrusted || !(edited = targetOf(event))) return;
  if (!valueOf(edited).trim()) entries.delete(edited); // its last value stays known
  entryOf(edited).keys += event.data ?? event.dataTransfer?.getData("text/plain") ?? "";
}

/** The worker keeps it, since a later document or another frame may repeat it. */
function reportTyping(event) {
  const field = event.isTrusted && targetOf(event);
  if (!field) return;
  // A page can also cause one by clicking a checkbox, while the field has the focus.
  const isPicked = !(event instanceof InputEvent) || event.inputType === "insertReplacementText";
  const isOwnEvent = field === event.composedPath()[0] && !field.isContentEditable;
  const isAutofill = isPicked && (isOwnEvent || matches(field, ":autofill"));
  if (!isAutofill && field !== edited) return;
  edited = null;
  const [{ id, keys }, value] = [entryOf(field), valueOf(field)];
  const isUsers = isAutofill || value.length <= keys.length + MOST_UNTYPED;
  if (value.trim()) tell({ type: "typed", id, text: isUsers ? value : keys });
}

function* textNodesIn(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) yield walker.currentNode;
}

function describeField(field) {
  const own = field.labels?.[0] ? [...textNodesIn(field.labels[0])] : [];
  const label = own.flatMap((node) => (isInField(node.parentElement) ? [] : node.data)).join(" ");
  const type = field instanceof HTMLInputElement ? field.type : "textarea";
  return {
    type: isPassword(field) ? "password" : field instanceof HTMLSelectElement ? "select" : type,
    label: String(label.trim() || field.placeholder || field.ariaLabel || ""),
    box: boxOf(boundsOf(field)),
  };
}

/** The box in which a field can show text. Its border stays outside, since it is part of the look. */
function insideOf(field) {
  const [x, y, width, height] = boxOf(boundsOf(field));
  const isScaled = Math.abs(width - field.offsetWidth) > 1;
  if (isScaled || !field.clientWidth) return [x, y, width, height];
  const { clientLeft, clientTop, clientWidth, clientHeight } = field;
  if (!(field instanceof HTMLInputElement))
    return [x + clientLeft, y + clientTop, clientWidth, clientHeight];
  // An input's text stays out of its padding, where round corners and icons are.
  const style = getComputedStyle(field);
  const [left, right] = ["Left", "Right"].map(
    (side) =>
      parseFloat(style[`border${side}Width`]) +
      Math.max(parseFloat(style[`padding${side}`]) - 2, 0),
  );
  return [x + left, y + clientTop, width - left - right, clientHeight];
}
