// The pixels of a capture. Boxes are in the page's pixels, whatever the screen's density.

const [LEAST_WIDTH, LEAST_HEIGHT] = [480, 200]; // what the server takes for a screenshot
const LONGEST_SIDE = 2560;
const QUALITY = 0.92;
const LEAST_CONTRAST = 24; // of 255, between ink and its background

export class Picture {
  static async of(dataUrl, width, height) {
    const bitmap = await createImageBitmap(await (await fetch(dataUrl)).blob());
    const density = bitmap.width / width;
    if (Math.abs(bitmap.height - height * density) > 3 * Math.max(density, 1))
      throw new Error("the page does not fill its tab; turn off the emulation of a device");
    return new Picture(bitmap, density);
  }

  constructor(bitmap, density) {
    this.density = density;
    this.canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
    this.context = this.canvas.getContext("2d", { willReadFrequently: true });
    this.context.drawImage(bitmap, 0, 0);
  }

  /** With the box's commonest colour, which is its background however the page made that. */
  paintOver(box) {
    const area = this.#area(box);
    const pixels = new Uint32Array(this.context.getImageData(...area).data.buffer);
    const [counts, step] = [new Map(), Math.ceil(pixels.length / 5000) | 1];
    for (let at = 0; at < pixels.length; at += step)
      counts.set(pixels[at], (counts.get(pixels[at]) ?? 0) + 1);
    const [color] = [...counts].reduce((most, each) => (each[1] > most[1] ? each : most));
    this.context.fillStyle = `rgb(${color & 255} ${(color >> 8) & 255} ${(color >> 16) & 255})`;
    this.context.fillRect(...area);
  }

  /** False for text that is clipped, covered, or the colour of its background. */
  hasInk(box) {
    const { data } = this.context.getImageData(...this.#area(box));
    return data.some((value, at) => Math.abs(value - data[at % 4]) > LEAST_CONTRAST);
  }

  /** As a JPEG. */
  async base64() {
    const { width, height } = this.canvas;
    const wanted = Math.max(1 / this.density, LEAST_WIDTH / width, LEAST_HEIGHT / height);
    const scale = Math.min(wanted, LONGEST_SIDE / Math.max(width, height));
    const scaled = new OffscreenCanvas(Math.round(width * scale), Math.round(height * scale));
    const context = scaled.getContext("2d", { willReadFrequently: true });
    context.imageSmoothingQuality = "high";
    context.drawImage(this.canvas, 0, 0, scaled.width, scaled.height);
    const jpeg = await scaled.convertToBlob({ type: "image/jpeg", quality: QUALITY });
    return new Promise((resolve) => {
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result.split(",")[1]);
      reader.readAsDataURL(jpeg);
    });
  }

  /** A box in pixels of the capture, rounded as Chromium does when it draws. */
  #area(box) {
    const [x, y, width, height] = box.map((length) => length * this.density);
    const [left, top] = [Math.round(x), Math.round(y)];
    const size = [Math.round(x + width) - left, Math.round(y + height) - top];
    return [left, top, ...size.map((length) => Math.max(length, 1))];
  }
}
