// The whole graph in a corner. Its two axes have scales of their own, since most graphs are far taller than wide.

import { HIDDEN, SLICED } from "./scene.js";
import { paintDots } from "./values.js";

const PADDING = 3;
const MOST_DOTS = 3000;

export class Minimap {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas, moveTo) {
    this.canvas = canvas;
    this.still = document.createElement("canvas");
    const follow = (event) => {
      if (!event.buttons) return;
      canvas.setPointerCapture(event.pointerId);
      const ratio = devicePixelRatio;
      moveTo({ x: (event.offsetX * ratio - PADDING) / this.scaleX, y: (event.offsetY * ratio - PADDING) / this.scaleY });
    };
    canvas.addEventListener("pointerdown", follow);
    canvas.addEventListener("pointermove", follow);
  }

  invalidate() {
    this.isStale = true;
  }

  /** @param {Scene} scene @param {Viewport} viewport @param {Look} look */
  paint(scene, viewport, look) {
    const { canvas } = this;
    canvas.hidden = viewport.shows({ x: 0, y: 0, width: scene.width, height: scene.height });
    if (canvas.hidden) return;
    if (this.isStale) this.paintStill(scene, look);
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.drawImage(this.still, 0, 0);
    const area = viewport.area();
    const [left, top] = [Math.max(1, area.x * this.scaleX + PADDING), Math.max(1, area.y * this.scaleY + PADDING)];
    const right = Math.min(canvas.width - 1, (area.x + area.width) * this.scaleX + PADDING);
    const bottom = Math.min(canvas.height - 1, (area.y + area.height) * this.scaleY + PADDING);
    pen.strokeStyle = look.colours.selected;
    pen.lineWidth = devicePixelRatio;
    pen.strokeRect(left, top, Math.max(2, right - left), Math.max(2, bottom - top));
  }

  /** @param {Scene} scene @param {Look} look */
  paintStill(scene, look) {
    const { colours } = look;
    const { canvas, still } = this;
    still.width = canvas.width = Math.max(1, canvas.clientWidth * devicePixelRatio);
    still.height = canvas.height = Math.max(1, canvas.clientHeight * devicePixelRatio);
    this.scaleX = (canvas.width - 2 * PADDING) / (scene.width || 1);
    this.scaleY = (canvas.height - 2 * PADDING) / (scene.height || 1);
    const pen = still.getContext("2d");
    const fill = (item, least, rim = 0) => {
      const { x, y, width, height } = scene.box(item);
      const [across, down] = [Math.max(least, width * this.scaleX), Math.max(least, height * this.scaleY)];
      pen.fillRect(x * this.scaleX + PADDING - rim, y * this.scaleY + PADDING - rim, across + 2 * rim, down + 2 * rim);
    };
    const dot = (item, colour, least, rim = 0) => {
      pen.fillStyle = colour;
      fill(item, least, rim);
    };
    const stride = Math.ceil(scene.count / MOST_DOTS);
    if (scene.shading) paintDots(pen, scene, scene.positions.keys(), look, MOST_DOTS, (item, rim) => fill(item, 2, rim));
    else for (let item = 0; item < scene.count; item += stride) dot(item, scene.side[item] === SLICED ? colours.sliced : colours.outline, 1);
    for (let item = scene.lit.indexOf(1); item >= 0; item = scene.lit.indexOf(1, item + stride)) dot(item, colours.lit, 2);
    for (const item of scene.cut) {
      if (item === HIDDEN) continue;
      if (scene.shading) dot(item, colours.selected, 4, 1.5);
      dot(item, colours.crossing, 4);
    }
    this.isStale = false;
  }
}
