// The map: each cluster is a disc with its typical page, and opens into its pages as one zooms in.

import { screenshotOf } from "../app/api.js";
import { h } from "../app/dom.js";
import { counted, titleOf } from "../app/names.js";
import { Camera } from "./camera.js";

const OPENS_AT = 44; // the width in pixels from which pages are drawn as thumbnails
const WIDEST_TILE = 640;
const TILE_SHAPE = 0.75;
const TILE_SHARE = 1.2; // of the radius of the circle that the map gives each page
const KEPT_PICTURES = 1200;
const OUTLIERS = -1;

export const hueOf = ({ cluster }) => (200 + cluster * 137.5) % 360;

export class ClusterMap {
  canvas = h("canvas", {
    tabindex: 0,
    role: "img",
    "aria-label": "Map of the clusters. Arrow keys move it, and plus and minus zoom.",
  });
  #members = new Map();
  #pictures = new Map();
  #targets = []; // what the last frame drew, topmost last
  #chosen = null;
  #frame = 0;

  constructor(clusters, actions) {
    Object.assign(this, { clusters, actions });
    this.tile = (TILE_SHARE * clusters[0].radius) / (Math.sqrt(clusters[0].size) + 0.5);
    this.extent = clusters.reduce(
      (most, { x, y, radius }) =>
        Math.max(most, Math.abs(x - 0.5) + radius, Math.abs(y - 0.5) + radius),
      0,
    );
    const redraw = () => this.#redraw();
    const onchange = () => (redraw(), actions.onmove(this.camera));
    const onclick = (left, top) => this.#targetAt(left, top)?.act();
    this.camera = new Camera(this.canvas, [1.2 * this.tile, 1.6], { onchange, onclick });
    this.canvas.addEventListener("pointermove", (event) => {
      const target = this.#targetAt(event.offsetX, event.offsetY);
      this.canvas.title = target?.title ?? "";
      this.canvas.classList.toggle("pointing", Boolean(target));
    });
    const observer = new ResizeObserver(redraw);
    observer.observe(this.canvas);
    actions.signal.addEventListener("abort", () => observer.disconnect());
    addEventListener("theme", redraw, { signal: actions.signal });
  }

  zoom(factor) {
    this.camera.zoom(factor);
  }

  /** Flies to a cluster, near enough for it to open, or with none back to the whole map. */
  visit(cluster, atOnce) {
    this.#chosen = cluster;
    if (!cluster) return this.camera.flyTo({ x: 0.5, y: 0.5, span: 2.25 * this.extent }, atOnce);
    const side = Math.min(this.canvas.clientWidth, this.canvas.clientHeight);
    const span = Math.min(2.4 * cluster.radius, (this.tile * side) / (OPENS_AT + 1));
    this.camera.flyTo({ x: cluster.x, y: cluster.y, span }, atOnce);
  }

  #targetAt(left, top) {
    return this.#targets.findLast((target) => {
      const [across, down] = [Math.abs(target.left - left), Math.abs(target.top - top)];
      const half = target.width / 2; // a page is a rectangle, and a cluster a disc
      return half
        ? across <= half && down <= half * TILE_SHAPE
        : Math.hypot(across, down) <= target.reach;
    });
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.canvas.isConnected) this.#draw();
    });
  }

  #draw() {
    const { canvas, camera } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    const { scale } = camera;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = (this.pen = canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.imageSmoothingQuality = "high";
    this.style = getComputedStyle(canvas);
    this.#targets = [];
    /** Where a thing of the world lies on the canvas, or null if it is out of sight. */
    const place = ({ x, y }, reach) => {
      const [left, top] = [(x - camera.x) * scale + width / 2, (y - camera.y) * scale + height / 2];
      return left > -reach && top > -reach && left < width + reach && top < height + reach
        ? { left, top, reach }
        : null;
    };
    const tile = this.tile * scale;
    const isOpen = tile >= OPENS_AT;
    const drawPages = (number, color) => {
      const dot = Math.max(tile / 3, 1.5);
      pen.fillStyle = color;
      for (const page of this.#membersOf(number)) {
        const spot = place(page, tile / 2);
        if (spot && isOpen) {
          this.#picture(page.id, spot, Math.min(tile, WIDEST_TILE), color);
          this.#targets.push({
            ...spot,
            width: Math.min(tile, WIDEST_TILE),
            title: titleOf(page),
            act: () => this.actions.onopen(page),
          });
        } else if (spot)
          pen.fillRect(spot.left - dot / 2, spot.top - dot / 2, dot, dot * TILE_SHAPE);
      }
    };

    canvas.classList.toggle("open", isOpen);
    drawPages(OUTLIERS, "oklch(0.65 0.01 250 / 0.4)");
    const labels = [];
    for (const cluster of this.clusters) {
      const spot = place(cluster, cluster.radius * scale);
      if (!spot) continue;
      const tint = (alpha) => `oklch(0.66 0.11 ${hueOf(cluster)} / ${alpha})`;
      this.#disc(spot, tint(0.2), tint(cluster === this.#chosen ? 1 : 0.5));
      this.#targets.push({
        ...spot,
        title: `${cluster.name}: ${counted(cluster.size, "page")}`,
        act: () => this.actions.onchoose(cluster.cluster),
      });
      if (isOpen) drawPages(cluster.cluster, tint(0.4));
      else if (spot.reach >= 12)
        this.#picture(cluster.typical, spot, Math.min(1.3 * spot.reach, WIDEST_TILE), tint(0.4));
      if (spot.reach >= 30) labels.push([cluster.name, spot, isOpen ? 1 : 0.72, tint(0.6)]);
    }
    for (const label of labels) this.#label(...label);
  }

  /** The members loaded so far, the typical one last (on top). The first call requests them. */
  #membersOf(number) {
    if (!this.#members.has(number)) {
      this.#members.set(number, []);
      const arrived = (members) =>
        this.#members.set(number, members.toReversed()) && this.#redraw();
      this.actions.membersOf(number).then(arrived, this.actions.fail);
    }
    return this.#members.get(number);
  }

  #disc({ left, top, reach }, fillStyle, strokeStyle) {
    const pen = Object.assign(this.pen, { fillStyle, strokeStyle, lineWidth: 1.25 });
    pen.beginPath();
    pen.arc(left, top, reach, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }

  #picture(id, { left, top }, width, waitingColor) {
    const image =
      this.#pictures.get(id) ?? h("img", { src: screenshotOf(id), onload: () => this.#redraw() });
    this.#pictures.delete(id);
    this.#pictures.set(id, image);
    if (this.#pictures.size > KEPT_PICTURES)
      this.#pictures.delete(this.#pictures.keys().next().value);
    const area = [left - width / 2, top - (width * TILE_SHAPE) / 2, width, width * TILE_SHAPE];
    const pen = Object.assign(this.pen, {
      fillStyle: waitingColor,
      strokeStyle: "rgb(0 0 0 / 0.18)",
      lineWidth: 1,
    });
    const { naturalWidth } = image;
    if (image.complete && naturalWidth)
      pen.drawImage(image, 0, 0, naturalWidth, naturalWidth * TILE_SHAPE, ...area);
    else pen.fillRect(...area);
    pen.strokeRect(...area);
  }

  /** `drop` is how far below the disc's middle the label stands, in radii. */
  #label(name, { left, top, reach }, drop, strokeStyle) {
    const { color, backgroundColor, fontFamily } = this.style;
    const pen = Object.assign(this.pen, {
      font: `600 ${reach < 60 ? 10.5 : 12.5}px ${fontFamily}`,
      textAlign: "center",
      textBaseline: "middle",
    });
    let text = name.slice(0, 60);
    while (text.length > 3 && pen.measureText(text).width > 1.9 * reach)
      text = `${text.slice(0, -2)}…`;
    const [width, middle] = [pen.measureText(text).width + 12, top + drop * reach];
    pen.fillStyle = backgroundColor;
    pen.beginPath();
    pen.roundRect(left - width / 2, middle - 9, width, 18, 9);
    pen.fill();
    Object.assign(pen, { strokeStyle, fillStyle: color }).stroke();
    pen.fillText(text, left, middle + 0.5);
  }
}
