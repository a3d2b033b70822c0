// Panning and zooming a canvas by mouse, touch and keyboard. The world is the unit square.

import { wantsMotion } from "../app/dom.js";

const ANIMATION = 450; // milliseconds
const CLICK_SLACK = 5; // pixels
const KEY_STEP = 80;

export class Camera {
  x = 0.5;
  y = 0.5;
  span = 1; // how much of the world the canvas's shorter side shows
  #pointers = new Map();
  #dragged = 0;
  #flight = 0;

  constructor(canvas, spans, { onchange, onclick }) {
    Object.assign(this, { canvas, spans, onchange });
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("keydown", (event) => this.#key(event));
    canvas.addEventListener("pointermove", (event) => this.#drag(event));
    canvas.addEventListener("pointerdown", (event) => {
      if (!this.#pointers.size) this.#dragged = 0;
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    });
    canvas.addEventListener("lostpointercapture", (event) =>
      this.#pointers.delete(event.pointerId),
    );
    canvas.addEventListener(
      "click",
      (event) =>
        event.detail < 2 && this.#dragged < CLICK_SLACK && onclick(event.offsetX, event.offsetY),
    );
  }

  /** Pixels for one unit of the world. */
  get scale() {
    return Math.min(this.canvas.clientWidth, this.canvas.clientHeight) / this.span;
  }

  flyTo(goal, atOnce = false) {
    const from = { x: this.x, y: this.y, span: this.span };
    const span = this.#allowed(goal.span);
    const started = performance.now();
    const step = () => {
      const share =
        atOnce || !wantsMotion() ? 1 : Math.min((performance.now() - started) / ANIMATION, 1);
      const eased = 1 - (1 - share) ** 3;
      const between = (a, b) => a + (b - a) * eased;
      this.#moveTo(between(from.x, goal.x), between(from.y, goal.y), between(from.span, span));
      if (share < 1) this.#flight = requestAnimationFrame(step);
    };
    step();
  }

  zoom(factor) {
    this.flyTo({ x: this.x, y: this.y, span: this.span / factor });
  }

  #allowed(span) {
    return Math.min(Math.max(span, this.spans[0]), this.spans[1]);
  }

  #moveTo(x, y, span) {
    cancelAnimationFrame(this.#flight);
    const inside = (value) => Math.min(Math.max(value, 0), 1);
    Object.assign(this, { x: inside(x), y: inside(y), span });
    this.onchange();
  }

  #pan(right, down) {
    this.#moveTo(this.x + right / this.scale, this.y + down / this.scale, this.span);
  }

  /** The world stays still at that point of the canvas. */
  #zoomAt(factor, left, top) {
    const span = this.#allowed(this.span / factor);
    const shift = (1 - span / this.span) / this.scale;
    const { clientWidth, clientHeight } = this.canvas;
    this.#moveTo(
      this.x + (left - clientWidth / 2) * shift,
      this.y + (top - clientHeight / 2) * shift,
      span,
    );
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.#zoomAt(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
  }

  #drag({ pointerId, offsetX, offsetY }) {
    const last = this.#pointers.get(pointerId);
    if (!last) return;
    const other = [...this.#pointers].find(([id]) => id !== pointerId)?.[1];
    this.#pointers.set(pointerId, [offsetX, offsetY]);
    this.#dragged += Math.hypot(offsetX - last[0], offsetY - last[1]);
    if (!other) return this.#pan(last[0] - offsetX, last[1] - offsetY);
    const apart = ([left, top]) => Math.max(Math.hypot(left - other[0], top - other[1]), 1);
    this.#zoomAt(apart([offsetX, offsetY]) / apart(last), ...other);
  }

  #key(event) {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[
      event.key
    ];
    const factor = { "+": 1.6, "=": 1.6, "-": 1 / 1.6 }[event.key];
    if ((!step && !factor) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (step) this.#pan(step[0] * KEY_STEP, step[1] * KEY_STEP);
    else this.zoom(factor);
  }
}
